//! Where variables are hidden, each test goes on until a wrong hidden state would show.
//!
//! The wrong states are those that a controller gets into by leaving a variable as it was, by
//! changing one that should stay, and by behaving as one of the model's mutants.

use hil_model::{Instance, State, Value};
use hil_search::Expected;
use hil_suite::{Suite, Test};
use itertools::Itertools;

use super::distinguish::Distinguisher;
use crate::mutation::{Divergence, mutants_of_model};
use crate::tuning::{SHORT_SEQUENCE, TESTS_PER_FAULT};

struct Identifier<'s, 'a> {
    suite: &'s mut Suite,
    distinguisher: Distinguisher<'a>,
}

pub fn identify(instance: &Instance, suite: &mut Suite, paths: &[usize]) {
    let hidden = suite.options.guidance.hidden.clone();
    if hidden.is_empty() {
        return;
    }
    let mut identifier =
        Identifier { distinguisher: Distinguisher::new(instance, suite, paths), suite };

    let (mut unshown, mut staying) = (Vec::new(), Vec::new());
    for (transition, &variable) in (0..paths.len()).cartesian_product(&hidden) {
        let tests = identifier.distinguisher.transitions[transition].tests.clone();
        match identifier.show_stale(&tests, variable) {
            Some(true) => {}
            Some(false) => {
                unshown.push((identifier.distinguisher.transitions[transition].operation, variable))
            }
            None => staying.push((tests, variable)),
        }
    }
    // These use only the calls that have shown something above.
    staying.iter().for_each(|(tests, variable)| identifier.show_disturbed(tests, *variable));
    identifier.distinguisher.runs = crate::mutation::MutantRuns::new(instance, identifier.suite);
    for mutant in mutants_of_model(instance) {
        if let Err(unnoticed) = identifier.distinguisher.runs.run(identifier.suite, &mutant) {
            let shortest =
                unnoticed.into_iter().sorted_by_key(|it| identifier.suite.tests[it.0].steps());
            let _ = shortest
                .unique_by(|it| it.0)
                .take(TESTS_PER_FAULT)
                .any(|(test, wrong)| identifier.extend(test, &wrong, true));
        }
    }
    let model = &instance.model;
    for (operation, variable) in unshown.into_iter().unique() {
        let (operation, name) =
            (&model.operations[operation].name, &model[model.variables[variable]].name);
        let cause = if identifier.distinguisher.is_spent() {
            "the search budget ran out before calls were found"
        } else {
            "no calls were found"
        };
        identifier
            .suite
            .omissions
            .push(format!("{operation}: {cause} that show a stale value of the hidden `{name}`"));
    }
}

/// The state in which the body leaves the model, unless the model promises nothing.
fn after_body(test: &Test) -> Option<&State> {
    match &test.route.expected {
        Expected::Outcome(outcome) => Some(&outcome.state),
        Expected::Refusal => Some(test.route.last_state()),
        Expected::Unspecified => None,
    }
}

fn with(state: &State, variable: usize, value: &Value) -> State {
    let mut changed = state.to_vec();
    changed[variable] = value.clone();
    changed.into()
}

impl Identifier<'_, '_> {
    /// Whether a test shows that `variable` was not updated; `None` if none of them changes it.
    fn show_stale(&mut self, tests: &[usize], variable: usize) -> Option<bool> {
        let (mut is_shown, mut failures) = (None, 0);
        for &index in tests {
            let test = &self.suite.tests[index];
            let (old, right) = (&test.route.last_state()[variable], after_body(test)?);
            if *old == right[variable] {
                continue;
            }
            let insists = is_shown != Some(true) && failures < TESTS_PER_FAULT;
            let has_shown = self.show(index, with(right, variable, old), insists);
            failures += usize::from(insists && !has_shown);
            is_shown = is_shown.max(Some(has_shown));
        }
        is_shown
    }

    /// Has one test show that `variable`, which should stay, has gone back to its initial value or
    /// on to another that it can have.
    fn show_disturbed(&mut self, tests: &[usize], variable: usize) {
        let values = self.suite.tests.iter().filter_map(|it| Some(&after_body(it)?[variable]));
        let counts = values.counts();
        let common = counts
            .into_iter()
            .sorted_by_key(|&(value, count)| (usize::MAX - count, value))
            .map(|it| it.0.clone())
            .take(2)
            .collect_vec();
        let candidates = tests.iter().filter_map(|&index| {
            let right = after_body(&self.suite.tests[index])?;
            let (rank, other) = common.iter().find_position(|it| **it != right[variable])?;
            Some((rank, self.suite.tests[index].steps(), index, with(right, variable, other)))
        });
        let best = candidates.k_smallest(TESTS_PER_FAULT).collect_vec();
        let _ = best.into_iter().any(|(.., index, wrong)| self.show(index, wrong, false));
    }

    /// Makes a test show `wrong`, a state after its body.
    fn show(&mut self, index: usize, wrong: State, insists: bool) -> bool {
        match self.distinguisher.runs.after_body(self.suite, &self.suite.tests[index], wrong) {
            Divergence::Shown => true,
            Divergence::Hidden(wrong) => self.extend(index, &wrong, insists),
            Divergence::Same => false,
        }
    }

    /// Makes a test show `wrong`, a state at its end. Unless it `insists`, only by a few known calls.
    fn extend(&mut self, index: usize, wrong: &State, insists: bool) -> bool {
        let test = &mut self.suite.tests[index];
        let Some(right) =
            test.identification.last().map(|it| &it.outcome.state).or(after_body(test))
        else {
            return false;
        };
        let steps = match insists {
            true => self.distinguisher.find(right, wrong),
            false => self
                .distinguisher
                .recall(right, wrong)
                .filter(|steps| steps.len() <= SHORT_SEQUENCE),
        };
        steps.map(|steps| test.identification.extend(steps)).is_some()
    }
}
