//! `diff --base` skips what a change cannot reach. For random edits to a generated Flux repository, it must say
//! the same as with `--all`.
//!
//! `RANDOM_EDITS_SEEDS=100..600` tries other seeds. `RANDOM_EDITS_KEEP=1` keeps the folder of each case that fails.

mod edits;
mod remote;
mod repository;
#[allow(dead_code)]
#[path = "../cli/server.rs"]
mod server;

use std::ops::Range;
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use serde_json::json;
use tempfile::TempDir;

use remote::serve;
use repository::{Files, Repository};
use server::Server;

const DEFAULT_SEEDS: Range<u64> = 0..40;

#[test]
fn skipping_gives_the_same_diff_as_rendering_everything() {
    let server = Server::start(|request| serve(&request.path));
    let seeds = seeds();
    let count = seeds.clone().count();
    let mut with_changes = 0;
    let mut with_skips = 0;
    let mut failures = Vec::new();
    for seed in seeds {
        let mut case = Case::generate(seed, &server.address);
        let skipping = case.diff(&[]);
        let complete = case.diff(&["--all"]);
        if (skipping.status, &skipping.stdout) != (complete.status, &complete.stdout) {
            if env::var_os("RANDOM_EDITS_KEEP").is_some() {
                case.folder.disable_cleanup(true);
            }
            failures.push(format!(
                "seed {seed} in {}: {}\n==== skipping: {}\n==== with --all: {}",
                case.folder.path().display(),
                case.edits.join("; "),
                describe(&skipping),
                describe(&complete)
            ));
        }
        if complete.status.code() == Some(1) && !complete.stdout.is_empty() {
            with_changes += 1;
        }
        let summary = String::from_utf8_lossy(&skipping.stderr);
        if summary.contains(" not reached") && !summary.contains(" 0 not reached") {
            with_skips += 1;
        }
    }
    println!("of {count} cases, {with_changes} gave changes and {with_skips} skipped an object");
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    // Two runs that always fail, find nothing or skip nothing would agree too.
    assert!(with_changes * 2 > count, "too few cases gave changes");
    assert!(with_skips * 5 > count, "too few cases skipped an object");
}

#[test]
fn a_shared_base_reaches_a_kustomization_that_a_remote_chart_prints() {
    let server = Server::start(|request| serve(&request.path));
    let mut repository = Repository::new(1, &server.address);
    repository.add_tenant("red", true);
    repository.add_release("red", "syncer", json!({"path": "./extras/red"}));
    repository.list_resources("teams/red", "- ../../bases/web\nnamespace: red\n");
    repository.list_resources("extras/red", "- ../../bases/web\nnamespace: extras\n");

    let output = Case::with_change_to("bases/web/web.yaml", &repository).diff(&[]);
    let text = describe(&output);
    assert_eq!(output.status.code(), Some(1), "{text}");
    assert!(text.contains("~ ConfigMap red/web"), "{text}");
    assert!(text.contains("~ ConfigMap extras/web"), "{text}");
}

/// The release has `flux-system` in its labels and its `sourceRef`, and `local-settings` is absent from there.
#[test]
fn an_absent_optional_object_does_not_fetch_the_charts_of_other_namespaces() {
    let server = Server::start(|request| serve(&request.path));
    let mut repository = Repository::new(1, &server.address);
    repository.add_tenant("red", false);
    repository.add_release("red", "plain", json!({}));

    let output = Case::with_change_to("cluster/about.yaml", &repository).diff(&[]);
    assert_eq!(output.status.code(), Some(1), "{}", describe(&output));
    assert_eq!(server.requests().len(), 0);
}

fn seeds() -> Range<u64> {
    let Ok(text) = env::var("RANDOM_EDITS_SEEDS") else {
        return DEFAULT_SEEDS;
    };
    let (start, end) = text.split_once("..").expect("the seeds are `START..END`");
    start.parse().unwrap()..end.parse().unwrap()
}

fn describe(output: &Output) -> String {
    format!(
        "{}\n{}---- stderr\n{}",
        output.status,
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    )
}

/// A checkout in `fleet/`, whose working tree differs from its one commit.
struct Case {
    folder: TempDir,
    edits: Vec<String>,
}

impl Case {
    /// One side is always sound. An object that fails on both sides and is skipped shows only with `--all`, by design.
    fn generate(seed: u64, address: &str) -> Self {
        let mut repository = Repository::generate(seed, address);
        let mut committed = repository.files.clone();
        let mut edits = Vec::new();
        for _ in 0..repository.random.within(1..4) {
            edits.push(repository.edit());
        }
        let mut working = repository.files.clone();
        if repository.chance(0.25) {
            std::mem::swap(&mut committed, &mut working);
            edits.push("all of that in reverse".into());
        }
        Self {
            edits,
            ..Self::new(&committed, &working, &repository.git_url)
        }
    }

    /// The working tree has another value in one file.
    fn with_change_to(path: &str, repository: &Repository) -> Self {
        let mut working = repository.files.clone();
        working.insert(path.into(), working[path].replace("word", "changed"));
        Self::new(&repository.files, &working, &repository.git_url)
    }

    fn new(committed: &Files, working: &Files, git_url: &str) -> Self {
        let case = Self {
            folder: TempDir::new().unwrap(),
            edits: Vec::new(),
        };
        let top = case.folder.path().join("fleet");
        write_files(&top, committed);
        case.git(&["init", "-q"]);
        case.git(&["remote", "add", "origin", git_url]);
        case.git(&["add", "-A"]);
        case.git(&["commit", "-qm", "base"]);
        for path in committed.keys().filter(|path| !working.contains_key(*path)) {
            remove_file(&top.join(path));
        }
        write_files(&top, working);
        case
    }

    fn git(&self, arguments: &[&str]) {
        let output = Command::new("git")
            .current_dir(self.folder.path().join("fleet"))
            .env("HOME", self.folder.path().join("home"))
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .args(["-c", "user.name=test", "-c", "user.email=test@example.com"])
            .args(arguments)
            .output()
            .unwrap();
        assert!(output.status.success(), "git: {}", describe(&output));
    }

    /// With no PATH and a HOME of its own, so that there is no cluster and nothing of this machine's can help.
    fn diff(&self, flags: &[&str]) -> Output {
        Command::new(env!("CARGO_BIN_EXE_kubectl-apptemplate"))
            .current_dir(self.folder.path().join("fleet"))
            .env_clear()
            .envs(std::env::vars_os().filter(|(name, _)| name == "LLVM_PROFILE_FILE"))
            .env("TZ", "UTC")
            .env("HOME", self.folder.path().join("home"))
            .args(["diff", "-f", "cluster", "--recursive", "--base", "HEAD"])
            .args(flags)
            .output()
            .unwrap()
    }
}

fn write_files(top: &Path, files: &Files) {
    for (path, text) in files {
        let path = top.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
}

/// As in git, a folder goes with its last file.
fn remove_file(path: &Path) {
    fs::remove_file(path).unwrap();
    for folder in path.ancestors().skip(1) {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
}
