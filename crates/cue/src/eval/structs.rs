//! Hands the fields and items of literals down to the vertices below.

use std::cell::{Cell, RefCell};
use std::ptr;

use super::Evaluator;
use super::fault::Res;
use super::route::{Route, Step};
use super::tasks::Job;
use super::vertex::{Conjunct, Key, Outcome, Place, Site, State, Value, Verdict, Vertex, each};
use crate::store::{Label, List, Pos};
use crate::syntax::ast::{Computed, Decl, Item, ListLiteral, Node, Presence, Struct};
use crate::value::{Atom, Kinds};

/// With more fields than this, a struct is searched by hash.
const MAX_SCANNED: usize = 48;

pub struct Shape<'a> {
    /// The fields, in the order of their first mention.
    pub arcs: RefCell<List<'a, &'a Vertex<'a>>>,
    pub layouts: RefCell<List<'a, Layout<'a>>>,
    pub patterns: RefCell<List<'a, Pattern<'a>>>,
    /// The routes of each `...`.
    pub openings: RefCell<List<'a, &'a Route<'a>>>,
    /// Which computed field gave which field.
    pub computed: RefCell<List<'a, (&'a Computed<'a>, &'a Vertex<'a>)>>,
    pub is_struct_by_default: Cell<Option<bool>>,
    /// Set once something has walked the fields, when more could still come.
    pub is_frozen: Cell<bool>,

    pub items: RefCell<List<'a, &'a Vertex<'a>>>,
    /// The `T` of each `...T`.
    pub rests: RefCell<List<'a, Conjunct<'a>>>,
    /// The literal that fixed the length.
    pub closed_at: Cell<Option<Pos>>,
}

/// One use of a struct literal.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub literal: &'a Struct<'a>,
    pub route: &'a Route<'a>,
    pub place: Place<'a>,
    pub part: Part,
    /// Whether it, or the reference that first led to it, stands beside a `&`.
    pub is_operand: bool,
}

/// A guarded literal comes in two parts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Whole,
    Fixed,
    Rest,
}

#[derive(Clone, Copy)]
pub struct Pattern<'a> {
    /// `None` takes every label.
    filter: Option<&'a Vertex<'a>>,
    field: &'a Computed<'a>,
    site: Site<'a>,
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn shape(&self, state: &State<'a>) -> &'a Shape<'a> {
        let store = self.store;
        let shape = state.shape.get().unwrap_or_else(|| {
            store.keep(Shape {
                arcs: store.list(),
                layouts: store.list(),
                patterns: store.list(),
                openings: store.list(),
                computed: store.list(),
                is_struct_by_default: Cell::new(None),
                is_frozen: Cell::new(false),
                items: store.list(),
                rests: store.list(),
                closed_at: Cell::new(None),
            })
        });
        state.shape.set(Some(shape));
        shape
    }

    pub(super) fn add_struct(
        &self,
        state: &'a State<'a>,
        literal: &'a Struct<'a>,
        site: Site<'a>,
        is_operand: bool,
    ) {
        let (shape, site) = (
            self.shape(state),
            self.host(literal, site).framed(self.store, site.vertex),
        );
        self.take_kind(state, literal, site);
        if state.is_broken() {
            return;
        }
        let place = Place::Plain(site.env);
        shape.layouts.borrow_mut().push(Layout {
            literal,
            route: site.route,
            place,
            part: Part::Whole,
            is_operand,
        });
        shape.arcs.borrow_mut().reserve(literal.decls.len());
        literal
            .decls
            .iter()
            .for_each(|decl| self.add_decl(state, *decl, site));
    }

    pub(super) fn host(&self, literal: &Struct, site: Site<'a>) -> Site<'a> {
        if literal.embeds {
            self.step(site, Step::Host(Cell::new(None)))
        } else {
            site
        }
    }

    pub(super) fn take_kind(&self, state: &'a State<'a>, literal: &Struct, site: Site<'a>) {
        if literal.is_struct {
            self.narrow(site.vertex, state, Kinds::STRUCT, literal.pos);
            state
                .literals
                .set(state.literals.get().with(self.store, site.route));
        } else {
            self.shape(state)
                .is_struct_by_default
                .update(|known| known.or(Some(true)));
        }
    }

    pub(super) fn add_decl(&self, state: &'a State<'a>, decl: Decl<'a>, site: Site<'a>) {
        match decl {
            Decl::Field(field) => {
                _ = self.insert(
                    state,
                    field.label,
                    field.presence,
                    site.vertex,
                    site.conjunct(field.value),
                )
            }
            Decl::Dynamic(field, presence) => {
                self.schedule(state, Job::Dynamic(field, presence), site)
            }
            Decl::Pattern(field) => self.schedule(state, Job::Pattern(field), site),
            Decl::Embed(expr) => self.add(state, expr, self.step(site, Step::Embed)),
            Decl::Comprehension(comprehension) => {
                self.add_comprehension(state, comprehension, site)
            }
            Decl::Ellipsis => {
                site.route.open_hosts();
                self.shape(state).openings.borrow_mut().push(site.route);
            }
        }
    }

    pub(super) fn find_arc(&self, shape: &Shape<'a>, label: Label<'a>) -> Option<&'a Vertex<'a>> {
        let arcs = shape.arcs.borrow();
        let scanned = arcs
            .iter()
            .take(MAX_SCANNED)
            .find(|arc| arc.key == Key::Label(label));
        let indexed = || {
            self.index
                .borrow()
                .get(&(ptr::from_ref(shape).addr(), label))
                .copied()
        };
        scanned
            .copied()
            .or_else(|| (arcs.len() > MAX_SCANNED).then(indexed)?)
    }

    /// Gives a field one more conjunct.
    pub(super) fn insert(
        &self,
        state: &'a State<'a>,
        label: Label<'a>,
        presence: Presence,
        owner: &'a Vertex<'a>,
        conjunct: Conjunct<'a>,
    ) -> &'a Vertex<'a> {
        let shape = self.shape(state);
        let known = self.find_arc(shape, label);
        let arc = known.unwrap_or_else(|| self.new_arc(shape, owner, label));
        let is_new = arc.conjuncts.borrow().is_empty();
        self.push(arc, conjunct);
        if is_new {
            each(&shape.patterns).for_each(|pattern| self.apply(pattern, arc));
        }
        if let Err(fault) = self.raise(arc, presence) {
            self.fail(owner, state, fault);
        }
        arc
    }

    pub(super) fn new_arc(
        &self,
        shape: &Shape<'a>,
        parent: &'a Vertex<'a>,
        label: Label<'a>,
    ) -> &'a Vertex<'a> {
        let arc = self
            .store
            .keep(Vertex::new(self.store, Some(parent), Key::Label(label)));
        arc.is_assumed_absent
            .set(shape.is_frozen.get() && label.is_regular());
        let mut arcs = shape.arcs.borrow_mut();
        arcs.push(arc);
        if arcs.len() > MAX_SCANNED {
            self.index
                .borrow_mut()
                .insert((ptr::from_ref(shape).addr(), label), arc);
        }
        arc
    }

    pub(super) fn raise(&self, arc: &'a Vertex<'a>, presence: Presence) -> Res<'a, ()> {
        if presence == Presence::Member && arc.is_assumed_absent.get() {
            let message = "this field is added by something that depends on its being missing";
            return Err(self.blame(arc, self.conflict(message, self.position(arc))));
        }
        arc.presence.set(arc.presence.get().min(presence));
        Ok(())
    }

    fn push(&self, vertex: &'a Vertex<'a>, conjunct: Conjunct<'a>) {
        vertex.conjuncts.borrow_mut().push(conjunct);
        self.add_late(vertex, conjunct);
        for (follower, route) in vertex.followers.get().iter() {
            self.add_late(follower, Conjunct { route, ..conjunct });
        }
    }

    /// A vertex that is expanded already goes on from where it is, or else starts again.
    fn add_late(&self, vertex: &'a Vertex<'a>, conjunct: Conjunct<'a>) {
        let Some(state) = vertex.state.get() else {
            return;
        };
        let is_plain =
            matches!(state.outcome.get(), Outcome::Own) && state.choices.get().is_empty();
        if state.level.get() != 0
            || vertex.trial_of.is_some()
            || is_plain && state.fault.get().is_none()
        {
            state.is_settled.set(false);
            state.verdict.set(Verdict::Unknown);
            return self.schedule(
                state,
                Job::Late(self.store.keep(conjunct)),
                self.outside(vertex),
            );
        }
        if vertex.was_read_early.get()
            && let Ok(Value::Atom(atom)) = self.concrete(Value::Vertex(vertex))
        {
            self.promised.borrow_mut().push((vertex, atom));
        }
        vertex.state.set(None);
    }

    pub(super) fn add_dynamic(
        &self,
        state: &'a State<'a>,
        field: &'a Computed<'a>,
        presence: Presence,
        site: Site<'a>,
    ) -> Res<'a, ()> {
        let label = self.computed_label(field.label, site)?;
        let arc = self.insert(
            state,
            label,
            presence,
            site.vertex,
            site.conjunct(field.value),
        );
        self.shape(state).computed.borrow_mut().push((field, arc));
        Ok(())
    }

    pub(super) fn add_pattern(
        &self,
        state: &'a State<'a>,
        field: &'a Computed<'a>,
        site: Site<'a>,
    ) -> Res<'a, ()> {
        let takes_all =
            matches!(field.label.meaning(), Node::Type(kinds) if kinds.meets(Kinds::STRING));
        let filter = (!takes_all)
            .then(|| self.vertex_of(field.label, site))
            .transpose()?;
        if let Some((filter, found)) = filter.map(|filter| self.resolved(filter)) {
            found.fault.get().map_or(Ok(()), Err)?;
            found
                .is_settled
                .get()
                .then_some(())
                .ok_or_else(|| self.wait_for(filter, found))?;
            self.check_regexps(filter)?;
        }
        let (shape, pattern) = (
            self.shape(state),
            Pattern {
                filter,
                field,
                site,
            },
        );
        shape.patterns.borrow_mut().push(pattern);
        each(&shape.arcs)
            .filter(|arc| !arc.conjuncts.borrow().is_empty())
            .for_each(|arc| self.apply(pattern, arc));
        Ok(())
    }

    pub(super) fn applies(&self, pattern: Pattern<'a>, label: Label<'a>) -> bool {
        label.is_regular()
            && pattern
                .filter
                .is_none_or(|filter| self.admits(filter, Atom::String(label.text)))
    }

    fn apply(&self, pattern: Pattern<'a>, arc: &'a Vertex<'a>) {
        if arc
            .label()
            .is_some_and(|label| self.applies(pattern, label))
        {
            let Pattern { field, site, .. } = pattern;
            self.push(
                arc,
                if field.is_framed {
                    site.framed(self.store, arc)
                } else {
                    site
                }
                .conjunct(field.value),
            );
        }
    }

    pub(super) fn add_list(
        &self,
        state: &State<'a>,
        literal: &ListLiteral<'a>,
        pos: Pos,
        site: Site<'a>,
    ) -> Res<'a, ()> {
        let mut conjuncts = Vec::with_capacity(literal.items.len());
        for item in literal.items {
            match item {
                Item::Value(value) => conjuncts.push(site.conjunct(value)),
                Item::Comprehension(comprehension) => {
                    let site = self.step(site, Step::Comprehension);
                    let environments = self.run_clauses(comprehension, site)?.into_iter();
                    conjuncts.extend(
                        environments.map(|env| Site { env, ..site }.conjunct(comprehension.body)),
                    );
                }
            }
        }
        let shape = self.shape(state);
        let (known, given) = (shape.items.borrow().len(), conjuncts.len());
        if given > known && shape.closed_at.get().is_some()
            || given < known && literal.rest.is_none()
        {
            let fault = self.conflict(
                &format!("a list of {given} items conflicts with one of {known}"),
                pos,
            );
            return Err(self.noted(
                fault,
                "the other is at",
                shape.closed_at.get().unwrap_or(state.scalar.get().pos),
            ));
        }
        for index in known..given {
            let item = self.store.keep(Vertex::new(
                self.store,
                Some(site.vertex),
                Key::Index(index),
            ));
            item.presence.set(Presence::Member);
            item.conjuncts.borrow_mut().extend(each(&shape.rests));
            shape.items.borrow_mut().push(item);
        }
        let rest = literal.rest.map(|rest| site.conjunct(rest));
        let all = conjuncts.into_iter().chain(rest.into_iter().cycle());
        each(&shape.items)
            .zip(all)
            .for_each(|(item, conjunct)| self.push(item, conjunct));
        match rest {
            Some(rest) => shape.rests.borrow_mut().push(rest),
            None => shape.closed_at.set(Some(pos)),
        }
        Ok(())
    }
}
