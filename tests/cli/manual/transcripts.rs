//! Runs the `console` blocks of each page, in order, in a fresh copy of `examples/`.
//!
//! A line that starts with `$ ` is a command, and the lines after it are its stdout and stderr together. In those,
//! `...` matches the rest of a line, or by itself any number of lines. A command is `cd`, `cat`, `echo $?`, or this
//! program with an optional `> FILE`. No shell reads it. A `diff` block is an edit that the reader is asked to make.
//!
//! `sh` blocks are not run: they need a cluster, a network or the reader's own files. Only their flags are checked.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use regex::Regex;

use super::{Page, files_below, name_in_repository, pages};
use crate::diff::commit;
use crate::sandbox::Sandbox;

#[test]
fn transcripts_hold_inside_a_checkout() {
    for page in pages_with_commands() {
        let sandbox = copy_of_examples();
        commit(&sandbox);
        Terminal::new(sandbox).follow(&page);
    }
}

#[test]
fn transcripts_hold_outside_a_checkout() {
    for page in pages_with_commands() {
        let needs_git = commands(&page).any(|command| command.contains(" --base "));
        if !needs_git {
            Terminal::new(copy_of_examples()).follow(&page);
        }
    }
}

#[test]
fn the_readme_the_first_runs_and_the_guides_have_transcripts() {
    let names: Vec<_> = pages_with_commands().map(|page| page.name).collect();
    for start in ["README.md", "docs/start/", "docs/guides/", "examples/"] {
        assert!(names.iter().any(|name| name.starts_with(start)), "{start}");
    }
}

#[test]
fn every_example_has_a_transcript() {
    let pages = pages();
    let index = pages.iter().find(|page| page.name == "examples/README.md");
    let commands: Vec<_> = commands(index.unwrap()).collect();
    for path in files_below("examples") {
        if let ["examples", example, _, ..] =
            name_in_repository(&path).split('/').collect::<Vec<_>>()[..]
        {
            let enters = |command: &&str| {
                command.starts_with("cd ") && command.ends_with(&format!("/{example}"))
            };
            assert!(commands.iter().any(enters), "{example}");
        }
    }
}

#[test]
fn commands_that_are_not_run_use_only_flags_that_exist() {
    let command = Regex::new(r"kubectl[ -]apptemplate ([a-z]+)([^|]*)").unwrap();
    let flag = Regex::new(r" (--?[a-zA-Z][a-z-]*)").unwrap();
    let mut count = 0;
    for page in pages() {
        for line in page.lines_in("sh") {
            for found in command.captures_iter(line.split(" #").next().unwrap()) {
                let help = Sandbox::new()
                    .run(&format!("{} --help", &found[1]))
                    .output();
                for name in flag.captures_iter(&found[2]) {
                    let listed = Regex::new(&format!(r"(?m)^ +(-., )?{}\b[^-]", &name[1])).unwrap();
                    assert!(listed.is_match(&help), "{}: {line}", page.name);
                    count += 1;
                }
            }
        }
    }
    assert!(count > 0, "no flag was found");
}

fn commands(page: &Page) -> impl Iterator<Item = &str> {
    page.lines_in("console")
        .filter_map(|line| line.strip_prefix("$ "))
}

fn pages_with_commands() -> impl Iterator<Item = Page> {
    let mut pages = pages();
    pages.retain(|page| commands(page).next().is_some());
    assert!(!pages.is_empty(), "no command was found");
    pages.into_iter()
}

fn copy_of_examples() -> Sandbox {
    let sandbox = Sandbox::new();
    for path in files_below("examples") {
        sandbox.write(&name_in_repository(&path), fs::read(&path).unwrap());
    }
    sandbox
}

struct Terminal {
    sandbox: Sandbox,
    folder: PathBuf,
    last_status: i32,
}

impl Terminal {
    fn new(sandbox: Sandbox) -> Self {
        Self {
            folder: sandbox.path(""),
            sandbox,
            last_status: 0,
        }
    }

    fn follow(&mut self, page: &Page) {
        for block in &page.blocks {
            match block.language.as_str() {
                "console" => self.replay(&page.name, &block.lines),
                "diff" => self.edit(&block.lines),
                _ => {}
            }
        }
    }

    fn replay(&mut self, page: &str, lines: &[String]) {
        for exchange in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
            let command = exchange[0]
                .strip_prefix("$ ")
                .expect("a transcript starts with a command");
            let output = self.run(command);
            assert!(
                pattern_of(&exchange[1..]).is_match(&output),
                "{page} shows other output than this:\n$ {command}\n{output}"
            );
        }
    }

    /// The block has `--- FILE`, and then one hunk without line numbers.
    fn edit(&self, lines: &[String]) {
        let path = self.folder.join(lines[0].strip_prefix("--- ").unwrap());
        let side_without = |sign| -> String {
            let kept = lines[1..].iter().filter(|line| !line.starts_with(sign));
            kept.map(|line| format!("{}\n", &line[1..])).collect()
        };
        let before = side_without('+');
        let text = fs::read_to_string(&path).unwrap();
        assert_eq!(text.matches(&before).count(), 1, "{before}");
        fs::write(path, text.replace(&before, &side_without('-'))).unwrap();
    }

    fn run(&mut self, command: &str) -> String {
        let words: Vec<_> = command
            .split_whitespace()
            .map(|word| word.trim_matches('\''))
            .collect();
        match words[..] {
            ["cd", folder] => {
                self.folder.push(folder);
                assert!(self.folder.is_dir(), "{command}");
                String::new()
            }
            ["cat", file] => fs::read_to_string(self.folder.join(file)).unwrap(),
            ["echo", "$?"] => format!("{}\n", self.last_status),
            ["kubectl", "apptemplate", ref arguments @ .., ">", file] => {
                self.run_program(arguments, Some(file))
            }
            ["kubectl", "apptemplate", ref arguments @ ..]
            | ["cargo", "run", "-q", "--", ref arguments @ ..] => self.run_program(arguments, None),
            _ => panic!("`{command}` cannot be run here; show it in an `sh` block"),
        }
    }

    fn run_program(&mut self, arguments: &[&str], redirection: Option<&str>) -> String {
        // Both streams go to one file, which keeps the order that a terminal would show.
        let screen = tempfile::NamedTempFile::new().unwrap();
        let stderr = screen.as_file().try_clone().unwrap();
        let stdout = match redirection {
            Some(file) => File::create(self.folder.join(file)),
            None => stderr.try_clone(),
        };
        let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-apptemplate"));
        command
            .args(arguments)
            .current_dir(&self.folder)
            .env_clear()
            .env("HOME", self.sandbox.path("home"))
            .stdin(Stdio::null())
            .stdout(stdout.unwrap())
            .stderr(stderr);
        // A transcript that needs a network then fails, and contacts nothing.
        if !arguments.contains(&"--offline") {
            command.arg("--offline");
        }
        if arguments.contains(&"--allow-exec") {
            command.env("PATH", std::env::var_os("PATH").unwrap());
        }
        self.last_status = command.status().unwrap().code().unwrap();
        let output = fs::read_to_string(screen.path()).unwrap();
        if cfg!(windows) {
            return output.replace('\\', "/");
        }
        output
    }
}

fn pattern_of(shown: &[String]) -> Regex {
    assert!(
        shown != ["..."],
        "a transcript must show some of its output"
    );
    let mut pattern = String::from(r"\A");
    for line in shown {
        match line.strip_suffix("...") {
            Some("") => pattern += r"(?:.*\n)*",
            Some(start) => pattern += &format!(r"{}.*\n", regex::escape(start)),
            None => pattern += &format!(r"{} *\n", regex::escape(line)),
        }
    }
    Regex::new(&(pattern + r"\z")).unwrap()
}
