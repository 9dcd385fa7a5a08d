//! `@ytt:overlay`. A matcher is called with a node's index or key, its value, and the overlay's value.

use std::rc::Rc;

use base::{Diagnostic, Result, bail};
use starlark::{Args, Thread, Value};

use super::{Overlay, strip_annotations};
use crate::data::{Data, Fragment, Shape};
use crate::modules::Module;

/// The pattern of an `overlay.subset`. A failed match is explained with it.
pub fn pattern_of(matcher: &Value) -> Option<&Data> {
    let Value::Builtin(builtin) = matcher else {
        return None;
    };
    builtin.data.as_ref()?.downcast_ref()
}

pub fn module() -> Module {
    Module::new("overlay")
        .with_positional("apply", apply)
        .with_positional("all", |_, args| args.exactly::<3>().map(|_| true.into()))
        .with_positional("index", |_, args| {
            let [wanted] = args.exactly()?;
            wanted.as_int()?;
            Ok(matcher("overlay.index", move |_, [index, ..]| {
                index.equals(&wanted)
            }))
        })
        .with_positional("map_key", |_, args| {
            Ok(by_key(Data::Str(args.exactly::<1>()?[0].as_str()?.clone())))
        })
        .with_positional("subset", |_, args| {
            let pattern = Rc::new(Data::from_value(&args.exactly::<1>()?[0])?);
            Ok(Value::builtin_with(
                "overlay.subset",
                pattern.clone(),
                move |_, args| {
                    let [_, left, _] = args.exactly()?;
                    Ok(is_subset(&pattern, &data_of(&left)?).into())
                },
            ))
        })
        .with_positional("and_op", |_, args| combined("overlay.and_op", args, false))
        .with_positional("or_op", |_, args| combined("overlay.or_op", args, true))
        .with_positional("not_op", |_, args| {
            let [inner] = args.exactly()?;
            Ok(matcher("overlay.not_op", move |thread, given| {
                Ok(!thread.call(&inner, Args::of(given))?.as_bool()?)
            }))
        })
}

fn matcher(
    name: &'static str,
    decide: impl Fn(&Thread, [Value; 3]) -> Result<bool> + 'static,
) -> Value {
    Value::builtin(name, move |thread, args| {
        decide(thread, args.exactly()?).map(Value::Bool)
    })
}

/// Unlike [`Data::from_value`], this does not walk a fragment: it is only looked at.
fn data_of(value: &Value) -> Result<Data> {
    value
        .downcast::<Fragment>()
        .map_or_else(|| Data::from_value(value), |fragment| Ok(fragment.data()))
}

/// The first matcher that answers `decisive` decides.
fn combined(name: &'static str, args: Args, decisive: bool) -> Result<Value> {
    if args.positional.is_empty() {
        bail!("expected at least one matcher");
    }
    Ok(matcher(name, move |thread, given| {
        for inner in &args.positional {
            if thread.call(inner, Args::of(given.clone()))?.as_bool()? == decisive {
                return Ok(decisive);
            }
        }
        Ok(!decisive)
    }))
}

pub fn by_key(key: Data) -> Value {
    matcher("overlay.map_key", move |_, [_, left, right]| {
        let field = |side: &Value| match data_of(side)? {
            map if map.shape() == Some(Shape::Map) => Ok(map
                .get(&key)
                .cloned()
                .ok_or_else(|| format!("a map has no key `{}` to match by", key.label()))?),
            other => Err(other.expected("a map")),
        };
        let (left, right) = (field(&left)?, field(&right)?);
        let is_equal = left.equals(&right);
        if is_equal && left.shape().is_some() {
            // Whether ytt calls two of these equal depends on where each was written.
            let error = Diagnostic::new(format!(
                "matching by `{}`, a map or an array, is not supported",
                key.label()
            ));
            return Err(error.with_help("use `overlay.subset`"));
        }
        Ok(is_equal)
    })
}

/// A map may have further keys, and an array further items at its end.
pub fn is_subset(pattern: &Data, actual: &Data) -> bool {
    let (wanted, found) = (pattern.items(), actual.items());
    match pattern.shape() {
        None => pattern.equals(actual),
        shape if shape != actual.shape() => false,
        Some(Shape::Map) => wanted.iter().all(|item| {
            actual
                .get(&item.key)
                .is_some_and(|value| is_subset(&item.value, value))
        }),
        Some(_) => {
            wanted.len() <= found.len()
                && wanted
                    .iter()
                    .zip(found)
                    .all(|(a, b)| is_subset(&a.value, &b.value))
        }
    }
}

/// As in ytt, a fragment on the left is changed too, and is the result.
fn apply(thread: &Thread, args: Args) -> Result<Value> {
    let (first, overlays) = args
        .positional
        .split_first()
        .ok_or("expected at least one argument")?;
    let mut left = Data::from_value(first)?.into_nodes();
    for right in overlays {
        Overlay::new(thread).onto_value(&mut left, &Data::from_value(right)?.into_nodes())?;
    }
    strip_annotations(&mut left);
    // The parts that came from an overlay must not be marked in that overlay too.
    let left = left.unshared();
    if let Some(fragment) = first.downcast::<Fragment>() {
        let old = fragment.data();
        if !old.equals(&left) {
            old.mark_outdated();
        }
        fragment.set(left);
        return Ok(first.clone());
    }
    Ok(left.to_fragment())
}
