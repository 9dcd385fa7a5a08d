//! Cuts the rendered files into documents, checks them, and prints them in install order:
//! `crds/`, then manifests, then hooks. The text of each is left as the template wrote it.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::MAIN_SEPARATOR;

use base::{Diagnostic, Origin, Origins, Result, Source, did_you_mean};
use go::glob::{self, Glob};
use go::unicode::{trim_end_by, trim_start_by};
use gotemplate::{Text, TextBuilder};
use serde::Deserialize;
use stage::{Context, Part, Role};

use crate::Install;
use crate::dialect::Dialect;
use crate::instance::Instance;
use crate::loose::{Fields, string, string_map};
use crate::values::check_yaml;

const HOOK_ANNOTATION: &str = "helm.sh/hook";
const HOOK_EVENTS: [&str; 8] = [
    "pre-install",
    "post-install",
    "pre-delete",
    "post-delete",
    "pre-upgrade",
    "post-upgrade",
    "pre-rollback",
    "post-rollback",
];

/// What is printed besides the manifests.
#[derive(Clone)]
pub struct Printed {
    pub crds: bool,
    pub hooks: bool,
    /// `None` leaves out all tests.
    pub tests: Option<Vec<TestFilter>>,
}

/// Where some filter does not exclude, only the tests that such a filter names stay.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct TestFilter {
    name: String,
    exclude: bool,
}

struct Document {
    file: Text,
    text: Text,
    kind: String,
    name: String,
    role: Role,
    /// Whether it is a hook of some event that is no test.
    runs_without_tests: bool,
}

impl Default for Printed {
    fn default() -> Self {
        Self {
            crds: true,
            hooks: true,
            tests: Some(Vec::new()),
        }
    }
}

impl Printed {
    fn has_hook(
        &self,
        Document {
            role,
            name,
            runs_without_tests,
            ..
        }: &Document,
        is_template: bool,
    ) -> bool {
        match (role, &self.tests) {
            // `helm template --skip-tests` drops a test even if it is a hook of an install too.
            (Role::Test, None) if is_template => false,
            _ if *runs_without_tests && self.hooks => true,
            (Role::Test, None) => false,
            (Role::Test, Some(filters)) => {
                let is_named = |exclude| {
                    filters
                        .iter()
                        .any(|filter| filter.exclude == exclude && filter.name == *name)
                };
                !is_named(true) && (is_named(false) || filters.iter().all(|filter| filter.exclude))
            }
            _ => self.hooks,
        }
    }
}

pub fn assemble(
    root: &Instance,
    rendered: BTreeMap<Text, Text>,
    install: &Install,
    dialect: &Dialect,
    cx: &Context,
) -> Result<Vec<Part>> {
    let printed = &install.printed;
    let mut templated = Vec::new();
    for (file, text) in rendered
        .iter()
        .filter(|(file, _)| !file.ends_with(b"NOTES.txt"))
    {
        for range in split(text, dialect) {
            templated.extend(classify(file, text.slice(range), dialect, cx)?);
        }
    }
    templated.sort_by_cached_key(|document| {
        let rank = dialect
            .install_order
            .iter()
            .position(|kind| *kind == document.kind);
        (rank.unwrap_or(usize::MAX), document.kind.clone())
    });
    let (manifests, hooks): (Vec<_>, Vec<_>) = templated
        .into_iter()
        .partition(|document| document.role == Role::Manifest);

    let crds = if printed.crds && dialect.tiller_version.is_none() {
        crds(root, cx.recording)?
    } else {
        Vec::new()
    };
    let to_part = |document| to_part(document, install.is_template);
    let mut documents: Vec<_> = crds.iter().chain(&manifests).collect();
    let mut parts: Vec<_> = documents.iter().copied().map(to_part).collect();
    if install.is_template {
        trim_last(&mut parts);
    }
    let is_printed = |hook: &&Document| printed.has_hook(hook, install.is_template);
    let hooks: Vec<_> = hooks.iter().filter(is_printed).collect();
    if install.show_only.is_empty() {
        parts.extend(hooks.into_iter().map(to_part));
        return Ok(parts);
    }
    // This drops the line feed that stands for no manifest.
    parts.truncate(documents.len());
    parts.extend(hooks.iter().copied().map(to_part));
    documents.extend(hooks);
    // Helm cuts its own output apart again, and only the last document has no marker after it.
    let recut = |place: usize| {
        let Part { text, .. } = &parts[place];
        let is_whole = place + 1 == parts.len() && dialect.keeps_trailing_space;
        let text = if is_whole {
            &text[..]
        } else {
            text.trim_ascii_end()
        };
        Part {
            text: [text, b"\n"].concat().into(),
            ..parts[place].clone()
        }
    };
    let places = shown(&documents, &install.show_only)?;
    Ok(places.into_iter().map(recut).collect())
}

/// Helm's `--show-only`: the places of the documents of each pattern in turn. One that several patterns match comes once.
fn shown(all: &[&Document], patterns: &[String]) -> Result<Vec<usize>> {
    let in_chart = |document: &&Document| {
        let file = document.file.to_string();
        file.split_once('/').unwrap_or_default().1.to_owned()
    };
    let paths: Vec<_> = all.iter().map(in_chart).collect();
    let mut is_taken = vec![false; all.len()];
    let mut chosen = Vec::new();
    for pattern in patterns {
        let glob = Glob::new(
            &pattern.replace(MAIN_SEPARATOR, "/"),
            glob::Dialect::Standard,
        );
        let matches = |path: &String| glob.as_ref().is_some_and(|glob| glob.matches(path));
        if !paths.iter().any(matches) {
            let message =
                format!("`--show-only {pattern}` matches no template that prints anything");
            return Err(Diagnostic::new(message)
                .with_optional_help(did_you_mean(pattern, &paths))
                .with_help("write the path from the chart's top, as in `templates/service.yaml`"));
        }
        for (place, path) in paths.iter().enumerate() {
            if matches(path) && !std::mem::replace(&mut is_taken[place], true) {
                chosen.push(place);
            }
        }
    }
    Ok(chosen)
}

/// `helm template` trims what stands before the hooks, and ends it with one line feed even if it is empty.
fn trim_last(parts: &mut Vec<Part>) {
    let last = parts.pop().unwrap_or(Part {
        role: Role::Manifest,
        text: Default::default(),
        origins: Origins::NONE,
    });
    let text = [trim_end_by(&last.text, char::is_whitespace), b"\n"].concat();
    parts.push(Part {
        text: text.into(),
        ..last
    });
}

/// The files of each `crds/`, with their paths from the top chart's name.
pub(crate) fn crd_files(root: &Instance) -> Result<Vec<(String, Source)>> {
    let mut files = Vec::new();
    root.visit("", &mut |instance, chart_path| {
        for (path, file) in &instance.chart.files {
            let extension = go::path::extension(path.as_bytes()).to_ascii_lowercase();
            if path.starts_with("crds/") && matches!(&extension[..], b".yaml" | b".yml" | b".json")
            {
                files.push((
                    format!("{chart_path}/{path}"),
                    crate::chart::read_loosely(file)?,
                ));
            }
        }
        Ok(())
    })?;
    Ok(files)
}

fn crds(root: &Instance, recording: bool) -> Result<Vec<Document>> {
    let document = |(path, source): (String, Source)| {
        let mut text = Text::from(&source.bytes()[..]);
        if recording {
            text = text.or_origin(Origin::copied(source.span(0..source.bytes().len())));
        }
        Document {
            file: path.into(),
            text,
            kind: String::new(),
            name: String::new(),
            role: Role::Crd,
            runs_without_tests: false,
        }
    };
    Ok(crd_files(root)?.into_iter().map(document).collect())
}

/// Helm cuts at any line that starts with `---`, even in a block scalar, and takes the white space
/// on both sides with it. So the second of two markers in a row is not seen, and stays.
fn split(text: &[u8], dialect: &Dialect) -> Vec<Range<usize>> {
    let after_space = |at: usize| text.len() - text[at..].trim_ascii_start().len();
    let after_any_space =
        |at: usize, end: usize| end - trim_start_by(&text[at..end], char::is_whitespace).len();
    let mut start = after_any_space(0, text.len());
    if text[start..].starts_with(b"---") {
        start = after_space(start + 3);
    }
    let mut pieces = Vec::new();
    while let Some(length) = memchr::memmem::find(&text[start..], b"\n---") {
        pieces.push(start..start + text[start..start + length].trim_ascii_end().len());
        start = after_space(start + length + 4);
    }
    let last = if dialect.keeps_trailing_space {
        &text[start..]
    } else {
        trim_end_by(&text[start..], char::is_whitespace)
    };
    pieces.push(start..start + last.len());
    pieces
        .into_iter()
        .map(|piece| after_any_space(piece.start, piece.end)..piece.end)
        .filter(|piece| !piece.is_empty())
        .collect()
}

/// `None` for a hook of an unknown event, which Helm drops.
fn classify(file: &Text, text: Text, dialect: &Dialect, cx: &Context) -> Result<Option<Document>> {
    let source = Source::generated(
        format!("{file} (rendered)"),
        text.to_vec(),
        text.origins().clone(),
    );
    let root = yaml::parse_first(&source)?;
    if let Some(other) = root
        .as_ref()
        .filter(|root| !root.is_map() && !root.is_null())
    {
        return Err(other
            .expected("a Kubernetes object")
            .with_help("text that is not a manifest belongs in a comment, or in a file whose name starts with `_`"));
    }
    root.iter().try_for_each(check_yaml)?;
    let fields = Fields::of(&root)?;
    let metadata = Fields::of(fields.get("metadata"))?;
    let name = string(fields.get("apiVersion")).and(string(metadata.get("name")))?;
    let annotations = metadata
        .get("annotations")
        .map(string_map)
        .transpose()?
        .unwrap_or_default();

    let mut role = Role::Manifest;
    let mut runs_without_tests = false;
    for event in annotations
        .get(HOOK_ANNOTATION)
        .iter()
        .flat_map(|events| events.split(','))
    {
        let event = event.trim().to_lowercase();
        if dialect.test_events.contains(&&*event) {
            role = Role::Test;
        } else if !HOOK_EVENTS.contains(&&*event) && !dialect.own_hook_events.contains(&&*event) {
            cx.warn(Diagnostic::new(format!(
                "a document of `{file}` is left out, as Helm knows no hook `{event}`"
            )));
            return Ok(None);
        } else {
            runs_without_tests = true;
            if role == Role::Manifest {
                role = Role::Hook;
            }
        }
    }
    Ok(Some(Document {
        file: file.clone(),
        kind: string(fields.get("kind"))?,
        name,
        text,
        role,
        runs_without_tests,
    }))
}

/// An install hands each document to its post-renderer as it is, with the blank lines at the end of a `|+` scalar.
fn to_part(document: &Document, is_template: bool) -> Part {
    let Document {
        file, text, role, ..
    } = document;
    let mut out = TextBuilder {
        bytes: Vec::with_capacity(text.len() + file.len() + 16),
        origins: Origins::NONE,
    };
    out.bytes
        .extend([b"---\n# Source: ", &**file, b"\n"].concat());
    out.push_part(text, 0..text.len());
    if is_template || !text.ends_with(b"\n") {
        out.bytes.push(b'\n');
    }
    Part {
        role: *role,
        text: out.bytes.into(),
        origins: out.origins,
    }
}
