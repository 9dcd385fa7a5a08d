//! Writes values as Go does after reading them as JSON: keys sorted, and every number a float64.

use serde_json::{Number, Value};
use yaml::Preset;

pub fn to_yaml(mut value: Value) -> String {
    normalise(&mut value);
    yaml::to_yaml(&value, &Preset::KUBERNETES)
}

fn normalise(value: &mut Value) {
    match value {
        Value::Number(number) => {
            let float = number.as_f64().unwrap_or_default();
            let whole =
                go::json::number(float).and_then(|text| Number::from_i128(text.parse().ok()?));
            *value = whole.map_or(float.into(), Value::Number);
        }
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(fields) => {
            if !fields
                .keys()
                .is_sorted_by(|a, b| Preset::KUBERNETES.compare_keys(a, b).is_le())
            {
                let mut entries: Vec<_> = std::mem::take(fields).into_iter().collect();
                Preset::KUBERNETES.sort_keys(&mut entries, |(key, _)| key);
                fields.extend(entries);
            }
            fields.values_mut().for_each(normalise);
        }
        Value::Null | Value::Bool(_) | Value::String(_) => {}
    }
}

pub fn to_compact(mut value: Value) -> String {
    normalise(&mut value);
    value.sort_all_objects();
    go::json::write(&value, None)
}
