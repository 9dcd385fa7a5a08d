//! INI as sops writes it: a map of sections. In the tree, a comment follows the key that it stands above,
//! and the first of a section is that of its header.

use base::{Result, Source};

use super::{Encrypted, METADATA, bad_line, unflatten};
use crate::tree::{self, Entries, Entry, Value};

const DEFAULT_SECTION: &str = "DEFAULT";
const LONG_QUOTE: &str = "\"\"\"";

pub fn read(source: &Source) -> Result<Encrypted> {
    let text = String::from_utf8_lossy(source.bytes());
    let (mut sections, mut comments) = (vec![(DEFAULT_SECTION, Entries::new())], Vec::new());
    let mut lines = text.lines().enumerate();
    while let Some((index, line)) = lines.next() {
        let line = line.trim_start();
        let entry = if line.is_empty() {
            continue;
        } else if line.starts_with([';', '#']) {
            comments.push(line.trim_end());
            continue;
        } else if let Some((name, _)) = line
            .strip_prefix('[')
            .and_then(|rest| rest.rsplit_once(']'))
        {
            sections.push((name, Entries::new()));
            None
        } else {
            let field = read_key(line)
                .and_then(|(key, rest)| Some((key, read_value(rest.trim_start(), &mut lines)?)));
            let (key, value) = field.ok_or_else(|| bad_line(index, "`key = value`"))?;
            Some(Entry::Field(key.into(), Value::Text(value.into())))
        };
        let comment = Entry::comment(
            std::mem::take(&mut comments)
                .join("\n")
                .trim_start_matches([';', '#', ' ']),
        );
        if let Some((_, entries)) = sections.last_mut() {
            entries.extend(entry.into_iter().chain([comment]));
        }
    }
    let metadata = sections
        .extract_if(.., |(name, _)| *name == METADATA)
        .next();
    let metadata = metadata.and_then(|(_, entries)| {
        unflatten(tree::fields(&entries).map(|(key, value)| (key, value.text())))
    });
    let document = sections
        .into_iter()
        .map(|(name, entries)| Entry::Field(name.into(), Value::Map(entries)))
        .collect();
    Ok(Encrypted {
        documents: vec![document],
        metadata,
    })
}

/// The key, and what follows its `=`.
fn read_key(line: &str) -> Option<(&str, &str)> {
    match [LONG_QUOTE, "\"", "`"]
        .into_iter()
        .find(|quote| line.starts_with(quote))
    {
        Some(quote) => {
            let (key, rest) = line[quote.len()..].split_once(quote)?;
            Some((key, rest.split_once(['=', ':'])?.1))
        }
        None => line
            .split_once(['=', ':'])
            .map(|(key, rest)| (key.trim_end(), rest)),
    }
}

fn read_value<'a>(
    text: &'a str,
    further: &mut impl Iterator<Item = (usize, &'a str)>,
) -> Option<String> {
    let Some(quote) = [LONG_QUOTE, "`"]
        .into_iter()
        .find(|quote| text.starts_with(quote))
    else {
        let bare = text.split(['#', ';']).next()?.trim_end();
        let unquoted = ['"', '\''].into_iter().find_map(|quote| {
            bare.strip_prefix(quote)?
                .strip_suffix(quote)
                .filter(|inner| !inner.contains(quote))
        });
        return Some(unquoted.unwrap_or(bare).into());
    };
    let (mut value, mut line) = (String::new(), &text[quote.len()..]);
    loop {
        match line.rsplit_once(quote) {
            Some((last, _)) => return Some(value + last),
            None => value.extend([line, "\n"]),
        }
        line = further.next()?.1;
    }
}

pub fn write(document: &[Entry]) -> String {
    let section = |(index, (name, section)): (usize, (&str, &Value))| {
        let Value::Map(entries) = section else {
            return None;
        };
        let width = tree::fields(entries)
            .map(|(key, _)| spell_key(key).len())
            .max();
        let mut lines = Vec::new();
        if index > 0 {
            lines.push(format!("[{name}]\n"));
        }
        for entry in entries {
            match entry {
                Entry::Field(key, value) => {
                    let key = spell_key(key);
                    let padding = " ".repeat(width.unwrap_or(0) - key.len());
                    lines.push(format!("{key}{padding} = {}\n", spell_value(value.text())));
                }
                Entry::Comment { text, .. } => {
                    lines.last_mut()?.insert_str(0, &spell_comment(text))
                }
                Entry::Item(_) => {}
            }
        }
        Some(lines.concat()).filter(|text| !text.is_empty())
    };
    tree::fields(document)
        .enumerate()
        .filter_map(section)
        .collect::<Vec<_>>()
        .join("\n")
}

fn spell_comment(comment: &str) -> String {
    let line = |line: &str| match line.strip_prefix([';', '#']) {
        Some(rest) => format!("{} {}\n", &line[..1], rest.trim()),
        None => format!("; {line}\n"),
    };
    comment.lines().map(line).collect()
}

fn spell_key(key: &str) -> String {
    match key {
        _ if key.contains(['"', '=', ':']) => format!("`{key}`"),
        _ if key.contains('`') => format!("{LONG_QUOTE}{key}{LONG_QUOTE}"),
        _ => key.into(),
    }
}

fn spell_value(value: String) -> String {
    match value {
        _ if value.contains(['\n', '`']) => format!("{LONG_QUOTE}{value}{LONG_QUOTE}"),
        _ if value.contains(['#', ';']) => format!("`{value}`"),
        _ if value.trim() != value => format!("\"{value}\""),
        _ => value,
    }
}
