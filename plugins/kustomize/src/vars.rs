//! `vars`: `$(NAME)` stands for a field of some object, as it is at the end of the build.

use std::collections::{BTreeMap, BTreeSet};

use base::{At, Diagnostic, Result, check_bytes};
use schemars::JsonSchema;
use serde::Deserialize;
use stage::Context;
use yaml::{Kind, Node, Preset, Scalar, Spanned, Style};

use crate::config::{Config, Leaf, visit_all};
use crate::node::{self, Edit};
use crate::resource::{Id, Resource, split_api_version};
use crate::transform::field_path;

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Var {
    name: String,
    objref: ObjectReference,
    fieldref: FieldReference,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct ObjectReference {
    api_version: String,
    group: String,
    version: String,
    kind: String,
    name: String,
    namespace: String,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct FieldReference {
    field_path: String,
}

#[derive(Default)]
pub struct Vars(BTreeMap<String, Spanned<Var>>);

impl Vars {
    /// Ties the var to its object now, since later layers may add others of that name.
    pub fn declare(&mut self, var: &Spanned<Var>, resources: &mut [Resource]) -> Result<()> {
        let mut fitting = resources
            .iter_mut()
            .filter(|resource| resource.ids().any(|id| var.objref.names(&id)));
        match (fitting.next(), fitting.next()) {
            (Some(one), Some(other)) => {
                return Err(format!("`objref` could be {} or {}", one.id(), other.id()))
                    .at(&var.span);
            }
            (only, _) => only
                .into_iter()
                .for_each(|only| only.vars.push(var.name.clone())),
        }
        self.add(var.clone())
    }

    pub fn absorb(&mut self, more: Self) -> Result<()> {
        more.0.into_values().try_for_each(|var| self.add(var))
    }

    fn add(&mut self, var: Spanned<Var>) -> Result<()> {
        let span = var.span.clone();
        let Some(first) = self.0.insert(var.name.clone(), var) else {
            return Ok(());
        };
        let error = Diagnostic::new(format!("the var `{}` is declared twice", first.name));
        Err(error.at(span).with_note_at("first at", first.span))
    }

    pub fn substitute(
        &self,
        resources: &mut [Resource],
        config: &Config,
        cx: &Context,
    ) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        let values = self
            .0
            .iter()
            .map(|(name, var)| Ok((&**name, var.value_in(resources).at(&var.span)?)));
        let mut expander = Expander {
            values: values.collect::<Result<_>>()?,
            used: BTreeSet::new(),
        };
        for resource in resources {
            visit_all(
                &*config.var_reference,
                resource,
                Leaf::Existing,
                &mut |field| match &mut field.kind {
                    Kind::Map(pairs) => pairs
                        .iter_mut()
                        .try_for_each(|(_, value)| expander.expand(value)),
                    Kind::List(items) => {
                        items
                            .iter_mut()
                            .try_for_each(|item| match item.is_string() {
                                true => expander.expand(item),
                                false => Err(item
                                    .expected("a string")
                                    .with_help("put the value in quotes")),
                            })
                    }
                    _ => expander.expand(field),
                },
            )?;
            resource.spread_edits()?;
        }
        for var in self
            .0
            .values()
            .filter(|var| !expander.used.contains(&*var.name))
        {
            cx.warn(
                Diagnostic::new(format!("the var `{}` replaces nothing", var.name))
                    .at(var.span.clone()),
            );
        }
        Ok(())
    }
}

impl ObjectReference {
    fn names(&self, id: &Id) -> bool {
        let (group, version) = match split_api_version(&self.api_version) {
            ("", "") => (&*self.group, &*self.version),
            ("", version) => (&*self.group, version),
            both => both,
        };
        [id.name, id.kind, id.group, id.version] == [&self.name, &self.kind, group, version]
            && (self.namespace.is_empty() || self.namespace == id.home)
    }
}

impl Var {
    fn value_in(&self, resources: &[Resource]) -> Result<Node> {
        let owner = resources
            .iter()
            .find(|resource| resource.vars.contains(&self.name));
        let ObjectReference { kind, name, .. } = &self.objref;
        let owner = owner.ok_or_else(|| {
            Diagnostic::new(format!(
                "the var `{}` refers to {kind} {name}, which is not there",
                self.name
            ))
            .with_help("`objref` needs the object's `apiVersion`, `kind` and `name`")
        })?;
        let path = field_path::or_name(&self.fieldref.field_path);
        let steps = field_path::split(path).into_iter().flat_map(|step| {
            let indexed = step
                .strip_suffix(']')
                .and_then(|rest| rest.rsplit_once('['));
            match indexed.filter(|(_, index)| index.parse::<usize>().is_ok()) {
                Some((name, index)) => vec![name.to_owned(), index.to_owned()],
                None => vec![step],
            }
        });
        let field = field_path::get(&owner.node, &steps.collect::<Vec<_>>());
        let field = field.ok_or_else(|| format!("{} has no field `{path}`", owner.id()))?;
        Ok(match field.scalar(&Preset::KYAML)? {
            Some(Scalar::Null | Scalar::Str(_)) => {
                node::string(field.text().unwrap_or_default(), &field.span)
            }
            Some(Scalar::Float(number)) => node::plain(go::float::shortest(number), &field.span),
            Some(Scalar::Bool(truth)) => node::plain(truth.to_string(), &field.span),
            _ => field.clone(),
        })
    }
}

struct Expander<'a> {
    values: BTreeMap<&'a str, Node>,
    used: BTreeSet<&'a str>,
}

impl Expander<'_> {
    /// `$$` is a `$`. An unknown name stays, for Kubernetes to expand. A var that stands alone keeps its type.
    fn expand(&mut self, field: &mut Node) -> Result<()> {
        let Some(whole) = field
            .text()
            .filter(|_| field.is_string() || node::is_untyped(field))
        else {
            return Ok(());
        };
        let (mut text, mut rest, mut alone) = (String::new(), whole, None);
        while let Some((before, after)) = rest.split_once('$') {
            text.push_str(before);
            let (name, tail) = after
                .strip_prefix('(')
                .and_then(|inner| inner.split_once(')'))
                .unzip();
            let known = name.and_then(|name| self.values.get_key_value(name));
            rest = tail.or(after.strip_prefix('$')).unwrap_or(after);
            match (known.filter(|(_, value)| value.text().is_some()), name) {
                (Some((name, value)), _) => {
                    self.used.insert(name);
                    text.push_str(value.text().unwrap_or_default());
                    check_bytes(text.len()).at(&field.span)?;
                    alone = (whole.len() == name.len() + "$()".len()).then_some(value);
                }
                (None, Some(name)) => text.extend(["$(", name, ")"]),
                (None, None) => text.push('$'),
            }
        }
        text.push_str(rest);
        if text != whole || field.style == Style::Folded || node::is_untyped(field) {
            let value = alone
                .cloned()
                .unwrap_or_else(|| node::string(text, &field.span));
            field.style = Style::Plain;
            field.overwrite(value);
        }
        Ok(())
    }
}
