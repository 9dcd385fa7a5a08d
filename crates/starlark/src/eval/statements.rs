//! Runs statements.

use std::ops::Range;

use base::{Diagnostic, Result, bail, did_you_mean};

use super::{Frame, Variables, access, operators};
use crate::Value;
use crate::syntax::ast::{Expr, ExprKind, Operator, Statement};
use crate::syntax::scopes::Meaning;

pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Option<Value>),
}

impl Frame<'_> {
    pub(super) fn run(&self, statements: &[Statement]) -> Result<Flow> {
        let _level = self.thread.budget.enter()?;
        for statement in statements {
            let flow = if self.thread.is_recording {
                self.statement_recording(statement)
            } else {
                self.statement(statement)
            };
            match flow? {
                Flow::Next => {}
                flow => return Ok(flow),
            }
        }
        Ok(Flow::Next)
    }

    pub(super) fn located<T>(&self, result: Result<T>, range: &Range<usize>) -> Result<T> {
        result.map_err(|error| {
            if error.span.is_some() {
                error
            } else {
                error.at(self.program.locate(range))
            }
        })
    }

    pub(super) fn statement(&self, statement: &Statement) -> Result<Flow> {
        match statement {
            Statement::Expr(expr) => drop(self.eval(expr)?),
            Statement::Assign {
                target,
                operator: None,
                value,
            } => self.assign(target, self.eval(value)?)?,
            Statement::Assign {
                target,
                operator: Some(operator),
                value,
            } => self.located(self.update(target, *operator, value), &target.range)?,
            Statement::If {
                branches,
                otherwise,
            } => {
                for (condition, body) in branches {
                    if self.eval(condition)?.is_true() {
                        return self.run(body);
                    }
                }
                return self.run(otherwise);
            }
            Statement::For {
                target,
                items,
                body,
            } => return self.each(target, items, &mut || self.run(body)),
            Statement::While { condition, body } => {
                while self.eval(condition)?.is_true() {
                    if let Some(flow) = after_turn(self.located(self.run(body), &condition.range)?)
                    {
                        return Ok(flow);
                    }
                }
            }
            Statement::Return(value) => {
                return Ok(Flow::Return(
                    value.as_ref().map(|value| self.eval(value)).transpose()?,
                ));
            }
            Statement::Break => return Ok(Flow::Break),
            Statement::Continue => return Ok(Flow::Continue),
            Statement::Load {
                module,
                symbols,
                range,
            } => self.load(module, symbols, range)?,
            Statement::Hook {
                id,
                arguments,
                range,
            } => self.located(
                self.variables
                    .module
                    .host
                    .hook(*id, self.arguments(arguments)?),
                range,
            )?,
        }
        Ok(Flow::Next)
    }

    /// Runs `body` with `target` set to each element in turn.
    pub(super) fn each(
        &self,
        target: &Expr,
        items: &Expr,
        body: &mut dyn FnMut() -> Result<Flow>,
    ) -> Result<Flow> {
        let collection = self.eval(items)?;
        let (loops, mut elements): (_, Box<dyn Iterator<Item = Value>>) = match &collection {
            Value::Range(steps) => (None, Box::new(steps.iter())),
            Value::List(list) => (
                Some(&list.loops),
                Box::new((0..).map_while(|index| list.read().get(index).cloned())),
            ),
            Value::Dict(dict) => (
                Some(&dict.loops),
                Box::new(collection.elements()?.into_iter()),
            ),
            other => (
                None,
                Box::new(self.located(other.elements(), &items.range)?.into_iter()),
            ),
        };
        loops.inspect(|loops| loops.update(|count| count + 1));
        let stop = elements.find_map(|element| {
            self.assign(target, element)
                .and_then(|()| body())
                .map(after_turn)
                .transpose()
        });
        loops.inspect(|loops| loops.update(|count| count - 1));
        self.located(stop.unwrap_or(Ok(Flow::Next)), &items.range)
    }

    pub(super) fn holder(&self, levels: usize) -> &Variables {
        (0..levels).fold(&**self.variables, |inner, _| {
            inner.outer.as_deref().unwrap_or(inner)
        })
    }

    fn assign(&self, target: &Expr, value: Value) -> Result<()> {
        let result = match &target.kind {
            ExprKind::Name(name)
                if let Meaning::Variable { levels, slot } = self.program.names.meanings[*name] =>
            {
                if self.thread.is_recording {
                    self.holder(levels).set_feed(slot, &value);
                }
                let _replaced = self.holder(levels).slots.borrow_mut()[slot].replace(value);
                Ok(())
            }
            ExprKind::Index(parts) => {
                access::set_item(&self.eval(&parts[0])?, self.eval(&parts[1])?, value)
            }
            ExprKind::List(targets) | ExprKind::Tuple(targets) => {
                value.elements().and_then(|values| {
                    if values.len() != targets.len() {
                        bail!(
                            "cannot unpack {} values into {}",
                            values.len(),
                            targets.len()
                        );
                    }
                    targets
                        .iter()
                        .zip(values)
                        .try_for_each(|(target, value)| self.assign(target, value))
                })
            }
            _ => Err("a field cannot be assigned to".into()),
        };
        self.located(result, &target.range)
    }

    /// `+=` extends a list in place. A subscript's parts are evaluated once.
    fn update(&self, target: &Expr, operator: Operator, operand: &Expr) -> Result<()> {
        let combine = |old: Value| match (&old, operator, self.eval(operand)?) {
            (Value::List(list), Operator::Add, more) => {
                crate::library::extend(list, &more).map(|()| old.clone())
            }
            (_, _, operand) => operators::binary(operator, &old, &operand),
        };
        let ExprKind::Index(parts) = &target.kind else {
            return self.assign(target, combine(self.eval(target)?)?);
        };
        let (container, key) = (self.eval(&parts[0])?, self.eval(&parts[1])?);
        let value = combine(access::item(&container, &key)?)?;
        access::set_item(&container, key, value)
    }

    fn load(&self, module: &str, symbols: &[(Expr, String)], range: &Range<usize>) -> Result<()> {
        let loaded = self.variables.module.host.load(self.thread, module);
        let exports =
            loaded.map_err(|error| error.called_from("loaded at", self.program.locate(range)))?;
        symbols.iter().try_for_each(|(target, name)| {
            let missing = || {
                Diagnostic::new(format!("`{module}` has no `{name}`"))
                    .with_optional_help(did_you_mean(name, exports.keys()))
            };
            self.assign(
                target,
                self.located(
                    exports.get(name).cloned().ok_or_else(missing),
                    &target.range,
                )?,
            )
        })
    }
}

/// How the loop ends, if it does.
fn after_turn(flow: Flow) -> Option<Flow> {
    match flow {
        Flow::Next | Flow::Continue => None,
        Flow::Break => Some(Flow::Next),
        Flow::Return(_) => Some(flow),
    }
}
