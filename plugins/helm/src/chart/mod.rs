//! A chart as it is stored. It never changes once loaded, and may be shared between threads.

mod archive;
mod ignore;
mod metadata;
mod needed;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use base::{Diagnostic, Result, Source, bail};
use bytes::Bytes;
use gotemplate::Template;
use stage::{Entry, File, RelPath, Tree};
use yaml::Document;

use archive::Allowance;
use ignore::Rules;
pub use metadata::{Dependency, Metadata};
pub use needed::Needed;

const MAX_FILE_BYTES: u64 = 5 << 20;
const MAX_SUBCHART_DEPTH: usize = 50;

pub struct Chart {
    pub(crate) metadata: Metadata,
    values_file: Option<File>,
    locked: Option<Vec<Dependency>>,
    pub(crate) values: Vec<Document>,
    pub(crate) schema: Option<File>,
    pub(crate) templates: Vec<TemplateFile>,
    /// What `.Files` holds, `crds/` included, in the order in which it is stored.
    pub(crate) files: Vec<(String, File)>,
    pub(crate) subcharts: Vec<Arc<Chart>>,
}

/// Read and parsed when first needed, which for a disabled subchart is never.
pub struct TemplateFile {
    /// From the chart's top: `templates/a.yaml`.
    pub path: String,
    file: File,
    parsed: OnceLock<Result<(Template, Source)>>,
}

fn check_sizes(files: &[(String, File)]) -> Result<()> {
    match files.iter().find(|(_, file)| file.size() > MAX_FILE_BYTES) {
        None => Ok(()),
        Some((_, file)) => {
            let message = format!(
                "`{}` has more than {} MiB, which Helm refuses in a chart",
                file.name,
                MAX_FILE_BYTES >> 20
            );
            Err(Diagnostic::new(message).with_help("split the file, or name it in `.helmignore`"))
        }
    }
}

impl Chart {
    /// A folder, or an archive.
    pub fn open(root: &Tree, path: &RelPath) -> Result<Self> {
        let (name, mut allowance) = (root.name_of(path), Allowance::default());
        let files = match root.entry(path)? {
            None => bail!("there is no chart at `{name}`"),
            Some(Entry::File(archive)) => archive::unpack(&archive, &mut allowance)?,
            Some(Entry::Folder) if root.entry(&path.join("Chart.yaml")?)?.is_none() => Vec::new(),
            Some(Entry::Folder) => {
                let rules = match root.entry(&path.join(".helmignore")?)? {
                    Some(Entry::File(file)) => Rules::parse(&read_loosely(&file)?)?,
                    _ => Rules::default(),
                };
                let files = root.walk(path, &|path, is_folder| rules.ignores(path, is_folder))?;
                check_sizes(&files)?;
                files
            }
        };
        Self::at_top(&name, files, allowance)
    }

    pub fn of_archive(archive: &File) -> Result<Self> {
        let mut allowance = Allowance::default();
        Self::at_top(
            &archive.name,
            archive::unpack(archive, &mut allowance)?,
            allowance,
        )
    }

    /// The files of an archive, as `helm pull --untar` writes them.
    pub fn unpack(archive: &File) -> Result<Tree> {
        let mut tree = Tree::default();
        for (path, file) in archive::unpack(archive, &mut Allowance::default())? {
            tree.insert(RelPath::new(&path)?, file);
        }
        Ok(tree)
    }

    /// The paths count from the chart's top.
    pub fn of_files(name: &str, files: Vec<(String, File)>) -> Result<Self> {
        Self::at_top(name, files, Allowance::default())
    }

    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub(crate) fn first_values(&self, documents: usize) -> &[Document] {
        self.values.get(..documents).unwrap_or(&self.values)
    }

    /// Of a library, only the partials count.
    pub(crate) fn templates_to_run(&self) -> impl Iterator<Item = &TemplateFile> {
        self.templates
            .iter()
            .filter(|file| file.is_partial() || !self.metadata.is_library())
    }

    pub fn version(&self) -> &str {
        &self.metadata.version
    }

    /// Its values.yaml, or one of the files that templates can read.
    pub fn file(&self, path: &str) -> Option<&File> {
        let other = || {
            self.files
                .iter()
                .find(|(found, _)| found == path)
                .map(|(_, file)| file)
        };
        if path == "values.yaml" {
            self.values_file.as_ref()
        } else {
            other()
        }
    }

    fn at_top(name: &str, files: Vec<(String, File)>, mut allowance: Allowance) -> Result<Self> {
        let chart = Self::from_files(name, files, &mut allowance, 0)?;
        match chart.metadata.api_version.as_str() {
            "v1" | "v2" => Ok(chart),
            other => Err(chart.metadata.error(
                "apiVersion",
                format!("a chart's apiVersion must be v1 or v2, not `{other}`"),
            )),
        }
    }

    fn from_files(
        name: &str,
        files: Vec<(String, File)>,
        allowance: &mut Allowance,
        depth: usize,
    ) -> Result<Self> {
        if depth > MAX_SUBCHART_DEPTH {
            bail!("subcharts nest more than {MAX_SUBCHART_DEPTH} deep in `{name}`");
        }
        let named = |wanted: &str| {
            files
                .iter()
                .rev()
                .find(|(path, _)| path == wanted)
                .map(|(_, file)| file)
        };
        let Some(description) = named("Chart.yaml") else {
            let help = "a chart is a folder or a .tgz with a Chart.yaml at its top";
            return Err(Diagnostic::new(format!("`{name}` has no Chart.yaml")).with_help(help));
        };
        let metadata = Metadata::read(description, named("requirements.yaml"))?;
        let values_file = named("values.yaml").cloned();
        let lock = named("Chart.lock").or(named("requirements.lock"));
        let locked = lock.map(needed::read_lock).transpose()?;
        let values = values_file.as_ref().map_or(Ok(Vec::new()), |file| {
            crate::values::parse_file(&file.text()?)
        })?;
        let schema = named("values.schema.json").cloned();
        let mut chart = Self {
            metadata,
            values_file,
            locked,
            values,
            schema,
            templates: Vec::new(),
            files: Vec::new(),
            subcharts: Vec::new(),
        };
        let mut nested: BTreeMap<String, Vec<(String, File)>> = BTreeMap::new();
        for (path, file) in files {
            match path.as_str() {
                "Chart.yaml" | "Chart.lock" | "values.yaml" | "values.schema.json" => {}
                "requirements.yaml" | "requirements.lock" if chart.metadata.api_version != "v1" => {
                }
                _ if path.starts_with("templates/") => chart.templates.push(TemplateFile {
                    path,
                    file,
                    parsed: OnceLock::new(),
                }),
                _ if let Some(inner) = path
                    .strip_prefix("charts/")
                    .filter(|inner| !inner.ends_with(".prov")) =>
                {
                    let (subchart, rest) = inner.split_once('/').unwrap_or((inner, ""));
                    nested
                        .entry(subchart.to_owned())
                        .or_default()
                        .push((rest.to_owned(), file));
                }
                _ => chart.files.push((path, file)),
            }
        }
        for (subchart, mut files) in nested
            .into_iter()
            .filter(|(subchart, _)| !subchart.starts_with(['_', '.']))
        {
            if subchart.ends_with(".tgz") {
                files = archive::unpack(&files[0].1, allowance)?;
            }
            let name = format!("{name}/charts/{subchart}");
            chart
                .subcharts
                .push(Self::from_files(&name, files, allowance, depth + 1)?.into());
        }
        Ok(chart)
    }

    /// Helm asks this of the top chart only.
    pub(crate) fn check_installable(&self) -> Result<()> {
        if self.metadata.is_library() {
            return Err(self
                .metadata
                .error("type", "a library chart cannot be rendered by itself"));
        }
        let is_present = |dependency: &&Dependency| {
            self.subcharts
                .iter()
                .any(|chart| chart.metadata.name == dependency.name)
        };
        let missing: Vec<_> = self
            .metadata
            .dependencies
            .iter()
            .flatten()
            .filter(|dependency| !is_present(dependency))
            .collect();
        let Some(first) = missing.first() else {
            return Ok(());
        };
        let names = missing
            .iter()
            .map(|dependency| dependency.name.as_str())
            .collect::<Vec<_>>()
            .join(", ");
        Err(
            Diagnostic::new(format!("dependencies are missing from `charts/`: {names}"))
                .at(first.span.clone())
                .with_help("`helm dependency build` puts them there"),
        )
    }
}

impl TemplateFile {
    pub fn is_partial(&self) -> bool {
        go::path::base(self.path.as_bytes()).starts_with(b"_")
    }

    pub fn parsed(&self) -> Result<&Template> {
        let parse = |source| {
            Ok((
                Template::parse(&source, crate::functions::library())?,
                source,
            ))
        };
        let parsed = self
            .parsed
            .get_or_init(|| read_loosely(&self.file).and_then(parse));
        parsed
            .as_ref()
            .map(|(template, _)| template)
            .map_err(Clone::clone)
    }

    /// `None` unless it has been parsed.
    pub fn source(&self) -> Option<&Source> {
        self.parsed.get()?.as_ref().ok().map(|(_, source)| source)
    }
}

/// Helm drops the byte order mark of every file in a chart.
pub fn read_bytes(file: &File) -> Result<Bytes> {
    let bytes = file.bytes()?;
    Ok(bytes.slice_ref(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)))
}

/// Text that Go takes as bytes, so a Latin-1 letter in a comment must not be an error.
pub fn read_loosely(file: &File) -> Result<Source> {
    file.text()
        .or_else(|_| Ok(Source::new(&file.name, read_bytes(file)?, file.secrecy)))
}
