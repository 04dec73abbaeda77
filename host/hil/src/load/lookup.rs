//! Finds models on disk.

use std::collections::{BTreeSet, VecDeque};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::load::notation::Parsed;

/// A search below one folder ends after this many, so that one in a home folder is still quick.
const MAX_FOLDERS: usize = 5_000;
const EXTENSIONS: [&str; 8] = ["mch", "ref", "imp", "sys", "scxml", "xml", "tex", "zed"];
/// What build tools fill.
const SKIPPED: [&str; 2] = ["target", "node_modules"];

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).sorted()
}

pub(crate) fn is_model(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS.iter().any(|it| extension.eq_ignore_ascii_case(it)) && path.is_file()
}

/// The nearest come first.
pub(crate) fn models_in(folder: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let mut waiting = VecDeque::from([(folder.to_owned(), depth)]);
    let is_searched = |path: &&PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        !name.starts_with('.') && !SKIPPED.contains(&&*name) && path.is_dir()
    };
    let folders = std::iter::from_fn(move || {
        let (folder, depth) = waiting.pop_front()?;
        let paths = entries(&folder).collect_vec();
        if let Some(left) = depth.checked_sub(1) {
            waiting.extend(paths.iter().filter(is_searched).map(|it| (it.clone(), left)));
        }
        Some(paths)
    });
    folders.take(MAX_FOLDERS).flatten().filter(|path| is_model(path))
}

/// Those of `names` that none of the models at `paths` has.
pub(crate) fn not_among(
    mut names: BTreeSet<&str>,
    mut paths: impl Iterator<Item = PathBuf>,
) -> BTreeSet<&str> {
    while !names.is_empty()
        && let Some(path) = paths.next()
    {
        match Parsed::read(&path) {
            Ok(parsed) => drop(names.remove(parsed.name())),
            // It may be the user's report in XML, rather than a chart.
            Err(_) if path.extension().is_some_and(|it| it == "xml") => {}
            // A mistake in one model must not stop work on another.
            Err(error) => {
                let text = error.rejected.sources.files().first().map_or("", |file| &file.text);
                let words = || text.split(|it: char| !it.is_alphanumeric() && it != '_');
                let stem = path.file_stem().unwrap_or_default();
                names.retain(|&name| stem != name && !words().contains(name));
            }
        }
    }
    names
}
