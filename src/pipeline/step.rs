//! One stage of a pipeline, with its values and the parts of the stream that it sees.

use base::{Origins, Result};
use stage::{Context, FileSet, Part, Role, Stage};

use super::ValuesSource;

const MARKER: &[u8] = b"---\n";

pub struct Step {
    pub name: &'static str,
    pub stage: Box<dyn Stage>,
    /// Resolved just before the step runs, since one may name the stream.
    pub values: Vec<ValuesSource>,
    /// `None` for the whole stream.
    pub roles: Option<&'static [Role]>,
}

impl Step {
    pub fn new(name: &'static str, stage: impl Stage + 'static) -> Self {
        Self {
            name,
            stage: Box::new(stage),
            values: Vec::new(),
            roles: None,
        }
    }

    pub fn helm(install: helm::Install, values: Vec<ValuesSource>) -> Self {
        Self {
            values,
            ..Self::new("helm", install)
        }
    }

    pub fn on(self, roles: &'static [Role]) -> Self {
        Self {
            roles: Some(roles),
            ..self
        }
    }

    /// What the stage makes of some parts takes the place of the first of them.
    pub fn run(&self, mut files: FileSet, cx: &Context) -> Result<FileSet> {
        let Some(roles) = self.roles else {
            return self.stage.run(files, cx);
        };
        let is_seen = |part: &Part| roles.contains(&part.role);
        let Some(place) = files.stream.iter().flatten().position(is_seen) else {
            return Ok(files);
        };
        let (seen, mut others): (Vec<_>, Vec<_>) =
            files.stream.take().into_iter().flatten().partition(is_seen);
        let role = seen[0].role;
        let mut files = self.stage.run(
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
                ..if place > 0 { marked(part) } else { part }
            }),
        );
        Ok(FileSet {
            stream: Some(others),
            ..files
        })
    }
}

fn marked(part: Part) -> Part {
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
