//! The encoding against the evaluator, on random formulas: both must give each the same truth.

use std::cell::Cell;
use std::path::Path;
use std::sync::Arc;

use hil_model::{Expr, Instance, State};
use hil_solver::{Budget, CallSolver, Goal, Situation, Validity, is_refuted_in_first_order};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

const MACHINE: &str = "MACHINE M VARIABLES x, y, s, f, q, r, w, g, c
    INVARIANT x : -9..9 & y : INT & s <: 0..3 & f : 0..2 +-> -1..2 & q : seq(0..2) & size(q) <= 3 &
        r : 0..1 <-> 0..2 & w <: INT & card(w) <= 2 & g : BOOL +-> POW(0..2) &
        c : struct(n : -3..3, t : POW(0..2))
    INITIALISATION x, y, s, f, q, r, w, g, c := $STATE
    OPERATIONS test = SELECT $FORMULA THEN skip END END";

/// Fills each `I`, `S`, `R`, `Q`, `N`, `C` and `P` with a formula of that sort: integer, set,
/// relation, sequence, set of sets, record, predicate.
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
                "card(N)",
                "card(R)",
                "C'n",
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
            &["s", "w", "{1, 2}", "(0..x)", "{x}"],
            &[
                "S \\/ S",
                "S /\\ S",
                "S - S",
                "{I, I}",
                "dom(R)",
                "ran(R)",
                "R[S]",
                "{v | v : S & v < I}",
                "union(N)",
                "g(bool(P))",
                "C't",
                "{v | v : S & R[{v}] <: S}",
            ],
        ),
        'R' => (
            &["f", "q", "r", "{x |-> 1}"],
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
                "closure1(R)",
                "R /\\ R",
                "dom(R >< R) <| R",
                "%v.(v : S | v + x)",
            ],
        ),
        'Q' => (
            &["q", "[x, 1]"],
            &["Q ^ Q", "Q <- I", "I -> Q", "tail(Q)", "front(Q)", "rev(Q)", "Q /|\\ I", "Q \\|/ I"],
        ),
        'N' => (&["ran(g)", "{s}"], &["{S, S}", "N \\/ N", "N - N", "ran(g <+ {bool(P) |-> S})"]),
        'C' => (&["c"], &["rec(n : I, t : S)", "if P then C else C end"]),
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
                "C = C",
                "C : {C, C}",
                "C : struct(n : S, t : N)",
                "S : N",
                "N = N",
                "N <: pow(S)",
                "R : S <-> S",
                "R : S --> S",
                "Q : iseq(S)",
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

fn state(longest: usize) -> impl Strategy<Value = String> {
    use prop::collection::{btree_map, btree_set, vec};
    let wide = || prop_oneof![-4..5_i32, select(&[i32::MIN, i32::MAX][..])];
    let flat = (btree_set(0..4, 0..4), btree_map(0..3, -1..3, 0..4), vec(0..3, 0..=longest));
    let sparse = (btree_set((0..2, 0..3), 0..4), btree_set(wide(), 0..3));
    let nested =
        (btree_map(any::<bool>(), btree_set(0..3, 0..3), 0..3), -3..4, btree_set(0..3, 0..3));
    (-9..10, wide(), flat, sparse, nested).prop_map(|(x, y, (s, f, q), (r, w), (g, n, t))| {
        let plain = format!("{x}, {y}, {s:?}, {f:?}, {q:?}, {r:?}, {w:?}, {g:?}");
        format!("{}, rec(n : {n}, t : {t:?})", plain.replace(':', " |->").to_uppercase())
    })
}

/// Says whether the goal of an invalid call may be met in a state.
type Solver = fn(&Instance, &Goal, &State) -> bool;

fn with_bits(instance: &Instance, goal: &Goal, state: &State) -> bool {
    let mut solver = CallSolver::new(instance, &instance.model.invariant);
    solver.witness(goal, state, &[], &mut Budget(u64::MAX)).found().is_some()
}

fn in_first_order(instance: &Instance, goal: &Goal, _: &State) -> bool {
    !is_refuted_in_first_order(instance, &[], Situation::Call(goal), &mut Budget(100_000))
}

/// Whether the solver finds the truth that the evaluator does, and whether it finds the opposite
/// too. `None` if the formula is ill defined in that state.
fn solutions(solver: Solver, machine: &str, formula: &str, state: &str) -> Option<(bool, bool)> {
    let keywords = ["sigma", "pow", "if", "then", "else", "end"];
    let formula = keywords
        .iter()
        .fold(formula.to_owned(), |text, word| text.replace(word, &word.to_uppercase()));
    let text = machine.replace("$STATE", state).replace("$FORMULA", &formula);
    let project = hil_b::parse(Path::new("M.mch"), &|_| Ok(text.clone().into_bytes())).unwrap();
    let instance =
        Instance::new(Arc::new(project.lower(&Default::default()).unwrap().model), Vec::new());
    let mut evaluator = instance.evaluator();
    let state = evaluator.initial_states().unwrap().values.remove(0);
    evaluator.load_state(&state);
    let predicate = instance.model.operations[0].inputs.predicate();
    let truth = evaluator.holds(predicate).ok()?;
    let finds = |wanted: bool| {
        // A frame holds only a part of a large table.
        let mut conditions = Expr::equations(&instance.model.variables, &state, predicate.span());
        conditions.push(predicate.with_truth(wanted));
        let goal = Goal { operation: 0, conditions, call: Validity::Invalid };
        solver(&instance, &goal, &state)
    };
    Some((finds(truth), finds(!truth)))
}

/// How many of the formulas are well defined, and for how many the solver allows both answers.
fn agreement(solver: Solver, machine: &str, cases: u32, longest: usize) -> (u32, u32) {
    let config = ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let (defined, loose) = (Cell::new(0), Cell::new(0));
    let outcome =
        TestRunner::new(config).run(&(formula('P', 3), state(longest)), |(formula, state)| {
            if let Some((finds_truth, finds_opposite)) =
                solutions(solver, machine, &formula, &state)
            {
                prop_assert!(finds_truth, "a false proof");
                defined.set(defined.get() + 1);
                loose.set(loose.get() + u32::from(finds_opposite));
            }
            Ok(())
        });
    outcome.unwrap();
    (defined.get(), loose.get())
}

#[test]
fn the_solver_never_rules_out_the_truth_and_seldom_allows_more() {
    let (defined, loose) = agreement(with_bits, MACHINE, 2_000, 3);
    // What outgrows its encoding, such as `0..y`, is left to a free choice.
    assert!(defined > 1_200 && loose < defined / 20, "{loose} of {defined}");
}

#[test]
fn nor_does_it_for_sequences_and_arrays_that_are_too_large_to_list() {
    let machine =
        MACHINE.replace("size(q) <= 3", "size(q) <= 1000").replace("f : 0..2 ", "f : 0..999 ");
    let (defined, loose) = agreement(with_bits, &machine, 1_000, 7);
    assert!(defined > 600 && loose < defined / 3, "{loose} of {defined}");
}

#[test]
fn nor_does_first_order_logic() {
    let (defined, loose) = agreement(in_first_order, MACHINE, 1_500, 3);
    // It knows little of sums, products, and sizes beyond two.
    assert!(defined > 900 && loose < defined / 8, "{loose} of {defined}");
}
