//! The parts of a vertex's conjuncts that need other values. They run first in, first out, which
//! gives fields the order that a `for` sees; one that has to wait is tried again.

use super::Evaluator;
use super::comprehension::Guard;
use super::fault::{Fault, Res};
use super::vertex::{Conjunct, Site, State, Vertex, each};
use crate::store::{Label, Pos};
use crate::syntax::ast::{Computed, Decl, Expr, ListLiteral, Node, Presence, Struct};

#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub job: Job<'a>,
    pub site: Site<'a>,
    pub status: Status<'a>,
}

#[derive(Clone, Copy)]
pub enum Job<'a> {
    /// With whether it is an operand of `&`.
    Reference(&'a Expr<'a>, bool),
    Compute(&'a Expr<'a>),
    List(&'a ListLiteral<'a>, Pos),
    Dynamic(&'a Computed<'a>, Presence),
    Pattern(&'a Computed<'a>),
    /// All of a guarded struct but its fixed fields, which were handed down already.
    Body(&'a Struct<'a>, &'a Guard<'a>),
    /// Any other guarded value.
    Guarded(&'a Expr<'a>, &'a Guard<'a>),
    /// A conjunct that came after the vertex was expanded.
    Late(&'a Conjunct<'a>),
}

#[derive(Clone, Copy)]
pub enum Status<'a> {
    /// With what stopped its last run.
    Ready(Option<&'a Fault<'a>>),
    Running,
    Done,
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn schedule(&self, state: &State<'a>, job: Job<'a>, site: Site<'a>) {
        state.tasks.borrow_mut().push(Task {
            job,
            site,
            status: Status::Ready(None),
        });
        state.open_tasks.set(state.open_tasks.get() + 1);
    }

    pub(super) fn drain(&self, vertex: &'a Vertex<'a>, state: &'a State<'a>) {
        let mut has_progressed = true;
        while std::mem::take(&mut has_progressed) && state.open_tasks.get() > 0 {
            for (index, task) in each(&state.tasks).enumerate() {
                if matches!(task.status, Status::Ready(_)) && !state.is_broken() {
                    has_progressed |= self.run(state, index, task).is_ok();
                }
            }
        }
        if let Err(fault) = self.check_scalar(vertex, state) {
            self.fail(vertex, state, fault);
        }
    }

    /// The error is what the task waits for.
    pub(super) fn run(&self, state: &'a State<'a>, index: usize, task: Task<'a>) -> Res<'a, ()> {
        state.tasks.borrow_mut()[index].status = Status::Running;
        let outer = state.running.replace(Some(index as u32));
        let result = self.perform(state, task.job, task.site);
        state.running.set(outer);
        match result {
            Err(wait) if wait.waits_for().is_some() => {
                state.tasks.borrow_mut()[index].status = Status::Ready(Some(wait));
                return result;
            }
            Err(fault) => self.fail(task.site.vertex, state, fault),
            Ok(()) => {}
        }
        state.tasks.borrow_mut()[index].status = Status::Done;
        state.open_tasks.set(state.open_tasks.get() - 1);
        Ok(())
    }

    /// A job that fails has changed nothing, so that it can run again.
    fn perform(&self, state: &'a State<'a>, job: Job<'a>, site: Site<'a>) -> Res<'a, ()> {
        match job {
            Job::Reference(expr, is_operand) => {
                self.add_reference(state, expr, site, is_operand)?
            }
            Job::Compute(expr) => self.add(
                state,
                self.store.expr(self.compute(expr, site)?, expr.pos),
                site,
            ),
            Job::List(literal, pos) => self.add_list(state, literal, pos, site)?,
            Job::Dynamic(field, presence) => self.add_dynamic(state, field, presence, site)?,
            Job::Pattern(field) => self.add_pattern(state, field, site)?,
            Job::Body(literal, guard) => self.add_body(state, literal, guard, site)?,
            Job::Guarded(expr, guard) => {
                self.environments(guard)?
                    .iter()
                    .for_each(|&env| self.add(state, expr, Site { env, ..site }));
            }
            Job::Late(conjunct) => self.add_conjunct(site.vertex, state, *conjunct),
        }
        Ok(())
    }
}

impl<'a> State<'a> {
    /// What the waiting tasks wait for that lies deepest on the stack.
    pub fn longest_wait(&self) -> Option<&'a Fault<'a>> {
        let tasks = self.tasks.borrow();
        let waits = tasks.iter().filter_map(|task| {
            if let Status::Ready(wait) = task.status {
                wait
            } else {
                None
            }
        });
        waits.min_by_key(|wait| wait.waits_for())
    }

    pub fn drop_tasks(&self) {
        self.tasks.borrow_mut().clear();
        self.open_tasks.set(0);
    }
}

impl<'a> Task<'a> {
    /// Whether it might yet give its vertex a conjunct for this field; `None` is any regular field or item.
    pub fn may_add(&self, label: Option<Label<'a>>) -> bool {
        match self.job {
            _ if matches!(self.status, Status::Done) => false,
            Job::List(..) => label.is_none(),
            Job::Dynamic(..) | Job::Pattern(_) => label.is_none_or(Label::is_regular),
            Job::Body(literal, _) => literal
                .decls
                .iter()
                .any(|decl| !matches!(decl, Decl::Field(_)) && declares(decl, label)),
            Job::Reference(expr, _) | Job::Compute(expr) | Job::Guarded(expr, _) => {
                may_hold(expr, label)
            }
            Job::Late(_) => true,
        }
    }
}

fn declares<'a>(decl: &Decl<'a>, label: Option<Label<'a>>) -> bool {
    match decl {
        Decl::Field(field) => label.map_or(field.label.is_regular(), |label| label == field.label),
        Decl::Dynamic(..) | Decl::Pattern(_) => label.is_none_or(Label::is_regular),
        Decl::Embed(expr) => may_hold(expr, label),
        Decl::Comprehension(comprehension) => may_hold(comprehension.body, label),
        Decl::Ellipsis => false,
    }
}

fn may_hold<'a>(expr: &Expr<'a>, label: Option<Label<'a>>) -> bool {
    match expr.meaning() {
        Node::Struct(literal) => literal.decls.iter().any(|decl| declares(decl, label)),
        Node::List(_) | Node::Slice(..) => label.is_none(),
        Node::Bottom
        | Node::Atom(_)
        | Node::Type(_)
        | Node::Unary(..)
        | Node::Binary(..)
        | Node::Interpolation(_) => false,
        _ => true,
    }
}
