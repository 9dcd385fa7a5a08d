//! Where an image came from, for the annotation. kbld keeps these fields of a lock's origins, and no others.

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Origin {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<Git>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local: Option<Local>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tagged: Option<Tagged>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preresolved: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform_selected: Option<PlatformSelected>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Git {
    #[serde(rename = "remoteURL")]
    remote_url: String,
    sha: String,
    dirty: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tags: Vec<String>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Local {
    path: String,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Address {
    pub url: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tag: String,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Tagged {
    tags: Option<Vec<String>>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PlatformSelected {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub index: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub os: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub architecture: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub variant: String,
}
