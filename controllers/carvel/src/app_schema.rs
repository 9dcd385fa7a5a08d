//! The JSON Schema of an App with our stages, made of the types that read it.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Map, Value, json};

use crate::values::ValuesFrom;
use crate::{APP, fetch_fields};

pub fn app_schema(stage_kinds: &[engine::StageKind]) -> Value {
    let mut generator = SchemaSettings::draft07()
        .with(|settings| settings.inline_subschemas = true)
        .into_generator();
    let values_from = tidied(generator.subschema_for::<Vec<ValuesFrom>>());
    let fetch = tidied(generator.subschema_for::<Vec<fetch_fields::Entry>>());
    let mut stages = Map::new();
    for kind in stage_kinds {
        let mut fields = tidied((kind.schema)(&mut generator));
        fields["type"] = json!(["object", "null"]);
        if kind.takes_values {
            fields["properties"]["valuesFrom"] = json!({"$ref": "#/definitions/valuesFrom"});
        }
        stages.insert(kind.name.into(), fields);
    }
    let stage = json!({
        "type": "object",
        "properties": stages,
        "additionalProperties": false,
        "minProperties": 1,
        "maxProperties": 1,
    });
    let template = json!({"type": "array", "items": stage, "minItems": 1});
    json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "An App, as kubectl apptemplate renders it",
        "type": "object",
        "required": ["apiVersion", "kind", "metadata", "spec"],
        "properties": {
            "apiVersion": {"const": APP.api_version()},
            "kind": {"const": APP.name},
            "metadata": {"type": "object", "required": ["name"]},
            "spec": {
                "type": "object",
                "required": ["template"],
                "properties": {"fetch": fetch, "template": template},
            },
        },
        "definitions": {"valuesFrom": values_from},
    })
}

/// The types' comments and defaults are not written for users. An unknown field is an error in every one.
fn tidied(mut schema: Schema) -> Value {
    let mut tidy = RecursiveTransform(|schema: &mut Schema| {
        for key in ["description", "default", "format"] {
            schema.remove(key);
        }
        if schema.get("properties").is_some() {
            schema.insert("additionalProperties".into(), false.into());
        }
    });
    tidy.transform(&mut schema);
    schema.to_value()
}
