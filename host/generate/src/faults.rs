//! Finds out whether the model keeps its own invariant, clause by clause, and whether it deadlocks.

use hil_model::{
    ActionKind, Dependencies, Diagnostic, Expr, Model, Operation, Role, SymbolId, TraceStep, watch,
};
use hil_search::reach::{Depth, Reach, Search, Survey, UnstatedBound};
use hil_search::tuning::QUERY_WORK;
use hil_search::{Expected, Route};
use hil_solver::{Budget, Goal, Validity};
use hil_suite::ModelFault;
use itertools::Itertools;

use crate::tuning::{MAX_UNROLLED, OWN_PROOF_WORK, PROOF_SHARES, PROOF_WORK, SURVEY_WORK};

/// The most steps of a trace that a warning shows.
const MAX_SHOWN: usize = 24;

/// What is known of one clause, given that the whole invariant held before each step. Worst last.
pub enum ClauseStatus {
    /// No operation can break it in one step, from any state.
    Inductive,
    /// No step that is ever reached breaks it.
    Kept,
    /// Only within a bound that the model does not state is that known.
    WithinBound(UnstatedBound),
    Unknown,
    Broken(Vec<TraceStep>),
}

impl ClauseStatus {
    /// Keeps the shorter trace.
    fn break_by(&mut self, trace: Vec<TraceStep>) {
        if !matches!(self, ClauseStatus::Broken(known) if TraceStep::count(known) <= TraceStep::count(&trace))
        {
            *self = ClauseStatus::Broken(trace);
        }
    }
}

pub struct Invariant(Vec<(Expr, ClauseStatus)>);

impl Invariant {
    pub fn status(&self, clause: &Expr) -> &ClauseStatus {
        self.0
            .iter()
            .find(|(known, _)| known == clause)
            .map_or(&ClauseStatus::Unknown, |(_, status)| status)
    }

    pub fn is_kept(&self) -> bool {
        self.0
            .iter()
            .all(|(_, status)| matches!(status, ClauseStatus::Inductive | ClauseStatus::Kept))
    }

    pub fn faults(&self) -> Vec<ModelFault> {
        let fault = |(clause, status): &(Expr, ClauseStatus)| match status {
            ClauseStatus::Broken(trace) => {
                Some(ModelFault { clause: clause.clone(), trace: trace.clone() })
            }
            _ => None,
        };
        let mut faults: Vec<ModelFault> = self.0.iter().filter_map(fault).collect();
        faults.sort_by_key(|fault| fault.trace.len());
        faults
    }
}

/// Also leaves `reach` a warning of a deadlock, and prepares it for a model that is at fault.
pub fn examine(reach: &mut Reach) -> Invariant {
    let mut invariant = examine_within_bounds(reach);
    if let Some(unbounded) = reach.unbounded() {
        examine_for_all_integers(unbounded, &mut invariant);
    }
    for (clause, status) in &mut invariant.0 {
        let sets = reach.instance().model.unsized_sets(std::slice::from_ref(clause), None, true);
        *status = match (&*status, UnstatedBound::of_sizes(sets)) {
            (ClauseStatus::Inductive | ClauseStatus::Kept, Some(bound))
                if !reach.is_kept_in_general(clause) =>
            {
                ClauseStatus::WithinBound(bound)
            }
            (ClauseStatus::Unknown, _) if reach.is_kept_in_general(clause) => ClauseStatus::Kept,
            _ => continue,
        };
    }
    invariant
}

fn examine_for_all_integers(unbounded: &mut Reach, invariant: &mut Invariant) {
    let whole = examine_within_bounds(unbounded);
    let mut evaluator = unbounded.instance().evaluator();
    for ((clause, status), (_, other)) in invariant.0.iter_mut().zip(whole.0) {
        // A trace that a test could follow is the better one, unless only a bound breaks the clause.
        let is_broken = |last: &TraceStep| {
            evaluator.load_state(&last.outcome.state);
            evaluator.holds(clause) != Ok(true)
        };
        let last = if let ClauseStatus::Broken(trace) = status { trace.last() } else { None };
        if !last.is_some_and(is_broken) {
            *status = other;
        }
    }
}

fn examine_within_bounds(reach: &mut Reach) -> Invariant {
    let model = &reach.instance().model;
    let at_start = |clause: &Expr| match reach.holds_at_start(clause) {
        Some(true) => (clause.clone(), ClauseStatus::Inductive),
        Some(false) => (clause.clone(), ClauseStatus::Broken(Vec::new())),
        None => (clause.clone(), ClauseStatus::Unknown),
    };
    let mut invariant = Invariant(model.invariant.iter().map(at_start).collect());
    let (mut proofs, mut shortening) = (Budget(PROOF_WORK), Budget(QUERY_WORK));
    let threats = threats(reach.instance().dependencies());
    for (done, &(operation, index)) in threats.iter().enumerate() {
        watch::progress("checking the invariant", done, Some(threats.len()));
        let (clause, status) = &mut invariant.0[index];
        let call = Validity::Breaking(clause.clone());
        let goal = Goal { operation, conditions: Vec::new(), call };
        proofs.0 += OWN_PROOF_WORK;
        let share = OWN_PROOF_WORK.max(proofs.0 / PROOF_SHARES);
        if !proofs.lend(share, |budget| reach.is_contradictory(&goal, budget)) {
            try_to_break(reach, &goal, clause, status, &mut shortening);
        }
    }
    survey(reach, &mut invariant);
    if !invariant.faults().is_empty() {
        reach.expect_broken_states();
        (0..model.operations.len()).for_each(|operation| reach.admit_if_only_broken(operation));
    }
    invariant
}

/// Each operation, with each clause that mentions something it writes.
fn threats(uses: &Dependencies) -> Vec<(usize, usize)> {
    let clauses = uses.operations.iter().map(|it| uses.clauses_of(it.writes.iter().copied()));
    clauses.enumerate().flat_map(|(at, own)| own.into_iter().map(move |it| (at, it))).collect()
}

fn try_to_break(
    reach: &mut Reach,
    goal: &Goal,
    clause: &Expr,
    status: &mut ClauseStatus,
    budget: &mut Budget,
) {
    // A counter that could overflow is common, and no class waits for the answer.
    let is_settled = matches!(status, ClauseStatus::Broken(_) | ClauseStatus::Unknown)
        || reach.instance().model.typed_by(clause).is_some();
    match (reach.find(goal, if is_settled { Depth::Shallow } else { Depth::Full }), &*status) {
        (Search::Found(route), _) => {
            let steps = route.preamble_calls();
            let shorter = (steps <= MAX_UNROLLED).then(|| reach.find_shorter(goal, steps, budget));
            for Route { preamble, arguments, expected, .. } in
                [route].into_iter().chain(shorter.flatten())
            {
                if let Expected::Outcome(outcome) = expected {
                    let last = TraceStep::once(goal.operation, arguments, outcome);
                    status.break_by([preamble, vec![last]].concat());
                }
            }
        }
        (Search::Unreachable(_), ClauseStatus::Inductive) => *status = ClauseStatus::Kept,
        (Search::Unknown, ClauseStatus::Inductive | ClauseStatus::Kept) => {
            *status = ClauseStatus::Unknown
        }
        _ => {}
    }
}

/// Preambles avoid the controller's choices, and keep to one slice. A shortest trace does neither.
fn survey(reach: &mut Reach, invariant: &mut Invariant) {
    let model = &reach.instance().model;
    let may_deadlock = !model.operations.is_empty()
        && model.operations.iter().all(|it| may_be_disabled(model, it));
    let is_kept = invariant.is_kept();
    let Some(mut survey) =
        (may_deadlock || !is_kept).then(|| Survey::new(reach.instance())).flatten()
    else {
        return;
    };
    survey.explore(&mut Budget(SURVEY_WORK), |survey| is_kept && survey.has_deadlock());
    for (clause, status) in &mut invariant.0 {
        survey.breach(clause).into_iter().for_each(|trace| status.break_by(trace));
    }
    if let Some(trace) = survey.deadlock().filter(|_| !model.operations.is_empty()) {
        reach.warn(deadlock(model, &trace));
    }
}

fn deadlock(model: &Model, trace: &[TraceStep]) -> Diagnostic {
    let calls = model.printer().calls(trace);
    let mut steps = calls.counted().map(|call| format!("; {call}")).collect_vec();
    if steps.len() > MAX_SHOWN {
        steps.splice(MAX_SHOWN / 2..steps.len() - MAX_SHOWN / 2, ["; …".to_owned()]);
    }
    Diagnostic::warning(format!("the model deadlocks: INITIALISATION{}", steps.concat()))
        .at(model.span)
        .help("no operation is enabled after that; `hil explore` shows the state")
}

/// Whether a condition on the way through the operation depends on more than its own arguments.
fn may_be_disabled(model: &Model, operation: &Operation) -> bool {
    let is_own = |symbol: SymbolId| {
        model[symbol].role == Role::Constant || operation.parameters.contains(&symbol)
    };
    let mut may_block = false;
    operation.body.walk(&mut |action| {
        may_block |= match &action.kind {
            ActionKind::Require(it, _) | ActionKind::Guard(it, _) => {
                !it.free_symbols().into_iter().all(is_own) || model.is_constant(it)
            }
            ActionKind::Any(..) => true,
            _ => false,
        }
    });
    may_block
}
