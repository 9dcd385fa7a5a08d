//! The controllers and stages of this program. A new one is a crate, and an entry here.

use engine::{Registry, StageKind};
use schemars::SchemaGenerator;

pub fn registry(flux: flux::Features, argocd: argocd::Options) -> Registry {
    Registry {
        controllers: vec![
            Box::new(carvel::Carvel),
            Box::new(flux::Flux::new(flux, flux_operator::installed_features)),
            Box::new(flux_operator::FluxOperator),
            Box::new(argocd::ArgoCd::new(argocd)),
            Box::new(legacy::Legacy),
            Box::new(others::Others),
        ],
        stages: STAGES,
        decryptor: Box::new(sops::InputDecryptor),
    }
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
                options.helm_version,
            )?))
        },
    },
    StageKind {
        name: "ytt",
        schema: SchemaGenerator::subschema_for::<ytt::Ytt>,
        takes_values: true,
        build: |fields, options| {
            let command_line = ytt::CommandLine {
                stdin: None,
                ignores_required_version: options.ignores_required_versions,
                shows_schema: options.shows_values_schema,
            };
            Ok(Box::new(
                ytt::Ytt::from_app(fields)?.with_command_line(command_line),
            ))
        },
    },
    StageKind {
        name: "kbld",
        schema: SchemaGenerator::subschema_for::<kbld::Fields>,
        takes_values: false,
        build: |fields, options| {
            let mut stage = kbld::Kbld::from_app(fields)?;
            stage.ignores_required_version = options.ignores_required_versions;
            Ok(Box::new(stage))
        },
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
        build: |fields, options| {
            Ok(Box::new(exec::Exec::from_app(
                fields,
                options.exec_refusal,
            )?))
        },
    },
    StageKind {
        name: "cue",
        schema: SchemaGenerator::subschema_for::<cue_stage::Cue>,
        takes_values: true,
        build: |fields, _| Ok(Box::new(cue_stage::Cue::from_app(fields)?)),
    },
];
