//! Which Package a PackageInstall gets.

use std::collections::HashMap;

use base::{At, Diagnostic, Result, did_you_mean};
use engine::View;
use k8s::{Identity, Object, Prereleases, VersionSelection};
use serde::Deserialize;
use stage::World;
use yaml::Spanned;

use crate::PACKAGE;

const GLOBAL_NAMESPACE: &str = "kapp-controller-packaging-global";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageRef {
    ref_name: Spanned<String>,
    version_selection: Spanned<VersionSelection>,
}

fn ref_name(package: &Object) -> &str {
    package.node.text_at(&["spec", "refName"])
}

fn version(package: &Object) -> &str {
    package.node.text_at(&["spec", "version"])
}

pub fn choose(install: &Object, view: &View) -> Result<Object> {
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
    view.await_publishers()?;
    let candidates = candidates(&name, &install.id.namespace, view)?;
    let offered = candidates.len();
    let mut fitting = Vec::new();
    for package in candidates {
        if suits_cluster(&package, install, view)? {
            fitting.push(package);
        }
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

/// The Packages of this name that an install in `namespace` can see. There is at least one.
///
/// Those of the files and of their repositories count. Only if none has the name is the cluster asked.
fn candidates(name: &Spanned<String>, namespace: &str, view: &View) -> Result<Vec<Object>> {
    let named = view.aliased(&PACKAGE.identity("", name))?;
    let is_visible = |package: &&Object| {
        ["", namespace, GLOBAL_NAMESPACE].contains(&package.id.namespace.as_str())
    };
    let mut candidates: Vec<_> = named.iter().filter(is_visible).cloned().collect();
    if candidates.is_empty() {
        let list = |namespace| view.list(PACKAGE.api_version(), &PACKAGE.identity(namespace, ""));
        candidates = list(namespace).at(&name.span)?;
        // kapp-controller's own API lists the global ones in every namespace, to users who may not read that one.
        candidates.extend(list(GLOBAL_NAMESPACE).unwrap_or_default());
        candidates.retain(|package| ref_name(package) == name.value);
    }
    if candidates.is_empty() {
        let elsewhere = named.first();
        let all = view.all_known(&PACKAGE.identity("", ""))?;
        let help = (elsewhere
            .map(|it| format!("the files have one in the namespace `{}`", it.id.namespace)))
        .or_else(|| did_you_mean(name, all.iter().map(ref_name)))
        .unwrap_or_else(|| "give the Package, or its PackageRepository, with another `-f`".into());
        let message = format!(
            "no Package of `{}` is in the files or was found in a cluster",
            name.value
        );
        return Err(Diagnostic::new(message)
            .at(name.span.clone())
            .with_help(help));
    }
    Ok(candidates)
}

fn highest<'a>(packages: &'a [Object], selection: &VersionSelection) -> Result<&'a Object> {
    let chosen = selection.highest(packages.iter().map(version))?;
    Ok(packages
        .iter()
        .rfind(|package| version(package) == chosen)
        .ok_or("the chosen version is gone")?)
}

/// For Packages that nothing installs: of each name, the highest release, or else prerelease.
pub fn newest_of_each(
    packages: &[&Object],
    warnings: &mut Vec<Diagnostic>,
) -> Vec<(usize, Identity)> {
    let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
    for (place, package) in packages.iter().enumerate() {
        by_name.entry(ref_name(package)).or_default().push(place);
    }
    let mut newest = Vec::new();
    for (place, first) in packages.iter().enumerate() {
        let Some(places) = by_name.remove(ref_name(first)) else {
            continue;
        };
        let versions = || places.iter().map(|&place| version(packages[place]));
        let any = VersionSelection {
            prereleases: Some(Prereleases::default()),
            ..VersionSelection::default()
        };
        let highest = VersionSelection::default()
            .highest(versions())
            .or_else(|_| any.highest(versions()))
            .ok();
        let chosen = places
            .iter()
            .copied()
            .rfind(|&place| Some(version(packages[place])) == highest)
            .unwrap_or(place);
        if places.len() > 1 {
            let message = format!(
                "of {} versions of `{}`, {} is rendered",
                places.len(),
                ref_name(first),
                version(packages[chosen])
            );
            warnings.push(
                Diagnostic::new(message)
                    .with_help("`package/NAME` or a PackageInstall picks another"),
            );
        }
        newest.push(chosen);
    }
    newest
        .into_iter()
        .map(|place| (place, owner_of(packages[place])))
        .collect()
}

/// The App of a Package alone is named after the first part of its `refName`.
fn owner_of(package: &Object) -> Identity {
    let name = Some(ref_name(package))
        .filter(|name| !name.is_empty())
        .unwrap_or(&package.id.name);
    Identity {
        name: name.split('.').next().unwrap_or(name).into(),
        ..package.id.clone()
    }
}

fn suits_cluster(package: &Object, install: &Object, view: &View) -> Result<bool> {
    let selections: [(_, _, &dyn Fn() -> Result<String>); 2] = [
        ("kubernetesVersionSelection", "kubernetes", &|| {
            Ok(view.kube_version()?.text)
        }),
        ("kappControllerVersionSelection", "kapp-controller", &|| {
            crate::controller_version(view)
        }),
    ];
    for (field, subject, actual) in selections {
        let lifted = format!("packaging.carvel.dev/ignore-{subject}-version-selection");
        let is_lifted = install
            .annotations()
            .is_some_and(|all| all.get(&lifted).is_some());
        let Some(node) = package.spec(field).and_then(|it| it.get("constraints")) else {
            continue;
        };
        let text = node.text().unwrap_or_default();
        if is_lifted || text.is_empty() {
            continue;
        }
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
            Err(cause) => view.warn(
                cause
                    .prefixed(format!("`{field}` is not applied"))
                    .at(node.span.clone()),
            ),
        }
    }
    Ok(true)
}
