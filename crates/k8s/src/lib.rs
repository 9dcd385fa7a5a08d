//! Kubernetes objects, their identity, the names of images, and versions.

mod data;
mod image;
mod merge_keys;
mod namespaced;
mod object;
mod selector;
mod served;
mod version;
mod version_selection;

pub use image::{DOCKER_HUB, ImageName, Platform, Repository, is_digest};
pub use merge_keys::{Field, is_cluster_scoped, schema_of};
pub use namespaced::{defined_kind, is_namespaced_built_in};
pub use object::{Identity, Object, flatten_lists};
pub use selector::{Selector, SelectorFields};
pub use served::{built_in_apis, built_in_kinds, defined_apis, split_api};
pub use version::KubeVersion;
pub use version_selection::{Prereleases, SemverField, VersionSelection};
