//! A ResourceSet: its templates, run once for each of its inputs.

mod annotations;
mod functions;
mod inputs;

use std::collections::HashMap;
use std::sync::Arc;

use base::{At, Diagnostic, Result, Source, Span, check_bytes};
use engine::{Loaded, Pipeline, Step, View};
use flux::{CommonMetadata, Text};
use gotemplate::{Delimiters, MissingKey, Template, Value};
use k8s::{Identity, Object};
use serde::Deserialize;
use serde::de::IgnoredAny;
use sets::{Made, Templates};
use stage::{Context, FileSet, Stage};
use yaml::{Node, Spanned, edit};

use crate::GROUP;
use crate::rules::OperatorRules;
use inputs::{Input, Provider, ProviderReference, Strategy};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    inputs: Vec<Node>,
    inputs_from: Vec<Spanned<ProviderReference>>,
    input_strategy: Strategy,
    resources: Vec<Node>,
    resources_template: Option<Text>,
    steps: Vec<Spanned<StepFields>>,
    common_metadata: CommonMetadata,
    _depends_on: IgnoredAny,
    _service_account_name: IgnoredAny,
    _wait: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct StepFields {
    name: String,
    resources: Vec<Node>,
    resources_template: Option<Text>,
    _timeout: IgnoredAny,
}

/// An item of `resources`, or a `resourcesTemplate`.
struct Resource {
    template: Template,
    is_item: bool,
    step: usize,
    span: Span,
}

struct Expansion {
    object: Object,
    spec: Arc<Spec>,
    providers: Vec<Provider>,
}

pub fn plan(object: &Object, view: &View) -> Result<Pipeline> {
    let spec = Arc::new(view.read_spec::<Spec>(object)?.value);
    if let Some(step) = spec.steps.first()
        && (!spec.resources.is_empty() || spec.resources_template.is_some())
    {
        return Err("`steps` cannot stand beside `resources` or `resourcesTemplate`")
            .at(&step.span);
    }
    let rules = OperatorRules(object.id.clone());
    let object = object.clone();
    let step = Step::loading("resources", move |view| {
        Ok(Loaded::of(Arc::new(Expansion {
            providers: inputs::providers(&object, &spec.inputs, &spec.inputs_from, view)?,
            object: object.clone(),
            spec: spec.clone(),
        })))
    });
    Ok(Pipeline::new(Vec::new(), vec![step], rules))
}

impl Stage for Expansion {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let templates = Templates::new(cx);
        let inputs = inputs::combine(&self.providers, &self.spec.input_strategy, &templates)?;
        let mut objects = match &inputs.all[..] {
            [] if !self.spec.inputs_from.is_empty() => Vec::new(),
            [] => self.expand(&[Input::default()], &templates)?,
            all => self.expand(all, &templates)?,
        };
        inputs.warn_of_made_up_ids(cx);
        for made in &mut objects {
            self.set_metadata(&mut made.object)?;
        }
        annotations::apply(&mut objects, cx)?;
        templates.print(&objects, files)
    }
}

impl Expansion {
    fn resources(&self) -> Result<Vec<Resource>> {
        let own = (&self.spec.resources, &self.spec.resources_template);
        let steps = self
            .spec
            .steps
            .iter()
            .map(|step| (&step.resources, &step.resources_template));
        let mut resources = Vec::new();
        for (step, (items, text)) in steps.chain([own]).enumerate() {
            let mut add = |source: Source, is_item, span: &Span| -> Result<()> {
                let template =
                    Template::parse_between(Delimiters::ANGLES, &source, functions::library())?;
                resources.push(Resource {
                    template,
                    is_item,
                    step,
                    span: span.clone(),
                });
                Ok(())
            };
            for item in items {
                add(
                    sets::yaml_text_of(item)?,
                    true,
                    &sets::start_of(item, &self.object.kind_span()),
                )?;
            }
            if let Some(text) = text {
                add(sets::text_of(text, &text.span), false, &text.span)?;
            }
        }
        Ok(resources)
    }

    /// Of several objects with one identity, the first counts.
    fn expand(&self, inputs: &[Input], templates: &Templates) -> Result<Vec<Made>> {
        let mut objects = Vec::new();
        let mut steps: HashMap<Identity, usize> = HashMap::new();
        let mut bytes = 0;
        for resource in self.resources()? {
            for input in inputs {
                let made = resource.run(input, templates, &mut bytes);
                for object in made.map_err(|error| input.blamed(error))? {
                    // The operator filters nothing of the items that it runs without an input.
                    let is_filtered = !resource.is_item || !input.places.is_empty();
                    if is_filtered && annotations::is_disabled(&object) {
                        continue;
                    }
                    match steps.insert(object.id.clone(), resource.step) {
                        Some(first) if first != resource.step => {
                            let name = &self.spec.steps[first].name;
                            let error = Diagnostic::new(format!(
                                "{} is in the step `{name}` already",
                                object.id
                            ));
                            return Err(input.blamed(error.at(object.kind_span())));
                        }
                        Some(_) if is_filtered => {}
                        _ => objects.push(Made {
                            object: object.node,
                            element: input.places.first().unwrap_or(&resource.span).clone(),
                        }),
                    }
                }
            }
        }
        Ok(objects)
    }

    fn set_metadata(&self, object: &mut Node) -> Result<()> {
        let CommonMetadata {
            labels,
            annotations,
        } = &self.spec.common_metadata;
        let owner = flux::owner_labels(&format!("resourceset.{GROUP}"), &self.object);
        let labels = owner.iter().map(|(key, text)| (key, text)).chain(labels);
        let labels = labels.map(|pair| ("labels", pair));
        for (section, (key, text)) in
            labels.chain(annotations.iter().map(|pair| ("annotations", pair)))
        {
            edit::set(
                object,
                &["metadata", section, key],
                edit::text(text, &text.span),
            )?;
        }
        Ok(())
    }
}

impl Resource {
    /// `bytes` counts the text of the whole set.
    fn run(&self, input: &Input, templates: &Templates, bytes: &mut usize) -> Result<Vec<Object>> {
        let text = templates.run(&self.template, &input.values, Value::Nil, MissingKey::Error)?;
        *bytes += text.len();
        check_bytes(*bytes)?;
        let output = Source::generated(
            "the template's output",
            text.to_vec(),
            text.origins().clone(),
        );
        if self.is_item {
            let root = yaml::parse_first(&output)?
                .ok_or("this gives no object")
                .at(&self.span)?;
            return Ok(vec![with_kind(Object::read(root)?)?]);
        }
        let mut objects = Vec::new();
        for document in yaml::parse(&output)? {
            for object in Object::read_all(document.root)? {
                if object.node.entries()?.is_empty() {
                    continue;
                }
                let object = with_kind(object)?;
                let is_for_kustomize = object.id.group == "kustomize.config.k8s.io"
                    && object.id.kind == "Kustomization";
                if !object.api_version.is_empty() && !object.id.name.is_empty() && !is_for_kustomize
                {
                    objects.push(object);
                }
            }
        }
        Ok(objects)
    }
}

fn with_kind(object: Object) -> Result<Object> {
    if object.id.kind.is_empty() {
        return Err("this object has no `kind`").at(&object.node.span);
    }
    Ok(object)
}
