//! kapp-controller's App. Only its metadata, `fetch` and `template` shape the result.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Result, Span, did_you_mean};
use k8s::Object;
use serde::Deserialize;
use stage::{RelPath, Tree};
use yaml::{Node, Spanned};

use super::Settings;
use crate::pipeline::{Fetch, Inline, Pipeline, Step, ValuesFrom, ValuesSource, find_stage};

const REMOTE_FETCHES: [&str; 5] = ["git", "http", "image", "imgpkgBundle", "helmChart"];

#[derive(Deserialize)]
struct App {
    spec: Spanned<Spec>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    fetch: Vec<Node>,
    template: Vec<Node>,
}

pub fn is_app(object: &Object) -> bool {
    object.id.group == "kappctrl.k14s.io" && object.id.kind == "App"
}

pub fn lower(object: &Object, settings: &Settings) -> Result<Pipeline> {
    if object.api_version != "kappctrl.k14s.io/v1alpha1" {
        return Err(super::at_kind(
            object,
            format!("an App's apiVersion must be kappctrl.k14s.io/v1alpha1, not {}", object.api_version),
        ));
    } else if object.id.name.is_empty() {
        return Err(super::at_kind(object, "the App has no `metadata.name`".into()));
    }
    let owner = object.id.or_in_namespace(&settings.namespace);
    let lower_spec = || {
        let App { spec } = yaml::from_node(&object.node)?;
        let steps = steps(&spec, object, settings)?;
        let fetch = match settings.sources.folder_for(&owner.name) {
            Some(folder) => Fetch::Folder(Tree::on_disk(folder)?),
            None => Fetch::Inline(inline_fetches(&spec.fetch, &spec.span, settings.offline)?),
        };
        Ok(Pipeline { owner: owner.clone(), fetch, steps })
    };
    lower_spec().map_err(|error: Diagnostic| error.with_note(format!("in {owner}")))
}

fn steps(spec: &Spanned<Spec>, app: &Object, settings: &Settings) -> Result<Vec<Step>> {
    let count = settings.stop_after.map_or(spec.template.len(), usize::from);
    if spec.template.is_empty() {
        return Err("the App has no stage in `spec.template`").at(&spec.span);
    } else if count > spec.template.len() {
        return Err(
            format!("`--stop-after {count}` is past the App's last stage, which is {}", spec.template.len()).into()
        );
    }
    let mut further = settings.values.as_slice();
    let step = |entry: &Node| {
        let (name, fields) = match entry.entries()?[..] {
            [only] => only,
            [] => return Err("this entry of `template` names no stage").at(&entry.span),
            [_, (second, _), ..] => {
                let error = Diagnostic::new("an entry of `template` holds one stage").at(second.span.clone());
                return Err(error.with_help("indent a stage's fields under its name, and start each stage with `-`"));
            }
        };
        let kind = find_stage(name.text().unwrap_or_default()).at(&name.span)?;
        let stage = (kind.build)(fields, &settings.stages)?;
        let mut values = Vec::new();
        if kind.takes_values {
            let listed: Vec<Spanned<ValuesFrom>> = fields.get("valuesFrom").map_or(Ok(Vec::new()), yaml::from_node)?;
            values =
                listed.into_iter().map(|entry| entry.value.into_source(app).at(&entry.span)).collect::<Result<_>>()?;
            values.extend(std::mem::take(&mut further).iter().cloned().map(ValuesSource::Given));
        }
        Ok(Step { name: kind.name, stage, values })
    };
    spec.template[..count].iter().map(step).collect()
}

/// A single entry without a `path` is the root. Otherwise each lands in its `path`, or under its number.
fn inline_fetches(entries: &[Node], spec: &Span, offline: bool) -> Result<Vec<(RelPath, Spanned<Inline>)>> {
    const USE_SOURCE: &str = "`--source DIR` takes a folder for what the App would fetch";
    if entries.is_empty() {
        return Err(Diagnostic::new("the App has nothing in `spec.fetch`").at(spec.clone()).with_help(USE_SOURCE));
    }
    let mut fetches: Vec<(RelPath, Spanned<Inline>)> = Vec::new();
    for (index, entry) in entries.iter().enumerate() {
        for (key, _) in entry.entries()?.into_iter().filter(|(key, _)| !matches!(key.text(), Some("inline" | "path"))) {
            let name = key.text().unwrap_or_default();
            let error = match REMOTE_FETCHES.contains(&name) {
                true if offline => {
                    Diagnostic::new(format!("the `{name}` source cannot be fetched offline")).with_help(USE_SOURCE)
                }
                true => Diagnostic::new(format!("this release cannot fetch a `{name}` source")).with_help(USE_SOURCE),
                false => Diagnostic::new(format!("unknown kind of source `{name}`"))
                    .with_optional_help(did_you_mean(name, REMOTE_FETCHES.into_iter().chain(["inline", "path"]))),
            };
            Err(error.at(key.span.clone()))?;
        }
        let fields: BTreeMap<String, Node> = yaml::from_node(entry)?;
        let inline =
            yaml::from_node(fields.get("inline").ok_or("this entry of `fetch` names no source").at(&entry.span)?)?;
        let path =
            fields.get("path").map(yaml::from_node::<Spanned<String>>).transpose()?.filter(|path| !path.is_empty());
        let span = path.as_ref().map_or(&entry.span, |path| &path.span);
        let folder = match &path {
            Some(path) => Some(RelPath::new(path).at(span)?)
                .filter(|folder| !folder.is_root())
                .ok_or("a `path` cannot be the root")
                .at(span)?,
            None if entries.len() == 1 => RelPath::default(),
            None => RelPath::new(&index.to_string())?,
        };
        let overlaps = |other: &&RelPath| **other == folder || other.below(&folder).or(folder.below(other)).is_some();
        if let Some(other) = fetches.iter().map(|(other, _)| other).find(overlaps) {
            return Err(format!("the paths `{other}` and `{folder}` overlap")).at(span);
        }
        fetches.push((folder, inline));
    }
    Ok(fetches)
}
