//! Anchors and tags.

use super::{Parsed, Parser, Problem};
use crate::Label;

const STANDARD_PREFIX: &str = "tag:yaml.org,2002:";

#[derive(Debug, Default)]
pub struct Properties<'a> {
    pub anchor: Option<&'a str>,
    pub tag: Option<Label>,
}

impl Properties<'_> {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.anchor.is_none() && self.tag.is_none()
    }

    /// `None` if a node would get two anchors or two tags.
    pub(super) fn and(self, other: Self) -> Option<Self> {
        let clash =
            self.anchor.and(other.anchor).is_some() || self.tag.is_some() && other.tag.is_some();
        (!clash).then(|| Self {
            anchor: self.anchor.or(other.anchor),
            tag: self.tag.or(other.tag),
        })
    }
}

impl<'a> Parser<'a, '_> {
    /// Those at the cursor: on this line in a block, and over several inside brackets.
    #[inline]
    pub(super) fn properties(&mut self, in_flow: bool) -> Parsed<Properties<'a>> {
        let mut properties = Properties::default();
        loop {
            match self.peek() {
                b'&' if properties.anchor.is_none() => {
                    properties.anchor = Some(self.anchor_name()?)
                }
                b'!' if properties.tag.is_none() => properties.tag = Some(self.tag()?),
                _ => return Ok(properties),
            }
            self.may_open_block = false;
            if in_flow {
                self.skip_to_token(true)?
            } else {
                self.skip_blanks()
            }
        }
    }

    /// The name after the `&` or `*` at the cursor.
    pub(super) fn anchor_name(&mut self) -> Parsed<&'a str> {
        let start = self.at + 1;
        let end = start
            + self.text[start..]
                .bytes()
                .take_while(|&byte| is_name_byte(byte))
                .count();
        if end == start || !(self.is_separator(end) || b"?:,]}%@`".contains(&self.byte(end))) {
            return self.fail(Problem::BadAnchor);
        }
        self.at = end;
        Ok(&self.text[start..end])
    }

    fn tag(&mut self) -> Parsed<Label> {
        let end = (self.at..)
            .find(|&at| self.is_separator(at))
            .unwrap_or(self.at);
        let Some(tag) = self.expand_tag(&self.text[self.at..end]) else {
            return self.fail(Problem::BadTag);
        };
        self.at = end;
        Ok(tag
            .strip_prefix(STANDARD_PREFIX)
            .map_or_else(|| tag.as_str().into(), |name| format!("!!{name}").into()))
    }

    fn expand_tag(&self, written: &str) -> Option<String> {
        let is_uri = |text: &str| {
            let is_escape =
                |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
            text.bytes()
                .all(|byte| is_name_byte(byte) || b";/?:@&=+$,.!~*'()[]%".contains(&byte))
                && text.split('%').skip(1).all(is_escape)
        };
        if let Some(verbatim) = written.strip_prefix("!<") {
            return verbatim
                .strip_suffix('>')
                .filter(|uri| !uri.is_empty() && is_uri(uri))
                .map(str::to_owned);
        }
        let name_end = 1 + written[1..]
            .bytes()
            .take_while(|&byte| is_name_byte(byte))
            .count();
        let (handle, suffix) = written.split_at(if written[name_end..].starts_with('!') {
            name_end + 1
        } else {
            1
        });
        let built_in = [("!", "!"), ("!!", STANDARD_PREFIX)];
        let (_, prefix) = self
            .tag_handles
            .iter()
            .chain(&built_in)
            .find(|(known, _)| *known == handle)?;
        (is_uri(suffix) && (handle == "!" || !suffix.is_empty()))
            .then(|| format!("{prefix}{suffix}"))
    }
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}
