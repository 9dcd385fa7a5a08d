//! The order of the output.

use base::{At, Result, Span};
use schemars::JsonSchema;
use serde::Deserialize;
use yaml::Spanned;

use crate::resource::{Id, Resource};

const FIRST: [&str; 22] = [
    "Namespace",
    "ResourceQuota",
    "StorageClass",
    "CustomResourceDefinition",
    "ServiceAccount",
    "PodSecurityPolicy",
    "Role",
    "ClusterRole",
    "RoleBinding",
    "ClusterRoleBinding",
    "ConfigMap",
    "Secret",
    "Endpoints",
    "Service",
    "LimitRange",
    "PriorityClass",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Deployment",
    "StatefulSet",
    "CronJob",
    "PodDisruptionBudget",
];
const LAST: [&str; 2] = [
    "MutatingWebhookConfiguration",
    "ValidatingWebhookConfiguration",
];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct SortOptions {
    order: String,
    legacy_sort_options: Option<Ranks>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Ranks {
    order_first: Vec<String>,
    order_last: Vec<String>,
}

impl SortOptions {
    pub fn fifo(span: &Span) -> Spanned<Self> {
        Spanned {
            value: Self {
                order: "fifo".into(),
                legacy_sort_options: None,
            },
            span: span.clone(),
        }
    }
}

pub fn sort(resources: &mut [Resource], options: Option<&Spanned<SortOptions>>) -> Result<()> {
    let ranks = match options
        .map(|options| (&*options.order, &options.legacy_sort_options, &options.span))
    {
        None => &None,
        Some(("legacy", ranks, _)) => ranks,
        Some(("fifo", None, _)) => return Ok(()),
        Some(("fifo", _, span)) => {
            return Err("`legacySortOptions` needs `order: legacy`").at(span);
        }
        Some((_, _, span)) => return Err("`order` must be `legacy` or `fifo`").at(span),
    };
    resources.sort_by_cached_key(|resource| {
        let Id {
            group,
            version,
            kind,
            name,
            namespace,
            ..
        } = resource.id();
        let (usual_rank, type_name) = type_key(group, version, kind);
        let rank = ranks.as_ref().map_or(usual_rank, |ranks| {
            rank(kind, &ranks.order_first, &ranks.order_last)
        });
        // Kubernetes' own Namespace goes before any other kind of that name.
        let type_name = if group.is_empty() && kind == "Namespace" && rank != 0 {
            String::new()
        } else {
            type_name
        };
        (
            rank,
            type_name,
            format!("{}|{}", or(namespace, "~X"), or(name, "~N")),
        )
    });
    Ok(())
}

/// Sorts types as the output has them. An empty part goes last.
pub fn type_key(group: &str, version: &str, kind: &str) -> (isize, String) {
    (
        rank(kind, &FIRST, &LAST),
        [or(group, "~G"), or(version, "~V"), or(kind, "~K")].join("_"),
    )
}

fn rank(kind: &str, first: &[impl AsRef<str>], last: &[impl AsRef<str>]) -> isize {
    let late = last
        .iter()
        .rposition(|listed| listed.as_ref() == kind)
        .map(|at| at as isize + 1);
    let early = || {
        first
            .iter()
            .rposition(|listed| listed.as_ref() == kind)
            .map(|at| at as isize - first.len() as isize)
    };
    late.or_else(early).unwrap_or(0)
}

fn or<'a>(text: &'a str, otherwise: &'a str) -> &'a str {
    if text.is_empty() { otherwise } else { text }
}
