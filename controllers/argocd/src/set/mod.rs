//! An ApplicationSet: its generators give sets of parameters, and its template makes an Application of each.

mod application;
mod dialect;
mod functions;
mod generators;
mod parameters;
mod rules;
mod uses;

use std::collections::HashMap;
use std::sync::Arc;

use base::{At, Diagnostic, Result, Span};
use engine::{Loaded, Pipeline, Step, View};
use k8s::Object;
use serde::Deserialize;
use serde::de::IgnoredAny;
use sets::{Made, Templates};
use stage::{Context, FileSet, Stage};
use yaml::{Node, Spanned};

use crate::ArgoCd;
use application::Template;
use dialect::Dialect;
use generators::Generators;
pub use generators::GivenParameters;
use rules::SetRules;
pub use uses::source_uses;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    generators: Vec<Node>,
    go_template: bool,
    go_template_options: Vec<Spanned<String>>,
    template: Option<Node>,
    template_patch: Option<Spanned<String>>,
    sync_policy: SyncPolicy,
    _apply_nested_selectors: IgnoredAny,
    _ignore_application_differences: IgnoredAny,
    _preserved_fields: IgnoredAny,
    _strategy: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SyncPolicy {
    preserve_resources_on_deletion: bool,
    applications_sync: String,
}

/// It keeps its view, since one generator's parameters may say which repository the next one reads.
struct Expansion {
    set: Object,
    spec: Arc<Spanned<Spec>>,
    argocd: ArgoCd,
    view: View,
}

pub fn plan(object: &Object, argocd: &ArgoCd, view: &View) -> Result<Pipeline> {
    let spec = Arc::new(view.read_spec::<Spec>(object)?);
    let rules = SetRules {
        id: object.id.clone(),
        deletes: !matches!(
            &*spec.sync_policy.applications_sync,
            "create-only" | "create-update"
        ),
    };
    let set = object.clone();
    let argocd = argocd.clone();
    let step = Step::loading("generators", move |view| {
        Ok(Loaded::of(Arc::new(Expansion {
            set: set.clone(),
            spec: spec.clone(),
            argocd: argocd.clone(),
            view: view.clone(),
        })))
    });
    Ok(Pipeline::new(Vec::new(), vec![step], rules))
}

impl Stage for Expansion {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let spec = &self.spec;
        let shared = spec
            .template
            .as_ref()
            .ok_or("the ApplicationSet has no `template`")
            .at(&spec.span)?;
        let templates = Templates::new(cx);
        let dialect = Dialect::new(spec.go_template, &spec.go_template_options, &templates)?;
        let generators = Generators::new(&self.set, &dialect, &self.argocd, &self.view)?;
        let mut applications = Vec::new();
        let mut names = HashMap::new();
        for entry in &spec.generators {
            for generated in generators.run(entry)? {
                let template = Template::new(
                    shared,
                    generated.template.as_ref(),
                    spec,
                    &self.set,
                    &self.view,
                )?;
                for parameters in &generated.parameters {
                    let element = parameters.place().unwrap_or(&entry.span);
                    let application = template
                        .fill(parameters, &dialect)
                        .and_then(|object| claim_name(object, element, &mut names))
                        .map_err(|error| parameters.blamed(error))?;
                    applications.push(Made {
                        object: application,
                        element: element.clone(),
                    });
                }
            }
        }
        templates.print(&applications, files)
    }
}

/// Argo CD would make the other Applications, and mark the set as failed.
fn claim_name(
    application: Node,
    element: &Span,
    names: &mut HashMap<String, Span>,
) -> Result<Node> {
    let metadata = application.get("metadata").unwrap_or(&application);
    let span = &metadata.get("name").unwrap_or(metadata).span;
    let name = metadata.text_at(&["name"]);
    if name.is_empty() {
        return Err("this gives an Application without a name").at(span);
    } else if let Some(first) = names.insert(name.into(), element.clone()) {
        let error =
            Diagnostic::new(format!("two Applications are named `{name}`")).at(span.clone());
        return Err(error.with_note_at("the first is made for", first));
    }
    Ok(application)
}
