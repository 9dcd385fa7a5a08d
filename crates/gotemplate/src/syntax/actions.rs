//! Parses text and actions: `if`, `range`, `define` and the rest.

use std::ops::Range;
use std::sync::Arc;

use base::Result;

use super::Parser;
use super::ast::{Block, Body, ExprKind, Invocation, Node};
use super::scope::Scope;
use crate::Text;

/// What ended a run of nodes. After `Else` the cursor is still inside the action.
enum Stop {
    EndOfFile,
    End(Range<usize>),
    Else(Range<usize>),
}

impl Parser<'_> {
    pub(super) fn file(&mut self) -> Result<Arc<Body>> {
        match self.nodes()? {
            (nodes, Stop::EndOfFile) => Ok(Arc::new(Body {
                source: self.source.clone(),
                nodes,
                slots: self.scope.slots,
            })),
            (_, Stop::End(at)) => Err(self.error("this `end` has no block to close", at)),
            (_, Stop::Else(at)) => {
                Err(self.error("this `else` is outside any `if`, `with` or `range`", at))
            }
        }
    }

    fn nodes(&mut self) -> Result<(Box<[Node]>, Stop)> {
        let first = self.nodes.len();
        let stop = self.push_nodes()?;
        Ok((self.nodes.drain(first..).collect(), stop))
    }

    fn push_nodes(&mut self) -> Result<Stop> {
        loop {
            let (text, opening) = self.scanner.text_run();
            if !text.is_empty() {
                self.nodes.push(Node::Text(text));
            }
            let Some(opening) = opening else {
                return Ok(Stop::EndOfFile);
            };
            if self.scanner.eat(b"/*") {
                self.comment(opening)?;
                continue;
            }
            self.scanner.skip_spaces();
            let start = self.scanner.at;
            let word = self.scanner.word();
            let keyword = start..self.scanner.at;
            let node = match if self.scanner.at_word_end() {
                word
            } else {
                b""
            } {
                b"end" => return self.close(opening).map(|()| Stop::End(keyword)),
                b"else" => return Ok(Stop::Else(keyword)),
                b"if" | b"with" | b"range" => self.nested(|parser| parser.block(keyword))?,
                b"define" if self.nesting > 0 => {
                    return Err(self.error("a `define` cannot stand inside a block", keyword));
                }
                b"define" => {
                    let name = self.template_name()?;
                    self.close(opening)?;
                    self.definition(name, keyword)?;
                    continue;
                }
                b"template" | b"block" => self.invocation(keyword, opening)?,
                b"break" | b"continue" if self.scope.loops == 0 => {
                    return Err(self.error(
                        format!("`{}` is outside any `range`", word.escape_ascii()),
                        keyword,
                    ));
                }
                b"break" | b"continue" => {
                    self.close(opening)?;
                    if word == b"break" {
                        Node::Break
                    } else {
                        Node::Continue
                    }
                }
                _ => {
                    self.scanner.at = start;
                    let pipeline = self.pipeline(1)?;
                    self.close(opening)?;
                    Node::Action(pipeline)
                }
            };
            self.nodes.push(node);
        }
    }

    fn comment(&mut self, opening: usize) -> Result<()> {
        let length = memchr::memmem::find(self.scanner.rest(), b"*/");
        self.scanner.at += length
            .ok_or_else(|| self.error("this comment is not closed", opening..self.scanner.at))?
            + 2;
        if self.scanner.eat_close() {
            return Ok(());
        }
        let error = self.error(
            "the action must end where its comment ends",
            self.scanner.here(),
        );
        Err(error.with_help(self.scanner.delimiters.respell("write `*/}}` or `*/ -}}`")))
    }

    fn close(&mut self, opening: usize) -> Result<()> {
        self.scanner.skip_spaces();
        if self.scanner.eat_close() {
            Ok(())
        } else if self.scanner.peek().is_none() {
            Err(self
                .error("this action is not closed", opening..opening + 2)
                .with_help(self.scanner.delimiters.respell("end it with `}}`")))
        } else {
            Err(self.unexpected())
        }
    }

    /// `else if` and `else with` are a block inside the `else`, and share the outer one's `end`.
    fn block(&mut self, keyword: Range<usize>) -> Result<Node> {
        let word = &self.scanner.text[keyword.clone()];
        let (outside, is_loop) = (self.scope.mark(), usize::from(word == b"range"));
        let pipeline = self.pipeline(1 + is_loop)?;
        self.close(keyword.start)?;
        let inside = self.scope.mark();
        self.scope.loops += is_loop;
        let (then, mut stop) = self.nodes()?;
        self.scope.loops -= is_loop;
        let mut otherwise: Box<[Node]> = Box::default();
        if let Stop::Else(at) = &stop {
            self.scope.end_branch(inside);
            self.scanner.skip_spaces();
            let start = self.scanner.at;
            if self.scanner.word() == word && is_loop == 0 {
                otherwise =
                    Box::new([self.nested(|parser| parser.block(start..parser.scanner.at))?]);
                stop = Stop::End(at.clone());
            } else {
                self.scanner.at = start;
                self.close(at.start)?;
                (otherwise, stop) = self.nodes()?;
            }
        }
        self.expect_end(stop, keyword)?;
        self.scope.end_block(outside);
        let block = Box::new(Block {
            pipeline,
            then,
            otherwise,
        });
        Ok(match word {
            b"if" => Node::If(block),
            b"with" => Node::With(block),
            _ => Node::Range(block),
        })
    }

    fn expect_end(&self, stop: Stop, keyword: Range<usize>) -> Result<()> {
        let word = self.scanner.text[keyword.clone()].escape_ascii();
        match stop {
            Stop::End(_) => Ok(()),
            Stop::Else(at) => Err(self.error(
                format!("expected the `end` of the `{word}`, found `else`"),
                at,
            )),
            Stop::EndOfFile => Err(self.error(format!("this `{word}` has no `end`"), keyword)),
        }
    }

    fn invocation(&mut self, keyword: Range<usize>, opening: usize) -> Result<Node> {
        let is_block = &self.scanner.text[keyword.clone()] == b"block";
        let name = self.template_name()?;
        let range = keyword.start..self.scanner.at;
        self.scanner.skip_spaces();
        let argument = (is_block || !self.scanner.at_close())
            .then(|| self.pipeline(1))
            .transpose()?;
        self.close(opening)?;
        if is_block {
            self.definition(name.clone(), keyword)?;
        }
        Ok(Node::Template(Box::new(Invocation {
            name,
            argument,
            range,
        })))
    }

    fn template_name(&mut self) -> Result<Text> {
        self.scanner.skip_spaces();
        if matches!(self.scanner.peek(), Some(b'"' | b'`'))
            && let ExprKind::Str(name) = self.quoted()?
        {
            return Ok(name);
        }
        let error = self.error("expected a template's name in quotes", self.scanner.here());
        Err(error.with_help("`include` takes a name that is computed"))
    }

    fn definition(&mut self, name: Text, keyword: Range<usize>) -> Result<()> {
        let outer = std::mem::replace(&mut self.scope, Scope::new());
        let (nodes, stop) = self.nested(Self::nodes)?;
        self.expect_end(stop, keyword.clone())?;
        let body = Body {
            source: self.source.clone(),
            nodes,
            slots: std::mem::replace(&mut self.scope, outer).slots,
        };
        if self
            .definitions
            .get(&name)
            .is_none_or(|earlier| earlier.is_blank())
        {
            self.definitions.insert(name, Arc::new(body));
        } else if !body.is_blank() {
            return Err(self.error(
                format!("the template `{name}` is defined twice in this file"),
                keyword,
            ));
        }
        Ok(())
    }
}
