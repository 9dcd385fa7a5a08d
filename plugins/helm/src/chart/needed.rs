//! The dependencies that a chart's folder lacks, for a caller that can fetch them.

use std::sync::Arc;

use base::{Result, Span};

use super::{Chart, Dependency};
use crate::loose::{Fields, list};

pub struct Needed {
    pub name: String,
    /// A range.
    pub version: String,
    pub repository: String,
    pub span: Span,
}

impl Chart {
    /// As its lock file lists them, if it has one.
    pub fn needed(&self) -> Result<Vec<Needed>> {
        let listed = match &self.lock {
            Some(lock) => list(
                Fields::of(&yaml::parse_first(&lock.text()?)?)?.get("dependencies"),
                Dependency::read,
            )?,
            None => self.metadata.dependencies.clone().unwrap_or_default(),
        };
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
        Ok(listed.into_iter().filter(is_absent).map(needed).collect())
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
