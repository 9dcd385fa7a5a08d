//! What Flux does with kustomize: a Kustomization's [`build`] and [`post_build`], and the [`labels`] that
//! both of its controllers set last.

mod build;
mod labels;
mod post_build;
mod substitute;

pub use build::{Decrypt, FluxBuild};
pub use labels::Labels;
pub use post_build::{PostBuild, SWITCH};
