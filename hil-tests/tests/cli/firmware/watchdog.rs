//! The boards' watchdogs keep to the host's deadline.

use super::{Project, check_fails, check_passes};

const RUN: &str = "run tank.mch --json --target microbit-qemu --operation is_low --level quick";

/// `is_low` of an empty tank takes 2.5 s, which is also longer than the silence that ends a session.
#[track_caller]
fn check_slow_step(project: &Project) {
    // Only its watchdog can bring the board back.
    project.edit("hil.toml", "\nqemu = ", "\nreset = ['true']\nboot_ms = 1000\nqemu = ");
    project.edit("hil.toml", "[models.tank]", "[models.tank]\ndeadline_ms = 20000");
    check_passes(project.hil(RUN), 1);
    project.edit("hil.toml", "deadline_ms = 20000", "deadline_ms = 600");
    check_fails(project.hil(&format!("{RUN} --shrink-time 0s")), &["hung", "watchdog"]);
}

#[test]
fn a_slow_step_in_c_passes_within_its_deadline_and_is_a_hang_beyond_it() {
    let project = Project::in_c("--example tank");
    project.edit(
        "ports/cortex-m/main.c",
        "void on_tick(void)",
        "uint32_t uptime_ms(void) { return now_ms; }\nvoid on_tick(void)",
    );
    let line = "    return tank->litres < LOW";
    let wait = r#"extern uint32_t uptime_ms(void);
        for (uint32_t start = uptime_ms(); tank->litres == 0 && uptime_ms() - start < 2500;) __asm__("wfi");"#;
    project.edit("src/tank.c", line, &format!("{wait}\n{line}"));
    check_slow_step(&project);
}

#[test]
fn a_slow_step_in_rust_passes_within_its_deadline_and_is_a_hang_beyond_it() {
    let project = Project::in_rust("--example tank");
    let wait = r#"#[unsafe(no_mangle)]
        fn dawdle() {
            let start = CLOCK.now_ms();
            while CLOCK.now_ms() - start < 2500 { cortex_m::asm::wfi() }
        }
        #[interrupt]"#;
    project.edit("boards/microbit/src/lib.rs", "#[interrupt]", wait);
    let line = "pub fn is_low(&self) -> bool {";
    let call = r#"unsafe extern "Rust" { safe fn dawdle(); } if self.litres == 0 { dawdle() }"#;
    project.edit("controllers/src/tank.rs", line, &format!("{line} {call}"));
    check_slow_step(&project);
}
