//! The file that gives a device's words for the model's names and values.
//!
//! A [`MappingFile`] is the text. A [`Mapping`] is what it means for one model: the actions of each
//! operation, and the source of each variable. Nothing here does I/O, so it decodes recorded logs too.

mod bound;
pub(crate) mod conversion;
pub(crate) mod file;
pub(crate) mod port;
pub(crate) mod raw;
mod read;
pub(crate) mod routine;
pub(crate) mod scope;
pub(crate) mod source;
pub(crate) mod table;
pub(crate) mod template;
mod values;

pub use bound::{Endpoint, Identity, Mapping};
pub use conversion::Conversion;
pub use file::MappingFile;
pub use port::Port;
pub use raw::Raw;
pub use routine::{Act, Comparison, Event, Routine};
pub use scope::{Formula, Scope};
pub use source::{Address, Leaf, Source, parts};
pub use table::{Table, unknown_name};
pub use template::Template;
