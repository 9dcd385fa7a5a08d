//! Questions to the user. None is asked unless stderr is a terminal, so that a job in CI never waits.

use std::io::{IsTerminal, stderr};

use age::secrecy::SecretString;
use zeroize::Zeroizing;

use super::Outcome;

/// Passes on what an age plugin says and asks.
#[derive(Clone)]
pub struct Terminal;

pub fn passphrase(name: &str) -> Outcome<Zeroizing<String>> {
    ask(&format!("Passphrase for {name}:"))
        .ok_or_else(|| format!("{name} has a passphrase, which is asked for only on a terminal"))
}

pub fn wrong_passphrase(name: &str) -> String {
    format!("the passphrase does not open {name}")
}

/// The answer is read from the terminal itself, since stdin may hold an input.
fn ask(question: &str) -> Option<Zeroizing<String>> {
    let prompt = format!("{} ", printable(question));
    let answer = stderr()
        .is_terminal()
        .then(|| rpassword::prompt_password(prompt))?;
    answer.ok().map(Zeroizing::new)
}

/// A plugin's message may quote the encrypted file, which must not steer the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}

impl age::Callbacks for Terminal {
    fn display_message(&self, message: &str) {
        if stderr().is_terminal() {
            let _ =
                std::io::Write::write_all(&mut stderr(), (printable(message) + "\n").as_bytes());
        }
    }

    fn confirm(&self, message: &str, yes: &str, no: Option<&str>) -> Option<bool> {
        let answer = ask(&format!(
            "{message} [y: {yes}, n: {}]",
            no.unwrap_or("cancel")
        ))?;
        Some(answer.starts_with(['y', 'Y']))
    }

    fn request_public_string(&self, description: &str) -> Option<String> {
        ask(description).map(|answer| answer.as_str().into())
    }

    fn request_passphrase(&self, description: &str) -> Option<SecretString> {
        ask(description).map(|answer| answer.as_str().into())
    }
}
