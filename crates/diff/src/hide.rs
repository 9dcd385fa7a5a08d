//! Hides secrets in a finished report: the data of Secrets by position, and known values wherever they stand.

use std::collections::HashSet;

use k8s::Identity;
use serde_json::Value;

use crate::{Base, Change, FieldChange, Path, Report, Sign, Step};

pub const HIDDEN: &str = "***";
/// Annotations in which a tool keeps a copy of the whole object.
const COPIES: [&str; 2] = [
    "kubectl.kubernetes.io/last-applied-configuration",
    "kapp.k14s.io/original",
];

/// Hides the known secrets in a text, and keeps its line feeds.
type Mask<'a> = &'a dyn Fn(&str) -> String;

impl Report {
    pub fn hide_secrets(&mut self, mask: Mask) {
        for object in &mut self.objects {
            match &mut object.change {
                Change::Removed => {}
                Change::Added(content) => _ = hide_in(content, &object.id, &Path::default(), mask),
                Change::Changed(fields) => hide_fields(fields, &object.id, self.base, mask),
            }
            for text in [&mut object.id.name, &mut object.id.namespace] {
                *text = mask(text);
            }
        }
        for image in &mut self.images {
            let shown = image.after.as_deref().map(mask);
            let is_unknown = self.base != Base::Rendered && shown != image.after;
            image.before = image
                .before
                .as_deref()
                .map(|old| if is_unknown { HIDDEN.into() } else { mask(old) });
            image.after = shown;
        }
    }
}

/// For two versions of an object that this run has rendered.
pub fn hide_changes(fields: &mut [FieldChange], id: &Identity, mask: Mask) {
    hide_fields(fields, id, Base::Rendered, mask);
}

/// A saved render and a cluster hold secrets that this run never saw. What a secret replaces is taken for one.
fn hide_fields(fields: &mut [FieldChange], id: &Identity, base: Base, mask: Mask) {
    // An item that is told only by its place may have been any other item of its list.
    let place = |path: &Path| -> Vec<Step> {
        path.0
            .iter()
            .take_while(|step| !matches!(step, Step::Index(_)))
            .cloned()
            .collect()
    };
    let mut replaced = HashSet::new();
    for field in &mut *fields {
        if is_secret_field(id, &field.path) {
            field.lines.clear();
        }
        field
            .before
            .iter_mut()
            .for_each(|old| _ = hide_in(old, id, &field.path, mask));
        if field
            .after
            .as_mut()
            .is_some_and(|new| hide_in(new, id, &field.path, mask))
            && base != Base::Rendered
        {
            replaced.insert(place(&field.path));
        }
    }
    for field in fields {
        match &mut field.before {
            _ if !replaced.contains(&place(&field.path)) => {}
            Some(Value::String(old)) if !field.lines.is_empty() => {
                let removed = field.lines.iter().filter(|line| line.sign == Sign::Removed);
                let removed: HashSet<_> = removed.map(|line| line.index).collect();
                let lines = old
                    .split('\n')
                    .enumerate()
                    .map(|(at, line)| if removed.contains(&at) { HIDDEN } else { line });
                *old = lines.collect::<Vec<_>>().join("\n");
            }
            old => old.iter_mut().for_each(hide_all),
        }
        field.path = field.path.masked(mask);
    }
}

impl Path {
    pub fn masked(&self, mask: Mask) -> Self {
        let step = |step: &Step| match step {
            Step::Key(key) => Step::Key(mask(key)),
            Step::Where(fields) => Step::Where(
                fields
                    .iter()
                    .map(|(key, text)| (key.clone(), mask(text)))
                    .collect(),
            ),
            other => other.clone(),
        };
        Self(self.0.iter().map(step).collect())
    }
}

/// Whether all values at or below this field are hidden for where they stand.
pub fn is_secret_field(id: &Identity, path: &Path) -> bool {
    id.is_secret()
        && match &path.0[..] {
            [Step::Key(top), ..] if top == "data" || top == "stringData" => true,
            [_, _, Step::Key(annotation), ..] => COPIES.contains(&annotation.as_str()),
            _ => false,
        }
}

/// `value` stands at `path` in the object `id`. True if anything was hidden.
pub fn hide_in(value: &mut Value, id: &Identity, path: &Path, mask: Mask) -> bool {
    // No field below the third level is secret by its own position.
    let inner = |step| {
        if path.0.len() < 3 {
            path.then(step)
        } else {
            Path(vec![Step::Anywhere; 3])
        }
    };
    let mut has_hidden = false;
    match value {
        _ if is_secret_field(id, path) => {
            hide_all(value);
            hide_in(value, &Identity::default(), path, mask);
            has_hidden = true;
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                has_hidden |= hide_in(item, id, &inner(Step::Index(index)), mask);
            }
        }
        Value::Object(fields) => {
            for (key, mut field) in std::mem::take(fields) {
                let shown = mask(&key);
                has_hidden |=
                    (shown != key) | hide_in(&mut field, id, &inner(Step::Key(key)), mask);
                fields.insert(shown, field);
            }
        }
        scalar => {
            let text = scalar
                .as_str()
                .map_or_else(|| scalar.to_string(), str::to_owned);
            if let Some(shown) = Some(mask(&text)).filter(|shown| *shown != text) {
                (*scalar, has_hidden) = (shown.into(), true);
            }
        }
    }
    has_hidden
}

/// Leaves only the keys.
pub fn hide_all(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(hide_all),
        Value::Object(fields) => fields.values_mut().for_each(hide_all),
        scalar => *scalar = HIDDEN.into(),
    }
}
