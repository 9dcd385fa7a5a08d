//! Which of the files' objects are rendered.

use std::collections::{HashMap, HashSet};

use base::{Diagnostic, Result};
use k8s::{Identity, Object, Selector};

use super::flux::kustomization;
use super::{Kind, Selection, app, at_kind, package_choice, placed, tiller};
use crate::world::RealWorld;

#[derive(Clone, Copy)]
pub enum Choice<'a> {
    All,
    Named(Selection<'a>),
    Labelled(&'a Selector),
}

/// The objects of the files that can be rendered, decrypted if need be.
pub fn renderable(world: &RealWorld) -> Result<Vec<Object>> {
    let all = || world.given.all.iter().map(|given| &given.object);
    let key_secrets = |object| match Kind::of(object) {
        Some(Kind::App) => app::key_secrets(object, &world.default_namespace),
        Some(Kind::Kustomization) => {
            Vec::from_iter(kustomization::key_secret(object, &world.default_namespace))
        }
        _ => Vec::new(),
    };
    world
        .key_secrets
        .get_or_init(|| all().flat_map(key_secrets).collect());
    let (mut objects, mut releases) = (Vec::new(), HashSet::new());
    for given in &world.given.all {
        let object = &given.object;
        // Keys stay in clear, and a Secret has no `spec`.
        if Kind::of(object).is_some() || given.is_disguised() && object.node.get("spec").is_some() {
            objects.extend(Some(given.plain(world)?).filter(|plain| Kind::of(plain).is_some()));
        } else if tiller::carries_chart(object) && releases.insert(tiller::name_of(object)) {
            let is_of_release = |other: &&Object| {
                let is_beside = tiller::is_bare(other)
                    && other.node.span.source.name() == object.node.span.source.name();
                (is_beside || tiller::carries_chart(other))
                    && tiller::name_of(other) == tiller::name_of(object)
            };
            objects.push(tiller::history(
                &all().filter(is_of_release).collect::<Vec<_>>(),
            )?);
        }
    }
    Ok(objects)
}

impl Choice<'_> {
    /// Each in its namespace. Packages count only where nothing else does, and their repositories after them.
    pub fn among(self, objects: &[Object], world: &RealWorld) -> Result<Vec<Object>> {
        let rank = |object: &&Object| match Kind::of(object) {
            Some(Kind::Package) => 1,
            Some(Kind::PackageRepository) => 2,
            _ => 0,
        };
        let candidates = || objects.iter().filter(|object| self.has_labels_of(object));
        let chosen = match (self, candidates().map(|object| rank(&object)).min()) {
            (Self::Named(selection), _) => selection.among(objects, &world.default_namespace)?,
            (_, Some(best)) => candidates().filter(|object| rank(object) == best).collect(),
            (Self::Labelled(_), None) => return Err(NO_MATCH.into()),
            (Self::All, None) => return Err(nothing_to_render(world)),
        };
        let chosen = match Kind::of(chosen[0]) {
            Some(Kind::Package) => package_choice::newest_of_each(&chosen, world)?,
            _ => chosen.into_iter().cloned().collect(),
        };
        let mut chosen: Vec<_> = chosen
            .iter()
            .map(|object| placed(object, &world.default_namespace))
            .collect();
        let used = used_charts(chosen.iter());
        chosen.retain(|object| !used.contains(&object.id));
        check_unique(&chosen).map(|()| chosen)
    }

    pub fn has_labels_of(self, object: &Object) -> bool {
        let Self::Labelled(selector) = self else {
            return true;
        };
        let labels = object
            .node
            .get("metadata")
            .and_then(|metadata| metadata.get("labels"));
        selector.matches(|key| labels?.get(key)?.text())
    }
}

pub const NO_MATCH: &str = "nothing that can be rendered has the labels of `-l`";

/// The HelmCharts that HelmReleases refer to. These are not rendered by themselves.
pub fn used_charts<'o>(objects: impl Iterator<Item = &'o Object>) -> HashSet<Identity> {
    let chart_of = |release: &Object| {
        let field = |name| release.node.text_at(&["spec", "chartRef", name]);
        let id = Kind::HelmChart
            .identity(field("namespace"), field("name"))
            .or_in_namespace(&release.id.namespace);
        (Kind::of(release) == Some(Kind::HelmRelease) && field("kind") == id.kind).then_some(id)
    };
    objects.filter_map(chart_of).collect()
}

fn check_unique(objects: &[Object]) -> Result<()> {
    let mut seen = HashMap::new();
    for object in objects {
        if let Some(earlier) = seen.insert(&object.id, object.node.span.clone()) {
            return Err(at_kind(object, format!("{} is given twice", object.id))
                .with_note_at("first at", earlier));
        }
    }
    Ok(())
}

fn nothing_to_render(world: &RealWorld) -> Diagnostic {
    let is_request =
        |object: &&Object| tiller::is_bare(object) && object.node.get("name").is_some();
    match world.given.all.iter().map(|given| &given.object).find(is_request) {
        Some(request) => at_kind(request, "there is nothing to render: this has no `kind`".into())
            .with_help("a request to Tiller needs `chart` or `chart_url`"),
        None => Diagnostic::new(
            "there is nothing to render: the files hold no App, Package, HelmRelease or Flux Kustomization",
        )
        .with_help("`--chart PATH` renders a chart without one, and `-k DIR` a kustomization"),
    }
}
