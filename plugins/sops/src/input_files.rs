//! Encrypted objects and values among the files that the user names.

use std::sync::Arc;

use base::{Diagnostic, Result};
use k8s::Identity;
use stage::{Decrypted, Decryptor, Encrypted, KeyAgent, World};
use yaml::Document;

use crate::agent::Agent;
use crate::key_sources::{self, KeyFilter};
use crate::{Keyring, Mac, stream};

pub struct InputDecryptor;

impl Decryptor for InputDecryptor {
    fn groups(&self, documents: &[Document]) -> Vec<Vec<usize>> {
        stream::encrypted_groups(documents)
    }

    fn key_agent(&self) -> Option<Arc<dyn KeyAgent>> {
        Some(Arc::new(Agent::default()))
    }

    fn decrypt(
        &self,
        group: &Encrypted,
        key_secrets: &[Identity],
        world: &dyn World,
    ) -> Result<Decrypted> {
        let mac = if group.is_edited {
            Mac::Ignored
        } else {
            Mac::Checked
        };
        let open = |keyring: &Keyring| {
            stream::decrypt_group(&group.documents, mac, &|| Ok(keyring), world)
        };
        // Placeholders take no key. Otherwise this is the error that names the recipients.
        let mut opened = open(&Keyring::new(&[], None));
        for id in key_secrets {
            if opened.is_err()
                && let Ok(keyring) = key_sources::of_secret(id, KeyFilter::Any, world)?
            {
                opened = open(&keyring);
            }
        }
        let mut warning = None;
        if opened.is_err()
            && let Some(keyring) = key_sources::own(world)?
        {
            opened = open(&keyring);
            let file = group.documents[0].root.span.source.name();
            let message = format!(
                "decrypting `{file}` with your own keys ({})",
                keyring.places()
            );
            warning = Some(Diagnostic::new(message));
        }
        Ok(Decrypted {
            documents: opened?,
            warning,
        })
    }
}
