//! Writes a report for a terminal, a pull request or a program.

mod json;
mod markdown;
mod rows;

use std::fmt::Write;

pub use json::{json, json_text};
pub use markdown::markdown;
pub use rows::{field_lines, printable, title, yaml_lines};

use crate::{Change, Report};
use rows::{Row, Tone};

/// Nothing, if there is no difference.
pub fn text(report: &Report, has_colour: bool) -> String {
    if report.objects.is_empty() {
        return String::new();
    }
    let mut all = vec![Row::new(Tone::Heading, counts(report))];
    all.extend(rows::objects(report));
    if !report.images.is_empty() {
        all.extend(
            [Row::blank(), Row::new(Tone::Heading, "Images")]
                .into_iter()
                .chain(rows::images(report)),
        );
    }
    for details in report.objects.iter().filter_map(rows::details) {
        all.extend([Row::blank()].into_iter().chain(details));
    }
    let mut out = String::new();
    for Row { tone, text } in all {
        let _infallible = match tone.escape_code().filter(|_| has_colour) {
            Some(code) => writeln!(out, "\x1b[{code}m{text}\x1b[0m"),
            None => writeln!(out, "{text}"),
        };
    }
    out
}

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
        .map(|(place, (count, verb))| match (place, count) {
            (0, 1) => format!("1 object {verb}"),
            (0, _) => format!("{count} objects {verb}"),
            _ => format!("{count} {verb}"),
        });
    phrases.collect::<Vec<_>>().join(", ")
}
