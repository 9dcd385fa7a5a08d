//! Sources whose servers, or whose content, cannot be trusted.

use std::fs;
use std::process::{Command, Stdio};
use std::sync::mpsc;

use crate::archives::{archive, header};
use crate::sandbox::{CHART_YAML, Run, Sandbox};
use crate::server::{Reply, Script, Server};

const LOGIN: &str = "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {username: me, password: opensesame}}";

fn downloading(server: &Server) -> Sandbox {
    Sandbox::with_app(
        &format!("http: {{url: 'http://{}/a.yml'}}", server.address),
        "ytt: {}",
    )
}

fn render_served(content: Vec<u8>) -> Run {
    downloading(&Server::start(move |_| Reply::Body(content.clone()))).render("-f app.yaml")
}

#[test]
fn no_member_or_link_leaves_its_folder() {
    render_served(archive(&[("a.yml", b"a: 1"), ("x/../../b.yml", b"")]))
        .assert_refused("leads outside");
    for (kind, target) in [
        (tar::EntryType::Symlink, "../app.yaml"),
        (tar::EntryType::Link, "../app.yaml"),
    ] {
        let mut link = header("a.yml", 0);
        link.set_entry_type(kind);
        link.set_link_name(target).unwrap();
        link.set_cksum();
        render_served([&link.as_bytes()[..], &[0; 1024]].concat()).assert_refused("leads outside");
    }
}

#[test]
fn sizes_counts_and_redirects_are_limited() {
    render_served(header("zeros", 1 << 40).as_bytes().into())
        .assert_refused("unpacks to more than 1 GiB");
    render_served(header("a", 0).as_bytes().repeat(200_001))
        .assert_refused("more than 200000 files");
    let whole = archive(&[(
        "a.yml",
        &(0..9000)
            .flat_map(|number: u32| number.to_string().into_bytes())
            .collect::<Vec<_>>(),
    )]);
    render_served(whole[..whole.len() / 2].into()).assert_refused("the archive is damaged");
    let faults: [(Script, _); 3] = [
        (
            |_| Reply::Status(200, format!("content-length: {}", 1u64 << 40)),
            "larger than 512 MiB",
        ),
        (
            |_| Reply::redirect("/again"),
            "redirects more than 10 times",
        ),
        (|_| Reply::redirect("file:///a.yml"), "without TLS"),
    ];
    for (reply, words) in faults {
        downloading(&Server::start(reply))
            .render("-f app.yaml")
            .assert_refused(words);
    }
}

#[test]
fn a_charts_login_goes_only_to_its_repository() {
    let packed = archive(&[
        ("shop/Chart.yaml", CHART_YAML.as_bytes()),
        ("shop/templates/a.yaml", b"a: 1"),
    ]);
    let other = Server::start(move |_| Reply::Body(packed.clone()));
    let index = format!(
        "entries: {{shop: [{{name: shop, version: 1.0.0, urls: ['http://{}/shop.tgz']}}]}}",
        other.address
    );
    let server = Server::start(move |request| match request.header("authorization") {
        Some(_) => Reply::Body(index.clone().into()),
        None => Reply::status(401),
    });
    let fetch = format!(
        "helmChart: {{name: shop, repository: {{url: 'http://{}', secretRef: {{name: login}}}}}}",
        server.address
    );
    let output = Sandbox::with_app(&fetch, "helmTemplate: {}")
        .write("login.yaml", LOGIN)
        .render("-f .")
        .output();
    assert!(output.ends_with("a: 1\n"));
    assert_eq!(
        Vec::from_iter(
            other
                .requests()
                .iter()
                .map(|request| request.header("authorization"))
        ),
        [None]
    );
}

#[test]
fn credentials_in_a_url_reach_no_message_lock_or_cache() {
    let server = Server::start(|request| match request.header("authorization") {
        Some("Basic bWU6cHc3") if request.earlier == 0 => Reply::Body("a: 1".into()),
        _ => Reply::status(404),
    });
    let sandbox = Sandbox::with_app(
        &format!(
            "http: {{url: 'http://me:pw7@{}/a.yml?sig=pw8'}}",
            server.address
        ),
        "ytt: {}",
    );
    Run::of(sandbox.command().args(["lock", "-f", "app.yaml"])).output();
    let run = sandbox.render("-f app.yaml");
    let cached = fs::read_dir(sandbox.path("home/.cache/kubectl-apptemplate/entries-v1"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let stored = cached
        .chain([sandbox.path("apptemplate.lock.yaml")])
        .map(|path| fs::read(path).unwrap());
    for text in stored
        .map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        .chain([run.stderr.clone()])
    {
        assert!(!text.contains("pw7") && !text.contains("pw8"), "{text}");
    }
    run.assert_refused("404");
}

#[test]
fn a_render_killed_in_mid_download_leaves_a_cache_that_works() {
    let (sender, begun) = mpsc::channel();
    let content = archive(&[("a.yml", b"a: 1")]);
    let server = Server::start(move |request| match request.earlier {
        0 => (sender.send(()), Reply::Stall(content.clone())).1,
        _ => Reply::Body(content.clone()),
    });
    let sandbox = downloading(&server);
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-apptemplate"));
    command
        .args(["render", "-f", "app.yaml"])
        .current_dir(sandbox.path(""))
        .env_clear()
        .envs(crate::sandbox::inherited())
        .env("HOME", sandbox.path("home"));
    let mut render = command.stderr(Stdio::null()).spawn().unwrap();
    begun.recv().unwrap();
    render.kill().unwrap();
    assert!(!render.wait().unwrap().success());
    sandbox
        .render("-f app.yaml --offline")
        .assert_refused("not in the cache");
    assert_eq!(sandbox.render("-f app.yaml").output(), "a: 1\n");
    assert_eq!(sandbox.render("-f app.yaml --offline").output(), "a: 1\n");
}

#[test]
fn a_cache_that_cannot_be_written_is_only_a_warning() {
    let server = Server::start(|_| Reply::Body("a: 1".into()));
    let run = downloading(&server)
        .write("home/.cache", "a file")
        .render("-f app.yaml");
    assert!(run.stderr.contains("warning: cannot write to the cache"));
    assert_eq!(
        (run.output().as_str(), server.count("a.yml")),
        ("a: 1\n", 1)
    );
}

#[test]
fn an_apps_sources_are_fetched_at_the_same_time() {
    let both = std::sync::Barrier::new(2);
    let server = Server::start(move |request| {
        (
            both.wait(),
            Reply::Body(format!("from: {}", request.path).into()),
        )
            .1
    });
    let fetch = format!(
        "http: {{url: 'http://{0}/a.yml'}}, http: {{url: 'http://{0}/b.yml'}}",
        server.address
    );
    assert_eq!(
        Sandbox::with_app(&fetch, "ytt: {}")
            .render("-f app.yaml")
            .output(),
        "from: /a.yml\n---\nfrom: /b.yml\n"
    );
}

#[test]
fn explain_gives_a_download_with_its_digest_and_without_its_credentials() {
    let server = Server::start(|_| Reply::Body("a: 1".into()));
    let fetch = format!(
        "http: {{url: 'http://me:pw7@{}/a.yml?sig=pw8'}}",
        server.address
    );
    let output = Sandbox::with_app(&fetch, "ytt: {}")
        .run("explain -f app.yaml")
        .output();
    let digest = data_encoding::HEXLOWER.encode(&<sha2::Sha256 as sha2::Digest>::digest("a: 1"));
    assert!(
        output.contains(&format!(
            "source: http://{}/a.yml at sha256:{digest}\n",
            server.address
        )),
        "{output}"
    );
}

#[test]
fn each_source_of_one_url_has_its_own_checksum_checked() {
    let server = Server::start(|_| Reply::Body(b"a: 1".into()));
    let url = format!("url: 'http://{}/a.yml'", server.address);
    let both = format!(
        "{{http: {{{url}}}, path: a}}, {{http: {{{url}, sha256: {}}}, path: b}}",
        "a".repeat(64)
    );
    Sandbox::with_app(&both, "ytt: {}")
        .render("-f app.yaml")
        .assert_refused(&"a".repeat(64));
}

#[test]
fn a_content_encoding_is_undone() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, b"kind: Decoded").unwrap();
    let encoded = encoder.finish().unwrap();
    let server =
        Server::start(move |_| Reply::Labelled(encoded.clone(), "content-encoding: gzip".into()));
    assert!(
        downloading(&server)
            .render("-f app.yaml")
            .output()
            .contains("kind: Decoded")
    );
}

#[test]
fn loopback_is_reached_without_the_environments_proxy() {
    let proxy = Server::start(|_| Reply::status(403));
    let sandbox = downloading(&Server::start(|_| Reply::Body("kind: Direct".into())));
    let mut command = sandbox.command();
    command.env("HTTP_PROXY", format!("http://{}", proxy.address));
    assert!(
        Run::of(command.args(["render", "-f", "app.yaml"]))
            .output()
            .contains("kind: Direct")
    );
}

#[test]
fn a_handshake_that_is_cut_is_tried_again() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let fetch = format!(
        "http: {{url: 'https://{}/a.yml'}}",
        listener.local_addr().unwrap()
    );
    std::thread::spawn(move || listener.incoming().for_each(drop));
    Sandbox::with_app(&fetch, "ytt: {}")
        .render("-f app.yaml")
        .assert_refused("cut the connection, 4 times");
}
