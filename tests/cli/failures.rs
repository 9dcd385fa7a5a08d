//! In a tree of objects, one failure hides nothing else, and a warning is said once.

use crate::diff::commit;
use crate::sandbox::{CHART_YAML, Sandbox};

const TREE: &str = "-f cluster --recursive --offline";

fn release(name: &str) -> String {
    format!(
        "---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: {name}, namespace: flux-system}}
spec:
  chart: {{spec: {{chart: charts/{name}, sourceRef: {{kind: GitRepository, name: flux-system}}}}}}
"
    )
}

fn set_template(sandbox: &Sandbox, name: &str, text: &str) {
    let template =
        format!("apiVersion: v1\nkind: Note\nmetadata: {{name: {name}}}\ntext: {text}\n");
    sandbox.write(&format!("charts/{name}/templates/t.yaml"), template);
}

/// A checkout with the releases `good` and `bad`, which both still render.
fn tree() -> Sandbox {
    let sandbox = Sandbox::new();
    for name in ["good", "bad"] {
        sandbox
            .write(&format!("cluster/{name}.yaml"), release(name))
            .write(&format!("charts/{name}/Chart.yaml"), CHART_YAML);
        set_template(&sandbox, name, "old");
    }
    commit(&sandbox);
    sandbox
}

fn broken_tree() -> Sandbox {
    let sandbox = tree();
    set_template(&sandbox, "good", "new");
    set_template(&sandbox, "bad", "{{ fail `unfinished` }}");
    sandbox
}

#[test]
fn render_prints_the_rest_only_when_asked_to() {
    let sandbox = broken_tree();
    sandbox.render(TREE).assert_refused("templates/t.yaml:4:");
    let run = sandbox.render(&format!("{TREE} --keep-going"));
    assert_eq!(run.status, Some(1));
    assert!(
        run.stdout.contains("text: new") && run.stderr.contains("unfinished"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn diff_lists_a_failure_beside_the_changes_in_each_format() {
    let sandbox = broken_tree();
    for format in ["", "-o markdown", "-o json"] {
        let run = sandbox.run(&format!("diff {TREE} --base HEAD {format}"));
        assert_eq!(run.status, Some(2), "{}", run.stderr);
        assert!(
            run.stdout.contains("new") && run.stdout.contains("unfinished"),
            "{}",
            run.stdout
        );
    }
}

#[test]
fn explain_answers_for_what_rendered() {
    let run = broken_tree().run(&format!("explain {TREE} note/good text"));
    assert!(
        run.stdout.contains("templates/t.yaml:4"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn diff_does_not_render_what_the_change_cannot_reach() {
    let sandbox = tree();
    let remote = release("remote").replace(
        "kind: GitRepository, name: flux-system",
        "kind: HelmRepository, name: charts",
    );
    let source = "---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts, namespace: flux-system}
spec: {url: 'https://charts.example'}
";
    commit(sandbox.write(
        "cluster/remote.yaml",
        remote.replace("charts/remote", "remote") + source,
    ));
    set_template(&sandbox, "good", "new");
    let status = |flags| {
        sandbox
            .run(&format!("diff {TREE} --base HEAD {flags}"))
            .status
    };
    assert_eq!((status(""), status("--all")), (Some(1), Some(2)));
}

#[test]
fn a_warning_is_said_once_and_quiet_says_none() {
    let sandbox = tree();
    for name in ["good", "bad"] {
        set_template(
            &sandbox,
            name,
            "{{ .Capabilities.APIVersions.Has `a.example/v1` }}",
        );
    }
    let messages = sandbox.render(TREE).stderr;
    assert_eq!(messages.matches("warning:").count(), 1, "{messages}");
    assert!(
        messages.contains("flux-system/good") && messages.contains("flux-system/bad"),
        "{messages}"
    );
    let run = sandbox.render(&format!("{TREE} --quiet"));
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""));
}
