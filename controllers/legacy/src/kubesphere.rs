//! KubeSphere's HelmApplicationVersion: one version of a chart in its store.

use base::{At, Diagnostic, Result, Secrecy};
use data_encoding::HEXLOWER;
use engine::{Pipeline, View};
use helm::Chart;
use k8s::{Identity, Object};
use release::{HelmRules, Release};
use serde::Deserialize;
use serde::de::IgnoredAny;
use sha2::{Digest, Sha256};
use sources::Address;
use stage::File;
use yaml::Spanned;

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
pub fn plan(object: &Object, view: &View) -> Result<Pipeline> {
    let spec: Spanned<Spec> = view.read_spec(object)?;
    let id = object.id.clone();
    let step = release::step(Vec::new(), move |view| load(&spec, &id, view));
    Ok(Pipeline::new(
        Vec::new(),
        vec![step],
        HelmRules::in_namespace(&object.id.namespace),
    ))
}

fn load(spec: &Spanned<Spec>, id: &Identity, view: &View) -> Result<Release> {
    let archive = archive(spec, id, view).at(&spec.span)?;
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
    let chart = Chart::of_archive(&archive).at(&spec.span)?;
    let name = Spanned {
        value: chart.name().into(),
        span: spec.span.clone(),
    };
    let revision = Some(chart.version().into());
    Ok(Release {
        install: release::first_install(chart.into(), name, &id.namespace, view),
        source: archive.name,
        revision,
    })
}

fn archive(spec: &Spec, id: &Identity, view: &View) -> Result<File> {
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
    let place = place.ok_or_else(|| format!("{id} has none of `data`, `urls` and `dataKey`"))?;
    let is_url = place.starts_with("http://") || place.starts_with("https://");
    if !is_url && view.source_folder(Some(id), Some(place)).is_none() {
        let error =
            Diagnostic::new("only KubeSphere can reach this archive").at(place.span.clone());
        return Err(error.with_help(format!(
            "`--source {}=DIR` names a folder that holds it",
            id.name
        )));
    }
    crate::download(id, Address::File(place), Default::default(), view).at(&place.span)
}
