//! Runs nodes: text, printing, conditions, loops and `template`.

use base::reads::Feed;
use base::{Diagnostic, Origin, Origins, Result, check_bytes};

use super::{Frame, Slot, locate, name_of};
use crate::syntax::ast::{Block, Expr, Invocation, Node};
use crate::{TextBuilder, Value};

#[derive(PartialEq)]
pub(super) enum Flow {
    Next,
    Break,
    Continue,
}

impl Frame<'_> {
    pub(super) fn run(
        &mut self,
        nodes: &[Node],
        dot: &Slot,
        out: &mut TextBuilder,
    ) -> Result<Flow> {
        let _level = self.machine.budget.enter()?;
        for node in nodes {
            let mut flow = Flow::Next;
            match node {
                Node::Text(range) => {
                    if self.machine.recording {
                        let own =
                            || Origins::whole(Origin::copied(self.source.span(range.clone())));
                        let origins = self
                            .source
                            .origins()
                            .map_or_else(own, |origins| origins.slice(range.clone()));
                        out.origins.append(out.bytes.len(), origins);
                    }
                    out.bytes
                        .extend_from_slice(&self.source.bytes()[range.clone()]);
                }
                Node::Action(pipeline) => {
                    let value = self.pipeline(pipeline, dot)?;
                    if pipeline.targets.is_empty() {
                        self.print(value, &pipeline.value, out)
                            .map_err(|error| self.blame(error, &pipeline.value))?;
                    }
                }
                Node::If(block) | Node::With(block) => {
                    let value = self.pipeline(&block.pipeline, dot)?;
                    flow = match (value.as_ref().is_some_and(Value::is_true), node) {
                        (true, Node::With(_)) => {
                            self.run_with(&block.then, &value, self.feeds.latest.clone(), out)?
                        }
                        (true, _) => self.run(&block.then, dot, out)?,
                        (false, _) if block.otherwise.is_empty() => Flow::Next,
                        (false, _) => self.run(&block.otherwise, dot, out)?,
                    };
                }
                Node::Range(block) => {
                    flow = self
                        .range(block, dot, out)
                        .map_err(|error| self.blame(error, &block.pipeline.value))?
                }
                Node::Template(invocation) => self.invoke(invocation, dot, out)?,
                Node::Break => flow = Flow::Break,
                Node::Continue => flow = Flow::Continue,
            }
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        check_bytes(out.bytes.len())?;
        Ok(Flow::Next)
    }

    /// With another dot.
    #[inline]
    fn run_with(
        &mut self,
        nodes: &[Node],
        dot: &Slot,
        feed: Feed,
        out: &mut TextBuilder,
    ) -> Result<Flow> {
        let outer = std::mem::replace(&mut self.feeds.dot, feed);
        let flow = self.run(nodes, dot, out);
        self.feeds.dot = outer;
        flow
    }

    #[cold]
    pub(super) fn blame(&self, error: Diagnostic, expr: &Expr) -> Diagnostic {
        error.at(locate(self.source, expr.range.clone()))
    }

    fn print(&self, value: Slot, expr: &Expr, out: &mut TextBuilder) -> Result<()> {
        if self.machine.recording {
            let action = locate(self.source, expr.range.clone());
            let mut origins = Origins::whole(Origin {
                feed: self.feeds.latest.clone(),
                ..Origin::computed(action.clone())
            });
            if let Some(Value::Str(text)) = &value {
                origins.append(0, text.origins().clone().passed_through(&action));
            }
            // Under `tpl`, the action itself is a part of some value.
            if let Some(own) = self.source.span(expr.range.clone()).origin() {
                origins = origins.fed_by(&own.feed);
            }
            out.origins.append(out.bytes.len(), origins);
        }
        match &value {
            None => out.bytes.extend_from_slice(b"<no value>"),
            Some(Value::Str(text)) => out.bytes.extend_from_slice(text),
            Some(Value::Object(object)) if let Some(text) = object.printed() => {
                out.bytes.extend(text.bytes())
            }
            Some(other) => crate::format::write_plain(&mut out.bytes, other)?,
        }
        Ok(check_bytes(out.bytes.len())?)
    }

    fn range(&mut self, block: &Block, dot: &Slot, out: &mut TextBuilder) -> Result<Flow> {
        let targets = &block.pipeline.targets[..];
        let indexed = |(index, item)| (Value::int(index as i64), item);
        let turns: Box<dyn Iterator<Item = (Value, Value)>> = match self
            .pipeline(&block.pipeline, dot)?
            .unwrap_or_default()
            .plain()?
        {
            Value::Nil => Box::new(std::iter::empty()),
            Value::List(list) => Box::new(
                (0..)
                    .map_while(move |index| list.items().get(index).cloned())
                    .enumerate()
                    .map(indexed),
            ),
            Value::Map(map) => Box::new(
                map.entries()
                    .into_iter()
                    .map(|(key, value)| (key.into(), value)),
            ),
            Value::Int(count, go_type) if targets.len() < 2 => {
                Box::new((0..count).map(move |number| (Value::Nil, Value::Int(number, go_type))))
            }
            other => {
                let subject = name_of(self.source, block.pipeline.value.range.clone());
                let help = matches!(other, Value::Float(_))
                    .then(|| "to count, write `range until (int …)`".to_owned());
                let message = format!(
                    "`range` needs a list or a map, but {subject} is {}",
                    other.describe()
                );
                return Err(Diagnostic::new(message).with_optional_help(help));
            }
        };
        let mut turns = turns.peekable();
        if turns.peek().is_none() {
            // In the `else`, Go lets `continue` through to an outer loop, but not `break`.
            let flow = self.run(&block.otherwise, dot, out)?;
            return Ok(if flow == Flow::Break {
                Flow::Next
            } else {
                flow
            });
        }
        let whole = self.feeds.latest.clone();
        for (key, item) in turns {
            let mut feed = Feed::default();
            if self.machine.recording {
                feed = key
                    .as_text()
                    .map_or(whole.clone(), |key| key.origins().feed());
                targets
                    .iter()
                    .flatten()
                    .for_each(|target| self.feeds.assign(*target, feed.clone()));
            }
            for (target, value) in targets.iter().rev().flatten().zip([&item, &key]) {
                self.variables[*target] = Some(value.clone());
            }
            if self.run_with(&block.then, &Some(item), feed, out)? == Flow::Break {
                break;
            }
        }
        Ok(Flow::Next)
    }

    fn invoke(&mut self, invocation: &Invocation, dot: &Slot, out: &mut TextBuilder) -> Result<()> {
        let (machine, source) = (self.machine, self.source);
        let span = || locate(source, invocation.range.clone());
        let body = machine
            .find(&invocation.name)
            .map_err(|error| error.at(span()))?;
        let argument = invocation
            .argument
            .as_ref()
            .map(|pipeline| self.pipeline(pipeline, dot))
            .transpose()?
            .flatten();
        let result = if machine.recording {
            let mut inner = TextBuilder::default();
            let feed = argument.as_ref().map(|_| self.feeds.latest.clone());
            let result = machine.run_body(&body, argument, feed.unwrap_or_default(), &mut inner);
            out.origins
                .append(out.bytes.len(), inner.origins.passed_through(&span()));
            out.bytes.append(&mut inner.bytes);
            result
        } else {
            machine.run_body(&body, argument, Feed::default(), out)
        };
        result.map_err(|error| {
            error.called_from(format!("in `{}`, called at", invocation.name), span())
        })
    }
}
