//! Overlays: each node on the right finds nodes on the left, and does something to them.

mod expectation;
pub mod matchers;
mod mismatch;

use base::{Diagnostic, Result};
use starlark::{Args, Thread, Value};

use crate::data::{Annotation, Data, Item, Places, Shape};
use expectation::Expectation;

pub const MATCH: &str = "overlay/match";
/// The key of the documents of all files but the first, at whose end `or_add` puts a new one.
pub const AFTER_FIRST_FILE: Data = Data::Bool(true);
const ACTIONS: [&str; 6] = ["merge", "remove", "replace", "insert", "append", "assert"];

pub struct Overlay<'a> {
    thread: &'a Thread<'a>,
    /// For data values and schemas, where a document needs no matcher.
    has_one_document: bool,
}

impl<'a> Overlay<'a> {
    pub fn new(thread: &'a Thread<'a>) -> Self {
        Self {
            thread,
            has_one_document: false,
        }
    }

    pub fn onto_document(thread: &'a Thread<'a>, left: Item, right: &Item) -> Result<Item> {
        let mut documents = vec![left];
        Self {
            thread,
            has_one_document: true,
        }
        .onto_documents(&mut documents, right)?;
        documents
            .into_iter()
            .next()
            .ok_or_else(|| right.blame("this removes the only document"))
    }

    pub fn onto_documents(&self, left: &mut Vec<Item>, right: &Item) -> Result<()> {
        self.item(
            left,
            &mut Places::default(),
            Shape::Documents,
            right,
            &Expectation::default(),
        )
    }

    pub fn onto_value(&self, left: &mut Data, right: &Data) -> Result<()> {
        self.content(left, right, &Expectation::default())
    }

    fn content(&self, left: &mut Data, right: &Data, defaults: &Expectation) -> Result<()> {
        let Some(shape) = right.shape() else {
            return Ok(());
        };
        let siblings = left
            .items_mut(shape)
            .map_err(|error| error.prefixed("the overlay does not fit what it is laid on"))?;
        let mut places = Places::default();
        for item in right.items() {
            let length = siblings.len();
            self.item(siblings, &mut places, shape, item, defaults)
                .map_err(|error| item.blame(error))?;
            // An entry that is found by something other than its key may be given a new key.
            let may_rename = shape == Shape::Map
                && item
                    .annotation(MATCH)
                    .is_some_and(|found| found.names("by"));
            if may_rename || siblings.len() < length {
                places = Places::default();
            }
            if may_rename
                && siblings
                    .iter()
                    .filter(|sibling| sibling.key.equals(&item.key))
                    .count()
                    > 1
            {
                return Err(item.blame(format!(
                    "this would give the map the key `{}` twice",
                    item.key.label()
                )));
            }
        }
        Ok(())
    }

    fn item(
        &self,
        left: &mut Vec<Item>,
        places: &mut Places,
        shape: Shape,
        right: &Item,
        defaults: &Expectation,
    ) -> Result<()> {
        let _level = self.thread.budget.enter()?;
        let (action, annotation) = action(right)?;
        if shape == Shape::Map && matches!(action, "insert" | "append") {
            return Err(right.blame(format!(
                "@overlay/{action} is for documents and array items, not for a map's entries"
            )));
        } else if action == "append" {
            left.push(right.clone());
            return Ok(());
        }
        let Some(matches) = self.find(left, places, shape, right, defaults)? else {
            return Ok(());
        };
        let Some(annotation) = annotation.filter(|_| action != "merge") else {
            return self.merge(
                left,
                shape,
                &matches,
                right,
                &defaults.for_children_of(right)?,
            );
        };
        self.act(action, annotation, left, shape, &matches, right)
            .map_err(|error| annotation.blame(error))?;
        if action == "assert" {
            let defaults = defaults.for_children_of(right)?;
            matches.iter().try_for_each(|&index| {
                self.content(&mut left[index].value, &right.value, &defaults)
            })?;
        }
        Ok(())
    }

    /// `None` if `when` says to do nothing.
    fn find(
        &self,
        left: &[Item],
        places: &mut Places,
        shape: Shape,
        right: &Item,
        defaults: &Expectation,
    ) -> Result<Option<Vec<usize>>> {
        let annotation = right.annotation(MATCH);
        if annotation.is_none() && shape == Shape::List {
            return Ok(Some(Vec::new()));
        }
        let blame = |error: Diagnostic| {
            if let Some(annotation) = annotation {
                annotation.blame(error)
            } else {
                right.blame(error)
            }
        };
        let [by, expects, missing_ok, when] = annotation
            .map_or(Ok(Default::default()), |found| {
                found.options(["by", "expects", "missing_ok", "when"])
            })?;
        let by = match by {
            Some(Value::Str(key)) if shape != Shape::Documents => {
                Some(matchers::by_key(Data::Str(key)))
            }
            Some(other) if !other.is_callable() => {
                return Err(blame(other.expected("a function for `by`")));
            }
            None if shape == Shape::List || shape == Shape::Documents && !self.has_one_document => {
                return Err(blame("`by` is needed to say what this matches".into()));
            }
            by => by,
        };
        let is_match = |by, index: usize, candidate: &Item| {
            let place = if shape == Shape::Map {
                candidate.key.to_fragment()
            } else {
                index.into()
            };
            let answer = self.thread.call(
                by,
                Args::of([
                    place,
                    candidate.value.to_fragment(),
                    right.value.to_fragment(),
                ]),
            );
            answer
                .and_then(|answer| answer.as_bool())
                .map_err(|error| candidate.note(blame(error), "while trying"))
        };
        let mut matches = Vec::new();
        match &by {
            None => matches.extend(places.find(left, &right.key)),
            Some(_) if shape == Shape::Documents && self.has_one_document => {
                matches.extend(0..left.len())
            }
            Some(by) => {
                for (index, candidate) in left.iter().enumerate() {
                    matches.extend(is_match(by, index, candidate)?.then_some(index));
                }
            }
        }
        let expectation = Expectation {
            expects,
            missing_ok,
            when,
        }
        .or(defaults);
        match expectation
            .unmet(self.thread, matches.len())
            .map_err(blame)?
        {
            None => Ok(Some(matches)),
            Some(_) if expectation.when.is_some() => Ok(None),
            Some(wanted) => Err(blame(mismatch::explain(
                &wanted,
                &matches,
                left,
                shape,
                right,
                by.as_ref(),
            ))),
        }
    }

    fn merge(
        &self,
        left: &mut Vec<Item>,
        shape: Shape,
        matches: &[usize],
        right: &Item,
        defaults: &Expectation,
    ) -> Result<()> {
        if matches.is_empty() && shape != Shape::Documents {
            left.push(right.clone());
        }
        for &index in matches {
            let target = &mut left[index];
            if target.value.is_null() || right.value.shape().is_none() {
                (target.value, target.feed) = (right.value.clone(), right.feed.clone());
                target.span = right.span.clone().or(target.span.take());
            } else if let Err(error) = self.content(&mut target.value, &right.value, defaults) {
                let is_outermost = shape == Shape::Documents || error.span.is_none();
                return Err(if is_outermost {
                    target.note(right.blame(error), "laid on")
                } else {
                    error
                });
            }
        }
        Ok(())
    }

    fn act(
        &self,
        action: &str,
        annotation: &Annotation,
        left: &mut Vec<Item>,
        shape: Shape,
        matches: &[usize],
        right: &Item,
    ) -> Result<()> {
        let ask = |via: &Value, old: &Data| {
            self.thread.call(
                via,
                Args::of([
                    old.unshared().to_fragment(),
                    right.value.unshared().to_fragment(),
                ]),
            )
        };
        let new_item = |via: &Option<Value>, old: &Item| -> Result<Item> {
            let value = via.as_ref().map_or_else(
                || Ok(right.value.clone()),
                |via| Data::from_value(&ask(via, &old.value)?).map(Data::into_nodes),
            )?;
            Ok(Item {
                key: if shape == Shape::Map { right } else { old }.key.clone(),
                value,
                ..right.clone()
            })
        };
        match action {
            "remove" => matches
                .iter()
                .rev()
                .for_each(|&index| drop(left.remove(index))),
            "replace" => {
                let [via, or_add] = annotation.options(["via", "or_add"])?;
                for &index in matches {
                    left[index] = new_item(&via, &left[index])?;
                }
                if Value::flag(or_add, false)? && matches.is_empty() {
                    let later_file = left.iter().position(|item| {
                        shape == Shape::Documents && item.key.equals(&AFTER_FIRST_FILE)
                    });
                    left.insert(
                        later_file.unwrap_or(left.len()),
                        new_item(&via, &Item::default())?,
                    );
                }
            }
            "insert" => {
                let [before, after, via] = annotation.options(["before", "after", "via"])?;
                if annotation.args.named.is_empty() {
                    return Err("expected `before=True` or `after=True`".into());
                }
                let sides = [
                    (Value::flag(after, false)?, 1),
                    (Value::flag(before, false)?, 0),
                ];
                let new: Vec<_> = matches
                    .iter()
                    .map(|&index| new_item(&via, &left[index]))
                    .collect::<Result<_>>()?;
                for (index, new) in matches.iter().zip(new).rev() {
                    sides
                        .iter()
                        .filter(|(is_wanted, _)| *is_wanted)
                        .for_each(|(_, offset)| left.insert(index + offset, new.clone()));
                }
                base::check_items(left.len())?;
            }
            _ => {
                let [via] = annotation.options(["via"])?;
                for found in matches.iter().map(|&index| &left[index]) {
                    let verdict = via.as_ref().map_or_else(
                        || Ok(matchers::is_subset(&right.value, &found.value).into()),
                        |via| ask(via, &found.value),
                    );
                    check_verdict(&verdict?)
                        .map_err(|error| found.note(annotation.blame(error), "asserted of"))?;
                }
            }
        }
        Ok(())
    }
}

/// What `via` of `@overlay/assert` gave: nothing, a boolean, or a boolean and a message.
fn check_verdict(verdict: &Value) -> Result<()> {
    let (holds, message) = match verdict {
        Value::None => return Ok(()),
        Value::Tuple(parts) if let [holds, message] = &parts.read()[..] => {
            (holds.as_bool()?, format!(": {}", message.as_text()?))
        }
        other => (other.as_bool()?, String::new()),
    };
    if holds {
        Ok(())
    } else {
        Err(format!("the value is not as expected{message}").into())
    }
}

fn action(item: &Item) -> Result<(&str, Option<&Annotation>)> {
    let mut found = item.annotations.iter().rev().filter_map(|annotation| {
        Some((
            annotation
                .name
                .strip_prefix("overlay/")
                .filter(|name| ACTIONS.contains(name))?,
            Some(&**annotation),
        ))
    });
    let chosen = found.next().unwrap_or(("merge", None));
    match found.find(|(other, _)| *other != chosen.0) {
        Some((other, _)) => Err(item.blame(format!(
            "a node takes one overlay action, but this has `{other}` and `{}`",
            chosen.0
        ))),
        None => Ok(chosen),
    }
}

/// What an overlay gives is no overlay itself.
pub fn strip_annotations(data: &mut Data) {
    if let Some(shape) = data
        .shape()
        .filter(|_| data.find_annotation("overlay/").is_some())
    {
        data.items_mut(shape)
            .into_iter()
            .flatten()
            .for_each(strip_item);
    }
}

pub fn strip_item(item: &mut Item) {
    item.annotations
        .retain(|annotation| !annotation.name.starts_with("overlay/"));
    strip_annotations(&mut item.value);
}
