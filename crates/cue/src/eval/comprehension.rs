//! Comprehensions.
//!
//! The fixed fields of a body are handed down before the clauses have run, each conjunct under a
//! guard. So `if a.x {a: y: 1}` needs `a.x` only when someone asks for `a.y`, and is no cycle.

use std::cell::Cell;

use super::Evaluator;
use super::fault::{Res, Wait};
use super::route::Step;
use super::structs::{Layout, Part};
use super::tasks::Job;
use super::vertex::{Conjunct, Env, Place, Site, State, Value};
use crate::syntax::ast::{Clause, Comprehension, Decl, Expr, Node, Presence, Struct};
use crate::value::{Atom, Kinds};

/// The environments in which a part of a comprehension's body counts.
pub struct Guard<'a> {
    source: Source<'a>,
    site: Site<'a>,
    progress: Cell<Progress<'a>>,
}

enum Source<'a> {
    Clauses(&'a Comprehension<'a>),
    /// Those of another guard, each with a frame for the site's vertex.
    Inside(&'a Guard<'a>),
}

#[derive(Clone, Copy)]
enum Progress<'a> {
    Fresh,
    /// With its level on the stack.
    Running(u32),
    Done(Res<'a, &'a [Env<'a>]>),
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn add_comprehension(
        &self,
        state: &'a State<'a>,
        comprehension: &'a Comprehension<'a>,
        site: Site<'a>,
    ) {
        let site = self.step(self.step(site, Step::Embed), Step::Comprehension);
        self.add_guarded(
            state,
            comprehension.body,
            self.guard(Source::Clauses(comprehension), site),
            site,
        );
    }

    fn guard(&self, source: Source<'a>, site: Site<'a>) -> &'a Guard<'a> {
        self.store.keep(Guard {
            source,
            site,
            progress: Cell::new(Progress::Fresh),
        })
    }

    pub(super) fn add_guarded(
        &self,
        state: &'a State<'a>,
        expr: &'a Expr<'a>,
        guard: &'a Guard<'a>,
        site: Site<'a>,
    ) {
        let Node::Struct(literal) = expr.node else {
            return self.schedule(state, Job::Guarded(expr, guard), site);
        };
        let site = self.host(literal, site);
        let (guard, route) = (self.guard(Source::Inside(guard), site), site.route);
        let place = Place::Guarded(guard, Presence::Absent);
        self.shape(state).layouts.borrow_mut().push(Layout {
            literal,
            route,
            place,
            part: Part::Fixed,
            is_operand: false,
        });
        for field in literal.fields() {
            let conjunct = Conjunct {
                expr: field.value,
                place: Place::Guarded(guard, field.presence),
                route,
            };
            self.insert(state, field.label, Presence::Absent, site.vertex, conjunct);
        }
        self.schedule(state, Job::Body(literal, guard), site);
    }

    pub(super) fn add_body(
        &self,
        state: &'a State<'a>,
        literal: &'a Struct<'a>,
        guard: &'a Guard<'a>,
        site: Site<'a>,
    ) -> Res<'a, ()> {
        let rest = || {
            literal
                .decls
                .iter()
                .filter(|decl| !matches!(decl, Decl::Field(_)))
        };
        let environments = match self.environments(guard) {
            // All that is left to add is a kind that the vertex has anyway.
            Err(wait)
                if wait.waits_for().is_some()
                    && rest().next().is_none()
                    && state.scalar.get().kinds == Kinds::STRUCT =>
            {
                if matches!(
                    guard.source,
                    Source::Inside(Guard {
                        source: Source::Inside(_),
                        ..
                    })
                ) {
                    return Ok(());
                }
                return Err(wait);
            }
            result => result?,
        };
        if !environments.is_empty() {
            self.take_kind(state, literal, site);
        }
        for &env in environments.iter().filter(|_| rest().next().is_some()) {
            let layout = Layout {
                literal,
                route: site.route,
                place: Place::Plain(env),
                part: Part::Rest,
                is_operand: false,
            };
            self.shape(state).layouts.borrow_mut().push(layout);
            rest().for_each(|decl| self.add_decl(state, *decl, Site { env, ..site }));
        }
        Ok(())
    }

    pub(super) fn environments(&self, guard: &'a Guard<'a>) -> Res<'a, &'a [Env<'a>]> {
        let site = guard.site;
        let result = match (guard.progress.get(), &guard.source) {
            (Progress::Done(result), _) => return result,
            (_, Source::Inside(outer)) => self.environments(outer).map(|outer| {
                &*self.store.arena.alloc_slice_fill_iter(
                    outer
                        .iter()
                        .map(|&env| Site { env, ..site }.framed(self.store, site.vertex).env),
                )
            }),
            (Progress::Running(level), Source::Clauses(comprehension)) => {
                return Err(self.cycle(level, Wait::OwnResult, comprehension.body.pos));
            }
            (Progress::Fresh, Source::Clauses(comprehension)) => self.nested(|level| {
                guard.progress.set(Progress::Running(level));
                let found = self.run_clauses(comprehension, site);
                found
                    .map(|all| self.store.keep_all(&all))
                    .map_err(|fault| self.blame(site.vertex, self.after(level, fault)))
            }),
        };
        let must_wait = result.is_err_and(|fault| fault.waits_for().is_some());
        guard.progress.set(if must_wait {
            Progress::Fresh
        } else {
            Progress::Done(result)
        });
        result
    }

    pub(super) fn run_clauses(
        &self,
        comprehension: &Comprehension<'a>,
        site: Site<'a>,
    ) -> Res<'a, Vec<Env<'a>>> {
        let mut found = Vec::new();
        self.run_from(comprehension.clauses, site, &mut found)
            .map(|()| found)
    }

    fn run_from(
        &self,
        clauses: &[Clause<'a>],
        site: Site<'a>,
        found: &mut Vec<Env<'a>>,
    ) -> Res<'a, ()> {
        let Some((clause, rest)) = clauses.split_first() else {
            found.push(site.env);
            return Ok(());
        };
        match *clause {
            Clause::Let => self.run_from(rest, site.framed(self.store, site.vertex), found),
            Clause::If(condition) => match self.operand(condition, site)? {
                Value::Atom(Atom::Bool(false)) => Ok(()),
                Value::Atom(Atom::Bool(true)) => self
                    .enter(condition.pos)
                    .and_then(|_level| self.run_from(rest, site, found)),
                other => Err(self.wrong_kind("`if` needs a bool", other, condition.pos)),
            },
            Clause::For(source) => {
                let elements = match self.operand(source, site)? {
                    Value::Vertex(list) if self.kinds(Value::Vertex(list)) == Kinds::LIST => {
                        self.items(list)?
                    }
                    Value::Vertex(fields) => self
                        .check_required(fields)
                        .and_then(|()| self.members(fields))?,
                    other => {
                        return Err(self.wrong_kind(
                            "`for` needs a list or a struct",
                            other,
                            source.pos,
                        ));
                    }
                };
                for element in elements {
                    let _level = self.enter(source.pos)?;
                    self.within(base::check_items(found.len()), source.pos)?;
                    self.run_from(rest, site.framed(self.store, element), found)?;
                }
                Ok(())
            }
        }
    }
}
