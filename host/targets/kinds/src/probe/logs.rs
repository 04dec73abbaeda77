//! Decodes the firmware's `defmt` logs.

use std::mem;

use defmt_decoder::{DecodeError, Encoding, Frame, Locations, Table};
use hil_link::printable;

const OVERFLOW: &str = "(the log buffer overflowed: lines are missing here, \
    and those that follow may be from a later test)";
const GARBLED: &str = "(a log line was garbled)";
/// Ends each frame in defmt's rzCOBS encoding.
const DELIMITER: u8 = 0;

/// What one poll found in the log channel.
#[derive(Default)]
pub struct LogBytes {
    pub bytes: Vec<u8>,
    /// The channel was full, so the firmware has dropped what came next.
    pub overflowed: bool,
    /// The firmware has started afresh, so these do not go on from the bytes before.
    pub restarted: bool,
}

#[derive(Default)]
pub struct Logs {
    table: Option<(Table, Locations)>,
    /// The start of a frame whose end has yet to come.
    partial: Vec<u8>,
    /// The next bytes may be the end of a frame whose middle was dropped.
    after_gap: bool,
    lines: Vec<String>,
}

impl Logs {
    /// Logs never decide a verdict, so a table that cannot be read is only remarked on.
    pub fn of(elf: &[u8]) -> Self {
        let remark = |text: String| Self { lines: vec![text], ..Self::default() };
        match Table::parse(elf) {
            Ok(None) => Self::default(),
            Ok(Some(table)) if table.encoding() == Encoding::Rzcobs => {
                let locations = table.get_locations(elf).unwrap_or_default();
                Self { table: Some((table, locations)), ..Self::default() }
            }
            Ok(Some(_)) => remark("(no logs: use defmt's default encoding, rzCOBS)".to_owned()),
            Err(error) => remark(format!("(no logs: {error})")),
        }
    }

    pub fn push(&mut self, LogBytes { bytes, overflowed, restarted }: LogBytes) {
        let Some((table, locations)) = &self.table else { return };
        if restarted {
            (self.partial, self.after_gap) = (Vec::new(), false);
        }
        for byte in bytes {
            self.partial.push(byte);
            if byte != DELIMITER {
                continue;
            }
            let frame = mem::take(&mut self.partial);
            if mem::take(&mut self.after_gap) {
                continue;
            }
            let mut decoder = table.new_stream_decoder();
            decoder.received(&frame);
            match decoder.decode() {
                Ok(frame) => self.lines.push(line(&frame, locations)),
                Err(DecodeError::Malformed) => self.lines.push(GARBLED.to_owned()),
                // A delimiter on its own.
                Err(DecodeError::UnexpectedEof) => {}
            }
        }
        if overflowed {
            (self.partial, self.after_gap) = (Vec::new(), true);
            self.lines.push(OVERFLOW.to_owned());
        }
    }

    pub fn take(&mut self) -> Vec<String> {
        mem::take(&mut self.lines)
    }
}

/// A `println!` stays bare, since the harness's own markers are among them.
fn line(frame: &Frame<'_>, locations: &Locations) -> String {
    let place = locations
        .get(&frame.index())
        .filter(|_| frame.level().is_some())
        .and_then(|at| Some(format!(" ({}:{})", at.file.file_name()?.display(), at.line)));
    printable(format!("{}{}", frame.display(false), place.unwrap_or_default()).as_bytes())
}
