//! Makes the report of two sides: it masks them, and adds what failed and what limits the comparison.

use annotate_snippets::Level;
use base::{Diagnostic, Result};
use diff::{Base, Failure, Object, Report};
use engine::{Messages, Output, Results};
use k8s::Identity;
use manifest::Manifest;
use redact::ClearText;

use super::{Format, Style};
use crate::cli::{Reporter, rendering};

pub struct Comparison<'a> {
    pub base: Base,
    pub before: Vec<Object>,
    pub after: Vec<Object>,
    /// The runs that the objects come from, the later first, each with the outputs that are compared.
    pub rendered: Vec<(&'a Results, Vec<&'a Output>)>,
    pub failures: Vec<(Identity, Diagnostic)>,
    /// These are only said on stderr.
    pub messages: Messages,
    /// The warnings that limit what the diff shows. They stand in the report too.
    pub limits: Vec<Diagnostic>,
}

impl<'a> Comparison<'a> {
    /// Takes all that one run has rendered as the later side.
    pub fn of(base: Base, results: &'a Results) -> (Self, Vec<(&'a Output, Vec<Manifest>)>) {
        let mut comparison = Self::new(base);
        let outputs: Vec<_> = results.outputs.iter().collect();
        let manifests = comparison.read(results, &outputs);
        comparison.rendered.push((results, outputs));
        let Messages { notes, warnings } = results.messages(|_| true);
        comparison.messages.notes = notes;
        comparison.limits = warnings;
        (comparison, manifests)
    }

    pub fn new(base: Base) -> Self {
        Self {
            base,
            before: Vec::new(),
            after: Vec::new(),
            rendered: Vec::new(),
            failures: Vec::new(),
            messages: Messages::default(),
            limits: Vec::new(),
        }
    }

    /// The objects of the later side's outputs. Those that cannot be had become failures.
    pub fn read(
        &mut self,
        results: &Results,
        outputs: &[&'a Output],
    ) -> Vec<(&'a Output, Vec<Manifest>)> {
        let mut read = Vec::new();
        for (output, manifests) in outputs.iter().zip(manifests_of(results, outputs)) {
            match manifests {
                Ok(manifests) => read.push((*output, manifests)),
                Err(error) => self.failures.push((output.owner().clone(), error)),
            }
        }
        read
    }

    /// A reporter that knows the secrets of both sides, and where they have flowed.
    fn informed(&self, reporter: &Reporter) -> Reporter {
        let sides: Vec<_> = self.rendered.iter().map(|(results, _)| *results).collect();
        let mut reporter = reporter.knowing(sides[0].session(), &sides);
        for (results, outputs) in &self.rendered {
            results.add_flows(outputs, &mut reporter.redactor);
        }
        let manifests = || {
            self.before
                .iter()
                .chain(&self.after)
                .map(|object| &object.manifest)
        };
        if manifests().any(|manifest| manifest.id.is_secret()) {
            let clear = ClearText::new(sides.iter().flat_map(|results| results.clear_texts()));
            reporter.redactor.add_rendered(manifests(), &clear);
        }
        reporter
    }

    /// Gives the report, and the reporter that has masked it.
    pub fn into_report(self, style: &Style, reporter: &Reporter) -> (Report, Reporter) {
        let reporter = self.informed(reporter);
        let mut report = diff::compare(
            self.before,
            self.after,
            self.base,
            &style.ignore,
            &reporter.redactor,
        );

        reporter.say(&self.messages);
        for limit in &self.limits {
            reporter.warn(limit);
        }
        for warning in &report.warnings {
            reporter.warn(&Diagnostic::new(warning));
        }
        let errors: Vec<_> = self.failures.iter().map(|(_, error)| error).collect();
        rendering::report_once(&errors, &reporter);
        let masked = |it: &Diagnostic| reporter.redactor.message(&it.message, it.span.as_ref());
        // A terminal shows stderr beside the text, and a comment or a program does not get it.
        let is_text = style.output == Format::Text;
        if is_text {
            report.warnings.clear();
        } else {
            report.warnings.extend(self.limits.iter().map(masked));
        }
        for (owner, error) in &self.failures {
            let message = if is_text {
                masked(error)
            } else {
                reporter.plain(Level::ERROR, error)
            };
            report.failures.push(Failure {
                owner: reporter.redactor.identity(owner),
                clusters: Vec::new(),
                message,
            });
        }
        (report, reporter)
    }
}

pub fn manifests_of(results: &Results, outputs: &[&Output]) -> Vec<Result<Vec<Manifest>>> {
    results.session().parallel_map(outputs, false, |output| {
        results.read(output, Manifest::read_all)
    })
}

pub fn owned_by(output: &Output, manifests: Vec<Manifest>) -> impl Iterator<Item = Object> {
    manifests.into_iter().map(|manifest| {
        let mut object = Object::new(manifest, Some(output.owner().clone()));
        let product = output.result().as_ref();
        object.is_recreated = product.is_ok_and(|it| it.rules.recreates(&object.manifest));
        object.in_cluster(output.destination())
    })
}
