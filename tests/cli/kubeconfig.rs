//! Kubeconfigs that kubectl takes.

use std::fs;

use crate::sandbox::{CHART_YAML, Run, Sandbox};
use crate::server::{Reply, Server};

fn cluster() -> Server {
    Server::start(|_| Reply::Body(r#"{"gitVersion": "v1.30.6"}"#.into()))
}

fn asking_for_the_version() -> Sandbox {
    let sandbox = Sandbox::with_app("", "helmTemplate: {kubernetesVersion: {}}");
    sandbox.write("chart/Chart.yaml", CHART_YAML).write(
        "chart/templates/t.yaml",
        "version: {{ .Capabilities.KubeVersion.Version }}",
    );
    sandbox
}

fn render(sandbox: &Sandbox) -> Run {
    sandbox.render("-f app.yaml --source chart")
}

/// The `Authorization` header that a cluster gets from this user.
fn login_of(sandbox: &Sandbox, scheme: &str, user: &str) -> Option<String> {
    let server = cluster();
    sandbox.write_kubeconfig(&format!("{scheme}{}", server.address), user);
    assert!(render(sandbox).output().contains("v1.30.6"));
    server.requests()[0].header("authorization").map(Into::into)
}

#[test]
fn a_server_without_a_scheme_gets_plain_http_and_no_login() {
    let sandbox = asking_for_the_version();
    assert_eq!(login_of(&sandbox, "", "token: word"), None);
    for server in ["", "/path", "ftp://127.0.0.1"] {
        render(sandbox.write_kubeconfig(server, "")).assert_refused("is not an HTTP or HTTPS URL");
    }
}

#[test]
fn a_token_file_may_end_in_a_newline() {
    let sandbox = asking_for_the_version();
    sandbox.write("home/.kube/token", "word\n");
    assert_eq!(
        login_of(&sandbox, "http://", "tokenFile: token").unwrap(),
        "Bearer word"
    );
}

#[test]
fn a_credential_program_runs_once_and_also_beside_an_empty_token() {
    let sandbox = asking_for_the_version();
    sandbox.write_script(
        "home/.kube/bin/login",
        r#"echo "$1 $WHO" >>runs; echo '{"status": {"token": "word"}}'"#,
    );
    let user = "token: '', exec: {command: bin/login, args: [get], env: [{name: WHO, value: me}]}";
    assert_eq!(login_of(&sandbox, "http://", user).unwrap(), "Bearer word");
    assert_eq!(fs::read(sandbox.path("runs")).unwrap(), b"get me\n");
}

#[test]
fn a_missing_credential_program_is_named_with_its_hint() {
    let sandbox = asking_for_the_version();
    let user = "exec: {command: no-such-login, installHint: ask the platform team}";
    render(sandbox.write_kubeconfig(&format!("http://{}", cluster().address), user))
        .assert_refused("`no-such-login`, is not installed: ask the platform team");
}
