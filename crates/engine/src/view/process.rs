//! Runs a program for the `exec` stage.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use base::{Budget, MAX_BYTES, Result, check_bytes};
use bytes::Bytes;
use stage::Finished;

const POLL: Duration = Duration::from_millis(2);

pub fn run(command: &[String], input: Bytes, budget: &Budget) -> Result<Finished> {
    let (program, arguments) = command.split_first().ok_or("there is no program to run")?;
    let mut command = Command::new(program);
    command
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let failed = |error: io::Error| format!("cannot run `{program}`: {error}");
    let mut child = command.spawn().map_err(failed)?;
    let finished = converse(&mut child, input, budget);
    if !matches!(finished, Ok(Ok(_))) {
        // It may have ended already.
        let _ = child.kill().and_then(|()| child.wait());
    }
    finished.map_err(failed)?
}

/// The threads are not waited for after a failure, since the program's own children may keep the pipes open.
fn converse(child: &mut Child, input: Bytes, budget: &Budget) -> io::Result<Result<Finished>> {
    let stdin = child.stdin.take();
    // A program need not read its input.
    thread::Builder::new().spawn(move || stdin.map(|mut pipe| pipe.write_all(&input)))?;
    let stdout = drain(child.stdout.take())?;
    let stderr = drain(child.stderr.take())?;
    loop {
        if let Err(limit) = budget.enter() {
            return Ok(Err(limit.into()));
        } else if let Some(status) = child.try_wait()?
            && stdout.is_finished()
            && stderr.is_finished()
        {
            let [stdout, stderr] = [stdout, stderr]
                .map(|reader| reader.join().unwrap_or(Err(io::ErrorKind::Other.into())));
            return Ok(Ok(Finished {
                status,
                stdout: stdout?,
                stderr: stderr?,
            }));
        }
        thread::sleep(POLL);
    }
}

fn drain(pipe: Option<impl Read + Send + 'static>) -> io::Result<JoinHandle<io::Result<Bytes>>> {
    thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        if let Some(pipe) = pipe {
            pipe.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        }
        check_bytes(bytes.len()).map_err(|limit| io::Error::other(limit.to_string()))?;
        Ok(bytes.into())
    })
}
