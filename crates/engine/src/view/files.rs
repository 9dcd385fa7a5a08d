//! A render's sources, and its way to the disk.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use base::Result;
use k8s::Identity;
use sources::{Access, Artifact, Place, Request};
use vfs::{FileSystem, ReadLog};

use super::{Declaration, Halt, View};
use crate::record::{Opener, Record, TreeRead};

impl View {
    /// Gives a source's files, and logs what is asked of them. A diff calls `open` on its other side to ask the same.
    ///
    /// Local files that are read in any other way make the render count as changed.
    pub fn watch(
        &self,
        open: impl Fn(&View) -> Result<Artifact> + Send + Sync + 'static,
    ) -> Result<Artifact> {
        self.watch_with(Arc::new(open))
    }

    /// Finds a source: in a folder, in the checkout, or on the network. `access` is called only for the network.
    pub fn resolve(
        &self,
        request: &Request,
        declaration: Option<&Declaration>,
        access: impl FnOnce() -> Result<Access>,
    ) -> Result<Artifact> {
        let resolver = &self.side().resolver;
        if let Some(local) = resolver.local(request).transpose() {
            self.note_disk_read();
            if let Ok(Artifact {
                place: Place::WorkingTree(what),
                ..
            }) = &local
            {
                self.note(|record| _ = record.replaced.insert(what.clone()));
            }
            return local;
        } else if self.would_defer() {
            return Err(self.stop(Halt::Fetch));
        }
        let sent = request.address.as_sent();
        let url = request.address.url().unwrap_or_default();
        let may_carry_secret = self.any_record(|record| record.has_cluster_secrets);
        if may_carry_secret
            && self.mode().shadow.is_none()
            && declaration.is_some_and(|it| self.cluster_agrees(it, &url, &[]))
        {
            self.note(|record| _ = record.requests.insert(sent));
        } else {
            self.clear_requests(&[sent])?;
        }
        self.note(|record| record.has_fetched = true);
        resolver.remote(&request.address, &access()?)
    }

    /// Whether a folder or the checkout stands for this source, so that it is not fetched.
    pub fn is_local(&self, request: &Request) -> bool {
        !matches!(self.side().resolver.local(request), Ok(None))
    }

    /// Promises that the render has asked of local files all that it will. A diff can then put off its fetches.
    pub fn set_read_ahead(&self) {
        self.note(|record| record.has_read_ahead = true);
    }

    /// What `--source` gives for the source with this name or URL.
    pub fn source_folder(&self, id: Option<&Identity>, url: Option<&str>) -> Option<&Path> {
        self.side().resolver.overrides.find(id, url)
    }

    /// The commit that is checked out around a folder of `--source`, or else around the input files.
    pub fn head(&self, folder: Option<&Path>) -> Option<String> {
        self.note_disk_read();
        self.side().resolver.head(folder)
    }

    /// Whether the input files lie in a checkout that may stand for sources.
    pub fn has_checkout(&self) -> bool {
        self.side().resolver.checkout_top().is_some()
    }

    /// For paths that the user typed. Content names files only inside a tree, or through [`FileSystem::check_named`].
    pub fn disk(&self) -> &FileSystem {
        self.note_disk_read();
        &self.side().files
    }

    pub(crate) fn watch_with(&self, open: Opener) -> Result<Artifact> {
        let inner = self.inner();
        let mut result = open(&inner);
        let mut record = inner.record();
        if let Ok(artifact) = &mut result {
            let log = Arc::new(ReadLog::default());
            artifact.tree = artifact.tree.logged(log.clone());
            record.trees.push(Arc::new(TreeRead {
                open,
                revision: artifact.revision.clone(),
                place: artifact.place.clone(),
                log,
                may_differ: std::mem::take(&mut record.has_unlogged_reads),
                holds_on_other_side: OnceLock::new(),
            }));
        }
        self.note(|outer| outer.add(&record));
        result
    }

    /// What a render reads of local files after a fetch is not known before it, so such a render is never put off.
    pub(super) fn would_defer(&self) -> bool {
        self.mode().defers_fetches && !self.any_record(Record::may_read_more)
    }

    pub(super) fn note_disk_read(&self) {
        self.note(|record| {
            record.has_unlogged_reads = true;
            record.has_local_reads = true;
        });
    }
}
