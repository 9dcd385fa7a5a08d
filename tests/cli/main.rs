//! The real program, driven as users drive it, each test in a fresh folder.

mod application_sets;
mod archives;
#[cfg(unix)]
mod argocd;
mod boundary;
mod capabilities;
mod cases;
mod chart_repositories;
mod check;
mod checkout;
mod command_line;
mod deployed;
mod diff;
mod diff_risks;
mod downloads;
mod editors;
mod failures;
mod further_stages;
mod generators;
#[cfg(unix)]
mod git_servers;
mod helm_flags;
mod inputs;
#[cfg(target_os = "linux")]
mod key_zeroing;
#[cfg(unix)]
mod kubeconfig;
mod limits;
#[cfg(unix)]
mod links;
mod lock_file;
mod manual;
mod masking;
#[cfg(unix)]
mod mirrors;
mod output_dir;
mod own_settings;
mod planted;
mod registries;
mod repositories;
mod sandbox;
mod saved_files;
mod server;
mod working_tree;
mod ytt;
mod ytt_flags;
