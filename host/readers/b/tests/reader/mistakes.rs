//! Bad models get errors with a place, a cause and a hint, and never a panic.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Each error as `line: message (help)`.
pub fn errors(machines: &[&str]) -> Vec<String> {
    let rejected = crate::read(machines).expect_err("the model is faulty");
    let describe = |error: &hil_model::Diagnostic| {
        let line = rejected.sources.place(error.labels[0].span).line;
        format!("{line}: {} ({})", error.message, error.help.as_ref().expect("a hint"))
    };
    rejected.diagnostics.iter().filter(|it| it.is_error()).map(describe).collect()
}

/// `operations` starts on line 2.
#[track_caller]
fn check(operations: &str, expected: &[&str]) {
    let head = "MACHINE M CONSTANTS k PROPERTIES k = 1 VARIABLES speed INVARIANT speed : NAT INITIALISATION speed := 0";
    let found = errors(&[&format!("{head} OPERATIONS\n{operations}\nEND")]);
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (found, expected) in found.iter().zip(expected) {
        assert!(found.starts_with(expected), "{found}");
    }
}

#[test]
fn names_and_types() {
    check("a = speed := sped + 1", &["2: `sped` is not declared (did you mean `speed`?)"]);
    check("a = speed := TRUE", &["2: expected INTEGER, found BOOL"]);
    check("a = IF speed THEN skip END", &["2: expected a predicate, found a value"]);
    check("r <-- a = r := speed > 1", &["2: expected a value, found a predicate (write `bool(…)`"]);
    check("a = k := 2", &["2: `k` cannot be assigned (it is a constant"]);
    check("a = speed := 1 ||\nspeed := 2", &["3: `speed` is assigned twice in parallel"]);
    check("a(p) = skip", &["2: the type of `p` cannot be inferred"]);
    check("a = skip;\na = skip", &["3: `a` is declared twice"]);
}

#[test]
fn one_run_shows_the_mistakes_of_every_operation() {
    check(
        "a = speed = 1;\nb = skip;\nc = IF speed == 1 THEN skip END",
        &["2: expected `:=`, found `=`", "4: expected `THEN`, found `==`"],
    );
    check(
        "a = speed := x;\nb = speed := {1}",
        &["2: `x` is not declared", "3: expected INTEGER, found POW(INTEGER)"],
    );
    check("a = speed := 1 @ 2;\nb = speed := “3”", &["2: `@` (U+0040)", "3: `“` (U+201C)"]);
    check("a = skip /* and", &["2: this comment never ends"]);
}

#[test]
fn files_and_cycles() {
    assert!(errors(&["MACHINE A\nSEES B END"])[0].starts_with("2: cannot read B.mch"));
    assert!(
        errors(&["MACHINE A INCLUDES B END", "MACHINE B INCLUDES A END"])[0]
            .contains("A -> B -> A")
    );
    assert!(
        errors(&["MACHINE A DEFINITIONS p == q + 1; q == p + 1 PROPERTIES p = 1 END"])[0]
            .contains("p -> q -> p")
    );
    assert!(
        errors(&["MACHINE A SEES B SETS S = {x} END", "MACHINE B SETS S = {y} END"])[0]
            .contains("with different elements")
    );
}

#[test]
fn limits_are_refused_with_their_size() {
    crate::with_stack(|| {
        for deep in [
            "(".repeat(100_000),
            "1 + ".repeat(100_000),
            "-".repeat(100_000).replace('-', "- "),
            "not ".repeat(100_000),
        ] {
            assert!(
                errors(&[&format!("MACHINE M PROPERTIES {deep} 1 = 1 END")])[0]
                    .contains("nested more than 1000 deep")
            );
        }
        let doubling: String = (1..40).map(|n| format!("d{n} == d{0} + d{0};", n - 1)).collect();
        assert!(
            errors(&[&format!("MACHINE M DEFINITIONS d0 == 1; {doubling} PROPERTIES d39 = 1 END")])
                [0]
            .contains("expand to more than")
        );
        assert!(
            crate::read(&[&format!(
                "MACHINE M PROPERTIES {} 1 = 1 END",
                "1 = 1 & ".repeat(20_000)
            )])
            .is_ok()
        );
    });
}

#[test]
fn what_would_multiply_is_shared_or_refused() {
    crate::with_stack(|| {
        let machine = |operations: &str| {
            format!(
                "MACHINE M VARIABLES x INVARIANT x : NAT INITIALISATION x := 0 {operations} END"
            )
        };
        let (selector, arms) = ("1, ".repeat(1_000), "OR 1 THEN skip ".repeat(1_000));
        let cases = format!(
            "OPERATIONS a = CASE card({{{selector} x}}) OF EITHER 0 THEN skip {arms} END END"
        );
        assert!(crate::read(&[&machine(&cases)]).is_ok());
        let brackets = format!("ASSERTIONS {} x = 0 {}", "(".repeat(900), ")".repeat(900));
        assert!(crate::read(&[&machine(&brackets)]).is_ok());
        for (levels, body, expected) in
            [(30, "BEGIN $; $ END", "calls expand"), (99, "$", "over 32 deep")]
        {
            let each = |body: &str| {
                (1..levels)
                    .map(|n| format!("o{n} = {};", body.replace('$', &format!("o{}", n - 1))))
                    .collect::<String>()
            };
            let calls = format!(
                "LOCAL_OPERATIONS {} o0 = skip OPERATIONS {} o0 = skip",
                each("skip"),
                each(body)
            );
            assert!(errors(&[&machine(&calls)])[0].contains(expected));
        }
    });
}

const DOOR: [&str; 5] = [
    include_str!("../../../../../models/door.mch"),
    include_str!("../../../../../models/Sets.mch"),
    include_str!("../../../../../models/Opening.mch"),
    include_str!("../../../../../models/Closing.mch"),
    include_str!("../../../../../models/Emergency.mch"),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_model_loads_or_is_explained(cut in any::<prop::sample::Index>(), len in 0..40_usize, from in any::<prop::sample::Index>(), truncate: bool) {
        let [door, others @ ..] = DOOR.map(|text| &text[text.find("MACHINE").unwrap()..]);
        let (cut, from) = (cut.index(door.len() - 60) + 15, from.index(door.len() - 40));
        let rest = if truncate { "" } else { &door[cut + len..] };
        let damaged = format!("{}{}{rest}", &door[..cut], &door[from..from + len / 2]);
        if let Err(rejected) = crate::read(&[&[&*damaged], &others[..]].concat()) {
            for error in rejected.diagnostics {
                prop_assert!(error.help.is_some() && rejected.sources.place(error.labels[0].span).line > 0, "{error:?}");
            }
        }
    }
}
