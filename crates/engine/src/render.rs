//! The one way to render something: plan its pipeline, run that, and deploy the output.

use std::sync::{Arc, OnceLock};

use base::{Diagnostic, Kind, Lint, Result, Source};
use k8s::{Identity, Object};
use manifest::Rendered;

use crate::catalog::{Catalog, Destination, Known};
use crate::deploy::{self, Deployed};
use crate::inputs;
use crate::job::Job;
use crate::pipeline::Tracer;
use crate::record::Record;
use crate::side::Side;
use crate::view::{Halt, Mode};
use crate::{DeployRules, Detail, Pipeline, Remark, Role, View};

/// A job that has been run. The objects that it printed refer to it.
pub struct Render {
    pub job: Job,
    pub record: Record,
    pub shadow: OnceLock<Arc<Outcome>>,
}

pub struct Outcome {
    pub render: Arc<Render>,
    pub result: Result<Product>,
    /// If the render was halted, its result does not count.
    pub halt: Option<Halt>,
}

/// What a render that succeeded gives.
pub struct Product {
    pub rendered: Rendered,
    /// How many bytes at the start of the stream hold the Namespaces and the definitions of custom kinds.
    pub prerequisites: usize,
    pub rules: Arc<dyn DeployRules>,
    pub destination: Destination,
    pub(crate) remarks: Vec<Remark>,
    /// The objects that other renders may need.
    pub(crate) printed: Vec<Arc<Known>>,
    /// The custom kinds that it defines as having no namespaces.
    pub(crate) cluster_kinds: Vec<Identity>,
    /// The APIs that its CRDs define. Output that has not been parsed is only searched for them on demand.
    apis: OnceLock<Vec<String>>,
}

impl Product {
    pub(crate) fn defined_apis(&self) -> &[String] {
        self.apis.get_or_init(|| {
            let stream = &self.rendered.stream;
            if memchr::memmem::find(stream.bytes(), b"CustomResourceDefinition").is_none() {
                return Vec::new();
            }
            // Output that is not deployed need not be valid.
            let nodes = manifest::nodes(stream).unwrap_or_default();
            nodes.iter().flat_map(k8s::defined_apis).collect()
        })
    }
}

pub fn run(side: &Arc<Side>, catalog: &Arc<Catalog>, job: &Job, mode: Mode) -> Outcome {
    let mut outcome = run_with(side, catalog, job, mode.clone(), None);
    if outcome.halt.is_none()
        && let Err(error) = &mut outcome.result
    {
        *error = traced(error, job, |tracer| {
            run_with(side, catalog, job, mode, Some(tracer))
                .result
                .err()
        });
        *error = naming_element(error.clone(), job);
    }
    outcome
}

/// One template makes many objects, so its line does not tell which element is at fault.
fn naming_element(error: Diagnostic, job: &Job) -> Diagnostic {
    if let Some(known) = job.known()
        && let Some((printer, _)) = &known.printer
        && let Some(set) = printer.job.known()
        && set.kind.is_some_and(|kind| kind.is_set)
    {
        let message = format!("made by {} for", set.object.id);
        return error.with_note_at(message, known.object.node.span.clone());
    }
    error
}

/// An error in generated text is made once more with origins recorded, to find the template that wrote that text.
pub fn traced(
    error: &Diagnostic,
    job: &Job,
    again: impl FnOnce(&mut Tracer) -> Option<Diagnostic>,
) -> Diagnostic {
    if !error.is_in_generated_text() {
        return error.clone();
    }
    let mut tracer = Tracer::new(job.owner(), Detail::Origins);
    match again(&mut tracer) {
        Some(recorded) if recorded.message == error.message => {
            explain::name_maker(recorded.traced(), error, &tracer.trace)
        }
        _ => error.clone(),
    }
}

pub fn run_with(
    side: &Arc<Side>,
    catalog: &Arc<Catalog>,
    job: &Job,
    mode: Mode,
    tracer: Option<&mut Tracer>,
) -> Outcome {
    let view = View::new(side, catalog, job.clone(), mode);
    let result =
        plan(&view).and_then(|pipeline| Ok((run_pipeline(&pipeline, &view, tracer)?, pipeline)));
    let mut record = view.record();
    let result = record.tell_gaps(result);
    let render = Arc::new(Render {
        job: job.clone(),
        record,
        shadow: OnceLock::new(),
    });
    let result =
        result.and_then(|(deployed, pipeline)| product(deployed, pipeline, &render, &view));
    Outcome {
        render,
        result,
        halt: view.halt().filter(|halt| *halt != Halt::Refused),
    }
}

pub fn plan(view: &View) -> Result<Pipeline> {
    match view.job() {
        Job::Object {
            known, is_subject, ..
        } => {
            if view.config().skips_charts && known.role == Some(Role::Chart) {
                return Ok(Pipeline::empty());
            }
            let object = Object {
                id: known.object.id.clone(),
                ..view.open(known)?
            };
            plan_object(&object, *is_subject, view)
        }
        Job::Build(unit) => unit.plan(view),
        Job::Print(unit) => unit.plan_printing(view),
        Job::Refuse(_, error) => Err(error.clone()),
    }
}

fn plan_object(object: &Object, is_subject: bool, view: &View) -> Result<Pipeline> {
    let registry = view.registry();
    let Some((kind, controller)) = registry
        .kind_of(&object.id)
        .zip(registry.controller_of(&object.id))
    else {
        return Err(registry
            .misspelling(object)
            .unwrap_or_else(|| format!("nothing renders {}", object.id).into()));
    };
    let at_kind = |message: String| Diagnostic::new(message).at(object.kind_span());
    if !kind.api_versions.contains(&object.api_version.as_str()) {
        let wanted = kind.api_versions.join(" or ");
        return Err(at_kind(format!(
            "the {}'s apiVersion must be {wanted}, not {}",
            kind.name, object.api_version
        )));
    } else if object.id.name.is_empty() {
        return Err(at_kind(format!("the {} has no `metadata.name`", kind.name)));
    }
    let in_owner = |error: Diagnostic| error.with_note(format!("in {}", object.id));
    let mut pipeline = controller.plan(object, view).map_err(in_owner)?;
    if is_subject {
        pipeline.apply_flags(view, kind.name).map_err(in_owner)?;
    }
    Ok(pipeline)
}

fn run_pipeline(
    pipeline: &Pipeline,
    view: &View,
    mut tracer: Option<&mut Tracer>,
) -> Result<Deployed> {
    let job = view.job();
    let kind = job.known().and_then(|known| known.kind);
    let is_followed = is_output_followed(view);
    // With origins, an error in an object of the output can point at the file that holds it.
    let is_producer = is_followed && kind.is_some_and(|kind| kind.role == Role::Producer);
    let is_on_demand = is_producer && kind.is_some_and(|kind| kind.prints_few_inputs);
    let recording = matches!(job, Job::Build(_))
        || is_producer && !is_on_demand
        || view.config().checks && records_for_check(job)
        || tracer
            .as_ref()
            .is_some_and(|tracer| tracer.records_origins());
    let mut reads =
        (view.config().checks && tracer.is_none()).then(|| Tracer::new(job.owner(), Detail::Reads));
    let mut stream = pipeline.run(view, recording, tracer.as_deref_mut().or(reads.as_mut()))?;
    if let Some(reads) = &reads {
        for unread in explain::unread_errors(&reads.trace) {
            view.warn(unread.of_kind(Kind::Lint(Lint::UnreadValue)));
        }
    }
    if is_on_demand && tracer.is_none() && may_hold_inputs(&stream, view) {
        stream = pipeline.run(view, true, None)?;
    }

    let running = tracer.as_ref().map(|tracer| tracer.begin_deploying());
    let deployed = if view.config().is_deployed() && !pipeline.rules.is_idle() {
        deploy::deployed(stream.clone(), &*pipeline.rules, view)
    } else {
        deploy::undeployed(stream.clone(), &*pipeline.rules, is_followed)
    };
    let deployed = deployed.map_err(|error| in_output_of(job.owner(), error))?;
    if let Some((tracer, running)) = tracer.zip(running)
        && deployed.stream.bytes() != stream.bytes()
    {
        tracer.end(running, Some(deployed.stream.clone()));
    }
    Ok(deployed)
}

/// Whether the objects that the job prints go into the catalog.
fn is_output_followed(view: &View) -> bool {
    let kind = view.job().known().and_then(|known| known.kind);
    kind.is_some_and(|kind| view.config().recursive || kind.publishes)
}

/// A job that builds manifests records origins at once, since its lints point into the text between its stages.
pub fn records_for_check(job: &Job) -> bool {
    let kind = job.known().and_then(|known| known.kind);
    kind.is_some_and(|kind| kind.applies_folders && !kind.prints_few_inputs)
}

fn may_hold_inputs(stream: &Source, view: &View) -> bool {
    let has = |text: &str| memchr::memmem::find(stream.bytes(), text.as_bytes()).is_some();
    let mut followed = view.registry().kinds().filter(|kind| kind.is_followed);
    followed.any(|kind| has(&format!("{}/", kind.group())) && has(kind.name))
}

pub fn in_output_of(owner: &Identity, error: Diagnostic) -> Diagnostic {
    error.with_note(format!("in the output of {owner}"))
}

fn product(
    deployed: Deployed,
    pipeline: Pipeline,
    render: &Arc<Render>,
    view: &View,
) -> Result<Product> {
    let job = view.job();

    let apis = if job.known().is_none() {
        // An input file's own definitions are known already.
        OnceLock::from(Vec::new())
    } else if deployed.objects.is_empty() {
        OnceLock::new()
    } else {
        let nodes = deployed.objects.iter().map(|object| &object.node);
        OnceLock::from(nodes.flat_map(k8s::defined_apis).collect::<Vec<_>>())
    };
    let mut cluster_kinds = Vec::new();
    let mut printed = Vec::new();
    if let Job::Build(unit) = job {
        let origins = deployed.stream.origins().cloned().unwrap_or_default();
        let stream = Source::generated(&unit.owner.name, deployed.stream.bytes().clone(), origins);
        printed = inputs::objects_of(yaml::parse(&stream)?, true, view.side())?;
    } else if is_output_followed(view) {
        for mut object in deployed.objects {
            if let Some((kind, false)) = k8s::defined_kind(&object.node) {
                cluster_kinds.push(kind);
            }
            if may_be_needed(&object, view) {
                yaml::edit::retrace(&mut object.node);
                object.id = object.id.or_in_namespace(view.default_namespace());
                printed.push(Known::new(object, view.registry()));
            }
        }
    }
    for (place, known) in printed.iter_mut().enumerate() {
        known.printer = Some((render.clone(), place));
        known.is_fetched = render.record.has_fetched;
    }
    let destination = job.target(pipeline.destination);
    Ok(Product {
        rendered: Rendered {
            owner: job.owner().clone(),
            stream: deployed.stream,
        },
        prerequisites: deployed.prerequisites,
        rules: pipeline.rules,
        destination,
        remarks: deployed.remarks,
        printed: printed.into_iter().map(Arc::new).collect(),
        cluster_kinds,
        apis,
    })
}

/// Whether it is rendered in turn, or another render can refer to it.
fn may_be_needed(object: &Object, view: &View) -> bool {
    let id = &object.id;
    let kind = view.registry().kind_of(id);
    if view.config().recursive {
        id.is_secret()
            || id.is_config_map()
            || kind.is_some()
            || !view.registry().tags_of(object).is_empty()
            || view.registry().misspelling(object).is_some()
    } else {
        kind.is_some()
    }
}
