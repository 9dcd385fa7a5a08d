//! kapp-controller's App. Only its metadata, `fetch` and `template` shape the result.

use base::{At, Diagnostic, Result};
use k8s::Object;
use serde::Deserialize;
use stage::Tree;
use yaml::{Node, Spanned};

use super::Settings;
use crate::pipeline::{Fetch, Pipeline, Step, ValuesFrom, ValuesSource, find_stage};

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
            None => Fetch::Inline(super::app_fetch::lower(&spec.fetch, &spec.span, settings.offline)?),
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
