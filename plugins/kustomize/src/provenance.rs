//! The annotations and the label that `buildMetadata` asks for.

use std::rc::Rc;

use base::Result;
use serde_json::{Map, Value};
use yaml::Preset;

use crate::kustomization::Text;
use crate::node::{self, Edit};
use crate::remote::Repository;
use crate::resource::Resource;

const ORIGIN: &str = "config.kubernetes.io/origin";
const TRANSFORMATIONS: &str = "alpha.config.kubernetes.io/transformations";
const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "kustomize-v5.8.1");
/// What tools leave in objects as they work.
const INTERNAL: [&str; 9] = [
    "config.k8s.io/id",
    "config.kubernetes.io/index",
    "config.kubernetes.io/path",
    "internal.config.kubernetes.io/annotations-migration-resource-id",
    "internal.config.kubernetes.io/id",
    "internal.config.kubernetes.io/index",
    "internal.config.kubernetes.io/path",
    "internal.config.kubernetes.io/seqindent",
    NEEDS_HASH,
];
pub const NEEDS_HASH: &str = "internal.config.kubernetes.io/needsHashSuffix";

/// A file or folder, or a generator or transformer that is configured there.
#[derive(Clone, Default, PartialEq)]
pub struct Provenance {
    /// From the top kustomization, or from the top of the repository.
    path: String,
    repository: String,
    reference: String,
    /// Kind, name and namespace.
    builtin: Option<[String; 3]>,
}

impl Provenance {
    pub fn join(&self, entry: &str) -> Self {
        match Repository::parse(entry) {
            Some(Repository {
                url,
                folder,
                reference,
                ..
            }) => Self {
                path: folder,
                repository: url,
                reference,
                builtin: None,
            },
            None => {
                let path = go::path::clean(format!("./{}/{entry}", self.path).as_bytes());
                Self {
                    path: String::from_utf8_lossy(&path).into_owned(),
                    ..self.clone()
                }
            }
        }
    }

    pub fn of_builtin(&self, kind: &str, name: &str, namespace: &str) -> Rc<Self> {
        Rc::new(Self {
            builtin: Some([kind, name, namespace].map(str::to_owned)),
            ..self.clone()
        })
    }

    fn to_json(&self) -> Value {
        let object = |entries: &[(&str, &str)]| -> Map<_, _> {
            entries
                .iter()
                .filter(|(_, text)| !text.is_empty())
                .map(|&(key, text)| (key.into(), text.into()))
                .collect()
        };
        let (repo, reference) = (("repo", &*self.repository), ("ref", &*self.reference));
        let Some([kind, name, namespace]) = &self.builtin else {
            return object(&[("path", &self.path), repo, reference]).into();
        };
        let mut fields = object(&[repo, reference, ("configuredIn", &self.path)]);
        let by = object(&[
            ("apiVersion", "builtin"),
            ("kind", kind),
            ("name", name),
            ("namespace", namespace),
        ]);
        fields.insert("configuredBy".into(), by.into());
        fields.into()
    }
}

/// Leaves the annotations as they are printed.
pub fn annotate(resource: &mut Resource, build_metadata: &[Text]) -> Result<()> {
    let asked = |option: &str| {
        build_metadata
            .iter()
            .find(|given| given.value == option)
            .map(|given| &given.span)
    };
    let mut steps = resource
        .history
        .provenance
        .iter()
        .map(|step| step.to_json());
    let (origin, transformations) = (
        steps.next(),
        Some(steps.collect::<Vec<_>>()).filter(|steps| !steps.is_empty()),
    );
    let wanted = [
        (ORIGIN, asked("originAnnotations"), origin),
        (
            TRANSFORMATIONS,
            asked("transformerAnnotations"),
            transformations.map(Value::from),
        ),
    ];
    if let Some(annotations) = resource.metadata_mut()?.field_mut("annotations") {
        let unwanted = wanted
            .iter()
            .filter(|(_, asked, _)| asked.is_none())
            .map(|(key, ..)| *key);
        unwanted
            .chain(INTERNAL)
            .for_each(|key| drop(annotations.remove(key)));
    }
    for (key, asked, value) in wanted {
        if let Some((span, value)) = asked.zip(value) {
            resource.set_in(
                "annotations",
                key,
                node::string(yaml::to_yaml(&value, &Preset::KYAML), span),
            )?;
        }
    }
    if let Some(span) = asked("managedByLabel") {
        resource.set_in("labels", MANAGED_BY.0, node::string(MANAGED_BY.1, span))?;
    }
    resource.make_strings("annotations")
}
