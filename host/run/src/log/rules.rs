//! What a log is held to.

use hil_bind::{Interface, Origin, Timing};
use hil_model::{BinaryOp, Comparison, Expr, Instance, Integer, Model, State, SymbolId, Value};
use hil_suite::Suite;

use crate::log::row::Shown;
use crate::runner::RunOptions;

#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub instance: &'a Instance,
    /// For its deadlines and tolerances. Without those, the model need not fit any firmware.
    pub interface: Option<&'a Interface>,
    /// For calls outside a precondition.
    pub options: &'a RunOptions,
    /// Its classes are counted in the coverage.
    pub suite: &'a Suite,
    /// The log may start in any state that keeps the invariant.
    pub starts_anywhere: bool,
    /// How many calls may lie between two rows, where they are not logged.
    pub calls_per_row: usize,
    /// The indices of the operations that those may be.
    pub unlogged: &'a [usize],
    /// An outcome may show later than its call, even if the settings give no deadline.
    pub is_asynchronous: bool,
}

impl<'a> Rules<'a> {
    pub(super) fn model(&self) -> &'a Model {
        &self.instance.model
    }

    pub fn has_deadlines(&self) -> bool {
        self.timing(None).is_some()
    }

    /// Of the operation with this index, or of a reset.
    pub(super) fn timing(&self, operation: Option<usize>) -> Option<Timing> {
        self.interface?.timing(operation, false).or(self.is_asynchronous.then_some(Timing::DEFAULT))
    }

    /// The indices of the operations that stand for time, or that the controller does not report.
    pub(super) fn unseen(self) -> impl Iterator<Item = usize> {
        let is_unseen =
            move |&it: &usize| self.interface.is_some_and(|all| all.origin(it) == Origin::Unseen);
        (0..self.model().operations.len()).filter(is_unseen)
    }

    pub(super) fn nothing_shown(&self) -> Shown {
        vec![None; self.model().variables.len()]
    }

    pub(super) fn margin(&self, symbol: SymbolId) -> u32 {
        let margins = self.interface.map(|interface| &interface.demands.margins);
        margins.and_then(|it| it.get(&self.model()[symbol].name)).copied().unwrap_or(0)
    }

    pub(super) fn is_near(&self, symbol: SymbolId, expected: &Value, logged: &Value) -> bool {
        match self.interface {
            Some(interface) => interface.is_near(&self.model()[symbol].name, expected, logged),
            None => expected == logged,
        }
    }

    /// Whether the variable with this index may show as it does.
    pub(super) fn shows(&self, index: usize, state: &State, shown: &[Option<Value>]) -> bool {
        let is_near = |logged| self.is_near(self.model().variables[index], &state[index], logged);
        shown[index].as_ref().is_none_or(is_near)
    }

    pub(super) fn agrees(&self, state: &State, shown: &[Option<Value>]) -> bool {
        (0..state.len()).all(|index| self.shows(index, state, shown))
    }

    /// Whether `shown` leaves only one value for the variable with this index.
    pub(super) fn fixes(&self, index: usize, shown: &[Option<Value>]) -> bool {
        shown[index].is_some() && self.margin(self.model().variables[index]) == 0
    }

    /// That each of `symbols` is within its tolerance of what is shown.
    pub(super) fn agreement(&self, symbols: &[SymbolId], shown: &[Option<Value>]) -> Vec<Expr> {
        let span = self.model().span;
        let clause = |(&symbol, logged): (&SymbolId, &Option<Value>)| {
            let (name, logged) = (Expr::symbol(symbol, span), logged.as_ref()?);
            let literal = Expr::literal(logged.clone(), span);
            Some(match self.margin(symbol) {
                0 => name.compare(Comparison::Equal, &literal),
                margin => {
                    let margin = Expr::int(Integer::from(i64::from(margin)), span);
                    let [least, greatest] =
                        [BinaryOp::Subtract, BinaryOp::Add].map(|it| literal.binary(it, &margin));
                    name.compare(Comparison::Member, &least.binary(BinaryOp::Interval, &greatest))
                }
            })
        };
        symbols.iter().zip(shown).filter_map(clause).collect()
    }
}
