//! `completion`: scripts for shells, and the answers that kubectl asks a plugin for.

use clap::{Arg, Args, Command, ValueEnum};
use clap_complete::Shell;

const EXAMPLES: &str = "Examples:
  source <(kubectl apptemplate completion bash)
  kubectl apptemplate completion kubectl > ~/.local/bin/kubectl_complete-apptemplate
  chmod +x ~/.local/bin/kubectl_complete-apptemplate";
/// kubectl's directives: whether the shell may offer files instead.
const OFFER_FILES: &str = ":0\n";
const NO_FILES: &str = ":4\n";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Flags {
    target: Target,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Bash,
    Zsh,
    Fish,
    Powershell,
    /// The program `kubectl_complete-apptemplate`, which kubectl runs for `kubectl apptemplate <TAB>`
    Kubectl,
}

pub fn script(flags: &Flags, mut command: Command) -> Vec<u8> {
    let shell = match flags.target {
        Target::Bash => Shell::Bash,
        Target::Zsh => Shell::Zsh,
        Target::Fish => Shell::Fish,
        Target::Powershell => Shell::PowerShell,
        Target::Kubectl if cfg!(windows) => {
            return b"@kubectl apptemplate __complete %*\r\n".into();
        }
        Target::Kubectl => {
            return b"#!/bin/sh\nexec kubectl apptemplate __complete \"$@\"\n".into();
        }
    };
    let name = command.get_name().to_owned();
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, name, &mut script);
    // In its script for bash, clap spells a name that has a hyphen in two ways, which then never match.
    String::from_utf8_lossy(&script)
        .replace("kubectl__subcmd__apptemplate", "kubectl__apptemplate")
        .into()
}

/// What can stand for the last word, a line each, and then a directive.
pub fn answer(words: &[String], mut top: Command) -> String {
    top.build();
    let (last, earlier) = words
        .split_last()
        .map_or(("", words), |(last, earlier)| (last.as_str(), earlier));
    let command = earlier.iter().fold(&top, |command, word| {
        command.find_subcommand(word).unwrap_or(command)
    });
    let flag = |word: &str| {
        let is_named = |flag: &&Arg| {
            flag.get_long()
                .is_some_and(|long| word == format!("--{long}"))
                || flag
                    .get_short()
                    .is_some_and(|short| word == format!("-{short}"))
        };
        command
            .get_arguments()
            .find(is_named)
            .filter(|flag| flag.get_action().takes_values())
    };
    let joined = last
        .split_once('=')
        .and_then(|(name, start)| Some((flag(name)?, start)));
    let (offers, start): (Vec<_>, _) = match joined.or_else(|| Some((flag(earlier.last()?)?, last)))
    {
        Some((flag, start)) => (values_of(flag), start),
        None if last.starts_with('-') => {
            let offer = |flag: &Arg| {
                Some(described(
                    format!("--{}", flag.get_long()?),
                    flag.get_help(),
                ))
            };
            (command.get_arguments().filter_map(offer).collect(), last)
        }
        None => {
            let subcommands = command.get_subcommands().filter(|it| !it.is_hide_set());
            let subcommands = subcommands.map(|it| described(it.get_name().into(), it.get_about()));
            (
                subcommands
                    .chain(command.get_positionals().flat_map(values_of))
                    .collect(),
                last,
            )
        }
    };
    let directive = if offers.is_empty() {
        OFFER_FILES
    } else {
        NO_FILES
    };
    offers
        .into_iter()
        .filter(|offer| offer.starts_with(start))
        .chain([directive.into()])
        .collect()
}

fn values_of(argument: &Arg) -> Vec<String> {
    argument
        .get_possible_values()
        .iter()
        .map(|value| described(value.get_name().into(), value.get_help()))
        .collect()
}

fn described(word: String, help: Option<&clap::builder::StyledStr>) -> String {
    help.map_or_else(|| format!("{word}\n"), |help| format!("{word}\t{help}\n"))
}
