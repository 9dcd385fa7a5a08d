//! The examples that are whole repositories, each rendered in a checkout of its own.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::diff::{commit, git};
use crate::sandbox::Sandbox;

fn checkout(example: &str) -> Sandbox {
    let (sandbox, top) = (
        Sandbox::new(),
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("examples")
            .join(example),
    );
    let mut pending = vec![top.clone()];
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                _ = sandbox.write(
                    path.strip_prefix(&top).unwrap().to_str().unwrap(),
                    fs::read(&path).unwrap(),
                )
            }
        }
    }
    commit(&sandbox);
    git(&sandbox, "remote add origin git@git.example:team/fleet.git");
    sandbox
}

fn render(sandbox: &Sandbox, flags: &str) -> Vec<Value> {
    let output = sandbox
        .render(&format!(
            "-f clusters/production --recursive --offline -o json {flags}"
        ))
        .output();
    serde_json::from_str::<Value>(&output).unwrap()["items"]
        .as_array()
        .unwrap()
        .clone()
}

fn names(objects: &[Value]) -> Vec<String> {
    let name = |it: &Value| {
        format!(
            "{} {}",
            it["kind"].as_str().unwrap(),
            it["metadata"]["name"].as_str().unwrap()
        )
    };
    objects.iter().map(name).collect()
}

fn edit(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    sandbox.write(
        file,
        fs::read_to_string(sandbox.path(file))
            .unwrap()
            .replace(old, new),
    );
}

#[test]
fn the_flux_repository() {
    let sandbox = checkout("flux");
    let host = |objects: &[Value]| {
        objects.last().unwrap()["spec"]["template"]["spec"]["containers"][0]["env"][0]["value"]
            .clone()
    };
    let objects = render(&sandbox, "");
    assert_eq!(
        names(&objects),
        [
            "HelmRelease web",
            "ConfigMap settings",
            "Kustomization apps",
            "GitRepository flux-system",
            "Kustomization flux-system",
            "Deployment web"
        ]
    );
    assert_eq!(
        (&objects[5]["metadata"]["namespace"], host(&objects)),
        (&"shop".into(), "www.shop.example".into())
    );

    edit(&sandbox, "apps/web.yaml", "www.", "new.");
    assert_eq!(host(&render(&sandbox, "")), "new.shop.example");
    assert_eq!(
        names(&render(&sandbox, "helmrelease/web")),
        ["Deployment web"]
    );
}

#[test]
fn the_app_of_apps() {
    let sandbox = checkout("app-of-apps");
    let objects = render(&sandbox, "");
    assert_eq!(
        names(&objects),
        [
            "App root",
            "ConfigMap web-values",
            "App web",
            "ConfigMap admin-values",
            "App admin",
            "Deployment web",
            "Deployment admin"
        ]
    );
    assert_eq!(objects[5]["spec"]["replicas"], 3);

    edit(&sandbox, "apps/apps.yaml", r#""web": 3"#, r#""web": 5"#);
    let objects = render(&sandbox, "app/web --as-deployed");
    assert_eq!(
        (
            &objects[0]["spec"]["replicas"],
            &objects[0]["metadata"]["namespace"]
        ),
        (&5.into(), &"shop".into())
    );
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let sandbox = checkout("flux");
    let release = fs::read_to_string(sandbox.path("apps/web.yaml")).unwrap();
    for index in 0..40 {
        let depends = format!(
            "  dependsOn: [{{name: web-{}}}]\n  interval",
            index * 7 % 40 + 1
        );
        let depends = if index % 4 == 0 {
            &depends
        } else {
            "  interval"
        };
        let text = release
            .replace("name: web", &format!("name: web-{index}"))
            .replace("  interval", depends);
        sandbox.write(&format!("apps/{index}.yaml"), text);
    }
    let with = |jobs: u8| {
        sandbox
            .render(&format!(
                "-f clusters/production -R --offline --jobs {jobs}"
            ))
            .output()
    };
    let alone = with(1);
    assert_eq!(alone.matches("kind: Deployment").count(), 41);
    assert!(with(2) == alone && with(16) == alone);
}

#[test]
fn the_flux_operator_repository() {
    let sandbox = checkout("flux-operator");
    let rendered = |flags: &str| {
        let run = sandbox.render(&format!("-f clusters/production -R --offline {flags}"));
        (run.status, run.stdout, run.stderr)
    };
    let objects = render(&sandbox, "");
    let deployments: Vec<_> = objects
        .iter()
        .filter(|object| object["kind"] == "Deployment")
        .map(|object| {
            let container = &object["spec"]["template"]["spec"]["containers"][0];
            format!(
                "{} {}",
                container["env"][0]["value"], object["spec"]["replicas"]
            )
        })
        .collect();
    assert_eq!(
        deployments,
        [r#""red.shop.example" 2"#, r#""blue.shop.example" 3"#]
    );

    edit(
        &sandbox,
        "clusters/production/tenants.yaml",
        "replicas: 3",
        "replicas: 4",
    );
    let changes = sandbox
        .run("diff -f clusters/production -R --offline --base HEAD")
        .stdout;
    assert!(
        changes.contains("~ Deployment blue/web\n  spec.replicas\n-   3\n+   4"),
        "{changes}"
    );
    assert!(!changes.contains("red/web"), "{changes}");

    // The cluster gets no edits at a version, nor from an artifact with other folders.
    let instance = "clusters/production/instance.yaml";
    assert!(rendered("--remote").2.contains("cannot fetch oci://"));
    for (own, other) in [
        ("ref: latest", "ref: v1.2.0"),
        ("path: clusters/production", "path: ./"),
    ] {
        edit(&sandbox, instance, own, other);
        let (status, output, error) = rendered("");
        assert_eq!((status, output.as_str()), (Some(1), ""));
        assert!(error.contains("cannot fetch oci://"), "{error}");
        edit(&sandbox, instance, other, own);
    }
}
