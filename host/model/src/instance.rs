//! A model whose constants have values.

use std::sync::{Arc, OnceLock};

use crate::{Domain, Domains, Evaluator, Expr, Model, SymbolId, Value};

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
    domains: OnceLock<Vec<Domain>>,
}

impl Instance {
    pub fn new(model: Arc<Model>, constants: Vec<Constant>) -> Instance {
        Instance { model, constants, domains: OnceLock::new() }
    }

    pub fn evaluator(&self) -> Evaluator<'_> {
        let mut evaluator = Evaluator::new(&self.model);
        evaluator.load_constants(&self.constants);
        evaluator
    }

    pub fn constant(&self, symbol: SymbolId) -> Option<&Constant> {
        self.constants.get(self.model.constants.iter().position(|&constant| constant == symbol)?)
    }

    /// What a variable can hold under the invariant, a parameter under its operation's
    /// conditions, or a result after such a call.
    pub fn domain(&self, symbol: SymbolId) -> &Domain {
        &self.domains.get_or_init(|| Domains::of_model(self))[symbol.index()]
    }
}
