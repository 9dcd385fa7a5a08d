//! Which fields each transformer changes: the built-in paths, and those of `configurations` and `crds`.

mod crds;
mod defaults;
mod field_spec;

use std::rc::Rc;

use base::{At, Result, bail};
use compact_str::CompactString;
use serde::Deserialize;
use stage::Context;
use yaml::Matching;

use crate::folder::Folder;
use crate::kustomization::Kustomization;
use crate::order::type_key;
pub use field_spec::{FieldSpec, Leaf, covers, split_first, visit_all};

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Config {
    pub name_prefix: Vec<FieldSpec>,
    pub name_suffix: Vec<FieldSpec>,
    pub namespace: Vec<FieldSpec>,
    pub common_labels: Vec<FieldSpec>,
    pub labels: Vec<FieldSpec>,
    pub template_labels: Vec<FieldSpec>,
    pub common_annotations: Vec<FieldSpec>,
    pub var_reference: Vec<FieldSpec>,
    pub images: Vec<FieldSpec>,
    pub replicas: Vec<FieldSpec>,
    pub name_reference: Vec<Referenced>,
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

impl Referenced {
    pub fn type_names(&self) -> [&str; 3] {
        [&self.kind, &self.group, &self.version]
    }
}

impl Config {
    /// Adds what one kustomization brings to what its bases have brought.
    pub fn extend(all: &mut Option<Rc<Self>>, own: &Kustomization, folder: &Folder, cx: &Context) -> Result<()> {
        let mut layer = defaults::config();
        if let Some(first) = own.configurations.first() {
            let mut given = Self::default();
            for name in &own.configurations {
                let file: Self = folder.read(name, Matching::AnyCase, cx)?;
                given.merge(&file.sorted()).at(&name.span)?;
            }
            Rc::make_mut(&mut layer).merge(&given).at(&first.span)?;
        }
        Self::absorb(all, layer)?;
        for name in &own.crds {
            Self::absorb(all, crds::config(&folder.document(name, cx)?, cx)?.into()).at(&name.span)?;
        }
        Ok(())
    }

    pub fn absorb(all: &mut Option<Rc<Self>>, more: Rc<Self>) -> Result<()> {
        if Rc::ptr_eq(&more, all.as_ref().unwrap_or(&defaults::config())) {
            *all = Some(more);
            return Ok(());
        }
        Rc::make_mut(all.get_or_insert_default()).merge(&more)
    }

    fn merge(&mut self, more: &Self) -> Result<()> {
        let mut more = more.clone();
        self.lists().into_iter().zip(more.lists()).try_for_each(|(own, more)| merge_specs(own, more))?;
        for referenced in more.name_reference {
            match self.name_reference.iter_mut().find(|own| own.type_names() == referenced.type_names()) {
                Some(own) => merge_specs(&mut own.field_specs, &referenced.field_specs)?,
                None => self.name_reference.push(referenced),
            }
        }
        *self = std::mem::take(self).sorted();
        Ok(())
    }

    /// The order decides which of two overlapping specs is kept, and which type a name is first taken for.
    fn sorted(mut self) -> Self {
        let key = |[kind, group, version]: [&str; 3]| type_key(group, version, kind);
        self.lists().into_iter().for_each(|list| list.sort_by_cached_key(|spec| key(spec.type_names())));
        self.name_reference.sort_by_cached_key(|referenced| key(referenced.type_names()));
        self
    }

    fn lists(&mut self) -> [&mut Vec<FieldSpec>; 10] {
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

/// As in kustomize, a spec is dropped if its path is there already for the same types, or for some of them.
pub fn merge_specs(specs: &mut Vec<FieldSpec>, more: &[FieldSpec]) -> Result<()> {
    for spec in more {
        match specs.iter().find(|known| known.path == spec.path && covers(spec.type_names(), known.type_names())) {
            Some(known) if known.create != spec.create => {
                bail!("two field specs for `{}` disagree about `create`", spec.path)
            }
            Some(_) => {}
            None => specs.push(spec.clone()),
        }
    }
    Ok(())
}
