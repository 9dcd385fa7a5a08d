//! Fallbacks, and questions about types.

use base::{Result, bail};

use crate::{Library, Rest, Text, Value};

pub fn register(library: &mut Library) {
    library.add("default", |fallback: Value, Rest(given): Rest<Value>| {
        given
            .into_iter()
            .next()
            .filter(Value::is_true)
            .unwrap_or(fallback)
    });
    library.add("empty", |value: Value| !value.is_true());
    library.add("coalesce", |Rest(values): Rest<Value>| {
        values.into_iter().find(Value::is_true).unwrap_or_default()
    });
    library.add("all", |Rest(values): Rest<Value>| {
        values.iter().all(Value::is_true)
    });
    library.add("any", |Rest(values): Rest<Value>| {
        values.iter().any(Value::is_true)
    });
    library.add(
        "ternary",
        |yes: Value, no: Value, condition: bool| if condition { yes } else { no },
    );
    library.add("fail", |message: Text| -> Result<Value> {
        bail!("{}", message.lossy().trim())
    });

    library.add("typeOf", |value: Value| value.type_name());
    library.add("kindOf", |value: Value| value.kind());
    library.add("typeIs", |name: Text, value: Value| {
        *name == *value.type_name().as_bytes()
    });
    library.add("kindIs", |name: Text, value: Value| {
        *name == *value.kind().as_bytes()
    });
    library.add("typeIsLike", |name: Text, value: Value| {
        [value.type_name(), value.type_name().trim_start_matches('*')].contains(&&*name.lossy())
    });
    library.add("deepEqual", |a: Value, b: Value| a.deep_equal(&b));
    library.add("deepCopy mustDeepCopy", |value: Value| match value {
        Value::Nil => bail!("cannot copy what is not set"),
        value => value.deep_copy(),
    });
}
