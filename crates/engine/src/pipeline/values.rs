//! Where a step's values come from. Each source gives files, which the stage merges.

use base::{Diagnostic, Result, Secrecy, Source};
use stage::{Encrypted, FileSet, Values};

use crate::View;

pub struct ValuesSource(Box<Resolve>);

type Resolve = dyn Fn(&FileSet, &View) -> Result<Vec<Values>> + Send + Sync;

impl ValuesSource {
    pub fn new(
        resolve: impl Fn(&FileSet, &View) -> Result<Vec<Values>> + Send + Sync + 'static,
    ) -> Self {
        Self(Box::new(resolve))
    }

    pub fn fixed(values: Values) -> Self {
        Self::new(move |_, _| Ok(vec![values.clone()]))
    }
}

/// `all` are the stage's own, which go first.
pub(super) fn resolve(
    mut all: Vec<Values>,
    sources: &[ValuesSource],
    of_flags: &[Values],
    files: &FileSet,
    view: &View,
) -> Result<Vec<Values>> {
    for ValuesSource(resolve) in sources {
        all.extend(resolve(files, view)?);
    }
    for values in of_flags {
        all.push(match values {
            // No controller sees a flag's file, so one that is encrypted is decrypted here.
            Values::File(file) if is_encrypted(file, view) => Values::File(decrypted(file, view)?),
            other => other.clone(),
        });
    }
    for values in &all {
        if let Values::File(file) = values
            && is_encrypted(file, view)
        {
            let error = Diagnostic::new(format!(
                "`{}` is encrypted, and nothing decrypts it",
                file.name()
            ));
            return Err(
                error.with_help("put a `sops` stage before this one, and name the decrypted file")
            );
        }
    }
    Ok(all)
}

/// Whether sops has encrypted this file. What cannot be parsed is left for its reader to report.
pub fn is_encrypted(file: &Source, view: &View) -> bool {
    if memchr::memmem::find(file.bytes(), b"ENC[").is_none() {
        return false;
    }
    let documents = yaml::parse(file).unwrap_or_default();
    let groups = view.registry().decryptor.groups(&documents);
    // Values may hold whole encrypted objects for a template to print, and those are not ours to open.
    groups
        .iter()
        .flatten()
        .any(|&place| documents[place].root.get("sops").is_some())
}

fn decrypted(file: &Source, view: &View) -> Result<Source> {
    let documents = view.decrypt(&Encrypted {
        documents: yaml::parse(file)?,
        is_edited: false,
    })?;
    let name = documents.first().map_or(file.name(), Source::name);
    let texts: Vec<_> = documents
        .iter()
        .map(|document| &document.bytes()[..])
        .collect();
    Ok(Source::new(
        name,
        texts.join(&b"---\n"[..]),
        Secrecy::Secret,
    ))
}
