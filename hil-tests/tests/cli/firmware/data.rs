//! Sequences, arrays, text and floats in C, and how their values are shown.

use hil_tests::boards::repository;
use hil_tests::command::Folder;

use super::{Project, check_fails, check_passes};

fn source(name: &str) -> String {
    std::fs::read_to_string(repository().join("host/targets/bind/tests/data").join(name)).unwrap()
}

/// A project for `data.mch`, with its suite in `tests/`.
fn project() -> Project {
    let project = Project::empty();
    for name in ["data.mch", "hil.toml"] {
        project.write(&format!("model/{name}"), &source(name));
    }
    let project = project.init_c("--model model/data.mch");
    project.write("src/glue.c", &source("glue.c"));
    project.hil("gen data.mch --level quick --out tests").exits(0);
    project
}

#[test]
fn every_kind_of_data_crosses_to_c_and_back_and_nothing_is_narrowed_into_a_pass() {
    let (project, run) = (project(), "run data.mch --suite tests/suite.json --json --no-strict");
    for target in ["native", "microbit-qemu"] {
        check_passes(project.hil(&format!("{run} --target {target}")), 20);
    }
    for (fault, words) in [
        ("HIL_PUT(state->table, 7, 511);", "`table` holds 511, which is outside"),
        ("HIL_PUT(state->levels, GLUE_LEFT, 65534);", "`levels` holds 65534, which is outside"),
        ("HIL_APPEND(state->offsets, -256);", "`offsets` holds -256, which is outside"),
        ("HIL_COPY(state->frame, table, 0x100000000);", "`frame` has more elements"),
        ("for (int at = 0; at < 9; at++) state->label[at] = 'a';", "`label` has more elements"),
        ("state->label[0] = (char)0xff;", "`label` holds bytes that are not text"),
        ("state->heat = 0.13f;", "`heat` holds 0.13, which is more than 0.12 from 0"),
        ("state->heat = __builtin_nanf(\"\");", "`heat` holds a float that is infinite"),
        ("state->cells.items[0] = 0.0021;", "`cells` holds 0.0021, which is more than 0.002"),
    ] {
        project.write("src/glue.c", &source("glue.c").replace("/* FAULT */", fault));
        check_fails(project.hil(&format!("{run} --operation read")), &[words]);
    }
}

const BUFFER: &str = "MACHINE m VARIABLES held INVARIANT held : seq(0..255) & size(held) <= 12
    INITIALISATION held := []
    OPERATIONS
        fill = held := [16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 200];
        dial(digits) = PRE digits : seq(0..9) & size(digits) <= 3 THEN skip END;
        send(bytes) = PRE bytes : seq(0..255) & size(bytes) <= 3 THEN held := bytes END
    END";

const BUFFER_GLUE: &str = "
const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true};
static glue_held_t held;
void glue_reset(void) { held.length = 0; }
void glue_safe_state(void) {}
void glue_observe(glue_state_t *state) { state->held = held; }
bool glue_fill(void) {
    held.length = 0;
    for (int byte = 16; byte < 27; byte++) HIL_APPEND(held, byte == WRONG ? 0 : byte);
    HIL_APPEND(held, 200);
    return true;
}
bool glue_dial(const glue_digits_t *digits) {
    for (uint32_t at = 0; at < digits->length; at++) if (digits->items[at] > DIGIT) return false;
    return digits->length <= 3;
}
bool glue_send(const glue_digits_t *bytes) {
    if (bytes->length > LONGEST) return false;
    HIL_COPY(held, bytes->items, bytes->length);
    return true;
}";

fn buffer(fault: &str) -> Folder {
    let folder = Folder::with_machine(BUFFER, crate::REFUSE);
    let flags = ["-w", "-DWRONG=0", "-DDIGIT=9", "-DLONGEST=3", fault];
    folder.compile("m.mch", BUFFER_GLUE, &flags);
    folder
}

#[test]
fn a_sequence_that_is_too_long_or_has_an_item_out_of_range_is_sent_and_nothing_is_left_open() {
    check_passes(buffer("-DNONE").hil("run m.mch --json"), 8);
    check_fails(buffer("-DLONGEST=4").hil("run m.mch --json"), &["send([0x", "must be refused"]);
    check_fails(buffer("-DDIGIT=255").hil("run m.mch --json"), &["dial([", "must be refused"]);
}

#[test]
fn the_first_difference_is_marked() {
    let folder = buffer("-DWRONG=21");
    let run = folder.hil("run m.mch --operation fill --html report.html").exits(1);
    run.says("held, first at 6:")
        .says("expected […, 0x11, 0x12, 0x13, 0x14, >0x15<, 0x16, 0x17, 0x18, 0x19, …] of size 12")
        .says("observed […, 0x11, 0x12, 0x13, 0x14, >0x00<, 0x16, 0x17, 0x18, 0x19, …] of size 12");
    assert!(folder.read("report.html").contains("0x14, &gt;0x00&lt;, 0x16"));
}

#[test]
fn a_suite_has_sequences_in_brackets_and_still_opens_with_them_as_pairs() {
    let folder = buffer("-DNONE");
    folder.hil("gen m.mch --out .").exits(0);
    let bytes = (16..27).chain([200]);
    let shown = bytes.clone().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", ");
    let pairs = (1..).zip(bytes).map(|(at, byte)| format!("({at} |-> {byte})")).collect::<Vec<_>>();
    folder.edit("suite.json", &format!("[{shown}]"), &format!("{{{}}}", pairs.join(", ")));
    folder.edit("suite.json", r#""held": "[]""#, r#""held": "{}""#);
    check_passes(folder.hil("run m.mch --suite suite.json --json"), 8);
}

#[test]
fn a_float_that_cannot_be_bound_is_an_error() {
    for (float, words) in [
        ("hel = { scale = 1 }", "did you mean `held`?"),
        ("held = { scale = 0 }", "its `scale` is out of range"),
        ("held = { scale = nan }", "its `scale` is out of range"),
        ("held = { scale = 1, tolerance = -1 }", "its `tolerance` is out of range"),
    ] {
        let folder = Folder::with_machine(BUFFER, &format!("binding.floats.{float}"));
        folder.hil("bind m.mch").exits(2).says(words);
    }
}
