//! Finds the changed files of the checkout that no render accounts for.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::Diagnostic;
use sources::Place;
use vfs::{File, RelPath};

use crate::render::Render;
use crate::scheduler::{Scheduler, mentions};
use crate::{Results, has_manifest_extension};

/// If no source is the checkout, a change to a file that a fetched source also has would pass as no change.
pub fn unseen_change(head: &Scheduler, base: &Scheduler, results: &Results) -> Option<Diagnostic> {
    if reads_local_source(head) || !head.members().any(|member| member.latest.is_some()) {
        return None;
    }
    let mut changed = unread_changed_files(head, base);
    changed.retain(|path| has_manifest_extension(Path::new(path)));
    let names: HashSet<_> = changed.iter().collect();
    let help = "if that source is this repository, add it as a remote, or pass `--source NAME=.`";
    for output in &results.outputs {
        let fetched = output
            .outcome
            .render
            .record
            .trees
            .iter()
            .filter(|tree| tree.place == Place::Network);
        let mut files = fetched.flat_map(|tree| tree.log.files());
        if let Some((_, file)) = files.find(|(_, file)| names.contains(&file.name)) {
            let message = format!(
                "`{}` has changed, but {} reads it from a source that is not this checkout",
                file.name,
                output.owner()
            );
            return Some(Diagnostic::new(message).with_help(help));
        } else if output.is_speculative
            && output.result().is_err()
            && let Some(path) = changed.first()
        {
            let message = format!(
                "`{path}` has changed, but no source is this checkout, and {} cannot be rendered",
                output.owner()
            );
            return Some(Diagnostic::new(message).with_help(help));
        }
    }
    None
}

/// The files of the checkout that differ between the sides, and that no render has read, from the checkout's top.
pub fn unread_changed_files(head: &Scheduler, base: &Scheduler) -> Vec<String> {
    let read = read_paths(head, base);
    let later = unread_files(head, &read);
    let earlier = unread_files(base, &read);
    let changed = later.iter().filter(|(path, file)| {
        !earlier
            .get(*path)
            .is_some_and(|old| old.has_content_of(file))
    });
    let removed = earlier
        .iter()
        .filter(|(path, _)| !later.contains_key(*path));
    changed
        .chain(removed)
        .map(|(path, _)| path.clone())
        .collect()
}

/// A file counts as read only by a render whose object names its folder. Any other is a shared base, which a skipped
/// object may well use too.
fn read_paths(head: &Scheduler, base: &Scheduler) -> HashSet<PathBuf> {
    let units = head.inputs.units.iter().chain(&base.inputs.units);
    let mut files: Vec<_> = units.filter_map(|unit| unit.file.clone()).collect();
    let mut seen_trees = HashSet::new();
    for render in renders(head).chain(renders(base)) {
        let spec = render
            .job
            .known()
            .filter(|known| known.kind.is_some_and(|kind| kind.applies_folders))
            .and_then(|known| known.object.node.get("spec"));
        let is_own = |path: &RelPath| {
            spec.is_none_or(|spec| mentions(spec, &|text| is_below(path.as_str(), text)))
        };
        for tree in &render.record.trees {
            if seen_trees.insert(Arc::as_ptr(tree)) {
                let own = tree
                    .log
                    .files()
                    .into_iter()
                    .filter(|(path, _)| is_own(path));
                files.extend(own.map(|(_, file)| file));
            }
        }
    }
    files
        .iter()
        .filter_map(|file| file.real_path().map(Path::to_owned))
        .collect()
}

fn unread_files(side: &Scheduler, read: &HashSet<PathBuf>) -> BTreeMap<String, File> {
    let tree = side.side.resolver.checkout_files();
    let files = tree.and_then(|tree| tree.sorted(&RelPath::default()).ok());
    files
        .into_iter()
        .flatten()
        .filter(|(_, file)| file.real_path().is_some_and(|real| !read.contains(real)))
        .collect()
}

pub fn reads_local_source(side: &Scheduler) -> bool {
    let mut of_members = side.members().filter_map(|member| member.latest.as_ref());
    of_members.any(|render| render.record.has_local_reads)
}

pub fn renders(side: &Scheduler) -> impl Iterator<Item = &Arc<Render>> {
    let of_members = side.members().filter_map(|member| member.latest.as_ref());
    of_members.chain(side.inputs.outcomes.iter().map(|outcome| &outcome.render))
}

/// `folder` is as an object spells it.
pub fn is_below(path: &str, folder: &str) -> bool {
    let folder = folder.trim_start_matches("./").trim_end_matches('/');
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with('/'))
}
