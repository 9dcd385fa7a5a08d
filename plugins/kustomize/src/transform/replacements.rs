//! `replacements`: copies one field's value to others.

use base::{At, Diagnostic, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use stage::Context;
use yaml::{Matching, Node, Spanned};

use super::field_path::{self, Editor, Reached};
use crate::build::{draft, edit};
use crate::config::covers;
use crate::folder::Folder;
use crate::kustomization::{Text, given};
use crate::node::{self, Edit};
use crate::resource::{Id, Resource, or_default};
use crate::select::{Selection, Target};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Replacement {
    /// A file with one replacement, or a list of them.
    path: Option<Text>,
    source: Option<Spanned<Source>>,
    source_value: Option<Text>,
    targets: Vec<Spanned<Destination>>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Source {
    group: String,
    version: String,
    kind: String,
    name: String,
    namespace: String,
    field_path: String,
    options: Options,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Destination {
    select: Option<Spanned<Target>>,
    reject: Vec<Spanned<Target>>,
    field_paths: Vec<Text>,
    options: Options,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Options {
    delimiter: String,
    index: isize,
    create: bool,
    /// kustomize does not use it either.
    #[serde(rename = "encoding")]
    _encoding: String,
}

pub fn replace_each(
    listed: &[Spanned<Replacement>],
    all: &mut [Resource],
    folder: &Folder,
    cx: &Context,
) -> Result<()> {
    for entry in listed {
        let Some(path) = given(&entry.path) else {
            entry.apply(all, cx).at(&entry.span)?;
            draft(cx, edit("the replacement", &entry.span), all);
            continue;
        };
        if entry.source.is_some() || !entry.targets.is_empty() {
            return Err("a replacement with a `path` has no other fields").at(&entry.span);
        }
        let file = folder.document(path, cx)?;
        for node in file.items().unwrap_or(std::slice::from_ref(&file)) {
            yaml::from_node_as::<Replacement>(node, Matching::Loose)?
                .apply(all, cx)
                .at(&node.span)?;
            draft(cx, edit("the replacement", &node.span), all);
        }
    }
    Ok(())
}

impl Replacement {
    fn apply(&self, all: &mut [Resource], cx: &Context) -> Result<()> {
        let (mut value, source) = match (&self.source, &self.source_value) {
            _ if self.targets.is_empty() => return Err("a replacement needs `targets`".into()),
            (Some(source), None) => {
                let index = source.find(all).at(&source.span)?;
                (
                    source.read(&all[index]).at(&source.span)?,
                    Some((source, index)),
                )
            }
            (None, Some(text)) => (node::plain(&**text, &text.span), None),
            _ => return Err("a replacement needs one of `source` and `sourceValue`".into()),
        };
        for target in &self.targets {
            let select = Selection::new(
                target
                    .select
                    .as_ref()
                    .ok_or("this target needs `select`")
                    .at(&target.span)?,
            )?;
            let reject = target
                .reject
                .iter()
                .map(Selection::new)
                .collect::<Result<Vec<_>>>()?;
            let name = [Spanned {
                value: field_path::or_name("").to_owned(),
                span: target.span.clone(),
            }];
            for (index, resource) in all.iter_mut().enumerate() {
                if !select.has_an_id_of(resource)
                    || !select.has_labels_of(resource)
                    || reject.iter().any(|it| it.rejects(resource))
                {
                    continue;
                }
                for path in if target.field_paths.is_empty() {
                    &name
                } else {
                    &target.field_paths[..]
                } {
                    let _level = cx.budget.enter()?;
                    target
                        .write(&value, path, resource)
                        .map_err(|error| resource.blame(error.at(path.span.clone())))?;
                    // A target may be the source itself, and then the later ones get the new value.
                    if let Some((source, _)) =
                        source.filter(|(it, at)| *at == index && it.options.delimiter.is_empty())
                    {
                        value = source.read(resource).unwrap_or(value);
                    }
                }
            }
        }
        Ok(())
    }
}

impl Source {
    fn find(&self, all: &[Resource]) -> Result<usize> {
        let fits = |id: Id| {
            covers(
                [&self.kind, &self.group, &self.version],
                [id.kind, id.group, id.version],
            ) && (self.name.is_empty() || self.name == id.name)
                && (self.namespace.is_empty() || self.namespace == or_default(id.namespace))
        };
        let mut found = (0..all.len()).filter(|&index| all[index].ids().any(fits));
        match (found.next(), found.next()) {
            (Some(only), None) => Ok(only),
            (Some(one), Some(other)) => Err(format!(
                "the source could be {} or {}",
                all[one].id(),
                all[other].id()
            )
            .into()),
            (None, _) => Err("the source matches no object".into()),
        }
    }

    fn read(&self, resource: &Resource) -> Result<Node> {
        let path = field_path::or_name(&self.field_path);
        let field = field_path::get(&resource.node, &field_path::split(path))
            .filter(|field| !field.is_blank());
        let mut value = field
            .ok_or_else(|| format!("{} has no field `{path}`", resource.id()))?
            .clone();
        node::walk(&mut value, &mut |node| {
            node.anchor = None;
            Ok(())
        })?;
        if let Some(parts) = self.options.split(&value)? {
            let part = usize::try_from(self.options.index)
                .ok()
                .and_then(|index| parts.get(index));
            let part = part.ok_or_else(|| {
                format!(
                    "`{path}` has {} parts, and none at this `index`",
                    parts.len()
                )
            })?;
            value = node::string(*part, &value.span);
        }
        Ok(value)
    }
}

impl Destination {
    fn write(&self, value: &Node, path: &Text, resource: &mut Resource) -> Result<()> {
        let edit = |field: &mut Node, reached| {
            // An annotation ends as a string, whatever it was.
            if let Some(text) = field
                .text()
                .filter(|_| reached == Reached::Found && path.starts_with("metadata.annotations."))
            {
                field.set_string(text.to_owned(), &path.span)?;
            }
            self.options.replace(field, value, reached)
        };
        let editor = Editor {
            creates: self.options.create.then_some(&path.span),
            edit: &edit,
        };
        if editor.run(&mut resource.node, &field_path::split(path), Reached::Found)? == 0 {
            let error = Diagnostic::new(format!("there is no field `{}` to replace", path.value));
            return Err(error.with_optional_help(
                (!self.options.create).then(|| "`options: {create: true}` adds it".into()),
            ));
        }
        if value.text().is_none() {
            node::check_size(&resource.node)?;
        }
        resource.spread_edits()
    }
}

impl Options {
    fn split<'a>(&self, field: &'a Node) -> Result<Option<Vec<&'a str>>> {
        let parts = || {
            Ok(field
                .text()
                .ok_or_else(|| field.expected("a scalar to split"))?
                .split(&self.delimiter)
                .collect())
        };
        (!self.delimiter.is_empty()).then(parts).transpose()
    }

    /// A scalar keeps its type, and a new one gets the type that its text suggests.
    fn replace(&self, field: &mut Node, value: &Node, reached: Reached) -> Result<()> {
        let span = &value.span;
        if reached == Reached::Created && value.text().is_none() {
            self.split(value)?;
        }
        let mut text = value.text().unwrap_or_default().to_owned();
        if let Some(mut parts) = self.split(field)?.filter(|_| reached != Reached::Embedded) {
            match usize::try_from(self.index) {
                Ok(index) if index < parts.len() => parts[index] = &text,
                Ok(_) => parts.push(&text),
                Err(_) => parts.insert(0, &text),
            }
            text = parts.join(&self.delimiter);
        }
        base::check_bytes(text.len())?;
        match (reached, field.text(), value.text()) {
            (Reached::Created, _, Some(_)) => *field = node::untyped(text, span),
            (Reached::Created, _, None) | (_, None, _) => *field = value.clone(),
            (_, Some(_), _) => field.set_text(text, span)?,
        }
        Ok(())
    }
}
