//! What a stage is given, and what it returns. Read this first.
//!
//! A pipeline passes a [`FileSet`] through its stages. A stage gets everything else from its
//! [`Context`], and reaches outside only through the [`World`], so a test can supply all of it.

mod context;
mod decryptor;
mod facts;
mod inline;
mod journal;
mod key_agent;
mod ledger;
mod merged_values;
pub mod names;
mod placeholders;
mod reference;
mod remote;
mod world;

use base::{Origins, Result, Source};
use bytes::Bytes;
use yaml::Spanned;

pub use context::{Assignment, Context, Key, Seeds, Setting, Values};
pub use decryptor::{Decrypted, Decryptor, Encrypted};
pub use facts::{ApisField, ClusterFacts, Discovery, HelmVersion, VersionField};
pub use inline::Inline;
pub use journal::{Cause, Draft, Journal, KindFilter};
pub use key_agent::{KeyAgent, SealedKey};
pub use ledger::{Leaf, Ledger, Mention};
pub use merged_values::{merge_values, merge_values_file};
pub use placeholders::{Placeholders, StoodIn};
pub use reference::{DataReference, Referred, data_file};
pub use remote::{Image, ImageAnswer, ImageQuery, Location, Remote, Wanted};
pub use vfs::{Entry, File, RelPath, Tree};
pub use world::{Finished, KeyFile, Missing, World};

pub const STREAM_NAME: &str = "the stage's output";

pub trait Stage: Send + Sync {
    fn run(&self, files: FileSet, cx: &Context) -> Result<FileSet>;

    /// For `explain`: the paths that it reads, with `-` for the stream.
    fn paths(&self, files: &FileSet) -> Vec<&str> {
        Vec::from_iter(files.stream.is_some().then_some("-"))
    }

    /// The values that it has when it is given none, for a hint. `None` if it cannot tell.
    fn default_values(&self, _files: &FileSet, _cx: &Context) -> Option<serde_json::Value> {
        None
    }
}

#[derive(Clone, Default)]
pub struct FileSet {
    /// The fetched content, which every stage sees.
    pub root: Tree,
    /// What the stage before printed; the path `-` names it. `None` until a stage has printed.
    pub stream: Option<Vec<Part>>,
}

/// Whole documents of the stream, each with its `---`.
#[derive(Clone)]
pub struct Part {
    pub role: Role,
    pub text: Bytes,
    /// Empty unless the context is recording.
    pub origins: Origins,
}

/// Controllers treat these differently: Flux patches manifests, but not hooks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Crd,
    Manifest,
    Hook,
    Test,
}

pub enum Found {
    File(File),
    Folder(Vec<(String, File)>),
}

/// For [`Stage::paths`].
pub fn paths_or<'a>(
    paths: impl IntoIterator<Item = &'a Spanned<String>>,
    default: &'a str,
) -> Vec<&'a str> {
    let named: Vec<_> = paths.into_iter().map(|path| path.as_str()).collect();
    if named.is_empty() {
        vec![default]
    } else {
        named
    }
}

impl FileSet {
    /// The stream, for a path that names it.
    pub fn named_stream(&self) -> Result<Source> {
        Ok(self
            .stream_text()
            .ok_or("`-` is the output of the stage before, and there is none")?)
    }

    /// The file at a path, or the files below it in byte order of their paths from there.
    pub fn files_at(&self, path: &RelPath) -> Result<Found> {
        match self.root.entry(path)? {
            Some(Entry::File(file)) => Ok(Found::File(file)),
            Some(Entry::Folder) => self.root.sorted(path).map(Found::Folder),
            None => Err(format!("there is no file or folder `{}`", self.root.name_of(path)).into()),
        }
    }

    /// For a stage whose output is all manifests.
    pub fn with_output(self, text: impl Into<Bytes>, origins: Origins) -> Self {
        Self {
            stream: Some(vec![Part {
                role: Role::Manifest,
                text: text.into(),
                origins,
            }]),
            ..self
        }
    }

    /// The stream's parts, joined. An error in it is traced to the template that wrote it.
    pub fn stream_text(&self) -> Option<Source> {
        let parts = self.stream.as_ref()?;
        if let [only] = &parts[..] {
            return Some(Source::generated(
                STREAM_NAME,
                only.text.clone(),
                only.origins.clone(),
            ));
        }
        let (mut text, mut origins) = (
            Vec::with_capacity(parts.iter().map(|part| part.text.len()).sum()),
            Origins::NONE,
        );
        for part in parts {
            origins.append(text.len(), part.origins.clone());
            text.extend_from_slice(&part.text);
        }
        Some(Source::generated(STREAM_NAME, text, origins))
    }
}
