//! The flags that say what to render, and the one step that turns them into pipelines and a World.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use base::{CancelFlag, Result, Secrecy, Source};
use clap::{ArgGroup, Args};
use fetch::Lock;
use go::time::Time;
use indicatif::MultiProgress;
use k8s::{KubeVersion, Selector};
use stage::{ClusterFacts, Placeholders, Values};
use vfs::FileSystem;

use super::access::AccessFlags;
use super::controllers::ControllerFlags;
use super::plan::Plan;
use super::watchdog::{Limits, parse_duration, parse_size};
use crate::inputs::{self, Choice, ImpliedApp, Lowering, Selection, Settings, Sources};
use crate::pipeline::{self, Jobs, StageOptions};
use crate::world::{GivenObjects, Notices, RealWorld, WorkingTree};

#[derive(Args, Clone)]
#[command(group(ArgGroup::new("input").args(["name", "files", "chart", "kustomize", "ytt"]).required(true).multiple(true)))]
#[command(group(ArgGroup::new("without_app").args(["chart", "kustomize", "ytt"]).multiple(true)))]
pub struct InputFlags {
    /// `app/NAME`, `helmrelease/NAME`, ...: one object of the files, or without -f of the cluster. With --chart, this is the release's name
    pub name: Option<String>,

    /// What to render, and the objects that it refers to: a file, a folder, or `-` for stdin
    #[arg(short, long = "filename", value_name = "FILE", help_heading = "Input")]
    files: Vec<PathBuf>,
    /// Read subfolders too, and render whatever is renderable in the output
    #[arg(short = 'R', long, help_heading = "Input")]
    recursive: bool,
    /// Render only the objects with these labels, as in kubectl
    #[arg(short = 'l', long, value_name = "LABELS", value_parser = parse_selector, conflicts_with_all = ["name", "without_app"], help_heading = "Input")]
    selector: Option<Arc<Selector>>,
    /// Render a chart's folder or .tgz, without an App
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    chart: Option<PathBuf>,
    /// Build a kustomization, without an App; with --chart, the chart's output is its first resource
    #[arg(
        short,
        long,
        value_name = "DIR",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    kustomize: Option<PathBuf>,
    /// Render ytt templates, a folder or a file, without an App; after --chart and -k
    #[arg(
        long,
        value_name = "PATH",
        conflicts_with = "sources",
        help_heading = "Input"
    )]
    ytt: Vec<PathBuf>,
    /// Take DIR for what the App would fetch; NAME=DIR does so for the App or Flux source of that name
    #[arg(long = "source", value_name = "[NAME=]DIR", help_heading = "Input")]
    sources: Vec<PathBuf>,
    /// Fetch the git sources that name this checkout, instead of reading the working tree
    #[arg(long, help_heading = "Input")]
    remote: bool,
    /// Take the folders that kctrl's local-fetch annotations name for those sources
    #[arg(long, help_heading = "Input")]
    local: bool,
    /// The namespace of objects that name none [default: default, or the context's for KIND/NAME without -f]
    #[arg(short, long, value_parser = clap::builder::NonEmptyStringValueParser::new(), help_heading = "Input")]
    namespace: Option<String>,
    /// Let `exec` stages run the programs that they name
    #[arg(long, help_heading = "Input")]
    allow_exec: bool,
    /// Let the content of a checkout read this folder too
    #[arg(long, value_name = "DIR", help_heading = "Input")]
    allow_read: Vec<PathBuf>,
    /// Put placeholders where a value is encrypted, or its Secret cannot be had
    #[arg(long, help_heading = "Input")]
    placeholder_secrets: bool,
    /// Do not check the signatures that Flux's `verify` asks for
    #[arg(long, help_heading = "Input")]
    skip_verify: bool,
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
    /// Let Helm's `lookup` find objects, in the files and then in the cluster
    #[arg(long, help_heading = "Cluster")]
    lookup: bool,
    #[command(flatten)]
    controllers: ControllerFlags,
    #[command(flatten)]
    access: AccessFlags,

    /// Set namespaces and drop kapp's Config documents, as the controller does when it deploys
    #[arg(long, help_heading = "Output")]
    pub as_deployed: bool,
    /// Give up after this long; 0 means never
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_duration, help_heading = "Output")]
    pub timeout: Duration,
    /// Give up when the process uses more memory than this; 0 means never
    #[arg(long, value_name = "SIZE", default_value = "4GiB", value_parser = parse_size, help_heading = "Output")]
    memory_limit: u64,
    /// How many objects are worked on at once [default: the number of cores, or more while fetching]
    #[arg(long, value_name = "N", help_heading = "Output")]
    jobs: Option<NonZeroUsize>,

    /// The seed and the clock, if they are to be those of another render.
    #[arg(skip)]
    pub entropy: Option<([u8; 32], Time)>,
}

fn parse_selector(text: &str) -> Result<Arc<Selector>, String> {
    text.parse()
        .map(Arc::new)
        .map_err(|error: base::Diagnostic| error.message.clone())
}

impl InputFlags {
    pub fn limits(&self) -> Limits {
        Limits {
            timeout: self.timeout,
            memory: self.memory_limit,
        }
    }

    /// A name alone must say what kind of object to read from the cluster.
    pub fn lacks_input(&self) -> bool {
        self.is_from_cluster() && self.name.as_ref().is_none_or(|name| !name.contains('/'))
    }

    /// The files and folders that are named.
    pub fn paths(&self) -> Vec<PathBuf> {
        let named = self
            .files
            .iter()
            .chain(&self.chart)
            .chain(&self.kustomize)
            .chain(&self.ytt)
            .chain(&self.values);
        named
            .cloned()
            .chain(self.sources.iter().map(|source| Sources::split(source).1))
            .collect()
    }

    /// As they would have been before these paths were made. `None` if that leaves nothing to render.
    pub fn without(&self, is_new: impl Fn(&Path) -> bool) -> Option<Self> {
        let mut flags = self.clone();
        for paths in [&mut flags.files, &mut flags.ytt, &mut flags.values] {
            paths.retain(|path| !is_new(path));
        }
        flags.chart.take_if(|path| is_new(path));
        flags.kustomize.take_if(|path| is_new(path));
        flags
            .sources
            .retain(|source| !is_new(&Sources::split(source).1));
        let is_alike = (flags.implies_app(), flags.is_from_cluster())
            == (self.implies_app(), self.is_from_cluster());
        is_alike.then_some(flags)
    }

    fn is_from_cluster(&self) -> bool {
        self.files.is_empty() && !self.implies_app()
    }

    fn implies_app(&self) -> bool {
        self.chart.is_some() || self.kustomize.is_some() || !self.ytt.is_empty()
    }

    fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    pub fn disk(&self) -> Result<FileSystem> {
        FileSystem::disk(&self.allow_read)
    }

    fn typed(&self) -> Vec<PathBuf> {
        match self.implies_app() {
            true => self
                .chart
                .iter()
                .chain(&self.kustomize)
                .chain(&self.ytt)
                .cloned()
                .collect(),
            false if self.files.is_empty() => vec![".".into()],
            false => self.files.clone(),
        }
    }

    pub fn plan(
        &self,
        files: &FileSystem,
        lock: Option<Lock>,
        notices: &Notices,
        cancel: &CancelFlag,
    ) -> Result<Plan> {
        let jobs = Jobs {
            limit: self.jobs,
            may_wait: !self.access.offline,
            progress: MultiProgress::new(),
        };
        let world = self.world(files, lock, notices, &jobs, cancel)?;
        let mut settings = Settings {
            namespace: self.namespace().into(),
            files: files.clone(),
            typed: self.typed(),
            is_implied: self.implies_app(),
            sources: Sources::new(&self.sources)?,
            values: self.further_values(files)?,
            stop_after: self.stop_after,
            local: self.local,
            as_deployed: self.as_deployed,
            from_cluster: self.is_from_cluster(),
            skips_verification: self.skip_verify,
            flux: self.controllers.flux(),
            stages: StageOptions {
                lookup: self.lookup,
                allows_exec: self.allow_exec,
            },
        };
        let selection = self
            .name
            .as_deref()
            .filter(|_| !self.implies_app())
            .map(Selection::parse)
            .transpose()?;
        let (objects, selection) = match (self.implied_app(files)?, selection) {
            (Some(app), _) => {
                settings.sources = Sources::only(app.root.clone());
                (app.objects()?, None)
            }
            (None, Some(selection)) if settings.from_cluster => (
                vec![selection.in_cluster(self.namespace.as_deref(), &world)?],
                None,
            ),
            (None, selection) => (inputs::renderable(&world)?, selection),
        };
        let choice = selection
            .map(Choice::Named)
            .or(self.selector.as_deref().map(Choice::Labelled));
        let lowering = Lowering::new(&objects, &settings, &world, cancel, &jobs);
        let pipelines = lowering.pipelines(choice.unwrap_or(Choice::All), self.recursive)?;
        drop(lowering);
        Ok(Plan {
            pipelines,
            world,
            jobs,
            recursive: self.recursive,
        })
    }

    fn implied_app(&self, files: &FileSystem) -> Result<Option<ImpliedApp>> {
        let (chart, kustomization) = (self.chart.as_deref(), self.kustomize.as_deref());
        let app = || {
            ImpliedApp::new(
                files,
                self.name.as_deref(),
                self.namespace(),
                chart,
                kustomization,
                &self.ytt,
            )
        };
        self.implies_app().then(app).transpose()
    }

    fn world(
        &self,
        files: &FileSystem,
        lock: Option<Lock>,
        notices: &Notices,
        jobs: &Jobs,
        cancel: &CancelFlag,
    ) -> Result<Arc<RealWorld>> {
        let mut world = Arc::new(RealWorld {
            files: files.clone(),
            given: GivenObjects::new(Vec::new(), self.namespace()),
            printed: Mutex::default(),
            answers: self.recursive.then(Mutex::default),
            placeholders: self.placeholder_secrets.then(Placeholders::default),
            default_namespace: self.namespace().into(),
            facts: self.facts(files)?,
            cluster: self.access.cluster(),
            fetcher: self
                .access
                .fetcher(&self.disk()?, lock, jobs.progress.clone())?,
            working_tree: WorkingTree::around(
                files,
                if self.remote { &[] } else { &self.files },
                notices,
            ),
            pgp_keys: self.access.pgp_keys.clone(),
            key_secrets: OnceLock::new(),
            notices: notices.clone(),
            now: self
                .entropy
                .clone()
                .map_or_else(OnceLock::new, |(_, now)| now.into()),
            seed: self
                .entropy
                .clone()
                .map_or_else(OnceLock::new, |(seed, _)| seed.into()),
        });
        // Building a folder of the input takes a World already.
        let given = inputs::read_objects(files, &self.files, self.recursive, |it| {
            inputs::build_folder(it, &world, cancel)
        })?;
        Arc::get_mut(&mut world)
            .ok_or("the files are still being read")?
            .given = GivenObjects::new(given, self.namespace());
        Ok(world)
    }

    fn facts(&self, files: &FileSystem) -> Result<ClusterFacts> {
        let listed = |text: &String| -> Result<Vec<String>> {
            let file = text
                .strip_prefix('@')
                .map(|path| files.file(Path::new(path), Secrecy::Public)?.text())
                .transpose()?;
            let list = file
                .as_ref()
                .map_or(text.into(), |file| String::from_utf8_lossy(file.bytes()));
            Ok(list
                .split(|c: char| c == ',' || c.is_whitespace())
                .filter(|api| !api.is_empty())
                .map(str::to_owned)
                .collect())
        };
        let api_versions = self
            .api_versions
            .as_ref()
            .map(|given| given.iter().map(listed).collect::<Result<Vec<_>>>());
        Ok(ClusterFacts {
            kube_version: self.kube_version.clone(),
            helm_version: self.controllers.helm_version(),
            api_versions: api_versions.transpose()?.map(|lists| lists.concat()),
            kapp_controller_version: self
                .kapp_controller_version
                .as_ref()
                .map(|version| version.trim_start_matches('v').into()),
        })
    }

    /// In Helm's order: the files, then `--set`, then `--set-string`.
    fn further_values(&self, system: &FileSystem) -> Result<Vec<Values>> {
        let reads_stdin =
            |paths: &[PathBuf]| paths.iter().filter(|path| path.as_os_str() == "-").count();
        if reads_stdin(&self.files) + reads_stdin(&self.values) > 1 {
            return Err("`-` is named twice, but stdin can be read only once".into());
        }
        let files = self
            .values
            .iter()
            .map(|path| system.file(path, Secrecy::Public)?.text().map(Values::File));
        let mut values = files.collect::<Result<Vec<_>>>()?;
        for (flag, text) in self.assignments() {
            let assignments = pipeline::parse_set(
                &Source::new(flag, text.clone(), Secrecy::Public),
                flag == "--set",
            )?;
            values.extend(assignments.into_iter().map(Values::Assignment));
        }
        Ok(values)
    }

    fn assignments(&self) -> impl Iterator<Item = (&'static str, &String)> {
        self.set
            .iter()
            .map(|text| ("--set", text))
            .chain(self.set_string.iter().map(|text| ("--set-string", text)))
    }

    /// The App that `--chart`, `-k` and `--ytt` stand for, under a comment with the command that renders it.
    pub fn printed_app(&self) -> Result<String> {
        let files = &self.disk()?;
        let mut app = self
            .implied_app(files)?
            .ok_or("only `--chart`, `-k` and `--ytt` make an App")?;
        app.add_facts(&self.facts(files)?);
        let mut command = vec!["--source".to_owned(), app.root.display().to_string()];
        if !app.add_values(files, &self.values) {
            command.extend(
                self.values
                    .iter()
                    .flat_map(|path| ["--values".to_owned(), path.display().to_string()]),
            );
        }
        command.extend(
            self.assignments()
                .flat_map(|(flag, text)| [flag.to_owned(), text.clone()]),
        );
        let command = command
            .iter()
            .map(|word| shell_word(word))
            .collect::<Vec<_>>()
            .join(" ");
        Ok(format!(
            "# kubectl apptemplate render -f app.yaml {command}\n{}",
            app.to_yaml()
        ))
    }
}

/// Always one line, so that it cannot leave the comment.
fn shell_word(word: &str) -> String {
    if word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_./=,:".contains(c))
    {
        word.to_owned()
    } else if word.chars().all(go::unicode::is_print) {
        format!("'{}'", word.replace('\'', r"'\''"))
    } else {
        let mut quoted = b"$".to_vec();
        go::quote::write(&mut quoted, word.as_bytes(), b'\'', true);
        String::from_utf8_lossy(&quoted).into_owned()
    }
}
