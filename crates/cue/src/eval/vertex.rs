//! The graph that evaluation builds: vertices, their conjuncts, and what is known of each so far.

use std::cell::{Cell, RefCell};
use std::ptr;

use super::comprehension::Guard;
use super::constraints::Scalar;
use super::fault::Fault;
use super::route::Route;
use super::structs::Shape;
use super::tasks::Task;
use crate::store::{Label, List, Store};
use crate::syntax::ast::{Expr, Presence};
use crate::value::Atom;

/// A field, a list's item, a package, or an operand that has no name.
pub struct Vertex<'a> {
    pub parent: Option<&'a Vertex<'a>>,
    pub key: Key<'a>,
    pub depth: u32,
    /// Whether a path of fields leads here from a package.
    pub is_rooted: bool,
    pub in_definition: bool,
    /// For a trial of a disjunction's alternatives: the vertex that has the disjunction.
    pub trial_of: Option<&'a Vertex<'a>>,
    /// As far as known: a guard that has not run may raise it.
    pub presence: Cell<Presence>,
    pub conjuncts: RefCell<List<'a, Conjunct<'a>>>,
    /// `None` until someone needs the value.
    pub state: Cell<Option<&'a State<'a>>>,
    /// Those that copied the conjuncts, and so must get any that comes late.
    pub followers: Cell<Chain<'a, (&'a Vertex<'a>, &'a Route<'a>)>>,
    pub was_selected_from: Cell<bool>,
    /// Whether it was read while an unfinished task could still add to it.
    pub was_read_early: Cell<bool>,
    /// Whether something was decided on its not being there.
    pub is_assumed_absent: Cell<bool>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Key<'a> {
    None,
    Label(Label<'a>),
    Index(usize),
}

/// One of the expressions whose unification is a vertex's value.
#[derive(Clone, Copy)]
pub struct Conjunct<'a> {
    pub expr: &'a Expr<'a>,
    pub place: Place<'a>,
    pub route: &'a Route<'a>,
}

#[derive(Clone, Copy)]
pub enum Place<'a> {
    Plain(Env<'a>),
    /// It counts once in each environment that the guard yields, and gives its field this presence.
    Guarded(&'a Guard<'a>, Presence),
}

pub type Env<'a> = Option<&'a Frame<'a>>;

/// One scope of the source, tied to the vertex that it is part of this time.
pub struct Frame<'a> {
    pub up: Env<'a>,
    pub vertex: &'a Vertex<'a>,
    pub route: &'a Route<'a>,
    pub lets: Cell<Chain<'a, (&'a Expr<'a>, &'a Vertex<'a>)>>,
}

/// Where an expression is evaluated, and for whom.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub vertex: &'a Vertex<'a>,
    pub env: Env<'a>,
    pub route: &'a Route<'a>,
}

#[derive(Clone, Copy)]
pub enum Value<'a> {
    Atom(Atom<'a>),
    Vertex(&'a Vertex<'a>),
}

pub struct State<'a> {
    pub scalar: Cell<Scalar<'a>>,
    /// Made by the first struct or list literal.
    pub shape: Cell<Option<&'a Shape<'a>>>,
    pub outcome: Cell<Outcome<'a>>,
    pub fault: Cell<Option<&'a Fault<'a>>>,
    /// The references whose conjuncts were copied.
    pub included: Cell<Chain<'a, &'a Route<'a>>>,
    /// The routes of its struct and list literals.
    pub literals: Cell<Chain<'a, &'a Route<'a>>>,

    pub tasks: RefCell<List<'a, Task<'a>>>,
    pub open_tasks: Cell<u32>,
    /// The innermost of its tasks on the stack.
    pub running: Cell<Option<u32>>,
    /// How deep on the stack the work on it began; 0 if there is none.
    pub level: Cell<u32>,
    pub is_settled: Cell<bool>,
    pub is_speculative: Cell<bool>,

    /// Disjunctions, in the order in which they are to be decided.
    pub undecided: RefCell<List<'a, (&'a Expr<'a>, Site<'a>)>>,
    /// How many of those were met since the last choice.
    pub newly_undecided: Cell<u32>,
    /// The alternatives taken, last first.
    pub choices: Cell<Chain<'a, usize>>,

    pub verdict: Cell<Verdict<'a>>,
}

#[derive(Clone, Copy)]
pub enum Outcome<'a> {
    Own,
    /// The value of another vertex: the one reference's target, or the one trial that is left.
    Same(&'a Vertex<'a>),
    /// This trial is under way, and stands in for the vertex.
    Trying(&'a Vertex<'a>),
    /// Several trials are left. The first `defaults` of them are defaults.
    Several {
        trials: &'a [&'a Vertex<'a>],
        defaults: usize,
    },
}

/// Of the check of a vertex and all below it.
#[derive(Clone, Copy)]
pub enum Verdict<'a> {
    Unknown,
    /// With the number of the walk.
    Walking(u32),
    /// With what a validator still misses.
    Sound(Option<&'a Fault<'a>>),
    Broken(&'a Fault<'a>),
}

/// A list that shares its tail.
pub struct Chain<'a, T>(Option<&'a (T, Chain<'a, T>)>);

impl<'a> Vertex<'a> {
    pub fn new(store: &Store<'a>, parent: Option<&'a Self>, key: Key<'a>) -> Self {
        let is_definition = matches!(key, Key::Label(label) if label.is_definition());
        let owner = parent.filter(|_| key != Key::None);
        Self {
            parent,
            key,
            depth: parent.map_or(0, |parent| parent.depth + 1),
            is_rooted: parent.is_none() || owner.is_some_and(|owner| owner.is_rooted),
            in_definition: is_definition || owner.is_some_and(|owner| owner.in_definition),
            trial_of: None,
            presence: Cell::new(Presence::Absent),
            conjuncts: store.list(),
            state: Cell::new(None),
            followers: Cell::default(),
            was_selected_from: Cell::new(false),
            was_read_early: Cell::new(false),
            is_assumed_absent: Cell::new(false),
        }
    }

    /// The vertex that a trial stands for, or else itself.
    pub fn subject(&'a self) -> &'a Self {
        self.trial_of.unwrap_or(self)
    }

    pub fn is(&'a self, other: &'a Self) -> bool {
        ptr::eq(self.subject(), other.subject())
    }

    /// Itself first.
    pub fn ancestors(&'a self) -> impl Iterator<Item = &'a Self> {
        std::iter::successors(Some(self), |vertex| vertex.parent)
    }

    /// Copes with conjuncts that are added meanwhile.
    pub fn each_conjunct(&'a self) -> impl Iterator<Item = Conjunct<'a>> {
        each(&self.subject().conjuncts)
    }

    pub fn label(&self) -> Option<Label<'a>> {
        if let Key::Label(label) = self.key {
            Some(label)
        } else {
            None
        }
    }

    /// `spec.ports[0].name`
    pub fn path(&'a self) -> String {
        let mut steps: Vec<_> = self.ancestors().map(|vertex| vertex.key).collect();
        steps.reverse();
        let spell = |key| match key {
            Key::None => String::new(),
            Key::Label(label) => format!(".{label}"),
            Key::Index(index) => format!("[{index}]"),
        };
        steps
            .into_iter()
            .map(spell)
            .collect::<String>()
            .trim_start_matches('.')
            .to_owned()
    }
}

/// Walks a list without holding it, so that the walker may add to it.
pub fn each<'l, T: Copy>(list: &'l RefCell<List<T>>) -> impl Iterator<Item = T> + 'l {
    (0..).map_while(|index| list.borrow().get(index).copied())
}

impl<'a> State<'a> {
    pub fn new(store: &Store<'a>) -> Self {
        Self {
            scalar: Cell::new(Scalar::ANY),
            shape: Cell::new(None),
            outcome: Cell::new(Outcome::Own),
            fault: Cell::new(None),
            included: Cell::default(),
            literals: Cell::default(),
            tasks: store.list(),
            open_tasks: Cell::new(0),
            running: Cell::new(None),
            level: Cell::new(0),
            is_settled: Cell::new(false),
            is_speculative: Cell::new(false),
            undecided: store.list(),
            newly_undecided: Cell::new(0),
            choices: Cell::default(),
            verdict: Cell::new(Verdict::Unknown),
        }
    }

    pub fn is_undecided(&self) -> bool {
        !self.undecided.borrow().is_empty()
    }

    pub fn is_broken(&self) -> bool {
        self.fault.get().is_some_and(Fault::is_conflict)
    }
}

impl<'a> Site<'a> {
    pub fn conjunct(self, expr: &'a Expr<'a>) -> Conjunct<'a> {
        Conjunct {
            expr,
            place: Place::Plain(self.env),
            route: self.route,
        }
    }

    /// The same site inside one more frame, which is tied to `vertex`.
    pub fn framed(self, store: &Store<'a>, vertex: &'a Vertex<'a>) -> Self {
        Self {
            env: Some(store.keep(Frame {
                up: self.env,
                vertex,
                route: self.route,
                lets: Cell::default(),
            })),
            ..self
        }
    }
}

impl<'a, T: Copy> Chain<'a, T> {
    pub fn with(self, store: &Store<'a>, first: T) -> Self {
        Self(Some(store.keep((first, self))))
    }

    pub fn iter(self) -> impl Iterator<Item = T> + Clone + use<'a, T> {
        std::iter::successors(self.0, |(_, rest)| rest.0).map(|(item, _)| *item)
    }

    pub fn is_empty(self) -> bool {
        self.0.is_none()
    }
}

impl<T> Chain<'_, T> {
    pub const EMPTY: Self = Self(None);
}

impl<T> Default for Chain<'_, T> {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl<T> Clone for Chain<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Chain<'_, T> {}
