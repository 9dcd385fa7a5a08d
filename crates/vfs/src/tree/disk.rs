//! Looks at a real folder, following only the links that stay inside it.

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use base::{Diagnostic, Memo, Result, bail};

use super::Entry;
use crate::file::unreadable;
use crate::{File, FileSystem, Kind, RelPath, boundary};

/// Links between folders can multiply the entries of a small tree.
const MAX_ENTRIES: usize = 200_000;

pub struct Folder {
    files: FileSystem,
    /// If there are any, only what lies in them can be read.
    regions: Vec<PathBuf>,
    /// The path as the user wrote it, for messages.
    given: PathBuf,
    real: PathBuf,
    /// What [`Self::plain_kind`] has seen, by path.
    kinds: Memo<String, Option<Result<Kind, ErrorKind>>>,
}

#[derive(Default)]
pub struct Walked {
    pub files: Vec<(String, File)>,
    /// A repository's links, from the root.
    pub links: BTreeSet<RelPath>,
}

struct Walker<'a> {
    folder: &'a Folder,
    top: &'a RelPath,
    skips: &'a dyn Fn(&str, bool) -> bool,
    /// Whether a faulty link or file is an error only to the render that reads it.
    defers_faults: bool,
    ancestors: Vec<PathBuf>,
    entries: usize,
    found: Walked,
}

impl Folder {
    pub fn open(files: &FileSystem, given: &Path, regions: Vec<PathBuf>) -> Result<Self> {
        let real = files.real_path(given)?;
        if !matches!(files.own_kind(&real), Ok(Kind::Folder)) {
            bail!("`{}` is not a folder", given.display());
        }
        let given = given.strip_prefix(".").unwrap_or(given).to_owned();
        Ok(Self {
            files: files.clone(),
            regions,
            given,
            real,
            kinds: Memo::default(),
        })
    }

    pub fn name_of(&self, path: &RelPath) -> String {
        match self.given.to_string_lossy() {
            given if given.is_empty() => path.to_string(),
            given if path.is_root() => given.into_owned(),
            given => format!("{}/{path}", given.trim_end_matches('/')),
        }
    }

    pub fn entry(&self, path: &RelPath) -> Result<Option<Entry>> {
        let resolved = self.locate(path)?;
        let is_link = self.plain_kind(path.as_str()) == Some(Ok(Kind::Link));
        let entry = |(real, kind): (PathBuf, Kind)| match kind {
            Kind::Folder => Ok(Entry::Folder),
            _ => self
                .file(path, real, kind)
                .map(|file| Entry::File(file.behind_link(is_link.then_some(0)))),
        };
        resolved.map(entry).transpose()
    }

    pub fn without_links(&self, path: &RelPath) -> Result<Option<RelPath>> {
        Ok(self.locate(path)?.and_then(|(real, _)| self.path_of(&real)))
    }

    /// `None` in an admitted folder that lies outside this one.
    fn path_of(&self, real: &Path) -> Option<RelPath> {
        let names = real.strip_prefix(&self.real).ok()?.iter();
        Some(names.fold(RelPath::default(), |path, name| {
            path.child(&name.to_string_lossy())
        }))
    }

    pub fn walk(
        &self,
        top: &RelPath,
        skips: &dyn Fn(&str, bool) -> bool,
        defers_faults: bool,
    ) -> Result<Walked> {
        let mut walker = Walker {
            folder: self,
            top,
            skips,
            defers_faults,
            ancestors: Vec::new(),
            entries: 0,
            found: Walked::default(),
        };
        if let Some((real, _)) = self.locate(top)?.filter(|(_, kind)| *kind == Kind::Folder) {
            walker.enter(top, real, None)?;
        }
        Ok(walker.found)
    }

    /// Like [`Self::resolve`]. Most paths hold no link, and then one look at the disk is enough.
    fn locate(&self, path: &RelPath) -> Result<Option<(PathBuf, Kind)>> {
        let place = self.real.join(path.as_str());
        match self.plain_kind(path.as_str()) {
            Some(Ok(kind)) if kind != Kind::Link => {
                self.check(path, &place).map(|()| Some((place, kind)))
            }
            Some(Err(ErrorKind::NotFound)) => self.check(path, &place).map(|()| None),
            _ => self.resolve(path, &place),
        }
    }

    /// Fails unless content may read `real`, to which `path` leads.
    fn check(&self, path: &RelPath, real: &Path) -> Result<()> {
        let is_inside = boundary::is_within(real, &[&self.real]);
        let is_in_region = self.regions.is_empty() || boundary::is_within(real, &self.regions);
        if is_inside && is_in_region || self.files.admits(real) {
            Ok(())
        } else if real.starts_with(&self.real) {
            Err(boundary::refusal(
                &format!("`{}` lies", self.name_of(path)),
                real,
            ))
        } else {
            let message = format!(
                "`{}` is behind a link that leads outside the source",
                self.name_of(path)
            );
            let help = "copy the link's target into the source, \
                or admit its folder with `--allow-read DIR`";
            Err(Diagnostic::new(message).with_help(help))
        }
    }

    /// What stands at the path itself. `None` unless the way to it is through real folders alone.
    fn plain_kind(&self, path: &str) -> Option<Result<Kind, ErrorKind>> {
        self.kinds.get(path.to_owned(), || {
            let is_name = matches!(
                Path::new(path).components().next_back(),
                Some(Component::Normal(_))
            );
            if !is_name {
                return None;
            }
            let parent = Path::new(path).parent()?.to_str()?;
            let is_reached = parent.is_empty() || self.plain_kind(parent) == Some(Ok(Kind::Folder));
            is_reached.then(|| {
                self.files
                    .own_kind(&self.real.join(path))
                    .map_err(|error| error.kind())
            })
        })
    }

    /// Where `place` really is. `None` if there is nothing.
    fn resolve(&self, path: &RelPath, place: &Path) -> Result<Option<(PathBuf, Kind)>> {
        let name = self.name_of(path);
        let inner = place.strip_prefix(&self.real).unwrap_or(place);
        let real = self.files.follow(self.real.clone(), inner, &name, &mut 0)?;
        self.check(path, &real)?;
        match self.files.own_kind(&real) {
            Ok(kind) => Ok(Some((real, kind))),
            Err(error)
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                Ok(None)
            }
            Err(error) => Err(unreadable(&name, &error)),
        }
    }

    /// Reading a pipe or a device might never end.
    fn file(&self, path: &RelPath, real: PathBuf, kind: Kind) -> Result<File> {
        let name = self.name_of(path);
        if kind != Kind::File {
            bail!("`{name}` is not a regular file");
        }
        Ok(self.files.stored(name, real))
    }
}

impl Walker<'_> {
    fn enter(&mut self, path: &RelPath, real: PathBuf, link_distance: Option<usize>) -> Result<()> {
        let folder = self.folder;
        let failed = |error| unreadable(&folder.name_of(path), &error);
        if self.ancestors.contains(&real) {
            bail!(
                "`{}` is a link to a folder that holds it",
                folder.name_of(path)
            );
        }
        let listing = folder.files.list_real(&real).map_err(failed)?;
        self.entries += listing.len();
        if self.entries > MAX_ENTRIES {
            bail!(
                "`{}` holds more than {MAX_ENTRIES} files and folders",
                folder.name_of(self.top)
            );
        }
        self.ancestors.push(real);
        for (real, kind) in listing {
            let child = path.child(&real.file_name().unwrap_or_default().to_string_lossy());
            let from_top = child.below(self.top).unwrap_or_default();
            let is_folder =
                kind == Kind::Folder || kind == Kind::Link && folder.files.is_folder(&real);
            if (self.skips)(from_top, is_folder) {
                continue;
            }
            let link_distance = match kind {
                Kind::Link => Some(0),
                _ => link_distance.map(|distance| distance + 1),
            };
            let target = if kind == Kind::Link {
                // A link that crosses the boundary is refused, even in a source that would drop it.
                if self.defers_faults && folder.resolve(&child, &real).is_ok() {
                    self.found.links.insert(child.clone());
                }
                self.follow(&child, &real)
            } else {
                Ok((real, kind))
            };
            let file = match target {
                Ok((real, Kind::Folder)) => {
                    self.enter(&child, real, link_distance)?;
                    continue;
                }
                found => found.and_then(|(real, kind)| folder.file(&child, real, kind)),
            };
            let file = match file {
                Err(fault) if self.defers_faults => File::refused(folder.name_of(&child), fault),
                file => file?,
            };
            self.found
                .files
                .push((from_top.to_owned(), file.behind_link(link_distance)));
        }
        self.ancestors.pop();
        Ok(())
    }

    fn follow(&self, path: &RelPath, link: &Path) -> Result<(PathBuf, Kind)> {
        let name = self.folder.name_of(path);
        let (real, kind) = self
            .folder
            .resolve(path, link)?
            .ok_or_else(|| format!("`{name}` is a link to nothing"))?;
        if self.defers_faults {
            let target = self
                .folder
                .path_of(&real)
                .ok_or_else(|| format!("`{name}` is a link that leads outside the source"))?;
            let mut above = target
                .as_str()
                .match_indices('/')
                .map(|(end, _)| &target.as_str()[..end]);
            if self.ancestors.contains(&real) {
                bail!("`{name}` is a link to a folder that holds it");
            } else if above.any(|it| (self.skips)(it, true))
                || (self.skips)(target.as_str(), kind == Kind::Folder)
            {
                bail!("`{name}` is a link to `{target}`, which is not part of the source");
            }
        }
        Ok((real, kind))
    }
}
