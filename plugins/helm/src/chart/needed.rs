//! The dependencies that a chart's folder lacks, for a caller that can fetch them.

use std::sync::Arc;

use base::{Result, Span};
use stage::File;

use super::{Chart, Dependency};
use crate::loose::{Fields, list};

pub struct Needed {
    pub name: String,
    /// A range.
    pub version: String,
    pub repository: String,
    pub span: Span,
}

/// Helm reads a chart's lock file, and refuses a malformed one, even if it fetches nothing.
pub(super) fn read_lock(file: &File) -> Result<Vec<Dependency>> {
    let root = yaml::parse_first(&file.text()?)?;
    list(Fields::of(&root)?.get("dependencies"), Dependency::read)
}

impl Chart {
    /// As its lock file lists them, if it has one.
    pub fn needed(&self) -> Vec<Needed> {
        let listed = self.locked.as_ref().or(self.metadata.dependencies.as_ref());
        let listed = listed.cloned().unwrap_or_default();
        let is_absent = |wanted: &Dependency| {
            self.subcharts
                .iter()
                .all(|chart| chart.name() != wanted.name)
        };
        let needed = |Dependency {
                          name,
                          version,
                          repository,
                          span,
                          ..
                      }| Needed {
            name,
            version,
            repository,
            span,
        };
        listed.into_iter().filter(is_absent).map(needed).collect()
    }

    /// Two aliases of one chart need it once.
    pub fn add_subchart(&mut self, subchart: Arc<Chart>) {
        if !self
            .subcharts
            .iter()
            .any(|own| (own.name(), own.version()) == (subchart.name(), subchart.version()))
        {
            self.subcharts.push(subchart);
        }
    }
}
