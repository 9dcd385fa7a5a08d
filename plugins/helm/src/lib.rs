//! The `helmTemplate` stage: what `helm template --include-crds` prints. An App's [`fields`] make an
//! [`Install`], and so do Flux's, KubeSphere's and Tiller's objects.
//!
//! [`chart`] loads the files, [`instance`] decides which subcharts take part, [`values`] merges
//! their values, [`schema`] checks them, [`engine`] runs the templates, and [`manifests`] puts the
//! documents in order.

mod chart;
mod dialect;
mod engine;
mod fields;
mod functions;
mod install;
mod instance;
mod loose;
mod manifests;
mod misread;
mod objects;
mod schema;
mod values;

pub use chart::{Chart, Needed};
pub use fields::{CommandLine, Fields, HelmTemplate};
pub use install::{Client, Defaults, Install, Overrides};
pub use manifests::{Printed, TestFilter};
pub use values::parse_file as parse_values;
