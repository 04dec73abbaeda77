//! A model whose constants have values.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use crate::{
    Bounds, Dependencies, Domain, Domains, Evaluator, Expr, Model, Operation, Outcome, State,
    SymbolId, Type, Value,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Value(Value),
    /// A set or function too big to list, kept as the expression that defines it.
    Formula(Expr),
}

#[derive(Clone, Debug)]
pub struct Instance {
    pub model: Arc<Model>,
    /// In the order of [`Model::constants`].
    pub constants: Vec<Constant>,
    /// The most elements that the controller can hold in any set within a symbol's value, or the
    /// most bytes of a symbol that is a string.
    max_sizes: BTreeMap<SymbolId, u64>,
    /// The variables that the firmware does not show.
    hidden: BTreeSet<SymbolId>,
    domains: OnceLock<Vec<Domain>>,
    dependencies: OnceLock<Arc<Dependencies>>,
    /// What [`Domains`] start from.
    pub(crate) constant_domains: OnceLock<Arc<[Domain]>>,
    pub(crate) variable_domains: OnceLock<Arc<[Domain]>>,
    /// A state that the interface can carry. Of another, only what differs is checked.
    pub(crate) carried: OnceLock<State>,
    preferred: OnceLock<Option<Arc<Instance>>>,
    unbounded: OnceLock<Option<Arc<Instance>>>,
}

impl Instance {
    pub fn new(model: Arc<Model>, constants: Vec<Constant>) -> Instance {
        Instance {
            model,
            constants,
            max_sizes: BTreeMap::new(),
            hidden: BTreeSet::new(),
            domains: OnceLock::new(),
            dependencies: OnceLock::new(),
            constant_domains: OnceLock::new(),
            variable_domains: OnceLock::new(),
            carried: OnceLock::new(),
            preferred: OnceLock::new(),
            unbounded: OnceLock::new(),
        }
    }

    /// The sizes are no part of what the model means. They bound its domains, and so the tests.
    pub fn with_max_sizes(self, max_sizes: BTreeMap<SymbolId, u64>) -> Instance {
        Instance { max_sizes, hidden: self.hidden, ..Instance::new(self.model, self.constants) }
    }

    pub fn with_hidden(self, hidden: BTreeSet<SymbolId>) -> Instance {
        Instance { max_sizes: self.max_sizes, hidden, ..Instance::new(self.model, self.constants) }
    }

    /// The same constants and settings, for a model that has been added to.
    pub fn with_model(&self, model: Arc<Model>) -> Instance {
        let (max_sizes, hidden) = (self.max_sizes.clone(), self.hidden.clone());
        Instance { max_sizes, hidden, ..Instance::new(model, self.constants.clone()) }
    }

    fn with_bounds(&self, bounds: Bounds) -> Arc<Instance> {
        self.with_model(Model { bounds, ..Model::clone(&self.model) }.into()).into()
    }

    /// The instance for proofs, in which parameters and choices go past a `MININT` or `MAXINT`
    /// that nobody has stated. It is this one, if that makes no difference.
    pub fn unbounded(&self) -> &Instance {
        let other = || self.open_bounds().map(|bounds| self.with_bounds(bounds));
        self.unbounded.get_or_init(other).as_deref().unwrap_or(self)
    }

    pub(crate) fn is_hidden(&self, symbol: SymbolId) -> bool {
        self.hidden.contains(&symbol)
    }

    pub fn has_max_sizes(&self) -> bool {
        !self.max_sizes.is_empty()
    }

    /// What the controller has room for, if a size is given for `symbol`.
    pub fn room(&self, symbol: SymbolId) -> Option<Domain> {
        let size = *self.max_sizes.get(&symbol)?;
        Some(match &self.model[symbol].ty {
            Type::String => Domain::String(Some(size)),
            ty => with_max_size(Domain::of_type(ty, &self.model), size),
        })
    }

    pub fn has_room(&self, symbol: SymbolId, value: &Value) -> bool {
        self.max_sizes.get(&symbol).is_none_or(|&size| match value {
            Value::String(text) => text.len() as u64 <= size,
            _ => largest_set(value) as u64 <= size,
        })
    }

    /// Whether the controller has room for the arguments of a call, and for this outcome of it.
    pub fn has_room_for(
        &self,
        operation: &Operation,
        arguments: &[Value],
        outcome: &Outcome,
    ) -> bool {
        let results = operation.results.iter().zip(&outcome.results);
        self.max_sizes.is_empty()
            || (operation.parameters.iter().zip(arguments))
                .chain(self.model.variables.iter().zip(outcome.state.iter()))
                .chain(results.filter_map(|(symbol, value)| Some((symbol, value.as_ref()?))))
                .all(|(&symbol, value)| self.has_room(symbol, value))
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        let mut evaluator = Evaluator::new(&self.model);
        evaluator.load_constants(&self.constants);
        evaluator
    }

    pub fn dependencies(&self) -> &Dependencies {
        self.dependencies.get_or_init(|| Dependencies::of(&self.model).into())
    }

    pub fn constant(&self, symbol: SymbolId) -> Option<&Constant> {
        self.constants.get(self.model.constants.iter().position(|&constant| constant == symbol)?)
    }

    /// What a variable can hold under the invariant, a parameter under its operation's
    /// conditions, or a result after such a call.
    pub fn domain(&self, symbol: SymbolId) -> &Domain {
        &self.domains.get_or_init(|| Domains::of_model(self))[symbol.index()]
    }

    /// The domain that decides the binding's type for `symbol`.
    pub fn wire_domain(&self, symbol: SymbolId) -> &Domain {
        let own = self.model.bounds;
        let narrow = |(min_int, max_int)| self.with_bounds(Bounds { min_int, max_int, ..own });
        let preferred = self.preferred.get_or_init(|| own.preferred.map(narrow));
        // Tests go beyond the preferences, and an array's items have no bits to spare.
        let preferred =
            preferred.as_deref().filter(|_| !self.domain(symbol).has_arrays(&self.model));
        preferred.unwrap_or(self).domain(symbol)
    }
}

fn with_max_size(domain: Domain, size: u64) -> Domain {
    let inside = |part| with_max_size(part, size);
    match domain {
        Domain::Set(set) => Domain::set(inside(set.element), set.shape, Some(size)),
        Domain::Pair(left, right) => Domain::pair(inside(*left), inside(*right)),
        Domain::Record(fields) => {
            Domain::Record(fields.into_iter().map(|(name, field)| (name, inside(field))).collect())
        }
        other => other,
    }
}

fn largest_set(value: &Value) -> usize {
    match value {
        Value::Set(set) => set.iter().map(largest_set).fold(set.len(), usize::max),
        Value::Pair(pair) => largest_set(&pair.0).max(largest_set(&pair.1)),
        Value::Record(fields) => fields.iter().map(|it| largest_set(&it.1)).fold(0, usize::max),
        _ => 0,
    }
}
