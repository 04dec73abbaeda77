//! What may follow a logged call outside its precondition: what its oracles or its policy allow.

use hil_model::{Binder, Expr, Found, Span, State, Value};
use hil_suite::oracle::{Decision, Oracle, Policy, Reply, Transition};
use itertools::Itertools;

use crate::log::rules::Rules;
use crate::log::transition::{Question, Validity};
use crate::runner::{Belief, MAX_STATES};

/// The states that are allowed, or else why none is. `span` is the clause that is false.
pub fn allowed(
    rules: Rules,
    question: Question,
    arguments: &[Value],
    span: Span,
) -> Result<(Belief, Validity), String> {
    let (Question { state, call, shown, .. }, oracles) = (question, &rules.options.oracles);
    let applicable = oracles.applicable(call.operation, arguments, std::slice::from_ref(state));
    if let Some(stale) = applicable.stale().next() {
        return Err(format!("the oracle at {} is stale", stale.place));
    }
    let policy = rules.options.policies.get(&call.operation).map(|it| Decision::Policy(*it));
    let decisions = match &applicable.oracles[..] {
        [] => policy.iter().collect_vec(),
        entries => entries.iter().map(|oracle| &oracle.entry.decision).collect(),
    };
    if let Some(waiver) = applicable.waiver() {
        return Err(format!("the oracle at {} says that it is never to be made", waiver.place));
    } else if decisions.is_empty() {
        return Err("no policy or oracle says what must happen then".to_owned());
    }

    let has_formulas = |it: &&Oracle| {
        matches!(it.entry.decision, Decision::Values { .. } | Decision::Predicate { .. })
    };
    let formulas = applicable.current().filter(has_formulas).collect_vec();
    let only = |state: State| Found { values: vec![state], complete: true };
    let (mut states, validity) = if decisions.contains(&&Decision::Policy(Policy::Refuse)) {
        (only(state.clone()), Validity::Refused(span))
    } else if decisions.contains(&&Decision::Reset) {
        let initial = rules.instance.evaluator().initial_states();
        (initial.unwrap_or(Found { values: Vec::new(), complete: false }), Validity::Excused)
    } else if formulas.is_empty() {
        (within_invariant(rules, shown), Validity::Excused)
    } else {
        let value = |(old, new): (&Value, &Option<Value>)| new.as_ref().unwrap_or(old).clone();
        (only(state.iter().zip(shown).map(value).collect()), Validity::Excused)
    };
    for oracle in formulas {
        let Some(after) = states.values.first() else { break };
        match breach(rules, question, arguments, oracle, after) {
            Ok(None) => {}
            Ok(Some(breach)) if is_whole(rules, question) => return Err(breach),
            // What the row lacks may be just what the oracle asks for.
            _ => states = Found { values: Vec::new(), complete: false },
        }
    }
    Ok((states, validity))
}

/// The states that keep the invariant, and agree with `shown`.
pub fn within_invariant(rules: Rules, shown: &[Option<Value>]) -> Belief {
    let (model, mut evaluator) = (rules.model(), rules.instance.evaluator());
    let clauses =
        rules.agreement(&model.variables, shown).into_iter().chain(model.invariant.clone());
    evaluator.breadth = MAX_STATES;
    match evaluator
        .solutions(&Binder::new(model.variables.to_vec(), &Expr::and(clauses, model.span)))
    {
        Ok(Found { values, complete }) => {
            Found { values: values.into_iter().map(State::from).collect(), complete }
        }
        Err(error) => Found { values: Vec::new(), complete: !error.is_limit() },
    }
}

/// Whether the row has all that an oracle can speak of.
fn is_whole(rules: Rules, Question { call, shown, .. }: Question) -> bool {
    let is_logged = |(index, &variable)| {
        Option::is_some(&shown[index]) || rules.instance.words(variable).is_none()
    };
    rules.model().variables.iter().enumerate().all(is_logged)
        && (call.is_refused == Some(true) || call.results.iter().all(Option::is_some))
}

fn breach(
    rules: Rules,
    Question { state, call, .. }: Question,
    arguments: &[Value],
    oracle: &Oracle,
    after: &State,
) -> hil_model::EvalResult<Option<String>> {
    let results: Option<Vec<Value>> = call.results.iter().cloned().collect();
    let transition = Transition {
        operation: call.operation,
        arguments,
        before: state,
        after,
        reply: call.is_refused.map(|it| if it { Reply::Refused } else { Reply::Accepted }),
        results: &results.unwrap_or_default(),
        is_near: &|name, expected, logged| {
            expected == logged
                || rules.interface.is_some_and(|it| it.is_near(name, expected, logged))
        },
    };
    let breaches = rules.options.oracles.breaches(oracle, &transition)?;
    Ok(breaches.first().map(|it| {
        let place = &oracle.place;
        format!(
            "the oracle at {place} asks for {} of {}, not {}",
            it.expected, it.name, it.observed
        )
    }))
}
