//! `--source`: folders that stand for what Apps and Flux sources would fetch.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use base::{Diagnostic, Result, bail, did_you_mean, locked};
use stage::{Entry, File, RelPath};

#[derive(Clone, Default)]
pub struct Sources {
    /// By the name of the App or the source. The folder under `None` serves the others.
    folders: BTreeMap<Option<String>, PathBuf>,
    /// The names that were asked about.
    asked: Arc<Mutex<BTreeSet<String>>>,
}

impl Sources {
    /// Each is `DIR` or `NAME=DIR`. A folder with a `=` in its name is written `./a=b`.
    pub fn new(given: &[PathBuf]) -> Result<Self> {
        let mut folders = BTreeMap::new();
        for source in given {
            let (name, folder) = Self::split(source);
            if let Some(earlier) = folders.insert(name, folder) {
                bail!(
                    "`--source {}` stands for the same content as `{}`",
                    source.display(),
                    earlier.display()
                );
            }
        }
        Ok(Self {
            folders,
            ..Self::default()
        })
    }

    pub fn split(source: &Path) -> (Option<String>, PathBuf) {
        let named = source
            .to_str()
            .and_then(|text| text.split_once('='))
            .filter(|(name, _)| !name.contains(['/', '\\']));
        named.map_or((None, source.into()), |(name, folder)| {
            (Some(name.to_owned()), folder.into())
        })
    }

    pub fn only(folder: PathBuf) -> Self {
        Self {
            folders: [(None, folder)].into(),
            ..Self::default()
        }
    }

    pub fn named_only(&self) -> Self {
        Self {
            folders: self
                .folders
                .clone()
                .into_iter()
                .filter(|(name, _)| name.is_some())
                .collect(),
            ..self.clone()
        }
    }

    pub fn folder_for(&self, name: &str) -> Option<&Path> {
        if !self.folders.is_empty() {
            locked(&self.asked).insert(name.into());
        }
        self.folders
            .get(&Some(name.to_owned()))
            .or(self.folders.get(&None))
            .map(PathBuf::as_path)
    }

    /// The file in the folder for `name` that is named like the last segment of `url`.
    pub fn archive(&self, files: &vfs::FileSystem, name: &str, url: &str) -> Option<Result<File>> {
        let segment = url
            .split(['?', '#'])
            .next()
            .and_then(|path| path.rsplit('/').next())
            .unwrap_or(url);
        let read = |folder| {
            let (tree, path) = (files.folder(folder)?, RelPath::new(segment)?);
            let Some(Entry::File(file)) = tree.entry(&path)? else {
                bail!("there is no file `{}`", tree.name_of(&path))
            };
            Ok(file)
        };
        self.folder_for(name).map(read)
    }

    /// With a misspelt name, other content is rendered than the user meant. `names` are those of the objects.
    pub fn check_names<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
        holders: &str,
    ) -> Result<()> {
        let mut known = locked(&self.asked).clone();
        known.extend(names.map(str::to_owned));
        match self
            .folders
            .keys()
            .flatten()
            .find(|name| !known.contains(*name))
        {
            Some(name) => Err(Diagnostic::new(format!(
                "`--source` names `{name}`, but no {holders} has that name"
            ))
            .with_optional_help(did_you_mean(name, &known))),
            None => Ok(()),
        }
    }
}
