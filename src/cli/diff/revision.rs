//! Compares with a render of a git revision.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use base::{Diagnostic, Result};
use diff::{Base, EncryptedChange, Object, Report};
use engine::{Output, Results, Session, Sides};
use k8s::Identity;
use manifest::Manifest;

use super::comparison::{Comparison, manifests_of, owned_by};
use super::{Style, pruning};
use crate::cli::{Failed, Reporter};

pub fn compare(
    name: &str,
    renders_all: bool,
    session: &Arc<Session>,
    style: &Style,
    reporter: &Reporter,
) -> Result<Report, Failed> {
    let compared = session
        .compare(name, renders_all)
        .and_then(refuse_two_empty_sides);
    let Sides {
        head,
        base,
        changed_ciphertexts,
    } = reporter.check_in(session, compared)?;
    let comparison = comparison_of(&head, &base, name);
    let (mut report, reporter) = comparison.into_report(style, reporter);
    for (file, field) in changed_ciphertexts {
        report.encrypted.push(EncryptedChange {
            file: reporter.redactor.file_name(&file),
            field: reporter.redactor.file_name(&field),
        });
    }
    if session.config.recursive {
        let rendered = head
            .outputs
            .iter()
            .filter(|output| output.result().is_ok() && !output.is_input_file())
            .count();
        reporter.tell(&format!(
            "{rendered} rendered, {} not reached by the change, {} failed",
            head.skipped.len(),
            report.failures.len()
        ));
    }
    Ok(report)
}

/// Reads the objects of the owners whose output differs. `name` is that of the revision.
fn comparison_of<'a>(head: &'a Results, base: &'a Result<Results>, name: &str) -> Comparison<'a> {
    let mut comparison = Comparison::new(Base::Rendered);
    let earlier = base.as_ref().map_or(&[][..], |base| &base.outputs);
    let unchanged = unchanged_owners(&head.outputs, earlier);
    let is_changed = |output: &Output| !unchanged.contains(output.owner());

    let changed: Vec<_> = head.outputs.iter().filter(|it| is_changed(it)).collect();
    let mut after = comparison.read(head, &changed);
    comparison.rendered.push((head, changed));
    let mut before = match base {
        Ok(base) => read_base(base, head, &unchanged, name, &mut comparison),
        Err(error) => {
            comparison
                .limits
                .push(fails_at_base("the input", name, error));
            Vec::new()
        }
    };
    for copy in copies_among(head, &unchanged, after.iter().chain(&before)) {
        after.push(copy.clone());
        before.push(copy);
    }
    comparison.after = in_order(after, &head.outputs);
    comparison.before = in_order(before, earlier);
    if let Ok(base) = base {
        pruning::mark(&mut comparison.before, base, head);
    }

    // Of an object that has not changed, a warning is no news.
    let messages = head.messages(is_changed);
    comparison.messages.notes = messages.notes;
    comparison.limits.extend(messages.warnings);
    comparison
}

/// One empty side is all added or all removed.
fn refuse_two_empty_sides(sides: Sides) -> Result<Sides> {
    match &sides.head.absence {
        Some(absence) if !sides.base.as_ref().is_ok_and(|base| base.absence.is_none()) => {
            Err(absence.clone())
        }
        _ => Ok(sides),
    }
}

/// The owners that print the very same bytes for the same cluster on both sides.
fn unchanged_owners<'a>(later: &'a [Output], earlier: &'a [Output]) -> HashSet<&'a Identity> {
    let streams = |outputs: &'a [Output]| {
        let mut streams: HashMap<_, Vec<_>> = HashMap::new();
        for output in outputs {
            let stream = output
                .result()
                .as_ref()
                .ok()
                .map(|product| (product.rendered.stream.bytes(), &product.destination));
            streams.entry(output.owner()).or_default().push(stream);
        }
        streams
    };
    let earlier = streams(earlier);
    let same = streams(later)
        .into_iter()
        .filter(|(owner, own)| own.iter().all(Option::is_some) && earlier.get(owner) == Some(own));
    same.map(|(owner, _)| owner).collect()
}

/// What a failure keeps from the later side must not look removed, so it is left out of the earlier one too.
fn read_base<'a>(
    base: &'a Results,
    head: &Results,
    unchanged: &HashSet<&Identity>,
    name: &str,
    comparison: &mut Comparison<'a>,
) -> Vec<(&'a Output, Vec<Manifest>)> {
    let unknown: HashSet<_> = comparison
        .failures
        .iter()
        .map(|(owner, _)| owner)
        .chain(&head.skipped)
        .cloned()
        .collect();
    let present: HashSet<_> = head.outputs.iter().map(Output::owner).collect();
    let is_compared = |output: &&Output| {
        let is_withheld = !present.contains(output.owner())
            && output.makers.iter().any(|maker| unknown.contains(maker));
        !unchanged.contains(output.owner()) && !unknown.contains(output.owner()) && !is_withheld
    };
    let outputs: Vec<_> = base.outputs.iter().filter(is_compared).collect();
    let mut read = Vec::new();
    for (output, manifests) in outputs.iter().zip(manifests_of(base, &outputs)) {
        match manifests {
            Ok(manifests) => read.push((*output, manifests)),
            Err(error) => {
                comparison
                    .limits
                    .push(fails_at_base(&output.owner().to_string(), name, &error))
            }
        }
    }
    comparison.rendered.push((base, outputs));
    read
}

fn fails_at_base(what: &str, name: &str, error: &Diagnostic) -> Diagnostic {
    let context =
        format!("{what} fails at `{name}`, so its objects are shown as added, and none as removed");
    error.clone().prefixed(context)
}

/// Where an unchanged owner prints an object too, the cluster gets the later copy.
fn copies_among<'a, 'b>(
    head: &'a Results,
    unchanged: &HashSet<&Identity>,
    changed: impl Iterator<Item = &'b (&'b Output, Vec<Manifest>)>,
) -> Vec<(&'a Output, Vec<Manifest>)> {
    let ids: HashSet<_> = changed
        .flat_map(|(_, manifests)| manifests)
        .map(|manifest| &manifest.id)
        .collect();
    if ids.is_empty() {
        return Vec::new();
    }
    let outputs: Vec<_> = head
        .outputs
        .iter()
        .filter(|output| unchanged.contains(output.owner()))
        .collect();
    let copies = head.session().parallel_map(&outputs, false, |output| {
        let nodes = head.read(output, manifest::nodes).unwrap_or_default();
        let copies = nodes
            .iter()
            .filter(|node| ids.contains(&manifest::identity(node)));
        copies
            .filter_map(|node| Manifest::read(node).ok())
            .collect::<Vec<_>>()
    });
    outputs
        .into_iter()
        .zip(copies)
        .filter(|(_, copies)| !copies.is_empty())
        .collect()
}

fn in_order(mut read: Vec<(&Output, Vec<Manifest>)>, order: &[Output]) -> Vec<Object> {
    let places: HashMap<_, _> = order
        .iter()
        .enumerate()
        .map(|(place, output)| (output.owner(), place))
        .collect();
    read.sort_by_key(|(output, _)| places.get(output.owner()));
    read.into_iter()
        .flat_map(|(output, manifests)| owned_by(output, manifests))
        .collect()
}
