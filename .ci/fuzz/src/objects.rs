//! The readers of whole objects: the API server's rules, and the controllers that run templates and parse options.

use std::fs;

use admission::Validator;
use base::{Secrecy, Source};
use engine::{Config, Registry, Session};
use tempfile::TempDir;

use crate::{is_slow, supervised_with_flag};

/// What every source of an Application stands for.
const REPOSITORY: [(&str, &str); 4] = [
    (
        "chart/Chart.yaml",
        "{apiVersion: v2, name: a, version: 1.0.0}",
    ),
    (
        "chart/templates/a.yaml",
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {{ toJson .Values }} }",
    ),
    ("base/kustomization.yaml", "configMapGenerator: [{name: b}]"),
    (
        "base/config.json",
        r#"{"team": {"name": "a", "sizes": [1, 2]}}"#,
    ),
];

/// Each document is judged as `check` does. A definition counts for the documents after it.
pub fn check(input: &[u8]) -> bool {
    supervised_with_flag(|_| {
        let mut validator = Validator::new(&"1.34".parse().expect("a version"));
        let source = Source::decode("input", input.to_vec().into(), Secrecy::Public)?;
        for document in yaml::parse(&source)? {
            validator.judge(&document.root);
            validator.add_definition(&document.root);
        }
        Ok(())
    })
}

/// The objects are rendered offline, with all that they print. A first line `# STAND-IN` is an `--argocd-plugin`.
pub fn controllers(input: &[u8]) -> bool {
    if is_slow(input) {
        return false;
    }
    let folder = TempDir::new().unwrap();
    let repository = folder.path().join("repository");
    for (name, text) in REPOSITORY {
        let path = repository.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    let file = folder.path().join("input.yaml");
    fs::write(&file, input).unwrap();

    let config = Config {
        files: vec![file],
        sources: vec![repository],
        recursive: true,
        offline: true,
        // Only then is `ignoreDifferences` read. Offline, no cluster is asked.
        compares_with_cluster: true,
        ..Config::default()
    };
    let text = String::from_utf8_lossy(input);
    let stand_in = text
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("# ")?.parse().ok());
    let options = argocd::Options {
        plugins: stand_in.into_iter().collect(),
        ..argocd::Options::default()
    };
    supervised_with_flag(|cancel| {
        let results = Session::new(config, registry(options), cancel, None)?.render()?;
        for output in &results.outputs {
            results.read(output, |stream| Ok(yaml::parse(stream)?))?;
        }
        results.absence.map_or(Ok(()), Err)
    })
}

pub(crate) fn registry(options: argocd::Options) -> Registry {
    Registry {
        controllers: vec![
            Box::new(flux_operator::FluxOperator),
            Box::new(argocd::ArgoCd::new(options)),
        ],
        stages: &[],
        decryptor: Box::new(sops::InputDecryptor),
    }
}
