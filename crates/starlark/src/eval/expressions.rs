//! Evaluates expressions.

use std::cell::Cell;
use std::rc::Rc;

use base::{Result, bail, check_items};

use super::{Flow, Frame, Function, access, operators};
use crate::syntax::ast::{Argument, Clause, Comprehension, Expr, ExprKind, Operator};
use crate::syntax::scopes::Meaning;
use crate::{Args, Dict, Value};

impl Frame<'_> {
    pub(super) fn eval(&self, expr: &Expr) -> Result<Value> {
        self.located(self.eval_unlocated(expr), &expr.range)
    }

    fn eval_all(&self, exprs: &[Expr]) -> Result<Vec<Value>> {
        exprs.iter().map(|expr| self.eval(expr)).collect()
    }

    fn eval_optional(&self, expr: &Option<Expr>) -> Result<Option<Value>> {
        expr.as_ref().map(|expr| self.eval(expr)).transpose()
    }

    fn eval_unlocated(&self, expr: &Expr) -> Result<Value> {
        let _level = self.thread.budget.enter()?;
        match &expr.kind {
            ExprKind::Name(name) => match self.program.names.meanings[*name] {
                Meaning::Builtin(index) => Ok(self.thread.builtins[index].clone()),
                Meaning::Variable { levels, slot } => {
                    if self.thread.is_recording {
                        self.holder(levels).read_feed(slot);
                    }
                    let value = self.holder(levels).slots.borrow()[slot].clone();
                    value.ok_or_else(|| {
                        format!(
                            "`{}` is used before it has a value",
                            self.program.text(&expr.range)
                        )
                        .into()
                    })
                }
            },
            ExprKind::Int(number) => Ok(Value::Int(*number)),
            ExprKind::Big(number) => Ok(number.clone().into()),
            ExprKind::Float(number) => Ok(Value::Float(*number)),
            ExprKind::Str(text) => Ok(Value::Str(text.clone())),
            ExprKind::List(items) => self.eval_all(items).map(Value::list),
            ExprKind::Tuple(items) => self.eval_all(items).map(Value::tuple),
            ExprKind::Dict(entries) => self.dict(entries),
            ExprKind::Comprehension(comprehension) => self.comprehension(comprehension),
            ExprKind::Not(operand) => Ok((!self.eval(operand)?.is_true()).into()),
            ExprKind::Unary(sign, operand) => operators::unary(sign, &self.eval(operand)?),
            ExprKind::Binary(operator @ (Operator::And | Operator::Or), operands) => {
                let left = self.eval(&operands[0])?;
                if left.is_true() == (*operator == Operator::Or) {
                    Ok(left)
                } else {
                    self.eval(&operands[1])
                }
            }
            ExprKind::Binary(operator, operands) => operators::binary(
                *operator,
                &self.eval(&operands[0])?,
                &self.eval(&operands[1])?,
            ),
            ExprKind::Conditional(parts) => self.eval(
                &parts[if self.eval(&parts[0])?.is_true() {
                    1
                } else {
                    2
                }],
            ),
            ExprKind::Attribute(owner, name) => self.located(
                access::required_attribute(&self.eval(owner)?, name),
                &(expr.range.end - name.len()..expr.range.end),
            ),
            ExprKind::Index(parts) => access::item(&self.eval(&parts[0])?, &self.eval(&parts[1])?),
            ExprKind::Slice(sequence, bounds) => self.slice(sequence, bounds),
            ExprKind::Call(callee, arguments) => self.call(callee, arguments, expr),
            ExprKind::Function(definition) => {
                let defaults = definition
                    .parameters
                    .iter()
                    .map(|(_, default)| self.eval_optional(default))
                    .collect::<Result<_>>()?;
                let (definition, outer) = (definition.clone(), self.variables.clone());
                Ok(Value::Function(Rc::new(Function {
                    definition,
                    defaults,
                    outer,
                    is_frozen: Cell::new(false),
                })))
            }
        }
    }

    fn slice(&self, sequence: &Expr, [start, stop, step]: &[Option<Expr>; 3]) -> Result<Value> {
        access::slice(
            &self.eval(sequence)?,
            [
                self.eval_optional(start)?,
                self.eval_optional(stop)?,
                self.eval_optional(step)?,
            ],
        )
    }

    fn call(&self, callee: &Expr, arguments: &[Argument], whole: &Expr) -> Result<Value> {
        let callee = self.eval(callee)?;
        let (args, feeds) = match &callee {
            Value::Function(function) if self.thread.is_recording => {
                self.arguments_recording(function, arguments)?
            }
            _ => (self.arguments(arguments)?, Vec::new()),
        };
        self.thread.call_fed(&callee, args, feeds).map_err(|error| {
            let name = match &callee {
                Value::Function(function) => function.name(),
                Value::Builtin(builtin) => &builtin.name,
                _ => "",
            };
            error.called_from(
                format!("in `{name}`, called at"),
                self.program.locate(&whole.range),
            )
        })
    }

    pub(super) fn arguments(&self, arguments: &[Argument]) -> Result<Args> {
        let mut args = Args::default();
        arguments
            .iter()
            .try_for_each(|argument| self.add_argument(argument, &mut args))?;
        Ok(args)
    }

    pub(super) fn add_argument(&self, argument: &Argument, args: &mut Args) -> Result<()> {
        match argument {
            Argument::Positional(value) => args.positional.push(self.eval(value)?),
            Argument::Named(name, value) => args.named.push((name.clone(), self.eval(value)?)),
            Argument::Spread(values) => args
                .positional
                .extend(self.located(self.eval(values)?.elements(), &values.range)?),
            Argument::SpreadNamed(values) => {
                let mapping = self.eval(values)?;
                for (key, value) in self.located(
                    mapping.entries().ok_or_else(|| mapping.expected("a dict")),
                    &values.range,
                )? {
                    let name = self.located(key.as_str().cloned(), &values.range)?;
                    if args.named.iter().any(|(earlier, _)| *earlier == name) {
                        bail!(
                            "the argument `{}` is given twice",
                            String::from_utf8_lossy(&name)
                        );
                    }
                    args.named.push((name, value));
                }
            }
        }
        Ok(())
    }

    fn dict(&self, entries: &[(Expr, Expr)]) -> Result<Value> {
        let dict = Dict::of([])?;
        for (key, value) in entries {
            if self
                .located(dict.insert(self.eval(key)?, self.eval(value)?), &key.range)?
                .is_some()
            {
                return self.located(Err("this key is in the dict twice".into()), &key.range);
            }
        }
        Ok(Value::Dict(dict))
    }

    fn comprehension(
        &self,
        Comprehension {
            key,
            value,
            clauses,
        }: &Comprehension,
    ) -> Result<Value> {
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        self.clauses(clauses, &mut || {
            keys.extend(self.eval_optional(key)?);
            values.push(self.eval(value)?);
            Ok(check_items(values.len())?)
        })?;
        if key.is_some() {
            Value::dict(keys.into_iter().zip(values))
        } else {
            Ok(Value::list(values))
        }
    }

    fn clauses(&self, clauses: &[Clause], produce: &mut dyn FnMut() -> Result<()>) -> Result<Flow> {
        let _level = self.thread.budget.enter()?;
        match clauses.split_first() {
            None => produce().map(|()| Flow::Next),
            Some((Clause::If(condition), rest)) if self.eval(condition)?.is_true() => {
                self.clauses(rest, produce)
            }
            Some((Clause::If(_), _)) => Ok(Flow::Next),
            Some((Clause::For { target, items }, rest)) => {
                self.each(target, items, &mut || self.clauses(rest, produce))
            }
        }
    }
}
