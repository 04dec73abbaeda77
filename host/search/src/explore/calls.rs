//! Every call that an operation allows in one state, as the evaluator sees it.

use std::ops::ControlFlow::{self, Continue};

use hil_model::{
    Domain, Evaluator, Model, Outcome, Problem, Span, State, SymbolId, TraceStep, Type, Value,
    Writes,
};
use itertools::Itertools;

use crate::explore::Failure;
use crate::tuning::MAX_OPEN_RESULTS;

/// The value that `path` leaves in `symbol`.
pub fn written(path: &Writes, symbol: SymbolId) -> Option<&Value> {
    path.iter().rev().find(|(target, _)| *target == symbol).map(|(_, value)| value)
}

/// Shows `visit` the arguments of each valid call in the loaded state, and its paths, on which
/// every result is assigned. Returns the first failure of each kind.
pub fn for_each(
    model: &Model,
    evaluator: &mut Evaluator,
    index: usize,
    mut visit: impl FnMut(&[Value], &[Writes]) -> ControlFlow<()>,
) -> Vec<Failure> {
    let operation = &model.operations[index];
    let mut failures: Vec<Failure> = Vec::new();
    let mut fail = |failure: Failure, arguments: &[Value]| {
        let kind = |it: &Failure| (it.error.is_limit(), it.is_sampled);
        if failures.iter().all(|known| kind(known) != kind(&failure)) {
            failures.push(Failure { call: Some((index, arguments.to_vec())), ..failure });
        }
    };
    evaluator.sampled = None;
    let inputs = match evaluator.solutions(&operation.inputs) {
        Ok(inputs) => inputs,
        Err(error) => return vec![Failure::of(error, Some((index, Vec::new())))],
    };
    if !inputs.complete {
        fail(incomplete(model, evaluator, operation.span), &[]);
    }
    for arguments in &inputs.values {
        match evaluator.paths(operation, arguments) {
            Ok(mut paths) => {
                if !(fill_results(model, &operation.results, &mut paths.values) && paths.complete) {
                    fail(incomplete(model, evaluator, operation.span), arguments);
                }
                if !paths.values.is_empty() && visit(arguments, &paths.values).is_break() {
                    break;
                }
            }
            Err(error) => {
                let is_limit = error.is_limit();
                fail(Failure::of(error, None), arguments);
                if is_limit {
                    break;
                }
            }
        }
    }
    failures
}

/// Why the evaluator has not given all values of something at `span`. A few numbers can stand for
/// a range, but a few small sets say little about all sets.
pub fn incomplete(model: &Model, evaluator: &mut Evaluator, span: Span) -> Failure {
    let pattern = evaluator.sampled.take();
    let mut symbols = pattern.iter().flat_map(|pattern| pattern.free_symbols());
    let is_sampled = !symbols.any(|symbol| matches!(model[symbol].ty, Type::Set(_)));
    let error = Problem::TooBig.at(pattern.map_or(span, |pattern| pattern.span()));
    Failure { error, call: None, is_sampled }
}

/// Makes a path for each value that an unassigned result can have. False if those are too many,
/// so that one stands for all.
fn fill_results(model: &Model, results: &[SymbolId], paths: &mut Vec<Writes>) -> bool {
    let (mut is_complete, mut room) = (true, MAX_OPEN_RESULTS);
    for &result in results {
        if paths.iter().all(|path| written(path, result).is_some()) {
            continue;
        }
        let domain = Domain::of_type(&model[result].ty, model).clipped(&model.bounds);
        let values = domain.values(room).unwrap_or_else(|| {
            is_complete = false;
            vec![domain.simplest()]
        });
        room /= values.len().max(1) as u64;
        for path in std::mem::take(paths) {
            match written(&path, result) {
                Some(_) => paths.push(path),
                None => paths
                    .extend(values.iter().map(|it| [&path[..], &[(result, it.clone())]].concat())),
            }
        }
    }
    is_complete
}

/// Shows `visit` each transition from `state`, which is loaded.
pub fn for_each_step(
    model: &Model,
    evaluator: &mut Evaluator,
    state: &State,
    mut visit: impl FnMut(TraceStep) -> ControlFlow<()>,
) {
    let mut flow = Continue(());
    for (index, operation) in model.operations.iter().enumerate() {
        let outcome = |path: &Writes| {
            let after = |(&variable, old)| written(path, variable).unwrap_or(old).clone();
            Outcome {
                state: model.variables.iter().zip(state.iter()).map(after).collect(),
                results: operation.results.iter().map(|&it| written(path, it).cloned()).collect(),
            }
        };
        for_each(model, evaluator, index, |arguments, paths| {
            let step = |outcome| TraceStep::once(index, arguments.to_vec(), outcome);
            flow = paths.iter().map(outcome).unique().map(step).try_for_each(&mut visit);
            flow
        });
        if flow.is_break() {
            return;
        }
    }
}
