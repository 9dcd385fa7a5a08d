//! Writes a report for a terminal, a pull request or a program.

mod json;
mod markdown;
mod rows;

use std::collections::HashMap;
use std::fmt::Write;

pub(crate) use json::object_json;
pub use json::{json, json_text};
pub use markdown::markdown;
pub use rows::{counted, field_lines, in_clusters, printable, title, yaml_lines};

use crate::{Change, ObjectChange, Report};
use rows::{Row, Tone};

/// The text is empty if there is no difference, failure or warning.
pub fn text(report: &Report, has_colour: bool) -> String {
    let mut sections = Vec::new();
    let mut add = |heading: String, rows: Vec<Row>| {
        if !rows.is_empty() {
            sections.push(Vec::from_iter(
                [Row::new(Tone::Heading, heading)].into_iter().chain(rows),
            ));
        }
    };
    add("Risks".into(), rows::risks(report));
    add(
        failure_count(report),
        report.failures.iter().flat_map(rows::failure).collect(),
    );
    add("Warnings".into(), rows::warnings(report));
    add(counts(report), rows::objects(report));
    add(FOLDED.into(), rows::folded(&report.folded));
    add(ENCRYPTED.into(), rows::encrypted(report));
    add("Images".into(), rows::images(report).collect());
    for group in groups(report) {
        let mut heading = group.heading;
        for details in group.objects.into_iter().filter_map(rows::details) {
            sections.push(heading.take().into_iter().chain(details).collect());
        }
    }
    let mut out = String::new();
    for Row { tone, text } in sections.join(&Row::blank()) {
        let _infallible = match tone.escape_code() {
            Some(code) if has_colour => writeln!(out, "\x1b[{code}m{text}\x1b[0m"),
            _ => writeln!(out, "{text}"),
        };
    }
    out
}

/// The changes of one owner.
struct Group<'a> {
    /// There is no heading if no object of the report has an owner.
    heading: Option<Row>,
    objects: Vec<&'a ObjectChange>,
}

/// The owners come in the order of their first change.
fn groups(report: &Report) -> Vec<Group<'_>> {
    let has_owners = report.objects.iter().any(|object| object.owner.is_some());
    let mut groups = Vec::new();
    let mut places = HashMap::new();
    for object in &report.objects {
        let place = *places
            .entry((&object.owner, &object.clusters))
            .or_insert(groups.len());
        if place == groups.len() {
            let owner = object.owner.as_ref().map_or("No known owner".into(), title);
            let name = owner + &in_clusters(&object.clusters);
            let heading = has_owners.then(|| Row::new(Tone::Heading, format!("{name}:")));
            groups.push(Group {
                heading,
                objects: Vec::new(),
            });
        }
        groups[place].objects.push(object);
    }
    groups
}

fn failure_count(report: &Report) -> String {
    counted(report.failures.len(), "failure") + ", so this diff is incomplete"
}

const ENCRYPTED: &str = "Encrypted values that changed";
const FOLDED: &str = "Folded changes, which --unfold shows";
const VERBS: [&str; 3] = ["changed", "added", "removed"];

fn verb(change: &Change) -> &'static str {
    match change {
        Change::Changed(_) => VERBS[0],
        Change::Added(_) => VERBS[1],
        Change::Removed => VERBS[2],
    }
}

fn count(report: &Report, wanted: &str) -> usize {
    report
        .objects
        .iter()
        .filter(|object| verb(&object.change) == wanted)
        .count()
}

/// "2 objects changed, 1 added".
fn counts(report: &Report) -> String {
    let present = VERBS
        .iter()
        .map(|verb| (count(report, verb), verb))
        .filter(|(count, _)| *count > 0);
    let phrases = present
        .enumerate()
        .map(|(place, (count, verb))| match place {
            0 => format!("{} {verb}", counted(count, "object")),
            _ => format!("{count} {verb}"),
        });
    phrases.collect::<Vec<_>>().join(", ")
}
