//! Writes the program for a YAML template's nodes.

use base::{At, Diagnostic, Result, Span};

use super::outline::Node;
use super::{Code, Dialect, Hook, text};
use crate::data::{Data, Item, Places, Shape};

/// `if/end` and the like, whose block is the next node.
const NODE_BLOCKS: [&str; 5] = ["if", "elif", "else", "for", "def"];

pub fn compile(nodes: &[Node], dialect: Dialect) -> Result<Code> {
    let mut compiler = Compiler {
        nodes,
        dialect,
        code: Code::default(),
    };
    siblings(nodes, 0, nodes.len()).try_for_each(|number| compiler.node(number, false))?;
    Ok(compiler.code)
}

fn siblings(nodes: &[Node], first: usize, end: usize) -> impl Iterator<Item = usize> {
    let within = move |number| Some(number).filter(|number| *number < end);
    std::iter::successors(within(first), move |number| within(nodes[*number].end))
}

struct Compiler<'a> {
    nodes: &'a [Node],
    dialect: Dialect,
    code: Code,
}

/// What a node's comments ask for, besides the code before it.
#[derive(Default)]
struct Directions {
    /// Names and arguments, and the whole comment.
    annotations: Vec<(String, Span, Span)>,
    value: Option<Span>,
    open_blocks: Vec<Span>,
}

fn tail(span: &Span, skipped: usize) -> Span {
    span.source
        .span((span.range.start + skipped).min(span.range.end)..span.range.end)
}

fn templated(data: &Data) -> Option<&[u8]> {
    let Data::Str(text) = data else { return None };
    text.windows(2)
        .any(|pair| pair == b"(@" || pair == b"@)")
        .then_some(text)
}

impl Compiler<'_> {
    fn node(&mut self, number: usize, mut has_text_templates: bool) -> Result<()> {
        let node = &self.nodes[number];
        let Directions {
            annotations,
            value,
            open_blocks,
        } = self.read_comments(node)?;
        for (name, arguments, span) in annotations {
            has_text_templates |= name == "yaml/text-templated-strings";
            let hook = Hook::Annotate {
                name: name.into(),
                span,
                is_on_document: node.parent == Shape::Documents,
            };
            self.code
                .hook_with_arguments(hook, arguments.bytes(), &arguments);
        }
        if let Some(key) = templated(&node.item.key).filter(|_| has_text_templates) {
            self.text(key, &node.span, Hook::TextIsKey)?;
        }
        let whole = self.constant(number, has_text_templates);
        let is_whole = whole.is_some();
        let item = whole.unwrap_or_else(|| node.item.clone());
        self.code.hook(
            Hook::Open {
                parent: node.parent,
                item,
                family: number..node.end,
            },
            &node.span,
        );
        if let Some(value) = value {
            self.code
                .hook_with_arguments(Hook::SetValue, value.bytes(), &value);
        } else if let Some(value) = templated(&node.item.value).filter(|_| has_text_templates) {
            self.text(value, &node.value_span, Hook::TextIsValue)?;
        } else if !is_whole {
            siblings(self.nodes, number + 1, node.end)
                .try_for_each(|inner| self.node(inner, has_text_templates))?;
        }
        for span in open_blocks.iter() {
            self.code.add("end\n", span);
        }
        Ok(())
    }

    /// The node with all that is inside it, if no code can change that. Most of a template is so.
    fn constant(&self, number: usize, has_text_templates: bool) -> Option<Item> {
        let is_fixed = |inner: &Node| {
            let has_text = || {
                templated(&inner.item.key)
                    .or(templated(&inner.item.value))
                    .is_some()
            };
            inner
                .comments
                .iter()
                .all(|(comment, _)| comment.bytes().starts_with(b"#!"))
                && !(has_text_templates && has_text())
        };
        self.nodes[number + 1..self.nodes[number].end]
            .iter()
            .all(is_fixed)
            .then(|| self.assemble(number))?
    }

    /// `None` if a key is repeated, which is an error only if the node is reached.
    fn assemble(&self, number: usize) -> Option<Item> {
        let node = &self.nodes[number];
        let Some(shape) = node.item.value.shape() else {
            return Some(node.item.clone());
        };
        let items: Vec<_> = siblings(self.nodes, number + 1, node.end)
            .map(|inner| self.assemble(inner))
            .collect::<Option<_>>()?;
        let mut places = Places::default();
        let repeats =
            |(index, item): (usize, &Item)| places.find(&items[..index], &item.key).is_some();
        let is_valid = shape != Shape::Map || !items.iter().enumerate().any(repeats);
        is_valid.then(|| Item {
            value: Data::many(shape, items),
            ..node.item.clone()
        })
    }

    fn text(&mut self, text: &[u8], span: &Span, finish: Hook) -> Result<()> {
        // Quotes and indentation shift the bytes, so each piece is looked for.
        let locate = |range: std::ops::Range<usize>| match memchr::memmem::find(
            span.bytes(),
            &text[range.clone()],
        ) {
            Some(at) => span
                .source
                .span(span.range.start + at..span.range.start + at + range.len()),
            None => span.clone(),
        };
        text::compile(&mut self.code, text, &locate)?;
        self.code.hook(finish, span);
        Ok(())
    }

    /// Writes the code that stands before the node.
    fn read_comments(&mut self, node: &Node) -> Result<Directions> {
        let mut directions = Directions::default();
        for (comment, is_beside) in &node.comments {
            let name = match comment.bytes() {
                [b'#', b'@', rest @ ..] => {
                    String::from_utf8_lossy(rest.split(|&byte| byte == b' ').next().unwrap_or(rest))
                }
                [b'#', b'!', ..] => continue,
                _ if self.dialect.ignores_unknown_comments => continue,
                _ => {
                    let error = Diagnostic::new(
                        "a template's comments must begin with `#!`, and its code with `#@`",
                    );
                    return Err(error
                        .at(comment.clone())
                        .with_help("`ignoreUnknownComments: true`, or with `--ytt` the flag `--ignore-unknown-comments`, allows other comments"));
                }
            };
            let content = tail(comment, name.len() + "#@ ".len());
            match &*name {
                "" | "template/value" if *is_beside || !name.is_empty() => {
                    if !node.item.value.is_null() {
                        return Err("this node has both a YAML value and a computed one")
                            .at(comment);
                    }
                    directions.value = Some(content);
                }
                "" | "template/code" => self.statement(&content, &mut directions.open_blocks)?,
                "comment" => {}
                _ => directions
                    .annotations
                    .push((name.into_owned(), content, comment.clone())),
            }
        }
        Ok(directions)
    }

    fn statement(&mut self, code: &Span, open_blocks: &mut Vec<Span>) -> Result<()> {
        if !open_blocks.is_empty() {
            return Err("expected a YAML node after `/end`, found more code").at(code);
        }
        let mut rest = code.clone();
        let words = code.bytes().trim_ascii_start();
        let opens = |keyword: &&str| {
            words
                .strip_prefix(keyword.as_bytes())
                .is_some_and(|after| after.starts_with(b"/end"))
        };
        if let Some(keyword) = NODE_BLOCKS.into_iter().find(opens) {
            self.code.add(keyword, code);
            rest = tail(
                code,
                code.bytes().len() - words.len() + keyword.len() + "/end".len(),
            );
            open_blocks.push(code.clone());
        }
        self.code.copy(rest.bytes(), &rest);
        self.code.add("\n", code);
        Ok(())
    }
}
