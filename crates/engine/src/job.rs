//! What one render is for: a controller's object, or an input file or folder.

use std::path::PathBuf;
use std::sync::Arc;

use base::Diagnostic;
use k8s::Identity;

use crate::catalog::{Destination, Known};
use crate::inputs::Unit;

#[derive(Clone)]
pub enum Job {
    Object {
        known: Arc<Known>,
        destination: Destination,
        /// Whether the user asked for it, so that the flags for values and stages apply.
        is_subject: bool,
        implied_root: Option<PathBuf>,
    },
    /// Finds the objects of an input folder by building it. Those that are encrypted stay so.
    Build(Arc<Unit>),
    /// Prints the objects of an input file or folder.
    Print(Arc<Unit>),
    /// Reports why an input cannot be rendered.
    Refuse(Identity, Diagnostic),
}

impl Job {
    /// The cluster that its output goes to. A name means nothing outside the cluster in which it is written.
    pub fn target(&self, further: Option<String>) -> Destination {
        match (self.destination(), further) {
            (Some(own), Some(further)) => Some(format!("{further} in {own}").into()),
            (own, further) => further.map(Into::into).or(own.clone()),
        }
    }

    pub fn owner(&self) -> &Identity {
        match self {
            Self::Object { known, .. } => &known.object.id,
            Self::Build(unit) | Self::Print(unit) => &unit.owner,
            Self::Refuse(owner, _) => owner,
        }
    }

    pub fn known(&self) -> Option<&Arc<Known>> {
        match self {
            Self::Object { known, .. } => Some(known),
            _ => None,
        }
    }

    pub fn destination(&self) -> &Destination {
        match self {
            Self::Object { destination, .. } => destination,
            _ => &None,
        }
    }

    pub fn is_subject(&self) -> bool {
        matches!(
            self,
            Self::Object {
                is_subject: true,
                ..
            }
        )
    }
}
