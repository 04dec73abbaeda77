//! `cargo test --doc -p manual` compiles each Rust block of these pages.

#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide/glue.md")]
mod bindings {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/porting.md")]
mod porting {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/control-loops.md")]
mod control_loops {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/pins.md")]
mod pins {}

#[cfg(doctest)]
#[doc = include_str!("../../../docs/reference/self-test.md")]
mod self_test {}
