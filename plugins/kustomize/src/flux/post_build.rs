//! `postBuild`: each object is printed, has its variables replaced as text, and is read again.

use std::collections::BTreeMap;

use base::{At, Diagnostic, Lint, Result, Source, Span};
use k8s::{Identity, Object};
use stage::{Cause, Context, DataReference, FileSet, Placeholders, Referred, Stage};
use yaml::{Kind, Node, Preset, Spanned};

use super::substitute::{Variables, substitute};
use crate::resource::Resource;
use crate::{aliases, node, read, write};

pub const SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub struct PostBuild {
    pub references: Vec<DataReference>,
    pub given: BTreeMap<String, Spanned<String>>,
    /// The variables of whichever references cannot be read.
    pub stand_ins: Vec<(String, Spanned<String>)>,
    /// Otherwise nothing is replaced when there is no variable at all.
    pub is_always_on: bool,
    /// Whether a variable that is not set, and has no default, is an error.
    pub is_strict: bool,
}

struct Found<'a> {
    /// With what gave each.
    values: BTreeMap<String, (String, Span)>,
    /// A Secret that was not read, which any other variable may be in.
    withheld: Option<(&'a Identity, &'a Placeholders)>,
    is_strict: bool,
    cx: &'a Context<'a>,
}

impl Stage for PostBuild {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let mut resources = read::resources(&files.named_stream()?)?;
        let found = self.gather(&resources, cx)?;
        if found.values.is_empty() && found.withheld.is_none() && !self.is_always_on {
            return Ok(files);
        }
        for resource in resources.iter_mut().filter(|resource| !is_exempt(resource)) {
            let (text, origins) = write::stream([&resource.node], cx.recording)?;
            if text.contains('$') {
                let printed = Source::generated("the object", text, origins);
                let replaced =
                    substitute(&printed, &found).inspect(|text| cx.note_draft(Cause::Stage, text));
                let replaced = replaced.and_then(|text| reread(&text));
                resource.node = replaced.map_err(|error| {
                    error.prefixed(format!("cannot substitute in {}", resource.id()))
                })?;
            }
        }
        let (text, origins) = write::stream(
            resources.iter().map(|resource| &resource.node),
            cx.recording,
        )?;
        Ok(files.with_output(text, origins))
    }
}

impl PostBuild {
    fn gather<'a>(&'a self, built: &[Resource], cx: &'a Context) -> Result<Found<'a>> {
        let mut found = Found {
            values: BTreeMap::new(),
            withheld: None,
            is_strict: self.is_strict,
            cx,
        };
        let mut lacks_reference = false;
        for reference in &self.references {
            let span = &reference.id.span;
            // Once applied, a Kustomization finds the variables that it holds itself.
            let own = || {
                built
                    .iter()
                    .find(|resource| is_named(resource, &reference.id))
            };
            let referred = match reference.read(&**cx.world) {
                Ok(Referred::Data(data)) => Referred::Data(data),
                _ if let Some(own) = own() => {
                    Referred::Data(hidden_if_secret(Object::read(own.node.clone())?, cx)?)
                }
                // Only the stand-ins tell what it holds, so a variable that they lack must not become empty.
                Err(_) if !self.stand_ins.is_empty() => {
                    found.is_strict = true;
                    Referred::Absent
                }
                other => other?,
            };
            lacks_reference |= !matches!(referred, Referred::Data(_));
            match referred {
                Referred::Absent => {}
                Referred::Withheld(placeholders) => {
                    found.withheld = Some((&reference.id, placeholders))
                }
                Referred::Data(data) => {
                    data.iter().try_for_each(|(name, value)| {
                        found.add(name, &String::from_utf8_lossy(value), span)
                    })?;
                }
            }
        }
        for (name, value) in &self.stand_ins {
            if lacks_reference && !found.values.contains_key(name) {
                found.add(name, value, &value.span)?;
            }
        }
        self.given
            .iter()
            .try_for_each(|(name, value)| found.add(name, value, &value.span))?;
        Ok(found)
    }
}

impl Found<'_> {
    fn not_set(&self, name: &str) -> Diagnostic {
        Diagnostic::new(format!("the variable `{name}` is not set"))
            .with_optional_help(base::did_you_mean(name, self.values.keys()))
    }

    fn add(&mut self, name: &str, value: &str, span: &Span) -> Result<()> {
        let fits = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !fits
            || name
                .chars()
                .next()
                .is_none_or(|first| first.is_ascii_digit())
        {
            let error = Diagnostic::new(format!("`{name}` cannot be the name of a variable"))
                .at(span.clone());
            return Err(error.with_help("use letters, digits and `_`, and start with no digit"));
        }
        self.values
            .insert(name.into(), (value.replace('\n', ""), span.clone()));
        Ok(())
    }
}

impl Variables for Found<'_> {
    fn get(&self, name: &str, has_default: bool) -> Result<(String, Option<&Span>)> {
        match (self.values.get(name), self.withheld) {
            (Some((value, span)), _) => Ok((value.clone(), Some(span))),
            (None, _) if has_default => Ok(Default::default()),
            (None, Some((secret, placeholders))) => {
                Ok((placeholders.stand_in(secret, name, name), None))
            }
            (None, None) if self.is_strict => Err(self.not_set(name)),
            (None, None) => Ok(Default::default()),
        }
    }

    fn note_unset(&self, name: &str, place: Span) {
        let help =
            "it becomes empty; set it, give it a default with `:=`, or keep the text with `$${`";
        let warning = self.not_set(name).at(place).with_help(help);
        self.cx
            .warn(warning.of_kind(base::Kind::Lint(Lint::UnsetVariable)));
    }
}

fn hidden_if_secret(object: Object, cx: &Context) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut data = object.data()?;
    if object.id.is_secret() {
        for value in data.values_mut() {
            *value = cx.world.secret(std::mem::take(value));
        }
    }
    Ok(data)
}

fn is_named(resource: &Resource, wanted: &Identity) -> bool {
    let id = resource.id();
    [id.group, id.kind, id.namespace, id.name]
        == [&wanted.group, &wanted.kind, &wanted.namespace, &wanted.name]
}

fn is_exempt(resource: &Resource) -> bool {
    ["labels", "annotations"]
        .iter()
        .any(|section| resource.node.text_at(&["metadata", section, SWITCH]) == "disabled")
}

/// As Kubernetes types scalars, so a variable that gives `yes` gives a boolean.
fn reread(text: &Source) -> Result<Node> {
    let mut root = yaml::parse_first(text)?
        .ok_or("nothing is left of it")
        .at(&text.span(0..0))?;
    aliases::expand_as_json(&mut root)?;
    node::walk(&mut root, &mut |node| {
        if let Some(scalar) = node.scalar(&Preset::KUBERNETES)? {
            *node = write::spell(scalar, node);
        } else if let Kind::Map(pairs) = &mut node.kind {
            for (key, _) in pairs {
                *key = node::string(key.key(&Preset::KUBERNETES)?, &key.span);
            }
        }
        Ok(())
    })?;
    Ok(root)
}
