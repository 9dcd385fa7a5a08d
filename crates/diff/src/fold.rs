//! Folds the changes that every new version of a chart brings, its label and its checksums, into counts.
//!
//! A change is folded only if its place, its key and both of its values have the expected form. It runs after
//! masking, so the checksum of a secret stays in sight: it may be the only sign that the secret changed.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use go::semver::Version;
use k8s::Identity;
use manifest::Step;

use crate::{Change, FieldChange, Report};

/// Each number counts objects.
#[derive(Default)]
pub struct Folded {
    /// The changes of chart labels, by the earlier and the later value.
    pub labels: BTreeMap<(String, String), Labelled>,
    pub checksums: usize,
}

#[derive(Default)]
pub struct Labelled {
    pub objects: usize,
    /// The objects whose pods have the label too.
    pub restarted: usize,
}

enum Routine {
    Label {
        values: (String, String),
        restarts: bool,
    },
    Checksum,
}

impl Folded {
    pub fn is_empty(&self) -> bool {
        self.labels.is_empty() && self.checksums == 0
    }

    /// Takes the routine changes out of those of one object.
    fn take(&mut self, id: &Identity, fields: &mut Vec<FieldChange>) {
        let mut labels = BTreeSet::new();
        let mut restarting = BTreeSet::new();
        let mut has_checksum = false;
        fields.retain(|field| {
            match routine(id, field) {
                None => return true,
                Some(Routine::Checksum) => has_checksum = true,
                Some(Routine::Label { values, restarts }) => {
                    if restarts {
                        restarting.insert(values.clone());
                    }
                    labels.insert(values);
                }
            }
            false
        });
        self.checksums += usize::from(has_checksum);
        for values in labels {
            let restarts = restarting.contains(&values);
            let count = self.labels.entry(values).or_default();
            count.objects += 1;
            count.restarted += usize::from(restarts);
        }
    }
}

impl Report {
    /// An object that has a risk is left whole, since a label may be what the cluster refuses.
    pub fn fold(&mut self) {
        let risky: HashSet<_> = self.risks.iter().map(|risk| risk.object).collect();
        let mut places = Vec::new();
        for (place, mut object) in std::mem::take(&mut self.objects).into_iter().enumerate() {
            places.push(self.objects.len());
            if let Change::Changed(fields) = &mut object.change
                && !risky.contains(&place)
            {
                self.folded.take(&object.id, fields);
                if fields.is_empty() {
                    continue;
                }
            }
            self.objects.push(object);
        }
        for risk in &mut self.risks {
            risk.object = places[risk.object];
        }
    }
}

fn routine(id: &Identity, field: &FieldChange) -> Option<Routine> {
    let before = field.before.as_ref()?.as_str()?;
    let after = field.after.as_ref()?.as_str()?;
    let keys = field.path.0.iter().map(|step| match step {
        Step::Key(key) => Some(key.as_str()),
        _ => None,
    });
    let keys: Vec<_> = keys.collect::<Option<_>>()?;
    let [place @ .., "metadata", map, key] = &keys[..] else {
        return None;
    };
    let restarts = match (&*id.group, &*id.kind, place) {
        ("apps", "Deployment" | "StatefulSet" | "DaemonSet", ["spec", "template"]) => true,
        (_, _, [])
        | ("batch", "CronJob", ["spec", "jobTemplate"])
        | ("batch", "CronJob", ["spec", "jobTemplate", "spec", "template"]) => false,
        _ => return None,
    };
    match (*map, *key) {
        ("labels", "helm.sh/chart" | "chart") if chart_of(before)? == chart_of(after)? => {
            let values = (before.into(), after.into());
            Some(Routine::Label { values, restarts })
        }
        ("annotations", key) if restarts && key.starts_with("checksum/") => {
            (is_hash(before) && is_hash(after)).then_some(Routine::Checksum)
        }
        _ => None,
    }
}

/// The name in `NAME-1.2.3`. A label cannot hold `+`, so charts write `_`.
fn chart_of(label: &str) -> Option<&str> {
    let is_version = |text: &str| {
        let text = text.strip_prefix('v').unwrap_or(text).replace('_', "+");
        Version::parse(&text).is_some_and(|version| version.to_string() == text)
    };
    let mut dashes = label.match_indices('-').map(|(at, _)| at);
    let end = dashes.find(|&at| is_version(&label[at + 1..]))?;
    Some(&label[..end])
}

/// MD5, SHA-1, SHA-256 or SHA-512.
fn is_hash(text: &str) -> bool {
    matches!(text.len(), 32 | 40 | 64 | 128) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
