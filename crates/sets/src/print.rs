//! Prints the objects that a set has made, with the origins that later errors and `explain` need.

use base::{Origin, OriginKind, Origins, Result, Source, Span, check_bytes};
use stage::FileSet;
use yaml::Node;

use crate::Templates;
use crate::templates::origins_of_filled;
use crate::write::{Piece, write};

const MARKER: &str = "---\n";
/// What stands below these keys is a value for another template, and `explain` asks who gave it.
const HOLD_VALUES: [&str; 4] = ["values", "valuesObject", "parameters", "substitute"];

pub struct Made {
    pub object: Node,
    /// The element or the input that it was made for, or else the set.
    pub element: Span,
}

/// Where an element starts in the file of `holder`. A build sorts its keys, and may take its first value from elsewhere.
pub fn start_of(element: &Node, holder: &Span) -> Span {
    let keys = element
        .entries()
        .unwrap_or_default()
        .into_iter()
        .map(|(key, _)| &key.span);
    let in_file = keys.filter(|span| span.source.name() == holder.source.name());
    in_file
        .min_by_key(|span| span.range.start)
        .unwrap_or(&element.span)
        .clone()
}

impl Templates<'_> {
    /// A field comes from the template, so that an error points there, and a value from its parameter.
    pub fn print(&self, objects: &[Made], files: FileSet) -> Result<FileSet> {
        let mut text = String::new();
        let mut origins = Origins::NONE;
        for made in objects {
            text.push_str(MARKER);
            let start = text.len();
            text += &write(&made.object, &mut |offset, piece, path| {
                if self.cx.recording {
                    origins.push(start + offset, self.origin(piece, path, offset, made));
                }
            })?;
            check_bytes(text.len())?;
        }
        Ok(files.with_output(text, origins))
    }

    fn origin(&self, piece: Piece, path: &[&str], offset: usize, made: &Made) -> Origin {
        let is_value = path.iter().any(|key| HOLD_VALUES.contains(key));
        let is_explained = self.cx.journal.is_some();
        let (node, given) = match piece {
            _ if offset == 0 => return Origin::computed(made.element.clone()),
            Piece::Scalar(node)
                if is_value
                    && !is_explained
                    && let Some(lines) = self.by_line(node) =>
            {
                return Origin::computed(lines);
            }
            Piece::Scalar(node) if is_value || is_explained => {
                (node, self.given(&pieces(&node.span)))
            }
            // A stage lists its values by their keys.
            Piece::Key { key, value } if is_value && value.text().is_some() => {
                (key, self.given(&pieces(&value.span)))
            }
            Piece::Key { key: node, .. } | Piece::Scalar(node) | Piece::Start(node) => (node, None),
        };
        given.unwrap_or_else(|| {
            let first = pieces(&node.span).iter().next().map(written_at);
            Origin::computed(first.unwrap_or_else(|| node.span.clone()))
        })
    }

    /// The first parameter among the pieces, by way of the action that printed it.
    fn given(&self, pieces: &Origins) -> Option<Origin> {
        pieces.iter().find_map(|piece| {
            Some(Origin {
                kind: OriginKind::Data,
                via: vec![written_at(piece)],
                ..Origin::computed(self.parameter_in(piece)?)
            })
        })
    }

    /// A string that may be a whole file of values keeps an origin for each of its lines.
    fn by_line(&self, node: &Node) -> Option<Span> {
        let text = node.text().filter(|text| text.contains('\n'))?;
        let all = origins_of_filled(text, &node.span)?;
        let mut origins = Origins::NONE;
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            let own = all.slice(offset..offset + line.len());
            origins.append(offset, self.given(&own).map_or(own, Origins::whole));
            offset += line.len();
        }
        Some(Source::generated("the filled template", text.to_owned(), origins).span(0..text.len()))
    }
}

fn pieces(span: &Span) -> Origins {
    match span.source.origins() {
        Some(all) => all.slice(span.range.clone()),
        None => Origins::NONE,
    }
}

/// The template's own text, or the action that printed a parameter.
fn written_at(piece: &Origin) -> Span {
    match piece.via.last() {
        Some(action) if piece.kind == OriginKind::Data => action.clone().traced(),
        _ => piece.span.clone().traced(),
    }
}
