//! Kubernetes objects, their identity, and the cluster's version.

mod data;
mod object;
mod version;

pub use object::{Identity, Object, flatten_lists};
pub use version::KubeVersion;
