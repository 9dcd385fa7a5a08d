//! The `ytt` stage, which follows ytt 0.49.
//!
//! [`files`] says what each input is, [`template`] compiles it, and [`host`] runs it. A [`library`]
//! puts these in order with its [`values`] and [`overlay`]s. All of them work on [`data`].

mod data;
mod drafts;
mod files;
mod host;
mod library;
mod modules;
mod overlay;
mod private;
mod template;
mod values;

use base::{At, Diagnostic, Result, bail};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use stage::{Context, File, FileSet, Found, Inline, RelPath, Stage, Tree, Values};
use starlark::Thread;
use yaml::{Node, Spanned};

use data::{Data, Shape};
use files::{Content, Input, Language};
use library::Library;
use template::Dialect;
use values::{Layer, Layers};

/// What ytt calls its standard input.
const STREAM_NAME: &str = "stdin.yml";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Ytt {
    paths: Vec<Spanned<String>>,
    inline: Inline,
    file_marks: Vec<Spanned<String>>,
    ignore_unknown_comments: bool,
    strict: bool,
    /// The pipeline reads it.
    #[serde(rename = "valuesFrom")]
    #[schemars(with = "yaml::Node")]
    _values_from: IgnoredAny,
    #[serde(skip)]
    command_line: CommandLine,
}

/// What flags choose, and an App cannot.
#[derive(Default)]
pub struct CommandLine {
    /// A template from standard input, and how many of the `paths` come before it.
    pub stdin: Option<(usize, File)>,
    pub ignores_required_version: bool,
    pub shows_schema: bool,
}

impl Ytt {
    pub fn from_app(fields: &Node) -> Result<Self> {
        yaml::from_node(fields)
    }

    pub fn with_command_line(self, command_line: CommandLine) -> Self {
        Self {
            command_line,
            ..self
        }
    }

    fn library(&self, files: &FileSet, cx: &Context) -> Result<Library> {
        Ok(Library {
            inputs: self.inputs(files, cx)?.into(),
            root: String::new(),
            dialect: Dialect {
                ignores_unknown_comments: self.ignore_unknown_comments,
                overrides_keys: false,
                is_strict: self.strict,
                ignores_required_version: self.command_line.ignores_required_version,
            },
            validates: true,
            given: self.given_values(&files.root, cx)?,
        })
    }

    fn inputs(&self, files: &FileSet, cx: &Context) -> Result<Vec<Input>> {
        let mut inputs = Vec::new();
        let stdin = self.command_line.stdin.as_ref();
        if self.paths.is_empty() && stdin.is_none() {
            inputs = inputs_at(if files.stream.is_some() { "-" } else { "." }, files)?;
        }
        for place in 0..=self.paths.len() {
            if let Some((_, file)) = stdin.filter(|(own, _)| self.paths.len().min(*own) == place) {
                inputs.push(Input::new(STREAM_NAME.into(), Content::File(file.clone())));
            }
            if let Some(path) = self.paths.get(place) {
                inputs.extend(inputs_at(path, files).at(&path.span)?);
            }
        }
        if let Some(second) = self.paths.iter().filter(|path| path.value == "-").nth(1) {
            return Err("`-` can be named only once").at(&second.span);
        }
        let has_stream_as_values = cx
            .values
            .iter()
            .any(|given| matches!(given, Values::File(file) if file.origins().is_some()));
        if has_stream_as_values
            && inputs
                .iter()
                .any(|input| matches!(input.content, Content::Stream(_)))
        {
            bail!(
                "the output of the stage before can be values or an input, but not both; name other `paths`"
            );
        }
        let mut inline = Tree::default();
        self.inline
            .files(&RelPath::default(), &**cx.world, cx.owner)?
            .into_iter()
            .for_each(|(path, file)| inline.insert(path, file));
        inputs.extend(folder_inputs(inline.sorted(&RelPath::default())?));
        files::apply_marks(&mut inputs, &self.file_marks)?;
        Ok(inputs)
    }

    fn given_values(&self, root: &Tree, cx: &Context) -> Result<Layers> {
        let mut values = Vec::new();
        for given in &cx.values {
            match given {
                Values::File(source) => values.extend(Layer::from_file(source, self.strict)?),
                Values::Inline(node) => return Err(node.expected("a values file")),
                Values::Assignment(assignment) => values.push(Layer::from_assignment(assignment)?),
                Values::Folder(folder) => {
                    for input in folder_inputs(root.sorted(folder)?)
                        .iter()
                        .filter(|input| input.language == Language::Yaml)
                    {
                        values.extend(Layer::from_file(&input.source()?, self.strict)?);
                    }
                }
            }
        }
        Ok(Layers {
            schemas: Vec::new(),
            values,
        })
    }
}

impl Stage for Ytt {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let library = self.library(&files, cx)?;
        let mut thread = Thread::new(cx.budget);
        thread.is_recording = cx.journal.is_some();
        let documents = match self.command_line.shows_schema {
            true => library.openapi(&thread).map(|document| vec![document]),
            false => library.evaluate(&thread, cx.journal).map(|it| it.documents),
        };
        cx.world
            .print(&String::from_utf8_lossy(&thread.printed.take()));
        let documents = documents?;
        library
            .inputs
            .iter()
            .filter_map(|input| input.misread_warning())
            .for_each(|warning| cx.warn(warning));
        let (text, origins) = data::write_documents(
            documents
                .iter()
                .filter(|document| !document.value.is_empty()),
            cx.recording,
        )?;
        Ok(files.with_output(text, origins))
    }

    fn paths(&self, files: &FileSet) -> Vec<&str> {
        stage::paths_or(&self.paths, if files.stream.is_some() { "-" } else { "." })
    }

    fn default_values(&self, files: &FileSet, cx: &Context) -> Option<serde_json::Value> {
        let library = Library {
            validates: false,
            given: Layers::default(),
            ..self.library(files, cx).ok()?
        };
        let (values, _) = library.values(&Thread::new(cx.budget), None).ok()?;
        Some(keys_of(&values))
    }
}

/// The maps alone, with null for all else.
fn keys_of(values: &Data) -> serde_json::Value {
    if values.shape() != Some(Shape::Map) {
        return serde_json::Value::Null;
    }
    let entries = values.items().iter();
    entries
        .map(|entry| (entry.key.label(), keys_of(&entry.value)))
        .collect()
}

fn inputs_at(path: &str, files: &FileSet) -> Result<Vec<Input>> {
    if path == "-" {
        return Ok(vec![Input::new(
            STREAM_NAME.into(),
            Content::Stream(files.named_stream()?),
        )]);
    }
    let path = RelPath::new(path)?;
    let found = match files.files_at(&path)? {
        Found::File(file) => {
            vec![(
                path.as_str().rsplit('/').next().unwrap_or_default().into(),
                file,
            )]
        }
        Found::Folder(found) => found,
    };
    for (path, file) in &found {
        refuse_link(path, file)?;
    }
    Ok(folder_inputs(found))
}

/// ytt takes no link among its inputs, even one that no template reads. The way to them may hold links.
fn refuse_link(path: &str, file: &File) -> Result<()> {
    let link = file
        .link_distance
        .and_then(|distance| path.rsplit('/').nth(distance));
    let Some(link) = link else {
        return Ok(());
    };
    Err(Diagnostic::new(format!(
        "ytt refuses the symbolic link `{link}`, by which it reaches `{}`",
        file.name
    ))
    .with_help("name the link's target in `paths` instead, or put a copy in its place"))
}

fn folder_inputs(found: Vec<(String, File)>) -> Vec<Input> {
    found
        .into_iter()
        .map(|(path, file)| Input::new(path, Content::File(file)))
        .collect()
}
