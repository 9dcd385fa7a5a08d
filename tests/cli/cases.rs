//! Runs each file under `testdata/render/`. A new test is a new file.
//!
//! A case starts with a sentence on what it shows. Then come sections, each under a `-- name --`
//! line: `args` for the arguments of `render`, the input files, and last either `output` with
//! optional `warnings`, or `error`. Where a reference tool can render the same thing, `output` is its.
//! Another subcommand's arguments go under `command`, a run a line; its `output` is ours.
//! With `UPDATE_CASES=1`, changed messages are written back, for you to read in the diff.

use std::fs;
use std::path::Path;

use crate::sandbox::{Run, Sandbox};

#[test]
fn every_case_gives_its_answer() {
    let groups =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/render")).unwrap();
    let cases: Vec<_> = groups
        .flat_map(|group| fs::read_dir(group.unwrap().path()).unwrap())
        .collect();
    assert!(!cases.is_empty());
    let failures: Vec<_> = cases
        .into_iter()
        .filter_map(|case| check(&case.unwrap().path()).err())
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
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
