//! The release of Flux that an instance installs, and the feature gates that its patches set.

use base::{At, Diagnostic, Result};
use engine::View;
use flux::{Features, FluxVersion, Gate};
use go::semver::{Range, Version};
use k8s::Object;

use super::patches;
use crate::INSTANCE;

/// The last patch release of each Flux 2.x that the operator ships, newest first. A range chooses among these.
const SHIPPED: [[u64; 2]; 8] = [
    [9, 4],
    [8, 8],
    [7, 5],
    [6, 4],
    [5, 1],
    [4, 0],
    [3, 0],
    [2, 3],
];
const CONTROLLERS: [&str; 2] = ["kustomize-controller", "helm-controller"];

/// A cluster has one instance. Without any, nothing is known.
pub fn installed_features(view: &View) -> Result<Features> {
    let Some(instance) = view
        .all_known(&INSTANCE.identity("", ""))?
        .into_iter()
        .next()
    else {
        return Ok(Features::default());
    };
    features_of(&instance, view).map_err(|error| error.with_note(format!("in {}", instance.id)))
}

fn features_of(instance: &Object, view: &View) -> Result<Features> {
    // An input file may leave its version to a variable. The instance's own render reports one that stays faulty.
    let version = version(instance).ok().as_ref().map(FluxVersion::nearest);
    let mut gates = Vec::new();
    for controller in CONTROLLERS {
        for argument in patches::strings_for(controller, instance)? {
            let pairs = argument
                .strip_prefix("--feature-gates=")
                .unwrap_or_default()
                .split(',');
            for gate in pairs.filter_map(|pair| Gate::of_controller(controller, pair.trim())) {
                match gate {
                    Ok(gate) => gates.push(gate),
                    Err(cause) => view.warn(
                        Diagnostic::new(format!("a feature gate is passed over: {cause}"))
                            .at(argument.span.clone()),
                    ),
                }
            }
        }
    }
    Ok(Features { version, gates })
}

/// An exact version is taken as it is, since a newer operator ships more.
pub fn version(instance: &Object) -> Result<Version> {
    let field = instance
        .spec("distribution")
        .and_then(|distribution| distribution.get("version"))
        .ok_or("the FluxInstance has no `distribution.version`")
        .at(&instance.kind_span())?;
    let text = field.text().unwrap_or_default();
    if let Some(exact) = Version::parse_whole(text.trim_start_matches('v')) {
        return Ok(exact);
    }
    let range = Range::parse(text)
        .ok_or("this is neither a version nor a range of them")
        .at(&field.span)?;
    let shipped = SHIPPED.into_iter().flat_map(|[minor, last]| {
        (0..=last).rev().map(move |patch| Version {
            numbers: [2, minor, patch],
            ..Version::default()
        })
    });
    shipped
        .into_iter()
        .find(|version| range.contains(version))
        .ok_or_else(|| {
            Diagnostic::new("no known release of Flux is in this range")
                .at(field.span.clone())
                .with_help("write the exact version")
        })
}
