//! KubeSphere's HelmApplicationVersion: one version of a chart in its store.

use base::{At, Diagnostic, Result, Secrecy};
use data_encoding::HEXLOWER;
use helm::Chart;
use k8s::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};
use stage::File;
use yaml::Spanned;

use super::Lowering;
use super::flux::helm_chart::Built;
use super::flux::spec_of;
use crate::pipeline::{Deployment, Pipeline, Step};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    data: Option<Spanned<String>>,
    urls: Vec<Spanned<String>>,
    data_key: Option<Spanned<String>>,
    digest: Option<Spanned<String>>,
    // The rest is a copy of Chart.yaml for the catalogue. The archive decides.
    _annotations: IgnoredAny,
    _api_version: IgnoredAny,
    _app_version: IgnoredAny,
    _condition: IgnoredAny,
    _created: IgnoredAny,
    _dependencies: IgnoredAny,
    _deprecated: IgnoredAny,
    _description: IgnoredAny,
    _home: IgnoredAny,
    _icon: IgnoredAny,
    _keywords: IgnoredAny,
    _kube_version: IgnoredAny,
    _maintainers: IgnoredAny,
    _name: IgnoredAny,
    _sources: IgnoredAny,
    _tags: IgnoredAny,
    _type: IgnoredAny,
    _version: IgnoredAny,
}

/// The release is named after the chart, and has its default values.
pub fn lower(object: &Object, lowering: &Lowering) -> Result<Pipeline> {
    let spec: Spanned<Spec> = spec_of(object, lowering.world)?;
    let archive = archive(&spec, object, lowering).at(&spec.span)?;
    if let Some(wanted) = spec.digest.as_ref().filter(|digest| !digest.is_empty()) {
        let found = HEXLOWER.encode(&Sha256::digest(archive.bytes()?));
        if !wanted
            .trim_start_matches("sha256:")
            .eq_ignore_ascii_case(&found)
        {
            return Err(format!(
                "the archive does not have this `digest`, but {found}"
            ))
            .at(&wanted.span);
        }
    }
    let (chart, namespace) = (
        Chart::of_archive(&archive).at(&spec.span)?,
        &object.id.namespace,
    );
    let name = Spanned {
        value: chart.name().into(),
        span: spec.span,
    };
    let (fetch, install) =
        Built::plain(chart.into(), archive.name).into_install(name, namespace, lowering);
    let deployment = Deployment::of_release(namespace, lowering.settings.as_deployed);
    Ok(Pipeline::new(
        object.id.clone(),
        fetch,
        vec![Step::helm(install, Vec::new())],
        deployment,
    ))
}

fn archive(spec: &Spec, object: &Object, lowering: &Lowering) -> Result<File> {
    if let Some(data) = spec.data.as_ref().filter(|data| !data.is_empty()) {
        let bytes = go::encoding::decode_base64(data.as_bytes())
            .map_err(|_| "`data` is not valid base64")
            .at(&data.span)?;
        return Ok(File::in_memory("spec.data", bytes, Secrecy::Public));
    }
    let place = spec
        .urls
        .first()
        .into_iter()
        .chain(&spec.data_key)
        .find(|place| !place.is_empty());
    let place =
        place.ok_or_else(|| format!("{} has none of `data`, `urls` and `dataKey`", object.id))?;
    match lowering
        .settings
        .sources
        .archive(&lowering.world.files, &object.id.name, place)
    {
        Some(file) => file,
        None if place.starts_with("http://") || place.starts_with("https://") => {
            lowering.sources.download(place, Default::default())
        }
        None => Err(
            Diagnostic::new("only KubeSphere can reach this archive").with_help(format!(
                "`--source {}=DIR` names a folder that holds it",
                object.id.name
            )),
        ),
    }
    .at(&place.span)
}
