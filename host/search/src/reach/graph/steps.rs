//! The calls that can be made in a state, and where they lead.

use std::rc::Rc;
use std::sync::Arc;

use hil_model::{Found, Outcome, SymbolId, Value};
use hil_solver::Hints;
use itertools::Itertools;

use super::Graph;
use super::memo::Memo;
use crate::reach::context::{Context, Move};
use crate::store::{Row, Table};
use crate::tuning::{FULL_BREADTH, SAMPLE_SPREAD};

/// A step from a state.
pub struct Step {
    pub call: Rc<Move>,
    pub row: Row,
    /// Whether a test can rely on it: it has one outcome, which the interface can carry.
    pub is_certain: bool,
}

/// What the graph keeps for one operation.
pub struct Caller {
    pub operation: usize,
    pub written: Vec<usize>,
    /// The columns that it reads or writes.
    used: Vec<usize>,
    /// Its calls, by the values of what its guard mentions.
    calls: Memo<Rc<Found<Rc<Move>>>>,
    /// Whether some state has had more calls or outcomes than a first look takes in.
    pub is_sampled: bool,
    pub is_enabled: bool,
    /// Whether some call has had several outcomes. The guards of a `SELECT` mostly leave only one.
    has_chosen: bool,
    /// The variables of `written`, unless it takes a whole state to tell whether an outcome fits
    /// the interface and the controller's room.
    projection: Option<Arc<[SymbolId]>>,
}

impl Caller {
    pub fn new(context: &Context, table: &Table, operation: usize) -> Caller {
        let access = &context.uses.operations[operation];
        let own = &context.instance.model.operations[operation];
        let (guard, written) = (own.inputs.predicate(), own.body.writes());
        let needs_whole_states = context.instance.has_max_sizes()
            || written.iter().any(|&it| context.instance.may_overflow(it));
        let written = table.columns_of(&access.writes);
        Caller {
            operation,
            projection: (!needs_whole_states).then(|| table.symbols(&written)),
            written,
            used: table.columns_of(access.reads.iter().merge(&access.writes).dedup()),
            calls: Memo::new(table.columns_of(&context.variables_in(guard))),
            is_sampled: false,
            is_enabled: false,
            has_chosen: false,
        }
    }
}

/// The calls in the loaded state: all of them, or a sample of at most `breadth`.
fn calls(context: &mut Context, operation: usize, breadth: usize) -> Found<Rc<Move>> {
    let mut found = context.arguments(operation, breadth);
    // Cut off like this, they would all have the same first argument.
    if found.values.len() > breadth && breadth < SAMPLE_SPREAD {
        found.values = spread(context.arguments(operation, SAMPLE_SPREAD).values, breadth);
    }
    let call = |arguments| Rc::new(Move { operation, arguments, hints: None, times: 1 });
    Found { values: found.values.into_iter().map(call).collect(), complete: found.complete }
}

/// The first, the last, and others at a stride that falls in with no period of the list.
fn spread(all: Vec<Vec<Value>>, count: usize) -> Vec<Vec<Value>> {
    const PRIME: usize = 7_919;
    let last = all.len().checked_sub(1);
    let places =
        last.into_iter().flat_map(|last| (0..count).map(move |it| it * PRIME % (last + 1)));
    places.chain(last).sorted().dedup().map(|place| all[place].clone()).collect()
}

impl Graph {
    fn caller(&self, operation: usize) -> usize {
        self.slice.operations.binary_search(&operation).expect("it is an operation of the slice")
    }

    /// The operations that write one of `columns`.
    pub fn writers(&self, columns: &[usize]) -> Vec<usize> {
        let writes = |caller: &&Caller| caller.written.iter().any(|it| columns.contains(it));
        self.callers.iter().filter(writes).map(|caller| caller.operation).collect()
    }

    /// The operations that have been seen to leave the controller a choice.
    pub fn choosers(&self) -> Vec<usize> {
        self.callers.iter().filter(|it| it.has_chosen).map(|it| it.operation).collect()
    }

    /// The steps of one call.
    pub fn steps(&mut self, context: &mut Context, row: &[u32], call: &Rc<Move>) -> Vec<Step> {
        if call.times > 1 {
            return Vec::from_iter(self.repeated_step(context, row, call));
        }
        let (caller, mut steps) = (self.caller(call.operation), Vec::new());
        self.table.load(&mut context.stepper.evaluator, row, &self.callers[caller].used);
        self.follow(context, row, caller, call, &mut steps);
        steps
    }

    /// The steps of one operation. If it has too many to list, `hints` are among the arguments tried.
    pub fn steps_of(
        &mut self,
        context: &mut Context,
        row: &[u32],
        operation: usize,
        hints: &Hints,
    ) -> Vec<Step> {
        let (caller, mut steps) = (self.caller(operation), Vec::new());
        if !self.sample(context, row, caller, &mut steps) && !hints.is_empty() {
            let usual = std::mem::replace(&mut context.stepper.evaluator.hints, hints.clone());
            let hinted = calls(context, operation, self.breadth).values;
            context.stepper.evaluator.hints = usual;
            for call in &hinted {
                self.follow(context, row, caller, call, &mut steps);
            }
        }
        steps
    }

    /// Adds the steps of a sample of the calls. Returns whether that is all of them.
    pub(super) fn sample(
        &mut self,
        context: &mut Context,
        row: &[u32],
        caller: usize,
        into: &mut Vec<Step>,
    ) -> bool {
        let Caller { operation, used, calls: known, .. } = &mut self.callers[caller];
        let found = known.get(row, |columns| {
            self.table.load(&mut context.stepper.evaluator, row, columns);
            Rc::new(calls(context, *operation, self.breadth))
        });
        if !found.values.is_empty() || !found.complete {
            self.table.load(&mut context.stepper.evaluator, row, used);
        }
        self.follow_all(context, row, caller, &found, into)
    }

    /// As [`sample`](Self::sample), with as many calls and outcomes as can be listed at all.
    pub(super) fn list(
        &mut self,
        context: &mut Context,
        row: &[u32],
        caller: usize,
        into: &mut Vec<Step>,
    ) -> bool {
        self.table.load(&mut context.stepper.evaluator, row, &self.callers[caller].used);
        context.thoroughly(|context| {
            let found = calls(context, self.callers[caller].operation, FULL_BREADTH);
            found.complete && self.follow_all(context, row, caller, &found, into)
        })
    }

    fn follow_all(
        &mut self,
        context: &mut Context,
        row: &[u32],
        caller: usize,
        calls: &Found<Rc<Move>>,
        into: &mut Vec<Step>,
    ) -> bool {
        let mut is_complete = calls.complete;
        for call in &calls.values {
            is_complete &= self.follow(context, row, caller, call, into);
        }
        is_complete
    }

    /// Adds the steps of a call in the loaded state. Returns whether that is all of them.
    fn follow(
        &mut self,
        context: &mut Context,
        row: &[u32],
        caller: usize,
        call: &Rc<Move>,
        into: &mut Vec<Step>,
    ) -> bool {
        let caller = &mut self.callers[caller];
        context.stepper.evaluator.projection.clone_from(&caller.projection);
        let outcomes = context.outcomes(call);
        let is_projected = context.stepper.evaluator.projection.take().is_some();
        let row_after = |it: &Outcome| match is_projected {
            true => self.table.row_with(row, &caller.written, it.state.iter()),
            false => self.table.row_after(row, &caller.written, &it.state),
        };
        let mut rows = outcomes.values.iter().map(row_after).collect_vec();
        rows.sort();
        rows.dedup();
        caller.is_enabled |= !rows.is_empty();
        caller.has_chosen |= rows.len() > 1;
        let at_risk = if is_projected { &[] } else { &outcomes.values[..] };
        let is_carried = context.stepper.carries(call.operation, &call.arguments, at_risk);
        let is_certain = outcomes.complete && rows.len() == 1 && is_carried;
        into.extend(rows.into_iter().map(|row| Step { call: call.clone(), row, is_certain }));
        outcomes.complete
    }
}
