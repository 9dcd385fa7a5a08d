//! The flags that say what to render, and the one step that turns them into pipelines and a World.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::{Result, Secrecy, Source};
use clap::{ArgGroup, Args};
use k8s::{KubeVersion, Object};
use stage::{ClusterFacts, File, Values, World};

use crate::inputs::{self, ImpliedApp, Settings, Sources};
use crate::pipeline::{self, Pipeline, StageOptions};
use crate::world::{RealWorld, Secrets};

#[derive(Args)]
#[command(group(ArgGroup::new("input").args(["files", "chart", "ytt"]).required(true).multiple(true)))]
#[command(group(ArgGroup::new("without_app").args(["chart", "ytt"]).multiple(true)))]
pub struct InputFlags {
    /// `app/NAME` picks one App from the files. With --chart, this is the release's name
    name: Option<String>,

    /// Apps, and the Secrets and ConfigMaps that they refer to: a file, a folder, or `-` for stdin
    #[arg(short, long = "filename", value_name = "FILE", help_heading = "Input")]
    files: Vec<PathBuf>,
    /// Read the subfolders of each folder too
    #[arg(short = 'R', long, help_heading = "Input")]
    recursive: bool,
    /// Render a chart's folder or .tgz, without an App
    #[arg(long, value_name = "PATH", conflicts_with = "sources", help_heading = "Input")]
    chart: Option<PathBuf>,
    /// Render ytt templates, a folder or a file, without an App; with --chart, after the chart
    #[arg(long, value_name = "PATH", conflicts_with = "sources", help_heading = "Input")]
    ytt: Vec<PathBuf>,
    /// Take DIR for what the App would fetch; NAME=DIR does so for the App of that name
    #[arg(long = "source", value_name = "[NAME=]DIR", help_heading = "Input")]
    sources: Vec<PathBuf>,
    /// The namespace of objects that name none
    #[arg(short, long, default_value = "default", value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Input")]
    namespace: String,
    /// Use no network, only files
    #[arg(long, help_heading = "Input")]
    offline: bool,
    /// Leave out the stages after the Nth
    #[arg(long, value_name = "N", help_heading = "Input")]
    stop_after: Option<NonZeroUsize>,

    /// A further values file, or `-` for stdin
    #[arg(long, value_name = "FILE", help_heading = "Values")]
    values: Vec<PathBuf>,
    /// Further values, as in Helm: a.b=1,c[0]=x,d={y,z}
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Values")]
    set: Vec<String>,
    /// Like --set, but every value is a string
    #[arg(long, value_name = "KEY=VALUE", help_heading = "Values")]
    set_string: Vec<String>,

    /// The cluster's Kubernetes version
    #[arg(long, value_name = "VERSION", help_heading = "Cluster")]
    kube_version: Option<KubeVersion>,
    /// The cluster's APIs, or a file that lists them, as `kubectl api-versions` does
    #[arg(long, value_name = "A,B|@FILE", help_heading = "Cluster")]
    api_versions: Option<Vec<String>>,
    /// The version of the cluster's kapp-controller
    #[arg(long, value_name = "VERSION", help_heading = "Cluster")]
    kapp_controller_version: Option<String>,
    /// Let Helm's `lookup` find the objects in the files
    #[arg(long, help_heading = "Cluster")]
    lookup: bool,
}

pub struct Plan {
    pub pipelines: Vec<Pipeline>,
    pub world: Arc<dyn World>,
    pub recursive: bool,
}

impl InputFlags {
    pub fn plan(&self, secrets: Secrets) -> Result<Plan> {
        let objects = inputs::read_objects(&self.files, self.recursive)?;
        let mut settings = Settings {
            namespace: self.namespace.clone(),
            sources: Sources::new(&self.sources)?,
            values: self.further_values()?,
            stop_after: self.stop_after,
            offline: self.offline,
            stages: StageOptions { lookup: self.lookup },
        };
        let pipelines = match self.implied_app()? {
            Some(app) => {
                settings.sources = Sources::only(app.root.clone());
                inputs::lower(&app.objects()?, None, &settings)?
            }
            None => inputs::lower(&objects, self.name.as_deref(), &settings)?,
        };
        Ok(Plan { pipelines, world: self.world(objects, secrets)?, recursive: self.recursive })
    }

    fn implied_app(&self) -> Result<Option<ImpliedApp>> {
        let app = || ImpliedApp::new(self.name.as_deref(), &self.namespace, self.chart.as_deref(), &self.ytt);
        (self.chart.is_some() || !self.ytt.is_empty()).then(app).transpose()
    }

    fn world(&self, objects: Vec<Object>, secrets: Secrets) -> Result<Arc<dyn World>> {
        Ok(Arc::new(RealWorld::new(objects, &self.namespace, self.facts()?, secrets)))
    }

    fn facts(&self) -> Result<ClusterFacts> {
        let listed = |text: &String| -> Result<Vec<String>> {
            let file = text
                .strip_prefix('@')
                .map(|path| File::on_disk(Path::new(path), Secrecy::Public).text())
                .transpose()?;
            let list = file.as_ref().map_or(text.into(), |file| String::from_utf8_lossy(file.bytes()));
            Ok(list
                .split(|c: char| c == ',' || c.is_whitespace())
                .filter(|api| !api.is_empty())
                .map(str::to_owned)
                .collect())
        };
        let api_versions = self.api_versions.as_ref().map(|given| given.iter().map(listed).collect::<Result<Vec<_>>>());
        Ok(ClusterFacts {
            kube_version: self.kube_version.clone(),
            api_versions: api_versions.transpose()?.map(|lists| lists.concat()),
            kapp_controller_version: self
                .kapp_controller_version
                .as_ref()
                .map(|version| version.trim_start_matches('v').into()),
        })
    }

    /// In Helm's order: the files, then `--set`, then `--set-string`.
    fn further_values(&self) -> Result<Vec<Values>> {
        let reads_stdin = |paths: &[PathBuf]| paths.iter().filter(|path| path.as_os_str() == "-").count();
        if reads_stdin(&self.files) + reads_stdin(&self.values) > 1 {
            return Err("`-` is named twice, but stdin can be read only once".into());
        }
        let files = self.values.iter().map(|path| inputs::read_named(path, Secrecy::Public).map(Values::File));
        let mut values = files.collect::<Result<Vec<_>>>()?;
        for (flag, text) in self.assignments() {
            let assignments = pipeline::parse_set(&Source::new(flag, text.clone(), Secrecy::Public), flag == "--set")?;
            values.extend(assignments.into_iter().map(Values::Assignment));
        }
        Ok(values)
    }

    fn assignments(&self) -> impl Iterator<Item = (&'static str, &String)> {
        self.set.iter().map(|text| ("--set", text)).chain(self.set_string.iter().map(|text| ("--set-string", text)))
    }

    /// The App that `--chart` and `--ytt` stand for, under a comment with the command that renders it.
    pub fn printed_app(&self) -> Result<String> {
        let mut app = self.implied_app()?.ok_or("only `--chart` and `--ytt` make an App")?;
        app.add_facts(&self.facts()?);
        let mut command = vec!["--source".to_owned(), app.root.display().to_string()];
        if !app.add_values(&self.values) {
            command.extend(self.values.iter().flat_map(|path| ["--values".to_owned(), path.display().to_string()]));
        }
        command.extend(self.assignments().flat_map(|(flag, text)| [flag.to_owned(), text.clone()]));
        let command = command.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ");
        Ok(format!("# kubectl apptemplate render -f app.yaml {command}\n{}", app.to_yaml()))
    }
}

/// Always one line, so that it cannot leave the comment.
fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=,:".contains(c)) {
        word.to_owned()
    } else if word.chars().all(go::unicode::is_print) {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        let mut quoted = b"$".to_vec();
        go::quote::write(&mut quoted, word.as_bytes(), b'\'', true);
        String::from_utf8_lossy(&quoted).into_owned()
    }
}
