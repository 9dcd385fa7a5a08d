//! `ValueAddTransformer`: writes one value, by default the folder's name, into fields or into the paths that they hold.

use base::{Result, Span};
use serde::Deserialize;
use stage::Context;
use yaml::{Matching, Node, Spanned};

use super::Namespace;
use super::field_path::{Editor, Reached};
use crate::config::split_first;
use crate::folder::Folder;
use crate::kustomization::{Text, given};
use crate::node::Edit;
use crate::resource::Resource;
use crate::select::{Selection, Target};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ValueAdd {
    value: String,
    targets: Vec<Field>,
    target_file_path: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Field {
    selector: Option<Spanned<Target>>,
    field_path: String,
    /// Counted from 1. With 0 the value takes the whole field.
    file_path_position: usize,
}

impl ValueAdd {
    pub fn apply(
        mut self,
        span: &Span,
        all: &mut [Resource],
        folder: &Folder,
        cx: &Context,
    ) -> Result<()> {
        if let Some(path) = given(&self.target_file_path) {
            self.targets
                .extend(folder.read::<Self>(path, Matching::Loose, cx)?.targets);
        }
        let folder_name = folder.path.as_str().rsplit('/').next();
        let value = [Some(self.value.trim()), folder_name]
            .into_iter()
            .flatten()
            .find(|text| !text.is_empty());
        let value =
            value.ok_or("this transformer needs a `value`, as the source's root has no name")?;
        if self.targets.is_empty()
            || self
                .targets
                .iter()
                .any(|target| target.field_path.is_empty())
        {
            return Err("this transformer needs `targets`, each with a `fieldPath`".into());
        }
        for target in &self.targets {
            let selection = target.selector.as_ref().map(Selection::new).transpose()?;
            for resource in all
                .iter_mut()
                .filter(|it| selection.as_ref().is_none_or(|selection| selection.has(it)))
            {
                target.write(
                    &Spanned {
                        value: value.to_owned(),
                        span: span.clone(),
                    },
                    resource,
                )?;
            }
        }
        Ok(())
    }
}

impl Field {
    fn write(&self, value: &Text, resource: &mut Resource) -> Result<()> {
        if self.field_path == "metadata/namespace" {
            return Namespace::default().move_object(resource, value, &[]);
        }
        let edit = |field: &mut Node, _| {
            let Some(position) = self.file_path_position.checked_sub(1) else {
                return field.set_string(&**value, &value.span);
            };
            let old = field.text_or_empty();
            let mut parts: Vec<_> = old.split('/').filter(|part| !part.is_empty()).collect();
            parts.insert(position.min(parts.len()), value);
            field.set_string(
                [
                    if old.starts_with('/') { "/" } else { "" },
                    &parts.join("/"),
                ]
                .concat(),
                &value.span,
            )
        };
        let steps =
            std::iter::successors(Some(split_first(&self.field_path, b'/')), |(_, rest)| {
                Some(split_first((*rest)?, b'/'))
            });
        let steps: Vec<_> = steps.map(|(step, _)| step.into_owned()).collect();
        Editor {
            creates: Some(&value.span),
            edit: &edit,
        }
        .run(&mut resource.node, &steps, Reached::Found)
        .map(drop)
    }
}
