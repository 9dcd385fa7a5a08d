//! The order in which rendered objects are printed.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use base::{Diagnostic, Result, Span};
use k8s::Identity;
use yaml::Spanned;

pub struct Entry<'a> {
    pub id: &'a Identity,
    /// The place of the entry whose output holds it.
    pub parent: Option<usize>,
    pub depends_on: Vec<Spanned<Identity>>,
}

/// Each time, the earliest of the list whose dependencies are printed. One with a parent joins the end of the list
/// when that is printed. A dependency that is not among the entries counts as met.
pub fn in_print_order(entries: &[Entry]) -> Result<Vec<usize>> {
    let places: HashMap<_, _> = entries
        .iter()
        .enumerate()
        .map(|(place, entry)| (entry.id, place))
        .collect();
    let awaited: Vec<_> = entries
        .iter()
        .map(|entry| awaited_by(entry, &places))
        .collect();
    let mut waiting_for = vec![Vec::new(); entries.len()];
    for (place, awaited) in awaited.iter().enumerate() {
        for (other, _) in awaited {
            waiting_for[*other].push(place);
        }
    }
    let mut unmet: Vec<_> = awaited.iter().map(Vec::len).collect();
    // An entry's place in the list is when it joined it, and then its own place.
    let mut joined = vec![0; entries.len()];
    let mut ready: BinaryHeap<_> = (0..entries.len())
        .filter(|&place| unmet[place] == 0)
        .map(|place| Reverse((0, place)))
        .collect();
    let mut order = Vec::new();
    while let Some(Reverse((_, printed))) = ready.pop() {
        order.push(printed);
        for &place in &waiting_for[printed] {
            if entries[place].parent == Some(printed) {
                joined[place] = order.len();
            }
            unmet[place] -= 1;
            if unmet[place] == 0 {
                ready.push(Reverse((joined[place], place)));
            }
        }
    }
    match unmet.iter().position(|&count| count > 0) {
        Some(start) => Err(cycle_from(start, entries, &awaited, &unmet)),
        None => Ok(order),
    }
}

type Awaited<'a> = Vec<(usize, Option<&'a Span>)>;

fn awaited_by<'a>(entry: &'a Entry, places: &HashMap<&Identity, usize>) -> Awaited<'a> {
    let listed = entry
        .depends_on
        .iter()
        .filter_map(|named| Some((*places.get(&named.value)?, Some(&named.span))));
    listed
        .chain(entry.parent.map(|parent| (parent, None)))
        .collect()
}

/// An entry that is left waits for another that is left, so following them leads round.
fn cycle_from(
    mut place: usize,
    entries: &[Entry],
    awaited: &[Awaited],
    unmet: &[usize],
) -> Diagnostic {
    let mut way: Vec<(usize, Option<&Span>)> = Vec::new();
    while way.iter().all(|(passed, _)| *passed != place)
        && let Some(&(next, span)) = awaited[place].iter().find(|(other, _)| unmet[*other] > 0)
    {
        way.push((place, span));
        place = next;
    }
    let cycle: Vec<_> = way
        .iter()
        .skip_while(|(passed, _)| *passed != place)
        .collect();
    let names: Vec<_> = cycle
        .iter()
        .map(|(passed, _)| *passed)
        .chain([place])
        .map(|place| entries[place].id.to_string())
        .collect();
    let error = Diagnostic::new(format!("`dependsOn` makes a cycle: {}", names.join(" -> ")));
    match cycle.iter().find_map(|(_, span)| *span) {
        Some(span) => error.at(span.clone()),
        None => error,
    }
}
