//! Runs templates.

mod expressions;
mod feeds;
mod statements;

use std::any::Any;
use std::cell::{RefCell, RefMut};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use base::reads::{self, Feed};
use base::{Budget, Diagnostic, Result, Source, Span, did_you_mean};
use foldhash::HashMap;
use go::regexp::Regexp;
use go::time::Time;
use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::syntax::ast::Body;
use crate::{Template, Text, TextBuilder, Value};

/// All that a template can learn of the world. The host's own functions may downcast it.
pub trait Host: Any {
    /// In the local time zone.
    fn now(&self) -> Time;

    /// Secret and unpredictable. All randomness in one file's output is derived from it.
    fn seed_for(&self, file: &Text) -> [u8; 32];
}

/// Templates by name.
#[derive(Default)]
pub struct TemplateSet(HashMap<Text, Arc<Body>>);

/// What `.key` gives if the map lacks that key: Go's option `missingkey`.
#[derive(Clone, Copy, PartialEq)]
pub enum MissingKey {
    /// Nil, or the empty string from a map of strings.
    Zero,
    /// Nothing, whose own fields are nothing again. It prints as `<no value>`.
    Invalid,
    Error,
}

pub struct Machine<'a> {
    templates: &'a TemplateSet,
    pub host: &'a dyn Host,
    pub budget: &'a Budget,
    /// Whether strings get origins.
    pub recording: bool,
    pub missing_key: MissingKey,
    /// What the texts being run by [`Machine::run_nested`] define, innermost last.
    overlays: RefCell<Vec<TemplateSet>>,
    file: RefCell<Text>,
    random: RefCell<Option<StdRng>>,
    regexps: RefCell<HashMap<Text, Rc<Regexp>>>,
}

/// One run of one body.
struct Frame<'a> {
    machine: &'a Machine<'a>,
    source: &'a Source,
    variables: Vec<Slot>,
    feeds: feeds::Feeds,
}

/// Go has two kinds of nothing, and templates can tell them apart. `Some(Nil)` is a nil that was
/// read from a map or a list: it has no fields. `None` is what any pipeline makes of that: its fields
/// are `None` again. So `.a.b` fails where `(.a).b` does not.
type Slot = Option<Value>;

impl TemplateSet {
    /// Later definitions replace earlier ones.
    pub fn add(&mut self, name: Text, template: &Template) {
        for (name, body) in template
            .definitions
            .iter()
            .cloned()
            .chain([(name, template.body.clone())])
        {
            if !body.is_blank() || !self.0.contains_key(&name) {
                self.0.insert(name, body);
            }
        }
    }
}

impl<'a> Machine<'a> {
    pub fn new(
        templates: &'a TemplateSet,
        host: &'a dyn Host,
        budget: &'a Budget,
        recording: bool,
    ) -> Self {
        let (overlays, file, random, regexps) = Default::default();
        Self {
            templates,
            host,
            budget,
            recording,
            missing_key: MissingKey::Zero,
            overlays,
            file,
            random,
            regexps,
        }
    }

    /// Runs a template as a file of its own, with its own stream of random numbers.
    pub fn run_file(&self, name: &Text, dot: Value) -> Result<Text> {
        self.file.replace(name.clone());
        self.random.take();
        self.run(name, dot)
    }

    pub fn run(&self, name: &Text, dot: Value) -> Result<Text> {
        self.run_to_text(&*self.find(name)?, dot)
    }

    /// Runs a template that is not in the set. What it defines holds only until it ends.
    pub fn run_nested(&self, template: &Template, dot: Value) -> Result<Text> {
        if template.definitions.is_empty() {
            return self.run_to_text(&template.body, dot);
        }
        let counts =
            |(name, body): &(Text, Arc<Body>)| !body.is_blank() || self.find(name).is_err();
        let overlay = TemplateSet(
            template
                .definitions
                .iter()
                .filter(|entry| counts(entry))
                .cloned()
                .collect(),
        );
        self.overlays.borrow_mut().push(overlay);
        let text = self.run_to_text(&template.body, dot);
        self.overlays.borrow_mut().pop();
        text
    }

    fn run_to_text(&self, body: &Body, dot: Value) -> Result<Text> {
        let mut out = TextBuilder::default();
        // The call that is under way has read what its arguments were made from.
        let feed = self.recording.then(reads::so_far).unwrap_or_default();
        self.run_body(body, settled(Some(dot)), feed, &mut out)?;
        Ok(out.into())
    }

    fn run_body(&self, body: &Body, dot: Slot, feed: Feed, out: &mut TextBuilder) -> Result<()> {
        let (variables, feeds) = (vec![None; body.slots], Default::default());
        let mut frame = Frame {
            machine: self,
            source: &body.source,
            variables,
            feeds,
        };
        frame.variables[0].clone_from(&dot);
        if self.recording {
            frame.feeds.assign(0, feed.clone());
            frame.feeds.dot = feed;
        }
        frame.run(&body.nodes, &dot, out).map(drop)
    }

    fn find(&self, name: &Text) -> Result<Arc<Body>> {
        let overlays = self.overlays.borrow();
        let found = overlays
            .iter()
            .rev()
            .chain([self.templates])
            .find_map(|set| set.0.get(name));
        found.cloned().ok_or_else(|| {
            let help = did_you_mean(&name.lossy(), self.templates.0.keys().map(Text::lossy));
            Diagnostic::new(format!("no template is named `{name}`")).with_optional_help(help)
        })
    }

    /// A cryptographic generator.
    pub(crate) fn random(&self) -> RefMut<'_, StdRng> {
        let seeded = || StdRng::from_seed(self.host.seed_for(&self.file.borrow()));
        RefMut::map(self.random.borrow_mut(), |random| {
            random.get_or_insert_with(seeded)
        })
    }

    pub(crate) fn regexp(&self, pattern: &Text) -> Result<Rc<Regexp>> {
        const MOST_KEPT: usize = 1000;
        let mut regexps = self.regexps.borrow_mut();
        if let Some(compiled) = regexps.get(pattern) {
            return Ok(compiled.clone());
        } else if regexps.len() == MOST_KEPT {
            regexps.clear();
        }
        let compiled = Rc::new(Regexp::new(&pattern.lossy())?);
        regexps.insert(pattern.clone(), compiled.clone());
        Ok(compiled)
    }
}

/// What a pipeline makes of a value.
#[inline]
fn settled(slot: Slot) -> Slot {
    slot.filter(|value| !matches!(value, Value::Nil))
}

/// A range's span. For a string that is run as a template, it is in the file that holds the string.
pub(crate) fn locate(source: &Source, range: Range<usize>) -> Span {
    let span = source.span(range);
    span.origin()
        .filter(|origin| origin.verbatim)
        .map_or(span, |origin| origin.span)
}

/// How a message refers to an expression: by its text if that is a plain name.
pub(crate) fn name_of(source: &Source, range: Range<usize>) -> String {
    let text = String::from_utf8_lossy(&source.bytes()[range]);
    let is_name =
        text.starts_with(['.', '$']) && !text.contains(|c: char| c.is_whitespace() || c == '|');
    if is_name {
        format!("`{text}`")
    } else {
        "this".to_owned()
    }
}
