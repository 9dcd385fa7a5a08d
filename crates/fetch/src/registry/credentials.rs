//! The login for a registry that a source's Secret holds.

use base::Result;
use k8s::{DOCKER_HUB, Repository};
use serde_json::Value as Json;

use crate::login::{self, Credentials, DOCKER_CONFIG};

#[derive(Clone)]
pub enum Credential {
    None,
    /// A user and password, as the value of a header.
    Basic(String),
    /// For the registry itself.
    Token(String),
    /// To be exchanged for a token.
    Identity(String),
}

#[derive(Clone)]
pub struct Found {
    pub credential: Credential,
    pub is_own: bool,
    /// Follows "answered 401" in a message.
    pub description: String,
}

pub fn from_secret(secret: &Credentials, repository: &Repository) -> Result<Option<Found>> {
    let credential = match secret.get(DOCKER_CONFIG) {
        Some(text) => {
            let config: Json = serde_json::from_str(&text)
                .map_err(|_| format!("`{DOCKER_CONFIG}` of {} is not valid JSON", secret.name))?;
            from_config(&config, repository)
        }
        None if secret
            .get("hostname")
            .is_some_and(|key| !covers(&key, repository)) =>
        {
            None
        }
        None => (secret.get("token").map(Credential::Token))
            .or(secret.get("identity-token").map(Credential::Identity))
            .or(secret.basic().map(Credential::Basic)),
    };
    Ok(credential.map(|credential| Found {
        credential,
        is_own: false,
        description: format!("to the login in {}", secret.name),
    }))
}

/// Only `auths` is read: a Secret must not be able to name a program to run.
fn from_config(config: &Json, repository: &Repository) -> Option<Credential> {
    let entry = entry_for(&config["auths"], repository)?;
    let field = |name: &str| entry[name].as_str().filter(|text| !text.is_empty());
    let pair = || Some(login::basic(field("username")?, field("password")?));
    let basic = field("auth")
        .map(|encoded| format!("Basic {}", encoded.trim()))
        .or_else(pair);
    field("identitytoken")
        .map(|token| Credential::Identity(token.into()))
        .or(basic.map(Credential::Basic))
}

/// The longest key that fits counts.
pub fn entry_for<'a>(entries: &'a Json, repository: &Repository) -> Option<&'a Json> {
    let fitting = entries
        .as_object()?
        .iter()
        .filter(|(key, _)| covers(key, repository));
    fitting
        .max_by_key(|(key, _)| key.len())
        .map(|(_, entry)| entry)
}

/// Docker Hub has three names.
pub fn canonical_host(host: &str) -> &str {
    match host {
        "docker.io" | "registry-1.docker.io" => DOCKER_HUB,
        other => other,
    }
}

/// A key is a host, whose labels may be `*`, perhaps with a scheme and a path.
fn covers(key: &str, repository: &Repository) -> bool {
    let key = key
        .split_once("://")
        .map_or(key, |(_, rest)| rest)
        .trim_end_matches('/');
    let (host, path) = key
        .split_once('/')
        .filter(|(_, path)| !["v1", "v2"].contains(path))
        .unwrap_or((key, ""));
    let wanted = canonical_host(host.split('/').next().unwrap_or(host)).split('.');
    let labels = canonical_host(&repository.registry).split('.');
    wanted.clone().count() == labels.clone().count()
        && wanted
            .zip(labels)
            .all(|(wanted, label)| wanted == "*" || wanted == label)
        && (path.is_empty() || format!("{}/", repository.path).starts_with(&format!("{path}/")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_covers_only_its_host_and_path() {
        let covers = |key, image| covers(key, &k8s::ImageName::parse(image).unwrap().repository);
        assert!(covers("https://index.docker.io/v1/", "nginx") && covers("docker.io", "nginx"));
        for key in [
            "registry-1.docker.io",
            "docker.io",
            "https://index.docker.io/v1/",
        ] {
            assert!(covers(key, "registry-1.docker.io/charts/web"), "{key}");
        }
        assert!(
            covers("*.r.example", "eu.r.example/web")
                && covers("r.example/team", "r.example/team/web")
        );
        assert!(
            !covers("r.example/team", "r.example/teams/web")
                && !covers("r.example", "r.example:5000/web")
        );
        assert!(
            !covers("*.r.example", "r.example/web")
                && !covers("r.example", "r.example.other.example/web")
        );
    }
}
