//! The delays of a statechart.

use super::Bench;

/// A stair light goes off 2 s after the last press, unless it is held on.
const STAIRS: &str = r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" name="m">
  <state id="off"><transition event="press" target="on"/></state>
  <state id="on">
    <onentry><send id="timer" event="expire" delay="2s"/></onentry>
    <onexit><cancel sendid="timer"/></onexit>
    <transition event="press" target="on"/>
    <transition event="hold" target="held"/>
    <transition event="expire" target="off"/>
  </state>
  <state id="held"><transition event="press" target="off"/></state>
</scxml>"#;

const GLUE: &str = "static int light;
static uint32_t last;
static void cycle(void) { if (light == 1 && hil_now_ms() - last >= 2000) light = 0; }
const hil_binding_t glue_binding = {.model = &glue_model, .cycle = cycle, .period_us = 10000};
void glue_reset(void) { light = 0; }
void glue_observe(glue_state_t *state) { state->state = light; }
bool glue_press(void) { last = hil_now_ms(); light = light != 2; return true; }
bool glue_hold(void) { if (light) light = 2; return true; }";

fn stairs(chart: &str) -> Bench {
    Bench::new(chart, "'expire_pending'", "delays = true\ntolerance_ms = 20", GLUE)
}

#[test]
fn a_delay_is_tested_for_its_length() {
    let bench = stairs(STAIRS);
    bench.passes(&[]);
    bench.fails(&[(">= 2000", ">= 1970")], "came 1970 ms after `press`, and must take 1980 ms");
    bench.fails(
        &[(">= 2000", ">= 2030")],
        "`expire` is due, and had not come 2020 ms after `press`",
    );
    bench.fails(&[("hil_now_ms() - last >= 2000", "hil_now_ms() >= last + 2000")], "to wrap in");
}

#[test]
fn a_timer_that_is_not_started_again_or_not_cancelled_fails() {
    let bench = stairs(STAIRS);
    bench.fails(&[("{ last = hil_now_ms();", "{ if (!light) last = hil_now_ms();")], "too early");
    bench.fails(&[("light == 1 &&", "light &&")], r#""expected":"held","observed":"off""#);
}

#[test]
fn a_delay_that_is_computed_is_refused() {
    let bench = stairs(&STAIRS.replace(r#"delay="2s""#, r#"delayexpr="1 + 1""#));
    bench.folder.hil("run m.scxml").exits(2).says("the length of this delay cannot be tested");
}
