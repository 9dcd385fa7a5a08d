//! The template language's string: bytes, cheap to clone, and able to say where they came from.

use std::borrow::{Borrow, Cow};
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Deref, Range};
use std::sync::Arc;

use base::reads::Feed;
use base::{Origin, Origins, Result, check_bytes};

const INLINE: usize = 22;
static NO_ORIGINS: Origins = Origins::NONE;

/// Syntax trees hold these too, so it is `Send`. Origins play no part in comparing.
#[derive(Clone)]
pub struct Text(Repr);

#[derive(Clone)]
enum Repr {
    /// Most keys and values are short, and need no allocation. Unused bytes are zero.
    Inline {
        length: u8,
        bytes: [u8; INLINE],
    },
    Shared(Arc<TextBuilder>),
}

/// Joins pieces into a [`Text`], keeping their origins.
#[derive(Default)]
pub struct TextBuilder {
    pub bytes: Vec<u8>,
    pub origins: Origins,
}

impl Text {
    pub fn origins(&self) -> &Origins {
        match &self.0 {
            Repr::Inline { .. } => &NO_ORIGINS,
            Repr::Shared(shared) => &shared.origins,
        }
    }

    pub fn with_origins(&self, origins: Origins) -> Self {
        TextBuilder {
            bytes: self.to_vec(),
            origins,
        }
        .into()
    }

    /// Gives `origin` to the start of the text if nothing else accounts for it.
    pub fn or_origin(self, origin: Origin) -> Self {
        if self.origins().of(0..0).is_some() {
            return self;
        }
        let mut origins = Origins::whole(origin);
        origins.append(0, self.origins().clone());
        self.with_origins(origins)
    }

    /// The same text, made from these values too.
    pub(crate) fn fed_by(&self, feed: &Feed) -> Self {
        if feed.is_empty() {
            return self.clone();
        }
        self.with_origins(self.origins().clone().fed_by(feed))
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        if range.len() == self.len() {
            return self.clone();
        }
        let part = Self::from(&self[range.clone()]);
        if self.origins().is_empty() {
            part
        } else {
            part.with_origins(self.origins().slice(range))
        }
    }

    pub fn lossy(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self)
    }

    /// `old` must not be empty.
    pub fn replace(&self, old: &[u8], new: &[u8]) -> Result<Self> {
        let mut found = memchr::memmem::find_iter(self, old).peekable();
        if found.peek().is_none() {
            return Ok(self.clone());
        }
        self.splice(found.map(|at| (at..at + old.len(), new)))
    }

    /// The ranges are in order, and do not overlap.
    pub fn splice(
        &self,
        edits: impl Iterator<Item = (Range<usize>, impl AsRef<[u8]>)>,
    ) -> Result<Self> {
        let (mut out, mut copied) = (TextBuilder::default(), 0);
        for (range, new) in edits {
            out.push_part(self, copied..range.start);
            out.bytes.extend_from_slice(new.as_ref());
            check_bytes(out.bytes.len())?;
            copied = range.end;
        }
        out.push_part(self, copied..self.len());
        Ok(out.into())
    }
}

impl TextBuilder {
    #[inline]
    pub fn push_part(&mut self, text: &Text, range: Range<usize>) {
        if !text.origins().is_empty() {
            self.origins
                .append(self.bytes.len(), text.origins().slice(range.clone()));
        }
        self.bytes.extend_from_slice(&text[range]);
    }
}

impl Deref for Text {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Repr::Inline { length, bytes } => &bytes[..usize::from(*length)],
            Repr::Shared(shared) => &shared.bytes,
        }
    }
}

impl From<&[u8]> for Text {
    #[inline]
    fn from(text: &[u8]) -> Self {
        if text.len() > INLINE {
            return text.to_vec().into();
        }
        let mut bytes = [0; INLINE];
        bytes[..text.len()].copy_from_slice(text);
        Self(Repr::Inline {
            length: text.len() as u8,
            bytes,
        })
    }
}

impl From<TextBuilder> for Text {
    fn from(built: TextBuilder) -> Self {
        if built.bytes.len() <= INLINE && built.origins.is_empty() {
            built.bytes.as_slice().into()
        } else {
            Self(Repr::Shared(Arc::new(built)))
        }
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        TextBuilder {
            bytes,
            origins: Origins::NONE,
        }
        .into()
    }
}

impl From<&str> for Text {
    #[inline]
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl Default for Text {
    fn default() -> Self {
        "".into()
    }
}

impl Ord for Text {
    /// Maps are searched by key all the time, and the first eight bytes nearly always decide.
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        if let (
            Repr::Inline {
                length: a_length,
                bytes: a,
            },
            Repr::Inline {
                length: b_length,
                bytes: b,
            },
        ) = (&self.0, &other.0)
        {
            let word = |bytes: &[u8; INLINE], at: usize| {
                u64::from_be_bytes(std::array::from_fn(|i| bytes[at + i]))
            };
            let rest = |bytes, length: &u8| (word(bytes, 8), word(bytes, INLINE - 8), *length);
            return word(a, 0)
                .cmp(&word(b, 0))
                .then_with(|| rest(a, a_length).cmp(&rest(b, b_length)));
        }
        self[..].cmp(other)
    }
}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self[..] == other[..]
    }
}

impl Eq for Text {}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self[..].hash(state);
    }
}

impl Borrow<[u8]> for Text {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lossy())
    }
}
