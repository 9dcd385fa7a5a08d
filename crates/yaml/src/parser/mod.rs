//! Turns text into events, by recursive descent.
//!
//! It accepts what libyaml's Go ports accept, not what the specification says, because real charts
//! lean on the difference: quoted and bracketed text may be indented less than its parent, say.
//! The one exception is a list or map used as a key without `?`. No reference tool can convert that
//! to JSON, and refusing it here spares all looking ahead.

mod block;
mod block_scalar;
mod cursor;
mod error;
mod flow;
mod properties;
mod scalars;
mod simple_entry;

use std::borrow::Cow;
use std::ops::Range;

use base::Source;

pub use error::{Error, Problem};
pub use properties::Properties;

use crate::Style;

/// How deep lists and maps may nest.
pub const MAX_DEPTH: usize = 1000;

#[derive(Debug)]
pub enum Event<'a> {
    /// Its range is the `---`, or empty.
    DocumentStart,
    DocumentEnd,
    /// A map's children are its keys and values in turn.
    Start {
        is_map: bool,
        style: Style,
        properties: Properties<'a>,
    },
    /// Its range is the closing bracket, or empty.
    End,
    Scalar {
        text: Cow<'a, str>,
        style: Style,
        properties: Properties<'a>,
    },
    Alias(&'a str),
    Comment {
        on_own_line: bool,
    },
}

/// Takes each event with its range of bytes, and may refuse it.
pub type Sink<'a, 's> = dyn FnMut(Event<'a>, Range<usize>) -> Result<(), Problem> + 's;

/// Reads up to `most_documents` documents.
pub fn parse<'a>(
    source: &'a Source,
    most_documents: usize,
    sink: &mut Sink<'a, '_>,
) -> Result<(), Error> {
    let read = cursor::checked_text(source.bytes()).and_then(|text| {
        let start = if text.starts_with('\u{feff}') { 3 } else { 0 };
        Parser {
            text,
            at: start,
            line_start: start,
            may_open_block: true,
            depth: 0,
            tag_handles: Vec::new(),
            sink,
        }
        .stream(most_documents)
    });
    read.map_err(|fault| Error {
        problem: fault.0,
        span: source.span(fault.1),
    })
}

/// Boxed, to keep the results of the hot paths small.
type Fault = Box<(Problem, Range<usize>)>;
type Parsed<T = ()> = Result<T, Fault>;

struct Parser<'a, 's> {
    text: &'a str,
    at: usize,
    line_start: usize,
    /// True at the start of a line and after `-` or `?`, where a key or a list item may begin.
    may_open_block: bool,
    depth: usize,
    /// From `%TAG` directives.
    tag_handles: Vec<(&'a str, &'a str)>,
    sink: &'s mut Sink<'a, 's>,
}

impl<'a> Parser<'a, '_> {
    fn stream(&mut self, most_documents: usize) -> Parsed {
        for count in 0..most_documents {
            self.skip_to_token(false)?;
            while count > 0 && self.at_marker("...") {
                self.take_marker();
                self.skip_to_token(false)?;
            }
            if self.at == self.text.len() {
                break;
            }
            let has_directives = self.directives()?;
            let start = self.at;
            if self.at_marker("---") {
                self.take_marker();
            } else if count > 0 || has_directives {
                return self.fail(Problem::TextAfterDocument);
            } else if self.at_marker("...") {
                return self.fail(Problem::ExpectedValue);
            }
            self.emit(Event::DocumentStart, start..self.at)?;
            self.block_node(block::Parent::ROOT)?;
            self.skip_to_token(false)?;
            self.emit(Event::DocumentEnd, self.at..self.at)?;
        }
        self.next_token_is_sound()
    }

    /// Go reads one token past the last document that it wants, and fails if that one is malformed.
    fn next_token_is_sound(&mut self) -> Parsed {
        match self.peek() {
            _ if self.at_directive() => self.directives().map(drop),
            _ if !self.may_open_block && self.at_indicator(b'-') => {
                self.fail(Problem::MisplacedItem)
            }
            _ if !self.may_open_block && self.at_indicator(b':') => {
                self.fail(Problem::MisplacedColon)
            }
            b'|' | b'>' => self.block_header().map(drop),
            b'"' | b'\'' | b'*' | b'%' | b'@' | b'`' | b'\t' => {
                self.leaf(-1, false, Properties::default()).map(drop)
            }
            _ => Ok(()),
        }
    }

    fn take_marker(&mut self) {
        self.at += 3;
        self.may_open_block = false;
    }

    fn directives(&mut self) -> Parsed<bool> {
        self.tag_handles.clear();
        let start = self.at;
        while self.at_directive() {
            let line = &self.text[self.at..self.line_end()];
            let words: Vec<_> = line
                .split_ascii_whitespace()
                .take_while(|word| !word.starts_with('#'))
                .collect();
            match words[..] {
                ["%YAML", "1.1"] => {}
                ["%TAG", handle, prefix] => self.tag_handles.push((handle, prefix)),
                _ => return self.fail(Problem::UnknownDirective),
            }
            self.at += line.len();
            self.skip_to_token(false)?;
        }
        Ok(self.at > start)
    }

    #[inline]
    fn emit(&mut self, event: Event<'a>, range: Range<usize>) -> Parsed {
        (self.sink)(event, range.clone()).map_err(|problem| Box::new((problem, range)))
    }

    fn emit_empty(&mut self, properties: Properties<'a>, at: usize) -> Parsed {
        self.emit(
            Event::Scalar {
                text: "".into(),
                style: Style::Plain,
                properties,
            },
            at..at,
        )
    }

    fn open(
        &mut self,
        is_map: bool,
        style: Style,
        properties: Properties<'a>,
        at: usize,
    ) -> Parsed {
        if self.depth == MAX_DEPTH {
            return self.fail(Problem::TooDeep);
        }
        self.depth += 1;
        self.emit(
            Event::Start {
                is_map,
                style,
                properties,
            },
            at..at,
        )
    }

    fn close(&mut self, bracket_length: usize) -> Parsed {
        self.depth -= 1;
        self.at += bracket_length;
        self.emit(Event::End, self.at - bracket_length..self.at)
    }

    /// Blames the word at the cursor.
    #[cold]
    fn fail<T>(&self, problem: Problem) -> Parsed<T> {
        let rest = &self.text[self.at..];
        Err(Box::new((
            problem,
            self.at..self.at + rest.find(char::is_whitespace).unwrap_or(rest.len()),
        )))
    }
}
