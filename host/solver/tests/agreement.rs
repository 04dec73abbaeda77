//! The encoding against the evaluator, on random formulas: both must give each the same truth.

use std::path::Path;
use std::sync::Arc;

use hil_model::{Instance, Value};
use hil_solver::{Answer, Budget, CallSolver, Goal, Validity};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

const MACHINE: &str = "MACHINE M VARIABLES x, y, s, f, q
    INVARIANT x : -9..9 & y : INT & s <: 0..3 & f : 0..2 +-> -1..2 & q : seq(0..2) & size(q) <= 3
    INITIALISATION x, y, s, f, q := $STATE
    OPERATIONS test = SELECT $FORMULA THEN skip END END";

/// Fills each `I`, `S`, `R`, `Q` and `P` with a formula of that sort: integer, set, relation, sequence, predicate.
fn formula(sort: char, depth: u32) -> BoxedStrategy<String> {
    let (leaves, forms): (&[&str], &[&str]) = match sort {
        'I' => (
            &["x", "y", "0", "1", "2", "(-3)"],
            &[
                "I + I",
                "I - I",
                "I * I",
                "I / I",
                "I mod I",
                "I ** 2",
                "-I",
                "card(S)",
                "min(S)",
                "max(S)",
                "R(I)",
                "size(Q)",
                "first(Q)",
                "last(Q)",
                "sigma(v).(v : S | v * x)",
                "if P then I else I end",
            ],
        ),
        'S' => (
            &["s", "{1, 2}", "(0..x)", "{x}"],
            &[
                "S \\/ S",
                "S /\\ S",
                "S - S",
                "{I, I}",
                "dom(R)",
                "ran(R)",
                "R[S]",
                "{v | v : S & v < I}",
                "union({S, S})",
            ],
        ),
        'R' => (
            &["f", "q", "{x |-> 1}"],
            &[
                "R <+ R",
                "R \\/ R",
                "S <| R",
                "S <<| R",
                "R |> S",
                "R |>> S",
                "R~",
                "R ; R",
                "S * S",
                "id(S)",
                "%v.(v : S | v + x)",
            ],
        ),
        'Q' => (
            &["q", "[x, 1]"],
            &["Q ^ Q", "Q <- I", "I -> Q", "tail(Q)", "front(Q)", "rev(Q)", "Q /|\\ I", "Q \\|/ I"],
        ),
        _ => (
            &["x = 0", "y > x"],
            &[
                "I = I",
                "I < I",
                "I >= I",
                "I : S",
                "I : I..I",
                "S <: S",
                "S <<: S",
                "S = S",
                "R = R",
                "Q = Q",
                "R : S +-> S",
                "R : S >-> S",
                "R : S -->> S",
                "R : seq(S)",
                "Q : perm(S)",
                "P & P",
                "P or P",
                "P => P",
                "P <=> P",
                "not(P)",
                "!v.(v : S => v < I)",
                "#v.(v : S & v > I)",
            ],
        ),
    };
    let leaf = select(leaves).prop_map(str::to_owned);
    let Some(depth) = depth.checked_sub(1) else { return leaf.boxed() };
    let fill = move |form: &str| {
        let part = |it: char| {
            if it.is_uppercase() {
                formula(it, depth).prop_map(|it| format!("({it})")).boxed()
            } else {
                Just(it.to_string()).boxed()
            }
        };
        form.chars().map(part).collect::<Vec<_>>().prop_map(|parts| parts.concat())
    };
    prop_oneof![1 => leaf, 4 => select(forms).prop_flat_map(fill)].boxed()
}

fn state() -> impl Strategy<Value = String> {
    let y = prop_oneof![-4..5_i32, select(&[i32::MIN, i32::MAX][..])];
    let collections = (
        prop::collection::btree_set(0..4, 0..4),
        prop::collection::btree_map(0..3, -1..3, 0..4),
        prop::collection::vec(0..3, 0..4),
    );
    (-9..10, y, collections).prop_map(|(x, y, (s, f, q))| {
        format!("{x}, {y}, {s:?}, {}, {q:?}", format!("{f:?}").replace(':', " |->"))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1_500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_solver_finds_just_what_the_evaluator_accepts(formula in formula('P', 3), state in state()) {
        let formula = ["sigma", "if", "then", "else", "end"].iter().fold(formula, |text, word| text.replace(word, &word.to_uppercase()));
        let text = MACHINE.replace("$STATE", &state).replace("$FORMULA", &format!("1 = 1 & bool({formula}) = TRUE"));
        let project = hil_b::parse(Path::new("M.mch"), &|_| Ok(text.clone().into_bytes())).unwrap();
        let instance = Instance::new(Arc::new(project.lower(&Default::default()).unwrap().model), Vec::new());
        let mut evaluator = instance.evaluator();
        let state = evaluator.initial_states().unwrap().values.remove(0);
        evaluator.load_state(&state);
        let predicate = instance.model.operations[0].inputs.predicate();
        if let Ok(Value::Bool(truth)) = evaluator.evaluate(predicate) {
            let mut solver = CallSolver::new(&instance, &instance.model.invariant);
            let mut solve = |condition| {
                let goal = Goal { operation: 0, conditions: vec![condition], call: Validity::Invalid };
                solver.witness(&goal, Some(&state), &[], &mut Budget(u64::MAX)).map(drop)
            };
            let (right, wrong) = if truth { (predicate.clone(), predicate.negated()) } else { (predicate.negated(), predicate.clone()) };
            prop_assert_eq!(solve(right), Answer::Found(()), "a false proof");
            // Without `y`, no number or set outgrows its encoding.
            let is_exact = !formula.contains('y');
            prop_assert!(solve(wrong).is_impossible() || !is_exact, "a false solution");
        }
    }
}
