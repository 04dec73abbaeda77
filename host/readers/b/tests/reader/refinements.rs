//! Refinements and implementations: the concrete machine is the model, with what it inherits.

use hil_model::{Expr, Model};

use crate::machines::check;
use crate::mistakes::errors;

const TANK: &str = "MACHINE Tank(top) CONSTRAINTS top = 2 SETS MODE = {idle, busy}
    CONSTANTS step PROPERTIES step : 1..2
    VARIABLES level INVARIANT level : 0..top INITIALISATION level := 0
    OPERATIONS
    fill(n) = PRE n : 1..2 & level + n <= top THEN level := level + n END;
    r <-- gauge = r := level END";

const ROOM: &str = "REFINEMENT Room(top) REFINES Tank CONSTANTS step PROPERTIES step = 1
    VARIABLES room INVARIANT room : INTEGER & level = top - room INITIALISATION room := top
    OPERATIONS fill(n) = room := room - n; r <-- gauge = r := top - room END";

#[track_caller]
fn model(machines: &[&str]) -> Model {
    crate::read(machines).unwrap_or_else(|it| panic!("{:?}", it.diagnostics)).model
}

fn texts(model: &Model, clauses: &[Expr]) -> Vec<String> {
    clauses.iter().map(|clause| model.printer().expr(clause)).collect()
}

#[test]
fn equations_carry_the_invariant_and_preconditions_down() {
    let model = model(&[ROOM, TANK]);
    assert_eq!(texts(&model, &model.invariant), ["room : INTEGER", "top - room : 0..top"]);
    assert_eq!(
        texts(&model, model.operations[0].inputs.conjuncts()),
        ["n : 1..2", "top - room + n <= top"]
    );
    check(&[ROOM, TANK], (3, 6));
}

#[test]
fn each_level_of_a_chain_is_kept() {
    let bits = "IMPLEMENTATION Bits REFINES Room CONCRETE_VARIABLES used
        INVARIANT used : 0..9 & room = top - used INITIALISATION used := 0
        OPERATIONS fill(n) = used := used + n; r <-- gauge = r := used END";
    check(&[bits, ROOM, TANK], (3, 6));
    let model = model(&[bits, ROOM, TANK]);
    let [room, tank] = &model.abstractions[..] else { panic!("{:?}", model.abstractions) };
    assert_eq!(
        (&*model[room.variables[0]].name, &*model[tank.variables[0]].name),
        ("room", "level")
    );
    assert_eq!(texts(&model, &room.gluing), ["room = top - used"]);
    assert_eq!(texts(&model, &tank.invariant), ["level : 0..top"]);
    assert_eq!(tank.operations[0].parameters, model.operations[0].parameters);
    assert_eq!(tank.operations[1].results, model.operations[1].results);
}

#[test]
fn a_precondition_holds_where_some_glued_abstract_state_meets_it() {
    let members = "MACHINE Members VARIABLES set INVARIANT set <: 1..3 INITIALISATION set := {}
        OPERATIONS join = PRE card(set) < 2 THEN set :( set$0 <: set & set <: 1..3 & card(set) = card(set$0) + 1 ) END END";
    let count = "REFINEMENT Count REFINES Members VARIABLES n INVARIANT n = card(set)
        INITIALISATION n := 0 OPERATIONS join = n := n + 1 END";
    check(&[count, members], (3, 2));
}

#[test]
fn a_guard_passes_down_only_as_the_type_of_a_parameter() {
    let events = "MACHINE Events VARIABLES x INVARIANT x : 0..2 INITIALISATION x := 0
        OPERATIONS put(v) = SELECT v : 0..2 & v /= x THEN x := v END END";
    let same = "REFINEMENT Same REFINES Events VARIABLES x INITIALISATION x := 0
        OPERATIONS put(v) = SELECT v > x THEN x := v END END";
    check(&[same, events], (3, 3));
}

#[test]
fn an_implementation_imports_values_and_has_local_operations() {
    let counter = "MACHINE Counter SETS SLOT CONCRETE_CONSTANTS last PROPERTIES last : SLOT
        CONCRETE_VARIABLES at VARIABLES total INVARIANT at : SLOT & total : 0..4
        INITIALISATION at := last || total := 0
        OPERATIONS twice = PRE total <= 2 THEN total := total + 2 || at :: SLOT END; r <-- read = r := total END";
    let store =
        "MACHINE Store(most) CONSTRAINTS most : NAT VARIABLES total INVARIANT total : 0..most
        INITIALISATION total := 0
        OPERATIONS up = PRE total < most THEN total := total + 1 END; v <-- read = v := total END";
    let code = "IMPLEMENTATION Code REFINES Counter IMPORTS Store(4) PROMOTES read
        VALUES SLOT = 0..1; last = 1 INITIALISATION at := last
        LOCAL_OPERATIONS both = total := total + 2; one = total := total + 1
        OPERATIONS both = BEGIN one; one END; one = up;
        twice = BEGIN both; at := 1 - at END END";
    check(&[code, counter, store], (3, 5));
    let model = model(&[code, counter, store]);
    assert_eq!(model.operations.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["twice", "read"]);
}

#[test]
fn annotations_may_mention_what_disappears() {
    let looping = "IMPLEMENTATION Looping REFINES Tank VALUES step = 1 CONCRETE_VARIABLES x
        INVARIANT x = level INITIALISATION x := 0 OPERATIONS r <-- gauge = r := x;
        fill(n) = VAR i IN i := 0;
            WHILE i < n DO i := i + 1; x := x + 1 INVARIANT i <= n & x = level + i & x = x$0 + i VARIANT n - i END
        END END";
    check(&[looping, TANK], (3, 6));
}

#[test]
fn an_operation_that_is_not_refined_is_inherited_or_warned_of() {
    let kept = "REFINEMENT Kept REFINES Tank PROPERTIES step = 1 VARIABLES level END";
    check(&[kept, TANK], (3, 6));
    let lost = ROOM.replace("; r <-- gauge = r := top - room", "");
    let warnings = crate::read(&[&lost, TANK]).unwrap().warnings;
    assert!(warnings[0].message.contains("does not refine `gauge`"), "{warnings:?}");
}

#[test]
fn mistakes_are_named() {
    for (old, new, expected) in [
        ("room := room - n", "room := level", "3: `level` disappears in this refinement"),
        ("fill(n)", "fill(n, m)", "3: this does not match the header of `fill`"),
        ("r := top - room", "r := TRUE", "3: expected INTEGER, found BOOL"),
        ("Room(top)", "Room(size)", "1: these parameters differ"),
        ("REFINES Tank", "", "1: this does not say what it refines"),
        ("REFINES Tank", "REFINES Room", "1: these need each other in a cycle"),
        ("REFINEMENT", "MACHINE", "1: `Room` cannot refine `Tank`"),
        ("PROPERTIES step = 1", "VALUES idle = 1", "1: `idle` cannot be given a value"),
        (
            "OPERATIONS",
            "LOCAL_OPERATIONS a = skip OPERATIONS a = a;",
            "3: local operations call each other",
        ),
    ] {
        let found = errors(&[&ROOM.replace(old, new), TANK]);
        assert!(found[0].starts_with(expected), "{found:?}");
    }
}
