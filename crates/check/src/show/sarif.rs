//! SARIF 2.1.0, which code scanning services read.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Place, Shown};
use crate::rules;

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn sarif(entries: &[Shown]) -> String {
    let rules = rules::all()
        .filter(|(name, _)| entries.iter().any(|shown| shown.entry.rule == *name))
        .map(|(name, summary)| json!({"id": name, "shortDescription": {"text": summary}}));
    let driver = json!({
        "name": "kubectl-apptemplate",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": rules.collect::<Value>(),
    });
    diff::show::json_text(&json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "columnKind": "unicodeCodePoints",
            "results": entries.iter().map(result).collect::<Value>(),
        }],
    }))
}

fn result(shown: &Shown) -> Value {
    let place = shown.own_place.as_ref().or(shown.place.as_ref());
    json!({
        "ruleId": shown.entry.rule,
        "level": shown.level(),
        "message": {"text": shown.text},
        "locations": place.map(location).into_iter().collect::<Value>(),
    })
}

fn location(place: &Place) -> Value {
    let uri = utf8_percent_encode(place.file.trim_start_matches("./"), ESCAPED_IN_PATH);
    json!({"physicalLocation": {
        "artifactLocation": {"uri": uri.to_string()},
        "region": {"startLine": place.line, "startColumn": place.column},
    }})
}
