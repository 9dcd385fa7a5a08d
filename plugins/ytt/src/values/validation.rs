//! `@schema/validation` and `@assert/validate`, which are checked once the values are final.

use std::rc::Rc;

use base::{Diagnostic, Result, bail};
use starlark::{Args, Thread, Value};

use super::schema::Schema;
use crate::data::{Annotation, Data, Item, Record, Shape};
use crate::modules::assert;

pub struct Validation {
    annotation: Rc<Annotation>,
    /// What the value must be, and the function that checks it.
    rules: Vec<(String, Value)>,
    when: Option<Value>,
    refuses_null: bool,
}

impl Validation {
    pub fn read(annotation: &Rc<Annotation>) -> Result<Self> {
        let mut validation = Self {
            annotation: annotation.clone(),
            rules: Vec::new(),
            when: None,
            refuses_null: false,
        };
        validation
            .add_rules(annotation.args.clone())
            .map_err(|error| annotation.blame(error))?;
        Ok(validation)
    }

    fn add_rules(&mut self, args: Args) -> Result<()> {
        if args.positional.is_empty() && args.named.is_empty() {
            bail!("expected a rule");
        }
        for rule in &args.positional {
            let parts = if let Value::Tuple(parts) = rule {
                parts.read().clone()
            } else {
                Vec::new()
            };
            let [description, check] = &parts[..] else {
                return Err(rule.expected("a pair of a description and a function"));
            };
            let check = check
                .downcast::<Record>()
                .and_then(|record| starlark::Object::attribute(record, "check"))
                .unwrap_or(check.clone());
            if !check.is_callable() {
                return Err(check.expected("a function or an assertion"));
            }
            self.rules
                .push((description.as_text()?.into_owned(), check));
        }
        for (name, argument) in args.named {
            match &*String::from_utf8_lossy(&name) {
                "when" if matches!(argument.parameter_count(), Some(1 | 2)) => {
                    self.when = Some(argument)
                }
                "when" => bail!("`when` must be a function of one or two parameters"),
                "not_null" => self.refuses_null = argument.as_bool()?,
                name => self.rules.push(assert::rule(name, argument)?),
            }
        }
        Ok(())
    }

    /// What the value must be and is not.
    fn broken_rules(
        &self,
        thread: &Thread,
        value: &Data,
        parent: &Data,
        root: &Data,
    ) -> Result<Vec<String>> {
        if value.is_null() && !self.refuses_null {
            return Ok(Vec::new());
        }
        if let Some(when) = &self.when {
            let context = Record::of(
                "struct",
                [
                    ("parent", parent.to_fragment()),
                    ("root", root.to_fragment()),
                ],
            );
            let given = [value.to_fragment(), context];
            if !thread
                .call(
                    when,
                    Args::of(&given[..when.parameter_count().unwrap_or(1)]),
                )?
                .as_bool()?
            {
                return Ok(Vec::new());
            }
        }
        if value.is_null() {
            return Ok(vec!["not null".into()]);
        }
        let broken = |(description, check): &(String, Value)| match thread
            .call(check, Args::of([value.to_fragment()]))
        {
            Ok(Value::Bool(true)) => None,
            Ok(_) => Some(description.clone()),
            Err(error) => Some(format!(
                "{description} ({})",
                error
                    .message
                    .trim_start_matches("fail: ")
                    .trim_start_matches("check: ")
            )),
        };
        Ok(self.rules.iter().filter_map(broken).collect())
    }
}

/// The first invalid value is the error, and the others are its notes.
pub fn run(thread: &Thread, document: &Item, schema: Option<&Schema>) -> Result<()> {
    let mut walk = Walk {
        thread,
        root: &document.value,
        error: None,
    };
    walk.visit(document, schema, &Data::Null, "")?;
    walk.error.map_or(Ok(()), Err)
}

struct Walk<'a> {
    thread: &'a Thread<'a>,
    root: &'a Data,
    error: Option<Diagnostic>,
}

impl Walk<'_> {
    fn visit(
        &mut self,
        item: &Item,
        schema: Option<&Schema>,
        parent: &Data,
        path: &str,
    ) -> Result<()> {
        let own = item
            .annotation("assert/validate")
            .map(Validation::read)
            .transpose()?;
        for validation in schema
            .and_then(|schema| schema.validation.as_ref())
            .into_iter()
            .chain(&own)
        {
            let broken = validation.broken_rules(self.thread, &item.value, parent, self.root);
            let broken = broken.map_err(|error| validation.annotation.blame(error))?;
            if !broken.is_empty() {
                let subject = path
                    .strip_prefix('.')
                    .map_or("the document of values".into(), |path| {
                        format!("the value `{path}`")
                    });
                let (message, rule) = (
                    format!("{subject} must be: {}", broken.join("; ")),
                    validation.annotation.span.clone(),
                );
                self.error = Some(match self.error.take() {
                    None => item.blame(message).called_from("by the rule at", rule),
                    Some(first) => {
                        first.with_note_at(format!("also, {message}, by the rule at"), rule)
                    }
                });
            }
        }
        for (index, inner) in item.value.items().iter().enumerate() {
            let path = if item.value.shape() == Some(Shape::Map) {
                format!("{path}.{}", inner.key.label())
            } else {
                format!("{path}[{index}]")
            };
            self.visit(
                inner,
                schema.and_then(|schema| schema.inner(&inner.key)),
                &item.value,
                &path,
            )?;
        }
        Ok(())
    }
}
