//! The `cue` stage, which follows `cue export --out yaml` of CUE 0.16.

use base::{At, Diagnostic, Origin, Origins, Result, Secrecy, Source, Span, bail};
use cue::{Format, Request};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use stage::{Assignment, Context, Entry, FileSet, Key, RelPath, Stage, Tree, Values};
use yaml::{Node, Spanned};

/// The field that holds the objects of the stage before.
const STREAM_FIELD: &str = "input";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Cue {
    #[serde(skip)]
    span: Option<Span>,
    paths: Vec<Spanned<String>>,
    input_expression: String,
    output_expression: String,
    /// The pipeline reads it.
    #[serde(rename = "valuesFrom")]
    #[schemars(with = "yaml::Node")]
    _values_from: IgnoredAny,
}

impl Cue {
    pub fn from_app(fields: &Node) -> Result<Self> {
        Ok(Self {
            span: Some(fields.span.clone()),
            ..yaml::from_node(fields)?
        })
    }
}

impl Stage for Cue {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let expression = |name, text: &String| {
            (!text.is_empty()).then(|| Source::new(name, text.clone(), Secrecy::Public))
        };
        let mut request = Request {
            values: cx.values.iter().map(values_file).collect::<Result<_>>()?,
            data_path: expression("inputExpression", &self.input_expression),
            expression: expression("outputExpression", &self.output_expression),
            ..Request::default()
        };
        // kapp-controller has the fetched files ahead of those that it writes itself.
        request
            .values
            .sort_by_key(|(file, _)| file.name().ends_with(']'));
        for path in &self.paths {
            match path.as_str() {
                "-" => request.stream = Some((STREAM_FIELD, files.named_stream().at(&path.span)?)),
                absolute if absolute.starts_with('/') => {
                    return Err(format!("the path `{absolute}` leads outside its folder"))
                        .at(&path.span);
                }
                relative => request.paths.push((relative, Some(path.span.clone()))),
            }
        }
        if files.stream.is_some() && request.stream.is_none() {
            return Err(Diagnostic::new(
                "the `cue` stage would drop the output of the stage before",
            )
            .with_help(format!(
                "add `-` to its `paths`, and it gets those objects as the list `{STREAM_FIELD}`"
            )));
        } else if request.paths.is_empty() {
            request.paths.push((".", None));
        }
        let text = cue::export(&request, &Root(&files.root), cx.budget)?;
        note_values(cx);
        // A field is the unification of many places, so the stage itself is the origin.
        let origin = self
            .span
            .clone()
            .filter(|_| cx.recording)
            .map(Origin::computed);
        Ok(files.with_output(text, origin.map_or(Origins::NONE, Origins::whole)))
    }

    fn paths(&self, _: &FileSet) -> Vec<&str> {
        stage::paths_or(&self.paths, ".")
    }
}

/// For `explain`, of the values in YAML and JSON. They have unified, so merging them gives the same.
fn note_values(cx: &Context) {
    if cx.journal.is_some() {
        let is_data =
            |values: &&Values| matches!(values_file(values), Ok((_, Format::Yaml | Format::Json)));
        let values = cx.values.iter().filter(is_data).cloned().collect();
        drop(
            Context {
                values,
                warnings: Default::default(),
                ..*cx
            }
            .merged_values(),
        );
    }
}

fn values_file(values: &Values) -> Result<(Source, Format)> {
    match values {
        Values::Folder(folder) => {
            bail!("the `cue` stage takes files as values, and `{folder}` is a folder")
        }
        Values::Inline(_) => bail!("the `cue` stage takes no inline values"),
        Values::Assignment(assignment) => Ok((assigned(assignment)?, Format::Json)),
        Values::File(file) if file.name().starts_with("downwardAPI[") => {
            Ok((file.clone(), Format::Yaml))
        }
        // The key of a Secret or a ConfigMap stands in brackets.
        Values::File(file) => match (format_of(file), file.name().ends_with(']')) {
            (None, true) => Err(Diagnostic::new(format!(
                "cannot tell the format of `{}`",
                file.name()
            ))
            .with_help("end the key in `.yaml`, `.yml`, `.json`, `.toml` or `.cue`")),
            (format, _) => Ok((file.clone(), format.unwrap_or(Format::Yaml))),
        },
    }
}

fn format_of(file: &Source) -> Option<Format> {
    Format::of(stage::names::with_extension(file.name()))
}

fn assigned(assignment: &Assignment) -> Result<Source> {
    let nested = assignment
        .path
        .iter()
        .rev()
        .try_fold(assignment.value.to_json(), |value, key| match key {
            Key::Name(name) => Ok(json!({ name: value })),
            Key::Index(_) => {
                Err("CUE unifies whole lists, so one item cannot be set; write `list={a,b}`")
            }
        });
    Ok(Source::of_flag(
        "--set",
        nested.at(&assignment.span)?.to_string(),
        Secrecy::Public,
    ))
}

struct Root<'t>(&'t Tree);

impl cue::Files for Root<'_> {
    fn read_bytes(&self, path: &str) -> Result<Option<Source>> {
        match self.0.entry(&RelPath::new(path)?)? {
            Some(Entry::File(file)) => {
                Ok(Some(Source::new(&file.name, file.bytes()?, file.secrecy)))
            }
            _ => Ok(None),
        }
    }

    fn list(&self, folder: &str, is_deep: bool) -> Result<Vec<String>> {
        let folder = RelPath::new(folder)?;
        let Some(Entry::Folder) = self.0.entry(&folder)? else {
            return Ok(Vec::new());
        };
        let is_skipped = |path: &str, is_folder| !is_deep && (is_folder || !path.ends_with(".cue"));
        Ok(self
            .0
            .walk(&folder, &is_skipped)?
            .into_iter()
            .map(|(path, _)| path)
            .collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_decrypted_file_keeps_its_format() {
        let file = Source::new(
            stage::names::decrypted("values.sops.toml"),
            "a = 1",
            Secrecy::Secret,
        );
        assert!(matches!(
            values_file(&Values::File(file)),
            Ok((_, Format::Toml))
        ));
    }
}
