//! Workflow commands, which GitHub Actions shows as annotations of a pull request.

use super::Shown;

pub fn github(entries: &[Shown]) -> String {
    let line = |shown: &Shown| {
        let place = shown.own_place.as_ref().map(|place| {
            let file = place.file.trim_start_matches("./");
            let file = escaped(file).replace(':', "%3A").replace(',', "%2C");
            format!("file={file},line={},col={},", place.line, place.column)
        });
        format!(
            "::{} {}title={}::{}\n",
            shown.level(),
            place.unwrap_or_default(),
            shown.entry.rule,
            escaped(&shown.text)
        )
    };
    entries.iter().map(line).collect()
}

/// A line break would let the text start a command of its own.
fn escaped(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}
