//! Reads the `-f` files.

use std::path::{Path, PathBuf};

use base::{Diagnostic, Result, Secrecy, Source};
use sops::Mac;
use stage::File;
use stage::local::{self, Kind};

use crate::world::Given;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// A file that the user named; `-` is stdin.
pub fn read_named(path: &Path, secrecy: Secrecy) -> Result<Source> {
    if path.as_os_str() == "-" { File::standard_input(secrecy)? } else { File::on_disk(path, secrecy) }.text()
}

/// `build` gives the objects of a folder with a kustomization, which is not walked when `recursive`.
pub fn read_objects(
    paths: &[PathBuf],
    recursive: bool,
    build: impl Fn(&Path) -> Result<Vec<Given>>,
) -> Result<Vec<Given>> {
    let mut files = Vec::new();
    for path in paths {
        if local::is_folder(path) { list_folder(path, recursive, &mut files)? } else { files.push(path.clone()) }
    }
    let mut objects = Vec::new();
    for file in files {
        if local::is_folder(&file) {
            objects.extend(build(&file)?);
            continue;
        }
        let documents = yaml::parse(&read_named(&file, Secrecy::Objects)?)?;
        for document in &documents {
            if let Some(annotation) = document.comments.iter().find(|comment| comment.span.bytes().starts_with(b"#@")) {
                return Err(Diagnostic::new(
                    "this file is a ytt template, and read as plain YAML it would lose fields",
                )
                .at(annotation.span.clone())
                .with_help(format!(
                    "render it first: kubectl apptemplate render --ytt {} | kubectl apptemplate render -f -",
                    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")).display()
                )));
            }
        }
        objects.extend(Given::read(documents, Mac::Checked)?);
    }
    Ok(objects)
}

/// As in kubectl: by name, and without following links to folders.
fn list_folder(folder: &Path, recursive: bool, files: &mut Vec<PathBuf>) -> Result<()> {
    let mut paths = local::list(folder).map_err(|error| format!("cannot read `{}`: {error}", folder.display()))?;
    paths.sort_by(|a, b| a.0.cmp(&b.0));
    if recursive && paths.iter().any(|(path, _)| KUSTOMIZATIONS.iter().any(|name| path.ends_with(name))) {
        files.push(folder.into());
        return Ok(());
    }
    for (path, kind) in paths {
        if local::is_folder(&path) {
            if recursive && kind != Kind::Link {
                list_folder(&path, recursive, files)?;
            }
        } else if path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known)) {
            files.push(path);
        }
    }
    Ok(())
}
