//! `std.parseInt` and `std.parseYaml`.

use base::{Diagnostic, Result, Secrecy, Source};
use serde_json::Value;
use yaml::Preset;

pub fn integer(text: &str) -> Result<f64> {
    let whole: i64 = text
        .parse()
        .map_err(|_| "`std.parseInt` takes a decimal integer that fits in 64 bits")?;
    Ok(whole as f64)
}

/// Scalars are typed as in Kubernetes. A text with a `---` gives an array, in which even
/// a comment before the first `---` is a document.
pub fn yaml(text: &str) -> Result<Value> {
    let mut documents = vec![String::new()];
    let mut is_stream = false;
    for line in text.split_inclusive('\n') {
        let is_marker = line
            .strip_prefix("---")
            .is_some_and(|rest| rest.chars().next().is_none_or(char::is_whitespace));
        is_stream |= is_marker;
        match documents.last_mut() {
            Some(last) if !is_marker || last.is_empty() => last.push_str(line),
            _ => documents.push(line.to_owned()),
        }
    }
    let mut values = Vec::new();
    let mut lines_before = 0;
    for mut document in documents {
        if !document.ends_with('\n') {
            document.push('\n');
        }
        let lines = document.lines().count();
        let source = Source::new("the text", document, Secrecy::Secret);
        values.push(first_value(&source).map_err(|error| explain(&error, lines_before))?);
        lines_before += lines;
    }
    Ok(if is_stream {
        values.into()
    } else {
        values.pop().unwrap_or_default()
    })
}

fn first_value(source: &Source) -> Result<Value> {
    match yaml::parse_first(source)? {
        Some(root) => yaml::to_json(&root, &Preset::KUBERNETES),
        None => Ok(Value::Null),
    }
}

/// The error keeps no position, so that it gets that of the call.
fn explain(error: &Diagnostic, lines_before: usize) -> Diagnostic {
    let line = error.span.as_ref().map_or(0, |span| {
        let before = span.source.bytes().iter().take(span.range.start);
        before.filter(|byte| **byte == b'\n').count()
    });
    Diagnostic::new(format!(
        "`std.parseYaml` cannot read line {} of its text: {}",
        lines_before + line + 1,
        error.message
    ))
}
