//! Compares with what `render` gave earlier.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;

use base::{Result, Secrecy};
use diff::{Base, Object, Report};
use engine::{Choice, Session, has_manifest_extension};
use manifest::Manifest;
use vfs::{FileSystem, Kind};

use super::Style;
use super::comparison::{Comparison, owned_by};
use crate::cli::{Failed, Reporter};

pub fn compare(
    path: &Path,
    session: &Arc<Session>,
    style: &Style,
    reporter: &Reporter,
) -> Result<Report, Failed> {
    let config = &session.config;
    if path.as_os_str() == "-" && config.stdin_readers() > 0 {
        return reporter.check(Err(
            "`-` is named twice, but stdin can be read only once".into()
        ));
    }
    let rendered = session
        .render()
        .and_then(|results| Ok((read(&session.disk, path)?, results)));
    let (saved, results) = reporter.check_in(session, rendered)?;
    if let Some(absence) = &results.absence
        && (saved.is_empty() || !matches!(config.choice, Choice::All))
    {
        return reporter.check(Err(absence.clone()));
    }
    let (mut comparison, outputs) = Comparison::of(Base::Saved, &results);
    for (output, manifests) in outputs {
        comparison.after.extend(owned_by(output, manifests));
    }
    comparison.before = saved
        .into_iter()
        .map(|manifest| Object::new(manifest, None))
        .collect();
    // A saved render does not say which of its objects are those of a failed owner.
    if !comparison.failures.is_empty() {
        let present: HashSet<_> = comparison
            .after
            .iter()
            .map(|object| &object.manifest.id)
            .collect();
        comparison
            .before
            .retain(|object| present.contains(&object.manifest.id));
        comparison.limits.push(
            "removed objects cannot be told from those that failed to render, so none is shown"
                .into(),
        );
    }
    Ok(comparison.into_report(style, reporter).0)
}

/// A folder is read as `--output-dir` writes it.
fn read(files: &FileSystem, path: &Path) -> Result<Vec<Manifest>> {
    if !files.is_folder(path) {
        return Manifest::read_all(&files.file(path, Secrecy::Objects)?.text()?);
    }
    let mut manifests = Vec::new();
    for (path, kind) in files.list(path)? {
        if kind == Kind::Folder || has_manifest_extension(&path) && !files.is_folder(&path) {
            manifests.extend(read(files, &path)?);
        }
    }
    Ok(manifests)
}
