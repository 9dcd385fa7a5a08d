//! The Apps that kapp-controller makes of a PackageInstall with its Package, and of a PackageRepository.

use base::{At, Diagnostic, Result, Secrecy, Source};
use engine::View;
use k8s::{Identity, Object};
use yaml::{Node, edit};

const EXTENSION: &str = "ext.packaging.carvel.dev/";
/// The controller's steps for a repository, less those that only add annotations for kapp.
const REPOSITORY_STAGES: &str = "
- ytt: {ignoreUnknownComments: true, paths: [packages]}
- kbld: {paths: ['-', .imgpkg/images.yml]}
";

/// The App has the name and namespace of `owner`, and nothing else of its metadata.
pub fn app_of_package(package: &Object, owner: Identity) -> Result<Object> {
    let spec = package
        .node
        .get("spec")
        .and_then(|spec| spec.get("template")?.get("spec"));
    let spec = spec
        .ok_or_else(|| format!("{} has no `spec.template.spec`", package.id))
        .at(&package.node.span)?;
    let mut node = edit::null(&spec.span);
    edit::set(&mut node, &["spec"], spec.clone())?;
    for (annotation, field) in [
        ("package-ref-name", "refName"),
        ("package-version", "version"),
    ] {
        let value = edit::text(package.node.text_at(&["spec", field]), &package.node.span);
        edit::set(
            &mut node,
            &[
                "metadata",
                "annotations",
                &format!("packaging.carvel.dev/{annotation}"),
            ],
            value,
        )?;
    }
    Ok(Object {
        api_version: package.api_version.clone(),
        id: owner,
        node,
    })
}

pub fn app_of_install(install: &Object, package: &Object, view: &View) -> Result<Object> {
    // The controller makes a pull Secret for each source, which can be had only where the install itself is.
    let has_secret = &|name: &str| {
        let id = Identity::new("v1", "Secret", &install.id.namespace, name);
        view.is_given(&id)
            || view.config().is_from_cluster()
                && view
                    .ask_cluster(|cluster| cluster.object("v1", &id))
                    .is_ok()
    };
    let mut app = app_of_package(package, install.id.clone())?;
    let install = Install(install);
    let spec = edit::field(&mut app.node, &["spec"])?;
    for name in ["cluster", "defaultNamespace", "noopDelete"] {
        let own = install.0.node.get("spec").and_then(|spec| spec.get(name));
        edit::set(
            spec,
            &[name],
            own.cloned().unwrap_or_else(|| edit::null(&spec.span)),
        )?;
    }
    for (index, entry) in edit::items(spec, &["fetch"])?.iter_mut().enumerate() {
        install.add_login(entry, index, has_secret)?;
    }
    install.add_values(edit::items(spec, &["template"])?, view)?;
    Ok(app)
}

pub fn app_of_repository(repository: &Object, owner: Identity) -> Result<Object> {
    let fetch = repository
        .node
        .get("spec")
        .and_then(|spec| spec.get("fetch"));
    let fetch = fetch
        .ok_or_else(|| format!("{owner} has no `spec.fetch`"))
        .at(&repository.node.span)?;
    let stages = yaml::parse_first(&Source::new(
        "the stages of a PackageRepository",
        REPOSITORY_STAGES,
        Secrecy::Public,
    ))?;
    let stages = stages
        .iter()
        .flat_map(|list| list.items().into_iter().flatten().cloned());
    let mut node = edit::null(&repository.node.span);
    edit::items(&mut node, &["spec", "fetch"])?.push(fetch.clone());
    let is_bundle = fetch.get("imgpkgBundle").is_some();
    let stages = stages.take(if is_bundle { 2 } else { 1 });
    edit::items(&mut node, &["spec", "template"])?.extend(stages);
    // A repository puts its Packages into its own namespace.
    let mut deploy = edit::null(&repository.node.span);
    edit::set(
        &mut deploy,
        &["kapp", "intoNs"],
        edit::text(&owner.namespace, &repository.node.span),
    )?;
    edit::items(&mut node, &["spec", "deploy"])?.push(deploy);
    Ok(Object {
        api_version: repository.api_version.clone(),
        id: owner,
        node,
    })
}

struct Install<'a>(&'a Object);

impl Install<'_> {
    fn annotation(&self, name: &str) -> Option<&Node> {
        self.0.annotations()?.get(&format!("{EXTENSION}{name}"))
    }

    /// The annotations of this name, bare or with a suffix, in byte order of the suffixes.
    fn annotations(&self, name: &str) -> Vec<&Node> {
        let all = self
            .0
            .annotations()
            .and_then(|map| map.entries().ok())
            .unwrap_or_default();
        let mut found: Vec<_> = (all.into_iter())
            .filter_map(|(key, value)| {
                Some((
                    key.text()?.strip_prefix(EXTENSION)?.strip_prefix(name)?,
                    value,
                ))
            })
            .filter(|(suffix, _)| suffix.is_empty() || suffix.starts_with('.'))
            .collect();
        found.sort_by_key(|(suffix, _)| *suffix);
        found.into_iter().map(|(_, value)| value).collect()
    }

    fn add_login(
        &self,
        entry: &mut Node,
        index: usize,
        has_secret: &dyn Fn(&str) -> bool,
    ) -> Result<()> {
        let kinds = ["image", "imgpkgBundle", "git", "http", "helmChart"];
        let Some((kind, source)) = kinds
            .into_iter()
            .find_map(|kind| Some((kind, entry.get(kind)?)))
        else {
            return Ok(());
        };
        let implied = format!("{}-fetch-{index}", self.0.id.name);
        let is_implied = || {
            kinds[..2].contains(&kind) && source.get("secretRef").is_none() && has_secret(&implied)
        };
        let name = self
            .annotation(&format!("fetch-{index}-secret-name"))
            .cloned();
        match name.or_else(|| is_implied().then(|| edit::text(&implied, &entry.span))) {
            Some(name) if kind == "helmChart" => {
                edit::set(entry, &[kind, "repository", "secretRef", "name"], name)
            }
            Some(name) => edit::set(entry, &[kind, "secretRef", "name"], name),
            None => Ok(()),
        }
    }

    fn add_values(&self, stages: &mut [Node], view: &View) -> Result<()> {
        const VALUES: &[&str] = &["valuesFrom"];
        const FILES: &[&str] = &["inline", "pathsFrom"];
        let listed = self.0.node.get("spec").and_then(|spec| spec.get("values"));
        let listed: Vec<Node> = listed.map_or(Ok(Vec::new()), yaml::from_node)?;
        let name = |entry: &'_ Node| {
            let name = entry
                .get("secretRef")
                .and_then(|reference| reference.get("name"))
                .cloned();
            name.ok_or("an entry of `values` needs `secretRef.name`")
                .at(&entry.span)
        };
        let values = listed.iter().map(name).collect::<Result<Vec<_>>>()?;
        let first = |kind| {
            stages
                .iter()
                .position(|stage| stage.get(kind).is_some())
                .map(|place| (place, kind))
        };
        let helm = first("helmTemplate");
        let ytt = first("ytt");
        if let Some(stage) = helm {
            let names = self.annotations("helm-template-values-from-secret-name");
            append_secrets(stages, stage, VALUES, names)?;
        }
        if let Some(stage) = ytt {
            let names = self.annotations("ytt-paths-from-secret-name");
            append_secrets(stages, stage, FILES, names)?;
        }
        if let Some(stage) = helm.into_iter().chain(ytt).min() {
            let as_files =
                Some(stage) == ytt && self.annotation("ytt-data-values-overlays").is_some();
            let list = if as_files { FILES } else { VALUES };
            append_secrets(stages, stage, list, &values)?;
        } else if let Some(first) = listed.first() {
            let message = format!(
                "the values of {} are not used: its Package has no ytt or helmTemplate",
                self.0.id
            );
            view.warn(Diagnostic::new(message).at(first.span.clone()));
        }
        for field in ["name", "namespace"] {
            if let Some(((place, kind), value)) =
                helm.zip(self.annotation(&format!("helm-template-{field}")))
            {
                edit::set(&mut stages[place], &[kind, field], value.clone())?;
            }
        }
        Ok(())
    }
}

/// Adds a `secretRef` for each name to a list among the fields of the stage with this place and kind.
fn append_secrets<'n>(
    stages: &mut [Node],
    (place, kind): (usize, &str),
    list: &[&str],
    names: impl IntoIterator<Item = &'n Node>,
) -> Result<()> {
    for name in names {
        let mut entry = edit::null(&name.span);
        edit::set(&mut entry, &["secretRef", "name"], name.clone())?;
        edit::items(&mut stages[place], &[&[kind], list].concat())?.push(entry);
    }
    Ok(())
}
