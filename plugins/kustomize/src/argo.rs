//! Builds a folder whose kustomization Argo CD has changed with `kustomize edit`.

use std::collections::BTreeSet;

use base::{At, Diagnostic, Result};
use go::glob::{Dialect, Glob};
use stage::{Context, FileSet, Stage};
use yaml::{Node, Spanned};

use crate::build::Build;
use crate::folder::{Folder, first_document, yaml_text};
use crate::kustomization::{Kustomization, Labels, Pairs, Text};
use crate::transform::{Image, Replicas};
use crate::{remote, write};

const BUILD_OPTIONS_HELP: &str =
    "add `--load-restrictor LoadRestrictionsNone` to argocd-cm's `kustomize.buildOptions`";

pub struct ArgoBuild {
    pub path: Text,
    pub edits: ArgoEdits,
    pub restricts_loads: bool,
    /// Why `helmCharts` cannot be built, if they cannot.
    pub chart_refusal: Option<Diagnostic>,
}

/// The fields of an Application's `kustomize`, with their variables expanded.
#[derive(Default)]
pub struct ArgoEdits {
    pub name_prefix: Option<Text>,
    pub name_suffix: Option<Text>,
    pub namespace: Option<Text>,
    pub images: Vec<Text>,
    pub replicas: Vec<(Text, i64)>,
    pub labels: Pairs,
    pub forces_labels: bool,
    pub labels_skip_selectors: bool,
    pub labels_include_templates: bool,
    pub annotations: Pairs,
    pub forces_annotations: bool,
    pub patches: Option<Node>,
    pub components: Vec<Text>,
    pub ignores_missing_components: bool,
}

impl Stage for ArgoBuild {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet> {
        let mut root = Folder::root(files.root.clone(), self.restricts_loads);
        root.help_for_loads = BUILD_OPTIONS_HELP;
        root.chart_refusal = self.chart_refusal.clone().map(Into::into);
        let mut folder = root.start_at(&self.path).at(&self.path.span)?;
        let Some(file) = folder.kustomization_file().at(&self.path.span)? else {
            return Err(format!("`{}` holds no `kustomization.yaml`", folder.name()))
                .at(&self.path.span);
        };
        let mut own = Kustomization::read(&first_document(&yaml_text(&file)?)?)?;
        self.edits.apply(&mut own, &folder)?;
        if own.is_empty() && own.components.is_empty() {
            return Err(format!("`{}` is empty", file.name)).at(&self.path.span);
        }
        write::output(Build::run(&folder, &own, None, cx)?, files, cx)
    }

    fn paths(&self, _: &FileSet) -> Vec<&str> {
        vec![&self.path]
    }
}

impl ArgoEdits {
    fn apply(&self, own: &mut Kustomization, folder: &Folder) -> Result<()> {
        own.name_prefix = self.name_prefix.clone().or(own.name_prefix.take());
        own.name_suffix = self.name_suffix.clone().or(own.name_suffix.take());
        own.namespace = self.namespace.clone().or(own.namespace.take());
        Image::set_in(&self.images, &mut own.images)?;
        for (name, count) in &self.replicas {
            own.replicas.retain(|listed| listed.name != name.value);
            let value = Replicas {
                name: name.value.clone(),
                count: *count,
            };
            own.replicas.push(Spanned {
                value,
                span: name.span.clone(),
            });
        }
        self.add_labels(own)?;
        let flag = "forceCommonAnnotations";
        add_pairs(
            &self.annotations,
            &mut own.common_annotations,
            self.forces_annotations,
            flag,
        )?;
        if let Some(patches) = &self.patches {
            own.patches.extend(yaml::from_node::<Vec<_>>(patches)?);
        }
        for pattern in &self.components {
            for value in self.components_for(pattern, folder).at(&pattern.span)? {
                if own.components.iter().all(|listed| listed.value != value) {
                    own.components.push(Spanned {
                        value,
                        span: pattern.span.clone(),
                    });
                }
            }
        }
        Ok(())
    }

    fn add_labels(&self, own: &mut Kustomization) -> Result<()> {
        let Some(first) = self.labels.values().next() else {
            return Ok(());
        };
        let flag = "forceCommonLabels";
        if !self.labels_skip_selectors {
            if self.labels_include_templates {
                return Err("`labelIncludeTemplates` needs `labelWithoutSelector`").at(&first.span);
            }
            return add_pairs(
                &self.labels,
                &mut own.common_labels,
                self.forces_labels,
                flag,
            );
        }
        let include_templates = self.labels_include_templates;
        let has_options = |entry: &Spanned<Labels>| {
            !entry.include_selectors && entry.include_templates == include_templates
        };
        let place = own
            .labels
            .iter()
            .position(has_options)
            .unwrap_or(own.labels.len());
        if place == own.labels.len() {
            let value = Labels {
                include_templates,
                ..Labels::default()
            };
            own.labels.push(Spanned {
                value,
                span: first.span.clone(),
            });
        }
        add_pairs(
            &self.labels,
            &mut own.labels[place].value.pairs,
            self.forces_labels,
            flag,
        )
    }

    /// With `ignoreMissingComponents`, Argo CD drops whatever is no path of the repository: a glob or a URL too.
    fn components_for(&self, pattern: &str, folder: &Folder) -> Result<Vec<String>> {
        let is_remote = remote::is_url(pattern) || remote::Repository::parse(pattern).is_some();
        if self.ignores_missing_components {
            let path = folder.join(pattern).ok();
            let entry = path.map(|path| folder.tree.entry(&path)).transpose()?;
            return Ok(Vec::from_iter(entry.flatten().map(|_| pattern.to_owned())));
        }
        let Some(wildcard) = pattern.find(['*', '?', '[']).filter(|_| !is_remote) else {
            return Ok(vec![pattern.into()]);
        };
        let (fixed, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |at| at + 1));
        let glob = Glob::new(rest, Dialect::Standard).ok_or("this is not a valid glob")?;
        let mut found = BTreeSet::new();
        for (path, _) in folder.tree.walk(&folder.join(fixed)?, &|_, _| false)? {
            let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
            found.extend(
                folders
                    .filter(|inner| glob.matches(inner))
                    .map(|inner| format!("{fixed}{inner}")),
            );
        }
        if found.is_empty() {
            return Err(format!("no folder fits `{pattern}`").into());
        }
        Ok(found.into_iter().collect())
    }
}

/// kustomize takes the quotes off a value, and refuses a key that is there already.
fn add_pairs(new: &Pairs, all: &mut Pairs, is_forced: bool, flag: &str) -> Result<()> {
    for (key, Spanned { value, span }) in new {
        let bare = value
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        let value = Spanned {
            value: bare.unwrap_or(value).to_owned(),
            span: span.clone(),
        };
        if let Some(earlier) = all.insert(key.clone(), value).filter(|_| !is_forced) {
            return Err(
                Diagnostic::new(format!("the kustomization has `{key}` already"))
                    .at(span.clone())
                    .with_note_at("it is set at", earlier.span)
                    .with_help(format!("`{flag}: true` replaces it")),
            );
        }
    }
    Ok(())
}
