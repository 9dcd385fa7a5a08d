//! `KEY=value` lines. Quotes are part of a value, and `\n` stands for a line end.

use base::{Result, Source};

use super::{Encrypted, bad_line, unflatten};
use crate::tree::{Entry, Value};

pub fn read(source: &Source) -> Result<Encrypted> {
    let text = String::from_utf8_lossy(source.bytes());
    let (mut entries, mut metadata) = (Vec::new(), Vec::new());
    for (index, line) in text
        .lines()
        .enumerate()
        .filter(|(_, line)| !line.is_empty())
    {
        if let Some(comment) = line.strip_prefix('#') {
            entries.push(Entry::comment(comment));
            continue;
        }
        let (key, value) = line
            .split_once('=')
            .ok_or_else(|| bad_line(index, "`KEY=value`"))?;
        match key.strip_prefix("sops_") {
            Some(name) => metadata.push((name, value.to_owned())),
            None => entries.push(Entry::Field(
                key.into(),
                Value::Text(value.replace("\\n", "\n").into()),
            )),
        }
    }
    Ok(Encrypted {
        documents: vec![entries],
        metadata: unflatten(metadata.into_iter()),
    })
}

pub fn write(entries: &[Entry]) -> String {
    let line = |entry: &Entry| match entry {
        Entry::Comment { text, .. } => format!("#{text}\n"),
        Entry::Field(key, value) => format!("{key}={}\n", value.text().replace('\n', "\\n")),
        Entry::Item(_) => String::new(),
    };
    entries.iter().map(line).collect()
}
