//! The `jinja` stage, on `minijinja`. Each template gives YAML documents.

mod filters;
mod templates;

use base::{At, Origin, Origins, Result, Source, bail, check_bytes};
use minijinja::value::Serde;
use minijinja::{OutputSpanKind, Value};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use stage::{Context, Entry, FileSet, RelPath, Stage, Tree};
use yaml::{Node, Spanned};

use templates::{STREAM, Templates};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Jinja {
    paths: Vec<Spanned<String>>,
    /// The pipeline reads it.
    #[serde(rename = "valuesFrom")]
    #[schemars(with = "yaml::Node")]
    _values_from: IgnoredAny,
}

impl Jinja {
    pub fn from_app(fields: &Node) -> Result<Self> {
        yaml::from_node(fields)
    }
}

impl Stage for Jinja {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let mut names = if self.paths.is_empty() {
            names_at(".", &files.root)?
        } else {
            Vec::new()
        };
        for path in &self.paths {
            names.extend(names_at(path, &files.root).at(&path.span)?);
        }
        let templates = Templates::new(
            &files,
            self.paths.iter().map(|path| path.value.clone()).collect(),
        );
        let app = json!({"name": cx.owner.name, "namespace": cx.owner.namespace});
        let variables = Value::from(Serde(json!({"values": cx.merged_values()?, "app": app})));
        let (mut text, mut origins) = (Vec::new(), Origins::NONE);
        for name in names {
            let _level = cx.budget.enter()?;
            let rendered = render(&name, &variables, &templates, cx)?;
            let documents = yaml::parse(&rendered)?;
            if let Some(other) = documents
                .iter()
                .map(|it| &it.root)
                .find(|root| !root.is_map() && !root.is_null())
            {
                return Err(other
                    .expected("an object")
                    .with_help("start the name of a file that is only included with `_`"));
            }
            if let Some(first) = documents.first() {
                text.extend(if first.marker.is_none() { "---\n" } else { "" }.bytes());
                origins.append(text.len(), rendered.origins().cloned().unwrap_or_default());
                text.extend(rendered.bytes());
                text.extend((!text.ends_with(b"\n")).then_some(b'\n'));
                check_bytes(text.len())?;
            }
        }
        Ok(files.with_output(text, origins))
    }

    fn paths(&self, _: &FileSet) -> Vec<&str> {
        stage::paths_or(&self.paths, ".")
    }
}

/// A file whatever its name, or a folder's `*.j2` files but for those whose names start with `_` or `.`.
fn names_at(path: &str, root: &Tree) -> Result<Vec<String>> {
    if path == STREAM {
        return Ok(vec![STREAM.into()]);
    }
    let path = RelPath::new(path)?;
    let skips = |inner: &str, is_folder: bool| {
        inner.rsplit('/').next().is_some_and(|name| {
            name.starts_with(['_', '.']) || !is_folder && !name.ends_with(".j2")
        })
    };
    let names = match root.entry(&path)? {
        Some(Entry::File(_)) => vec![path.clone()],
        Some(Entry::Folder) => root
            .walk(&path, &skips)?
            .iter()
            .map(|(name, _)| path.join(name))
            .collect::<Result<_>>()?,
        None => bail!("there is no file or folder `{}`", root.name_of(&path)),
    };
    if names.is_empty() {
        bail!("`{}` holds no `*.j2` file", root.name_of(&path));
    }
    Ok(names.iter().map(RelPath::to_string).collect())
}

fn render(name: &str, variables: &Value, templates: &Templates, cx: &Context) -> Result<Source> {
    let template = templates.environment.get_template(name);
    let rendered = template.and_then(|template| template.render_with_spans(variables.clone()));
    let (text, pieces) = rendered.map_err(|error| templates.explain(&error))?;
    let mut origins = Origins::NONE;
    for piece in pieces.iter().filter(|_| cx.recording) {
        let Some(span) = templates.span(piece.name(), piece.source_range()) else {
            continue;
        };
        let origin = if piece.kind() == OutputSpanKind::Raw {
            Origin::copied(span)
        } else {
            Origin::computed(span)
        };
        origins.push(piece.output_range().start, origin);
    }
    Ok(Source::generated(
        format!("{name} (rendered)"),
        text,
        origins,
    ))
}
