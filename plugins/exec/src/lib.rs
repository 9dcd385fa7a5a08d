//! The `exec` stage: runs a program as a KRM function, which reads a ResourceList and prints one.

mod results;

use base::{At, Diagnostic, Origin, Origins, Result, Secrecy, Source};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use stage::{Context, FileSet, Finished, Stage};
use yaml::{Node, Preset, Spanned};

use results::Finding;

/// What functions and their callers note in objects for each other.
const INTERNAL_PREFIX: &str = "internal.config.kubernetes.io/";
const INTERNAL: [&str; 3] = [
    "config.kubernetes.io/path",
    "config.kubernetes.io/index",
    "config.k8s.io/id",
];
/// How much of a program's stderr is shown.
const LAST_LINES: usize = 20;

/// Compiles the manual's example of a stage.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guides/write-a-stage.md")]
struct Manual;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Exec {
    command: Spanned<Vec<String>>,
    config: Option<Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    kind: String,
    items: Vec<Node>,
    results: Vec<Finding>,
}

impl Exec {
    /// `refusal` says why no program may run, if none may.
    pub fn from_app(fields: &Node, refusal: Option<&str>) -> Result<Self> {
        let stage: Self = yaml::from_node(fields)?;
        let program = stage
            .command
            .first()
            .ok_or("`command` needs a program")
            .at(&stage.command.span)?;
        if let Some(reason) = refusal {
            return Err(
                Diagnostic::new(format!("this stage would run the program `{program}`"))
                    .at(stage.command.span.clone())
                    .with_help(reason),
            );
        }
        Ok(stage)
    }

    fn request(&self, files: &FileSet) -> Result<String> {
        let objects = match files.stream_text() {
            Some(stream) => manifest::nodes(&stream)?,
            None => Vec::new(),
        };
        let items = objects.iter().map(to_json).collect::<Result<Value>>()?;
        let mut list = json!({"apiVersion": "config.kubernetes.io/v1", "kind": "ResourceList", "items": items});
        if let Some(config) = self.config.as_ref().map(to_json).transpose()? {
            // As in kpt, plain settings travel as a ConfigMap's data.
            let wrapped = || json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "function-input"}, "data": config});
            list["functionConfig"] = if config.get("kind").is_some() {
                config.clone()
            } else {
                wrapped()
            };
        }
        Ok(yaml::to_yaml(&list, &Preset::YTT))
    }

    fn call(&self, files: &FileSet, cx: &Context) -> Result<Vec<Value>> {
        let program = &self.command[0];
        let Finished {
            status,
            stdout,
            stderr,
        } = cx
            .world
            .execute(&self.command, self.request(files)?.into(), cx.budget)?;
        let answer = read_answer(Source::decode(
            format!("the output of `{program}`"),
            stdout,
            Secrecy::Objects,
        ));
        let (errors, others): (Vec<_>, Vec<_>) = answer
            .iter()
            .flat_map(|it| &it.results)
            .partition(|it| it.is_error());
        for finding in others.iter() {
            cx.warn(Diagnostic::new(finding.to_string()).at(self.command.span.clone()))
        }

        let log = String::from_utf8_lossy(&stderr);
        let lines: Vec<_> = log.trim_end().lines().collect();
        let log = lines[lines.len().saturating_sub(LAST_LINES)..].join("\n");
        if !status.success() || !errors.is_empty() {
            let reason = errors
                .first()
                .map_or_else(|| status.to_string(), ToString::to_string);
            let notes = errors
                .iter()
                .skip(1)
                .map(ToString::to_string)
                .chain((!log.is_empty()).then(|| format!("it wrote: {log}")));
            return Err(notes.fold(
                Diagnostic::new(format!("`{program}` failed: {reason}")),
                Diagnostic::with_note,
            ));
        } else if !log.is_empty() {
            cx.warn(Diagnostic::new(format!("`{program}` wrote: {log}")));
        }
        answer?
            .items
            .iter()
            .map(|item| to_json(item).map(without_internals))
            .collect()
    }
}

impl Stage for Exec {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let text = yaml::to_yaml_stream(&self.call(&files, cx).at(&self.command.span)?)?;
        let origin = cx
            .recording
            .then(|| Origin::computed(self.command.span.clone()));
        Ok(files.with_output(text, origin.map_or(Origins::NONE, Origins::whole)))
    }
}

fn read_answer(output: Result<Source>) -> Result<Answer> {
    let mut roots = yaml::parse(&output?)?
        .into_iter()
        .map(|document| document.root)
        .filter(|root| !root.is_null());
    let only = roots
        .next()
        .filter(|root| root.is_map() && roots.next().is_none());
    let answer = only.as_ref().map(yaml::from_node::<Answer>).transpose()?;
    Ok(answer
        .filter(|answer| answer.kind == "ResourceList")
        .ok_or("the program must print one ResourceList")?)
}

fn to_json(object: &Node) -> Result<Value> {
    if object.is_map() {
        yaml::to_json(object, &Preset::KUBERNETES)
    } else {
        Err(object.expected("a map"))
    }
}

fn without_internals(mut object: Value) -> Value {
    if let Some(Value::Object(metadata)) = object.get_mut("metadata")
        && let Some(Value::Object(annotations)) = metadata.get_mut("annotations")
        && !annotations.is_empty()
    {
        annotations.retain(|key, _| {
            !key.starts_with(INTERNAL_PREFIX) && !INTERNAL.contains(&key.as_str())
        });
        if annotations.is_empty() {
            metadata.shift_remove("annotations");
        }
    }
    object
}
