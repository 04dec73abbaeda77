//! Standard output, standard error and files.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use hil_model::{Diagnostic, Sources};

pub struct Output {
    pub is_json: bool,
    /// Why some of the answer did not get out. That does not stop a run, which has a target to look after.
    failure: Cell<Option<io::Error>>,
}

fn write(mut stream: impl Write, text: &str) -> io::Result<()> {
    stream.write_all(text.as_bytes()).and_then(|()| stream.flush())
}

impl Output {
    pub fn new(is_json: bool) -> Output {
        Output { is_json, failure: Cell::new(None) }
    }

    /// The command's answer, in the form that was asked for.
    pub fn result(&self, text: impl FnOnce() -> String, json: impl FnOnce() -> serde_json::Value) {
        self.answer(&if self.is_json { format!("{:#}\n", json()) } else { text() });
    }

    /// A part of the answer for people, which `--json` has in its own form.
    pub fn part(&self, text: &str) {
        if !self.is_json {
            self.answer(text);
        }
    }

    fn answer(&self, text: &str) {
        self.failure.set(self.failure.take().or_else(|| write(io::stdout(), text).err()));
    }

    pub fn take_failure(&self) -> Option<Diagnostic> {
        let error =
            Diagnostic::error(format!("cannot write to standard output: {}", self.failure.take()?));
        Some(
            error.help(
                "check the free space there, or that the program which reads it reads it all",
            ),
        )
    }

    /// Nobody needs this for the verdict, and there is nowhere to say that it is lost.
    pub fn progress(&self, text: &str) {
        let _ = write(io::stderr(), text);
    }

    pub fn diagnostics(&self, diagnostics: &[Diagnostic], sources: &Sources) {
        self.progress(&hil_report::diagnostics::text(
            diagnostics,
            sources,
            console::colors_enabled_stderr(),
        ));
    }
}

pub fn read_file(path: &Path) -> Result<Vec<u8>, Diagnostic> {
    std::fs::read(path).map_err(|cause| {
        Diagnostic::error(format!("cannot read {}: {cause}", path.display())).help("check the path")
    })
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
    replace().map_err(|cause| {
        Diagnostic::error(format!("cannot write {}: {cause}", path.display()))
            .help("check the path, its permissions and the free space")
    })
}
