//! The fields that Flux leaves to others in the cluster: `driftDetection.ignore` of a HelmRelease, and
//! `ignore` of a Kustomization.

use base::{At, Result};
use kustomize::{Selection, Target};
use manifest::{Manifest, Path};
use serde::Deserialize;
use yaml::{Node, Spanned};

#[derive(Deserialize)]
struct Rule {
    /// JSON pointers. The empty one is the whole object.
    paths: Vec<Spanned<String>>,
    target: Option<Spanned<Target>>,
}

/// Gives the ignored fields of each of the objects.
pub fn ignored_fields(rules: Option<&Node>, objects: &[Manifest]) -> Result<Vec<Vec<Path>>> {
    let mut ignored = vec![Vec::new(); objects.len()];
    let rules: Vec<Rule> = match rules {
        Some(rules) if !rules.is_null() => yaml::from_node(rules)?,
        _ => Vec::new(),
    };
    for Rule { paths, target } in rules {
        if let Some(bad) = paths
            .iter()
            .find(|path| !path.is_empty() && !path.starts_with('/'))
        {
            return Err("expected a JSON pointer, such as `/spec/replicas`").at(&bad.span);
        }
        let selection = target.as_ref().map(Selection::new).transpose()?;
        for (object, fields) in objects.iter().zip(&mut ignored) {
            let Manifest {
                id,
                api_version,
                content,
            } = object;
            if selection
                .as_ref()
                .is_none_or(|it| it.has_object(api_version, id, &content["metadata"]))
            {
                fields.extend(
                    paths
                        .iter()
                        .map(|pointer| manifest::as_compared(&Path::of_pointer(pointer), id)),
                );
            }
        }
    }
    Ok(ignored)
}
