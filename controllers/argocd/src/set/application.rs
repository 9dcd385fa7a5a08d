//! Makes one Application of the set's template, a generator's template and the `templatePatch`.

use std::collections::BTreeMap;

use base::{At, Result, Span};
use engine::View;
use k8s::Object;
use serde::Deserialize;
use yaml::{Node, Preset, Scalar, Spanned, edit};

use super::Spec;
use super::dialect::Dialect;
use super::parameters::Parameters;
use crate::APPLICATION;
use crate::spec::without_empty_blocks;

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";
const METADATA: [&str; 4] = ["name", "labels", "annotations", "finalizers"];
const STRING_MAPS: [&str; 4] = ["labels", "annotations", "commonLabels", "commonAnnotations"];
/// The other fields inside which `false` and `""` differ from nothing.
const KEPT_WHOLE: [&str; 7] = [
    "automated",
    "extVars",
    "info",
    "options",
    "plugin",
    "tlas",
    "valuesObject",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Fields {
    _metadata: Metadata,
    _spec: BTreeMap<String, Node>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    _name: String,
    _namespace: String,
    _labels: BTreeMap<String, String>,
    _annotations: BTreeMap<String, String>,
    _finalizers: Vec<String>,
}

pub struct Template<'a> {
    fields: Node,
    patch: Option<&'a Spanned<String>>,
    adds_finalizer: bool,
    set: &'a Object,
}

impl<'a> Template<'a> {
    /// The generator's `own` template wins wherever it is not empty.
    pub fn new(
        shared: &Node,
        own: Option<&Node>,
        spec: &'a Spec,
        set: &'a Object,
        view: &View,
    ) -> Result<Self> {
        view.read::<Fields>(shared)?;
        let mut fields = shared.clone();
        if let Some(own) = own {
            view.read::<Fields>(own)?;
            fields = merged(&fields, &without_empty_fields(own)?, &["valuesObject"])?;
        }
        Ok(Self {
            fields,
            patch: spec.template_patch.as_ref(),
            adds_finalizer: !spec.sync_policy.preserve_resources_on_deletion,
            set,
        })
    }

    pub fn fill(&self, parameters: &Parameters, dialect: &Dialect) -> Result<Node> {
        let span = &self.set.kind_span();
        let mut fields = self.fields.clone();
        // Argo CD leaves the template as it is if there is no parameter at all.
        if !parameters.map.is_empty() {
            fields = dialect.fill(&fields, &parameters.map)?;
            let finalizers = edit::items(&mut fields, &["metadata", "finalizers"])?;
            if self.adds_finalizer && finalizers.is_empty() {
                finalizers.push(edit::text(FINALIZER, span));
            }
        }
        if let Some(patch) = self.patch {
            let text = dialect.fill_text(patch, &patch.span, &parameters.map)?;
            if let Some(patch) = yaml::parse_first(&text)?.filter(|root| !root.is_null()) {
                fields = patched(&fields, &patch)?;
            }
        }

        let mut application = edit::only(&without_empty_fields(&fields)?, &["metadata", "spec"])?;
        edit::set(
            &mut application,
            &["apiVersion"],
            edit::text(APPLICATION.api_version(), span),
        )?;
        edit::set(
            &mut application,
            &["kind"],
            edit::text(APPLICATION.name, span),
        )?;
        let metadata = edit::field(&mut application, &["metadata"])?;
        if !metadata.is_null() {
            *metadata = edit::only(metadata, &METADATA)?;
        }
        edit::set(
            metadata,
            &["namespace"],
            edit::text(&self.set.id.namespace, span),
        )?;
        normalize(edit::field(&mut application, &["spec"])?, span)?;
        Ok(application)
    }
}

/// A strategic merge, in which only the finalizers are a list that merges. The project cannot change.
fn patched(fields: &Node, patch: &Node) -> Result<Node> {
    yaml::from_node_lenient::<Fields>(patch).at(&patch.span)?;
    let mut result = merged(fields, patch, &[])?;
    if finalizers_of(patch).is_some() {
        let finalizers = edit::items(&mut result, &["metadata", "finalizers"])?;
        for earlier in finalizers_of(fields).unwrap_or_default() {
            if finalizers
                .iter()
                .all(|other| other.text() != earlier.text())
            {
                finalizers.push(earlier.clone());
            }
        }
    }
    let project = fields.get("spec").and_then(|spec| spec.get("project"));
    edit::set(
        &mut result,
        &["spec", "project"],
        project.cloned().unwrap_or_else(|| edit::null(&fields.span)),
    )?;
    Ok(result)
}

fn finalizers_of(fields: &Node) -> Option<&[Node]> {
    fields.get("metadata")?.get("finalizers")?.items()
}

/// Maps merge, except under the keys of `replaced`. Null deletes, and anything else replaces.
fn merged(earlier: &Node, later: &Node, replaced: &[&str]) -> Result<Node> {
    if !later.is_map() {
        return Ok(later.clone());
    }
    let directive = later.text_at(&["$patch"]);
    let mut entries = BTreeMap::new();
    if earlier.is_map() && !matches!(directive, "replace" | "delete") {
        for (key, value) in earlier.entries()? {
            entries.insert(key.key(&Preset::KUBERNETES)?, (key.clone(), value.clone()));
        }
    }
    for (key, value) in later.entries()? {
        let name = key.key(&Preset::KUBERNETES)?;
        let old = entries
            .remove(&name)
            .map_or_else(|| edit::null(&value.span), |(_, old)| old);
        if replaced.contains(&&*name) {
            entries.insert(name, (key.clone(), value.clone()));
        } else if !value.is_null() && name != "$patch" && directive != "delete" {
            entries.insert(name, (key.clone(), merged(&old, value, replaced)?));
        }
    }
    Ok(edit::map(entries.into_values().collect(), &later.span))
}

/// As Go writes an Application: without the fields that have their zero value.
fn without_empty_fields(node: &Node) -> Result<Node> {
    if let Some(items) = node.items() {
        let items = items.iter().map(without_empty_fields);
        return Ok(edit::list(items.collect::<Result<_>>()?, &node.span));
    } else if !node.is_map() {
        return Ok(node.clone());
    }
    let mut entries = Vec::new();
    for (key, value) in node.entries()? {
        let name = key.text().unwrap_or_default();
        let is_empty = match value.scalar(&Preset::KUBERNETES)? {
            Some(Scalar::Null | Scalar::Bool(false)) => true,
            Some(Scalar::Str(text)) => text.is_empty(),
            Some(_) => false,
            None if value.is_map() => STRING_MAPS.contains(&name) && value.entries()?.is_empty(),
            None => value.items().is_some_and(<[_]>::is_empty),
        };
        if is_empty {
            continue;
        }
        if KEPT_WHOLE.contains(&name) || STRING_MAPS.contains(&name) {
            entries.push((key.clone(), value.clone()));
        } else {
            entries.push((key.clone(), without_empty_fields(value)?));
        }
    }
    Ok(edit::map(entries, &node.span))
}

/// What the controller does to each `spec` before it writes the Application.
fn normalize(spec: &mut Node, span: &Span) -> Result<()> {
    if spec.get("project").is_none() {
        edit::set(spec, &["project"], edit::text("default", span))?;
    }
    let has_several = spec.get("sources").is_some();
    let mut entries = Vec::new();
    for (key, value) in spec.entries()? {
        let value = match (key.text(), value.items()) {
            (Some("syncPolicy"), _) if value.entries()?.is_empty() => continue,
            (Some("source"), _) if !has_several => without_empty_blocks(value)?,
            (Some("sources"), Some(sources)) => edit::list(
                sources
                    .iter()
                    .map(without_empty_blocks)
                    .collect::<Result<_>>()?,
                &value.span,
            ),
            _ => value.clone(),
        };
        entries.push((key.clone(), value));
    }
    *spec = edit::map(entries, &spec.span);
    Ok(())
}
