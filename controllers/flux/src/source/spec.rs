//! The fields of Flux's sources. Those with a leading `_` only matter in a cluster.

use serde::Deserialize;
use serde::de::IgnoredAny;
use yaml::Node;

type Unused = Option<IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LocalRef {
    pub name: String,
}

/// Declares a source's `spec`, with the fields that all kinds have. serde's `flatten` would lose the positions.
macro_rules! source_spec {
    ($name:ident { $($fields:tt)* }) => {
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name {
            pub provider: String,
            pub secret_ref: Option<LocalRef>,
            _interval: Unused,
            _timeout: Unused,
            _suspend: Unused,
            _access_from: Unused,
            $($fields)*
        }
    };
}

source_spec!(GitRepository {
    pub url: String,
    pub r#ref: GitRef,
    pub ignore: String,
    pub include: Vec<Include>,
    pub recurse_submodules: bool,
    pub sparse_checkout: Vec<String>,
    pub verify: Option<Node>,
    pub proxy_secret_ref: Option<LocalRef>,
    _service_account_name: Unused,
    _git_implementation: Unused,
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GitRef {
    pub commit: String,
    pub name: String,
    pub semver: String,
    pub tag: String,
    pub branch: String,
}

impl GitRef {
    pub fn chosen(&self) -> fetch::GitRef<'_> {
        (given(&self.commit).map(|commit| fetch::GitRef::Commit {
            commit,
            branch: &self.branch,
        }))
        .or(given(&self.name).map(fetch::GitRef::Name))
        .or(given(&self.semver).map(fetch::GitRef::Semver))
        .or(given(&self.tag).map(fetch::GitRef::Tag))
        .unwrap_or(fetch::GitRef::Branch(
            given(&self.branch).unwrap_or("master"),
        ))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Include {
    pub repository: LocalRef,
    #[serde(default)]
    pub from_path: String,
    #[serde(default)]
    pub to_path: String,
}

source_spec!(OciRepository {
    pub url: String,
    pub r#ref: OciRef,
    pub layer_selector: LayerSelector,
    pub ignore: String,
    pub verify: Option<Node>,
    pub insecure: bool,
    pub cert_secret_ref: Option<LocalRef>,
    pub proxy_secret_ref: Option<LocalRef>,
    _service_account_name: Unused,
});

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct OciRef {
    pub digest: String,
    pub semver: String,
    pub semver_filter: String,
    pub tag: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct LayerSelector {
    pub media_type: String,
    pub operation: String,
}

source_spec!(HelmRepository {
    pub url: String,
    pub r#type: String,
    pub pass_credentials: bool,
    pub insecure: bool,
    pub cert_secret_ref: Option<LocalRef>,
});

source_spec!(Bucket {
    pub endpoint: String,
    pub bucket_name: String,
    pub region: String,
    pub prefix: String,
    pub ignore: String,
    pub insecure: bool,
    pub sts: Option<Node>,
    pub cert_secret_ref: Option<LocalRef>,
    pub proxy_secret_ref: Option<LocalRef>,
    _service_account_name: Unused,
});

/// An empty field counts as absent.
pub fn given(text: &str) -> Option<&str> {
    Some(text).filter(|text| !text.is_empty())
}
