//! A pass means that everything passed, and every output says the same.

mod agreement;
mod arming;
mod library;
mod open;
mod signals;
mod stale;

use std::process::{Child, Command, Stdio};

use hil_tests::command::Folder;

use crate::REFUSE;
use crate::rig::eventually;

const PUMP: &str = r#"MACHINE m
VARIABLES flow
INVARIANT /*@label "FLOW" */ flow : 0..50
INITIALISATION flow := 0
OPERATIONS
    pump(rate) = PRE rate : 0..50 THEN flow := rate END;
    halt = flow := 0
END"#;

/// Each of its faults is switched on by a file of that name. It notes in `outputs` whether it
/// has last been driven or made safe.
const GLUE: &str = r#"
#include <signal.h>
#include <time.h>
const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true};
static int flow, calls;
static bool has(const char *fault) { return access(fault, F_OK) == 0; }
static void note(const char *name, const char *text) { FILE *f = fopen(name, "w"); fputs(text, f); fclose(f); }
static void wait_ms(long ms) { nanosleep(&(struct timespec){.tv_nsec = ms * 1000000}, NULL); }
__attribute__((constructor)) static void start(void) { if (has("gone")) _exit(1); }
__attribute__((destructor)) static void end(void) { if (has("ends-badly")) { puts("a lock is still held"); _exit(7); } }
void glue_reset(void) { flow = 0; }
void glue_safe_state(void) { if (has("unsafe")) abort(); note("outputs", "safe"); }
void glue_observe(glue_state_t *state) { state->flow = flow; }
bool glue_halt(void) { flow = 0; return true; }
bool glue_pump(int32_t rate) {
    if (has("slow")) { note("outputs", "driven"); wait_ms(2); }
    if (++calls == 3 && has("interrupts") && unlink("interrupts") == 0) { kill(getppid(), SIGTERM); wait_ms(400); }
    if (calls == 3 && has("unplugged")) { note("gone", ""); raise(SIGKILL); }
    if (rate < 0 || rate > 50) return false;
    flow = rate > 0 && has("wrong") ? rate - 1 : rate;
    return true;
}"#;

pub fn pump(settings: &str) -> Folder {
    Folder::with_controller(PUMP, settings, GLUE)
}

/// Puts the controller behind a pseudo-terminal, which makes it a physical target.
pub fn on_a_port(folder: &Folder) -> Child {
    let mut socat = Command::new("socat");
    socat.args(["pty,raw,echo=0,link=port,ignoreeof", "exec:./fw"]).stderr(Stdio::null());
    let board =
        socat.current_dir(folder.path()).spawn().expect("scripts/setup-tests installs socat");
    eventually(|| folder.path().join("port").exists().then_some(()));
    folder.edit("hil.toml", "process = true\nfirmware.m.image = 'fw'", "port = 'port'");
    board
}

/// The calls are written as `pump 3`.
fn trace(calls: &[&str]) -> String {
    let transition = |call: &&str| match call.split_once(' ') {
        Some((name, rate)) => serde_json::json!({ "name": name, "params": { "rate": rate } }),
        None => serde_json::json!({ "name": call }),
    };
    serde_json::json!({ "transitionList": Vec::from_iter(calls.iter().map(transition)) })
        .to_string()
}

fn last_line(text: &str) -> &str {
    text.lines().last().unwrap_or_default()
}

fn html_headline(page: &str) -> &str {
    page.split("h1>").nth(1).unwrap().trim_end_matches("</")
}

fn is_red(junit: &str) -> bool {
    let report = quick_junit::Report::deserialize_from_str(junit).unwrap();
    report.failures + report.errors > 0
}
