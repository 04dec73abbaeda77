//! What substitutions and inclusions mean, told by the state spaces that they give.

use hil_search::explore::{ExploreOptions, explore};

/// The numbers of states and transitions.
#[track_caller]
pub fn check(machines: &[&str], expected: (usize, usize)) {
    let model = crate::read(machines).unwrap_or_else(|it| panic!("{:?}", it.diagnostics)).model;
    let found = explore(&model, &[], &ExploreOptions::default()).unwrap();
    assert!(found.is_complete() && found.violation.is_none(), "{found:?}");
    assert_eq!((found.states, found.transitions), expected);
}

/// With `x` and `y` in `0..3`, from 0 and 1.
#[track_caller]
fn check_operation(body: &str, expected: (usize, usize)) {
    let head = "MACHINE M VARIABLES x, y INVARIANT x : 0..3 & y : 0..3 INITIALISATION x, y := 0, 1";
    check(&[&format!("{head} OPERATIONS step = {body} END")], expected);
}

#[test]
fn parallel_reads_the_old_state_and_a_sequence_the_new() {
    check_operation("x := y || y := x", (2, 2));
    check_operation("BEGIN x := y; y := x; ASSERT y = 1 THEN skip END END", (2, 2));
}

#[test]
fn choices_give_each_outcome_once() {
    check_operation("x :: 0..3", (4, 16));
    check_operation("x :( x > x$0 & x <= 3 )", (4, 6));
    check_operation("ANY n WHERE n : 0..9 THEN x := n mod 2 END", (2, 4));
    check_operation("CHOICE x := 1 OR x := 1 OR y := 0 END", (4, 7));
    check_operation("SELECT x = 0 THEN x := 1 WHEN x <= 1 THEN x := 2 ELSE x := 0 END", (3, 4));
    check_operation("CASE x OF EITHER 0, 1 THEN x := x + 1 OR 3 THEN x := 0 END END", (3, 3));
}

#[test]
fn an_ill_defined_call_is_reported_and_hides_nothing_else() {
    let machine = "MACHINE M VARIABLES x INVARIANT x : 0..2 INITIALISATION x := 2
        OPERATIONS cut(p) = PRE p : 0..2 THEN x := x / p END END";
    let found =
        explore(&crate::read(&[machine]).unwrap().model, &[], &ExploreOptions::default()).unwrap();
    assert!(found.is_complete() && found.ill_defined.is_some());
    assert_eq!((found.states, found.transitions), (3, 6));
}

#[test]
fn an_integer_that_the_conjuncts_bound_together_goes_beyond_maxint() {
    for (condition, calls) in [
        ("p : NATURAL & q : NATURAL & p + q = 10", 11),
        ("p > 0 & p < q & q < 10", 36),
        ("p * p = 49 & q = 0", 2),
        ("p : NATURAL & q : NATURAL & p * q = 12", 6),
        ("p : NATURAL & q : NATURAL1 & 3 * p - 1 <= 20 - q & q <= 1", 7),
        ("p : NATURAL & q : NATURAL & p * q = 0", 7),
        ("{p, q} <: 10..12", 9),
        ("{10} \\/ {p} : FIN1(10..12) & q = 0", 3),
    ] {
        let operation = format!("OPERATIONS a(p, q) = PRE {condition} THEN skip END");
        check(
            &[&format!(
                "MACHINE M DEFINITIONS SET_PREF_MININT == -1; SET_PREF_MAXINT == 3 {operation} END"
            )],
            (1, calls),
        );
    }
}

#[test]
fn loops_and_temporaries() {
    let count = "WHILE n < 3 DO n := n + 1 INVARIANT n <= 3 VARIANT 3 - n END";
    check_operation(&format!("VAR n IN n := 0; {count}; LET m BE m = n IN x := m END END"), (2, 2));
}

#[test]
fn parts_of_functions_and_records_can_be_assigned() {
    let machine = "MACHINE M VARIABLES f INVARIANT f : BOOL --> struct(on : BOOL, n : 0..1)
        INITIALISATION f := BOOL * {rec(on : FALSE, n : 0)}
        OPERATIONS set(k) = f(k)'on := TRUE END";
    check(&[machine], (4, 8));
}

#[test]
fn renamed_copies_have_their_own_variables_and_share_what_they_see() {
    let top = "MACHINE Top INCLUDES a.Cell(1), b.Cell(2) PROMOTES a.up INVARIANT a.n <= b.n + 1
        OPERATIONS both = SELECT b.n < 2 THEN b.up END END";
    let cell = "MACHINE Cell(top) CONSTRAINTS top : NAT SEES Step VARIABLES n INVARIANT n : 0..top
        INITIALISATION n := 0 OPERATIONS up = PRE n < top THEN n := n + step END END";
    check(&[top, cell, "MACHINE Step CONSTANTS step PROPERTIES step = 1 END"], (6, 7));
}

#[test]
fn a_result_left_unassigned_keeps_the_receiver_and_is_warned_of() {
    let top = "MACHINE Top INCLUDES Test VARIABLES seen INVARIANT seen : BOOL INITIALISATION seen := FALSE
        OPERATIONS feed(v) = PRE v : BOOL THEN seen <-- judge(v) END END";
    let test = "MACHINE Test OPERATIONS hit <-- judge(v) = IF v = TRUE THEN hit := TRUE END END";
    check(&[top, test], (2, 4));
    assert!(crate::read(&[top, test]).unwrap().warnings[0].message.contains("`hit` unassigned"));
}

#[test]
fn constants_may_be_infinite_or_recursive() {
    let machine = "MACHINE M ABSTRACT_CONSTANTS fact PROPERTIES fact : NATURAL --> NATURAL &
        fact = %n.(n : NATURAL | IF n = 0 THEN 1 ELSE n * fact(n - 1) END)
        VARIABLES x INVARIANT x = 120 INITIALISATION x := fact(5) END";
    check(&[machine], (1, 0));
}

#[test]
fn a_definition_is_one_unit_and_warns_where_pasting_would_differ() {
    let machine = |value| {
        format!(
            "MACHINE M DEFINITIONS ADD(p, q) == p + q; JUNK == ) IN VARIABLES x INVARIANT x = 50 INITIALISATION x := {value} END"
        )
    };
    for (value, warnings) in [
        ("ADD(2, 3) * 10", 1),
        ("(ADD(2, 3)) * 10", 0),
        ("45 + ADD(2, 3)", 0),
        ("55 - ADD(2, 3)", 1),
    ] {
        check(&[&machine(value)], (1, 0));
        assert_eq!(crate::read(&[&machine(value)]).unwrap().warnings.len(), warnings, "{value}");
    }
}

#[test]
fn an_overloaded_operator_takes_its_meaning_from_later_types() {
    check(
        &[
            "MACHINE M CONSTANTS p, q, r PROPERTIES r = p - q & p = {1, 2} & q = {2} INVARIANT r = {1} END",
        ],
        (1, 0),
    );
}

#[test]
fn the_fingerprint_sees_meaning_and_not_layout() {
    let fingerprint = |clauses: &str| {
        crate::read(&[&format!("MACHINE M VARIABLES x {clauses} END")]).unwrap().model.fingerprint()
    };
    let plain = fingerprint(
        "INVARIANT x : NAT & x < 9 INITIALISATION x := 0 OPERATIONS a = x := 1; b = skip",
    );
    assert_eq!(
        plain,
        fingerprint(
            "OPERATIONS b = skip; /* new */ a = BEGIN x:=1 END\r\nINITIALISATION x := 0 INVARIANT x < 9 & x : NAT"
        )
    );
    assert_ne!(
        plain,
        fingerprint(
            "INVARIANT x : NAT & x < 9 INITIALISATION x := 0 OPERATIONS a = x := 2; b = skip"
        )
    );
}
