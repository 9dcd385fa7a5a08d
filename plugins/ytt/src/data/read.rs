//! Reads YAML that holds no code.

use base::{At, Diagnostic, Result};
use yaml::{Document, Node, Preset, Scalar, Style};

use super::{Data, Item, Places, Shape};

pub fn read_documents(documents: &[Document], is_strict: bool) -> Result<Vec<Item>> {
    let document = |document: &Document| {
        Ok(Item {
            span: Some(document.root.span.clone()),
            ..Item::of(read(&document.root, is_strict)?)
        })
    };
    documents.iter().map(document).collect()
}

/// A repeated key keeps its first place and takes its last value.
fn read(node: &Node, is_strict: bool) -> Result<Data> {
    if let Some(items) = node.items() {
        let item = |node: &Node| {
            Ok(Item {
                span: Some(node.span.clone()),
                ..Item::of(read(node, is_strict)?)
            })
        };
        return Ok(Data::many(
            Shape::List,
            items.iter().map(item).collect::<Result<_>>()?,
        ));
    } else if !node.is_map() {
        return read_scalar(node, is_strict);
    }
    let entries = node.entries()?;
    let (mut items, mut places) = (Vec::<Item>::with_capacity(entries.len()), Places::default());
    for (key, value) in &entries {
        let item = Item {
            span: Some(key.span.clone()),
            ..Item::entry(read_key(key, is_strict)?, read(value, is_strict)?)
        };
        match places.find(&items, &item.key) {
            Some(earlier) => items[earlier] = item,
            None => items.push(item),
        }
    }
    Ok(Data::many(Shape::Map, items))
}

pub fn read_key(node: &Node, is_strict: bool) -> Result<Data> {
    if node.text().is_none() {
        return Err(Diagnostic::new("a list or map cannot be a key")
            .at(node.span.clone())
            .with_help("quote a value that starts with `{{`"));
    }
    read_scalar(node, is_strict)
}

pub fn read_scalar(node: &Node, is_strict: bool) -> Result<Data> {
    let (node, text) = (node.resolved(), node.text().unwrap_or_default());
    let data = match (node.tag.as_deref(), node.scalar(&Preset::YTT)?) {
        (Some("!!timestamp"), _) => Data::text(text),
        (Some("!!binary"), _) => Data::Str(
            go::encoding::decode_base64(text.as_bytes())
                .unwrap_or_default()
                .into(),
        ),
        (_, None | Some(Scalar::Null)) => Data::Null,
        (_, Some(Scalar::Bool(truth))) => Data::Bool(truth),
        (_, Some(Scalar::Int(number))) => Data::Int(number),
        (_, Some(Scalar::Float(number))) => Data::Float(number),
        (_, Some(Scalar::Str(text))) => Data::text(&text),
    };
    if is_strict && node.style == Style::Plain && node.tag.is_none() && !is_unambiguous(text, &data)
    {
        return Err("strict YAML does not allow this spelling; quote it if it is a string")
            .at(&node.span);
    }
    Ok(data)
}

fn is_unambiguous(text: &str, data: &Data) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_decimal = !text.contains('_')
        && matches!(
            digits.as_bytes(),
            [b'1'..=b'9', ..] | [b'0'] | [b'0', b'.' | b'e' | b'E', ..]
        );
    match data {
        Data::Null => text.is_empty(),
        Data::Bool(_) => matches!(text, "true" | "false"),
        Data::Int(number) => is_decimal && text.parse() == Ok(*number),
        Data::Float(_) => {
            is_decimal
                && text
                    .split('.')
                    .nth(1)
                    .is_none_or(|fraction| fraction.starts_with(|c: char| c.is_ascii_digit()))
        }
        _ => !text.contains(|c: char| c.is_whitespace() || c == ':') && !text.contains("---"),
    }
}
