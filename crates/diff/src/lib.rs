//! Compares two sets of objects, by object and by field.
//!
//! [`compare`] pairs the objects and gives a [`Report`]. Secrets are hidden in the report, after the
//! comparison, so that a changed secret is still a change. [`show`] writes it out.

mod fields;
mod hide;
mod ignore;
mod images;
mod lists;
mod object;
mod path;
pub mod show;
mod stored;
mod text;

use std::collections::HashMap;

use k8s::Identity;
use serde_json::Value;

pub use fields::changes_at;
pub use hide::{HIDDEN, hide_all, hide_changes, hide_in, is_secret_field};
pub use ignore::{Ignore, Objects};
pub use images::ImageChange;
pub use object::{Object, as_compared};
pub use path::{Path, Step};
pub use text::{Line, Sign};

/// Where the earlier objects come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// A render of this run, so its secrets are known.
    Rendered,
    Saved,
    /// Only the fields that the later objects set are compared.
    Cluster,
}

pub struct Report {
    /// In the order of the later side, and then the removed ones.
    pub objects: Vec<ObjectChange>,
    pub images: Vec<ImageChange>,
    base: Base,
}

pub struct ObjectChange {
    pub id: Identity,
    pub api_version: String,
    pub change: Change,
}

pub enum Change {
    Added(Value),
    Removed,
    Changed(Vec<FieldChange>),
}

pub struct FieldChange {
    pub path: Path,
    pub before: Option<Value>,
    pub after: Option<Value>,
    /// Whether only the order of a list's items changed. The two values then list their keys.
    pub is_reordering: bool,
    /// For two texts of several lines: those to show.
    pub lines: Vec<Line>,
}

pub fn compare(before: Vec<Object>, after: Vec<Object>, base: Base, ignored: &[Ignore]) -> Report {
    let kept = |objects: Vec<Object>| -> Vec<_> {
        objects
            .into_iter()
            .filter_map(|object| object.without(ignored))
            .collect()
    };
    let mut report = Report {
        objects: Vec::new(),
        images: Vec::new(),
        base,
    };
    for (old, new) in pair(kept(before), kept(after)) {
        let change = match (&old, &new) {
            (Some(old), Some(new)) => match fields::compare(old, new, base) {
                fields if fields.is_empty() => continue,
                fields => Change::Changed(fields),
            },
            (None, Some(new)) => Change::Added(new.content.clone()),
            (_, None) => Change::Removed,
        };
        report.images.extend(images::changes(old.as_ref(), &change));
        report.objects.extend(new.or(old).map(
            |Object {
                 id, api_version, ..
             }| ObjectChange {
                id,
                api_version,
                change,
            },
        ));
    }
    report.images.sort();
    report.images.dedup();
    report
}

/// By identity. Where several objects share one, equal ones find each other first.
fn pair(before: Vec<Object>, after: Vec<Object>) -> Vec<(Option<Object>, Option<Object>)> {
    let mut places = HashMap::<_, Vec<usize>>::new();
    before
        .iter()
        .enumerate()
        .for_each(|(index, object)| places.entry(object.id.clone()).or_default().push(index));
    let mut before: Vec<_> = before.into_iter().map(Some).collect();
    let mut take = |new: &Object, must_equal: bool| {
        let fits = |index: &&usize| {
            before[**index]
                .as_ref()
                .is_some_and(|old| !must_equal || old.content == new.content)
        };
        let index = *places.get(&new.id)?.iter().find(fits)?;
        before[index].take()
    };
    let unequal: Vec<_> = after
        .into_iter()
        .filter(|new| take(new, true).is_none())
        .collect();
    let mut pairs: Vec<_> = unequal
        .into_iter()
        .map(|new| (take(&new, false), Some(new)))
        .collect();
    pairs.extend(before.into_iter().flatten().map(|old| (Some(old), None)));
    pairs
}
