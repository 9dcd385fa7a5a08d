//! What `cue export --out yaml` does with its arguments.

use base::{At, Budget, Result, Secrecy, Source, Span, bail};
use bumpalo::Bump;

use crate::data::{self, Data, Dialect, Format};
use crate::eval::{self, Evaluator, Key, Value, Vertex};
use crate::load::{Loader, MAIN};
use crate::store::{Pos, Store};
use crate::syntax::Parser;
use crate::syntax::ast::{Expr, Node};

/// A folder tree. Paths count from its top, and may hold `.` and `..`.
pub trait Files {
    /// As it is.
    fn read_bytes(&self, path: &str) -> Result<Option<Source>>;

    /// In order, with their paths from `folder`. There are none if it is not a folder.
    fn list(&self, folder: &str, is_deep: bool) -> Result<Vec<String>>;

    /// As text.
    fn read(&self, path: &str) -> Result<Option<Source>> {
        self.read_bytes(path)?
            .map(|raw| Source::decode(raw.name(), raw.bytes().clone(), raw.secrecy()))
            .transpose()
    }
}

#[derive(Default)]
pub struct Request<'r> {
    /// Packages and files, each with the place that names it.
    pub paths: Vec<(&'r str, Option<Span>)>,
    /// Files that are not in the tree.
    pub values: Vec<(Source, Format)>,
    /// The labels under which data files go: CUE's `--path`.
    pub data_path: Option<Source>,
    pub expression: Option<Source>,
    /// A field's name, and YAML whose documents become the list in that field. With it, that field is
    /// the default expression, and each item of a list is written as a document.
    pub stream: Option<(&'static str, Source)>,
}

/// One YAML document for each package.
pub fn export(request: &Request, files: &dyn Files, budget: &Budget) -> Result<String> {
    let arena = Bump::new();
    let store = Store::new(&arena);
    let mut loader = Loader::new(&store, budget, files)?;
    let (mut packages, mut listed, mut values) = (Vec::new(), Vec::new(), Vec::new());
    for (path, span) in &request.paths {
        let mut add = || -> Result<()> {
            match (
                Format::of(path),
                Format::of(path)
                    .map(|_| files.read(path))
                    .transpose()?
                    .flatten(),
            ) {
                (None, _) => packages.extend(loader.packages(path)?),
                (Some(_), None) => bail!("there is no file `{path}`"),
                (Some(Format::Cue), Some(source)) => {
                    listed.push(loader.open(
                        &source,
                        path.rsplit_once('/').map_or(".", |(folder, _)| folder),
                        MAIN,
                    )?);
                }
                (Some(format), Some(source)) => values.push((source, format)),
            }
            Ok(())
        };
        match span {
            Some(span) => add().at(span)?,
            None => add()?,
        }
    }
    // A `for` shows the order of the files: data before CUE, and each by name.
    values.sort_by(|(a, _), (b, _)| a.name().cmp(b.name()));
    let mut shared = Vec::new();
    for (source, format) in values.iter().chain(&request.values) {
        if *format == Format::Cue {
            listed.push(loader.open(source, ".", MAIN)?);
            continue;
        }
        for document in loader.documents(source, *format)? {
            match (&request.data_path, document.node) {
                (Some(path), _) => shared.push(place(&mut loader, document, path)?),
                // A file without a document adds nothing to a package.
                (None, Node::Disjunction(_)) => {}
                (None, _) => shared.push(document),
            }
        }
    }
    // CUE looks at the whole package only if no file is named beside it.
    let checks_all = shared.is_empty() && listed.is_empty() || request.stream.is_some();
    let listed = loader.link(loader.listed(listed)?)?;
    let mut packages = packages
        .into_iter()
        .map(|members| loader.link(members))
        .collect::<Result<Vec<_>>>()?;
    if packages.is_empty() {
        packages.push(listed);
    } else {
        shared.splice(0..0, listed);
    }
    if let Some((field, text)) = &request.stream {
        let objects = data::from_yaml(&store, text, Dialect::Kubernetes)?;
        let list = store.expr(
            data::sequence(&store, objects.into_iter().map(Ok))?,
            Pos::NONE,
        );
        shared.push(store.expr(
            data::record(&store, [(*field, Pos::NONE, list)], Pos::NONE),
            Pos::NONE,
        ));
    }
    if packages.len() > 1 && !shared.is_empty() {
        bail!(
            "files and values can be merged into one package, but `paths` names {}",
            packages.len()
        );
    }
    let (evaluator, mut documents) = (Evaluator::new(&store, budget), Vec::new());
    for files in packages {
        let root = eval::package(&store, &shared, &files);
        match evaluate(&mut loader, &evaluator, root, request, checks_all)? {
            Data::List(items) if request.stream.is_some() => documents.extend(items),
            whole => documents.push(whole),
        }
    }
    Ok(documents
        .iter()
        .map(Data::to_yaml)
        .collect::<Result<Vec<_>>>()?
        .join("---\n"))
}

fn evaluate<'a>(
    loader: &mut Loader<'a, '_>,
    evaluator: &Evaluator<'a, '_>,
    root: &'a Vertex<'a>,
    request: &Request,
    checks_all: bool,
) -> Result<Data<'a>> {
    let store = loader.store;
    let stream = request
        .stream
        .as_ref()
        .map(|(field, _)| Source::new("the output expression", *field, Secrecy::Public));
    let Some(source) = request.expression.as_ref().or(stream.as_ref()) else {
        return evaluator.finish(evaluator.export(Value::Vertex(root)));
    };
    let (expr, free) = Parser::new(store, loader.budget, source, MAIN).lone_expression()?;
    for name in free {
        let is_field = evaluator
            .select(root, Key::Label(name.label), name.pos)
            .is_ok();
        if is_field || loader.bind_builtin(name).is_err() {
            loader.bind(
                name,
                Node::Select(store.expr(Node::Vertex(root), name.pos), name.label),
            );
        }
    }
    let checked = if checks_all {
        evaluator.verify(root)
    } else {
        Ok(())
    };
    let result = checked.and_then(|()| evaluator.vertex_of(expr, evaluator.outside(root)));
    evaluator.finish(result.and_then(|vertex| evaluator.export(Value::Vertex(vertex))))
}

/// Puts a document under labels, which may be computed from its own fields.
fn place<'a>(
    loader: &mut Loader<'a, '_>,
    document: &'a Expr<'a>,
    path: &Source,
) -> Result<&'a Expr<'a>> {
    const DOCUMENT: &str = "__document";
    let labels = String::from_utf8_lossy(path.bytes());
    let text = if labels.trim_end().ends_with(':') {
        format!("{labels} {DOCUMENT}")
    } else {
        format!("({labels}): {DOCUMENT}")
    };
    let file = loader
        .open(&Source::new(path.name(), text, path.secrecy()), ".", MAIN)?
        .parser
        .file()?;
    for name in &file.free {
        match document.node {
            whole if name.label.text == DOCUMENT => loader.bind(name, whole),
            Node::Struct(literal)
                if let Some(field) = literal.fields().find(|field| field.label == name.label) =>
            {
                loader.bind(name, field.value.node);
            }
            _ => loader
                .bind_builtin(name)
                .map_err(|error| error.with_help("a label ends with a colon, as in `values:`"))?,
        }
    }
    Ok(file.root)
}
