//! The real program, driven as users drive it, each test in a fresh folder.

#![cfg_attr(
    not(unix),
    allow(unused, reason = "some helpers serve only the tests for Unix")
)]

mod application_sets;
mod archives;
#[cfg(unix)]
mod argocd;
mod artifacts;
#[cfg(unix)]
mod boundary;
mod capabilities;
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
mod inventories;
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
#[cfg(unix)]
mod own_keys;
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
