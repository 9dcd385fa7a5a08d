//! Parses pipelines, commands and their operands.

use base::{Diagnostic, Result, did_you_mean};

use super::Parser;
use super::ast::{Arguments, Expr, ExprKind, Name, Pipeline};

impl<'a> Parser<'a> {
    /// Only `range` takes two variables.
    pub(super) fn pipeline(&mut self, most_targets: usize) -> Result<Pipeline> {
        self.scanner.skip_spaces();
        let (names, declares) = self.targets(most_targets);
        for name in names.iter() {
            self.scope.mention(name);
        }
        let value = self.commands(None)?;
        let resolve = |name| {
            if declares {
                self.scope.declare(name)
            } else {
                self.scope.find(name).flatten()
            }
        };
        Ok(Pipeline {
            targets: names.into_iter().map(resolve).collect(),
            value,
        })
    }

    /// The variables before a `:=` or `=`, and whether they are new.
    fn targets(&mut self, most: usize) -> (Vec<&'a [u8]>, bool) {
        let (start, mut names) = (self.scanner.at, Vec::new());
        while self.scanner.peek() == Some(b'$') {
            let name = self.variable_name();
            let is_whole = self.scanner.at_word_end();
            self.scanner.skip_spaces();
            let declares = self.scanner.eat(b":=");
            if declares || is_whole && self.scanner.eat(b"=") {
                names.push(name);
                return (names, declares);
            }
            if names.len() + 1 == most || !self.scanner.eat(b",") {
                break;
            }
            names.push(name);
            self.scanner.skip_spaces();
        }
        self.scanner.at = start;
        (Vec::new(), false)
    }

    fn variable_name(&mut self) -> &'a [u8] {
        let start = self.scanner.at;
        self.scanner.at += 1;
        self.scanner.word();
        &self.scanner.text[start..self.scanner.at]
    }

    fn at_command_end(&self) -> bool {
        matches!(self.scanner.peek(), None | Some(b'|' | b')')) || self.scanner.at_close()
    }

    /// `a | b x` becomes `b x (a)`. Go allows a `|` with nothing after it.
    fn commands(&mut self, piped: Option<Expr>) -> Result<Expr> {
        self.scanner.skip_spaces();
        if self.at_command_end() {
            let is_trailing = self.scanner.peek() != Some(b'|');
            return piped
                .filter(|_| is_trailing)
                .ok_or_else(|| self.error("expected a value", self.scanner.here()));
        }
        let command = self.command(piped)?;
        if self.scanner.eat(b"|") {
            self.nested(|parser| parser.commands(Some(command)))
        } else {
            Ok(command)
        }
    }

    fn command(&mut self, piped: Option<Expr>) -> Result<Expr> {
        let mut head = self.operand()?;
        let (head_range, first) = (head.range.clone(), self.operands.len());
        loop {
            let is_spaced = self.scanner.skip_spaces();
            if self.at_command_end() {
                break;
            } else if !is_spaced {
                return Err(self.unexpected());
            }
            let operand = self.operand()?;
            self.operands.push(operand);
            head.range.end = self.scanner.at;
        }
        let last_is_piped = piped.is_some();
        if let Some(piped) = piped {
            head.range.start = piped.range.start;
            self.operands.push(piped);
        }
        if self.operands.len() == first && !matches!(head.kind, ExprKind::Nil) {
            return Ok(head);
        }
        let given = Arguments {
            all: self.operands.drain(first..).collect(),
            last_is_piped,
        };
        match &mut head.kind {
            ExprKind::Call { arguments, .. } | ExprKind::ShortCircuit { arguments, .. } => {
                *arguments = given
            }
            ExprKind::Fields { arguments, .. } => *arguments = Some(Box::new(given)),
            ExprKind::Dot
            | ExprKind::Nil
            | ExprKind::Bool(_)
            | ExprKind::Int(_)
            | ExprKind::Float(_)
            | ExprKind::Str(_)
                if last_is_piped =>
            {
                return Err(self.error("only a function can follow a `|`", head_range));
            }
            ExprKind::Nil => head.kind = ExprKind::Invalid("`nil` can only be an argument".into()),

            _ => {
                head = Expr {
                    kind: ExprKind::Invalid(
                        "this is not a function, so it takes no arguments".into(),
                    ),
                    range: head_range,
                }
            }
        }
        Ok(head)
    }

    /// A term and the fields after it.
    fn operand(&mut self) -> Result<Expr> {
        let start = self.scanner.at;
        let kind = if self.at_field() {
            ExprKind::Dot
        } else {
            self.term()?
        };
        let term = Expr {
            kind,
            range: start..self.scanner.at,
        };
        if !self.at_field() {
            return Ok(term);
        }
        let is_constant = !matches!(
            term.kind,
            ExprKind::Variable(_)
                | ExprKind::Group(_)
                | ExprKind::Call { .. }
                | ExprKind::ShortCircuit { .. }
        );
        if is_constant && !term.range.is_empty() {
            return Err(self.unexpected());
        }

        while self.at_field() {
            self.scanner.at += 1;
            self.fields.push(Name {
                start: self.scanner.at,
                text: self.scanner.word().into(),
            });
            self.end_word()?;
        }
        let receiver = (!is_constant).then(|| Box::new(term));
        let kind = ExprKind::Fields {
            receiver,
            fields: self.fields.drain(..).collect(),
            arguments: None,
        };
        Ok(Expr {
            kind,
            range: start..self.scanner.at,
        })
    }

    #[inline]
    fn at_field(&self) -> bool {
        matches!(self.scanner.rest(), [b'.', next, ..] if next.is_ascii_alphabetic() || *next == b'_' || !next.is_ascii())
    }

    fn term(&mut self) -> Result<ExprKind> {
        let start = self.scanner.at;
        match self.scanner.rest() {
            [b'"' | b'`' | b'\'', ..] => self.quoted(),
            [b'0'..=b'9' | b'+' | b'-', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            [b'.', ..] => {
                self.scanner.at += 1;
                self.end_word().map(|()| ExprKind::Dot)
            }
            [b'(', ..] => {
                self.scanner.at += 1;
                let inner = self.nested(|parser| parser.pipeline(1))?;
                if !self.scanner.eat(b")") {
                    return Err(self.error("this `(` is not closed", start..start + 1));
                }
                Ok(ExprKind::Group(Box::new(inner)))
            }
            [b'$', ..] => {
                let name = self.variable_name();
                self.end_word()?;
                self.scope
                    .find(name)
                    .map(ExprKind::Variable)
                    .ok_or_else(|| {
                        let name = String::from_utf8_lossy(name);
                        let help = did_you_mean(&name, self.scope.names());
                        self.error(
                            format!("the variable `{name}` is not defined here"),
                            start..self.scanner.at,
                        )
                        .with_help(
                            help.unwrap_or(
                                "a variable ends with the block that declares it".into(),
                            ),
                        )
                    })
            }
            _ => self.identifier(),
        }
    }

    fn identifier(&mut self) -> Result<ExprKind> {
        let start = self.scanner.at;
        let word = self.scanner.word();
        self.end_word()?;
        let (name, arguments) = (start..self.scanner.at, Arguments::default());
        Ok(match word {
            b"" => return Err(self.unexpected()),
            b"true" | b"false" => ExprKind::Bool(word == b"true"),
            b"nil" => ExprKind::Nil,
            b"and" | b"or" => ExprKind::ShortCircuit {
                stops_at: word == b"or",
                arguments,
            },
            _ => match self.library.get(word) {
                Some(function) => ExprKind::Call {
                    function,
                    name_start: start,
                    arguments,
                },
                None => {
                    let word = String::from_utf8_lossy(word);
                    let help = did_you_mean(&word, self.library.names());
                    return Err(self
                        .error(format!("unknown function `{word}`"), name)
                        .with_optional_help(help));
                }
            },
        })
    }

    #[inline]
    fn end_word(&self) -> Result<()> {
        if self.scanner.at_word_end() {
            Ok(())
        } else {
            Err(self.unexpected())
        }
    }

    #[cold]
    pub(super) fn unexpected(&self) -> Diagnostic {
        let here = self.scanner.here();
        let found = String::from_utf8_lossy(&self.scanner.text[here.clone()]);
        let delimiters = self.scanner.delimiters;
        let help = match (&*found, self.scanner.rest()) {
            (_, [b'-', b'}' | b'>', ..]) => Some("`-}}` needs a space before it"),
            ("-", _) => Some("read a key that holds a dash with `index .Values \"my-key\"`"),
            (sign, _) if sign.len() == 1 && delimiters.respell("{}").contains(sign) => {
                Some("an action before this may lack its `}}`")
            }
            _ => None,
        };
        let found = if found == "\0" { "\\0".into() } else { found };
        self.error(format!("unexpected `{found}` in an action"), here)
            .with_optional_help(help.map(|help| delimiters.respell(help)))
    }
}
