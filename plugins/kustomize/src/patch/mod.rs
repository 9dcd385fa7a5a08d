//! `patches`, and the two older fields that each take one kind of patch.

mod grouped;
mod json;
mod merge;
mod merge_list;

use base::{At, Diagnostic, Result, Span, did_you_mean};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stage::Context;
use yaml::{Node, Spanned};

use crate::build::{Build, edit};
use crate::folder::{Folder, yaml_text};
use crate::kustomization::{Text, given};
use crate::node::{self, Edit};
use crate::read;
use crate::resource::{History, Resource, check_unique};
use crate::roster::Roster;
use crate::select::{Selection, Target};
use json::Operations;
pub use json::read_as_json;
pub use merge::merge;

/// Stands for an object's [`History`] among its annotations while a patch runs.
const HISTORY: &str = "internal.config.kubernetes.io/history";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Patch {
    pub path: Option<Text>,
    pub patch: Option<Text>,
    pub target: Option<Spanned<Target>>,
    pub options: Options,
}

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Options {
    allow_name_change: bool,
    allow_kind_change: bool,
}

impl Patch {
    /// A list is a JSON 6902 patch, and objects are strategic merge patches.
    pub fn apply(
        &self,
        span: &Span,
        all: &mut Roster,
        folder: &Folder,
        build: &mut Build,
    ) -> Result<()> {
        let mut apply = || {
            let mut documents = self.documents(str::trim, folder, build.cx)?;
            if documents
                .first()
                .is_some_and(|first| first.items().is_some_and(|items| !items.is_empty()))
            {
                return self.apply_operations(documents.swap_remove(0), true, all, build.cx);
            }
            let mut patches = build.admit(read::from_documents(documents)?, None);
            let Some(target) = &self.target else {
                return patches.iter().try_for_each(|patch| {
                    merge_into(find(patch, all)?, patch, self.options, all, build)
                });
            };
            if let Some(second) = patches.get(1) {
                return Err("a patch with a `target` must be a single object").at(&second.span());
            }
            let Some(patch) = patches.first_mut() else {
                return Ok(());
            };
            for index in select(target, all, build.cx)?.into_iter().rev() {
                merge_into(index, fitted(patch, &all[index])?, self.options, all, build)?;
            }
            if self.options.allow_name_change || self.options.allow_kind_change {
                check_unique(all)
            } else {
                Ok(())
            }
        };
        apply().map_err(|error| error.called_from("in the patch listed at", span.clone()))
    }

    /// As an entry of `patchesJson6902`, where references do not follow a name that the patch changes.
    pub fn apply_as_json6902(
        &self,
        span: &Span,
        all: &mut Roster,
        folder: &Folder,
        cx: &Context,
    ) -> Result<()> {
        let mut apply = || {
            self.target
                .as_ref()
                .filter(|target| !target.name.is_empty())
                .ok_or("this patch needs a `target` with a `name`")?;
            let list = self.documents(|text| text, folder, cx)?.into_iter().next();
            self.apply_operations(
                list.filter(|list| !list.is_blank())
                    .ok_or("this patch is empty")?,
                false,
                all,
                cx,
            )
        };
        apply().map_err(|error| error.called_from("in the patch listed at", span.clone()))
    }

    /// `patches` trims an inline patch, which can cost a block scalar its last line break.
    fn documents(
        &self,
        trim: fn(&str) -> &str,
        folder: &Folder,
        cx: &Context,
    ) -> Result<Vec<Node>> {
        match (
            given(&self.path),
            self.patch.as_ref().filter(|text| !text.trim().is_empty()),
        ) {
            (Some(path), None) => {
                let source = folder
                    .decrypted(path, cx)
                    .and_then(|file| yaml_text(&file))
                    .at(&path.span)?;
                check_json(source.bytes())
                    .at(&source.span(0..0))
                    .and_then(|()| read::documents(&source))
            }
            (None, Some(text)) => check_json(trim(text).as_bytes())
                .at(&text.span)
                .and_then(|()| read::embedded(trim(text), &text.span)),
            _ => Err("expected one of `path` and `patch`".into()),
        }
    }

    fn apply_operations(
        &self,
        list: Node,
        remembers_id: bool,
        all: &mut Roster,
        cx: &Context,
    ) -> Result<()> {
        let target = self
            .target
            .as_ref()
            .ok_or("a JSON 6902 patch needs a `target`")?;
        let operations = Operations::read(list)?;
        for index in select(target, all, cx)? {
            all.change(index, |resource| {
                if remembers_id {
                    resource.remember_id();
                }
                mark_history(resource)?;
                operations
                    .apply(&mut resource.node, cx.budget)
                    .map_err(|error| resource.blame(error))?;
                unmark_history(resource);
                resource.has_shared_values = false;
                resource.make_strings("annotations")
            })?;
        }
        Ok(())
    }
}

/// `patchesStrategicMerge`: each entry is a path, or the patches themselves.
pub fn merge_each(
    entries: &[Text],
    all: &mut Roster,
    folder: &Folder,
    build: &mut Build,
) -> Result<()> {
    let mut count = 0;
    for entry in entries {
        let mut apply = || {
            let from_file = || read::resources(&folder.text(entry, build.cx)?);
            let patches = read::inline_resources(entry)?.map_or_else(from_file, Ok)?;
            for mut patch in build.admit(patches, None) {
                let index = find(&patch, all)?;
                merge_into(
                    index,
                    fitted(&mut patch, &all[index])?,
                    Options::default(),
                    all,
                    build,
                )?;
                count += 1;
            }
            Ok(())
        };
        apply().map_err(|error: Diagnostic| {
            error.called_from("in the patch listed at", entry.span.clone())
        })?;
        all.draft(edit("the patch", &entry.span));
    }
    let error = Diagnostic::new("`patchesStrategicMerge` holds no patch");
    if count > 0 {
        Ok(())
    } else {
        Err(entries
            .iter()
            .fold(error, |error, entry| error.at(entry.span.clone())))
    }
}

/// kustomize does not take a patch that starts with a bracket for YAML.
fn check_json(text: &[u8]) -> Result<()> {
    let fault = text
        .starts_with(b"[")
        .then(|| serde_json::from_slice::<IgnoredAny>(text).err())
        .flatten();
    fault.map_or(Ok(()), |fault| {
        Err(format!("a patch that starts with `[` must be JSON: {fault}").into())
    })
}

fn select(target: &Spanned<Target>, all: &mut Roster, cx: &Context) -> Result<Vec<usize>> {
    let selection = Selection::new(target)?;
    let is_literal = !target.name.is_empty()
        && target
            .name
            .bytes()
            .all(|it| it.is_ascii_alphanumeric() || it == b'-');
    let mut chosen = if is_literal {
        all.named(&target.name)
    } else {
        (0..all.len()).collect()
    };
    chosen.retain(|&index| selection.has(&all[index]));
    if chosen.is_empty() {
        let help = did_you_mean(
            &target.name,
            all.iter().map(|resource| resource.first_id().name),
        );
        cx.warn(
            Diagnostic::new("this patch's target matches no object")
                .at(target.span.clone())
                .with_optional_help(help),
        );
    }
    Ok(chosen)
}

/// The object that has, or once had, the patch's identity.
fn find(patch: &Resource, all: &mut Roster) -> Result<usize> {
    let wanted = patch.id();
    let mut found = all.bearers(wanted).into_iter();
    let error = match (found.next(), found.next()) {
        (Some(only), None) => return Ok(only),
        (Some(one), Some(other)) => Diagnostic::new(format!(
            "this could patch {} or {}",
            all[one].id(),
            all[other].id()
        )),
        (None, _) => {
            let of_kind = || {
                all.iter()
                    .flat_map(Resource::ids)
                    .filter(|id| id.kind == wanted.kind)
            };
            let namesake = of_kind().find(|id| id.name == wanted.name);
            let help = namesake
                .map(|id| format!("the apiVersion and the namespace must be those of {id} too"));
            Diagnostic::new(format!("there is no {wanted} to patch")).with_optional_help(
                help.or_else(|| did_you_mean(wanted.name, of_kind().map(|id| id.name))),
            )
        }
    };
    Err(error.at(patch.span()))
}

/// On these two ways to its object, a patch takes that object's apiVersion, and its own labels and annotations
/// become strings: there, `null` sets the text "null".
fn fitted<'a>(patch: &'a mut Resource, resource: &Resource) -> Result<&'a Resource> {
    patch
        .make_strings("labels")
        .and(patch.make_strings("annotations"))?;
    patch.node.remove("apiVersion");
    resource
        .node
        .field("apiVersion")
        .map_or(Ok(()), |version| {
            patch.node.set("apiVersion", version.clone())
        })?;
    Ok(patch)
}

fn merge_into(
    index: usize,
    patch: &Resource,
    options: Options,
    all: &mut Roster,
    build: &mut Build,
) -> Result<()> {
    build.cx.budget.enter().map(drop)?;
    build.openapi.note_patch();
    if !all.change(index, |resource| {
        merge_whole(resource, patch, options, build)
    })? {
        all.remove(index);
    }
    Ok(())
}

/// False if the patch deletes the object.
fn merge_whole(
    resource: &mut Resource,
    patch: &Resource,
    options: Options,
    build: &Build,
) -> Result<bool> {
    if options.allow_name_change || options.allow_kind_change {
        resource.remember_id();
    }
    let kind = resource
        .node
        .field("kind")
        .filter(|_| !options.allow_kind_change)
        .cloned();
    let name = resource
        .metadata("name")
        .filter(|_| !options.allow_name_change)
        .cloned();
    let namespace = resource
        .metadata("namespace")
        .filter(|it| !it.text_or_empty().is_empty())
        .cloned();
    let was_marked = mark_history(resource)?;
    let head = resource.head();
    let merged = merge(
        Some(std::mem::replace(resource, head).node),
        Some(&patch.node),
        None,
        &build.openapi,
    );
    let Some(merged) = merged.map_err(|error| resource.blame(error))? else {
        return Ok(false);
    };
    resource.node = merged;
    if was_marked && !unmark_history(resource) {
        resource.history = History::default();
    }
    kind.map_or(Ok(()), |kind| resource.node.set("kind", kind))?;
    let metadata = resource.metadata_mut()?;
    name.map_or(Ok(()), |name| metadata.set("name", name))?;
    metadata.remove("namespace");
    namespace.map_or(Ok(()), |namespace| metadata.set("namespace", namespace))?;
    resource.spread_edits().map(|()| true)
}

/// So a JSON patch can add an annotation to an object that shows none, as in kustomize.
fn mark_history(resource: &mut Resource) -> Result<bool> {
    let has_history = resource.history != History::default();
    if has_history {
        resource.set_in("annotations", HISTORY, node::string("", &resource.span()))?;
    }
    Ok(has_history)
}

/// False if the mark is gone.
fn unmark_history(resource: &mut Resource) -> bool {
    let annotations = resource
        .node
        .field_mut("metadata")
        .and_then(|metadata| metadata.field_mut("annotations"));
    annotations
        .and_then(|annotations| annotations.remove(HISTORY))
        .is_some()
}
