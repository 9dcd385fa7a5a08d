//! For `explain`: lists the merged values, and tags each leaf so that reading it is noticed.

use base::reads::Feed;
use base::{Origin, OriginKind, Origins, Result, Span};
use gotemplate::{List, Map, Text, Value, json};
use stage::{Context, Ledger};

use crate::instance::Instance;

const GLOBAL: &str = "global";

/// To be called once nothing but the templates will read `values`.
pub fn track(root: &Instance, values: &Map, cx: &Context) -> Result<()> {
    let Some(journal) = cx.journal else {
        return Ok(());
    };
    let mut ledger = Ledger {
        tracks_reads: true,
        ..Ledger::default()
    };
    let charts = charts(root, Vec::new());
    for (prefix, instance) in charts.iter().rev() {
        instance
            .files
            .iter()
            .for_each(|document| ledger.add_map(prefix, &document.root, false));
    }
    ledger.add_given(&cx.values);
    let prefixes: Vec<_> = charts.iter().map(|(prefix, _)| prefix.clone()).collect();
    Tagger {
        ledger: &mut ledger,
        prefixes: &prefixes,
    }
    .map(values, &[])?;
    for path in charts
        .iter()
        .flat_map(|(prefix, instance)| read_by_helm(prefix, instance))
    {
        ledger
            .leaves_at(&path)
            .for_each(|(_, leaf)| leaf.tag.mark_read());
    }
    journal.values.borrow_mut().push(ledger);
    Ok(())
}

/// Each chart before its subcharts, with the keys that its values lie under.
fn charts<'i, 'c>(
    instance: &'i Instance<'c>,
    prefix: Vec<String>,
) -> Vec<(Vec<String>, &'i Instance<'c>)> {
    let below = |child: &'i Instance<'c>| {
        charts(
            child,
            [&prefix[..], std::slice::from_ref(&child.name)].concat(),
        )
    };
    [(prefix.clone(), instance)]
        .into_iter()
        .chain(instance.children.iter().flat_map(below))
        .collect()
}

/// Conditions and tags; and globals, which are often meant for charts that are not installed here.
fn read_by_helm(prefix: &[String], instance: &Instance) -> Vec<Vec<String>> {
    let within = |path: &str| {
        prefix
            .iter()
            .cloned()
            .chain(path.split('.').map(Into::into))
            .collect()
    };
    let mut paths = vec![within(GLOBAL)];
    for dependency in instance.chart.metadata.dependencies.iter().flatten() {
        paths.extend(dependency.condition.trim().split(',').map(within));
        paths.extend(
            dependency
                .tags
                .iter()
                .map(|tag| vec!["tags".into(), tag.clone()]),
        );
    }
    paths
}

struct Tagger<'a> {
    ledger: &'a mut Ledger,
    prefixes: &'a [Vec<String>],
}

impl Tagger<'_> {
    fn map(&mut self, map: &Map, path: &[String]) -> Result<()> {
        let mut entries = map.entries();
        entries.sort_by_key(|(key, _)| **key != *GLOBAL.as_bytes());
        for (key, value) in entries {
            let path = [path, &[key.lossy().into_owned()]].concat();
            match &value {
                Value::Map(inner) if !inner.is_empty() => {
                    self.map(inner, &path)?;
                    let feed = Feed::from_iter([self.ledger.add_branch(&path)]);
                    if let Some(mention) = self
                        .ledger
                        .mentions_at(&path)
                        .find_map(|(_, all)| all.last())
                    {
                        map.remove(&key);
                        map.insert(tagged_text(&key, &feed, &mention.span), value);
                    }
                }
                _ => {
                    let (path, span) = (
                        self.inherited(path),
                        key.origins().of(0..0).map(|origin| origin.span),
                    );
                    let text = json::encode(&value, json::Layout::RAW)?.unwrap_or_default();
                    let json = serde_json::from_slice(&text).unwrap_or_default();
                    let feed = Feed::from_iter([self.ledger.add_leaf(&path, json, span)]);
                    let span = self
                        .ledger
                        .mentions
                        .get(&path)
                        .and_then(|all| Some(all.last()?.span.clone()));
                    span.inspect(|span| tag_entry(map, &key, value, &feed, span));
                }
            }
        }
        Ok(())
    }

    /// A subchart's copy of a global is the same leaf as that of the chart that handed it down.
    fn inherited(&self, path: Vec<String>) -> Vec<String> {
        let below = |prefix: &Vec<String>| {
            path.strip_prefix(&prefix[..])
                .filter(|rest| rest.len() > 1 && rest[0] == GLOBAL)
        };
        let global = self.prefixes.iter().find_map(below);
        let outer = self
            .prefixes
            .iter()
            .filter(|prefix| path.starts_with(prefix));
        let mut copies = outer.filter_map(|prefix| Some([&prefix[..], global?].concat()));
        copies
            .find(|copy| self.ledger.leaves.contains_key(copy))
            .unwrap_or_else(|| path.clone())
    }
}

fn tag_entry(map: &Map, key: &Text, value: Value, feed: &Feed, span: &Span) {
    map.remove(key);
    map.insert(tagged_text(key, feed, span), tagged(value, feed, span));
}

fn tagged(value: Value, feed: &Feed, span: &Span) -> Value {
    match value {
        Value::Str(text) => tagged_text(&text, feed, span).into(),
        Value::List(list) if !list.items().is_empty() => List::new(
            list.go_type,
            list.items()
                .iter()
                .map(|item| tagged(item.clone(), feed, span))
                .collect(),
        )
        .into(),
        Value::Map(map) => {
            map.entries()
                .into_iter()
                .for_each(|(key, value)| tag_entry(&map, &key, value, feed, span));
            map.into()
        }
        other => other,
    }
}

fn tagged_text(text: &Text, feed: &Feed, span: &Span) -> Text {
    let own = text.clone().or_origin(Origin {
        kind: OriginKind::Data,
        ..Origin::computed(span.clone())
    });
    text.with_origins(Origins::fed_by(own.origins().clone(), feed))
}
