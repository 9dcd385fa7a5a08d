//! Gathers what the renders have to say, so that each thing is said once.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use base::Diagnostic;
use k8s::Identity;
use stage::StoodIn;

use super::{Output, Results};
use crate::Remark;
use crate::render::Render;

#[derive(Default)]
pub struct Messages {
    pub notes: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// One warning, and the objects that gave it.
struct Group<'a> {
    first: &'a Diagnostic,
    owners: Vec<&'a Identity>,
    items: BTreeSet<String>,
}

impl Results {
    /// The messages of the whole run, and those of the outputs that `is_meant` picks.
    pub fn messages(&self, is_meant: impl Fn(&Output) -> bool) -> Messages {
        let outputs: Vec<_> = self
            .outputs
            .iter()
            .filter(|output| is_meant(output))
            .collect();
        let mut messages = Messages::default();
        messages.notes.extend(self.working_tree_note());
        messages.warnings.clone_from(&self.warnings);
        messages
            .warnings
            .extend(self.side.resolver.fetcher.cache_fault());

        // The warnings of a folder's build are about the objects that were rendered of it.
        let builds = self
            .unprinted
            .iter()
            .filter(|outcome| outcome.render.job.known().is_none());
        let outcomes = builds.chain(outputs.iter().map(|output| &output.outcome));
        messages.add_records(outcomes.map(|outcome| &*outcome.render));
        let products = outputs
            .iter()
            .filter_map(|output| output.result().as_ref().ok());
        messages.add_remarks(products.flat_map(|product| &product.remarks));
        messages
    }

    fn working_tree_note(&self) -> Option<Diagnostic> {
        let replaced: BTreeSet<_> = self
            .outcomes()
            .flat_map(|outcome| &outcome.render.record.replaced)
            .collect();
        if replaced.is_empty() {
            return None;
        }
        let top = self.side.resolver.checkout_top()?.display();
        let replaced: Vec<_> = replaced.into_iter().map(String::as_str).collect();
        let message = format!(
            "the working tree `{top}`, with its uncommitted edits, stands for {}",
            replaced.join(", ")
        );
        Some(Diagnostic::new(message).with_help("`--remote` fetches instead"))
    }
}

impl Messages {
    fn add_records<'a>(&mut self, renders: impl Iterator<Item = &'a Render>) {
        let mut stood_in = StoodIn::default();
        let mut warnings = Vec::new();
        for Render { job, record, .. } in renders {
            stood_in.add(&record.stood_in);
            let owner = job.owner();
            let printed = record.printed.trim_end_matches('\n');
            if !printed.is_empty() {
                self.notes
                    .push(format!("{owner} prints:\n{printed}").into());
            }
            let own = record.warnings.iter().filter(|it| it.lint().is_none());
            warnings.extend(own.map(|warning| (owner, warning)));
        }
        self.warnings.extend(placeholder_warning(&stood_in));
        self.warnings.extend(grouped(warnings));
    }

    fn add_remarks<'a>(&mut self, remarks: impl Iterator<Item = &'a Remark>) {
        let mut by_heading: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for remark in remarks {
            let items = by_heading
                .entry((remark.is_warning, remark.heading))
                .or_default();
            items.insert(remark.item.clone());
        }
        for ((is_warning, heading), items) in by_heading {
            let listing = Diagnostic::listing(heading, items);
            if is_warning {
                self.warnings.push(listing);
            } else {
                self.notes.push(listing);
            }
        }
    }
}

fn placeholder_warning(stood_in: &StoodIn) -> Option<Diagnostic> {
    let with_keys = |(place, keys): (&String, &BTreeSet<String>)| {
        let keys: Vec<_> = keys.iter().map(String::as_str).collect();
        format!("{place} ({})", keys.join(", "))
    };
    let places = stood_in.keys.iter().map(with_keys);
    (!stood_in.keys.is_empty())
        .then(|| Diagnostic::listing("placeholders stand for the secret values of", places))
}

/// Warnings with one message, or one heading, become one that names each object.
fn grouped(warnings: Vec<(&Identity, &Diagnostic)>) -> Vec<Diagnostic> {
    let mut groups: Vec<Group> = Vec::new();
    let mut places = HashMap::new();
    for (owner, warning) in warnings {
        let topic = warning
            .listing
            .as_ref()
            .map_or(warning.message.as_str(), |listing| listing.heading);
        let place = *places.entry(topic).or_insert(groups.len());
        if place == groups.len() {
            groups.push(Group {
                first: warning,
                owners: Vec::new(),
                items: BTreeSet::new(),
            });
        }
        let group = &mut groups[place];
        if group.owners.last() != Some(&owner) {
            group.owners.push(owner);
        }
        group.items.extend(
            warning
                .listing
                .iter()
                .flat_map(|listing| listing.items.iter().cloned()),
        );
    }
    groups.into_iter().map(Group::into_warning).collect()
}

impl Group<'_> {
    fn into_warning(self) -> Diagnostic {
        let warning = self.first.clone().with_items(self.items);
        if self.owners.len() == 1 {
            return warning;
        }
        let names: Vec<_> = self.owners.iter().map(ToString::to_string).collect();
        warning
            .without_notes()
            .with_note(format!("in {}", names.join(", ")))
    }
}
