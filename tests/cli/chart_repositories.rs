//! Charts from an index or a registry: which version is taken, and from where.

use data_encoding::BASE64;
use p256::ecdsa::signature::Signer;
use p256::ecdsa::{Signature, SigningKey};
use p256::pkcs8::EncodePublicKey;
use serde_json::json;

use crate::archives::archive;
use crate::diff::{commit, git};
use crate::sandbox::{CHART_YAML, Sandbox};
use crate::server::{Reply, Request, Server, digest};

pub const PRINTED: &str = "name: from-shop";

pub fn chart() -> Vec<u8> {
    archive(&[
        ("shop/Chart.yaml", CHART_YAML.as_bytes()),
        (
            "shop/templates/t.yaml",
            b"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: from-shop\n",
        ),
    ])
}

fn manifest() -> Vec<u8> {
    let layer = json!({"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": digest(&chart())});
    json!({"schemaVersion": 2, "layers": [layer]})
        .to_string()
        .into()
}

/// A registry that has the chart under the tag `2031.01.15`.
pub fn as_registry(request: &Request) -> Reply {
    match request.path.rsplit('/').next().unwrap() {
        "" => Reply::Body(Vec::new()),
        last if last == "2031.01.15" || last == digest(&manifest()) => Reply::Labelled(
            manifest(),
            format!("docker-content-digest: {}", digest(&manifest())),
        ),
        last if last == digest(&chart()) => Reply::Body(chart()),
        _ => Reply::status(404),
    }
}

/// Only `shop.tgz` can be downloaded.
pub fn index(releases: &str) -> Server {
    let index = format!("entries: {{shop: [{releases}]}}");
    Server::start(move |request| match &*request.path {
        "/index.yaml" => Reply::Body(index.clone().into()),
        "/shop.tgz" => Reply::Body(chart()),
        _ => Reply::status(404),
    })
}

pub fn release(repository: &str, chart: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("flux.yaml", format!("apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {{name: charts}}
spec: {{{repository}}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: shop}}
spec: {{chart: {{spec: {{chart: shop, sourceRef: {{kind: HelmRepository, name: charts}}, {chart}}}}}}}
"));
    sandbox
}

#[test]
fn a_version_may_have_leading_zeros_and_an_invalid_entry_is_skipped() {
    let server = index(
        "{name: shop, version: 2030.12.10, urls: [old]}, {name: shop, version: 2031.01.15, urls: [shop.tgz]}, {version: 2032.1.1, urls: [nameless]}",
    );
    let url = format!("url: 'http://{}'", server.address);
    assert!(
        release(&url, "")
            .render("-f flux.yaml")
            .output()
            .contains(PRINTED)
    );
    release(&url, "version: 2032.x")
        .render("-f flux.yaml")
        .assert_refused("it has no `name`");

    let url = format!(
        "type: oci, url: 'oci://{}/charts'",
        Server::start(as_registry).address
    );
    assert!(
        release(&url, "version: 2031.01.15")
            .render("-f flux.yaml")
            .output()
            .contains(PRINTED)
    );
}

#[test]
fn an_index_may_point_into_a_registry_which_does_not_get_its_secret() {
    let registry = Server::start(|request| match &*request.path {
        "/v2/" => Reply::Status(401, "www-authenticate: Basic realm=test".into()),
        _ => as_registry(request),
    });
    let listing = |tag: &str, digest: &str| {
        index(&format!(
            "{{name: shop, version: 2031.01.15, digest: '{digest}', urls: ['oci://{}/charts/shop{tag}']}}",
            registry.address
        ))
    };
    let render = |index: Server| {
        let repository = format!(
            "{{url: 'http://{}', secretRef: {{name: login}}}}",
            index.address
        );
        Sandbox::with_app(&format!("helmChart: {{name: shop, repository: {repository}}}"), "helmTemplate: {}")
            .write("login.yaml", "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {username: me, password: opensesame}}")
            .render("-f app.yaml -f login.yaml")
    };
    assert!(
        render(listing(":2031.01.15", &digest(&chart())))
            .output()
            .contains(PRINTED)
    );
    assert!(render(listing("", "")).output().contains(PRINTED));
    render(listing("", &digest(b"other"))).assert_refused("the checksum does not match");
    assert!(
        registry
            .requests()
            .iter()
            .all(|it| it.header("authorization").is_none())
    );
    release(&format!("url: 'http://{}'", listing("", "").address), "")
        .render("-f flux.yaml")
        .assert_refused("`type: oci`");
}

#[test]
fn a_dependency_needs_no_working_cluster() {
    let charts = index("{name: shop, version: 1.0.0, urls: [shop.tgz]}").address;
    let cluster = Server::start(|_| Reply::status(403));
    let sandbox = Sandbox::new();
    let dependency = format!("{{name: shop, version: 1.0.0, repository: 'http://{charts}'}}");
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nmetadata: {name: a}";
    sandbox
        .write_kubeconfig(&format!("http://{}", cluster.address), "")
        .write(
            "chart/Chart.yaml",
            format!("{{apiVersion: v2, name: top, version: 1.0.0, dependencies: [{dependency}]}}"),
        )
        .write(
            "charts.yaml",
            format!("{source}\nkind: HelmRepository\nspec: {{url: 'http://{charts}'}}"),
        )
        .write(
            "flux.yaml",
            format!(
                "{source}
kind: GitRepository
spec: {{url: 'https://git.example/a'}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {{name: top}}
spec: {{chart: {{spec: {{chart: chart, sourceRef: {{kind: GitRepository, name: a}}}}}}}}"
            ),
        );
    commit(&sandbox);
    git(&sandbox, "remote add origin https://git.example/a");
    assert!(
        sandbox
            .render("-f flux.yaml -f charts.yaml")
            .output()
            .contains(PRINTED)
    );
    assert_eq!(cluster.count("source.toolkit"), 0);
    let run = sandbox.render("-f flux.yaml");
    assert!(
        run.stderr
            .contains("without any HelmRepository of the cluster"),
        "{}",
        run.stderr
    );
    assert!(run.output().contains(PRINTED));
}

#[test]
fn a_refused_look_for_referrers_does_not_hide_a_valid_signature() {
    let [signer, other] = [1, 2].map(|byte| SigningKey::from_slice(&[byte; 32]).unwrap());
    let critical = json!({"type": "cosign container image signature", "identity": {"docker-reference": "shop"}, "image": {"docker-manifest-digest": digest(&manifest())}});
    let payload = json!({"critical": critical}).to_string().into_bytes();
    let signature: Signature = signer.sign(&payload);
    let layer = json!({
        "mediaType": "application/vnd.dev.cosign.simplesigning.v1+json",
        "digest": digest(&payload),
        "annotations": {"dev.cosignproject.cosign/signature": BASE64.encode(signature.to_der().as_bytes())},
    });
    let registry = Server::start(move |request| match &request.path {
        path if path.contains("/referrers/") => Reply::status(403),
        path if path.ends_with(".sig") => Reply::Body(
            json!({"schemaVersion": 2, "layers": [layer]})
                .to_string()
                .into(),
        ),
        path if path.ends_with(&digest(&payload)) => Reply::Body(payload.clone()),
        _ => as_registry(request),
    });
    let render = |key: &SigningKey| {
        let pem = key
            .verifying_key()
            .to_public_key_pem(Default::default())
            .unwrap();
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "keys"}, "stringData": {"a.pub": pem}});
        release(
            &format!("type: oci, url: 'oci://{}/charts'", registry.address),
            "version: 2031.01.15, verify: {provider: cosign, secretRef: {name: keys}}",
        )
        .write("keys.yaml", secret.to_string())
        .render("-f flux.yaml -f keys.yaml")
    };
    assert!(render(&signer).output().contains(PRINTED));
    render(&other).assert_refused("403");
}

#[test]
fn a_large_index_is_downloaded_only_when_it_has_changed() {
    const OLD: &str = "Fri, 01 Jan 2027 00:00:00 GMT";
    let dated = format!("last-modified: {OLD}\r\ndate: Sat, 02 Jan 2027 00:00:00 GMT");
    for (label, condition) in [
        ("etag: \"1\"".to_owned(), "if-none-match"),
        (dated, "if-modified-since"),
    ] {
        let server = Server::start(move |request| {
            // The index changes before its fourth request, and keeps its label.
            let file = if request.earlier < 3 { "shop" } else { "gone" };
            let index = format!(
                "entries:\n  db:\n  - {{name: db, version: 1.0.0, urls: [shop.tgz]}}\n  \
                shop:\n  - {{name: shop, version: 1.0.0, urls: [{file}.tgz]}}\ngenerated: {}\n",
                "x".repeat(300_000)
            );
            match &*request.path {
                "/index.yaml" if request.earlier != 3 && request.header(condition).is_some() => {
                    Reply::status(304)
                }
                "/index.yaml" => Reply::Labelled(index.into(), label.clone()),
                "/shop.tgz" => Reply::Body(chart()),
                _ => Reply::status(404),
            }
        });
        let url = format!("http://{}", server.address);
        let sandbox = release(&format!("url: '{url}'"), "version: 1.0.0");
        for arguments in [
            "-f flux.yaml",
            "-f flux.yaml",
            &format!("--chart db --repo {url}"),
        ] {
            assert!(sandbox.render(arguments).output().contains(PRINTED));
        }
        let asks = |request: &&Request| request.header(condition).is_some();
        assert_eq!(server.requests().iter().filter(asks).count(), 2);
        assert_eq!(server.count("index.yaml"), 3);
        for _ in 0..2 {
            sandbox.render("-f flux.yaml").assert_refused("gone.tgz");
        }
    }
}
