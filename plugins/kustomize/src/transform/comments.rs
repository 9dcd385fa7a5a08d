//! Carries the comments of YAML inside a string over to its rewritten text, where go-yaml puts them.
//!
//! go-yaml moves or loses comments in odd places. Those are refused, since the text ends up in a hash.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use base::{Diagnostic, Result, Secrecy, Source};
use yaml::{Comment, Kind, Node, Style};

/// A key or a list's item, in a collection that is laid out by indentation.
struct Entry<'a> {
    /// Its place in each collection, from the top.
    path: Vec<usize>,
    /// Of the key or the dash.
    line: usize,
    column: usize,
    is_item: bool,
    value: &'a Node,
}

/// A text with its entries, in the order in which they are written.
struct Layout<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    entries: Vec<Entry<'a>>,
}

/// What is to be added to the new text, by line.
#[derive(Default)]
struct Additions {
    before: BTreeMap<usize, String>,
    at_end: BTreeMap<usize, String>,
}

struct Carrier<'a> {
    old: &'a Layout<'a>,
    new: &'a Layout<'a>,
    by_path: HashMap<&'a [usize], usize>,
    additions: Additions,
}

/// `original` is the tree of `text`, and `printed` what has become of it.
pub fn restore(text: &str, original: &Node, comments: &[Comment], printed: &str) -> Result<String> {
    let source = Source::new("the new text", printed.to_owned(), Secrecy::Secret);
    let root = yaml::parse_first(&source)?.ok_or_else(misplaced)?;
    let old = Layout::of(text, original)?;
    let new = Layout::of(printed, &root)?;
    let paths = new.entries.iter().map(|entry| &entry.path[..]);
    let mut carrier = Carrier {
        old: &old,
        new: &new,
        by_path: paths.zip(0..).collect(),
        additions: Additions::default(),
    };
    let entries_before = |comment: &Comment| {
        let line = old.line_of(comment.span.range.start);
        old.entries.partition_point(|entry| entry.line <= line)
    };
    let is_one_block = |a: &Comment, b: &Comment| {
        a.on_own_line && b.on_own_line && entries_before(a) == entries_before(b)
    };
    for block in comments.chunk_by(is_one_block) {
        carrier.carry(block, entries_before(&block[0]))?;
    }
    Ok(carrier.additions.apply(printed))
}

impl<'a> Layout<'a> {
    fn of(text: &'a str, root: &'a Node) -> Result<Self> {
        let after_breaks = text.match_indices('\n').map(|(at, _)| at + 1);
        let mut layout = Self {
            text,
            line_starts: [0].into_iter().chain(after_breaks).collect(),
            entries: Vec::new(),
        };
        layout.add_entries(root, &[])?;
        Ok(layout)
    }

    fn add_entries(&mut self, node: &'a Node, path: &[usize]) -> Result<()> {
        let dash_of = |item: &Node| {
            let before = self.text.get(..item.span.range.start)?.trim_end();
            before.strip_suffix('-').map(str::len)
        };
        let children: Option<Vec<_>> = match &node.kind {
            _ if node.style != Style::Block => return Ok(()),
            Kind::Map(pairs) => pairs
                .iter()
                .map(|(key, value)| Some((key.span.range.start, value)))
                .collect(),
            Kind::List(items) => items
                .iter()
                .map(|item| Some((dash_of(item)?, item)))
                .collect(),
            _ => return Ok(()),
        };
        for (index, (start, value)) in children.ok_or_else(misplaced)?.into_iter().enumerate() {
            let path = [path, &[index]].concat();
            self.entries.push(Entry {
                path: path.clone(),
                line: self.line_of(start),
                column: self.column_of(start),
                is_item: node.items().is_some(),
                value,
            });
            self.add_entries(value, &path)?;
        }
        Ok(())
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|start| *start <= offset) - 1
    }

    fn column_of(&self, offset: usize) -> usize {
        offset - self.line_starts[self.line_of(offset)]
    }

    fn slice(&self, range: &Range<usize>) -> &str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    fn is_one_run(&self, block: &[Comment]) -> bool {
        let line_of = |comment: &Comment| self.line_of(comment.span.range.start);
        block
            .windows(2)
            .all(|pair| line_of(&pair[0]) + 1 == line_of(&pair[1]))
    }

    fn is_blank(&self, line: usize) -> bool {
        let Some(start) = self.line_starts.get(line) else {
            return false;
        };
        let content = self.text[*start..].split_once('\n');
        content.is_some_and(|(content, _)| content.trim().is_empty())
    }
}

impl<'a> Carrier<'a> {
    fn counterpart(&self, entry: &Entry) -> Result<&'a Entry<'a>> {
        let index = self.by_path.get(&entry.path[..]).ok_or_else(misplaced)?;
        let found = &self.new.entries[*index];
        let is_alike = found.value.text().is_some() == entry.value.text().is_some();
        is_alike.then_some(found).ok_or_else(misplaced)
    }

    /// `count` entries come before the block.
    fn carry(&mut self, block: &[Comment], count: usize) -> Result<()> {
        let old = self.old;
        let first = &block[0].span.range;
        let previous = old.entries[..count].last();
        let next = old.entries.get(count);
        if !block[0].on_own_line {
            return self.carry_to_line_end(first, previous.ok_or_else(misplaced)?);
        }
        let column = old.column_of(first.start);
        let Some(previous) = previous else {
            let follows_marker = old.text[..first.start].contains("---");
            return self.carry_above(block, next.ok_or_else(misplaced)?, !follows_marker);
        };
        let is_inside_value = previous.value.style != Style::Block
            && previous.value.text() != Some("")
            && first.start < previous.value.span.range.end;
        let is_ragged = block
            .iter()
            .any(|it| old.column_of(it.span.range.start) != column);
        // Only a comment that clings to the value before it keeps the empty line after it.
        let clings = old.is_one_run(block)
            && !old.is_blank(old.line_of(first.start) - 1)
            && previous.value.style != Style::Block
            && (previous.value.text() != Some("")
                || next.is_some_and(|next| next.column < previous.column));
        let has_gap =
            !old.is_one_run(block) || old.is_blank(old.line_of(first.start) + block.len());
        let slips_down = has_gap
            && !old.is_blank(old.line_of(first.start) - 1)
            && next.is_some_and(|next| next.is_item && next.column < previous.column);
        match next {
            _ if is_inside_value || slips_down => Err(misplaced()),
            Some(next) if next.column >= previous.column && !is_ragged => {
                self.carry_above(block, next, clings)
            }
            Some(next) if column <= next.column && !is_ragged => {
                self.carry_above(block, next, clings)
            }
            _ if is_ragged => self.carry_ragged(block, count),
            _ => self.carry_below(block, count),
        }
    }

    fn carry_to_line_end(&mut self, comment: &Range<usize>, entry: &Entry) -> Result<()> {
        let new = self.counterpart(entry)?;
        let is_one_line = |layout: &Layout, entry: &Entry| {
            matches!(entry.value.style, Style::Block | Style::Literal)
                || layout.line_of(entry.value.span.range.end) == entry.line
                || entry.value.text() == Some("")
        };
        if self.old.line_of(comment.start) != entry.line
            || !is_one_line(self.old, entry)
            || !is_one_line(self.new, new)
        {
            return Err(misplaced());
        }
        let text = self.old.slice(comment).to_owned();
        self.additions.at_end.insert(new.line, text);
        Ok(())
    }

    fn carry_above(
        &mut self,
        block: &[Comment],
        entry: &Entry,
        keeps_last_gap: bool,
    ) -> Result<()> {
        let index = self.by_path.get(&entry.path[..]).ok_or_else(misplaced)?;
        let new = &self.new.entries[*index];
        let text = self.spell(block, new.column, keeps_last_gap);
        self.additions
            .before
            .entry(new.line)
            .or_default()
            .push_str(&text);
        Ok(())
    }

    /// The comments at the end of a nested collection, and then those above the next entry.
    fn carry_ragged(&mut self, block: &[Comment], count: usize) -> Result<()> {
        let old = self.old;
        let column_of = |comment: &Comment| old.column_of(comment.span.range.start);
        let runs: Vec<_> = block
            .chunk_by(|a, b| column_of(a) == column_of(b))
            .collect();
        match (&runs[..], old.entries.get(count)) {
            ([below, above], Some(next))
                if column_of(&above[0]) == next.column
                    && column_of(&below[0]) > next.column
                    && next.column < old.entries[count - 1].column =>
            {
                self.carry_below(below, count)?;
                self.carry_above(above, next, false)
            }
            _ => Err(misplaced()),
        }
    }

    /// A block that ends a collection stays under its last key.
    fn carry_below(&mut self, block: &[Comment], count: usize) -> Result<()> {
        let old = self.old;
        let previous = &old.entries[count - 1];
        let start = block[0].span.range.start;
        let line = old.line_of(start);
        let is_at_end = count == old.entries.len();
        let follows_null = previous.value.text() == Some("");
        if is_at_end && (old.is_blank(line - 1) || follows_null && previous.path.len() == 1) {
            let text = format!("\n{}", self.spell(block, 0, false));
            self.additions
                .before
                .entry(usize::MAX)
                .or_default()
                .push_str(&text);
            return Ok(());
        }
        let owner = old.entries[..count]
            .iter()
            .rfind(|entry| {
                previous.path.starts_with(&entry.path) && entry.column <= old.column_of(start)
            })
            .ok_or_else(misplaced)?;
        let is_at_top = is_at_end && owner.path.len() == 1;
        if is_at_end && follows_null || !is_at_top && owner.path != previous.path {
            return Err(misplaced());
        }
        if !is_at_top && !old.is_one_run(block) || owner.is_item && owner.value.text().is_none() {
            return Err(misplaced());
        }
        let new = self.counterpart(owner)?;
        let following = self.new.entries[self.by_path[&new.path[..]]..]
            .iter()
            .find(|entry| !entry.path.starts_with(&new.path));
        let mut text = self.spell(block, new.column, false);
        if following.is_some_and(|entry| entry.column == new.column) {
            text.push('\n');
        }
        let line = following.map_or(usize::MAX, |entry| entry.line);
        self.additions
            .before
            .entry(line)
            .or_default()
            .push_str(&text);
        Ok(())
    }

    /// Several empty lines become one.
    fn spell(&self, block: &[Comment], column: usize, keeps_last_gap: bool) -> String {
        let mut text = String::new();
        for (index, comment) in block.iter().enumerate() {
            text.extend([
                &" ".repeat(column),
                self.old.slice(&comment.span.range),
                "\n",
            ]);
            let has_gap = self
                .old
                .is_blank(self.old.line_of(comment.span.range.start) + 1);
            if has_gap && (keeps_last_gap || index + 1 < block.len()) {
                text.push('\n');
            }
        }
        text
    }
}

impl Additions {
    fn apply(mut self, printed: &str) -> String {
        let mut text = String::new();
        for (number, line) in printed.lines().enumerate() {
            text.extend(self.before.remove(&number));
            text.push_str(line);
            if let Some(comment) = self.at_end.get(&number) {
                text.extend([" ", comment]);
            }
            text.push('\n');
        }
        text.extend(self.before.into_values());
        text
    }
}

fn misplaced() -> Diagnostic {
    Diagnostic::new(
        "a replacement cannot tell where kustomize would move a comment of the YAML in this string",
    )
    .with_help("put each comment above a key, and indent it like that key")
}
