//! The `verify` field.

use std::fmt::Display;

use base::{At, Diagnostic, Result, bail};
use k8s::Identity;
use serde::Deserialize;
use signatures::{Files, Policy, Signer};
use stage::World;
use yaml::Node;

use super::spec::LocalRef;
use super::{Sources, Verify};

const TRUSTED_ROOT: &str = "trusted_root.json";
const SKIP_HINT: &str = "`--skip-verify` renders it unverified";

/// An unknown field is an error here: a misspelt one would let more signers pass.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Fields {
    provider: String,
    secret_ref: Option<LocalRef>,
    #[serde(rename = "matchOIDCIdentity")]
    signers: Vec<SignerFields>,
    trusted_root_secret_ref: Option<LocalRef>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SignerFields {
    issuer: String,
    subject: String,
}

impl Sources<'_> {
    /// `None` if nothing is to be verified. `what` names the signed thing.
    pub(super) fn policy(
        &self,
        what: impl Display,
        verify: Option<Verify>,
    ) -> Result<Option<Policy>> {
        let Some(Verify { field, namespace }) = verify else {
            return Ok(None);
        };
        if self.skips(what, field) {
            return Ok(None);
        }
        self.read_policy(yaml::from_node(field)?, namespace)
            .map(Some)
            .at(&field.span)
    }

    pub(super) fn refuse_git_verify(&self, id: &Identity, field: Option<&Node>) -> Result<()> {
        let Some(field) = field.filter(|field| !self.skips(id, field)) else {
            return Ok(());
        };
        let error = Diagnostic::new("the signatures of commits and tags cannot be checked");
        Err(error.with_help(SKIP_HINT).at(field.span.clone()))
    }

    fn skips(&self, what: impl Display, field: &Node) -> bool {
        if self.view.config().skip_verify {
            self.warn_unverified(what, "of `--skip-verify`", field);
        }
        self.view.config().skip_verify
    }

    pub(super) fn warn_unverified(&self, what: impl Display, cause: &str, field: &Node) {
        let message = format!("the signature of {what} is not verified, because {cause}");
        self.view
            .warn(Diagnostic::new(message).at(field.span.clone()));
    }

    fn read_policy(&self, fields: Fields, namespace: &str) -> Result<Policy> {
        let from = |secret: &LocalRef, read: &dyn Fn(&Files) -> Result<Policy>| {
            let id = Identity::new("v1", "Secret", namespace, &secret.name);

            let found = self
                .view
                .key_secret(&id)
                .map_err(|missing| Diagnostic::from(missing).with_note(SKIP_HINT));
            read(&found?.data()?)
                .map_err(|error| error.prefixed(format!("cannot verify with {id}")))
        };
        let signers = || {
            fields
                .signers
                .iter()
                .map(|it| Signer::new(&it.issuer, &it.subject))
                .collect::<Result<_>>()
        };
        match (
            fields.provider.as_str(),
            &fields.secret_ref,
            &fields.trusted_root_secret_ref,
        ) {
            ("" | "cosign", Some(keys), _) => from(keys, &Policy::keys),
            ("" | "cosign", None, None) => Policy::keyless(signers()?, None),
            ("" | "cosign", None, Some(root)) => from(root, &|files| {
                let root = files
                    .get(TRUSTED_ROOT)
                    .ok_or_else(|| format!("it has no `{TRUSTED_ROOT}`"))?;
                Policy::keyless(signers()?, Some(root))
            }),
            ("notation", Some(trust), _) => from(trust, &Policy::notation),
            ("notation", None, _) => {
                bail!("notation needs a `secretRef`, for its trust policy and certificates")
            }
            (other, ..) => {
                bail!("`verify.provider` is `{other}`, and must be `cosign` or `notation`")
            }
        }
    }
}
