//! Reads and writes the user's files.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use hil_model::Diagnostic;

pub fn read_file(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    std::fs::read(path).map_err(|cause| unreadable(path, &cause))
}

pub fn unreadable(path: &Path, cause: &dyn Display) -> Diagnostic {
    Diagnostic::error(format!("cannot read {}: {cause}", path.display())).help("check the path")
}

pub fn unwritable(path: &Path, cause: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {cause}", path.display()))
        .help("check the path, its permissions and the free space")
}

/// Whether the file holds `text`, with whatever line ends a checkout has given it.
pub fn is_current(path: &Path, text: &str) -> bool {
    std::fs::read_to_string(path).is_ok_and(|stored| stored.lines().eq(text.lines()))
}

/// Replaces the file whole or not at all, and makes its folder if need be.
pub fn write_file(path: &Path, text: &str) -> Result<(), Diagnostic> {
    write_file_with(path, |out| out.write_all(text.as_bytes()))
}

pub fn write_file_with(
    path: &Path,
    contents: impl Fn(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<(), Diagnostic> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 18, file);
        contents(&mut out).and_then(|()| out.flush())
    };
    let replace = || {
        // Renaming would put a file in place of a link, a pipe or a device.
        if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
            return fill(&File::create(path)?);
        }
        let folder = Path::new(".").join(path.parent().unwrap_or(path));
        std::fs::create_dir_all(&folder)?;
        let file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        fill(file.as_file())?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    replace().map_err(|cause| unwritable(path, &cause))
}
