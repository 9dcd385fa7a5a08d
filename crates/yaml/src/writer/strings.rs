//! Writes a string in a given style, folding it where go-yaml would.

use std::fmt::Write;

use super::style::{first_line, is_break, is_printable};
use super::{STEP, Writer};
use crate::Style;
use crate::scan::{is_printable_ascii, length_before};

impl Writer<'_> {
    /// `indent` is that of further lines; a key, which must stay on one line, has none.
    pub(super) fn string(&mut self, text: &str, style: Style, indent: Option<usize>) {
        let fits = self.out.len() - self.line_start + text.len() <= self.preset.fold_after;
        let quote = match style {
            Style::Literal => return self.literal(text, indent.unwrap_or(STEP)),
            Style::Plain if fits || !text.contains(' ') => return self.out.push_str(text),
            Style::SingleQuoted => "'",
            Style::DoubleQuoted => "\"",
            _ => "",
        };
        self.out.push_str(quote);
        self.folded(text, style, indent);
        self.out.push_str(quote);
    }

    /// Runs of ordinary characters are copied whole, up to the space at which the line may fold.
    fn folded(&mut self, text: &str, style: Style, indent: Option<usize>) {
        // A quirk of go-yaml: a byte order mark at the start gets every character escaped.
        let escapes_all = text.starts_with('\u{feff}');
        let is_special =
            |byte| !is_printable_ascii(byte) | (byte == b'"') | (byte == b'\\') | (byte == b'\'');
        let fold_after = indent.map_or(usize::MAX, |_| self.preset.fold_after);
        let mut column = self.out[self.line_start..].chars().count();
        let (mut at, mut ordinary_end) = (0, 0);
        loop {
            if !escapes_all && self.out.len() > self.line_start {
                ordinary_end = ordinary_end.max(at);
                ordinary_end += length_before(&text.as_bytes()[ordinary_end..], is_special);
                let run = &text[at..ordinary_end];
                let room = fold_after.saturating_sub(column).min(run.len());
                let length = room + length_before(&run.as_bytes()[room..], |byte| byte == b' ');
                self.out.push_str(&run[..length]);
                (at, column) = (at + length, column + length);
            }
            let Some(c) = text[at..].chars().next() else {
                return;
            };
            let before = self.out.len();
            let is_escaped =
                || escapes_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\';
            let folds = || {
                let (before, after) = (&text[..at], &text[at + 1..]);
                let is_inner = !before.is_empty() && !before.ends_with(' ') && !after.is_empty();
                is_inner && (style == Style::DoubleQuoted || !after.starts_with(' '))
            };
            match (c, indent) {
                _ if style == Style::DoubleQuoted && is_escaped() => escape(&mut self.out, c),
                (' ', Some(indent)) if column > fold_after && folds() => {
                    self.new_line(indent);
                    if text[at + 1..].starts_with(' ') {
                        self.out.push('\\');
                    }
                }
                _ if is_break(c) => self.push_break(c),
                _ => {
                    if at > 0 && before == self.line_start {
                        self.new_line(indent.unwrap_or(0));
                    }
                    if c == '\'' && style == Style::SingleQuoted {
                        self.out.push(c);
                    }
                    self.out.push(c);
                }
            }
            column = if self.line_start >= before { 0 } else { column };
            column += self.out[before.max(self.line_start)..].chars().count();
            at += c.len_utf8();
        }
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.out.push('|');
        if text.starts_with(|c| c == ' ' || is_break(c)) {
            let _infallible = write!(self.out, "{STEP}");
        }
        match text.strip_suffix(is_break) {
            None => self.out.push('-'),
            Some(rest) if rest.is_empty() || rest.ends_with(is_break) => self.out.push('+'),
            Some(_) => {}
        }
        self.push_break('\n');
        let mut rest = text;
        while let Some((line, line_break)) = first_line(rest) {
            if !line.is_empty() {
                self.new_line(indent);
            }
            self.out.push_str(line);
            self.push_break(line_break);
            rest = &rest[line.len() + line_break.len_utf8()..];
        }
        if !rest.is_empty() {
            self.new_line(indent);
            self.out.push_str(rest);
        }
    }
}

fn escape(out: &mut String, c: char) {
    const ESCAPED: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}";
    const NAMES: &str = "0abtnvfre\"\\N_LP";
    let _infallible = match (
        ESCAPED
            .chars()
            .zip(NAMES.chars())
            .find(|(escaped, _)| *escaped == c),
        u32::from(c),
    ) {
        (Some((_, name)), _) => return out.extend(['\\', name]),
        (None, code @ ..=0xff) => write!(out, "\\x{code:02X}"),
        (None, code @ ..=0xffff) => write!(out, "\\u{code:04X}"),
        (None, code) => write!(out, "\\U{code:08X}"),
    };
}
