//! Says how a controller has departed from the model, and when the model would have had it.

use hil_bind::{Answer, Event};
use hil_model::{Effect, Outcome, State, SymbolId, Value};
use hil_target::{Moment, Nonconformance, Wrong};
use itertools::Itertools;

use super::position::{Call, Cause, Position};
use super::rules::{Enabled, Rules};
use super::unfold::{Duty, Run};
use crate::runner::Difference;

/// How many ticks ahead it is looked whether something has only come too early.
const FORESIGHT: usize = 100_000;

type Differences = Vec<Wrong>;

pub fn ms(us: u64) -> String {
    format!("{} ms", us as f64 / 1000.0)
}

/// An event as a call, with its results.
pub fn spelled(rules: &Rules, Event { operation, arguments, results }: &Event) -> String {
    let printer = rules.model.printer();
    let call = printer.call(*operation, arguments);
    let results = rules.model.operations[*operation].results.iter().zip(results);
    match results.map(|(&symbol, value)| printer.value_of(symbol, value)).join(", ") {
        none if none.is_empty() => call,
        results => format!("{results} <-- {call}"),
    }
}

fn failure(
    account: String,
    operation: Option<usize>,
    differences: Differences,
) -> Box<Nonconformance> {
    Box::new(Nonconformance { account, operation, differences })
}

/// Time has gone beyond the end of every window.
pub fn overdue(
    rules: &mut Rules,
    stuck: Option<(Position, u64, Duty)>,
    view: &[Value],
) -> Box<Nonconformance> {
    let Some((position, end_us, duty)) = stuck else {
        return failure("the model allows nothing here".to_owned(), None, Vec::new());
    };
    match duty {
        Duty::Call => wrong_call(rules, &position, &position.calls[0], view),
        Duty::Own(index) => {
            let (own, prospects) = (&rules.time.own[index], rules.prospects(&position.state));
            let after = prospects.own[index].choices().first().filter(|_| !own.is_reported);
            let differences = after.map(|(_, it)| of_view(rules, &it.state, view));
            let by = since(rules, position.clocks[index].map(|it| it.cause), end_us);
            let name = &rules.model.operations[own.operation].name;
            let account = format!("`{name}` is due, and had not come {by}");
            failure(account, Some(own.operation), differences.unwrap_or_default())
        }
        Duty::Tick => {
            let next = rules.ticks(&position.state);
            let differences = next.first().map(|state| of_view(rules, state, view));
            let by = since(rules, position.cause(), end_us);
            let account = format!("a change is due, and had not come {by}");
            failure(account, tick(rules), differences.unwrap_or_default())
        }
    }
}

/// No position of `runs` allows the event.
pub fn event(rules: &mut Rules, runs: &[Run], event: &Event, at: Moment) -> Box<Nonconformance> {
    let (operation, text) = (Some(event.operation), spelled(rules, event));
    let own = rules.time.own.iter().position(|own| own.operation == event.operation);
    let unwanted = format!("the controller did `{text}`, which the model does not allow here");
    let Some(own) = own else { return failure(unwanted, operation, Vec::new()) };
    let position = most_settled(runs);
    let is_enabled =
        |rules: &mut Rules, state: &State| rules.prospects(state).own[own] != Enabled::No;
    let Some(ready) = foresee(rules, position, is_enabled) else {
        return failure(unwanted, operation, Vec::new());
    };
    match ready.clocks[own].zip(rules.opens_us(&ready, own)) {
        Some((clock, opens_us)) if opens_us > at.latest_us => {
            let (came, may) = (since(rules, Some(clock.cause), at.latest_us), opens_us);
            let may = ms(may.saturating_sub(clock.cause.at_us));
            let account = format!("too early: `{text}` came {came}, and must take {may}");
            failure(account, operation, Vec::new())
        }
        _ => {
            let prospects = rules.prospects(&ready.state);
            let own_outcome = rules.outcomes(&ready.state, event.operation, &event.arguments).pop();
            let own_choice = own_outcome.map(|outcome| (event.arguments.clone(), outcome));
            let choice = own_choice.or(prospects.own[own].choices().first().cloned());
            let differences = choice.map(|(arguments, outcome)| {
                let parameters = &rules.model.operations[event.operation].parameters;
                let expected = arguments.iter().map(Some);
                let mut all = of_values(rules, parameters, expected, &event.arguments);
                all.extend(of_results(rules, event.operation, &outcome, &event.results));
                all
            });
            failure(unwanted, operation, differences.unwrap_or_default())
        }
    }
}

/// No position of `runs` shows `view`.
pub fn reading(rules: &mut Rules, runs: &[Run], view: &[Value], at: Moment) -> Box<Nonconformance> {
    let position = most_settled(runs);
    if let Some(call) = position.calls.first() {
        return wrong_call(rules, position, call, view);
    }
    let differences = of_view(rules, &position.state, view);
    let agrees = |rules: &mut Rules, state: &State| rules.interface.state_agrees(state, view);
    let leads_there = |rules: &mut Rules, state: &State| {
        let prospects = rules.prospects(state);
        let internal = rules.time.own.iter().zip(&prospects.own);
        internal.map(|(own, it)| (own, it.choices())).position(|(own, choices)| {
            !own.is_reported && choices.iter().any(|it| agrees(rules, &it.1.state))
        })
    };
    let comes = |rules: &mut Rules, state: &State| {
        leads_there(rules, state).is_some() || rules.ticks(state).iter().any(|it| agrees(rules, it))
    };
    let window =
        foresee(rules, position, comes).and_then(|ready| match leads_there(rules, &ready.state) {
            Some(own) => {
                let operation = Some(rules.time.own[own].operation);
                Some((ready.clocks[own]?.cause, rules.opens_us(&ready, own)?, operation))
            }
            None => {
                let opens_us =
                    ready.tick_due()?.earliest_us.saturating_sub(rules.time.tolerance_us);
                Some((ready.cause()?, opens_us, tick(rules)))
            }
        });
    match window.filter(|(_, opens_us, _)| *opens_us > at.latest_us) {
        Some((cause, opens_us, operation)) => {
            let came = since(rules, Some(cause), at.latest_us);
            let may = ms(opens_us.saturating_sub(cause.at_us));
            failure(
                format!("too early: the change came {came}, and must take {may}"),
                operation,
                differences,
            )
        }
        None => {
            let when = since(rules, None, at.latest_us);
            failure(
                format!("{when}, the state is not one that the model allows"),
                None,
                differences,
            )
        }
    }
}

/// The call has not had an outcome that the model allows, or not in its time.
fn wrong_call(
    rules: &mut Rules,
    position: &Position,
    call: &Call,
    view: &[Value],
) -> Box<Nonconformance> {
    let word = |is_refused| if is_refused { Difference::REFUSED } else { Difference::ACCEPTED };
    let effect = rules.effect(&position.state, call.operation, &call.arguments);
    let (mut differences, must_refuse) = match effect {
        Some(Effect::Allowed(outcomes)) => {
            let of_outcome = |outcome: &Outcome| {
                let results = if let Answer::Results(all) = &call.answer { &all[..] } else { &[] };
                let mut all = of_results(rules, call.operation, outcome, results);
                all.extend(of_view(rules, &outcome.state, view));
                all
            };
            (outcomes.values.iter().map(of_outcome).min_by_key(Vec::len).unwrap_or_default(), false)
        }
        _ => (of_view(rules, &position.state, view), true),
    };
    let is_refused = call.answer == Answer::Refused;
    if is_refused != must_refuse && (is_refused || rules.can_refuse) {
        let answer = [Difference::ANSWER, word(must_refuse), word(is_refused)];
        differences.insert(0, Wrong { whole: answer.map(str::to_owned), first: None });
    }
    let timing = rules.timing(Some(call.operation));
    let account = match timing.deadline_us {
        _ if must_refuse => "the call must be refused and change nothing".to_owned(),
        _ if differences.is_empty() => {
            format!("too early: the outcome must take {}", ms(timing.earliest_us.into()))
        }
        0 => "the outcome is not one that the model allows".to_owned(),
        us => format!("the outcome was not there by its deadline of {}", ms(us.into())),
    };
    failure(account, Some(call.operation), differences)
}

/// Of those in which most calls have taken effect, one in which time has come furthest.
fn most_settled(runs: &[Run]) -> &Position {
    let lasts = runs.iter().filter_map(|run| run.last());
    lasts.min_by_key(|position| position.calls.len()).expect("time can come this far")
}

/// The first position from this one on whose state `is_wanted`, if only time passes.
fn foresee(
    rules: &mut Rules,
    position: &Position,
    is_wanted: impl Fn(&mut Rules, &State) -> bool,
) -> Option<Position> {
    let mut position = position.clone();
    for _ in 0..FORESIGHT {
        if is_wanted(rules, &position.state) {
            return Some(position);
        }
        let (next, due) = rules.ticks(&position.state).pop().zip(position.tick_due())?;
        position = position.after_tick(rules, next, due);
    }
    None
}

fn tick(rules: &Rules) -> Option<usize> {
    rules.time.tick.as_ref().map(|tick| tick.operation)
}

/// As in "900 ms after `beat`".
fn since(rules: &Rules, cause: Option<Cause>, at_us: u64) -> String {
    let Cause { operation, at_us: since_us } = cause.unwrap_or(Cause { operation: None, at_us: 0 });
    let what = match operation {
        None => "the reset".to_owned(),
        _ if operation == tick(rules) => "the last change".to_owned(),
        Some(operation) => format!("`{}`", rules.model.operations[operation].name),
    };
    format!("{} after {what}", ms(at_us.saturating_sub(since_us)))
}

fn of_view(rules: &Rules, state: &State, view: &[Value]) -> Differences {
    let observable = rules.interface.observable().iter();
    let symbols = observable.clone().map(|&index| rules.model.variables[index]).collect_vec();
    of_values(rules, &symbols, observable.map(|&index| Some(&state[index])), view)
}

fn of_results(
    rules: &Rules,
    operation: usize,
    outcome: &Outcome,
    results: &[Value],
) -> Differences {
    let expected = outcome.results.iter().map(Option::as_ref);
    of_values(rules, &rules.model.operations[operation].results, expected, results)
}

fn of_values<'v>(
    rules: &Rules,
    symbols: &[SymbolId],
    expected: impl Iterator<Item = Option<&'v Value>>,
    observed: &[Value],
) -> Differences {
    let printer = rules.model.printer();
    let difference = |(&symbol, expected, observed): (&SymbolId, Option<&Value>, &Value)| {
        let name = &rules.model[symbol].name;
        let expected = expected.filter(|it| !rules.interface.is_near(name, it, observed))?;
        let first = printer.excerpts(symbol, expected, observed);
        Some(Wrong {
            whole: [
                name.to_string(),
                printer.value_of(symbol, expected),
                printer.value_of(symbol, observed),
            ],
            first: first.map(|it| [it.index, it.expected, it.observed]),
        })
    };
    itertools::izip!(symbols, expected, observed).filter_map(difference).collect()
}
