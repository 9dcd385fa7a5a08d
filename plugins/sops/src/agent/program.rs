//! Runs a program that prints a key. The key passes through a pipe, and never through a file.

use std::io::Write;
use std::process::{Command, Stdio};

use zeroize::Zeroizing;

use super::Outcome;
use crate::keys::Secret;

pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// As in sops, the line is split as a shell would split it, and no shell runs it.
pub fn key_command(variable: &str, line: &str, recipient: &str) -> Outcome<Secret> {
    let words = shlex::split(line).unwrap_or_default();
    let (program, arguments) = words
        .split_first()
        .ok_or_else(|| format!("{variable} holds no command, or a quote that is not closed"))?;
    let mut command = Command::new(program);
    command.args(arguments).env("SOPS_AGE_RECIPIENT", recipient);
    output(command, variable, "")
}

/// `name` is what messages call the program.
pub fn output(mut command: Command, name: &str, input: &str) -> Outcome<Secret> {
    let cannot_run = |error| format!("cannot run {name}: {error}");
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().map_err(cannot_run)?;
    let stdin = child.stdin.take();
    let finished = std::thread::scope(|scope| {
        // A program need not read its input.
        scope.spawn(|| stdin.map(|mut pipe| pipe.write_all(input.as_bytes())));
        child.wait_with_output()
    });
    let finished = finished.map_err(cannot_run)?;
    let printed = Zeroizing::new(finished.stdout);
    if finished.status.success() {
        return Ok(printed);
    }
    let said = String::from_utf8_lossy(&finished.stderr);
    let last = said.trim().lines().last().map(|line| format!(": {line}"));
    Err(format!(
        "{name} has failed ({}){}",
        finished.status,
        last.unwrap_or_default()
    ))
}
