//! Flux's ArtifactGenerator, which makes ExternalArtifacts of other sources' files.

mod copy;
mod merge;

use std::collections::HashSet;

use base::{At, Diagnostic, Result, bail, did_you_mean};
use k8s::{Identity, Object};
use serde::Deserialize;
use serde::de::IgnoredAny;
use sources::{Artifact, Place};
use stage::{Missing, Tree, World};
use yaml::Spanned;

use super::{SourceRef, Sources, files, folder_hint};
use crate::kinds::{ARTIFACT_GENERATOR, EXTERNAL_ARTIFACT};

const MAX_DEPTH: usize = 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Spec {
    sources: Vec<Spanned<Input>>,
    artifacts: Vec<Spanned<Output>>,
    path_pattern: Option<Spanned<String>>,
    _common_metadata: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    alias: String,
    kind: String,
    name: String,
    namespace: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Output {
    name: String,
    revision: Option<Spanned<String>>,
    copy: Vec<copy::Operation>,
    _origin_revision: Option<IgnoredAny>,
}

/// How one ExternalArtifact is made.
struct Recipe {
    generator: Identity,
    inputs: Vec<Spanned<Input>>,
    output: Output,
}

impl Sources<'_> {
    /// Only the sources that this artifact takes from are fetched.
    pub(super) fn generate(&self, id: &Identity) -> Result<Artifact> {
        let recipe = self.recipe(id)?;
        let make = || {
            self.check_nesting(&mut vec![id.clone()], &mut HashSet::new(), &recipe)?;
            // All are asked for first, so that a diff sees each local one even if another must be fetched.
            let inputs: Vec<_> = recipe
                .sources()?
                .iter()
                .map(|source| self.artifact(source))
                .collect();
            let mut tree = Tree::default();
            let mut place = Place::Commit;
            for (operation, input) in recipe.output.copy.iter().zip(inputs) {
                let input = input?;
                operation.apply(&input.tree, &mut tree)?;
                place = input.place;
            }
            // Without the field it is the digest of the controller's own archive, which is unknown here.
            let origin = recipe
                .output
                .revision
                .as_ref()
                .map(|alias| self.artifact(&recipe.source(alias)?));
            Ok(Artifact {
                tree: files::without_defaults(&tree)?,
                revision: origin.transpose()?.and_then(|it| it.revision),
                place,
            })
        };
        make().map_err(|error: Diagnostic| error.with_note(format!("in {}", recipe.generator)))
    }

    pub(super) fn is_generated(&self, id: &Identity) -> bool {
        EXTERNAL_ARTIFACT.is_kind_of(id) && !self.has_folder(id)
    }

    /// The cluster is asked only if no generator of the run makes it.
    fn recipe(&self, id: &Identity) -> Result<Recipe> {
        let known = self.known_generators(id)?;
        if !known.is_empty() {
            return self.recipe_among(&known, id);
        }
        // This waits while a recursive render may still print a generator.
        if let Err(Missing::Faulty(error)) = self.view.object(EXTERNAL_ARTIFACT.api_version(), id) {
            return Err(error);
        }
        self.recipe_among(
            &self
                .view
                .list(ARTIFACT_GENERATOR.api_version(), &generators_beside(id))?,
            id,
        )
    }

    /// The generators of the run that list this artifact.
    fn known_generators(&self, id: &Identity) -> Result<Vec<Object>> {
        let lists_it = |generator: &Object| {
            let outputs = generator
                .node
                .get("spec")
                .and_then(|spec| spec.get("artifacts")?.items());
            outputs
                .into_iter()
                .flatten()
                .any(|output| output.text_at(&["name"]) == id.name)
        };
        Ok(self
            .view
            .all_known(&generators_beside(id))?
            .into_iter()
            .filter(lists_it)
            .collect())
    }

    fn recipe_among(&self, generators: &[Object], id: &Identity) -> Result<Recipe> {
        let mut found = None;
        let mut others = Vec::new();
        let mut pattern = None;
        for object in generators {
            let Spec {
                sources,
                artifacts,
                path_pattern,
                ..
            } = self.spec(Some(object))?;
            if let Some(field) = path_pattern.filter(|field| !field.is_empty()) {
                pattern.get_or_insert(field.span);
                continue;
            }
            let (mut own, rest): (Vec<_>, _) = artifacts
                .into_iter()
                .partition(|output| output.name == id.name);
            others.extend(rest.into_iter().map(|output| output.value.name));
            let Some(output) = own.pop() else { continue };
            if found.is_some() || !own.is_empty() {
                return Err("it is made twice").at(&output.span);
            }
            found = Some(Recipe::new(object, &id.namespace, sources, output.value)?);
        }
        found.ok_or_else(|| match pattern {
            Some(span) => Diagnostic::new("an ArtifactGenerator's `pathPattern` is not supported")
                .at(span)
                .with_help(folder_hint(id)),
            None => Diagnostic::new(
                "no ArtifactGenerator in its namespace makes it, and it cannot be fetched",
            )
            .with_help(did_you_mean(&id.name, &others).unwrap_or_else(|| folder_hint(id))),
        })
    }

    /// Artifacts that are made of each other would wait for each other for ever.
    fn check_nesting(
        &self,
        way: &mut Vec<Identity>,
        sound: &mut HashSet<Identity>,
        recipe: &Recipe,
    ) -> Result<()> {
        for source in recipe
            .sources()?
            .into_iter()
            .filter(|source| self.is_generated(&source.id))
        {
            let id = source.id;
            if way.contains(&id) {
                let names: Vec<_> = way.iter().chain([&id]).map(|id| id.name.as_str()).collect();
                return Err(format!(
                    "artifacts are made of each other: {}",
                    names.join(" -> ")
                ))
                .at(&source.span);
            } else if way.len() > MAX_DEPTH {
                bail!("artifacts nest more than {MAX_DEPTH} deep");
            } else if sound.insert(id.clone()) {
                let inner = self
                    .recipe(&id)
                    .map_err(|error| error.prefixed(&id))
                    .at(&source.span)?;
                way.push(id);
                self.check_nesting(way, sound, &inner)?;
                way.pop();
            }
        }
        Ok(())
    }
}

fn generators_beside(id: &Identity) -> Identity {
    ARTIFACT_GENERATOR.identity(&id.namespace, "")
}

impl Recipe {
    fn new(
        object: &Object,
        namespace: &str,
        inputs: Vec<Spanned<Input>>,
        output: Output,
    ) -> Result<Self> {
        let mut aliases = HashSet::new();
        if let Some(second) = inputs.iter().find(|input| !aliases.insert(&input.alias)) {
            return Err(format!("two sources have the alias `{}`", second.alias)).at(&second.span);
        }
        Ok(Self {
            generator: object.id.or_in_namespace(namespace),
            inputs,
            output,
        })
    }

    fn sources(&self) -> Result<Vec<SourceRef>> {
        let fields = self
            .output
            .copy
            .iter()
            .map(|operation| &operation.from)
            .chain(&self.output.revision);
        fields.map(|field| self.source(field)).collect()
    }

    /// `field` starts with `@ALIAS`.
    fn source(&self, field: &Spanned<String>) -> Result<SourceRef> {
        let alias = field
            .strip_prefix('@')
            .and_then(|rest| rest.split('/').next());
        let alias = alias
            .ok_or("this must start with `@` and the alias of a source")
            .at(&field.span)?;
        let input = self
            .inputs
            .iter()
            .find(|input| input.alias == alias)
            .ok_or_else(|| {
                let help = did_you_mean(alias, self.inputs.iter().map(|input| &input.alias));
                Diagnostic::new(format!("no source has the alias `{alias}`"))
                    .at(field.span.clone())
                    .with_optional_help(help)
            })?;
        if input.kind == "HelmChart" {
            let error = Diagnostic::new(
                "a HelmChart as the source of an ArtifactGenerator is not supported",
            );
            let id = Identity {
                name: self.output.name.clone(),
                ..self.generator.clone()
            };
            return Err(error.at(input.span.clone()).with_help(folder_hint(&id)));
        }
        let namespace = input
            .namespace
            .clone()
            .unwrap_or_else(|| self.generator.namespace.clone());
        let id = Identity::new(
            EXTERNAL_ARTIFACT.api_version(),
            &input.kind,
            &namespace,
            &input.name,
        );
        Ok(SourceRef {
            id,
            span: input.span.clone(),
        })
    }
}
