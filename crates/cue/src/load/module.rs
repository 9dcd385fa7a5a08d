//! `cue.mod/module.cue`.

use base::{Diagnostic, Result};
use go::semver::Version;

use super::{Loader, MAIN};
use crate::data::Data;
use crate::eval::{self, Evaluator, Value};
use crate::value::Atom;

pub const VENDORED: [&str; 3] = ["cue.mod/gen", "cue.mod/pkg", "cue.mod/usr"];
const LANGUAGE: &str = "v0.16.1";

pub struct Module {
    path: String,
    /// Modules in a registry.
    dependencies: Vec<String>,
}

impl Loader<'_, '_> {
    pub(super) fn read_module(&mut self) -> Result<Option<Module>> {
        let Some(source) = self.files.read("cue.mod/module.cue")? else {
            return Ok(None);
        };
        let root = eval::package(
            self.store,
            &[],
            &self.link(vec![self.open(&source, "cue.mod", MAIN)?])?,
        );
        let evaluator = Evaluator::new(self.store, self.budget);
        let data = evaluator.finish(evaluator.export(Value::Vertex(root)))?;
        let error = |message: String| Diagnostic::new(message).at(source.span(0..0));
        let Some(Data::Atom(Atom::String(version))) = data
            .get("language")
            .and_then(|language| language.get("version"))
        else {
            let help = format!("add `language: version: \"{LANGUAGE}\"`");
            return Err(error(
                "the module does not say which version of the language it is in".into(),
            )
            .with_help(help));
        };
        if Version::parse(version)
            .zip(Version::parse(LANGUAGE))
            .is_none_or(|(wanted, ours)| wanted.compare(&ours).is_gt())
        {
            return Err(error(format!(
                "the module is in version {version} of the language, and {LANGUAGE} is the last known"
            )));
        }
        let unversioned = |path: &str| path.split('@').next().unwrap_or(path).to_owned();
        let path = if let Some(Data::Atom(Atom::String(path))) = data.get("module") {
            unversioned(path)
        } else {
            String::new()
        };
        let dependencies = if let Some(Data::Struct(all)) = data.get("deps") {
            &all[..]
        } else {
            &[]
        };
        Ok(Some(Module {
            path,
            dependencies: dependencies
                .iter()
                .map(|(path, _)| unversioned(path))
                .collect(),
        }))
    }
}

impl Module {
    /// The folder of one of the module's own packages.
    pub fn inside<'l>(&self, location: &'l str) -> Option<&'l str> {
        below(location, &self.path)
    }

    pub fn not_found(&self, location: &str, name: &str) -> Diagnostic {
        match self.dependencies.iter().find(|module| below(location, module).is_some()) {
            Some(module) => Diagnostic::new(format!("`{location}` is in the module `{module}`, which only a registry has"))
                .with_help(format!("copy the module's files to `cue.mod/pkg/{module}/`, and take it out of `deps`")),
            None => Diagnostic::new(format!("cannot find the package `{location}`")).with_note(format!(
                "no file in the module, or in its `cue.mod/gen`, `pkg` or `usr`, is at that path and has `package {name}`"
            )),
        }
    }
}

fn below<'l>(location: &'l str, module: &str) -> Option<&'l str> {
    location.strip_prefix(module).and_then(|rest| {
        if rest.is_empty() {
            Some(rest)
        } else {
            rest.strip_prefix('/')
        }
    })
}
