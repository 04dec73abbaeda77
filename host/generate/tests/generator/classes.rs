//! Which classes an operation gets.

use hil_search::Expected;
use hil_suite::Kind::{BrokenInvariant, Invalid, Valid};
use hil_suite::Status::{Infeasible, Tested, Unknown, Unreachable};
use hil_suite::SuiteOptions;
use itertools::Itertools;

use crate::{Generated, from_text, generate_by, using};

fn generate(text: &str) -> Generated {
    generate_by("pairs", text)
}

const FLAGS: &str = "MACHINE M SETS C = {red, green, blue}
    OPERATIONS go(a, b, c, d) = PRE a : BOOL & b : BOOL & c : C & d : BOOL THEN skip END END";

fn at(chain: &str, max_classes: usize) -> Generated {
    Generated::new(from_text(FLAGS), &SuiteOptions { max_classes, ..using(chain) })
}

#[test]
fn strategies_cover_each_choice_each_pair_and_all_combinations() {
    let distinct = |generated: &Generated, columns: &[usize]| {
        generated
            .suite
            .tests
            .iter()
            .map(|test| columns.iter().map(|&it| &test.route.arguments[it]).collect_vec())
            .unique()
            .count()
    };
    for (chain, strength, tests) in
        [("each-choice", 1, 3..=3), ("pairs", 2, 6..=8), ("all-combinations", 4, 24..=24)]
    {
        let generated = at(chain, 256);
        assert!(
            tests.contains(&generated.suite.tests.len()) && generated.suite.omissions.is_empty(),
            "{chain}"
        );
        for columns in (0..4).combinations(strength) {
            assert_eq!(
                distinct(&generated, &columns),
                columns.iter().map(|&it| [2, 2, 3, 2][it]).product::<usize>(),
                "{chain}"
            );
        }
    }
}

#[test]
fn the_budget_says_what_it_leaves_out() {
    for (chain, said) in [
        ("all-combinations", "more than 4 combinations"),
        ("pairs", "not covered within the limit of 4"),
    ] {
        let suite = at(chain, 4).suite;
        assert_eq!(suite.tests.len(), 4);
        assert!(suite.omissions[0].contains(said), "{:?}", suite.omissions);
    }
}

#[test]
fn integers_are_tested_at_their_ends_and_just_outside() {
    let generated = generate(
        "MACHINE M OPERATIONS r <-- f(p) = PRE p : 3..1000 THEN r := bool(p > 70) END; g(n) = PRE n : NAT THEN skip END END",
    );
    let calls = |operation, kind| {
        generated.tests(operation, kind).concat().into_iter().sorted().dedup().collect_vec()
    };
    assert_eq!(calls("f", Valid), ["f(1000)", "f(3)", "f(4)", "f(70)", "f(71)"]);
    assert_eq!(calls("f", Invalid), ["f(-185)", "f(-64536)", "f(1001)", "f(2)", "f(65539)"]);
    assert_eq!(calls("g", Valid), ["g(0)", "g(1)", "g(2147483647)"]);
    assert_eq!(
        calls("g", Invalid),
        ["g(-1)", "g(-253)", "g(-65533)"],
        "an i32 cannot hold MAXINT + 1"
    );
}

#[test]
fn sets_are_tested_empty_single_and_many_and_just_outside() {
    let generated = generate("MACHINE M OPERATIONS f(s) = PRE s <: 1..3 THEN skip END END");
    assert_eq!(generated.tests("f", Valid).concat(), ["f({})", "f({1})", "f({1, 2})"]);
    assert_eq!(
        generated.tests("f", Invalid).concat(),
        ["f({0})", "f({-253})", "f({257})", "f({-65533})", "f({65537})"]
    );
}

const INTERLOCK: &str = "MACHINE M VARIABLES moving, released, unrelated
    INVARIANT moving : BOOL & released : BOOL & unrelated : BOOL & (released = TRUE => moving = FALSE)
    INITIALISATION moving, released, unrelated := FALSE, FALSE, FALSE
    OPERATIONS open = PRE moving = FALSE & released = TRUE THEN IF moving = TRUE THEN skip END END;
        release = SELECT moving = FALSE THEN released := TRUE END;
        drive = moving, released := TRUE, FALSE
    END";

#[test]
fn a_clause_that_cannot_fail_alone_still_fails_in_some_test() {
    let generated = generate(INTERLOCK);
    assert_eq!(generated.classes("open", Invalid, Infeasible), ["moving = TRUE & released = TRUE"]);
    assert_eq!(
        generated.classes("open", Invalid, Tested),
        ["moving = TRUE", "moving = FALSE & released = FALSE"]
    );
}

#[test]
fn classes_without_a_test_say_why() {
    let generated = generate(INTERLOCK);
    let reasons =
        generated.suite.classes.iter().filter_map(|class| class.reason.as_deref()).collect_vec();
    assert!(
        reasons.contains(&"these clash: `moving = FALSE`, `moving = TRUE`"),
        "the dead branch: {reasons:#?}"
    );
    assert!(
        reasons.contains(
            &"these clash: `moving = TRUE`, `released = TRUE`, `released = TRUE => moving = FALSE`"
        ),
        "{reasons:#?}"
    );
    assert_eq!(
        generated.classes("drive", BrokenInvariant, Unreachable),
        ["released = TRUE & moving = TRUE"]
    );
}

#[test]
fn a_false_guard_expects_refusal_and_a_false_precondition_nothing() {
    let Generated { instance, suite } = generate(INTERLOCK);
    for test in suite.tests.iter().filter(|test| suite.classes[test.class].kind == Invalid) {
        let is_guard =
            &*instance.model.operations[suite.classes[test.class].operation].name == "release";
        assert_eq!(
            test.route.expected,
            if is_guard { Expected::Refusal } else { Expected::Unspecified }
        );
    }
}

#[test]
fn conditions_inside_the_body_are_stated_over_the_inputs() {
    let generated = generate(
        "MACHINE M VARIABLES x INVARIANT x : 0..5 INITIALISATION x := 0 OPERATIONS
        add(n) = PRE n : 1..2 THEN VAR t IN t := x + n; ASSERT t <= 5 THEN x := t END END END;
        lower = ANY v WHERE v : 0..5 & v < x THEN x := v END END",
    );
    assert!(generated.classes("add", Invalid, Tested).contains(&"n : 1..2 & x + n > 5".to_owned()));
    assert!(
        generated.classes("add", Valid, Tested).iter().all(|class| class.contains("x + n <= 5"))
    );
    assert_eq!(generated.classes("lower", Invalid, Tested), ["not(#(v).(v : 0..5 & v < x))"]);
}

#[test]
fn ids_survive_comments_reordering_and_edits_to_other_operations() {
    let ids = |text: &str| {
        crate::generate(text)
            .suite
            .classes
            .into_iter()
            .map(|class| class.id)
            .filter(|id| id.starts_with("open-"))
            .sorted()
            .collect_vec()
    };
    let edited = INTERLOCK
        .replace(
            "VARIABLES moving, released, unrelated",
            "VARIABLES unrelated, /* new */ released, moving",
        )
        .replace("PRE moving = FALSE & released = TRUE", "PRE released = TRUE & moving = FALSE")
        .replace("OPERATIONS", "OPERATIONS toggle = unrelated :: BOOL;")
        .replace("SELECT moving = FALSE", "SELECT moving = FALSE & released = FALSE");
    assert_eq!(ids(INTERLOCK), ids(&edited));
    assert_ne!(ids(INTERLOCK), ids(&INTERLOCK.replace("PRE moving = FALSE &", "PRE")));
}

#[test]
fn wide_arguments_and_choices_come_from_the_solver() {
    let generated = generate(
        "MACHINE M VARIABLES x, key INVARIANT x : INT & key : NAT INITIALISATION x := 0 || key :: NAT OPERATIONS
        set(p) = PRE p : INT & 3 * p + 1 : INT THEN x := 3 * p + 1 END;
        fire = PRE x = 3000001 & key = 77777 THEN skip END;
        root(a, b) = PRE a : NAT1 & b : NAT1 & a * a + b * b = 169 THEN skip END END",
    );
    assert_eq!(generated.tests("fire", Valid), [["set(1000000)", "fire"]]);
    assert!(generated.tests("root", Valid).concat().contains(&"root(5, 12)".to_owned()));
}

#[test]
fn a_million_initial_states_are_no_obstacle() {
    let flags = (0..20).map(|index| format!("f{index}")).collect_vec();
    let each =
        |form: &str, separator| flags.iter().map(|flag| form.replace('#', flag)).join(separator);
    let generated = generate(&format!(
        "MACHINE M VARIABLES {} INVARIANT {} INITIALISATION {} OPERATIONS all = PRE {} THEN skip END END",
        each("#", ","),
        each("# : BOOL", "&"),
        each("# :: BOOL", "||"),
        each("# = TRUE", "&"),
    ));
    assert_eq!(
        (generated.tests("all", Valid).len(), generated.tests("all", Invalid).len()),
        (1, 20)
    );
}

#[test]
fn running_out_of_budget_is_not_a_proof() {
    let generated = generate(
        "MACHINE M VARIABLES n INVARIANT n : 0..900000000 INITIALISATION n := 0
        OPERATIONS tick = IF n < 900000000 THEN n := n + 1 END END",
    );
    assert_eq!(generated.suite.count(Unreachable), 0);
    assert!(generated.classes("tick", Valid, Unknown).contains(&"n >= 900000000".to_owned()));
}

#[test]
fn a_broken_invariant_is_a_fault_with_a_shortest_trace_and_no_class() {
    let generated =
        generate(&INTERLOCK.replace("moving, released := TRUE, FALSE", "moving := TRUE"));
    let trace = generated.suite.faults[0]
        .trace
        .iter()
        .map(|step| &*generated.instance.model.operations[step.operation].name);
    assert_eq!(trace.collect_vec(), ["release", "drive"]);
    assert!(generated.classes("drive", BrokenInvariant, Unreachable).is_empty());
}

#[test]
fn an_ill_defined_call_is_avoided_and_warned_of() {
    let generated = generate(
        "MACHINE M VARIABLES x INVARIANT x : 0..4 INITIALISATION x := 4 OPERATIONS cut(p) = PRE p : 0..2 THEN x := x / p END END",
    );
    assert!(!generated.tests("cut", Valid).concat().contains(&"cut(0)".to_owned()));
    assert!(
        generated.suite.warnings[0].message.contains("division by zero, in cut(0) where x = 4")
    );
}

#[test]
fn an_arm_of_a_long_case_does_not_deny_the_arms_that_it_excludes() {
    let arms: Vec<_> = (0..70).map(|it| format!("{it} THEN out := {}", it % 9)).collect();
    let text = format!(
        "MACHINE M VARIABLES out INVARIANT out : 0..9 INITIALISATION out := 9 OPERATIONS
        run(code) = PRE code : 0..99 THEN CASE code OF EITHER {} END END END END",
        arms.join(" OR ")
    );
    let classes = generate_by("cause-effect", &text).classes("run", Valid, Tested);
    assert_eq!(classes.len(), 71);
    assert_eq!(classes[69], "code : 0..99 & code = 69");
}

#[test]
fn an_operator_that_the_solver_lacks_is_left_to_the_evaluator() {
    let text =
        "MACHINE M VARIABLES r INVARIANT r : 1..3 <-> 1..3 INITIALISATION r := {1 |-> 2, 2 |-> 3}
        OPERATIONS twice = r := iterate(r, 2) END";
    assert!(!generate(text).tests("twice", Valid).is_empty());
}

#[test]
fn a_guard_that_is_ill_defined_for_some_arguments_leaves_no_class_unknown() {
    let generated = crate::generate(
        "MACHINE M SETS NODE = {hub, left, right} VARIABLES hops
        INVARIANT hops : NODE +-> NAT INITIALISATION hops := {hub |-> 0} OPERATIONS
        link(from, to) = SELECT from : NODE & to : NODE & from : dom(hops) & to /: dom(hops) &
            !n.(n : dom(hops) => hops(n) <= hops(from)) THEN hops(to) := hops(from) + 1 END END",
    );
    assert_eq!(generated.suite.count(hil_suite::Status::Unknown), 0);
}

#[test]
fn a_set_of_any_integers_is_passed_with_one_that_is_not_allowed() {
    let generated = crate::generate(
        "MACHINE M VARIABLES n INVARIANT n : NAT INITIALISATION n := 0 OPERATIONS
        pick(all) = PRE all : POW(NAT) & all /= {} THEN n := min(all) END END",
    );
    let tests = generated.tests("pick", hil_suite::Kind::Invalid).concat();
    assert!(tests.contains(&"pick({-1})".to_owned()), "{tests:?}");
}
