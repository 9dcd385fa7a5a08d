//! Compares two versions of one object.

use std::collections::HashSet;

use k8s::Field;
use manifest::items::{self, BY_NAME};
use manifest::{Manifest, Path, Step};
use serde_json::{Map, Value};

use crate::applied::{Applied, Record};
use crate::{FieldChange, lists, stored, text};

#[derive(Default)]
struct Comparison {
    /// Whether the earlier object is what an API server made of one.
    is_stored: bool,
    path: Path,
    changes: Vec<FieldChange>,
}

pub fn compare(before: &Manifest, after: &Manifest) -> Vec<FieldChange> {
    let mut comparison = Comparison::default();
    comparison.values(
        Some(&before.content),
        Some(&after.content),
        schema_of(after),
        None,
    );
    comparison.changes
}

/// A field that only the live object has counts if `record` says that it was applied.
pub fn compare_with_live(
    live: &Manifest,
    record: Option<&Record>,
    after: &Manifest,
) -> Vec<FieldChange> {
    let mut comparison = Comparison {
        is_stored: true,
        ..Comparison::default()
    };
    comparison.values(
        Some(&live.content),
        Some(&after.content),
        schema_of(after),
        record.map(Record::root),
    );
    if let Some(name) = stored::filled_list(after)
        && after.content[name].as_array().is_some_and(Vec::is_empty)
    {
        let filled = Step::Key(name.into());
        comparison
            .changes
            .retain(|change| change.path.0.first() != Some(&filled));
    }
    comparison.changes
}

/// A kind without a known schema has the metadata of a ConfigMap.
fn schema_of(object: &Manifest) -> Option<Field> {
    let version = object.api_version.rsplit('/').next().unwrap_or_default();
    k8s::schema_of(&object.id.group, version, &object.id.kind).or(k8s::schema_of(
        "",
        "v1",
        "ConfigMap",
    ))
}

/// The changes at or below the places that `field` names, or all of them. Of a new object, only such places count.
pub fn changes_at(
    before: Option<&Manifest>,
    after: &Manifest,
    field: Option<&Path>,
) -> Vec<FieldChange> {
    let Some(field) = field else {
        return before.map(|old| compare(old, after)).unwrap_or_default();
    };
    let (old, new) = (
        before.map_or(&Value::Null, |old| &old.content),
        &after.content,
    );
    let mut places = Vec::new();
    for (root, path) in [new, old]
        .into_iter()
        .flat_map(|root| field.find(root).into_iter().map(move |it| (root, it)))
    {
        places.extend(Some(path.by_names(root)).filter(|named| !places.contains(named)));
    }
    let mut comparison = Comparison::default();
    for place in places {
        let [old, new] = [old, new].map(|root| place.find(root).first()?.get(root));
        comparison.path = place;
        comparison.values(before.and(old), new, None, None);
    }
    comparison.changes
}

impl Comparison {
    fn values(
        &mut self,
        before: Option<&Value>,
        after: Option<&Value>,
        schema: Option<Field>,
        applied: Option<Applied>,
    ) {
        match (before, after) {
            _ if before == after => {}
            (_, Some(new)) if self.is_stored && stored::is_same(&self.path, before, new) => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                self.maps(old, new, schema, applied)
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) => {
                self.lists(old, new, schema, applied)
            }
            _ => self.changes.push(self.change(before, after)),
        }
    }

    fn inside(
        &mut self,
        (step, before, after): lists::Pair,
        schema: Option<Field>,
        applied: Option<Applied>,
    ) {
        self.path.0.push(step);
        self.values(before, after, schema, applied);
        self.path.0.pop();
    }

    /// Reports the applied part of a live value that the render no longer has.
    fn dropped(&mut self, step: Step, part: Option<Value>) {
        if let Some(part) = part {
            self.inside((step, Some(&part), None), None, None);
        }
    }

    fn maps(
        &mut self,
        before: &Map<String, Value>,
        after: &Map<String, Value>,
        schema: Option<Field>,
        applied: Option<Applied>,
    ) {
        for (key, new) in after {
            self.inside(
                (Step::Key(key.clone()), before.get(key), Some(new)),
                schema.and_then(|schema| schema.field(key)),
                applied.and_then(|applied| applied.field(key)),
            );
        }
        for (key, old) in before {
            if after.contains_key(key) {
                continue;
            }
            let step = Step::Key(key.clone());
            if self.is_stored {
                self.dropped(
                    step,
                    applied.and_then(|applied| applied.part_of_field(key, old)),
                );
            } else {
                self.inside((step, Some(old), None), None, None);
            }
        }
    }

    /// Kubernetes merges a list that has merge keys, so a cluster may hold items of others in it. Any
    /// other list is replaced whole, and its order counts, even where its items are told apart by name.
    fn lists(
        &mut self,
        before: &[Value],
        after: &[Value],
        schema: Option<Field>,
        applied: Option<Applied>,
    ) {
        let merge_keys = schema.and_then(|field| field.keys);
        let keys = |list| items::keys_of(list, merge_keys.unwrap_or(BY_NAME));
        let pairs = match keys(before).zip(keys(after)) {
            _ if merge_keys == Some(&[]) => lists::pair_as_set(before, after),
            Some((old, new)) => {
                if merge_keys.is_none() || self.is_run_in_order(after) {
                    self.order(&old, &new);
                }
                lists::pair_by_keys((&old, before), (&new, after))
            }
            None => lists::pair_by_content(before, after),
        };
        for (step, old, new) in pairs {
            let item = applied
                .zip(old)
                .and_then(|(applied, old)| applied.item(before, old, &step));
            if new.is_none() && self.is_stored && merge_keys.is_some() {
                self.dropped(
                    step,
                    item.zip(old).and_then(|(item, old)| item.part_of(old)),
                );
            } else {
                self.inside((step, old, new), schema, item);
            }
        }
    }

    /// Init containers run one by one, and `$(NAME)` sees only the variables before it.
    fn is_run_in_order(&self, items: &[Value]) -> bool {
        let refers = |item: &Value| {
            item["value"]
                .as_str()
                .is_some_and(|text| text.contains("$("))
        };
        matches!(self.path.0.last(), Some(Step::Key(key)) if key == "initContainers")
            || items.iter().any(refers)
    }

    fn order(&mut self, before: &[Step], after: &[Step]) {
        let shared = |keys: &[Step], others: &[Step]| -> Value {
            let others: HashSet<_> = others.iter().collect();
            let name = |key: &Step| {
                if let Step::Where(fields) = key {
                    Some(fields.first()?.1.clone())
                } else {
                    None
                }
            };
            keys.iter()
                .filter(|key| others.contains(key))
                .filter_map(name)
                .collect()
        };
        let (old, new) = (shared(before, after), shared(after, before));
        if old != new {
            self.changes.push(FieldChange {
                is_reordering: true,
                ..self.change(Some(&old), Some(&new))
            });
        }
    }

    fn change(&self, before: Option<&Value>, after: Option<&Value>) -> FieldChange {
        let texts = before
            .and_then(Value::as_str)
            .zip(after.and_then(Value::as_str));
        let files =
            texts.filter(|(old, new)| [old, new].iter().any(|text| text.trim_end().contains('\n')));
        let lines = files
            .map(|(old, new)| text::compare(old, new))
            .unwrap_or_default();
        let (before, after) = (before.cloned(), after.cloned());
        FieldChange {
            path: self.path.clone(),
            before,
            after,
            is_reordering: false,
            lines,
        }
    }
}
