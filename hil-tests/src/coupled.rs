//! Random models in the style of industrial door controllers: 29 variables, nearly all flags,
//! which setters derive from one another through an included machine. They have millions of
//! states, and their invariant says little about which of those are reached.

use fastrand::Rng;

const INPUTS: usize = 15;
const DERIVED: usize = 9;
const DOORS: [&str; 4] = ["left_open", "left_shut", "right_open", "right_shut"];

/// The texts of `Coupled.mch` and of `Rules.mch`, which it includes.
pub fn machines(seed: u64) -> (String, String) {
    let rng = &mut Rng::with_seed(seed);
    let numbered =
        |stem: &str, count| (0..count).map(|index| format!("{stem}{index}")).collect::<Vec<_>>();
    let (inputs, derived) = (numbered("input", INPUTS), numbered("derived", DERIVED));
    let flags = [&inputs[..], &derived, &DOORS.map(str::to_owned)].concat();

    let (mut rules, mut operations) = (Vec::new(), Vec::new());
    for (index, input) in inputs.iter().enumerate().take(INPUTS - 1) {
        let count = rng.usize(1..=3);
        let [read, written] = [(&flags, 3), (&derived, count)]
            .map(|(from, count)| rng.choose_multiple(from.iter().cloned(), count).join(", "));
        rules.push(rule(rng, index, &numbered("result", count)));
        let shuts = if index == 0 {
            "|| IF on = TRUE THEN left_open, right_open := FALSE, FALSE END"
        } else {
            ""
        };
        operations.push(format!("set_{input}(on) = PRE on : BOOL THEN {input} := on || {written} <-- rule{index}(on, {read}, mode) {shuts} END"));
    }
    operations.push("set_mode(next) = PRE next : MODE & input0 = FALSE THEN mode := next || input14 := bool(next = m0) END".to_owned());
    for side in ["left", "right"] {
        let [first, second] =
            [0, 1].map(|_| format!("{} = {}", inputs[rng.usize(1..INPUTS)], truth(rng)));
        operations.push(format!("open_{side} = PRE input0 = FALSE & derived0 = TRUE & {first} THEN {side}_open, {side}_shut := TRUE, FALSE END"));
        operations.push(format!("shut_{side} = PRE derived1 = TRUE & {second} THEN {side}_open, {side}_shut := FALSE, TRUE END"));
    }

    let mut invariant: Vec<String> = flags.iter().map(|flag| format!("{flag} : BOOL")).collect();
    invariant.extend(
        ["mode : MODE", "(input0 = TRUE => left_open = FALSE & right_open = FALSE)"]
            .map(str::to_owned),
    );
    invariant.extend(
        ["left", "right"].map(|side| format!("({side}_open = TRUE => {side}_shut = FALSE)")),
    );
    // These say nothing new, but make every flag relevant to every operation.
    invariant.extend(flags.chunks(2).map(|two| {
        format!("(left_open = TRUE & {} = TRUE => left_shut = FALSE or {} = TRUE)", two[0], two[1])
    }));
    let sets = "SETS MODE = {m0, m1, m2, m3}";
    let top = format!(
        "MACHINE Coupled {sets} INCLUDES Rules VARIABLES mode, {0} INVARIANT {1} INITIALISATION mode, {0} := m0{2} OPERATIONS {3} END",
        flags.join(", "),
        invariant.join(" &\n"),
        ", FALSE".repeat(flags.len()),
        operations.join(";\n"),
    );
    (top, format!("MACHINE Rules {sets} OPERATIONS {} END", rules.join(";\n")))
}

fn truth(rng: &mut Rng) -> &'static str {
    if rng.bool() { "TRUE" } else { "FALSE" }
}

/// An operation that leaves some results unassigned, and chooses others.
fn rule(rng: &mut Rng, index: usize, results: &[String]) -> String {
    let [first, second] = [0, 1].map(|_| {
        let assign = |result: &String| match rng.usize(..12) {
            0 | 1 => "skip".to_owned(),
            2 => format!("{result} :: BOOL"),
            _ => format!("{result} := {}", truth(rng)),
        };
        results.iter().map(assign).collect::<Vec<_>>().join(" || ")
    });
    let [b, c, d, e] = [0; 4].map(|_| truth(rng));
    format!(
        "{0} <-- rule{index}(a, b, c, d, m) = PRE a : BOOL & b : BOOL & c : BOOL & d : BOOL & m : MODE THEN
            IF a = TRUE & b = {b} & d = {d} THEN {1} := TRUE ELSIF c = {c} or m = m{2} THEN {first} ELSIF d = {e} THEN {second} END END",
        results.join(", "),
        results.join(" := TRUE || "),
        rng.usize(..4),
    )
}
