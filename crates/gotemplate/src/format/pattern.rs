//! Reads a `printf` pattern, and pairs its verbs with the arguments.

use base::Result;

use super::{Spec, write_plain};
use crate::{Value, Walk};

const MAX_WIDTH: i128 = 1_000_000;

pub fn printf(pattern: &[u8], values: &[Value]) -> Result<Vec<u8>> {
    let out = Vec::with_capacity(pattern.len() + 48);
    let mut printer = Printer {
        rest: pattern,
        values,
        next: 0,
        out,
        is_reordered: false,
        is_index_bad: false,
    };
    while let Some(at) = memchr::memchr(b'%', printer.rest) {
        printer.out.extend_from_slice(&printer.rest[..at]);
        printer.rest = &printer.rest[at + 1..];
        printer.directive()?;
    }
    printer.out.extend_from_slice(printer.rest);
    printer.finish()
}

struct Printer<'a> {
    rest: &'a [u8],
    values: &'a [Value],
    next: usize,
    out: Vec<u8>,
    /// Whether the last directive had an `[n]`, after which unused arguments are not reported.
    is_reordered: bool,
    is_index_bad: bool,
}

impl Printer<'_> {
    fn directive(&mut self) -> Result<()> {
        (self.is_reordered, self.is_index_bad) = (false, false);
        let spec = self.spec();
        let Some((_, verb, size)) = go::unicode::runes(self.rest).next() else {
            self.out.extend_from_slice(b"%!(NOVERB)");
            return Ok(());
        };
        self.rest = &self.rest[size..];
        match self.values.get(self.next) {
            _ if verb == '%' => self.out.push(b'%'),
            _ if self.is_index_bad => self.out.extend(format!("%!{verb}(BADINDEX)").bytes()),
            None => self.out.extend(format!("%!{verb}(MISSING)").bytes()),
            Some(value) => {
                self.next += 1;
                Spec { verb, ..spec }.write(&mut self.out, value, &mut Walk::default())?;
            }
        }
        Ok(())
    }

    fn spec(&mut self) -> Spec {
        let mut spec = Spec::default();
        while let Some(flag) = self.rest.first() {
            *match flag {
                b'+' => &mut spec.plus,
                b'-' => &mut spec.minus,
                b'#' => &mut spec.sharp,
                b' ' => &mut spec.space,
                b'0' => &mut spec.zero,
                _ => break,
            } = true;
            self.rest = &self.rest[1..];
        }
        let mut after_index = self.index();
        if self.eat(b'*') {
            let width = self.star("%!(BADWIDTH)", -MAX_WIDTH).unwrap_or(0);
            (spec.width, spec.minus, after_index) = (
                width.unsigned_abs() as usize,
                spec.minus || width < 0,
                false,
            );
        } else if let Some(width) = self.number() {
            spec.width = width;
            self.is_index_bad |= after_index;
        }
        if self.rest.len() > 1 && self.eat(b'.') {
            self.is_index_bad |= after_index;
            after_index = self.index();
            if self.eat(b'*') {
                (spec.precision, after_index) = (
                    self.star("%!(BADPREC)", 0).map(|digits| digits as usize),
                    false,
                );
            } else {
                spec.precision = self.number().or(Some(0));
            }
        }
        if !after_index {
            self.index();
        }
        Spec {
            zero: spec.zero && !spec.minus,
            ..spec
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.rest
            .strip_prefix(&[byte])
            .map(|rest| self.rest = rest)
            .is_some()
    }

    /// An absurdly large one swallows the rest of the pattern.
    fn number(&mut self) -> Option<usize> {
        let (digits, rest) = self.rest.split_at(
            self.rest
                .iter()
                .take_while(|byte| byte.is_ascii_digit())
                .count(),
        );
        let number = str::from_utf8(digits)
            .ok()?
            .parse()
            .ok()
            .filter(|&number: &usize| number / 10 <= MAX_WIDTH as usize);
        self.rest = if number.is_none() && !digits.is_empty() {
            b""
        } else {
            rest
        };
        number
    }

    /// A width or precision that an argument gives.
    fn star(&mut self, complaint: &str, least: i128) -> Option<i128> {
        let given = self.values.get(self.next).inspect(|_| self.next += 1);
        let number = given
            .and_then(Value::as_whole)
            .filter(|number| (least..=MAX_WIDTH).contains(number));
        if number.is_none() {
            self.out.extend(complaint.bytes());
        }
        number
    }

    /// Reads an `[n]`, and says whether there was a well-formed one.
    fn index(&mut self) -> bool {
        if !self.eat(b'[') {
            return false;
        }
        self.is_reordered = true;
        let inner = memchr::memchr(b']', self.rest)
            .filter(|_| self.rest.len() > 1)
            .map(|end| {
                let inner = &self.rest[..end];
                self.rest = &self.rest[end + 1..];
                inner
            });
        let digits = inner.filter(|inner| inner.iter().all(u8::is_ascii_digit));
        let position =
            digits.and_then(|digits| String::from_utf8_lossy(digits).parse::<usize>().ok());
        match position {
            Some(position) if (1..=self.values.len()).contains(&position) => {
                self.next = position - 1
            }
            _ => self.is_index_bad = true,
        }
        position.is_some()
    }

    fn finish(mut self) -> Result<Vec<u8>> {
        let unused = if self.is_reordered {
            &[]
        } else {
            &self.values[self.next..]
        };
        for (index, value) in unused.iter().enumerate() {
            self.out
                .extend_from_slice(if index == 0 { b"%!(EXTRA " } else { b", " });
            if !matches!(value, Value::Nil) {
                self.out.extend(format!("{}=", value.type_name()).bytes());
            }
            write_plain(&mut self.out, value)?;
        }
        if !unused.is_empty() {
            self.out.push(b')');
        }
        Ok(self.out)
    }
}
