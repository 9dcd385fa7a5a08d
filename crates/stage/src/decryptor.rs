//! Decrypts the user's input files, which no stage of a pipeline sees.

use std::sync::Arc;

use base::{Diagnostic, Result, Source};
use k8s::Identity;
use yaml::Document;

use crate::{KeyAgent, World};

pub trait Decryptor: Send + Sync {
    /// The places of the encrypted documents. Those that were encrypted together are in one group.
    fn groups(&self, documents: &[Document]) -> Vec<Vec<usize>>;

    /// Tries the keys of the `key_secrets`, and then the user's own.
    fn decrypt(
        &self,
        group: &Encrypted,
        key_secrets: &[Identity],
        world: &dyn World,
    ) -> Result<Decrypted>;

    /// Makes the agent that the World hands out.
    fn key_agent(&self) -> Option<Arc<dyn KeyAgent>> {
        None
    }
}

/// Documents that were encrypted together.
pub struct Encrypted {
    pub documents: Vec<Document>,
    /// Whether a build has changed them since, so that no checksum over the whole can hold.
    pub is_edited: bool,
}

pub struct Decrypted {
    /// Each document as YAML.
    pub documents: Vec<Source>,
    pub warning: Option<Diagnostic>,
}
