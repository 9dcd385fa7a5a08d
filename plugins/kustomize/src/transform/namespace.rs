//! `namespace`.

use base::{At, Result};
use serde::Deserialize;
use yaml::Node;

use crate::config::{FieldSpec, Leaf, visit_all};
use crate::kustomization::{Text, given};
use crate::node::{self, Edit};
use crate::resource::{CLUSTER, Resource, check_unique};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Namespace {
    unset_only: bool,
    set_role_binding_subjects: Option<Text>,
}

impl Namespace {
    /// A chart is told the namespace instead, and decides where its objects go.
    pub fn apply(&self, namespace: &Text, specs: &[FieldSpec], all: &mut [Resource]) -> Result<()> {
        for resource in all
            .iter_mut()
            .filter(|resource| !resource.history.is_from_chart)
        {
            resource.remember_id();
            self.move_object(resource, namespace, specs)?;
        }
        check_unique(all).map_err(|error| {
            error.with_note_at("they meet in the namespace set at", namespace.span.clone())
        })
    }

    pub fn move_object(
        &self,
        resource: &mut Resource,
        namespace: &Text,
        specs: &[FieldSpec],
    ) -> Result<()> {
        let mut set = |field: &mut Node| match self.unset_only && !field.text_or_empty().is_empty()
        {
            true => Ok(()),
            false => field.set_string(&**namespace, &namespace.span),
        };
        let is_binding = |kind: &str| matches!(kind, "RoleBinding" | "ClusterRoleBinding");
        if resource.id().home != CLUSTER {
            set(resource
                .metadata_mut()?
                .field_or("namespace", || node::plain("", &namespace.span))?)?;
        }
        if is_binding(resource.id().kind)
            && let Some((key, value)) = self.moved_subjects()?
            && let Some(subjects) = resource.node.field_mut("subjects")
        {
            for subject in subjects
                .items_mut()?
                .iter_mut()
                .filter(|subject| subject.text_of(key) == value)
            {
                set(subject.field_or("namespace", || node::plain("", &namespace.span))?)?;
            }
        }
        let is_core = resource.node.text_of("apiVersion") == "v1";
        let further = specs.iter().filter(|spec| match &*spec.path {
            "metadata/namespace" => false,
            "metadata/name" => is_core,
            "subjects/namespace" => !is_binding(&spec.kind),
            _ => true,
        });
        visit_all(further, resource, Leaf::Scalar, &mut set)
    }

    /// The field by which a binding's subjects are chosen, and its value.
    fn moved_subjects(&self) -> Result<Option<(&str, &str)>> {
        match given(&self.set_role_binding_subjects).map(|mode| (mode.as_str(), &mode.span)) {
            None | Some(("defaultOnly", _)) => Ok(Some(("name", "default"))),
            Some(("allServiceAccounts", _)) => Ok(Some(("kind", "ServiceAccount"))),
            Some(("none", _)) => Ok(None),
            Some((_, span)) => {
                Err("expected `defaultOnly`, `allServiceAccounts` or `none`").at(span)
            }
        }
    }
}
