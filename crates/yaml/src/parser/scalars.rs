//! Plain scalars, quoted scalars and aliases: the nodes that may turn out to be keys.

use std::borrow::Cow;
use std::ops::Range;

use super::{Event, Parsed, Parser, Problem, Properties};
use crate::Style;
use crate::scan::may_start_break;

pub(super) const MAX_KEY_CHARS: usize = 1024;

/// A node that is read but not yet reported, since a colon after it would open a map first.
pub(super) struct Leaf<'a> {
    content: Content<'a>,
    properties: Properties<'a>,
    range: Range<usize>,
}

enum Content<'a> {
    Scalar(Cow<'a, str>, Style),
    Alias(&'a str),
}

impl Leaf<'_> {
    pub(super) fn end(&self) -> usize {
        self.range.end
    }
}

impl<'a> Parser<'a, '_> {
    #[inline]
    pub(super) fn leaf(
        &mut self,
        indent: isize,
        in_flow: bool,
        properties: Properties<'a>,
    ) -> Parsed<Leaf<'a>> {
        let start = self.at;
        self.may_open_block = false;
        let starts_nothing = match self.peek() {
            b'-' => self.is_separator(start + 1) || in_flow && self.at_any_marker(),
            b'?' | b':' => in_flow || self.is_separator(start + 1),
            b',' | b']' | b'}' | b'&' | b'!' | b'#' => true,
            _ => self.at_line_end(),
        };
        let (content, end) = match self.peek() {
            _ if starts_nothing && properties.is_empty() => {
                return self.fail(Problem::ExpectedValue);
            }
            _ if starts_nothing => (Content::Scalar("".into(), Style::Plain), start),
            b'\t' => return self.fail(Problem::Tab),
            b'%' | b'@' | b'`' | b'|' | b'>' => return self.fail(Problem::BadStart),
            b'*' => (Content::Alias(self.anchor_name()?), self.at),
            b'\'' => (
                Content::Scalar(self.quoted(b'\'')?, Style::SingleQuoted),
                self.at,
            ),
            b'"' => (
                Content::Scalar(self.quoted(b'"')?, Style::DoubleQuoted),
                self.at,
            ),
            _ => self
                .plain(indent, in_flow)
                .map(|(text, end)| (Content::Scalar(text, Style::Plain), end))?,
        };
        Ok(Leaf {
            content,
            properties,
            range: start..end,
        })
    }

    #[inline]
    pub(super) fn emit_leaf(&mut self, leaf: Leaf<'a>, above: Properties<'a>) -> Parsed {
        let properties = if above.is_empty() {
            leaf.properties
        } else {
            self.combine(above, leaf.properties)?
        };
        match leaf.content {
            Content::Scalar(text, style) => self.emit(
                Event::Scalar {
                    text,
                    style,
                    properties,
                },
                leaf.range,
            ),
            Content::Alias(name) if properties.is_empty() => {
                self.emit(Event::Alias(name), leaf.range)
            }
            Content::Alias(_) => Err(Box::new((Problem::ExpectedValue, leaf.range))),
        }
    }

    #[inline]
    pub(super) fn at_colon(&mut self, in_flow: bool) -> bool {
        if !self.may_open_block || in_flow {
            self.skip_blanks();
        }
        self.peek() == b':' && (in_flow || self.is_separator(self.at + 1))
    }

    /// Whether a colon follows that makes a key of what began at `start`: one line, and not too long.
    #[inline]
    pub(super) fn at_colon_of(&mut self, start: usize, in_flow: bool) -> bool {
        self.line_start <= start
            && self.at_colon(in_flow)
            && (self.at - start <= MAX_KEY_CHARS
                || self.text[start..self.at].chars().count() <= MAX_KEY_CHARS)
    }

    /// The text and where it ends. The cursor goes on over the white space after it.
    #[inline]
    fn plain(&mut self, indent: isize, in_flow: bool) -> Parsed<(Cow<'a, str>, usize)> {
        let mut folded: Option<String> = None;
        let (mut line, mut gap) = (self.at..self.at, self.at..self.at);
        loop {
            let word_start = self.at;
            self.skip_words(in_flow);
            if self.at == word_start {
                break;
            }
            if self.line_start > line.start {
                let text = folded.get_or_insert_default();
                text.push_str(&self.text[line.clone()]);
                fold(text, &self.text[gap], true);
                line.start = word_start;
            }
            line.end = self.at;
            self.may_open_block = false;
            loop {
                match self.peek() {
                    b'\t' if self.may_open_block && self.column() <= indent => {
                        return self.fail(Problem::Tab);
                    }
                    b' ' => self.skip_spaces(),
                    b'\t' => self.at += 1,
                    _ if self.take_break().is_some() => self.may_open_block = true,
                    _ => break,
                }
            }
            gap = line.end..self.at;
            if gap.is_empty()
                || !in_flow && self.column() <= indent
                || self.peek() == b'#'
                || self.at_any_marker()
            {
                break;
            }
        }
        let last_line = &self.text[line.clone()];
        Ok((
            folded.map_or(last_line.into(), |text| (text + last_line).into()),
            line.end,
        ))
    }

    /// Steps over words and the spaces between them, up to the end of the scalar or of its line.
    #[inline]
    fn skip_words(&mut self, in_flow: bool) {
        let start = self.at;
        let is_bracket = |byte| (byte == b'[') | (byte == b']') | (byte == b'{') | (byte == b'}');
        loop {
            if in_flow {
                self.skip_until(|byte| {
                    may_end_plain(byte) | is_bracket(byte) | (byte == b',') | (byte == b'?')
                });
            } else {
                self.skip_until(may_end_plain);
            }
            let ends = match self.peek() {
                b':' => self.is_separator(self.at + 1),
                b'#' => self.at > start && self.byte(self.at - 1) == b' ',
                0xc2 | 0xe2 => self.is_separator(self.at),
                _ => true,
            };
            if ends {
                break;
            }
            self.at += 1;
        }
        while self.at > start && self.byte(self.at - 1) == b' ' {
            self.at -= 1;
        }
    }

    fn quoted(&mut self, quote: u8) -> Parsed<Cow<'a, str>> {
        let opening = self.at;
        self.at += 1;
        let (mut text, mut copied) = (String::new(), self.at);
        loop {
            self.skip_until(|byte| (byte == quote) | (byte == b'\\') | may_start_break(byte));
            let run = &self.text[copied..self.at];
            match self.peek() {
                0 => return Err(Box::new((Problem::UnclosedQuote, opening..opening + 1))),
                b'\'' if self.byte(self.at + 1) == b'\'' => {
                    text.extend([run, "'"]);
                    self.at += 2;
                }
                b'\'' | b'"' => {
                    self.at += 1;
                    return Ok(if text.is_empty() {
                        run.into()
                    } else {
                        (text + run).into()
                    });
                }
                b'\\' if quote == b'"' => {
                    text.push_str(run);
                    if self.break_length(self.at + 1) > 0 {
                        self.at += 1;
                        self.fold_quoted(&mut text, opening, false)?;
                    } else {
                        text.push(self.escape()?);
                    }
                }
                _ if self.break_length(self.at) > 0 => {
                    text.push_str(run.trim_end_matches([' ', '\t']));
                    self.fold_quoted(&mut text, opening, true)?;
                }
                _ => {
                    self.at += 1;
                    continue;
                }
            }
            copied = self.at;
        }
    }

    fn fold_quoted(
        &mut self,
        text: &mut String,
        opening: usize,
        first_break_counts: bool,
    ) -> Parsed {
        let start = self.at;
        while self.take_break().is_some() {
            if self.at_any_marker() {
                return Err(Box::new((Problem::UnclosedQuote, opening..opening + 1)));
            }
            self.skip_blanks();
        }
        fold(text, &self.text[start..self.at], first_break_counts);
        Ok(())
    }

    fn escape(&mut self) -> Parsed<char> {
        const NAMES: &[u8] = b"0abt\tnvfre \"'\\N_LP";
        const MEANINGS: &str = "\0\x07\x08\t\t\n\x0b\x0c\r\x1b \"'\\\u{85}\u{a0}\u{2028}\u{2029}";
        let name = self.byte(self.at + 1);
        let digits = [(b'x', 2), (b'u', 4), (b'U', 8)]
            .iter()
            .find(|(known, _)| *known == name)
            .map_or(0, |found| found.1);
        let meaning = match digits {
            0 => NAMES
                .iter()
                .position(|&known| known == name)
                .and_then(|index| MEANINGS.chars().nth(index)),
            _ => (self.at + 2..self.at + 2 + digits)
                .try_fold(0, |sum, at| {
                    Some(sum << 4 | char::from(self.byte(at)).to_digit(16)?)
                })
                .and_then(char::from_u32),
        };
        let Some(meaning) = meaning else {
            return self.fail(Problem::BadEscape);
        };
        self.at += 2 + digits;
        Ok(meaning)
    }
}

/// Outside brackets, a plain scalar goes on at least up to one of these.
#[inline(always)]
pub(super) fn may_end_plain(byte: u8) -> bool {
    (byte == b':') | (byte == b'#') | (byte == b'\t') | may_start_break(byte)
}

/// Appends what the white space between two lines reads as: a space, or the breaks after the first.
fn fold(text: &mut String, gap: &str, first_break_counts: bool) {
    let is_one_break = gap
        .strip_prefix('\n')
        .is_some_and(|rest| rest.bytes().fold(true, |all, it| all & (it == b' ')));
    if is_one_break && first_break_counts {
        return text.push(' ');
    }
    let gap = gap
        .replace("\r\n", "\n")
        .replace(['\r', '\u{85}'], "\n")
        .replace([' ', '\t'], "");
    let mut breaks = gap.chars();
    match breaks.next().filter(|_| first_break_counts) {
        Some('\n') if breaks.as_str().is_empty() => text.push(' '),
        Some('\n') | None => {}
        Some(separator) => text.push(separator),
    }
    text.push_str(breaks.as_str());
}
