//! `diff` against a cluster finds what a controller has applied, each in that controller's own record.

use std::collections::BTreeMap;
use std::io::Write;

use data_encoding::BASE64;
use flate2::{Compression, write::GzEncoder};
use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox};
use crate::server::{Reply, Server};

const KEPT: &str =
    "{apiVersion: v1, kind: ConfigMap, metadata: {name: kept, namespace: shop}, data: {a: x}}";

/// An API server with these objects, which are all in the namespace `shop`. It takes selectors of the form `a=b,c=d`.
fn cluster(objects: Vec<Value>) -> Server {
    let mut answers = BTreeMap::from([
        ("/version".to_owned(), json!({"gitVersion": "v1.34.0"})),
        ("/api".to_owned(), json!({"versions": ["v1"]})),
        ("/apis".to_owned(), json!({"groups": []})),
    ]);
    for object in objects {
        let version = object["apiVersion"].as_str().unwrap();
        let plural = object["kind"].as_str().unwrap().to_lowercase() + "s";
        let mut append = |path: String, list: &str, item: &Value| {
            let list = &mut answers.entry(path).or_insert(json!({list: []}))[list];
            let items = list.as_array_mut().unwrap();
            if !items.contains(item) {
                items.push(item.clone());
            }
        };
        let top = if version == "v1" {
            "/api/v1".to_owned()
        } else {
            append(
                "/apis".into(),
                "groups",
                &json!({"versions": [{"groupVersion": version}]}),
            );
            format!("/apis/{version}")
        };
        let resource =
            json!({"name": plural, "kind": object["kind"], "namespaced": true, "verbs": ["list"]});
        append(top.clone(), "resources", &resource);
        append(format!("{top}/{plural}"), "items", &object);
        append(format!("{top}/namespaces/shop/{plural}"), "items", &object);
        let name = object["metadata"]["name"].as_str().unwrap();
        answers.insert(
            format!("{top}/namespaces/shop/{plural}/{name}"),
            object.clone(),
        );
    }
    Server::start(move |request| {
        let target = percent_encoding::percent_decode_str(&request.path)
            .decode_utf8()
            .unwrap();
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        let Some(mut answer) = answers.get(path).cloned() else {
            return Reply::status(404);
        };
        if let Some(selector) = query.strip_prefix("labelSelector=") {
            answer["items"].as_array_mut().unwrap().retain(|item| {
                let mut pairs = selector
                    .split(',')
                    .map(|pair| pair.split_once('=').unwrap());
                pairs.all(|(key, value)| item["metadata"]["labels"][key] == value)
            });
        }
        Reply::Body(answer.to_string().into())
    })
}

fn object(api_version: &str, kind: &str, name: &str) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "shop"}})
}

fn config_map(name: &str, labels: &Value) -> Value {
    let mut object = object("v1", "ConfigMap", name);
    object["metadata"]["labels"] = labels.clone();
    object["data"] = json!({"a": "x"});
    object
}

/// The output of a diff that finds differences. `input.yaml` is rendered from a folder with `files`.
fn diff(input: &str, files: &[(&str, &str)], live: Vec<Value>) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("input.yaml", input);
    for (name, text) in files {
        sandbox.write(&format!("source/{name}"), text);
    }
    sandbox.write_kubeconfig(&format!("http://{}", cluster(live).address), "");
    let Run {
        status,
        stdout,
        stderr,
    } = sandbox.run("diff -f input.yaml --source source -n shop");
    assert_eq!(status, Some(1), "{stdout}{stderr}");
    stdout
}

fn removed(owner: &str, name: &str) -> String {
    format!("1 object removed\n{owner} shop/web:\n- ConfigMap shop/{name}\n")
}

#[test]
fn kapp_finds_its_objects_by_the_label_of_its_record_or_of_a_live_object() {
    let app = "{apiVersion: kappctrl.k14s.io/v1alpha1, kind: App, metadata: {name: web}, spec: {template: [ytt: {}]}}";
    let label = json!({"kapp.k14s.io/app": "17"});
    let mut copy = config_map("made-by-a-controller", &label);
    copy["metadata"]["ownerReferences"] = json!([{"name": "gone"}]);
    let mut live = vec![
        config_map("kept", &label),
        config_map("gone", &label),
        config_map("of-another", &json!({"kapp.k14s.io/app": "18"})),
        copy,
    ];
    assert_eq!(
        diff(app, &[("a.yaml", KEPT)], live.clone()),
        removed("App", "gone")
    );

    let spec = json!({"labelKey": "kapp.k14s.io/app", "labelValue": "18",
        "usedGKs": [{"Group": "", "Kind": "ConfigMap"}], "lastChange": {"namespaces": ["shop", "(cluster)"]}});
    let mut record = object("v1", "ConfigMap", "web.app");
    record["data"] = json!({"spec": spec.to_string()});
    live.push(record);
    assert_eq!(
        diff(app, &[("a.yaml", KEPT)], live),
        removed("App", "of-another")
    );
}

#[test]
fn a_release_is_read_from_its_deployed_revision() {
    let release =
        "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web},
        spec: {chart: {spec: {chart: ., sourceRef: {kind: GitRepository, name: repo}}}}}";
    let stored = |revision: u32, status: &str, name: &str| {
        let manifest = format!("{KEPT}\n---\n{}", KEPT.replace("kept", name));
        let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
        write!(gzip, "{}", json!({"manifest": manifest})).unwrap();
        let mut secret = object(
            "v1",
            "Secret",
            &format!("sh.helm.release.v1.web.v{revision}"),
        );
        secret["metadata"]["labels"] = json!({"owner": "helm", "name": "web", "status": status, "version": revision.to_string()});
        secret["data"] =
            json!({"release": BASE64.encode(BASE64.encode(&gzip.finish().unwrap()).as_bytes())});
        secret
    };
    let mut live = vec![
        stored(1, "deployed", "gone"),
        stored(2, "failed", "of-another"),
    ];
    let labels =
        json!({"helm.toolkit.fluxcd.io/name": "web", "helm.toolkit.fluxcd.io/namespace": "shop"});
    live.extend(["kept", "gone", "of-another"].map(|name| config_map(name, &labels)));
    let chart = [
        ("Chart.yaml", crate::sandbox::CHART_YAML),
        ("templates/a.yaml", KEPT),
    ];
    assert_eq!(diff(release, &chart, live), removed("HelmRelease", "gone"));
}

#[test]
fn a_kustomization_lists_its_objects_in_its_status() {
    let input =
        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: web},
        spec: {prune: true, sourceRef: {kind: GitRepository, name: repo}}}";
    let mut stored = object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "web");
    let entries =
        ["kept", "gone"].map(|name| json!({"id": format!("shop_{name}__ConfigMap"), "v": "v1"}));
    stored["status"] = json!({"inventory": {"entries": entries}});
    let labels = json!({"kustomize.toolkit.fluxcd.io/name": "web", "kustomize.toolkit.fluxcd.io/namespace": "shop"});
    let live = vec![
        stored,
        config_map("kept", &labels),
        config_map("gone", &labels),
    ];
    assert_eq!(
        diff(input, &[("a.yaml", KEPT)], live),
        removed("Kustomization", "gone")
    );
}

#[test]
fn an_application_lists_its_objects_and_ignores_the_fields_that_it_names() {
    let input = "apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web, namespace: shop}
spec:
  project: default
  destination: {name: in-cluster, namespace: shop}
  source: {repoURL: https://git.example/shop, path: .}
  ignoreDifferences:
  - {kind: ConfigMap, jsonPointers: [/data/a], jqPathExpressions: [.data.b], managedFieldsManagers: [tuner]}
  - {kind: ConfigMap, name: other, jsonPointers: [/data/d]}
";
    let mut stored = object("argoproj.io/v1alpha1", "Application", "web");
    let resources = ["kept", "gone"].map(
        |name| json!({"version": "v1", "kind": "ConfigMap", "namespace": "shop", "name": name}),
    );
    stored["status"] = json!({"resources": resources});
    let mut kept = object("v1", "ConfigMap", "kept");
    kept["data"] = json!({"a": "old", "b": "old", "c": "old", "d": "old"});
    kept["metadata"]["annotations"] =
        json!({"argocd.argoproj.io/tracking-id": "shop_web:/ConfigMap:shop/kept"});
    kept["metadata"]["managedFields"] =
        json!([{"manager": "tuner", "fieldsV1": {"f:data": {"f:c": {}}}}]);
    let rendered = KEPT.replace("a: x", "a: new, b: new, c: new, d: new");
    let live = vec![stored, kept, config_map("gone", &json!({}))];
    assert_eq!(
        diff(input, &[("a.yaml", &rendered)], live),
        "\
1 object changed, 1 removed
Application shop/web:
~ ConfigMap shop/kept
- ConfigMap shop/gone

Application shop/web:
~ ConfigMap shop/kept
  data.d
-   old
+   new
"
    );
}
