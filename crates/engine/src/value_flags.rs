//! The values that flags give, in the syntax and the order of Helm's flags and of ytt's.

use std::path::{Path, PathBuf};

use base::{At, Diagnostic, Result, Secrecy, Source, Span};
use stage::{Assignment, Key, Setting, Values};
use vfs::{FileSystem, RelPath};
use yaml::Preset;

use crate::pipeline::{SetSyntax, parse_set_as};

const MAX_KEYS: usize = 64;

/// Of two that set one value, the later in this list wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ValueFlag {
    SetJson,
    Set,
    SetString,
    SetFile,
    SetLiteral,
    DataValuesFile,
    DataValuesEnv,
    DataValuesEnvYaml,
    DataValue,
    DataValueYaml,
    DataValueFile,
}

impl ValueFlag {
    pub fn name(self) -> &'static str {
        match self {
            Self::SetJson => "--set-json",
            Self::Set => "--set",
            Self::SetString => "--set-string",
            Self::SetFile => "--set-file",
            Self::SetLiteral => "--set-literal",
            Self::DataValuesFile => "--data-values-file",
            Self::DataValuesEnv => "--data-values-env",
            Self::DataValuesEnvYaml => "--data-values-env-yaml",
            Self::DataValue => "--data-value",
            Self::DataValueYaml => "--data-value-yaml",
            Self::DataValueFile => "--data-value-file",
        }
    }

    /// Whether its values are for the first step that takes data values, whatever comes before that.
    pub(crate) fn gives_data_values(self) -> bool {
        self >= Self::DataValuesFile
    }

    /// Whether this argument has it read standard input.
    pub(crate) fn reads_stdin(self, argument: &str) -> bool {
        match self {
            Self::DataValuesFile => argument == "-",
            Self::SetFile | Self::DataValueFile => {
                argument.split(',').any(|part| part.ends_with("=-"))
            }
            _ => false,
        }
    }

    pub(crate) fn read(self, argument: &str, files: &FileSystem) -> Result<Vec<Values>> {
        let source = Source::of_flag(self.name(), argument.to_owned(), Secrecy::Public);
        let assignments = match self {
            Self::DataValuesFile => return files_at(Path::new(argument), files),
            Self::SetJson if argument.trim_start().starts_with('{') => {
                return json_map(source).map(|values| vec![values]);
            }
            Self::SetJson => parse_set_as(&source, SetSyntax::Json)?,
            Self::Set => parse_set_as(&source, SetSyntax::Typed)?,
            Self::SetString | Self::SetFile => parse_set_as(&source, SetSyntax::Strings)?,
            Self::SetLiteral => parse_set_as(&source, SetSyntax::Literal)?,
            Self::DataValuesEnv | Self::DataValuesEnvYaml => self.of_environment(&source)?,
            Self::DataValue | Self::DataValueYaml | Self::DataValueFile => {
                vec![self.data_value(&source, ".")?]
            }
        };
        let mut values = Vec::new();
        for mut assignment in assignments {
            if matches!(self, Self::SetFile | Self::DataValueFile) {
                match content(&assignment.value, files).at(&assignment.span)? {
                    Some(value) => assignment.value = value,
                    None => continue,
                }
            }
            values.push(Values::Assignment(assignment));
        }
        Ok(values)
    }

    /// `KEY=VALUE`, where nothing is escaped.
    fn data_value(self, source: &Source, separator: &str) -> Result<Assignment> {
        let text = String::from_utf8_lossy(source.bytes());
        let span = source.span(0..source.bytes().len());
        let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE").at(&span)?;
        refuse_library(key, &span)?;
        let name = |name: &str| match name.trim_end_matches('+') {
            "" => Err("a key is empty").at(&span),
            name => Ok(Key::Name(name.into())),
        };
        let path = key.split(separator).map(name).collect::<Result<Vec<_>>>()?;
        if path.len() > MAX_KEYS {
            return Err("the key has too many parts").at(&span);
        }
        let value = match self {
            Self::DataValueYaml | Self::DataValuesEnvYaml => {
                let yaml = Source::of_flag(self.name(), value.to_owned(), source.secrecy());
                match yaml::parse_first(&yaml)? {
                    Some(root) => Setting::Json(yaml::to_json(&root, &Preset::YTT)?),
                    None => Setting::Null,
                }
            }
            _ => Setting::Str(value.into()),
        };
        Ok(Assignment { path, value, span })
    }

    /// `PREFIX_a__b=c` sets `a.b`. People put passwords there, so no message quotes a value.
    fn of_environment(self, argument: &Source) -> Result<Vec<Assignment>> {
        let prefix = format!("{}_", String::from_utf8_lossy(argument.bytes()));
        let span = argument.span(0..argument.bytes().len());
        refuse_library(&prefix, &span)?;
        let mut variables: Vec<_> = std::env::vars_os().collect();
        variables.sort();
        let mut assignments = Vec::new();
        for (name, value) in &variables {
            let name = name.to_string_lossy();
            let Some(key) = name.strip_prefix(&prefix) else {
                continue;
            };
            let in_variable = |message: &str| format!("cannot use `{name}`: {message}");
            let value = value.to_str().ok_or_else(|| in_variable("it is not UTF-8"));
            let text = format!("{key}={}", value.at(&span)?);
            let source = Source::of_flag(self.name(), text, Secrecy::Secret);
            let assignment = self.data_value(&source, "__");
            let assignment = assignment.map_err(|error| in_variable(&error.message));
            let shown = Source::of_flag(self.name(), name.to_string(), Secrecy::Public);
            assignments.push(Assignment {
                span: shown.span(0..name.len()),
                ..assignment.at(&span)?
            });
        }
        Ok(assignments)
    }
}

fn refuse_library(key: &str, span: &Span) -> Result<()> {
    if !key.starts_with('@') || !key.contains(':') {
        return Ok(());
    }
    Err(
        Diagnostic::new("a flag cannot give values to a private library")
            .at(span.clone())
            .with_help("put them into a `@data/values` document with a `@library/ref`"),
    )
}

/// A JSON object is merged as a values file is.
fn json_map(source: Source) -> Result<Values> {
    let json: serde_json::Value = serde_json::from_slice(source.bytes())
        .map_err(|error| format!("this is not JSON: {error}"))
        .at(&source.span(0..source.bytes().len()))?;
    let yaml = yaml::to_yaml(&json, &Preset::KUBERNETES);
    Ok(Values::File(Source::of_flag(
        source.name(),
        yaml,
        Secrecy::Public,
    )))
}

/// A file, or as in ytt each file of a folder and the YAML files of its subfolders. The earlier side of a diff may
/// lack it.
fn files_at(path: &Path, files: &FileSystem) -> Result<Vec<Values>> {
    if files.is_new(path) {
        return Ok(Vec::new());
    } else if !files.is_folder(path) {
        return Ok(vec![Values::File(
            files.file(path, Secrecy::Public)?.text()?,
        )]);
    }
    let found = files.folder(path)?.sorted(&RelPath::default())?;
    found
        .iter()
        .filter(|(name, _)| {
            !name.contains('/') || name.ends_with(".yaml") || name.ends_with(".yml")
        })
        .map(|(_, file)| file.text().map(Values::File))
        .collect()
}

/// Puts the text of each file in the place of its name. `None` if the earlier side of a diff lacks one.
fn content(names: &Setting, files: &FileSystem) -> Result<Option<Setting>> {
    match names {
        Setting::Str(name) if !name.is_empty() => {
            let path = PathBuf::from(name);
            if files.is_new(&path) {
                return Ok(None);
            }
            let bytes = files.file(&path, Secrecy::Public)?.bytes()?;
            let text = String::from_utf8(bytes.into()).map_err(|_| {
                Diagnostic::new(format!("`{name}` is not UTF-8, which a value must be"))
                    .with_help("give the file in base64")
            })?;
            Ok(Some(Setting::Str(text)))
        }
        Setting::List(items) => {
            let items = items.iter().map(|item| content(item, files));
            Ok(items.collect::<Result<Option<_>>>()?.map(Setting::List))
        }
        other => Ok(Some(other.clone())),
    }
}
