//! A folder with a kustomization among the `-f` files. It is built as Flux would build it.

use std::path::Path;
use std::sync::Arc;

use base::{CancelFlag, Result, Source};
use k8s::Identity;
use kustomize::flux::FluxBuild;
use sops::{FluxDecryption, Mac};
use stage::{Tree, World};
use yaml::Spanned;

use super::implied_app::path_from;
use super::{ImpliedApp, bases, edit};
use crate::pipeline::{Deployment, Fetch, Pipeline, Step};
use crate::world::{Given, RealWorld};

/// A component gives nothing, since it is only a part of other kustomizations.
pub fn build_folder(folder: &Path, world: &Arc<RealWorld>, cancel: &CancelFlag) -> Result<Vec<Given>> {
    let fields = bases::kustomization(folder);
    if fields.as_ref().is_some_and(|fields| fields.text_at(&["kind"]) == "Component") {
        return Ok(Vec::new());
    }
    let (name, root) = (folder.display().to_string(), ImpliedApp::new(None, "", None, Some(folder), &[])?.root);
    let span = fields.map_or_else(|| Source::new("-f", name.clone(), base::Secrecy::Public).span(0..0), |it| it.span);
    let decryption = FluxDecryption::new(Some(span.clone()), None);
    let build = FluxBuild {
        edits: edit::null(&span),
        path: Spanned { value: path_from(&root, folder).unwrap_or_default(), span },
        ignores_missing_components: false,
        decrypt: Arc::new(move |file, cx| decryption.file(file, cx)),
    };
    let (owner, fetch) = (Identity::new("", "the folder", "", &name), Fetch::of_folder(Tree::on_disk(&root)?));
    let mut pipeline =
        Pipeline::new(owner, fetch, vec![Step::new("kustomize", build)], Deployment::of_release("", false));
    let mut objects = pipeline.settle(&(world.clone() as Arc<dyn World>), cancel, true, |stream| {
        let named = Source::generated(&name, stream.bytes().clone(), stream.origins().cloned().unwrap_or_default());
        // kustomize has changed what the MAC covers.
        Given::read(yaml::parse(&named)?, Mac::Ignored)
    })?;
    objects.iter_mut().for_each(|given| edit::retrace(&mut given.object.node));
    Ok(objects)
}
