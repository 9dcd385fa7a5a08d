//! Symbolic links in a source.

use std::os::unix::fs::symlink;

use crate::sandbox::Sandbox;

const READS_LINK: &str = r#"a: {{ .Files.Get "link" }}"#;

#[test]
fn a_link_inside_the_source_is_followed() {
    let sandbox = Sandbox::with_template(READS_LINK);
    symlink(
        "../shared.txt",
        sandbox.write("shared.txt", "shared").path("chart/link"),
    )
    .unwrap();
    assert!(
        sandbox
            .render("--chart chart")
            .output()
            .ends_with("a: shared\n")
    );
}

#[test]
fn a_link_that_leads_outside_is_refused_unless_it_is_ignored() {
    let (sandbox, outside) = (Sandbox::with_template(READS_LINK), Sandbox::new());
    symlink(
        outside.write("private", "private").path("private"),
        sandbox.path("chart/link"),
    )
    .unwrap();
    sandbox
        .render("--chart chart")
        .assert_refused("`chart/link` is behind a link that leads outside");
    assert!(
        sandbox
            .write("chart/.helmignore", "link")
            .render("--chart chart")
            .output()
            .ends_with("a:\n")
    );
}

#[test]
fn a_link_to_its_own_folder_is_refused() {
    let sandbox = Sandbox::with_template("");
    symlink("..", sandbox.path("chart/templates/up")).unwrap();
    sandbox
        .render("--chart chart")
        .assert_refused("a link to a folder that holds it");
}

#[test]
fn a_link_on_the_way_to_a_file_counts_too() {
    let (sandbox, outside) = (Sandbox::new(), Sandbox::new());
    let object = "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}";
    sandbox
        .write("base/real/deep/a.yaml", object)
        .write("base/kustomization.yaml", "resources: [in/deep/a.yaml]");
    symlink("real", sandbox.path("base/in")).unwrap();
    assert!(sandbox.render("-k base").output().ends_with("name: shop\n"));

    symlink(
        outside.write("real/deep/a.yaml", object).path("real"),
        sandbox.path("base/real/out"),
    )
    .unwrap();
    sandbox.write(
        "base/kustomization.yaml",
        "resources: [real/deep/a.yaml, real/out/deep/a.yaml]",
    );
    sandbox
        .render("-k base")
        .assert_refused("`base/real/out/deep/a.yaml` is behind a link that leads outside");
}

#[test]
fn ytt_takes_no_link_among_its_inputs() {
    let sandbox = Sandbox::new();
    let render = |path: &str| {
        let app = "{apiVersion: kappctrl.k14s.io/v1alpha1, kind: App, metadata: {name: web}";
        sandbox
            .write(
                "app.yaml",
                format!("{app}, spec: {{template: [ytt: {{paths: [{path}]}}]}}}}"),
            )
            .render("-f app.yaml --source src")
    };
    sandbox.write("src/real/deep/a.yaml", "kind: A");
    sandbox.write("src/files/b.yaml", "kind: B");
    symlink("../real/deep/a.yaml", sandbox.path("src/files/link.yaml")).unwrap();
    symlink("deep", sandbox.path("src/real/same")).unwrap();
    render("files").assert_refused("symbolic link `link.yaml`");
    render("files/link.yaml").assert_refused("symbolic link `link.yaml`");
    render("real").assert_refused("symbolic link `same`");
    assert!(render("real/same/a.yaml").output().contains("kind: A"));
}
