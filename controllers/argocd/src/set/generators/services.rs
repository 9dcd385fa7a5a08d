//! The generators that only a service or a live object can answer, and the files that stand in for them.

use std::path::PathBuf;
use std::str::FromStr;

use base::{Diagnostic, Result, Secrecy};
use engine::View;
use gotemplate::Map;
use k8s::Identity;
use yaml::Node;

use super::Generators;
use crate::set::parameters::{Parameters, Values};

pub const NAMES: [&str; 4] = [
    "pullRequest",
    "scmProvider",
    "plugin",
    "clusterDecisionResource",
];

/// One `--generator-parameters [SET=]FILE`.
#[derive(Clone)]
pub struct GivenParameters {
    /// `NAME` or `NAMESPACE/NAME`. Without one, the file is for every set.
    set: Option<String>,
    path: PathBuf,
}

/// A path with a `=` in its name is written `./a=b`.
impl FromStr for GivenParameters {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (set, path) = match text.split_once('=') {
            Some((set, path)) if !set.starts_with(['.', '/']) => (Some(set), path),
            _ => (None, text),
        };
        if path.is_empty() || set == Some("") {
            return Err("expected FILE or SET=FILE".into());
        }
        Ok(Self {
            set: set.map(Into::into),
            path: path.into(),
        })
    }
}

impl GivenParameters {
    fn names(&self, set: &Identity) -> bool {
        self.set.as_ref().is_some_and(|name| {
            *name == set.name || *name == format!("{}/{}", set.namespace, set.name)
        })
    }

    /// The file is a list of maps, or has such a list under the name of each generator.
    fn elements_for(&self, generator: &str, view: &View) -> Result<Option<Vec<Node>>> {
        let Some(root) = self.read(view)? else {
            return Ok(Some(Vec::new()));
        };
        if !root.is_map() {
            return yaml::from_node(&root).map(Some);
        } else if let Some((key, _)) = root
            .entries()?
            .iter()
            .find(|(key, _)| !NAMES.contains(&key.text().unwrap_or_default()))
        {
            let error = Diagnostic::new("this is not the name of a generator that needs a service")
                .at(key.span.clone());
            return Err(
                error.with_help("give a list, with one map of parameters for each Application")
            );
        }
        root.get(generator).map(yaml::from_node).transpose()
    }

    /// A revision that lacks the file has no parameters.
    fn read(&self, view: &View) -> Result<Option<Node>> {
        let disk = view.disk();
        if disk.is_new(&self.path) {
            return Ok(None);
        }
        Ok(yaml::parse_first(
            &disk.file(&self.path, Secrecy::Objects)?.text()?,
        )?)
    }
}

impl Generators<'_> {
    pub(super) fn service(&self, name: &str, fields: &Node) -> Result<Vec<Parameters>> {
        let templates = self.dialect.templates;
        let values: Values = fields
            .get("values")
            .map(yaml::from_node)
            .transpose()?
            .unwrap_or_default();
        let mut all = Vec::new();
        for element in self.given_elements(name)? {
            let parameters =
                Parameters::of_document(templates.map_of(&element)?, element.span, self.dialect)?;
            if name == "plugin" {
                let input = match fields
                    .get("input")
                    .and_then(|input| input.get("parameters"))
                {
                    Some(node) => templates.map_of(node)?,
                    None => Map::default(),
                };
                let input = Map::from_iter([("parameters", input.into())]);
                parameters
                    .map
                    .insert("generator", Map::from_iter([("input", input.into())]));
            }
            all.push(parameters.with_values(&values, self.dialect)?);
        }
        Ok(all)
    }

    /// A file for this very set goes before one for all, and a later one before an earlier.
    fn given_elements(&self, generator: &str) -> Result<Vec<Node>> {
        let files = self.argocd.options.generator_parameters.iter().rev();
        let own = files.clone().filter(|file| file.names(&self.set.id));
        for file in own.chain(files.filter(|file| file.set.is_none())) {
            if let Some(elements) = file.elements_for(generator, self.view)? {
                return Ok(elements);
            }
        }
        let error = Diagnostic::new(format!(
            "only a service knows the parameters of the generator `{generator}`"
        ));
        Err(error.with_help(format!(
            "list them in a file, and pass `--generator-parameters {}=FILE`",
            self.set.id.name
        )))
    }
}
