//! The build script of every crate that links images for a microcontroller.
//!
//! Flags in `.cargo/config.toml` would be lost in silence to a `RUSTFLAGS` variable, or to a build
//! started from another folder.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=../link.rs");
    let runtime_script = match env::var("CARGO_CFG_TARGET_ARCH").as_deref() {
        _ if env::var("CARGO_CFG_TARGET_OS").as_deref() != Ok("none") => return,
        Ok("riscv32") => "hifive1-link.x",
        _ => "link.x",
    };
    println!("cargo::rustc-link-arg-examples=-T{runtime_script}");
    println!("cargo::rustc-link-arg-examples=-Thil.x");
    println!("cargo::rustc-link-arg-examples=--build-id=sha1");
    // Or the lines of discarded functions would lie at address 0, over real code on an nRF.
    for section in [".debug_info", ".debug_line"] {
        println!("cargo::rustc-link-arg-examples=-zdead-reloc-in-nonalloc={section}=0xffffffff");
    }
    if env::var_os("CARGO_FEATURE_RTT").is_some() {
        println!("cargo::rustc-link-arg-examples=-Tdefmt.x");
    }
    // Where the linker finds a board's own `memory.x`, and `hil.x`.
    let crate_folder = env::var("CARGO_MANIFEST_DIR").expect("cargo sets it");
    println!("cargo::rustc-link-search={crate_folder}");
    println!("cargo::rustc-link-search={crate_folder}/../support");
    println!("cargo::rerun-if-changed=../support/hil.x");
}
