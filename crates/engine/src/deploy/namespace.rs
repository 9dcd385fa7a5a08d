//! Sets or removes `metadata.namespace` in an object's own text.

use yaml::{Kind, Node, Preset, Style};

use super::writer::Edit;

/// The empty name removes the field. `None` if the text is too unusual to edit, so that it must be written anew.
pub fn edit(object: &Node, namespace: &str) -> Option<Edit> {
    let (_, metadata) = own_entry(object, "metadata")?;
    // An anchored map may be a pod template's metadata too.
    let Kind::Map(entries) = &metadata.kind else {
        return None;
    };
    let is_repeated = entries
        .iter()
        .filter(|(key, _)| key.text() == Some("namespace"))
        .count()
        > 1;
    if metadata.anchor.is_some() || is_repeated || entries.iter().any(|(key, _)| key.is_merge_key())
    {
        return None;
    }
    let source = &object.span.source;
    let (first_key, _) = entries.first()?;
    let value = quoted(namespace, first_key.style == Style::DoubleQuoted);
    let edit = |range, text| {
        Some(Edit {
            range,
            text,
            cause: first_key.span.clone(),
        })
    };
    match own_entry(metadata, "namespace") {
        Some((_, old)) if !is_simple(old) => None,
        Some((_, old)) if !namespace.is_empty() => edit(old.span.range.clone(), value),
        Some((key, old)) => {
            if metadata.style != Style::Block || entries.len() == 1 || indentation(key).is_none() {
                return None;
            }
            let line_start = source.line_start(key.span.range.start);
            edit(
                line_start.checked_sub(1)?..source.line_end(old.span.range.end),
                String::new(),
            )
        }
        None if metadata.style == Style::Flow => {
            let key = if first_key.style == Style::DoubleQuoted {
                "\"namespace\""
            } else {
                "namespace"
            };
            let brace = metadata.span.range.start;
            if !source.bytes()[brace..].starts_with(b"{") {
                return None;
            }
            edit(brace + 1..brace + 1, format!("{key}: {value}, "))
        }
        None => {
            let line = format!("\n{}namespace: {value}", indentation(first_key)?);
            let line_end = match own_entry(metadata, "name") {
                Some((_, name)) if is_simple(name) => source.line_end(name.span.range.end),
                _ => source
                    .line_start(first_key.span.range.start)
                    .checked_sub(1)?,
            };
            edit(line_end..line_end, line)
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

/// A name such as `123` or `no` must stay a string.
fn quoted(namespace: &str, is_json: bool) -> String {
    let value = serde_json::Value::from(namespace);
    let is_label = namespace
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if is_label && !is_json {
        yaml::to_yaml(&value, &Preset::KUBERNETES).trim_end().into()
    } else {
        value.to_string()
    }
}
