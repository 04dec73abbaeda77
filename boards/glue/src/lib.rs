//! The code that an engineer writes to test a controller: from the generated trait to its own API.
//!
//! The modules in `bindings/` come from `hil bind`, and a test keeps them current.

#![no_std]

pub mod door;
pub mod tank;

mod bindings {
    pub mod door;
    pub mod tank;
}
