//! The generators, each of which gives sets of parameters.

mod clusters;
mod combined;
mod git;
mod list;
mod services;

use std::cell::OnceCell;
use std::rc::Rc;

use base::{At, Diagnostic, Result, did_you_mean};
use engine::View;
use gotemplate::Map;
use k8s::{Object, Selector, SelectorFields};
use yaml::{Node, edit};

use super::dialect::Dialect;
use super::parameters::{Parameters, flattened};
use crate::ArgoCd;
use crate::settings::Settings;
pub use services::GivenParameters;

const OWN: [&str; 5] = ["list", "clusters", "git", "matrix", "merge"];
const SELECTOR: &str = "selector";

pub struct Generators<'a> {
    set: &'a Object,
    dialect: &'a Dialect<'a>,
    argocd: &'a ArgoCd,
    view: &'a View,
    settings: Settings,
    /// A matrix runs its second generator again for each set of its first, so these are kept.
    repositories: git::Repositories,
    clusters: OnceCell<Rc<[clusters::Registered]>>,
}

/// What one generator gives.
pub struct Generated {
    pub parameters: Vec<Parameters>,
    pub template: Option<Node>,
}

impl<'a> Generators<'a> {
    pub fn new(
        set: &'a Object,
        dialect: &'a Dialect<'a>,
        argocd: &'a ArgoCd,
        view: &'a View,
    ) -> Result<Self> {
        let settings = Settings::of(set, &argocd.options, view)?;
        Ok(Self {
            set,
            dialect,
            argocd,
            view,
            settings,
            repositories: Default::default(),
            clusters: OnceCell::new(),
        })
    }

    /// An entry of `generators`, which nearly always holds one.
    pub fn run(&self, entry: &Node) -> Result<Vec<Generated>> {
        self.run_entry(entry, &Map::default(), 0)
    }

    /// `outer` are the parameters of a matrix's first generator, and `depth` counts the generators around this one.
    fn run_entry(&self, entry: &Node, outer: &Map, depth: usize) -> Result<Vec<Generated>> {
        let selector = match entry.get(SELECTOR) {
            Some(fields) => Selector::of_fields(self.view.read::<SelectorFields>(fields)?)?,
            None => Selector::default(),
        };
        let mut all = Vec::new();
        for (key, fields) in entry.entries()? {
            if key.text() == Some(SELECTOR) || fields.is_null() {
                continue;
            }
            let filled = self.filled(fields, outer)?;
            let mut parameters = Vec::new();
            for candidate in self.generate(key, &filled, depth).at(&key.span)? {
                if is_selected(&candidate, &selector).at(&key.span)? {
                    parameters.push(candidate);
                }
            }
            let template = fields
                .get("template")
                .filter(|template| !template.is_null())
                .cloned();
            all.push(Generated {
                parameters,
                template,
            });
        }
        if all.is_empty() {
            let error = Diagnostic::new("this names no generator").at(entry.span.clone());
            return Err(error.with_help("one without fields is written as in `clusters: {}`"));
        }
        Ok(all)
    }

    fn generate(&self, key: &Node, fields: &Node, depth: usize) -> Result<Vec<Parameters>> {
        match key.text().unwrap_or_default() {
            "list" => self.list(fields),
            "clusters" => self.clusters(fields),
            "git" => self.git(fields),
            "matrix" | "merge" if depth > 1 => {
                Err("`matrix` and `merge` nest only one level deep".into())
            }
            "matrix" => self.matrix(fields, depth),
            "merge" => self.merge(fields, depth),
            name if services::NAMES.contains(&name) => self.service(name, fields),
            name => {
                let known = || OWN.into_iter().chain(services::NAMES);
                let help = did_you_mean(name, known().chain([SELECTOR])).unwrap_or_else(|| {
                    format!("the generators are: {}", Vec::from_iter(known()).join(", "))
                });
                Err(Diagnostic::new(format!("unknown generator `{name}`")).with_help(help))
            }
        }
    }

    /// One of its `values` may wait for the generator's own parameters.
    fn filled(&self, fields: &Node, outer: &Map) -> Result<Node> {
        if outer.is_empty() {
            return Ok(fields.clone());
        }
        let mut entries = Vec::new();
        for (key, value) in fields.entries()? {
            let filled = match key.text() {
                Some("template") => continue,
                Some("values") if value.is_map() => {
                    let pairs = value.entries()?.into_iter();
                    let pairs = pairs.map(|(key, text)| {
                        (key.clone(), self.dialect.fill_if_possible(text, outer))
                    });
                    edit::map(pairs.collect(), &value.span)
                }
                _ => self.dialect.fill(value, outer)?,
            };
            entries.push((key.clone(), filled));
        }
        Ok(edit::map(entries, &fields.span))
    }
}

fn is_selected(parameters: &Parameters, selector: &Selector) -> Result<bool> {
    if selector.is_empty() {
        return Ok(true);
    }
    let labels = flattened(&parameters.map)?;
    Ok(selector.matches(|key| str::from_utf8(labels.get(key)?).ok()))
}
