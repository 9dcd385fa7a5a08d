//! The flags that say what only a running Argo CD knows.

use argocd::{GivenParameters, Options, PluginStandIn, Version};
use clap::Args;

use super::flags::{fill, parsed};

#[derive(Args, Clone)]
pub struct ArgoCdFlags {
    /// The version of Argo CD to match. Versions up to 3.4 use Helm 3 [default: the one that the input installs, or 3.5]
    #[arg(long, value_name = "VERSION", help_heading = "Argo CD")]
    argocd_version: Option<Version>,
    /// The namespace that Argo CD runs in [default: that of argocd-cm, or argocd]
    #[arg(long, value_name = "NAME", help_heading = "Argo CD")]
    argocd_namespace: Option<String>,
    /// Set a key of argocd-cm, as in kustomize.buildOptions=--enable-helm
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_setting, help_heading = "Argo CD")]
    argocd_setting: Vec<(String, String)>,
    /// Render a config management plugin as a plain build: [NAME=]kustomize or [NAME=]helm, followed by its options
    #[arg(long, value_name = "BUILD", help_heading = "Argo CD")]
    argocd_plugin: Vec<PluginStandIn>,
    /// Read the parameters of a pullRequest, scmProvider, plugin or clusterDecisionResource generator from this YAML list
    #[arg(long, value_name = "[SET=]FILE", help_heading = "Argo CD")]
    generator_parameters: Vec<GivenParameters>,
}

impl ArgoCdFlags {
    /// Of several settings or plugins with one name the last counts, so the project's go first.
    pub fn fill_from(&mut self, settings: &project::Settings) -> base::Result<()> {
        fill(&mut self.argocd_version, &settings.argocd_version, parsed)?;
        fill(
            &mut self.argocd_namespace,
            &settings.argocd_namespace,
            parsed,
        )?;
        self.argocd_setting
            .splice(..0, settings.argocd_settings.clone());
        let plugins = settings.argocd_plugins.iter().map(parsed);
        self.argocd_plugin
            .splice(..0, plugins.collect::<base::Result<Vec<_>>>()?);
        Ok(())
    }

    pub fn options(&self) -> Options {
        Options {
            version: self.argocd_version,
            namespace: self.argocd_namespace.clone(),
            settings: self.argocd_setting.clone(),
            plugins: self.argocd_plugin.clone(),
            generator_parameters: self.generator_parameters.clone(),
        }
    }
}

fn parse_setting(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("expected KEY=VALUE")?;
    Ok((key.into(), value.into()))
}
