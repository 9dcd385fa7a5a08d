//! Dotted paths, such as `spec.containers.[name=web].args.0` and `metadata.labels.[example.com/team]`.

use base::{Result, Span};
use yaml::{Kind, Node, Style};

use super::embedded;
use crate::config::split_first;
use crate::node::{self, Edit};
use crate::select::Pattern;

pub fn or_name(path: &str) -> &str {
    if path.is_empty() {
        "metadata.name"
    } else {
        path
    }
}

pub fn split(path: &str) -> Vec<String> {
    let (mut steps, mut rest) = (
        Vec::<String>::new(),
        Some(path.strip_prefix('.').unwrap_or(path)),
    );
    while let Some((part, after)) = rest.map(|rest| split_first(rest, b'.')) {
        match steps
            .last_mut()
            .filter(|last| last.starts_with('[') && !last.ends_with(']'))
        {
            Some(open) if part.ends_with(']') && !open.contains('=') && !part.contains('=') => {
                *open = format!("{open}.{part}").trim_matches(['[', ']']).to_owned();
            }
            Some(open) => open.extend([".", &part]),
            None => steps.push(part.into_owned()),
        }
        rest = after;
    }
    steps
}

enum Step<'a> {
    Field(&'a str),
    Index(usize),
    /// `[name=web]`, or `[=web]` in a list of scalars.
    Where(&'a str, &'a str),
    Every,
}

impl<'a> Step<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        match text
            .strip_prefix('[')
            .and_then(|inner| inner.strip_suffix(']'))
        {
            Some(inner) => match inner.split_once('=') {
                Some((key, value)) => Ok(Self::Where(key, value)),
                None => Err(format!(
                    "`{text}` needs a `=`; only a key with a dot goes in brackets"
                )
                .into()),
            },
            None if text == "*" => Ok(Self::Every),
            None => Ok(text.parse().map_or(Self::Field(text), Self::Index)),
        }
    }
}

fn compared<'a>(item: &'a Node, key: &str) -> Option<&'a Node> {
    if key.is_empty() {
        Some(item)
    } else {
        item.field(key)
    }
}

/// Here `[name=web]` is the first item with just that name, and `-` the last item.
pub fn get<'a>(root: &'a Node, steps: &[String]) -> Option<&'a Node> {
    steps
        .iter()
        .map(|step| step.trim())
        .filter(|step| !step.is_empty())
        .try_fold(root, |node, step| match Step::parse(step).ok()? {
            Step::Field("-") => node.items()?.last(),
            Step::Field(name) => node.field(name),
            Step::Index(index) => node.items()?.get(index),
            Step::Where(key, value) => node
                .items()?
                .iter()
                .find(|it| compared(it, key).and_then(Node::text) == Some(value)),
            Step::Every => None,
        })
}

/// How a field was reached.
#[derive(Clone, Copy, PartialEq)]
pub enum Reached {
    Found,
    Created,
    /// Inside YAML or JSON that stands in a string.
    Embedded,
}

/// Edits each field on a path. Here `[name=web]` is every item in whose name that regular expression is found.
pub struct Editor<'a> {
    /// Whether to add what is missing, and the position to give it.
    pub creates: Option<&'a Span>,
    pub edit: &'a dyn Fn(&mut Node, Reached) -> Result<()>,
}

impl Editor<'_> {
    /// Gives the number of fields.
    pub fn run(&self, node: &mut Node, steps: &[String], reached: Reached) -> Result<usize> {
        let Some((step, rest)) = steps.split_first() else {
            return (self.edit)(node, reached).map(|()| 1);
        };
        node::check_steps(rest.len())?;
        let step = Step::parse(step)?;
        if reached == Reached::Created {
            node.kind = if let Step::Field(_) = step {
                Kind::Map(Vec::new())
            } else {
                Kind::List(Vec::new())
            };
        } else if node.is_null() {
            return Ok(0);
        } else if node.text().is_some() {
            return embedded::edit(node, |inner| self.run(inner, steps, Reached::Embedded));
        }
        let reached = if reached == Reached::Created {
            Reached::Found
        } else {
            reached
        };
        let blank = self.creates.map(|span| node::plain("", span));
        let chosen: Vec<usize> = match step {
            Step::Field(name) => {
                node.pairs_mut()?;
                return match (node.field_mut(name), blank) {
                    (Some(field), _) => self.run(field, rest, reached),
                    (None, Some(blank)) => {
                        self.run(node.field_or(name, || blank)?, rest, Reached::Created)
                    }
                    (None, None) => Ok(0),
                };
            }
            Step::Every => (0..node.items_mut()?.len()).collect(),
            Step::Index(index) => match (node.items_mut()?.len(), blank) {
                (count, _) if index < count => vec![index],
                (count, Some(blank)) if index == count => {
                    return self.run(push(node, blank)?, rest, Reached::Created);
                }
                (count, _) => return Err(format!("a list of {count} has no item {index}").into()),
            },
            Step::Where(key, value) => {
                let (pattern, items) = (Pattern::anywhere(value)?, node.items_mut()?);
                let fits = |at: &usize| {
                    compared(&items[*at], key).is_some_and(|it| pattern.is_match(&as_written(it)))
                };
                let chosen: Vec<_> = (0..items.len()).filter(fits).collect();
                if let Some(span) = self.creates.filter(|_| chosen.is_empty()) {
                    let mut item = node::plain(value, span);
                    if !key.is_empty() {
                        item = node::new(Kind::Map(vec![(node::string(key, span), item)]), span);
                    }
                    return self.run(push(node, item)?, rest, reached);
                }
                chosen
            }
        };
        let items = node.items_mut()?;
        chosen
            .into_iter()
            .map(|at| self.run(&mut items[at], rest, reached))
            .sum()
    }
}

fn push(list: &mut Node, item: Node) -> Result<&mut Node> {
    if let Kind::List(items) = &mut list.kind {
        items.push(item);
    }
    Ok(list.items_mut()?.last_mut().ok_or("expected a list")?)
}

/// The pattern sees the quotes too.
fn as_written(scalar: &Node) -> String {
    let quote = match scalar.style {
        Style::SingleQuoted => "'",
        Style::DoubleQuoted => "\"",
        _ => "",
    };
    [quote, scalar.text().unwrap_or_default(), quote].concat()
}
