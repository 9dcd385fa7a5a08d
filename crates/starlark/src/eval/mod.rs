//! Runs programs and calls functions.

mod access;
mod expressions;
mod feeds;
mod operators;
mod statements;

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use base::reads::Feed;
use base::{Budget, Diagnostic, Result, bail, did_you_mean};

pub(crate) use access::{attribute, attribute_names, position, slice_bounds};
use statements::Flow;

use crate::syntax::ast::Definition;
use crate::{Args, Program, Value};

/// A module's public globals, frozen.
pub type Exports = std::collections::BTreeMap<String, Value>;

/// What one module can ask of the world.
pub trait Host {
    fn load(&self, thread: &Thread, module: &str) -> Result<Exports>;

    fn hook(&self, id: usize, args: Args) -> Result<()>;

    /// A function with hooks in it is called. They belong to that call until it leaves.
    fn enter(&self);

    /// Gives the call's result, which counts unless it returned a value.
    fn leave(&self) -> Result<Value>;
}

pub struct Thread<'a> {
    pub budget: &'a Budget,
    /// Whether to follow the values that the host has tagged.
    pub is_recording: bool,
    /// The lines of `print`. They might be secret, so it is for the host to show them.
    pub printed: RefCell<Vec<u8>>,
    pub(crate) builtins: Vec<Value>,
}

pub struct Function {
    definition: Arc<Definition>,
    defaults: Vec<Option<Value>>,
    outer: Rc<Variables>,
    is_frozen: Cell<bool>,
}

/// Those of one call, or a module's globals.
struct Variables {
    slots: RefCell<Vec<Option<Value>>>,
    /// By slot. Empty unless recording.
    feeds: RefCell<Vec<Feed>>,
    outer: Option<Rc<Variables>>,
    module: Rc<Module>,
}

struct Module {
    program: Arc<Program>,
    host: Rc<dyn Host>,
}

struct Frame<'a> {
    thread: &'a Thread<'a>,
    variables: &'a Rc<Variables>,
    program: &'a Program,
}

impl<'a> Thread<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Self {
            budget,
            is_recording: false,
            printed: RefCell::default(),
            builtins: crate::library::values(),
        }
    }

    pub fn run(&self, program: &Arc<Program>, host: Rc<dyn Host>) -> Result<Exports> {
        let (slots, module) = (
            RefCell::new(vec![None; program.names.slot_counts[0]]),
            Rc::new(Module {
                program: program.clone(),
                host,
            }),
        );
        let variables = Rc::new(Variables {
            slots,
            feeds: RefCell::default(),
            outer: None,
            module,
        });
        Frame {
            thread: self,
            variables: &variables,
            program,
        }
        .run(&program.body)?;
        let slots = variables.slots.borrow();
        let own = program
            .names
            .globals
            .iter()
            .filter(|(name, _)| !program.loaded.contains(name));
        let mut globals: Exports = own
            .filter_map(|(name, slot)| Some((name.clone(), slots[*slot].clone()?)))
            .collect();
        freeze(globals.values().cloned().collect());
        globals.retain(|name, _| !name.starts_with('_'));
        Ok(globals)
    }

    pub fn call(&self, callee: &Value, args: Args) -> Result<Value> {
        self.call_fed(callee, args, Vec::new())
    }

    fn call_fed(&self, callee: &Value, args: Args, feeds: Vec<Feed>) -> Result<Value> {
        let _level = self.budget.enter()?;
        let function = match callee {
            Value::Builtin(builtin) => {
                return (builtin.run)(self, args).map_err(|error| {
                    if error.span.is_some() {
                        error
                    } else {
                        error.prefixed(&builtin.name)
                    }
                });
            }
            Value::Function(function) => function,
            other => return Err(other.expected("a function")),
        };
        let (definition, module) = (&function.definition, &function.outer.module);
        let mut slots = function.bind(args)?;
        slots.resize(module.program.names.slot_counts[definition.scope], None);
        let variables = Rc::new(Variables {
            slots: RefCell::new(slots),
            feeds: RefCell::new(feeds),
            outer: Some(function.outer.clone()),
            module: module.clone(),
        });
        let host = definition
            .has_hooks
            .then_some(&module.host)
            .inspect(|host| host.enter());
        let flow = Frame {
            thread: self,
            variables: &variables,
            program: &module.program,
        }
        .run(&definition.body);
        let produced = host.map_or(Ok(Value::None), |host| host.leave());
        if let Flow::Return(Some(value)) = flow? {
            Ok(value)
        } else {
            produced
        }
    }
}

impl Function {
    pub(crate) fn name(&self) -> &str {
        &self.definition.name
    }

    pub(crate) fn parameter_count(&self) -> usize {
        self.defaults.len()
            + usize::from(self.definition.takes_rest)
            + usize::from(self.definition.takes_named_rest)
    }

    /// The parameters' slots.
    fn bind(
        &self,
        Args {
            mut positional,
            named,
        }: Args,
    ) -> Result<Vec<Option<Value>>> {
        let Definition {
            name,
            parameters,
            positional: most,
            takes_rest,
            takes_named_rest,
            ..
        } = &*self.definition;
        if positional.len() > *most && !takes_rest {
            bail!(
                "`{name}` takes at most {most} positional arguments, but got {}",
                positional.len()
            );
        }
        let (rest, mut named_rest) = (
            positional.split_off(positional.len().min(*most)),
            Vec::new(),
        );
        let mut slots: Vec<_> = positional.into_iter().map(Some).collect();
        slots.resize(parameters.len(), None);
        for (key, value) in named {
            let shown = String::from_utf8_lossy(&key);
            match parameters.iter().position(|(known, _)| *known == shown) {
                Some(index) if slots[index].is_some() => bail!("`{name}` got `{shown}` twice"),
                Some(index) => slots[index] = Some(value),
                None if *takes_named_rest => named_rest.push((Value::Str(key.clone()), value)),
                None => {
                    let help = did_you_mean(&shown, parameters.iter().map(|(known, _)| known));
                    return Err(
                        Diagnostic::new(format!("`{name}` has no parameter `{shown}`"))
                            .with_optional_help(help),
                    );
                }
            }
        }
        for ((slot, default), (parameter, _)) in slots
            .iter_mut()
            .zip(&self.defaults)
            .zip(parameters)
            .filter(|((slot, _), _)| slot.is_none())
        {
            *slot = Some(
                default
                    .clone()
                    .ok_or_else(|| format!("`{name}` needs the argument `{parameter}`"))?,
            );
        }
        slots.extend(takes_rest.then(|| Some(Value::tuple(rest))));
        slots.extend(
            takes_named_rest
                .then(|| Value::dict(named_rest).map(Some))
                .transpose()?,
        );
        Ok(slots)
    }
}

/// The host's objects are not entered: in ytt, a list inside a struct stays changeable.
fn freeze(mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        match &value {
            Value::List(list) | Value::Tuple(list) if list.freeze() => {
                pending.extend(list.read().iter().cloned())
            }
            Value::Dict(dict) | Value::Set(dict) if dict.freeze() => {
                pending.extend(dict.read().values().cloned())
            }
            Value::Function(function) if !function.is_frozen.replace(true) => {
                pending.extend(function.defaults.iter().flatten().cloned())
            }
            _ => {}
        }
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        base::drop_or_leak(std::mem::take(&mut self.defaults));
    }
}

impl Drop for Variables {
    fn drop(&mut self) {
        base::drop_or_leak(self.slots.take());
    }
}
