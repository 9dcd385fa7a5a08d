//! The arrows between the crates point one way, and each dependency is used.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const LANGUAGES: [&str; 3] = ["gotemplate", "starlark", "cue"];
/// Each layer may use those after it.
const LAYERS: [&str; 3] = ["controllers", "plugins", "crates"];
/// What the controllers have in common. It is the only member of a layer above `crates` that all its peers may use.
const SHARED_BY_CONTROLLERS: &str = "release";
/// A controller that installs another, and so makes its objects.
const INSTALLS: (&str, &str) = ("flux-operator", "flux");
/// A stage reaches the outside through its `World` alone, so neither it nor a crate that it uses has these.
const ABOVE_THE_STAGES: [&str; 7] = [
    "check", "engine", "sources", "fetch", "cluster", "diff", "explain",
];
/// Each library for git or the network, with the crates that may use it.
const NETWORK: [(&str, &[&str]); 4] = [
    ("gix", &["fetch", "sources"]),
    ("reqwest", &["fetch"]),
    ("kube", &["cluster"]),
    ("tokio", &["cluster"]),
];

struct Crate {
    folder: PathBuf,
    dependencies: BTreeSet<String>,
}

fn crates() -> BTreeMap<String, Crate> {
    let output = Command::new(env!("CARGO"))
        .args(["metadata", "--no-deps", "--format-version=1"])
        .output()
        .unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let read = |package: &Value| {
        assert_eq!(
            package["publish"],
            Value::Array(Vec::new()),
            "{} is not internal",
            package["name"]
        );
        let listed = package["dependencies"].as_array().unwrap().iter();
        let dependencies = listed
            .map(|it| {
                text(if it["rename"].is_null() {
                    &it["name"]
                } else {
                    &it["rename"]
                })
            })
            .collect();
        let folder = Path::new(&text(&package["manifest_path"]))
            .parent()
            .unwrap()
            .to_owned();
        (
            text(&package["name"]),
            Crate {
                folder,
                dependencies,
            },
        )
    };
    metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .map(read)
        .collect()
}

/// The place in [`LAYERS`]. The binary has none.
fn layer(member: &Crate) -> Option<usize> {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    LAYERS
        .iter()
        .position(|layer| member.folder.parent() == Some(&top.join(layer)))
}

#[test]
fn arrows_point_one_way() {
    let crates = crates();
    assert_eq!(
        ["flux", "helm", "engine"].map(|name| layer(&crates[name])),
        [Some(0), Some(1), Some(2)]
    );
    for (name, member) in &crates {
        let Some(own_layer) = layer(member) else {
            continue;
        };
        for used in &member.dependencies {
            let Some(used_layer) = crates.get(used).and_then(layer) else {
                continue;
            };
            let is_allowed = used_layer > own_layer
                || LAYERS[used_layer] == "crates"
                || used_layer == own_layer && used == SHARED_BY_CONTROLLERS
                || (name.as_str(), used.as_str()) == INSTALLS;
            assert!(is_allowed, "{name} depends on {used}");
        }
    }
}

#[test]
fn stages_and_languages_cannot_reach_the_outside() {
    let crates = crates();
    assert!(
        LANGUAGES
            .iter()
            .chain(&ABOVE_THE_STAGES)
            .all(|name| crates.contains_key(*name))
    );
    for (name, member) in &crates {
        let name = name.as_str();
        let mut forbidden = Vec::new();
        if layer(member).is_some_and(|layer| layer > 0) && !ABOVE_THE_STAGES.contains(&name) {
            forbidden.extend(ABOVE_THE_STAGES);
        }
        if LANGUAGES.contains(&name) {
            forbidden.extend(["k8s", "stage"]);
        }
        let libraries = NETWORK.iter().filter(|(_, users)| !users.contains(&name));
        forbidden.extend(libraries.map(|(library, _)| library));
        forbidden.retain(|other| member.dependencies.contains(*other));
        assert!(forbidden.is_empty(), "{name} depends on {forbidden:?}");
    }
}

#[test]
fn only_the_controllers_name_their_api_groups() {
    let top = Path::new(env!("CARGO_MANIFEST_DIR"));
    for group in [
        "toolkit.fluxcd.io/v",
        "kappctrl.k14s.io/v",
        "packaging.carvel.dev/v",
    ] {
        assert!(code_below(&top.join("controllers")).contains(group));
        for folder in ["src", "crates/engine/src", "crates/sources/src"] {
            assert!(
                !code_below(&top.join(folder)).contains(group),
                "{folder} names {group}"
            );
        }
    }
}

fn code_below(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries
            .map(|entry| code_below(&entry.unwrap().path()))
            .collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => {
            fs::read_to_string(path).unwrap()
        }
        Err(_) => String::new(),
    }
}

#[test]
fn each_dependency_is_named_in_the_code() {
    let mut unused = Vec::new();
    for (name, member) in crates() {
        let code = ["src", "tests", "targets"]
            .map(|folder| code_below(&member.folder.join(folder)))
            .concat();
        let is_used = |it: &str| {
            [it.replace('-', "_"), it.replace('-', "")]
                .iter()
                .any(|it| code.contains(&format!("{it}::")))
        };
        unused.extend(
            member
                .dependencies
                .iter()
                .filter(|it| !is_used(it))
                .map(|it| format!("{name}: {it}")),
        );
    }
    // The first only chooses its version of Kubernetes, and a macro names the others.
    assert_eq!(
        unused,
        [
            "cluster: k8s-openapi",
            "signatures: p384",
            "signatures: p521"
        ]
    );
}
