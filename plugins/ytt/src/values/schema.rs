//! A schema is an example: each of its values gives a type and a default.

use base::{Result, bail, did_you_mean};
use starlark::{Args, Value};

use super::validation::Validation;
use crate::data::{Data, Item, Shape};

pub struct Schema {
    /// The node that declares it, with the default as its value.
    pub(super) declared: Item,
    pub(super) kind: Kind,
    pub(super) is_nullable: bool,
    pub validation: Option<Validation>,
}

pub(super) enum Kind {
    Any,
    /// By the noun for its type.
    Scalar(&'static str),
    Map(Vec<Schema>),
    List(Box<Schema>),
}

impl Schema {
    pub fn of_document(document: &Item) -> Result<Self> {
        Self::of(document, Shape::Documents)
    }

    fn of(item: &Item, parent: Shape) -> Result<Self> {
        for annotation in &item.annotations {
            check_arguments(&annotation.name, annotation.args.clone(), parent)
                .map_err(|error| annotation.blame(error))?;
        }
        let is_nullable = item.annotation("schema/nullable").is_some();
        let is_any = item
            .annotation("schema/type")
            .is_some_and(|found| found.args.named.iter().any(|(_, any)| any.is_true()));
        let (kind, default) = match (item.value.shape(), item.value.items()) {
            _ if is_any => match ["schema/nullable", "schema/type", "schema/default"]
                .into_iter()
                .find_map(|name| item.value.find_annotation(name))
            {
                Some(inner) => {
                    return Err(inner.blame("this has no meaning inside a value of any type"));
                }
                None => (Kind::Any, item.value.clone()),
            },
            (Some(Shape::Map), entries) => {
                let fields: Vec<_> = entries
                    .iter()
                    .map(|entry| Self::of(entry, Shape::Map))
                    .collect::<Result<_>>()?;
                let default =
                    Data::many(Shape::Map, fields.iter().map(Self::default_item).collect());
                (Kind::Map(fields), default)
            }
            (Some(_), [only]) => (
                Kind::List(Box::new(Self::of(only, Shape::List)?)),
                Data::many(Shape::List, Vec::new()),
            ),
            (Some(_), items) => {
                let error = item.blame(format!(
                    "an array in a schema needs exactly one item, which gives the type, but this has {}",
                    items.len()
                ));
                return Err(error.with_help("`#@schema/default […]` gives it a default"));
            }
            _ if item.value.is_null() => {
                let error = item.blame("null gives no type, so a schema cannot hold it");
                return Err(error.with_help(
                    "write a value of the wanted type under `#@schema/nullable`, or use `#@schema/type any=True`",
                ));
            }
            _ => (Kind::Scalar(item.value.noun()), item.value.clone()),
        };
        let declared = Item {
            value: if is_nullable { Data::Null } else { default },
            ..item.clone()
        };
        let validation = item
            .annotation("schema/validation")
            .map(Validation::read)
            .transpose()?;
        let mut schema = Self {
            declared,
            kind,
            is_nullable,
            validation,
        };
        if let Some(annotation) = item.annotation("schema/default") {
            let given = annotation
                .args
                .clone()
                .exactly()
                .and_then(|[value]| Data::from_value(&value));
            let mut default = Item {
                value: given.map_err(|error| annotation.blame(error))?,
                span: Some(annotation.span.clone()),
                ..item.clone()
            };
            schema.complete(&mut default)?;
            schema.declared.value = default.value;
        }
        for example in item
            .annotation("schema/examples")
            .iter()
            .flat_map(|examples| &examples.args.positional)
        {
            let value = Data::from_value(example)?
                .items()
                .last()
                .map(|last| last.value.clone())
                .unwrap_or_default();
            schema
                .complete(&mut Item {
                    value,
                    ..item.clone()
                })
                .map_err(|error| error.prefixed("@schema/examples"))?;
        }
        Ok(schema)
    }

    pub fn default_item(&self) -> Item {
        Item {
            annotations: Vec::new(),
            ..self.declared.clone()
        }
    }

    /// The schema of an entry or item of a value that has this one.
    pub fn inner(&self, key: &Data) -> Option<&Self> {
        match &self.kind {
            Kind::Map(fields) => fields.iter().find(|field| field.declared.key.equals(key)),
            Kind::List(element) => Some(element),
            Kind::Any | Kind::Scalar(_) => None,
        }
    }

    /// Checks the types, and adds the defaults of the keys that are missing.
    pub fn complete(&self, item: &mut Item) -> Result<()> {
        let wanted = match &self.kind {
            Kind::Any => return Ok(()),
            _ if self.is_nullable && item.value.is_null() => return Ok(()),
            Kind::Scalar("a float") if matches!(item.value, Data::Int(_)) => return Ok(()),
            Kind::Scalar(noun) => noun,
            Kind::Map(_) => Shape::Map.noun(),
            Kind::List(_) => Shape::List.noun(),
        };
        if item.value.noun() != wanted {
            let error = item.value.expected(wanted);
            let error = if item.key.is_null() {
                error
            } else {
                error.prefixed(format!("`{}`", item.key.label()))
            };
            return Err(self.declared.note(item.blame(error), "by the schema at"));
        }
        let Some(shape) = item.value.shape() else {
            return Ok(());
        };
        let fields = if let Kind::Map(fields) = &self.kind {
            &fields[..]
        } else {
            &[]
        };
        let entries = item.value.items_mut(shape)?;
        for entry in entries.iter_mut() {
            entry.span = entry.span.take().or_else(|| item.span.clone());
            let Some(inner) = self.inner(&entry.key) else {
                let help = did_you_mean(
                    &entry.key.label(),
                    fields.iter().map(|field| field.declared.key.label()),
                );
                let error = entry
                    .blame(format!(
                        "the schema has no key `{}` here",
                        entry.key.label()
                    ))
                    .with_optional_help(help);
                return Err(self.declared.note(error, "by the schema at"));
            };
            inner.complete(entry)?;
        }
        for field in fields {
            if !entries
                .iter()
                .any(|entry| entry.key.equals(&field.declared.key))
            {
                entries.push(field.default_item());
            }
        }
        Ok(())
    }
}

fn check_arguments(name: &str, mut args: Args, parent: Shape) -> Result<()> {
    match name.strip_prefix("schema/").unwrap_or_default() {
        "default" if parent == Shape::List => {
            bail!("an array's item has no default; put this on the array")
        }
        "deprecated" if parent == Shape::Documents => bail!("a whole schema cannot be deprecated"),
        "desc" | "title" | "deprecated" => args.exactly::<1>()?[0].as_str().map(drop),
        "type" => args.options(["any"])?[0]
            .as_ref()
            .ok_or("expected `any=True` or `any=False`")?
            .as_bool()
            .map(drop),
        "examples" => {
            let is_example = |example: &Value| matches!(example, Value::Tuple(parts) if matches!(parts.read()[..], [Value::Str(_), _]));
            if !args.named.is_empty()
                || args.positional.is_empty()
                || !args.positional.iter().all(is_example)
            {
                bail!("expected one or more pairs of a description and a value");
            }
            Ok(())
        }
        _ => Ok(()),
    }
}
