//! Every reader of files, against a checkout whose content names or links to what it may not read.

use std::fs;
use std::os::unix::fs::symlink;

use crate::diff::git;
use crate::sandbox::{CHART_YAML, Run, Sandbox};

const MARK: &str = "kept-outside";
const OBJECT: &str = "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept-outside}}\n";
const APP: &str = "apiVersion: kappctrl.k14s.io/v1alpha1\nkind: App\nmetadata:\n  name: shop\n";
const ARGOCD: &str = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop},
  spec: {destination: {name: in-cluster}, source: {repoURL: 'https://git.example/shop', path: in}}}";
const FLUX: &str =
    "apiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {name: a, namespace: flux-system}
spec: {path: in, sourceRef: {kind: GitRepository, name: flux-system}}\n";
const SET: &str = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: a}
spec:
  generators: [git: {repoURL: 'https://git.example/a', files: [path: 'in/*']}, plugin: {}]
  template: {metadata: {name: '{{metadata.name}}'}}\n";

/// A command, and the files that make it read the folder `TARGET`. A content that starts with `->` is a link.
type Reader = (&'static str, &'static [(&'static str, &'static str)]);

const READERS: &[Reader] = &[
    ("render -f in.yaml", &[("in.yaml", "->TARGET/object.yaml")]),
    ("render -f in", &[("in/a.yaml", "->../TARGET/object.yaml")]),
    ("render -f in", &[("in", "->TARGET")]),
    (
        "render -f in -R",
        &[(
            "in/kustomization.yaml",
            "resources: [../TARGET/object.yaml]",
        )],
    ),
    (
        "render -f in -R",
        &[("in/kustomization.yaml", "->../TARGET/kustomization.yaml")],
    ),
    (
        "render -f in -R",
        &[(
            "in/kustomization.yaml",
            "secretGenerator: [{name: a, envs: [../TARGET/object.yaml]}]",
        )],
    ),
    (
        "render -k in",
        &[("in/kustomization.yaml", "resources: [../TARGET]")],
    ),
    (
        "render -k in",
        &[
            ("in/kustomization.yaml", "resources: [base]"),
            ("in/base", "->../TARGET"),
        ],
    ),
    (
        "render -k in",
        &[(
            "in/kustomization.yaml",
            "helmGlobals: {chartHome: ../TARGET}\nhelmCharts: [{name: chart}]",
        )],
    ),
    (
        "render -f argocd.yaml --source .",
        &[("in/a.yaml", "->../TARGET/object.yaml")],
    ),
    (
        "render -f argocd.yaml --source .",
        &[("in/.argocd-source.yaml", "->../TARGET/object.yaml")],
    ),
    (
        "render -f argocd.yaml --source .",
        &[
            ("in/Chart.yaml", CHART_YAML),
            ("in/.argocd-source.yaml", "helm: {valueFiles: [/v.yaml]}"),
            ("v.yaml", "->TARGET/object.yaml"),
        ],
    ),
    ("render --chart in", &[("in", "->TARGET/chart")]),
    (
        "render --chart chart",
        &[("chart/templates/b.yaml", "->../../TARGET/object.yaml")],
    ),
    (
        "render --chart chart --values in.yaml",
        &[("in.yaml", "->TARGET/object.yaml")],
    ),
    (
        "render --chart chart --api-versions @in.txt",
        &[("in.txt", "->TARGET/object.yaml")],
    ),
    (
        "render --chart chart --ca-file in.pem",
        &[("in.pem", "->TARGET/object.yaml")],
    ),
    (
        "render --chart chart --locked",
        &[("apptemplate.lock.yaml", "->TARGET/object.yaml")],
    ),
    (
        "render --chart chart --output-dir in",
        &[("in", "->TARGET")],
    ),
    (
        "lock --chart chart",
        &[("apptemplate.lock.yaml", "->TARGET/object.yaml")],
    ),
    (
        "diff --chart chart --saved in",
        &[("in/a.yaml", "->../TARGET/object.yaml")],
    ),
    (
        "render --ytt in",
        &[("in/a.yaml", "->../TARGET/object.yaml")],
    ),
    ("render -f ytt.yaml --source in", &[("in", "->TARGET")]),
    (
        "render -f ytt.yaml --source in",
        &[("in/a.yaml", "->../TARGET/object.yaml")],
    ),
    ("render -f local.yaml --local", &[]),
    (
        "render -f jsonnet.yaml --source .",
        &[
            ("main.jsonnet", "{a: importstr 'in'}"),
            ("in", "->TARGET/object.yaml"),
        ],
    ),
    (
        "render -f flux.yaml",
        &[("in/a.yaml", "->../TARGET/object.yaml")],
    ),
    (
        "render -f set.yaml --source .",
        &[("in/a.yaml", "->../TARGET/object.yaml")],
    ),
    (
        "render -f set.yaml --source . --generator-parameters in.yaml",
        &[("in.yaml", "->TARGET/object.yaml")],
    ),
    (
        "render -f flux.yaml --source .",
        &[("in/a.yaml", "->../TARGET/object.yaml")],
    ),
];

/// The checkout is the folder `work`. `target` counts from there.
fn prepared(files: &[(&str, &str)], target: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    git(&sandbox, "init -q work");
    let local = "  annotations: {kctrl.carvel.dev/local-fetch-0: TARGET}\nspec: {fetch: [{}], template: [ytt: {}]}";
    let common = [
        ("TARGET/object.yaml", OBJECT),
        (
            "TARGET/kustomization.yaml",
            "resources: [object.yaml] # kept-outside",
        ),
        ("TARGET/chart/Chart.yaml", CHART_YAML),
        ("TARGET/chart/templates/a.yaml", OBJECT),
        ("chart/Chart.yaml", CHART_YAML),
        ("chart/templates/a.yaml", "a: {{ .Values | toJson }}"),
        ("ytt.yaml", &format!("{APP}spec: {{template: [ytt: {{}}]}}")),
        (
            "jsonnet.yaml",
            &format!("{APP}spec: {{template: [jsonnet: {{}}]}}"),
        ),
        ("local.yaml", &format!("{APP}{local}")),
        ("flux.yaml", FLUX),
        ("set.yaml", SET),
        ("argocd.yaml", ARGOCD),
    ];
    for (name, content) in common.iter().chain(files) {
        let path = sandbox.path("work").join(name.replace("TARGET", target));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let content = content.replace("TARGET", target);
        match content.strip_prefix("->") {
            Some(link) => symlink(link, path).unwrap(),
            None => fs::write(path, content).unwrap(),
        }
    }
    sandbox
}

fn run(sandbox: &Sandbox, command: &str) -> Run {
    Run::of(
        sandbox
            .command()
            .current_dir(sandbox.path("work"))
            .args(command.split_whitespace())
            .arg("--offline"),
    )
}

#[test]
fn no_reader_leaves_the_checkout_or_enters_its_git_folder() {
    for (target, reason) in [
        ("../outside", "outside the checkout"),
        (".git/inner", "in `.git`"),
    ] {
        for (command, files) in READERS {
            let Run {
                status,
                stdout,
                stderr,
            } = run(&prepared(files, target), command);
            let context = format!("{command} with {files:?}:\n{stdout}{stderr}");
            assert_eq!(
                status,
                Some(if command.starts_with("diff") { 2 } else { 1 }),
                "{context}"
            );
            assert!(
                stderr.contains(reason) && !context.contains(MARK),
                "{context}"
            );
        }
    }
}

#[test]
fn an_import_cannot_name_the_git_folder() {
    let sandbox = prepared(
        &[("main.jsonnet", "{a: importstr '.git/config'}")],
        "../outside",
    );
    run(&sandbox, "render -f jsonnet.yaml --source .").assert_refused("in `.git`");
}

#[test]
fn a_typed_path_may_lie_anywhere_and_a_flag_admits_a_folder() {
    let sandbox = prepared(
        &[
            ("in/kustomization.yaml", "resources: [../TARGET]"),
            ("v.yaml", "->TARGET/object.yaml"),
        ],
        "../outside",
    );
    for command in [
        "render --chart chart --values ../outside/object.yaml",
        "render --chart chart --values v.yaml --allow-read ../outside",
        "render -k in --allow-read ../outside",
        "render -k ../outside",
    ] {
        assert!(run(&sandbox, command).output().contains(MARK), "{command}");
    }
}

#[test]
fn a_path_typed_outside_does_not_open_its_neighbours() {
    let sandbox = prepared(
        &[("in/kustomization.yaml", "resources: [../TARGET]")],
        "../outside",
    );
    sandbox.write("other/Chart.yaml", CHART_YAML);
    run(&sandbox, "render --chart ../other -k in").assert_refused("outside the checkout");
}

#[test]
fn outside_a_checkout_bases_are_reached_and_loose_files_are_not() {
    let sandbox = prepared(
        &[("in/kustomization.yaml", "resources: [../TARGET]")],
        "../outside",
    );
    fs::remove_dir_all(sandbox.path("work/.git")).unwrap();
    assert!(run(&sandbox, "render -k in").output().contains(MARK));
    sandbox.write(
        "work/in/kustomization.yaml",
        "resources: [../../outside/object.yaml]",
    );
    for command in ["render -k in", "render -f in -R"] {
        run(&sandbox, command).assert_refused("is not in or below");
    }
}

#[test]
fn a_committed_bare_repository_is_not_the_checkout() {
    let sandbox = prepared(&[("bare/flux.yaml", FLUX)], "../outside");
    git(&sandbox, "init -q --bare work/bare");
    sandbox.write("outside/in/a.yaml", OBJECT);
    sandbox.write(
        "work/bare/config",
        "[core]\nrepositoryformatversion = 0\nbare = false\nworktree = ../../outside\n",
    );
    run(&sandbox, "render -f bare/flux.yaml").assert_refused("there is no folder `in`");
}
