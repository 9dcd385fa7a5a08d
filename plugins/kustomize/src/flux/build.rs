//! Builds a folder whose kustomization a Flux Kustomization has edited, or made.

use std::cell::RefCell;
use std::sync::Arc;

use base::{At, Diagnostic, Result};
use stage::{Context, File, FileSet, Stage};
use yaml::{Matching, Node, Spanned};

use crate::build::Build;
use crate::folder::{FILE_NAMES, Folder, first_document, yaml_text};
use crate::kustomization::{Kustomization, Text};
use crate::order::SortOptions;
use crate::transform::Image;
use crate::{remote, write};

/// Gives a file's plaintext, or the file itself if it is not encrypted.
pub type Decrypt = dyn Fn(File, &Context) -> Result<File> + Send + Sync;

pub struct FluxBuild {
    pub path: Text,
    /// Fields of a kustomization.
    pub edits: Node,
    pub ignores_missing_components: bool,
    /// Flux lets a kustomization read any file of its source. Where no source bounds it, kustomize's own rule must.
    pub restricts_loads: bool,
    pub decrypt: Arc<Decrypt>,
}

impl Stage for FluxBuild {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let mut root = Folder::root(files.root.clone(), self.restricts_loads);
        root.flux = Some(self.decrypt.clone());
        let refusal =
            Diagnostic::new("Flux does not build `helmCharts`").with_help("use a HelmRelease");
        root.chart_refusal = Some(refusal.into());
        let path = go::path::clean(format!("/{}", *self.path).as_bytes());
        let mut folder = root
            .start_at(&String::from_utf8_lossy(&path))
            .at(&self.path.span)?;
        let file = folder.kustomization_file().at(&self.path.span)?;
        let mut own = match &file {
            Some(file) => {
                Kustomization::read_as(&first_document(&yaml_text(file)?)?, Matching::Loose)?
            }
            None => self.generate(&folder)?,
        };
        if file.is_some() && !own.lists_resources {
            own.build_metadata = vec![self.text("originAnnotations")];
        }
        self.edit(&mut own, &folder)?;
        let resources = Build::run(&folder, &own, None, cx).map_err(|error| match file {
            Some(_) => error,
            None => error.with_note(format!(
                "`{}` has no kustomization, so each YAML file in it counts",
                folder.name()
            )),
        })?;
        write::output(resources, files, cx)
    }

    fn paths(&self, _: &FileSet) -> Vec<&str> {
        vec![&self.path]
    }
}

impl FluxBuild {
    fn text(&self, text: &str) -> Text {
        Spanned {
            value: text.into(),
            span: self.path.span.clone(),
        }
    }

    /// Depth first and by name. A folder with a kustomization is taken whole.
    fn generate(&self, folder: &Folder) -> Result<Kustomization> {
        let bases = RefCell::new(Vec::new());
        let has = |path: String| {
            folder
                .join(&path)
                .is_ok_and(|path| matches!(folder.tree.entry(&path), Ok(Some(_))))
        };
        let skips = |path: &str, is_folder: bool| {
            let is_base = is_folder && FILE_NAMES.iter().any(|name| has(format!("{path}/{name}")));
            bases.borrow_mut().extend(is_base.then(|| path.to_owned()));
            is_base
        };
        let mut paths: Vec<_> = folder
            .tree
            .walk(&folder.path, &skips)?
            .into_iter()
            .map(|(path, _)| path)
            .collect();
        paths.retain(|path| path.ends_with(".yaml") || path.ends_with(".yml"));
        paths.append(&mut bases.borrow_mut());
        paths.sort_by(|a, b| a.split('/').cmp(b.split('/')));
        paths.dedup();
        let mut generated = Kustomization::default();
        generated.resources = paths
            .iter()
            .map(|path| self.text(&format!("./{path}")))
            .collect();
        Ok(generated)
    }

    fn edit(&self, own: &mut Kustomization, folder: &Folder) -> Result<()> {
        let edits = Kustomization::read(&self.edits)?;
        own.namespace = edits.namespace.or(own.namespace.take());
        own.name_prefix = edits.name_prefix.or(own.name_prefix.take());
        own.name_suffix = edits.name_suffix.or(own.name_suffix.take());
        own.patches.extend(edits.patches);
        own.patches_strategic_merge
            .extend(edits.patches_strategic_merge);
        own.patches_json6902.extend(edits.patches_json6902);
        edits
            .images
            .into_iter()
            .for_each(|image| Image::replace_in(image, &mut own.images));
        for component in edits.components {
            if remote::is_url(&component) || remote::Repository::parse(&component).is_some() {
                return Err(
                    Diagnostic::new("a component here must be a folder of the source")
                        .at(component.span),
                );
            }
            let path = folder.join(&component).at(&component.span)?;
            if !self.ignores_missing_components || folder.tree.entry(&path)?.is_some() {
                own.components.push(component);
            }
        }
        if !edits.build_metadata.is_empty() {
            own.build_metadata = edits.build_metadata;
        }
        own.sort_options
            .get_or_insert_with(|| SortOptions::fifo(&self.path.span));
        Ok(())
    }
}
