//! What a file says under `sops`: who can open its data key, its MAC, and which leaves are encrypted.

use base::{Diagnostic, Result, bail};
use go::regexp::Regexp;
use go::time::Zone;
use serde_json::Value as Json;
use stage::SealedKey;

use crate::keys::{Keyring, Method, NO_OWN_KEYS, Secret};
use crate::shamir;

const RFC_3339: &str = "2006-01-02T15:04:05Z07:00";
/// Each kind of recipient, and the field that names one.
const RECIPIENTS: [(&str, &str, Option<Method>); 7] = [
    ("age", "recipient", Some(Method::Age)),
    ("pgp", "fp", Some(Method::Pgp)),
    ("kms", "arn", None),
    ("gcp_kms", "resource_id", None),
    ("azure_kv", "vault_url", None),
    ("hc_vault", "vault_address", None),
    ("hckms", "key_id", None),
];

pub struct Metadata {
    groups: Vec<Vec<Recipient>>,
    /// How many groups must give their share.
    threshold: usize,
    pub mac: String,
    /// The MAC's associated data.
    pub last_modified: String,
    pub mac_only_encrypted: bool,
    pub selector: Selector,
}

struct Recipient {
    /// With its kind.
    name: String,
    address: String,
    /// `None` for a key that only a service holds.
    method: Option<Method>,
    sealed_key: String,
}

pub struct Selector {
    pub test: Test,
    /// Whether the leaves that pass the test are the encrypted ones, or the others.
    pub picks_encrypted: bool,
}

pub enum Test {
    KeySuffix(String),
    Key(Regexp),
    Comment(Regexp),
}

/// The flat formats have numbers and booleans as text, so all are read as text.
fn text(json: &Json) -> String {
    match json {
        Json::String(text) => text.clone(),
        Json::Null => String::new(),
        other => other.to_string(),
    }
}

fn items(json: &Json) -> impl Iterator<Item = &Json> {
    json.as_array().into_iter().flatten()
}

impl Metadata {
    pub fn read(json: &Json) -> Result<Self> {
        let direct = recipients(json);
        let groups = if direct.is_empty() {
            items(&json["key_groups"]).map(recipients).collect()
        } else {
            vec![direct]
        };
        let threshold = text(&json["shamir_threshold"])
            .parse()
            .ok()
            .filter(|&count| count > 0 && groups.len() > 1);
        let time = go::layout::parse(RFC_3339, &text(&json["lastmodified"]), &Zone::UTC);
        Ok(Self {
            threshold: threshold.unwrap_or(groups.len()),
            groups,
            mac: text(&json["mac"]),
            last_modified: time
                .map(|time| go::layout::format(&time, RFC_3339))
                .unwrap_or_default(),
            mac_only_encrypted: text(&json["mac_only_encrypted"]) == "true",
            selector: Selector::read(json)?,
        })
    }

    pub fn data_key<'k>(&self, keys: &dyn Fn() -> Result<&'k Keyring>) -> Result<Secret> {
        let is_ours =
            |group: &&Vec<Recipient>| group.iter().any(|recipient| recipient.method.is_some());
        if self.mac.is_empty() || self.last_modified.is_empty() || self.groups.is_empty() {
            bail!("its `sops` metadata is not whole, as when a file is cut off");
        } else if self.groups.iter().filter(is_ours).count() < self.threshold {
            return Err(
                Diagnostic::new("it needs a key that only a cloud service or Vault holds")
                    .with_help(
                        "add an age or PGP recipient to `.sops.yaml`, and run `sops updatekeys`",
                    ),
            );
        }
        let keyring = keys()?;
        let open = |recipient: &Recipient| keyring.open(recipient.method?, &recipient.sealed_key);
        let mut shares = Vec::new();
        let mut closed = Vec::new();
        for group in &self.groups {
            match group.iter().find_map(open) {
                Some(share) => shares.push(share),
                None => closed.push(group),
            }
        }
        // The agent may run a program or ask a question, so it gets only what is still missing.
        let mut faults = keyring.faults.clone();
        let mut ask = |recipient: &Recipient| {
            let key = SealedKey {
                is_pgp: recipient.method? == Method::Pgp,
                recipient: &recipient.address,
                armored: &recipient.sealed_key,
            };
            keyring.ask_agent(&key, &mut faults)
        };
        let further = closed
            .iter()
            .filter_map(|group| group.iter().find_map(&mut ask));
        let missing = self.threshold.saturating_sub(shares.len());
        shares.extend(further.take(missing));
        faults.dedup();
        let (opened, needed, places) = (shares.len(), self.threshold, keyring.places());
        let key = if self.groups.len() == 1 {
            shares.pop()
        } else {
            shamir::join(&shares)
        };
        key.filter(|_| opened >= needed).ok_or_else(|| {
            let error = Diagnostic::new(match self.groups.len() {
                _ if places.is_empty() => NO_OWN_KEYS.into(),
                1 => format!("no key in {places} fits"),
                _ => format!(
                    "it needs keys of {needed} key groups, and those in {places} fit {opened}"
                ),
            });
            faults.iter().fold(error, Diagnostic::with_note)
        })
    }

    pub fn with_recipients(&self, error: Diagnostic) -> Diagnostic {
        let names = |group: &Vec<Recipient>| {
            group
                .iter()
                .map(|one| &*one.name)
                .collect::<Vec<_>>()
                .join(", ")
        };
        self.groups
            .iter()
            .enumerate()
            .fold(error, |error, (index, group)| match self.groups.len() {
                1 => error.with_note(format!("it was encrypted for {}", names(group))),
                _ => error.with_note(format!(
                    "key group {} was encrypted for {}",
                    index + 1,
                    names(group)
                )),
            })
    }
}

fn recipients(group: &Json) -> Vec<Recipient> {
    let of_kind = |(kind, field, method)| {
        items(&group[kind]).map(move |entry| Recipient {
            name: format!("{kind} {}", text(&entry[field])),
            address: text(&entry[field]),
            method,
            sealed_key: text(&entry["enc"]),
        })
    };
    RECIPIENTS.into_iter().flat_map(of_kind).collect()
}

impl Selector {
    fn read(json: &Json) -> Result<Self> {
        let mut selectors = Vec::new();
        for (prefix, picks_encrypted) in [("encrypted", true), ("unencrypted", false)] {
            let field = |name| {
                Some(text(&json[format!("{prefix}_{name}")])).filter(|text| !text.is_empty())
            };
            let regexp = |name| field(name).map(|pattern| Regexp::new(&pattern)).transpose();
            let tests = [
                field("suffix").map(Test::KeySuffix),
                regexp("regex")?.map(Test::Key),
                regexp("comment_regex")?.map(Test::Comment),
            ];
            selectors.extend(tests.into_iter().flatten().map(|test| Self {
                test,
                picks_encrypted,
            }));
        }
        if selectors.len() > 1 {
            bail!("its `sops` metadata has more than one suffix or regex option");
        }
        Ok(selectors.pop().unwrap_or(Self {
            test: Test::KeySuffix("_unencrypted".into()),
            picks_encrypted: false,
        }))
    }
}
