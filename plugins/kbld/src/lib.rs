//! The `kbld` stage, which follows kbld 0.42 with `--build=false`: it pins images to their digests.
//!
//! [`config`] takes kbld's own documents out of the input, [`search`] finds the references in the
//! others, and [`resolve`] says what each becomes. All of it is printed by way of [`json`].

mod config;
mod drafts;
mod json;
mod origins;
mod resolve;
mod search;

use std::collections::HashSet;

use base::{At, Diagnostic, Origin, Origins, Result, Source, spread};
use k8s::Platform;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use stage::{Context, FileSet, Found, RelPath, Stage};
use yaml::{Node, Preset, Spanned};

use config::Config;
use resolve::{Reference, Resolved};

const ANNOTATION: &str = "kbld.k14s.io/images";
const EXTENSIONS: [&str; 3] = [".yaml", ".yml", ".json"];

pub struct Kbld {
    paths: Vec<Spanned<String>>,
    platform: Option<Platform>,
    pub ignores_required_version: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Fields {
    paths: Vec<Spanned<String>>,
    platform: Option<Spanned<String>>,
}

impl Kbld {
    pub fn from_app(fields: &Node) -> Result<Self> {
        let Fields { paths, platform } = yaml::from_node(fields)?;
        let platform = platform
            .filter(|text| !text.is_empty())
            .map(|text| Platform::parse(&text).at(&text.span));
        Ok(Self {
            paths,
            platform: platform.transpose()?,
            ignores_required_version: false,
        })
    }

    fn inputs(&self, files: &FileSet) -> Result<Vec<Source>> {
        if self.paths.is_empty() {
            return inputs_at(if files.stream.is_some() { "-" } else { "." }, files);
        } else if let Some(second) = self.paths.iter().filter(|path| path.value == "-").nth(1) {
            return Err("`-` can be named only once").at(&second.span);
        }
        let lists = self
            .paths
            .iter()
            .map(|path| inputs_at(path, files).at(&path.span));
        Ok(lists.collect::<Result<Vec<_>>>()?.concat())
    }
}

impl Stage for Kbld {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let (mut config, mut nodes) = (Config::default(), Vec::new());
        config.ignores_required_version = self.ignores_required_version;
        for source in self.inputs(&files)? {
            for node in read_objects(&source)? {
                if !config.take(&node)? {
                    nodes.push(node);
                }
            }
        }
        let with_json = |node| Ok((yaml::to_json(&node, &Preset::KUBERNETES)?, node));
        let mut objects = spread(nodes, |node| node.span.range.len(), with_json)
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let rules = config.search_rules();
        let (mut references, mut seen) = (Vec::new(), HashSet::new());
        for (object, node) in &mut objects {
            search::find_images(object, &rules, &mut |text, path| {
                if seen.insert(text.clone()) {
                    references.push(Reference {
                        text: text.clone(),
                        span: search::locate(node, path),
                    });
                }
            });
        }
        let resolved =
            resolve::resolve_all(&references, &config, self.platform.as_ref(), &**cx.world)?;
        drafts::note(&objects, &references, &resolved, &config, cx);

        for (object, node) in &mut objects {
            let mut images = Vec::new();
            search::replace_images(object, &rules, &mut |text, _| {
                images.extend(
                    resolved
                        .get(text)
                        .inspect(|image| text.clone_from(&image.url)),
                );
            });
            if !images.is_empty() {
                annotate(object, images, node, cx);
            }
        }
        let is_recording = cx.recording;
        let print = |(object, node)| {
            (
                json::to_yaml(object),
                is_recording.then(|| origin_of(&node)),
            )
        };
        let (mut text, mut origins) = (String::new(), Origins::NONE);
        for (document, origin) in spread(objects, |(_, node)| node.span.range.len(), print) {
            if let Some(origin) = origin {
                origins.push(text.len(), origin);
            }
            text.extend(["---\n", &document]);
            base::check_bytes(text.len())?;
        }
        Ok(files.with_output(text, origins))
    }

    fn paths(&self, files: &FileSet) -> Vec<&str> {
        stage::paths_or(&self.paths, if files.stream.is_some() { "-" } else { "." })
    }
}

/// All of an object has the origin of its `kind`.
fn origin_of(object: &Node) -> Origin {
    let span = &object.get("kind").unwrap_or(object).span;
    Origin {
        verbatim: false,
        ..span
            .origin()
            .unwrap_or_else(|| Origin::computed(span.clone()))
    }
}

fn inputs_at(path: &str, files: &FileSet) -> Result<Vec<Source>> {
    if path == "-" {
        return Ok(vec![files.named_stream()?]);
    }
    match files.files_at(&RelPath::new(path)?)? {
        Found::File(file) => Ok(vec![file.text()?]),
        Found::Folder(found) => {
            let wanted = found
                .iter()
                .filter(|(path, _)| EXTENSIONS.iter().any(|extension| path.ends_with(extension)));
            wanted.map(|(_, file)| file.text()).collect()
        }
    }
}

/// Any document with a list of `items` stands for those, whatever its kind.
fn read_objects(source: &Source) -> Result<Vec<Node>> {
    let mut objects = Vec::new();
    for root in yaml::parse(source)?
        .into_iter()
        .map(|document| document.root)
    {
        match root.get("items").and_then(Node::items) {
            Some(items) => objects.extend(items.iter().cloned()),
            None if root.is_null() || root.entries().is_ok_and(|entries| entries.is_empty()) => {}
            None => objects.push(root),
        }
    }
    match objects.iter().find(|object| !object.is_map()) {
        Some(other) => Err(other.expected("a Kubernetes object")),
        None => Ok(objects),
    }
}

fn annotate(object: &mut Value, mut images: Vec<&Resolved>, node: &Node, cx: &Context) {
    images.sort_by_key(|image| &image.url);
    let mut entries = Vec::new();
    for image in images.into_iter().filter(|image| !image.origins.is_empty()) {
        let entry = json!({"url": image.url, "origins": image.origins});
        if !entries.contains(&entry) {
            entries.push(entry);
        }
    }
    let listed = if entries.is_empty() {
        Value::Null
    } else {
        entries.into()
    };
    let metadata = object
        .as_object_mut()
        .map(|fields| fields.entry("metadata").or_insert(json!({})));
    let Some(Value::Object(metadata)) = metadata else {
        return;
    };
    let annotations = metadata.entry("annotations").or_insert(Value::Null);
    let not_text = annotations
        .as_object()
        .and_then(|entries| entries.iter().find(|(_, value)| !value.is_string()));
    if let Some((key, _)) = not_text {
        let place = search::locate(
            node,
            &["metadata", "annotations", key].map(|key| search::Step::Key(key.into())),
        );
        let message =
            format!("kbld drops all annotations of this object, because `{key}` is not a string");
        cx.warn(
            Diagnostic::new(message)
                .at(place)
                .with_help("put the value in quotes"),
        );
    }
    if not_text.is_some() || !annotations.is_object() {
        *annotations = json!({});
    }
    annotations[ANNOTATION] = json::to_yaml(listed).into();
}
