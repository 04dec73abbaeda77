//! What each strategy derives, and how they compose.

use hil_generate::{Fate, Finding, Inspector, Score};
use hil_model::Bounds;
use hil_suite::Kind::{Invalid, Valid};
use hil_suite::Status::{Infeasible, Tested};
use hil_suite::{Level, SuiteOptions};
use itertools::Itertools;

use crate::{Generated, from_text, generate, generate_by, instance, path, using};

fn bodies(generated: &Generated, operation: &str, kind: hil_suite::Kind) -> Vec<String> {
    generated
        .tests(operation, kind)
        .into_iter()
        .filter_map(|mut calls| calls.pop())
        .sorted()
        .dedup()
        .collect()
}

/// Which of the 26 templates of Carrington and Stocks a call lies in.
fn papers_template(sides: [i64; 3]) -> String {
    let [x, y, z] = sides;
    let too_long = [x >= y + z, y >= x + z, z >= x + y];
    match (too_long.contains(&true), sides.iter().unique().count()) {
        (true, _) => format!("invalid {too_long:?} {:?}", sides.map(|it| it == 0)),
        (false, 3) => format!("scalene {:?}", [x < y, y < z, x < z]),
        (false, _) => format!("equal {:?}", [x == y, y == z, x == z]),
    }
}

#[test]
fn thorough_tests_all_26_templates_however_the_triangle_is_written() {
    let bodies = [
        "IF x < y + z & y < x + z & z < x + y THEN
            CASE card({x, y, z}) OF EITHER 1 THEN r := 1 OR 2 THEN r := 2 ELSE r := 3 END END ELSE r := 0 END",
        "IF x + y <= z or x + z <= y or y + z <= x THEN r := 0
            ELSIF x = y & y = z THEN r := 1 ELSIF x = y or y = z or x = z THEN r := 2 ELSE r := 3 END",
        "SELECT 2 * max({x, y, z}) < x + y + z THEN r := card({x, y, z}) ELSE r := 0 END",
        "r :(r : 0..3 & (2 * max({x, y, z}) < x + y + z => r = card({x, y, z})) & (2 * max({x, y, z}) >= x + y + z => r = 0))",
    ];
    for body in bodies {
        let text = format!(
            "MACHINE M OPERATIONS r <-- f(x, y, z) = PRE x : NAT & y : NAT & z : NAT THEN {body} END END"
        );
        let suite = Generated::new(
            from_text(&text),
            &SuiteOptions { level: Level::Thorough, ..SuiteOptions::default() },
        )
        .suite;
        let valid = suite.tests.iter().filter(|it| it.route.outcome().is_some());
        let sides =
            valid.map(|it| [0, 1, 2].map(|at| it.route.arguments[at].as_int().to_i64().unwrap()));
        assert_eq!(sides.map(papers_template).unique().count(), 26, "{body}");
    }
}

const DECISION: &str =
    "MACHINE M OPERATIONS r <-- f(a, b, c) = PRE a : BOOL & b : BOOL & c : BOOL THEN
    IF a = TRUE & (b = TRUE or c = TRUE) THEN r := 1 ELSE r := 0 END END END";

#[test]
fn the_criteria_for_conditions_grow_in_strength() {
    let calls = |chain| bodies(&generate_by(chain, DECISION), "f", Valid);
    assert_eq!(calls("cause-effect").len(), 2);
    assert_eq!(
        calls("mcdc"),
        [
            "f(FALSE, FALSE, TRUE)",
            "f(TRUE, FALSE, FALSE)",
            "f(TRUE, FALSE, TRUE)",
            "f(TRUE, TRUE, FALSE)"
        ]
    );
    assert_eq!(calls("multiple-conditions").len(), 8);
    assert_eq!(generate_by("conditions", DECISION).classes("f", Valid, Tested).len(), 6);
}

#[test]
fn a_condition_is_tested_where_its_branch_makes_a_difference() {
    let generated = generate_by(
        "mcdc",
        "MACHINE M VARIABLES lamp INVARIANT lamp : BOOL INITIALISATION lamp := FALSE OPERATIONS on = lamp := TRUE;
        off(key) = PRE key : BOOL THEN IF key = TRUE THEN lamp := FALSE END END END",
    );
    assert_eq!(generated.tests("off", Valid), [["on", "off(TRUE)"], ["on", "off(FALSE)"]]);
}

#[test]
fn dnf_cases_are_disjoint_and_cover_their_parent() {
    let Generated { instance, suite } = generate_by("cause-effect/dnf", DECISION);
    let mut inspector = Inspector::new(&instance, 1).unwrap();
    let splits = suite.splits();
    assert_eq!(splits.iter().map(|it| it.children.len()).collect_vec(), [2, 3, 5]);
    for split in &splits {
        let check = inspector.check(&suite, split);
        assert!(matches!((check.gap, check.overlap), (Finding::None, Finding::None)));
    }
}

#[test]
fn guards_that_overlap_are_reported_with_a_witness() {
    let Generated { instance, suite } = generate_by(
        "cause-effect",
        "MACHINE M OPERATIONS r <-- f(p) = PRE p : 0..99 THEN SELECT p <= 50 THEN r := 0 WHEN p >= 50 THEN r := 1 END END END",
    );
    let check = Inspector::new(&instance, 1).unwrap().check(&suite, &suite.splits()[0]);
    assert!(
        matches!(check.overlap, Finding::Witness(route) if route.witness(&instance.model, 0) == "f(50)")
    );
}

#[test]
fn each_template_has_the_outcome_specialised_to_it() {
    let oracles = |body: &str| {
        let text = format!(
            "MACHINE M VARIABLES x INVARIANT x : 0..9 INITIALISATION x := 0 OPERATIONS f(p) = PRE p : 0..9 THEN {body} END END"
        );
        let Generated { instance, suite } = generate_by("cause-effect", &text);
        let mut inspector = Inspector::new(&instance, 1).unwrap();
        suite
            .templates
            .iter()
            .filter(|it| it.parent.is_some())
            .filter_map(|it| inspector.oracle(it))
            .collect_vec()
    };
    assert_eq!(
        oracles("IF p = 3 THEN x := p + 1 ELSIF p > x THEN x := p END"),
        ["x := 4", "x := p", "skip"]
    );
    assert_eq!(
        oracles("IF p = 3 THEN x := 0 ELSE ANY v WHERE v : 0..p THEN x := v END END"),
        ["x := 0", "ANY v WHERE v : 0..p THEN x := v END"]
    );
}

#[test]
fn boundaries_are_on_and_just_off_each_limit_of_a_table() {
    let generated = generate_by(
        "boundaries",
        "MACHINE M SETS K = {low, high} OPERATIONS r <-- f(k, p) = PRE k : K & p : INTEGER THEN
        r := bool(p >= {low |-> 100, high |-> 5000}(k)) END END",
    );
    assert_eq!(
        bodies(&generated, "f", Valid),
        ["f(high, 4999)", "f(high, 5000)", "f(low, 100)", "f(low, 99)"]
    );
}

#[test]
fn boundaries_reach_into_the_predicate_of_a_choice() {
    let generated = generate_by(
        "boundaries",
        "MACHINE M OPERATIONS r <-- f(p) = PRE p : INTEGER THEN ANY v WHERE v : 0..9 & (p > 700 => v = 1) & (p <= 700 => v = 2) THEN r := v END END END",
    );
    assert_eq!(bodies(&generated, "f", Valid), ["f(700)", "f(701)"]);
}

#[test]
fn boundaries_reach_under_a_quantifier_where_no_other_value_masks_them() {
    let decisions = [
        "bool(!i.(i : 1..3 => cells(i) <= 4200))",
        "bool(#i.(i : dom(cells) & cells(i) > 4200))",
        "bool({i | i : 1..3 & cells(i) > 4200} = {})",
    ];
    for decision in decisions {
        let text = format!(
            "MACHINE M OPERATIONS r <-- f(cells) = PRE cells : 1..3 --> 0..5000 THEN r := {decision} END END"
        );
        let tests = generate_by("boundaries", &text).suite.tests;
        let cells = |test: &hil_suite::Test| {
            let pairs = test.route.arguments[0].as_set().iter();
            pairs.map(|pair| pair.as_pair().1.as_int().to_i64().unwrap()).collect_vec()
        };
        let calls = tests.iter().filter(|it| it.route.outcome().is_some()).map(cells).collect_vec();
        for (end, edge) in [0, 2].into_iter().cartesian_product([4200, 4201]) {
            let decides = |cells: &Vec<i64>| {
                (0..3).all(|at| if at == end { cells[at] == edge } else { cells[at] <= 4200 })
            };
            assert!(calls.iter().any(decides), "{decision}: {calls:?}");
        }
    }
}

#[test]
fn a_boundary_that_picks_a_value_is_tested_where_that_value_is_used() {
    let generated = generate_by(
        "boundaries",
        "MACHINE M OPERATIONS r <-- f(p, cash) = PRE p : INTEGER & cash : NATURAL THEN
        ANY v WHERE v : 0..9 & (p > 700 => v = 5) & (p <= 700 => v = 2) THEN
        IF cash >= v THEN r := v ELSE r := 0 END END END END",
    );
    let bodies = bodies(&generated, "f", Valid);
    for (start, price) in [("f(700, ", 2), ("f(701, ", 5)] {
        let cash = |call: &String| call.strip_prefix(start)?.strip_suffix(')')?.parse::<i64>().ok();
        assert!(bodies.iter().filter_map(cash).any(|cash| cash >= price), "{bodies:?}");
    }
}

#[test]
fn an_invalid_call_is_tested_just_off_the_limit_and_where_it_would_do_harm() {
    let generated = generate_by(
        "boundaries",
        "MACHINE M VARIABLES level, pump INVARIANT level : 0..50 & pump : BOOL INITIALISATION level, pump := 50, FALSE OPERATIONS
        set(n) = PRE n : 0..50 THEN level := n END; start = pump := TRUE; stop = PRE level < 20 THEN pump := FALSE END END",
    );
    let tests = generated.tests("stop", Invalid);
    assert!(tests.iter().all(|calls| calls.contains(&"start".to_owned())), "{tests:?}");
    assert!(tests.iter().any(|calls| calls.contains(&"set(20)".to_owned())), "{tests:?}");
}

#[test]
fn extremes_are_those_of_each_sub_domain_and_of_each_collection() {
    let generated = generate_by(
        "cause-effect/extremes",
        "MACHINE M VARIABLES q INVARIANT q : seq(BOOL) & size(q) <= 16 INITIALISATION q := [] OPERATIONS
        r <-- f(p) = PRE p : 10..1000 THEN IF 3 * p < 500 THEN r := 0 ELSE r := 1 END END;
        push = IF size(q) < 16 THEN q := q <- TRUE END END",
    );
    assert_eq!(
        bodies(&generated, "f", Valid),
        ["f(10)", "f(1000)", "f(106)", "f(166)", "f(167)", "f(681)"]
    );
    assert_eq!(
        generated.tests("push", Valid).iter().map(Vec::len).sorted().collect_vec(),
        [1, 16, 17]
    );
}

#[test]
fn operators_are_tested_in_their_standard_cases() {
    let generated = generate_by(
        "domains",
        "MACHINE M SETS E = {a, b, c, d} OPERATIONS r <-- join(s, t) = PRE s <: E & t <: E THEN r := s \\/ t END;
        r <-- third(n) = PRE n : INTEGER THEN r := n / 3 END END",
    );
    assert_eq!(generated.tests("join", Valid).len(), 8);
    let numbers = generated.suite.tests.iter().filter(|it| it.id.starts_with("third"));
    let numbers =
        numbers.filter_map(|it| it.route.arguments[0].as_int().to_i64()).sorted().collect_vec();
    assert_eq!((numbers.len(), &numbers[1..4]), (7, &[0, 1, 3][..]));
    assert!(numbers[0] % 3 < 0 && numbers[4..].iter().map(|n| n % 3).all_unique(), "{numbers:?}");
}

#[test]
fn a_dead_branch_is_a_class_but_one_that_a_callers_arguments_rule_out_is_not() {
    let dead =
        generate("MACHINE M OPERATIONS f(p) = PRE p : 0..3 THEN IF p > 3 THEN skip END END END");
    assert_eq!(dead.classes("f", Valid, Infeasible), ["p : 0..3 & p > 3"]);
    let door = Generated::new(
        instance(&path("models/door.mch"), &hil_b::from_disk, Bounds::default()),
        &using("cause-effect"),
    );
    assert_eq!(door.classes("set_cab_close_left", Valid, Infeasible), [""; 0]);
}

#[test]
fn a_refinement_inherits_the_classes_of_what_it_refines() {
    let read = |path: &std::path::Path| {
        match path.file_name().and_then(|it| it.to_str()) {
        Some("Tens.ref") => Ok("REFINEMENT Tens REFINES M VARIABLES tens, ones INVARIANT tens : 0..9 & ones : 0..9 & n = 10 * tens + ones
            INITIALISATION tens, ones := 0, 0 OPERATIONS set(p) = tens, ones := p / 10, p mod 10;
            r <-- high = r := {0 |-> FALSE, 1 |-> TRUE}((10 * tens + ones + 27) / 100) END".into()),
        Some("M.mch") => Ok("MACHINE M VARIABLES n INVARIANT n : 0..99 INITIALISATION n := 0
            OPERATIONS set(p) = PRE p : 0..99 THEN n := p END; r <-- high = r := bool(n > 72) END".into()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    }
    };
    let generated = Generated::new(
        instance("Tens.ref".as_ref(), &read, Bounds::default()),
        &using("inherited"),
    );
    let tests = generated.tests("high", Valid).concat();
    assert!(
        ["set(72)", "set(73)"].iter().all(|call| tests.contains(&call.to_string())),
        "{tests:?}"
    );
}

#[test]
fn further_members_differ_and_follow_the_seed() {
    let text =
        "MACHINE M OPERATIONS r <-- f(p) = PRE p : 0..100000 THEN r := bool(p > 500) END END";
    let calls = |seed| {
        bodies(
            &Generated::new(
                from_text(text),
                &SuiteOptions { members: 3, seed, ..using("cause-effect") },
            ),
            "f",
            Valid,
        )
    };
    assert_eq!(calls(1).len(), 6);
    assert_eq!(calls(1), calls(1));
    assert_ne!(calls(1), calls(2));
}

fn score(generated: &Generated) -> [usize; 3] {
    let score = Score::of(&generated.instance, &generated.suite).unwrap();
    [Fate::Killed, Fate::Equivalent, Fate::Survived].map(|fate| score.count(fate))
}

#[test]
fn mutants_survive_a_weak_suite_and_only_equivalent_ones_a_strong_one() {
    let text = "MACHINE M VARIABLES x INVARIANT x : 0..99 INITIALISATION x := 0 OPERATIONS
        raise(p) = PRE p : 0..99 THEN IF p > x THEN x := p END END END";
    let ([_, proved, survived], [_, equivalent, left]) =
        (score(&generate_by("cause-effect", text)), score(&generate_by("mutation", text)));
    assert!(survived > 0);
    // `p >= x` and `p > x - 1` assign `x` its own value.
    assert!(equivalent >= 2 && proved == equivalent, "{proved} and {equivalent}");
    assert_eq!(left, 0);
}

#[test]
fn a_name_for_a_value_adds_no_mutants_that_nothing_could_kill() {
    let with = |body| {
        score(&generate(&format!(
            "MACHINE M OPERATIONS r <-- f(p) = PRE p : 0..99 THEN {body} END END"
        )))
    };
    assert_eq!(with("LET twice BE twice = 2 * p IN r := twice END"), with("r := 2 * p"));
}

#[test]
fn the_default_suites_kill_every_mutant_of_the_examples() {
    for name in ["door", "tank", "triangle", "wiper"] {
        let instance =
            instance(&path(&format!("models/{name}.mch")), &hil_b::from_disk, Bounds::default());
        let [killed, _, survived] = score(&Generated::new(instance, &SuiteOptions::default()));
        assert!(killed > 50 && survived == 0, "{name}: {survived} of {killed}");
    }
}
