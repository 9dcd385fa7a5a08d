//! Helm's `--set` syntax: `a.b[0]=1,c={x,y}`, where a backslash makes the next character literal.

use base::{Diagnostic, Result, Source};
use stage::{Assignment, Key, Setting};

/// Helm's limits.
const MAX_INDEX: usize = 65_536;
const MAX_KEYS: usize = 31;

#[derive(Clone, Copy, PartialEq)]
pub enum SetSyntax {
    Typed,
    Strings,
    Json,
    /// One key, in which nothing is escaped, and all the rest as its value.
    Literal,
}

/// Unless `is_typed`, every value is a string, as with `--set-string`.
pub fn parse_set(source: &Source, is_typed: bool) -> Result<Vec<Assignment>> {
    let syntax = if is_typed {
        SetSyntax::Typed
    } else {
        SetSyntax::Strings
    };
    parse_set_as(source, syntax)
}

pub fn parse_set_as(source: &Source, syntax: SetSyntax) -> Result<Vec<Assignment>> {
    let text = String::from_utf8_lossy(source.bytes());
    let mut reader = Reader {
        rest: &text,
        syntax,
    };
    let mut assignments = Vec::new();
    while !reader.rest.is_empty() {
        let start = text.len() - reader.rest.len();
        let read = reader.path().and_then(|path| Ok((path, reader.value()?)));
        let span = source.span(start..text.len() - reader.rest.len());
        let (path, value) = read.map_err(|message| {
            Diagnostic::new(message)
                .at(span.clone())
                .with_help(match syntax {
                    SetSyntax::Json => "write KEY=JSON, with a string in double quotes",
                    SetSyntax::Literal => "write KEY=VALUE",
                    _ => "write KEY=VALUE, and `\\,` for a comma in a value",
                })
        })?;
        assignments.push(Assignment { path, value, span });
        reader.eat(',');
    }
    Ok(assignments)
}

struct Reader<'a> {
    rest: &'a str,
    syntax: SetSyntax,
}

impl Reader<'_> {
    fn eat(&mut self, wanted: char) -> bool {
        let Some(rest) = self.rest.strip_prefix(wanted) else {
            return false;
        };
        self.rest = rest;
        true
    }

    fn until(&mut self, stops: &str) -> String {
        let mut text = String::new();
        let mut characters = self.rest.chars();
        while let Some(next) = characters.next().filter(|next| !stops.contains(*next)) {
            text.extend(if next == '\\' && self.syntax != SetSyntax::Literal {
                characters.next()
            } else {
                Some(next)
            });
            self.rest = characters.as_str();
        }
        text
    }

    /// Reads a key, and the `=` after it.
    fn path(&mut self) -> Result<Vec<Key>, &'static str> {
        let mut path = Vec::new();
        let stops = match self.syntax {
            SetSyntax::Literal => "=[.",
            _ => "=[,.",
        };
        loop {
            let name = self.until(stops);
            if name.is_empty() {
                return Err("a key is empty");
            }
            path.push(Key::Name(name));
            while self.eat('[') {
                path.push(Key::Index(self.index()?));
            }
            let names = path.iter().filter(|key| matches!(key, Key::Name(_)));
            if path.len() > 2 * MAX_KEYS || names.count() > MAX_KEYS {
                return Err("the key has too many parts");
            } else if !self.eat('.') {
                return if self.eat('=') {
                    Ok(path)
                } else {
                    Err("this key has no value")
                };
            }
        }
    }

    /// Reads an index, from after its `[`.
    fn index(&mut self) -> Result<usize, &'static str> {
        match self.until("]").parse() {
            Ok(index) if index <= MAX_INDEX && self.eat(']') => Ok(index),
            _ => Err("an index must be a number from 0 to 65536, in brackets"),
        }
    }

    fn value(&mut self) -> Result<Setting, &'static str> {
        if self.syntax == SetSyntax::Literal {
            return Ok(Setting::Str(std::mem::take(&mut self.rest).into()));
        } else if self.syntax == SetSyntax::Json {
            return self.json();
        } else if !self.eat('{') {
            return Ok(self.scalar(","));
        }
        let mut items = vec![self.scalar(",}")];
        while self.eat(',') {
            items.push(self.scalar(",}"));
        }
        if self.eat('}') {
            Ok(Setting::List(items))
        } else {
            Err("this list has no `}`")
        }
    }

    /// No value at all is null.
    fn json(&mut self) -> Result<Setting, &'static str> {
        self.rest = self.rest.trim_start();
        if self.rest.is_empty() || self.rest.starts_with(',') {
            return Ok(Setting::Null);
        }
        let mut values = serde_json::Deserializer::from_str(self.rest).into_iter();
        let value = values.next().and_then(Result::ok);
        let value = value.ok_or("this value is not JSON")?;
        self.rest = self.rest[values.byte_offset()..].trim_start();
        Ok(Setting::Json(value))
    }

    /// A number with a leading zero or a fraction stays a string.
    fn scalar(&mut self, stops: &str) -> Setting {
        let text = self.until(stops);
        match text.to_ascii_lowercase().as_str() {
            _ if self.syntax != SetSyntax::Typed => Setting::Str(text),
            "true" => Setting::Bool(true),
            "false" => Setting::Bool(false),
            "null" => Setting::Null,
            digits if digits != "0" && digits.starts_with('0') => Setting::Str(text),
            digits => digits.parse().map_or(Setting::Str(text), Setting::Int),
        }
    }
}
