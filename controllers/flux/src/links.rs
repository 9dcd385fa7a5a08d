//! What the scheduler must know of an object before it is planned.

use engine::Links;
use k8s::{Identity, Object};
use sources::SourceUse;
use yaml::{Node, Spanned};

use crate::fields::{Dependency, Reference};
use crate::kinds::{GIT_REPOSITORY, HELM_CHART};
use crate::source::is_bootstrap;

pub fn links(object: &Object) -> Links {
    let namespace = &object.id.namespace;
    let listed = object
        .spec("dependsOn")
        .and_then(|listed| yaml::from_node::<Vec<Dependency>>(listed).ok());
    let dependency = |dependency: Dependency| {
        let id = Identity {
            namespace: dependency.namespace,
            name: dependency.name.value,
            ..object.id.only_kind()
        };
        Spanned {
            value: id.or_in_namespace(namespace),
            span: dependency.name.span,
        }
    };
    let key_secret = object
        .spec("decryption")
        .and_then(|decryption| decryption.get("secretRef")?.get("name")?.text());
    Links {
        depends_on: listed.into_iter().flatten().map(dependency).collect(),
        consumes: object
            .spec("chartRef")
            .and_then(|reference| referred(reference, namespace))
            .filter(|id| HELM_CHART.is_kind_of(id)),
        key_secrets: Vec::from_iter(
            key_secret.map(|name| Identity::new("v1", "Secret", namespace, name)),
        ),
        made_secret: None,
    }
}

pub fn source_use(
    object: &Object,
    find: &dyn Fn(&Identity) -> Option<Object>,
) -> Option<SourceUse> {
    let spec = object.node.get("spec")?;
    let spec = spec
        .get("chart")
        .and_then(|template| template.get("spec"))
        .unwrap_or(spec);
    let id = referred(
        spec.get("sourceRef").or(spec.get("chartRef"))?,
        &object.id.namespace,
    )?;
    if HELM_CHART.is_kind_of(&id) && !HELM_CHART.is_kind_of(&object.id) {
        return source_use(&find(&id)?, find);
    }
    let mut source = SourceUse::unplaced(id);
    source.url = find(&source.id).and_then(|found| Some(found.spec("url")?.text()?.to_owned()));
    if GIT_REPOSITORY.is_kind_of(&source.id) {
        source.paths = vec![
            spec.get("path")
                .or(spec.get("chart"))
                .and_then(Node::text)
                .unwrap_or_default()
                .into(),
        ];
        source.is_bootstrap = is_bootstrap(&source.id);
    }
    Some(source)
}

fn referred(reference: &Node, namespace: &str) -> Option<Identity> {
    Some(
        yaml::from_node::<Reference>(reference)
            .ok()?
            .seen_from(namespace)
            .id,
    )
}
