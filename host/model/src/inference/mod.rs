//! Works out [`Domain`]s from the predicates that constrain symbols.

mod operators;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::operators::{
    arithmetic, factors, of_binary, of_unary, plain, sequence, subsets_of, whole,
};
use crate::{
    Action, ActionKind, BinaryOp, Binder, Builtin, Comparison, Constant, Domain, Expr, ExprKind,
    Instance, Model, Name, Quantifier, Range, Shape, SymbolId, UnaryOp, Value,
};

/// Bounds pass through one more symbol with each round. Stopping early is safe, only less tight.
const ROUNDS: usize = 4;

/// What is known of each symbol at some point of a model.
#[derive(Clone)]
pub struct Domains<'a> {
    /// Absent while the constants are still to be found.
    instance: Option<&'a Instance>,
    model: &'a Model,
    /// By symbol. It is shared, as a large model has many symbols and a task learns of few.
    base: Arc<[Domain]>,
    learnt: BTreeMap<SymbolId, Domain>,
}

impl<'a> Domains<'a> {
    /// Knows the constants that `instance` fixes, and the types of all other symbols.
    pub fn new(instance: &'a Instance) -> Self {
        let base = instance.constant_domains.get_or_init(|| {
            let model = &*instance.model;
            let mut domains = Domains { instance: Some(instance), ..Domains::of_types(model) };
            for (&symbol, constant) in model.constants.iter().zip(&instance.constants) {
                let domain = match constant {
                    Constant::Value(value) => Domain::of_value(value, model),
                    Constant::Formula(formula) => domains.of(formula),
                };
                domains.set(symbol, &domain);
            }
            domains.table().into()
        });
        Domains::on(instance, base)
    }

    /// The same, and knows what the invariant allows the variables.
    pub fn within_invariant(instance: &'a Instance) -> Self {
        let base = instance.variable_domains.get_or_init(|| {
            let mut domains = Domains::new(instance);
            instance.model.variables.iter().for_each(|&it| domains.set(it, instance.domain(it)));
            domains.table().into()
        });
        Domains::on(instance, base)
    }

    fn on(instance: &'a Instance, base: &Arc<[Domain]>) -> Self {
        Domains {
            instance: Some(instance),
            model: &instance.model,
            base: base.clone(),
            learnt: BTreeMap::new(),
        }
    }

    pub(crate) fn of_types(model: &'a Model) -> Self {
        let base = model.symbols.iter().map(|symbol| Domain::of_type(&symbol.ty, model)).collect();
        Domains { instance: None, model, base, learnt: BTreeMap::new() }
    }

    fn table(&self) -> Vec<Domain> {
        (0..self.base.len() as u32).map(|it| self.get(SymbolId(it)).clone()).collect()
    }

    pub(crate) fn of_model(instance: &'a Instance) -> Vec<Domain> {
        Domains::new(instance).of_interface()
    }

    /// The same for any values that the constants may have.
    pub(crate) fn of_any_instance(model: &'a Model) -> Vec<Domain> {
        let mut domains = Domains::of_types(model);
        domains.narrow(&model.constants, &model.properties);
        domains.of_interface()
    }

    fn of_interface(mut self) -> Vec<Domain> {
        let model = self.model;
        self.narrow(&model.variables, &model.invariant);
        let mut all = self.table();
        for operation in &model.operations {
            self.choose(&operation.parameters, operation.inputs.conjuncts());
            for &parameter in &operation.parameters {
                all[parameter.index()] = self.get(parameter).clone();
            }
            for &result in &operation.results {
                let room = self.instance.and_then(|instance| instance.room(result));
                all[result.index()] = room.unwrap_or(all[result.index()].clone());
                let assigned = self.clone().assigned(&operation.body, result);
                if assigned != Domain::Nothing {
                    all[result.index()] = all[result.index()].meet(&assigned);
                }
            }
        }
        all
    }

    pub fn get(&self, symbol: SymbolId) -> &Domain {
        self.learnt.get(&symbol).unwrap_or(&self.base[symbol.index()])
    }

    pub fn set(&mut self, symbol: SymbolId, domain: &Domain) {
        let typed = || Domain::of_type(&self.model[symbol].ty, self.model);
        let room = self.instance.and_then(|instance| instance.room(symbol));
        self.learnt.insert(symbol, room.unwrap_or_else(typed).meet(domain));
    }

    /// Sets the domains of `symbols` to what `conjuncts` allow.
    pub fn narrow(&mut self, symbols: &[SymbolId], conjuncts: &[Expr]) {
        symbols.iter().for_each(|&symbol| self.set(symbol, &Domain::Anything));
        for _ in 0..ROUNDS {
            let before: Vec<Domain> =
                symbols.iter().map(|&symbol| self.get(symbol).clone()).collect();
            conjuncts.iter().for_each(|conjunct| self.assume(symbols, conjunct));
            if symbols.iter().map(|&symbol| self.get(symbol)).eq(&before) {
                break;
            }
        }
    }

    /// As [`narrow`](Self::narrow), for symbols whose open sides end at `MININT` and `MAXINT`,
    /// or in [`Instance::unbounded`] at the horizon.
    pub fn choose(&mut self, symbols: &[SymbolId], conjuncts: &[Expr]) {
        // In `p <= x` that side is not open, however large `x` may be.
        for other in conjuncts.iter().flat_map(Expr::free_symbols) {
            self.learnt.insert(other, self.get(other).closed(self.model.bounds.horizon()));
        }
        self.narrow(symbols, conjuncts);
        for &symbol in symbols {
            self.learnt.insert(symbol, self.get(symbol).closed(self.model.bounds.of_choices()));
            // What depends on this symbol may lie beyond those limits, as in `y = x + 50`.
            conjuncts.iter().for_each(|conjunct| self.assume(symbols, conjunct));
        }
    }

    fn assume(&mut self, symbols: &[SymbolId], predicate: &Expr) {
        let ExprKind::Compare(comparison, left, right) = predicate.kind() else { return };
        let sides = [
            Some((left, *comparison, right)),
            comparison.mirrored().map(|mirrored| (right, mirrored, left)),
        ];
        for (subject, comparison, other) in sides.into_iter().flatten() {
            if !subject.free_symbols().iter().any(|symbol| symbols.contains(symbol)) {
                continue;
            }
            let other = self.of(other);
            let Range { min, max } = other.range();
            let allowed = match comparison {
                Comparison::Equal => other,
                Comparison::Member => other.element(),
                Comparison::Subset | Comparison::StrictSubset => subsets_of(&other),
                Comparison::AtMost => Domain::Int(Range { min: None, max }),
                Comparison::AtLeast => Domain::Int(Range { min, max: None }),
                Comparison::Less => {
                    Domain::Int(Range { min: None, max: max.and_then(|max| max.checked_sub(1)) })
                }
                Comparison::Greater => {
                    Domain::Int(Range { min: min.and_then(|min| min.checked_add(1)), max: None })
                }
                _ => continue,
            };
            self.confine(symbols, subject, &allowed);
        }
    }

    /// Records that the value of `subject` lies in `allowed`.
    fn confine(&mut self, symbols: &[SymbolId], subject: &Expr, allowed: &Domain) {
        let relation = |left, right| Domain::set(Domain::pair(left, right), Shape::Plain, None);
        let (inner, allowed) = match subject.kind() {
            ExprKind::Symbol(symbol) if symbols.contains(symbol) => {
                let narrowed = self.get(*symbol).meet(allowed);
                // A symbol without any value keeps its type, so that it can still be declared.
                if narrowed != Domain::Nothing {
                    self.learnt.insert(*symbol, narrowed);
                }
                return;
            }
            ExprKind::Binary(BinaryOp::Maplet, left, right) => {
                let (first, second) = allowed.sides();
                self.confine(symbols, left, &first);
                (right, second)
            }
            ExprKind::Binary(BinaryOp::Add, left, right) => {
                let rest = |term: Domain| {
                    Domain::Int(arithmetic(BinaryOp::Subtract, allowed.range(), term.range()))
                };
                let for_left = rest(self.of(right));
                self.confine(symbols, left, &for_left);
                (right, rest(self.of(left)))
            }
            ExprKind::Binary(BinaryOp::Subtract, left, right) => {
                let for_left = arithmetic(BinaryOp::Add, allowed.range(), self.of(right).range());
                self.confine(symbols, left, &Domain::Int(for_left));
                let for_right =
                    arithmetic(BinaryOp::Subtract, self.of(left).range(), allowed.range());
                (right, Domain::Int(for_right))
            }
            ExprKind::Binary(BinaryOp::Multiply, left, right) => {
                let factor = |own: Domain, other: Domain| {
                    Domain::Int(factors(allowed.range(), own.range(), other.range(), left == right))
                };
                let for_left = factor(self.of(left), self.of(right));
                self.confine(symbols, left, &for_left);
                (right, factor(self.of(right), self.of(left)))
            }
            ExprKind::Unary(UnaryOp::Card | UnaryOp::Size, set) => {
                let max_len = allowed.range().max.and_then(|max| max.try_into().ok());
                (set, Domain::set(Domain::Anything, Shape::Plain, max_len))
            }
            ExprKind::Unary(UnaryOp::Dom, set) => {
                (set, relation(allowed.element(), Domain::Anything).at_least(allowed.min_len()))
            }
            ExprKind::Unary(UnaryOp::Ran, set) => {
                (set, relation(Domain::Anything, allowed.element()))
            }
            _ => return,
        };
        self.confine(symbols, inner, &allowed);
    }

    /// The values that `action` may assign to `target`.
    fn assigned(&mut self, action: &Action, target: SymbolId) -> Domain {
        let mut target = target;
        match &action.kind {
            ActionKind::Assign(symbol, value) if *symbol == target => return self.of(value),
            ActionKind::Any(binder, _) => self.choose(binder.symbols(), binder.conjuncts()),
            ActionKind::Call { operation, arguments, receivers } => {
                for (&parameter, argument) in operation.parameters.iter().zip(arguments) {
                    let domain = self.of(argument);
                    self.set(parameter, &domain);
                }
                if let Some(index) = receivers.iter().position(|&receiver| receiver == target) {
                    target = operation.results[index];
                }
            }
            _ => {}
        }
        action
            .children()
            .into_iter()
            .fold(Domain::Nothing, |all, child| all.join(&self.assigned(child, target)))
    }

    /// The domain of an expression's value.
    pub fn of(&mut self, expr: &Expr) -> Domain {
        let mut of_fields = |fields: &[(Name, Expr)], part: fn(Domain) -> Domain| {
            Domain::Record(
                fields.iter().map(|(name, field)| (name.clone(), part(self.of(field)))).collect(),
            )
        };
        match expr.kind() {
            ExprKind::Record(fields) => of_fields(fields, |field| field),
            ExprKind::RecordSet(fields) => plain(of_fields(fields, |field| field.element())),
            ExprKind::Literal(value) => Domain::of_value(value, self.model),
            ExprKind::Symbol(symbol) => self.get(*symbol).clone(),
            ExprKind::Builtin(builtin) => self.of_builtin(*builtin),
            ExprKind::Given(set) => whole(Domain::of_value(&Value::Element(*set, 0), self.model)),
            ExprKind::Unary(operator, operand) => of_unary(*operator, &self.of(operand)),
            ExprKind::Binary(operator, left, right) => {
                of_binary(*operator, &self.of(left), &self.of(right))
            }
            ExprKind::Relations(arrow, left, right) => {
                let (left, right) = (self.of(left), self.of(right));
                let pair = Domain::pair(left.element(), right.element());
                plain(match arrow.is_functional() {
                    true => Domain::set(pair, Shape::Function, left.capacity())
                        .at_least(if arrow.is_total() { left.min_len() } else { 0 }),
                    false => plain(pair),
                })
            }
            ExprKind::Set(parts) => {
                Domain::set(self.of_any(parts), Shape::Plain, Some(parts.len() as u64))
            }
            ExprKind::Sequence(parts) => {
                sequence(self.of_any(parts), Some(parts.len() as u64)).at_least(parts.len() as u64)
            }
            ExprKind::Field(record, wanted) => match self.of(record) {
                Domain::Record(fields) => fields
                    .into_iter()
                    .find(|(name, _)| name == wanted)
                    .map_or(Domain::Anything, |(_, field)| field),
                _ => Domain::Anything,
            },
            ExprKind::If(_, then, otherwise) => self.of(then).join(&self.of(otherwise)),
            ExprKind::Quantified(quantifier, binder, body) => {
                self.narrow(binder.symbols(), binder.conjuncts());
                let body = self.of(body);
                match quantifier {
                    Quantifier::Let => body,
                    Quantifier::Comprehension => plain(body),
                    Quantifier::Union | Quantifier::Intersection => plain(body.element()),
                    Quantifier::Lambda => {
                        let keys = binder.symbols().iter().map(|&symbol| self.get(symbol).clone());
                        let key = keys.reduce(Domain::pair).unwrap_or(Domain::Anything);
                        let len = self.fewest_solutions(binder);
                        Domain::set(Domain::pair(key, body), Shape::Function, None).at_least(len)
                    }
                    _ => Domain::Anything,
                }
            }
            _ => Domain::Bool,
        }
    }

    /// It is known only for `x : S`.
    fn fewest_solutions(&mut self, binder: &Binder) -> u64 {
        match (binder.symbols(), binder.predicate().kind()) {
            ([only], ExprKind::Compare(Comparison::Member, subject, set))
                if subject.as_symbol() == Some(*only) =>
            {
                self.of(set).min_len()
            }
            _ => 0,
        }
    }

    fn of_any(&mut self, parts: &[Expr]) -> Domain {
        parts.iter().fold(Domain::Nothing, |all, part| all.join(&self.of(part)))
    }

    fn of_builtin(&self, builtin: Builtin) -> Domain {
        let exactly = |number: i64| Domain::Int(Range::new(number.into(), number.into()));
        match builtin {
            Builtin::Bool => whole(Domain::Bool),
            Builtin::String => plain(Domain::String(None)),
            Builtin::MinInt => exactly(self.model.bounds.min_int),
            Builtin::MaxInt => exactly(self.model.bounds.max_int),
            integers => {
                whole(integers.range(&self.model.bounds).map_or(Domain::Anything, Domain::Int))
            }
        }
    }
}
