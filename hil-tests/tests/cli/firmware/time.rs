//! Time, events and restarts in an engineer's own project: in Rust, and on an emulated board.

use super::{Project, check_fails, check_passes};

/// It rings 50 ms after it was last wound, and says for which time.
const MODEL: &str = "MACHINE bell VARIABLES wound, age, rings
INVARIANT wound : BOOL & age : 0..5 & rings : 0..2
INITIALISATION wound, age, rings := FALSE, 0, 0
OPERATIONS
    wind = BEGIN wound, age := TRUE, 0 END;
    ring(turn) = SELECT age = 5 & turn = rings THEN wound, age, rings := FALSE, 0, (rings + 1) mod 3 END;
    tick = SELECT age < 5 THEN IF wound = TRUE THEN age := age + 1 END END
END";

const SETTINGS: &str = "[models.bell]
hidden = ['age', 'rings']
[models.bell.binding.timing]
time = { operation = 'tick', unit_ms = 10 }
tolerance_ms = 2
events = ['ring']
";

const RUST: &str = "pub use crate::bindings::bell::*;

#[derive(Default)]
pub struct Glue { now_ms: u32, wound_ms: Option<u32>, rings: u8, event: Option<OwnEvent> }

impl Controller for Glue {
    fn reset(&mut self, now_ms: u32) { *self = Glue { now_ms, ..Glue::default() } }
    fn safe_state(&mut self) {}
    fn observe(&mut self) -> State { State { wound: self.wound_ms.is_some() } }
    fn next_event(&mut self) -> Option<OwnEvent> { self.event.take() }
    fn wind(&mut self) -> Result<(), Refused> { self.wound_ms = Some(self.now_ms); Ok(()) }
}

impl hil_harness::ControlLoop for Glue {
    fn cycle(&mut self, now_ms: u32) {
        self.now_ms = now_ms;
        if self.wound_ms.take_if(|since| now_ms.wrapping_sub(*since) >= 50).is_some() {
            self.event = Some(OwnEvent::Ring { turn: self.rings.into() });
            self.rings = (self.rings + 1) % 3;
        }
    }
    fn clock(&mut self) -> hil_harness::Clock { hil_harness::Clock::Harness { period_us: 1000 } }
}";

/// The reset cannot reach `rings`.
const C: &str = r#"#define HIL_GLUE_IMPLEMENTATION
#include "binding.h"
static bool wound;
static uint32_t since;
static void cycle(void) {
    static int rings;
    if (!wound || hil_now_ms() - since < 50) return;
    wound = false;
    glue_report_ring(rings);
    rings = rings == 2 ? 0 : rings + 1;
}
const hil_binding_t glue_binding = {.model = &glue_model, .cycle = cycle, .period_us = 1000};
void glue_reset(void) { wound = false; }
void glue_safe_state(void) {}
void glue_observe(glue_state_t *state) { state->wound = wound; }
bool glue_wind(void) { wound = true; since = hil_now_ms(); return true; }
"#;

/// The flag for `hil init`, and the folder that it names.
fn bell() -> (String, Project) {
    let theirs = Project::empty();
    theirs.write("bell.mch", MODEL);
    theirs.write("hil.toml", SETTINGS);
    (format!("--model '{}/bell.mch'", theirs.path().display()), theirs)
}

#[test]
fn glue_in_rust_reports_events_and_is_told_where_its_clock_starts() {
    let (flag, _theirs) = bell();
    let project = Project::in_rust(&flag);
    project.hil("run bell.mch").exits(1).says("wind is refused");
    project.write("glue/src/bell.rs", RUST);
    check_passes(project.hil("run bell.mch --json"), 5);
    project.edit(
        "glue/src/bell.rs",
        "now_ms.wrapping_sub(*since) >= 50",
        "now_ms >= since.wrapping_add(50)",
    );
    project.hil("run bell.mch").exits(1).says("to wrap in 32 bits");
}

#[test]
fn an_emulated_board_keeps_time_and_is_restarted_for_a_static() {
    let (flag, _theirs) = bell();
    let project = Project::in_c(&flag);
    let run = "run bell.mch --json --target microbit-qemu --level quick";
    project.write("src/glue.c", C);
    check_passes(project.hil(run).says("each test starts from a restart"), 3);
    project.edit("src/glue.c", "< 50", "< 45");
    check_fails(project.hil(run), &["came 45 ms after `wind`, and must take 48 ms"]);
}
