//! Walks over whole values: for conflicts anywhere in them, and for what data must have besides.

use super::Evaluator;
use super::fault::{Fault, Res};
use super::vertex::{Outcome, State, Value, Verdict, Vertex, each};
use crate::data::Data;
use crate::store::{Label, Pos};
use crate::syntax::ast::Presence;
use crate::value::Kinds;

impl<'a> Evaluator<'a, '_> {
    /// Finds a conflict, in hidden fields and definitions too. What is merely incomplete passes.
    pub fn verify(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        self.walk(vertex, self.next_stamp()).map(drop)
    }

    /// Gives whether all of it could be looked at.
    fn walk(&self, start: &'a Vertex<'a>, walk: u32) -> Res<'a, bool> {
        let (vertex, state) = self.resolved(start);
        let before = state.verdict.get();
        match (state.fault.get(), before) {
            (Some(fault), _) if fault.is_conflict() => return Err(fault),
            (_, Verdict::Broken(fault)) => return Err(fault),
            (_, Verdict::Sound(_)) => return Ok(true),
            (_, Verdict::Walking(known)) if known == walk => {
                let fault = self.conflict(
                    "structural cycle: this value would contain itself",
                    self.position(start),
                );
                return Err(self.blame(start, fault));
            }
            _ if state.shape.get().is_none() || !matches!(state.outcome.get(), Outcome::Own) => {
                return Ok(state.is_settled.get());
            }
            _ if state.level.get() != 0 || state.is_undecided() => return Ok(false),
            _ => {}
        }
        let _level = self.enter(self.position(vertex))?;
        state.verdict.set(Verdict::Walking(walk));
        let result = self.walk_below(vertex, state, walk);
        state.verdict.set(match result {
            Ok(Some(verdict)) => verdict,
            Ok(None) => before,
            Err(fault) => Verdict::Broken(fault),
        });
        result.map(|verdict| verdict.is_some())
    }

    fn walk_below(
        &self,
        vertex: &'a Vertex<'a>,
        state: &'a State<'a>,
        walk: u32,
    ) -> Res<'a, Option<Verdict<'a>>> {
        let (shape, scalar) = (self.shape(state), state.scalar.get());
        let mut is_whole = state.is_settled.get();
        for arc in each(&shape.arcs) {
            match self.presence(arc) {
                Err(fault) if fault.is_conflict() => return Err(fault),
                other => is_whole &= other.err().and_then(Fault::waits_for).is_none(),
            }
        }
        if is_whole && state.fault.get().is_none() {
            self.check_closedness(vertex, state)?;
        }
        for child in self.children(state) {
            is_whole &= self.walk(child, walk)?;
        }
        let mut unmet = None;
        if is_whole
            && state.fault.get().is_none()
            && matches!(scalar.kinds, Kinds::STRUCT | Kinds::LIST)
        {
            for check in scalar.checks.iter() {
                match self
                    .apply_check(check, Value::Vertex(vertex), vertex, scalar.pos)
                    .map_err(|fault| self.blame(vertex, fault))
                {
                    Err(fault) if fault.is_conflict() => return Err(fault),
                    Err(fault) if fault.waits_for().is_some() => return Ok(None),
                    result => unmet = unmet.or(result.err()),
                }
            }
        }
        Ok(is_whole.then_some(Verdict::Sound(unmet)))
    }

    /// The items, and the fields that are known to be there or to be required.
    pub(super) fn children(
        &self,
        state: &State<'a>,
    ) -> impl Iterator<Item = &'a Vertex<'a>> + use<'a> {
        let all = state
            .shape
            .get()
            .into_iter()
            .flat_map(|shape| each(&shape.arcs).chain(each(&shape.items)));
        all.filter(|child| child.presence.get() <= Presence::Required)
    }

    /// Every regular field must have one value.
    pub fn export(&self, value: Value<'a>) -> Res<'a, Data<'a>> {
        if let Value::Vertex(vertex) = value {
            self.verify(vertex)?;
        }
        self.data(value, &mut 0)
    }

    fn data(&self, value: Value<'a>, count: &mut usize) -> Res<'a, Data<'a>> {
        *count += 1;
        let vertex = match self
            .concrete(value)
            .map_err(|fault| self.needed_by(value, fault))?
        {
            Value::Atom(atom) => return Ok(Data::Atom(atom)),
            Value::Vertex(vertex) => vertex,
        };
        let _level = self.enter(self.position(vertex))?;
        self.within(base::check_items(*count), self.position(vertex))?;
        self.check_finished(vertex)?;
        let mut data = |child| self.data(Value::Vertex(child), count);
        if self.kinds(Value::Vertex(vertex)) == Kinds::LIST {
            return self
                .items(vertex)?
                .into_iter()
                .map(data)
                .collect::<Res<_>>()
                .map(Data::List);
        }
        let entry = |member: &'a Vertex<'a>| {
            Ok((member.label().map_or("", |label| label.text), data(member)?))
        };
        self.ordered_members(vertex)?
            .into_iter()
            .map(entry)
            .collect::<Res<_>>()
            .map(Data::Struct)
    }

    fn needed_by(&self, value: Value<'a>, fault: &'a Fault<'a>) -> &'a Fault<'a> {
        match (value, fault.vertex.get()) {
            (Value::Vertex(user), Some(cause)) if !user.is(cause) && user.label().is_some() => {
                let last_use = user
                    .each_conjunct()
                    .last()
                    .map_or(Pos::NONE, |conjunct| conjunct.expr.pos);
                self.noted(
                    fault,
                    self.store.text(&format!("`{}` needs it, at", user.path())),
                    last_use,
                )
            }
            _ => fault,
        }
    }

    /// Like [`Self::export`], but a field may be left at a type or a bound.
    pub fn verify_final(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        let _level = self.enter(self.position(vertex))?;
        self.verify(vertex)?;
        self.resolved(vertex).1.fault.get().map_or(Ok(()), Err)?;
        let Ok(Value::Vertex(vertex)) = self.concrete(Value::Vertex(vertex)) else {
            return Ok(());
        };
        self.check_finished(vertex)?;
        let mut regular = self
            .children(self.expand(vertex))
            .filter(|child| child.label().is_none_or(Label::is_regular));
        regular.try_for_each(|child| self.verify_final(child))
    }

    fn check_finished(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        let state = self.expand(vertex);
        match state.verdict.get() {
            Verdict::Sound(Some(unmet)) => Err(unmet),
            _ if !state.is_settled.get() => Err(self.wait_for(vertex, state)),
            _ => self.check_required(vertex),
        }
    }

    pub(super) fn check_required(&self, vertex: &'a Vertex<'a>) -> Res<'a, ()> {
        let is_missing = |arc: &&'a Vertex<'a>| {
            arc.label().is_some_and(|label| label.is_regular())
                && self
                    .presence(arc)
                    .is_ok_and(|found| found == Presence::Required)
        };
        match each(&self.shape(self.expand(vertex)).arcs).find(is_missing) {
            Some(arc) => Err(self.blame(
                arc,
                self.incomplete("this required field is missing", self.label_position(arc)),
            )),
            None => Ok(()),
        }
    }

    /// The checks that were put off, because they would have made cycles.
    pub(super) fn check_afterwards(&self) -> Res<'a, ()> {
        // A conflict anywhere in a struct spoils all that is selected from it.
        each(&self.selected).try_for_each(|vertex| self.verify(vertex))?;
        for (vertex, before) in self.promised.take() {
            if !matches!(self.concrete(Value::Vertex(vertex)), Ok(Value::Atom(now)) if now == before)
            {
                let message = "this field is changed by something that depends on its value";
                return Err(self.blame(vertex, self.conflict(message, self.position(vertex))));
            }
        }
        Ok(())
    }
}
