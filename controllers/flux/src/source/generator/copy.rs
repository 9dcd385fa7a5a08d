//! One entry of an artifact's `copy`.

use std::collections::BTreeSet;

use base::{At, Result, bail, check_items};
use go::glob::{Dialect, Glob};
use serde::Deserialize;
use stage::{Entry, File, RelPath, Tree};
use yaml::Spanned;

use super::merge::merged;

const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Operation {
    pub from: Spanned<String>,
    to: Spanned<String>,
    #[serde(default)]
    exclude: Vec<Spanned<String>>,
    strategy: Option<Spanned<String>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Strategy {
    Overwrite,
    Merge,
    Extract,
}

struct Copier<'a> {
    strategy: Strategy,
    source: &'a Tree,
    artifact: &'a mut Tree,
    to: RelPath,
    to_has_slash: bool,
    /// Each with whether it may also match a name alone.
    excluded: Vec<(Glob, bool)>,
}

impl Operation {
    pub fn apply(&self, source: &Tree, artifact: &mut Tree) -> Result<()> {
        let (_, from) = self
            .from
            .split_once('/')
            .ok_or("`from` must read `@ALIAS/PATH`")
            .at(&self.from.span)?;
        let to = self
            .to
            .strip_prefix("@artifact/")
            .ok_or("`to` must start with `@artifact/`")
            .at(&self.to.span)?;
        let exclusion = |text: &Spanned<String>| {
            Ok((
                glob(text, Dialect::Doublestar).at(&text.span)?,
                !text.contains('/'),
            ))
        };
        let excluded = self.exclude.iter().map(exclusion).collect::<Result<_>>()?;
        let to = RelPath::new(to).at(&self.to.span)?;
        let to_has_slash = self.to.ends_with('/');
        let mut copier = Copier {
            strategy: self.strategy()?,
            source,
            artifact,
            to,
            to_has_slash,
            excluded,
        };
        let copied = if from.contains(WILDCARDS) {
            copier.copy_matches(from)
        } else {
            copier.copy_named(from)
        };
        copied.at(&self.from.span)?;
        // Artifacts that copy each other many times over would fill the memory.
        check_items(artifact.sorted(&RelPath::default())?.len()).at(&self.from.span)
    }

    fn strategy(&self) -> Result<Strategy> {
        let Some(field) = &self.strategy else {
            return Ok(Strategy::Overwrite);
        };
        match field.as_str() {
            "" | "Overwrite" => Ok(Strategy::Overwrite),
            "Merge" => Ok(Strategy::Merge),
            "Extract" => Ok(Strategy::Extract),
            other => Err(format!(
                "`strategy` is `{other}`, and must be `Overwrite`, `Merge` or `Extract`"
            ))
            .at(&field.span),
        }
    }
}

impl Copier<'_> {
    /// As `cp -r`, but a folder always lands under its own name.
    fn copy_named(&mut self, from: &str) -> Result<()> {
        let path = RelPath::new(from)?;
        let extracts = self.strategy == Strategy::Extract;
        let inside = self.to.join(name_of(path.as_str()))?;
        match self.source.entry(&path)? {
            None => bail!("the source has no `{path}`"),
            Some(Entry::File(_)) if self.excludes(&path, &RelPath::default()) => Ok(()),
            Some(Entry::File(file)) if extracts && is_tarball(&path) => self.extract(&file),
            Some(_) if extracts => {
                bail!("`Extract` needs a .tar.gz or .tgz file, and `{path}` is none")
            }
            Some(Entry::Folder) => self.put_folder(&path, &path, &inside),
            Some(Entry::File(file)) => {
                let is_folder = matches!(self.artifact.entry(&self.to)?, Some(Entry::Folder));
                self.put_file(
                    file,
                    if is_folder || self.to_has_slash {
                        inside
                    } else {
                        self.to.clone()
                    },
                )
            }
        }
    }

    /// A match keeps its whole path, unless the pattern is a plain folder and `/**`.
    fn copy_matches(&mut self, pattern: &str) -> Result<()> {
        let fixed: Vec<_> = pattern
            .split('/')
            .take_while(|name| !name.contains(WILDCARDS))
            .collect();
        let top = RelPath::new(&fixed.join("/"))?;
        let mut matches = self.matches(pattern, &top)?;
        if matches.is_empty() {
            bail!("nothing in the source matches `{pattern}`");
        }
        matches.retain(|path| !self.excludes(path, &top));
        if matches.is_empty() {
            bail!("`exclude` leaves nothing of `{pattern}`");
        }
        let is_flattened = pattern.strip_suffix("/**") == Some(top.as_str());
        for path in matches {
            let inner = match path.below(&top) {
                Some(inner) if is_flattened => inner,
                _ => path.as_str(),
            };
            let place = self.to.join(inner)?;
            match (self.source.entry(&path)?, self.strategy) {
                (Some(Entry::File(file)), Strategy::Extract) if is_tarball(&path) => {
                    self.extract(&file)?
                }
                (_, Strategy::Extract) => {}
                (Some(Entry::File(file)), _) => self.put_file(file, place)?,
                _ => self.put_folder(&path, &top, &place)?,
            }
        }
        Ok(())
    }

    /// Files and folders. Only for `Extract` does `**` cross folders; else it is `*`.
    fn matches(&self, pattern: &str, top: &RelPath) -> Result<Vec<RelPath>> {
        let glob = match self.strategy {
            Strategy::Extract => glob(pattern, Dialect::Doublestar)?,
            _ => glob(pattern, Dialect::Standard)?,
        };
        let mut paths = BTreeSet::new();
        for (inner, _) in self.source.sorted(top)? {
            for end in inner
                .match_indices('/')
                .map(|(end, _)| end)
                .chain([inner.len()])
            {
                paths.insert(top.join(&inner[..end])?);
            }
        }
        Ok(paths
            .into_iter()
            .filter(|path| glob.matches(path.as_str()))
            .collect())
    }

    /// A pattern may count from the source's root or from `top`.
    fn excludes(&self, path: &RelPath, top: &RelPath) -> bool {
        self.excluded.iter().any(|(glob, fits_names)| {
            let spellings = [
                Some(path.as_str()),
                path.below(top),
                fits_names.then(|| name_of(path.as_str())),
            ];
            spellings
                .into_iter()
                .flatten()
                .any(|spelling| glob.matches(spelling))
        })
    }

    /// Its files replace those that are there, even under `Merge`.
    fn put_folder(&mut self, folder: &RelPath, top: &RelPath, place: &RelPath) -> Result<()> {
        let skips = |inner: &str, _| {
            folder
                .join(inner)
                .is_ok_and(|path| self.excludes(&path, top))
        };
        for (inner, file) in self.source.walk(folder, &skips)? {
            self.insert(file, place.join(&inner)?)?;
        }
        Ok(())
    }

    fn put_file(&mut self, file: File, place: RelPath) -> Result<()> {
        match self.artifact.entry(&place)? {
            Some(Entry::File(earlier)) if self.strategy == Strategy::Merge => {
                self.insert(merged(&earlier, &file)?, place)
            }
            _ => self.insert(file, place),
        }
    }

    fn extract(&mut self, file: &File) -> Result<()> {
        let tree = vfs::archive::unpack_tar(&file.bytes()?)
            .map_err(|error| error.prefixed(format!("cannot unpack `{}`", file.name)))?;
        for (inner, file) in tree.sorted(&RelPath::default())? {
            self.insert(file, self.to.join(&inner)?)?;
        }
        Ok(())
    }

    fn insert(&mut self, file: File, place: RelPath) -> Result<()> {
        let is_file = |path| {
            RelPath::new(path)
                .is_ok_and(|it| matches!(self.artifact.entry(&it), Ok(Some(Entry::File(_)))))
        };
        let mut above = place
            .as_str()
            .match_indices('/')
            .map(|(end, _)| &place.as_str()[..end]);
        let is_folder = matches!(self.artifact.entry(&place)?, Some(Entry::Folder));
        if let Some(path) = above
            .find(|path| is_file(path))
            .or(is_folder.then_some(place.as_str()))
        {
            bail!("`{path}` would be both a file and a folder of the artifact");
        }
        self.artifact.insert(place, file);
        Ok(())
    }
}

fn glob(pattern: &str, dialect: Dialect) -> Result<Glob> {
    Ok(Glob::new(pattern, dialect)
        .ok_or_else(|| format!("the pattern `{pattern}` is malformed"))?)
}

fn name_of(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn is_tarball(path: &RelPath) -> bool {
    [".tar.gz", ".tgz"]
        .iter()
        .any(|ending| path.as_str().to_lowercase().ends_with(ending))
}
