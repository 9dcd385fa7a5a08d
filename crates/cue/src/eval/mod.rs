//! The evaluator. The crate's first comment gives its design.

mod callee;
mod closedness;
mod comprehension;
mod constraints;
mod disjunction;
mod equality;
mod expressions;
mod fault;
mod lookup;
mod operators;
mod order;
mod recursion;
mod references;
mod route;
mod structs;
mod tasks;
mod unify;
mod verify;
mod vertex;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use base::{Budget, Diagnostic, Level};
use foldhash::HashMap;
use go::regexp::Regexp;

use crate::store::{Label, List, Pos, Store};
use crate::syntax::ast::Expr;
use crate::value::Atom;
pub use constraints::{Check, Test};
pub use equality::Compared;
pub use fault::{Fault, Res};
use route::Route;
pub use vertex::{Key, Site, Value, Vertex};

const MAX_MEMORY: usize = 2 << 30;

pub struct Evaluator<'a, 's> {
    pub store: &'s Store<'a>,
    pub budget: &'s Budget,
    may_show_values: bool,
    aborted: OnceCell<(Diagnostic, &'a Fault<'a>)>,
    start: &'a Route<'a>,
    /// How many vertices and guards are being worked on.
    level: Cell<u32>,
    /// The last number given to a walk over routes or values.
    stamp: Cell<u32>,
    steps: Cell<u32>,
    /// The fields of large structs, by the address of their shape.
    index: RefCell<HashMap<(usize, Label<'a>), &'a Vertex<'a>>>,
    regexps: RefCell<HashMap<&'a str, Rc<Regexp>>>,
    /// How often a trial has stood in for its vertex.
    redirections: Cell<u64>,
    /// The vertices whose value rests on such a trial.
    speculated: RefCell<Vec<&'a Vertex<'a>>>,
    /// The structs and lists that something was selected from.
    selected: RefCell<List<'a, &'a Vertex<'a>>>,
    /// Values that were used before their last conjunct came. They must not have changed.
    promised: RefCell<Vec<(&'a Vertex<'a>, Atom<'a>)>>,
}

impl<'a, 's> Evaluator<'a, 's> {
    pub fn new(store: &'s Store<'a>, budget: &'s Budget) -> Self {
        Self {
            store,
            budget,
            may_show_values: store.may_show_values(),
            aborted: OnceCell::new(),
            start: store.keep(Route::start()),
            level: Cell::new(0),
            stamp: Cell::new(0),
            steps: Cell::new(0),
            index: RefCell::default(),
            regexps: RefCell::default(),
            redirections: Cell::new(0),
            speculated: RefCell::default(),
            selected: store.list(),
            promised: RefCell::default(),
        }
    }

    /// A site in no scope at all.
    pub fn outside(&self, vertex: &'a Vertex<'a>) -> Site<'a> {
        Site {
            vertex,
            env: None,
            route: self.start,
        }
    }

    /// Turns the result of a whole run into the caller's terms.
    pub fn finish<T>(&self, result: Res<'a, T>) -> base::Result<T> {
        let result = result.and_then(|value| self.check_afterwards().map(|()| value));
        match self.aborted.get() {
            Some((error, _)) => Err(error.clone()),
            None => result.map_err(|fault| self.diagnose(fault)),
        }
    }

    /// To be called by whatever recurses or loops.
    pub fn enter(&self, pos: Pos) -> Res<'a, Level<'s>> {
        if let Some((_, fault)) = self.aborted.get() {
            return Err(fault);
        }
        self.steps.set(self.steps.get().wrapping_add(1));
        if self.steps.get().is_multiple_of(64) && self.store.arena.allocated_bytes() > MAX_MEMORY {
            return Err(self.abort(
                format!("the evaluation needs more than {} GiB", MAX_MEMORY >> 30),
                pos,
            ));
        }
        self.budget.enter().map_err(|limit| self.abort(limit, pos))
    }

    /// A vertex without a name, for the value of an expression.
    pub fn inline(&self, expr: &'a Expr<'a>, site: Site<'a>) -> &'a Vertex<'a> {
        let vertex = self
            .store
            .keep(Vertex::new(self.store, Some(site.vertex), Key::None));
        vertex.conjuncts.borrow_mut().push(site.conjunct(expr));
        vertex
    }

    pub fn regexp(&self, pattern: &'a str, pos: Pos) -> Res<'a, Rc<Regexp>> {
        if let Some(known) = self.regexps.borrow().get(pattern) {
            return Ok(known.clone());
        }
        let compiled = Rc::new(Regexp::new(pattern).map_err(|cause| self.conflict(&cause, pos))?);
        self.regexps.borrow_mut().insert(pattern, compiled.clone());
        Ok(compiled)
    }

    fn next_stamp(&self) -> u32 {
        self.stamp.set(self.stamp.get() + 1);
        self.stamp.get()
    }

    /// Runs `work` one level further up the stack, and tells it that level.
    fn nested<T>(&self, work: impl FnOnce(u32) -> T) -> T {
        let level = self.level.get() + 1;
        self.level.set(level);
        let result = work(level);
        self.level.set(level - 1);
        result
    }
}

/// The vertex of a package, given the struct of each file. What is `merged` into it cannot extend its definitions.
pub fn package<'a>(
    store: &Store<'a>,
    merged: &[&'a Expr<'a>],
    files: &[&'a Expr<'a>],
) -> &'a Vertex<'a> {
    let vertex = store.keep(Vertex::new(store, None, Key::None));
    for group in [merged, files] {
        let site = Site {
            vertex,
            env: None,
            route: store.keep(Route::start()),
        };
        vertex
            .conjuncts
            .borrow_mut()
            .extend(group.iter().map(|file| site.conjunct(file)));
    }
    vertex
}
