//! Writes values as B text that reads back with the same meaning: sequences in brackets, and their
//! bytes in hexadecimal.

use std::sync::OnceLock;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{Domain, Domains, Layout, Printer, Range, Set, SymbolId, Value};

/// How many items an excerpt shows on each side of the marked one.
const CONTEXT: usize = 4;

/// What each symbol of a model holds, which decides how its values are written. It is worked out
/// when it is first needed.
#[derive(Debug, Default)]
pub struct SymbolDomains(OnceLock<Vec<Domain>>);

/// A model is cloned in order to be changed.
impl Clone for SymbolDomains {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Two sequences or arrays around their first difference, which is marked `>so<`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Excerpts {
    /// The index of the difference, in B.
    pub index: String,
    pub expected: String,
    pub observed: String,
}

impl Printer<'_> {
    /// `open(left, 3)`, or `close` without arguments.
    pub fn call(&self, operation: usize, arguments: &[Value]) -> String {
        let parameters = self.model.operations[operation].parameters.iter();
        self.call_of(
            operation,
            parameters.zip(arguments).map(|(&it, value)| self.value_of(it, value)),
        )
    }

    /// The same with [literals](Self::literal).
    pub fn literal_call(&self, operation: usize, arguments: &[Value]) -> String {
        self.call_of(operation, arguments.iter().map(|it| self.literal(it)))
    }

    fn call_of(&self, operation: usize, mut arguments: impl Iterator<Item = String>) -> String {
        match (&self.model.operations[operation].name, arguments.join(", ")) {
            (name, arguments) if arguments.is_empty() => name.to_string(),
            (name, arguments) => format!("{name}({arguments})"),
        }
    }

    /// The value of a constant, variable, parameter or result.
    pub fn value_of(&self, symbol: SymbolId, value: &Value) -> String {
        match value {
            Value::Set(_) | Value::Pair(_) | Value::Record(_) => {
                self.write(value, self.domain(symbol))
            }
            _ => self.literal(value),
        }
    }

    /// A value of which nothing else is known.
    pub fn value(&self, value: &Value) -> String {
        self.write(value, &Domain::Anything)
    }

    /// With every sequence as its pairs. Ids and hashes are made of this text, so it never changes.
    pub fn literal(&self, value: &Value) -> String {
        self.write(value, &Domain::Nothing)
    }

    /// `None` unless both are sequences or arrays, and differ.
    pub fn excerpts(
        &self,
        symbol: SymbolId,
        expected: &Value,
        observed: &Value,
    ) -> Option<Excerpts> {
        let (Value::Set(one), Value::Set(other), domain) =
            (expected, observed, self.domain(symbol))
        else {
            return None;
        };
        (self.layout(domain)? != Layout::Set).then_some(())?;
        let place = (0..one.len().max(other.len())).find(|&at| one.get(at) != other.get(at))?;
        let index = self.literal(one.get(place).or(other.get(place))?.as_pair().0);
        let excerpt = |set: &Set| {
            let (start, end) = (place.saturating_sub(CONTEXT), set.len().min(place + CONTEXT + 1));
            let mut items = self.items(&set[start..end], domain).collect_vec();
            match items.get_mut(place - start) {
                Some(item) => *item = format!(">{item}<"),
                None => items.push("><".to_owned()),
            }
            let before = if start > 0 { "…, " } else { "" };
            let after = if end < set.len() { ", …" } else { "" };
            format!("[{before}{}{after}] of size {}", items.join(", "), set.len())
        };
        Some(Excerpts { index, expected: excerpt(one), observed: excerpt(other) })
    }

    fn domain(&self, symbol: SymbolId) -> &Domain {
        let all = self.model.domains.0.get_or_init(|| Domains::of_any_instance(self.model));
        all.get(symbol.index()).unwrap_or(&Domain::Anything)
    }

    fn layout(&self, domain: &Domain) -> Option<Layout> {
        match domain {
            Domain::Set(set) => Some(set.layout(self.model)),
            _ => None,
        }
    }

    fn write(&self, value: &Value, domain: &Domain) -> String {
        match value {
            Value::Bool(true) => "TRUE".to_owned(),
            Value::Bool(false) => "FALSE".to_owned(),
            Value::Int(number) => number.to_string(),
            Value::String(text) => {
                let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
                format!(
                    "\"{}\"",
                    escaped.replace('\n', "\\n").replace('\r', "\\r").replace('\t', "\\t")
                )
            }
            Value::Element(set, index) => {
                self.spelled(&self.model[*set].elements[*index as usize]).into()
            }
            Value::Pair(pair) => {
                let (left, right) = domain.sides();
                format!("({} |-> {})", self.write(&pair.0, &left), self.write(&pair.1, &right))
            }
            Value::Set(set) => self.set(set, domain),
            Value::Record(fields) => {
                let mut fields = fields.iter().enumerate().map(|(place, (name, field))| {
                    let domain = match domain {
                        Domain::Record(domains) => &domains[place].1,
                        other => other,
                    };
                    format!("{} : {}", self.spelled(name), self.write(field, domain))
                });
                format!("rec({})", fields.join(", "))
            }
        }
    }

    fn set(&self, set: &Set, domain: &Domain) -> String {
        let layout = self.layout(domain);
        let is_sequence = match layout {
            Some(Layout::Sequence) => set.is_empty() || set.is_sequence(),
            Some(Layout::Array) => set.is_sequence(),
            _ => *domain == Domain::Anything && set.is_sequence(),
        };
        if is_sequence {
            return format!("[{}]", self.items(set, domain).join(", "));
        }
        if layout == Some(Layout::Array) {
            let pairs = set.pairs().zip(self.items(set, domain));
            let mut pairs =
                pairs.map(|((key, _), item)| format!("({} |-> {item})", self.literal(key)));
            return format!("{{{}}}", pairs.join(", "));
        }
        let element = domain.element();
        format!("{{{}}}", set.iter().map(|it| self.write(it, &element)).join(", "))
    }

    fn items(&self, pairs: &[Value], domain: &Domain) -> impl Iterator<Item = String> {
        let item = domain.item();
        pairs.iter().map(move |pair| match pair.as_pair().1 {
            Value::Int(number)
                if item.range() == Range::U8
                    && let Some(byte @ 0..=255) = number.to_i64() =>
            {
                format!("{byte:#04x}")
            }
            other => self.write(other, &item),
        })
    }
}
