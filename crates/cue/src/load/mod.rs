//! Finds the files of packages, parses them, and binds the names that they leave free.

mod attributes;
mod folders;
mod module;

use base::{Budget, Diagnostic, Result, Secrecy, Source, bail, did_you_mean};
use foldhash::{HashMap, HashSet};

use crate::eval::{self, Vertex};
use crate::library::{self, PACKAGES, Package, predeclared};
use crate::store::{Pos, Store};
use crate::syntax::ast::{Binding, Expr, Node, Reference};
use crate::syntax::{File, Import, Parser};
use crate::{Files, data};
use module::Module;

/// The number of the hidden labels in what is exported, and in the output expression.
pub const MAIN: u32 = 0;

pub struct Loader<'a, 's> {
    pub store: &'s Store<'a>,
    pub budget: &'s Budget,
    files: &'s dyn Files,
    module: Option<Module>,
    /// By location and name. `None` while it is being loaded.
    imported: HashMap<(String, String), Option<&'a Vertex<'a>>>,
    last_package: u32,
}

/// A file whose header has been read.
pub struct Member<'a, 's> {
    pub parser: Parser<'a, 's>,
    pub folder: String,
    pub name: String,
}

impl<'a, 's> Loader<'a, 's> {
    pub fn new(store: &'s Store<'a>, budget: &'s Budget, files: &'s dyn Files) -> Result<Self> {
        let mut loader = Self {
            store,
            budget,
            files,
            module: None,
            imported: HashMap::default(),
            last_package: MAIN,
        };
        loader.module = loader.read_module()?;
        Ok(loader)
    }

    pub fn open(&self, source: &Source, folder: &str, package: u32) -> Result<Member<'a, 's>> {
        let parser = Parser::new(self.store, self.budget, source, package).read_header()?;
        Ok(Member {
            parser,
            folder: folder.to_owned(),
            name: source.name().to_owned(),
        })
    }

    /// Gives the struct of each file of one package.
    pub fn link(&mut self, members: Vec<Member<'a, 's>>) -> Result<Vec<&'a Expr<'a>>> {
        let _level = self.budget.enter()?;
        let (mut files, mut shared) = (Vec::new(), HashSet::default());
        for Member { parser, folder, .. } in members {
            self.check_experiments(&parser.header)?;
            let is_named = parser.header.package.is_some();
            let file = parser.file()?;
            shared.extend(file.fields.iter().copied().filter(|_| is_named));
            files.push((file, folder));
        }
        for (file, folder) in &files {
            self.bind_imports(file)?;
            for name in file.free.iter().filter(|name| name.binding.get().is_none()) {
                match predeclared(self.store, name.label.text, name.pos) {
                    _ if shared.contains(&name.label) => {
                        name.binding.set(Some(Binding::Field(name.label)))
                    }
                    Some(node) => self.bind(name, node),
                    None => return Err(self.unknown(name, shared.iter().map(|label| label.text))),
                }
            }
            for (attribute, name) in &file.embeds {
                self.bind(
                    name,
                    self.embed(attribute, folder)
                        .map_err(|error| self.locate(error, attribute.pos))?,
                );
            }
        }
        Ok(files.into_iter().map(|(file, _)| file.root).collect())
    }

    pub fn bind(&self, name: &Reference<'a>, node: Node<'a>) {
        name.binding
            .set(Some(Binding::Global(self.store.expr(node, name.pos))));
    }

    /// Outside a file, the standard library needs no import.
    pub fn bind_builtin(&mut self, name: &Reference<'a>) -> Result<()> {
        let node = match PACKAGES
            .iter()
            .find(|package| package.name() == name.label.text)
        {
            Some(package) => Node::Vertex(self.import(package.path)?),
            None => predeclared(self.store, name.label.text, name.pos)
                .ok_or_else(|| self.unknown(name, []))?,
        };
        self.bind(name, node);
        Ok(())
    }

    fn unknown(&self, name: &Reference, known: impl IntoIterator<Item = &'a str>) -> Diagnostic {
        let library = PACKAGES
            .iter()
            .find(|package| package.name() == name.label.text);
        let help = library.map(|package| format!("add `import \"{}\"`", package.path));
        let error = self
            .store
            .error(format!("nothing is called `{}`", name.label), name.pos);
        error.with_optional_help(help.or_else(|| did_you_mean(name.label.text, known)))
    }

    fn locate(&self, error: Diagnostic, pos: Pos) -> Diagnostic {
        self.store
            .span(pos)
            .into_iter()
            .fold(error, |error, span| error.called_from("needed by", span))
    }

    fn bind_imports(&mut self, file: &File<'a>) -> Result<()> {
        for Import { alias, path, pos } in &file.imports {
            let package = self
                .import(path)
                .map_err(|error| self.locate(error, *pos))?;
            let name = alias.unwrap_or(split_import(path).1);
            if file.fields.iter().any(|field| field.text == name) {
                return Err(self
                    .store
                    .error(format!("`{name}` names both this import and a field"), *pos));
            }
            let uses = file.free.iter().filter(|free| free.label.text == name);
            if uses
                .map(|free| self.bind(free, Node::Vertex(package)))
                .count()
                == 0
                && name != "_"
            {
                return Err(self
                    .store
                    .error(format!("`{path}` is imported and never used"), *pos));
            }
        }
        Ok(())
    }

    fn import(&mut self, path: &str) -> Result<&'a Vertex<'a>> {
        let (location, name) = split_import(path);
        let key = (location.to_owned(), name.to_owned());
        match self.imported.get(&key) {
            Some(Some(package)) => return Ok(package),
            Some(None) => bail!("the package `{path}` imports itself"),
            None if library::is_left_out(location) => {
                bail!("CUE's package `{location}` is not implemented")
            }
            None => self.imported.insert(key.clone(), None),
        };
        self.last_package += 1;
        let files = match PACKAGES.iter().find(|package| package.path == location) {
            Some(package) => self.library(package)?,
            None => self.link(self.imported_members(location, name, self.last_package)?)?,
        };
        let package = eval::package(self.store, &[], &files);
        self.imported.insert(key, Some(package));
        Ok(package)
    }

    fn library(&mut self, package: &'static Package) -> Result<Vec<&'a Expr<'a>>> {
        let (store, source) = (
            self.store,
            Source::new(package.path, package.declarations, Secrecy::Public),
        );
        let refused = |name| {
            (
                name,
                Node::Refused(store.text(&format!("`{}.{name}`", package.name()))),
            )
        };
        let functions = package
            .functions
            .iter()
            .map(|function| (function.name, Node::Function(function)));
        let fields = functions
            .chain(package.left_out().map(refused))
            .map(|(name, node)| (name, Pos::NONE, store.expr(node, Pos::NONE)));
        let mut files = self.link(vec![self.open(&source, "", self.last_package)?])?;
        files.push(store.expr(data::record(store, fields, Pos::NONE), Pos::NONE));
        Ok(files)
    }
}

/// The location without its major version, and the package's name.
fn split_import(path: &str) -> (&str, &str) {
    let (location, name) = path
        .split_once(':')
        .map_or((path, None), |(location, name)| (location, Some(name)));
    let location = location.split('@').next().unwrap_or(location);
    (
        location,
        name.or(location.rsplit('/').next()).unwrap_or(location),
    )
}
