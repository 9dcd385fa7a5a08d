//! What `--schemas` names: CustomResourceDefinitions, and JSON Schemas under the names that kubeconform looks for.
//!
//! A catalog of JSON Schemas has thousands of files, so each is read only when an object has its kind.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use admission::Validator;
use base::{Diagnostic, Result, Secrecy};
use engine::{Session, has_manifest_extension};
use k8s::Identity;
use serde_json::Value;
use vfs::{FileSystem, Kind};
use yaml::Preset;

#[derive(Default)]
pub struct Schemas {
    disk: FileSystem,
    /// The CustomResourceDefinitions, by group and kind.
    definitions: HashMap<Identity, Value>,
    /// The JSON Schemas, by the file's name in lower case and without `.json`.
    json_schemas: HashMap<String, Vec<JsonSchema>>,
}

struct JsonSchema {
    path: PathBuf,
    /// The name of its folder, if that is an API group's.
    group: Option<String>,
}

impl Schemas {
    pub fn find(paths: &[PathBuf], session: &Session) -> Result<Self> {
        let mut schemas = Self {
            disk: session.disk.clone(),
            ..Self::default()
        };
        for path in paths {
            if schemas.add(path, session)? == 0 {
                let message = format!(
                    "`{}` holds no CustomResourceDefinition and no JSON Schema",
                    path.display()
                );
                let help = "a JSON Schema is found by its name: \
                    `GROUP/KIND_VERSION.json` or `KIND-GROUP-VERSION.json`";
                return Err(Diagnostic::new(message).with_help(help));
            }
        }
        Ok(schemas)
    }

    /// Tells the validator what is known here of a kind.
    pub fn add_to(
        &self,
        validator: &mut Validator,
        kind: &Identity,
        api_versions: &BTreeSet<&str>,
    ) -> Result<()> {
        if let Some(definition) = self.definitions.get(kind) {
            validator.add_definition_json(definition.clone());
            return Ok(());
        }
        for (group, version) in api_versions.iter().filter_map(|it| it.split_once('/')) {
            if let Some(path) = self.json_schema(group, version, &kind.kind) {
                let schema = read(&self.disk, path)?.pop().filter(Value::is_object);
                let schema =
                    schema.ok_or_else(|| format!("`{}` is not a JSON Schema", path.display()))?;
                validator.add_json_schema(group, version, &kind.kind, schema);
            }
        }
        Ok(())
    }

    /// Gives how many definitions and schemas the path holds.
    fn add(&mut self, top: &Path, session: &Session) -> Result<usize> {
        let mut files = Vec::new();
        let is_folder = self.disk.is_folder(top);
        if is_folder {
            list_below(&self.disk, top, &mut files)?;
        } else {
            files.push(top.to_owned());
        }
        let mut count = 0;
        for path in &files {
            if let Some(name) = schema_name(path) {
                let folder = path.parent().filter(|folder| is_folder && *folder != top);
                let group = folder.and_then(|folder| folder.file_name()?.to_str());
                self.json_schemas.entry(name).or_default().push(JsonSchema {
                    path: path.clone(),
                    group: group.filter(|name| is_group(name)).map(Into::into),
                });
                count += 1;
            }
        }
        files.retain(|path| !is_folder || schema_name(path).is_none());
        for documents in session.parallel_map(&files, false, |path| read(&self.disk, path)) {
            for document in documents? {
                count += self.add_definitions(document);
            }
        }
        Ok(count)
    }

    fn add_definitions(&mut self, mut document: Value) -> usize {
        if let Some(Value::Array(items)) = document.get_mut("items").map(Value::take) {
            return items.into_iter().map(|it| self.add_definitions(it)).sum();
        }
        let spec = &document["spec"];
        match (spec["group"].as_str(), spec["names"]["kind"].as_str()) {
            (Some(group), Some(kind)) => {
                let kind = Identity::new(&format!("{group}/"), kind, "", "");
                self.definitions.insert(kind, document);
                1
            }
            _ => 0,
        }
    }

    /// The names that tell most of the group go first.
    fn json_schema(&self, group: &str, version: &str, kind: &str) -> Option<&Path> {
        let kind = kind.to_lowercase();
        let label = group.split('.').next().unwrap_or_default();
        let names = [
            format!("{group}_{kind}_{version}"),
            format!("{kind}-{group}-{version}"),
            format!("{kind}-{label}-{version}"),
            format!("{kind}_{version}"),
        ];
        let named = names.iter().filter_map(|name| self.json_schemas.get(name));
        let fitting = named
            .flat_map(|files| files.iter().rev())
            .filter(|file| file.group.as_ref().is_none_or(|own| own == group));
        Some(&fitting.min_by_key(|file| file.group.is_none())?.path)
    }
}

/// Links to folders are not followed, and hidden folders hold a repository's own settings.
fn list_below(disk: &FileSystem, folder: &Path, files: &mut Vec<PathBuf>) -> Result<()> {
    for (path, kind) in disk.list(folder)? {
        let is_hidden = path
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        if kind == Kind::Folder && !is_hidden {
            list_below(disk, &path, files)?;
        } else if kind != Kind::Folder && has_manifest_extension(&path) {
            files.push(path);
        }
    }
    Ok(())
}

fn read(disk: &FileSystem, path: &Path) -> Result<Vec<Value>> {
    let text = disk.file(path, Secrecy::Objects)?.text()?;
    // YAML takes JSON too, but is slower.
    if let Ok(document) = serde_json::from_slice(text.bytes()) {
        return Ok(vec![document]);
    }
    let documents = yaml::parse(&text)?.into_iter();
    documents
        .map(|document| yaml::to_json(&document.root, &Preset::KUBERNETES))
        .collect()
}

/// A JSON Schema's name ends in a version, as `v1beta2`.
fn schema_name(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?.to_lowercase();
    let name = name.strip_suffix(".json")?;
    let (_, version) = name.rsplit_once(['_', '-'])?;
    let number = version.strip_prefix('v')?;
    let is_version = number.starts_with(|c: char| c.is_ascii_digit()) && !number.contains('.');
    is_version.then(|| name.into())
}

fn is_group(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, last)| last.chars().all(|c| c.is_ascii_lowercase()))
}
