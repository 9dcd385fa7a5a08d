//! The real program, driven as users drive it, each test in a fresh folder.

mod archives;
mod cases;
mod command_line;
mod limits;
#[cfg(unix)]
mod links;
mod output_dir;
mod sandbox;
mod saved_files;
mod ytt;
