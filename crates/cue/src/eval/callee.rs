//! Finds the function that a call means. A field may hold one, and any of its conjuncts may give it.

use std::ptr;

use super::Evaluator;
use super::fault::Res;
use super::vertex::{Place, Site, Vertex};
use crate::library::Builtin;
use crate::syntax::ast::{Expr, Node};
use crate::value::Kinds;

#[derive(Default)]
struct Search<'a> {
    visited: Vec<&'a Vertex<'a>>,
    /// They count only if nothing else gives a function.
    defaults: Vec<(&'a Expr<'a>, Site<'a>)>,
    found: Option<&'static Builtin>,
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn callee(&self, expr: &'a Expr<'a>, site: Site<'a>) -> Res<'a, &'static Builtin> {
        let mut search = Search::default();
        self.search_function(expr, site, &mut search)?;
        if search.found.is_none() {
            for (default, site) in std::mem::take(&mut search.defaults) {
                self.search_function(default, site, &mut search)?;
            }
        }
        if let Some(function) = search.found {
            return Ok(function);
        }
        let may_come_later = search.visited.first().is_some_and(|vertex| {
            self.resolved(vertex)
                .1
                .scalar
                .get()
                .kinds
                .meets(Kinds::FUNCTION)
        });
        Err(if may_come_later {
            self.incomplete("nothing says which function this is", expr.pos)
        } else {
            self.conflict("this is not a function", expr.pos)
        })
    }

    fn search_function(
        &self,
        expr: &'a Expr<'a>,
        site: Site<'a>,
        search: &mut Search<'a>,
    ) -> Res<'a, ()> {
        let _level = self.enter(expr.pos)?;
        match expr.meaning() {
            Node::Function(function) => {
                let earlier = search.found.replace(function);
                if earlier.is_some_and(|other| !ptr::eq(other, function)) {
                    return Err(self.conflict("this function conflicts with another", expr.pos));
                }
            }
            Node::Refused(name) => return Err(self.refuse(name, expr.pos)),
            Node::Unify(operands) => {
                for operand in operands {
                    self.search_function(operand, site, search)?;
                }
            }
            Node::Disjunction(alternatives) => {
                let mut defaults = alternatives.iter().filter(|one| one.is_default);
                if let (Some(default), None) = (defaults.next(), defaults.next()) {
                    search.defaults.push((default.expr, site));
                }
            }
            Node::Name(_) | Node::Select(..) | Node::Index(..) | Node::Vertex(_) => {
                self.search_conjuncts(self.vertex_of(expr, site)?, site, search)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn search_conjuncts(
        &self,
        vertex: &'a Vertex<'a>,
        site: Site<'a>,
        search: &mut Search<'a>,
    ) -> Res<'a, ()> {
        if search.visited.iter().any(|known| known.is(vertex)) {
            return Ok(());
        }
        search.visited.push(vertex);
        for conjunct in vertex.each_conjunct() {
            let environments = match &conjunct.place {
                Place::Plain(env) => std::slice::from_ref(env),
                Place::Guarded(guard, _) => self.environments(guard)?,
            };
            for &env in environments {
                self.search_function(conjunct.expr, Site { env, ..site }, search)?;
            }
        }
        Ok(())
    }
}
