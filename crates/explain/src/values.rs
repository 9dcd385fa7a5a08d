//! The merged values of each stage: who set each leaf, and what that overrode.

use std::collections::BTreeSet;
use std::fmt;

use base::{Diagnostic, Result, did_you_mean};
use manifest::Path;
use redact::Redactor;
use serde::Serialize;
use serde_json::{Value, json};
use stage::Ledger;

use crate::shown::{Named, Place, TraceRedactor};
use crate::{StageLabel, Trace, text, unread};

/// In a list of all values, a long one would bury the others.
const LONGEST_LISTED: usize = 60;

#[derive(Serialize)]
pub struct StageValues {
    input: Named,
    stage: StageLabel,
    values: Vec<Entry>,
    /// `None` for a stage that cannot tell.
    unread: Option<Vec<UnreadValue>>,
    #[serde(skip)]
    is_complete: bool,
}

#[derive(Serialize)]
struct Entry {
    #[serde(flatten)]
    setting: Setting,
    /// The settings that it has overridden, the latest first.
    overrides: Vec<Setting>,
}

/// A value, and who gave it.
#[derive(Serialize)]
pub struct Setting {
    path: String,
    pub(crate) value: Value,
    #[serde(flatten)]
    place: Option<Place>,
    #[serde(rename = "default")]
    is_default: bool,
}

#[derive(Serialize)]
struct UnreadValue {
    path: String,
    #[serde(flatten)]
    place: Place,
    #[serde(rename = "hasDefault")]
    is_known: bool,
    nearest: Option<String>,
}

/// The values at or below `wanted`, of each stage that has any.
pub fn values(
    traces: &[Trace],
    wanted: Option<&Path>,
    redactor: &Redactor,
) -> Result<Vec<StageValues>> {
    let all: Vec<_> = traces
        .iter()
        .flat_map(|trace| of_trace(trace, wanted, &TraceRedactor::new(trace, redactor)))
        .collect();
    match wanted {
        _ if !all.is_empty() => Ok(all),
        None => Err("no stage has any values".into()),
        Some(wanted) => {
            let ledgers = traces
                .iter()
                .flat_map(|trace| &trace.stages)
                .flat_map(|stage| &stage.ledgers);
            let paths = ledgers
                .flat_map(|ledger| ledger.leaves.keys())
                .filter_map(|path| path.get(..wanted.0.len()));
            let help = did_you_mean(
                &wanted.to_string(),
                paths.map(|path| Path::of_keys(path).to_string()),
            );
            Err(Diagnostic::new(format!("no stage has a value `{wanted}`"))
                .with_optional_help(help))
        }
    }
}

fn of_trace(trace: &Trace, wanted: Option<&Path>, shown: &TraceRedactor) -> Vec<StageValues> {
    let mut all = Vec::new();
    for stage in &trace.stages {
        for ledger in &stage.ledgers {
            let is_wanted =
                |path: &[String]| wanted.is_none_or(|wanted| reaches(wanted, path, ledger));
            let paths = listed(ledger).into_iter().filter(|path| is_wanted(path));
            let values: Vec<_> = paths.map(|path| entry(ledger, path, shown)).collect();
            if values.is_empty() {
                continue;
            }
            let unread = unread::find(ledger, trace)
                .into_iter()
                .filter(|it| is_wanted(it.path))
                .map(|it| UnreadValue {
                    path: Path::of_keys(it.path).to_string(),
                    place: Place::of(&it.mention.span),
                    is_known: it.is_known,
                    nearest: it.meant.map(|meant| meant.to_string()),
                });
            all.push(StageValues {
                input: Named::new(&trace.owner, shown.redactor),
                stage: stage.label,
                values,
                unread: ledger.tracks_reads.then(|| unread.collect()),
                is_complete: wanted.is_none(),
            });
        }
    }
    all
}

/// Whether `wanted` names the leaf at `path`, a map above it, or a part of its value.
fn reaches(wanted: &Path, path: &[String], ledger: &Ledger) -> bool {
    let leaf = ledger.leaves.get(path);
    let value = leaf.map(|leaf| leaf.value.clone()).unwrap_or_default();
    let alone = path.iter().rfold(value, |inner, key| json!({key: inner}));
    !wanted.find(&alone).is_empty()
}

/// The leaves, and the nulls that deleted a default.
fn listed(ledger: &Ledger) -> BTreeSet<&Vec<String>> {
    let deleted = ledger.mentions.iter().filter(|(path, mentions)| {
        mentions
            .last()
            .is_some_and(|last| last.is_given && last.value.is_null())
            && ledger.leaves_at(path).next().is_none()
    });
    ledger
        .leaves
        .keys()
        .chain(deleted.map(|(path, _)| path))
        .collect()
}

fn entry(ledger: &Ledger, path: &[String], shown: &TraceRedactor) -> Entry {
    let mut overrides = Vec::new();
    for (inner, mentions) in ledger.mentions_at(path) {
        let earlier = mentions.iter().rev().skip(usize::from(inner == path));
        overrides.extend(earlier.map(|mention| Setting {
            path: Path::of_keys(inner).to_string(),
            value: shown.given(
                &mention.value,
                ledger.leaves.get(path),
                std::slice::from_ref(mention),
            ),
            place: Some(Place::of(&mention.span)),
            is_default: !mention.is_given,
        }));
    }
    Entry {
        setting: Setting::of_leaf(ledger, path, shown),
        overrides,
    }
}

impl Setting {
    pub(crate) fn of_leaf(ledger: &Ledger, path: &[String], shown: &TraceRedactor) -> Self {
        let leaf = ledger.leaves.get(path);
        let mentions = ledger.mentions.get(path).map_or(&[][..], Vec::as_slice);
        let value = leaf.map_or(&Value::Null, |leaf| &leaf.value);
        // A list may hold items of several mentions.
        let givers = if value.is_array() {
            mentions
        } else {
            &mentions[mentions.len().saturating_sub(1)..]
        };
        Self {
            path: Path::of_keys(path).to_string(),
            value: shown.given(value, leaf, givers),
            place: mentions.last().map(|last| Place::of(&last.span)),
            is_default: mentions.last().is_none_or(|last| !last.is_given),
        }
    }

    /// `lead` and its value, and then its place.
    fn cells(&self, lead: &str, longest: usize) -> [String; 2] {
        let place = self
            .place
            .as_ref()
            .map(|place| format!("{place} "))
            .unwrap_or_default();
        let value = text::shortened(text::inline(&self.value), longest);
        [
            format!("{lead} {value}"),
            format!("{place}{}", if self.is_default { "(default)" } else { "" })
                .trim()
                .into(),
        ]
    }

    pub(crate) fn short_cells(&self) -> [String; 2] {
        self.cells(&format!("{}:", self.path), LONGEST_LISTED)
    }
}

impl fmt::Display for StageValues {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        text::line(f, &format!("Values of {} of {}", self.stage, self.input))?;
        let mut rows = Vec::new();
        let longest = if self.is_complete {
            LONGEST_LISTED
        } else {
            usize::MAX
        };
        for Entry { setting, overrides } in &self.values {
            rows.push(setting.cells(&format!("{}:", setting.path), longest));
            rows.extend(overrides.iter().map(|earlier| {
                let inner = if earlier.path == setting.path {
                    String::new()
                } else {
                    format!(" {}:", earlier.path)
                };
                earlier.cells(&format!("  overrides{inner}"), longest)
            }));
        }
        text::table(f, "  ", &rows)?;
        let row = |it: &UnreadValue| {
            [
                it.path.clone(),
                it.place.to_string(),
                unread::hint(it.is_known, it.nearest.as_ref()).unwrap_or_default(),
            ]
        };
        let unread: Vec<_> = self.unread.iter().flatten().map(row).collect();
        if !unread.is_empty() {
            text::line(f, "")?;
            text::line(f, "Given, but read by no template")?;
        }
        text::table(f, "  ", &unread)
    }
}
