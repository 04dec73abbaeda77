//! Calls that must not reach a target.

use super::*;
use crate::authoring::animate;

const PRESS: &str = r#"MACHINE m
VARIABLES guard, ram
INVARIANT guard : BOOL & ram : 0..9 & /*@label "GUARD" */ (ram > 0 => guard = TRUE)
INITIALISATION guard, ram := TRUE, 0
OPERATIONS
    lower(depth) = PRE depth : 0..9 THEN IF guard = TRUE THEN ram := depth END END;
    lift_guard = IF ram > 0 THEN guard := FALSE END
END"#;

/// It follows the model, and leaves a file for each harm that it does.
const PRESS_GLUE: &str = r#"
const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true};
static bool guard; static int ram;
void glue_reset(void) { guard = true; ram = 0; }
void glue_safe_state(void) {}
void glue_observe(glue_state_t *state) { state->guard = guard; state->ram = ram; }
bool glue_lift_guard(void) { if (ram > 0) { guard = false; fclose(fopen("exposed", "w")); } return true; }
bool glue_lower(int32_t depth) {
    if (depth < 0 || depth > 9) { fclose(fopen("overdriven", "w")); return false; }
    if (guard) ram = depth;
    return true;
}"#;

fn exists(folder: &Folder, name: &str) -> bool {
    folder.path().join(name).exists()
}

fn exposing(folder: &Folder) {
    let calls = trace(&["lower 3", "lift_guard"]).replace("rate", "depth");
    folder.write("exposing.prob2trace", &calls);
}

#[test]
fn a_model_that_breaks_its_invariant_fails_with_the_trace() {
    let folder = Folder::with_controller(PRESS, REFUSE, PRESS_GLUE);
    exposing(&folder);
    for words in
        ["run m.mch", "rig", "report", "soak m.mch --steps 200", "replay m.mch exposing.prob2trace"]
    {
        let run =
            folder.hil(&format!("{words} --no-strict --matrix m.csv --junit j.xml --html r.html"));
        let run = run.exits(1).says("(GUARD) at ").says("lift_guard");
        assert!(last_line(&run.stdout).starts_with("FAILED"), "{}", run.stdout);
        let row = folder.read("m.csv").lines().nth(1).unwrap().to_owned();
        assert!(row.contains(",GUARD,fail,") && row.contains("lift_guard"), "{row}");
        assert!(
            is_red(&folder.read("j.xml")) && folder.read("r.html").contains("requirement fail")
        );
    }
}

#[test]
fn no_command_gives_an_unarmed_board_a_call_that_is_invalid_or_breaks_the_invariant() {
    let folder = Folder::with_controller(PRESS, REFUSE, PRESS_GLUE);
    exposing(&folder);
    let mut board = on_a_port(&folder);

    for words in ["run m.mch", "rig", "soak m.mch --steps 200", "replay m.mch exposing.prob2trace"]
    {
        folder.hil(words).exits(1).says("physical");
    }
    animate(&folder, "m.mch --target native", "lower(3); lift_guard")
        .exits(2)
        .says("break the invariant");
    folder
        .hil("export m.mch --format csv --out steps.csv")
        .exits(0)
        .says("only with `--allow-invalid`");
    assert!(!exists(&folder, "exposed") && !exists(&folder, "overdriven"));

    folder.hil("run m.mch --allow-invalid").exits(1);
    assert!(exists(&folder, "exposed") && exists(&folder, "overdriven"));
    board.kill().and_then(|()| board.wait()).unwrap();
}

#[test]
fn no_command_makes_a_waived_call() {
    let folder = Folder::with_controller(PRESS, REFUSE, PRESS_GLUE);
    let waive =
        "--clause 'depth : 0..9' --waive --rationale 'It bends the ram.' --author model-labelled";
    folder.hil(&format!("oracle set m.mch {waive}")).exits(0);
    folder.write("deep.prob2trace", &trace(&["lower 10"]).replace("rate", "depth"));
    let said = [
        animate(&folder, "m.mch --target native --allow-invalid", "invalid lower(10)").exits(2),
        folder.hil("replay m.mch deep.prob2trace --allow-invalid").exits(3),
        folder.hil("run m.mch --allow-invalid"),
        folder.hil("oracle show m.mch --clause 'depth : 0..9' --now"),
    ];
    said.into_iter().for_each(|it| drop(it.says("It bends the ram.")));
    assert!(!exists(&folder, "overdriven"));
}
