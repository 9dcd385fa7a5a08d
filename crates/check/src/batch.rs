//! The objects to check, by where they come from.

use std::borrow::Cow;

use base::{Result, Source};
use engine::{Choice, Destination, Output, Product, Results};
use k8s::Object;

use crate::{Examination, renders};

pub struct Batch<'r> {
    /// `None` for the objects that are checked as their input files have them.
    pub output: Option<(&'r Output, &'r Product)>,
    pub objects: Vec<Cow<'r, Object>>,
}

impl<'r> Batch<'r> {
    pub fn each(&self) -> impl Iterator<Item = (&Self, &Object)> {
        self.objects.iter().map(move |object| (self, &**object))
    }

    pub fn destination(&self) -> &'r Destination {
        self.output
            .map_or(&None, |(_, product)| &product.destination)
    }
}

/// An output that cannot be had becomes a finding.
pub fn read_all<'r>(examination: &mut Examination<'r>) -> Vec<Batch<'r>> {
    let results = examination.results;
    let (encrypted, plain): (Vec<_>, Vec<_>) =
        plain_objects(results).partition(|(_, is_encrypted)| *is_encrypted);
    examination.counts.encrypted = encrypted.len();
    let mut batches = vec![Batch {
        output: None,
        objects: plain.iter().map(|(it, _)| Cow::Borrowed(*it)).collect(),
    }];
    let read = results
        .session()
        .parallel_map(&results.outputs, false, |output| {
            results.read(output, objects_in)
        });
    for (output, objects) in results.outputs.iter().zip(read) {
        match objects {
            Ok(objects) => batches.push(Batch {
                output: output.result().as_ref().ok().map(|it| (output, it)),
                objects: objects.into_iter().map(Cow::Owned).collect(),
            }),
            Err(error) => examination
                .findings
                .push(renders::failure(output, error, results)),
        }
    }
    batches
}

pub fn objects_in(stream: &Source) -> Result<Vec<Object>> {
    let nodes = manifest::nodes(stream)?;
    Ok(nodes.into_iter().map(Object::read_loosely).collect())
}

/// Beside a chart, a name or a selector, the other objects of the files are only there to be referred to.
fn plain_objects(results: &Results) -> impl Iterator<Item = (&Object, bool)> {
    let config = &results.session().config;
    let is_all = matches!(config.choice, Choice::All);
    results.unapplied_objects().filter(move |(object, _)| {
        let is_chosen = || results.outputs.iter().any(|it| it.is_of(object));
        config.tools.is_empty() && (is_all || is_chosen())
    })
}
