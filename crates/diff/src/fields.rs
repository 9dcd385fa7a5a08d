//! Compares two versions of one object.

use std::collections::HashSet;

use k8s::{Field, Identity};
use manifest::items::{self, BY_NAME};
use manifest::{Manifest, Path, Places, Step};
use serde_json::{Map, Value};

use crate::applied::{Applied, IsDefault, Record};
use crate::{FieldChange, Object, lists, stored, text};

#[derive(Default)]
struct Comparison<'a> {
    /// This is set if the earlier object is what an API server made of one.
    live: Option<Live<'a>>,
    path: Path,
    changes: Vec<FieldChange>,
}

#[derive(Clone, Copy)]
struct Live<'a> {
    id: &'a Identity,
    is_default: IsDefault<'a>,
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
    live: &Object,
    record: Option<&Record>,
    after: &Manifest,
) -> Vec<FieldChange> {
    // Without its definition, a custom kind's default shows as removed. That is better than a hidden change.
    let is_default = |key: &str, value: &Value| match &live.defaulted_keys {
        Some(keys) => keys.contains(key),
        None => stored::is_default(&after.id, key, value),
    };
    let mut comparison = Comparison {
        live: Some(Live {
            id: &after.id,
            is_default: &is_default,
        }),
        ..Comparison::default()
    };
    comparison.values(
        Some(&live.manifest.content),
        Some(&stored::with_derived_limits(after)),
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
    let old = before.map_or(&Value::Null, |old| &old.content);
    let new = &after.content;
    let mut places = Vec::new();
    let mut seen = HashSet::new();
    let [mut in_old, mut in_new] = [old, new].map(Places::new);
    for (root, in_root) in [(new, &mut in_new), (old, &mut in_old)] {
        for path in field.find(root) {
            let named = in_root.by_names(&path);
            if seen.insert(named.clone()) {
                places.push(named);
            }
        }
    }
    let mut comparison = Comparison::default();
    for place in places {
        let old = in_old.by_indexes(&place).and_then(|path| path.get(old));
        let new = in_new.by_indexes(&place).and_then(|path| path.get(new));
        comparison.path = place;
        comparison.values(before.and(old), new, None, None);
    }
    comparison.changes
}

impl<'a> Comparison<'a> {
    fn values(
        &mut self,
        before: Option<&Value>,
        after: Option<&Value>,
        schema: Option<Field>,
        applied: Option<Applied<'a>>,
    ) {
        match (before, after) {
            _ if before == after => {}
            (_, Some(new))
                if self
                    .live
                    .is_some_and(|live| stored::is_same(live.id, &self.path, before, new)) => {}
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
        applied: Option<Applied<'a>>,
    ) {
        self.path.0.push(step);
        self.values(before, after, schema, applied);
        self.path.0.pop();
    }

    /// The record says nothing of what an atomic list or map held. All but the defaults was applied.
    fn owned_whole(&self, applied: Option<Applied<'a>>) -> Option<Applied<'a>> {
        match (applied?, self.live.map(|live| live.is_default)) {
            (applied, Some(is_default)) if applied.names_no_part() => {
                Some(Applied::WholeButDefaults(is_default))
            }
            (applied, _) => Some(applied),
        }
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
        applied: Option<Applied<'a>>,
    ) {
        let applied = if after.is_empty() {
            applied
        } else {
            self.owned_whole(applied)
        };
        for (key, new) in after {
            let old = before.get(key);
            self.inside(
                (Step::Key(key.clone()), old, Some(new)),
                schema.and_then(|schema| schema.field(key)),
                old.and_then(|old| applied?.field(key, old)),
            );
        }
        for (key, old) in before {
            if after.contains_key(key) {
                continue;
            }
            let step = Step::Key(key.clone());
            if let Some(live) = self.live {
                let part = applied.and_then(|applied| applied.part_of_field(live.id, key, old));
                self.dropped(step, part);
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
        applied: Option<Applied<'a>>,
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
        let applied = match merge_keys {
            Some(_) => applied,
            None => self.owned_whole(applied),
        };
        for (step, old, new) in pairs {
            let item = applied
                .zip(old)
                .and_then(|(applied, old)| applied.item(before, old, &step));
            if let Some(live) = self.live
                && new.is_none()
                && merge_keys.is_some()
            {
                let part = item
                    .zip(old)
                    .and_then(|(item, old)| item.part_of(live.id, old));
                self.dropped(step, part);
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
        let old = shared(before, after);
        let new = shared(after, before);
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
        FieldChange {
            path: self.path.clone(),
            before: before.cloned(),
            after: after.cloned(),
            is_reordering: false,
            lines,
        }
    }
}
