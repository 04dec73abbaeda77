//! The lines of a recording of a bus, by `candump` or in Vector's ASC format.

use crate::protocols::can::frame::{Frame, Id, LENGTHS, from_hex};

/// A data frame in a recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry<'t> {
    /// As it is written: seconds, or a date and a time. It may be empty.
    pub time: &'t str,
    pub channel: &'t str,
    pub frame: Frame,
}

/// What a line is, as far as the format can tell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line<'t> {
    Frame(Entry<'t>),
    /// A header, a comment, a remote or an error frame, or another event.
    Other,
    /// It starts as a data frame, and is none.
    Damaged,
}

/// Reads the lines of either format, in order.
#[derive(Default)]
pub struct Recording {
    is_decimal: bool,
    /// Each time is that since the line before.
    pub is_relative: bool,
}

impl Recording {
    pub fn line<'t>(&mut self, text: &'t str) -> Line<'t> {
        let (time, rest) = match text.strip_prefix('(').and_then(|it| it.split_once(')')) {
            Some((time, rest)) => (time.trim(), rest),
            None => ("", text),
        };
        let words = Vec::from_iter(rest.split_whitespace());
        let is_time = |word: &str| {
            word.contains('.') && word.bytes().all(|it| it.is_ascii_digit() || it == b'.')
        };
        let line = |time, channel, frame: Option<Frame>| {
            frame.map_or(Line::Damaged, |frame| Line::Frame(Entry { time, channel, frame }))
        };
        match words[..] {
            ["base", base, ref rest @ ..] => {
                (self.is_decimal, self.is_relative) = (base == "dec", rest.contains(&"relative"));
                Line::Other
            }
            [time, "CANFD", channel, "Rx" | "Tx", id, ref rest @ ..]
                if is_time(time) && id != "ErrorFrame" =>
            {
                self.asc_fd(id, rest).map_or(Line::Other, |frame| line(time, channel, frame))
            }
            [time, channel, id, "Rx" | "Tx", "d" | "D", ref rest @ ..] if is_time(time) => {
                line(time, channel, self.asc(id, rest))
            }
            [first, ..] if is_time(first) || first.starts_with(['/', '#']) => Line::Other,
            [channel, frame, ..] if frame.contains('#') => match frame.split_once('#') {
                Some((id, data)) if data.starts_with('R') || is_error(id) => Line::Other,
                parts => line(time, channel, parts.and_then(|(id, data)| compact(id, data))),
            },
            [channel, ref rest @ ..]
                if let Some(at @ 1..) = rest.iter().position(|it| it.starts_with('[')) =>
            {
                match rest.contains(&"remote") || is_error(rest[at - 1]) {
                    true => Line::Other,
                    false => line(time, channel, spaced(rest[at - 1], rest[at], &rest[at + 1..])),
                }
            }
            _ if time.is_empty() => Line::Other,
            _ => Line::Damaged,
        }
    }

    /// `words` start with the length.
    fn asc(&self, id: &str, words: &[&str]) -> Option<Frame> {
        let (len, bytes) = words.split_first()?;
        let len = usize::from_str_radix(len, self.radix()).ok()?.min(8);
        Some(Frame::classic(self.id(id)?, bytes_of(bytes.get(..len)?, self.radix())?))
    }

    /// `words` are a name if the frame has one, two flags, the length's code, the length and the
    /// bytes. `None` for a remote frame.
    fn asc_fd(&self, id: &str, words: &[&str]) -> Option<Option<Frame>> {
        let has_name = words.first().is_some_and(|it| !matches!(*it, "0" | "1"));
        let Some([_, _, code, len, bytes @ ..]) = words.get(usize::from(has_name)..) else {
            return Some(None);
        };
        let frame = || {
            let len = len.parse().ok().filter(|it| LENGTHS.contains(it))?;
            Some(Frame {
                id: self.id(id)?,
                data: bytes_of(bytes.get(..len)?, self.radix())?,
                is_fd: true,
            })
        };
        (*len != "0" || *code == "0").then(frame)
    }

    fn id(&self, text: &str) -> Option<Id> {
        let digits = text.strip_suffix(['x', 'X']);
        Id::new(u32::from_str_radix(digits.unwrap_or(text), self.radix()).ok()?, digits.is_some())
    }

    fn radix(&self) -> u32 {
        if self.is_decimal { 10 } else { 16 }
    }
}

/// `candump` writes an error frame as one with this bit above those of an id.
fn is_error(id: &str) -> bool {
    u32::from_str_radix(id, 16).is_ok_and(|it| it & 1 << 29 != 0)
}

/// `123#1122`, or `123##11122` with a digit of flags, as `candump -l` has it.
fn compact(id: &str, data: &str) -> Option<Frame> {
    let fd = data.strip_prefix('#');
    let digits = fd.map_or(data.split('_').next(), |it| it.get(1..))?;
    let data = from_hex(digits).filter(|it| it.len() <= if fd.is_some() { 64 } else { 8 })?;
    Some(Frame { id: Id::from_hex(id)?, data, is_fd: fd.is_some() })
}

/// `123  [2]  11 22`, as `candump` prints it. The length of an FD frame has two digits.
fn spaced(id: &str, len: &str, bytes: &[&str]) -> Option<Frame> {
    let digits = len.strip_prefix('[')?.strip_suffix(']')?;
    let data = bytes_of(bytes.get(..digits.parse().ok()?)?, 16)?;
    Some(Frame { id: Id::from_hex(id)?, data, is_fd: digits.len() == 2 })
}

/// A byte in hex has both its digits, unless the line was cut.
fn bytes_of(words: &[&str], radix: u32) -> Option<Vec<u8>> {
    let byte = |word: &&str| {
        u8::from_str_radix(word, radix).ok().filter(|_| radix == 10 || word.len() == 2)
    };
    words.iter().map(byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        let mut recording = Recording::default();
        match text.lines().map(|line| recording.line(line.trim())).last().unwrap() {
            Line::Frame(Entry { time, channel, frame }) => format!("{time} {channel} {frame}"),
            other => format!("{other:?}"),
        }
    }

    #[test]
    fn each_form_of_a_line_gives_its_frame() {
        for (line, expected) in [
            ("(1.250000) can0 123#11AB", "1.250000 can0 123#11AB"),
            ("(1.25) can0 18DA10F1# R", "1.25 can0 18DA10F1#"),
            ("(1.25) can0 123##111AB", "1.25 can0 123##011AB"),
            ("  can0  123   [2]  11 AB   '..'", " can0 123#11AB"),
            (
                "(2024-05-01 10:00:01.25)  can0  RX - -  123  [02]  11 AB",
                "2024-05-01 10:00:01.25 can0 123##011AB",
            ),
            ("1.25 2  1Fx  Rx   d 2 11 AB  Length = 1 BitCount = 2", "1.25 2 0000001F#11AB"),
            ("base dec  timestamps absolute\n1.25 1 291 Tx d 2 17 171", "1.25 1 123#11AB"),
            ("1.25 CANFD 1 Rx 123 Status 1 0 2 2 11 AB 0 0 3000", "1.25 1 123##011AB"),
            ("(1.25) can0 123#R2", "Other"),
            ("(1.25) can0 20000004#0004000000000000", "Other"),
            ("1.25 1 ErrorFrame", "Other"),
            ("1.25 1 123 TxRq d 1 11", "Other"),
            ("Begin Triggerblock Wed May 1 10:00:00.000 am 2024", "Other"),
            ("(1.25) can0 123#11A", "Damaged"),
            ("(1.25) can0 12", "Damaged"),
            ("1.25 1 123 Rx d 2 11 A", "Damaged"),
        ] {
            assert_eq!(read(line), expected, "{line}");
        }
    }
}
