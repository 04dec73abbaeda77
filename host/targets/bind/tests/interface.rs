//! What the hash covers, what cannot be bound, and the bytes on the wire.

mod common;

use common::from_text;
use hil_bind::{Answer, Interface, Observation};
use hil_model::Value;

const MACHINE: &str = "MACHINE m SETS MODE = {on, off}; ID
    VARIABLES n, mode, seen INVARIANT n : 0..100 & mode : MODE & seen <: 1..3
    INITIALISATION n, mode, seen := 0, on, {}
    OPERATIONS
        r <-- set(a, b) = PRE a : BOOL & b : BOOL THEN r := n END;
        greet(id) = PRE id : ID THEN n := 1 END
    END";
const SET: usize = 0;
const GREET: usize = 1;

fn interface(text: &str) -> Interface {
    Interface::new(&from_text(text), &[]).unwrap()
}

fn edited(from: &str, to: &str) -> String {
    assert!(MACHINE.contains(from), "{from}");
    MACHINE.replace(from, to)
}

#[test]
fn the_hash_is_pinned_since_flashed_boards_carry_it() {
    assert_eq!(interface(MACHINE).hash(), 0x4796_392e_2966_aabd);
}

#[test]
fn the_hash_ignores_what_does_not_change_the_bytes() {
    for (from, to) in [
        ("0..100", "-5..7"),
        ("1..3", "1..9"),
        ("n := 1", "n := 2"),
        ("{on, off}", "{off, on}"),
        ("VARIABLES n, mode, seen", "VARIABLES seen, n, mode"),
        ("MACHINE m", "MACHINE other"),
        ("; ID", "; ID DEFINITIONS scope_ID == 5"),
    ] {
        assert_eq!(interface(&edited(from, to)).hash(), interface(MACHINE).hash(), "{to}");
    }
}

#[test]
fn the_hash_sees_every_name_and_wire_type() {
    let original = interface(MACHINE).hash();
    for (from, to) in [
        ("0..100", "0..4294967296"),
        ("{on, off}", "{on, off, idle}"),
        ("off", "idle"),
        ("seen", "heard"),
        ("greet", "meet"),
        ("set(a, b)", "set(b, a)"),
        ("r := n", "r := a"),
        ("id : ID", "id : MODE"),
    ] {
        assert_ne!(interface(&edited(from, to)).hash(), original, "{to}");
    }
    assert_ne!(Interface::new(&from_text(MACHINE), &["n".into()]).unwrap().hash(), original);
}

#[test]
fn variables_operations_and_elements_are_numbered_by_name() {
    let instance = from_text(MACHINE);
    let interface = Interface::new(&instance, &[]).unwrap();
    assert_eq!(interface.observable(), [1, 0, 2]);
    let call = interface.encode_call(SET, &[Value::Bool(true), Value::Bool(false)]);
    assert_eq!(call, Ok((1, vec![1, 0])));

    let on = instance.domain(instance.model.variables[1]).simplest();
    let observation = Observation {
        state: vec![on, Value::int(100_i64), Value::set([3_i64, 1].map(Value::int))],
        answer: Answer::Results(vec![Value::int(-1_i64)]),
    };
    let bytes = [1, 0xc8, 0x01, 2, 2, 6, 0, 1];
    assert_eq!(interface.encode_observation(Some(SET), &observation).unwrap(), bytes);
    assert_eq!(interface.decode_observation(Some(SET), &bytes), Ok(observation));
}

#[test]
fn a_value_too_wide_for_the_binding_is_never_wrapped() {
    let interface = interface(&edited("id : ID", "id : NAT"));
    assert!(interface.encode_call(GREET, &[Value::int(-1_i64)]).is_ok());
    let error = interface.encode_call(GREET, &[Value::int(1_i64 << 31)]).unwrap_err();
    assert_eq!(error.to_string(), "the binding's type for `id` cannot hold its value");
}

#[test]
fn a_set_has_room_for_one_element_too_many() {
    let interface = interface(&edited("id : ID", "id <: 1..3"));
    let call = |last: i64| interface.encode_call(GREET, &[Value::set((1..=last).map(Value::int))]);
    assert!(call(4).is_ok());
    assert!(call(5).is_err());
}

#[test]
fn a_malformed_observation_names_its_culprit() {
    let check = |bytes: &[u8], message: &str, blames_controller| {
        let error = interface(MACHINE).decode_observation(Some(GREET), bytes).unwrap_err();
        assert!(error.to_string().starts_with(message), "{error}");
        assert_eq!(error.blames_controller(), blames_controller, "{error}");
    };
    check(&[2, 0, 0, 0], "`mode` holds 2, which is outside MODE", true);
    check(&[0, 0x80, 0x80, 0x80, 0x80, 0x10, 0, 0], "`n` holds 2147483648", true);
    check(&[0, 0, 5, 2, 4, 6, 8, 10, 0], "`seen` has more elements", true);
    check(&[0, 0, 0xff, 0xff, 0xff, 0xff, 0x0f, 4, 0], "`seen` has more elements", true);
    check(&[0, 0, 0xff, 0xff, 0xff, 0xff, 0x0f, 2, 0], "`seen` has outgrown the 2", false);
    check(&[0, 0, 2, 4, 2, 0], "`seen` is not written canonically", false);
    check(&[0, 0, 2, 2, 2, 0], "`seen` is not written canonically", false);
    check(&[0, 0x80, 0, 0, 0], "`n` is not written canonically", false);
    check(&[0], "`n` is cut short", false);
    check(&[0, 0, 0, 2], "the observation is cut short or garbled", false);
    check(&[0, 0, 0, 0, 0], "the observation goes on past its end", false);
}

/// Each problem as "message / help".
fn problems(text: &str, hidden: &[&str]) -> Vec<String> {
    let hidden: Vec<_> = hidden.iter().map(|&name| name.to_owned()).collect();
    let problems = Interface::new(&from_text(text), &hidden).err().unwrap_or_default();
    let line = |it: hil_model::Diagnostic| format!("{} / {}", it.message, it.help.unwrap());
    problems.into_iter().map(line).collect()
}

#[test]
fn what_firmware_cannot_hold_is_named_and_can_be_hidden() {
    let text = edited("1..3", "NATURAL").replace("id : ID", "id : STRING");
    let string = "firmware cannot hold `id`: nothing limits the length of a STRING in it / \
                  give its most bytes as `max_sizes.id` in hil.toml";
    let set = "firmware cannot hold `seen`: nothing limits the size of a set in it / \
               state a bound, such as `card(seen) <= 8`, or list it under `hidden` in hil.toml";
    assert_eq!(problems(&text, &[]), [set, string]);
    assert_eq!(problems(&text, &["seen"]), [string]);
}

#[test]
fn a_state_larger_than_a_frame_is_refused() {
    for set in ["1..4000", "INT", "POW(1..60)"] {
        let problems = problems(&edited("1..3", set), &[]);
        assert!(problems[0].contains("the largest part is `seen`"), "{problems:?}");
    }
}

#[test]
fn hiding_a_variable_that_does_not_exist_is_an_error() {
    let expected = "cannot hide `sean`: m has no such variable / did you mean `seen`?";
    assert_eq!(problems(MACHINE, &["sean"]), [expected]);
}
