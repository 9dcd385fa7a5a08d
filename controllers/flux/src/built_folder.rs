//! A folder with a kustomization among the `-f` files. It is built as Flux would build it.

use std::path::Path;
use std::sync::Arc;

use base::{Result, Secrecy, Source};
use engine::{Input, KubectlRules, Pipeline, Step, View};
use kustomize::Root;
use kustomize::flux::FluxBuild;
use sops::FluxDecryption;
use sources::Artifact;
use vfs::RelPath;
use yaml::{Spanned, edit};

pub fn plan(folder: &Path, view: &View) -> Result<Pipeline> {
    let files = view.disk();
    let rules = KubectlRules {
        namespace: None,
        keeps_order: true,
    };
    let fields = kustomize::kustomization_fields(files, folder);
    // A component gives nothing, since it is only a part of other kustomizations.
    if fields
        .as_ref()
        .is_some_and(|fields| fields.text_at(&["kind"]) == "Component")
    {
        return Ok(Pipeline::new(Vec::new(), Vec::new(), rules));
    }
    let span = fields.map_or_else(
        || Source::new("-f", folder.display().to_string(), Secrecy::Public).span(0..0),
        |fields| fields.span,
    );
    let mut root = Root::holding(files, &[folder], Some(folder))?;
    let decryption = FluxDecryption::new(Some(span.clone()), None);
    let build = FluxBuild {
        edits: edit::null(&span),
        path: Spanned {
            value: root.paths.remove(0),
            span,
        },
        ignores_missing_components: false,
        restricts_loads: vfs::checkout_around(&files.real_path(folder)?).is_none(),
        decrypt: Arc::new(move |file, cx| decryption.file(file, cx)),
    };
    let folder = folder.to_owned();
    let input = Input::new(
        RelPath::default(),
        format!("the folder `{}`", root.folder.display()),
        move |view| {
            let tree = view.disk().folder_around(&root.folder, &[&folder])?;
            Ok(Artifact::of_folder(tree))
        },
    );
    Ok(Pipeline::new(
        vec![input],
        vec![Step::new("kustomize", build)],
        rules,
    ))
}
