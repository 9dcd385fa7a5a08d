//! JUnit's XML: a test for each finding, a skipped one for each kind without a schema, and one for the run.

use redact::Redactor;

use super::{Shown, unchecked_kinds};
use crate::Report;

pub fn junit(report: &Report, entries: &[Shown], redactor: &Redactor) -> String {
    let mut cases: Vec<_> = entries.iter().map(|it| finding(it, report)).collect();
    let skipped = unchecked_kinds(report, redactor);
    for (kind, _) in &skipped {
        cases.push(case("no-schema", kind, "", "<skipped/>"));
    }
    // Many readers take a report without tests for a failure.
    let checked = format!("objects checked: {}", report.counts.checked);
    cases.push(case("check", &checked, "", ""));
    let failures = entries.iter().filter(|it| report.fails(it.entry)).count();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  \
         <testsuite name=\"apptemplate check\" tests=\"{}\" failures=\"{failures}\" errors=\"0\" skipped=\"{}\">\n\
         {}  </testsuite>\n</testsuites>\n",
        cases.len(),
        skipped.len(),
        cases.concat()
    )
}

fn finding(shown: &Shown, report: &Report) -> String {
    let text = escaped(&shown.text);
    let body = if report.fails(shown.entry) {
        let message = escaped(&shown.message);
        let level = shown.level();
        format!("<failure type=\"{level}\" message=\"{message}\">{text}</failure>")
    } else {
        format!("<system-out>{text}</system-out>")
    };
    match &shown.own_place {
        Some(place) => {
            let attributes = format!(" file=\"{}\" line=\"{}\"", escaped(&place.file), place.line);
            let name = format!("{place}: {}", shown.message);
            case(shown.entry.rule, &name, &attributes, &body)
        }
        None => case(shown.entry.rule, &shown.message, "", &body),
    }
}

fn case(class: &str, name: &str, attributes: &str, body: &str) -> String {
    let name = escaped(name);
    format!("    <testcase classname=\"{class}\" name=\"{name}\"{attributes}>{body}</testcase>\n")
}

/// The redactor has escaped the control characters, which XML cannot hold.
fn escaped(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
