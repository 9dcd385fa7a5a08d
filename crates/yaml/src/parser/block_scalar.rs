//! Scalars that begin with `|` or `>`.

use super::{Event, Parsed, Parser, Problem, Properties};
use crate::Style;

impl<'a> Parser<'a, '_> {
    pub(super) fn block_scalar(
        &mut self,
        parent_column: isize,
        properties: Properties<'a>,
    ) -> Parsed {
        let start = self.at;
        let style = if self.peek() == b'|' {
            Style::Literal
        } else {
            Style::Folded
        };
        let (chomping, step) = self.block_header()?;
        let mut end = self.at;
        self.take_break();

        let mut text = String::new();
        let given = step.map(|step| parent_column.max(0) + step);
        let widest = self.blank_lines(&mut text, given.unwrap_or(isize::MAX))?;
        let indent = given.unwrap_or(widest.max(parent_column + 1).max(1));
        // The end of the last line of text, without and with its line break.
        let (mut content_end, mut break_end) = (0, 0);
        let mut after_flush_line = false;
        while self.column() == indent && self.peek() != 0 {
            let is_flush = !matches!(self.peek(), b' ' | b'\t');
            if style == Style::Folded
                && after_flush_line
                && is_flush
                && &text[content_end..break_end] == "\n"
            {
                text.replace_range(
                    content_end..break_end,
                    if text.len() == break_end { " " } else { "" },
                );
            }
            after_flush_line = is_flush;
            end = self.line_end();
            text.push_str(&self.text[self.at..end]);
            (self.at, content_end) = (end, text.len());
            text.push_str(self.take_break().unwrap_or(""));
            break_end = text.len();
            self.blank_lines(&mut text, indent)?;
        }
        match chomping {
            Some(b'-') => text.truncate(content_end),
            Some(_) => {}
            None => text.truncate(break_end),
        }
        self.may_open_block = true;
        self.emit(
            Event::Scalar {
                text: text.into(),
                style,
                properties,
            },
            start..end,
        )
    }

    /// The `+` or `-`, and the digit.
    pub(super) fn block_header(&mut self) -> Parsed<(Option<u8>, Option<isize>)> {
        let (mut chomping, mut step) = (None, None);
        loop {
            self.at += 1;
            match self.peek() {
                sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
                digit @ b'1'..=b'9' if step.is_none() => step = Some(isize::from(digit - b'0')),
                _ => break,
            }
        }
        self.skip_blanks();
        if self.peek() == b'#' {
            self.comment()?;
        }
        if self.at_line_end() {
            Ok((chomping, step))
        } else {
            self.fail(Problem::BadBlockHeader)
        }
    }

    /// Keeps their breaks and steps over the next line's indentation. Gives the widest that it saw.
    #[inline]
    fn blank_lines(&mut self, text: &mut String, indent: isize) -> Parsed<isize> {
        let mut widest = 0;
        loop {
            let limit = self.at.max(self.line_start + indent as usize);
            self.skip_until(|byte| byte != b' ');
            self.at = self.at.min(limit);
            widest = widest.max(self.column());
            if self.peek() == b'\t' && self.column() < indent {
                return self.fail(Problem::Tab);
            }
            match self.take_break() {
                Some(line_break) => text.push_str(line_break),
                None => return Ok(widest),
            }
        }
    }
}
