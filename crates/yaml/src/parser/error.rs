//! What can be wrong with YAML's syntax, and what to try.

use base::{Diagnostic, Span};

use super::MAX_DEPTH;

#[derive(Clone, Debug)]
pub struct Error {
    pub problem: Problem,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Problem {
    NotUtf8,
    ControlCharacter,
    Tab,
    BadStart,
    ExpectedValue,
    ExpectedKey,
    ExpectedItem,
    ExpectedColon,
    /// Holds the closing bracket.
    ExpectedComma(char),
    MisplacedColon,
    MisplacedItem,
    CollectionAsKey,
    UnclosedQuote,
    BadEscape,
    BadBlockHeader,
    BadAnchor,
    BadTag,
    UnknownAnchor(String),
    UnknownDirective,
    TextAfterDocument,
    TooDeep,
    TooManyAliases,
}

impl From<Error> for Diagnostic {
    fn from(Error { problem, span }: Error) -> Self {
        const INDENTATION: &str = "check the indentation of this line and the one before it";
        const QUOTE: &str = "put the value in quotes";
        let (message, help): (String, _) = match problem {
            Problem::NotUtf8 => ("this is not UTF-8 text".into(), "save the file as UTF-8"),
            Problem::ControlCharacter => (
                "control characters are not allowed".into(),
                "escape it in double quotes",
            ),
            Problem::Tab => ("a tab is used as indentation".into(), "indent with spaces"),
            Problem::BadStart => ("a value cannot start with this character".into(), QUOTE),
            Problem::ExpectedValue => ("expected a value".into(), QUOTE),
            Problem::ExpectedKey => (
                "expected a key, in line with the keys above".into(),
                INDENTATION,
            ),
            Problem::ExpectedItem => (
                "expected a `-`, in line with the items above".into(),
                INDENTATION,
            ),
            Problem::ExpectedColon => ("expected a `:` after this key".into(), INDENTATION),
            Problem::ExpectedComma(bracket) => (
                format!("expected `,` or `{bracket}`"),
                "close the bracket, or quote the value",
            ),
            Problem::MisplacedColon => (
                "a map cannot start here".into(),
                "check the indentation, or quote a value that holds `: `",
            ),
            Problem::MisplacedItem => (
                "a list cannot start here".into(),
                "start the list on a line of its own",
            ),
            Problem::CollectionAsKey => (
                "a list or map cannot be a key".into(),
                "put the key in quotes",
            ),
            Problem::UnclosedQuote => ("this quote is not closed".into(), ""),
            Problem::BadEscape => (
                "unknown escape".into(),
                "double the backslash, or use single quotes",
            ),
            Problem::BadBlockHeader => (
                "text cannot follow `|` or `>` on the same line".into(),
                QUOTE,
            ),
            Problem::BadAnchor => (
                "`&` and `*` need a name of letters, digits, `-` and `_`".into(),
                QUOTE,
            ),
            Problem::BadTag => ("this is not a valid tag".into(), QUOTE),
            Problem::UnknownAnchor(_) => (
                "no anchor of this name is complete before the alias".into(),
                QUOTE,
            ),
            Problem::UnknownDirective => (
                "only the directives `%YAML 1.1` and `%TAG` are known".into(),
                "",
            ),
            Problem::TextAfterDocument => {
                ("expected `---` or the end of the file".into(), INDENTATION)
            }
            Problem::TooDeep => (
                format!("lists and maps nest more than {MAX_DEPTH} deep"),
                "",
            ),
            Problem::TooManyAliases => ("aliases expand to millions of nodes".into(), ""),
        };
        let help = (!help.is_empty()).then(|| help.to_owned());
        Diagnostic::new(format!("invalid YAML: {message}"))
            .at(span)
            .with_optional_help(help)
    }
}
