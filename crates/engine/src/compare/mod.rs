//! Renders the disk and a revision of it, but only as far as the change between them can reach.
//!
//! An object that reads local files is rendered on the disk, and the revision takes that render over if its record
//! holds there. An object that needs the network first stops short of it on both sides, and goes on only if it is
//! woken. What such an object would print is not known, so the rules for waking err on the side of rendering.

mod files;
mod wake;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Diagnostic, Result};
use sources::Revision;

use crate::inputs;
use crate::scheduler::Scheduler;
use crate::side::{Purpose, Side};
use crate::{Results, Session};
use files::unseen_change;
use wake::{wake_alike, wake_all, wake_reached};

pub struct Sides {
    pub head: Results,
    /// An error means that nothing at all could be rendered there.
    pub base: Result<Results>,
    /// The file and the field of each encrypted value that only one side has, if placeholders stand for them.
    pub changed_ciphertexts: BTreeSet<(String, String)>,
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

/// The change does not reach these objects themselves, so their failure only limits the diff.
fn excuse_speculative_failures(head: &mut Results) {
    let failed: Vec<_> = head
        .outputs
        .extract_if(.., |output| {
            output.is_speculative && output.result().is_err()
        })
        .collect();
    if !failed.is_empty() {
        let heading = "these are unchanged and cannot be rendered, \
            so any change to what they would make is not shown";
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
