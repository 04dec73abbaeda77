//! The evaluator, which defines what a model means. It shares no code with the solver.

mod enumerate;
mod error;
mod execute;
mod expression;
mod membership;
mod operators;
mod spaces;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use self::enumerate::Found;
pub use self::error::{EvalError, EvalResult, Problem};
pub use self::execute::{Effect, Outcome, Writes};
use crate::{Constant, Expr, ExprKind, Model, Span, State, SymbolId, Value, watch};

/// The most elements of a set that is ever listed.
const MAX_SET_LEN: usize = 1 << 20;
/// Candidates tried, elements built and loop turns taken in one public call.
const DEFAULT_WORK: u64 = 20_000_000;
/// A step takes as long as a glance at each of this many elements.
const SCANNED_PER_STEP: u64 = 8;
/// After this much work it looks whether it is cancelled. A public call counts as some.
const CHECKPOINT_WORK: usize = 1 << 12;
const CALL_OVERHEAD: usize = 64;
/// How deeply constants that are kept as formulas may apply one another.
const MAX_RECURSION: u32 = 2_000;
/// The stack that such applications may use. A thread that evaluates needs twice this.
const MAX_RECURSION_BYTES: usize = 64 << 20;

/// Evaluates against the values most recently loaded into it.
#[derive(Clone)]
pub struct Evaluator<'a> {
    model: &'a Model,
    /// By symbol, as far as any has been set. A variable that has none has its value in `state`.
    slots: Vec<Option<Constant>>,
    state: Option<State>,
    /// The variables that have been loaded one by one since then.
    overridden: Vec<SymbolId>,
    /// The most candidates tried for one chosen symbol. Beyond that they are sampled.
    pub breadth: usize,
    /// Candidates to add to the sample, wherever a symbol has too many to try them all.
    pub hints: BTreeMap<SymbolId, Vec<Value>>,
    /// The pattern whose values were last sampled.
    pub sampled: Option<Expr>,
    /// If set, the state in an outcome has only these variables. Copying all can be most of a call.
    pub projection: Option<Arc<[SymbolId]>>,
    /// The work that one public call may do.
    pub work_limit: u64,
    work_left: u64,
    /// Expressions visited and work done, over all calls.
    steps: u64,
    /// The work since the last checkpoint.
    unwatched: usize,
    recursion: u32,
    /// Where the stack was when the outermost formula was entered.
    stack_mark: usize,
    /// The values that inner scopes hide.
    hidden: Vec<Option<Constant>>,
}

impl<'a> Evaluator<'a> {
    /// An evaluator in which nothing has a value yet, not even the constants.
    pub fn new(model: &'a Model) -> Self {
        Evaluator {
            model,
            slots: Vec::new(),
            state: None,
            overridden: Vec::new(),
            breadth: 1 << 16,
            hints: BTreeMap::new(),
            sampled: None,
            projection: None,
            work_limit: DEFAULT_WORK,
            work_left: DEFAULT_WORK,
            steps: 0,
            unwatched: CHECKPOINT_WORK,
            recursion: 0,
            stack_mark: 0,
            hidden: Vec::new(),
        }
    }

    pub fn load_constants(&mut self, constants: &[Constant]) {
        for (symbol, constant) in self.model.constants.iter().zip(constants) {
            *self.slot(*symbol) = Some(constant.clone());
        }
    }

    pub fn load_state(&mut self, state: &State) {
        self.unload_state();
        self.state = Some(state.clone());
    }

    fn unload_state(&mut self) {
        self.overridden.drain(..).for_each(|variable| self.slots[variable.index()] = None);
        self.state = None;
    }

    pub fn load<'v>(&mut self, symbols: &[SymbolId], values: impl IntoIterator<Item = &'v Value>) {
        for (&symbol, value) in symbols.iter().zip(values) {
            let old = self.slot(symbol).replace(Constant::Value(value.clone()));
            if old.is_none() && self.model.variables.position(symbol).is_some() {
                self.overridden.push(symbol);
            }
        }
    }

    pub fn evaluate(&mut self, expr: &Expr) -> EvalResult<Value> {
        self.begin();
        self.value(expr)
    }

    pub fn holds(&mut self, predicate: &Expr) -> EvalResult<bool> {
        self.begin();
        self.test(predicate)
    }

    /// Whether `predicate` is false or ill defined. One that is too costly to evaluate is neither.
    pub fn refutes(&mut self, predicate: &Expr) -> bool {
        self.holds(predicate).map_or_else(|error| !error.is_limit(), |holds| !holds)
    }

    /// The first clause of the invariant that is false in the loaded state.
    pub fn broken_clause(&mut self) -> EvalResult<Option<&'a Expr>> {
        for clause in &self.model.invariant {
            if !self.holds(clause)? {
                return Ok(Some(clause));
            }
        }
        Ok(None)
    }

    /// How much has been evaluated since this was last asked. A step takes some tens of nanoseconds.
    pub fn take_steps(&mut self) -> u64 {
        std::mem::take(&mut self.steps)
    }

    /// Each public call starts with this.
    fn begin(&mut self) {
        self.work_left = self.work_limit;
        self.pass(CALL_OVERHEAD);
    }

    fn pass(&mut self, work: usize) {
        self.unwatched += work;
        if self.unwatched >= CHECKPOINT_WORK {
            self.unwatched = 0;
            watch::checkpoint();
        }
    }

    fn spend(&mut self, work: usize, span: Span) -> EvalResult<()> {
        self.steps += work as u64;
        self.pass(work);
        let left = self.work_left.checked_sub(work as u64);
        self.work_left = left.unwrap_or(0);
        left.map(drop).ok_or_else(|| Problem::OutOfWork.at(span))
    }

    /// The defining expression, if `expr` names a constant that is kept as one.
    fn formula(&self, expr: &Expr) -> Option<Expr> {
        let ExprKind::Symbol(symbol) = expr.kind() else { return None };
        match self.slots.get(symbol.index())? {
            Some(Constant::Formula(formula)) => Some(formula.clone()),
            _ => None,
        }
    }

    fn unfolding<T>(
        &mut self,
        span: Span,
        inside: impl FnOnce(&mut Self) -> EvalResult<T>,
    ) -> EvalResult<T> {
        let here = std::ptr::from_ref(&span).addr();
        if self.recursion == 0 {
            self.stack_mark = here;
        }
        if self.recursion == MAX_RECURSION || self.stack_mark.abs_diff(here) > MAX_RECURSION_BYTES {
            return Err(Problem::OutOfWork.at(span));
        }
        self.spend(1, span)?;
        self.recursion += 1;
        let result = inside(self);
        self.recursion -= 1;
        result
    }

    /// Runs `inside`, then gives `symbols` back the values that they had.
    fn scoped<T>(&mut self, symbols: &[SymbolId], inside: impl FnOnce(&mut Self) -> T) -> T {
        for &symbol in symbols {
            let outer = self.slot(symbol).clone();
            self.hidden.push(outer);
        }
        let result = inside(self);
        for symbol in symbols.iter().rev() {
            self.slots[symbol.index()] = self.hidden.pop().flatten();
        }
        result
    }

    #[inline]
    fn slot(&mut self, symbol: SymbolId) -> &mut Option<Constant> {
        if self.slots.len() <= symbol.index() {
            self.slots.resize(symbol.index() + 1, None);
        }
        &mut self.slots[symbol.index()]
    }

    #[inline]
    fn current(&self, symbol: SymbolId) -> Option<&Value> {
        match self.slots.get(symbol.index()).unwrap_or(&None) {
            Some(Constant::Value(value)) => Some(value),
            Some(Constant::Formula(_)) => None,
            None => Some(&self.state.as_ref()?[self.model.variables.position(symbol)?]),
        }
    }
}
