//! `--source`: folders that stand for what Apps would fetch.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::{Diagnostic, Result, bail, did_you_mean};

#[derive(Default)]
pub struct Sources {
    /// By the App's name. The folder under `None` serves the others.
    folders: BTreeMap<Option<String>, PathBuf>,
}

impl Sources {
    /// Each is `DIR` or `NAME=DIR`. A folder with a `=` in its name is written `./a=b`.
    pub fn new(given: &[PathBuf]) -> Result<Self> {
        let mut folders = BTreeMap::new();
        for source in given {
            let (name, folder) = Self::split(source);
            if let Some(earlier) = folders.insert(name, folder) {
                bail!("`--source {}` stands for the same content as `{}`", source.display(), earlier.display());
            }
        }
        Ok(Self { folders })
    }

    pub fn split(source: &Path) -> (Option<String>, PathBuf) {
        let named =
            source.to_str().and_then(|text| text.split_once('=')).filter(|(name, _)| !name.contains(['/', '\\']));
        named.map_or((None, source.into()), |(name, folder)| (Some(name.to_owned()), folder.into()))
    }

    pub fn only(folder: PathBuf) -> Self {
        Self { folders: [(None, folder)].into() }
    }

    pub fn named_only(&self) -> Self {
        Self { folders: self.folders.clone().into_iter().filter(|(name, _)| name.is_some()).collect() }
    }

    pub fn folder_for(&self, name: &str) -> Option<&Path> {
        self.folders.get(&Some(name.to_owned())).or(self.folders.get(&None)).map(PathBuf::as_path)
    }

    /// With a misspelt name, the App would be rendered from other content than the user meant.
    pub fn check_names(&self, names: &[String]) -> Result<()> {
        match self.folders.keys().flatten().find(|name| !names.contains(name)) {
            Some(name) => Err(Diagnostic::new(format!("`--source` names `{name}`, but no App has that name"))
                .with_optional_help(did_you_mean(name, names))),
            None => Ok(()),
        }
    }
}
