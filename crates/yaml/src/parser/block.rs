//! Lists and maps that are laid out by indentation.

use super::scalars::Leaf;
use super::{Parsed, Parser, Problem, Properties};
use crate::Style;

/// The collection that a node belongs to.
#[derive(Clone, Copy)]
pub(super) struct Parent {
    column: isize,
    is_map: bool,
}

impl Parent {
    pub(super) const ROOT: Self = Self {
        column: -1,
        is_map: false,
    };
}

impl<'a> Parser<'a, '_> {
    pub(super) fn block_node(&mut self, parent: Parent) -> Parsed {
        // Properties on a line above belong to the whole node; those on a key's line, to the key.
        let mut above = Properties::default();
        let (column, start, may_be_key, beside) = loop {
            let before = self.at;
            self.skip_to_token(false)?;
            let (column, start, may_be_key) = (self.column(), self.at, self.may_open_block);
            let continues = column > parent.column
                || column == parent.column
                    && (matches!(self.peek(), b'|' | b'>')
                        || parent.is_map && self.at_indicator(b'-'));
            if !continues || self.at_document_end() {
                return self.emit_empty(above, before);
            }
            if may_be_key && self.simple_key_end().is_some() {
                return self.block_map(column, above, None);
            }
            if self.at_indicator(b'-') {
                return self.block_list(above, column == parent.column);
            }
            if self.at_indicator(b'?') || self.at_indicator(b':') {
                return if may_be_key {
                    self.block_map(column, above, None)
                } else {
                    self.fail(Problem::MisplacedColon)
                };
            }
            let beside = self.properties(false)?;
            if beside.is_empty() || !(self.at_line_end() || self.peek() == b'#') {
                break (column, start, may_be_key, beside);
            }
            above = self.combine(above, beside)?;
        };
        match self.peek() {
            b'|' | b'>' => self.block_scalar(parent.column, self.combine(above, beside)?),
            b'[' | b'{' => {
                self.flow_collection(parent.column, self.combine(above, beside)?)?;
                if self.at_colon(false) {
                    self.fail(Problem::CollectionAsKey)
                } else {
                    Ok(())
                }
            }
            _ => {
                let leaf = self.leaf(parent.column, false, beside)?;
                if may_be_key && self.at_colon_of(start, false) {
                    self.block_map(column, above, Some(leaf))
                } else if self.line_start < leaf.end() && self.at_colon(false) {
                    self.fail(Problem::MisplacedColon)
                } else {
                    self.emit_leaf(leaf, above)
                }
            }
        }
    }

    pub(super) fn combine(
        &self,
        first: Properties<'a>,
        second: Properties<'a>,
    ) -> Parsed<Properties<'a>> {
        first
            .and(second)
            .map_or_else(|| self.fail(Problem::ExpectedValue), Ok)
    }

    /// A list that stands at its key's column ends at the next key; any other, only further left.
    fn block_list(&mut self, properties: Properties<'a>, shares_column: bool) -> Parsed {
        if !self.may_open_block {
            return self.fail(Problem::MisplacedItem);
        }
        let list = Parent {
            column: self.column(),
            is_map: false,
        };
        self.open(false, Style::Block, properties, self.at)?;
        while self.continues_at(list.column)? {
            if self.column() == list.column && self.at_indicator(b'-') {
                self.after_indicator(list)?;
            } else if shares_column {
                break;
            } else {
                return self.unexpected(Problem::ExpectedItem);
            }
        }
        self.close(0)
    }

    fn block_map(
        &mut self,
        column: isize,
        properties: Properties<'a>,
        first_key: Option<Leaf<'a>>,
    ) -> Parsed {
        let map = Parent {
            column,
            is_map: true,
        };
        self.open(
            true,
            Style::Block,
            properties,
            self.line_start + column as usize,
        )?;
        if let Some(key) = first_key {
            self.entry(key, map)?;
        }
        while self.continues_at(column)? {
            if let Some(colon) = self.simple_key_end().filter(|_| self.column() == column) {
                if !self.simple_entry(colon)? {
                    self.block_node(map)?;
                }
                continue;
            }
            if self.column() > column || self.at_indicator(b'-') || self.at_indicator(b':') {
                return self.unexpected(Problem::ExpectedKey);
            }
            if self.at_indicator(b'?') {
                self.after_indicator(map)?;
                if self.continues_at(column)? && self.column() == column && self.at_indicator(b':')
                {
                    self.after_indicator(map)?;
                } else {
                    self.emit_empty(Properties::default(), self.at)?;
                }
                continue;
            }
            let start = self.at;
            let properties = self.properties(false)?;
            if matches!(self.peek(), b'[' | b'{' | b'|' | b'>' | b',' | b']' | b'}') {
                return self.fail(Problem::ExpectedKey);
            }
            let key = self.leaf(column, false, properties)?;
            if !self.at_colon_of(start, false) {
                self.at = start;
                return self.fail(Problem::ExpectedColon);
            }
            self.entry(key, map)?;
        }
        self.close(0)
    }

    /// The cursor is at the key's colon.
    #[inline]
    fn entry(&mut self, key: Leaf<'a>, map: Parent) -> Parsed {
        self.emit_leaf(key, Properties::default())?;
        self.at += 1;
        self.may_open_block = false;
        self.block_node(map)
    }

    fn after_indicator(&mut self, parent: Parent) -> Parsed {
        self.at += 1;
        self.may_open_block = true;
        self.block_node(parent)
    }

    #[inline]
    fn continues_at(&mut self, column: isize) -> Parsed<bool> {
        self.skip_to_token(false)?;
        if self.peek() == b'\t' {
            return self.fail(Problem::Tab);
        }
        Ok(self.column() >= column && !self.at_document_end())
    }

    #[cold]
    fn unexpected(&mut self, problem: Problem) -> Parsed {
        self.fail(if self.at_indicator(b':') && !self.may_open_block {
            Problem::MisplacedColon
        } else {
            problem
        })
    }
}
