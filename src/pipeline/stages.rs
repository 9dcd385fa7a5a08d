//! The table of stages. A new stage is a crate in `plugins/` and a line here.

use base::{Diagnostic, Result, did_you_mean};
use schemars::{Schema, SchemaGenerator};
use stage::Stage;
use yaml::Node;

pub struct StageKind {
    pub name: &'static str,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    pub takes_values: bool,
    /// From the stage's fields in an App.
    pub build: fn(&Node, &StageOptions) -> Result<Box<dyn Stage>>,
}

/// What flags change about stages.
#[derive(Clone, Default)]
pub struct StageOptions {
    pub lookup: bool,
    pub allows_exec: bool,
}

pub const STAGES: &[StageKind] = &[
    StageKind {
        name: "helmTemplate",
        schema: SchemaGenerator::subschema_for::<helm::Fields>,
        takes_values: true,
        build: |fields, options| {
            Ok(Box::new(helm::HelmTemplate::from_app(
                fields,
                options.lookup,
            )?))
        },
    },
    StageKind {
        name: "ytt",
        schema: SchemaGenerator::subschema_for::<ytt::Ytt>,
        takes_values: true,
        build: |fields, _| Ok(Box::new(ytt::Ytt::from_app(fields)?)),
    },
    StageKind {
        name: "kbld",
        schema: SchemaGenerator::subschema_for::<kbld::Fields>,
        takes_values: false,
        build: |fields, _| Ok(Box::new(kbld::Kbld::from_app(fields)?)),
    },
    StageKind {
        name: "sops",
        schema: SchemaGenerator::subschema_for::<sops::Fields>,
        takes_values: false,
        build: |fields, _| Ok(Box::new(sops::Sops::from_app(fields)?)),
    },
    StageKind {
        name: "kustomize",
        schema: SchemaGenerator::subschema_for::<kustomize::Fields>,
        takes_values: false,
        build: |fields, _| Ok(Box::new(kustomize::Kustomize::from_app(fields)?)),
    },
    StageKind {
        name: "jsonnet",
        schema: SchemaGenerator::subschema_for::<jsonnet::Jsonnet>,
        takes_values: true,
        build: |fields, _| Ok(Box::new(jsonnet::Jsonnet::from_app(fields)?)),
    },
    StageKind {
        name: "jinja",
        schema: SchemaGenerator::subschema_for::<jinja::Jinja>,
        takes_values: true,
        build: |fields, _| Ok(Box::new(jinja::Jinja::from_app(fields)?)),
    },
    StageKind {
        name: "exec",
        schema: SchemaGenerator::subschema_for::<exec::Exec>,
        takes_values: false,
        build: |fields, options| Ok(Box::new(exec::Exec::from_app(fields, options.allows_exec)?)),
    },
    StageKind {
        name: "cue",
        schema: SchemaGenerator::subschema_for::<cue_stage::Cue>,
        takes_values: true,
        build: |fields, _| Ok(Box::new(cue_stage::Cue::from_app(fields)?)),
    },
];

pub fn find_stage(name: &str) -> Result<&'static StageKind> {
    let names = || STAGES.iter().map(|kind| kind.name);
    STAGES.iter().find(|kind| kind.name == name).ok_or_else(|| {
        let help = did_you_mean(name, names());
        Diagnostic::new(format!("unknown stage `{name}`")).with_help(help.unwrap_or_else(|| {
            format!("the stages are: {}", names().collect::<Vec<_>>().join(", "))
        }))
    })
}

/// For a stage that runs another. No flag applies to it.
pub fn build_nested(name: &str, fields: &Node) -> Result<Box<dyn Stage>> {
    (find_stage(name)?.build)(fields, &StageOptions::default())
}
