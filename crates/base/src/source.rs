//! Named text, and ranges of it. Lines and columns are worked out only when a message needs them.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use crate::{Diagnostic, Origin, Origins, Result};

/// A file, or text that a render made. Cheap to clone.
#[derive(Clone)]
pub struct Source(Arc<Content>);

struct Content {
    name: String,
    bytes: Bytes,
    secrecy: Secrecy,
    /// Set for generated text. Empty unless the render recorded origins.
    origins: Option<Origins>,
    mark: Option<Mark>,
    is_flag: bool,
    /// How many lines end before each block, so that many messages about one large file stay cheap.
    lines_before: OnceLock<Vec<usize>>,
}

const BLOCK_BYTES: usize = 16 << 10;

/// The byte order mark that a file was saved with.
#[derive(Clone, Copy, PartialEq)]
pub enum Mark {
    Utf8,
    Utf16,
}

/// What a message must hide when it quotes a source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secrecy {
    /// Templates and other code.
    Public,
    /// Kubernetes objects, some of which may be Secrets.
    Objects,
    /// Every value is secret; only the keys may be shown.
    Secret,
}

/// A range of bytes that keeps its source alive, so no table of files has to be passed around.
#[derive(Clone)]
pub struct Span {
    pub source: Source,
    pub range: Range<usize>,
}

impl Source {
    /// Takes the bytes as they are.
    pub fn new(name: impl Into<String>, bytes: impl Into<Bytes>, secrecy: Secrecy) -> Self {
        Self(Arc::new(Content {
            name: name.into(),
            bytes: bytes.into(),
            secrecy,
            origins: None,
            mark: None,
            is_flag: false,
            lines_before: OnceLock::new(),
        }))
    }

    /// The argument of a flag.
    pub fn of_flag(flag: &str, argument: impl Into<Bytes>, secrecy: Secrecy) -> Self {
        Self(Arc::new(Content {
            name: flag.into(),
            bytes: argument.into(),
            secrecy,
            origins: None,
            mark: None,
            is_flag: true,
            lines_before: OnceLock::new(),
        }))
    }

    /// Takes a text file as people save it: UTF-8 or UTF-16, with or without a byte order mark.
    pub fn decode(name: impl Into<String>, bytes: Bytes, secrecy: Secrecy) -> Result<Self> {
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
        let bad_at = malformed
            .then(|| text.find(char::REPLACEMENT_CHARACTER))
            .flatten();
        let decoded = match text {
            Cow::Borrowed(text) => bytes.slice_ref(text.as_bytes()),
            Cow::Owned(text) => text.into(),
        };
        let mark = if encoding == encoding_rs::UTF_8 {
            (decoded.len() < bytes.len()).then_some(Mark::Utf8)
        } else {
            Some(Mark::Utf16)
        };
        let source = Self(Arc::new(Content {
            name: name.into(),
            bytes: decoded,
            secrecy,
            origins: None,
            mark,
            is_flag: false,
            lines_before: OnceLock::new(),
        }));
        match bad_at {
            None => Ok(source),
            Some(at) => Err(Diagnostic::new("this is neither UTF-8 nor UTF-16 text")
                .at(source.span(at..at))
                .with_help("save the file as UTF-8")),
        }
    }

    /// Text that a render made. An error in it is traced back through `origins`.
    pub fn generated(name: impl Into<String>, bytes: impl Into<Bytes>, origins: Origins) -> Self {
        let (name, bytes) = (name.into(), bytes.into());
        Self(Arc::new(Content {
            name,
            bytes,
            secrecy: Secrecy::Objects,
            origins: Some(origins),
            mark: None,
            is_flag: false,
            lines_before: OnceLock::new(),
        }))
    }

    /// For a language in which CRLF would otherwise end up in strings.
    pub fn with_line_feeds(self) -> Self {
        let text = String::from_utf8_lossy(self.bytes());
        if text.contains("\r\n") {
            Self::new(self.name(), text.replace("\r\n", "\n"), self.secrecy())
        } else {
            self
        }
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    #[inline]
    pub fn bytes(&self) -> &Bytes {
        &self.0.bytes
    }

    pub fn is_flag(&self) -> bool {
        self.0.is_flag
    }

    pub fn mark(&self) -> Option<Mark> {
        self.0.mark
    }

    pub fn secrecy(&self) -> Secrecy {
        self.0.secrecy
    }

    /// `None` for a file.
    pub fn origins(&self) -> Option<&Origins> {
        self.0.origins.as_ref()
    }

    #[inline]
    pub fn span(&self, range: Range<usize>) -> Span {
        Span {
            source: self.clone(),
            range,
        }
    }

    /// Where the line that holds `offset` starts.
    pub fn line_start(&self, offset: usize) -> usize {
        memchr::memrchr(b'\n', &self.bytes()[..offset]).map_or(0, |at| at + 1)
    }

    /// Where the line that holds `offset` ends, before its line feed.
    pub fn line_end(&self, offset: usize) -> usize {
        memchr::memchr(b'\n', &self.bytes()[offset..]).map_or(self.bytes().len(), |at| offset + at)
    }
}

impl Span {
    pub fn bytes(&self) -> &[u8] {
        &self.source.bytes()[self.range.clone()]
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        let bytes = self.source.bytes();
        let count = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
        let lines_before = self.source.0.lines_before.get_or_init(|| {
            let mut sums = vec![0];
            for block in bytes.chunks_exact(BLOCK_BYTES) {
                sums.push(sums[sums.len() - 1] + count(block));
            }
            sums
        });
        let block = self.range.start / BLOCK_BYTES;
        lines_before[block] + count(&bytes[block * BLOCK_BYTES..self.range.start]) + 1
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        let before =
            &self.source.bytes()[self.source.line_start(self.range.start)..self.range.start];
        String::from_utf8_lossy(before).chars().count() + 1
    }

    /// What wrote this piece of generated text, if that was recorded.
    pub fn origin(&self) -> Option<Origin> {
        self.source.origins()?.of(self.range.clone())
    }

    /// The place that wrote it, if that is known, and else itself.
    pub fn traced(self) -> Self {
        self.origin().map_or(self, |origin| origin.span)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        self.range == other.range && self.source.name() == other.source.name()
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}:{}",
            self.source.name(),
            self.line(),
            self.column()
        )
    }
}

// The text may be secret, so not even debugging output holds it.
impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decode(bytes: &'static [u8]) -> Result<Source> {
        Source::decode("f.yaml", Bytes::from_static(bytes), Secrecy::Public)
    }

    #[test]
    fn byte_order_marks_are_followed_and_dropped() {
        for saved in [
            &b"\xef\xbb\xbf\xc3\xa9"[..],
            b"\xff\xfe\xe9\x00",
            b"\xfe\xff\x00\xe9",
        ] {
            assert_eq!(decode(saved).unwrap().bytes(), "é");
        }
    }

    #[test]
    fn lines_are_counted_across_blocks() {
        let source = Source::new("f", "abc\n".repeat(BLOCK_BYTES / 2), Secrecy::Public);
        for at in [
            0,
            BLOCK_BYTES - 1,
            BLOCK_BYTES,
            BLOCK_BYTES + 5,
            2 * BLOCK_BYTES,
        ] {
            assert_eq!(source.span(at..at).line(), at / 4 + 1);
        }
    }

    #[test]
    fn latin_1_is_refused_at_its_line_and_column() {
        assert_eq!(
            decode(b"a: 1\nb: caf\xe9\n")
                .unwrap_err()
                .span
                .as_ref()
                .unwrap()
                .to_string(),
            "f.yaml:2:7"
        );
    }
}
