//! Renders the disk and a revision of it, but only as far as the change between them can reach.
//!
//! An object that reads local files is rendered on the disk, and the revision takes that render over if its record
//! holds there. An object that needs the network first stops short of it on both sides, and goes on only if it is
//! woken. What such an object would print is not known, so the rules for waking err on the side of rendering.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Diagnostic, Result};
use k8s::Identity;
use sources::{Place, Revision};
use vfs::{Entry, RelPath};

use crate::catalog::Known;
use crate::inputs;
use crate::record::Record;
use crate::render::Render;
use crate::scheduler::{Key, Member, Scheduler, Wake, mentions};
use crate::session::{Purpose, Side};
use crate::{Results, Role, Session};

pub struct Sides {
    pub head: Results,
    /// An error means that nothing at all could be rendered there.
    pub base: Result<Results>,
    /// The file and the field of each encrypted value that only one side has, if placeholders stand for them.
    pub changed_ciphertexts: BTreeSet<(String, String)>,
}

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

impl Session {
    /// With `renders_all`, nothing is skipped and nothing is taken over.
    pub fn compare(self: &Arc<Self>, name: &str, renders_all: bool) -> Result<Sides> {
        let paths = self.input_paths()?;
        let revision = Arc::new(Revision::open(name, &paths)?);
        if !paths.iter().any(|path| revision.could_hold(path)) {
            return Err(
                "`--base` finds nothing to read from the checkout, since git ignores each input"
                    .into(),
            );
        }
        let (head_side, head_files) = Side::open(self, self.disk.clone(), Purpose::Head)?;
        let opened = Side::open(self, self.disk.at(revision.clone()), Purpose::Base);
        let base = opened.and_then(|(side, files)| Ok((inputs::load(&side, files)?, side)));
        let shares = !renders_all
            && base
                .as_ref()
                .is_ok_and(|(_, side)| side.has_settings_of(&head_side));
        // With `lookup`, a chart may read any object. `check` needs every definition and every owner.
        let skips = shares && !self.config.lookup && !self.config.checks;

        let mut head = Scheduler::new(
            head_side.clone(),
            inputs::load(&head_side, head_files)?,
            skips,
        );
        let mut base = base.map(|(inputs, side)| Scheduler::new(side, inputs, skips));
        loop {
            head.settle(None)?;
            base = base.and_then(|mut base| base.settle(shares.then_some(&head)).map(|()| base));
            let has_woken = match &mut base {
                _ if !skips => false,
                Ok(base) => wake_alike(&mut head, base) || wake_reached(&mut head, base),
                Err(_) => wake_all(&mut head),
            };
            if !has_woken {
                break;
            }
        }

        let mut sides = Sides {
            head: head.finish(),
            base: base
                .as_ref()
                .map(Scheduler::finish)
                .map_err(Diagnostic::clone),
            changed_ciphertexts: BTreeSet::new(),
        };
        if let (Ok(base), Ok(results)) = (&base, &sides.base) {
            sides.changed_ciphertexts = changed_ciphertexts(&sides.head, results);
            match unseen_change(&head, base, &sides.head) {
                Some(error) => sides.head.outputs.push(head.refusal("--base", error)),
                None => excuse_speculative_failures(&mut sides.head),
            }
        }
        sides.head.warnings.extend(ignored_reads(&revision));
        Ok(sides)
    }

    /// The checkout is that of the first of these to lie in one.
    fn input_paths(&self) -> Result<Vec<PathBuf>> {
        let config = &self.config;
        let mut paths = config.paths_in_checkout();
        paths.extend(config.tools.paths().into_iter().map(Path::to_owned));
        paths.extend(config.values.iter().cloned());
        paths.extend(self.overrides()?.paths().map(Path::to_owned));
        Ok(paths)
    }
}

/// What one side has rendered, the other must render too.
fn wake_alike(head: &mut Scheduler, base: &mut Scheduler) -> bool {
    let woken = head
        .members()
        .chain(base.members())
        .filter(|member| member.wake != Wake::No);
    let wakes = woken
        .map(|member| (member.key.clone(), member.wake))
        .collect();
    wake_on_both(wakes, head, base)
}

fn wake_all(head: &mut Scheduler) -> bool {
    let keys: Vec<_> = head.members().map(|member| member.key.clone()).collect();
    keys.iter().filter(|key| head.wake(key, Wake::Yes)).count() > 0
}

fn wake_on_both(wakes: Vec<(Key, Wake)>, head: &mut Scheduler, base: &mut Scheduler) -> bool {
    let mut has_woken = false;
    for (key, wake) in wakes {
        has_woken |= head.wake(&key, wake) | base.wake(&key, wake);
    }
    has_woken
}

/// What the change surely reaches is woken first, since it may turn out to read what else has changed.
fn wake_reached(head: &mut Scheduler, base: &mut Scheduler) -> bool {
    let mut wakes = Vec::new();
    {
        let unread_files = LazyCell::new(|| unread_changed_files(head, base));
        let change = Change::between(head, base, &unread_files);
        let sleepers = |side| {
            Scheduler::members(side).filter(|member| member.is_remote && member.wake != Wake::Yes)
        };
        for (side, other) in [(&*head, &*base), (&*base, &*head)] {
            let reached = sleepers(side).filter(|member| change.reaches(member, other));
            wakes.extend(reached.map(|member| (member.key.clone(), Wake::Yes)));
        }
        if wakes.is_empty() && head.side.session.config.recursive {
            let suspects = sleepers(head)
                .filter(|member| member.wake == Wake::No && change.may_reach_output_of(member));
            wakes.extend(suspects.map(|member| (member.key.clone(), Wake::Maybe)));
        } else if wakes.is_empty() && !reads_local_source(head) {
            let suspects = sleepers(head)
                .filter(|member| member.wake == Wake::No && change.has_file_named_by(member));
            wakes.extend(suspects.map(|member| (member.key.clone(), Wake::Maybe)));
        }
    }
    wake_on_both(wakes, head, base)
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
                        .is_some_and(|twin| twin.is_same(known))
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
        let Some((twin, render)) = other.member(&member.key).zip(member.latest.as_ref()) else {
            return true;
        };
        let is_shared = twin
            .latest
            .as_ref()
            .is_some_and(|own| Arc::ptr_eq(own, render));
        if is_shared {
            return false;
        }
        let holds = match render.record.has_read_ahead {
            true => render.record.holds_on_other_side(&other.view_for(member)),
            false => render
                .record
                .holds_for(&other.catalog, &member.key.destination),
        };
        if !twin.is_remote || !twin.has_job_of(member) || !holds {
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
    let is_shared = |member: &Member| {
        let twin = other
            .member(&member.key)
            .and_then(|twin| twin.latest.as_ref());
        twin.zip(member.latest.as_ref())
            .is_some_and(|(twin, own)| Arc::ptr_eq(twin, own))
    };
    side.members()
        .any(|member| member.lacks_api() && !is_shared(member))
}

/// Whether the text may be a path from the top of a repository.
fn may_be_path(text: &str) -> bool {
    !text.starts_with('/') && !text.contains([':', ' '])
}

/// `folder` is as an object spells it.
fn is_below(path: &str, folder: &str) -> bool {
    let folder = folder.trim_start_matches("./").trim_end_matches('/');
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.starts_with('/'))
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

fn renders(side: &Scheduler) -> impl Iterator<Item = &Arc<Render>> {
    let of_members = side.members().filter_map(|member| member.latest.as_ref());
    of_members.chain(side.inputs.outcomes.iter().map(|outcome| &outcome.render))
}

fn reads_local_source(side: &Scheduler) -> bool {
    let mut of_members = side.members().filter_map(|member| member.latest.as_ref());
    of_members.any(|render| render.record.has_local_reads)
}

/// A file counts as read only by a render whose object names its folder. Any other is a shared base, which a skipped
/// object may well use too.
fn unread_changed_files(head: &Scheduler, base: &Scheduler) -> Vec<String> {
    let mut read = HashSet::new();
    let mut seen_logs = HashSet::new();
    for side in [head, base] {
        let mut files: Vec<_> = side
            .inputs
            .units
            .iter()
            .filter_map(|unit| unit.file.clone())
            .collect();
        for render in renders(side) {
            let spec = render
                .job
                .known()
                .filter(|known| known.kind.is_some_and(|kind| kind.applies_folders))
                .and_then(|known| known.object.node.get("spec"));
            let is_own = |path: &RelPath| {
                spec.is_none_or(|spec| mentions(spec, &|text| is_below(path.as_str(), text)))
            };
            let trees = render
                .record
                .trees
                .iter()
                .filter(|tree| seen_logs.insert(Arc::as_ptr(tree)));
            let own = trees
                .flat_map(|tree| tree.log.files())
                .filter(|(path, _)| is_own(path));
            files.extend(own.map(|(_, file)| file));
        }
        read.extend(
            files
                .iter()
                .filter_map(|file| file.real_path().map(Path::to_owned)),
        );
    }
    let [later, earlier] = [head, base].map(|side| -> BTreeMap<_, _> {
        let files = side
            .side
            .resolver
            .checkout_files()
            .and_then(|tree| tree.sorted(&RelPath::default()).ok());
        files
            .into_iter()
            .flatten()
            .filter(|(_, file)| file.real_path().is_some_and(|real| !read.contains(real)))
            .collect()
    });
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

/// If no source is the checkout, a change to a file that a fetched source also has would pass as no change.
fn unseen_change(head: &Scheduler, base: &Scheduler, results: &Results) -> Option<Diagnostic> {
    if reads_local_source(head) || !head.members().any(|member| member.latest.is_some()) {
        return None;
    }
    let mut changed = unread_changed_files(head, base);
    changed.retain(|path| {
        [".yaml", ".yml", ".json"]
            .iter()
            .any(|extension| path.ends_with(extension))
    });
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
        if let Some((_, file)) = files.find(|(_, file)| changed.contains(&file.name)) {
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

/// The change does not reach these objects themselves, so their failure only limits the diff.
fn excuse_speculative_failures(head: &mut Results) {
    let failed: Vec<_> = head
        .outputs
        .extract_if(.., |output| {
            output.is_speculative && output.result().is_err()
        })
        .collect();
    if !failed.is_empty() {
        let heading = "these are unchanged and cannot be rendered, so any change to what they would make is not shown";
        let names = failed.iter().map(|output| output.owner().to_string());
        head.warnings
            .push(Diagnostic::listing(heading, names).with_help("`--all` says why"));
    }
    head.skipped
        .extend(failed.iter().map(|output| output.owner().clone()));
}

fn changed_ciphertexts(head: &Results, base: &Results) -> BTreeSet<(String, String)> {
    let failed: HashSet<_> = head
        .outputs
        .iter()
        .filter(|output| output.result().is_err())
        .map(|output| output.owner())
        .collect();
    let [later, earlier] = [head, base].map(|side| -> BTreeMap<_, _> {
        let outcomes = side
            .outcomes()
            .filter(|outcome| !failed.contains(outcome.render.job.owner()));
        outcomes
            .flat_map(|outcome| &outcome.render.record.stood_in.ciphertexts)
            .collect()
    });
    let mut changed: BTreeSet<_> = later
        .iter()
        .filter(|(digest, _)| !earlier.contains_key(*digest))
        .map(|(_, place)| (*place).clone())
        .collect();
    // What a failure has kept from being read would look removed.
    if failed.is_empty() {
        changed.extend(
            earlier
                .iter()
                .filter(|(digest, _)| !later.contains_key(*digest))
                .map(|(_, place)| (*place).clone()),
        );
    }
    changed
}

fn ignored_reads(revision: &Revision) -> Option<Diagnostic> {
    let ignored = revision.ignored_reads();
    let (first, others) = ignored.split_first()?;
    let more = if others.is_empty() {
        String::new()
    } else {
        format!(" and {} more", others.len())
    };
    Some(
        format!(
            "both sides read `{}`{more} from the working tree, as git ignores it",
            first.display()
        )
        .into(),
    )
}
