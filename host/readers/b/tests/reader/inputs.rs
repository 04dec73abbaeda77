//! Which operations of seen machines are inputs.

const DIAL: &str = "MACHINE Dial VARIABLES set, raw, live, lit
    INVARIANT set : 0..3 & raw : 0..3 & live : BOOL & lit : BOOL
    INITIALISATION set, raw, live, lit := 0, 0, FALSE, FALSE OPERATIONS
    power = live := TRUE;
    turn(to) = PRE to : 0..3 THEN raw := to END;
    latch = SELECT live = TRUE THEN set := raw END;
    light = lit := TRUE;
    value <-- peek = value := set END";
const NEEDED: [&str; 3] = ["power", "turn", "latch"];

/// A machine `name` that copies `source` to its variable.
fn follower(name: &str, structure: &str, source: &str) -> String {
    format!(
        "MACHINE {name} {structure} VARIABLES x{name} INVARIANT x{name} : 0..3
         INITIALISATION x{name} := 0 OPERATIONS copy{name} = x{name} := {source} END"
    )
}

#[track_caller]
fn check(machines: &[&str], expected: &[&str]) {
    let all = [machines, &[DIAL]].concat();
    let inputs = crate::read(&all).unwrap_or_else(|it| panic!("{:?}", it.diagnostics)).inputs;
    assert_eq!(inputs.iter().map(|it| &*it.name).collect::<Vec<_>>(), expected);
}

#[test]
fn those_that_write_what_is_read_and_those_that_they_need() {
    check(&[&follower("M", "SEES Dial", "set")], &NEEDED);
    check(&[&follower("M", "USES Dial", "raw")], &["turn"]);
    check(&[&follower("M", "SEES Dial", "1")], &[]);
    check(&["MACHINE M SEES Dial OPERATIONS r <-- get = r <-- peek END"], &NEEDED);
    check(&["MACHINE M USES Dial INVARIANT raw < 3 END"], &["turn"]);
}

#[test]
fn through_other_machines() {
    let inner = follower("N", "SEES Dial", "raw");
    check(&[&follower("M", "SEES N", "xN"), &inner], &["copyN", "turn"]);
    check(&["MACHINE M EXTENDS N END", &inner], &["turn"]);
    let refinement = "REFINEMENT R REFINES N SEES Dial VARIABLES xN INITIALISATION xN := 0 END";
    check(&[refinement, &inner], &["turn"]);
}

#[test]
fn an_included_machine_changes_only_through_its_includer() {
    check(&["MACHINE M INCLUDES Dial EXTENDS N END", &follower("N", "SEES Dial", "raw")], &[]);
    let plant = "MACHINE Plant INCLUDES Dial OPERATIONS jump = turn(3) END";
    check(&[&follower("M", "SEES Dial, Plant", "raw"), plant], &["jump"]);
}

#[test]
fn each_has_a_name_of_its_own() {
    let both = follower("M", "SEES left.Dial, right.Dial", "min({left.raw, right.raw})");
    check(&[&both], &["left.turn", "right.turn"]);
    check(&[&follower("M", "SEES Dial", "raw").replace("copyM", "turn")], &["Dial.turn"]);
}
