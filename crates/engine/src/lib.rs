//! Renders what a [`Config`] asks for.
//!
//! A [`Controller`] plans a [`Pipeline`] for each of its objects. The pipeline runs against a [`View`], which is its
//! only door to the outside, and which keeps a record of what it read. The scheduler uses those records to decide what
//! waits and what runs again, and [`Session::compare`] uses them to skip what a change cannot reach.
//!
//! Invariant: this crate names no controller's kind, and no stage.

mod catalog;
mod compare;
mod config;
mod controller;
mod deploy;
mod inputs;
mod job;
mod pipeline;
mod record;
mod registry;
mod render;
mod results;
mod scheduler;
mod session;
mod side;
mod value_flags;
mod view;

pub use catalog::Destination;
pub use compare::Sides;
pub use config::{ChartOptions, Choice, Config, RemoteChart, Roots, Tools};
pub use controller::{Controller, Implied, KindInfo, Links, Role};
pub use deploy::{Applied, DeployRules, Inventory, KubectlRules, Mark, Remark, Verdict};
pub use inputs::has_manifest_extension;
pub use pipeline::{Detail, Input, Loaded, Pipeline, Step, ValuesSource, is_encrypted, parse_set};
pub use registry::{Registry, Selection, StageKind, StageOptions};
pub use render::Product;
pub use results::{Messages, Output, Results, Traced};
pub use session::Session;
pub use value_flags::ValueFlag;
pub use view::{Declaration, Shared, View};
