//! The label or annotation by which Argo CD knows the objects of an Application.

use base::{At, Result};
use engine::Mark;
use k8s::Object;
use yaml::{Preset, Scalar};

use crate::Version;
use crate::application::Application;

const ID_ANNOTATION: &str = "argocd.argoproj.io/tracking-id";
const INSTALLATION_ANNOTATION: &str = "argocd.argoproj.io/installation-id";
const DEFAULT_LABEL: &str = "app.kubernetes.io/instance";
const MAX_LABEL_BYTES: usize = 63;
const FIRST_WITH_ANNOTATION: Version = Version(3, 0);

pub struct Tracking {
    application: String,
    /// The destination's namespace.
    namespace: String,
    has_annotation: bool,
    /// The key and the value.
    label: Option<(String, String)>,
    installation: Option<String>,
}

impl Tracking {
    pub fn of(application: &Application) -> Result<Self> {
        let Application {
            settings,
            instance_name: name,
            ..
        } = application;
        let default = if settings.version < FIRST_WITH_ANNOTATION {
            "label"
        } else {
            "annotation"
        };
        let setting = settings.get("application.resourceTrackingMethod");
        let method = setting.map_or(default, |setting| setting);
        let label_value = match (method, setting) {
            ("label", _) => Some(name.as_str()),
            ("annotation+label", _) => {
                let cut = name.get(..MAX_LABEL_BYTES).unwrap_or(name);
                Some(cut.trim_end_matches(|last: char| !last.is_ascii_alphanumeric()))
            }
            ("annotation", _) | (_, None) => None,
            (_, Some(setting)) => {
                return Err("expected `annotation`, `label` or `annotation+label`")
                    .at(&setting.span);
            }
        };
        let key = settings
            .get("application.instanceLabelKey")
            .map_or(DEFAULT_LABEL, |key| key);
        Ok(Self {
            application: name.clone(),
            namespace: application.namespace.clone(),
            has_annotation: method != "label",
            label: label_value.map(|value| (key.into(), value.into())),
            installation: settings.get("installationID").map(|id| id.value.clone()),
        })
    }

    /// `namespace` is the one that the object ends up in.
    pub fn marks(&self, object: &Object, namespace: &str) -> Result<Vec<Mark>> {
        let id = &object.id;
        // Argo CD leaves a CRD alone, but tracks each object anew whose namespace it changes.
        if id.is_definition() && id.namespace == namespace {
            return Ok(Vec::new());
        }
        let mark = |section, key: &str, value: &str| Mark {
            section,
            key: key.into(),
            value: value.into(),
        };
        let mut marks = Vec::new();
        if self.has_annotation {
            check_strings(object, "annotations")?;
            let namespace = if namespace.is_empty() {
                &self.namespace
            } else {
                namespace
            };
            let value = format!(
                "{}:{}/{}:{namespace}/{}",
                self.application, id.group, id.kind, id.name
            );
            marks.push(mark("annotations", ID_ANNOTATION, &value));
            marks.extend(
                self.installation
                    .iter()
                    .map(|id| mark("annotations", INSTALLATION_ANNOTATION, id)),
            );
        }
        if let Some((key, value)) = &self.label {
            check_strings(object, "labels")?;
            marks.push(mark("labels", key, value));
        }
        Ok(marks)
    }
}

fn check_strings(object: &Object, section: &str) -> Result<()> {
    let found = object
        .node
        .get("metadata")
        .and_then(|metadata| metadata.get(section));
    let Some(map) = found.filter(|map| !map.is_null()) else {
        return Ok(());
    };
    for (_, value) in map.entries()? {
        if !matches!(value.scalar(&Preset::KUBERNETES)?, Some(Scalar::Str(_))) {
            let message = format!(
                "Argo CD cannot track an object whose {section} hold more than strings; \
                 put this in quotes"
            );
            return Err(message).at(&value.span);
        }
    }
    Ok(())
}
