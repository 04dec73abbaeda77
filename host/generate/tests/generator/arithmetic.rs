//! Numbers that are kept in too few bits, and buffers with a wrong offset.

use hil_suite::SuiteOptions;

use crate::{generate, generate_hiding};

#[test]
fn a_stored_value_is_driven_past_each_width() {
    let model = "MACHINE M VARIABLES trips, offset INVARIANT trips : NATURAL & offset : -40000..100 INITIALISATION trips, offset := 0, 0
        OPERATIONS trip = trips := trips + 1; lower = IF offset >= -39000 THEN offset := offset - 1000 END END";
    let faults = [
        ("trips + 1", "(trips + 1) mod 65536"),
        ("offset - 1000", "(offset - 1000 + 98304) mod 65536 - 32768"),
    ];
    generate(model).catches_each(model, &faults);
}

#[test]
fn a_limit_is_passed_by_values_that_agree_with_it_in_the_low_bytes() {
    let model = "MACHINE M OPERATIONS r <-- is_magic(w) = PRE w : 0..16777215 THEN r := bool(w = 70000) END;
        r <-- is_short(n) = PRE n : 0..1000 THEN r := bool(n <= 8) END END";
    generate(model).catches_each(
        model,
        &[("w = 70000", "w mod 65536 = 70000 mod 65536"), ("n <= 8", "n mod 256 <= 8")],
    );
}

#[test]
fn a_sum_on_the_way_to_a_result_is_driven_past_each_width() {
    let model = "MACHINE M OPERATIONS r <-- fits(at, n) = PRE at : 0..60000 & n : 0..60000 THEN r := bool(at + n <= 100) END;
        r <-- share(a, b) = PRE a : 0..200 & b : 0..200 THEN r := min({10, a + b}) END END";
    generate(model).catches_each(
        model,
        &[("at + n <=", "(at + n) mod 65536 <="), ("a + b}", "(a + b) mod 256}")],
    );
}

#[test]
fn a_sequence_that_is_passed_holds_data_that_would_show_a_wrong_offset() {
    let model = "MACHINE M OPERATIONS r <-- body(f) = PRE f : seq(0..255) & size(f) = 6 THEN
        IF f(1) = 0 THEN r := f \\|/ 2 ELSE r := [] END END END";
    generate(model)
        .catches_each(model, &[("f \\|/ 2", "(f \\|/ 1) /|\\ 4"), ("f \\|/ 2", "rev(f \\|/ 2)")]);
}

#[test]
fn a_ring_buffer_wraps() {
    let queue = "MACHINE M VARIABLES q INVARIANT q : seq(0..255) & size(q) <= 10 INITIALISATION q := [] OPERATIONS
        put(b) = PRE b : 0..255 THEN IF size(q) < 10 THEN q := q <- b END END;
        b <-- take = IF q = [] THEN b := -1 ELSE b, q := first(q), tail(q) END END";
    let ring = "MACHINE M VARIABLES ring, head, n INVARIANT ring : 0..9 --> 0..255 & head : 0..9 & n : 0..10
        INITIALISATION ring, head, n := (0..9) * {0}, 0, 0 OPERATIONS
        put(b) = PRE b : 0..255 THEN IF n < 10 THEN ring((head + n) mod 10) := b || n := n + 1 END END;
        b <-- take = IF n = 0 THEN b := -1 ELSE b, head, n := ring(head), (head + 1) mod 10, n - 1 END END";
    let faults = [
        ("(head + n) mod 10", "min({9, head + n})"),
        ("(head + 1) mod 10", "(head + 1) mod 9"),
        ("n := n + 1 END", "n := n + 1 ELSE ring(head) := b END"),
    ];
    generate_hiding(&["q"], queue, SuiteOptions::default()).catches_each(ring, &faults);
}
