//! The guarantee: that it is stated rightly, and that it holds.

use std::collections::BTreeSet;

use hil_model::Value;
use hil_suite::{Guidance, Level, SuiteOptions};
use itertools::{Itertools, iproduct};

use crate::{Generated, from_text, generate, generate_hiding, using};

/// By state and input, the next state and the output. With `None`, the input is refused.
#[derive(Clone, Debug)]
struct Mealy(Vec<Vec<Option<(usize, i64)>>>);

impl Mealy {
    fn edge(random: &mut fastrand::Rng, states: usize, may_refuse: bool) -> Option<(usize, i64)> {
        // One output is rare, so that it takes long words to tell states apart.
        let edge = (random.usize(..states), i64::from(random.u8(..4) == 0));
        (!may_refuse || random.u8(..5) > 0).then_some(edge)
    }

    fn text(&self) -> String {
        let operation = |input: usize| {
            let edges =
                self.0.iter().enumerate().filter_map(|(state, row)| Some((state, row[input]?)));
            let arms = edges.map(|(state, (next, output))| {
                format!(" WHEN s = {state} THEN s, r := {next}, {output}")
            });
            format!("r <-- in{input} = SELECT s = -1 THEN r := 0{} END", arms.collect::<String>())
        };
        let operations = (0..self.0[0].len()).map(operation).join("; ");
        format!(
            "MACHINE M VARIABLES s INVARIANT s : 0..{} INITIALISATION s := 0 OPERATIONS {operations} END",
            self.0.len()
        )
    }

    /// The pairs of states that the same words lead to, unless a word tells the machines apart.
    fn pairs(&self, other: &Mealy, start: (usize, usize)) -> Option<BTreeSet<(usize, usize)>> {
        let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
        while let Some((ours, theirs)) = open.pop() {
            for (ours, theirs) in self.0[ours].iter().zip(&other.0[theirs]) {
                if ours.map(|it| it.1) != theirs.map(|it| it.1) {
                    return None;
                }
                open.extend(
                    ours.zip(*theirs).map(|(a, b)| (a.0, b.0)).filter(|&it| seen.insert(it)),
                );
            }
        }
        Some(seen)
    }

    /// How many of its reachable states behave differently.
    fn size(&self) -> usize {
        let reached = self.pairs(self, (0, 0)).unwrap().into_iter().map(|it| it.0).collect_vec();
        let is_first = |&&state: &&usize| {
            reached.iter().all(|&it| it >= state || self.pairs(self, (it, state)).is_none())
        };
        reached.iter().filter(is_first).count()
    }

    fn passes(&self, Generated { suite, .. }: &Generated) -> bool {
        suite.tests.iter().filter(|test| test.is_from_reset).all(|test| {
            let mut state = 0;
            suite.calls(test).all(|call| {
                (0..call.times).all(|_| {
                    let edge = self.0[state][call.operation];
                    state = edge.map_or(state, |it| it.0);
                    edge.map(|it| Some(Value::int(it.1)))
                        == call.outcome.map(|it| it.results[0].clone())
                })
            })
        })
    }
}

#[test]
fn a_controller_within_the_bound_passes_just_if_it_conforms() {
    let (mut random, mut faulty) = (fastrand::Rng::with_seed(15), 0);
    for (extra, may_refuse, _) in iproduct!(0..=2, [false, true], 0..10) {
        let (states, inputs) = (random.usize(2..=7), random.usize(2..=3));
        let row = |_| (0..inputs).map(|_| Mealy::edge(&mut random, states, may_refuse)).collect();
        let model = Mealy((0..states).map(row).collect());
        let options = SuiteOptions { extra_states: Some(extra), ..using("cause-effect") };
        let generated = generate_hiding(&["s"], &model.text(), options);
        let (guarantee, bound) = (generated.suite.guarantee.clone().unwrap(), model.size() + extra);
        assert!(
            guarantee.is_complete
                && guarantee.statement.contains(&format!("at most {bound} state")),
            "{guarantee:?}"
        );
        assert!(model.passes(&generated));
        for _ in 0..400 {
            let mut controller = model.clone();
            (0..extra).for_each(|_| controller.0.push(model.0[random.usize(..states)].clone()));
            for _ in 0..random.usize(1..=2 + extra) {
                let (state, input) = (random.usize(..states + extra), random.usize(..inputs));
                let (old, new) = (
                    controller.0[state][input],
                    Mealy::edge(&mut random, states + extra, may_refuse),
                );
                // Most keep their output, as a wrong next state is the harder fault.
                controller.0[state][input] = old
                    .zip(new)
                    .filter(|_| random.u8(..4) > 0)
                    .map(|(old, new)| (new.0, old.1))
                    .or(new);
            }
            if controller.size() <= bound {
                let conforms = model.pairs(&controller, (0, 0)).is_some();
                assert_eq!(controller.passes(&generated), conforms, "{model:?}\n{controller:?}");
                faulty += usize::from(!conforms);
            }
        }
    }
    assert!(faulty > 5_000, "{faulty}");
}

/// Opens after 7, 7, 300.
const LOCK: &str = "MACHINE M VARIABLES open, got INVARIANT open : BOOL & got : 0..2 INITIALISATION open, got := FALSE, 0
    OPERATIONS key(k) = PRE k : 0..999 THEN
        IF k = 7 THEN got := min({2, got + 1}) ELSIF k = 300 & got = 2 THEN open, got := TRUE, 0 ELSE got := 0 END END;
    shut = open := FALSE END";

fn statement(generated: &Generated) -> &str {
    &generated.suite.guarantee.as_ref().unwrap().statement
}

#[test]
fn wide_arguments_are_tested_by_their_classes() {
    let generated = generate_hiding(&["got"], LOCK, using("complete"));
    assert_eq!(
        statement(&generated),
        "A pass proves that the controller answers as the model does to every sequence of the 11 calls that stand for its classes of arguments, if it is deterministic and has at most 6 states, as many as the model."
    );
    let faults = [
        ("open, got := TRUE, 0", "open := TRUE"),
        ("shut = open := FALSE", "shut = open, got := FALSE, 0"),
        ("ELSE got := 0", "ELSIF open = FALSE THEN got := 0"),
    ];
    generated.catches_each(LOCK, &faults);
}

#[test]
fn thorough_means_one_extra_state() {
    let generated = generate_hiding(
        &["got"],
        LOCK,
        SuiteOptions { level: Level::Thorough, ..SuiteOptions::default() },
    );
    assert!(statement(&generated).ends_with("at most 7 states, 1 more than the model."));
}

#[test]
fn extra_states_that_do_not_fit_are_not_promised() {
    let options = SuiteOptions { extra_states: Some(200), ..using("cause-effect") };
    let generated = generate_hiding(&["got"], LOCK, options);
    assert!(statement(&generated).ends_with("2 more than the model."), "{}", statement(&generated));
    assert!(generated.suite.omissions[0].starts_with("the guarantee: extra states beyond 2"));
}

#[test]
fn without_a_guarantee_the_reason_is_given() {
    let machine = |rest: &str| {
        format!("MACHINE M VARIABLES n INVARIANT n : 0..100 INITIALISATION {rest} END")
    };
    for (rest, reason) in [
        ("n := 0 OPERATIONS up = n := (n + 1) mod 100", "the model has more than 64 states"),
        ("n := 0 OPERATIONS pick = n :: 0..1", "`pick` leaves the controller a choice"),
        (
            "n :: 0..1 OPERATIONS clear = n := 0",
            "the model does not have exactly one initial state",
        ),
    ] {
        let generated = generate(&machine(rest));
        assert!(
            statement(&generated)
                .starts_with(&format!("A pass does not rule out every fault, as {reason}")),
            "{rest}"
        );
    }
    // No threshold of `put` leads to 7.
    let sums = "n := 0 OPERATIONS put(a) = PRE a : 0..100 THEN n := a END; r <-- look = IF n * n = 49 THEN r := 1 ELSE r := 0 END";
    let generated = generate_hiding(&["n"], &machine(sums), using("complete"));
    assert!(statement(&generated).contains("no few calls were found"), "{}", statement(&generated));
    let guidance = Guidance { is_timed: true, ..Guidance::default() };
    let timed = Generated::new(from_text(LOCK), &SuiteOptions { guidance, ..using("complete") });
    assert!(statement(&timed).contains("keeps time or acts by itself"));
    let guarded = machine("n := 0 OPERATIONS lock = n := 1; use = PRE n = 0 THEN skip END");
    let generated = generate_hiding(&["n"], &guarded, SuiteOptions::default());
    assert!(
        statement(&generated).contains("some states differ only where the model promises nothing")
    );
    assert_eq!(generated.suite.count(hil_suite::Status::Unknown), 0);
}

#[test]
fn the_guarantee_says_when_it_leaves_valid_calls_out() {
    let leaves_out = |guard: &str| {
        let text = format!(
            "MACHINE M VARIABLES n INVARIANT n : 0..3 INITIALISATION n := 0 OPERATIONS up = PRE {guard} THEN n := n + 1 END END"
        );
        let generated = generate(&text);
        assert!(statement(&generated).starts_with("A pass proves"), "{}", statement(&generated));
        statement(&generated).contains("leaves out each call that would break the invariant")
    };
    assert_eq!([leaves_out("n < 3"), leaves_out("n < 4")], [false, true]);
}
