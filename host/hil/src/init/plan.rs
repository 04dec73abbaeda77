//! What a project is to be, and its files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hil_bind::Language;

use crate::init::board::Board;
use crate::init::embedded;
use crate::init::subject::Subject;

pub struct Plan<'a> {
    pub subject: Subject<'a>,
    pub language: Language,
    /// Besides `native`.
    pub board: &'static Board,
    /// Where an installed archive keeps `TARGET/libhil.a`. It need not exist.
    pub libraries: PathBuf,
}

/// A project's files, by their paths in it.
#[derive(Default)]
pub struct Files(pub BTreeMap<PathBuf, Vec<u8>>);

impl Files {
    pub fn add(&mut self, path: impl Into<PathBuf>, contents: impl Into<Vec<u8>>) {
        self.0.insert(path.into(), contents.into());
    }

    /// Copies a folder of this repository.
    pub fn copy(&mut self, from: &str, to: &str) {
        embedded::under(from).for_each(|(path, text)| self.add(format!("{to}{path}"), text));
    }
}

/// What differs between the languages.
pub struct Firmware {
    /// The image and the command that builds it.
    pub native: (String, Vec<String>),
    pub board: (String, Vec<String>),
    /// The rows of the README's table of files.
    pub layout: String,
    /// What building for the board needs.
    pub needs: String,
    /// The flags of `hil bind`.
    pub bind: String,
}
