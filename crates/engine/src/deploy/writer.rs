//! Puts a stream together of the documents of another, with their origins.

use std::ops::Range;

use base::{Origin, Origins, Result, Source, Span};
use serde_json::Value;
use yaml::{Node, Preset};

use super::Mark;

/// Replaces a range of the stream.
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
    /// The new text counts as written by whatever wrote this.
    pub cause: Span,
}

pub struct Writer<'a> {
    stream: &'a Source,
    text: Vec<u8>,
    origins: Origins,
}

impl<'a> Writer<'a> {
    pub fn new(stream: &'a Source) -> Self {
        Self {
            stream,
            text: Vec::with_capacity(stream.bytes().len() + 1024),
            origins: Origins::NONE,
        }
    }

    pub fn len(&self) -> usize {
        self.text.len()
    }

    /// Every document gets a `---`, since it may no longer be the first.
    pub fn copy(&mut self, document: Range<usize>, has_marker: bool, mut edits: Vec<Edit>) {
        if !has_marker {
            self.text.extend(b"---\n");
        }
        edits.sort_by_key(|edit| (edit.range.start, edit.range.end));
        let mut copied = document.start;
        for Edit { range, text, cause } in edits {
            self.copy_range(copied..range.start);
            self.add_new(&text, &cause);
            copied = range.end;
        }
        self.copy_range(copied..document.end);
        if !self.text.ends_with(b"\n") {
            self.text.push(b'\n');
        }
    }

    /// Writes an object anew, after the comments that stand in a range of the stream.
    pub fn write(
        &mut self,
        comments: Range<usize>,
        object: &Node,
        namespace: &str,
        marks: Vec<Mark>,
    ) -> Result<()> {
        self.text.extend(b"---\n");
        let lines = self.stream.bytes()[comments].split_inclusive(|&byte| byte == b'\n');
        self.text
            .extend(lines.filter(|line| line.starts_with(b"#")).flatten());
        let mut json = yaml::to_json(object, &Preset::KUBERNETES)?;
        if let Some(metadata) = json
            .get_mut("metadata")
            .and_then(|metadata| metadata.as_object_mut())
        {
            match namespace {
                "" => metadata.shift_remove("namespace"),
                _ => metadata.insert("namespace".into(), namespace.into()),
            };
            for Mark {
                section,
                key,
                value,
            } in marks
            {
                let pairs = metadata.entry(section).or_insert(Value::Null);
                if pairs.is_object() || pairs.is_null() {
                    pairs[key] = value.into();
                }
            }
        }
        self.add_new(&yaml::to_yaml(&json, &Preset::KUBERNETES), &object.span);
        Ok(())
    }

    pub fn finish(self) -> Source {
        Source::generated(self.stream.name(), self.text, self.origins)
    }

    fn copy_range(&mut self, range: Range<usize>) {
        if let Some(origins) = self.stream.origins() {
            self.origins
                .append(self.text.len(), origins.slice(range.clone()));
        }
        self.text.extend_from_slice(&self.stream.bytes()[range]);
    }

    fn add_new(&mut self, text: &str, cause: &Span) {
        if let Some(origin) = cause.origin() {
            self.origins
                .push(self.text.len(), Origin::computed(origin.span));
        }
        self.text.extend(text.bytes());
    }
}
