//! `@ytt:library`: a private library as a value, which can be given values and evaluated.

use std::rc::Rc;

use base::{Diagnostic, Result, bail, did_you_mean};
use starlark::{Args, Thread, Value};

use crate::data::{Data, Item, Shape};
use crate::host::Scope;
use crate::library::Library;
use crate::modules::Module;
use crate::template::Dialect;
use crate::values::{Layer, Layers};

#[derive(Clone)]
struct Instance {
    /// Of the file that asked for it.
    outer: Rc<Scope>,
    path: String,
    alias: String,
    library: Library,
}

pub fn module(outer: Rc<Scope>, folder: String) -> Module {
    Module::new("library").with("get", move |_, mut args| {
        let [alias, comments, overrides, strict, unchecked] = args.options([
            "alias",
            "ignore_unknown_comments",
            "implicit_map_key_overrides",
            "strict",
            "dangerous_data_values_disable_validation",
        ])?;
        let dialect = Dialect {
            ignores_unknown_comments: Value::flag(
                comments,
                outer.dialect.ignores_unknown_comments,
            )?,
            overrides_keys: Value::flag(overrides, outer.dialect.overrides_keys)?,
            is_strict: Value::flag(strict, outer.dialect.is_strict)?,
            ..outer.dialect
        };
        let path = args.exactly::<1>()?[0].as_text()?.into_owned();
        if path.starts_with('@') {
            bail!("name the library without `@`");
        }
        let (root, validates) = (
            outer.private_library(&folder, &path)?,
            outer.validates && !Value::flag(unchecked, false)?,
        );
        let library = Library {
            inputs: outer.inputs.clone(),
            root,
            dialect,
            validates,
            given: Layers::default(),
        };
        let alias = alias.map_or(Ok(String::new()), |alias| alias.as_text().map(Into::into))?;
        Ok(Instance {
            outer: outer.clone(),
            path,
            alias,
            library,
        }
        .into_value())
    })
}

type Method = fn(&Instance, &Thread, Args) -> Result<Value>;

impl Instance {
    fn into_value(self) -> Value {
        let methods: [(&str, Method); 5] = [
            ("with_data_values", |instance, _, mut args| {
                let [is_plain] = args.options(["plain"])?;
                let mut layer = layer(args, Value::flag(is_plain, false)?)?;
                // A dict cannot tell which of its entries a value went into.
                let (given, feed) = (&mut layer.document.value, base::reads::so_far());
                if !feed.is_empty() && matches!(given, Data::Many(many) if many.is_plain) {
                    given.feed_leaves(&feed);
                }
                let mut changed = instance.clone();
                changed.library.given.values.push(layer);
                Ok(changed.into_value())
            }),
            ("with_data_values_schema", |instance, _, args| {
                let mut changed = instance.clone();
                changed.library.given.schemas.push(layer(args, false)?);
                Ok(changed.into_value())
            }),
            ("data_values", |instance, thread, args| {
                args.exactly::<0>()
                    .and_then(|_| Ok(instance.library().values(thread, None)?.0.to_struct()))
            }),
            ("eval", |instance, thread, args| {
                args.exactly::<0>()?;
                Ok(Data::many(
                    Shape::Documents,
                    instance.library().evaluate(thread, None)?.documents,
                )
                .to_fragment())
            }),
            ("export", Self::export),
        ];
        let instance = Rc::new(self);
        let add = |object: Module, (name, method): (_, Method)| {
            let instance = instance.clone();
            object.with(name, move |thread, args| method(&instance, thread, args))
        };
        methods
            .into_iter()
            .fold(Module::new("library"), add)
            .into_object()
    }

    /// With the documents that `@library/ref` sends it.
    fn library(&self) -> Library {
        let arrange = |sent: &[Layer], given: &[Layer]| {
            let (late, early): (Vec<_>, Vec<_>) = sent
                .iter()
                .filter_map(|layer| layer.handed_to(&self.path, &self.alias))
                .partition(|layer| layer.is_late);
            [&early, given, &late].concat()
        };
        let (sent, given) = (&self.outer.for_libraries, &self.library.given);
        let given = Layers {
            schemas: arrange(&sent.schemas, &given.schemas),
            values: arrange(&sent.values, &given.values),
        };
        Library {
            given,
            ..self.library.clone()
        }
    }

    fn export(&self, thread: &Thread, mut args: Args) -> Result<Value> {
        let [path] = args.options(["path"])?;
        let path = path
            .map(|path| path.as_text().map(String::from))
            .transpose()?;
        let name = args.exactly::<1>()?[0].as_text()?.into_owned();
        if name.starts_with('_') {
            bail!("`{name}` is private, as it begins with `_`");
        }
        let library = self.library();
        let mut modules = library.evaluate(thread, None)?.modules;
        modules
            .retain(|(file, _)| path.is_none() || file.path_from(&library.root) == path.as_deref());
        match &modules
            .iter()
            .filter_map(|(file, exports)| Some((&file.path, exports.get(&name)?)))
            .collect::<Vec<_>>()[..]
        {
            [(_, value)] => Ok((*value).clone()),
            [] => {
                let help = did_you_mean(
                    &name,
                    modules.iter().flat_map(|(_, exports)| exports.keys()),
                );
                Err(Diagnostic::new(format!(
                    "the library `{}` does not export `{name}`",
                    self.path
                ))
                .with_optional_help(help))
            }
            [(first, _), (second, _), ..] => {
                bail!("both `{first}` and `{second}` export `{name}`; choose with `path`")
            }
        }
    }
}

fn layer(args: Args, is_plain: bool) -> Result<Layer> {
    let data = Data::from_value(&args.exactly::<1>()?[0])?;
    if data.shape() == Some(Shape::Documents) {
        return Err(data.expected("a map"));
    } else if let Some(annotation) = data.find_annotation("").filter(|_| is_plain) {
        return Err(annotation.blame("plain values can have no annotations"));
    }
    Ok(Layer::new(Item::of(data), is_plain))
}
