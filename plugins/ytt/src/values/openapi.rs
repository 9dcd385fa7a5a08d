//! A schema as OpenAPI 3.0, which is what a Package's `valuesSchema` holds.

use base::Result;

use super::schema::{Kind, Schema};
use crate::data::{Data, Item, Shape};

type Fields = Vec<(&'static str, Data)>;

pub fn document(schema: &Schema) -> Result<Data> {
    let info = map(vec![
        ("version", Data::text("0.1.0")),
        ("title", Data::text("Data values")),
    ]);
    let schemas = map(vec![("dataValues", describe(schema)?)]);
    Ok(map(vec![
        ("openapi", Data::text("3.0.0")),
        ("info", info),
        ("paths", map(Vec::new())),
        ("components", map(vec![("schemas", schemas)])),
    ]))
}

fn map(fields: Fields) -> Data {
    let entry = |(key, value)| Item::entry(Data::text(key), value);
    Data::many(Shape::Map, fields.into_iter().map(entry).collect())
}

fn describe(schema: &Schema) -> Result<Data> {
    let argument = |name| {
        let annotation = schema.declared.annotation(name);
        let first = annotation.and_then(|found| found.args.positional.first());
        first.map(Data::from_value).transpose()
    };
    let type_name = type_name(&schema.kind);
    let mut fields = Fields::new();
    fields.extend(argument("schema/title")?.map(|text| ("title", text)));
    fields.extend(type_name.map(|name| ("type", Data::text(name))));
    match type_name {
        Some("object") => fields.push(("additionalProperties", Data::Bool(false))),
        Some("number") => fields.push(("format", Data::text("float"))),
        _ => {}
    }
    if schema.is_nullable || type_name.is_none() {
        fields.push(("nullable", Data::Bool(true)));
    }
    fields.extend(argument("schema/deprecated")?.map(|_| ("deprecated", Data::Bool(true))));
    fields.extend(argument("schema/desc")?.map(|text| ("description", text)));
    if let [description, example] = argument("schema/examples")?.unwrap_or_default().items() {
        fields.push(("x-example-description", description.value.clone()));
        fields.push(("example", example.value.clone()));
    }
    let default = ("default", schema.declared.value.clone());
    match &schema.kind {
        Kind::Map(inner) => {
            let property =
                |field: &Schema| Ok(Item::entry(field.declared.key.clone(), describe(field)?));
            let properties = inner.iter().map(property).collect::<Result<_>>()?;
            fields.push(("properties", Data::many(Shape::Map, properties)));
        }
        Kind::List(element) => fields.extend([("items", describe(element)?), default]),
        Kind::Any | Kind::Scalar(_) => fields.push(default),
    }
    fields.extend(limits(schema, type_name)?);
    Ok(map(fields))
}

/// `None` for a value of any type.
fn type_name(kind: &Kind) -> Option<&'static str> {
    let is = |example: Data| matches!(kind, Kind::Scalar(noun) if *noun == example.noun());
    Some(match kind {
        Kind::Any => return None,
        Kind::Map(_) => "object",
        Kind::List(_) => "array",
        _ if is(Data::Bool(false)) => "boolean",
        _ if is(Data::Int(0)) => "integer",
        _ if is(Data::Float(0.0)) => "number",
        _ => "string",
    })
}

/// The rules that OpenAPI has words for. Those under a `when` do not always hold, so they are left out.
fn limits(schema: &Schema, type_name: Option<&str>) -> Result<Fields> {
    let rules = schema.declared.annotation("schema/validation");
    let Some(rules) = rules.filter(|rules| !rules.names("when")) else {
        return Ok(Vec::new());
    };
    let mut fields = Vec::new();
    for (rule, argument) in &rules.args.named {
        let keyword = match (&*String::from_utf8_lossy(rule), type_name) {
            ("min", Some("integer" | "number")) => "minimum",
            ("max", Some("integer" | "number")) => "maximum",
            ("min_len", Some("string")) => "minLength",
            ("max_len", Some("string")) => "maxLength",
            ("min_len", Some("array")) => "minItems",
            ("max_len", Some("array")) => "maxItems",
            ("min_len", Some("object")) => "minProperties",
            ("max_len", Some("object")) => "maxProperties",
            ("one_of", _) => "enum",
            _ => continue,
        };
        fields.push((keyword, Data::from_value(argument)?));
    }
    Ok(fields)
}
