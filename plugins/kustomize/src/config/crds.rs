//! `crds`: field specs from OpenAPI definitions, by their `x-kubernetes-` extensions.

use base::{At, Result};
use stage::Context;
use yaml::Node;

use super::{Config, FieldSpec, Referenced};
use crate::node::Edit;

pub fn config(definitions: &Node, cx: &Context) -> Result<Config> {
    let mut found = Config::default();
    for (name, definition) in definitions.entries()? {
        if !definition.is_map() {
            return Err(definition
                .expected("an OpenAPI definition")
                .with_help("a CRD's manifest belongs in `resources`"));
        }
        let has = |wanted| {
            properties(definition).is_some_and(|properties| properties.field(wanted).is_some())
        };
        if has("apiVersion") && has("kind") && has("metadata") {
            let kind = name.text_or_empty().rsplit('.').next().unwrap_or_default();
            add(&mut found, definitions, definition, kind, "", cx).at(&name.span)?;
        }
    }
    Ok(found)
}

fn properties(definition: &Node) -> Option<&Node> {
    definition
        .field("Schema")
        .or_else(|| definition.field("schema"))?
        .field("properties")
}

fn add(
    found: &mut Config,
    all: &Node,
    definition: &Node,
    kind: &str,
    above: &str,
    cx: &Context,
) -> Result<()> {
    let _level = cx.budget.enter()?;
    for (name, property) in properties(definition).map_or(&[][..], Edit::pairs) {
        let path = format!("{above}{}", name.text_or_empty());
        let spec = |path: &str| FieldSpec {
            kind: kind.into(),
            path: path.into(),
            ..FieldSpec::default()
        };
        let extension = |name: &str| {
            property
                .field(&format!("x-kubernetes-{name}"))
                .and_then(Node::text)
        };
        found
            .common_annotations
            .to_mut()
            .extend(extension("annotation").map(|_| spec(&path)));
        found
            .common_labels
            .to_mut()
            .extend(extension("label-selector").map(|_| spec(&path)));
        found
            .name_prefix
            .to_mut()
            .extend(extension("identity").map(|_| spec(&path)));
        if let Some((version, kind)) =
            extension("object-ref-api-version").zip(extension("object-ref-kind"))
        {
            let field_specs = vec![spec(&format!(
                "{path}/{}",
                extension("object-ref-name-key").unwrap_or("name")
            ))];
            let (group, version, kind) = ("".into(), version.into(), kind.into());
            found.name_reference.to_mut().push(Referenced {
                group,
                version,
                kind,
                field_specs,
            });
        }
        if let Some(inner) = all.field(property.text_of("$ref")) {
            if path.matches('/').count() > all.pairs().len() {
                return Err("this definition holds itself").at(&inner.span);
            }
            add(found, all, inner, kind, &format!("{path}/"), cx)?;
        }
    }
    Ok(())
}
