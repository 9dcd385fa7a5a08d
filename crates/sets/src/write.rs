//! Writes nodes as Kubernetes' YAML library does: keys sorted, quotes chosen anew and long lines folded.

use std::collections::BTreeMap;
use std::ops::Range;

use base::{Origin, Origins, Result, Source, Span};
use yaml::{Node, Preset, Scalar, Writer};

/// What is about to be written.
pub enum Piece<'a> {
    Key {
        key: &'a Node,
        value: &'a Node,
    },
    Scalar(&'a Node),
    /// The start of a list or a map that is no field's value.
    Start(&'a Node),
}

/// `note` is told each piece's offset, and the keys that lead to it.
pub fn write<'a>(
    root: &'a Node,
    note: &mut dyn FnMut(usize, Piece<'a>, &[&'a str]),
) -> Result<String> {
    let mut writer = Writer::new(&Preset::KUBERNETES);
    note(0, Piece::Start(root), &[]);
    write_node(root, &mut Vec::new(), &mut writer, note)?;
    Ok(writer.finish())
}

fn write_node<'a>(
    node: &'a Node,
    path: &mut Vec<&'a str>,
    writer: &mut Writer,
    note: &mut dyn FnMut(usize, Piece<'a>, &[&'a str]),
) -> Result<()> {
    if let Some(scalar) = node.scalar(&Preset::KUBERNETES)? {
        note(writer.offset(), Piece::Scalar(node.resolved()), path);
        let whole = match scalar {
            Scalar::Float(_) => yaml::to_json(node, &Preset::KUBERNETES)?.as_i64(),
            _ => None,
        };
        writer.scalar(&whole.map_or(scalar, |whole| Scalar::Int(whole.into())));
        return Ok(());
    }
    if let Some(items) = node.items() {
        writer.begin_list();
        for item in items {
            note(writer.offset(), Piece::Start(item), path);
            write_node(item, path, writer, note)?;
        }
    } else {
        let mut by_name = BTreeMap::new();
        for (key, value) in node.entries()? {
            by_name.insert(key.key(&Preset::KUBERNETES)?, (key, value));
        }
        let mut entries = Vec::from_iter(by_name);
        Preset::KUBERNETES.sort_keys(&mut entries, |(name, _)| name);
        writer.begin_map();
        for (name, (key, value)) in entries {
            note(writer.offset(), Piece::Key { key, value }, path);
            writer.key(&name);
            path.push(key.text().unwrap_or_default());
            write_node(value, path, writer, note)?;
            path.pop();
        }
    }
    writer.end();
    Ok(())
}

/// A part of an object, written as YAML to be the text of a template.
pub fn yaml_text_of(node: &Node) -> Result<Source> {
    let mut starts = Vec::new();
    let text = write(node, &mut |offset, piece, _| {
        let (Piece::Key { key: node, .. } | Piece::Scalar(node) | Piece::Start(node)) = piece;
        starts.push((offset, &node.span));
    })?;
    let ends = starts
        .iter()
        .skip(1)
        .map(|(offset, _)| *offset)
        .chain([text.len()]);
    let mut origins = Origins::NONE;
    for ((start, span), end) in starts.iter().zip(ends) {
        find_lines(&text, *start..end, span, &mut origins);
    }
    Ok(Source::generated("the template", text, origins))
}

/// Quotes and folding shift the bytes, so each written line is looked for in the node that it came from.
fn find_lines(text: &str, written: Range<usize>, span: &Span, origins: &mut Origins) {
    let is_added = |c| matches!(c, ' ' | '\'' | '"' | ':');
    let mut offset = written.start;
    let mut searched = 0;
    for line in text[written].split('\n') {
        origins.push(offset, Origin::computed(span.clone()));
        let core = line.trim_matches(is_added);
        let found = memchr::memmem::find(&span.bytes()[searched..], core.as_bytes());
        if let Some(found) = found
            && !core.is_empty()
        {
            let start = span.range.start + searched + found;
            let indent = line.len() - line.trim_start_matches(is_added).len();
            origins.push(
                offset + indent,
                Origin::copied(span.source.span(start..start + core.len())),
            );
            searched += found + core.len();
        }
        offset += line.len() + 1;
    }
}
