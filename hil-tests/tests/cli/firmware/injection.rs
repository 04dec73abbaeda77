//! A binding that can inject a state runs the classes that no calls reach.

use super::{Project, check_fails, check_passes};
use crate::tests;

/// Nothing leads to `upset`, but the controller must recover from it.
const MODEL: &str = "MACHINE latch SETS MODE = {off, on, upset}
    VARIABLES mode, turns INVARIANT mode : MODE & turns : BOOL INITIALISATION mode, turns := off, FALSE
    OPERATIONS toggle = IF mode = off THEN mode := on ELSIF mode = on THEN mode, turns := off, TRUE ELSE mode := off END END";

const GLUE: &str = r#"
#define HIL_GLUE_IMPLEMENTATION
#include "binding.h"
const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true};
static glue_state_t now;
void glue_reset(void) { now = (glue_state_t){.mode = GLUE_OFF}; }
void glue_safe_state(void) {}
void glue_observe(glue_state_t *state) { *state = now; }
bool glue_toggle(void) {
    now.turns |= now.mode == GLUE_ON;
    now.mode = now.mode == GLUE_OFF ? GLUE_ON : GLUE_OFF;
    return true;
}
bool glue_inject(glue_mode_t mode, bool turns) { now = (glue_state_t){mode, turns}; return true; }
"#;

fn project() -> Project {
    let project = Project::empty();
    project.write("latch.mch", MODEL);
    let project = project.init_c("--model latch.mch");
    project.write("src/glue.c", GLUE);
    project.set("[models.latch.binding]\ninject = true");
    project.hil("bind latch.mch --lang c --out src").exits(0);
    project
}

#[test]
fn unreachable_classes_are_run_and_marked_only_with_injection() {
    let project = project();
    check_passes(project.hil("run latch.mch --json --target microbit-qemu"), 4);
    project.hil("gen latch.mch --out suite").exits(0);
    assert!(project.read("suite/suite.json").contains(r#""injected": true"#));
    let run = project.hil("run latch.mch --suite suite/suite.json --json").exits(0).json();
    assert!(tests(&run, "pass").iter().any(|test| test["injected"]["mode"] == "upset"));

    project.edit(
        "src/glue.c",
        "? GLUE_ON : GLUE_OFF",
        "? GLUE_ON : now.mode == GLUE_ON ? GLUE_OFF : now.mode",
    );
    check_fails(project.hil("run latch.mch --json"), &["injected", "upset"]);
    project.hil("run latch.mch").exits(1).says("(valid, injected)").says("inject mode = upset");

    project.edit("hil.toml", "inject = true", "");
    project.hil("run latch.mch").exits(3).says("interface");
    project.hil("bind latch.mch --lang c --out src").exits(0);
    let run = project.hil("run latch.mch --json").exits(0);
    assert!(!run.stdout.contains("injected"));
    project
        .hil("run latch.mch --suite suite/suite.json")
        .exits(2)
        .says("`binding.inject` is not set");
}

#[test]
fn an_injection_that_goes_wrong_is_not_the_controllers_failure() {
    let project = project();
    project.edit("src/glue.c", "{mode, turns}; return true;", "{mode, turns}; return false;");
    project.hil("run latch.mch --strict").exits(1).says("cannot hold the state").says(" 0 fail");
    project.edit("src/glue.c", "{mode, turns}; return false;", "{mode, !turns}; return true;");
    project.hil("run latch.mch").exits(3).says("left another state than it was given");
}
