//! A value as a device has it.

use std::fmt;
use std::iter::Peekable;

use itertools::Itertools;

/// No value of a model is nested more deeply, and a device's text must not exhaust the stack.
const MAX_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum Raw {
    Int(i128),
    Float(f64),
    /// Text that a device has sent, or a string of the model's.
    Text(String),
    /// An element of an enumeration, or a truth value. A protocol takes whichever it can carry.
    Named {
        name: String,
        number: i128,
    },
    /// A sequence, an array, a pair or a record.
    List(Vec<Raw>),
    /// As a number, it has a bit for each element.
    Set(Vec<Raw>),
}

impl Raw {
    /// For a place that holds an integer. A fraction that a scale has left is rounded.
    pub fn integer(&self) -> Option<i128> {
        match self {
            Raw::Int(number) | Raw::Named { number, .. } => Some(*number),
            Raw::Float(number) => number.is_finite().then(|| number.round() as i128),
            Raw::Set(elements) => elements.iter().try_fold(0, |mask, element| {
                let bit = element.integer().filter(|bit| (0..64).contains(bit))?;
                Some(mask | 1 << bit)
            }),
            Raw::Text(_) | Raw::List(_) => None,
        }
    }

    pub fn float(&self) -> Option<f64> {
        match self {
            Raw::Float(number) => Some(*number),
            _ => self.integer().map(|number| number as f64),
        }
    }

    /// Whether this, which a device has given, is `wanted`.
    pub fn is_same(&self, wanted: &Raw) -> bool {
        match (self, wanted) {
            (Raw::Text(text), _) if text.trim().eq_ignore_ascii_case(&wanted.to_string()) => true,
            (Raw::Text(text), _) => Raw::number(text, false).is_some_and(|it| it.is_same(wanted)),
            (Raw::Named { name, .. }, Raw::Named { name: other, .. } | Raw::Text(other)) => {
                is_same_name(name, other)
            }
            (Raw::Float(_), _) | (_, Raw::Float(_)) => self
                .float()
                .zip(wanted.float())
                .is_some_and(|(one, other)| one as f32 == other as f32),
            (Raw::List(all), Raw::List(others)) => {
                all.len() == others.len()
                    && all.iter().zip(others).all(|(one, other)| one.is_same(other))
            }
            _ => self.integer().is_some_and(|number| Some(number) == wanted.integer()),
        }
    }

    /// Its single values, left to right.
    pub fn singles(&self) -> Vec<&Raw> {
        match self {
            Raw::List(items) | Raw::Set(items) => items.iter().flat_map(Raw::singles).collect(),
            single => vec![single],
        }
    }

    /// Reads `12`, `-0x1f`, `12.5` or `+1.2E+01`.
    pub fn number(text: &str, is_hex: bool) -> Option<Raw> {
        let text = text.trim();
        let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
        let marked = digits.strip_prefix("0x").or(digits.strip_prefix("0X"));
        match marked.or(is_hex.then_some(digits)) {
            Some(digits) => {
                u64::from_str_radix(digits, 16).ok().map(|it| Raw::Int(sign * i128::from(it)))
            }
            None => text.parse().map(Raw::Int).ok().or_else(|| text.parse().map(Raw::Float).ok()),
        }
    }

    /// Reads `a b`, `a,b`, `{a, b}`, `[1; 2]`, `a=1 b=2` or `{(a |-> 1)}`.
    pub fn list(text: &str) -> Option<Vec<Raw>> {
        let mut spaced = text.replace("|->", "=").replace("->", "=").replace(':', "=");
        for (marks, token) in
            [(&['(', '[', '{'][..], " ( "), (&[')', ']', '}'], " ) "), (&['='], " = ")]
        {
            spaced = spaced.replace(marks, token);
        }
        let tokens = spaced.split(|it: char| it.is_whitespace() || ",;|".contains(it));
        let mut tokens = tokens.filter(|token| !token.is_empty()).peekable();
        let items = items(&mut tokens, 0).filter(|_| tokens.next().is_none())?;
        let is_bracketed = text.trim_start().starts_with(['[', '{', '(']);
        Some(match &items[..] {
            [Raw::List(inner)] if is_bracketed => inner.clone(),
            _ => items,
        })
    }
}

/// Whether two names differ at most in their case and their underscores, as `LowPower` and `low_power` do.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let letters = |name: &'_ str| name.replace('_', "").to_lowercase();
    letters(one) == letters(other)
}

/// Up to the bracket that closes them, or the end.
fn items<'t>(
    tokens: &mut Peekable<impl Iterator<Item = &'t str>>,
    depth: usize,
) -> Option<Vec<Raw>> {
    let mut items = Vec::new();
    while tokens.peek().is_some_and(|&token| token != ")") {
        let mut parts = vec![single(tokens, depth)?];
        while tokens.next_if_eq(&"=").is_some() {
            parts.push(single(tokens, depth)?);
        }
        items.push(if parts.len() == 1 { parts.remove(0) } else { Raw::List(parts) });
    }
    Some(items)
}

fn single<'t>(tokens: &mut Peekable<impl Iterator<Item = &'t str>>, depth: usize) -> Option<Raw> {
    match tokens.next()? {
        "(" if depth < MAX_DEPTH => {
            let inner = items(tokens, depth + 1)?;
            tokens.next().map(|_| Raw::List(inner))
        }
        "(" | ")" | "=" => None,
        word => Some(Raw::Text(word.trim_matches(['"', '\'']).to_owned())),
    }
}

impl fmt::Display for Raw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Raw::Int(number) => number.fmt(f),
            Raw::Float(number) => number.fmt(f),
            Raw::Text(text) | Raw::Named { name: text, .. } => text.fmt(f),
            Raw::List(items) => write!(f, "[{}]", items.iter().format(", ")),
            Raw::Set(elements) => write!(f, "{{{}}}", elements.iter().format(", ")),
        }
    }
}
