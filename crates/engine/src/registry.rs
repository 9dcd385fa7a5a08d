//! The controllers and stages of this program, and how the command line names their objects.

use base::{Diagnostic, Result, did_you_mean};
use k8s::{Identity, Object};
use schemars::{Schema, SchemaGenerator};
use stage::{Decryptor, HelmVersion, Stage};
use yaml::Node;

use crate::{Controller, KindInfo};

pub struct Registry {
    pub controllers: Vec<Box<dyn Controller>>,
    pub stages: &'static [StageKind],
    pub decryptor: Box<dyn Decryptor>,
}

pub struct StageKind {
    pub name: &'static str,
    pub schema: fn(&mut SchemaGenerator) -> Schema,
    pub takes_values: bool,
    /// Makes the stage of its fields.
    pub build: fn(&Node, &StageOptions) -> Result<Box<dyn Stage>>,
}

/// What the user lets stages do.
pub struct StageOptions {
    pub lookup: bool,
    /// The Helm that the object's controller embeds, if that is known and the user has not chosen one.
    pub helm_version: Option<HelmVersion>,
    /// Why no program may be run, if none may.
    pub exec_refusal: Option<&'static str>,
    pub ignores_required_versions: bool,
    /// Whether a stage that takes data values prints their schema, and nothing else.
    pub shows_values_schema: bool,
}

/// `KIND/NAME` or `KIND.GROUP/NAME`.
#[derive(Clone)]
pub struct Selection {
    /// Each kind that has this spelling. Of two objects with the name, that of the earlier kind is meant.
    pub kinds: Vec<&'static KindInfo>,
    pub name: String,
}

impl Registry {
    pub fn kinds(&self) -> impl Iterator<Item = &'static KindInfo> {
        self.controllers
            .iter()
            .flat_map(|controller| controller.kinds())
    }

    pub fn kind_of(&self, id: &Identity) -> Option<&'static KindInfo> {
        self.kinds().find(|kind| kind.is_kind_of(id))
    }

    pub fn controller_of(&self, id: &Identity) -> Option<&dyn Controller> {
        let mut controllers = self.controllers.iter().map(Box::as_ref);
        controllers.find(|controller| controller.kinds().iter().any(|kind| kind.is_kind_of(id)))
    }

    pub fn tags_of(&self, object: &Object) -> Vec<String> {
        self.controllers
            .iter()
            .flat_map(|controller| controller.tags(object))
            .collect()
    }

    /// The error for an object of a controller's own group, of a kind that the controller does not have.
    pub fn misspelling(&self, object: &Object) -> Option<Diagnostic> {
        let Identity { group, kind, .. } = &object.id;
        let controller = self
            .controllers
            .iter()
            .find(|controller| controller.groups().contains(&group.as_str()))?;
        if self.kind_of(&object.id).is_some() {
            return None;
        }
        let of_group = || {
            controller
                .kinds()
                .iter()
                .filter(|known| known.group() == group)
                .map(|known| known.name)
        };
        let help = match controller.kinds().iter().find(|known| known.name == kind) {
            Some(known) => format!("the apiVersion of a {kind} is {}", known.api_version()),
            None => did_you_mean(kind, of_group()).unwrap_or_else(|| {
                format!(
                    "its kinds are: {}",
                    of_group().collect::<Vec<_>>().join(", ")
                )
            }),
        };
        let error = Diagnostic::new(format!("the API group {group} has no kind `{kind}`"));
        Some(error.at(object.kind_span()).with_help(help))
    }

    /// The kind that `KIND`, `KIND.GROUP` or `KIND.VERSION.GROUP` stands for.
    pub fn kind_called(&self, word: &str) -> Option<&'static KindInfo> {
        self.kinds_called(word).first().copied()
    }

    fn kinds_called(&self, word: &str) -> Vec<&'static KindInfo> {
        let word = word.to_lowercase();
        let (name, group) = word.split_once('.').unwrap_or((&word, ""));
        let is_group_of = |api_version: &&str| {
            let (own, version) = api_version.split_once('/').unwrap_or_default();
            // As in kubectl, the start of a group is enough.
            let wanted = group
                .strip_prefix(version)
                .and_then(|rest| rest.strip_prefix('.'))
                .unwrap_or(group);
            own.strip_prefix(wanted)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let is_called = |kind: &&KindInfo| {
            kind.spellings.contains(&name)
                && (group.is_empty() || kind.api_versions.iter().any(is_group_of))
        };
        self.kinds().filter(is_called).collect()
    }

    pub fn selection(&self, text: &str) -> Result<Selection> {
        let Some((word, name)) = text.split_once('/').filter(|(_, name)| !name.is_empty()) else {
            return Err(Diagnostic::new(format!("`{text}` names no kind"))
                .with_help(format!("write `app/{text}`")));
        };
        let mut kinds = self.kinds_called(word);
        kinds.retain(|kind| kind.is_rendered());
        if kinds.is_empty() {
            let rendered = self.kinds().filter(|kind| kind.is_rendered());
            let known: Vec<_> = rendered
                .filter_map(|kind| kind.spellings.first().copied())
                .collect();
            let error = Diagnostic::new(format!("this release cannot render a `{word}`"));
            return Err(error.with_help(format!("the kinds are: {}", known.join(", "))));
        }
        Ok(Selection {
            kinds,
            name: name.into(),
        })
    }

    pub fn stage(&self, name: &str) -> Result<&'static StageKind> {
        let names = || self.stages.iter().map(|kind| kind.name);
        self.stages
            .iter()
            .find(|kind| kind.name == name)
            .ok_or_else(|| {
                let help = did_you_mean(name, names()).unwrap_or_else(|| {
                    format!("the stages are: {}", names().collect::<Vec<_>>().join(", "))
                });
                Diagnostic::new(format!("unknown stage `{name}`")).with_help(help)
            })
    }
}

impl Selection {
    /// The places of the objects that are meant. Of several with the name, that is the one in `namespace`.
    pub(crate) fn among(&self, objects: &[&Object], namespace: &str) -> Result<Vec<usize>> {
        for kind in &self.kinds {
            let places = self.among_kind(kind, objects, namespace)?;
            if !places.is_empty() {
                return Ok(places);
            }
        }
        Ok(Vec::new())
    }

    /// "App or Application".
    pub(crate) fn kind_names(&self) -> String {
        let names: Vec<_> = self.kinds.iter().map(|kind| kind.name).collect();
        names.join(" or ")
    }

    fn among_kind(
        &self,
        kind: &KindInfo,
        objects: &[&Object],
        namespace: &str,
    ) -> Result<Vec<usize>> {
        let of_kind = || (0..objects.len()).filter(|&place| kind.is_kind_of(&objects[place].id));
        let mut named: Vec<_> = of_kind()
            .filter(|&place| objects[place].id.name == self.name)
            .collect();
        if named.is_empty() {
            return Ok(of_kind()
                .filter(|&place| kind.alias_of(objects[place]) == Some(&self.name))
                .collect());
        } else if named.len() > 1 {
            named.retain(|&place| objects[place].id.namespace == namespace);
        }
        if named.is_empty() {
            let error =
                Diagnostic::new(format!("several {}s are named `{}`", kind.name, self.name));
            return Err(error.with_help("choose a namespace with `-n`"));
        }
        Ok(named)
    }

    pub(crate) fn not_among(&self, objects: &[&Object], holders: &str) -> Diagnostic {
        let of_kind = objects
            .iter()
            .filter(|object| self.kinds.iter().any(|kind| kind.is_kind_of(&object.id)));
        Diagnostic::new(format!(
            "{holders} hold no {} named `{}`",
            self.kind_names(),
            self.name
        ))
        .with_optional_help(did_you_mean(
            &self.name,
            of_kind.map(|object| &object.id.name),
        ))
    }
}
