//! What an answer may show of values and of quoted lines.

use std::collections::HashSet;

use base::reads::Tag;
use base::{Secrecy, Span};
use diff::Path;
use k8s::Identity;
use serde::Serialize;
use serde_json::Value;
use stage::{Leaf, Mention};

use crate::Trace;

/// Knows the secrets of a run.
pub trait Mask {
    fn value(&self, text: &str) -> String;

    /// `line` is a whole line of its source.
    fn line(&self, line: &Span) -> String;
}

pub struct Veil<'a> {
    /// `None` shows everything.
    mask: Option<&'a dyn Mask>,
    /// The values that go into the data of a Secret.
    in_secrets: HashSet<Tag>,
    /// The text of all other objects.
    public: String,
}

/// A line of a file, or all of a file or a flag.
#[derive(Serialize)]
pub struct Place {
    pub file: String,
    pub line: Option<usize>,
}

#[derive(Serialize)]
pub struct Named {
    pub kind: String,
    pub namespace: String,
    pub name: String,
}

impl<'a> Veil<'a> {
    pub fn new(trace: &Trace, mask: Option<&'a dyn Mask>) -> Self {
        let mut veil = Self {
            mask,
            in_secrets: HashSet::new(),
            public: String::new(),
        };
        for version in mask.iter().flat_map(|_| trace.versions()) {
            if !version.object.id.is_secret() {
                veil.public += &version.object.content.to_string();
                continue;
            }
            for data in ["data", "stringData"]
                .into_iter()
                .filter_map(|name| version.whole().entry(name))
            {
                veil.in_secrets
                    .extend(data.origins().feed().tags().iter().cloned());
            }
        }
        veil
    }

    pub(crate) fn is_lifted(&self) -> bool {
        self.mask.is_none()
    }

    pub(crate) fn text(&self, text: &str) -> String {
        self.mask
            .map_or_else(|| text.into(), |mask| mask.value(text))
    }

    pub(crate) fn named(&self, id: &Identity) -> Named {
        Named {
            kind: id.kind.clone(),
            namespace: self.text(&id.namespace),
            name: self.text(&id.name),
        }
    }

    pub(crate) fn line(&self, span: &Span) -> String {
        let source = &span.source;
        let line =
            source.span(source.line_start(span.range.start)..source.line_end(span.range.start));
        self.mask
            .map_or_else(
                || String::from_utf8_lossy(line.bytes()).into(),
                |mask| mask.line(&line),
            )
            .trim()
            .into()
    }

    /// `value` is that of a leaf, or one that the leaf had earlier. `givers` are the mentions that it is made of.
    pub(crate) fn given(&self, value: &Value, leaf: Option<&Leaf>, givers: &[Mention]) -> Value {
        let mut shown = value.clone();
        let is_from_secret = givers
            .iter()
            .any(|mention| mention.span.clone().traced().source.secrecy() == Secrecy::Secret);
        if !self.is_lifted()
            && (is_from_secret || leaf.is_some_and(|leaf| self.is_only_in_secrets(leaf, value)))
        {
            diff::hide_all(&mut shown);
        }
        diff::hide_in(
            &mut shown,
            &Identity::default(),
            &Path::default(),
            &|text| self.text(text),
        );
        shown
    }

    /// A port or a name that other objects show too is no secret, and nor is a switch.
    fn is_only_in_secrets(&self, leaf: &Leaf, value: &Value) -> bool {
        self.in_secrets.contains(&leaf.tag)
            && !matches!(value, Value::Null | Value::Bool(_))
            && !self.public.contains(value.to_string().trim_matches('"'))
    }
}

impl Place {
    pub fn of(span: &Span) -> Self {
        let span = span.clone().traced();
        let file = span.source.name().to_owned();
        let is_whole = file.starts_with("--") || span.range == (0..0);
        Self {
            line: (!is_whole).then(|| span.line()),
            file,
        }
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

impl std::fmt::Display for Named {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&diff::show::title(&Identity::new(
            "",
            &self.kind,
            &self.namespace,
            &self.name,
        )))
    }
}
