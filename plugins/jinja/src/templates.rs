//! Serves templates from the root, by their paths there, and words what goes wrong in them.

use std::collections::HashMap;
use std::error::Error as _;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use base::{At, Diagnostic, Result, Source, Span, locked};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, Error, ErrorKind, UndefinedBehavior};
use stage::{Entry, FileSet, RelPath};

pub const STREAM: &str = "-";
/// What one template may use: each step costs one, and so do 64 bytes of data. The engine cannot be cancelled.
const FUEL: u64 = 16_000_000;
const MAX_ELIFS: usize = 10_000;
const MAX_TAG_BYTES: usize = 100_000;

pub struct Templates {
    pub environment: Environment<'static>,
    loader: Arc<Loader>,
}

struct Loader {
    files: FileSet,
    /// The stage's `paths`.
    folders: Vec<String>,
    read: Mutex<HashMap<String, Result<Option<Source>>>>,
}

impl Templates {
    pub fn new(files: &FileSet, folders: Vec<String>) -> Self {
        let loader = Arc::new(Loader {
            files: files.clone(),
            folders,
            read: Mutex::default(),
        });
        let (mut environment, reader, finder) =
            (Environment::new(), loader.clone(), loader.clone());
        environment.set_loader(move |name| match reader.source(name) {
            Ok(source) => {
                Ok(source.map(|source| String::from_utf8_lossy(source.bytes()).into_owned()))
            }
            Err(_) => Err(Error::new(
                ErrorKind::InvalidOperation,
                "cannot read the template",
            )),
        });
        environment.set_path_join_callback(move |name, from| {
            finder.find(name, from).map_or(name.into(), Into::into)
        });
        let syntax = SyntaxConfig::builder().keep_trailing_newline(true).build();
        environment.set_syntax(syntax.unwrap_or_default());
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.set_auto_escape_callback(|_| AutoEscape::None);
        environment
            .set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        environment.set_debug(false);
        environment.set_fuel(Some(FUEL));
        crate::filters::add_to(&mut environment);
        Self {
            environment,
            loader,
        }
    }

    pub fn span(&self, name: &str, range: Range<usize>) -> Option<Span> {
        let source = self.loader.source(name).ok()??;
        (range.end <= source.bytes().len()).then(|| source.span(range))
    }

    /// An error in an included template comes wrapped in one for each `include`.
    pub fn explain(&self, error: &Error) -> Diagnostic {
        let span = error
            .name()
            .zip(error.range())
            .and_then(|(name, range)| self.span(name, range));
        let cause = match (
            error.source().and_then(|inner| inner.downcast_ref()),
            error.kind(),
            error.detail(),
        ) {
            (Some(inner), ..) => self.explain(inner),
            (_, ErrorKind::UndefinedError, _) => undefined(span.as_ref()),
            (_, ErrorKind::OutOfFuel, _) => {
                "the template takes too many steps, or makes too much text".into()
            }
            (_, kind, detail) => self
                .loader
                .failure()
                .unwrap_or_else(|| detail.map_or(kind.to_string().into(), Into::into)),
        };
        span.into_iter().fold(cause, |cause, span| {
            cause.called_from("included from", span)
        })
    }
}

impl Loader {
    fn source(&self, name: &str) -> Result<Option<Source>> {
        let read = || match name {
            STREAM => self.files.named_stream().and_then(check_tags).map(Some),
            _ => match self.files.root.entry(&RelPath::new(name)?)? {
                Some(Entry::File(file)) => check_tags(file.text()?.with_line_feeds()).map(Some),
                _ => Ok(None),
            },
        };
        locked(&self.read)
            .entry(name.into())
            .or_insert_with(read)
            .clone()
    }

    /// Why a file could not be read.
    fn failure(&self) -> Option<Diagnostic> {
        locked(&self.read)
            .values()
            .find_map(|read| read.clone().err())
    }

    /// Beside the including template, then in each folder of `paths`, then from the root.
    fn find(&self, name: &str, from: &str) -> Option<String> {
        let folders = [format!("{from}/..")]
            .into_iter()
            .chain(self.folders.iter().cloned());
        let paths = folders.filter_map(|folder| RelPath::new(&format!("{folder}/{name}")).ok());
        paths
            .map(|path| path.to_string())
            .find(|path| !matches!(self.source(path), Ok(None)))
    }
}

/// The engine limits how deep brackets nest, but a long chain of operators or of `elif` would overflow its stack.
fn check_tags(source: Source) -> Result<Source> {
    let text = String::from_utf8_lossy(source.bytes());
    if let Some((at, word)) = text.match_indices("elif").nth(MAX_ELIFS) {
        return Err(format!("a template may hold {MAX_ELIFS} of these"))
            .at(&source.span(at..at + word.len()));
    }
    for (opener, closer) in [("{{", "}}"), ("{%", "%}")] {
        let mut start = 0;
        while let Some(at) = text[start..].find(opener).map(|at| start + at) {
            let Some(length) = tag_length(&text.as_bytes()[at..], closer) else {
                break;
            };
            if length > MAX_TAG_BYTES {
                return Err(format!("this tag is longer than {MAX_TAG_BYTES} bytes"))
                    .at(&source.span(at..at + 2));
            }
            start = at + length;
        }
    }
    Ok(source.clone())
}

/// Up to the first closer outside strings and braces.
fn tag_length(tag: &[u8], closer: &str) -> Option<usize> {
    let (mut at, mut quote, mut braces) = (2, None, 0usize);
    loop {
        match (quote, *tag.get(at)?) {
            (None, _) if braces == 0 && tag[at..].starts_with(closer.as_bytes()) => {
                return Some(at);
            }
            (None, b'{') => braces += 1,
            (None, b'}') => braces = braces.saturating_sub(1),
            (None, mark @ (b'"' | b'\'')) => quote = Some(mark),
            (Some(_), b'\\') => at += 1,
            (Some(open), mark) if mark == open => quote = None,
            _ => {}
        }
        at += 1;
    }
}

/// The engine points at only the last steps of `a.b.c`, or at the filter that met the value.
fn undefined(span: Option<&Span>) -> Diagnostic {
    let dotted = span.and_then(|Span { source, range }| {
        let in_path = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.".contains(byte);
        let path = source.bytes()[..range.end]
            .rsplit(|byte| !in_path(byte))
            .next()?;
        let is_filter = source.bytes()[..range.end - path.len()]
            .trim_ascii_end()
            .ends_with(b"|");
        (path.len() >= range.len() && !is_filter)
            .then(|| format!("`{}`", String::from_utf8_lossy(path)))
    });
    Diagnostic::new(format!(
        "{} is not defined",
        dotted.as_deref().unwrap_or("a value here")
    ))
    .with_help(
        "the variables are `values` and `app`; `| default(…)` and `is defined` allow an absent one",
    )
}
