//! `@ytt:struct` and `@ytt:module`.

use base::{Result, bail};
use starlark::{Args, Value};

use super::Module;
use crate::data::{Data, Fragment, Record};

pub fn structure() -> Module {
    Module::new("struct")
        .with("make", |_, args| fields(args).map(Record::structure))
        .with("make_and_bind", |_, mut args| {
            if args.positional.is_empty() {
                bail!("expected a value to bind the functions to");
            }
            let bound = std::mem::take(&mut args.positional);
            let method = |(name, value): (Value, Value)| {
                (
                    name,
                    if value.is_callable() {
                        bind(value, bound.clone())
                    } else {
                        value
                    },
                )
            };
            Ok(Record::structure(
                args.named_entries().map(method).collect(),
            ))
        })
        .with_positional("bind", |_, args| match &args.positional[..] {
            [function, bound @ ..] if function.is_callable() && !bound.is_empty() => {
                Ok(bind(function.clone(), bound.to_vec()))
            }
            _ => bail!("expected a function and at least one value"),
        })
        .with_unary("encode", |value| {
            Ok(if value.downcast::<Fragment>().is_some() {
                value.clone()
            } else {
                Data::from_value(value)?.to_struct()
            })
        })
        .with_unary("decode", |value| Ok(Data::from_value(value)?.to_value()))
}

pub fn module() -> Module {
    Module::new("module").with("make", |_, mut args| {
        let members: Vec<_> = args
            .named
            .drain(..)
            .map(|(name, value)| (String::from_utf8_lossy(&name).into_owned(), value))
            .collect();
        Ok(Record::module(
            &args.exactly::<1>()?[0].as_text()?,
            members
                .iter()
                .map(|(name, value)| (name.as_str(), value.clone())),
        ))
    })
}

fn fields(mut args: Args) -> Result<Vec<(Value, Value)>> {
    let fields = args.named_entries().collect();
    args.exactly::<0>().map(|_| fields)
}

fn bind(function: Value, bound: Vec<Value>) -> Value {
    Value::builtin("struct.bind_result", move |thread, mut args| {
        args.positional.splice(0..0, bound.iter().cloned());
        thread.call(&function, args)
    })
}
