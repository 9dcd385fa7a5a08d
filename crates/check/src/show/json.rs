//! The whole report as one JSON object.

use k8s::Identity;
use serde_json::{Value, json};

use super::Shown;
use crate::Report;

pub fn json(report: &Report, entries: &[Shown]) -> String {
    let counts = &report.counts;
    let without_schema = counts.without_schema.iter().map(|((kind, api_version), count)| {
        json!({"apiVersion": api_version, "kind": kind, "objects": count})
    });
    diff::show::json_text(&json!({
        "passed": !report.has_failed(),
        "kubeVersion": report.kube_version,
        "findings": entries.iter().map(finding).collect::<Value>(),
        "checked": counts.checked,
        "withoutSchema": without_schema.collect::<Value>(),
        "encrypted": counts.encrypted,
        "ignored": counts.ignored,
        "atBase": counts.old,
    }))
}

fn finding(shown: &Shown) -> Value {
    let notes = shown.notes.iter();
    let notes = notes.map(|(message, place)| json!({"message": message, "location": place}));
    let subjects = shown.subjects().iter();
    let subjects =
        subjects.map(|it| json!({"object": named(&it.object), "owner": named(&it.owner)}));
    json!({
        "rule": shown.entry.rule,
        "level": shown.level(),
        "message": shown.message,
        "help": shown.help,
        "location": shown.place,
        "notes": notes.collect::<Value>(),
        "clusters": shown.entry.clusters,
        "in": subjects.collect::<Value>(),
    })
}

fn named(id: &Option<Identity>) -> Option<Value> {
    let Identity {
        group,
        kind,
        namespace,
        name,
    } = id.as_ref()?;
    Some(json!({"group": group, "kind": kind, "namespace": namespace, "name": name}))
}
