//! Which fields each transformer changes: the built-in paths, and those of `configurations` and `crds`.

mod crds;
mod defaults;
mod field_spec;
mod table;

use base::{At, Result};
use compact_str::CompactString;
use serde::Deserialize;
use stage::Context;
use yaml::Matching;

use crate::folder::Folder;
use crate::kustomization::Kustomization;
pub use field_spec::{FieldSpec, Leaf, covers, split_first, visit_all};
pub use table::Row;
use table::Table;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub name_prefix: Table<FieldSpec>,
    pub name_suffix: Table<FieldSpec>,
    pub namespace: Table<FieldSpec>,
    pub common_labels: Table<FieldSpec>,
    pub labels: Table<FieldSpec>,
    pub template_labels: Table<FieldSpec>,
    pub common_annotations: Table<FieldSpec>,
    pub var_reference: Table<FieldSpec>,
    pub images: Table<FieldSpec>,
    pub replicas: Table<FieldSpec>,
    pub name_reference: Table<Referenced>,
}

/// A type, and the fields that hold the names of its objects.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Referenced {
    group: CompactString,
    version: CompactString,
    kind: CompactString,
    pub field_specs: Vec<FieldSpec>,
}

impl Row for Referenced {
    fn type_names(&self) -> [&str; 3] {
        [&self.kind, &self.group, &self.version]
    }

    fn merge(rows: &mut Vec<Self>, more: &[Self]) -> Result<()> {
        for referenced in more {
            match rows
                .iter_mut()
                .find(|own| own.type_names() == referenced.type_names())
            {
                Some(own) => FieldSpec::merge(&mut own.field_specs, &referenced.field_specs)?,
                None => rows.push(referenced.clone()),
            }
        }
        Ok(())
    }
}

impl Config {
    /// Adds what one kustomization brings to what its bases have brought.
    pub fn extend(&mut self, own: &Kustomization, folder: &Folder, cx: &Context) -> Result<()> {
        let mut layer = defaults::config();
        if let Some(first) = own.configurations.first() {
            let mut given = Self::default();
            for name in &own.configurations {
                given
                    .merge(folder.read(name, Matching::AnyCase, cx)?)
                    .at(&name.span)?;
            }
            layer.merge(given).at(&first.span)?;
        }
        self.merge(layer)?;
        for name in &own.crds {
            self.merge(crds::config(&folder.document(name, cx)?, cx)?)
                .at(&name.span)?;
        }
        Ok(())
    }

    pub fn merge(&mut self, mut more: Self) -> Result<()> {
        self.lists()
            .into_iter()
            .zip(more.lists())
            .try_for_each(|(own, more)| own.merge(more))?;
        self.name_reference.merge(&more.name_reference)
    }

    fn lists(&mut self) -> [&mut Table<FieldSpec>; 10] {
        [
            &mut self.name_prefix,
            &mut self.name_suffix,
            &mut self.namespace,
            &mut self.common_labels,
            &mut self.labels,
            &mut self.template_labels,
            &mut self.common_annotations,
            &mut self.var_reference,
            &mut self.images,
            &mut self.replicas,
        ]
    }
}
