//! Which values the interface to a controller can carry. No test holds another.

use crate::{
    Arrow, BinaryOp, Comparison, Domain, Expr, ExprKind, Instance, Integer, Layout, Model,
    Operation, Outcome, Range, Shape, Span, State, Symbol, SymbolId, Type, UnaryOp, Value,
};

impl Instance {
    /// The integers that the interface can carry for `symbol`, or in each part of its value.
    /// `None` for a hidden variable, which may hold anything.
    pub fn words(&self, symbol: SymbolId) -> Option<Domain> {
        (!self.is_hidden(symbol)).then(|| words(self.wire_domain(symbol), &self.model))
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

    /// That `parameter` is a sequence or an array where the interface can pass nothing else.
    /// `None` if it has no such part.
    pub fn keeps_layout(&self, parameter: SymbolId) -> Option<Expr> {
        let (model, domain) = (&*self.model, self.wire_domain(parameter));
        let Symbol { ty, span, .. } = &model[parameter];
        let all = domain.has_arrays(model).then(|| carrier(ty, domain, model, *span))?;
        Some(Expr::symbol(parameter, *span).compare(Comparison::Member, &all))
    }

    pub fn carries<'v>(
        &self,
        symbols: &[SymbolId],
        values: impl IntoIterator<Item = &'v Value>,
    ) -> bool {
        symbols.iter().zip(values).all(|(&symbol, value)| self.carries_value(symbol, value))
    }

    pub fn carries_outcome(&self, operation: &Operation, outcome: &Outcome) -> bool {
        let mut results = operation.results.iter().zip(&outcome.results);
        results.all(|(&symbol, value)| value.iter().all(|it| self.carries_value(symbol, it)))
            && self.carries_state(&outcome.state)
    }

    pub fn carries_state(&self, state: &State) -> bool {
        let variables = &self.model.variables;
        if let Some(known) = self.carried.get() {
            return state
                .differences(known)
                .all(|it| self.carries_value(variables[it], &state[it]));
        }
        let is_carried = self.carries(variables, state);
        if is_carried {
            self.carried.get_or_init(|| state.clone());
        }
        is_carried
    }

    fn carries_value(&self, symbol: SymbolId, value: &Value) -> bool {
        let is_small =
            |number: &Integer| number.to_i64().is_some_and(|it| i32::try_from(it).is_ok());
        matches!(value, Value::Int(number) if is_small(number))
            || fits(value, self.wire_domain(symbol), &self.model)
            || self.is_hidden(symbol)
    }
}

/// The set of the values of `ty` that have the layout of `domain`.
fn carrier(ty: &Type, domain: &Domain, model: &Model, span: Span) -> Expr {
    let inner = |ty: &Type, domain: &Domain| carrier(ty, domain, model, span);
    let interval = |range: Range| {
        let (min, max) = range.ends().unwrap_or_default();
        Expr::int(min, span).binary(BinaryOp::Interval, &Expr::int(max, span))
    };
    let kind = match (ty, domain) {
        (Type::Pair(left, right), Domain::Pair(first, second)) => {
            ExprKind::Binary(BinaryOp::Product, inner(left, first), inner(right, second))
        }
        (Type::Record(fields), Domain::Record(domains)) => ExprKind::RecordSet(
            fields
                .iter()
                .zip(domains)
                .map(|(it, own)| (it.0.clone(), inner(&it.1, &own.1)))
                .collect(),
        ),
        (Type::Set(element), Domain::Set(set)) => match (set.layout(model), &**element) {
            (layout @ (Layout::Sequence | Layout::Array), Type::Pair(key, item)) => {
                let items = match **item {
                    Type::Int => interval(domain.item().range().narrowest_word()),
                    _ => inner(item, &domain.item()),
                };
                let keys = match **key {
                    Type::Int => interval(set.element.sides().0.range()),
                    _ => key.carrier(span),
                };
                match layout {
                    Layout::Sequence => ExprKind::Unary(UnaryOp::Sequences, items),
                    _ => ExprKind::Relations(Arrow::TotalFunction, keys, items),
                }
            }
            _ => ExprKind::Unary(UnaryOp::Subsets, inner(element, &set.element)),
        },
        _ => return ty.carrier(span),
    };
    Expr::new(kind, span)
}

fn words(domain: &Domain, model: &Model) -> Domain {
    let inner = |part: &Domain| words(part, model);
    match domain {
        Domain::Int(range) => Domain::Int(range.machine_word()),
        Domain::String(_) => Domain::String(None),
        Domain::Pair(left, right) => Domain::pair(inner(left), inner(right)),
        Domain::Record(fields) => {
            Domain::Record(fields.iter().map(|(name, it)| (name.clone(), inner(it))).collect())
        }
        Domain::Set(set) => {
            let element = match (set.layout(model), set.element.sides()) {
                (Layout::Sequence | Layout::Array, (key, Domain::Int(item))) => {
                    Domain::pair(inner(&key), Domain::Int(item.narrowest_word()))
                }
                _ => inner(&set.element),
            };
            Domain::set(element, Shape::Plain, None)
        }
        other => other.clone(),
    }
}

/// Whether the binding's type for `domain` holds `value`. A set, a sequence and a string have room
/// for one element too many.
fn fits(value: &Value, domain: &Domain, model: &Model) -> bool {
    let has_room = |len: usize, allowed: Option<u64>| {
        allowed.is_none_or(|it| len as u64 <= it.saturating_add(1))
    };
    let is_in =
        |word: Range, number: &Integer| number.to_i128().is_some_and(|it| word.contains(it));
    match (value, domain) {
        (Value::Int(number), Domain::Nothing) => is_in(Range::I32, number),
        (Value::Int(number), _) => is_in(domain.range().machine_word(), number),
        (Value::String(text), Domain::String(allowed)) => has_room(text.len(), *allowed),
        (Value::Pair(pair), Domain::Pair(left, right)) => {
            fits(&pair.0, left, model) && fits(&pair.1, right, model)
        }
        (Value::Record(values), Domain::Record(fields)) => {
            values.iter().zip(fields).all(|((_, value), (_, field))| fits(value, field, model))
        }
        (Value::Set(elements), Domain::Set(set)) if has_room(elements.len(), set.capacity()) => {
            let has_its_keys = match set.layout(model) {
                Layout::Set => return elements.iter().all(|it| fits(it, &set.element, model)),
                Layout::Sequence => elements.is_empty() || elements.is_sequence(),
                Layout::Array => {
                    let keys = set.element.sides().0.range();
                    let is_key = |key: &Value| !matches!(key, Value::Int(it) if !is_in(keys, it));
                    elements.len() as u64 == set.min_len
                        && elements.is_function()
                        && elements.pairs().all(|(key, _)| is_key(key))
                }
            };
            let item = domain.item();
            let word = item.range().narrowest_word();
            has_its_keys
                && elements.pairs().all(|(_, value)| match value {
                    Value::Int(number) => is_in(word, number),
                    _ => fits(value, &item, model),
                })
        }
        (Value::Set(_), Domain::Set(_)) => false,
        _ => true,
    }
}
