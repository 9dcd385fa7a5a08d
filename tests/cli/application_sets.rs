//! ApplicationSets whose generators read the checkout.

use std::fs;

use serde_json::Value;

use crate::diff::{commit, git};
use crate::sandbox::Sandbox;

const OBJECT: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";

fn checkout(generator: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let set = format!(
        "apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {{name: shops}}
spec:
  generators: [git: {{repoURL: 'https://git.example/shop', revision: HEAD, {generator}}}]
  template:
    metadata: {{name: '{{{{path.basename}}}}'}}
    spec:
      source: {{repoURL: 'https://git.example/shop', path: '{{{{path}}}}'}}
      destination: {{name: in-cluster, namespace: '{{{{path.basename}}}}'}}
"
    );
    sandbox.write("set.yaml", set);
    sandbox.write("apps/kept/a.yaml", OBJECT);
    sandbox.write("apps/old/a.yaml", OBJECT);
    commit(&sandbox);
    git(&sandbox, "remote add origin git@git.example:shop.git");
    sandbox
}

#[test]
fn a_diff_shows_what_a_new_or_removed_folder_does() {
    for generator in [
        "directories: [path: 'apps/*']",
        "files: [path: 'apps/*/a.yaml']",
    ] {
        let sandbox = checkout(generator);
        let changes = || {
            let run = sandbox.run("diff -f set.yaml -R --base HEAD --offline");
            let is_object = |line: &&str| line.starts_with("+ ") || line.starts_with("- ");
            let mut lines: Vec<_> = run
                .stdout
                .lines()
                .filter(is_object)
                .map(String::from)
                .collect();
            lines.retain(|line| line[2..].starts_with(char::is_uppercase));
            lines.sort();
            lines.dedup();
            lines
        };
        assert_eq!(changes(), [""; 0]);
        sandbox.write("apps/new/a.yaml", OBJECT);
        assert_eq!(changes(), ["+ Application argocd/new", "+ ConfigMap new/a"]);
        fs::remove_dir_all(sandbox.path("apps/new")).unwrap();
        fs::remove_dir_all(sandbox.path("apps/old")).unwrap();
        assert_eq!(changes(), ["- Application argocd/old", "- ConfigMap old/a"]);
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_is_no_folder() {
    let sandbox = checkout("directories: [path: 'apps/*']");
    std::os::unix::fs::symlink("kept", sandbox.path("apps/linked")).unwrap();
    let output = sandbox.render("-f set.yaml --offline -o json").output();
    let list: Value = serde_json::from_str(&output).unwrap();
    let names: Vec<_> = list["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["metadata"]["name"])
        .collect();
    assert_eq!(names, ["kept", "old"]);
}
