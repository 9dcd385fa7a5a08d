//! Paths, files, links and archives.
//!
//! A [`FileSystem`] is the user's disk, or a commit that is laid over a checkout on it. It opens the paths that the
//! user typed, and gives a [`File`] or a [`Tree`]. Content names further files only inside a tree.
//!
//! Invariant: no other crate opens a file that content names, so the [`boundary`] holds for every reader.

pub mod archive;
mod boundary;
mod file;
mod file_system;
mod path;
pub mod snapshot;
mod tree;

pub use boundary::checkout_around;
pub use file::File;
pub use file_system::{Commit, FileSystem, Kind, Regions, list_on_disk};
pub use path::RelPath;
pub use tree::{Entry, Gap, ReadLog, Tree};
