//! Compares two sets of objects, by object and by field.
//!
//! [`compare`] pairs the objects and gives a [`Report`]. Secrets are masked after the comparison, so that a
//! changed secret is still a change. [`show`] writes the report out.

mod applied;
mod clusters;
mod fields;
mod fold;
mod ignore;
mod images;
mod lists;
mod object;
mod pairs;
mod risks;
pub mod show;
mod stored;
mod text;

use std::collections::HashSet;

use k8s::Identity;
use manifest::Path;
use redact::{Earlier, Redactor};
use serde_json::Value;

pub use fields::changes_at;
pub use fold::Folded;
pub use ignore::Ignore;
pub use images::ImageChange;
pub use object::{Object, defaulted_keys};
pub use risks::{Risk, RiskKind};
pub use text::{Line, Sign};

/// Where the earlier objects come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// A render of this run, so its secrets are known.
    Rendered,
    Saved,
    /// Only the fields that the later objects set, or that were applied before, are compared.
    Cluster,
}

/// Whoever adds to a report masks what they add.
#[derive(Default)]
pub struct Report {
    /// The objects come in the order of the later side, and then the removed ones.
    pub objects: Vec<ObjectChange>,
    pub risks: Vec<Risk>,
    pub images: Vec<ImageChange>,
    pub failures: Vec<Failure>,
    /// The warnings say what limits the comparison.
    pub warnings: Vec<String>,
    pub encrypted: Vec<EncryptedChange>,
    /// What [`Report::fold`] has taken out of `objects`.
    pub folded: Folded,
}

/// An owner whose objects could not be compared.
pub struct Failure {
    pub owner: Identity,
    /// The clusters in which it fails. Empty for the only cluster of a run.
    pub clusters: Vec<String>,
    pub message: String,
}

/// A sops value whose ciphertext changed.
pub struct EncryptedChange {
    pub file: String,
    pub field: String,
}

pub struct ObjectChange {
    pub id: Identity,
    pub api_version: String,
    pub owner: Option<Identity>,
    /// The clusters that get this very change. Empty for the only cluster of a run.
    pub clusters: Vec<String>,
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
    /// The lines to show, if both values are texts of several lines.
    pub lines: Vec<Line>,
}

impl Report {
    /// Failures and warnings are no changes.
    pub fn has_changes(&self) -> bool {
        !self.objects.is_empty() || !self.encrypted.is_empty() || !self.folded.is_empty()
    }

    fn add_changed(
        &mut self,
        old: &Object,
        new: &Object,
        mut fields: Vec<FieldChange>,
        base: Base,
        redactor: &Redactor,
    ) {
        if fields.is_empty() {
            return;
        }
        let id = &new.manifest.id;
        let earlier = match base {
            Base::Rendered => Earlier::Rendered(id),
            Base::Saved | Base::Cluster => Earlier::Stored,
        };
        self.add_risks(risks::of_change(old, new, &fields));
        redact_fields(&mut fields, id, earlier, redactor);
        self.images.extend(images::changed(&fields));
        self.push(new, Change::Changed(fields), redactor);
    }

    fn add_added(&mut self, new: &Object, redactor: &Redactor) {
        let content = redacted_content(new, redactor);
        self.images.extend(images::added(&content));
        self.push(new, Change::Added(content), redactor);
    }

    fn add_removed(&mut self, old: &Object, removed: &risks::Removed, redactor: &Redactor) {
        let content = redacted_content(old, redactor);
        self.images.extend(images::removed(&content));
        self.add_risks(risks::of_removal(old, removed));
        self.push(old, Change::Removed, redactor);
    }

    /// The risks are those of the object that is pushed next.
    fn add_risks(&mut self, kinds: impl IntoIterator<Item = RiskKind>) {
        let object = self.objects.len();
        self.risks
            .extend(kinds.into_iter().map(|kind| Risk { object, kind }));
    }

    fn push(&mut self, object: &Object, change: Change, redactor: &Redactor) {
        let id = &object.manifest.id;
        self.objects.push(ObjectChange {
            id: redactor.identity(id),
            api_version: redactor.field_text(id, "apiVersion", &object.manifest.api_version),
            owner: object.owner.as_ref().map(|owner| redactor.identity(owner)),
            clusters: Vec::from_iter(
                object
                    .cluster
                    .iter()
                    .map(|name| redactor.message(name, None)),
            ),
            change,
        });
    }
}

pub fn compare(
    before: Vec<Object>,
    after: Vec<Object>,
    base: Base,
    ignored: &[Ignore],
    redactor: &Redactor,
) -> Report {
    let normalized = |objects: Vec<Object>| -> Vec<_> {
        objects
            .into_iter()
            .filter_map(|object| object.normalized(base, ignored))
            .collect()
    };
    let before = normalized(before);
    let after = normalized(after);
    let mut report = Report::default();
    let mut unrecorded = Vec::new();
    let mut seen = HashSet::new();
    let pairs = pairs::pair(&before, &after, base);
    let removed = risks::removed(&pairs, &before, &after);
    for (old, new) in pairs {
        let old = old.map(|index| &before[index]);
        let new = new.map(|index| &after[index]);
        match (old, new) {
            (Some(old), Some(new)) if base == Base::Cluster => {
                let record = old.record();
                if record.is_none() && seen.insert(&new.manifest.id) {
                    unrecorded.push(&new.manifest.id);
                }
                let fields = fields::compare_with_live(old, record.as_ref(), &new.manifest);
                report.add_changed(old, new, fields, base, redactor);
            }
            (Some(old), Some(new)) => {
                let fields = fields::compare(&old.manifest, &new.manifest);
                report.add_changed(old, new, fields, base, redactor);
            }
            (None, Some(new)) => report.add_added(new, redactor),
            (Some(old), None) => report.add_removed(old, &removed, redactor),
            (None, None) => {}
        }
    }
    report.images.sort();
    report.images.dedup();
    if !unrecorded.is_empty() {
        report
            .warnings
            .push(unrecorded_warning(&unrecorded, redactor));
    }
    report
}

/// Hands the changes to the object `id` to the redactor.
pub fn redact_fields(
    fields: &mut [FieldChange],
    id: &Identity,
    earlier: Earlier,
    redactor: &Redactor,
) {
    let mut changes = Vec::new();
    for field in fields {
        if redactor.masks_field(id, &field.path) {
            field.lines.clear();
        }
        changes.push(redact::Change {
            path: &mut field.path,
            before: field.before.as_mut(),
            after: field.after.as_mut(),
            is_by_lines: !field.lines.is_empty(),
            is_reordering: field.is_reordering,
        });
    }
    redactor.changes(id, earlier, &mut changes);
}

fn redacted_content(object: &Object, redactor: &Redactor) -> Value {
    let mut content = object.manifest.content.clone();
    redactor.value(&object.manifest.id, &Path::default(), &mut content);
    content
}

fn unrecorded_warning(objects: &[&Identity], redactor: &Redactor) -> String {
    const MOST_NAMED: usize = 3;
    let named = objects.iter().take(MOST_NAMED);
    let names: Vec<_> = named
        .map(|id| show::title(&redactor.identity(id)))
        .collect();
    let mut list = names.join(", ");
    if objects.len() > MOST_NAMED {
        list += &format!(" and {} more", objects.len() - MOST_NAMED);
    }
    format!(
        "removed fields could not be looked for in {list}, because the cluster has no record of what was applied"
    )
}
