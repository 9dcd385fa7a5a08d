//! `--output-dir`: a folder for each object that is rendered, replaced whole.
//!
//! Each folder has a list of the files that were written to it. One that holds anything else is
//! refused, so that no file of the user's is ever removed or overwritten. A folder also names the
//! inputs of its run, so that a later run of the same inputs can tell that its object is gone.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use base::{Diagnostic, Result};
use bytes::Bytes;
use engine::Session;
use k8s::Identity;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::output::Format;

const LISTING: &str = ".apptemplate-files";
const INPUTS: &str = ".apptemplate-inputs";
const STAGING_PREFIX: &str = ".apptemplate-";
/// The rest is escaped, so that a name can neither leave the folder nor trouble any file system.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
const MAX_STEM: usize = 200;

pub struct Plan {
    pub folders: Vec<Folder>,
    /// What the run read: a line with its flags, and then each path from the output's folder.
    pub inputs: Vec<String>,
    /// Whether the folders are all that those inputs give.
    pub is_complete: bool,
}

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

    /// Its objects, and the two files that say whose they are.
    fn all_files(&self, inputs: &[String]) -> Vec<(&str, Bytes)> {
        let names = self.files.iter().flat_map(|(name, _)| [name, "\n"]);
        let mut all = vec![(INPUTS, Bytes::from(inputs.join("\n") + "\n"))];
        all.extend(
            self.files
                .iter()
                .map(|(name, content)| (name.as_str(), content.clone())),
        );
        all.push((LISTING, names.collect::<String>().into()));
        all
    }

    fn is_at(&self, path: &Path, inputs: &[String]) -> bool {
        let is_there = |(name, content): &(&str, Bytes)| {
            fs::read(path.join(name)).is_ok_and(|found| found == *content)
        };
        self.all_files(inputs).iter().all(is_there)
    }

    fn write_to(&self, path: &Path, inputs: &[String]) -> io::Result<()> {
        fs::create_dir(path)?;
        for (name, content) in self.all_files(inputs) {
            fs::write(path.join(name), content)?;
        }
        Ok(())
    }
}

/// The name of an object as a file, such as `deployment_shop_web`.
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
pub fn write(top: &Path, plan: &Plan) -> Result<()> {
    let folders = &plan.folders;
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
        // Another run's staging folder must not be taken for one that a killed run has left.
        let _lock = fs::File::open(top).and_then(|folder| folder.lock().map(|()| folder));
        let staging = tempfile::Builder::new()
            .prefix(STAGING_PREFIX)
            .tempdir_in(top)?;
        let mut changed = Vec::new();
        for (folder, name) in folders.iter().zip(&names) {
            // Most folders are as the last run left them, and reading costs far less than replacing.
            if !folder.is_at(&top.join(name), &plan.inputs) {
                folder.write_to(&staging.path().join(name), &plan.inputs)?;
                changed.push(name);
            }
        }
        for name in changed {
            replace(
                &top.join(name),
                &staging.path().join(name),
                &staging.path().join(format!(".{name}")),
            )?;
        }
        staging.close()?;
        remove_stale(top, &taken, plan)
    };
    replace_all().map_err(failed)
}

/// Gives [`Plan::inputs`]. `top` is the output's folder, without links.
pub fn inputs_of(session: &Session, top: &Path) -> Vec<String> {
    let config = &session.config;
    let namespace = config.namespace.as_deref().unwrap_or_default();
    let name = config.tools.name.as_deref().unwrap_or_default();
    let mut lines = vec![format!(
        "recursive={} namespace={namespace:?} name={name:?}",
        config.recursive
    )];
    if let Some(chart) = &config.tools.remote_chart {
        lines[0] += &format!(" chart={:?}", fetch::public_url(&chart.reference));
    }
    let paths = config
        .files
        .iter()
        .map(PathBuf::as_path)
        .chain(config.tools.paths());
    // What stdin or a pipe gave cannot be told from what it gives another time.
    for real in paths.filter_map(|path| session.disk.real_path(path).ok()) {
        let shared = top
            .ancestors()
            .position(|folder| real.starts_with(folder))
            .unwrap_or_default();
        let down = real
            .iter()
            .skip(top.iter().count() - shared)
            .map(|name| name.to_string_lossy());
        lines.push(
            std::iter::repeat_n("..".into(), shared)
                .chain(down)
                .collect::<Vec<_>>()
                .join("/"),
        );
    }
    lines
}

/// Removes what a killed run has left, and the folders of objects that the inputs no longer give.
fn remove_stale(top: &Path, written: &HashSet<String>, plan: &Plan) -> io::Result<()> {
    for entry in fs::read_dir(top)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let path = entry.path();
        if !entry.file_type()?.is_dir() || written.contains(&name) {
            continue;
        }
        if name.starts_with(STAGING_PREFIX)
            || plan.is_complete
                && is_of_inputs(&path, top, &plan.inputs)
                && foreign_file(&path)?.is_none()
        {
            fs::remove_dir_all(path)?;
        }
    }
    Ok(())
}

/// Other inputs may be rendered into the same place by other runs, and their folders stay while those inputs exist.
fn is_of_inputs(folder: &Path, top: &Path, inputs: &[String]) -> bool {
    let recorded = fs::read_to_string(folder.join(INPUTS)).unwrap_or_default();
    let mut lines = recorded.lines();
    let has_same_flags = lines.next() == inputs.first().map(String::as_str);
    let earlier: BTreeSet<_> = lines.collect();
    let present: BTreeSet<_> = inputs.iter().skip(1).map(String::as_str).collect();
    let is_same_run = has_same_flags
        && !present.is_empty()
        && (earlier.is_subset(&present) || present.is_subset(&earlier));
    !earlier.is_empty() && (is_same_run || earlier.iter().all(|path| !top.join(path).exists()))
}

fn replace(target: &Path, new: &Path, aside: &Path) -> io::Result<()> {
    if target.exists() {
        fs::rename(target, aside)?;
    }
    fs::rename(new, target).inspect_err(|_| drop(fs::rename(aside, target)))
}

fn foreign_file(folder: &Path) -> io::Result<Option<PathBuf>> {
    match fs::symlink_metadata(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Ok(metadata) if !metadata.is_dir() => return Ok(Some(folder.to_owned())),
        other => other?,
    };
    let listing = fs::read_to_string(folder.join(LISTING)).unwrap_or_default();
    let ours: HashSet<&str> = listing.lines().chain([LISTING, INPUTS]).collect();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_type()?.is_file() || !ours.contains(&*entry.file_name().to_string_lossy()) {
            return Ok(Some(entry.path()));
        }
    }
    Ok(None)
}
