//! The input files: what each is taken for, by its name and by the file marks.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use base::{At, Diagnostic, Result, Source, bail};
use go::regexp::Regexp;
use stage::File;
use yaml::Spanned;

use crate::template::{Compiled, Dialect};

pub const PRIVATE: &str = "_ytt_lib/";

pub struct Input {
    /// In the one tree that all inputs share.
    pub path: String,
    pub content: Content,
    pub language: Language,
    pub is_template: bool,
    marked_for_output: Option<bool>,
    has_mark: Cell<bool>,
    compiled: RefCell<Vec<(Dialect, Rc<Compiled>)>>,
}

pub enum Content {
    File(File),
    Stream(Source),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Yaml,
    Text,
    Starlark,
    Data,
}

fn language_of(path: &str) -> Language {
    match path.rsplit_once('.').map(|(_, extension)| extension) {
        Some("yaml" | "yml") => Language::Yaml,
        Some("txt") => Language::Text,
        Some("star") => Language::Starlark,
        _ => Language::Data,
    }
}

impl Input {
    pub fn new(path: String, content: Content) -> Self {
        let language = language_of(&path);
        Self {
            path,
            content,
            language,
            is_template: true,
            marked_for_output: None,
            has_mark: Cell::new(false),
            compiled: RefCell::default(),
        }
    }

    /// Whether `load` takes it.
    pub fn is_module(&self) -> bool {
        let name = self.path.rsplit('/').next().unwrap_or_default();
        self.language == Language::Starlark
            || self.language != Language::Data
                && name.rsplit('.').nth(1) == Some("lib")
                && name.matches('.').count() > 1
    }

    pub fn is_for_output(&self) -> bool {
        self.marked_for_output.unwrap_or(
            matches!(self.language, Language::Yaml | Language::Text) && !self.is_module(),
        )
    }

    /// With its last slash.
    pub fn folder(&self) -> &str {
        &self.path[..self.path.rfind('/').map_or(0, |slash| slash + 1)]
    }

    /// Its path from a folder, unless it lies outside that or in a private library.
    pub fn path_from(&self, folder: &str) -> Option<&str> {
        self.path
            .strip_prefix(folder)
            .filter(|rest| !rest.starts_with(PRIVATE) && !rest.contains("/_ytt_lib/"))
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        match &self.content {
            Content::File(file) => Ok(file.bytes()?.into()),
            Content::Stream(source) => Ok(source.bytes().to_vec()),
        }
    }

    pub fn source(&self) -> Result<Source> {
        match &self.content {
            Content::File(file) => file
                .text()
                .inspect(|source| self.has_mark.set(source.mark().is_some())),
            Content::Stream(source) => Ok(source.clone()),
        }
    }

    /// If it was read as a template, and ytt would take its byte order mark for text.
    pub fn misread_warning(&self) -> Option<Diagnostic> {
        let message = || {
            format!(
                "ytt misreads `{}`, which starts with a byte order mark, so your controller will not deploy this",
                self.path
            )
        };
        self.has_mark
            .get()
            .then(|| Diagnostic::new(message()).with_help("save the file as UTF-8 without one"))
    }

    pub fn compiled(&self, dialect: Dialect) -> Result<Rc<Compiled>> {
        if let Some((_, compiled)) = self
            .compiled
            .borrow()
            .iter()
            .find(|(known, _)| *known == dialect)
        {
            return Ok(compiled.clone());
        }
        let compiled = Rc::new(match (self.language, self.is_template) {
            (Language::Yaml, true) => Compiled::yaml(&self.source()?, dialect)?,
            (Language::Yaml, false) => Compiled::plain_yaml(&self.source()?, dialect)?,
            (Language::Text, true) => Compiled::text(&self.source()?)?,
            (Language::Starlark, _) => Compiled::starlark(&self.source()?)?,
            (Language::Text | Language::Data, _) => Compiled::Plain(Vec::new()),
        });
        self.compiled.borrow_mut().push((dialect, compiled.clone()));
        Ok(compiled)
    }
}

/// Each is `PATH:KEY=VALUE`, where the path may hold `*` and `**/*`.
pub fn apply_marks(inputs: &mut Vec<Input>, marks: &[Spanned<String>]) -> Result<()> {
    let mut exclusive = Vec::new();
    marks
        .iter()
        .try_for_each(|mark| apply_mark(inputs, mark, &mut exclusive).at(&mark.span))?;
    if !exclusive.is_empty() {
        for input in inputs.iter_mut() {
            input.marked_for_output = Some(exclusive.contains(&input.path));
        }
    }
    Ok(())
}

fn apply_mark(inputs: &mut Vec<Input>, mark: &str, exclusive: &mut Vec<String>) -> Result<()> {
    let parts = mark
        .split_once(':')
        .and_then(|(path, setting)| Some((path, setting.split_once('=')?)));
    let (path, (key, value)) = parts.ok_or("a file mark must be PATH:KEY=VALUE")?;
    let quoted = |literal: &str| format!(r"\Q{literal}\E");
    let pieces: Vec<_> = path
        .split("**/*")
        .map(|piece| {
            piece
                .split('*')
                .map(quoted)
                .collect::<Vec<_>>()
                .join("[^/]+")
        })
        .collect();
    let pattern = Regexp::new(&format!("^{}$", pieces.join(".+")))?;
    let is_marked = |input: &Input| pattern.is_match(input.path.as_bytes());
    if !inputs.iter().any(is_marked) {
        bail!("the file mark's path `{path}` matches no file");
    } else if (key, value) == ("exclude", "true") {
        inputs.retain(|input| !is_marked(input));
    }
    for input in inputs.iter_mut().filter(|input| is_marked(input)) {
        match (key, value) {
            ("path", _) => (input.path, input.language) = (value.into(), language_of(value)),
            ("type", "yaml-template" | "yaml-plain") => {
                (input.language, input.is_template) = (Language::Yaml, value == "yaml-template")
            }
            ("type", "text-template" | "text-plain") => {
                (input.language, input.is_template) = (Language::Text, value == "text-template")
            }
            ("type", "starlark") => input.language = Language::Starlark,
            ("type", "data") => input.language = Language::Data,
            ("for-output", "true") => input.marked_for_output = Some(true),
            ("exclusive-for-output", "true") => exclusive.push(input.path.clone()),
            _ => bail!("unknown file mark `{key}={value}`"),
        }
    }
    Ok(())
}
