//! Sources that are images, bundles, OCI artifacts or buckets.

use std::collections::BTreeMap;

use serde_json::json;

use crate::archives::archive;
use crate::sandbox::Sandbox;
use crate::server::{Reply, Server, digest};

fn config_map(name: &str) -> Vec<u8> {
    format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}}}").into()
}

/// What a registry has, by tag and by digest.
#[derive(Default)]
struct Registry(BTreeMap<String, Vec<u8>>);

impl Registry {
    fn add(&mut self, content: Vec<u8>) -> String {
        let name = digest(&content);
        self.0.insert(name.clone(), content);
        name
    }

    /// Gives the digest of the manifest.
    fn push(&mut self, tag: &str, label: &str, layers: Vec<Vec<u8>>) -> String {
        let config = self.add(
            json!({"config": {"Labels": {label: "true"}}})
                .to_string()
                .into(),
        );
        let layers: Vec<_> = layers
            .into_iter()
            .map(|layer| json!({"digest": self.add(layer)}))
            .collect();
        let manifest =
            json!({"schemaVersion": 2, "config": {"digest": config}, "layers": layers}).to_string();
        self.0.insert(tag.into(), manifest.clone().into());
        self.add(manifest.into())
    }

    fn serve(mut self) -> Server {
        let tags: Vec<_> = self.0.keys().filter(|name| !name.contains(':')).collect();
        self.0
            .insert("list".into(), json!({"tags": tags}).to_string().into());
        self.0.insert(String::new(), Vec::new());
        Server::start(move |request| {
            let last = request.path.rsplit('/').next().unwrap();
            match self.0.get(last.split('?').next().unwrap()) {
                Some(body) => Reply::Labelled(
                    body.clone(),
                    format!("docker-content-digest: {}", digest(body)),
                ),
                None => Reply::status(404),
            }
        })
    }
}

fn with_flux_source(kind: &str, spec: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let objects = format!(
        "apiVersion: source.toolkit.fluxcd.io/v1
kind: {kind}
metadata: {{name: source}}
spec: {{insecure: true, {spec}}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {{name: web}}
spec: {{sourceRef: {{kind: {kind}, name: source}}}}
"
    );
    sandbox.write("flux.yaml", objects);
    sandbox
}

fn names(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    let output = sandbox.render(&format!("{arguments} -o json")).output();
    let output: serde_json::Value = serde_json::from_str(&output).unwrap();
    let items = output["items"].as_array().unwrap().iter();
    items
        .map(|item| item["metadata"]["name"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_later_layer_of_an_image_replaces_and_deletes_files() {
    let first = archive(&[
        ("a.yml", &config_map("old")),
        ("more/b.yml", &config_map("deleted")),
    ]);
    let second = archive(&[("a.yml", &config_map("new")), (".wh.more", b"")]);
    let mut registry = Registry::default();
    registry.push("1", "plain", vec![first, second]);
    let url = format!("{}/shop:1", registry.serve().address);

    let sandbox = Sandbox::with_app(&format!("image: {{url: '{url}'}}"), "ytt: {}");
    assert_eq!(names(&sandbox, "-f app.yaml"), ["new"]);
    Sandbox::with_app(&format!("imgpkgBundle: {{image: '{url}'}}"), "ytt: {}")
        .render("-f app.yaml")
        .assert_refused("it is a plain image");
}

#[test]
fn a_copied_bundle_names_the_copies_of_its_images() {
    let mut registry = Registry::default();
    let copied = registry.push("image", "plain", Vec::new());
    let absent = digest(b"absent");
    for (tag, image) in [("copied", &copied), ("alone", &absent)] {
        let lock = format!("{{kind: Lock, images: [image: registry.example/web@{image}]}}");
        let layer = archive(&[(".imgpkg/images.yml", lock.as_bytes())]);
        registry.push(tag, "dev.carvel.imgpkg.bundle", vec![layer]);
    }
    let address = registry.serve().address;
    let render = |tag| {
        Sandbox::with_app(
            &format!("imgpkgBundle: {{image: '{address}/shop:{tag}'}}"),
            "ytt: {}",
        )
        .render("-f app.yaml --as-deployed=false")
        .output()
    };
    assert!(render("copied").contains(&format!("image: {address}/shop@{copied}")));
    assert!(render("alone").contains(&format!("image: registry.example/web@{absent}")));
}

#[test]
fn an_oci_repository_takes_a_tag_a_digest_or_the_highest_of_a_range() {
    let mut registry = Registry::default();
    let digests = ["1.0.0", "1.2.0", "1.3.0-rc.1", "2.0.0"].map(|tag| {
        registry.push(
            tag,
            "plain",
            vec![archive(&[("a.yaml", &config_map(&format!("v{tag}")))])],
        )
    });
    let address = registry.serve().address;
    for (reference, expected) in [
        ("tag: 2.0.0", "v2.0.0"),
        (&format!("digest: '{}'", digests[0]), "v1.0.0"),
        ("semver: 1.x", "v1.2.0"),
        ("semver: '>=1.0.0-0', semverFilter: rc", "v1.3.0-rc.1"),
    ] {
        let sandbox = with_flux_source(
            "OCIRepository",
            &format!("url: 'oci://{address}/shop', ref: {{{reference}}}"),
        );
        assert_eq!(names(&sandbox, "-f flux.yaml"), [expected]);
    }
}

#[test]
fn a_bucket_is_listed_page_by_page_and_its_ignored_objects_are_not_fetched() {
    fn page(keys: &[&str], more: &str) -> Reply {
        let objects: String = keys
            .iter()
            .map(|key| format!("<Contents><Key>{key}</Key><ETag>1</ETag><Size>80</Size><LastModified>2024-01-01T00:00:00Z</LastModified></Contents>"))
            .collect();
        Reply::Body(format!("<ListBucketResult xmlns='http://s3.amazonaws.com/doc/2006-03-01/'>{objects}{more}</ListBucketResult>").into())
    }
    let server = Server::start(|request| match request.path.as_str() {
        "/files/.sourceignore" => Reply::Body("draft.yaml".into()),
        "/files/a.yaml" => Reply::Body(config_map("a")),
        "/files/more/b.yaml" => Reply::Body(config_map("b")),
        path if path.contains("continuation-token=next") => {
            page(&["more/", "more/b.yaml", "old.yaml"], "")
        }
        _ => page(
            &["a.yaml", "draft.yaml"],
            "<NextContinuationToken>next</NextContinuationToken>",
        ),
    });
    let spec = format!(
        "endpoint: '{}', bucketName: files, ignore: old.yaml",
        server.address
    );
    let sandbox = with_flux_source("Bucket", &spec);
    assert_eq!(names(&sandbox, "-f flux.yaml"), ["a", "b"]);
    assert_eq!(server.count("draft.yaml") + server.count("old.yaml"), 0);
    assert_eq!(names(&sandbox, "-f flux.yaml --offline"), ["a", "b"]);

    sandbox.run("cache clean").output();
    sandbox
        .render("-f flux.yaml --offline")
        .assert_refused("offline");
}
