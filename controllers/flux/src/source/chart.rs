//! Charts of a HelmRepository.

use base::{Diagnostic, Result, bail};
use k8s::{Identity, Object};
use sources::{Address, Artifact, ChartAddress, Place};
use yaml::Node;

use super::login::Server;
use super::spec::HelmRepository;
use super::{Sources, Verify};
use crate::kinds::HELM_REPOSITORY;

pub struct ChartRequest {
    pub repository: Repository,
    pub name: String,
    pub version: String,
    pub verify: Option<Node>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Repository {
    Object(Identity),
    /// A dependency's. The namespace's HelmRepository with this URL is used, if there is one.
    Url {
        url: String,
        namespace: String,
    },
}

impl Sources<'_> {
    /// The artifact holds the chart's archive, still packed.
    pub fn chart(&self, request: &ChartRequest) -> Result<Artifact> {
        let (url, namespace) = match &request.repository {
            Repository::Object(id) => return self.chart_of(id, self.object(id)?.as_ref(), request),
            Repository::Url { url, namespace } => (url, namespace),
        };
        let unnamed = HELM_REPOSITORY.identity(namespace, "");
        let has_url = |object: &Object| {
            object.node.text_at(&["spec", "url"]).trim_end_matches('/') == url.trim_end_matches('/')
        };
        if let Some(object) =
            self.view
                .find_optional(HELM_REPOSITORY.api_version(), &unnamed, has_url)?
        {
            return self.chart_of(
                &HELM_REPOSITORY.identity(namespace, &object.id.name),
                Some(&object),
                request,
            );
        }
        let mut spec = HelmRepository::default();
        spec.url.clone_from(url);
        if url.starts_with("oci://") {
            spec.r#type = "oci".into();
        }
        self.resolve_chart(&unnamed, &spec, request)
    }

    fn chart_of(
        &self,
        id: &Identity,
        object: Option<&Object>,
        request: &ChartRequest,
    ) -> Result<Artifact> {
        let spec: HelmRepository = self.spec(object)?;
        if let Some(field) = &request.verify
            && object.is_some()
            && spec.r#type != "oci"
        {
            let message =
                format!("`verify` needs a HelmRepository of `type: oci`, and {id} is not one");
            return Err(Diagnostic::new(message).at(field.span.clone()));
        }
        let artifact = self
            .resolve_chart(id, &spec, request)
            .map_err(|error| error.prefixed(id))?;
        if let Some(field) = &request.verify
            && artifact.place == Place::Folder
        {
            self.warn_unverified(
                format!("the chart `{}` of {id}", request.name),
                "`--source` gives its content",
                field,
            );
        }
        Ok(artifact)
    }

    fn resolve_chart(
        &self,
        id: &Identity,
        spec: &HelmRepository,
        request: &ChartRequest,
    ) -> Result<Artifact> {
        let address = Address::Chart(ChartAddress {
            repository: &spec.url,
            name: &request.name,
            version: &request.version,
            is_in_registry: spec.r#type == "oci",
            is_pulled_by_helm: false,
            passes_login: spec.pass_credentials,
        });
        let server = Server {
            secret: spec.secret_ref.as_ref(),
            certificates: spec.cert_secret_ref.as_ref(),
            is_insecure: spec.insecure,
            passes_login: spec.pass_credentials,
            ..Server::new(&HELM_REPOSITORY, id, &spec.url)
        };
        let what = address.to_string();
        let verify = request.verify.as_ref().map(|field| Verify {
            field,
            namespace: &id.namespace,
        });
        self.resolve(address, &server, || match spec.r#type.as_str() {
            "oci" => self.policy(&what, verify),
            "" | "default" if spec.url.starts_with("oci://") => {
                bail!("an `oci://` URL needs `type: oci`")
            }
            "" | "default" => Ok(None),
            other => bail!("`type` is `{other}`, and must be `default` or `oci`"),
        })
    }
}
