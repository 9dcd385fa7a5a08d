//! Finds the vertex that a name, a selector or an index stands for, and lists a vertex's members.

use std::ptr;

use super::Evaluator;
use super::fault::{Fault, Res, Severity, Wait};
use super::tasks::Status;
use super::vertex::{Key, Outcome, Place, Site, State, Value, Vertex, each};
use crate::store::{Label, Pos};
use crate::syntax::ast::{Binding, Expr, Node, Presence, Reference};
use crate::value::{Atom, Kinds};

pub struct Target<'a> {
    /// Not evaluated.
    pub value: Value<'a>,
    /// Where the search began.
    pub anchor: &'a Vertex<'a>,
}

impl<'a> Evaluator<'a, '_> {
    pub(super) fn target(&self, expr: &'a Expr<'a>, site: Site<'a>) -> Res<'a, Target<'a>> {
        let _level = self.enter(expr.pos)?;
        let here = |vertex| Target {
            value: Value::Vertex(vertex),
            anchor: site.vertex,
        };
        let (of, key) = match expr.meaning() {
            Node::Name(name) => return self.named(name, site),
            Node::Vertex(vertex) => return Ok(here(vertex)),
            Node::Select(of, label) => (of, Key::Label(label)),
            Node::Index(of, index) => match self.operand(index, site)? {
                Value::Atom(Atom::String(text)) => (of, Key::Label(self.store.label(text))),
                Value::Atom(Atom::Int(index @ 0..)) => (of, Key::Index(index as usize)),
                other => {
                    return Err(self.wrong_kind(
                        "an index must be a string, or an int from 0 up",
                        other,
                        index.pos,
                    ));
                }
            },
            _ => return Ok(here(self.inline(expr, site))),
        };
        let Target { value, anchor } = self.target(of, site)?;
        match value {
            Value::Vertex(of) => Ok(Target {
                value: Value::Vertex(self.select(of, key, expr.pos)?),
                anchor,
            }),
            atom => Err(self.wrong_kind("only a struct or a list has members", atom, of.pos)),
        }
    }

    fn named(&self, name: &Reference<'a>, site: Site<'a>) -> Res<'a, Target<'a>> {
        let frame = std::iter::successors(site.env, |frame| frame.up).nth(name.up.get() as usize);
        let (Some(frame), Some(binding)) = (frame, name.binding.get()) else {
            return Err(self.conflict(&format!("nothing is called `{}`", name.label), name.pos));
        };
        let (holder, declared) = (
            frame.vertex,
            Site {
                vertex: frame.vertex,
                env: Some(frame),
                route: frame.route,
            },
        );
        let (vertex, anchor) = match binding {
            Binding::Field(label) => (self.field(holder, label, name.pos)?, holder),
            Binding::Dynamic(label) => (
                self.field(holder, self.computed_label(label, declared)?, name.pos)?,
                holder,
            ),
            Binding::Let(value) | Binding::Global(value) => {
                let known = frame
                    .lets
                    .get()
                    .iter()
                    .find(|(known, _)| ptr::eq(*known, value));
                let vertex =
                    known.map_or_else(|| self.inline(value, declared), |(_, vertex)| vertex);
                let remember = |vertex| {
                    frame
                        .lets
                        .set(frame.lets.get().with(self.store, (value, vertex)))
                };
                if known.is_none() {
                    remember(vertex);
                    if let Some(outer) = self.enclosing_struct(value, declared) {
                        remember(outer);
                        return Ok(Target {
                            value: Value::Vertex(outer),
                            anchor: holder,
                        });
                    }
                }
                (vertex, holder)
            }
            Binding::Vertex => (holder, site.vertex),
            Binding::Key => {
                let key = match holder.key {
                    Key::Label(label) => Atom::String(label.text),
                    Key::Index(index) => Atom::Int(index as i64),
                    Key::None => Atom::Null,
                };
                return Ok(Target {
                    value: Value::Atom(key),
                    anchor: holder,
                });
            }
        };
        Ok(Target {
            value: Value::Vertex(vertex),
            anchor,
        })
    }

    /// What a `let` stands for, if it only names a struct around it, or one that it was copied from. A copy of that would hold the `let` again.
    fn enclosing_struct(&self, value: &'a Expr<'a>, site: Site<'a>) -> Option<&'a Vertex<'a>> {
        if !matches!(
            value.meaning(),
            Node::Name(_) | Node::Select(..) | Node::Index(..)
        ) {
            return None;
        }
        match self.target(value, site).ok()?.value {
            Value::Vertex(named)
                if site.vertex.ancestors().any(|outer| outer.is(named))
                    || site.route.steps().any(|step| step.leads_to(named)) =>
            {
                Some(named)
            }
            _ => None,
        }
    }

    pub(super) fn computed_label(&self, expr: &'a Expr<'a>, site: Site<'a>) -> Res<'a, Label<'a>> {
        match self.operand(expr, site)? {
            Value::Atom(Atom::String(text)) => Ok(self.store.label(text)),
            other => Err(self.wrong_kind("a label must be a string", other, expr.pos)),
        }
    }

    pub fn select(&self, of: &'a Vertex<'a>, key: Key<'a>, pos: Pos) -> Res<'a, &'a Vertex<'a>> {
        let is_real = || {
            of.is_rooted
                && of.parent.is_some()
                && of.ancestors().all(|outer| outer.trial_of.is_none())
        };
        if !of.was_selected_from.replace(true) && is_real() {
            self.selected.borrow_mut().push(of);
        }
        let (of, state) = self.defaulted(of)?;
        let kinds = state.scalar.get().kinds;
        match key {
            Key::Label(label)
                if kinds.meets(Kinds::STRUCT)
                    || !label.is_regular() && state.shape.get().is_some() =>
            {
                self.field(of, label, pos)
            }
            Key::Index(index) if kinds.meets(Kinds::LIST) => {
                let Value::Vertex(list) = self.concrete(Value::Vertex(of))? else {
                    return Ok(of);
                };
                let items = self.item_list(list)?.items.borrow();
                items.get(index).copied().ok_or_else(|| {
                    let is_open = self.shape(state).closed_at.get().is_none();
                    let message = format!("there is no item {index} in a list of {}", items.len());
                    self.fault(
                        if is_open {
                            Severity::Incomplete
                        } else {
                            Severity::Conflict
                        },
                        &message,
                        pos,
                    )
                })
            }
            Key::Label(label) => {
                Err(self.conflict(&format!("cannot take the field `{label}` of {kinds}"), pos))
            }
            _ => Err(self.conflict(&format!("cannot take an item of {kinds}"), pos)),
        }
    }

    fn field(&self, of: &'a Vertex<'a>, label: Label<'a>, pos: Pos) -> Res<'a, &'a Vertex<'a>> {
        let (of, state) = match of.state.get() {
            Some(state) if matches!(state.outcome.get(), Outcome::Own) => (of, state),
            _ => self.defaulted(of)?,
        };
        let doubt = if state.is_settled.get() {
            None
        } else {
            self.gather(of, state, Some(label))?
        };
        let arc = state
            .shape
            .get()
            .and_then(|shape| self.find_arc(shape, label));
        let presence = arc.map_or(Ok(Presence::Absent), |arc| self.presence(arc));
        let (severity, message) = match (presence, doubt) {
            (Ok(Presence::Member), _) if let Some(arc) = arc => {
                arc.was_read_early
                    .set(arc.was_read_early.get() || doubt.is_some());
                return Ok(arc);
            }
            (Err(fault), _) if fault.waits_for().is_none() => return Err(fault),
            (Err(wait), _) => (
                wait.severity,
                format!("whether `{label}` is there depends on itself"),
            ),
            (_, Some(level)) => (
                Severity::Waiting(level, Wait::OwnResult),
                format!("there is no field `{label}`"),
            ),
            (Ok(Presence::Required), _) => (
                Severity::Incomplete,
                format!("the required field `{label}` is missing"),
            ),
            (Ok(Presence::Optional), _) => (
                Severity::Incomplete,
                format!("the optional field `{label}` is not set"),
            ),
            _ if arc.is_none() && label.is_regular() && self.is_sealed(of, state, label) => {
                (Severity::Conflict, format!("there is no field `{label}`"))
            }
            _ => (Severity::Incomplete, format!("there is no field `{label}`")),
        };
        Err(self.store.keep(Fault {
            unknown: Some((label, of)),
            ..self.draft(severity, &message, pos)
        }))
    }

    /// Runs the tasks of an unsettled vertex that may add to a field. If some cannot finish first, such
    /// as the one that asks, this gives the level that they wait for.
    fn gather(
        &self,
        vertex: &'a Vertex<'a>,
        state: &'a State<'a>,
        label: Option<Label<'a>>,
    ) -> Res<'a, Option<u32>> {
        self.working_on(state, || {
            let (asker, level) = (
                state.running.get().map(|index| index as usize),
                state.level.get(),
            );
            let wait = || self.cycle(level, Wait::Value, self.position(vertex));
            let rivals = || {
                each(&state.tasks)
                    .enumerate()
                    .filter(|(_, task)| task.may_add(label))
            };
            if rivals()
                .any(|(index, task)| matches!(task.status, Status::Running) && Some(index) != asker)
            {
                // The outer task came first, so this one gives way, unless it could not disturb it.
                let arc = label
                    .zip(state.shape.get())
                    .and_then(|(label, shape)| self.find_arc(shape, label));
                let is_there = arc.is_some_and(|arc| arc.presence.get() == Presence::Member);
                if !is_there || rivals().any(|(index, _)| Some(index) == asker) {
                    return Err(wait());
                }
            }
            let mut doubt = None;
            for (index, task) in rivals() {
                let awaited = match task.status {
                    Status::Ready(_) => self
                        .run(state, index, task)
                        .err()
                        .and_then(Fault::waits_for),
                    _ => Some(level),
                };
                doubt = doubt.into_iter().chain(awaited).min();
            }
            if state.is_undecided() {
                Err(wait())
            } else {
                Ok(doubt)
            }
        })
    }

    pub(super) fn presence(&self, arc: &'a Vertex<'a>) -> Res<'a, Presence> {
        let mut doubt = None;
        for conjunct in arc
            .each_conjunct()
            .take_while(|_| arc.presence.get() != Presence::Member)
        {
            if let Place::Guarded(guard, presence) = conjunct.place
                && presence < arc.presence.get()
            {
                match self.environments(guard) {
                    Ok([]) => {}
                    Ok(_) => self.raise(arc, presence)?,
                    Err(fault) => doubt = Some(fault),
                }
            }
        }
        doubt
            .filter(|_| arc.presence.get() != Presence::Member)
            .map_or(Ok(arc.presence.get()), Err)
    }

    /// Notes that `_|_` took a field for missing which an unfinished task might still add.
    pub(super) fn assume_absent(&self, label: Label<'a>, of: &'a Vertex<'a>) {
        if let Some(shape) = of.state.get().map(|state| self.shape(state)) {
            let arc = self
                .find_arc(shape, label)
                .unwrap_or_else(|| self.new_arc(shape, of, label));
            arc.is_assumed_absent
                .set(arc.presence.get() != Presence::Member);
        }
    }

    /// The regular fields of a concrete struct, in the order in which they came.
    pub fn members(&self, of: &'a Vertex<'a>) -> Res<'a, Vec<&'a Vertex<'a>>> {
        let state = self.expand(of);
        let shape = self.shape(state);
        if !state.is_settled.get() && self.gather(of, state, None)?.is_some() {
            shape.is_frozen.set(true);
        }
        let mut members = Vec::new();
        for arc in each(&shape.arcs).filter(|arc| arc.label().is_some_and(Label::is_regular)) {
            match self.presence(arc) {
                Ok(Presence::Member) => members.push(arc),
                Err(Fault {
                    severity: Severity::Waiting(_, Wait::OwnResult),
                    ..
                }) => arc.is_assumed_absent.set(true),
                other => _ = other?,
            }
        }
        Ok(members)
    }

    /// The items of a concrete list.
    pub fn items(&self, of: &'a Vertex<'a>) -> Res<'a, Vec<&'a Vertex<'a>>> {
        Ok(self.item_list(of)?.items.borrow().to_vec())
    }

    fn item_list(&self, of: &'a Vertex<'a>) -> Res<'a, &'a super::structs::Shape<'a>> {
        let state = self.expand(of);
        let shape = self.shape(state);
        match if state.is_settled.get() {
            None
        } else {
            self.gather(of, state, None)?
        } {
            Some(level) if shape.closed_at.get().is_none() => {
                Err(self.cycle(level, Wait::Value, self.position(of)))
            }
            _ => Ok(shape),
        }
    }

    pub fn is_open_list(&self, list: &'a Vertex<'a>) -> bool {
        self.shape(self.expand(list)).closed_at.get().is_none()
    }

    /// Where a field's label is written.
    pub(super) fn label_position(&self, arc: &'a Vertex<'a>) -> Pos {
        let shape = arc
            .parent
            .and_then(|parent| parent.state.get()?.shape.get());
        let mut fields = shape
            .into_iter()
            .flat_map(|shape| each(&shape.layouts))
            .flat_map(|layout| layout.literal.fields());
        fields
            .find(|field| Some(field.label) == arc.label())
            .map_or_else(|| self.position(arc), |field| field.pos)
    }
}
