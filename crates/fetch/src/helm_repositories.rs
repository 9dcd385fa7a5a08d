//! The repositories that the user has added with `helm repo add`, and their logins.

use std::io::ErrorKind;
use std::path::PathBuf;

use base::{Result, Secrecy, Source};
use serde::Deserialize;

use crate::{Connection, Credentials};

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    repositories: Option<Vec<HelmRepository>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HelmRepository {
    name: String,
    pub url: String,
    username: String,
    pub password: String,
    ca_file: String,
    cert_file: String,
    key_file: String,
    /// Whether the login goes to whichever host the index names.
    #[serde(rename = "pass_credentials_all")]
    pub passes_login: bool,
}

impl HelmRepository {
    pub fn named(name: &str) -> Result<Option<Self>> {
        Ok(all()?.into_iter().find(|known| known.name == name))
    }

    /// One that the user has not added has no login.
    pub fn at(url: &str) -> Result<Self> {
        let is_same = |known: &Self| known.url.trim_end_matches('/') == url.trim_end_matches('/');
        Ok(all()?.into_iter().find(is_same).unwrap_or_else(|| Self {
            url: url.into(),
            ..Self::default()
        }))
    }

    pub fn login(&self) -> Result<Credentials> {
        let named = || Credentials {
            name: format!("your Helm repository `{}`", self.name),
            ..Credentials::default()
        };
        let mut certificates = named();
        let files = [
            ("caFile", &self.ca_file),
            ("certFile", &self.cert_file),
            ("keyFile", &self.key_file),
        ];
        for (key, path) in files.into_iter().filter(|(_, path)| !path.is_empty()) {
            let bytes = std::fs::read(path).map_err(|error| {
                format!("cannot read the `{key}` of {}: {error}", certificates.name)
            })?;
            certificates.data.insert(key.into(), bytes);
        }
        let mut login = Credentials::default();
        if !self.username.is_empty() {
            login = named();
            login.data.extend([
                ("username".into(), self.username.clone().into()),
                ("password".into(), self.password.clone().into()),
            ]);
        }
        login.connection = Connection::of_secret(&certificates, &self.url)?;
        Ok(login)
    }
}

fn all() -> Result<Vec<HelmRepository>> {
    let Some(path) = settings_file("HELM_REPOSITORY_CONFIG", "repositories.yaml") else {
        return Ok(Vec::new());
    };
    let name = path.display().to_string();
    let bytes = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        read => read.map_err(|error| format!("cannot read `{name}`: {error}"))?,
    };
    let root = yaml::parse_first(&Source::decode(name, bytes.into(), Secrecy::Secret)?)?;
    let Some(root) = root.filter(|root| !root.is_null()) else {
        return Ok(Vec::new());
    };
    let (listing, _): (Listing, _) = yaml::from_node_lenient(&root)?;
    Ok(listing.repositories.unwrap_or_default())
}

/// The file that a variable of Helm's names, or else the one at `path` in Helm's own folder.
pub(crate) fn settings_file(own_variable: &str, path: &str) -> Option<PathBuf> {
    let variable = |name: &str| {
        std::env::var_os(name)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    };
    let in_home = |path| Some(std::env::home_dir()?.join(path));
    let settings = variable("XDG_CONFIG_HOME").or_else(|| match std::env::consts::OS {
        "windows" => variable("APPDATA"),
        "macos" => in_home("Library/Preferences"),
        _ => in_home(".config"),
    });
    let folder = variable("HELM_CONFIG_HOME").or(settings.map(|folder| folder.join("helm")));
    variable(own_variable).or(folder.map(|folder| folder.join(path)))
}
