//! Compares two versions of one object.

use std::collections::HashSet;

use k8s::Field;
use serde_json::{Map, Value};

use crate::lists::{self, BY_NAME};
use crate::{Base, FieldChange, Object, Path, Step, stored, text};

struct Comparison {
    /// Whether the earlier object is what an API server made of one.
    is_stored: bool,
    path: Path,
    changes: Vec<FieldChange>,
}

pub fn compare(before: &Object, after: &Object, base: Base) -> Vec<FieldChange> {
    let version = after.api_version.rsplit('/').next().unwrap_or_default();
    // Any other kind has the metadata of a ConfigMap.
    let schema = k8s::schema_of(&after.id.group, version, &after.id.kind).or(k8s::schema_of(
        "",
        "v1",
        "ConfigMap",
    ));
    let mut comparison = Comparison {
        is_stored: base == Base::Cluster,
        path: Path::default(),
        changes: Vec::new(),
    };
    comparison.values(Some(&before.content), Some(&after.content), schema);
    let is_left_empty = |name: &&str| after.content[name].as_array().is_some_and(Vec::is_empty);
    if let Some(name) =
        stored::filled_list(after).filter(|name| base == Base::Cluster && is_left_empty(name))
    {
        comparison
            .changes
            .retain(|change| change.path.0.first() != Some(&Step::Key(name.into())));
    }
    comparison.changes
}

/// The changes at or below the places that `field` names, or all of them. Of a new object, only such places count.
pub fn changes_at(
    before: Option<&Object>,
    after: &Object,
    field: Option<&Path>,
) -> Vec<FieldChange> {
    let Some(field) = field else {
        return before
            .map(|old| compare(old, after, Base::Rendered))
            .unwrap_or_default();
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
    let mut comparison = Comparison {
        is_stored: false,
        path: Path::default(),
        changes: Vec::new(),
    };
    for place in places {
        let [old, new] = [old, new].map(|root| place.find(root).first()?.get(root));
        comparison.path = place;
        comparison.values(old.filter(|_| before.is_some()), new, None);
    }
    comparison.changes
}

impl Comparison {
    fn values(&mut self, before: Option<&Value>, after: Option<&Value>, schema: Option<Field>) {
        match (before, after) {
            _ if before == after => {}
            (_, Some(new)) if self.is_stored && stored::is_same(&self.path, before, new) => {}
            (Some(Value::Object(old)), Some(Value::Object(new))) => self.maps(old, new, schema),
            (Some(Value::Array(old)), Some(Value::Array(new))) => self.lists(old, new, schema),
            _ => self.changes.push(self.change(before, after)),
        }
    }

    fn inside(&mut self, (step, before, after): lists::Pair, schema: Option<Field>) {
        self.path.0.push(step);
        self.values(before, after, schema);
        self.path.0.pop();
    }

    fn maps(
        &mut self,
        before: &Map<String, Value>,
        after: &Map<String, Value>,
        schema: Option<Field>,
    ) {
        let is_stored = self.is_stored;
        for key in after.keys().chain(
            before
                .keys()
                .filter(|key| !is_stored && !after.contains_key(*key)),
        ) {
            self.inside(
                (Step::Key(key.clone()), before.get(key), after.get(key)),
                schema.and_then(|it| it.field(key)),
            );
        }
    }

    /// Kubernetes merges a list that has merge keys, so a cluster may hold items of others in it. Any
    /// other list is replaced whole, and its order counts, even where its items are told apart by name.
    fn lists(&mut self, before: &[Value], after: &[Value], schema: Option<Field>) {
        let merge_keys = schema.and_then(|field| field.keys);
        let keys = |items| lists::keys_of(items, merge_keys.unwrap_or(BY_NAME));
        let mut pairs = match keys(before).zip(keys(after)) {
            _ if merge_keys == Some(&[]) => lists::pair_as_set(before, after),
            Some((old, new)) => {
                if merge_keys.is_none() || self.is_run_in_order(after) {
                    self.order(&old, &new);
                }
                lists::pair_by_keys((&old, before), (&new, after))
            }
            None => lists::pair_by_content(before, after),
        };
        pairs.retain(|(_, _, new)| new.is_some() || !self.is_stored || merge_keys.is_none());
        pairs.into_iter().for_each(|pair| self.inside(pair, schema));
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
