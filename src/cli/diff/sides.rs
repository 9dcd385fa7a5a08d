//! Gets the objects of the two sides: the render, and a revision's, a saved one, or the cluster's.

use std::path::Path;
use std::sync::Arc;

use base::{CancelFlag, Diagnostic, Result, Secrecy, Source, side_by_side};
use cluster::{Cluster, Fault};
use diff::Object;
use fetch::Revision;
use manifest::Manifest;
use stage::World;
use vfs::{FileSystem, Kind};

use super::{Flags, drift};
use crate::cli::flags::InputFlags;
use crate::cli::plan::Plan;
use crate::cli::{Failed, Reporter};

const OTHER_SIDES: &str =
    "`--base REV` compares with a git revision, and `--saved PATH` with an earlier render";

pub struct Sides {
    pub before: Vec<Object>,
    pub after: Vec<Object>,
}

pub fn with_revision(
    name: &str,
    flags: &Flags,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<Sides, Failed> {
    let files = reporter.check(flags.input.disk())?;
    let plan = plan(&files, &flags.input, flags, cancel, reporter)?;
    let revision = Arc::new(reporter.check(Revision::open(name, &flags.input.paths()))?);
    let after = render(&plan, cancel, reporter)?;
    let Some(mut input) = flags.input.without(|path| revision.lacks(path)) else {
        return Ok(Sides {
            before: Vec::new(),
            after,
        });
    };
    input.entropy = Some((plan.world.seed(), plan.world.now()));
    let earlier_reporter = reporter.for_errors(format!("at the revision `{name}`"));
    let earlier = self::plan(
        &files.at(revision.clone()),
        &input,
        flags,
        cancel,
        &earlier_reporter,
    )?;
    let before = render(&earlier, cancel, &earlier_reporter)?;
    if let [first, others @ ..] = &revision.ignored_reads()[..] {
        let more = if others.is_empty() {
            String::new()
        } else {
            format!(" and {} more", others.len())
        };
        let message = format!(
            "both sides read `{}`{more} from the working tree, as git ignores it",
            first.display()
        );
        reporter.warn(&Diagnostic::new(message));
    }
    Ok(Sides { before, after })
}

pub fn with_saved(
    path: &Path,
    flags: &Flags,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<Sides, Failed> {
    let is_stdin = |path: &Path| path.as_os_str() == "-";
    if is_stdin(path) && flags.input.paths().iter().any(|path| is_stdin(path)) {
        return reporter.check(Err(
            "`-` is named twice, but stdin can be read only once".into()
        ));
    }
    let files = reporter.check(flags.input.disk())?;
    let after = render(
        &plan(&files, &flags.input, flags, cancel, reporter)?,
        cancel,
        reporter,
    )?;
    Ok(Sides {
        before: reporter.check(read_saved(&files, path))?,
        after,
    })
}

pub fn with_cluster(
    flags: &Flags,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<Sides, Failed> {
    let mut input = flags.input.clone();
    input.as_deployed = true;
    let plan = plan(
        &reporter.check(input.disk())?,
        &input,
        flags,
        cancel,
        reporter,
    )?;
    let connected = plan
        .world
        .ask_cluster(|cluster| cluster.namespace().map(drop))
        .map_err(|fault| match fault {
            Fault::Failed(cause) => cause,
            _ if plan.world.cluster.is_none() => {
                "`--offline` forbids comparing with the cluster".into()
            }
            _ => "there is no kubeconfig, and so no cluster to compare with".into(),
        });
    reporter.check(connected.map_err(|error| error.with_help(OTHER_SIDES)))?;
    let rendered = plan.run(cancel, reporter, |pipeline, stream| {
        let objects = Manifest::read_all(stream)?;
        let owner = pipeline.owner.clone();
        Ok(
            drift::ignored_fields(pipeline.drift_rules.as_ref(), &objects)?
                .into_iter()
                .zip(
                    objects
                        .into_iter()
                        .map(move |it| Object::new(it, Some(owner.clone()))),
                ),
        )
    })?;
    let rendered: Vec<_> = rendered
        .into_iter()
        .flatten()
        .filter(|(ignored, _)| !ignored.contains(&manifest::Path::default()))
        .collect();
    let stored = side_by_side(&rendered, fetch::CONCURRENCY, |(_, object)| {
        match plan
            .world
            .ask_cluster(|cluster| stored(&object.manifest, cluster))
        {
            Err(Fault::Failed(cause)) => {
                Err(cause.prefixed(format!("cannot get {}", object.manifest.id)))
            }
            found => Ok(found.ok()),
        }
    });
    let stored = reporter.check(stored.into_iter().collect::<Result<Vec<_>>>())?;
    let mut sides = Sides {
        before: Vec::new(),
        after: Vec::new(),
    };
    for ((ignored, mut object), stored) in rendered.into_iter().zip(stored) {
        // An object that is yet to be made is shown whole.
        if let Some(mut stored) = stored {
            ignored.iter().for_each(|field| {
                [&mut object, &mut stored]
                    .into_iter()
                    .for_each(|side| side.remove(field))
            });
            sides.before.push(stored);
        }
        sides.after.push(object);
    }
    Ok(sides)
}

fn stored(rendered: &Manifest, cluster: &Cluster) -> Result<Object, Fault> {
    if rendered.id.name.is_empty() || rendered.api_version.is_empty() {
        return Err(Fault::NotFound);
    }
    let found = cluster.object(&rendered.api_version, &rendered.id)?;
    let live = Manifest {
        id: rendered.id.clone(),
        ..Manifest::read(&found.node).map_err(Fault::Failed)?
    };
    Ok(Object::new(live, None))
}

fn plan(
    files: &FileSystem,
    input: &InputFlags,
    flags: &Flags,
    cancel: &CancelFlag,
    reporter: &Reporter,
) -> Result<Plan, Failed> {
    reporter.check(
        flags
            .locked
            .read(files)
            .and_then(|lock| input.plan(files, lock, &reporter.notices, cancel)),
    )
}

fn render(plan: &Plan, cancel: &CancelFlag, reporter: &Reporter) -> Result<Vec<Object>, Failed> {
    Ok(plan
        .run(cancel, reporter, |pipeline, stream| {
            objects_in(stream, Some(&pipeline.owner))
        })?
        .into_iter()
        .flatten()
        .collect())
}

fn objects_in(stream: &Source, owner: Option<&k8s::Identity>) -> Result<Vec<Object>> {
    let manifests = Manifest::read_all(stream)?.into_iter();
    Ok(manifests
        .map(|manifest| Object::new(manifest, owner.cloned()))
        .collect())
}

/// A folder is read as `--output-dir` writes it.
fn read_saved(files: &FileSystem, path: &Path) -> Result<Vec<Object>> {
    if !files.is_folder(path) {
        return objects_in(&files.file(path, Secrecy::Objects)?.text()?, None);
    }
    let mut objects = Vec::new();
    for (path, kind) in files.list(path)? {
        let is_manifest = path
            .extension()
            .is_some_and(|it| it == "yaml" || it == "yml" || it == "json");
        if kind == Kind::Folder || is_manifest {
            objects.extend(read_saved(files, &path)?);
        }
    }
    Ok(objects)
}
