//! Once sops is done, the text of the user's key is nowhere in the process's memory.

use std::fs;
use std::os::unix::fs::FileExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;

use crate::sandbox::Sandbox;
use crate::server::{Reply, Server};

const KEY_SECRET: &str = include_str!("../../examples/whole-chain/demonstration-key.yaml");
const ENCRYPTED: &str = include_str!("../../examples/whole-chain/source/secrets.sops.yaml");

/// Whether each text is in a writable page of the process.
fn find_in_memory<const N: usize>(process: u32, texts: [&str; N]) -> [bool; N] {
    let (memory, mut found) = (
        fs::File::open(format!("/proc/{process}/mem")).unwrap(),
        [false; N],
    );
    for line in fs::read_to_string(format!("/proc/{process}/maps"))
        .unwrap()
        .lines()
        .filter(|line| line.contains(" rw"))
    {
        let (start, end) = line.split(' ').next().unwrap().split_once('-').unwrap();
        let [start, end] = [start, end].map(|address| u64::from_str_radix(address, 16).unwrap());
        let mut pages = vec![0; (end - start) as usize];
        // A thread that has ended meanwhile has taken its pages along.
        if memory.read_exact_at(&mut pages, start).is_ok() {
            for (found, text) in found.iter_mut().zip(texts) {
                *found |= memchr::memmem::find(&pages, text.as_bytes()).is_some();
            }
        }
    }
    found
}

#[test]
fn a_key_file_is_zeroed_before_the_next_stage() {
    let (sender, reached) = mpsc::channel();
    let registry = Server::start(move |_| (sender.send(()), Reply::Stall("{}".into())).1);
    let key = KEY_SECRET.split_whitespace().last().unwrap();
    let sandbox = Sandbox::with_app("", "sops: {age: {}}, kbld: {}");
    sandbox
        .write("keys.txt", key)
        .write("source/a.sops.yaml", ENCRYPTED);
    sandbox.write("source/b.yaml", format!("image: {}/web", registry.address));
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-apptemplate"));
    command
        .args([
            "render",
            "-f",
            "app.yaml",
            "--source",
            "source",
            "--request-timeout",
            "0",
        ])
        .current_dir(sandbox.path(""));
    command
        .env_clear()
        .envs(crate::sandbox::inherited())
        .env("HOME", sandbox.path("home"))
        .env("SOPS_AGE_KEY_FILE", "keys.txt");
    let mut render = command.stderr(Stdio::null()).spawn().unwrap();
    reached
        .recv_timeout(std::time::Duration::from_secs(300))
        .unwrap();
    // Freeing a buffer overwrites its start, so only the key's end is looked for.
    let key_end = &key[key.len() - 30..];
    let found = find_in_memory(
        render.id(),
        ["only-an-example", key_end, &key_end.to_lowercase()],
    );
    render.kill().unwrap();
    render.wait().unwrap();
    assert_eq!(found, [true, false, false]);
}
