//! Turns the fields of a GitRepository, OCIRepository or Bucket into a request.

use base::{Diagnostic, Result};
use fetch::{OciArtifact, OciRef};
use k8s::Identity;
use sources::{Address, Artifact, GitAddress};

use super::login::Server;
use super::spec::{Bucket, GitRepository, OciRepository, given};
use super::{Sources, Verify, folder_hint, is_bootstrap};
use crate::kinds::{BUCKET, GIT_REPOSITORY, OCI_REPOSITORY};

impl Sources<'_> {
    pub(super) fn resolve_git(&self, id: &Identity, spec: &GitRepository) -> Result<Artifact> {
        if self.view.source_folder(Some(id), Some(&spec.url)).is_none() {
            self.refuse_git_verify(id, spec.verify.as_ref())?;
        }
        let address = GitAddress {
            url: &spec.url,
            reference: spec.r#ref.chosen(),
            has_submodules: spec.recurse_submodules,
            is_main_line: is_bootstrap(id),
            implied_as: self.is_implied(id).then_some(id),
        };
        let server = Server {
            secret: spec.secret_ref.as_ref(),
            proxy: spec.proxy_secret_ref.as_ref(),
            ..Server::new(&GIT_REPOSITORY, id, &spec.url)
        };
        self.resolve(Address::Git(address), &server, || Ok(None))
    }

    pub(super) fn resolve_oci(&self, id: &Identity, spec: &OciRepository) -> Result<Artifact> {
        let fields = &spec.r#ref;
        let reference = (given(&fields.digest).map(OciRef::Digest))
            .or(given(&fields.semver).map(|range| OciRef::Semver {
                range,
                filter: &fields.semver_filter,
            }))
            .unwrap_or(OciRef::Tag(given(&fields.tag).unwrap_or("latest")));
        let address = OciArtifact {
            url: &spec.url,
            reference,
            media_type: &spec.layer_selector.media_type,
            has_one_archive: false,
        };
        let server = Server {
            secret: spec.secret_ref.as_ref(),
            certificates: spec.cert_secret_ref.as_ref(),
            proxy: spec.proxy_secret_ref.as_ref(),
            is_insecure: spec.insecure,
            ..Server::new(&OCI_REPOSITORY, id, &spec.url)
        };
        let verify = spec.verify.as_ref().map(|field| Verify {
            field,
            namespace: &id.namespace,
        });
        self.resolve(Address::Oci(address), &server, || self.policy(id, verify))
    }

    pub(super) fn resolve_bucket(&self, id: &Identity, spec: &Bucket) -> Result<Artifact> {
        let address = fetch::Bucket {
            endpoint: &spec.endpoint,
            is_plain: spec.insecure,
            name: &spec.bucket_name,
            region: &spec.region,
            prefix: &spec.prefix,
            ignore: &spec.ignore,
            is_aws: spec.provider == "aws",
        };
        let server = Server {
            secret: spec.secret_ref.as_ref(),
            certificates: spec.cert_secret_ref.as_ref(),
            proxy: spec.proxy_secret_ref.as_ref(),
            is_insecure: spec.insecure,
            ..Server::new(&BUCKET, id, &spec.endpoint)
        };
        self.resolve(Address::Bucket(address), &server, || {
            let refusal = if !matches!(spec.provider.as_str(), "" | "generic" | "aws") {
                format!(
                    "the provider `{}` is not supported, only `generic` and `aws`",
                    spec.provider
                )
            } else if spec.sts.is_some() {
                "logging in through `sts` is not supported".into()
            } else {
                return Ok(None);
            };
            Err(Diagnostic::new(refusal).with_help(folder_hint(id)))
        })
    }
}
