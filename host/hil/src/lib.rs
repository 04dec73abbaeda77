//! Tests an embedded controller against its model.

pub mod init;
pub mod settings;
