//! The two languages of a set's templates: `{{key}}` in flat strings, and Go's.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use base::{At, Diagnostic, Result, Source, Span, check_bytes};
use gotemplate::{Map, MissingKey, Template, Text, TextBuilder, Value};
use sets::Templates;
use yaml::{Node, Preset, Scalar, Spanned, edit};

use super::functions;

const OPEN: &str = "{{";
const CLOSE: &str = "}}";

pub struct Dialect<'a> {
    pub templates: &'a Templates<'a>,
    pub is_go: bool,
    missing_key: MissingKey,
    /// The parsed templates, by their place and text. Each is run for every element.
    parsed: RefCell<HashMap<(usize, String), Rc<Template>>>,
}

impl<'a> Dialect<'a> {
    pub fn new(
        is_go: bool,
        options: &[Spanned<String>],
        templates: &'a Templates<'a>,
    ) -> Result<Self> {
        let mut missing_key = MissingKey::Invalid;
        let options = if is_go { options } else { &[] };
        for option in options {
            missing_key = match option.as_str() {
                "missingkey=default" | "missingkey=invalid" => MissingKey::Invalid,
                "missingkey=zero" => MissingKey::Zero,
                "missingkey=error" => MissingKey::Error,
                _ => {
                    let error = Diagnostic::new("Go's templates have no such option")
                        .at(option.span.clone());
                    return Err(error
                        .with_help("`missingkey=` takes `error`, `zero`, `invalid` or `default`"));
                }
            };
        }
        Ok(Self {
            templates,
            is_go,
            missing_key,
            parsed: RefCell::default(),
        })
    }

    /// Each string and each key is a template of its own, and stays a string. Nulls in maps are dropped.
    pub fn fill(&self, node: &Node, parameters: &Map) -> Result<Node> {
        if let Some(items) = node.items() {
            let items = items.iter().map(|item| self.fill(item, parameters));
            return Ok(edit::list(items.collect::<Result<_>>()?, &node.span));
        } else if !node.is_map() {
            return self.fill_scalar(node.resolved(), parameters, self.missing_key);
        }
        let mut entries = Vec::new();
        for (key, value) in node.entries()? {
            if !value.is_null() {
                entries.push((self.fill(key, parameters)?, self.fill(value, parameters)?));
            }
        }
        Ok(edit::map(entries, &node.span))
    }

    /// A string that needs more than these parameters stays as it is, to be filled later.
    pub fn fill_if_possible(&self, node: &Node, parameters: &Map) -> Node {
        let filled = self.fill_scalar(node.resolved(), parameters, MissingKey::Error);
        filled.unwrap_or_else(|_| node.clone())
    }

    /// The result has its origins.
    pub fn fill_text(&self, text: &str, span: &Span, parameters: &Map) -> Result<Source> {
        self.run(text, span, parameters, self.missing_key)
    }

    fn fill_scalar(&self, node: &Node, parameters: &Map, missing_key: MissingKey) -> Result<Node> {
        match node.scalar(&Preset::KUBERNETES)? {
            Some(Scalar::Str(text)) if text.contains(OPEN) => {
                let filled = self.run(&text, &node.span, parameters, missing_key)?;
                let span = match filled.bytes().len() {
                    0 => node.span.clone(),
                    length => filled.span(0..length),
                };
                Ok(edit::text(&String::from_utf8_lossy(filled.bytes()), &span))
            }
            _ => Ok(node.clone()),
        }
    }

    fn run(
        &self,
        text: &str,
        span: &Span,
        parameters: &Map,
        missing_key: MissingKey,
    ) -> Result<Source> {
        let filled = if self.is_go {
            let template = self.parse(text, span)?;
            self.templates.run(
                &template,
                parameters,
                parameters.clone().into(),
                missing_key,
            )?
        } else {
            replace_keys(text, &sets::text_of(text, span), parameters).at(span)?
        };
        Ok(Source::generated(
            "the filled template",
            filled.to_vec(),
            filled.origins().clone(),
        ))
    }

    fn parse(&self, text: &str, span: &Span) -> Result<Rc<Template>> {
        let key = (span.range.start, text.to_owned());
        if let Some(template) = self.parsed.borrow().get(&key) {
            return Ok(template.clone());
        }
        let template = Rc::new(Template::parse(
            &sets::text_of(text, span),
            functions::library(),
        )?);
        self.parsed.borrow_mut().insert(key, template.clone());
        Ok(template)
    }
}

/// A key that is unknown, or whose value is no string, stays as it is written.
fn replace_keys(text: &str, source: &Source, parameters: &Map) -> Result<Text> {
    let template = Text::from(text).with_origins(source.origins().cloned().unwrap_or_default());
    let has_tag = |line: &str| {
        line.split_once(OPEN)
            .is_some_and(|(_, rest)| rest.contains(CLOSE))
    };
    if !text.split('\n').any(has_tag) {
        return Ok(template);
    }
    let mut out = TextBuilder::default();
    let mut done = 0;
    while let Some(start) = text[done..].find(OPEN).map(|at| done + at) {
        let inside = start + OPEN.len();
        let Some(length) = text[inside..].find(CLOSE) else {
            return Err("this `{{` is not closed").at(&source.span(start..inside));
        };
        let end = inside + length + CLOSE.len();
        let key = text[inside..inside + length].trim();
        match parameters.get(&key.into()) {
            Some(Value::Str(value)) if !key.is_empty() => {
                out.push_part(&template, done..start);
                let action = source.span(start..end).traced();
                let value = value.or_origin(base::Origin::computed(action.clone()));
                out.origins.append(
                    out.bytes.len(),
                    value.origins().clone().passed_through(&action),
                );
                out.bytes.extend_from_slice(&value);
                check_bytes(out.bytes.len())?;
            }
            _ => out.push_part(&template, done..end),
        }
        done = end;
    }
    out.push_part(&template, done..text.len());
    Ok(out.into())
}
