//! What one render read, and what it has to say. A render that is discarded leaves no trace beyond its record.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use base::{Diagnostic, Result, Secrecy};
use bytes::Bytes;
use k8s::Identity;
use sources::{Artifact, Place};
use stage::StoodIn;
use vfs::{Gap, ReadLog};

use crate::View;
use crate::catalog::{Catalog, Destination, Known, Publishers, Query};

const MAX_GAP_NOTES: usize = 3;

/// Gives the files of a source, on whichever side the view is.
pub type Opener = Arc<dyn Fn(&View) -> Result<Artifact> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Record {
    pub lookups: Vec<Arc<Lookup>>,
    /// Whether each custom kind counted as one without namespaces.
    pub scopes: Vec<(Identity, bool)>,
    /// Whether a known CRD defined each API that was asked about.
    pub apis: Vec<(Destination, String, bool)>,
    /// All such APIs of a cluster, if they were listed.
    pub api_lists: Vec<(Destination, Vec<String>)>,
    pub publishers: Option<Publishers>,
    pub trees: Vec<Arc<TreeRead>>,
    /// Whether it has used the disk in a way that `trees` does not cover, so that it can stand for no other side.
    pub has_unlogged_reads: bool,
    pub has_local_reads: bool,
    /// Whether `trees` holds all that it will read of local files, though it has yet to fetch.
    pub has_read_ahead: bool,
    /// What it asked of the network, as it was sent.
    pub requests: BTreeSet<String>,
    /// Whether content from the network or the cluster may be in its output.
    pub has_fetched: bool,
    /// The objects that it needed for their content, and did not find.
    pub misses: Vec<Identity>,

    pub has_secrets: bool,
    pub has_cluster_secrets: bool,
    /// The objects that it used, and into which a secret may have flowed.
    pub secret_bearers: Vec<Arc<Known>>,

    /// The versions of the render's own sources.
    pub versions: Vec<String>,
    pub warnings: Vec<Diagnostic>,
    /// The lines that its templates have printed for the user.
    pub printed: String,
    pub stood_in: StoodIn,
    /// The git references in whose place it has read the working tree.
    pub replaced: BTreeSet<String>,
}

pub struct Lookup {
    pub query: Query,
    pub answer: Vec<Arc<Known>>,
}

/// The files of one source, and what was asked of them.
pub struct TreeRead {
    pub open: Opener,
    pub revision: Option<String>,
    pub place: Place,
    pub log: Arc<ReadLog>,
    /// Whether the other side may have other files. Both sides share what comes from the network.
    pub may_differ: bool,
    /// Many renders share one chart, which is compared with the other side's only once.
    pub holds_on_other_side: OnceLock<bool>,
}

impl Record {
    /// Takes over the record of work that was done for this render.
    pub fn add(&mut self, other: &Self) {
        self.lookups.extend(other.lookups.iter().cloned());
        self.scopes.extend(other.scopes.iter().cloned());
        self.apis.extend(other.apis.iter().cloned());
        self.api_lists.extend(other.api_lists.iter().cloned());
        self.publishers = self.publishers.take().or(other.publishers.clone());
        self.trees.extend(other.trees.iter().cloned());
        self.has_unlogged_reads |= other.has_unlogged_reads;
        self.has_local_reads |= other.has_local_reads;
        self.requests.extend(other.requests.iter().cloned());
        self.has_fetched |= other.has_fetched;
        self.misses.extend(other.misses.iter().cloned());
        self.has_secrets |= other.has_secrets;
        self.has_cluster_secrets |= other.has_cluster_secrets;
        self.secret_bearers
            .extend(other.secret_bearers.iter().cloned());
        self.warnings.extend(other.warnings.iter().cloned());
        self.stood_in.add(&other.stood_in);
        self.replaced.extend(other.replaced.iter().cloned());
    }

    /// Whether a fetch may lead it to local files that it has not read yet.
    pub fn may_read_more(&self) -> bool {
        self.has_local_reads && !self.has_read_ahead
    }

    /// Whether the catalog gives the same answers as it did.
    pub fn holds_for(&self, catalog: &Catalog, destination: &Destination) -> bool {
        let is_current = |lookup: &Arc<Lookup>| {
            let answer = catalog.answer(&lookup.query, destination);
            answer.len() == lookup.answer.len()
                && answer
                    .iter()
                    .zip(&lookup.answer)
                    .all(|(new, old)| new.is_same(old))
        };
        self.lookups.iter().all(is_current)
            && self
                .scopes
                .iter()
                .all(|(kind, was)| catalog.is_cluster_kind(kind) == *was)
            && self
                .apis
                .iter()
                .all(|(target, api, was)| catalog.has_api(target, api) == *was)
            && self
                .api_lists
                .iter()
                .all(|(target, apis)| catalog.apis(target) == *apis)
            && self
                .publishers
                .as_ref()
                .is_none_or(|seen| *seen == catalog.publishers)
    }

    /// Whether the other side, which `view` looks at, has the same objects and files.
    pub fn holds_on_other_side(&self, view: &View) -> bool {
        !self.has_unlogged_reads
            && self.holds_for(view.catalog(), view.destination())
            && self
                .trees
                .iter()
                .all(|tree| !tree.may_differ || tree.holds_on(view))
    }

    /// The kinds and names whose change may change an answer.
    pub fn topics(&self) -> impl Iterator<Item = Identity> {
        let of_lookups = self.lookups.iter().map(|lookup| lookup.query.topic());
        let of_apis = (!self.apis.is_empty() || !self.api_lists.is_empty()).then(api_topic);
        of_lookups
            .chain(self.scopes.iter().map(|(kind, _)| kind.clone()))
            .chain(of_apis)
    }

    /// Says which files the render looked for in vain, because they are left out of its sources. An ignored file is
    /// meant to be absent, so only an error names it.
    pub fn tell_gaps<T>(&mut self, result: Result<T>) -> Result<T> {
        let gaps: Vec<_> = self.trees.iter().flat_map(|tree| tree.log.gaps()).collect();
        let mut gaps = gaps.into_iter();
        let note = |error: Diagnostic, (path, gap)| {
            let reason = match gap {
                Gap::Link { .. } => "it is a symbolic link, which the controller leaves out",
                Gap::Ignored(reason) => reason,
            };
            error.with_note(format!("`{path}` is not in the source, since {reason}"))
        };
        let value = result.map_err(|error| gaps.by_ref().take(MAX_GAP_NOTES).fold(error, note))?;
        let links: Vec<_> = gaps
            .filter(|(_, gap)| matches!(gap, Gap::Link { .. }))
            .map(|(path, _)| format!("`{path}`"))
            .collect();
        if !links.is_empty() {
            let warning = Diagnostic::listing(
                "the controller leaves these symbolic links out of their source",
                links,
            );
            self.warnings
                .push(warning.with_help("replace each with a copy of its target"));
        }
        Ok(value)
    }

    /// Whether a CRD that is not known yet could change an answer.
    pub fn lacks_api(&self) -> bool {
        !self.api_lists.is_empty() || self.apis.iter().any(|(.., is_defined)| !is_defined)
    }

    pub fn objects(&self) -> impl Iterator<Item = &Arc<Known>> {
        self.lookups.iter().flat_map(|lookup| &lookup.answer)
    }
}

/// The topic of every question about APIs.
pub fn api_topic() -> Identity {
    Identity::new(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "",
        "",
    )
}

impl TreeRead {
    /// The content of the files that are no Secret's.
    pub fn clear_texts(&self) -> Vec<Bytes> {
        let files = self
            .log
            .files()
            .into_iter()
            .filter(|(_, file)| file.secrecy != Secrecy::Secret);
        files.filter_map(|(_, file)| file.bytes().ok()).collect()
    }

    fn holds_on(&self, view: &View) -> bool {
        if let Some(known) = self.holds_on_other_side.get() {
            return *known;
        }
        // A failure may only mean that this view must wait, so it is not kept.
        let Ok(other) = (self.open)(&view.detached()) else {
            return false;
        };
        *self
            .holds_on_other_side
            .get_or_init(|| other.revision == self.revision && self.log.holds_for(&other.tree))
    }
}
