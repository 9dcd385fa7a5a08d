//! A ResourceSet's inputs: its own, and those of the providers that it refers to.

use std::collections::BTreeMap;

use base::reads::Tag;
use base::{At, Diagnostic, Result, Span, bail};
use cluster::Fault;
use engine::View;
use flux::{Text, one_of};
use gotemplate::{Map, Value};
use k8s::{Identity, Object, Selector, SelectorFields};
use serde::Deserialize;
use serde::de::IgnoredAny;
use sets::Templates;
use stage::{Context, World};
use yaml::{Node, Spanned, edit};

use crate::PROVIDER;

const MAX_PERMUTATIONS: usize = 10_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ProviderReference {
    _api_version: IgnoredAny,
    kind: Option<Text>,
    name: Option<Text>,
    selector: Option<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Strategy {
    name: Option<Text>,
    include_empty_providers: bool,
}

/// The set itself, or a ResourceSetInputProvider.
pub struct Provider {
    id: Identity,
    span: Span,
    inputs: Vec<Node>,
    /// Whether its input's `id` stands in for one that only the cluster knows.
    makes_up_id: bool,
}

#[derive(Clone, Default)]
pub struct Input {
    pub values: Map,
    /// Where it was given: one place for each provider that has a part in it.
    pub places: Vec<Span>,
}

pub struct Inputs<'p> {
    pub all: Vec<Input>,
    made_up_ids: Vec<(Tag, &'p Provider)>,
}

/// The set comes first, and then the others by name.
pub fn providers(
    set: &Object,
    own: &[Node],
    references: &[Spanned<ProviderReference>],
    view: &View,
) -> Result<Vec<Provider>> {
    let mut by_name = BTreeMap::new();
    for reference in references {
        for object in referred(reference, &set.id.namespace, view).at(&reference.span)? {
            by_name.insert(object.id.name.clone(), object);
        }
    }
    let own = Provider {
        id: set.id.clone(),
        span: set.kind_span(),
        inputs: own.to_vec(),
        makes_up_id: false,
    };
    let others = by_name.values().map(|object| Provider::of(object, view));
    [Ok(own)].into_iter().chain(others).collect()
}

fn referred(reference: &ProviderReference, namespace: &str, view: &View) -> Result<Vec<Object>> {
    one_of(&reference.kind, &[PROVIDER.name])?;
    match (&reference.name, &reference.selector) {
        (Some(name), None) => {
            let found = view.object(PROVIDER.api_version(), &PROVIDER.identity(namespace, name));
            Ok(vec![found.at(&name.span)?])
        }
        (None, Some(fields)) => {
            let selector = Selector::of_fields(view.read::<SelectorFields>(fields)?)?;
            view.await_outputs()?;
            let mut found = view.list(PROVIDER.api_version(), &PROVIDER.identity(namespace, ""))?;
            found.retain(|object| selector.matches(|key| object.label(key)));
            Ok(found)
        }
        _ => bail!("this needs either a `name` or a `selector`"),
    }
}

impl Provider {
    fn of(object: &Object, view: &View) -> Result<Self> {
        let span = object.kind_span();
        let kind = object
            .spec("type")
            .ok_or_else(|| format!("{} has no `spec.type`", object.id))
            .at(&span)?;
        let uid = object.node.text_at(&["metadata", "uid"]);
        let is_static = kind.text() == Some("Static");
        let inputs = if is_static {
            let mut input = object
                .spec("defaultValues")
                .cloned()
                .unwrap_or_else(|| edit::null(&span));
            let id = checksum(if uid.is_empty() { &object.id.name } else { uid });
            edit::set(&mut input, &["id"], edit::text(&id, &span))?;
            vec![input]
        } else {
            exported_inputs(object, kind, view)?
        };
        Ok(Self {
            id: object.id.clone(),
            span,
            inputs,
            makes_up_id: is_static && uid.is_empty(),
        })
    }

    fn reference(&self) -> Map {
        let Identity {
            kind,
            namespace,
            name,
            ..
        } = &self.id;
        let fields = [
            ("apiVersion", PROVIDER.api_version()),
            ("kind", kind),
            ("name", name),
            ("namespace", namespace),
        ];
        fields
            .into_iter()
            .map(|(key, text)| (key, text.into()))
            .collect()
    }

    /// The key under which `Permute` puts its inputs.
    fn key(&self) -> String {
        let name = self.id.name.to_lowercase();
        let words: Vec<_> = name
            .split(['-', '.'])
            .filter(|word| !word.is_empty())
            .collect();
        words.join("_")
    }
}

/// Only the operator asks a provider's service, so its answer must be in the status: the file's, or the cluster's.
fn exported_inputs(object: &Object, kind: &Node, view: &View) -> Result<Vec<Node>> {
    let listed = |object: &Object| {
        object
            .node
            .get("status")?
            .get("exportedInputs")
            .map(yaml::from_node)
    };
    if let Some(inputs) = listed(object) {
        return inputs;
    }
    let refusal = format!(
        "{} is of type `{}`, so only its service knows its inputs",
        object.id,
        kind.text().unwrap_or_default()
    );
    let error = match view.ask_cluster(|cluster| cluster.object(PROVIDER.api_version(), &object.id))
    {
        Ok(stored) => return listed(&stored).unwrap_or(Ok(Vec::new())),
        Err(Fault::Failed(cause)) => Diagnostic::new(format!("{refusal}, and {}", cause.message)),
        Err(_) => Diagnostic::new(refusal),
    };
    Err(error.at(kind.span.clone()).with_help(
        "give a copy of it that lists them in `status.exportedInputs`, with a later `-f`",
    ))
}

pub fn combine<'p>(
    providers: &'p [Provider],
    strategy: &Strategy,
    templates: &Templates,
) -> Result<Inputs<'p>> {
    let mut made_up_ids = Vec::new();
    let mut lists = Vec::new();
    for provider in providers {
        let mut list = Vec::new();
        for node in &provider.inputs {
            let values = templates.map_of(node)?;
            values.insert("provider", provider.reference());
            if provider.makes_up_id {
                let id = node.text_at(&["id"]).into();
                made_up_ids.push((
                    templates.insert(&values, "id", id, &provider.span),
                    provider,
                ));
            }
            list.push(Input {
                values,
                places: vec![sets::start_of(node, &provider.span)],
            });
        }
        lists.push(list);
    }
    let all = match (
        one_of(&strategy.name, &["Flatten", "Permute"])?,
        &strategy.name,
    ) {
        ("Permute", Some(word)) => {
            permute(providers, &lists, strategy.include_empty_providers).at(&word.span)?
        }
        _ => lists.concat(),
    };
    Ok(Inputs { all, made_up_ids })
}

/// The last provider changes fastest.
fn permute(
    providers: &[Provider],
    lists: &[Vec<Input>],
    includes_empty: bool,
) -> Result<Vec<Input>> {
    let mut product = vec![(Input::default(), Vec::new())];
    for (place, (provider, list)) in providers.iter().zip(lists).enumerate() {
        // A set without inputs of its own is no provider.
        if list.is_empty() && (place == 0 || !includes_empty) {
            continue;
        } else if product.len() * list.len() > MAX_PERMUTATIONS {
            bail!("the inputs give more than {MAX_PERMUTATIONS} permutations");
        }
        let key = provider.key();
        let mut longer = Vec::new();
        for (earlier, choices) in &product {
            for (index, input) in list.iter().enumerate() {
                let values = earlier.values.shallow_copy();
                values.insert(key.as_str(), input.values.clone());
                let places = [&earlier.places[..], &input.places].concat();
                longer.push((
                    Input { values, places },
                    [choices.clone(), vec![format!("{key}={index}")]].concat(),
                ));
            }
        }
        product = longer;
    }
    product.retain(|(_, choices)| !choices.is_empty());
    let with_id = |(input, choices): (Input, Vec<String>)| {
        input
            .values
            .insert("id", Value::from(checksum(&choices.join("/"))));
        input
    };
    Ok(product.into_iter().map(with_id).collect())
}

fn checksum(text: &str) -> String {
    adler2::adler32_slice(text.as_bytes()).to_string()
}

impl Input {
    pub fn blamed(&self, error: Diagnostic) -> Diagnostic {
        self.places.iter().fold(error, |error, place| {
            error.with_note_at("for the input at", place.clone())
        })
    }
}

impl Inputs<'_> {
    pub fn warn_of_made_up_ids(&self, cx: &Context) {
        for (_, provider) in self.made_up_ids.iter().filter(|(tag, _)| tag.is_read()) {
            let message = format!(
                "the `id` of {} will be another in the cluster, where its UID decides",
                provider.id
            );
            cx.warn(Diagnostic::new(message).at(provider.span.clone()));
        }
    }
}
