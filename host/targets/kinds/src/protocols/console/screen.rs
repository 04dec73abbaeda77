//! Splits what a console prints into lines and prompts. It does no I/O.

use std::collections::VecDeque;

use anstream::adapter::{StripBytes, strip_str};
use regex::Regex;

/// A longer line is cut here, so that a device which never ends one cannot fill the memory.
const MAX_LINE: usize = 64 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Without its colours, its ending and its outer spaces. It is never empty.
    Line(String),
    /// One that the mapping says to ignore.
    Log(String),
    Prompt,
}

#[derive(Clone)]
pub struct Screen {
    prompt: Option<String>,
    ignore: Regex,
    colours: StripBytes,
    /// The line that has not ended yet.
    pending: Vec<u8>,
    /// The last byte, since two may end one line.
    last: u8,
    /// What stood before the prompt on its line the last time, as `tank` does in `tank> `.
    stem: Option<Vec<u8>>,
    pieces: VecDeque<Piece>,
}

impl Screen {
    pub(super) fn new(prompt: Option<&str>, ignore: Regex) -> Screen {
        let prompt =
            prompt.map(|it| strip_str(it).to_string().trim_matches(['\r', '\n']).to_owned());
        let (colours, pending, last, stem, pieces) = Default::default();
        Screen { prompt, ignore, colours, pending, last, stem, pieces }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        let plain: Vec<u8> = self.colours.strip_next(bytes).flatten().copied().collect();
        for byte in plain {
            if std::mem::replace(&mut self.last, byte) == b'\r' && byte == b'\n' {
                continue;
            }
            if byte == b'\r' || byte == b'\n' || self.pending.len() == MAX_LINE {
                self.end_line();
                continue;
            }
            self.pending.push(byte);
            if self
                .before_prompt()
                .is_some_and(|it| it.is_empty() || Some(it) == self.stem.as_deref())
            {
                self.settle();
            }
        }
    }

    pub fn prompt(&self) -> Option<&str> {
        self.prompt.as_deref()
    }

    pub fn pop(&mut self) -> Option<Piece> {
        self.pieces.pop_front()
    }

    /// Whether the unfinished line ends as a prompt does. So may the start of any line, such as
    /// `<inf> `, and only silence tells them apart.
    pub fn may_be_at_prompt(&self) -> bool {
        self.before_prompt().is_some()
    }

    /// Takes the end of the unfinished line for the prompt. From now on, such a line is one at once.
    pub fn settle(&mut self) {
        let Some(stem) = self.before_prompt().map(<[u8]>::to_vec) else { return };
        self.pending.truncate(stem.len());
        self.end_line();
        self.pending.clear();
        self.pieces.push_back(Piece::Prompt);
        self.stem = Some(stem).filter(|it| !it.is_empty()).or(self.stem.take());
    }

    pub fn unfinished(&self) -> String {
        String::from_utf8_lossy(&self.pending).into_owned()
    }

    fn before_prompt(&self) -> Option<&[u8]> {
        self.pending.strip_suffix(self.prompt.as_ref()?.as_bytes())
    }

    fn end_line(&mut self) {
        let line = String::from_utf8_lossy(&std::mem::take(&mut self.pending)).into_owned();
        match self.ignore.find(&line).filter(|found| !found.is_empty()) {
            // A log may break into a line, which goes on after it.
            Some(found) => {
                self.pending = line[..found.start()].into();
                self.pieces.push_back(Piece::Log(line[found.start()..].trim().to_owned()));
            }
            None if line.trim().is_empty() => {}
            None => self.pieces.push_back(Piece::Line(line.trim().to_owned())),
        }
    }
}
