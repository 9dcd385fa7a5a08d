//! A folder with a kustomization among the `-f` files. It is built as Flux would build it.

use std::path::Path;
use std::sync::Arc;

use base::{CancelFlag, Result, Source};
use k8s::Identity;
use kustomize::flux::FluxBuild;
use sops::{FluxDecryption, Mac};
use stage::World;
use yaml::Spanned;

use super::implied_app::path_from;
use super::{ImpliedApp, bases, edit};
use crate::pipeline::{Deployment, Fetch, Pipeline, Step};
use crate::world::{Given, RealWorld};

/// A component gives nothing, since it is only a part of other kustomizations.
pub fn build_folder(
    folder: &Path,
    world: &Arc<RealWorld>,
    cancel: &CancelFlag,
) -> Result<Vec<Given>> {
    let files = &world.files;
    let fields = bases::kustomization(files, folder);
    if fields
        .as_ref()
        .is_some_and(|fields| fields.text_at(&["kind"]) == "Component")
    {
        return Ok(Vec::new());
    }
    let (name, root) = (
        folder.display().to_string(),
        ImpliedApp::new(files, None, "", None, Some(folder), &[])?.root,
    );
    let span = fields.map_or_else(
        || Source::new("-f", name.clone(), base::Secrecy::Public).span(0..0),
        |it| it.span,
    );
    let decryption = FluxDecryption::new(Some(span.clone()), None);
    let build = FluxBuild {
        edits: edit::null(&span),
        path: Spanned {
            value: path_from(files, &root, folder).unwrap_or_default(),
            span,
        },
        ignores_missing_components: false,
        restricts_loads: vfs::checkout_around(&files.real_path(folder)?).is_none(),
        decrypt: Arc::new(move |file, cx| decryption.file(file, cx)),
    };
    let (owner, fetch) = (
        Identity::new("", "the folder", "", &name),
        Fetch::of_folder(files.folder_around(&root, &[folder])?),
    );
    let mut pipeline = Pipeline::new(
        owner,
        fetch,
        vec![Step::new("kustomize", build)],
        Deployment::of_release("", false),
    );
    let mut objects =
        pipeline.settle(&(world.clone() as Arc<dyn World>), cancel, true, |stream| {
            let named = Source::generated(
                &name,
                stream.bytes().clone(),
                stream.origins().cloned().unwrap_or_default(),
            );
            // kustomize has changed what the MAC covers.
            Given::read(yaml::parse(&named)?, Mac::Ignored)
        })?;
    objects
        .iter_mut()
        .for_each(|given| edit::retrace(&mut given.object.node));
    Ok(objects)
}
