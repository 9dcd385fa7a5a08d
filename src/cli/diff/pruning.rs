//! Tells of each object of a revision whether its controller would delete it, if the change removes it.

use std::collections::HashMap;

use diff::Object;
use engine::{DeployRules, Results};
use k8s::Identity;

/// Owners can print each other in a ring, as a Kustomization that applies itself does.
const MAX_OWNERS: usize = 32;

type Rules<'a> = HashMap<&'a Identity, &'a dyn DeployRules>;

struct Sides<'a> {
    head: Rules<'a>,
    base: Rules<'a>,
    earlier: HashMap<&'a Identity, &'a Object>,
}

pub fn mark(earlier: &mut [Object], base: &Results, head: &Results) {
    let sides = Sides {
        head: rules_of(head),
        base: rules_of(base),
        earlier: earlier.iter().map(|it| (&it.manifest.id, it)).collect(),
    };
    let answers: Vec<_> = earlier.iter().map(|it| sides.is_pruned(it, 0)).collect();
    for (object, answer) in earlier.iter_mut().zip(answers) {
        object.is_pruned = answer;
    }
}

fn rules_of(results: &Results) -> Rules<'_> {
    let outputs = results.outputs.iter();
    outputs
        .filter_map(|output| Some((output.owner(), &*output.result().as_ref().ok()?.rules)))
        .collect()
}

impl Sides<'_> {
    /// An owner that stays prunes by its later settings. One that goes takes its objects with it only if it is deleted itself.
    fn is_pruned(&self, object: &Object, depth: usize) -> Option<bool> {
        let owner = object.owner.as_ref()?;
        if let Some(rules) = self.head.get(owner) {
            return rules.prunes(&object.manifest);
        }
        let owner_object = if depth < MAX_OWNERS {
            self.earlier.get(owner)
        } else {
            None
        };
        match (
            self.base.get(owner)?.deletes_with_owner(&object.manifest),
            owner_object.and_then(|it| self.is_pruned(it, depth + 1)),
        ) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            (own, of_owner) => own.and(of_owner),
        }
    }
}
