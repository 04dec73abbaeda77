//! What a target is, and its kinds.

pub mod doctor;
