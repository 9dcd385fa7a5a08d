//! `trustpolicy.json`.

use std::collections::BTreeMap;

use base::{Result, bail};
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Document {
    version: String,
    trust_policies: Vec<Statement>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Statement {
    pub name: String,
    registry_scopes: Vec<String>,
    signature_verification: Verification,
    #[serde(default)]
    trust_stores: Vec<String>,
    #[serde(default)]
    trusted_identities: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Verification {
    level: Level,
    #[serde(default)]
    r#override: BTreeMap<Check, Action>,
    #[serde(default)]
    verify_timestamp: String,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Level {
    Strict,
    Permissive,
    Audit,
    Skip,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "camelCase")]
pub enum Check {
    /// Always enforced here: content from anyone is not verified content.
    Authenticity,
    AuthenticTimestamp,
    Expiry,
    Revocation,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
enum Action {
    Enforce,
    Log,
    Skip,
}

/// Such as `("CN", "Shop")`.
pub type Attribute = (String, String);

impl Document {
    pub fn read(text: &[u8]) -> Result<Self> {
        let document: Self = serde_json::from_slice(text).map_err(|cause| cause.to_string())?;
        if document.version != "1.0" {
            bail!(
                "it has version `{}`, and only `1.0` is read",
                document.version
            );
        }
        Ok(document)
    }

    /// The one that names the repository goes before the one for all.
    pub fn statement_for(&self, repository: &str) -> Result<&Statement> {
        let with_scope = |scope: &str| {
            let found = self
                .trust_policies
                .iter()
                .filter(|it| it.registry_scopes.iter().any(|own| own == scope));
            Some(found.collect::<Vec<_>>()).filter(|found| !found.is_empty())
        };
        match with_scope(repository)
            .or_else(|| with_scope("*"))
            .as_deref()
        {
            None => bail!("no trust policy has {repository} in its `registryScopes`"),
            Some([only]) if only.signature_verification.level == Level::Skip => {
                bail!(
                    "the trust policy `{}` has the level `skip`, so it verifies nothing",
                    only.name
                )
            }
            Some([only]) => Ok(only),
            Some(_) => bail!("several trust policies apply to {repository}"),
        }
    }
}

impl Statement {
    pub fn enforces(&self, check: Check) -> bool {
        let Verification {
            level, r#override, ..
        } = &self.signature_verification;
        r#override
            .get(&check)
            .map_or(*level == Level::Strict, |action| *action == Action::Enforce)
    }

    pub fn has_store(&self, kind: &str) -> bool {
        self.trust_stores
            .iter()
            .any(|store| store.split_once(':').is_some_and(|(own, _)| own == kind))
    }

    pub fn needs_timestamp(&self, is_chain_valid: bool) -> bool {
        self.has_store("tsa")
            && !(is_chain_valid
                && self.signature_verification.verify_timestamp == "afterCertExpiry")
    }

    /// An identity may leave out some attributes of the subject, but not the country, state or organisation.
    pub fn trusts(&self, subject: &[Attribute]) -> bool {
        let fits = |wanted: Vec<Attribute>| {
            ["C", "ST", "O"]
                .iter()
                .all(|needed| wanted.iter().any(|(name, _)| name == needed))
                && wanted.iter().all(|attribute| subject.contains(attribute))
        };
        let mut identities = self.trusted_identities.iter();
        identities.any(|it| {
            it == "*"
                || it
                    .strip_prefix("x509.subject:")
                    .and_then(attributes)
                    .is_some_and(fits)
        })
    }
}

/// Of `C=US, O=Shop\, Inc.`.
fn attributes(name: &str) -> Option<Vec<Attribute>> {
    let (mut parts, mut characters) = (vec![String::new()], name.chars());
    while let Some(character) = characters.next() {
        match character {
            ',' | ';' => parts.push(String::new()),
            '\\' => parts.last_mut()?.push(characters.next()?),
            other => parts.last_mut()?.push(other),
        }
    }
    let split = |part: &String| {
        let (name, value) = part.split_once('=')?;
        Some((
            if name.trim() == "S" {
                "ST"
            } else {
                name.trim()
            }
            .into(),
            value.trim().into(),
        ))
    };
    parts.iter().map(split).collect()
}
