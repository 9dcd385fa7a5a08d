//! A temporary folder to run the program in.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use assert_cmd::Command;
use tempfile::TempDir;

pub const CHART_YAML: &str = "apiVersion: v2\nname: shop\nversion: 1.0.0\n";

/// The variables that outlive `env_clear`: where `scripts/coverage` gathers counts, and what Windows needs for sockets.
pub fn inherited() -> impl Iterator<Item = (&'static str, OsString)> {
    ["LLVM_PROFILE_FILE", "SYSTEMROOT"]
        .into_iter()
        .filter_map(|name| Some((name, std::env::var_os(name)?)))
}

pub struct Sandbox(TempDir);

pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a chart in `chart/` that has one template.
    pub fn with_template(template: &str) -> Self {
        let sandbox = Self::new();
        sandbox
            .write("chart/Chart.yaml", CHART_YAML)
            .write("chart/templates/t.yaml", template);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
        self
    }

    #[cfg(unix)]
    pub fn write_script(&self, name: &str, lines: &str) -> &Self {
        self.write(name, format!("#!/bin/sh\n{lines}\n"));
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o755);
        fs::set_permissions(self.path(name), permissions).unwrap();
        self
    }

    /// `user` has fields in flow style.
    pub fn write_kubeconfig(&self, server: &str, user: &str) -> &Self {
        let context = "current-context: a\ncontexts: [{name: a, context: {cluster: a, user: a}}]";
        let cluster = format!("clusters: [{{name: a, cluster: {{server: '{server}'}}}}]");
        self.write(
            "home/.kube/config",
            format!("{context}\n{cluster}\nusers: [{{name: a, user: {{{user}}}}}]\n"),
        )
    }

    /// Writes `app.yaml`, with entries in flow style.
    pub fn with_app(fetch: &str, template: &str) -> Self {
        let (sandbox, header) = (
            Self::new(),
            "apiVersion: kappctrl.k14s.io/v1alpha1\nkind: App\nmetadata: {name: shop}",
        );
        sandbox.write(
            "app.yaml",
            format!("{header}\nspec:\n  fetch: [{fetch}]\n  template: [{template}]\n"),
        );
        sandbox
    }

    /// With no PATH and a HOME of its own, so that nothing of this machine's can help.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-apptemplate"));
        command
            .current_dir(self.0.path())
            .env_clear()
            .envs(inherited())
            .env("TZ", "UTC")
            .timeout(Duration::from_secs(300));
        command.env("HOME", self.path("home"));
        command
    }

    /// `arguments` are split at white space.
    pub fn render(&self, arguments: &str) -> Run {
        self.run(&format!("render {arguments}"))
    }

    pub fn run(&self, arguments: &str) -> Run {
        Run::of(self.command().args(arguments.split_whitespace()))
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn output(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    #[track_caller]
    pub fn assert_refused(self, words: &str) {
        assert_eq!(
            (self.status, self.stdout.as_str()),
            (Some(1), ""),
            "{}",
            self.stderr
        );
        assert!(
            self.stderr.contains(words),
            "the message lacks `{words}`:\n{}",
            self.stderr
        );
    }
}
