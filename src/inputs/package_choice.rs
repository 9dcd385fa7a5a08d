//! Which Package a PackageInstall gets.

use base::{At, Diagnostic, Result, did_you_mean};
use k8s::{Identity, Object, Prereleases, VersionSelection};
use serde::Deserialize;
use stage::World;
use yaml::{Node, Spanned};

use super::Kind;
use crate::world::RealWorld;

const GLOBAL_NAMESPACE: &str = "kapp-controller-packaging-global";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageRef {
    ref_name: Spanned<String>,
    version_selection: Spanned<VersionSelection>,
}

pub fn ref_name(package: &Object) -> &str {
    package.node.text_at(&["spec", "refName"])
}

fn version(package: &Object) -> &str {
    package.node.text_at(&["spec", "version"])
}

/// `at_hand` are the Packages of the files and of their repositories. Only if none has the name is the cluster asked.
pub fn choose(
    install: &Object,
    namespace: &str,
    at_hand: &[Object],
    world: &RealWorld,
) -> Result<Object> {
    let reference = install
        .node
        .get("spec")
        .and_then(|spec| spec.get("packageRef"));
    let reference = reference
        .ok_or("the PackageInstall has no `spec.packageRef`")
        .at(&install.node.span)?;
    let PackageRef {
        ref_name: name,
        version_selection: mut selection,
    } = yaml::from_node(reference)?;
    let is_visible = |package: &Object| {
        ["", namespace, GLOBAL_NAMESPACE].contains(&package.id.namespace.as_str())
    };
    let mut candidates: Vec<_> = at_hand
        .iter()
        .filter(|it| ref_name(it) == *name && is_visible(it))
        .cloned()
        .collect();
    if candidates.is_empty() {
        let list = |namespace| {
            world.list(
                Kind::Package.api_version(),
                &Kind::Package.identity(namespace, ""),
            )
        };
        candidates = list(namespace).at(&name.span)?;
        // kapp-controller's own API lists the global ones in every namespace, to users who may not read that one.
        candidates.extend(list(GLOBAL_NAMESPACE).unwrap_or_default());
        candidates.retain(|package| ref_name(package) == *name);
    }
    if candidates.is_empty() {
        let elsewhere = at_hand.iter().find(|package| ref_name(package) == *name);
        let help = (elsewhere
            .map(|it| format!("the files have one in the namespace `{}`", it.id.namespace)))
        .or_else(|| did_you_mean(&name, at_hand.iter().map(ref_name)))
        .unwrap_or_else(|| "give the Package, or its PackageRepository, with another `-f`".into());
        let message = format!(
            "no Package of `{}` is in the files or was found in a cluster",
            name.value
        );
        return Err(Diagnostic::new(message).at(name.span).with_help(help));
    }
    let offered = candidates.len();
    let mut fitting = Vec::new();
    for package in candidates {
        fitting.extend(suits_cluster(&package, install, world)?.then_some(package));
    }
    if fitting.is_empty() {
        return Err(format!(
            "each Package of `{}` needs another version of Kubernetes or kapp-controller",
            name.value
        ))
        .at(&name.span);
    }
    // Of two equal versions the later is taken.
    fitting.sort_by_key(|package| package.id.namespace != GLOBAL_NAMESPACE);
    if selection.names_one_version() {
        selection.value.prereleases.get_or_insert_default();
    }
    let chosen = highest(&fitting, &selection).map_err(|error| {
        let unsuited = offered - fitting.len();
        let error = error
            .prefixed(format!("cannot choose a Package of `{}`", name.value))
            .at(selection.span.clone());
        if unsuited == 0 {
            error
        } else {
            error.with_note(format!(
                "{unsuited} of {offered} need another version of Kubernetes or kapp-controller"
            ))
        }
    })?;
    Ok(chosen.clone())
}

fn highest<'a>(packages: &'a [Object], selection: &VersionSelection) -> Result<&'a Object> {
    let chosen = selection.highest(packages.iter().map(version))?;
    Ok(packages
        .iter()
        .rfind(|package| version(package) == chosen)
        .ok_or("the chosen version is gone")?)
}

/// For Packages that nothing installs: of each name, the highest release, or else prerelease.
pub fn newest_of_each(packages: &[&Object], world: &RealWorld) -> Result<Vec<Object>> {
    let mut newest: Vec<Object> = Vec::new();
    for first in packages {
        if newest
            .iter()
            .any(|chosen| ref_name(chosen) == ref_name(first))
        {
            continue;
        }
        let same: Vec<_> = packages
            .iter()
            .filter(|it| ref_name(it) == ref_name(first))
            .map(|&it| it.clone())
            .collect();
        let any = VersionSelection {
            prereleases: Some(Prereleases::default()),
            ..VersionSelection::default()
        };
        let chosen = highest(&same, &VersionSelection::default())
            .or_else(|_| highest(&same, &any))
            .unwrap_or(first);
        if same.len() > 1 {
            let message = format!(
                "of {} versions of `{}`, {} is rendered",
                same.len(),
                ref_name(chosen),
                version(chosen)
            );
            world.notices.warn(
                Diagnostic::new(message)
                    .with_help("`package/NAME` or a PackageInstall picks another"),
            );
        }
        newest.push(chosen.clone());
    }
    Ok(newest)
}

/// The App of a Package alone is named after the first part of its `refName`.
pub fn owner_of(package: &Object, namespace: &str) -> Identity {
    let name = Some(ref_name(package))
        .filter(|name| !name.is_empty())
        .unwrap_or(&package.id.name);
    Identity {
        name: name.split('.').next().unwrap_or(name).into(),
        ..package.id.or_in_namespace(namespace)
    }
}

fn suits_cluster(package: &Object, install: &Object, world: &RealWorld) -> Result<bool> {
    let selections: [(_, _, &dyn Fn() -> Result<String>); 2] = [
        ("kubernetesVersionSelection", "kubernetes", &|| {
            Ok(world.kube_version()?.text)
        }),
        ("kappControllerVersionSelection", "kapp-controller", &|| {
            world.kapp_controller_version()
        }),
    ];
    for (field, subject, actual) in selections {
        let lifted = format!("packaging.carvel.dev/ignore-{subject}-version-selection");
        let constraints = package
            .node
            .get("spec")
            .and_then(|spec| spec.get(field)?.get("constraints"));
        let constraints = constraints.filter(|_| {
            install
                .annotations()
                .is_none_or(|all| all.get(&lifted).is_none())
        });
        let Some((text, node)) = constraints
            .and_then(Node::text)
            .filter(|it| !it.is_empty())
            .zip(constraints)
        else {
            continue;
        };
        match actual() {
            Ok(actual) => {
                let selection = VersionSelection {
                    constraints: text.into(),
                    prereleases: None,
                };
                if !selection
                    .admits(actual.split(['-', '+']).next().unwrap_or_default())
                    .at(&node.span)?
                {
                    return Ok(false);
                }
            }
            Err(cause) => world.notices.warn(
                cause
                    .prefixed(format!("`{field}` is not applied"))
                    .at(node.span.clone()),
            ),
        }
    }
    Ok(true)
}
