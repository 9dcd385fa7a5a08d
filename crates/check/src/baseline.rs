//! Leaves out the findings that an earlier revision has too.

use std::collections::HashMap;

use k8s::Identity;

use crate::finding::{Finding, without_indexes};
use crate::{Examination, rules};

impl Examination<'_> {
    /// Gives the owners that fail on both sides, of which a change cannot be checked.
    ///
    /// A finding is known by its object and its words, since lines move. Items of lists move too, so what is left after
    /// that is compared once more without its indexes.
    pub fn subtract(&mut self, base: &Examination) -> Vec<Identity> {
        let all = self.findings.len();
        let mut earlier: Vec<_> = base.findings.iter().collect();
        let mut unchecked = Vec::new();
        for words in [str::to_owned, without_indexes] {
            let key = |finding: &Finding| {
                let product = finding.output.and_then(|it| it.result().as_ref().ok());
                (
                    finding.rule,
                    product.and_then(|product| product.destination.clone()),
                    subject(finding).cloned(),
                    words(&finding.diagnostic.message),
                )
            };
            let mut unmatched: HashMap<_, Vec<_>> = HashMap::new();
            for finding in earlier {
                unmatched.entry(key(finding)).or_default().push(finding);
            }
            self.findings.retain(|finding| {
                let is_old = unmatched
                    .get_mut(&key(finding))
                    .and_then(Vec::pop)
                    .is_some();
                if is_old && finding.rule == rules::RENDER_FAILED.name {
                    unchecked.extend(subject(finding).cloned());
                }
                !is_old
            });
            earlier = unmatched.into_values().flatten().collect();
        }
        self.counts.old = all - self.findings.len();
        unchecked
    }
}

fn subject<'a>(finding: &'a Finding) -> Option<&'a Identity> {
    finding
        .object
        .as_ref()
        .or(finding.output.map(|it| it.owner()))
}
