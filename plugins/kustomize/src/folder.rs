//! A kustomization's folder, and what it may read from there.

use std::sync::Arc;

use base::{At, Diagnostic, Result, Secrecy, Source, bail};
use serde::de::DeserializeOwned;
use stage::{Context, Entry, File, RelPath, Tree};
use yaml::{Matching, Node};

use crate::flux::Decrypt;
use crate::kustomization::{Kustomization, Text};
use crate::remote::{self, Repository};
use crate::{aliases, node};

pub const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

#[derive(Clone)]
pub struct Folder {
    pub tree: Tree,
    /// It holds no link.
    pub path: RelPath,
    /// That of its kustomization.
    pub file_name: &'static str,
    restricts_loads: bool,
    /// How the user lifts that restriction.
    pub help_for_loads: &'static str,
    /// Why this build renders no charts.
    pub chart_refusal: Option<Arc<Diagnostic>>,
    /// Set in a build of Flux's, which decrypts some files.
    pub flux: Option<Arc<Decrypt>>,
    /// The kustomizations of this tree that led here, and itself.
    trail: Vec<RelPath>,
    /// The remote bases that led here.
    remotes: Vec<String>,
}

pub enum Found {
    File(File),
    Folder(Folder),
}

impl Folder {
    /// For a kustomization that stands in the App.
    pub fn root(tree: Tree, restricts_loads: bool) -> Self {
        let (path, trail, remotes) = Default::default();
        Self {
            tree,
            path,
            file_name: FILE_NAMES[0],
            restricts_loads,
            help_for_loads: "set `loadRestrictor: LoadRestrictionsNone`",
            chart_refusal: None,
            flux: None,
            trail,
            remotes,
        }
    }

    pub fn start_at(&self, path: &str) -> Result<Self> {
        let path = RelPath::new(path)?;
        match self.tree.entry(&path)? {
            Some(Entry::Folder) => self.enter(&path),
            Some(Entry::File(file)) => bail!(
                "`{}` is a file; name the folder that holds the kustomization",
                file.name
            ),
            None => bail!("there is no folder `{}`", self.tree.name_of(&path)),
        }
    }

    pub fn name(&self) -> String {
        self.tree.name_of(&self.path)
    }

    pub fn with_kustomization(mut self) -> Result<(Self, Kustomization)> {
        let file = self
            .kustomization_file()?
            .ok_or_else(|| format!("`{}` holds no `kustomization.yaml`", self.name()))?;
        let kustomization = Kustomization::read(&first_document(&yaml_text(&file)?)?)?;
        if kustomization.is_empty() {
            bail!("`{}` is empty", file.name);
        }
        Ok((self, kustomization))
    }

    pub fn kustomization_file(&mut self) -> Result<Option<File>> {
        let mut found = None;
        for name in FILE_NAMES {
            if let Some(Entry::File(file)) = self.tree.entry(&self.path.join(name)?)? {
                if found.replace(file).is_some() {
                    bail!(
                        "`{}` holds more than one kustomization: `{}` and `{name}`",
                        self.name(),
                        self.file_name
                    );
                }
                self.file_name = name;
            }
        }
        Ok(found)
    }

    /// An entry of `resources` or `components`.
    pub fn find(&self, entry: &str, cx: &Context) -> Result<Found> {
        let repository = Repository::parse(entry);
        if remote::is_url(entry)
            && repository
                .as_ref()
                .is_none_or(|repository| !repository.is_certain)
        {
            match (remote::download(entry, cx), &repository) {
                (Ok(file), _) if repository.is_none() || !remote::is_web_page(&file)? => {
                    return Ok(Found::File(file));
                }
                (Err(error), None) => return Err(error),
                (Err(error), Some(repository)) => {
                    return self.enter_remote(entry, repository, cx).or(Err(error));
                }
                (Ok(_), _) => {}
            }
        }
        // `app@v1/cm.yaml` looks like the address of a repository too.
        let is_file = || {
            matches!(
                self.join(entry).and_then(|path| self.tree.entry(&path)),
                Ok(Some(Entry::File(_)))
            )
        };
        if let Some(repository) = repository.filter(|_| !is_file()) {
            return self.enter_remote(entry, &repository, cx);
        }
        let path = self.join(entry)?;
        match self.tree.entry(&path)? {
            Some(Entry::File(file)) => self.check_allowed(&path, file).map(Found::File),
            Some(Entry::Folder) => self.enter(&path).map(Found::Folder),
            None => bail!("there is no file or folder `{}`", self.tree.name_of(&path)),
        }
    }

    pub fn file(&self, name: &str, cx: &Context) -> Result<File> {
        if remote::is_url(name) {
            return remote::download(name, cx);
        }
        let path = self.join(name)?;
        match self.tree.entry(&path)? {
            Some(Entry::File(file)) => self.check_allowed(&path, file),
            Some(Entry::Folder) => bail!("`{}` is a folder, not a file", self.tree.name_of(&path)),
            None => bail!("there is no file `{}`", self.tree.name_of(&path)),
        }
    }

    /// A file that a Secret is generated from.
    pub fn secret_file(&self, name: &str, cx: &Context) -> Result<File> {
        if let Ok(path) = self.join(name) {
            self.tree.mark_secret(path);
        }
        self.decrypted(name, cx)
    }

    /// A patch, or a file for a Secret.
    pub fn decrypted(&self, name: &str, cx: &Context) -> Result<File> {
        let file = self.file(name, cx)?;
        self.flux
            .as_ref()
            .map_or(Ok(file.clone()), |decrypt| decrypt(file, cx))
    }

    pub fn text(&self, name: &Text, cx: &Context) -> Result<Source> {
        self.file(name, cx)
            .and_then(|file| yaml_text(&file))
            .at(&name.span)
    }

    pub fn document(&self, name: &Text, cx: &Context) -> Result<Node> {
        first_document(&self.text(name, cx)?)
    }

    pub fn read<T: DeserializeOwned>(
        &self,
        name: &Text,
        matching: Matching,
        cx: &Context,
    ) -> Result<T> {
        yaml::from_node_as(&self.document(name, cx)?, matching)
    }

    pub fn join(&self, relative: &str) -> Result<RelPath> {
        if relative.starts_with('/') {
            bail!("the path `{relative}` is absolute; write it from the kustomization's folder");
        }
        RelPath::new(&format!("{}/{relative}", self.path)).map_err(|_| {
            Diagnostic::new(format!("the path `{relative}` leads outside the source"))
                .with_help("choose a source that holds it too")
        })
    }

    fn check_allowed(&self, path: &RelPath, file: File) -> Result<File> {
        if self.restricts_loads && self.tree.without_links(path)?.below(&self.path).is_none() {
            let message = format!("`{}` is not in or below `{}`", file.name, self.name());
            let help = format!(
                "refer to a folder with a kustomization, or {}",
                self.help_for_loads
            );
            return Err(Diagnostic::new(message).with_help(help));
        }
        Ok(file)
    }

    fn enter(&self, path: &RelPath) -> Result<Self> {
        let path = self.tree.without_links(path)?;
        if let Some(earlier) = self
            .trail
            .iter()
            .find(|earlier| **earlier == path || earlier.below(&path).is_some())
        {
            let (outer, inner) = (self.tree.name_of(&path), self.tree.name_of(earlier));
            let held = if outer == inner {
                String::new()
            } else {
                format!("holds `{inner}`, which ")
            };
            bail!("this makes a cycle: `{outer}` {held}is being built");
        }
        let mut folder = Self {
            path: path.clone(),
            ..self.clone()
        };
        folder.trail.push(path);
        Ok(folder)
    }

    fn enter_remote(&self, entry: &str, repository: &Repository, cx: &Context) -> Result<Found> {
        if self.remotes.iter().any(|earlier| earlier == entry) {
            bail!("this makes a cycle: the remote base is being built already");
        }
        let mut root = Self::root(repository.fetch(cx)?, true);
        root.flux.clone_from(&self.flux);
        root.chart_refusal.clone_from(&self.chart_refusal);
        root.remotes = [&self.remotes[..], &[entry.to_owned()]].concat();
        root.start_at(&repository.folder).map(Found::Folder)
    }
}

/// Any of these files may hold a Secret, whose data a message must not quote.
pub fn yaml_text(file: &File) -> Result<Source> {
    let secrecy = if file.secrecy == Secrecy::Public {
        Secrecy::Objects
    } else {
        file.secrecy
    };
    Source::decode(&file.name, file.bytes()?, secrecy)
}

/// Null if there is none.
pub fn first_document(source: &Source) -> Result<Node> {
    let mut root =
        yaml::parse_first(source)?.unwrap_or_else(|| node::plain("", &source.span(0..0)));
    aliases::expand_as_json(&mut root).map(|()| root)
}
