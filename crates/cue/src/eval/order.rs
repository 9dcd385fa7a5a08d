//! The order in which a struct's fields are written out. It shows in marshalled text, and so in hashes.
//!
//! Each literal asks for its own order. Literals follow each other as they stand in a file, unless they
//! are joined by `&` or came through one reference. Names break ties, and decide within a contradiction.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ptr;

use foldhash::HashMap;

use super::Evaluator;
use super::fault::Res;
use super::structs::{Part, Shape};
use super::vertex::{Vertex, each};
use crate::store::{Label, Pos};
use crate::syntax::ast::{Decl, Struct};

/// All uses of one literal, or of one part of it.
struct Block<'a> {
    literal: &'a Struct<'a>,
    /// For each use, the fields that it declares, as places among the struct's arcs.
    uses: Vec<Vec<usize>>,
    /// The field of its own that came last.
    last: Option<usize>,
    pos: Pos,
    is_computed: bool,
    is_operand: bool,
}

/// A block's index, and the fields of one of its uses.
type Use<'b> = (usize, &'b Vec<usize>);

#[expect(clippy::mutable_key_type, reason = "a label is hashed by its address")]
impl<'a> Evaluator<'a, '_> {
    pub fn ordered_members(&self, of: &'a Vertex<'a>) -> Res<'a, Vec<&'a Vertex<'a>>> {
        let (mut members, shape) = (self.members(of)?, self.shape(self.expand(of)));
        let is_one_literal =
            matches!(shape.layouts.borrow()[..], [only] if only.part == Part::Whole);
        if members.len() < 2 || is_one_literal && shape.computed.borrow().is_empty() {
            return Ok(members);
        }
        let labels: Vec<_> = each(&shape.arcs).filter_map(Vertex::label).collect();
        let places: HashMap<_, _> = labels.iter().copied().zip(0..).collect();
        let edges = edges(&self.blocks(of, shape, &places), labels.len());
        let ranks = rank(&edges, &labels);
        members.sort_by_key(|member| member.label().map(|label| ranks[places[&label]]));
        Ok(members)
    }

    fn blocks(
        &self,
        of: &Vertex,
        shape: &Shape<'a>,
        places: &HashMap<Label<'a>, usize>,
    ) -> Vec<Block<'a>> {
        let mut computed: HashMap<_, Vec<usize>> = HashMap::default();
        for (field, arc) in each(&shape.computed) {
            computed
                .entry(ptr::from_ref(field))
                .or_default()
                .extend(arc.label().map(|label| places[&label]));
        }
        for all in computed.values_mut() {
            all.sort_by_key(|place| Reverse(*place));
        }
        let (mut blocks, mut known) = (Vec::<Block>::new(), HashMap::default());
        for layout in each(&shape.layouts).filter(|layout| {
            layout.part != Part::Fixed
                || layout.literal.fields().count() > 0 && self.holds(layout.place)
        }) {
            let fields: Vec<_> = (layout.literal.decls.iter())
                .filter_map(|decl| match decl {
                    Decl::Field(field) if layout.part != Part::Rest => {
                        Some((*places.get(&field.label)?, field.pos, false))
                    }
                    Decl::Dynamic(field, _) if layout.part != Part::Fixed => Some((
                        computed.get_mut(&ptr::from_ref(*field))?.pop()?,
                        field.label.pos,
                        true,
                    )),
                    _ => None,
                })
                .collect();
            let index = *known
                .entry((ptr::from_ref(layout.literal), layout.part))
                .or_insert(blocks.len());
            if index == blocks.len() {
                let pos = layout.literal.pos;
                blocks.push(Block {
                    literal: layout.literal,
                    uses: Vec::new(),
                    last: None,
                    pos,
                    is_computed: false,
                    is_operand: false,
                });
            }
            let block = &mut blocks[index];
            if let Some(&(place, last, _)) = fields.iter().max_by_key(|(place, ..)| *place) {
                block.last = Some(place);
                block.pos = layout.route.origin.map_or(last, |(reference, _)| reference);
                block.is_operand |= layout
                    .route
                    .origin
                    .is_some_and(|(_, depth)| depth == Some(of.depth));
            }
            block.is_operand |=
                layout.is_operand && !layout.route.steps_at(of).any(|route| route.is_reference());
            block.is_computed |= fields.iter().any(|(.., is_computed)| *is_computed);
            block
                .uses
                .push(fields.into_iter().map(|(place, ..)| place).collect());
        }
        // A literal that embeds a reference joins what that brought, unless one of its own fields came later.
        for index in 0..blocks.len() {
            let Block { literal, last, .. } = blocks[index];
            let is_embedded = |other: &&Block| {
                literal
                    .decls
                    .iter()
                    .any(|decl| matches!(decl, Decl::Embed(expr) if expr.pos == other.pos))
            };
            let later = blocks
                .iter()
                .filter(|other| literal.embeds && other.last >= last)
                .filter(is_embedded);
            blocks[index].pos = later
                .max_by_key(|other| other.last)
                .map_or(blocks[index].pos, |other| other.pos);
        }
        blocks.sort_by(|a, b| {
            self.store
                .compare(a.pos, b.pos)
                .then(a.is_computed.cmp(&b.is_computed))
        });
        blocks
    }
}

/// For each field, those that are to come after it.
fn edges(blocks: &[Block], count: usize) -> Vec<Vec<usize>> {
    // The uses in a group ask for no order among each other.
    let uses: Vec<_> = (0..blocks.len())
        .flat_map(|index| blocks[index].uses.iter().map(move |fields| (index, fields)))
        .collect();
    let mut groups: Vec<(Vec<Use>, bool)> = Vec::new();
    for together in
        uses.chunk_by(|(a, _), (b, _)| blocks[*a].pos == blocks[*b].pos && !blocks[*b].is_computed)
    {
        let first = &blocks[together[0].0];
        let is_joined = together.len() > 1 || first.is_operand;
        match groups.last_mut() {
            Some((group, true)) if is_joined && blocks[group[0].0].pos.file == first.pos.file => {
                group.extend(together)
            }
            _ => groups.push((together.to_vec(), is_joined)),
        }
    }
    let (mut edges, mut declarers) = (vec![Vec::new(); count], vec![None::<usize>; count]);
    let (mut frontier, mut last_file) = (Vec::new(), None);
    for (group, is_joined) in groups {
        let file = blocks[group[0].0].pos.file;
        let before = if last_file.replace(file) == Some(file) {
            std::mem::take(&mut frontier)
        } else {
            Vec::new()
        };
        frontier.clear();
        for (index, fields) in group {
            let mut previous = before.clone();
            for &field in fields {
                let is_repeated = |earlier: usize| {
                    earlier == index || !is_joined && blocks[earlier].pos.file == file
                };
                if !declarers[field].is_some_and(is_repeated) {
                    declarers[field] = Some(index);
                    for earlier in std::mem::replace(&mut previous, vec![field]) {
                        edges[earlier].push(field);
                    }
                }
            }
            frontier.extend(previous);
        }
        frontier.sort_unstable();
        frontier.dedup();
    }
    edges
}

/// Each field's place in the output.
fn rank(edges: &[Vec<usize>], labels: &[Label]) -> Vec<usize> {
    let knot_of = knots(edges);
    let (mut knots, mut waits) = (vec![Vec::new(); edges.len()], vec![0; edges.len()]);
    for (field, later) in edges.iter().enumerate() {
        knots[knot_of[field]].push((labels[field].text, field));
        later
            .iter()
            .filter(|&&other| knot_of[other] != knot_of[field])
            .for_each(|&other| waits[knot_of[other]] += 1);
    }
    for knot in knots.iter_mut() {
        knot.sort_unstable();
    }
    let mut ready: BinaryHeap<_> = (0..knots.len())
        .filter(|&knot| waits[knot] == 0)
        .map(|knot| Reverse(&knots[knot]))
        .collect();
    let (mut ranks, mut next) = (vec![0; edges.len()], 0..);
    while let Some(Reverse(knot)) = ready.pop() {
        for (&(_, field), rank) in knot.iter().zip(&mut next) {
            ranks[field] = rank;
            for other in edges[field]
                .iter()
                .map(|&other| knot_of[other])
                .filter(|&other| other != knot_of[field])
            {
                waits[other] -= 1;
                ready.extend((waits[other] == 0).then_some(Reverse(&knots[other])));
            }
        }
    }
    ranks
}

/// Kosaraju's algorithm: names each field's strongly connected component by one of its fields.
fn knots(edges: &[Vec<usize>]) -> Vec<usize> {
    let (mut finished, mut is_seen, mut reversed) = (
        Vec::new(),
        vec![false; edges.len()],
        vec![Vec::new(); edges.len()],
    );
    let mut stack: Vec<_> = (0..edges.len()).map(|field| (field, false)).collect();
    while let Some((field, is_done)) = stack.pop() {
        if is_done {
            finished.push(field);
        } else if !std::mem::replace(&mut is_seen[field], true) {
            stack.push((field, true));
            stack.extend(edges[field].iter().map(|&later| (later, false)));
            edges[field]
                .iter()
                .for_each(|&later| reversed[later].push(field));
        }
    }
    let mut knot_of = vec![usize::MAX; edges.len()];
    let mut stack: Vec<_> = finished.into_iter().map(|field| (field, field)).collect();
    while let Some((field, knot)) = stack.pop() {
        if knot_of[field] == usize::MAX {
            knot_of[field] = knot;
            stack.extend(reversed[field].iter().map(|&earlier| (earlier, knot)));
        }
    }
    knot_of
}
