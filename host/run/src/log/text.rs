//! A log's bytes, as a stream of text.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use hil_model::Diagnostic;

/// The most bytes of one row. Without a limit, an unclosed quote would take all memory.
const MAX_ROW_BYTES: usize = 1 << 20;
/// A header, or what shows the format, is looked for in so many bytes.
const START_BYTES: u64 = 1 << 18;

/// The first part of a log, and the whole of it. UTF-16 becomes UTF-8, and a byte-order mark goes.
pub fn with_start<'a>(
    origin: &str,
    input: impl Read + 'a,
) -> Result<(Vec<u8>, Input<'a>), Diagnostic> {
    let mut input =
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
    let mut start = Vec::new();
    (&mut input).take(START_BYTES).read_to_end(&mut start).map_err(|cause| {
        Diagnostic::error(format!("cannot read {origin}: {cause}")).help("check the path")
    })?;
    Ok((start.clone(), Input { bytes: Box::new(Cursor::new(start).chain(input)), taken: 0 }))
}

/// Without the white space round it, or the padding that a logger leaves at the end of a file.
pub fn trimmed(bytes: &[u8]) -> Cow<'_, str> {
    let is_padding = |it: char| it.is_whitespace() || matches!(it, '\0' | '\x1a' | '\u{feff}');
    match str::from_utf8(bytes) {
        Ok(text) => text.trim_matches(is_padding).into(),
        Err(_) => String::from_utf8_lossy(bytes).trim_matches(is_padding).to_owned().into(),
    }
}

/// Fails if too much is read between two calls of [`start_row`](Self::start_row).
pub struct Input<'a> {
    bytes: Box<dyn Read + 'a>,
    taken: usize,
}

impl Input<'_> {
    pub fn start_row(&mut self) {
        self.taken = 0;
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken > MAX_ROW_BYTES {
            let cause = format!("a row has more than {} MiB", MAX_ROW_BYTES >> 20);
            return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
        }
        self.bytes.read(buffer).inspect(|count| self.taken += count)
    }
}

/// A mistake on a line of the log `origin`.
pub fn mistake(
    origin: &str,
    line: u64,
    cause: impl Display,
    help: impl Into<String>,
) -> Diagnostic {
    Diagnostic::error(format!("{origin}:{line}: {cause}")).help(help)
}

/// Text from a log, short enough for a message.
pub fn quoted(text: &str) -> String {
    const SHOWN: usize = 60;
    let start: String = text.chars().take(SHOWN).collect();
    format!("`{start}{}`", if start.len() < text.len() { "…" } else { "" })
}
