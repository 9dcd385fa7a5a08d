//! Finds which earlier object became which later one.

use std::collections::HashMap;

use k8s::Identity;

use crate::{Base, Object};

/// The indexes of an earlier and a later object. At least one of them is there.
pub type Pair = (Option<usize>, Option<usize>);

/// The pairs that may differ, in the order of the later side, and then the removed objects.
pub fn pair(before: &[Object], after: &[Object], base: Base) -> Vec<Pair> {
    let mut copies = HashMap::<_, (Vec<usize>, Vec<usize>)>::new();
    for (index, object) in before.iter().enumerate() {
        copies.entry(key(object, base)).or_default().0.push(index);
    }
    for (index, object) in after.iter().enumerate() {
        copies.entry(key(object, base)).or_default().1.push(index);
    }
    let sides = Sides { before, after };
    let mut pairs = Vec::new();
    for ((id, _), (old, new)) in copies {
        let has_name = !id.name.is_empty() && !id.kind.is_empty();
        if base == Base::Cluster && has_name {
            pairs.extend(sides.with_live(old.last().copied(), &new));
        } else {
            pairs.extend(sides.with_copies(old, new, has_name));
        }
    }
    pairs.sort_by_key(|&(old, new)| (new.is_none(), new, old));
    pairs
}

/// Equal objects in two clusters are not copies of each other. Only two renders both know each object's cluster.
fn key(object: &Object, base: Base) -> (&Identity, Option<&str>) {
    let cluster = match base {
        Base::Rendered => object.cluster.as_deref(),
        Base::Saved | Base::Cluster => None,
    };
    (&object.manifest.id, cluster)
}

struct Sides<'a> {
    before: &'a [Object],
    after: &'a [Object],
}

impl Sides<'_> {
    /// Each owner applies its own last copy to the one live object.
    fn with_live(&self, live: Option<usize>, new: &[usize]) -> Vec<Pair> {
        if new.is_empty() {
            return vec![(live, None)];
        }
        let last_copies: HashMap<_, _> = new
            .iter()
            .map(|&index| (&self.after[index].owner, index))
            .collect();
        last_copies
            .into_values()
            .map(|index| (live, Some(index)))
            .collect()
    }

    /// The last copies of a named object are always compared, since they are what the cluster ends up with.
    /// Any other copy counts if the other side has none that equals it.
    fn with_copies(&self, mut old: Vec<usize>, mut new: Vec<usize>, has_name: bool) -> Vec<Pair> {
        let is_equal =
            |a: usize, b: usize| self.before[a].manifest.content == self.after[b].manifest.content;
        let has_same_owner = |a: usize, b: usize| self.before[a].owner == self.after[b].owner;
        let mut pairs = Vec::new();
        let mut last = (None, None);
        if has_name && let (Some(&a), Some(&b)) = (old.last(), new.last()) {
            if is_equal(a, b) {
                old.pop();
                new.pop();
            } else {
                last = (Some(a), Some(b));
                pairs.push(last);
            }
        }
        take_pairs(&mut old, &mut new, |a, b| {
            is_equal(a, b) && has_same_owner(a, b)
        });
        take_pairs(&mut old, &mut new, is_equal);
        old.retain(|&index| Some(index) != last.0);
        new.retain(|&index| Some(index) != last.1);
        pairs.extend(take_pairs(&mut old, &mut new, has_same_owner));
        pairs.extend(take_pairs(&mut old, &mut new, |_, _| true));
        pairs.extend(old.into_iter().map(|index| (Some(index), None)));
        pairs.extend(new.into_iter().map(|index| (None, Some(index))));
        pairs
    }
}

fn take_pairs(
    old: &mut Vec<usize>,
    new: &mut Vec<usize>,
    fits: impl Fn(usize, usize) -> bool,
) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for later in std::mem::take(new) {
        match old.iter().position(|&earlier| fits(earlier, later)) {
            Some(at) => pairs.push((Some(old.remove(at)), Some(later))),
            None => new.push(later),
        }
    }
    pairs
}
