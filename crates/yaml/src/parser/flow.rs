//! Lists and maps in brackets. Indentation means nothing here, except that a tab may not be part of it.

use super::{Parsed, Parser, Problem, Properties};
use crate::Style;

impl<'a> Parser<'a, '_> {
    pub(super) fn flow_collection(&mut self, indent: isize, properties: Properties<'a>) -> Parsed {
        let is_map = self.peek() == b'{';
        let (bracket, closing) = (self.at, if is_map { b'}' } else { b']' });
        self.open(is_map, Style::Flow, properties, self.at)?;
        self.at += 1;
        loop {
            self.skip_to_token(true)?;
            if self.peek() != closing && !self.at_document_end() {
                self.flow_entry(indent, is_map)?;
                self.skip_to_token(true)?;
            }
            match self.peek() {
                b',' => self.at += 1,
                next if next == closing => break,
                _ => {
                    self.at = if self.at_document_end() {
                        bracket
                    } else {
                        self.at
                    };
                    return self.fail(Problem::ExpectedComma(closing.into()));
                }
            }
        }
        self.may_open_block = false;
        self.close(1)
    }

    /// In a list, `key: value` is a map of one entry. In a map, a key alone has a null value.
    fn flow_entry(&mut self, indent: isize, in_map: bool) -> Parsed {
        let start = self.at;
        let is_explicit = self.peek() == b'?';
        let mut has_value = false;
        if is_explicit {
            if !in_map {
                self.open(true, Style::Flow, Properties::default(), start)?;
            }
            self.at += 1;
            self.flow_node(indent)?;
            self.skip_to_token(true)?;
            has_value = self.peek() == b':';
        } else {
            let properties = self.properties(true)?;
            if matches!(self.peek(), b'[' | b'{') {
                self.flow_collection(indent, properties)?;
                if self.at_colon(true) {
                    return self.fail(Problem::CollectionAsKey);
                }
            } else {
                let leaf = self.leaf(indent, true, properties)?;
                has_value = self.at_colon_of(start, true);
                if has_value && !in_map {
                    self.open(true, Style::Flow, Properties::default(), start)?;
                }
                self.emit_leaf(leaf, Properties::default())?;
            }
        }
        if has_value {
            self.at += 1;
            self.flow_node(indent)?;
        } else if in_map || is_explicit {
            self.emit_empty(Properties::default(), self.at)?;
        }
        if !in_map && (has_value || is_explicit) {
            self.close(0)
        } else {
            Ok(())
        }
    }

    /// A node that may be left out.
    fn flow_node(&mut self, indent: isize) -> Parsed {
        self.skip_to_token(true)?;
        let properties = self.properties(true)?;
        match self.peek() {
            b'[' | b'{' => self.flow_collection(indent, properties),
            b',' | b']' | b'}' | b':' | 0 => self.emit_empty(properties, self.at),
            _ => {
                let leaf = self.leaf(indent, true, properties)?;
                self.emit_leaf(leaf, Properties::default())
            }
        }
    }
}
