//! Data values: documents that are laid over each other, under a schema if there is one.

mod ledger;
mod openapi;
mod schema;
mod validation;

use std::cell::Cell;
use std::rc::Rc;

use base::{At, Result, Source, bail};
use serde_json::Value as Json;
use stage::{Assignment, Key, Ledger, Setting};
use starlark::Thread;

use crate::data::{Data, Item, Places, Shape, read_documents};
use crate::overlay::{Overlay, strip_annotations};
use crate::template::{comments, is_annotation};
use schema::Schema;

/// A document of values, or of a schema, on its way to a library.
#[derive(Clone, Default)]
pub struct Layer {
    pub document: Item,
    /// Merged as plain YAML: it may add keys, and it replaces arrays.
    pub is_plain: bool,
    /// How many keys down a plain layer replaces even a map, as a flag does.
    replaces_at: Option<usize>,
    /// The private libraries that it has yet to pass through, each by path and alias.
    route: Vec<(String, String)>,
    /// Whether it applies after what `with_data_values` gave.
    pub is_late: bool,
    is_used: Rc<Cell<bool>>,
}

#[derive(Clone, Default)]
pub struct Layers {
    pub schemas: Vec<Layer>,
    pub values: Vec<Layer>,
}

impl Layer {
    pub fn new(document: Item, is_plain: bool) -> Self {
        Self {
            document,
            is_plain,
            ..Self::default()
        }
    }

    /// A document that has the annotation `name`.
    pub fn annotated(document: Item, name: &str) -> Result<Self> {
        let mut layer = Self::new(document.clone(), false);
        if let Some(reference) = document.annotation("library/ref") {
            layer.route = reference
                .args
                .clone()
                .exactly()
                .and_then(|[route]| read_route(&route.as_text()?))
                .map_err(|error| reference.blame(error))?;
        }
        if let Some(annotation) = document.annotation(name)
            && let [Some(is_late)] = annotation.options(["after_library_module"])?
        {
            layer.is_late = is_late.as_bool().at(&annotation.span)?;
            if layer.route.is_empty() {
                return Err(annotation.blame("`after_library_module` needs a @library/ref"));
            }
        }
        Ok(layer)
    }

    pub fn from_file(source: &Source, is_strict: bool) -> Result<Vec<Self>> {
        let documents = yaml::parse(source)?;
        if let Some(annotation) = comments(source, &documents).into_iter().find(is_annotation) {
            return Err(
                "a values file must be plain YAML; one with ytt annotations belongs in `paths`",
            )
            .at(&annotation);
        }
        let documents = read_documents(&documents, is_strict)?
            .into_iter()
            .filter(|document| !document.value.is_null());
        Ok(documents
            .map(|document| Self::new(document, true))
            .collect())
    }

    pub fn from_assignment(Assignment { path, value, span }: &Assignment) -> Result<Self> {
        fn data(setting: &Setting) -> Data {
            match setting {
                Setting::Null => Data::Null,
                Setting::Bool(truth) => Data::Bool(*truth),
                Setting::Int(number) => Data::Int((*number).into()),
                Setting::Str(text) => Data::text(text),
                Setting::List(items) => {
                    Data::many(Shape::List, items.iter().map(data).map(Item::of).collect())
                }
                Setting::Json(json) => from_json(json),
            }
        }
        let value = path.iter().try_rfold(data(value), |inner, key| match key {
            Key::Name(name) => Ok(Data::many(
                Shape::Map,
                vec![Item {
                    span: Some(span.clone()),
                    ..Item::entry(Data::text(name), inner)
                }],
            )),
            Key::Index(_) => {
                Err("ytt's values take a whole array, not one item: write KEY={a,b}").at(span)
            }
        })?;
        let document = Item {
            span: Some(span.clone()),
            ..Item::of(value)
        };
        Ok(Self {
            replaces_at: Some(path.len()),
            ..Self::new(document, true)
        })
    }

    /// This layer as the library sees it, if that is next on its route.
    pub fn handed_to(&self, path: &str, alias: &str) -> Option<Self> {
        let fits = |wanted: &str, actual| wanted.is_empty() || wanted == actual;
        let (_, rest) = self
            .route
            .split_first()
            .filter(|(next, _)| fits(&next.0, path) && fits(&next.1, alias))?;
        self.is_used.set(true);
        Some(Self {
            route: rest.to_vec(),
            is_used: Rc::default(),
            ..self.clone()
        })
    }
}

fn from_json(json: &Json) -> Data {
    match json {
        Json::Null => Data::Null,
        Json::Bool(truth) => Data::Bool(*truth),
        Json::Number(number) => match number.as_i128() {
            Some(whole) => Data::Int(whole),
            None => number.as_f64().map_or(Data::Null, Data::Float),
        },
        Json::String(text) => Data::text(text),
        Json::Array(items) => Data::many(
            Shape::List,
            items.iter().map(from_json).map(Item::of).collect(),
        ),
        Json::Object(entries) => {
            let entry =
                |(key, value): (&String, &Json)| Item::entry(Data::text(key), from_json(value));
            Data::many(Shape::Map, entries.iter().map(entry).collect())
        }
    }
}

/// `@path~alias@inner`
fn read_route(text: &str) -> Result<Vec<(String, String)>> {
    let step = |step: &str| match step.split('~').collect::<Vec<_>>()[..] {
        [path] if !path.is_empty() => Ok((path.into(), String::new())),
        [path, alias] if !alias.is_empty() => Ok((path.into(), alias.into())),
        _ => bail!("expected `@path`, `@~alias` or `@path~alias`"),
    };
    text.strip_prefix('@')
        .ok_or("a library's name must begin with `@`")?
        .split('@')
        .map(step)
        .collect()
}

impl Layers {
    /// The values, and the layers that are meant for libraries further in.
    pub fn resolve(
        self,
        thread: &Thread,
        validates: bool,
        ledger: Option<&mut Ledger>,
    ) -> Result<(Data, Self)> {
        let split = |layers: Vec<Layer>| {
            layers
                .into_iter()
                .partition::<Vec<_>, _>(|layer| layer.route.is_empty())
        };
        let ((own_schemas, schemas), (own_values, values)) =
            (split(self.schemas), split(self.values));
        let schema = schema_of(thread, &own_schemas)?;
        let mut merged = schema.as_ref().map(Schema::default_item);
        for layer in &own_values {
            let mut document = lay(thread, merged, layer)?;
            schema
                .iter()
                .try_for_each(|schema| schema.complete(&mut document))
                .map_err(|error| layer.document.blame(error))?;
            merged = Some(document);
        }
        let mut document = merged.unwrap_or_else(|| Item::of(Data::many(Shape::Map, Vec::new())));
        document.value = document.value.into_nodes();
        if validates {
            validation::run(thread, &document, schema.as_ref())?;
        }
        strip_annotations(&mut document.value);
        if let Some(ledger) = ledger {
            if let Some(schema) = &schema {
                ledger::add_mentions(ledger, &[], &schema.default_item().value, false)
            }
            for layer in own_values.iter() {
                ledger::add_mentions(ledger, &[], &layer.document.value, layer.is_plain)
            }
            ledger::tag_leaves(ledger, &[], &mut document.value);
        }
        Ok((document.value, Self { schemas, values }))
    }

    pub fn check_all_used(&self) -> Result<()> {
        let Some(layer) = self
            .schemas
            .iter()
            .chain(&self.values)
            .find(|layer| !layer.is_used.get())
        else {
            return Ok(());
        };
        let step = |(path, alias): &(String, String)| {
            if alias.is_empty() {
                format!("@{path}")
            } else {
                format!("@{path}~{alias}")
            }
        };
        let route: String = layer.route.iter().map(step).collect();
        Err(layer.document.blame(format!(
            "this document is for the library `{route}`, which nothing used"
        )))
    }
}

/// The OpenAPI document for a library's schema documents.
pub fn openapi(thread: &Thread, mut layers: Vec<Layer>) -> Result<Item> {
    layers.retain(|layer| layer.route.is_empty());
    let schema = schema_of(thread, &layers)?;
    let schema = schema.ok_or("the templates have no `@data/values-schema` document")?;
    openapi::document(&schema).map(Item::of)
}

fn schema_of(thread: &Thread, layers: &[Layer]) -> Result<Option<Schema>> {
    // ytt holds each layer to the rules of a schema, also where it only removes a key.
    if layers.len() > 1 {
        for layer in layers {
            Schema::of_document(&layer.document)?;
        }
    }
    let described = layers
        .iter()
        .try_fold(None, |below, layer| lay(thread, below, layer).map(Some))?;
    described.as_ref().map(Schema::of_document).transpose()
}

fn lay(thread: &Thread, below: Option<Item>, layer: &Layer) -> Result<Item> {
    match below {
        None => Ok(layer.document.clone()),
        Some(mut below) if layer.is_plain => {
            merge_plain(&mut below, &layer.document, layer.replaces_at).map(|()| below)
        }
        Some(below) => Overlay::onto_document(thread, below, &layer.document),
    }
}

fn merge_plain(below: &mut Item, above: &Item, replaces_at: Option<usize>) -> Result<()> {
    if replaces_at == Some(0) || above.value.shape() != Some(Shape::Map) || below.value.is_null() {
        (below.value, below.span) = (above.value.clone(), above.span.clone());
        below.annotations.clear();
        return Ok(());
    }
    let misfit = |_| {
        above.blame(format!(
            "a map is given for `{}`, which is not a map",
            above.key.label()
        ))
    };
    let entries = below.value.items_mut(Shape::Map).map_err(misfit)?;
    let mut places = Places::default();
    for new in above.value.items() {
        match places.find(entries, &new.key) {
            Some(place) => {
                merge_plain(&mut entries[place], new, replaces_at.map(|depth| depth - 1))?
            }
            None => entries.push(new.clone()),
        }
    }
    Ok(())
}
