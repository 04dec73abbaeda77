//! A kitchen timer of any length, as a model and as a controller in C.

use crate::command::Folder;

/// It rings after so many `ticks`, and hides how many are left.
pub fn model(ticks: u32) -> String {
    format!(
        "MACHINE m VARIABLES left, ringing
        INVARIANT left : 0..{ticks} & ringing : BOOL INITIALISATION left, ringing := 0, FALSE
        OPERATIONS
            start = left, ringing := {ticks}, FALSE;
            tick = IF left > 0 THEN left := left - 1 || ringing := bool(left = 1) END
        END"
    )
}

/// The model and its controller, in which `fault` runs at the end of each tick that counts.
pub fn folder(ticks: u32, fault: &str) -> Folder {
    let glue = format!(
        "const hil_binding_t glue_binding = {{.model = &glue_model, .can_refuse = true}};
        static long passed;
        static bool running, ringing;
        void glue_reset(void) {{ running = ringing = false; }}
        void glue_safe_state(void) {{}}
        void glue_observe(glue_state_t *state) {{ state->ringing = ringing; }}
        bool glue_start(void) {{ passed = 0; running = true; ringing = false; return true; }}
        bool glue_tick(void) {{
            if (!running) return true;
            ringing = ++passed == {ticks};
            running = !ringing;
            {fault}
            return true;
        }}"
    );
    Folder::with_controller(&model(ticks), "hidden = ['left']", &glue)
}
