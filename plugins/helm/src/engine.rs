//! Runs the templates of a chart and its subcharts.
//!
//! They share one set of names and may change each other's values, so they run on one thread and in
//! Helm's order: the deepest paths first, and those in reverse order of name.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use base::Result;
use go::time::Time;
use gotemplate::{Host, Machine, Map, TemplateSet, Text, Value};
use stage::{Context, Seeds, World};

use crate::Install;
use crate::chart::TemplateFile;
use crate::dialect::Dialect;
use crate::instance::Instance;
use crate::objects::{Capabilities, Files, VALUES_TYPE, chart_object, release_object};
use crate::values::at_path;

/// What Helm's own functions need.
pub struct HelmHost {
    pub world: Arc<dyn World>,
    pub dialect: &'static Dialect,
    pub may_look_up: bool,
    /// The names of the `include`s that are under way.
    pub includes: RefCell<Vec<Text>>,
    seeds: Seeds,
}

struct Job<'c> {
    file: &'c TemplateFile,
    /// `.` for the chart's templates.
    scope: Map,
    base_path: Text,
}

struct Planner<'c> {
    release: Value,
    capabilities: Value,
    dialect: &'static Dialect,
    /// By the number of slashes, then by name.
    jobs: BTreeMap<(usize, Text), Job<'c>>,
}

/// Where there is enough to do, another thread parses the templates during `work`, from the end at which [`render`] stops.
pub fn while_parsing<T>(root: &Instance, work: impl FnOnce() -> T) -> T {
    const FILES_WORTH_A_THREAD: usize = 24;
    let (mut waiting, mut pending) = (Vec::new(), VecDeque::from([root]));
    while let Some(instance) = pending.pop_front() {
        waiting.extend(
            instance
                .chart
                .templates_to_run()
                .filter(|file| file.source().is_none()),
        );
        pending.extend(&instance.children);
    }
    // A schema takes about as long to compile as the templates to parse.
    if waiting.len()
        < if root.chart.schema.is_some() {
            1
        } else {
            FILES_WORTH_A_THREAD
        }
    {
        return work();
    }
    base::with_helper(|| waiting.iter().for_each(|file| drop(file.parsed())), work)
}

/// The text of each template that is not a partial, by its name.
pub fn render(
    root: &Instance,
    values: Map,
    install: &Install,
    capabilities: Capabilities,
    cx: &Context,
) -> Result<BTreeMap<Text, Text>> {
    let (dialect, may_look_up) = (capabilities.dialect, install.lookup);
    let release = release_object(install, dialect, &**cx.world).into();
    let mut planner = Planner {
        release,
        capabilities: Value::object(capabilities),
        dialect,
        jobs: BTreeMap::new(),
    };
    planner.add_chart(root, values, "");
    let in_order = || {
        planner
            .jobs
            .iter()
            .rev()
            .map(|((_, name), job)| (name, job))
    };
    let mut templates = TemplateSet::default();
    for (name, job) in in_order() {
        templates.add(name.clone(), job.file.parsed()?);
    }

    let host = HelmHost {
        world: cx.world.clone(),
        dialect,
        may_look_up,
        includes: RefCell::default(),
        seeds: cx.seeds(),
    };
    let machine = Machine::new(&templates, &host, cx.budget, cx.recording);
    let mut rendered = BTreeMap::new();
    let mut total = 0;
    for (name, job) in in_order().filter(|(_, job)| !job.file.is_partial()) {
        let template = Map::from_iter([
            ("Name", name.clone().into()),
            ("BasePath", job.base_path.clone().into()),
        ]);
        job.scope.insert("Template", template.as_type(VALUES_TYPE));
        let text =
            without_no_value(&machine.run_file(name, job.scope.as_type(VALUES_TYPE).into())?)?;
        total += text.len();
        base::check_bytes(total)?;
        rendered.insert(name.clone(), text);
    }
    Ok(rendered)
}

/// Helm removes it from a finished file and from the result of `tpl`, but not from that of `include`.
pub fn without_no_value(text: &Text) -> Result<Text> {
    text.replace(b"<no value>", b"")
}

impl<'c> Planner<'c> {
    /// Gives the chart's scope.
    fn add_chart(&mut self, instance: &Instance<'c>, values: Map, parent_path: &str) -> Map {
        let (path, chart) = (instance.path(parent_path), instance.chart);
        let subcharts = instance.children.iter().map(|child| {
            let part = at_path(&values, &child.name)
                .and_then(Value::into_map)
                .unwrap_or_default();
            (
                child.name.as_str(),
                self.add_chart(child, part, &path).into(),
            )
        });
        let scope = Map::from_iter([
            ("Subcharts", subcharts.collect::<Map>().into()),
            (
                "Chart",
                chart_object(instance, parent_path.is_empty(), self.dialect),
            ),
            ("Files", Value::object(Files::new(&chart.files))),
            ("Release", self.release.clone()),
            ("Capabilities", self.capabilities.clone()),
            ("Values", values.as_type(VALUES_TYPE).into()),
        ]);
        let base_path = Text::from(format!("{path}/templates"));
        for file in chart.templates_to_run() {
            let name = format!("{path}/{}", file.path);
            let job = Job {
                file,
                scope: scope.clone(),
                base_path: base_path.clone(),
            };
            self.jobs
                .insert((name.matches('/').count(), name.into()), job);
        }
        scope
    }
}

impl Host for HelmHost {
    fn now(&self) -> Time {
        self.world.now()
    }

    fn seed_for(&self, file: &Text) -> [u8; 32] {
        self.seeds.for_file(file)
    }
}
