//! kbld against registries that fail, redirect or ask for tokens.

use std::sync::{Arc, Barrier};

use crate::sandbox::{Run, Sandbox};
use crate::server::{Reply, Request, Script, Server, digest};

const MANIFEST: &[u8] = br#"{"schemaVersion": 2, "layers": []}"#;

/// `reply` answers all but the first greeting.
fn registry(reply: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Server {
    Server::start(move |request| {
        if request.path == "/v2/" {
            Reply::Body(Vec::new())
        } else {
            reply(request)
        }
    })
}

fn manifest() -> Reply {
    Reply::Labelled(
        MANIFEST.into(),
        format!("docker-content-digest: {}", digest(MANIFEST)),
    )
}

fn naming(server: &Server, names: &[&str]) -> Sandbox {
    let sandbox = Sandbox::with_app("", "kbld: {}");
    sandbox.write(
        "source/a.yml",
        names
            .iter()
            .map(|name| format!("---\nimage: {}/{name}\n", server.address))
            .collect::<String>(),
    );
    sandbox
}

fn render(sandbox: &Sandbox, flags: &str) -> Run {
    sandbox.render(&format!("-f app.yaml --source source {flags}"))
}

#[track_caller]
fn assert_resolved(run: Run) {
    assert!(
        run.output()
            .contains(&format!("/web@{}\n", digest(MANIFEST)))
    );
}

#[test]
fn passing_faults_are_tried_again() {
    let server = registry(|request| match request.earlier {
        0 => Reply::Status(429, "retry-after: 1".into()),
        1 => Reply::status(503),
        2 => Reply::status(408),
        // HEAD is not known, so GET follows.
        3 => Reply::status(501),
        4 => Reply::Cut(MANIFEST.into()),
        _ => manifest(),
    });
    assert_resolved(render(&naming(&server, &["web:1"]), ""));
}

#[test]
fn lasting_faults_end_in_an_error_after_few_attempts() {
    // A HEAD that gives no digest comes before the last three.
    let faults: [(Script, _, _); 4] = [
        (|_| Reply::status(429), "429 Too Many Requests, 4 times", 4),
        (|_| Reply::Cut(MANIFEST.into()), "cut the connection", 5),
        (|_| Reply::Stall(MANIFEST.into()), "timed out", 3),
        (|_| Reply::Body("<html>".into()), "not a manifest", 2),
    ];
    for (reply, words, attempts) in faults {
        let server = registry(reply);
        render(&naming(&server, &["web:1"]), "--request-timeout 3s").assert_refused(words);
        assert_eq!(server.count("manifests"), attempts, "{words}");
    }
}

#[test]
fn each_reference_is_asked_for_once_and_all_at_the_same_time() {
    // Neither is answered until both have been asked for.
    let both = Arc::new(Barrier::new(2));
    let server = registry(move |_| (both.wait(), manifest()).1);
    assert_resolved(render(
        &naming(&server, &["web", "web:latest", "web", "db"]),
        "",
    ));
    assert_eq!(server.count("manifests"), 2);
}

#[test]
fn offline_one_error_lists_what_the_cache_lacks() {
    let server = registry(|_| manifest());
    let sandbox = naming(&server, &["web:1"]);
    assert_resolved(render(&sandbox, ""));
    sandbox.write("source/b.yml", "a: {image: db:2}\nb: {image: queue}");
    let run = render(&sandbox, "--offline");
    assert!(
        run.stderr.contains("`db:2`")
            && run.stderr.contains("`queue`")
            && !run.stderr.contains("/web:1`")
    );
    run.assert_refused("cannot resolve 2 images");
    assert_eq!(server.count("manifests"), 1);
}

fn log_in(sandbox: &Sandbox, server: &Server, entry: &str) {
    sandbox.write(
        "home/.docker/config.json",
        format!(r#"{{"auths": {{"{}": {entry}}}}}"#, server.address),
    );
}

#[test]
fn a_login_does_not_follow_a_redirect_to_another_host() {
    let other = Server::start(|request| match request.path.as_str() {
        "/web" => manifest(),
        _ => Reply::Status(401, "www-authenticate: Basic realm=other".into()),
    });
    let address = other.address.clone();
    let server = Server::start(move |request| match request.header("authorization") {
        None => Reply::Status(401, "www-authenticate: Basic realm=test".into()),
        Some(_) => Reply::redirect(&format!(
            "http://{address}/{}",
            request.path.split('/').nth(2).unwrap()
        )),
    });
    let sandbox = naming(&server, &["web:1"]);
    log_in(
        &sandbox,
        &server,
        r#"{"username": "me", "password": "opensesame"}"#,
    );
    assert_resolved(render(&sandbox, ""));
    render(
        sandbox.write("source/b.yml", format!("image: {}/db", server.address)),
        "",
    )
    .assert_refused("401");
    assert!(
        other.count("/db") > 0
            && other
                .requests()
                .iter()
                .all(|request| request.header("authorization").is_none())
    );
}

#[test]
fn tokens_are_had_anonymously_or_for_an_identity_token() {
    let service = Server::start(|request| match request.header("authorization") {
        Some(_) => Reply::status(401),
        None if request.text.contains("refresh_token=mine") => {
            Reply::Body(r#"{"access_token": "private"}"#.into())
        }
        None => Reply::Body(r#"{"token": "public"}"#.into()),
    });
    let challenge = format!(
        r#"www-authenticate: Bearer realm="http://{}/token",service="test""#,
        service.address
    );
    let server = Server::start(move |request| {
        match (
            request.header("authorization"),
            request.path.contains("closed"),
        ) {
            (Some("Bearer private"), _) | (Some("Bearer public"), false) => manifest(),
            _ => Reply::Status(401, challenge.clone()),
        }
    });
    let open = naming(&server, &["web:1"]);
    assert_resolved(render(&open, ""));
    assert_eq!(
        service.requests()[0].path,
        "/token?scope=repository%3Aweb%3Apull&service=test"
    );
    log_in(
        &open,
        &server,
        r#"{"username": "me", "password": "run-out"}"#,
    );
    assert_resolved(render(&open, ""));

    let closed = naming(&server, &["closed/web:1"]);
    render(&closed, "").assert_refused("without a login");
    log_in(&closed, &server, r#"{"identitytoken": "mine"}"#);
    assert_resolved(render(&closed, ""));
}

#[test]
fn every_page_of_tags_is_read() {
    let server = registry(|request| match request.path.rsplit('/').next().unwrap() {
        "list?n=1000" => Reply::Page(
            r#"{"tags": ["1.0.0"]}"#.into(),
            "/v2/web/tags/list?last=1.0.0",
        ),
        "list?last=1.0.0" => Reply::Body(r#"{"tags": ["1.1.0", "latest"]}"#.into()),
        _ => manifest(),
    });
    let sandbox = naming(&server, &["web"]);
    let rule = format!(
        "{{image: '{0}/web', newImage: '{0}/web', tagSelection: {{semver: {{}}}}}}",
        server.address
    );
    sandbox.write(
        "source/b.yml",
        format!("{{apiVersion: kbld.k14s.io/v1alpha1, kind: Config, overrides: [{rule}]}}"),
    );
    assert!(render(&sandbox, "").output().contains("tag: 1.1.0\n"));
}

#[test]
fn plain_http_beyond_loopback_needs_the_flag() {
    // The proxy stands for that host, so no name is looked up.
    let proxy = Server::start(|request| {
        if request.text.starts_with("CONNECT") {
            Reply::status(400)
        } else {
            manifest()
        }
    });
    let sandbox = Sandbox::with_app("", "kbld: {}");
    sandbox.write("source/a.yml", "image: registry.invalid/web:1");
    let render = |flags: &[&str]| {
        let mut command = sandbox.command();
        command
            .args(["render", "-f", "app.yaml", "--source", "source"])
            .args(flags);
        Run::of(command.env("ALL_PROXY", format!("http://{}", proxy.address)))
    };
    render(&[]).assert_refused("--plain-http registry.invalid");
    assert_eq!(proxy.count("http://"), 0);
    assert_resolved(render(&["--plain-http", "registry.invalid"]));
}

#[test]
fn a_sources_insecure_does_not_send_the_users_login_in_the_clear() {
    // The proxy stands for that host, so no name is looked up.
    let proxy = Server::start(|_| Reply::Status(401, "www-authenticate: Basic realm=test".into()));
    let objects = "apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: a}
spec: {url: 'oci://registry.invalid/apps', insecure: true}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: a}
spec: {sourceRef: {kind: OCIRepository, name: a}}
";
    let logins = r#"{"auths": {"registry.invalid": {"auth": "bWU6b3BlbnNlc2FtZQ=="}}}"#;
    let sandbox = Sandbox::new();
    sandbox
        .write("flux.yaml", objects)
        .write("home/.docker/config.json", logins);
    let sends_login = |flags: &[&str]| {
        let mut command = sandbox.command();
        command.args(["render", "-f", "flux.yaml"]).args(flags);
        Run::of(command.env("ALL_PROXY", format!("http://{}", proxy.address)))
            .assert_refused("401");
        proxy
            .requests()
            .iter()
            .any(|request| request.header("authorization").is_some())
    };
    assert!(!sends_login(&[]));
    assert!(sends_login(&["--plain-http", "registry.invalid"]));
}

#[test]
fn a_tag_is_resolved_without_a_counted_pull() {
    let server = registry(|request| {
        if request.text.starts_with("HEAD") {
            manifest()
        } else {
            Reply::status(429)
        }
    });
    assert_resolved(render(&naming(&server, &["web:1"]), ""));
    assert_eq!(server.count("manifests"), 1);
}

/// Wants a token that was asked for with `scope`, and gives the token's request as the token.
fn wanting_scope(scope: &'static str) -> Server {
    Server::start(move |request| {
        let token = request.header("authorization").unwrap_or_default();
        if let Some(query) = request.path.strip_prefix("/token?") {
            Reply::Body(format!(r#"{{"token": "{query}"}}"#).into())
        } else if token.starts_with(&format!("Bearer scope={}&", scope.replace(':', "%3A"))) {
            manifest()
        } else {
            let host = request.header("host").unwrap();
            Reply::Status(
                401,
                format!(r#"www-authenticate: Bearer realm="http://{host}/token",scope="{scope}""#),
            )
        }
    })
}

#[test]
fn a_token_is_asked_for_with_the_scope_of_the_challenge() {
    let server = wanting_scope("repository:web:metadata_read");
    assert_resolved(render(&naming(&server, &["web:1"]), ""));
}

#[test]
fn a_registry_that_is_redirected_to_gives_an_anonymous_token() {
    let other = wanting_scope("repository:moved:pull");
    let address = other.address.clone();
    let server = Server::start(move |request| {
        Reply::redirect(&format!(
            "http://{address}{}",
            request.path.replace("web", "moved")
        ))
    });
    let sandbox = naming(&server, &["web:1"]);
    log_in(&sandbox, &server, LOGIN);
    assert_resolved(render(&sandbox, ""));
    assert!(other.requests().iter().all(|it| !it.text.contains("Basic")));
}

const LOGIN: &str = r#"{"auth": "bWU6d29yZA=="}"#;

fn wanting_login() -> Server {
    Server::start(|request| match request.header("authorization") {
        Some("Basic bWU6d29yZA==") => manifest(),
        _ => Reply::Status(401, "www-authenticate: Basic realm=test".into()),
    })
}

#[cfg(target_os = "linux")]
#[test]
fn the_logins_of_helm_and_podman_are_found() {
    let server = wanting_login();
    for (file, path) in [
        ("helm/registry/config.json", ""),
        ("containers/auth.json", "/web"),
    ] {
        let sandbox = naming(&server, &["web:1"]);
        log_in(&sandbox, &server, r#"{"auth": ""}"#);
        sandbox.write(
            &format!("home/.config/{file}"),
            format!(r#"{{"auths": {{"{}{path}": {LOGIN}}}}}"#, server.address),
        );
        assert_resolved(render(&sandbox, ""));
    }
}

#[cfg(unix)]
#[test]
fn a_credential_store_goes_before_an_old_login_and_is_asked_once() {
    let server = wanting_login();
    let sandbox = naming(&server, &["web:1", "db:1"]);
    let config = format!(
        r#"{{"credsStore": "fake", "auths": {{"{}": {{"auth": "bWU6b2xk"}}}}}}"#,
        server.address
    );
    sandbox
        .write("home/.docker/config.json", config)
        .write_script(
            "bin/docker-credential-fake",
            r#"read -r server; echo >>runs; echo '{"Username": "me", "Secret": "word"}'"#,
        );
    let mut command = sandbox.command();
    command.args(["render", "-f", "app.yaml", "--source", "source"]);
    assert_resolved(Run::of(command.env("PATH", sandbox.path("bin"))));
    assert_eq!(std::fs::read(sandbox.path("runs")).unwrap(), b"\n");
}

#[test]
fn a_server_that_asks_for_a_long_pause_is_left_alone() {
    let server = registry(|_| Reply::Status(429, "retry-after: 3600".into()));
    render(&naming(&server, &["web:1"]), "").assert_refused("asks to wait 3600 seconds");
    assert_eq!(server.count("manifests"), 1);
}
