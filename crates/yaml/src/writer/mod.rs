//! Writes documents in block style, as go-yaml does.
//!
//! The bytes matter as well as the meaning: charts hash this text into annotations, so a different
//! quote or fold would restart a user's pods.
//!
//! Invariant: what is written reads back the same. The two exceptions are go-yaml's own: the key `<<`
//! is not quoted, and so reads back as a merge; and v3 cannot read its block scalar that starts with a tab.

mod strings;
mod style;

use crate::scalar::special_float;
use crate::{Preset, Scalar, Style};

const STEP: usize = 2;
/// A longer key is written after a `?`.
const MAX_SIMPLE_KEY_BYTES: usize = 128;

/// The caller walks its own values, and tells the writer each piece in turn.
pub struct Writer<'p> {
    preset: &'p Preset,
    out: String,
    line_start: usize,
    open: Vec<Collection>,
    place: Place,
}

struct Collection {
    is_map: bool,
    indent: usize,
    /// Where it stands itself.
    place: Place,
    is_empty: bool,
}

/// What stands before the next node.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Root,
    /// `key:`
    AfterKey,
    /// A `-`, or the `:` of a long key. A collection may start on the same line.
    AfterIndicator,
}

impl Preset {
    /// The style in which a [`Writer`] writes this string.
    pub fn style_of(&self, text: &str) -> Style {
        style::choose(text, self)
    }
}

impl<'p> Writer<'p> {
    pub fn new(preset: &'p Preset) -> Self {
        Self {
            preset,
            out: String::new(),
            line_start: 0,
            open: Vec::new(),
            place: Place::Root,
        }
    }

    /// For a text of about this size, which then need not be moved as it grows.
    pub fn with_capacity(preset: &'p Preset, bytes: usize) -> Self {
        Self {
            out: String::with_capacity(bytes),
            ..Self::new(preset)
        }
    }

    /// Comes before each of several documents, and puts a `---` between them.
    pub fn begin_document(&mut self) {
        if !self.out.is_empty() {
            self.new_line(0);
            self.out.push_str("---");
            self.push_break('\n');
        }
        self.place = Place::Root;
    }

    /// How many bytes are written so far.
    pub fn offset(&self) -> usize {
        self.out.len()
    }

    pub fn begin_map(&mut self) {
        self.begin(true);
    }

    pub fn begin_list(&mut self) {
        self.begin(false);
    }

    /// Ends the innermost map or list.
    pub fn end(&mut self) {
        if let Some(collection) = self.open.pop().filter(|collection| collection.is_empty) {
            self.space_after(collection.place);
            self.out
                .push_str(if collection.is_map { "{}" } else { "[]" });
        }
    }

    /// Comes before each value of a map. The caller chooses the order; see [`Preset::sort_keys`].
    pub fn key(&mut self, key: &str) {
        let indent = self.next_entry();
        let style = style::choose(key, self.preset);
        if key.len() <= MAX_SIMPLE_KEY_BYTES
            && (style == Style::Plain || !key.contains(style::is_break))
        {
            self.string(key, style, None);
            self.place = Place::AfterKey;
        } else {
            self.out.push_str("? ");
            self.string(key, style, Some(indent + STEP));
            self.new_line(indent);
            self.place = Place::AfterIndicator;
        }
        self.out.push(':');
    }

    /// Like [`Self::key`], for a key of any type.
    pub fn typed_key(&mut self, key: &Scalar) {
        if let Scalar::Str(text) = key {
            return self.key(text);
        }
        let indent = self.next_entry();
        self.spell(key, indent);
        self.out.push(':');
        self.place = Place::AfterKey;
    }

    /// Like [`Self::key`], for a key that has its quotes already.
    pub fn verbatim_key(&mut self, key: &str) {
        self.next_entry();
        self.out.extend([key, ":"]);
        self.place = Place::AfterKey;
    }

    pub fn scalar(&mut self, scalar: &Scalar) {
        let indent = self.begin_scalar();
        self.spell(scalar, indent);
    }

    fn spell(&mut self, scalar: &Scalar, indent: usize) {
        match scalar {
            Scalar::Null => self.out.push_str("null"),
            Scalar::Bool(truth) => self.out.push_str(if *truth { "true" } else { "false" }),
            Scalar::Int(whole) => self.out.push_str(&whole.to_string()),
            Scalar::Float(number) => match special_float(*number) {
                Some(word) => self.out.push_str(word),
                None => self.out.push_str(&go::float::shortest(*number)),
            },
            Scalar::Str(text) => self.string(text, style::choose(text, self.preset), Some(indent)),
        }
    }

    /// A scalar in a given style, which must suit the text. Plain text is written as it is.
    pub fn styled(&mut self, text: &str, style: Style) {
        if !text.is_empty() || style != Style::Plain {
            let indent = self.begin_scalar();
            self.string(text, style, Some(indent));
        } else {
            self.begin_node();
        }
    }

    /// A scalar in the caller's own spelling, on one line.
    pub fn verbatim(&mut self, spelling: &str) {
        self.begin_scalar();
        self.out.push_str(spelling);
    }

    /// A Go string that is not UTF-8.
    pub fn binary(&mut self, bytes: &[u8]) {
        let indent = self.begin_scalar();
        self.out.push_str("!!binary ");
        match base64_lines(bytes) {
            lines if lines.ends_with('\n') => self.string(&lines, Style::Literal, Some(indent)),
            word => self.string(&word, Style::Plain, None),
        }
    }

    /// The text, which ends with a line break unless it is empty.
    pub fn finish(mut self) -> String {
        self.new_line(0);
        self.out
    }

    fn begin(&mut self, is_map: bool) {
        let place = self.begin_node();
        let stays_left = !is_map && place == Place::AfterKey && !self.preset.indent_lists;
        let indent = self.open.last().map_or(0, |parent| {
            parent.indent + if stays_left { 0 } else { STEP }
        });
        self.open.push(Collection {
            is_map,
            indent,
            place,
            is_empty: true,
        });
    }

    /// Gives the indentation of the scalar's further lines.
    fn begin_scalar(&mut self) -> usize {
        let place = self.begin_node();
        self.space_after(place);
        self.open.last().map_or(0, |parent| parent.indent) + STEP
    }

    fn begin_node(&mut self) -> Place {
        if self.open.last().is_some_and(|parent| !parent.is_map) {
            self.next_entry();
            self.out.push('-');
            self.place = Place::AfterIndicator;
        }
        self.place
    }

    /// Moves to where the innermost collection's next key or dash goes, and gives that column.
    fn next_entry(&mut self) -> usize {
        let Some(collection) = self.open.last_mut() else {
            return 0;
        };
        let (indent, place) = (collection.indent, collection.place);
        if std::mem::take(&mut collection.is_empty) && place != Place::AfterKey {
            self.space_after(place);
        } else {
            self.new_line(indent);
        }
        indent
    }

    fn space_after(&mut self, place: Place) {
        if place != Place::Root {
            self.out.push(' ');
        }
    }

    /// A block scalar has ended its own last line.
    fn new_line(&mut self, indent: usize) {
        if self.out.len() > self.line_start {
            self.push_break('\n');
        }
        // Copying a fixed length, and cutting off what is too much, needs no call.
        let end = self.out.len() + indent;
        while self.out.len() < end {
            self.out.push_str("                                ");
        }
        self.out.truncate(end);
    }

    fn push_break(&mut self, line_break: char) {
        self.out.push(line_break);
        self.line_start = self.out.len();
    }
}

/// As go-yaml and kustomize write base64: if it fills a line, each line has its line feed.
pub fn base64_lines(bytes: &[u8]) -> String {
    const LINE: usize = 70;
    let text = data_encoding::BASE64.encode(bytes);
    if text.len() < LINE {
        return text;
    }
    (0..text.len())
        .step_by(LINE)
        .flat_map(|at| [&text[at..text.len().min(at + LINE)], "\n"])
        .collect()
}
