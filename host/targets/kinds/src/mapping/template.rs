//! Text with `${…}` in it.

/// Each placeholder stands for a `T`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template<T> {
    pub start: String,
    /// Each placeholder, and the text after it.
    pub rest: Vec<(T, String)>,
}

impl Template<String> {
    /// `None` if a placeholder is not closed. It may hold braces, in pairs.
    pub fn parse(text: &str) -> Option<Self> {
        let mut pieces = text.split("${");
        let start = pieces.next().unwrap_or_default().to_owned();
        let split = |piece: &str| {
            let mut depth = 1;
            let end = piece.find(|character| {
                depth += i32::from(character == '{') - i32::from(character == '}');
                depth == 0
            })?;
            Some((piece[..end].trim().to_owned(), piece[end + 1..].to_owned()))
        };
        Some(Template { start, rest: pieces.map(split).collect::<Option<_>>()? })
    }
}

impl<T> Template<T> {
    pub fn fill(&self, mut value: impl FnMut(&T) -> String) -> String {
        self.rest.iter().fold(self.start.clone(), |filled, (it, text)| filled + &value(it) + text)
    }

    pub fn try_map<U, E>(self, mut map: impl FnMut(T) -> Result<U, E>) -> Result<Template<U>, E> {
        let rest = self.rest.into_iter().map(|(it, text)| Ok((map(it)?, text)));
        Ok(Template { start: self.start, rest: rest.collect::<Result<_, _>>()? })
    }
}
