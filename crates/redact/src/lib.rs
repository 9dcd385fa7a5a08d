//! Masks secrets in messages, diffs and explanations. A [`Redactor`] finds them in three ways.
//!
//! - By flow: a second, shadow render reads each secret through [`scramble`], and whatever differs
//!   between the two renders came from a secret, however a template cut or encoded it.
//! - By spelling: a known secret is masked wherever it stands, raw, escaped or encoded.
//! - By position: the data of a Secret, the values in a secret file, and a URL's password.
//!
//! A value that the inputs hold in the clear ([`ClearText`]) is masked only by position.

mod align;
mod clear;
mod fields;
mod flow;
mod messages;
mod position;
mod ranges;
mod scramble;
mod search;
mod spellings;
mod structure;
mod urls;

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use base::Source;
use manifest::Manifest;

pub use clear::ClearText;
pub use fields::{Change, Earlier, mask_all};
pub use scramble::scramble;

use flow::Flows;
use messages::MessageFlows;
use search::Search;

/// The text that stands in place of a secret.
pub const MASK: &str = "***";

pub struct Redactor {
    shows_secrets: bool,
    clear: Arc<ClearText>,
    /// The values that renders read. Their parts and fragments are secret too.
    secrets: Vec<Vec<u8>>,
    /// These values are secret only as a whole.
    whole_values: BTreeSet<String>,
    /// The search is built at its first use, since most runs print no message.
    search: OnceLock<Search>,
    flows: Flows,
    messages: MessageFlows,
    secret_documents: position::SecretDocuments,
}

impl Redactor {
    pub fn new(secrets: &[Vec<u8>], clear: Arc<ClearText>) -> Self {
        Self {
            shows_secrets: false,
            clear,
            secrets: secrets.to_vec(),
            whole_values: BTreeSet::new(),
            search: OnceLock::new(),
            flows: Flows::default(),
            messages: MessageFlows::default(),
            secret_documents: position::SecretDocuments::default(),
        }
    }

    /// Shows every secret. Control characters in messages are still escaped.
    pub fn none() -> Self {
        Self {
            shows_secrets: true,
            ..Self::new(&[], Arc::default())
        }
    }

    pub fn shows_secrets(&self) -> bool {
        self.shows_secrets
    }

    /// Also masks the data of rendered Secrets. A chart puts much there that is no secret, so a value counts
    /// only as a whole, and not if `clear` holds it or it is a part of a name or an image.
    pub fn add_rendered<'a>(
        &mut self,
        manifests: impl IntoIterator<Item = &'a Manifest>,
        clear: &ClearText,
    ) {
        if self.shows_secrets {
            return;
        }
        let mut public = Vec::new();
        let mut values = BTreeSet::new();
        for manifest in manifests {
            public.extend([manifest.id.name.as_str(), &manifest.id.namespace]);
            public.extend(manifest::images_in(&manifest.content));
            values.extend(manifest.secrets().into_iter().map(str::trim));
        }
        values.retain(|value| {
            value.len() >= spellings::SHORTEST_SECRET && !clear.holds(value.as_bytes())
        });
        self.add_whole_values(search::absent_from(values, &public.join("\n")));
    }

    /// Masks what differs between the output of a render that read secrets and the output of its shadow.
    /// Without a shadow, each word that the inputs do not hold in the clear is masked.
    pub fn add_flow(&mut self, real: &Source, shadow: Option<&Source>) {
        if self.shows_secrets || shadow.is_some_and(|shadow| shadow.bytes() == real.bytes()) {
            return;
        }
        let long_words = self.flows.add(real, shadow, &self.clear);
        self.add_whole_values(long_words);
        self.messages.add_text(real, shadow);
    }

    fn add_whole_values(&mut self, values: Vec<String>) {
        for value in values {
            if self.whole_values.insert(value) {
                self.search.take();
            }
        }
    }

    fn search(&self) -> &Search {
        self.search
            .get_or_init(|| Search::new(&self.secrets, &self.whole_values, self.clear.clone()))
    }
}
