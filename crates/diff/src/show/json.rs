//! The report for programs. Fields may be added, but none changes its meaning.

use k8s::Identity;
use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::{VERBS, count, verb};
use crate::{Change, FieldChange, ObjectChange, Report, Risk};

pub fn json(report: &Report) -> String {
    let images = report
        .images
        .iter()
        .map(|image| json!({"before": image.before, "after": image.after}));
    let failures = report.failures.iter().map(|failure| {
        json!({
            "owner": owner(&failure.owner),
            "clusters": failure.clusters,
            "message": failure.message,
        })
    });
    let summary = VERBS.map(|verb| (verb.to_owned(), count(report, verb).into()));
    let encrypted = report
        .encrypted
        .iter()
        .map(|change| json!({"file": change.file, "field": change.field}));
    json_text(&json!({
        "summary": Map::from_iter(summary),
        "risks": report.risks.iter().map(|it| risk(it, report)).collect::<Value>(),
        "images": images.collect::<Value>(),
        "objects": report.objects.iter().map(object_json).collect::<Value>(),
        "encrypted": encrypted.collect::<Value>(),
        "failures": failures.collect::<Value>(),
        "warnings": report.warnings,
    }))
}

fn risk(risk: &Risk, report: &Report) -> Value {
    let object = &report.objects[risk.object];
    json!({
        "risk": risk.kind.name(),
        "kind": object.id.kind,
        "namespace": object.id.namespace,
        "name": object.id.name,
        "clusters": object.clusters,
        "message": risk.kind.to_string(),
    })
}

fn owner(id: &Identity) -> Value {
    json!({"kind": id.kind, "namespace": id.namespace, "name": id.name})
}

/// JSON allows raw characters that steer a terminal. Here they are escaped.
pub fn json_text(value: &Value) -> String {
    let mut out = String::new();
    for c in format!("{value:#}\n").chars() {
        if c == '\n' || go::unicode::is_print(c) {
            out.push(c);
        } else {
            out.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        }
    }
    out
}

pub fn object_json(object: &ObjectChange) -> Value {
    let ObjectChange {
        id,
        api_version,
        change,
        ..
    } = object;
    let mut entry = json!({
        "change": verb(change),
        "apiVersion": api_version,
        "kind": id.kind,
        "namespace": id.namespace,
        "name": id.name,
        "owner": object.owner.as_ref().map(owner),
    });
    if !object.clusters.is_empty() {
        entry["clusters"] = object.clusters.clone().into();
    }
    match change {
        Change::Added(content) => entry["object"] = content.clone(),
        Change::Changed(fields) => entry["fields"] = fields.iter().map(field).collect(),
        Change::Removed => {}
    }
    entry
}

impl Serialize for FieldChange {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        field(self).serialize(serializer)
    }
}

fn field(
    FieldChange {
        path,
        before,
        after,
        is_reordering,
        ..
    }: &FieldChange,
) -> Value {
    let change = match (before, after) {
        _ if *is_reordering => "reordered",
        (None, _) => "added",
        (_, None) => "removed",
        _ => "changed",
    };
    json!({"path": path.to_string(), "change": change, "before": before, "after": after})
}
