//! Runs each file under `testdata/render/` and `testdata/starlark/` as a test, such as `ytt/schema-type`.
//!
//! A case starts with a sentence on what it shows. Then come sections, each under a `-- name --`
//! line: `args` for the arguments of `render`, the input files, and last either `output` with
//! optional `warnings`, or `error`. Where a reference tool can render the same thing, `output` is its.
//! Another subcommand's arguments go under `command`, a run a line; its `output` is ours.
//! With `UPDATE_CASES=1`, changed messages are written back, for you to read in the diff.
//!
//! A Starlark case is a program that makes assertions with the functions of `tests/checks.star`.

#[allow(dead_code, reason = "the `cli` tests use the rest")]
#[path = "cli/sandbox.rs"]
mod sandbox;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use crate::sandbox::{Run, Sandbox};

fn main() -> ExitCode {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata");
    let mut trials = Vec::new();
    for group in entries(&testdata.join("render")) {
        trials.extend(entries(&group).into_iter().map(|case| trial(case, check)));
    }
    for case in entries(&testdata.join("starlark")) {
        trials.push(trial(case, check_starlark));
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = listing.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "{} is empty", folder.display());
    paths.sort();
    paths
}

fn trial(path: PathBuf, check: fn(&Path) -> Result<(), String>) -> Trial {
    let group = path.parent().unwrap().file_name().unwrap();
    let name = format!(
        "{}/{}",
        group.display(),
        path.file_stem().unwrap().display()
    );
    let lacks_shell = cfg!(not(unix)) && fs::read_to_string(&path).unwrap().contains("/bin/sh");
    Trial::test(name, move || Ok(check(&path)?)).with_ignored_flag(lacks_shell)
}

fn check_starlark(path: &Path) -> Result<(), String> {
    let name = path.file_name().unwrap().display();
    let program = fs::read_to_string(path).unwrap() + "\nfinished = True\n";
    let main = format!("#@ load('{name}', 'finished')\nfinished: #@ finished\n");
    let run = Sandbox::new()
        .write(&format!("case/{name}"), program)
        .write("case/checks.star", include_str!("checks.star"))
        .write("case/main.yml", main)
        .render("--ytt case");
    match answer(run) {
        answer if answer == "-- output --\nfinished: true\n" => Ok(()),
        answer => Err(answer),
    }
}

fn check(path: &Path) -> Result<(), String> {
    let text = fs::read_to_string(path).unwrap();
    let (input, expected) = text.split_at(
        text.find("-- output --\n")
            .or(text.find("-- error --\n"))
            .expect("an answer"),
    );
    let (sandbox, mut arguments, mut commands) = (Sandbox::new(), String::new(), None);
    for (name, content) in sections(input) {
        match name {
            "args" => arguments = content,
            "command" => commands = Some(content),
            _ => _ = sandbox.write(name, content),
        }
    }
    let actual = commands.as_ref().map_or_else(
        || answer(sandbox.render(&arguments)),
        |lines| transcript(&sandbox, lines),
    );
    let output = |answer| {
        sections(answer)
            .into_iter()
            .find(|(name, _)| *name == "output")
    };
    if actual == expected {
        Ok(())
    } else if std::env::var_os("UPDATE_CASES").is_some()
        && actual.starts_with("--")
        && (commands.is_some() || output(&actual) == output(expected))
    {
        fs::write(path, format!("{input}{actual}")).map_err(|error| error.to_string())
    } else {
        Err(format!(
            "{}\nexpected:\n{expected}\nfound:\n{actual}",
            path.display()
        ))
    }
}

fn answer(run: Run) -> String {
    match (run.status, run.stdout.as_str(), run.stderr.as_str()) {
        (Some(0), output, "") => format!("-- output --\n{output}"),
        (Some(0), output, warnings) => format!("-- output --\n{output}-- warnings --\n{warnings}"),
        (Some(1), "", error) => format!("-- error --\n{error}"),
        (status, output, error) => format!("exit status {status:?}\n{output}{error}"),
    }
}

/// Each run with what it printed. Times differ from run to run, so they become `N ms`.
fn transcript(sandbox: &Sandbox, commands: &str) -> String {
    let times = regex::Regex::new(r#"[0-9.]+( ms\b)|("milliseconds": )[0-9.e-]+"#).unwrap();
    let runs = commands.lines().map(|line| {
        let Run {
            status,
            stdout,
            stderr,
        } = sandbox.run(line);
        let messages = if stderr.is_empty() {
            stderr
        } else {
            format!("[stderr]\n{stderr}")
        };
        format!(
            "$ {line}\n{}{messages}[status {}]\n",
            times.replace_all(&stdout, "${2}N$1"),
            status.unwrap()
        )
    });
    format!("-- output --\n{}", runs.collect::<String>())
}

fn sections(text: &str) -> Vec<(&str, String)> {
    let mut sections: Vec<(&str, String)> = Vec::new();
    for line in text.split_inclusive('\n') {
        match (
            line.strip_prefix("-- ")
                .and_then(|rest| rest.strip_suffix(" --\n")),
            sections.last_mut(),
        ) {
            (Some(name), _) => sections.push((name, String::new())),
            (None, Some((_, content))) => content.push_str(line),
            (None, None) => {}
        }
    }
    sections
}
