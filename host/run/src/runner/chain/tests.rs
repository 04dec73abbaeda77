use std::path::Path;

use hil_bind::Interface;
use hil_model::{Instance, Value};
use hil_search::choose_constants;

use super::*;
use crate::runner::RunOptions;

/// Counting to 5 by `add` alone is the shortest path, and fills the log with five entries.
const LOGGER: &str = "MACHINE M VARIABLES log, n INVARIANT log : seq(BOOL) & n : 0..5
    INITIALISATION log, n := [], 0 OPERATIONS
    add = SELECT n < 5 THEN log, n := log <- TRUE, n + 1 END;
    clear = log := [];
    r <-- read = IF n = 5 THEN r := TRUE ELSE r := FALSE END END";

#[test]
fn a_path_between_two_tests_keeps_within_max_sizes() {
    let project = hil_b::parse(Path::new("M.mch"), &|_| Ok(LOGGER.into())).unwrap();
    let model = project.lower(&Default::default()).unwrap().model;
    let unlimited = choose_constants(model, &[]).unwrap().instance;
    let limited = unlimited.clone().with_max_sizes([(unlimited.model.variables[0], 2)].into());
    let interface = &Interface::new(&limited, &[]).unwrap();
    let suite = &hil_generate::generate(&limited, &Default::default()).unwrap();
    let reads = suite.tests.iter().filter(|it| suite.classes[it.class].operation == 2);
    let (reads, options) = (reads.collect_vec(), &RunOptions::default());

    let longest_log = |instance: &Instance| {
        let mut planner = Planner::new(Runner { instance, interface, suite, options }, &reads);
        let (mut position, mut states) = (None, Vec::new());
        while let Some(segment) = planner.next(position.as_ref()) {
            states.extend(segment.steps.into_iter().filter_map(|step| step.planned));
            position =
                states.last().map(|it| Position { state: it.clone(), history: segment.history });
        }
        let length = |state: &State| match &state[0] {
            Value::Set(log) => log.len(),
            other => panic!("{other:?}"),
        };
        states.iter().map(length).max().unwrap()
    };
    assert!(longest_log(&unlimited) > 2);
    assert_eq!(longest_log(&limited), 2);
}
