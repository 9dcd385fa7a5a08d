//! Gives a cluster of the checkout its flags. One that the user has typed wins.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use base::{At, Result};
use clap::ValueEnum;
use engine::Roots;
use project::{Cluster, Settings, Text};
use vfs::RelPath;

use super::InputFlags;

impl InputFlags {
    /// `top` is that of the checkout.
    pub fn for_cluster(&self, cluster: &Cluster, top: &Path) -> Result<Self> {
        let paths = |paths: &[RelPath]| -> Vec<_> {
            paths.iter().map(|path| path_from(top, path)).collect()
        };
        let references = paths(&cluster.references);
        let mut flags = Self {
            files: [paths(&cluster.roots), references.clone()].concat(),
            roots: Some(Roots {
                top: top.into(),
                references,
            }),
            recursive: true,
            ..self.clone()
        };
        for settings in cluster.settings.iter().rev() {
            flags.fill_from(settings)?;
        }
        Ok(flags)
    }

    fn fill_from(&mut self, settings: &Settings) -> Result<()> {
        fill(&mut self.kube_version, &settings.kube_version, parsed)?;
        fill(&mut self.helm_version, &settings.helm_version, one_of)?;
        fill(&mut self.flux_version, &settings.flux_version, one_of)?;
        fill(
            &mut self.kapp_controller_version,
            &settings.kapp_controller_version,
            parsed,
        )?;
        let apis = settings
            .api_versions
            .as_ref()
            .map(|apis| apis.iter().map(api).collect::<Result<_>>());
        self.api_versions = self.api_versions.take().or(apis.transpose()?);
        for (name, is_on) in &settings.feature_gates {
            let gate = format!("{name}={}", is_on.value).parse();
            self.feature_gates
                .insert(0, gate.map_err(base::Diagnostic::new).at(&is_on.span)?);
        }
        for (name, value) in &settings.variables {
            if self.variables.iter().all(|(own, _)| own != name) {
                self.variables.push((name.clone(), value.clone()));
            }
        }
        self.argocd.fill_from(settings)
    }
}

/// The path as a user in the working directory would type it. It never reads as `-`, which is stdin.
pub fn path_from(top: &Path, path: &RelPath) -> PathBuf {
    match path.as_str() {
        "" => top.into(),
        inner if top == Path::new(".") && inner != "-" => inner.into(),
        inner => top.join(inner),
    }
}

/// Gives a flag that was not typed the project file's value. A faulty value is an error even if the flag was typed.
pub fn fill<T>(
    flag: &mut Option<T>,
    field: &Option<Text>,
    read: impl Fn(&Text) -> Result<T>,
) -> Result<()> {
    if let Some(text) = field {
        flag.get_or_insert(read(text)?);
    }
    Ok(())
}

/// A field of the project file, as its flag reads it.
pub fn parsed<T: FromStr<Err: Display>>(text: &Text) -> Result<T> {
    text.parse()
        .map_err(|error: T::Err| error.to_string())
        .at(&text.span)
}

fn one_of<T: ValueEnum>(text: &Text) -> Result<T> {
    let words = T::value_variants()
        .iter()
        .filter_map(|it| Some(format!("`{}`", it.to_possible_value()?.get_name())));
    let refusal = |_| format!("expected one of {}", words.collect::<Vec<_>>().join(", "));
    T::from_str(text, false).map_err(refusal).at(&text.span)
}

/// The flag also takes `@FILE`, by which content could have any file read.
fn api(text: &Text) -> Result<String> {
    if text.starts_with('@') {
        return Err("expected an API, such as `monitoring.coreos.com/v1`").at(&text.span);
    }
    Ok(text.value.clone())
}
