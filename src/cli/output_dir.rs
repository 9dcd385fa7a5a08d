//! `--output-dir`: a folder for each App, replaced whole.
//!
//! Each folder has a list of the files that were written to it. One that holds anything else is
//! refused, so that no file of the user's is ever removed or overwritten.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use base::{Diagnostic, Result};
use bytes::Bytes;
use k8s::Identity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::output::Format;

const LISTING: &str = ".apptemplate-files";
/// The rest is escaped, so that a name can neither leave the folder nor trouble any file system.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
const MAX_STEM: usize = 200;

pub struct Folder {
    name: String,
    files: Vec<(String, Bytes)>,
}

impl Folder {
    pub fn new(owner: &Identity, objects: Vec<(Identity, Bytes)>, format: Format) -> Self {
        let mut taken = HashSet::new();
        let named = objects.into_iter().map(|(id, content)| {
            (
                format!("{}.{}", unique(&stem(&id), &mut taken), format.extension()),
                content,
            )
        });
        Self {
            name: stem(owner),
            files: named.collect(),
        }
    }

    fn write_to(&self, path: &Path) -> io::Result<()> {
        fs::create_dir(path)?;
        self.files
            .iter()
            .try_for_each(|(name, content)| fs::write(path.join(name), content))?;
        fs::write(
            path.join(LISTING),
            self.files
                .iter()
                .flat_map(|(name, _)| [name, "\n"])
                .collect::<String>(),
        )
    }
}

/// `deployment_shop_web`.
fn stem(id: &Identity) -> String {
    let kind = if id.kind.is_empty() {
        "object".into()
    } else {
        id.kind.to_lowercase().replace('.', "-")
    };
    let parts = [&kind, &id.namespace, &id.name]
        .into_iter()
        .filter(|part| !part.is_empty());
    let mut stem = parts
        .map(|part| utf8_percent_encode(part, ESCAPED).to_string())
        .collect::<Vec<_>>()
        .join("_");
    stem.truncate(MAX_STEM);
    stem
}

/// Names that differ only in case are the same on macOS and Windows.
fn unique(stem: &str, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{stem}~{number}"));
    std::iter::once(stem.to_owned())
        .chain(numbered)
        .find(|name| taken.insert(name.to_lowercase()))
        .unwrap_or_default()
}

/// Everything is written beside its place first, and then moved there.
pub fn write(top: &Path, folders: &[Folder]) -> Result<()> {
    let failed =
        |error: io::Error| Diagnostic::new(format!("cannot write to `{}`: {error}", top.display()));
    let mut taken = HashSet::new();
    let names: Vec<_> = folders
        .iter()
        .map(|folder| unique(&folder.name, &mut taken))
        .collect();
    for name in &names {
        if let Some(foreign) = foreign_file(&top.join(name)).map_err(failed)? {
            let message = format!(
                "`{}` was not written by this program, and its folder would be replaced",
                foreign.display()
            );
            return Err(
                Diagnostic::new(message).with_help("move it, or choose another `--output-dir`")
            );
        }
    }
    let replace_all = || {
        fs::create_dir_all(top)?;
        let staging = tempfile::Builder::new()
            .prefix(".apptemplate-")
            .tempdir_in(top)?;
        folders
            .iter()
            .zip(&names)
            .try_for_each(|(folder, name)| folder.write_to(&staging.path().join(name)))?;
        names.iter().try_for_each(|name| {
            replace(
                &top.join(name),
                &staging.path().join(name),
                &staging.path().join(format!(".{name}")),
            )
        })
    };
    replace_all().map_err(failed)
}

fn replace(target: &Path, new: &Path, aside: &Path) -> io::Result<()> {
    if target.exists() {
        fs::rename(target, aside)?;
    }
    fs::rename(new, target).inspect_err(|_| drop(fs::rename(aside, target)))
}

fn foreign_file(folder: &Path) -> io::Result<Option<std::path::PathBuf>> {
    match fs::symlink_metadata(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(metadata) if !metadata.is_dir() => return Ok(Some(folder.to_owned())),
        other => other?,
    };
    let listing = fs::read_to_string(folder.join(LISTING)).unwrap_or_default();
    let ours: HashSet<&str> = listing.lines().chain([LISTING]).collect();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_type()?.is_file() || !ours.contains(&*entry.file_name().to_string_lossy()) {
            return Ok(Some(entry.path()));
        }
    }
    Ok(None)
}
