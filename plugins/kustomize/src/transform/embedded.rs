//! Edits JSON or YAML that stands in a string, such as a file in a ConfigMap.

use base::{At, Diagnostic, Result, Secrecy, Source};
use yaml::{Kind, Node, Preset, Style, Writer};

use super::comments;
use crate::node::Edit;
use crate::write;

/// `change` gives the number of fields that it has changed.
pub fn edit(string: &mut Node, change: impl FnOnce(&mut Node) -> Result<usize>) -> Result<usize> {
    let (text, span) = (string.text_or_empty(), string.span.clone());
    let source = Source::new(
        format!("the text at {span}"),
        text.to_owned(),
        Secrecy::Secret,
    );
    let Some(mut document) = yaml::parse(&source)?
        .into_iter()
        .next()
        .filter(|it| it.root.text().is_none())
    else {
        return Ok(0);
    };
    let original = (!document.comments.is_empty()).then(|| document.root.clone());
    let count = change(&mut document.root)?;
    let new = if text.trim_start().starts_with(['{', '[']) {
        go::json::write(
            &write::to_json(&document.root)?,
            (text.contains('\n') && text.contains("  ")).then_some("  "),
        )
    } else {
        let mut writer = Writer::new(&Preset::KYAML);
        print(&document.root, &mut writer).at(&span)?;
        let mut printed = writer.finish();
        if let Some(original) = &original {
            printed = comments::restore(text, original, &document.comments, &printed).at(&span)?;
        }
        printed.trim().to_owned()
    };
    string.set_string(new, &span).map(|()| count)
}

/// Keeps the order of keys and the style of values.
fn print(node: &Node, writer: &mut Writer) -> Result<()> {
    if node.anchor.is_some() || node.style == Style::Folded {
        return Err(unsupported("anchors or `>` scalars"));
    }
    match &node.kind {
        _ if node.style == Style::Flow => writer.styled(&flow(node)?, Style::Plain),
        Kind::List(items) => {
            writer.begin_list();
            items.iter().try_for_each(|item| print(item, writer))?;
            writer.end();
        }
        Kind::Map(pairs) => {
            writer.begin_map();
            for (key, value) in pairs {
                writer.verbatim_key(&flow(key)?);
                print(value, writer)?;
            }
            writer.end();
        }
        _ => writer.styled(node.text().unwrap_or_default(), style(node)),
    }
    Ok(())
}

fn flow(node: &Node) -> Result<String> {
    let joined = |parts: Result<Vec<_>>| parts.map(|parts| parts.join(", "));
    let entry = |(key, value): &(Node, Node)| Ok(format!("{}: {}", flow(key)?, flow(value)?));
    Ok(match &node.kind {
        Kind::Alias(_) => return Err(unsupported("anchors")),
        Kind::List(items) => format!("[{}]", joined(items.iter().map(flow).collect())?),
        Kind::Map(pairs) => format!("{{{}}}", joined(pairs.iter().map(entry).collect())?),
        Kind::Scalar(text) => {
            let mut writer = Writer::new(&Preset::KYAML);
            let style = match style(node) {
                Style::Plain if text.contains([',', '?', '[', ']', '{', '}', ':']) => {
                    Style::SingleQuoted
                }
                Style::Literal => Style::DoubleQuoted,
                style => style,
            };
            writer.styled(text, style);
            writer.finish().trim_end().to_owned()
        }
    })
}

/// A plain scalar that was given other text may need quotes now.
fn style(scalar: &Node) -> Style {
    let needs_quotes = scalar.style == Style::Plain && scalar.tag.is_some();
    if needs_quotes {
        Preset::KYAML.style_of(scalar.text().unwrap_or_default())
    } else {
        scalar.style
    }
}

fn unsupported(what: &str) -> Diagnostic {
    Diagnostic::new(format!(
        "a replacement cannot rewrite YAML with {what} inside a string"
    ))
}
