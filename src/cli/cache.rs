//! `cache`.

use base::Result;
use clap::Subcommand;
use fetch::Cache;

use super::print;

#[derive(Subcommand)]
pub enum Command {
    /// Print the cache's folder
    Dir,
    /// Print the cache's size, in bytes
    Size,
    /// Remove everything from the cache
    Clean,
}

pub fn run(command: Command) -> Result<()> {
    let cache = Cache::locate();
    match command {
        Command::Dir => print(&[cache.folder()?.as_os_str().as_encoded_bytes(), b"\n"]),
        Command::Size => print(&[format!("{}\n", cache.size()?)]),
        Command::Clean => cache.clean(),
    }
}
