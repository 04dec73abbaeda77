//! A reset that cannot reach all of the controller's state, and faults that only look like that.

use hil_tests::command::Folder;

const NOTE: &str = "each test starts from a restart, as the reset leaves state behind";

/// The lamp changes at every third press.
const DIVIDER: &str = "MACHINE m VARIABLES lamp, presses INVARIANT lamp : BOOL & presses : 0..2
INITIALISATION lamp, presses := FALSE, 0
OPERATIONS press = IF presses = 2 THEN lamp, presses := bool(lamp = FALSE), 0 ELSE presses := presses + 1 END END";

/// `press` is the body of the operation, and the reset clears `presses`.
fn divider(press: &str) -> Folder {
    let glue = format!(
        "static bool lamp;
        static int presses;
        const hil_binding_t glue_binding = {{.model = &glue_model}};
        void glue_safe_state(void) {{}}
        void glue_reset(void) {{ lamp = presses = 0; }}
        void glue_observe(glue_state_t *state) {{ state->lamp = lamp; }}
        bool glue_press(void) {{ {press} return true; }}"
    );
    Folder::with_controller(DIVIDER, "hidden = ['presses']\nchain = false", &glue)
}

const STATIC: &str = "static int own; if (++own % 3 == 0) lamp = !lamp;";
const SOUND: &str = "if (++presses % 3 == 0) lamp = !lamp;";

#[test]
fn a_static_that_the_reset_cannot_reach_passes_with_restarts() {
    let folder = divider(STATIC);
    folder.hil("run m.mch").exits(0).says(NOTE).says("`press` failed after other tests");
    folder.hil("run m.mch --json").exits(0).says(NOTE);
    folder.hil("soak m.mch --steps 400 --walk-steps 20").exits(0).says(NOTE);
}

#[test]
fn restarts_can_be_demanded_or_forbidden() {
    let folder = divider(STATIC);
    folder.edit("hil.toml", "process = true", "process = true\nrestart = 'always'");
    assert!(!folder.hil("run m.mch").exits(0).stdout.contains(NOTE));
    folder.edit("hil.toml", "always", "never");
    folder.hil("run m.mch").exits(1);
}

#[test]
fn a_fault_that_needs_many_calls_is_not_laid_on_the_reset() {
    let folder = divider(&format!("{SOUND} static int calls; if (++calls == 9) lamp = !lamp;"));
    assert!(!folder.hil("run m.mch").exits(1).stdout.contains(NOTE));
}

#[test]
fn a_fault_that_comes_once_stands_with_or_without_a_static() {
    let once = r#"static int calls;
        if (++calls == 4 && access("struck", F_OK)) { fclose(fopen("struck", "w")); lamp = !lamp; }"#;
    for press in [SOUND, STATIC] {
        divider(&format!("{press} {once}")).hil("run m.mch").exits(1);
    }
}

#[test]
fn a_wrong_controller_fails_from_a_restart_too() {
    divider(&STATIC.replace('3', "4")).hil("run m.mch").exits(1);
}
