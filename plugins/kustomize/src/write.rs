//! Gives nodes their final values, and prints them.
//!
//! kustomize writes an object with go-yaml v3, reads that again, and prints it by way of JSON. So keys are
//! sorted, a date becomes a time, and `1.0` becomes `1`.

use std::borrow::{Borrow, Cow};
use std::sync::atomic::{AtomicUsize, Ordering};

use base::{At, Diagnostic, Origin, Origins, Result, check_bytes, spread};
use serde_json::Value;
use stage::{Context, FileSet};
use yaml::{Kind, Node, Preset, Scalar, Style, Writer};

use crate::node::{self, Edit};
use crate::resource::Resource;

const SEPARATOR: &str = "---\n";

/// Makes the objects of a build the output of its stage.
pub fn output(resources: Vec<Resource>, files: FileSet, cx: &Context) -> Result<FileSet> {
    let nodes = resources.into_iter().map(|resource| resource.node);
    let (text, origins) = stream(nodes, cx.recording)?;
    Ok(files.with_output(text, origins))
}

/// The origins are noted only if `is_recording`. Nodes that are handed over are freed one by one, which makes room for the text.
pub fn stream<N: Borrow<Node> + Send>(
    roots: impl IntoIterator<Item = N>,
    is_recording: bool,
) -> Result<(String, Origins)> {
    let (read_bytes, written_bytes) = (
        |root: &N| root.borrow().span.range.len(),
        AtomicUsize::new(0),
    );
    let documents = spread(Vec::from_iter(roots), read_bytes, |root| {
        check_bytes(written_bytes.load(Ordering::Relaxed))?;
        let (text, origins) = document(root.borrow(), read_bytes(&root), is_recording)?;
        written_bytes.fetch_add(text.len() + SEPARATOR.len(), Ordering::Relaxed);
        Ok((text, origins))
    });
    let (mut text, mut origins) = (
        String::with_capacity(written_bytes.into_inner()),
        Origins::NONE,
    );
    for (document, its_origins) in documents.into_iter().collect::<Result<Vec<_>>>()? {
        if !text.is_empty() {
            text.push_str(SEPARATOR);
        }
        origins.append(text.len(), its_origins);
        text.push_str(&document);
    }
    check_bytes(text.len())?;
    Ok((text, origins))
}

/// For `explain`: the objects of the kinds that it follows.
pub fn draft<'n>(
    objects: impl Iterator<Item = &'n Node>,
    follows: &stage::KindFilter,
) -> Result<(String, Origins)> {
    stream(objects.filter(|it| follows(it.text_at(&["kind"]))), true)
}

fn document(root: &Node, read_bytes: usize, is_recording: bool) -> Result<(String, Origins)> {
    let mut writer = Writer::with_capacity(&Preset::KUBERNETES, read_bytes + read_bytes / 8);
    let mut origins = Origins::NONE;
    print(root, Within::Nothing, &mut writer, &mut |offset, node| {
        if is_recording {
            origins.push(
                offset,
                node.span
                    .origin()
                    .unwrap_or_else(|| Origin::computed(node.span.clone())),
            );
        }
    })?;
    Ok((writer.finish(), origins))
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Nothing,
    Blocks,
    Brackets,
}

fn print(
    node: &Node,
    within: Within,
    writer: &mut Writer,
    note: &mut impl FnMut(usize, &Node),
) -> Result<()> {
    let inner = if within == Within::Brackets || node.style == Style::Flow {
        Within::Brackets
    } else {
        Within::Blocks
    };
    match &node.kind {
        Kind::List(items) => {
            writer.begin_list();
            for item in items {
                note(writer.offset(), item);
                print(item, inner, writer, note)?;
            }
            writer.end();
        }
        Kind::Map(_) => {
            let mut entries = sorted_entries(node, within == Within::Nothing)?;
            Preset::KUBERNETES.sort_keys(&mut entries, |(key, _)| key);
            writer.begin_map();
            for (key, value) in entries {
                note(writer.offset(), value);
                writer.key(key);
                print(value, inner, writer, note)?;
            }
            writer.end();
        }
        Kind::Scalar(text) if within == Within::Brackets && is_quoted_in_brackets(node) => {
            writer.scalar(&Scalar::Str(text.as_str().into()));
        }
        _ => writer.scalar(&value(node)?),
    }
    Ok(())
}

/// So the null of `{a: }` becomes a string.
fn is_quoted_in_brackets(node: &Node) -> bool {
    let needs_quotes = node
        .text()
        .is_some_and(|text| text.is_empty() || text.contains(':'));
    node.style == Style::Folded || needs_quotes && node.tag.as_deref() != Some("!!null")
}

/// In byte order. JSON takes only strings as keys, and each once.
fn sorted_entries(map: &Node, is_root: bool) -> Result<Vec<(&str, &Node)>> {
    let mut entries = Vec::with_capacity(map.pairs().len());
    for (key, value) in map.pairs() {
        match key.text() {
            Some(text) if is_root || key.is_string() => entries.push((text, value)),
            Some(text) => {
                return Err(key
                    .expected(&format!("a string as the key `{text}`"))
                    .with_help(
                        "put the key in quotes; a generator cannot make or merge such a key",
                    ));
            }
            None => return Err(key.expected("a string as the key")),
        }
    }
    if entries.is_sorted_by(|(a, _), (b, _)| a < b) {
        return Ok(entries);
    }
    entries.sort_by_key(|(key, _)| *key);
    match entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(&[(key, _), (_, again)]) => {
            Err(format!("the key `{key}` is there twice")).at(&again.span)
        }
        _ => Ok(entries),
    }
}

pub fn value(node: &Node) -> Result<Scalar<'_>> {
    const WHOLE_RANGE: std::ops::Range<f64> = i64::MIN as f64..u64::MAX as f64;
    Ok(
        match node
            .scalar(&Preset::KYAML)?
            .ok_or_else(|| node.expected("a scalar"))?
        {
            Scalar::Float(number) if !number.is_finite() => {
                return Err(Diagnostic::new("JSON has no such number").at(node.span.clone()));
            }
            Scalar::Float(number) if number.fract() == 0.0 && WHOLE_RANGE.contains(&number) => {
                go::float::fixed(number, None)
                    .parse()
                    .map_or(Scalar::Float(number), Scalar::Int)
            }
            Scalar::Str(text) if node.style == Style::Folded => Scalar::Str(refolded(text)),
            Scalar::Str(text) => Scalar::Str(node.as_timestamp().map_or(text, Cow::Owned)),
            other => other,
        },
    )
}

/// go-yaml v3 does not write a `>` scalar faithfully. Whether it protects a line break from folding depends on
/// how the whole text starts, where it should depend on the next line.
fn refolded(text: Cow<str>) -> Cow<str> {
    if Preset::KYAML.style_of(&text) != Style::Literal {
        return text;
    }
    let is_indented = |line: &str| line.starts_with([' ', '\t']);
    let protects = !is_indented(text.trim_start_matches('\n'));
    let (mut out, mut rest) = (String::new(), &*text);
    while let Some((line, after)) = rest.split_once('\n') {
        let next = after.trim_start_matches('\n');
        let breaks = 1 + after.len() - next.len();
        let is_text = !line.is_empty() && !is_indented(line);
        let is_folded = is_text && !next.is_empty() && !is_indented(next);
        let is_clipped = next.is_empty() && breaks == 1;
        out.push_str(line);
        match breaks + usize::from(is_text && protects && !is_clipped) - usize::from(is_folded) {
            0 => out.push(' '),
            breaks => out.push_str(&"\n".repeat(breaks)),
        }
        rest = next;
    }
    (out + rest).into()
}

/// Leaves the tree as a trip through JSON would, and its spans as they are.
pub fn restyle(root: &mut Node, style_of: impl Fn(&str) -> Style) -> Result<()> {
    node::walk(root, &mut |node| {
        if node.text().is_none() {
            if node.style == Style::Flow {
                node::walk(node, &mut |inner| {
                    let style = if inner.text().is_none() {
                        Some(Style::Block)
                    } else {
                        is_quoted_in_brackets(inner).then_some(Style::DoubleQuoted)
                    };
                    inner.style = style.unwrap_or(inner.style);
                    Ok(())
                })?;
            }
            return sorted_entries(node, false).map(drop);
        }
        *node = match value(node)? {
            Scalar::Str(text) => Node {
                style: style_of(&text),
                ..node::plain(text, &node.span)
            },
            other => spell(other, node),
        };
        Ok(())
    })
}

/// A node for a value that was read from `original`.
pub fn spell(value: Scalar, original: &Node) -> Node {
    match value {
        Scalar::Str(text) => node::string(text, &original.span),
        Scalar::Float(number) => node::plain(go::float::shortest(number), &original.span),
        other => node::plain(other.into_text().unwrap_or("null".into()), &original.span),
    }
}

/// With sorted keys.
pub fn to_json(node: &Node) -> Result<Value> {
    match &node.kind {
        Kind::List(items) => items.iter().map(to_json).collect(),
        Kind::Map(_) => sorted_entries(node, false)?
            .into_iter()
            .map(|(key, it)| Ok((key, to_json(it)?)))
            .collect(),
        _ => yaml::to_json(&spell(value(node)?, node), &Preset::KYAML),
    }
}
