//! Each seed is accepted, and seeded damage to it breaks nothing.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

fn damage(target: &str, run: fn(&[u8]) -> bool) {
    let files = fs::read_dir(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("seeds")
            .join(target),
    )
    .unwrap();
    let mut seeds: Vec<_> = files
        .map(|file| fs::read(file.unwrap().path()).unwrap())
        .collect();
    seeds.sort();
    for seed in &seeds {
        assert!(run(seed), "refused:\n{}", String::from_utf8_lossy(seed));
    }
    let config = ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    // A piece of the seed takes the place of another.
    proptest!(config, |(mut seed in select(seeds), from: Index, to: Index, copied in 0..12usize, cut in 0..6usize)| {
        let (from, to) = (from.index(seed.len()), to.index(seed.len()));
        let piece = seed[from..seed.len().min(from + copied)].to_vec();
        seed.splice(to..seed.len().min(to + cut), piece);
        run(&seed);
    });
}

#[test]
fn yaml() {
    damage("yaml", super::yaml);
}

#[test]
fn go_template() {
    damage("go_template", super::go_template);
}

#[test]
fn starlark() {
    damage("starlark", super::starlark);
}

#[test]
fn ytt() {
    damage("ytt", super::ytt);
}

#[test]
fn cue() {
    damage("cue", super::cue);
}

#[test]
fn sops() {
    damage("sops", super::sops);
}

#[test]
fn check() {
    damage("check", super::check);
}

#[test]
fn controllers() {
    damage("controllers", super::controllers);
}

#[test]
fn settings() {
    damage("settings", super::settings);
}
