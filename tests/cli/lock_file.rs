//! The lock file. `testdata/lock/` holds one file of each format that was released, and those never change.

use std::fs;

use crate::sandbox::{Run, Sandbox};
use crate::server::{Reply, Server, digest};

const FORMAT_1: &str = include_str!("../../testdata/lock/format-1.yaml");

fn locked(sandbox: &Sandbox, lock: impl AsRef<[u8]>) -> Run {
    sandbox
        .write("apptemplate.lock.yaml", lock)
        .render("-f app.yaml --locked --offline")
}

fn naming_nginx() -> Sandbox {
    Sandbox::with_app(
        "inline: {paths: {a.yml: 'image: nginx:1.27'}}",
        "kbld: {platform: linux/arm/v7}",
    )
}

#[test]
fn a_file_of_format_1_pins_images() {
    let on_windows = format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for saved in [FORMAT_1.as_bytes().to_vec(), on_windows] {
        let output = locked(&naming_nginx(), saved).output();
        assert!(
            output.contains(&format!(
                "image: index.docker.io/library/nginx@{}\n",
                digest(b"f")
            )),
            "{output}"
        );
    }
}

#[test]
fn a_file_of_format_1_pins_each_kind_of_source() {
    for fetch in [
        "imgpkgBundle: {image: registry.example/bundle, tagSelection: {semver: {constraints: 1.x, prereleases: {identifiers: [rc]}}}}",
        "helmChart: {name: shop, version: ^1, repository: {url: 'https://charts.example/'}}",
        "git: {url: 'https://me@git.example/shop.git', ref: origin/main}",
        "http: {url: 'https://files.example/a.yml?sig=1'}",
    ] {
        // The pin is found, and only its content is missing.
        locked(&Sandbox::with_app(fetch, "ytt: {}"), FORMAT_1)
            .assert_refused("it is not in the cache");
        locked(
            &Sandbox::with_app(&fetch.replace(".example", ".invalid"), "ytt: {}"),
            FORMAT_1,
        )
        .assert_refused("does not pin it");
    }
}

#[test]
fn a_file_that_cannot_be_relied_on_is_refused() {
    let sandbox = naming_nginx();
    sandbox
        .render("-f app.yaml --locked")
        .assert_refused("cannot read `apptemplate.lock.yaml`");
    for (from, to, words) in [
        ("format: 1", "format: 2", "has format 2"),
        (
            "digest: sha256:3f",
            "digest: sha256:",
            "not a whole commit or digest",
        ),
        ("  copied: true", "<<<<<<< HEAD", "apptemplate.lock.yaml:9"),
        ("copied", "moved", "unknown field `moved`"),
    ] {
        locked(&sandbox, FORMAT_1.replace(from, to)).assert_refused(words);
    }
}

#[test]
fn lock_writes_sorted_pins_and_spoils_no_file() {
    let server = Server::start(|request| {
        if request.earlier < 3 {
            Reply::Body("a: 1".into())
        } else {
            Reply::status(404)
        }
    });
    let fetch = format!(
        "http: {{url: 'http://{0}/b.yml'}}, http: {{url: 'http://{0}/a.yml'}}",
        server.address
    );
    let sandbox = Sandbox::with_app(&fetch, "ytt: {}");
    let lock = |file| {
        Run::of(
            sandbox
                .command()
                .args(["lock", "-f", "app.yaml", "--lock-file", file]),
        )
    };
    let pin = |name| {
        format!(
            "- kind: http\n  url: http://{}/{name}\n  digest: {}\n",
            server.address,
            digest(b"a: 1")
        )
    };
    let expected = format!(
        "{}pins:\n{}{}",
        FORMAT_1.split("pins:").next().unwrap(),
        pin("a.yml"),
        pin("b.yml")
    );
    assert_eq!(lock("pins.yaml").output(), "");
    lock("app.yaml").assert_refused("`app.yaml` is not a lock file");
    sandbox.write("later.yaml", FORMAT_1.replace("format: 1", "format: 2"));
    lock("later.yaml").assert_refused("has format 2");
    lock("pins.yaml").assert_refused("404");
    assert_eq!(
        fs::read_to_string(sandbox.path("pins.yaml")).unwrap(),
        expected
    );
    assert_eq!(
        sandbox
            .render("-f app.yaml --locked --lock-file pins.yaml")
            .output(),
        "a: 1\n---\na: 1\n"
    );
}

#[cfg(unix)]
#[test]
fn lock_replaces_no_special_file() {
    let sandbox = Sandbox::with_app("inline: {paths: {a.yml: 'a: 1'}}", "ytt: {}");
    let _socket = std::os::unix::net::UnixListener::bind(sandbox.path("socket")).unwrap();
    sandbox
        .run("lock -f app.yaml --lock-file socket")
        .assert_refused("not a regular file");
}
