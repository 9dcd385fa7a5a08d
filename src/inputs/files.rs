//! Reads the `-f` files.

use std::path::{Path, PathBuf};

use base::{Diagnostic, Result, Secrecy};
use sops::Mac;
use vfs::{FileSystem, Kind};

use crate::world::Given;

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
pub const KUSTOMIZATIONS: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

/// `build` gives the objects of a folder with a kustomization, which is not walked when `recursive`.
pub fn read_objects(
    system: &FileSystem,
    paths: &[PathBuf],
    recursive: bool,
    build: impl Fn(&Path) -> Result<Vec<Given>>,
) -> Result<Vec<Given>> {
    let mut files = Vec::new();
    for path in paths {
        if system.is_folder(path) {
            list_folder(system, path, recursive, &mut files)?
        } else {
            files.push(path.clone())
        }
    }
    let mut objects = Vec::new();
    for file in files {
        if system.is_folder(&file) {
            objects.extend(build(&file)?);
            continue;
        }
        let documents = yaml::parse(&system.file(&file, Secrecy::Objects)?.text()?)?;
        for document in &documents {
            if let Some(annotation) = document
                .comments
                .iter()
                .find(|comment| comment.span.bytes().starts_with(b"#@"))
            {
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
fn list_folder(
    system: &FileSystem,
    folder: &Path,
    recursive: bool,
    files: &mut Vec<PathBuf>,
) -> Result<()> {
    let paths = system.list(folder)?;
    if recursive
        && paths
            .iter()
            .any(|(path, _)| KUSTOMIZATIONS.iter().any(|name| path.ends_with(name)))
    {
        files.push(folder.into());
        return Ok(());
    }
    for (path, kind) in paths {
        if system.is_folder(&path) {
            if recursive && kind != Kind::Link {
                list_folder(system, &path, recursive, files)?;
            }
        } else if path
            .extension()
            .is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
        {
            files.push(path);
        }
    }
    Ok(())
}
