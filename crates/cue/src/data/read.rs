//! Data files as expressions, which keep their positions.

use base::{Budget, Diagnostic, Result, Source};
use yaml::{Kind, Preset, Scalar, Style};

use crate::store::{Pos, Store};
use crate::syntax::Parser;
use crate::syntax::ast::{
    Alternative, Decl, Expr, Field, Item, ListLiteral, Node, Presence, Struct,
};
use crate::value::{Atom, Kinds, number};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Cue,
    Yaml,
    Json,
    Toml,
}

impl Format {
    /// By the extension.
    pub fn of(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1 {
            "cue" => Self::Cue,
            "yaml" | "yml" => Self::Yaml,
            "json" | "jsonl" | "ndjson" => Self::Json,
            "toml" => Self::Toml,
            _ => return None,
        })
    }
}

/// Whose rules give YAML's scalars their types.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Cue,
    Kubernetes,
}

impl Dialect {
    fn preset(self) -> &'static Preset {
        match self {
            Self::Cue => &Preset::CUE,
            Self::Kubernetes => &Preset::KUBERNETES,
        }
    }
}

/// A struct of regular fields, each with the position of its label.
pub fn record<'a>(
    store: &Store<'a>,
    fields: impl IntoIterator<Item = (&'a str, Pos, &'a Expr<'a>)>,
    pos: Pos,
) -> Node<'a> {
    let field = |(name, pos, value)| {
        Decl::Field(Field {
            label: store.label(name),
            presence: Presence::Member,
            value,
            pos,
        })
    };
    let decls: Vec<_> = fields.into_iter().map(field).collect();
    Node::Struct(store.keep(Struct::new(store.keep_all(&decls), pos)))
}

pub fn sequence<'a>(
    store: &Store<'a>,
    items: impl Iterator<Item = Result<&'a Expr<'a>>>,
) -> Result<Node<'a>> {
    let items = items
        .map(|item| item.map(Item::Value))
        .collect::<Result<Vec<_>>>()?;
    Ok(Node::List(store.keep(ListLiteral {
        items: store.keep_all(&items),
        rest: None,
    })))
}

/// One expression for each document that is not empty.
pub fn from_yaml<'a>(
    store: &Store<'a>,
    source: &Source,
    dialect: Dialect,
) -> Result<Vec<&'a Expr<'a>>> {
    let (file, documents) = (store.register(source), yaml::parse(source)?);
    let roots = documents.iter().map(|document| &document.root);
    let written = roots.filter(|root| root.text() != Some("") || root.style != Style::Plain);
    written
        .map(|root| yaml_node(store, root, file, dialect))
        .collect()
}

/// The same, but an empty document is `null`, and so is a text without any.
pub fn from_yaml_with_empty<'a>(store: &Store<'a>, source: &Source) -> Result<Vec<&'a Expr<'a>>> {
    let (file, documents) = (store.register(source), yaml::parse(source)?);
    if documents.is_empty() {
        return Ok(vec![store.expr(Node::Atom(Atom::Null), Pos::NONE)]);
    }
    documents
        .iter()
        .map(|document| yaml_node(store, &document.root, file, Dialect::Cue))
        .collect()
}

/// For a data file. An empty document is `null`, but a file without any is `*null | _`, which fits everything.
pub fn from_yaml_file<'a>(store: &Store<'a>, source: &Source) -> Result<Vec<&'a Expr<'a>>> {
    let documents = from_yaml_with_empty(store, source)?;
    let [null @ Expr { pos: Pos::NONE, .. }] = documents[..] else {
        return Ok(documents);
    };
    let any = store.expr(Node::Type(Kinds::ALL), Pos::NONE);
    let alternatives =
        [(null, true), (any, false)].map(|(expr, is_default)| Alternative { expr, is_default });
    Ok(vec![store.expr(
        Node::Disjunction(store.keep_all(&alternatives)),
        Pos::NONE,
    )])
}

fn yaml_node<'a>(
    store: &Store<'a>,
    node: &yaml::Node,
    file: u32,
    dialect: Dialect,
) -> Result<&'a Expr<'a>> {
    let pos_of = |node: &yaml::Node| Pos {
        file,
        start: node.span.range.start as u32,
        end: node.span.range.end as u32,
    };
    let converted = match &node.resolved().kind {
        Kind::List(items) => sequence(
            store,
            items
                .iter()
                .map(|item| yaml_node(store, item, file, dialect)),
        )?,
        Kind::Map(written) => {
            // Repeated keys are unified, but a key replaces one that `<<` brought in.
            let merges = written.iter().any(|(key, _)| key.text() == Some("<<"));
            let mut fields: Vec<(&str, Pos, &Expr)> = Vec::new();
            for (key, value) in node.entries()? {
                let name = yaml_label(store, key.resolved(), dialect)?;
                let field = (name, pos_of(key), yaml_node(store, value, file, dialect)?);
                match fields
                    .iter_mut()
                    .take_while(|_| merges)
                    .find(|known| known.0 == name)
                {
                    Some(known) => *known = field,
                    None => fields.push(field),
                }
            }
            record(store, fields, pos_of(node))
        }
        _ => Node::Atom(yaml_scalar(store, node.resolved(), dialect)?),
    };
    Ok(store.expr(converted, pos_of(node)))
}

fn yaml_label<'a>(store: &Store<'a>, key: &yaml::Node, dialect: Dialect) -> Result<&'a str> {
    let text = key.text().unwrap_or_default();
    // CUE keeps a number's spelling, but for its own way of writing an octal.
    Ok(match (dialect, key.scalar(dialect.preset())?) {
        (_, Some(Scalar::Null)) => "null",
        (Dialect::Cue, Some(Scalar::Int(_))) if is_zero_padded(text) => {
            store.text(&text.replacen('0', "0o", 1))
        }
        (Dialect::Cue, Some(Scalar::Int(_) | Scalar::Float(_))) => store.text(text),
        _ => store.text(&key.key(dialect.preset())?),
    })
}

fn is_zero_padded(number: &str) -> bool {
    let rest = number.trim_start_matches(['+', '-']).strip_prefix('0');
    rest.is_some_and(|rest| {
        !rest.is_empty()
            && rest
                .bytes()
                .all(|byte| byte.is_ascii_digit() || byte == b'_')
    })
}

fn yaml_scalar<'a>(store: &Store<'a>, node: &yaml::Node, dialect: Dialect) -> Result<Atom<'a>> {
    let text = node.text().unwrap_or_default();
    let invalid =
        |what| Diagnostic::new(format!("CUE has no value for this {what}")).at(node.span.clone());
    if node.tag.as_deref() == Some("!!binary") {
        let bytes = go::encoding::decode_base64(text.as_bytes()).map_err(|_| invalid("base64"))?;
        return Ok(Atom::Bytes(store.keep_all(&bytes)));
    }
    if dialect == Dialect::Cue
        && node
            .tag
            .as_deref()
            .is_some_and(|tag| tag != "!" && !tag.starts_with("!!"))
    {
        return Err(invalid("tag"));
    }
    Ok(match node.scalar(dialect.preset())? {
        None | Some(Scalar::Null) => Atom::Null,
        Some(Scalar::Bool(truth)) => Atom::Bool(truth),
        Some(Scalar::Int(whole)) => number::from_integer(store, &whole.into()),
        Some(Scalar::Str(text)) => Atom::String(store.text(&text)),
        // What starts with a zero and is no octal, such as an account's number.
        Some(Scalar::Float(_))
            if dialect == Dialect::Cue && node.tag.is_none() && is_zero_padded(text) =>
        {
            Atom::String(store.text(text))
        }
        Some(Scalar::Float(_)) => match text.trim_start_matches('+').replace('_', "") {
            digits if let (Ok(whole), None) = (digits.parse(), &node.tag) => {
                number::from_integer(store, &whole)
            }
            digits => number::float(store.text(&digits)).ok_or_else(|| invalid("number"))?,
        },
    })
}

/// One expression for each value in the text. Once JSON is known to be valid, it is CUE.
pub fn from_json<'a>(
    store: &Store<'a>,
    budget: &Budget,
    source: &Source,
) -> Result<Vec<&'a Expr<'a>>> {
    let mut values =
        serde_json::Deserializer::from_slice(source.bytes()).into_iter::<serde::de::IgnoredAny>();
    if let Some(error) = values.find_map(Result::err) {
        return Err(yaml::invalid_json(source, &error));
    }
    Parser::new(store, budget, source, 0).values()
}

pub fn from_toml<'a>(store: &Store<'a>, source: &Source) -> Result<&'a Expr<'a>> {
    let text = String::from_utf8_lossy(source.bytes());
    let table = toml::de::DeTable::parse(&text).map_err(|error| {
        Diagnostic::new(format!("invalid TOML: {}", error.message()))
            .at(source.span(error.span().unwrap_or(0..0)))
    })?;
    let root = toml::Spanned::new(table.span(), toml::de::DeValue::Table(table.into_inner()));
    toml_value(store, &root, store.register(source))
}

fn toml_value<'a>(
    store: &Store<'a>,
    value: &toml::Spanned<toml::de::DeValue>,
    file: u32,
) -> Result<&'a Expr<'a>> {
    use toml::de::DeValue;
    let pos_of = |range: std::ops::Range<usize>| Pos {
        file,
        start: range.start as u32,
        end: range.end as u32,
    };
    let pos = pos_of(value.span());
    let number = |atom: Option<Atom<'a>>| {
        atom.ok_or_else(|| store.error("CUE has no value for this number", pos))
    };
    let node = match value.get_ref() {
        DeValue::String(text) => Node::Atom(Atom::String(store.text(text))),
        DeValue::Datetime(time) => Node::Atom(Atom::String(store.text(&time.to_string()))),
        DeValue::Boolean(truth) => Node::Atom(Atom::Bool(*truth)),
        DeValue::Integer(whole) => Node::Atom(number(
            i64::from_str_radix(whole.as_str(), whole.radix())
                .ok()
                .map(Atom::Int),
        )?),
        DeValue::Float(float) => Node::Atom(number(number::float(store.text(float.as_str())))?),
        DeValue::Array(items) => sequence(
            store,
            items.iter().map(|item| toml_value(store, item, file)),
        )?,
        DeValue::Table(table) => {
            let fields = table.iter().map(|(key, value)| {
                Ok((
                    store.text(key.get_ref()),
                    pos_of(key.span()),
                    toml_value(store, value, file)?,
                ))
            });
            let mut fields = fields.collect::<Result<Vec<_>>>()?;
            fields.sort_by_key(|(_, pos, _)| pos.start);
            record(store, fields, pos)
        }
    };
    Ok(store.expr(node, pos))
}
