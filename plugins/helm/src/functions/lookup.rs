//! `lookup`: an object of the cluster, or a list of them if the name is empty.

use base::Result;
use gotemplate::{Call, Map, Text, Value};
use k8s::{Identity, Object};
use serde_json::Value as Json;
use stage::Missing;

/// What is not there is an empty map.
pub fn lookup(
    call: &Call,
    api_version: Text,
    kind: Text,
    namespace: Text,
    name: Text,
) -> Result<Value> {
    let host = super::host(call);
    if !host.may_look_up {
        return Ok(Map::default().into());
    }
    let id = Identity::new(
        &api_version.lossy(),
        &kind.lossy(),
        &namespace.lossy(),
        &name.lossy(),
    );
    let to_value = |object: &Object| object.stored().map(from_json);
    if name.is_empty() {
        let items = host
            .world
            .list(&api_version.lossy(), &id)?
            .iter()
            .map(to_value)
            .collect::<Result<Vec<_>>>()?;
        let (list_kind, metadata) = (format!("{kind}List").into(), Map::default().into());
        let fields = [
            ("apiVersion", api_version.into()),
            ("kind", list_kind),
            ("metadata", metadata),
            ("items", items.into()),
        ];
        return Ok(Map::from_iter(fields).into());
    }
    match host.world.object(&api_version.lossy(), &id) {
        Ok(object) => to_value(&object),
        Err(Missing::NotFound(_)) => Ok(Map::default().into()),
        Err(other) => Err(other.into()),
    }
}

/// Kubernetes' client keeps whole numbers whole, unlike Helm's values.
fn from_json(json: Json) -> Value {
    match json {
        Json::Null => Value::Nil,
        Json::Bool(truth) => truth.into(),
        Json::Number(number) => number
            .as_i64()
            .map_or_else(|| number.as_f64().unwrap_or_default().into(), Value::int64),
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(from_json).collect::<Vec<_>>().into(),
        Json::Object(entries) => entries
            .into_iter()
            .map(|(key, value)| (key, from_json(value)))
            .collect::<Map>()
            .into(),
    }
}
