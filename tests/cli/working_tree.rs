//! Git sources that name the checkout around the `-f` files. With `--offline`, any other source fails.

use std::fs;

use crate::diff::{commit, git};
use crate::sandbox::{Run, Sandbox};

const URL: &str = "https://git.example/team/fleet";
const NOT_FETCHED: &str = "not in the cache";
const KUSTOMIZATION: &str = "---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {path: apps, sourceRef: {kind: GitRepository, name: flux-system}}
";

fn note(name: &str) -> String {
    format!("{{apiVersion: v1, kind: Note, metadata: {{name: {name}}}}}\n")
}

/// `app.yaml` and `flux.yaml` each render the folder `apps`, which holds the Note `a`.
fn checkout() -> Sandbox {
    let fetch = format!("git: {{url: '{URL}', ref: origin/main, subPath: apps}}");
    let sandbox = Sandbox::with_app(&fetch, "ytt: {}");
    define_source(&sandbox, "ref: {branch: main}");
    commit(sandbox.write("apps/a.yaml", note("a")));
    git(&sandbox, "remote add origin git@git.example:team/fleet.git");
    sandbox
}

fn define_source(sandbox: &Sandbox, fields: &str) {
    let header = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: flux-system}";
    sandbox.write(
        "flux.yaml",
        format!("{header}\nspec: {{url: '{URL}', {fields}}}\n{KUSTOMIZATION}"),
    );
}

fn replace(sandbox: &Sandbox, file: &str, old: &str, new: &str) {
    sandbox.write(
        file,
        fs::read_to_string(sandbox.path(file))
            .unwrap()
            .replace(old, new),
    );
}

#[track_caller]
fn names(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let output = sandbox
        .render(&format!("-f {file} --offline -o json"))
        .output();
    let list: serde_json::Value = serde_json::from_str(&output).unwrap();
    list["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["metadata"]["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn edits_and_new_files_count_and_ignored_files_do_not() {
    let sandbox = checkout();
    commit(
        sandbox
            .write("apps/local/forced.yaml", note("forced"))
            .write("apps/gone.yaml", note("gone")),
    );
    fs::remove_file(sandbox.path("apps/gone.yaml")).unwrap();
    sandbox
        .write(".gitignore", "local/\n*.dec.yaml")
        .write("apps/a.yaml", note("edited"));
    sandbox
        .write("apps/new.yaml", note("new"))
        .write("apps/key.dec.yaml", note("ignored"));
    sandbox
        .write("apps/local/b.yaml", note("in-ignored"))
        .write("apps/clone/c.yaml", note("of-another"));
    git(&sandbox, "init -q apps/clone");
    for file in ["app.yaml", "flux.yaml"] {
        assert_eq!(names(&sandbox, file), ["edited", "forced", "new"], "{file}");
    }
    sandbox.write(".sourceignore", "new.yaml");
    assert_eq!(names(&sandbox, "flux.yaml"), ["edited", "forced"]);
    assert_eq!(names(&sandbox, "app.yaml"), ["edited", "forced", "new"]);
}

#[test]
fn one_note_says_so_and_remote_fetches() {
    let sandbox = checkout();
    let mut command = sandbox.command();
    command.current_dir(sandbox.path("apps")).args([
        "render",
        "-f",
        "../app.yaml",
        "-f",
        "../flux.yaml",
        "--offline",
    ]);
    let expected = format!(
        "note: the working tree `..`, with its uncommitted edits, stands for `origin/main` of {URL}, \
         the branch `main` of {URL}\n |\n = help: `--remote` fetches instead\n"
    );
    assert_eq!(Run::of(&mut command).stderr, expected);
    for file in ["app.yaml", "flux.yaml"] {
        sandbox
            .render(&format!("-f {file} --offline --remote"))
            .assert_refused(NOT_FETCHED);
    }
}

#[test]
fn any_remote_counts_and_no_other_repository() {
    let sandbox = checkout();
    git(
        &sandbox,
        "remote set-url origin git@git.example:fork/fleet.git",
    );
    sandbox
        .render("-f app.yaml --offline")
        .assert_refused(NOT_FETCHED);
    git(&sandbox, "config url.https://git.example/.insteadOf forge:");
    git(&sandbox, "remote add upstream forge:team/fleet");
    assert_eq!(names(&sandbox, "app.yaml"), ["a"]);
}

#[test]
fn the_root_source_is_the_checkout_of_a_fork_too() {
    let sandbox = checkout();
    git(
        &sandbox,
        "remote set-url origin git@git.example:fork/fleet.git",
    );
    sandbox.write("apps/b.yaml", note("b"));
    assert_eq!(names(&sandbox, "flux.yaml"), ["a", "b"]);
    let run = sandbox.run("diff -f flux.yaml --offline --base HEAD");
    assert!(
        run.status == Some(1) && run.stdout.contains("+ Note b"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn a_base_of_a_kustomization_is_fetched_even_from_this_repository() {
    let sandbox = checkout();
    sandbox.write(
        "apps/kustomization.yaml",
        format!("resources: ['{URL}//base?ref=v1']"),
    );
    sandbox
        .write("base/kustomization.yaml", "resources: [b.yaml]")
        .write("base/b.yaml", note("b"));
    sandbox
        .render("-f flux.yaml --offline")
        .assert_refused(NOT_FETCHED);
}

#[test]
fn an_undefined_flux_system_is_the_checkout() {
    let sandbox = Sandbox::new();
    sandbox
        .write("flux.yaml", KUSTOMIZATION)
        .write("apps/a.yaml", note("a"));
    sandbox
        .render("-f flux.yaml --offline")
        .assert_refused("is in none of the files");
    git(&sandbox, "init -q");
    assert_eq!(names(&sandbox, "flux.yaml"), ["a"]);
    sandbox
        .render("-f flux.yaml --offline --remote")
        .assert_refused("is in none of the files");
    replace(&sandbox, "flux.yaml", "flux-system", "other");
    sandbox
        .render("-f flux.yaml --offline")
        .assert_refused("is in none of the files");
}

#[test]
fn a_tag_is_read_from_the_local_git_and_a_branch_from_the_working_tree() {
    let sandbox = checkout();
    git(&sandbox, "tag v1");
    git(&sandbox, "branch next");
    sandbox.write("apps/b.yaml", note("b"));
    replace(&sandbox, "app.yaml", "origin/main", "next");
    assert_eq!(names(&sandbox, "app.yaml"), ["a", "b"]);

    replace(&sandbox, "app.yaml", "next", "v1");
    define_source(&sandbox, "ref: {tag: v1}");
    assert_eq!(names(&sandbox, "app.yaml"), ["a"]);
    assert_eq!(names(&sandbox, "flux.yaml"), ["a"]);

    define_source(&sandbox, "ref: {tag: v2}");
    sandbox
        .render("-f flux.yaml --offline")
        .assert_refused(NOT_FETCHED);
}

#[test]
fn a_source_that_must_be_signed_is_refused() {
    let sandbox = checkout();
    define_source(&sandbox, "verify: {secretRef: {name: keys}}");
    sandbox
        .render("-f flux.yaml --offline")
        .assert_refused("--skip-verify");
    let run = sandbox.render("-f flux.yaml --offline --skip-verify");
    assert!(
        run.status == Some(0) && run.stderr.contains("is not verified"),
        "{}",
        run.stderr
    );
}

#[test]
fn the_lock_leaves_it_out_and_a_pin_goes_before_it() {
    let sandbox = checkout();
    sandbox
        .run("lock -f app.yaml -f flux.yaml --offline")
        .output();
    assert!(
        fs::read_to_string(sandbox.path("apptemplate.lock.yaml"))
            .unwrap()
            .ends_with("pins: []\n")
    );
    assert!(
        sandbox
            .render("-f app.yaml -f flux.yaml --offline --locked")
            .output()
            .contains("name: a")
    );
    for (file, kind, wanted) in [
        ("app.yaml", "git", "origin/main"),
        ("flux.yaml", "gitRepository", "branch main"),
    ] {
        let pin = format!(
            "{{kind: {kind}, url: '{URL}', wanted: {wanted}, digest: {}}}",
            "a".repeat(40)
        );
        sandbox.write("apptemplate.lock.yaml", format!("format: 1\npins: [{pin}]"));
        sandbox
            .render(&format!("-f {file} --offline --locked"))
            .assert_refused(NOT_FETCHED);
    }
}

#[test]
fn diff_reads_it_at_the_revision() {
    let sandbox = checkout();
    commit(
        sandbox
            .write("apps/old/b.yaml", note("untracked"))
            .write("apps/c.yaml", note("hidden")),
    );
    git(&sandbox, "rm -rq --cached apps/old");
    sandbox
        .write(".gitignore", "old/\nlocal.yaml")
        .write("apps/local.yaml", note("ignored"));
    sandbox
        .write("apps/a.yaml", note("b"))
        .write(".sourceignore", "c.yaml");
    for (file, summary) in [
        ("app.yaml", "1 object added, 2 removed\n"),
        ("flux.yaml", "1 object added, 3 removed\n"),
    ] {
        let run = sandbox.run(&format!("diff -f {file} --base HEAD --offline"));
        assert!(
            run.stdout.starts_with(summary) && !run.stdout.contains("ignored"),
            "{}{}",
            run.stdout,
            run.stderr
        );
        assert_eq!(
            (run.stderr.matches("the working tree").count(), run.status),
            (1, Some(1)),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn submodules_count_where_the_controller_fetches_them() {
    let (sandbox, library) = (checkout(), Sandbox::new());
    commit(
        library
            .write("b.yaml", note("b"))
            .write(".gitignore", "local.yaml"),
    );
    git(
        &sandbox,
        &format!(
            "submodule add -q {} apps/library",
            library.path("").display()
        ),
    );
    commit(sandbox.write("apps/library/local.yaml", note("ignored")));
    assert_eq!(names(&sandbox, "app.yaml"), ["a", "b"]);
    assert_eq!(names(&sandbox, "flux.yaml"), ["a"]);
    define_source(&sandbox, "recurseSubmodules: true");
    assert_eq!(names(&sandbox, "flux.yaml"), ["a", "b"]);
    git(&sandbox, "submodule deinit -f apps/library");
    sandbox
        .render("-f app.yaml --offline")
        .assert_refused("the submodule `apps/library` is not checked out");
}

#[test]
fn what_a_sparse_checkout_lacks_is_an_error_when_it_is_read() {
    let sandbox = checkout();
    commit(
        sandbox
            .write("apps/more/b.yaml", note("b"))
            .write("docs/a.md", ""),
    );
    git(&sandbox, "sparse-checkout set --no-cone /* !/docs");
    assert_eq!(names(&sandbox, "flux.yaml"), ["a", "b"]);
    git(&sandbox, "sparse-checkout set --no-cone /* !/apps/more");
    for file in ["app.yaml", "flux.yaml"] {
        sandbox
            .render(&format!("-f {file} --offline"))
            .assert_refused("the sparse checkout lacks `apps/more/b.yaml`");
    }
}

#[cfg(unix)]
#[test]
fn a_link_reaches_only_what_a_commit_would_hold() {
    let (sandbox, outside) = (checkout(), Sandbox::new());
    let link = |target: &str, name: &str| {
        _ = fs::remove_file(sandbox.path(name));
        std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
    };
    outside.write("b.yaml", note("outside"));
    sandbox
        .write(".gitignore", "local/")
        .write("local/b.yaml", note("ignored"))
        .write("shared/b.yaml", note("b"));
    link(".", "itself");
    link("absent", "broken");
    link("../shared/b.yaml", "apps/b.yaml");
    replace(&sandbox, "app.yaml", "subPath: apps", "subPath: .");
    replace(&sandbox, "app.yaml", "ytt: {}", "kustomize: {}");
    sandbox.write(
        "kustomization.yaml",
        "resources: [apps/a.yaml, apps/b.yaml]",
    );
    assert_eq!(names(&sandbox, "app.yaml"), ["a", "b"]);
    for (target, words) in [
        ("../local/b.yaml", "not part of the source"),
        ("../.git/config", "ends in `.git`"),
        (
            outside.path("b.yaml").to_str().unwrap(),
            "outside the checkout",
        ),
    ] {
        link(target, "apps/b.yaml");
        sandbox
            .render("-f app.yaml --offline")
            .assert_refused(words);
    }
    replace(&sandbox, "app.yaml", "subPath: .", "subPath: .git/refs");
    sandbox
        .render("-f app.yaml --offline")
        .assert_refused("lies in `.git`");
}

#[test]
fn a_branch_with_work_of_its_own_is_fetched_unless_the_checkout_builds_on_it() {
    let sandbox = checkout();
    define_source(&sandbox, "ref: {branch: tenant}");
    replace(&sandbox, "flux.yaml", "flux-system", "team");
    commit(&sandbox);
    git(&sandbox, "update-ref refs/remotes/origin/HEAD HEAD");
    commit(sandbox.write("apps/b.yaml", note("b")));
    commit(sandbox.write("apps/c.yaml", note("c")));
    git(&sandbox, "update-ref refs/remotes/origin/tenant HEAD");
    git(&sandbox, "checkout -q HEAD~1");
    assert_eq!(names(&sandbox, "flux.yaml"), ["a", "b"]);
    git(&sandbox, "checkout -q HEAD~1");
    sandbox
        .render("-f flux.yaml --offline")
        .assert_refused(NOT_FETCHED);
}

#[cfg(unix)]
#[test]
fn flux_leaves_links_out_and_a_message_says_so() {
    let sandbox = checkout();
    sandbox.write("shared/b.yaml", note("b"));
    for (target, name) in [
        ("../shared/b.yaml", "apps/b.yaml"),
        ("../shared", "apps/more"),
        ("apps/a.yaml", "unread.yaml"),
    ] {
        std::os::unix::fs::symlink(target, sandbox.path(name)).unwrap();
    }
    assert_eq!(names(&sandbox, "flux.yaml"), ["a"]);
    let messages = sandbox.render("-f flux.yaml --offline").stderr;
    assert!(
        messages.contains("out of their source: `apps/b.yaml`, `apps/more`\n"),
        "{messages}"
    );

    sandbox.write("apps/kustomization.yaml", "resources: [more/b.yaml]");
    sandbox
        .render("-f flux.yaml --offline")
        .assert_refused("`apps/more` is not in the source, since it is a symbolic link");
}

#[test]
fn an_error_says_what_ignores_an_absent_file() {
    for (file, reason) in [
        (".gitignore", "git would not commit it"),
        (".sourceignore", "Flux ignores it"),
    ] {
        let sandbox = checkout();
        sandbox
            .write(file, "b.yaml")
            .write("apps/b.yaml", note("b"))
            .write("apps/kustomization.yaml", "resources: [b.yaml]");
        sandbox
            .render("-f flux.yaml --offline")
            .assert_refused(&format!(
                "`apps/b.yaml` is not in the source, since {reason}"
            ));
    }
}
