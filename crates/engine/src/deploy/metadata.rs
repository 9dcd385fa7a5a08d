//! Sets the namespace, labels and annotations of an object in its own text.

use yaml::{Kind, Node, Preset, Style};

use super::Mark;
use super::writer::Edit;

/// An empty namespace removes the field. `None` if the text is too unusual to edit, so that it must be written anew.
pub fn edits(object: &Node, namespace: Option<&str>, marks: &[Mark]) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    if namespace.is_none() && marks.is_empty() {
        return Some(edits);
    }
    let metadata = Map::of(&own_entry(object, "metadata")?.1)?;
    match namespace {
        Some("") => edits.push(metadata.remove("namespace")?),
        Some(name) => edits.push(metadata.set("namespace", name)?),
        None => {}
    }
    for section in ["labels", "annotations"] {
        let marks: Vec<_> = marks
            .iter()
            .filter(|mark| mark.section == section)
            .collect();
        match own_entry(metadata.node, section) {
            _ if marks.is_empty() => {}
            None => edits.push(metadata.insert(section, &metadata.section(&marks)?)?),
            Some((key, value)) => match Map::of(value) {
                Some(pairs) => {
                    for mark in marks {
                        edits.push(pairs.set(&mark.key, &mark.value)?);
                    }
                }
                None => edits.push(metadata.fill(key, value, &metadata.section(&marks)?)?),
            },
        }
    }
    Some(edits)
}

/// A map that has entries, and whose text stands for it alone.
struct Map<'a> {
    node: &'a Node,
    first_key: &'a Node,
    length: usize,
}

impl<'a> Map<'a> {
    fn of(node: &'a Node) -> Option<Self> {
        let Kind::Map(entries) = &node.kind else {
            return None;
        };
        let mut keys: Vec<_> = entries.iter().map(|(key, _)| key.text()).collect();
        keys.sort();
        let has_repeats = keys.windows(2).any(|pair| pair[0] == pair[1]);
        // An anchored map may be a pod template's metadata too.
        if node.anchor.is_some() || has_repeats || entries.iter().any(|(key, _)| key.is_merge_key())
        {
            return None;
        }
        Some(Self {
            node,
            first_key: &entries.first()?.0,
            length: entries.len(),
        })
    }

    fn set(&self, key: &str, value: &str) -> Option<Edit> {
        match own_entry(self.node, key) {
            Some((_, old)) => {
                is_simple(old).then(|| self.edit(old.span.range.clone(), self.quoted(value)))
            }
            None => self.insert(key, &format!(" {}", self.quoted(value))),
        }
    }

    fn remove(&self, name: &str) -> Option<Edit> {
        let (key, old) = own_entry(self.node, name)?;
        if !is_simple(old)
            || self.node.style != Style::Block
            || self.length == 1
            || indentation(key).is_none()
        {
            return None;
        }
        let source = &key.span.source;
        let start = source.line_start(key.span.range.start).checked_sub(1)?;
        Some(self.edit(start..source.line_end(old.span.range.end), String::new()))
    }

    /// It goes after the entry `name`, or else first. `text` is what follows the colon.
    fn insert(&self, key: &str, text: &str) -> Option<Edit> {
        let source = &self.node.span.source;
        let key = self.quoted(key);
        if self.node.style == Style::Flow {
            let brace = self.node.span.range.start;
            let has_brace = source.bytes()[brace..].starts_with(b"{");
            return has_brace.then(|| self.edit(brace + 1..brace + 1, format!("{key}:{text}, ")));
        }
        let line = format!("\n{}{key}:{text}", indentation(self.first_key)?);
        let line_end = match own_entry(self.node, "name") {
            Some((_, name)) if is_simple(name) => source.line_end(name.span.range.end),
            _ => source
                .line_start(self.first_key.span.range.start)
                .checked_sub(1)?,
        };
        Some(self.edit(line_end..line_end, line))
    }

    /// Replaces a value that is null or `{}`, and that stands on the line of its key.
    fn fill(&self, key: &Node, value: &Node, text: &str) -> Option<Edit> {
        let source = &key.span.source;
        let rest = key.span.range.end..source.line_end(key.span.range.end);
        let is_empty = match source.bytes()[rest.clone()]
            .strip_prefix(b":")?
            .trim_ascii()
        {
            b"" => {
                value.is_null()
                    && value.text() == Some("")
                    && value.anchor.is_none()
                    && value.tag.is_none()
            }
            b"{}" | b"null" | b"~" => true,
            _ => false,
        };
        (is_empty && self.node.style == Style::Block).then(|| self.edit(rest, format!(":{text}")))
    }

    /// A map of these marks, as the value of one of its entries.
    fn section(&self, marks: &[&Mark]) -> Option<String> {
        let pairs = marks
            .iter()
            .map(|mark| format!("{}: {}", self.quoted(&mark.key), self.quoted(&mark.value)));
        if self.node.style == Style::Flow {
            return Some(format!(" {{{}}}", pairs.collect::<Vec<_>>().join(", ")));
        }
        let indentation = indentation(self.first_key)?;
        Some(
            pairs
                .map(|pair| format!("\n{indentation}  {pair}"))
                .collect(),
        )
    }

    /// A text such as `123` or `no` must stay a string.
    fn quoted(&self, text: &str) -> String {
        let value = serde_json::Value::from(text);
        let has_signs = |signs: &[u8]| {
            text.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || signs.contains(&byte))
        };
        let is_plain = has_signs(if self.node.style == Style::Flow {
            b"-./_"
        } else {
            b"-./_:"
        });
        if is_plain && self.first_key.style != Style::DoubleQuoted {
            yaml::to_yaml(&value, &Preset::KUBERNETES).trim_end().into()
        } else {
            value.to_string()
        }
    }

    fn edit(&self, range: std::ops::Range<usize>, text: String) -> Edit {
        Edit {
            range,
            text,
            cause: self.first_key.span.clone(),
        }
    }
}

/// The entry of a map that is written in place. Of a repeated key the last counts.
fn own_entry<'n>(map: &'n Node, name: &str) -> Option<&'n (Node, Node)> {
    let Kind::Map(entries) = &map.kind else {
        return None;
    };
    entries.iter().rfind(|(key, _)| key.text() == Some(name))
}

/// A scalar that stands for itself alone, and ends where its span ends.
fn is_simple(node: &Node) -> bool {
    matches!(node.kind, Kind::Scalar(_))
        && matches!(
            node.style,
            Style::Plain | Style::SingleQuoted | Style::DoubleQuoted
        )
        && node.anchor.is_none()
        && node.tag.is_none()
        && !node.span.range.is_empty()
}

/// The spaces before a key that starts its line.
fn indentation(key: &Node) -> Option<String> {
    let source = &key.span.source;
    let before = &source.bytes()[source.line_start(key.span.range.start)..key.span.range.start];
    before
        .iter()
        .all(|byte| *byte == b' ')
        .then(|| " ".repeat(before.len()))
}
