//! The generator `list`.

use base::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use yaml::{Node, Preset, Scalar, Spanned};

use super::Generators;
use crate::set::parameters::Parameters;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct List {
    elements: Vec<Node>,
    elements_yaml: Option<Spanned<String>>,
    _template: IgnoredAny,
}

impl Generators<'_> {
    pub(super) fn list(&self, fields: &Node) -> Result<Vec<Parameters>> {
        let list: List = self.view.read(fields)?;
        let templates = self.dialect.templates;
        let mut all = Vec::new();
        for element in &list.elements {
            if !self.dialect.is_go {
                check_flat(element)?;
            }
            let place = sets::start_of(element, &self.set.kind_span());
            all.push(Parameters::of_document(
                templates.map_of(element)?,
                place,
                self.dialect,
            )?);
        }
        if let Some(text) = list.elements_yaml
            && let Some(root) = yaml::parse_first(&sets::text_of(&text, &text.span))?
        {
            for element in yaml::from_node::<Vec<Node>>(&root)? {
                all.push(Parameters::new(
                    templates.map_of(&element)?,
                    templates.place_of(&element.span),
                ));
            }
        }
        Ok(all)
    }
}

/// Without `goTemplate`, an element holds only strings, and a map of them under `values`.
fn check_flat(element: &Node) -> Result<()> {
    for (key, value) in element.entries()? {
        let strings = match key.text() {
            Some("values") => value
                .entries()?
                .into_iter()
                .map(|(_, inner)| inner)
                .collect(),
            _ => vec![value],
        };
        for node in strings {
            if !matches!(node.scalar(&Preset::KUBERNETES)?, Some(Scalar::Str(_))) {
                return Err(node
                    .expected("a string")
                    .with_help("other values need `goTemplate: true`"));
            }
        }
    }
    Ok(())
}
