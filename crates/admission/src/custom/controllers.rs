//! The built-in definitions of the kinds that we render, from data/controllers.txt, which scripts/schemas derives.
//!
//! A line has `GROUP/Kind` and the definition's spec as JSON, which is parsed when that kind is first met.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::apis::Api;
use crate::field::Field;

const DATA: &str = include_str!("../../data/controllers.txt");

static LINES: LazyLock<HashMap<&str, (&str, OnceLock<Json>)>> = LazyLock::new(|| {
    let lines = DATA.lines().filter_map(|line| line.split_once(' '));
    lines.map(|(name, json)| (name, (json, OnceLock::new()))).collect()
});

pub(super) fn definition(name: &str) -> Option<&'static Json> {
    let (json, parsed) = LINES.get(name)?;
    Some(parsed.get_or_init(|| serde_json::from_str(json).unwrap_or_default()))
}

/// The data has no CEL rules. These are the ones that matter to a render, from Flux's manual.
pub(super) fn check(api: Api, object: Field) {
    let spec = object.get("spec");
    match api.kind {
        "HelmRelease" => _ = spec.if_set(|spec| spec.exactly_one_of("chart chartRef")),
        "Bucket" => _ = spec.at_most_one_of("secretRef serviceAccountName"),
        _ => {}
    }
    if matches!(api.kind, "HelmRelease" | "Kustomization") {
        spec.get("kubeConfig").if_set(|config| config.exactly_one_of("secretRef configMapRef"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_a_definition_with_a_schema() {
        assert_eq!(LINES.len(), DATA.lines().count());
        for name in LINES.keys() {
            let schema = &definition(name).unwrap()["versions"][0]["schema"]["openAPIV3Schema"];
            assert!(schema["properties"]["spec"].is_object(), "{name}");
        }
    }
}
