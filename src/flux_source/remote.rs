//! Turns the fields of a GitRepository, OCIRepository or Bucket into a fetch.

use base::{Diagnostic, Result};
use fetch::{Fetched, OciArtifact, OciRef};
use k8s::Identity;

use super::login::Access;
use super::spec::{Bucket, GitRepository, OciRepository, given};
use super::{Artifact, FluxSources, Verify, folder_hint};

impl FluxSources {
    pub(super) fn fetch_git(&self, id: &Identity, spec: &GitRepository) -> Result<Artifact> {
        self.refuse_git_verify(id, spec.verify.as_ref())?;
        let reference = spec.r#ref.chosen();
        if let Some(replaced) =
            self.world
                .working_tree
                .for_flux(&id.name, &spec.url, reference, &self.world.fetcher)
        {
            return self.working_tree(replaced, spec.recurse_submodules);
        }
        let (secret, proxy) = (spec.secret_ref.as_ref(), spec.proxy_secret_ref.as_ref());
        let login = self.login(
            &id.namespace,
            Access {
                url: &spec.url,
                secret,
                proxy,
                ..Access::default()
            },
        )?;
        artifact(
            id,
            &spec.url,
            self.world
                .fetcher
                .flux(&login)
                .git(&spec.url, reference, spec.recurse_submodules),
        )
    }

    pub(super) fn fetch_oci(&self, id: &Identity, spec: &OciRepository) -> Result<Artifact> {
        let policy = self.policy(
            id,
            spec.verify.as_ref().map(|field| Verify {
                field,
                namespace: &id.namespace,
            }),
        )?;
        let fields = &spec.r#ref;
        let reference = (given(&fields.digest).map(OciRef::Digest))
            .or(given(&fields.semver).map(|range| OciRef::Semver {
                range,
                filter: &fields.semver_filter,
            }))
            .unwrap_or(OciRef::Tag(given(&fields.tag).unwrap_or("latest")));
        let access = Access {
            url: &spec.url,
            secret: spec.secret_ref.as_ref(),
            certificates: spec.cert_secret_ref.as_ref(),
            proxy: spec.proxy_secret_ref.as_ref(),
            is_insecure: spec.insecure,
        };
        let login = self.login(&id.namespace, access)?;
        let wanted = OciArtifact {
            url: &spec.url,
            reference,
            media_type: &spec.layer_selector.media_type,
        };
        artifact(
            id,
            &spec.url,
            self.world
                .fetcher
                .flux(&login)
                .oci(&wanted, policy.as_ref()),
        )
    }

    pub(super) fn fetch_bucket(&self, id: &Identity, spec: &Bucket) -> Result<Artifact> {
        let refused = |message: String| Err(Diagnostic::new(message).with_help(folder_hint(id)));
        if !matches!(spec.provider.as_str(), "" | "generic" | "aws") {
            return refused(format!(
                "the provider `{}` is not supported, only `generic` and `aws`",
                spec.provider
            ));
        } else if spec.sts.is_some() {
            return refused("logging in through `sts` is not supported".into());
        }
        let access = Access {
            url: &spec.endpoint,
            secret: spec.secret_ref.as_ref(),
            certificates: spec.cert_secret_ref.as_ref(),
            proxy: spec.proxy_secret_ref.as_ref(),
            is_insecure: spec.insecure,
        };
        let bucket = fetch::Bucket {
            endpoint: &spec.endpoint,
            is_plain: spec.insecure,
            name: &spec.bucket_name,
            region: &spec.region,
            prefix: &spec.prefix,
            ignore: &spec.ignore,
            is_aws: spec.provider == "aws",
        };
        let fetched = self
            .world
            .fetcher
            .flux(&self.login(&id.namespace, access)?)
            .bucket(&bucket);
        artifact(
            id,
            &format!("{}/{}", spec.endpoint, spec.bucket_name),
            fetched,
        )
    }
}

fn artifact(id: &Identity, url: &str, fetched: Result<Fetched>) -> Result<Artifact> {
    let Fetched { tree, revision } = fetched.map_err(|error| {
        error
            .prefixed(format!("cannot fetch {}", fetch::public_url(url)))
            .with_help(folder_hint(id))
    })?;
    Ok(Artifact {
        tree,
        revision: Some(revision),
    })
}
