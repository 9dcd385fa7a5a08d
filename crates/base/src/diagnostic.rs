//! The one type for errors and warnings.
//!
//! A message is lower case, has no full stop and uses the user's words. Code that knows the cause
//! makes the diagnostic and gives the hint; its callers add the position and the chain of calls.

use std::fmt;
use std::ops::Deref;

use crate::{OriginKind, Span};

pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// Boxed, so that a `Result` stays small on the paths that do not fail.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, Default)]
pub struct Details {
    pub message: String,
    pub span: Option<Span>,
    pub help: Option<String>,
    /// Innermost first.
    pub notes: Vec<Note>,
    /// The generated text in which the fault was found, when `span` is what wrote it.
    pub excerpt: Option<Span>,
    pub kind: Kind,
    pub listing: Option<Listing>,
}

/// For the few faults that a caller treats in a way of their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    #[default]
    Other,
    /// A server did not answer in time.
    Stalled,
    /// A server's certificate was refused.
    Untrusted,
    /// A warning that only `check` shows.
    Lint(Lint),
}

/// The slips that a render comes across, and that do not stop it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lint {
    UnsetVariable,
    UnsubstitutedVariable,
    UnreadValue,
}

/// A message that lists things. Those with one heading can be said as one.
#[derive(Clone, Debug)]
pub struct Listing {
    pub heading: &'static str,
    pub items: Vec<String>,
}

/// Reads as its message followed by its position: "included from a.yaml:3:1".
#[derive(Clone, Debug, PartialEq)]
pub struct Note {
    pub message: String,
    pub span: Option<Span>,
}

impl Diagnostic {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            message: message.into(),
            ..Details::default()
        }))
    }

    /// Reads as "HEADING: a, b".
    pub fn listing(heading: &'static str, items: impl IntoIterator<Item = String>) -> Self {
        let mut listing = Self::new(heading);
        listing.0.listing = Some(Listing {
            heading,
            items: Vec::new(),
        });
        listing.with_items(items)
    }

    /// Replaces the items of a listing. Any other message stays as it is.
    pub fn with_items(mut self, items: impl IntoIterator<Item = String>) -> Self {
        if let Some(listing) = &mut self.0.listing {
            listing.items = items.into_iter().collect();
            self.0.message = format!("{}: {}", listing.heading, listing.items.join(", "));
        }
        self
    }

    pub fn of_kind(mut self, kind: Kind) -> Self {
        self.0.kind = kind;
        self
    }

    pub fn lint(&self) -> Option<Lint> {
        match self.kind {
            Kind::Lint(lint) => Some(lint),
            _ => None,
        }
    }

    pub fn without_notes(mut self) -> Self {
        self.0.notes.clear();
        self
    }

    /// Gives the position, unless code nearer to the fault already has.
    pub fn at(mut self, span: Span) -> Self {
        self.0.span.get_or_insert(span);
        self
    }

    /// Gives a hint, unless code nearer to the fault already has.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        self.with_optional_help(Some(help.into()))
    }

    pub fn with_optional_help(mut self, help: Option<String>) -> Self {
        self.0.help = self.0.help.or(help);
        self
    }

    pub fn with_note(mut self, message: impl Into<String>) -> Self {
        self.0.notes.push(Note {
            message: message.into(),
            span: None,
        });
        self
    }

    pub fn with_note_at(mut self, message: impl Into<String>, span: Span) -> Self {
        self.0.notes.push(Note {
            message: message.into(),
            span: Some(span),
        });
        self
    }

    /// Adds a link to the chain of calls. If there is no position yet, the call itself is at fault.
    pub fn called_from(self, message: impl Into<String>, call: Span) -> Self {
        if self.span.is_some() {
            self.with_note_at(message, call)
        } else {
            self.at(call)
        }
    }

    /// Says what was being done: "cannot read x: " and then the cause.
    pub fn prefixed(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Replaces a word of the message. The help goes, since a name that is near that word would tell of it.
    pub fn replacing(mut self, word: &str, other: &str) -> Self {
        self.0.message = self.0.message.replace(word, other);
        self.0.help = None;
        self
    }

    /// Whether a render with recording on could give a position in the user's own files.
    pub fn is_in_generated_text(&self) -> bool {
        let mut spans = self
            .span
            .iter()
            .chain(self.notes.iter().filter_map(|note| note.span.as_ref()));
        spans.any(|span| span.source.origins().is_some())
    }

    /// Moves a position in generated text to the template that wrote it.
    pub fn traced(mut self) -> Self {
        self.0
            .notes
            .iter_mut()
            .for_each(|note| note.span = note.span.take().map(Span::traced));
        let Some(origin) = self.span.as_ref().and_then(Span::origin) else {
            return self;
        };
        let mut trail = origin.via.into_iter();
        let mut notes = Vec::new();
        let writer = match origin.kind {
            OriginKind::Data if trail.len() > 0 => {
                notes.push(Note {
                    message: "the value comes from".into(),
                    span: Some(origin.span),
                });
                trail.next()
            }
            _ => Some(origin.span),
        };
        notes.extend(trail.map(|call| Note {
            message: "printed by".into(),
            span: Some(call),
        }));
        self.0.notes.splice(0..0, notes);
        self.0.excerpt = std::mem::replace(&mut self.0.span, writer);
        self
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl From<String> for Diagnostic {
    fn from(message: String) -> Self {
        Self::new(message)
    }
}

impl From<&str> for Diagnostic {
    fn from(message: &str) -> Self {
        Self::new(message)
    }
}

/// A library's error and what caused it, outermost first, on one line.
pub fn causes(error: &(dyn std::error::Error + 'static)) -> String {
    let mut text = String::new();
    for cause in std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string)
    {
        if !text.contains(&cause) {
            text = if text.is_empty() {
                cause
            } else {
                format!("{text}: {cause}")
            };
        }
    }
    text
}

/// Adds a position to a result's error.
pub trait At<T> {
    fn at(self, span: &Span) -> Result<T>;
}

impl<T, E: Into<Diagnostic>> At<T> for Result<T, E> {
    fn at(self, span: &Span) -> Result<T> {
        self.map_err(|error| error.into().at(span.clone()))
    }
}

/// Returns an error with a formatted message.
#[macro_export]
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::Diagnostic::new(format!($($message)*)))
    };
}
