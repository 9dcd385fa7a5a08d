//! A history as text.

use std::fmt;

use diff::FieldChange;
use serde_json::Value;

use super::{Action, Edit, Event, FieldEvent, History, Line, Provenance};
use crate::text;

const LONGEST_QUOTATION: usize = 120;

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        text::line(f, &format!("{}, rendered by {}", self.object, self.input))?;
        for Event {
            action,
            stage,
            by,
            provenance,
            fields,
        } in &self.events
        {
            let verb = match action {
                Action::Made => "made",
                Action::Changed => "changed",
                Action::Removed => "removed",
            };
            let by = match by {
                Some(Edit {
                    what,
                    place: Some(place),
                }) => format!(" by {what} at {place}"),
                Some(Edit { what, place: None }) => format!(" by {what}"),
                None => String::new(),
            };
            text::line(f, "")?;
            text::line(f, &format!("{verb} in {stage}{by}"))?;
            write_provenance(f, "  ", provenance)?;
            for FieldEvent { change, provenance } in fields {
                for line in change_lines(change) {
                    text::line(f, &line)?;
                }
                write_provenance(f, "    ", provenance)?;
            }
        }
        Ok(())
    }
}

fn change_lines(change: &FieldChange) -> Vec<String> {
    let FieldChange {
        path,
        before,
        after,
        ..
    } = change;
    let is_short = |value: &Value| match value {
        Value::String(text) => !text.contains('\n'),
        other => !other.is_array() && !other.is_object(),
    };
    if !before.iter().chain(after).all(is_short) {
        let lines = diff::show::field_lines(change).into_iter().enumerate();
        return lines
            .map(|(at, line)| if at == 0 { line } else { format!("  {line}") })
            .collect();
    }
    let before = before
        .as_ref()
        .map(|old| text::inline(old) + " -> ")
        .unwrap_or_default();
    vec![format!(
        "  {path}: {before}{}",
        after.as_ref().map_or("(removed)".into(), text::inline)
    )]
}

fn write_provenance(
    f: &mut fmt::Formatter,
    indent: &str,
    Provenance { lines, values }: &Provenance,
) -> fmt::Result {
    let row = |word: &str, line: &Line| {
        let quotation = text::shortened(line.text.clone().unwrap_or_default(), LONGEST_QUOTATION);
        [word.into(), line.place.to_string(), quotation]
    };
    let mut rows = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        rows.push(row(if at == 0 { "at   " } else { "via  " }, line));
    }
    for used in values {
        let [value, place] = used.setting.short_cells();
        rows.push(["value".into(), place, value]);
        for variable in &used.variables {
            rows.push(row(" from", &variable.used));
            rows.push(row(" with", &variable.given));
        }
    }
    text::table(f, indent, &rows)
}
