//! One state of the user's files, and what all renders of that state share.

use std::sync::Arc;

use base::{Result, Secrecy, Source};
use sources::Resolver;
use stage::{ClusterFacts, Values};
use vfs::FileSystem;

use crate::inputs::Files;
use crate::{Config, Session};

/// The disk, or a revision that it is compared with.
pub(crate) struct Side {
    pub session: Arc<Session>,
    pub purpose: Purpose,
    pub files: FileSystem,
    pub resolver: Resolver,
    /// The namespace of objects that name none.
    pub namespace: String,
    pub facts: ClusterFacts,
    /// The values of the flags, in Helm's order.
    pub values: Vec<Values>,
    /// From this place on, they are data values.
    pub first_data_value: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Alone,
    /// The later side of a comparison with a revision.
    Head,
    Base,
}

impl Side {
    /// Gives the input files too, since some of them may hold values.
    pub fn open(
        session: &Arc<Session>,
        files: FileSystem,
        purpose: Purpose,
    ) -> Result<(Arc<Self>, Files)> {
        let config = &session.config;
        let fetcher = session.fetcher(&files)?;
        let facts = session.facts(&files)?;
        let mut input_files = Files::read(session, &files);
        let (values, first_data_value) =
            flag_values(config, &files, std::mem::take(&mut input_files.values))?;
        let inputs = if config.remote {
            Vec::new()
        } else {
            config.paths_in_checkout()
        };
        let resolver = Resolver::new(files.clone(), inputs, session.overrides()?, fetcher);
        let side = Self {
            session: session.clone(),
            purpose,
            files,
            resolver,
            namespace: session.namespace()?,
            facts,
            values,
            first_data_value,
        };
        Ok((Arc::new(side), input_files))
    }

    /// Whether an object that reads the same renders the same on both.
    pub fn has_settings_of(&self, other: &Self) -> bool {
        let is_same = |pair: (&Values, &Values)| match pair {
            (Values::File(own), Values::File(other)) => own.bytes() == other.bytes(),
            (Values::Assignment(own), Values::Assignment(other)) => {
                (&own.path, &own.value) == (&other.path, &other.value)
            }
            (own, other) => std::mem::discriminant(own) == std::mem::discriminant(other),
        };
        self.facts == other.facts
            && Arc::ptr_eq(&self.resolver.fetcher, &other.resolver.fetcher)
            && self.first_data_value == other.first_data_value
            && self.values.len() == other.values.len()
            && self.values.iter().zip(&other.values).all(is_same)
    }
}

/// Also gives the place at which the data values begin.
fn flag_values(
    config: &Config,
    files: &FileSystem,
    of_input_files: Vec<Source>,
) -> Result<(Vec<Values>, usize)> {
    let mut values: Vec<_> = of_input_files.into_iter().map(Values::File).collect();
    for path in config.values.iter().filter(|path| !files.is_new(path)) {
        values.push(Values::File(files.file(path, Secrecy::Public)?.text()?));
    }
    let mut first_data_value = values.len();
    for (flag, argument) in &config.value_flags {
        values.extend(flag.read(argument, files)?);
        if !flag.gives_data_values() {
            first_data_value = values.len();
        }
    }
    Ok((values, first_data_value))
}
