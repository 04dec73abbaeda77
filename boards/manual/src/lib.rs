//! `cargo test --doc -p manual` compiles each Rust block of these pages.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/bindings.md")]
mod bindings {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/porting.md")]
mod porting {}
