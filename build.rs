//! Links the Linux binary at a fixed address, as Go links the reference tools. Otherwise the loader
//! rewrites some 70,000 pointers at each start, which takes about as long as a small render.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("-linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
