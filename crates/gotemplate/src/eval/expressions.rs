//! Evaluates expressions: fields, calls and pipelines.

use std::ops::Range;

use base::{Diagnostic, Level, Origin, Result, did_you_mean};

use super::feeds::feed_key;
use super::{Frame, Slot, locate, name_of, settled};
use crate::function::Arg;
use crate::syntax::ast::{Arguments, Expr, ExprKind, Name, Pipeline};
use crate::{Args, Call, Field, Map, MissingKey, Value};

impl<'a> Frame<'a> {
    #[inline]
    pub(super) fn pipeline(&mut self, pipeline: &Pipeline, dot: &Slot) -> Result<Slot> {
        let value = settled(self.eval(&pipeline.value, dot)?);
        for target in &*pipeline.targets {
            let undeclared = || {
                Diagnostic::new("this is assigned to a variable that was not declared")
                    .with_help("declare it with `:=`")
            };
            let slot = target.ok_or_else(|| self.blame(undeclared(), &pipeline.value))?;
            self.variables[slot].clone_from(&value);
            if self.machine.recording {
                self.feeds.assign(slot, self.feeds.latest.clone());
            }
        }
        Ok(value)
    }

    #[inline]
    fn eval(&mut self, expr: &Expr, dot: &Slot) -> Result<Slot> {
        if self.machine.recording {
            self.eval_recording(expr, dot)
        } else {
            self.eval_plain(expr, dot)
        }
    }

    pub(super) fn eval_plain(&mut self, expr: &Expr, dot: &Slot) -> Result<Slot> {
        Ok(Some(match &expr.kind {
            ExprKind::Dot => return Ok(dot.clone()),
            ExprKind::Nil => return Ok(None),
            ExprKind::Bool(truth) => Value::Bool(*truth),
            ExprKind::Int(number) => Value::int(*number),
            ExprKind::Float(number) => Value::Float(*number),
            ExprKind::Complex(parts) => Value::Complex(*parts),
            ExprKind::Str(text) => self.with_origin(text.clone().into(), &expr.range),
            ExprKind::Variable(Some(slot)) => return Ok(self.variables[*slot].clone()),
            ExprKind::Variable(None) => {
                let message = format!(
                    "the variable {} is not defined here",
                    name_of(self.source, expr.range.clone())
                );
                return Err(self.blame(message.into(), expr));
            }
            ExprKind::Invalid(message) => return Err(self.blame(Diagnostic::new(&**message), expr)),
            ExprKind::Group(inner) => {
                let _level = self.enter(expr)?;
                return self.pipeline(inner, dot);
            }
            ExprKind::Fields {
                receiver,
                fields,
                arguments,
            } => {
                return self.fields(expr, receiver.as_deref(), fields, arguments.as_deref(), dot);
            }
            ExprKind::ShortCircuit {
                stops_at,
                arguments,
            } => {
                return self.short_circuit(expr, *stops_at, arguments, dot);
            }
            ExprKind::Call {
                function,
                name_start,
                arguments,
            } => {
                let written =
                    &arguments.all[..arguments.all.len() - usize::from(arguments.last_is_piped)];
                let range = *name_start
                    ..written
                        .last()
                        .map_or(name_start + function.name.len(), |last| last.range.end);
                let mut args = self.arguments(function.name.as_bytes(), range, arguments, dot)?;
                let value =
                    (function.run)(&mut args).map_err(|error| error.at(args.call.span()))?;
                if let Value::Str(text) = &value {
                    base::check_bytes(text.len())
                        .map_err(|limit| self.blame(limit.into(), expr))?;
                }
                self.with_origin(value, &args.call.range)
            }
        }))
    }

    /// Whatever evaluates another expression calls this first, so that the budget's depth bounds the stack.
    #[inline]
    fn enter(&self, expr: &Expr) -> Result<Level<'a>> {
        self.machine
            .budget
            .enter()
            .map_err(|limit| self.blame(limit.into(), expr))
    }

    /// A string that has no origin of its own comes from the expression that gave it.
    #[inline]
    fn with_origin(&self, value: Value, range: &Range<usize>) -> Value {
        match value {
            Value::Str(text) if self.machine.recording => text
                .or_origin(Origin::computed_from_reads(locate(
                    self.source,
                    range.clone(),
                )))
                .into(),
            other => other,
        }
    }

    #[inline]
    fn arguments<'c>(
        &mut self,
        name: &'c [u8],
        range: Range<usize>,
        arguments: &Arguments,
        dot: &Slot,
    ) -> Result<Args<'c>>
    where
        'a: 'c,
    {
        let mut items = Vec::with_capacity(arguments.all.len());
        if !arguments.all.is_empty() {
            let _level = self.enter(&arguments.all[0])?;
            let (written, piped) = self.piped(arguments, dot)?;
            let piped_feed =
                (self.machine.recording && piped.is_some()).then(|| self.feeds.latest.clone());
            for expr in written {
                let is_literal = matches!(expr.kind, ExprKind::Int(_) | ExprKind::Float(_));
                items.push(Arg {
                    value: self.eval(expr, dot)?,
                    is_literal,
                    range: expr.range.clone(),
                });
                if self.machine.recording {
                    feed_key(name, &mut items, &self.feeds.latest);
                }
            }
            items.extend(piped);
            if let Some(feed) = piped_feed {
                feed_key(name, &mut items, &feed);
            }
        }
        Ok(Args {
            call: Call {
                machine: self.machine,
                name,
                source: self.source,
                range,
            },
            items: items.into_iter(),
        })
    }

    /// The written arguments, and the value of the piped one.
    #[inline]
    fn piped<'e>(
        &mut self,
        arguments: &'e Arguments,
        dot: &Slot,
    ) -> Result<(&'e [Expr], Option<Arg>)> {
        let Some((last, written)) = arguments
            .all
            .split_last()
            .filter(|_| arguments.last_is_piped)
        else {
            return Ok((&arguments.all, None));
        };
        Ok((
            written,
            Some(Arg {
                value: settled(self.eval(last, dot)?),
                is_literal: false,
                range: last.range.clone(),
            }),
        ))
    }

    fn short_circuit(
        &mut self,
        whole: &Expr,
        stops_at: bool,
        arguments: &Arguments,
        dot: &Slot,
    ) -> Result<Slot> {
        let _level = self.enter(whole)?;
        let (written, piped) = self.piped(arguments, dot)?;
        let mut last = None;
        for expr in written {
            let value = self.eval(expr, dot)?;
            if value.as_ref().is_some_and(Value::is_true) == stops_at {
                return Ok(value);
            }
            last = Some(value);
        }
        piped
            .map(|arg| arg.value)
            .or(last)
            .ok_or_else(|| self.blame("`and` and `or` need an argument".into(), whole))
    }

    fn fields(
        &mut self,
        whole: &Expr,
        receiver: Option<&Expr>,
        fields: &[Name],
        arguments: Option<&Arguments>,
        dot: &Slot,
    ) -> Result<Slot> {
        let _level = self.enter(whole)?;
        let no_arguments = Arguments::default();
        let (mut owner, mut current) = (
            None,
            receiver.map_or_else(|| Ok(dot.clone()), |receiver| self.eval(receiver, dot))?,
        );
        for (index, name) in fields.iter().enumerate() {
            let arguments = arguments
                .filter(|_| index + 1 == fields.len())
                .unwrap_or(&no_arguments);
            let missing_key = self.machine.missing_key;
            let value = match current {
                None if missing_key == MissingKey::Error => {
                    return Err(self.no_field(receiver, &fields[..=index], owner, &Value::Nil));
                }
                None => return self.piped(arguments, dot).map(|_| None),
                Some(Value::Map(map))
                    if missing_key != MissingKey::Zero && map.get(&name.text).is_none() =>
                {
                    return match missing_key {
                        MissingKey::Error => Err(self.no_key(&map, name)),
                        _ => Ok(None),
                    };
                }
                Some(value) => value,
            };
            match self.field(&value, name, arguments, dot)? {
                Some(found) => (owner, current) = (Some(value), Some(found)),
                None => return Err(self.no_field(receiver, &fields[..=index], owner, &value)),
            }
        }
        Ok(current)
    }

    /// A method wins over a key of the same name. `None` if the value has neither.
    #[inline]
    fn field(
        &mut self,
        owner: &Value,
        name: &Name,
        arguments: &Arguments,
        dot: &Slot,
    ) -> Result<Option<Value>> {
        let may_be_method = match owner {
            Value::Map(map) => {
                map.go_type.call_method.is_some()
                    && name.text.first().is_some_and(u8::is_ascii_uppercase)
            }
            other => matches!(other, Value::Object(_)),
        };
        if may_be_method {
            let mut args = self.arguments(&name.text, name.range(), arguments, dot)?;
            let result = match owner {
                Value::Map(map) => map
                    .go_type
                    .call_method
                    .and_then(|call| call(map, &mut args)),
                Value::Object(object) => object.call_method(&mut args),
                _ => None,
            };
            if let Some(result) = result {
                return Ok(Some(self.with_origin(
                    result.map_err(|error| error.at(args.call.span()))?,
                    &name.range(),
                )));
            }
        }
        let found = match owner {
            Value::Map(map) => Some(map.get(&name.text).unwrap_or_else(|| map.zero())),
            Value::Object(object) => {
                let is_wanted =
                    |field: &Field| field.name.as_bytes() == &*name.text && field.is_exported();
                object
                    .fields()
                    .into_iter()
                    .find(is_wanted)
                    .map(|field| field.value)
            }
            _ => None,
        };
        if found.is_some() && !arguments.all.is_empty() {
            let message = format!(
                "`{}` is not a function, so it takes no arguments",
                name.text
            );
            return Err(Diagnostic::new(message).at(locate(self.source, name.range())));
        }
        Ok(found)
    }

    #[cold]
    fn no_key(&self, map: &Map, name: &Name) -> Diagnostic {
        let keys = map.keys();
        let help = did_you_mean(&name.text.lossy(), keys.iter().map(|key| key.lossy()))
            .unwrap_or_else(|| "`index` and `dig` read a key that may be missing".into());
        Diagnostic::new(format!("there is no key `{}`", name.text))
            .at(locate(self.source, name.range()))
            .with_help(help)
    }

    /// `value` lacks the last of `fields`, and was itself read from `owner`.
    #[cold]
    fn no_field(
        &self,
        receiver: Option<&Expr>,
        fields: &[Name],
        owner: Slot,
        value: &Value,
    ) -> Diagnostic {
        let (wanted, before) = (&fields[fields.len() - 1], fields.iter().nth_back(1));
        let start = receiver.map_or(fields[0].start - 1, |receiver| receiver.range.start);
        let path = start..(wanted.start - 1).max(start + 1);
        let subject = name_of(self.source, path);
        let error = Diagnostic::new(format!(
            "cannot read `{}`: {subject} is {}",
            wanted.text,
            value.describe()
        ));
        let top = &fields[0].text;
        let has_moved = receiver.is_none()
            && matches!(&self.variables[0], Some(Value::Map(root)) if root.get(top).is_some_and(|found| !found.is_nil()));
        let help = match (value, owner, before) {
            (Value::Object(object), ..) => did_you_mean(
                &wanted.text.lossy(),
                object.fields().iter().map(|field| field.name),
            ),
            _ if has_moved && (fields.len() == 1 || fields.len() == 2 && value.is_nil()) => Some(
                format!("`range` and `with` change what `.` is; write `$.{top}`"),
            ),
            (Value::Nil, Some(Value::Map(map)), Some(key)) => {
                did_you_mean(&key.text.lossy(), map.keys().iter().map(|key| key.lossy())).or_else(
                    || {
                        Some(format!(
                            "set {subject} in the values, or test it with `with` first"
                        ))
                    },
                )
            }
            _ => None,
        };
        let blamed = before.filter(|_| value.is_nil()).unwrap_or(wanted);
        error
            .at(locate(self.source, blamed.range()))
            .with_optional_help(help)
    }
}
