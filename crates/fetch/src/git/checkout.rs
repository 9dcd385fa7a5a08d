//! Turns a commit into a tar archive, which is how the cache keeps it.

use base::Result;
use bytes::Bytes;
use gix::objs::tree::EntryKind;
use tar::{EntryType, Header};

use super::remote::failed;
use crate::snapshot::{Snapshot, member_path};

/// A file under this folder, which no commit can have, gives the commit of the submodule at its path.
pub const SUBMODULES: &str = ".git/modules/";

pub fn pack(repository: &gix::Repository, commit: gix::ObjectId) -> Result<Bytes> {
    let top = repository
        .find_object(commit)
        .map_err(failed)?
        .peel_to_tree()
        .map_err(failed)?
        .id;
    let (mut tar, mut pending, mut limits) = (
        tar::Builder::new(Vec::new()),
        vec![(String::new(), top)],
        Snapshot::default(),
    );
    while let Some((folder, id)) = pending.pop() {
        for entry in repository.find_tree(id).map_err(failed)?.iter() {
            let entry = entry.map_err(failed)?;
            let (name, id, kind) = (
                entry.filename().to_string(),
                entry.object_id(),
                entry.mode().kind(),
            );
            let path = format!("{folder}{name}");
            if name.eq_ignore_ascii_case(".git") || member_path(&path)?.as_str() != path {
                return Err(format!("it holds the path `{path}`, which git does not allow").into());
            }
            let is_blob = !matches!(kind, EntryKind::Tree | EntryKind::Commit);
            limits.charge(if is_blob {
                repository.find_header(id).map_err(failed)?.size()
            } else {
                0
            })?;
            let blob = || {
                repository
                    .find_object(id)
                    .map(|object| object.detach().data)
                    .map_err(failed)
            };
            let (mut header, added) = (Header::new_gnu(), |result: std::io::Result<()>| {
                result.map_err(failed)
            });
            let (path, content) = match kind {
                EntryKind::Tree => {
                    pending.push((path + "/", id));
                    continue;
                }
                EntryKind::Link => {
                    header.set_entry_type(EntryType::Symlink);
                    header.set_size(0);
                    added(tar.append_link(&mut header, path, &*String::from_utf8_lossy(&blob()?)))?;
                    continue;
                }
                EntryKind::Commit => (format!("{SUBMODULES}{path}"), id.to_string().into()),
                EntryKind::Blob | EntryKind::BlobExecutable => (path, blob()?),
            };
            header.set_size(content.len() as u64);
            added(tar.append_data(&mut header, path, &content[..]))?;
        }
    }
    tar.into_inner().map(Bytes::from).map_err(failed)
}
