//! `apptemplate.yaml`. The comments on its fields are the descriptions in its JSON Schema.

use std::collections::BTreeMap;

use base::{Diagnostic, Result};
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Deserialize;
use vfs::{Entry, RelPath, Tree};
use yaml::Spanned;

pub const FILE_NAME: &str = "apptemplate.yaml";
const VERSION: &str = "1";

pub type Text = Spanned<String>;

/// The clusters of a checkout, and what its commands would otherwise be told each time.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProjectFile {
    /// The version of this format, which is 1.
    #[serde(rename = "version")]
    _version: u32,
    /// The settings of every cluster.
    pub defaults: Settings,
    /// By name. If none has `roots`, they are found in the checkout.
    pub clusters: BTreeMap<String, Spanned<Settings>>,
    pub diff: DiffSettings,
    pub check: CheckSettings,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// The files and folders that the cluster is synced from.
    pub(crate) roots: Vec<Text>,
    /// Files with the objects that only the cluster has. They are referred to, and not printed.
    pub(crate) objects: Vec<Text>,
    /// The variables of the Secrets and ConfigMaps that only the cluster has, as `--var`.
    pub variables: BTreeMap<String, Text>,
    /// As `--kube-version`.
    pub kube_version: Option<Text>,
    /// As `--api-versions`, with one API in each item.
    pub api_versions: Option<Vec<Text>>,
    /// As `--helm-version`.
    pub helm_version: Option<Text>,
    /// As `--flux-version`.
    pub flux_version: Option<Text>,
    /// As `--feature-gates`.
    pub feature_gates: BTreeMap<String, Spanned<bool>>,
    /// As `--kapp-controller-version`.
    pub kapp_controller_version: Option<Text>,
    /// As `--argocd-version`.
    pub argocd_version: Option<Text>,
    /// As `--argocd-namespace`.
    pub argocd_namespace: Option<Text>,
    /// As `--argocd-setting`.
    pub argocd_settings: BTreeMap<String, String>,
    /// As `--argocd-plugin`.
    pub argocd_plugins: Vec<Text>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DiffSettings {
    /// As `diff --ignore`. With `--base`, an item counts only if that revision has it too.
    pub ignore: Vec<Text>,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CheckSettings {
    /// As `check --ignore`.
    pub ignore: Vec<Text>,
    /// As `check --schemas`.
    pub(crate) schemas: Vec<Text>,
    /// As `check --strict`.
    pub strict: bool,
}

impl ProjectFile {
    /// Gives its bytes too. A checkout without one has the defaults.
    pub fn read(tree: &Tree) -> Result<(Self, Vec<u8>)> {
        let Some(Entry::File(file)) = tree.entry(&RelPath::new(FILE_NAME)?)? else {
            return Ok(Default::default());
        };
        let text = file.text()?.with_line_feeds();
        let Some(root) = yaml::parse_first(&text)?.filter(|root| !root.is_null()) else {
            return Ok(Default::default());
        };
        if let Some(version) = root
            .get("version")
            .filter(|version| version.text() != Some(VERSION))
        {
            let error = Diagnostic::new(format!(
                "this release reads only version {VERSION} of the project file"
            ));
            return Err(error.at(version.span.clone()));
        }
        Ok((yaml::from_node(&root)?, text.bytes().to_vec()))
    }
}

pub fn schema() -> schemars::Schema {
    SchemaSettings::draft07()
        .into_generator()
        .into_root_schema_for::<ProjectFile>()
}
