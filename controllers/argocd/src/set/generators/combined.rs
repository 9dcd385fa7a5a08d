//! The generators `matrix` and `merge`, which combine others.

use std::collections::HashMap;

use base::{At, Diagnostic, Result, bail, check_items};
use gotemplate::Map;
use serde::Deserialize;
use serde::de::IgnoredAny;
use yaml::Node;

use super::Generators;
use crate::set::parameters::Parameters;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Matrix {
    generators: Vec<Node>,
    _template: IgnoredAny,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Merge {
    generators: Vec<Node>,
    merge_keys: Vec<String>,
    _template: IgnoredAny,
}

impl Generators<'_> {
    pub(super) fn matrix(&self, fields: &Node, depth: usize) -> Result<Vec<Parameters>> {
        let matrix: Matrix = self.view.read(fields)?;
        let [first, second] = &matrix.generators[..] else {
            bail!(
                "a `matrix` takes two generators, but this has {}",
                matrix.generators.len()
            );
        };
        let mut all = Vec::new();
        for outer in self.child(first, &Map::default(), depth)? {
            let _level = self.dialect.templates.cx.budget.enter()?;
            for inner in self
                .child(second, &outer.map, depth)
                .map_err(|error| outer.blamed(error))?
            {
                all.push(outer.paired_with(inner, self.dialect)?);
            }
            check_items(all.len())?;
        }
        Ok(all)
    }

    /// The sets of the first generator, in its order.
    pub(super) fn merge(&self, fields: &Node, depth: usize) -> Result<Vec<Parameters>> {
        let merge: Merge = self.view.read(fields)?;
        let [first, others @ ..] = &merge.generators[..] else {
            bail!("this `merge` has no generators");
        };
        if others.is_empty() || merge.merge_keys.is_empty() {
            bail!("a `merge` needs `mergeKeys`, and two generators or more");
        }
        let mut all = self.child(first, &Map::default(), depth)?;
        let places = by_key(&all, &merge.merge_keys).at(&first.span)?;
        for generator in others {
            let later = self.child(generator, &Map::default(), depth)?;
            by_key(&later, &merge.merge_keys).at(&generator.span)?;
            for parameters in later {
                if let Some(&place) = places.get(&parameters.merge_key(&merge.merge_keys)?) {
                    all[place].override_with(parameters, self.dialect)?;
                }
            }
        }
        Ok(all)
    }

    fn child(&self, entry: &Node, outer: &Map, depth: usize) -> Result<Vec<Parameters>> {
        let mut generated = self.run_entry(entry, outer, depth + 1)?;
        match generated.pop() {
            Some(only) if generated.is_empty() => Ok(only.parameters),
            _ => Err("an entry here may hold only one generator").at(&entry.span),
        }
    }
}

/// The place of each set, by its values for the keys.
fn by_key(all: &[Parameters], keys: &[String]) -> Result<HashMap<Vec<u8>, usize>> {
    let mut places = HashMap::new();
    for (place, parameters) in all.iter().enumerate() {
        if let Some(first) = places.insert(parameters.merge_key(keys)?, place) {
            let is_absent = |key: &String| parameters.map.get(&key.as_str().into()).is_none();
            let help = keys
                .iter()
                .find(|key| key.contains('.') && is_absent(key))
                .map(|key| {
                    format!(
                        "no parameter is named `{key}`; \
                         with `goTemplate`, a key cannot reach into a map"
                    )
                });
            let message = format!(
                "two sets of this generator's parameters agree in `{}`",
                keys.join("`, `")
            );
            let error = Diagnostic::new(message).with_optional_help(help);
            return Err(parameters.blamed(all[first].blamed(error)));
        }
    }
    Ok(places)
}
