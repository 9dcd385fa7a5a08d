//! The two objects that `spec.sync` stands for.

use base::{At, Result, Span};
use engine::KindInfo;
use flux::{BUCKET, GIT_REPOSITORY, KUSTOMIZATION, OCI_REPOSITORY, Text, one_of};
use go::semver::Version;
use k8s::Object;
use serde::Deserialize;
use sources::SourceUse;
use yaml::{Node, Spanned, edit};

pub const SOURCE_KINDS: [&KindInfo; 3] = [&GIT_REPOSITORY, &OCI_REPOSITORY, &BUCKET];
/// Before this release of Flux, an OCIRepository or a Bucket is made in its beta version.
const STABLE_SOURCES: [u64; 3] = [2, 6, 0];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Sync {
    kind: Option<Text>,
    name: Option<Text>,
    url: Text,
    r#ref: Text,
    path: Text,
    interval: Option<Text>,
    provider: Option<Text>,
    pull_secret: Option<Text>,
}

impl Sync {
    fn source_kind(&self) -> Result<&'static KindInfo> {
        let name = one_of(&self.kind, &SOURCE_KINDS.map(|kind| kind.name))?;
        Ok(SOURCE_KINDS
            .into_iter()
            .find(|kind| kind.name == name)
            .ok_or("`sync` has no `kind`")?)
    }

    fn name<'a>(&'a self, namespace: &'a str) -> &'a str {
        given(&self.name).map_or(namespace, |name| name)
    }

    fn interval(&self, span: &Span) -> Result<Node> {
        let Some(text) = given(&self.interval) else {
            return Ok(edit::text("1m0s", span));
        };
        let length = go::duration::parse(text)
            .ok_or("this is no duration, such as `90s` or `5m`")
            .at(&text.span)?;
        Ok(edit::text(&go::duration::format(length), &text.span))
    }
}

/// The source, and then the Kustomization.
pub fn objects(
    sync: &Spanned<Sync>,
    namespace: &str,
    version: &Version,
    is_multitenant: bool,
) -> Result<[Node; 2]> {
    let span = &sync.span;
    let fixed = |text: &str| edit::text(text, span);
    let copied = |text: &Text| edit::text(text, &text.span);
    let kind = sync.source_kind()?;
    let name = sync.name(namespace);
    let object = |api_version: &str, kind: &str, spec: Vec<(&[&str], Node)>| -> Result<Node> {
        let mut object = edit::null(span);
        edit::set(&mut object, &["apiVersion"], fixed(api_version))?;
        edit::set(&mut object, &["kind"], fixed(kind))?;
        edit::set(&mut object, &["metadata", "name"], fixed(name))?;
        edit::set(&mut object, &["metadata", "namespace"], fixed(namespace))?;
        for (path, value) in spec {
            edit::set(edit::field(&mut object, &["spec"])?, path, value)?;
        }
        Ok(object)
    };

    let (url_field, ref_field): (&[&str], &[&str]) = match kind.name {
        "GitRepository" => (&["url"], &["ref", "name"]),
        "OCIRepository" => (&["url"], &["ref", "tag"]),
        _ => (&["endpoint"], &["bucketName"]),
    };
    let mut source = vec![
        (url_field, copied(&sync.url)),
        (ref_field, copied(&sync.r#ref)),
        (&["interval"], sync.interval(span)?),
    ];
    if let Some(provider) = given(&sync.provider) {
        source.push((&["provider"], copied(provider)));
    }
    if let Some(secret) = given(&sync.pull_secret) {
        source.push((&["secretRef", "name"], copied(secret)));
    }
    let is_beta = version.numbers < STABLE_SOURCES && kind.name != GIT_REPOSITORY.name;

    let mut kustomization: Vec<(&[&str], _)> = vec![
        (&["interval"], fixed("10m0s")),
        (&["path"], copied(&sync.path)),
        (&["prune"], edit::boolean(true, span)),
        (&["sourceRef", "kind"], fixed(kind.name)),
        (&["sourceRef", "name"], fixed(name)),
    ];
    if is_multitenant {
        kustomization.push((&["serviceAccountName"], fixed("kustomize-controller")));
    }
    Ok([
        object(kind.api_versions[usize::from(is_beta)], kind.name, source)?,
        object(
            KUSTOMIZATION.api_version(),
            KUSTOMIZATION.name,
            kustomization,
        )?,
    ])
}

/// A malformed field is left for the instance's render to report.
pub fn source_use(object: &Object) -> Option<SourceUse> {
    let (sync, _) = yaml::from_node_lenient::<Sync>(object.spec("sync")?).ok()?;
    let kind = sync.source_kind().ok()?;
    let namespace = &object.id.namespace;
    let is_repository = kind.name != BUCKET.name;
    Some(SourceUse {
        id: kind.identity(namespace, sync.name(namespace)),
        url: is_repository.then_some(sync.url.value),
        paths: vec![sync.path.value],
        is_bootstrap: true,
    })
}

fn given(field: &Option<Text>) -> Option<&Text> {
    field.as_ref().filter(|text| !text.is_empty())
}
