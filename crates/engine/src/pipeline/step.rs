//! One stage of a pipeline, with its values and the parts of the stream that it sees.

use std::sync::Arc;

use base::{Origins, Result};
use stage::{Context, FileSet, Part, Role, Stage, Tree, Values};

use crate::{ValuesSource, View};

const MARKER: &[u8] = b"---\n";

pub struct Step {
    pub name: &'static str,
    /// They are resolved just before the step runs, since one may name the stream.
    pub values: Vec<ValuesSource>,
    /// The first such step gets `--values` and `--set`.
    pub takes_values: bool,
    /// The first such step gets the values of `--data-value` and its kin.
    pub takes_data_values: bool,
    /// `None` for the whole stream.
    roles: Option<&'static [Role]>,
    load: Box<Load>,
}

type Load = dyn Fn(&View) -> Result<Loaded> + Send + Sync;

/// A stage, and where the content that it holds came from.
pub struct Loaded {
    pub stage: Arc<dyn Stage>,
    pub source: Option<String>,
    pub revision: Option<String>,
    /// What `list` shows in the place of the revision, such as a chart's name and version.
    pub version: Option<String>,
    /// Takes the place of the step's name, where only the fetched files tell which stage it is.
    pub name: Option<&'static str>,
    /// They go before the step's own.
    pub values: Vec<Values>,
    /// Whether the stage can take `--values` and `--set`, if its step may.
    pub takes_values: bool,
    /// If there is one, the stage runs on these files alone, and what it prints is added to the stream.
    pub root: Option<Tree>,
}

impl Step {
    pub fn new(name: &'static str, stage: impl Stage + 'static) -> Self {
        Self::boxed(name, Box::new(stage))
    }

    pub fn boxed(name: &'static str, stage: Box<dyn Stage>) -> Self {
        let stage: Arc<dyn Stage> = stage.into();
        Self::loading(name, move |_| Ok(Loaded::of(stage.clone())))
    }

    /// For a stage that is made of fetched content, such as a chart that many releases share.
    pub fn loading(
        name: &'static str,
        load: impl Fn(&View) -> Result<Loaded> + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            values: Vec::new(),
            takes_values: false,
            takes_data_values: false,
            roles: None,
            load: Box::new(load),
        }
    }

    pub fn with_values(self, values: Vec<ValuesSource>) -> Self {
        Self {
            values,
            takes_values: true,
            ..self
        }
    }

    /// Lets it see only these parts of the stream.
    pub fn on(self, roles: &'static [Role]) -> Self {
        Self {
            roles: Some(roles),
            ..self
        }
    }

    pub(super) fn load(&self, view: &View) -> Result<Loaded> {
        (self.load)(view)
    }

    /// What the stage makes of some parts takes the place of the first of them.
    pub(super) fn run(
        &self,
        stage: &dyn Stage,
        mut files: FileSet,
        cx: &Context,
    ) -> Result<FileSet> {
        let Some(roles) = self.roles else {
            return stage.run(files, cx);
        };
        let is_seen = |part: &Part| roles.contains(&part.role);
        let Some(place) = files.stream.iter().flatten().position(is_seen) else {
            return Ok(files);
        };
        let (seen, mut others): (Vec<_>, Vec<_>) =
            files.stream.take().into_iter().flatten().partition(is_seen);
        let role = seen[0].role;
        let mut files = stage.run(
            FileSet {
                stream: Some(seen),
                ..files
            },
            cx,
        )?;
        let made = files
            .stream
            .take()
            .into_iter()
            .flatten()
            .filter(|part| !part.text.is_empty());
        others.splice(
            place..place,
            made.map(|part| Part {
                role,
                ..if place > 0 { with_marker(part) } else { part }
            }),
        );
        Ok(FileSet {
            stream: Some(others),
            ..files
        })
    }
}

impl Loaded {
    pub fn of(stage: Arc<dyn Stage>) -> Self {
        Self {
            stage,
            source: None,
            revision: None,
            version: None,
            name: None,
            values: Vec::new(),
            takes_values: true,
            root: None,
        }
    }
}

/// Adds what a stage with a root of its own has printed.
pub(super) fn appended(mut files: FileSet, more: FileSet) -> FileSet {
    let stream = files.stream.get_or_insert_default();
    for part in more
        .stream
        .into_iter()
        .flatten()
        .filter(|part| !part.text.is_empty())
    {
        stream.push(if stream.is_empty() {
            part
        } else {
            with_marker(part)
        });
    }
    files
}

fn with_marker(part: Part) -> Part {
    if part.text.starts_with(b"---") {
        return part;
    }
    let mut origins = Origins::NONE;
    origins.append(MARKER.len(), part.origins);
    Part {
        role: part.role,
        text: [MARKER, &part.text].concat().into(),
        origins,
    }
}
