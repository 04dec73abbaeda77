//! Random logs, against what plain enumeration says of them.

use std::collections::BTreeSet;

use hil_model::{Effect, Instance, State, TraceStep};
use hil_tests::command::Folder;
use hil_tests::recording::{instance, names, walk, write_csv};

use crate::Bench;

const LIFT: &str = "SETS WAY = {up, down} VARIABLES floor, calls, way, open
    INVARIANT floor : 0..3 & calls <: 0..3 & way : WAY & open : BOOL
    INITIALISATION floor :: {0, 3} || calls := {} || way :: WAY || open := FALSE
    OPERATIONS
    call(to) = PRE to : 0..3 & to /= floor THEN calls := calls \\/ {to} END;
    turn = PRE open = FALSE THEN way :: WAY END;
    move = PRE open = FALSE & floor /: calls THEN
        IF way = up THEN floor := min({floor + 1, 3}) ELSE floor := max({floor - 1, 0}) END END;
    left <-- serve = PRE floor : calls THEN calls, open, left := calls - {floor}, TRUE, card(calls) END;
    close = PRE open = TRUE THEN open := FALSE END";

fn csv(instance: &Instance, steps: &[TraceStep], columns: &[&str]) -> String {
    let mut text = Vec::new();
    write_csv(instance, steps.to_vec(), columns, &mut text).unwrap();
    String::from_utf8(text).unwrap()
}

/// The first step that no sequence of valid calls shows as `columns` do.
fn first_wrong(instance: &Instance, steps: &[TraceStep], columns: &[&str]) -> Option<u64> {
    let (model, mut evaluator) = (&instance.model, instance.evaluator());
    let mut states = BTreeSet::from_iter(evaluator.initial_states().unwrap().values);
    let row = |step: &TraceStep| csv(instance, std::slice::from_ref(step), columns);
    (1..).zip(steps).find_map(|(number, logged)| {
        let mut next: BTreeSet<State> = BTreeSet::new();
        for state in &states {
            let mut allowed = Vec::new();
            if !columns.contains(&"operation") {
                let outcome = hil_model::Outcome { state: state.clone(), ..logged.outcome.clone() };
                allowed.push(TraceStep { outcome, ..logged.clone() });
            }
            for (index, operation) in model.operations.iter().enumerate() {
                evaluator.load_state(state);
                for arguments in evaluator.solutions(&operation.inputs).unwrap().values {
                    let Ok(Effect::Allowed(outcomes)) = evaluator.call(operation, &arguments)
                    else {
                        continue;
                    };
                    let step = |outcome| TraceStep {
                        operation: index,
                        arguments: arguments.clone(),
                        outcome,
                        times: 1,
                    };
                    allowed.extend(outcomes.values.into_iter().map(step));
                }
            }
            let wanted = row(logged);
            next.extend(
                allowed.into_iter().filter(|it| row(it) == wanted).map(|it| it.outcome.state),
            );
        }
        states = next;
        states.is_empty().then_some(number)
    })
}

#[test]
fn the_first_unexplained_row_is_the_one_that_enumeration_finds() {
    let bench = Bench::of(LIFT);
    let instance = instance(&bench.folder.path().join("M.mch"));
    let ([variables, of_calls], mut verdicts) = (names(&instance), [0, 0]);
    for seed in 0..40 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut columns = vec!["floor"];
        columns.extend(variables.iter().filter(|it| **it != "floor" && random.bool()));
        if random.bool() {
            columns.push("operation");
            columns.extend(of_calls.iter().filter(|_| random.bool()));
        }
        // A few lost rows may or may not be noticed.
        let (mut steps, from) =
            (Vec::from_iter(walk(&instance, seed).take(24)), random.usize(..16));
        steps.drain(from..from + random.usize(..6));
        let (log, expected) =
            (csv(&instance, &steps, &columns), first_wrong(&instance, &steps, &columns));
        assert_eq!(bench.first_unexplained(&log, ""), expected, "seed {seed}:\n{log}");
        verdicts[usize::from(expected.is_some())] += 1;
    }
    assert!(verdicts.iter().all(|&count| count >= 8), "{verdicts:?}");
}

#[test]
fn a_walk_of_each_example_is_explained_with_or_without_its_calls() {
    for model in ["door.mch", "wiper.mch", "validator.mch"] {
        let bench = Bench { folder: Folder::with_models(), model };
        let instance = instance(&bench.folder.path().join(model));
        let ([variables, of_calls], steps) =
            (names(&instance), Vec::from_iter(walk(&instance, 1).take(150)));
        for calls in [&[][..], &["operation"], &[&["operation"], &of_calls[..]].concat()] {
            bench.explains(&csv(&instance, &steps, &[calls, &variables].concat()));
        }
    }
}
