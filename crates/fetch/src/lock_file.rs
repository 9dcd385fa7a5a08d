//! `apptemplate.lock.yaml`. Every later release must read what this writes.

use std::collections::BTreeMap;
use std::path::Path;

use base::{Diagnostic, Result, Secrecy, Source, bail};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use vfs::FileSystem;

use crate::cache::write_atomically;
use crate::pins::{Kind, Pin, Request};

const FORMAT: u32 = 1;
const HEADER: &str = "# Written by `kubectl apptemplate lock`, and read by `render --locked`.\n";

#[derive(PartialEq)]
pub struct Lock {
    name: String,
    pins: BTreeMap<Request, Pin>,
}

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    format: u32,
    pins: Vec<Entry>,
}

#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    kind: Kind,
    url: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    wanted: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<String>,
    digest: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    copied: bool,
}

impl Lock {
    pub(crate) fn of(pins: BTreeMap<Request, Pin>) -> Self {
        Self {
            name: String::new(),
            pins,
        }
    }

    pub fn read(files: &FileSystem, path: &Path) -> Result<Self> {
        let source = files.file(path, Secrecy::Public)?.text()?;
        check_format(&source)?;
        let (name, mut pins) = (source.name().to_owned(), BTreeMap::new());
        for Entry {
            kind,
            url,
            wanted,
            version,
            digest,
            copied,
        } in parse::<Stored>(&source)?.pins
        {
            let is_git = matches!(kind, Kind::Git | Kind::GitRepository);
            if !(if is_git {
                crate::git::is_commit(&digest)
            } else {
                k8s::is_digest(&digest)
            }) {
                bail!("`{name}` pins {url} to `{digest}`, which is not a whole commit or digest");
            } else if pins
                .insert(
                    Request {
                        kind,
                        url: url.clone(),
                        wanted,
                    },
                    Pin {
                        digest,
                        version,
                        copied,
                    },
                )
                .is_some()
            {
                bail!("`{name}` pins {url} twice");
            }
        }
        Ok(Self { name, pins })
    }

    /// Replaces a lock file, but neither one of a later format nor any other kind of file.
    pub fn write(&self, files: &FileSystem, path: &Path) -> Result<()> {
        files.follow_links(path)?;
        let found = path.metadata().ok();
        if found.as_ref().is_some_and(|existing| !existing.is_file()) {
            bail!(
                "cannot write `{}`: it is not a regular file",
                path.display()
            );
        } else if found.is_some_and(|existing| existing.len() > 0) {
            let existing = files.file(path, Secrecy::Secret)?.text()?;
            if !existing.bytes().starts_with(HEADER.trim_end().as_bytes())
                || parse::<Versioned>(&existing).is_ok()
            {
                check_format(&existing).map_err(|error| {
                    error.with_help("remove it, or choose another `--lock-file`")
                })?;
            }
        }
        let entry = |(
            Request { kind, url, wanted },
            Pin {
                digest,
                version,
                copied,
            },
        )| Entry {
            kind,
            url,
            wanted,
            version,
            digest,
            copied,
        };
        let stored = Stored {
            format: FORMAT,
            pins: self.pins.clone().into_iter().map(entry).collect(),
        };
        let text = serde_yaml::to_string(&stored).map_err(|error| error.to_string())?;
        write_atomically(path, &[HEADER.as_bytes(), text.as_bytes()], true)
            .map_err(|error| format!("cannot write `{}`: {error}", path.display()).into())
    }

    /// `known` is what the input itself pins it to.
    pub(crate) fn get(&self, request: &Request, known: Option<&Pin>) -> Result<Pin> {
        let agrees = |pin: &&Pin| known.is_none_or(|known| known.digest == pin.digest);
        self.pins
            .get(request)
            .filter(agrees)
            .cloned()
            .ok_or_else(|| {
                let wanted = if request.wanted.is_empty() {
                    String::new()
                } else {
                    format!(" at `{}`", request.wanted)
                };
                Diagnostic::new(format!("`{}` does not pin it{wanted}", self.name)).with_help(
                    "`kubectl apptemplate lock` with the same input writes the file anew",
                )
            })
    }
}

fn check_format(source: &Source) -> Result<()> {
    match parse::<Versioned>(source)?.format {
        FORMAT => Ok(()),
        other => bail!(
            "`{}` has format {other}, and this release reads only format {FORMAT}",
            source.name()
        ),
    }
}

fn parse<T: DeserializeOwned>(source: &Source) -> Result<T> {
    // Our own parser bounds depth and aliases, and points at a fault of syntax.
    yaml::parse(source)?;
    serde_yaml::from_slice(source.bytes())
        .map_err(|error| format!("`{}` is not a lock file: {error}", source.name()).into())
}
