//! The manual: its transcripts give the output that they show, and its links lead somewhere.

mod links;
mod transcripts;

use std::fs;
use std::path::{Path, PathBuf};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

struct Page {
    /// From the top of the repository, with slashes.
    name: String,
    /// The lines outside of fenced blocks.
    prose: Vec<String>,
    blocks: Vec<Block>,
}

struct Block {
    language: String,
    lines: Vec<String>,
}

impl Page {
    fn read(path: &Path) -> Self {
        let mut page = Self {
            name: name_in_repository(path),
            prose: Vec::new(),
            blocks: Vec::new(),
        };
        let text = fs::read_to_string(path).unwrap();
        let mut lines = text.lines();
        while let Some(line) = lines.next() {
            let Some(language) = line.strip_prefix("```") else {
                page.prose.push(line.into());
                continue;
            };
            let content = lines.by_ref().take_while(|line| *line != "```");
            page.blocks.push(Block {
                language: language.into(),
                lines: content.map(String::from).collect(),
            });
        }
        page
    }

    fn lines_in(&self, language: &str) -> impl Iterator<Item = &String> {
        self.blocks
            .iter()
            .filter(move |block| block.language == language)
            .flat_map(|block| &block.lines)
    }
}

/// The markdown files at the top of the repository, and those below `docs` and `examples`.
fn pages() -> Vec<Page> {
    let mut paths = entries(Path::new(REPOSITORY));
    paths.extend(files_below("docs"));
    paths.extend(files_below("examples"));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.sort();
    paths.iter().map(|path| Page::read(path)).collect()
}

fn files_below(folder: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut pending = vec![Path::new(REPOSITORY).join(folder)];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(entries(&path));
        } else {
            files.push(path);
        }
    }
    files
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

fn name_in_repository(path: &Path) -> String {
    let name = path.strip_prefix(REPOSITORY).unwrap();
    name.to_str().unwrap().replace('\\', "/")
}
