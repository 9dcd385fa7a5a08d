//! What the user says about an Argo CD that is not at hand.

use std::str::FromStr;

use stage::HelmVersion;

const DEFAULT_NAMESPACE: &str = "argocd";
const OLDEST: Version = Version(2, 14);

#[derive(Clone, Default)]
pub struct Options {
    pub version: Option<Version>,
    pub namespace: Option<String>,
    /// Keys of argocd-cm, which go before its own.
    pub settings: Vec<(String, String)>,
    pub plugins: Vec<PluginStandIn>,
    pub generator_parameters: Vec<crate::GivenParameters>,
}

/// The major and the minor number of a release.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u64, pub u64);

/// The plain build that a config management plugin runs.
#[derive(Clone)]
pub struct PluginStandIn {
    /// `None` stands for any plugin.
    pub(crate) name: Option<String>,
    pub(crate) is_helm: bool,
    pub(crate) options: String,
}

impl Options {
    /// Argo CD's namespace, where no argocd-cm tells it.
    pub(crate) fn usual_namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE)
    }
}

impl Version {
    pub(crate) fn helm(self) -> HelmVersion {
        if self < Self(3, 5) {
            HelmVersion::Three
        } else {
            HelmVersion::Four
        }
    }
}

impl Default for Version {
    fn default() -> Self {
        Self(3, 5)
    }
}

impl FromStr for Version {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let [major, minor, _] = match go::semver::Version::parse(text) {
            Some(version) if text.contains('.') => version.numbers,
            _ => return Err("expected a version such as 3.4"),
        };
        if Self(major, minor) < OLDEST {
            return Err("releases before 2.14 are not supported");
        }
        Ok(Self(major, minor))
    }
}

impl FromStr for PluginStandIn {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (head, options) = text.trim().split_once(' ').unwrap_or((text.trim(), ""));
        let (name, tool) = match head.split_once('=') {
            Some((name, tool)) => (Some(name.to_owned()), tool),
            None => (None, head),
        };
        if !matches!(tool, "helm" | "kustomize") {
            return Err("expected `[NAME=]kustomize` or `[NAME=]helm`, followed by its options");
        }
        Ok(Self {
            name,
            is_helm: tool == "helm",
            options: options.into(),
        })
    }
}
