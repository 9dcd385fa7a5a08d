//! git servers, reached as the user's own git would reach them.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use crate::diff::{commit, git};
use crate::sandbox::{Run, Sandbox};
use crate::server::{Reply, Request, Server};

pub const ME: &str = "Basic bWU6d29yZA==";

/// Serves a repository, whose folder `base` has one object, to those who send `login`.
pub fn serve(login: Option<&'static str>) -> Server {
    let repository = Sandbox::new();
    repository
        .write("base/kustomization.yaml", "resources: [a.yaml]")
        .write(
            "base/a.yaml",
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: served}}",
        );
    std::os::unix::fs::symlink("/usr/bin/env", repository.path("tool")).unwrap();
    commit(&repository);
    git(&repository, "branch -M master");
    Server::start(move |request| {
        if request.header("authorization") == login {
            upload_pack(&repository, request)
        } else {
            Reply::status(401)
        }
    })
}

pub fn upload_pack(repository: &Sandbox, request: &Request) -> Reply {
    let is_greeting = request.path.contains("/info/refs");
    let mut program = Command::new("git")
        .args(["upload-pack", "--stateless-rpc"])
        .args(is_greeting.then_some("--advertise-refs"))
        .arg(repository.path(""))
        .env("GIT_PROTOCOL", "version=2")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (_, body) = request.text.split_once("\r\n\r\n").unwrap();
    program
        .stdin
        .take()
        .unwrap()
        .write_all(body.as_bytes())
        .unwrap();
    let kind = if is_greeting {
        "advertisement"
    } else {
        "result"
    };
    Reply::Labelled(
        program.wait_with_output().unwrap().stdout,
        format!("content-type: application/x-git-upload-pack-{kind}"),
    )
}

pub fn with_source(fields: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(
        "flux.yaml",
        format!(
            "apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {{name: a}}
spec: {{{fields}}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: a}}
spec: {{path: base, sourceRef: {{kind: GitRepository, name: a}}}}
---
{{apiVersion: v1, kind: Secret, metadata: {{name: login}}, stringData: {{password: word}}}}
"
        ),
    );
    sandbox
}

fn render(sandbox: &Sandbox, git_config: &str) -> Run {
    let mut command = sandbox.write("home/.gitconfig", git_config).command();
    command
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1");
    Run::of(command.args(["render", "-f", "flux.yaml"]))
}

#[track_caller]
pub fn assert_served(run: Run) {
    assert!(run.output().contains("name: served"));
}

#[test]
fn the_user_of_a_url_gets_a_password_from_the_helper_or_the_secret() {
    let host = serve(Some(ME)).address;
    let sandbox = with_source(&format!("url: 'http://me@{host}/r'"));
    sandbox.write(
        "home/.git-credentials",
        format!("http://other:wrong@{host}\nhttp://me:word@{host}\n"),
    );
    assert_served(render(&sandbox, "[credential]\nhelper = store"));
    assert_served(render(
        &with_source(&format!(
            "url: 'http://me@{host}/r', secretRef: {{name: login}}"
        )),
        "",
    ));
}

#[test]
fn the_user_of_a_url_may_be_a_token() {
    let host = serve(Some("Basic bWU6")).address;
    assert_served(render(
        &with_source(&format!("url: 'http://me@{host}/r'")),
        "",
    ));
}

#[test]
fn a_login_may_come_from_instead_of_or_an_extra_header() {
    let host = serve(Some(ME)).address;
    for config in [
        format!("[url \"http://me:word@{host}/\"]\ninsteadOf = http://{host}/"),
        format!("[http \"http://{host}/\"]\nextraHeader = Authorization: {ME}"),
    ] {
        assert_served(render(
            &with_source(&format!("url: 'http://{host}/r'")),
            &config,
        ));
    }
}

#[test]
fn instead_of_does_not_take_a_secret_to_another_host() {
    let (host, other) = (serve(Some(ME)).address, serve(None));
    let sandbox = with_source(&format!(
        "url: 'http://me@{host}/r', secretRef: {{name: login}}"
    ));
    assert_served(render(
        &sandbox,
        &format!(
            "[url \"http://me@{}/\"]\ninsteadOf = http://me@{host}/",
            other.address
        ),
    ));
    assert!(other.requests().is_empty());
}

#[test]
fn fluxs_ssh_user_is_git_and_the_configured_command_runs() {
    let sandbox = with_source("url: 'ssh://git.invalid/r'");
    sandbox.write_script("fake-ssh", r#"echo "$@" >arguments"#);
    assert_eq!(
        render(&sandbox, "[core]\nsshCommand = ./fake-ssh").status,
        Some(1)
    );
    assert!(
        fs::read_to_string(sandbox.path("arguments"))
            .unwrap()
            .contains(" git@git.invalid ")
    );
}

#[test]
fn a_link_that_a_remote_base_does_not_read_may_lead_outside() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "k/kustomization.yaml",
        format!(
            "resources: ['http://{}/team/r.git//base?ref=master']",
            serve(None).address
        ),
    );
    assert_served(sandbox.render("-k k"));
}
