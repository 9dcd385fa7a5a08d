//! The charts and the archive that a repository fetches.

use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::json;

use crate::repository::{APP_TEMPLATE, VALUES_TEMPLATE, chart_yaml};
use crate::server::Reply;

/// The charts of the server, each with the template that it has beside [`VALUES_TEMPLATE`].
const SERVED_CHARTS: [(&str, &str); 3] = [
    (
        "plain",
        "apiVersion: example.com/v1
kind: Widget
metadata:
  name: {{ .Release.Namespace }}-{{ .Release.Name }}
",
    ),
    (
        "exporter",
        "apiVersion: v1
kind: ConfigMap
metadata:
  name: from-{{ .Release.Name }}
data:
  values.yaml: 'exported: {{ .Values.own }}-{{ .Values.shared }}'
",
    ),
    (
        "syncer",
        "apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: extras
spec:
  path: {{ .Values.path }}
  sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
",
    ),
];

/// Each top folder is a Helm repository with content of its own, and also has the archive of an App.
pub fn serve(path: &str) -> Reply {
    let (channel, file) = path[1..].split_once('/').unwrap_or_default();
    let channel_line = format!("  channel: {channel}\n");
    if file == "app.tgz" {
        let template = format!("{APP_TEMPLATE}{channel_line}");
        return Reply::Body(archive(&[("config.yaml", template)]));
    }
    let mut entries = json!({});
    for (name, template) in SERVED_CHARTS {
        let mut versions = Vec::new();
        for version in ["1.0.0", "2.0.0"] {
            let own_file = format!("{name}-{version}.tgz");
            if file == own_file {
                let values = format!("{VALUES_TEMPLATE}{channel_line}");
                return Reply::Body(archive(&[
                    ("chart/Chart.yaml", chart_yaml(name, version)),
                    ("chart/templates/values.yaml", values),
                    ("chart/templates/own.yaml", template.into()),
                ]));
            }
            versions.push(json!({"name": name, "version": version, "urls": [own_file]}));
        }
        entries[name] = versions.into();
    }
    if file != "index.yaml" {
        return Reply::status(404);
    }
    let index = json!({"apiVersion": "v1", "entries": entries});
    Reply::Body(index.to_string().into())
}

fn archive(files: &[(&str, String)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (path, text) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        builder
            .append_data(&mut header, path, text.as_bytes())
            .unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}
