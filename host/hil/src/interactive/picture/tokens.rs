//! Finds the outermost parts of a formula, which the reader of B may not take whole.

use std::ops::Range;

/// The words and signs of `text` outside strings, each with how many brackets and `IF`s hold it.
pub fn tokens(text: &str) -> Vec<(Range<usize>, isize)> {
    let is_word = |it: char| it.is_alphanumeric() || it == '_';
    let (mut tokens, mut depth, mut at) = (Vec::new(), 0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let length = match first {
            '"' => string_length(rest),
            _ if rest.starts_with("```") => rest[3..].find("```").map_or(rest.len(), |it| it + 6),
            _ if is_word(first) => rest.find(|it| !is_word(it)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        depth -= isize::from(matches!(&rest[..length], ")" | "]" | "}" | "END"));
        tokens.extend((!first.is_whitespace()).then_some((at..at + length, depth)));
        depth += isize::from(matches!(&rest[..length], "(" | "[" | "{" | "IF" | "LET"));
        at += length;
    }
    tokens
}

fn string_length(text: &str) -> usize {
    let mut is_escaped = true;
    let end = text.find(|it| {
        let is_end = it == '"' && !is_escaped;
        is_escaped = it == '\\' && !is_escaped;
        is_end
    });
    end.map_or(text.len(), |end| end + 1)
}
