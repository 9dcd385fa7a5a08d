//! Decides which of the objects that need the network a change reaches, so that they are fetched and rendered.
//!
//! Each function that wakes objects gives whether it has woken any.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::sync::Arc;

use k8s::Identity;
use vfs::{Entry, RelPath};

use super::files::{is_below, reads_local_source, renders, unread_changed_files};
use crate::Role;
use crate::catalog::Known;
use crate::record::Record;
use crate::scheduler::{Key, Member, Scheduler, Wake, mentions};
use crate::side::Side;

/// What differs between the sides, beyond the objects that are rendered.
struct Change<'a, F> {
    /// The Secrets, ConfigMaps and sources.
    objects: Vec<&'a Arc<Known>>,
    /// Whether a source has changed that no known object refers to.
    has_unread_source: bool,
    /// Whether the CRDs differ, or a changed render has asked for an API that a skipped object may define.
    needs_definitions: bool,
    sides: [&'a Side; 2],
    /// The changed files that no render has read, from the top of the checkout.
    unread_files: &'a LazyCell<Vec<String>, F>,
}

/// What one side has rendered, the other must render too.
pub fn wake_alike(head: &mut Scheduler, base: &mut Scheduler) -> bool {
    let woken = head
        .members()
        .chain(base.members())
        .filter(|member| member.wake != Wake::No);
    let wakes = woken
        .map(|member| (member.key.clone(), member.wake))
        .collect();
    wake_on_both(wakes, head, base)
}

pub fn wake_all(head: &mut Scheduler) -> bool {
    let keys: Vec<_> = head.members().map(|member| member.key.clone()).collect();
    let mut has_woken = false;
    for key in &keys {
        has_woken |= head.wake(key, Wake::Yes);
    }
    has_woken
}

/// What the change surely reaches is woken first, since it may turn out to read what else has changed.
pub fn wake_reached(head: &mut Scheduler, base: &mut Scheduler) -> bool {
    let wakes = reached(head, base);
    wake_on_both(wakes, head, base)
}

fn wake_on_both(wakes: Vec<(Key, Wake)>, head: &mut Scheduler, base: &mut Scheduler) -> bool {
    let mut has_woken = false;
    for (key, wake) in wakes {
        has_woken |= head.wake(&key, wake);
        has_woken |= base.wake(&key, wake);
    }
    has_woken
}

fn reached(head: &Scheduler, base: &Scheduler) -> Vec<(Key, Wake)> {
    let unread_files = LazyCell::new(|| unread_changed_files(head, base));
    let change = Change::between(head, base, &unread_files);
    let mut wakes = Vec::new();
    for (side, other) in [(head, base), (base, head)] {
        for member in side.members() {
            if member.is_remote && member.wake != Wake::Yes && change.reaches(member, other) {
                wakes.push((member.key.clone(), Wake::Yes));
            }
        }
    }
    let is_recursive = head.side.session.config.recursive;
    if !wakes.is_empty() || !is_recursive && reads_local_source(head) {
        return wakes;
    }
    let is_suspect = |member: &&Member| {
        if is_recursive {
            change.may_reach_output_of(member)
        } else {
            change.has_file_named_by(member)
        }
    };
    head.members()
        .filter(|member| member.is_remote && member.wake == Wake::No)
        .filter(is_suspect)
        .map(|member| (member.key.clone(), Wake::Maybe))
        .collect()
}

impl<'a, F: FnOnce() -> Vec<String>> Change<'a, F> {
    fn between(
        head: &'a Scheduler,
        base: &'a Scheduler,
        unread_files: &'a LazyCell<Vec<String>, F>,
    ) -> Self {
        let mut objects = Vec::new();
        for (side, other) in [(head, base), (base, head)] {
            for (destination, known) in side.catalog.iter() {
                let is_referable = is_data(&known.object.id) || is_source(known);
                if is_referable
                    && !other
                        .catalog
                        .get(&known.object.id, destination)
                        .is_some_and(|counterpart| counterpart.is_same(known))
                {
                    objects.push(known);
                }
            }
        }
        let read: HashSet<_> = records(head)
            .chain(records(base))
            .flat_map(Record::objects)
            .map(|known| &known.object.id)
            .collect();
        Self {
            has_unread_source: objects
                .iter()
                .any(|known| is_source(known) && !read.contains(&known.object.id)),
            needs_definitions: !head.catalog.has_definitions_of(&base.catalog)
                || changed_render_lacks_api(head, base)
                || changed_render_lacks_api(base, head),
            sides: [&*head.side, &*base.side],
            objects,
            unread_files,
        }
    }

    /// A render that stopped before its fetch has not read its values yet, so a name in its object counts as a read.
    fn reaches(&self, member: &Member, other: &Scheduler) -> bool {
        let Some((counterpart, render)) = other.member(&member.key).zip(member.latest.as_ref())
        else {
            return true;
        };
        if is_shared(member, other) {
            return false;
        }
        let holds = if render.record.has_read_ahead {
            render.record.holds_on_other_side(&other.view_for(member))
        } else {
            render
                .record
                .holds_for(&other.catalog, &member.key.destination)
        };
        if !counterpart.is_remote || !counterpart.has_job_of(member) || !holds {
            return true;
        }
        let data = self
            .objects
            .iter()
            .map(|known| &known.object.id)
            .filter(|id| is_data(id) && id.namespace == member.key.id.namespace);
        let names: HashSet<_> = data.map(|id| id.name.as_str()).collect();
        let names_one = |known: &Arc<Known>| {
            known
                .object
                .node
                .get("spec")
                .is_some_and(|spec| mentions(spec, &|text| names.contains(text)))
        };
        let annotations = member.known.object.annotations();
        !names.is_empty()
            && (names_one(&member.known)
                || render.record.objects().any(names_one)
                || annotations.is_some_and(|all| mentions(all, &|text| names.contains(text))))
    }

    /// A producer often prints objects that read the checkout or its objects. A chart rarely does, and then its values
    /// name what they read.
    fn may_reach_output_of(&self, member: &Member) -> bool {
        let names_changed_object = || {
            let is_changed_name = |text: &str| {
                self.objects
                    .iter()
                    .any(|known| known.object.id.name == text)
            };
            member
                .known
                .object
                .spec("values")
                .is_some_and(|values| mentions(values, &is_changed_name))
        };
        self.needs_definitions
            || self.has_unread_source
            || member.is_producer() && (!self.objects.is_empty() || !self.unread_files.is_empty())
            || names_changed_object()
            || self.has_folder_in_values_of(member)
            || self.has_file_named_by(member)
    }

    /// What is built of such a folder may read any other file or object, so any change may reach it.
    fn has_folder_in_values_of(&self, member: &Member) -> bool {
        let is_folder = |text: &str| {
            let is_on = |side: &&Side| {
                let tree = side.resolver.checkout_files();
                tree.zip(RelPath::new(text).ok())
                    .is_some_and(|(tree, path)| {
                        matches!(tree.entry(&path), Ok(Some(Entry::Folder)))
                    })
            };
            text.contains('/') && may_be_path(text) && self.sides.iter().any(is_on)
        };
        let values = member.known.object.spec("values");
        values.is_some_and(|values| mentions(values, &is_folder))
    }

    fn has_file_named_by(&self, member: &Member) -> bool {
        let holds_changed_file = |text: &str| {
            (text.contains('/') || member.is_producer())
                && may_be_path(text)
                && self.unread_files.iter().any(|path| is_below(path, text))
        };
        member
            .known
            .object
            .node
            .get("spec")
            .is_some_and(|spec| mentions(spec, &holds_changed_file))
    }
}

fn changed_render_lacks_api(side: &Scheduler, other: &Scheduler) -> bool {
    side.members()
        .any(|member| member.lacks_api() && !is_shared(member, other))
}

/// Whether the other side has the very same render of this member.
fn is_shared(member: &Member, other: &Scheduler) -> bool {
    let theirs = other
        .member(&member.key)
        .and_then(|counterpart| counterpart.latest.as_ref());
    theirs
        .zip(member.latest.as_ref())
        .is_some_and(|(theirs, own)| Arc::ptr_eq(theirs, own))
}

/// Whether the text may be a path from the top of a repository.
fn may_be_path(text: &str) -> bool {
    !text.starts_with('/') && !text.contains([':', ' '])
}

fn is_data(id: &Identity) -> bool {
    id.is_secret() || id.is_config_map()
}

fn is_source(known: &Known) -> bool {
    known.kind.is_some_and(|kind| kind.role == Role::Source)
}

fn records(side: &Scheduler) -> impl Iterator<Item = &Record> {
    renders(side).map(|render| &render.record)
}
