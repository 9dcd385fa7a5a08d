//! Finds each chart's lines in an index that is laid out as Helm writes it, without parsing them.

use std::ops::Range;

pub const START: &[u8] = b"entries:\n";

/// `None` for any other layout.
pub fn find(text: &[u8]) -> Option<Vec<(&str, Range<usize>)>> {
    let starts_line = |at: &usize| *at == 0 || text[at - 1] == b'\n';
    let first = memchr::memmem::find_iter(text, START).find(starts_line)? + START.len();
    let (mut sections, mut start) = (Vec::<(&str, Range<usize>)>::new(), first);
    for end in memchr::memchr_iter(b'\n', &text[first..])
        .map(|at| first + at + 1)
        .chain([text.len()])
    {
        match &text[start..end] {
            [] | [b'\n'] | [b'#', ..] | [b' ', b' ', b' ' | b'-' | b'#' | b'\n', ..] => {
                sections.last_mut()?.1.end = end
            }
            [b' ', b' ', rest @ ..] => sections.push((name_in(rest)?, start..end)),
            [b'a'..=b'z', ..] => break,
            _ => return None,
        }
        start = end;
    }
    Some(sections)
}

fn name_in(line: &[u8]) -> Option<&str> {
    let name = line
        .strip_suffix(b":\n")
        .or_else(|| line.strip_suffix(b": []\n"))?;
    let is_plain = name
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(byte));
    str::from_utf8(name).ok().filter(|_| is_plain)
}
