//! A stage's merged values, leaf by leaf, with who set each. A list is one leaf.

use std::collections::BTreeMap;

use base::Span;
use base::reads::Tag;
use serde_json::Value;
use yaml::{Node, Preset};

use crate::{Key, Values};

#[derive(Default)]
pub struct Ledger {
    /// Whether the stage marks the tags of the leaves that it reads.
    pub tracks_reads: bool,
    pub leaves: BTreeMap<Vec<String>, Leaf>,
    /// The maps above the leaves.
    pub branches: BTreeMap<Vec<String>, Tag>,
    /// By path; of several, the last one counts.
    pub mentions: BTreeMap<Vec<String>, Vec<Mention>>,
}

pub struct Leaf {
    pub value: Value,
    pub tag: Tag,
}

/// One place that gives a value.
pub struct Mention {
    pub value: Value,
    pub span: Span,
    /// By the user, and not by the chart or the templates.
    pub is_given: bool,
    /// Whether it has a YAML anchor, and so may be there only for its aliases.
    pub is_anchored: bool,
}

impl Ledger {
    /// Of values that are merged as [`Context::merged_values`](crate::Context::merged_values) does it.
    pub(crate) fn of_merged(given: &[Values], merged: &Value) -> Self {
        let mut ledger = Self::default();
        ledger.add_given(given);
        ledger.add_leaves(&mut Vec::new(), merged);
        ledger
    }

    /// What cannot be read is skipped, since the stage reports it.
    pub fn add_given(&mut self, given: &[Values]) {
        for (at, values) in given.iter().enumerate() {
            match values {
                Values::File(file) => {
                    let documents = yaml::parse(file).unwrap_or_default();
                    for document in documents.iter() {
                        self.add_map(&[], &document.root, true);
                    }
                }
                Values::Assignment(set) => {
                    let name = |key: &Key| {
                        if let Key::Name(name) = key {
                            Some(name.clone())
                        } else {
                            None
                        }
                    };
                    self.add(
                        set.path.iter().map_while(name).collect(),
                        set.value.to_json(),
                        set.span.clone(),
                        true,
                    );
                }
                // Flux merges them in more than once, and the last time counts.
                Values::Inline(_)
                    if given[at + 1..]
                        .iter()
                        .any(|later| matches!(later, Values::Inline(_))) => {}
                Values::Inline(map) => self.add_map(&[], map, true),
                Values::Folder(_) => {}
            }
        }
    }

    /// `map` lies at `path` in the values.
    pub fn add_map(&mut self, path: &[String], map: &Node, is_given: bool) {
        self.add_entries(path, map, is_given, false);
    }

    fn add_entries(&mut self, path: &[String], map: &Node, is_given: bool, is_anchored: bool) {
        for (key, node) in map.entries().unwrap_or_default() {
            let Ok(name) = key.key(&Preset::KUBERNETES) else {
                continue;
            };
            let (path, is_anchored) = (
                [path, &[name.into_owned()]].concat(),
                is_anchored || node.anchor.is_some(),
            );
            if node.is_map() && node.entries().is_ok_and(|entries| !entries.is_empty()) {
                self.add_entries(&path, node, is_given, is_anchored);
            } else if let Ok(value) = yaml::to_json(node, &Preset::KUBERNETES) {
                self.mention(
                    path,
                    Mention {
                        value,
                        span: key.span.clone(),
                        is_given,
                        is_anchored,
                    },
                );
            }
        }
    }

    pub fn add(&mut self, path: Vec<String>, value: Value, span: Span, is_given: bool) {
        self.mention(
            path,
            Mention {
                value,
                span,
                is_given,
                is_anchored: false,
            },
        );
    }

    /// kustomize gives a chart its own values once more. They stay defaults.
    fn mention(&mut self, path: Vec<String>, mention: Mention) {
        let (earlier, place) = (
            self.mentions.entry(path).or_default(),
            mention.span.clone().traced(),
        );
        let is_repeated = earlier.last().is_some_and(|last| {
            last.span.source.name() == place.source.name()
                && !last.is_given
                && last.value == mention.value
        });
        earlier.extend((!is_repeated).then_some(mention));
    }

    /// Enters a leaf of the result. `span` is taken for its default, if nothing mentions it.
    pub fn add_leaf(&mut self, path: &[String], value: Value, span: Option<Span>) -> Tag {
        if let Some(span) = span.filter(|_| !self.mentions.contains_key(path)) {
            self.add(path.into(), value.clone(), span, false);
        }
        self.leaves
            .entry(path.into())
            .or_insert(Leaf {
                value,
                tag: Tag::default(),
            })
            .tag
            .clone()
    }

    pub fn add_branch(&mut self, path: &[String]) -> Tag {
        self.branches.entry(path.into()).or_default().clone()
    }

    fn add_leaves(&mut self, path: &mut Vec<String>, map: &Value) {
        for (key, value) in map.as_object().into_iter().flatten() {
            path.push(key.clone());
            match value {
                Value::Object(entries) if !entries.is_empty() => self.add_leaves(path, value),
                _ => _ = self.add_leaf(path, value.clone(), None),
            }
            path.pop();
        }
    }

    /// The leaves at or below a path.
    pub fn leaves_at<'a>(
        &'a self,
        path: &'a [String],
    ) -> impl Iterator<Item = (&'a Vec<String>, &'a Leaf)> {
        self.leaves
            .range(path.to_vec()..)
            .take_while(move |(inner, _)| inner.starts_with(path))
    }

    /// The mentions at or below a path.
    pub fn mentions_at<'a>(
        &'a self,
        path: &'a [String],
    ) -> impl Iterator<Item = (&'a Vec<String>, &'a Vec<Mention>)> {
        self.mentions
            .range(path.to_vec()..)
            .take_while(move |(inner, _)| inner.starts_with(path))
    }
}
