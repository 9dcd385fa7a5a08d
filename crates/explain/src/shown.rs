//! How an answer shows values, places and names.

use std::collections::HashSet;

use base::reads::Tag;
use base::{Secrecy, Span};
use k8s::Identity;
use manifest::Path;
use redact::Redactor;
use serde::Serialize;
use serde_json::Value;
use stage::{Leaf, Mention};

use crate::Trace;

/// A redactor, with what one trace knows about the values that go into Secrets.
pub struct TraceRedactor<'a> {
    pub redactor: &'a Redactor,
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

impl<'a> TraceRedactor<'a> {
    pub fn new(trace: &Trace, redactor: &'a Redactor) -> Self {
        let mut this = Self {
            redactor,
            in_secrets: HashSet::new(),
            public: String::new(),
        };
        if redactor.shows_secrets() {
            return this;
        }
        for version in trace.versions() {
            if !version.object.id.is_secret() {
                this.public += &version.object.content.to_string();
                continue;
            }
            for name in ["data", "stringData"] {
                if let Some(data) = version.whole().entry(name) {
                    this.in_secrets
                        .extend(data.origins().feed().tags().iter().cloned());
                }
            }
        }
        this
    }

    /// The whole line in which `span` starts.
    pub fn line(&self, span: &Span) -> String {
        let source = &span.source;
        let range = source.line_start(span.range.start)..source.line_end(span.range.start);
        let (text, _) = self.redactor.quotation(&source.span(range.clone()), range);
        text.trim().into()
    }

    /// `value` is that of a leaf, or one that the leaf had earlier. `givers` are the mentions that it is made of.
    pub fn given(&self, value: &Value, leaf: Option<&Leaf>, givers: &[Mention]) -> Value {
        let mut shown = value.clone();
        if self.redactor.shows_secrets() {
            return shown;
        }
        let is_from_secret = givers
            .iter()
            .any(|mention| mention.span.clone().traced().source.secrecy() == Secrecy::Secret);
        if is_from_secret || leaf.is_some_and(|leaf| self.is_only_in_secrets(leaf, value)) {
            redact::mask_all(&mut shown);
        }
        self.redactor
            .value(&Identity::default(), &Path::default(), &mut shown);
        shown
    }

    /// A port or a name that other objects show too is no secret, and nor is a switch.
    fn is_only_in_secrets(&self, leaf: &Leaf, value: &Value) -> bool {
        self.in_secrets.contains(&leaf.tag)
            && !matches!(value, Value::Null | Value::Bool(_))
            && !self.public.contains(value.to_string().trim_matches('"'))
    }
}

impl Named {
    pub fn new(id: &Identity, redactor: &Redactor) -> Self {
        let Identity {
            kind,
            namespace,
            name,
            ..
        } = redactor.identity(id);
        Self {
            kind,
            namespace,
            name,
        }
    }
}

impl Place {
    pub fn of(span: &Span) -> Self {
        let span = span.clone().traced();
        let file = span.source.name().to_owned();
        let is_whole = span.source.is_flag() || span.range == (0..0);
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
