//! Turns a settled scheduler into results.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use base::Diagnostic;
use k8s::Identity;
use yaml::Node;

use super::order::{Entry, in_print_order};
use super::{Member, Scheduler, State, Wake};
use crate::catalog::Known;
use crate::inputs::{UnitKind, Wanted, is_tool_settings};
use crate::job::Job;
use crate::render::{self, Outcome};
use crate::view::Mode;
use crate::{Output, Results};

impl Scheduler {
    pub fn finish(&self) -> Results {
        let mut results = Results::empty(&self.side, &self.catalog);
        results.warnings.clone_from(&self.inputs.warnings);
        results.given = self
            .inputs
            .given
            .iter()
            .map(|(_, known)| known.clone())
            .collect();
        let withheld_units = self.units_of_failed_appliers();
        for outcome in &self.inputs.outcomes {
            match outcome.result {
                Ok(_) => results.unprinted.push(outcome.clone()),
                Err(_) => results
                    .outputs
                    .push(Output::new(outcome.clone(), Vec::new())),
            }
        }
        if results.outputs.is_empty() || self.side.session.config.keep_going {
            self.add_input_files(&withheld_units, &mut results);
        }
        if self.side.session.config.checks {
            results.unapplied = self.unapplied(&withheld_units);
        }
        self.add_members(&withheld_units, &mut results);
        if results.outputs.is_empty() && results.skipped.is_empty() {
            results.absence = Some(self.absence());
        }
        results.warnings.extend(self.unexpanded());
        results.warnings.extend(self.printed_twice());
        self.check_source_names(&mut results);
        results
    }

    /// With `--recursive` the cluster gets the objects of an input folder, unless a member applies those files itself.
    fn add_input_files(&self, withheld_units: &BTreeSet<usize>, results: &mut Results) {
        if !self.side.session.config.recursive || !matches!(self.inputs.wanted, Wanted::All) {
            return;
        }
        let has_objects: BTreeSet<_> = self.inputs.given.iter().map(|(unit, _)| *unit).collect();
        let units = has_objects
            .difference(withheld_units)
            .filter(|&&unit| self.appliers[unit].is_empty());
        let units = units
            .map(|&unit| self.inputs.units[unit].clone())
            .filter(|unit| unit.kind != UnitKind::Named);
        let jobs: Vec<_> = units.map(Job::Print).collect();
        let session = &self.side.session;
        for outcome in session.parallel_map(&jobs, false, |job| self.run(job)) {
            let is_empty = matches!(&outcome.result, Ok(product) if product.rendered.stream.bytes().is_empty());
            if !is_empty {
                results.outputs.push(Output::new(outcome, Vec::new()));
            }
        }
    }

    /// The given objects that reach a cluster as they are written, if at all.
    fn unapplied(&self, withheld_units: &BTreeSet<usize>) -> Vec<Arc<Known>> {
        let session = &self.side.session;
        let is_bare_input = |known: &Known| {
            let mut controllers = session.registry.controllers.iter();
            known.object.node.get("kind").is_none()
                && (known.kind.is_some() || controllers.any(|it| it.takes_bare(&known.object)))
        };
        let given = self.inputs.given.iter();
        let has_bare_input = given.clone().any(|(_, known)| is_bare_input(known));
        // A folder may also hold values.
        let has_type = |node: &Node| node.get("apiVersion").and(node.get("kind")).is_some();
        let is_unapplied = |(unit, known): &&(usize, Arc<Known>)| {
            let node = &known.object.node;
            let is_meant = match self.inputs.units[*unit].kind {
                UnitKind::Named if node.get("kind").is_none() => !has_bare_input,
                UnitKind::Named => !is_tool_settings(node),
                _ => !session.config.recursive && has_type(node) && !is_tool_settings(node),
            };
            is_meant && self.appliers[*unit].is_empty() && !withheld_units.contains(unit)
        };
        let unapplied = given.filter(is_unapplied);
        unapplied.map(|(_, known)| known.clone()).collect()
    }

    /// The failure of an object that is not wanted counts only if something is lacking.
    fn add_members(&self, withheld_units: &BTreeSet<usize>, results: &mut Results) {
        let is_lacking = self.lacks_something();
        let mut unused_failures = Vec::new();
        for number in self.print_order(results) {
            let member = &self.members[number];
            let is_shown =
                member.is_wanted || is_lacking && member.has_failed() && !member.publishes();
            match &member.outcome {
                _ if self.is_withheld(number, withheld_units) => {}
                Some(outcome) if member.state == State::Done && is_shown => {
                    let mut output = Output::new(outcome.clone(), self.makers_of(number));
                    output.is_speculative =
                        self.skips_remote && member.is_remote && member.wake == Wake::Maybe;
                    results.outputs.push(output);
                }
                Some(outcome) if member.state == State::Done => {
                    if member.has_failed() && !member.publishes() {
                        unused_failures.push(member.key.id.to_string());
                    }
                    results.unprinted.push(outcome.clone());
                }
                _ if member.is_wanted => results.skipped.push(member.key.id.clone()),
                _ => {}
            }
        }
        let may_matter = matches!(self.inputs.wanted, Wanted::Labelled(_))
            || self.members().any(|it| it.is_wanted && it.has_waited);
        if !unused_failures.is_empty() && may_matter {
            let message = format!(
                "these failed to render, so what they hold is not used: {}",
                unused_failures.join(", ")
            );
            results.warnings.push(message.into());
        }
    }

    /// Roots are in the order of the files, and the objects of an output in its order.
    fn print_order(&self, results: &mut Results) -> Vec<usize> {
        let mut numbers: Vec<_> = (0..self.members.len())
            .filter(|&number| self.members[number].state != State::Removed)
            .collect();
        numbers.sort_by_key(|&number| {
            let member = &self.members[number];
            (
                member.root.is_none(),
                member.root,
                member.known.printer.as_ref().map(|(_, place)| *place),
                &member.key,
            )
        });
        let places: HashMap<_, _> = numbers
            .iter()
            .enumerate()
            .map(|(place, number)| (*number, place))
            .collect();
        let entry = |&number: &usize| {
            let member = &self.members[number];
            let controller = self.side.session.registry.controller_of(&member.key.id);
            Entry {
                id: &member.key.id,
                parent: if member.root.is_some() {
                    None
                } else {
                    member.printer.map(|printer| places[&printer])
                },
                depends_on: controller
                    .map(|it| it.links(&member.known.object).depends_on)
                    .unwrap_or_default(),
            }
        };
        match in_print_order(&numbers.iter().map(entry).collect::<Vec<_>>()) {
            Ok(order) => order.into_iter().map(|place| numbers[place]).collect(),
            Err(cycle) => {
                results.outputs.push(self.refusal("dependsOn", cycle));
                numbers
            }
        }
    }

    /// The files that a failed member would have patched. Their objects would only fail for the same reason.
    fn units_of_failed_appliers(&self) -> BTreeSet<usize> {
        let failed = self
            .members()
            .filter(|member| member.has_failed())
            .filter_map(|member| member.outcome.as_ref());
        failed
            .flat_map(|outcome| self.units_read_by(outcome))
            .filter(|&unit| self.appliers[unit].is_empty())
            .collect()
    }

    fn is_withheld(&self, number: usize, withheld_units: &BTreeSet<usize>) -> bool {
        let member = &self.members[number];
        let Some(root) = member.root else {
            return member
                .printer
                .is_some_and(|printer| self.is_withheld(printer, withheld_units));
        };
        let is_cause = || {
            member.has_failed()
                && member
                    .outcome
                    .as_ref()
                    .is_some_and(|it| !self.units_read_by(it).is_empty())
        };
        self.inputs.roots[root]
            .unit
            .is_some_and(|unit| withheld_units.contains(&unit))
            && !is_cause()
    }

    /// The owners without whose success it would not be rendered: its printers, and the input file that it all began in.
    fn makers_of(&self, number: usize) -> Vec<Identity> {
        let mut makers = Vec::new();
        let mut member: &Member = &self.members[number];
        loop {
            if let Some(unit) = member.root.and_then(|root| self.inputs.roots[root].unit) {
                makers.push(self.inputs.units[unit].owner.clone());
            }
            match member.printer.map(|printer| &self.members[printer]) {
                Some(printer) if !makers.contains(&printer.key.id) => {
                    makers.push(printer.key.id.clone());
                    member = printer;
                }
                _ => return makers,
            }
        }
    }

    /// Makes an output of a failure that is no single object's.
    pub fn refusal(&self, subject: &str, error: Diagnostic) -> Output {
        Output::new(
            self.run(&Job::Refuse(Identity::new("", subject, "", ""), error)),
            Vec::new(),
        )
    }

    fn run(&self, job: &Job) -> Arc<Outcome> {
        Arc::new(render::run(&self.side, &self.catalog, job, Mode::default()))
    }
}
