//! The fields of an Application.

use base::{At, Result};
use k8s::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sources::{SourceUse, is_same_url};
use yaml::{Kind, Node, Spanned};

pub type Text = Spanned<String>;

/// The blocks of a source that choose its tool.
pub const TOOL_BLOCKS: [&str; 4] = ["helm", "kustomize", "directory", "plugin"];
/// The switches that mean nothing by themselves.
const DEPENDENT_SWITCHES: [&str; 5] = [
    "commonAnnotationsEnvsubst",
    "forceCommonAnnotations",
    "forceCommonLabels",
    "labelIncludeTemplates",
    "labelWithoutSelector",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spec {
    #[serde(default)]
    pub project: String,
    pub destination: Spanned<Destination>,
    pub ignore_differences: Option<Node>,
    _source: Option<IgnoredAny>,
    _sources: Option<IgnoredAny>,
    _source_hydrator: Option<IgnoredAny>,
    _sync_policy: Option<IgnoredAny>,
    _info: Option<IgnoredAny>,
    _revision_history_limit: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Destination {
    pub server: String,
    pub name: String,
    pub namespace: String,
}

/// The fields of a source that no override file can change.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceFields {
    #[serde(rename = "repoURL")]
    pub repo_url: Text,
    pub path: Option<Text>,
    pub chart: Option<Text>,
    #[serde(default)]
    pub target_revision: String,
    #[serde(default)]
    pub tag_prefix: String,
    pub r#ref: Option<Text>,
    _name: Option<IgnoredAny>,
    _helm: Option<IgnoredAny>,
    _kustomize: Option<IgnoredAny>,
    _directory: Option<IgnoredAny>,
    _plugin: Option<IgnoredAny>,
}

/// Where an Application's sources stand.
pub enum Sources<'a> {
    None,
    /// `source`.
    One(&'a Node),
    /// The `drySource` of a hydrator. What that commits is what the cluster gets.
    Dry(&'a Node),
    Several(&'a [Node]),
}

impl<'a> Sources<'a> {
    pub fn of(application: &'a Object) -> Self {
        let dry = application
            .spec("sourceHydrator")
            .and_then(|hydrator| hydrator.get("drySource"));
        let several = application.spec("sources").and_then(Node::items);
        match (dry, several, application.spec("source")) {
            (Some(dry), ..) => Self::Dry(dry),
            (_, Some(several), _) if !several.is_empty() => Self::Several(several),
            (.., Some(one)) if !one.is_null() => Self::One(one),
            _ => Self::None,
        }
    }

    pub fn nodes(&self) -> &'a [Node] {
        match *self {
            Self::None => &[],
            Self::One(node) | Self::Dry(node) => std::slice::from_ref(node),
            Self::Several(nodes) => nodes,
        }
    }

    /// The URL of the source that `--source` means by the Application's name: its first git repository, if it has one.
    pub fn main_url(&self) -> Option<&'a str> {
        let rank = |node: &&Node| (!is_git(node), field(node, "path").is_empty());
        self.nodes()
            .iter()
            .min_by_key(rank)
            .map(|node| field(node, "repoURL"))
    }
}

/// An empty string counts as absent.
pub fn given(text: &Option<Text>) -> Option<&Text> {
    text.as_ref().filter(|text| !text.is_empty())
}

/// Whether it renders only other people's charts, and gives them no Application to print.
pub fn has_only_charts(application: &Object) -> bool {
    let is_plain_chart = |node: &Node| {
        let values = node
            .get("helm")
            .map(|helm| helm.span.bytes())
            .unwrap_or_default();
        !may_give_application(values)
            && (!field(node, "chart").is_empty() || field(node, "path").is_empty())
    };
    Sources::of(application).nodes().iter().all(is_plain_chart)
}

/// Whether a chart with these values may print an Application.
pub fn may_give_application(values: &[u8]) -> bool {
    memchr::memmem::find(values, b"repoURL").is_some()
}

pub fn source_use(application: &Object) -> Option<SourceUse> {
    let sources = Sources::of(application);
    let url = sources.main_url()?;
    let of_repository = sources
        .nodes()
        .iter()
        .filter(|node| is_git(node) && is_same_url(field(node, "repoURL"), url));
    Some(SourceUse {
        id: application.id.clone(),
        url: Some(url.into()),
        paths: of_repository
            .map(|node| field(node, "path").into())
            .collect(),
        is_bootstrap: false,
    })
}

/// The controller deletes a block of `source` that says nothing, so that it chooses no tool.
pub fn without_empty_blocks(source: &Node) -> Result<Node> {
    let mut kept = Vec::new();
    for (key, value) in source.entries().at(&source.span)? {
        let is_droppable = matches!(key.text(), Some("helm" | "kustomize" | "directory"));
        if !is_droppable || says_something(value) {
            kept.push((key.clone(), value.clone()));
        }
    }
    Ok(Node {
        kind: Kind::Map(kept),
        ..source.resolved().clone()
    })
}

fn says_something(node: &Node) -> bool {
    let counts = |(key, value): &(&Node, &Node)| match key.text() {
        Some("valuesObject") => !value.is_null(),
        Some("commonLabels" | "commonAnnotations") => {
            value.entries().is_ok_and(|pairs| !pairs.is_empty())
        }
        Some(name) if DEPENDENT_SWITCHES.contains(&name) => false,
        _ => says_something(value),
    };
    match &node.resolved().kind {
        Kind::Map(_) => node
            .entries()
            .map_or(true, |entries| entries.iter().any(counts)),
        Kind::List(items) => !items.is_empty(),
        _ => {
            !node.is_null()
                && node.text() != Some("")
                && !matches!(yaml::from_node(node), Ok(false))
        }
    }
}

fn is_git(source: &Node) -> bool {
    field(source, "chart").is_empty() && !field(source, "repoURL").starts_with("oci://")
}

fn field<'a>(source: &'a Node, name: &str) -> &'a str {
    source
        .get(name)
        .filter(|value| !value.is_null())
        .and_then(Node::text)
        .unwrap_or_default()
}
