//! The user's own logins for registries: those of Docker, Helm and podman, whose files have one format.

use std::path::PathBuf;

use base::Memo;
use docker_credential::{CredentialRetrievalError as Fault, DockerCredential};
use k8s::{DOCKER_HUB, Repository};
use serde_json::{Value as Json, json};

use super::credentials::{Credential, Found, canonical_host, entry_for};
use crate::helm_repositories::settings_file;
use crate::login;

/// The error says why a login that is configured cannot be had.
type Lookup = Result<Option<Credential>, String>;

#[derive(Default)]
pub struct OwnLogins {
    /// By helper and server. A helper may be slow, or ask the user, so it runs once.
    answers: Memo<(String, String), Lookup>,
}

impl OwnLogins {
    /// The first file that has a login counts.
    pub fn find(&self, repository: &Repository) -> Found {
        let mut cause = None;
        for (tool, path) in files() {
            let text = path.and_then(|path| std::fs::read(path).ok());
            let config: Json =
                serde_json::from_slice(&text.unwrap_or_default()).unwrap_or_default();
            match self.in_config(&config, repository) {
                Ok(Some(credential)) => {
                    let description = format!("to your own login from {tool}'s config");
                    return Found {
                        credential,
                        is_own: true,
                        description,
                    };
                }
                Ok(None) => {}
                Err(fault) => cause = cause.or(Some(format!(" (in {tool}'s config, {fault})"))),
            }
        }
        Found {
            credential: Credential::None,
            is_own: true,
            description: format!("without a login{}", cause.unwrap_or_default()),
        }
    }

    /// A helper goes before `auths`, where an old login may be left.
    fn in_config(&self, config: &Json, repository: &Repository) -> Lookup {
        let server = server_name(&repository.registry);
        let helper = entry_for(&config["credHelpers"], repository).unwrap_or(&config["credsStore"]);
        let stored = match helper.as_str().filter(|name| !name.is_empty()) {
            Some(name) => self.answers.get((name.into(), server.into()), || {
                look_up(&json!({"credsStore": name}), server)
            }),
            None => Ok(None),
        };
        if let Ok(Some(_)) = stored {
            return stored;
        }
        let mut auths = match entry_for(&config["auths"], repository) {
            Some(entry) => json!({server: entry}),
            None => config["auths"].clone(),
        };
        let entries = auths
            .as_object_mut()
            .into_iter()
            .flat_map(|auths| auths.values_mut());
        for entry in entries.filter_map(Json::as_object_mut) {
            entry.retain(|_, value| value != "");
        }
        match look_up(&json!({"auths": auths}), server) {
            Ok(None) => stored,
            inline => inline,
        }
    }
}

/// The name under which `docker login` stores a registry's login.
fn server_name(registry: &str) -> &str {
    match canonical_host(registry) {
        DOCKER_HUB => "https://index.docker.io/v1/",
        other => other,
    }
}

fn look_up(config: &Json, server: &str) -> Lookup {
    match docker_credential::get_credential_from_reader(config.to_string().as_bytes(), server) {
        Ok(DockerCredential::UsernamePassword(_, password)) if password.is_empty() => Ok(None),
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            Ok(Some(Credential::Basic(login::basic(&user, &password))))
        }
        Ok(DockerCredential::IdentityToken(token)) => Ok(Some(Credential::Identity(token))),
        Err(Fault::NoCredentialConfigured) => Ok(None),
        // What a helper printed is left out, since it may be a credential.
        Err(Fault::HelperFailure { helper, .. }) => Err(format!("`{helper}` gave none")),
        Err(Fault::HelperCommunicationError) => {
            Err("the credential helper cannot be started".into())
        }
        Err(_) => Err("the login is damaged".into()),
    }
}

/// Where each tool keeps its logins.
fn files() -> [(&'static str, Option<PathBuf>); 4] {
    let variable = |name| {
        std::env::var_os(name)
            .filter(|it| !it.is_empty())
            .map(PathBuf::from)
    };
    let below = |folder: Option<PathBuf>, path| folder.map(|folder| folder.join(path));
    let in_home = |path| below(std::env::home_dir(), path);
    let settings = variable("XDG_CONFIG_HOME");
    let docker = variable("DOCKER_CONFIG").or(in_home(".docker"));
    let podman = |folder| below(folder, "containers/auth.json");
    [
        ("Docker", below(docker, "config.json")),
        (
            "Helm",
            settings_file("HELM_REGISTRY_CONFIG", "registry/config.json"),
        ),
        (
            "podman",
            variable("REGISTRY_AUTH_FILE").or(podman(variable("XDG_RUNTIME_DIR"))),
        ),
        ("podman", podman(settings.or(in_home(".config")))),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_is_asked_for_docker_hub_by_the_name_that_docker_stores() {
        for registry in ["registry-1.docker.io", DOCKER_HUB] {
            assert_eq!(server_name(registry), "https://index.docker.io/v1/");
        }
    }
}
