//! The order in which rendered objects are printed.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use base::{Diagnostic, Result, Span};
use k8s::Object;

use super::{Kind, flux};

/// Each time, the earliest of the list whose `dependsOn` is printed. One with a parent, which is an index of
/// `members`, joins the end of the list when that is printed. A dependency that is not among them counts as met.
pub fn in_print_order(members: &[(&Object, Option<usize>)]) -> Result<Vec<usize>> {
    let index_of: HashMap<_, _> = members
        .iter()
        .enumerate()
        .map(|(index, (object, _))| (&object.id, index))
        .collect();
    let awaited: Vec<_> = members
        .iter()
        .map(|&(object, parent)| awaited_by(object, parent, &index_of))
        .collect();
    let mut waiting_for = vec![Vec::new(); members.len()];
    for (index, awaited) in awaited.iter().enumerate() {
        awaited
            .iter()
            .for_each(|(other, _)| waiting_for[*other].push(index));
    }
    let mut unmet: Vec<_> = awaited.iter().map(Vec::len).collect();
    // An object's place in the list is when it joined it, and then its own index.
    let mut joined = vec![0; members.len()];
    let mut ready: BinaryHeap<_> = (0..members.len())
        .filter(|&at| unmet[at] == 0)
        .map(|at| Reverse((0, at)))
        .collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, printed))) = ready.pop() {
        order.push(printed);
        for &index in &waiting_for[printed] {
            if members[index].1 == Some(printed) {
                joined[index] = order.len();
            }
            unmet[index] -= 1;
            ready.extend((unmet[index] == 0).then_some(Reverse((joined[index], index))));
        }
    }
    let Some(mut at) = unmet.iter().position(|&count| count > 0) else {
        return Ok(order);
    };
    let mut way: Vec<(usize, &Span)> = Vec::new();
    while let Some((next, span)) = awaited[at].iter().find(|(other, _)| unmet[*other] > 0) {
        if let Some(start) = way.iter().position(|(passed, _)| *passed == at) {
            let names = way[start..]
                .iter()
                .map(|(index, _)| *index)
                .chain([at])
                .map(|index| members[index].0.id.to_string());
            let message = format!(
                "`dependsOn` makes a cycle: {}",
                names.collect::<Vec<_>>().join(" -> ")
            );
            return Err(Diagnostic::new(message).at(span.clone()));
        }
        way.push((at, span));
        at = *next;
    }
    unreachable!("an object that is left waits for another that is left")
}

fn awaited_by(
    object: &Object,
    parent: Option<usize>,
    index_of: &HashMap<&k8s::Identity, usize>,
) -> Vec<(usize, Span)> {
    let has_field = matches!(
        Kind::of(object),
        Some(Kind::HelmRelease | Kind::Kustomization)
    );
    let listed = if has_field {
        flux::dependencies(object)
    } else {
        Vec::new()
    };
    let listed = listed
        .into_iter()
        .filter_map(|named| Some((*index_of.get(&named.value)?, named.span)));
    listed
        .chain(parent.map(|parent| (parent, object.node.span.clone())))
        .collect()
}
