//! Sequences and arrays, as arguments and in the state.

use hil_suite::Kind::{Invalid, Valid};
use hil_suite::Status::{Tested, Unknown, Unreachable};
use hil_suite::Test;

use crate::{Generated, generate, generate_by};

fn some_test(generated: &Generated, is_wanted: impl Fn(&Test) -> bool) -> bool {
    generated.suite.tests.iter().any(is_wanted)
}

#[test]
fn a_sequence_is_passed_at_its_longest_and_one_too_long() {
    for (typing, longest) in [
        ("s : seq(BOOL) & size(s) <= 2", 2),
        ("s : seq(0..255) & size(s) : 1..3", 3),
        ("s : seq(1..255) & size(s) <= 300 & size(s) >= 100 & s(100) = 7", 300),
    ] {
        let generated = generate(&format!(
            "MACHINE M OPERATIONS n <-- send(s) = PRE {typing} THEN n := size(s) END END"
        ));
        assert_eq!(generated.suite.count(Unknown), 0, "{typing}");
        for (kind, size) in [(Valid, longest), (Invalid, longest + 1)] {
            let is_such = |test: &Test| {
                let passed = test.route.arguments[0].as_set();
                generated.suite.classes[test.class].kind == kind
                    && passed.len() == size
                    && passed.is_sequence()
            };
            assert!(some_test(&generated, is_such), "{typing}: {size}");
        }
    }
}

/// A header gives the length, and each later packet has its number and up to five bytes.
const DOWNLOAD: &str = "MACHINE M VARIABLES image, length, next
    INVARIANT image : seq(0..255) & size(image) <= 200 & length : 0..200 & next : 0..31
    INITIALISATION image, length, next := [], 0, 0 OPERATIONS
    packet(p) = PRE p : seq(0..255) & size(p) : 2..6 THEN
        IF p(1) = 255 & p(2) <= 200 THEN image, length, next := [], p(2), 0
        ELSIF p(1) = 64 + next & size(image) + size(p) - 1 <= length
        THEN image, next := image ^ tail(p), (next + 1) mod 32 END END;
    boot = PRE size(image) = 200 THEN skip END END";

#[test]
fn numbered_packets_fill_a_buffer_and_their_numbers_wrap() {
    let generated = generate_by("cause-effect", DOWNLOAD);
    assert_eq!(generated.suite.count(Unknown), 0);
    let calls = &generated.tests("boot", Valid)[0];
    assert_eq!(calls.iter().filter(|call| call.starts_with("packet")).count(), 41);
}

#[test]
fn a_size_that_whole_blocks_never_add_up_to_is_unreachable() {
    let generated = generate_by(
        "cause-effect",
        "MACHINE M VARIABLES data INVARIANT data : seq(0..255) & size(data) <= 500
        INITIALISATION data := [] OPERATIONS
        block(b) = PRE b : seq(0..255) & size(b) = 6 & size(data) <= 494 THEN data := data ^ b END;
        odd = PRE size(data) = 400 THEN skip END; even = PRE size(data) = 402 THEN skip END END",
    );
    assert_eq!(generated.classes("odd", Valid, Unreachable).len(), 1);
    assert_eq!(generated.classes("even", Valid, Tested).len(), 1);
}

#[test]
fn nothing_is_left_undecided_about_the_keys_of_a_large_array() {
    let generated = generate_by(
        "domains",
        "MACHINE M VARIABLES cells INVARIANT cells : 1..1000 --> 0..9
        INITIALISATION cells := (1..1000) * {0} OPERATIONS
        put(k, v) = PRE k : 1..1000 & v : 0..9 THEN cells(k) := v END;
        wipe(row) = PRE row : 0..9 THEN cells := cells <+ ((row * 100 + 1..row * 100 + 100) * {0}) END END",
    );
    assert_eq!(generated.suite.count(Unknown), 0);
    assert_eq!(generated.suite.omissions, [""; 0]);
}

#[test]
fn text_is_passed_as_long_as_there_is_room_for() {
    let instance = crate::from_text(
        r#"MACHINE M VARIABLES label INVARIANT label : STRING INITIALISATION label := ""
        OPERATIONS show(text) = PRE text : STRING & text /= "" THEN label := text END END"#,
    );
    let symbols = [instance.model.variables[0], instance.model.operations[0].parameters[0]];
    let instance = instance.with_max_sizes(symbols.map(|it| (it, 8)).into());
    let generated = Generated::new(instance, &hil_suite::SuiteOptions::default());
    assert!(generated.tests("show", Valid).concat().contains(&r#"show("abcdefgh")"#.to_owned()));
}
