//! `--mirror`: what is sent where, and with whose login.

use std::fs;

use crate::chart_repositories::{PRINTED, as_registry, chart, release};
use crate::diff::{commit, git};
use crate::git_servers::{ME, assert_served, serve, upload_pack, with_source};
use crate::sandbox::{Run, Sandbox};
use crate::server::{Reply, Server};

const SECRET: &str = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {username: source, password: of-the-source}}";

fn failing() -> Server {
    Server::start(|_| Reply::status(404))
}

/// `archive` gives the URL in the index from the server's own address.
fn repository(archive: impl Fn(&str) -> String + Send + Sync + 'static) -> Server {
    Server::start(move |request| match &*request.path {
        "/copy/index.yaml" => {
            let url = archive(request.header("host").unwrap());
            let entries = format!("shop: [{{name: shop, version: 1.0.0, urls: ['{url}']}}]");
            Reply::Body(format!("entries: {{{entries}}}").into())
        }
        "/copy/shop.tgz" => Reply::Body(chart()),
        _ => Reply::status(404),
    })
}

fn release_with_secret(url: &str) -> Sandbox {
    let fields = format!("url: '{url}', passCredentials: true, secretRef: {{name: login}}");
    let sandbox = release(&fields, "");
    sandbox.write("secret.yaml", SECRET);
    sandbox
}

/// The distinct logins that a server was sent.
fn logins(server: &Server) -> Vec<String> {
    let requests = server.requests();
    let sent = requests.iter().filter_map(|it| it.header("authorization"));
    let mut logins: Vec<_> = sent.map(String::from).collect();
    logins.dedup();
    logins
}

#[test]
fn a_chart_comes_from_the_longest_prefix_with_the_mirrors_login_however_the_index_names_it() {
    let (original, wider) = (failing(), failing());
    let home = format!("http://{}/charts", original.address);
    for archive in [
        "shop.tgz",
        &format!("{home}/shop.tgz"),
        "http://OWN/copy/shop.tgz",
    ] {
        let archive = archive.to_owned();
        let mirror = repository(move |own| archive.replace("OWN", own));
        let sandbox = release_with_secret(&home);
        let flags = format!(
            "-f flux.yaml -f secret.yaml --mirror {home}=http://me:word@{}/copy --mirror {}={}",
            mirror.address, original.address, wider.address
        );
        assert!(sandbox.render(&flags).output().contains(PRINTED));
        assert_eq!(logins(&mirror), [ME]);

        sandbox
            .run(&format!("lock {flags} --lock-file pins"))
            .output();
        let lock = fs::read_to_string(sandbox.path("pins")).unwrap();
        assert!(
            lock.contains(&home) && !lock.contains(&mirror.address),
            "{lock}"
        );
    }
    assert_eq!(original.count("") + wider.count(""), 0);
}

#[test]
fn pass_credentials_reaches_no_mirror_and_no_host_that_a_mirror_names() {
    let files = repository(|_| String::new());
    let url = format!("http://{}/copy/shop.tgz", files.address);
    let mirror = repository(move |_| url.clone());
    let original = failing().address;
    let run = release_with_secret(&format!("http://{original}/copy")).render(&format!(
        "-f flux.yaml -f secret.yaml --mirror {original}={}",
        mirror.address
    ));
    assert!(run.output().contains(PRINTED));
    assert!(logins(&mirror).is_empty());

    // Now only the archive has a mirror.
    let url = format!("http://{original}/copy/shop.tgz");
    let index = repository(move |_| url.clone());
    let run = release_with_secret(&format!("http://{}/copy", index.address)).render(&format!(
        "-f flux.yaml -f secret.yaml --mirror {original}={}",
        files.address
    ));
    assert!(run.output().contains(PRINTED));
    assert_eq!(logins(&index).len(), 1);
    assert_eq!((files.count("shop.tgz"), logins(&files).len()), (2, 0));
}

#[test]
fn a_registrys_mirror_gets_only_its_own_login_and_images_keep_their_names() {
    let original = failing();
    let mirror = Server::start(|request| match request.header("authorization") {
        Some(ME) => as_registry(request),
        _ => Reply::Status(401, "www-authenticate: Basic realm=test".into()),
    });
    let (from, to) = (&original.address, &mirror.address);
    let image = format!("{from}/web:2031.01.15");
    let fetch = format!("inline: {{paths: {{a.yml: 'image: {image}'}}}}");
    let sandbox = Sandbox::with_app(&fetch, "kbld: {}");
    let flags = format!("-f app.yaml --mirror {from}={to}/copy");
    let log_in = |sandbox: &Sandbox, host: &str| {
        let entry = serde_json::json!({"auths": {host: {"auth": &ME["Basic ".len()..]}}});
        sandbox.write("home/.docker/config.json", entry.to_string());
    };
    log_in(&sandbox, from);
    sandbox
        .render(&flags)
        .assert_refused(&format!("docker login {to}"));
    assert!(logins(&mirror).is_empty());

    log_in(&sandbox, to);
    let output = sandbox.render(&flags).output();
    assert!(output.contains(&format!("{from}/web@sha256:")) && !output.contains(to));
    assert!(mirror.count("/v2/copy/web/manifests/") > 0);

    let fields = format!("type: oci, url: 'oci://{from}/charts', secretRef: {{name: login}}");
    let sandbox = release(&fields, "version: 2031.01.15");
    log_in(sandbox.write("secret.yaml", SECRET), to);
    let run = sandbox.render(&format!(
        "-f flux.yaml -f secret.yaml --mirror oci://{from}={to}"
    ));
    assert!(run.output().contains(PRINTED));
    assert_eq!((logins(&mirror), original.count("")), (vec![ME.into()], 0));
}

#[test]
fn a_git_mirror_gets_neither_the_secret_nor_the_login_of_the_url() {
    let original = failing();
    let (from, mirror) = (&original.address, serve(None));
    for (url, prefix) in [
        (format!("http://me:word@{from}/r.git"), format!("{from}/r")),
        (format!("ssh://git@{from}/r"), format!("ssh://{from}")),
    ] {
        let sandbox = with_source(&format!("url: '{url}', secretRef: {{name: login}}"));
        let flag = format!("--mirror {prefix}=http://{}/copy", mirror.address);
        assert_served(sandbox.render(&format!("-f flux.yaml {flag}")));
    }
    assert_eq!((logins(&mirror).len(), original.count("")), (0, 0));
}

#[test]
fn a_git_mirror_gets_the_login_that_git_keeps_for_it() {
    let (from, to) = (failing().address, serve(Some(ME)).address);
    let sandbox = with_source(&format!("url: 'http://{from}/r'"));
    sandbox.write("home/.gitconfig", "[credential]\nhelper = store");
    let render = |host: &str| {
        sandbox.write("home/.git-credentials", format!("http://me:word@{host}\n"));
        let mut command = sandbox.command();
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.env("GIT_CONFIG_NOSYSTEM", "1");
        Run::of(command.args([
            "render",
            "-f",
            "flux.yaml",
            "--mirror",
            &format!("{from}={to}"),
        ]))
    };
    render(&from).assert_refused("401");
    assert_served(render(&to));
}

#[test]
fn a_submodule_counts_from_the_original_and_has_its_own_mirror() {
    let (library, parent) = (Sandbox::new(), Sandbox::new());
    commit(library.write(
        "a.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: served}}",
    ));
    git(&parent, "init -qb master");
    git(
        &parent,
        &format!("submodule add {} base", library.path("").display()),
    );
    commit(parent.write(
        ".gitmodules",
        "[submodule \"base\"]\npath = base\nurl = ../library\n",
    ));
    let [library, parent] =
        [library, parent].map(|it| Server::start(move |request| upload_pack(&it, request)).address);
    let from = failing().address;
    let sandbox = with_source(&format!(
        "url: 'http://{from}/parent', recurseSubmodules: true"
    ));
    assert_served(sandbox.render(&format!(
        "-f flux.yaml --mirror {from}/parent={parent}/a --mirror {from}/library={library}/b"
    )));
}

#[test]
fn gits_short_form_of_an_ssh_address_has_a_mirror_too() {
    let sandbox = with_source("url: 'git@git.invalid:team/r.git'");
    let mirror = serve(None);
    let flag = format!("--mirror=git.invalid/team=http://{}/copy", mirror.address);
    let mut command = sandbox.command();
    command.env("GIT_SSH_COMMAND", "false");
    assert_served(Run::of(command.args(["render", "-f", "flux.yaml", &flag])));
    assert_eq!(mirror.count("/copy/r.git/"), mirror.count(""));
}
