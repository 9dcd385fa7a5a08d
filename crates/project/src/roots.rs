//! Finds the clusters of a checkout.
//!
//! A controller's bootstrap says outright where a cluster starts. Without one, a root is an object that renders others,
//! and that nothing else in the checkout applies. Roots that define one object twice must be for different clusters.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use base::Result;
use engine::Registry;
use k8s::Identity;
use vfs::{Entry, RelPath, Tree};

use crate::documents::{Content, Documents, NamedFolder, parent};
use crate::{Cluster, names};

/// The name of the cluster that has all the roots which clash with no other.
const DEFAULT_NAME: &str = "default";

/// What could be applied by itself: a file that no build takes in, or a folder whose build no other takes in.
#[derive(Default)]
struct Candidate<'d> {
    producers: Vec<&'d Identity>,
    named: Vec<&'d NamedFolder>,
}

type Candidates<'d> = BTreeMap<RelPath, Candidate<'d>>;

pub fn find(tree: &Tree, registry: &Registry) -> Result<Vec<Cluster>> {
    let documents = Documents::read(tree, registry)?;
    let mut clusters = bootstrapped(&documents, tree);
    if clusters.is_empty() {
        let mut candidates = candidates(&documents);
        let roots = unapplied(&candidates, &documents);
        candidates.retain(|path, _| roots.contains(path));
        clusters = grouped(&candidates, &documents);
    }
    let places: Vec<_> = clusters
        .iter()
        .map(|cluster| cluster.name.clone())
        .collect();
    for (cluster, name) in clusters.iter_mut().zip(names::shortest(&places)) {
        cluster.name = name;
    }
    Ok(clusters)
}

/// The clusters that a bootstrap names. Each is named by its whole path. The object that installs it may stand outside its folder.
fn bootstrapped(documents: &Documents, tree: &Tree) -> Vec<Cluster> {
    let mut installers: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (file, content) in &documents.files {
        for folder in &content.root_folders {
            if matches!(tree.entry(folder), Ok(Some(Entry::Folder))) {
                installers.entry(folder).or_default().push((file, content));
            }
        }
    }
    let cluster = |(folder, installers): (&RelPath, Vec<(&RelPath, &Content)>)| {
        let is_inside = installers
            .iter()
            .any(|(file, _)| file.below(folder).is_some());
        let outside = installers
            .iter()
            .find(|(_, content)| !is_inside && !content.producers.is_empty());
        Cluster {
            name: folder.as_str().into(),
            roots: vec![folder.clone()],
            references: Vec::from_iter(outside.map(|(file, _)| (*file).clone())),
            settings: Vec::new(),
        }
    };
    installers.into_iter().map(cluster).collect()
}

fn candidates(documents: &Documents) -> Candidates<'_> {
    let mut takers: HashMap<_, Vec<_>> = HashMap::new();
    for (folder, listed) in &documents.builds {
        for path in listed {
            takers.entry(path).or_default().push(folder);
        }
    }
    let mut candidates = Candidates::new();
    for (file, content) in documents
        .files
        .iter()
        .filter(|(_, content)| !content.producers.is_empty())
    {
        let mut seen = BTreeSet::new();
        let mut due = vec![file];
        while let Some(path) = due.pop() {
            if !seen.insert(path) {
                continue;
            } else if let Some(folders) = takers.get(path) {
                due.extend(folders);
            } else if path != file || !documents.builds.contains_key(&parent(file)) {
                let candidate = candidates.entry(path.clone()).or_default();
                candidate.producers.extend(&content.producers);
                candidate.named.extend(&content.named);
            }
        }
    }
    candidates
}

/// The candidates that no other applies. Of a ring of candidates that apply each other, that is the one which reaches most.
fn unapplied(candidates: &Candidates, documents: &Documents) -> BTreeSet<RelPath> {
    let applied: BTreeMap<_, Vec<_>> = candidates
        .iter()
        .map(|(path, candidate)| (path, applied_by(path, candidate, candidates, documents)))
        .collect();
    let reach = |start| {
        let mut reached = BTreeSet::new();
        let mut due = vec![start];
        while let Some(path) = due.pop() {
            if reached.insert(path) {
                due.extend(&applied[path]);
            }
        }
        reached
    };
    let mut reaches: Vec<_> = candidates.keys().map(|path| (path, reach(path))).collect();
    reaches.sort_by_key(|(_, reached)| std::cmp::Reverse(reached.len()));
    let mut roots = BTreeSet::new();
    let mut covered = BTreeSet::new();
    for (path, reached) in reaches {
        if !covered.contains(path) {
            roots.insert(path.clone());
            covered.extend(reached);
        }
    }
    roots
}

/// What lies below a built folder and is not taken in has been switched off, so it is no root either.
fn applied_by<'c>(
    own: &RelPath,
    candidate: &Candidate,
    candidates: &'c Candidates,
    documents: &Documents,
) -> Vec<&'c RelPath> {
    let mut applied = Vec::new();
    for NamedFolder {
        path: folder,
        is_prefix,
    } in &candidate.named
    {
        applied.extend(candidates.get_key_value(folder).map(|(path, _)| path));
        let below = candidates
            .range(folder.start_of_children()..)
            .map_while(|(path, _)| Some((path, path.below(folder)?)));
        // The top is also what a path to another repository, or one that is all a template, comes to.
        let is_meant = |inner: &str| {
            !folder.is_root()
                || !is_prefix && !inner.contains('/') && !documents.builds.contains_key(folder)
        };
        applied.extend(
            below
                .filter(|(_, inner)| is_meant(inner))
                .map(|(path, _)| path),
        );
    }
    applied.retain(|path| *path != own);
    applied
}

/// The files of one folder go together, with the other manifests beside them, such as their sources.
fn grouped(roots: &Candidates, documents: &Documents) -> Vec<Cluster> {
    let mut by_folder: BTreeMap<RelPath, Vec<&RelPath>> = BTreeMap::new();
    for path in roots.keys() {
        let is_built = documents.builds.contains_key(path);
        by_folder
            .entry(if is_built { path.clone() } else { parent(path) })
            .or_default()
            .push(path);
    }
    let mut groups = BTreeMap::new();
    for (folder, paths) in by_folder {
        let apart = clashing(paths.iter().map(|path| (*path, vec![*path])), roots);
        let (alone, together): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|path| apart.contains(path));
        groups.extend(alone.into_iter().map(|path| (path.clone(), vec![path])));
        if !together.is_empty() {
            groups.insert(folder, together);
        }
    }
    let apart = clashing(
        groups.iter().map(|(place, paths)| (place, paths.clone())),
        roots,
    );
    let mut clusters: BTreeMap<&str, Vec<RelPath>> = BTreeMap::new();
    for (place, paths) in &groups {
        let around = apart
            .iter()
            .find(|outer| **outer == place || !outer.is_root() && place.below(outer).is_some());
        let members = clusters
            .entry(around.map_or(DEFAULT_NAME, |outer| outer.as_str()))
            .or_default();
        members.extend(paths.iter().copied().cloned());
        if !documents.builds.contains_key(place) {
            let below = documents
                .files
                .range(place.start_of_children()..)
                .map_while(|(path, content)| Some((path, path.below(place)?, content)));
            let beside = below.filter(|(_, inner, content)| {
                !inner.contains('/') && content.has_objects && content.producers.is_empty()
            });
            members.extend(beside.map(|(path, ..)| path.clone()));
        }
    }
    let cluster = |(name, mut roots): (&str, Vec<RelPath>)| {
        roots.sort();
        Cluster {
            name: name.into(),
            roots,
            ..Cluster::default()
        }
    };
    clusters.into_iter().map(cluster).collect()
}

/// The groups that define an object which another of them defines too.
fn clashing<'p, 'r>(
    groups: impl Iterator<Item = (&'p RelPath, Vec<&'r RelPath>)>,
    roots: &Candidates,
) -> BTreeSet<&'p RelPath> {
    let mut definers: HashMap<_, BTreeSet<_>> = HashMap::new();
    for (place, paths) in groups {
        for id in paths.into_iter().flat_map(|path| &roots[path].producers) {
            definers.entry(*id).or_default().insert(place);
        }
    }
    definers
        .into_values()
        .filter(|places| places.len() > 1)
        .flatten()
        .collect()
}
