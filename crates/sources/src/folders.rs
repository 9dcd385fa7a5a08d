//! Reads the folder or archive that `--source` gives, as the kind of source that it stands for.

use std::path::Path;
use std::sync::Arc;

use base::{Result, Secrecy, bail};
use fetch::Index;
use percent_encoding::percent_decode_str;
use vfs::snapshot::Snapshot;
use vfs::{Entry, File, Kind, RelPath, Tree, archive};

use crate::{Address, Artifact, ChartAddress, Resolver};

impl Resolver {
    pub(crate) fn in_folder(&self, path: &Path, address: &Address) -> Result<Artifact> {
        let is_archive = self.files.kind(path) == Some(Kind::File);
        let tree = match address {
            Address::Chart(_) | Address::File(_) if is_archive => {
                Tree::of_file(self.files.file(path, Secrecy::Public)?)
            }
            Address::Chart(chart) => Tree::of_file(self.indexed_chart(path, chart)?),
            Address::File(url) => Tree::of_file(
                self.files
                    .folder(path)?
                    .file(&RelPath::new(last_segment(url))?)?,
            ),
            Address::Remote(remote) => self.open(path, false)?.subtree(&remote.sub_path)?,
            Address::Folder { is_repository } => self.open(path, *is_repository)?,
            Address::Git(_) | Address::Oci(_) | Address::Bucket(_) => self.open(path, true)?,
        };
        Ok(Artifact::of_folder(tree))
    }

    fn open(&self, path: &Path, is_repository: bool) -> Result<Tree> {
        self.folders.get((path.to_owned(), is_repository), || {
            match self.files.kind(path) {
                Some(Kind::File) => {
                    unpacked(&self.files.file(path, Secrecy::Public)?, is_repository)
                }
                _ if is_repository => Tree::of_repository(&self.files, path, &|_, _| false),
                _ => self.files.folder(path),
            }
        })
    }

    /// The folder holds `index.yaml` and the archives.
    fn indexed_chart(&self, path: &Path, chart: &ChartAddress) -> Result<File> {
        let find = || {
            let folder = self.open(path, false)?;
            let read_index = || {
                Ok(Arc::new(Index::read(
                    &folder.file(&RelPath::new("index.yaml")?)?.text()?,
                )?))
            };
            let index = self.indexes.get(path.to_owned(), read_index)?;
            let url = &index.choose_as_flux(chart.name, chart.version)?.url;
            let inner = if url.contains("://") {
                last_segment(url)
            } else {
                without_query(url)
            };
            folder.file(&RelPath::new(
                &percent_decode_str(inner).decode_utf8_lossy(),
            )?)
        };
        find().map_err(|error| error.prefixed(format!("cannot find the chart `{}`", chart.name)))
    }
}

/// An App's chart is the archive's one top folder. A repository keeps its paths.
fn unpacked(file: &File, is_repository: bool) -> Result<Tree> {
    let mut snapshot = Snapshot::default();
    let is_archive = archive::unpack_any(&file.bytes()?, &mut snapshot);
    if !is_archive.map_err(|error| error.prefixed(format!("cannot unpack `{}`", file.name)))? {
        bail!(
            "`{}` is neither a folder nor a tar or zip archive",
            file.name
        );
    }
    let tree = snapshot.into_whole_tree()?;
    let files = tree.sorted(&RelPath::default())?;
    let top = RelPath::new(
        files
            .first()
            .and_then(|(path, _)| path.split('/').next())
            .unwrap_or_default(),
    )?;
    let is_below_top = |path: &str| {
        path.strip_prefix(top.as_str())
            .is_some_and(|rest| rest.starts_with('/'))
    };
    let is_chart = files.iter().all(|(path, _)| is_below_top(path))
        && matches!(tree.entry(&top.join("Chart.yaml")?)?, Some(Entry::File(_)));
    if is_chart && !is_repository {
        tree.subtree(&top)
    } else {
        Ok(tree)
    }
}

fn without_query(url: &str) -> &str {
    url.split(['?', '#']).next().unwrap_or(url)
}

fn last_segment(url: &str) -> &str {
    without_query(url).rsplit('/').next().unwrap_or(url)
}
