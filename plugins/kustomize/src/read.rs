//! Reads objects from YAML text.

use std::collections::VecDeque;

use base::{Diagnostic, Origins, Result, Source, Span};
use yaml::{Comment, Kind, Node, Spanned, Style};

use crate::node::{self, Edit};
use crate::resource::Resource;
use crate::{aliases, write};

pub fn resources(source: &Source) -> Result<Vec<Resource>> {
    from_documents(documents(source)?)
}

/// The roots that are not null.
pub fn documents(source: &Source) -> Result<Vec<Node>> {
    let documents = yaml::parse(source)?;
    if let Some(comment) = documents
        .iter()
        .flat_map(|document| &document.comments)
        .find(|it| gives_merge_keys(it))
    {
        let error =
            Diagnostic::new("a schema in a comment is not supported").at(comment.span.clone());
        return Err(error.with_help("give the merge keys in the file that `openapi` names"));
    }
    let roots = documents
        .into_iter()
        .map(|document| document.root)
        .filter(|root| !root.is_null());
    let has_aliases = aliases::may_be_in(source.bytes());
    let expanded = |mut root: Node| {
        // Only a JSON patch is a list.
        let expand = if root.items().is_some() {
            aliases::expand_as_json
        } else {
            aliases::expand
        };
        expand(&mut root).map(|()| root)
    };
    roots
        .map(|root| {
            if has_aliases {
                expanded(root)
            } else {
                Ok(root)
            }
        })
        .collect()
}

/// kustomize takes a comment that is JSON for the schema of its field.
fn gives_merge_keys(comment: &Comment) -> bool {
    let text = String::from_utf8_lossy(&comment.span.bytes()[1..]);
    let marks = ["x-kubernetes-patch-strategy", "#/definitions/io.k8s.api."];
    text.trim_start().starts_with("{\"") && marks.iter().any(|mark| text.contains(mark))
}

/// The items of lists come after all the other objects.
pub fn from_documents(documents: Vec<Node>) -> Result<Vec<Resource>> {
    let is_one_list =
        matches!(&documents[..], [only] if matches!(only.text_of("kind"), "List" | "ResourceList"));
    let (mut queue, mut resources) = (VecDeque::from(documents), Vec::new());
    while let Some(mut document) = queue.pop_front() {
        if document.is_blank() {
            continue;
        } else if !document.is_map() {
            return Err(document.expected("a Kubernetes object"));
        }
        let is_list = document.text_of("kind").ends_with("List");
        if let Some(mut items) = is_list.then(|| document.remove("items")).flatten() {
            if !is_one_list {
                write::restyle(&mut items, |_| Style::DoubleQuoted)?;
            }
            queue.extend(items.items_mut()?.iter().cloned());
            continue;
        }
        let resource = Resource::new(document);
        check_names(&resource)?;
        resources.push(resource);
    }
    Ok(resources)
}

pub fn check_names(resource: &Resource) -> Result<()> {
    let id = resource.id();
    let lacking = match id.kind {
        "" => "kind",
        kind if id.name.is_empty() && !kind.ends_with("List") => "metadata.name",
        _ => return Ok(()),
    };
    let Span { source, range } = &resource.node.span;
    Err(Diagnostic::new(format!("this object has no `{lacking}`"))
        .at(source.span(range.start..range.start)))
}

/// The documents in a string of a kustomization, with their positions in that file.
pub fn embedded(text: &str, span: &Span) -> Result<Vec<Node>> {
    let source = Source::generated(
        "the embedded text",
        text.to_owned(),
        Origins::of_data(text.as_bytes(), span),
    );
    let mut roots = documents(&source).map_err(Diagnostic::traced)?;
    for root in &mut roots {
        node::walk(root, &mut |node| {
            node.span = node.span.clone().traced();
            if let Kind::Map(pairs) = &mut node.kind {
                for (key, _) in pairs.iter_mut() {
                    key.span = key.span.clone().traced();
                }
            }
            Ok(())
        })?;
    }
    Ok(roots)
}

/// Some fields hold either a path or objects.
pub fn inline_resources(text: &Spanned<String>) -> Result<Option<Vec<Resource>>> {
    let is_yaml =
        text.contains('\n') || text.contains(": ") || text.starts_with('{') || text.is_empty();
    is_yaml
        .then(|| from_documents(embedded(text, &text.span)?))
        .transpose()
}
