//! A controller with two kinds: a Bundle is a producer, and a Release is a chart.
//!
//! Each prints a comment with the values that it has read, and then the objects of its `spec`. In those, `<NAME>`
//! stands for the values that the object NAME has read.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base::{CancelFlag, Origins, Result, locked};
use bytes::Bytes;
use k8s::{Identity, Object};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use stage::{Context, Decrypted, Decryptor, Encrypted, FileSet, Missing, Stage, World};
use vfs::{Commit, Kind};
use yaml::{Document, Spanned};

use crate::scheduler::Scheduler;
use crate::side::{Purpose, Side};
use crate::{
    Config, Controller, KindInfo, KubectlRules, Links, Pipeline, Registry, Role, Session, Step,
    View, inputs,
};

/// An object that reads this value fails.
pub const POISON: &str = "poison";

const API_VERSION: &str = "test.example/v1";
const INPUT_FILE: &str = "in-memory.yaml";
const BUNDLE: KindInfo = KindInfo {
    is_followed: true,
    ..KindInfo::new(Role::Producer, "Bundle", &[API_VERSION], &["bundle"])
};
const RELEASE: KindInfo = KindInfo {
    is_followed: true,
    ..KindInfo::new(Role::Chart, "Release", &[API_VERSION], &["release"])
};

/// A Bundle, a Release, a ConfigMap or a Secret.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Item {
    pub kind: String,
    pub name: String,
    /// The one value of a ConfigMap or a Secret.
    pub value: String,
    pub references: Vec<Reference>,
    pub printed: Vec<Item>,
    pub is_broken: bool,
    dependencies: Vec<String>,
    /// The names under which it prints itself. A `*` stands for its own name.
    copies: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Reference {
    pub kind: String,
    pub name: String,
    pub is_optional: bool,
}

pub struct Run {
    /// The name of each object in the printed order, with its text or its error.
    pub outputs: Vec<(String, Result<String, String>)>,
    pub warnings: Vec<String>,
    completions: Vec<String>,
}

pub fn bundle(name: &str) -> Item {
    Item::new("Bundle", name, "")
}

pub fn release(name: &str) -> Item {
    Item::new("Release", name, "")
}

pub fn config_map(name: &str, value: &str) -> Item {
    Item::new("ConfigMap", name, value)
}

pub fn secret(name: &str, value: &str) -> Item {
    Item::new("Secret", name, value)
}

pub fn recursive() -> Config {
    Config {
        files: vec![INPUT_FILE.into()],
        recursive: true,
        offline: true,
        remote: true,
        ..Config::default()
    }
}

impl Item {
    pub fn reads(self, data: &Self) -> Self {
        self.refers_to(data, false)
    }

    pub fn may_read(self, data: &Self) -> Self {
        self.refers_to(data, true)
    }

    pub fn refers_to(mut self, data: &Self, is_optional: bool) -> Self {
        self.references.push(Reference {
            kind: data.kind.clone(),
            name: data.name.clone(),
            is_optional,
        });
        self
    }

    pub fn prints(mut self, item: Self) -> Self {
        self.printed.push(item);
        self
    }

    pub fn depends_on(mut self, bundle: &str) -> Self {
        self.dependencies.push(bundle.into());
        self
    }

    pub fn copies_itself_as(mut self, names: &[&str]) -> Self {
        self.copies.extend(names.iter().map(ToString::to_string));
        self
    }

    pub fn fails(mut self) -> Self {
        self.is_broken = true;
        self
    }

    fn new(kind: &str, name: &str, value: &str) -> Self {
        Self {
            kind: kind.into(),
            name: name.into(),
            value: value.into(),
            ..Self::default()
        }
    }

    fn document(&self) -> String {
        let (api_version, field, content) = match self.kind.as_str() {
            "ConfigMap" => ("v1", "data", json!({"value": self.value})),
            "Secret" => ("v1", "stringData", json!({"value": self.value})),
            _ => (API_VERSION, "spec", json!(self)),
        };
        let object: Value = json!({
            "apiVersion": api_version,
            "kind": self.kind,
            "metadata": {"name": self.name, "namespace": "default"},
            field: content,
        });
        format!("---\n{object}\n")
    }
}

impl Run {
    pub fn of(items: &[Item], config: Config) -> Result<Self> {
        let completions = Completions::default();
        let registry = Registry {
            controllers: vec![Box::new(TestController(completions.clone()))],
            stages: &[],
            decryptor: Box::new(NoEncryption),
        };
        let session = Session::new(config, registry, CancelFlag::default(), None)?;
        let text: String = items.iter().map(Item::document).collect();
        let system = session.disk.at(Arc::new(OneFile(text.into())));
        let (side, files) = Side::open(&session, system, Purpose::Alone)?;
        let mut scheduler = Scheduler::new(side.clone(), inputs::load(&side, files)?, false);
        scheduler.settle(None)?;
        let results = scheduler.finish();

        let mut outputs = Vec::new();
        for output in &results.outputs {
            let result = match output.result() {
                Ok(product) => Ok(String::from_utf8_lossy(product.rendered.stream.bytes()).into()),
                Err(error) => Err(error.message.clone()),
            };
            outputs.push((output.owner().name.clone(), result));
        }
        let warnings = results.warnings.iter().map(|it| it.message.clone());
        Ok(Self {
            outputs,
            warnings: warnings.collect(),
            completions: locked(&completions).clone(),
        })
    }

    pub fn names(&self) -> Vec<&str> {
        self.outputs.iter().map(|(name, _)| name.as_str()).collect()
    }

    pub fn failed(&self) -> Vec<&str> {
        let failed = self.outputs.iter().filter(|(_, result)| result.is_err());
        failed.map(|(name, _)| name.as_str()).collect()
    }

    /// The values that an object has read, joined by `+`. An absent one is `none`.
    #[track_caller]
    pub fn seen_by(&self, name: &str) -> &str {
        let text = self.result_of(name).as_ref().unwrap();
        let mut comments = text.lines().filter_map(|line| line.strip_prefix("# read:"));
        comments.next().unwrap().trim()
    }

    #[track_caller]
    pub fn error_of(&self, name: &str) -> &str {
        self.result_of(name).as_ref().unwrap_err()
    }

    /// How many renders of an object got past its references.
    pub fn completions_of(&self, name: &str) -> usize {
        self.completions.iter().filter(|own| *own == name).count()
    }

    #[track_caller]
    fn result_of(&self, name: &str) -> &Result<String, String> {
        let found = self.outputs.iter().find(|(own, _)| own == name);
        &found.expect("the object is among the outputs").1
    }
}

type Completions = Arc<Mutex<Vec<String>>>;

struct TestController(Completions);

impl Controller for TestController {
    fn kinds(&self) -> &'static [KindInfo] {
        &[BUNDLE, RELEASE]
    }

    fn plan(&self, object: &Object, view: &View) -> Result<Pipeline> {
        let stage = Print {
            item: view.read_spec(object)?.value,
            completions: self.0.clone(),
        };
        let rules = KubectlRules {
            namespace: None,
            keeps_order: false,
        };
        let steps = vec![Step::new("print", stage)];
        Ok(Pipeline::new(Vec::new(), steps, rules))
    }

    fn links(&self, object: &Object) -> Links {
        let listed = object.spec("dependencies").and_then(|list| list.items());
        let depends_on = listed.into_iter().flatten().map(|name| Spanned {
            value: BUNDLE.identity(&object.id.namespace, name.text().unwrap()),
            span: name.span.clone(),
        });
        Links {
            depends_on: depends_on.collect(),
            ..Links::default()
        }
    }
}

struct Print {
    item: Item,
    completions: Completions,
}

impl Stage for Print {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let item = &self.item;
        let mut values = Vec::new();
        for reference in &item.references {
            let id = Identity::new("v1", &reference.kind, "default", &reference.name);
            values.push(match cx.world.object("v1", &id) {
                Ok(object) => String::from_utf8_lossy(&object.data()?["value"]).into_owned(),
                Err(Missing::NotFound(_)) if reference.is_optional => "none".into(),
                Err(missing) => return Err(missing.into()),
            });
        }
        locked(&self.completions).push(item.name.clone());
        if item.is_broken || values.iter().any(|value| value == POISON) {
            return Err(format!("{} is broken", item.name).into());
        }

        let seen = values.join("+");
        let mut text = format!("# read: {seen}\n");
        for printed in &item.printed {
            text += &printed
                .document()
                .replace(&format!("<{}>", item.name), &seen);
        }
        for name in &item.copies {
            let copy = Item {
                name: name.replace('*', &item.name),
                ..item.clone()
            };
            text += &copy.document();
        }
        Ok(files.with_output(text, Origins::NONE))
    }
}

struct NoEncryption;

impl Decryptor for NoEncryption {
    fn groups(&self, _: &[Document]) -> Vec<Vec<usize>> {
        Vec::new()
    }

    fn decrypt(&self, _: &Encrypted, _: &[Identity], _: &dyn World) -> Result<Decrypted> {
        Err("nothing is encrypted".into())
    }
}

/// A file system in which the input file has this content, and all else is an empty folder.
struct OneFile(Bytes);

impl Commit for OneFile {
    fn id(&self) -> Option<String> {
        None
    }

    fn kind(&self, path: &Path) -> io::Result<Kind> {
        Ok(match path.ends_with(INPUT_FILE) {
            true => Kind::File,
            false => Kind::Folder,
        })
    }

    fn list(&self, _: &Path) -> io::Result<Vec<(PathBuf, Kind)>> {
        Ok(Vec::new())
    }

    fn content(&self, _: &Path) -> io::Result<Option<Bytes>> {
        Ok(Some(self.0.clone()))
    }

    fn has(&self, _: &Path) -> Option<bool> {
        Some(true)
    }
}
