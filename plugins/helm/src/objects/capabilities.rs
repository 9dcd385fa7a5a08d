//! `.Capabilities`: what templates learn about the cluster.

use std::rc::Rc;

use base::Result;
use gotemplate::{Args, Field, Map, Object, Value};
use k8s::KubeVersion;

use super::ApiVersions;
use crate::dialect::Dialect;

#[derive(Clone)]
pub struct Capabilities {
    pub kube_version: KubeVersion,
    pub api_versions: Rc<ApiVersions>,
    pub dialect: &'static Dialect,
}

struct ClusterVersion(KubeVersion);

struct BuildInfo(&'static Dialect);

impl Object for Capabilities {
    fn type_name(&self) -> &'static str {
        "*common.Capabilities"
    }

    fn fields(&self) -> Vec<Field> {
        let tiller = self.dialect.tiller_version.map(|version| {
            let fields = [
                ("SemVer", version),
                ("GitCommit", ""),
                ("GitTreeState", "clean"),
            ];
            Field::new(
                "TillerVersion",
                Map::from_iter(fields.map(|(name, text)| (name, text.into()))),
            )
        });
        vec![
            Field::new(
                "KubeVersion",
                Value::object(ClusterVersion(self.kube_version.clone())),
            ),
            Field::new("APIVersions", Value::Object(self.api_versions.clone())),
            tiller.unwrap_or_else(|| {
                Field::new("HelmVersion", Value::object(BuildInfo(self.dialect)))
            }),
        ]
    }

    fn call_method(&self, args: &mut Args) -> Option<Result<Value>> {
        (args.call.name == b"Copy").then(|| args.apply(|| Value::object(self.clone())))
    }
}

impl ClusterVersion {
    fn full(&self) -> String {
        format!("v{}", self.0.text.strip_prefix('v').unwrap_or(&self.0.text))
    }

    fn normalized(&self) -> String {
        format!("v{}", self.0.numbers_only())
    }
}

impl Object for ClusterVersion {
    fn type_name(&self) -> &'static str {
        "common.KubeVersion"
    }

    fn fields(&self) -> Vec<Field> {
        vec![
            Field::new("Version", self.full()),
            Field::new("normalizedVersion", self.normalized()),
            Field::new("Major", self.0.numbers[0].to_string()),
            Field::new("Minor", self.0.numbers[1].to_string()),
        ]
    }

    fn call_method(&self, args: &mut Args) -> Option<Result<Value>> {
        match args.call.name {
            b"GitVersion" => Some(args.apply(|| self.full())),
            b"String" => Some(args.apply(|| self.normalized())),
            _ => None,
        }
    }

    fn printed(&self) -> Option<String> {
        Some(self.normalized())
    }
}

impl Object for BuildInfo {
    fn type_name(&self) -> &'static str {
        "version.BuildInfo"
    }

    fn fields(&self) -> Vec<Field> {
        let names = [
            "Version",
            "GitCommit",
            "GitTreeState",
            "GoVersion",
            "KubeClientVersion",
        ];
        let json_names = [
            "version",
            "git_commit",
            "git_tree_state",
            "go_version",
            "kube_client_version",
        ];
        let fields = names
            .into_iter()
            .zip(json_names)
            .zip(self.0.build_info)
            .filter(|(_, value)| !value.is_empty());
        fields
            .map(|((name, json_name), value)| Field {
                name,
                json_name,
                value: value.into(),
            })
            .collect()
    }
}
