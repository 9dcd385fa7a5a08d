//! Gives arbitrary bytes to each parser and evaluator, through its stage or its controller.
//!
//! Each function tells whether the input was accepted. It panics if the stage does, or if an error's
//! position is not inside its file. `scripts/fuzz` runs them under libFuzzer.

mod objects;
mod settings;
mod world;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use base::{Budget, CancelFlag, Result, Secrecy, Source};
use k8s::Identity;
use stage::{Context, File, FileSet, RelPath, Stage, Tree, World};
use yaml::{Node, Preset};

pub use objects::{check, controllers};
pub use settings::settings;

/// A program may rightly loop for long. It must stop when it is told to.
const PATIENCE: Duration = Duration::from_millis(300);

/// What is written must read back the same.
pub fn yaml(input: &[u8]) -> bool {
    supervised(|_| {
        for document in yaml::parse(&Source::decode(
            "input",
            input.to_vec().into(),
            Secrecy::Public,
        )?)? {
            let json = yaml::to_json(&document.root, &Preset::KUBERNETES)?;
            let written = yaml::to_yaml(&json, &Preset::KUBERNETES);
            yaml::parse(&Source::new("written", written, Secrecy::Public))
                .expect("the writer gives YAML");
        }
        Ok(())
    })
}

/// Whether a template may call the functions that take seconds, and cannot be cancelled.
fn is_slow(input: &[u8]) -> bool {
    let text = String::from_utf8_lossy(input);
    ["genP", "genC", "genS", "bcrypt", "htpasswd", "derive"]
        .iter()
        .any(|name| text.contains(name))
}

pub fn go_template(input: &[u8]) -> bool {
    let files: [(_, &[u8]); 3] = [
        ("Chart.yaml", b"{apiVersion: v2, name: a, version: 1.0.0}"),
        (
            "values.yaml",
            b"{n: 3, s: hello, l: [a, 1, null], m: {b: 1, a: {x: 2}}}",
        ),
        ("templates/t.yaml", input),
    ];
    !is_slow(input)
        && run(
            |fields| helm::HelmTemplate::from_app(fields, false, None),
            "{}",
            &files,
        )
}

pub fn starlark(input: &[u8]) -> bool {
    run(
        ytt::Ytt::from_app,
        "{}",
        &[
            ("a.star", input),
            ("t.yml", b"#@ load('a.star', 'x')\nx: #@ x\n"),
        ],
    )
}

pub fn ytt(input: &[u8]) -> bool {
    run(
        ytt::Ytt::from_app,
        "{}",
        &[
            ("a.yml", b"{kind: A, list: [{name: a}, 2], map: {b: c}}"),
            ("t.yml", input),
        ],
    )
}

pub fn cue(input: &[u8]) -> bool {
    run(
        cue_stage::Cue::from_app,
        "{paths: [a.cue]}",
        &[("a.cue", input)],
    )
}

/// The first line is the file's name, which gives its format.
pub fn sops(input: &[u8]) -> bool {
    let names = [
        "a.sops.yaml",
        "a.sops.json",
        "a.sops.env",
        "a.sops.ini",
        "a.sops.bin",
    ];
    let file = names.into_iter().find_map(|name| {
        Some((
            name,
            input.strip_prefix(name.as_bytes())?.strip_prefix(b"\n")?,
        ))
    });
    file.is_some_and(|file| {
        run(
            sops::Sops::from_app,
            &format!(
                "{{age: {{privateKeysSecretRef: {{name: key}}}}, paths: [{}]}}",
                file.0
            ),
            &[file],
        )
    })
}

fn run<S: Stage>(build: fn(&Node) -> Result<S>, fields: &str, files: &[(&str, &[u8])]) -> bool {
    supervised(|budget| {
        let mut root = Tree::default();
        for (name, bytes) in files {
            root.insert(
                RelPath::new(name)?,
                File::in_memory(*name, bytes.to_vec(), Secrecy::Public),
            );
        }
        let fields = yaml::parse(&Source::new("fields", fields.to_owned(), Secrecy::Public))?
            .remove(0)
            .root;
        let world: Arc<dyn World> = Arc::new(world::Fixed::default());
        // Half of the inputs take each path.
        let recording = files.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() % 2 == 0;
        let cx = Context {
            world: &world,
            owner: &Identity::new("v1", "App", "default", "a"),
            values: Vec::new(),
            budget,
            recording,
            journal: None,
            warnings: Default::default(),
            build_stage: &|name, _| Err(format!("there is no stage `{name}`").into()),
        };
        build(&fields)?
            .run(FileSet { root, stream: None }, &cx)
            .map(drop)
    })
}

fn supervised(work: impl FnOnce(&Budget) -> Result<()> + Send) -> bool {
    supervised_with_flag(|cancel| work(&Budget::new(cancel)))
}

/// On a thread such as renders have.
fn supervised_with_flag(work: impl FnOnce(CancelFlag) -> Result<()> + Send) -> bool {
    let (cancel, (sender, receiver)) = (CancelFlag::default(), mpsc::channel());
    std::thread::scope(|scope| {
        let flag = cancel.clone();
        let worker = base::render_thread().spawn_scoped(scope, move || {
            let _closed_at_the_end: mpsc::Sender<()> = sender;
            let Err(error) = work(flag).map_err(|error| error.traced()) else {
                return true;
            };
            for span in error.span.iter().chain(&error.excerpt) {
                assert!(
                    span.range.start <= span.range.end
                        && span.range.end <= span.source.bytes().len(),
                    "{}",
                    error.message
                );
            }
            false
        });
        if receiver.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            cancel.raise();
        }
        worker
            .expect("a thread")
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

#[cfg(test)]
mod tests;
