//! The changes that a cluster will refuse, or that cannot be undone.

mod immutable;

use std::collections::HashMap;
use std::fmt;

use k8s::Identity;

use crate::pairs::Pair;
use crate::{FieldChange, Object};

/// A kind whose deletion takes more with it, and what that is.
const HOLDERS: [(&str, &str, &str); 3] = [
    ("", "PersistentVolumeClaim", "its data"),
    ("", "Namespace", "all that is in it"),
    (
        "apiextensions.k8s.io",
        "CustomResourceDefinition",
        "every object of its kind",
    ),
];

pub struct Risk {
    /// The place of its object in [`crate::Report::objects`].
    pub object: usize,
    pub kind: RiskKind,
}

/// It holds no text of the user's, and so needs no mask.
pub enum RiskKind {
    Immutable {
        field: &'static str,
        /// What is lost if the controller then makes the object anew.
        loss: Option<&'static str>,
    },
    /// A claim asks for less storage than before.
    Shrinks,
    Removed {
        /// Whether the controller deletes it. `None` if that cannot be told.
        is_deleted: Option<bool>,
        loss: &'static str,
    },
}

pub fn of_change(old: &Object, new: &Object, changes: &[FieldChange]) -> Vec<RiskKind> {
    let loss = if new.is_recreated {
        loss_of(&new.manifest.id)
    } else {
        None
    };
    // To make a Job or a hook anew is how its author means it to change.
    if new.is_recreated && loss.is_none() {
        return Vec::new();
    }
    let fields = immutable::changed_fields(&old.manifest, &new.manifest, changes);
    let mut risks: Vec<_> = fields
        .map(|field| RiskKind::Immutable { field, loss })
        .collect();
    if immutable::shrinks(&old.manifest, &new.manifest) {
        risks.push(RiskKind::Shrinks);
    }
    risks
}

/// The objects of which no copy is left, with whether the controller deletes each.
pub type Removed<'a> = HashMap<(Identity, &'a Option<String>), Option<bool>>;

pub fn removed<'a>(pairs: &[Pair], before: &'a [Object], after: &'a [Object]) -> Removed<'a> {
    let mut removed = Removed::new();
    for pair in pairs {
        if let (Some(old), None) = *pair {
            removed.insert(key(&before[old]), before[old].is_pruned);
        }
    }
    for object in after.iter().filter(|it| loss_of(&it.manifest.id).is_some()) {
        removed.remove(&key(object));
    }
    removed
}

pub fn of_removal(old: &Object, removed: &Removed) -> Option<RiskKind> {
    let id = &old.manifest.id;
    let loss = loss_of(id)?;
    if !removed.contains_key(&key(old)) {
        return None;
    }
    let namespace = Identity::new("v1", "Namespace", "", &id.namespace);
    let with_namespace = removed
        .get(&(namespace, &old.cluster))
        .copied()
        .unwrap_or(Some(false));
    let is_deleted = match (old.is_pruned, with_namespace) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        (Some(false), Some(false)) => Some(false),
        _ => None,
    };
    Some(RiskKind::Removed { is_deleted, loss })
}

fn key(object: &Object) -> (Identity, &Option<String>) {
    (object.manifest.id.clone(), &object.cluster)
}

fn loss_of(id: &Identity) -> Option<&'static str> {
    let mut holders = HOLDERS.iter();
    let holder = holders.find(|(group, kind, _)| *group == id.group && *kind == id.kind);
    holder.map(|(.., loss)| *loss)
}

impl RiskKind {
    /// The name for programs.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Immutable { .. } | Self::Shrinks => "immutable",
            Self::Removed { is_deleted, .. } => match is_deleted {
                Some(true) => "deleted",
                Some(false) => "orphaned",
                None => "may-be-deleted",
            },
        }
    }
}

impl fmt::Display for RiskKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Immutable { field, loss: None } => {
                write!(f, "{field} is immutable, so the change will be refused")
            }
            Self::Immutable {
                field,
                loss: Some(loss),
            } => write!(
                f,
                "{field} is immutable, so it will be deleted, with {loss}, and made anew"
            ),
            Self::Shrinks => {
                f.write_str("its storage cannot shrink, so the change will be refused")
            }
            Self::Removed { is_deleted, loss } => match is_deleted {
                Some(true) => write!(f, "will be deleted, with {loss}"),
                Some(false) => f.write_str(
                    "is no longer rendered, but its controller leaves it in the cluster",
                ),
                None => write!(f, "is no longer rendered, and may be deleted, with {loss}"),
            },
        }
    }
}
