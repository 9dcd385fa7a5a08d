//! Runs one file, and answers its `load`s.

use std::cell::RefCell;
use std::rc::Rc;

use base::{Diagnostic, Result, bail, did_you_mean};
use starlark::{Args, Exports, Host, Thread, Value};

use crate::data::{Data, Fragment, Item};
use crate::files::{Input, PRIVATE};
use crate::modules::{Module, STANDARD};
use crate::template::{Builder, Compiled, Dialect};
use crate::values::Layers;

/// What all files of one evaluation share.
pub struct Scope {
    pub inputs: Rc<[Input]>,
    pub dialect: Dialect,
    pub validates: bool,
    pub values: Data,
    pub for_libraries: Layers,
}

#[derive(Clone)]
struct Place {
    scope: Rc<Scope>,
    /// What a path that begins with a slash counts from.
    root: String,
    folder: String,
}

struct Running {
    place: Place,
    compiled: Rc<Compiled>,
    /// The file's own, then one for each call under way.
    builders: Rc<RefCell<Vec<Builder>>>,
    /// The paths of this file and of those that are loading it.
    chain: Vec<String>,
}

/// A file's documents and its globals.
pub fn evaluate(
    thread: &Thread,
    scope: &Rc<Scope>,
    root: &str,
    file: &Input,
) -> Result<(Vec<Item>, Exports)> {
    run(
        thread,
        Place {
            scope: scope.clone(),
            root: root.into(),
            folder: file.folder().into(),
        },
        file,
        &[],
    )
}

fn run(
    thread: &Thread,
    place: Place,
    file: &Input,
    loaders: &[String],
) -> Result<(Vec<Item>, Exports)> {
    let compiled = file.compiled(place.scope.dialect)?;
    let template = match &*compiled {
        Compiled::Plain(documents) => return Ok((documents.clone(), Exports::new())),
        Compiled::Template(template) => template,
    };
    let chain = [loaders, std::slice::from_ref(&file.path)].concat();
    if loaders.contains(&file.path) {
        bail!(
            "the files load each other in a cycle: {}",
            chain.join(" → ")
        );
    }
    let running = Rc::new(Running {
        place,
        compiled: compiled.clone(),
        builders: Rc::default(),
        chain,
    });
    running.enter();
    let exports = thread.run(&template.program, running.clone())?;
    Ok((running.finish()?.items().to_vec(), exports))
}

impl Running {
    fn finish(&self) -> Result<Data> {
        self.builders
            .borrow_mut()
            .pop()
            .map_or(Ok(Data::Null), Builder::finish)
    }

    fn standard_module(&self, name: &str) -> Result<Module> {
        let (place, builders) = (self.place.clone(), self.builders.clone());
        Ok(match name {
            "data" => place.data_module(),
            "version" => crate::modules::version(place.scope.dialect.ignores_required_version),
            "library" => crate::private::module(place.scope, place.folder),
            "template" => Module::new("template").with_unary("replace", move |new| {
                builders
                    .borrow_mut()
                    .last_mut()
                    .ok_or("there is no YAML node here")?
                    .replace(Data::from_value(new)?)
            }),
            _ => STANDARD
                .iter()
                .find(|(known, _)| *known == name)
                .map(|(_, make)| make())
                .ok_or_else(|| {
                    let help = did_you_mean(
                        name,
                        STANDARD
                            .iter()
                            .map(|(known, _)| *known)
                            .chain(["data", "library", "template", "version"]),
                    );
                    Diagnostic::new(format!("there is no module `@ytt:{name}`"))
                        .with_optional_help(help)
                })?,
        })
    }
}

impl Host for Running {
    fn load(&self, thread: &Thread, module: &str) -> Result<Exports> {
        if let Some(name) = module.strip_prefix("@ytt:") {
            return self.standard_module(name).map(Module::into_exports);
        }
        let (place, file) = self.place.find(module)?;
        if !file.is_module() {
            let error = Diagnostic::new(format!("`{module}` cannot be loaded"));
            return Err(error.with_help(
                "`load` takes files that end in .star, .lib.yml, .lib.yaml or .lib.txt",
            ));
        }
        let _level = thread.budget.enter()?;
        Ok(run(thread, place, file, &self.chain)?.1)
    }

    fn hook(&self, id: usize, args: Args) -> Result<()> {
        match (&*self.compiled, self.builders.borrow_mut().last_mut()) {
            (Compiled::Template(template), Some(builder)) => builder.hook(template, id, args),
            _ => bail!("there is no template here"),
        }
    }

    fn enter(&self) {
        self.builders
            .borrow_mut()
            .push(Builder::new(self.place.scope.dialect.overrides_keys));
    }

    fn leave(&self) -> Result<Value> {
        Ok(match self.finish()? {
            Data::Null => Value::object(Fragment::new(Data::Null)),
            built => built.to_fragment(),
        })
    }
}

impl Scope {
    /// The root of a library in the `_ytt_lib` of `folder`.
    pub fn private_library(&self, folder: &str, name: &str) -> Result<String> {
        let root = format!("{folder}{PRIVATE}{name}/");
        if !self
            .inputs
            .iter()
            .any(|input| input.path.starts_with(&root))
        {
            bail!("there is no library `{name}`: no input lies in `{root}`");
        }
        Ok(root)
    }
}

impl Place {
    /// The folder that a path counts from, and the rest of it.
    fn split<'a>(&'a self, path: &'a str) -> (&'a str, &'a str) {
        path.strip_prefix('/')
            .map_or((&self.folder, path), |rest| (&self.root, rest))
    }

    /// `file`, `/file` or `@library:file`.
    fn find(&self, path: &str) -> Result<(Self, &Input)> {
        let (root, folder, rest);
        if let Some(reference) = path.strip_prefix('@') {
            let (library, inner) = reference
                .split_once(':')
                .ok_or("expected `@library:file`")?;
            root = self.scope.private_library(&self.folder, library)?;
            (folder, rest) = (root.as_str(), inner.trim_start_matches('/'));
        } else {
            (root, (folder, rest)) = (self.root.clone(), self.split(path));
        }
        let file = self.file(folder, rest, path)?;
        Ok((
            Self {
                scope: self.scope.clone(),
                root: root.clone(),
                folder: file.folder().into(),
            },
            file,
        ))
    }

    /// `path` is how the template wrote it.
    fn file(&self, folder: &str, rest: &str, path: &str) -> Result<&Input> {
        let visible = || {
            self.scope
                .inputs
                .iter()
                .filter_map(|input| Some((input.path_from(folder)?, input)))
        };
        let (_, file) = visible().find(|(known, _)| *known == rest).ok_or_else(|| {
            let upwards = rest.starts_with('.').then(|| {
                "a path cannot hold `.` or `..`; one that begins with `/` counts from the top"
                    .into()
            });
            let help = upwards.or_else(|| did_you_mean(rest, visible().map(|(known, _)| known)));
            Diagnostic::new(format!("there is no file `{path}` among the inputs"))
                .with_optional_help(help)
        })?;
        Ok(file)
    }

    fn data_module(self) -> Module {
        let (reader, module) = (
            self.clone(),
            Module::new("data").with_value("values", self.scope.values.to_struct()),
        );
        module
            .with_unary("read", move |path| {
                let path = path.as_text()?;
                let (folder, rest) = reader.split(&path);
                reader.file(folder, rest, &path)?.bytes()
            })
            .with_positional("list", move |_, args| {
                let ([], [path]) = args.split()?;
                let path =
                    path.map_or(Ok(String::new()), |path| path.as_text().map(String::from))?;
                let ((folder, inner), slash) = (
                    self.split(&path),
                    if path.starts_with('/') { "/" } else { "" },
                );
                let folder = if inner.is_empty() {
                    folder.into()
                } else {
                    format!("{folder}{}/", inner.trim_end_matches('/'))
                };
                let paths: Vec<_> = self
                    .scope
                    .inputs
                    .iter()
                    .filter_map(|input| input.path_from(&folder))
                    .collect();
                if paths.is_empty() && !inner.is_empty() {
                    bail!("there is no folder `{path}` among the inputs");
                }
                let listed = files_first(&paths, 0)
                    .into_iter()
                    .map(|known| format!("{slash}{known}"));
                Ok(Value::list(listed))
            })
    }
}

/// A folder's own files, then those of each subfolder. All paths share their first `depth` bytes.
fn files_first<'a>(paths: &[&'a str], depth: usize) -> Vec<&'a str> {
    let subfolder = |path: &'a str| path[depth..].find('/').map(|slash| &path[..=depth + slash]);
    let (mut listed, mut rest): (Vec<&str>, Vec<&str>) =
        paths.iter().partition(|path| subfolder(path).is_none());
    while let Some(folder) = rest.first().and_then(|path| subfolder(path)) {
        let inside: Vec<_> = rest
            .extract_if(.., |path| path.starts_with(folder))
            .collect();
        listed.extend(files_first(&inside, folder.len()));
    }
    listed
}
