//! Text from devices, made fit for terminals and reports.

/// Characters kept of one line. A longer one is a dump, and its start says enough.
const MAX_LINE: usize = 400;

/// Decodes one line, and cuts it short and escapes it.
pub fn printable(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut characters = text.trim_end().chars();
    let start: String = characters.by_ref().take(MAX_LINE).collect();
    escaped(&start) + if characters.next().is_some() { "…" } else { "" }
}

/// One line, with whatever could move a terminal's cursor or reorder its text escaped.
pub fn escaped(text: &str) -> String {
    let mut line = String::new();
    for character in text.chars() {
        match character {
            '\t' => line.push(' '),
            '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}' => {
                line.extend(character.escape_unicode());
            }
            _ if character.is_control() => line.extend(character.escape_default()),
            _ => line.push(character),
        }
    }

    line
}

/// The last `count` lines of a program's output that are not blank.
pub(crate) fn tail(output: &[u8], count: usize) -> String {
    let lines = output.rsplit(|&byte| byte == b'\n').map(printable);
    let mut lines: Vec<_> = lines.filter(|line| !line.is_empty()).take(count).collect();
    lines.reverse();
    lines.join("\n")
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_steers_a_terminal_survives() {
        let line = printable("\x1b[2Jpass\u{202e}\u{9b}\0 é\r\n".as_bytes());
        assert_eq!(line, r"\u{1b}[2Jpass\u{202e}\u{9b}\u{0} é");
        assert_eq!(printable(b"a\xffb"), "a\u{fffd}b");
    }

    #[test]
    fn a_long_line_is_cut() {
        assert_eq!(printable(&[b'x'; 5000]), "x".repeat(MAX_LINE) + "…");
    }
}
