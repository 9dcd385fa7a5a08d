//! The arrows between the crates point one way, and each dependency is used.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const LANGUAGES: [&str; 3] = ["gotemplate", "starlark", "cue"];
const ONLY_FOR_THE_BINARY: [&str; 4] = ["fetch", "cluster", "diff", "explain"];
const NETWORK: [&str; 4] = ["gix", "kube", "tokio", "reqwest"];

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

fn is_in(member: &Crate, layer: &str) -> bool {
    member.folder.parent() == Some(&Path::new(env!("CARGO_MANIFEST_DIR")).join(layer))
}

#[test]
fn arrows_point_one_way() {
    let crates = crates();
    let plugins: Vec<_> = crates
        .iter()
        .filter(|(_, it)| is_in(it, "plugins"))
        .map(|(name, _)| name.as_str())
        .collect();
    assert!(plugins.contains(&"helm") && LANGUAGES.iter().all(|name| crates.contains_key(*name)));
    for (name, member) in crates
        .iter()
        .filter(|(_, it)| is_in(it, "plugins") || is_in(it, "crates"))
    {
        let mut forbidden = plugins.clone();
        forbidden.extend(
            ONLY_FOR_THE_BINARY
                .iter()
                .filter(|_| !ONLY_FOR_THE_BINARY.contains(&name.as_str())),
        );
        forbidden.extend(
            NETWORK
                .iter()
                .filter(|_| name != "fetch" && name != "cluster"),
        );
        forbidden.extend(
            ["k8s", "stage"]
                .iter()
                .filter(|_| LANGUAGES.contains(&name.as_str())),
        );
        forbidden.retain(|other| member.dependencies.contains(*other));
        assert!(forbidden.is_empty(), "{name} depends on {forbidden:?}");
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
