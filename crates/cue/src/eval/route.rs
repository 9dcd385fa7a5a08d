//! How a conjunct came to its vertex. Closedness, structural cycles and field order all ask this.

use std::cell::Cell;

use super::Evaluator;
use super::vertex::{Site, Vertex};
use crate::store::Pos;

/// The last step of the way. A field's conjunct has the route of the struct that declares it.
pub struct Route<'a> {
    pub before: Option<&'a Route<'a>>,
    pub step: Step<'a>,
    /// That of the vertex at which the step was taken.
    pub depth: u32,
    pub is_cyclic: bool,
    pub in_definition: bool,
    /// The first reference on the way, and the depth at which it stands beside a `&`, if it does.
    pub origin: Option<(Pos, Option<u32>)>,
    /// The first `Host` before it, apart from a file's.
    pub outermost_host: Option<&'a Route<'a>>,
    /// Another reference to the same target from the same vertex. The conjuncts were copied only once.
    pub twin: Cell<Option<&'a Route<'a>>>,
    /// The last field that it vouched for, the last conjunct of that field, and for how many in all.
    pub vouched: Cell<(u32, usize, u32)>,
    pub visited: Cell<[u32; 2]>,
}

pub enum Step<'a> {
    Start,
    Reference(Reference<'a>),
    /// One of the target's conjuncts, with the route that it has there.
    Copy(&'a Route<'a>),
    /// A call of `close`.
    Close,
    /// A struct literal with embedded values. It becomes closed if one of them is a definition, unless
    /// that has a `...`.
    Host(Cell<Option<bool>>),
    Embed,
    Comprehension,
}

#[derive(Clone, Copy)]
pub struct Reference<'a> {
    pub from: &'a Vertex<'a>,
    pub target: &'a Vertex<'a>,
    /// Where the search for the target began.
    pub anchor: &'a Vertex<'a>,
    pub closes: bool,
}

impl<'a> Route<'a> {
    pub fn start() -> Self {
        let (outermost_host, twin, vouched, visited) = Default::default();
        let (before, origin, step) = (None, None, Step::Start);
        Self {
            before,
            step,
            depth: 0,
            is_cyclic: false,
            in_definition: false,
            origin,
            outermost_host,
            twin,
            vouched,
            visited,
        }
    }

    pub fn then(&'a self, step: Step<'a>, vertex: &Vertex) -> Self {
        let Self {
            is_cyclic,
            in_definition,
            origin,
            ..
        } = *self;
        let outermost_host = self
            .outermost_host
            .or(Some(self).filter(|_| matches!(self.step, Step::Host(_)) && self.depth > 0));
        Self {
            before: Some(self),
            step,
            depth: vertex.depth,
            is_cyclic,
            in_definition,
            origin,
            outermost_host,
            ..Self::start()
        }
    }

    /// Last first.
    pub fn steps(&'a self) -> impl Iterator<Item = &'a Self> {
        std::iter::successors(Some(self), |route| route.before)
    }

    /// The steps that were taken at this very vertex.
    pub fn steps_at(&'a self, vertex: &Vertex) -> impl Iterator<Item = &'a Self> + use<'a> {
        let depth = vertex.depth;
        self.steps().take_while(move |route| route.depth == depth)
    }

    pub fn is_embedded_at(&'a self, vertex: &Vertex) -> bool {
        self.steps_at(vertex)
            .any(|route| matches!(route.step, Step::Embed))
    }

    pub fn is_reference(&self) -> bool {
        matches!(self.step, Step::Reference(_))
    }

    pub fn leads_to(&self, vertex: &'a Vertex<'a>) -> bool {
        matches!(self.step, Step::Reference(reference) if reference.target.is(vertex))
    }
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn step(&self, site: Site<'a>, step: Step<'a>) -> Site<'a> {
        Site {
            route: self.store.keep(site.route.then(step, site.vertex)),
            ..site
        }
    }
}
