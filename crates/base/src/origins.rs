//! Which template or values file wrote each piece of a generated text.
//!
//! A normal render leaves these empty. They are filled when it is run again with recording on.

use std::ops::Range;

use crate::Span;
use crate::reads::Feed;

#[derive(Clone, Debug)]
pub struct Origin {
    pub span: Span,
    pub kind: OriginKind,
    /// Whether the text is a copy of the span's bytes, so that offsets carry over.
    pub verbatim: bool,
    /// The calls that passed the text on, innermost first.
    pub via: Vec<Span>,
    /// Empty unless the values were tagged.
    pub feed: Feed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OriginKind {
    Template,
    /// A value that some template printed.
    Data,
}

/// Each origin holds from its offset up to the next one's.
#[derive(Clone, Debug, Default)]
pub struct Origins(Vec<(usize, Origin)>);

impl Origin {
    /// Text that stands in a template as it is.
    pub fn copied(span: Span) -> Self {
        Self {
            span,
            kind: OriginKind::Template,
            verbatim: true,
            via: Vec::new(),
            feed: Feed::default(),
        }
    }

    /// Text that an expression gave.
    pub fn computed(span: Span) -> Self {
        Self {
            verbatim: false,
            ..Self::copied(span)
        }
    }

    /// The same, with the values that the expression has read.
    pub fn computed_from_reads(span: Span) -> Self {
        Self {
            feed: crate::reads::so_far(),
            ..Self::computed(span)
        }
    }

    fn narrowed(&self, part: Range<usize>) -> Self {
        let mut origin = self.clone();
        if self.verbatim {
            let Range { start, end } = self.span.range;
            origin.span.range = (start + part.start).min(end)..(start + part.end).min(end);
        }
        origin
    }
}

impl Origins {
    pub const NONE: Self = Self(Vec::new());

    /// One origin for a whole text.
    pub fn whole(origin: Origin) -> Self {
        Self(vec![(0, origin)])
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Says where the text from `offset` on comes from. Offsets must not decrease.
    pub fn push(&mut self, offset: usize, origin: Origin) {
        self.0.pop_if(|(last, _)| *last == offset);
        self.0.push((offset, origin));
    }

    /// Adds the origins of a text that was appended at `offset`.
    pub fn append(&mut self, offset: usize, other: Origins) {
        for (start, origin) in other.0 {
            self.push(offset + start, origin);
        }
    }

    /// The origins of a part of the text.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let first = self
            .0
            .partition_point(|(start, _)| *start <= range.start)
            .saturating_sub(1);
        let overlapping = self.0[first..]
            .iter()
            .take_while(|(start, _)| *start < range.end);
        let moved = overlapping.map(|(start, origin)| {
            (
                start.saturating_sub(range.start),
                origin.narrowed(range.start.saturating_sub(*start)..range.end - start),
            )
        });
        Self(moved.collect())
    }

    /// The origin of a range's first byte.
    pub fn of(&self, range: Range<usize>) -> Option<Origin> {
        let (start, origin) = &self.0[self
            .0
            .partition_point(|(start, _)| *start <= range.start)
            .checked_sub(1)?];
        Some(origin.narrowed(range.start - start..range.end - start))
    }

    pub fn iter(&self) -> impl Iterator<Item = &Origin> {
        self.0.iter().map(|(_, origin)| origin)
    }

    /// The values that any piece was made from.
    pub fn feed(&self) -> Feed {
        self.iter()
            .flat_map(|origin| origin.feed.tags())
            .cloned()
            .collect()
    }

    pub fn fed_by(mut self, feed: &Feed) -> Self {
        self.0
            .iter_mut()
            .for_each(|(_, origin)| origin.feed.add(feed));
        self
    }

    /// Notes that the text went through one more call, unless its last step was a part of that call.
    pub fn passed_through(mut self, call: &Span) -> Self {
        for (_, origin) in &mut self.0 {
            let last = origin.via.last().unwrap_or(&origin.span);
            if last.source.name() != call.source.name() || !call.range.contains(&last.range.start) {
                origin.via.push(call.clone());
            }
        }
        self
    }

    /// The same origins for a text that is run as a template, even if it began as data.
    pub fn into_template(mut self) -> Self {
        self.0
            .iter_mut()
            .for_each(|(_, origin)| origin.kind = OriginKind::Template);
        self
    }

    /// The origins of `text`, which was read from `span`. Quotes and indentation shift the bytes,
    /// so each line is looked for on its own; one that was escaped or folded gets the whole span.
    pub fn of_data(text: &[u8], span: &Span) -> Self {
        let (mut origins, mut offset, mut searched) = (Self::NONE, 0, 0);
        for line in text.split(|&byte| byte == b'\n') {
            let mut origin = Origin {
                kind: OriginKind::Data,
                ..Origin::computed(span.clone())
            };
            if let Some(found) = memchr::memmem::find(&span.bytes()[searched..], line) {
                let start = span.range.start + searched + found;
                (origin.span.range, origin.verbatim) = (start..start + line.len(), true);
                searched += found + line.len();
            }
            origins.push(offset, origin);
            offset += line.len() + 1;
        }
        origins
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Secrecy, Source};

    #[test]
    fn a_slice_of_copied_text_keeps_exact_positions() {
        let source = Source::new("t", "one two {{ x }}", Secrecy::Public);
        let mut origins = Origins::whole(Origin::copied(source.span(0..8)));
        origins.push(8, Origin::computed(source.span(11..12)));
        let tail = origins.slice(4..20);
        assert_eq!(tail.of(1..3).unwrap().span.bytes(), b"wo");
        assert_eq!(tail.of(9..10).unwrap().span.bytes(), b"x");
    }

    #[test]
    fn lines_of_a_block_scalar_are_found_behind_their_indentation() {
        let source = Source::new("values.yaml", "k: |\n  a\n  b c\n", Secrecy::Public);
        let origins = Origins::of_data(b"a\nb c\n", &source.span(3..15));
        assert_eq!(
            origins.of(4..5).unwrap().span.to_string(),
            "values.yaml:3:5"
        );
    }
}
