//! Leaves the Secrets out of an input. A template is not YAML, so its lines are judged by their looks.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)\bkind[\\"']*[ \t]*[:=][ \t\\"']*Secret(?:Generator)?\b|\bsecretGenerator[\\"']*[ \t]*:"#;
    Regex::new(pattern).expect("the pattern is valid")
});

static DATA: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)\b(?:data|stringData|literals)[\\"']*[ \t]*[:=]"#)
        .expect("the pattern is valid")
});

/// A NUL stands for each line that is left out, so that no value is found across the gap.
pub fn copy_the_rest(text: &[u8], out: &mut Vec<u8>) {
    if OPENING.is_match(text) {
        let lines: Vec<_> = text.split_inclusive(|&byte| byte == b'\n').collect();
        for document in lines.chunk_by(|_, next| !starts_document(next)) {
            for (line, is_secret) in document.iter().zip(secret_lines(document)) {
                out.extend_from_slice(if is_secret { b"\0" } else { line });
            }
        }
    } else {
        out.extend_from_slice(text);
    }
    out.push(0);
}

fn starts_document(line: &[u8]) -> bool {
    line.strip_prefix(b"---")
        .is_some_and(|rest| rest.first().is_none_or(u8::is_ascii_whitespace))
}

fn secret_lines(document: &[&[u8]]) -> Vec<bool> {
    let has_data = |lines: &[&[u8]]| lines.iter().any(|line| DATA.is_match(line));
    let document_has_data = has_data(document);
    let mut is_secret = vec![false; document.len()];
    for (at, line) in document.iter().enumerate() {
        if is_secret[at] {
            continue;
        }
        let Some(opening) = OPENING.find(line) else {
            continue;
        };
        let column = key_column(line);
        let starts_line = matches!(line[column..opening.start()], [] | [b'"' | b'\'']);
        if !starts_line {
            // In brackets, indentation does not tell where the object ends.
            if document_has_data && !line.trim_ascii_start().starts_with(b"#") {
                return vec![true; document.len()];
            }
        } else if opening.as_bytes().starts_with(b"secretGenerator") {
            is_secret[field_at(document, at, column)].fill(true);
        } else if column == 0 {
            return vec![true; document.len()];
        } else if document_has_data {
            // A map without data only refers to a Secret, as `valuesFrom` does.
            let map = map_around(document, at, column);
            if has_data(&document[map.clone()]) {
                is_secret[map].fill(true);
            }
        }
    }
    is_secret
}

fn indentation(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn key_column(line: &[u8]) -> usize {
    line.iter()
        .take_while(|byte| b" \t-".contains(byte))
        .count()
}

/// Blank lines, comments and a template's actions may stand at any indentation.
fn is_filler(line: &[u8]) -> bool {
    matches!(
        line.trim_ascii_start(),
        [] | [b'#', ..] | [b'{', b'{' | b'%', ..]
    )
}

/// The lines of the field whose key is in line `at`.
fn field_at(lines: &[&[u8]], at: usize, column: usize) -> Range<usize> {
    let is_inside = |line: &[u8]| is_filler(line) || key_column(line) > column;
    at..at
        + 1
        + lines[at + 1..]
            .iter()
            .take_while(|line| is_inside(line))
            .count()
}

/// The lines of the map that has a key in line `at`.
fn map_around(lines: &[&[u8]], at: usize, column: usize) -> Range<usize> {
    let is_inside = |line: &[u8]| is_filler(line) || indentation(line) >= column;
    let start = lines[..=at]
        .iter()
        .rposition(|line| !is_inside(line))
        .unwrap_or(0);
    start
        ..at + 1
            + lines[at + 1..]
                .iter()
                .take_while(|line| is_inside(line))
                .count()
}
