//! Turns the last stage's output into what its controller applies. Documents keep their text and their comments.

mod metadata;
mod rules;
mod writer;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use base::{Result, Source};
use k8s::{Identity, Object};
use yaml::Node;

use crate::View;
pub use rules::{Applied, DeployRules, Inventory, KubectlRules, Mark, Remark, Verdict};
use writer::{Edit, Writer};

pub struct Deployed {
    pub stream: Source,
    /// How many bytes at the start of the stream hold the Namespaces and the definitions of custom kinds.
    pub prerequisites: usize,
    /// The objects that are applied. Each has its final namespace in its identity, and its node as the stage wrote it.
    pub objects: Vec<Object>,
    pub remarks: Vec<Remark>,
}

/// The order in which kubectl must meet the objects.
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
        edits: Vec<Edit>,
    },
    /// An object that is written anew, after these comments.
    Written {
        comments: Range<usize>,
        node: Node,
        namespace: String,
        marks: Vec<Mark>,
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
            let is_namespaced = k8s::is_namespaced_built_in(&object.id) != Some(false);
            if let Ok(namespace) = rules.namespace_of(&object, is_namespaced) {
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

/// One document of the stream.
struct Document {
    range: Range<usize>,
    /// The range of its root node.
    whole: Range<usize>,
    has_marker: bool,
    is_blank: bool,
    objects: Vec<Object>,
}

pub fn deployed(stream: Source, rules: &dyn DeployRules, view: &View) -> Result<Deployed> {
    let documents = read_documents(&stream, rules)?;
    let all = documents.iter().flat_map(|document| &document.objects);
    let mut deployment = Deployment {
        rules,
        scopes: Scopes {
            known: all
                .filter_map(|object| k8s::defined_kind(&object.node))
                .collect(),
            view,
        },
        seen: HashSet::new(),
        pieces: Vec::new(),
        objects: Vec::new(),
        remarks: Vec::new(),
        is_changed: false,
    };
    // Going from the end, the first copy of an object to be met is the one that counts.
    for document in documents.into_iter().rev() {
        deployment.add_document(document)?;
    }
    deployment.finish(stream)
}

fn read_documents(stream: &Source, rules: &dyn DeployRules) -> Result<Vec<Document>> {
    let mut documents = Vec::new();
    for (document, range) in yaml::parse_with_ranges(stream)? {
        documents.push(Document {
            range,
            whole: document.root.span.range.clone(),
            has_marker: document.marker.is_some(),
            is_blank: document.root.is_null(),
            objects: rules
                .objects_in(document.root)?
                .into_iter()
                .map(object_of)
                .collect(),
        });
    }
    Ok(documents)
}

/// Gathers what the rules make of a stream, from its last object to its first.
struct Deployment<'a> {
    rules: &'a dyn DeployRules,
    scopes: Scopes<'a>,
    seen: HashSet<Identity>,
    pieces: Vec<(Rank, Piece)>,
    objects: Vec<Object>,
    remarks: Vec<Remark>,
    /// Whether any object was edited or left out. Otherwise the stream may be kept as it is.
    is_changed: bool,
}

impl Deployment<'_> {
    fn add_document(&mut self, mut document: Document) -> Result<()> {
        if document.objects.is_empty() {
            if document.is_blank {
                self.pieces.push((Rank::Other, document.copied(Vec::new())));
            } else {
                // An empty list is dropped, since kubectl may not take it for one.
                self.is_changed = true;
            }
        }
        while let Some(object) = document.objects.pop() {
            self.add_object(object, &document)?;
        }
        Ok(())
    }

    fn add_object(&mut self, mut object: Object, document: &Document) -> Result<()> {
        let rules = self.rules;
        let mut verdict = rules.verdict(&object);
        // What is no object is left for kubectl to refuse.
        let is_object =
            !object.id.kind.is_empty() && object.node.get("metadata").is_some_and(Node::is_map);
        let mut placed = object.id.clone();
        if is_object && (verdict.is_applied() || rules.keeps_last_copy()) {
            placed.namespace = rules.namespace_of(&object, self.scopes.is_namespaced(&object))?;
        }
        if rules.keeps_last_copy() && !placed.name.is_empty() && !self.seen.insert(placed.clone()) {
            verdict = replaced(&placed);
        }
        let is_applied = verdict.is_applied();
        if let Verdict::ApplyWith(remark) | Verdict::OmitWith(remark) = verdict {
            self.remarks.push(remark);
        }
        if !is_applied {
            self.is_changed = true;
            return Ok(());
        }

        let marks = rules.marks(&object, &placed.namespace)?;
        let piece = document.piece_for(&object, &placed.namespace, marks);
        self.is_changed |= !matches!(&piece, Piece::Copied { edits, .. } if edits.is_empty());
        let rank = if rules.keeps_order() {
            Rank::Other
        } else {
            rank_of(&placed)
        };
        self.pieces.push((rank, piece));
        object.id = placed;
        self.objects.push(object);
        Ok(())
    }

    fn finish(mut self, mut stream: Source) -> Result<Deployed> {
        self.objects.reverse();
        self.pieces.reverse();
        let mut prerequisites = 0;
        if self.is_changed || self.pieces.iter().any(|(rank, _)| *rank != Rank::Other) {
            self.pieces.sort_by_key(|(rank, _)| *rank);
            let mut writer = Writer::new(&stream);
            for (rank, piece) in self.pieces {
                piece.write_to(&mut writer)?;
                if rank != Rank::Other {
                    prerequisites = writer.len();
                }
            }
            stream = writer.finish();
        }
        Ok(Deployed {
            stream,
            prerequisites,
            objects: self.objects,
            remarks: self.remarks,
        })
    }
}

impl Piece {
    fn write_to(self, writer: &mut Writer) -> Result<()> {
        match self {
            Self::Copied {
                range,
                has_marker,
                edits,
            } => writer.copy(range, has_marker, edits),
            Self::Written {
                comments,
                node,
                namespace,
                marks,
            } => writer.write(comments, &node, &namespace, marks)?,
        }
        Ok(())
    }
}

impl Document {
    fn copied(&self, edits: Vec<Edit>) -> Piece {
        Piece::Copied {
            range: self.range.clone(),
            has_marker: self.has_marker,
            edits,
        }
    }

    /// The object's own text is edited, unless it is an item of a list or too unusual.
    fn piece_for(&self, object: &Object, namespace: &str, marks: Vec<Mark>) -> Piece {
        let is_whole = object.node.span.range == self.whole;
        let moved_to = Some(namespace).filter(|namespace| *namespace != object.id.namespace);
        if is_whole && let Some(edits) = metadata::edits(&object.node, moved_to, &marks) {
            return self.copied(edits);
        }
        let comments_end = if is_whole {
            self.whole.start
        } else {
            self.range.start
        };
        Piece::Written {
            comments: self.range.start..comments_end,
            node: object.node.clone(),
            namespace: namespace.into(),
            marks,
        }
    }
}

fn replaced(id: &Identity) -> Verdict {
    Verdict::OmitWith(Remark {
        is_warning: true,
        heading: "these are rendered more than once, and only the last copy is applied",
        item: id.to_string(),
    })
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
