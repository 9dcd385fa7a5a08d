//! Turns the last stage's output into what its controller applies. Documents keep their text and their comments.

mod namespace;
mod rules;
mod writer;

use std::collections::HashMap;
use std::ops::Range;

use base::{Result, Source};
use k8s::{Identity, Object};
use yaml::Node;

use crate::View;
pub use rules::{Applied, DeployRules, Inventory, KubectlRules, Remark, Verdict};
use writer::{Edit, Writer};

pub struct Deployed {
    pub stream: Source,
    /// How many bytes at the start of the stream hold the Namespaces and the definitions of custom kinds.
    pub prerequisites: usize,
    /// The objects that are applied. Each has its final namespace in its identity, and its node as the stage wrote it.
    pub objects: Vec<Object>,
    pub remarks: Vec<Remark>,
}

/// The order in which kubectl must meet them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Namespace,
    Definition,
    Other,
}

enum Piece {
    /// A whole document of the stream.
    Copied {
        range: Range<usize>,
        has_marker: bool,
        edit: Option<Edit>,
    },
    /// An object that is written anew, after these comments.
    Written {
        comments: Range<usize>,
        node: Node,
        namespace: String,
    },
}

/// The output as it is, with the objects in it.
pub fn undeployed(
    stream: Source,
    rules: &dyn DeployRules,
    needs_objects: bool,
) -> Result<Deployed> {
    let mut objects = Vec::new();
    if needs_objects {
        for mut object in manifest::nodes(&stream)?.into_iter().map(object_of) {
            if let Ok(namespace) = rules.namespace_of(
                &object,
                k8s::is_namespaced_built_in(&object.id) != Some(false),
            ) {
                object.id.namespace = namespace;
            }
            objects.push(object);
        }
    }
    Ok(Deployed {
        stream,
        prerequisites: 0,
        objects,
        remarks: Vec::new(),
    })
}

pub fn deployed(stream: Source, rules: &dyn DeployRules, view: &View) -> Result<Deployed> {
    let mut documents = Vec::new();
    for (document, range) in yaml::parse_with_ranges(&stream)? {
        let whole = document.root.span.range.clone();
        let objects: Vec<_> = k8s::flatten_lists(document.root)
            .into_iter()
            .map(object_of)
            .collect();
        documents.push((range, whole, document.marker.is_some(), objects));
    }
    let all = documents.iter().flat_map(|(.., objects)| objects);
    let mut scopes = Scopes {
        known: all
            .filter_map(|object| k8s::defined_kind(&object.node))
            .collect(),
        view,
    };

    let mut result = Deployed {
        stream: stream.clone(),
        prerequisites: 0,
        objects: Vec::new(),
        remarks: Vec::new(),
    };
    let mut pieces = Vec::new();
    let mut is_changed = false;
    for (range, whole, has_marker, objects) in documents {
        if objects.is_empty() {
            pieces.push((
                Rank::Other,
                Piece::Copied {
                    range: range.clone(),
                    has_marker,
                    edit: None,
                },
            ));
        }
        for mut object in objects {
            if !result.admits(rules.verdict(&object)) {
                is_changed = true;
                continue;
            }
            // What is no object is left for kubectl to refuse.
            let is_object =
                !object.id.kind.is_empty() && object.node.get("metadata").is_some_and(Node::is_map);
            let namespace = match is_object {
                true => rules.namespace_of(&object, scopes.is_namespaced(&object))?,
                false => object.id.namespace.clone(),
            };
            let is_document = object.node.span.range == whole;
            let is_moved = namespace != object.id.namespace;
            let edit = if is_document && is_moved {
                namespace::edit(&object.node, &namespace)
            } else {
                None
            };
            let piece = if is_document && (edit.is_some() || !is_moved) {
                Piece::Copied {
                    range: range.clone(),
                    has_marker,
                    edit,
                }
            } else {
                let comments = range.start..if is_document {
                    whole.start
                } else {
                    range.start
                };
                Piece::Written {
                    comments,
                    node: object.node.clone(),
                    namespace: namespace.clone(),
                }
            };
            is_changed |= is_moved || !is_document;
            pieces.push((
                if rules.keeps_order() {
                    Rank::Other
                } else {
                    rank_of(&object.id)
                },
                piece,
            ));
            object.id.namespace = namespace;
            result.objects.push(object);
        }
    }
    if is_changed || pieces.iter().any(|(rank, _)| *rank != Rank::Other) {
        pieces.sort_by_key(|(rank, _)| *rank);
        let mut writer = Writer::new(&stream);
        for (rank, piece) in pieces {
            match piece {
                Piece::Copied {
                    range,
                    has_marker,
                    edit,
                } => writer.copy(range, has_marker, edit),
                Piece::Written {
                    comments,
                    node,
                    namespace,
                } => writer.write(comments, &node, &namespace)?,
            }
            if rank != Rank::Other {
                result.prerequisites = writer.len();
            }
        }
        result.stream = writer.finish();
    }
    Ok(result)
}

impl Deployed {
    fn admits(&mut self, verdict: Verdict) -> bool {
        let is_applied = matches!(verdict, Verdict::Apply | Verdict::ApplyWith(_));
        if let Verdict::ApplyWith(remark) | Verdict::OmitWith(remark) = verdict {
            self.remarks.push(remark);
        }
        is_applied
    }
}

struct Scopes<'a> {
    /// Whether each custom kind has namespaces.
    known: HashMap<Identity, bool>,
    view: &'a View,
}

impl Scopes<'_> {
    /// A custom kind without a known definition counts as namespaced, which an API server forgives.
    fn is_namespaced(&mut self, object: &Object) -> bool {
        if let Some(is_namespaced) = k8s::is_namespaced_built_in(&object.id) {
            return is_namespaced;
        }
        let view = self.view;
        *self
            .known
            .entry(object.id.only_kind())
            .or_insert_with_key(|kind| {
                let is_cluster_kind = view.catalog().is_cluster_kind(kind);
                view.note(|record| record.scopes.push((kind.clone(), is_cluster_kind)));
                let may_ask =
                    view.config().as_deployed == Some(true) || view.config().is_from_cluster();
                let of_cluster = || {
                    view.ask_cluster(|cluster| {
                        cluster.is_namespaced(&object.api_version, &kind.kind)
                    })
                };
                !is_cluster_kind && (!may_ask || of_cluster().unwrap_or(true))
            })
    }
}

fn rank_of(id: &Identity) -> Rank {
    match (id.group.as_str(), id.kind.as_str()) {
        ("", "Namespace") => Rank::Namespace,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => Rank::Definition,
        _ => Rank::Other,
    }
}

fn object_of(node: Node) -> Object {
    Object {
        api_version: node.text_at(&["apiVersion"]).into(),
        id: manifest::identity(&node),
        node,
    }
}
