//! Hides secrets in messages, in two ways.
//!
//! By value: whatever a Secret gave out is hidden wherever it stands, raw, escaped or in base64.
//! By position: so are the values on a quoted line of a secret file, or of a Secret's data. That
//! line may be broken YAML, so it is judged by its looks. So are the credentials in a URL.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use base::{Secrecy, Source, Span};
use regex::bytes::Regex;
use yaml::{Node, Preset, Scalar};

const HIDDEN: &str = "***";
/// Hiding `true` or `80` everywhere would make messages useless, and give the secret away.
const SHORTEST_SECRET: usize = 6;
/// A longer value may have been folded over lines.
const SHORTEST_FOLDED: usize = 40;

pub struct Mask {
    /// Sorted, and in lower case, as templates often change the case.
    spellings: Vec<Vec<u8>>,
    /// A message may name the very word that it points at.
    blamed: Option<Vec<u8>>,
}

impl Mask {
    pub fn new(secrets: &[Vec<u8>], blamed: Option<&Span>) -> Self {
        let parts = secrets
            .iter()
            .flat_map(|secret| parts(secret))
            .filter(|part| part.len() >= SHORTEST_SECRET);
        let mut spellings: Vec<_> = parts
            .flat_map(|part| spellings(&part))
            .map(|text| text.to_ascii_lowercase())
            .collect();
        spellings.sort();
        spellings.dedup();
        let is_hidden = |span: &&Span| {
            secret_part(&span.source, span.range.start)
                .is_some_and(|part| part.contains(&span.range.start))
        };
        let blamed = blamed
            .filter(is_hidden)
            .map(|span| [b"`", span.bytes(), b"`"].concat());
        Self { spellings, blamed }
    }

    /// Also hides the data of rendered Secrets. A chart puts much there that is no secret, so each value
    /// counts only whole, and not if it is a part of a name or an image.
    pub fn with_data_of<'a>(
        mut self,
        objects: impl Iterator<Item = &'a diff::Object> + Clone,
    ) -> Self {
        let public = objects
            .clone()
            .flat_map(diff::Object::public_words)
            .collect::<Vec<_>>()
            .join("\n")
            .to_lowercase();
        let values = objects
            .flat_map(diff::Object::secrets)
            .map(str::trim)
            .collect::<BTreeSet<_>>()
            .into_iter();
        let secret = values.filter(|value| {
            value.len() >= SHORTEST_SECRET && !public.contains(&value.to_lowercase())
        });
        self.spellings.extend(
            secret
                .flat_map(|value| spellings(value.as_bytes()))
                .map(|it| it.to_ascii_lowercase()),
        );
        self.spellings.sort();
        self
    }

    pub fn message(&self, text: &str) -> String {
        let quoted = self
            .blamed
            .iter()
            .flat_map(|word| find_all(text.as_bytes(), word))
            .map(|at| at.start + 1..at.end - 1);
        let hidden = self.by_value(text.as_bytes()).chain(quoted).collect();
        // A template's own message must not be able to steer the terminal.
        replace(text.as_bytes(), hidden, 0..0)
            .0
            .replace(|c: char| c.is_control() && c != '\n', " ")
    }

    /// The text of whole lines, and where `marked`, a range of their source, ends up in it.
    pub fn quotation(&self, lines: &Span, marked: Range<usize>) -> (String, Range<usize>) {
        let (text, start) = (lines.bytes(), lines.range.start);
        let line_starts =
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', text).map(|at| at + 1));
        let by_position = line_starts.filter_map(|at| secret_part(&lines.source, start + at));
        let hidden = self
            .by_value(text)
            .chain(by_position.map(|part| part.start - start..part.end - start))
            .collect();
        replace(text, hidden, marked.start - start..marked.end - start)
    }

    /// For a value of a manifest. Its lines stay as many as they were.
    pub fn value(&self, text: &str) -> String {
        match self.known(&text.as_bytes().to_ascii_lowercase()) {
            hidden if hidden.is_empty() => text.into(),
            hidden => replace(text.as_bytes(), hidden, 0..0).0,
        }
    }

    fn by_value(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        let text = text.to_ascii_lowercase();
        in_urls(&text).into_iter().chain(self.known(&text))
    }

    /// A fleet has thousands of spellings, so they are looked up by their start. `text` is in lower case.
    fn known(&self, text: &[u8]) -> Vec<Range<usize>> {
        let starting_at = |(at, start): (usize, &[u8])| {
            let candidates = &self.spellings[self
                .spellings
                .partition_point(|spelling| **spelling < *start)..];
            let alike = candidates
                .iter()
                .take_while(|spelling| spelling.starts_with(start));
            alike
                .filter(|spelling| text[at..].starts_with(spelling))
                .last()
                .map(|longest| at..at + longest.len())
        };
        text.windows(SHORTEST_SECRET)
            .enumerate()
            .filter_map(starting_at)
            .collect()
    }
}

impl explain::Mask for Mask {
    fn value(&self, text: &str) -> String {
        self.value(text)
    }

    fn line(&self, line: &Span) -> String {
        self.quotation(line, line.range.clone()).0
    }
}

/// A URL's login, and its query, which may be a signature. An SSH user's name is no secret.
fn in_urls(text: &[u8]) -> Vec<Range<usize>> {
    const URL: &str = r#"(?x-u)
        (?:https?|oci)://
        (?: ([^\s/]+)@ | ([^\s/:@\[]+ : \d*[^\s\d/] [^\s"'`]*)@ )?  # A password, unlike a port, may hold a slash.
        [^\s?"'`]* (?: \?([^\s"'`]+) )?
        | ssh://[^\s/:@]+:([^\s/]+)@"#;
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(URL).ok());
    if find_all(text, b"://").is_empty() {
        return Vec::new();
    }
    let urls = PATTERN
        .iter()
        .flat_map(|pattern| pattern.captures_iter(text));
    urls.flat_map(|url| {
        url.iter()
            .skip(1)
            .flatten()
            .map(|part| part.range())
            .collect::<Vec<_>>()
    })
    .collect()
}

fn find_all(text: &[u8], wanted: &[u8]) -> Vec<Range<usize>> {
    memchr::memmem::find_iter(text, wanted)
        .map(|at| at..at + wanted.len())
        .collect()
}

fn replace(
    text: &[u8],
    mut hidden: Vec<Range<usize>>,
    marked: Range<usize>,
) -> (String, Range<usize>) {
    hidden.sort_by_key(|range| range.start);
    let (mut out, mut moved, mut hidden_until) = (String::new(), 0..0, 0);
    let mut hidden = hidden.into_iter().peekable();
    for (at, character, _) in go::unicode::runes(text).chain([(text.len(), '\n', 0)]) {
        let continues = at < hidden_until;
        while let Some(range) = hidden.next_if(|range| range.start <= at) {
            hidden_until = hidden_until.max(range.end);
        }
        if at <= marked.start && !continues {
            moved.start = out.len();
        }
        if at <= marked.end {
            moved.end = out.len();
        }
        match character {
            _ if at == text.len() => {}
            '\n' => out.push('\n'),
            _ if at >= hidden_until => out.push(character),
            _ if !continues || out.ends_with('\n') => out.push_str(HIDDEN),
            _ => {}
        }
    }
    (out, moved)
}

/// A secret that is a values file stands for each of its values, and any value for each of its lines.
fn parts(secret: &[u8]) -> Vec<Vec<u8>> {
    let mut values = Vec::new();
    let file = Source::decode("", secret.to_vec().into(), Secrecy::Secret);
    let documents = file
        .ok()
        .and_then(|file| yaml::parse(&file).ok())
        .unwrap_or_default();
    documents
        .iter()
        .filter(|document| document.root.text().is_none())
        .for_each(|document| leaves(&document.root, &mut values));
    let whole = String::from_utf8_lossy(secret).into_owned();
    if values.is_empty() {
        values.push(whole.clone());
    }
    let lines = values.iter().flat_map(|value| value.lines()).map(str::trim);
    let words = values
        .iter()
        .filter(|value| value.len() > SHORTEST_FOLDED && !value.trim().contains('\n'))
        .flat_map(|value| value.split(' '));
    let texts = values
        .iter()
        .map(String::as_str)
        .chain(lines)
        .chain(words)
        .chain([whole.trim()]);
    texts.map(Vec::from).chain([secret.to_vec()]).collect()
}

fn leaves(node: &Node, out: &mut Vec<String>) {
    out.extend(node.text().map(str::to_owned));
    // Helm reads a number as a float, and prints a long one with an exponent.
    if let Ok(Some(Scalar::Int(number))) = node.scalar(&Preset::KUBERNETES) {
        out.push(go::float::shortest(number as f64));
    }
    let entries = node.entries().unwrap_or_default();
    node.items()
        .into_iter()
        .flatten()
        .chain(entries.into_iter().map(|(_, value)| value))
        .for_each(|child| leaves(child, out));
}

fn spellings(secret: &[u8]) -> Vec<Vec<u8>> {
    let (mut in_go, mut in_json) = (Vec::new(), Vec::new());
    go::quote::write(&mut in_go, secret, b'"', false);
    go::json::write_string(&mut in_json, secret, true);
    let unquoted = |text: Vec<u8>| text[1..text.len() - 1].to_vec();
    let in_single_quotes = String::from_utf8_lossy(secret).replace('\'', "''");
    // Inside a longer text it may start at any of three places in a group, and shares its edges.
    let in_base64 = (0..3).map(|shift: usize| {
        let encoded = data_encoding::BASE64.encode(&[&[0; 2][..shift], secret].concat());
        encoded[(shift * 8).div_ceil(6)..(shift + secret.len()) * 8 / 6].into()
    });
    let (alone, in_url) = (
        data_encoding::BASE64.encode(secret),
        go::url::escape_query(secret),
    );
    [
        secret.to_vec(),
        unquoted(in_go),
        unquoted(in_json),
        in_single_quotes.into(),
        in_url.into(),
        alone.into(),
    ]
    .into_iter()
    .chain(in_base64)
    .collect()
}

/// What must be hidden of the line that holds `offset`: all but its indentation, dashes and key.
fn secret_part(source: &Source, offset: usize) -> Option<Range<usize>> {
    let line = source.line_start(offset)..source.line_end(offset);
    match source.secrecy() {
        Secrecy::Secret => {}
        Secrecy::Objects if is_in_secret_data(source.bytes(), &line) => {}
        _ => return None,
    }
    let text = source.bytes()[line.clone()].trim_ascii_end();
    let indent = text
        .iter()
        .take_while(|byte| b" \t-{".contains(byte))
        .count();
    let key = text[indent..]
        .iter()
        .take_while(|byte| byte.is_ascii_alphanumeric() || b"_-./\"'".contains(byte))
        .count();
    let value = match &text[indent + key..] {
        [b':'] => return None,
        [b':', b' ' | b'\t', value @ ..] => value.trim_ascii_start(),
        _ => &text[indent..],
    };
    (!matches!(value, b"" | b"|" | b"|-"))
        .then(|| line.start + text.len() - value.len()..line.start + text.len())
}

/// Whether the line's document is a Secret, and `data` is the last of a Secret's fields to have begun.
fn is_in_secret_data(text: &[u8], line: &Range<usize>) -> bool {
    let start = memchr::memmem::rfind(&text[..line.end], b"\n---").unwrap_or(0);
    let end = memchr::memmem::find(&text[line.end..], b"\n---")
        .map_or(text.len(), |length| line.end + length);
    let bare = |text: &[u8]| {
        String::from_utf8_lossy(text)
            .replace(['"', '\'', ' ', '\r'], "")
            .replace([',', '{', '}', '-'], "\n")
            + "\n"
    };
    if !bare(&text[start..end]).contains("kind:Secret\n")
        && !bare(&text[start..end]).contains("kind:Secret#")
    {
        return false;
    }
    let is_other_field = |line: &[u8]| {
        ["apiVersion:", "kind:", "metadata:", "type:"]
            .iter()
            .any(|field| line.starts_with(field.as_bytes()))
    };
    let opens_data = |line: &[u8]| {
        bare(line)
            .lines()
            .any(|part| part.starts_with("data:") || part.starts_with("stringData:"))
    };
    text[start..line.end]
        .rsplit(|&byte| byte == b'\n')
        .find(|line| opens_data(line) || is_other_field(line))
        .is_some_and(opens_data)
}
