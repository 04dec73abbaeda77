//! Which values the interface to a controller can carry. No test holds another.

use crate::{Domain, Instance, Operation, Outcome, Range, SymbolId, Value};

impl Instance {
    /// The integers that the interface can carry for `symbol`, or in each part of its value.
    /// `None` for a hidden variable, which may hold anything.
    pub fn words(&self, symbol: SymbolId) -> Option<Domain> {
        (!self.is_hidden(symbol)).then(|| self.wire_domain(symbol).map_ranges(&Range::machine_word))
    }

    /// The integers that the interface can carry for `symbol`, which is an integer.
    pub fn word(&self, symbol: SymbolId) -> Range {
        self.wire_domain(symbol).range().machine_word()
    }

    /// Whether `symbol` can have an integer in it that the model allows and the interface cannot carry.
    pub fn may_overflow(&self, symbol: SymbolId) -> bool {
        let own = self.domain(symbol);
        self.words(symbol).is_some_and(|words| own.meet(&words) != *own)
    }

    pub fn carries(&self, symbols: &[SymbolId], values: &[Value]) -> bool {
        symbols.iter().zip(values).all(|(&symbol, value)| self.carries_value(symbol, value))
    }

    pub fn carries_outcome(&self, operation: &Operation, outcome: &Outcome) -> bool {
        let mut results = operation.results.iter().zip(&outcome.results);
        results.all(|(&symbol, value)| value.iter().all(|it| self.carries_value(symbol, it)))
            && self.carries(&self.model.variables, &outcome.state)
    }

    fn carries_value(&self, symbol: SymbolId, value: &Value) -> bool {
        fits(value, self.wire_domain(symbol)) || self.is_hidden(symbol)
    }
}

/// Whether the binding's type for `domain` holds `value`. A set has room for one element too many.
fn fits(value: &Value, domain: &Domain) -> bool {
    match (value, domain) {
        (Value::Int(number), _) => {
            let word = if *domain == Domain::Nothing { Range::I32 } else { domain.range() };
            number.to_i128().is_some_and(|it| word.machine_word().contains(it))
        }
        (Value::Pair(pair), Domain::Pair(left, right)) => {
            fits(&pair.0, left) && fits(&pair.1, right)
        }
        (Value::Record(values), Domain::Record(fields)) => {
            values.iter().zip(fields).all(|((_, value), (_, field))| fits(value, field))
        }
        (Value::Set(elements), Domain::Set(set)) => {
            set.capacity().is_none_or(|it| elements.len() as u64 <= it.saturating_add(1))
                && elements.iter().all(|element| fits(element, &set.element))
        }
        _ => true,
    }
}
