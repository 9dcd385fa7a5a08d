//! Spares the Linux loader two jobs, which together take about as long as a small render.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        // At a fixed address, as Go links the reference tools, some 70,000 pointers need no rewriting at each start.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // With the unwinder inside, there is no libgcc_s to open.
        println!("cargo::rustc-link-lib=static:+whole-archive,-bundle=gcc_eh");
    }
}
