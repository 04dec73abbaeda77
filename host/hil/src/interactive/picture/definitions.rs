//! The names that a picture's formulas may use besides the model's: its own `definitions`, and
//! the model's `DEFINITIONS`. They stand for their text.

use std::collections::HashMap;

use itertools::Itertools;

use crate::interactive::picture::tokens::tokens;

/// Stop definitions that use themselves, or double at each level.
const MAX_ROUNDS: usize = 32;
const MAX_BYTES: usize = 64 << 10;

/// By name, the parameters and the text.
#[derive(Default)]
pub struct Definitions(pub HashMap<String, (Vec<String>, String)>);

impl Definitions {
    /// What is left unexpanded at a limit is then reported as an unknown name.
    pub fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..MAX_ROUNDS {
            match self.expand_once(&text) {
                next if next == text || next.len() > MAX_BYTES => break,
                next => text = next,
            }
        }
        text
    }

    fn expand_once(&self, text: &str) -> String {
        let (all, mut expanded, mut copied) = (tokens(text), String::new(), 0);
        let word = |at: usize| all.get(at).map_or("", |it| &text[it.0.clone()]);
        for (at, (name, depth)) in all.iter().enumerate() {
            let found = self.0.get(word(at)).filter(|_| name.start >= copied);
            let Some((parameters, body)) = found.filter(|_| expanded.len() <= MAX_BYTES) else {
                continue;
            };
            // The brackets and the commas around the arguments.
            let mut marks = Vec::new();
            if !parameters.is_empty() && word(at + 1) == "(" {
                let close = (at + 2..all.len()).find(|&it| all[it].1 == *depth);
                let inside = at + 2..close.unwrap_or(at);
                let commas = inside.filter(|&it| word(it) == "," && all[it].1 == depth + 1);
                marks.extend([at + 1].into_iter().chain(commas).chain(close).map(|it| &all[it].0));
            }
            let arguments = marks.iter().tuple_windows().map(|(a, b)| &text[a.end..b.start]);
            if arguments.clone().count() != parameters.len() {
                continue;
            }
            let given =
                parameters.iter().cloned().zip(arguments.map(|it| (Vec::new(), it.to_owned())));
            let body = Definitions(given.collect()).expand_once(body);
            expanded += &format!("{}({body})", &text[copied..name.start]);
            copied = marks.last().map_or(name.end, |it| it.end);
        }
        expanded + &text[copied..]
    }
}
