//! A controller that crashes or hangs now and then never passes.

use hil_link::{Client, End, Image, LinkOptions, Step, TargetSettings, greet, open_link};
use hil_tests::command::{Finished, Folder};
use hil_tests::sim::{add, reset};
use serde_json::Value;

use crate::{REFUSE, tests};

const HEATER: &str = "MACHINE m
VARIABLES power
INVARIANT power : 0..9
INITIALISATION power := 0
OPERATIONS heat(level) = PRE level : 0..9 THEN power := level END
END";

/// A sound heater but for `fault`, which runs in each call. `strike()` leaves the file `struck`,
/// and is true if there was none.
fn heater(fault: &str, flags: &[&str]) -> Folder {
    let glue = format!(
        r#"const hil_binding_t glue_binding = {{.model = &glue_model, .can_refuse = true}};
        #include <signal.h>
        static int power;
        static bool strike(void) {{ return fopen("struck", "wx") != NULL; }}
        void glue_reset(void) {{ power = 0; }}
        void glue_safe_state(void) {{ power = 0; }}
        void glue_observe(glue_state_t *state) {{ state->power = power; }}
        bool glue_heat(int32_t level) {{
            {fault}
            if (level < 0 || level > 9) return false;
            power = level;
            return true;
        }}"#
    );
    let folder = Folder::with_machine(HEATER, REFUSE);
    folder.compile("m.mch", &glue, flags);
    folder
}

/// The one test that failed, which must be flaky and be that of the call that struck.
#[track_caller]
fn flaky_test(rig: Finished) -> Value {
    let json = rig.exits(1).json();
    let [test] = tests(&json["jobs"][0], "fail")[..] else { panic!("{json:#}") };
    assert!(test["flaky"] == true && test.to_string().contains("heat(9)"), "{test:#}");
    test.clone()
}

#[test]
fn one_crash_fails_its_test_as_flaky_with_the_signal() {
    let folder = heater("if (level == 9 && strike()) raise(SIGSEGV);", &[]);
    assert!(flaky_test(folder.hil("rig --json")).to_string().contains("SIGSEGV"));
}

#[test]
fn one_hang_or_one_late_answer_fails_its_test_as_flaky() {
    for delay in ["for (;;) {}", "sleep(3);"] {
        let folder = heater(&format!("if (level == 9 && strike()) {delay}"), &[]);
        assert!(flaky_test(folder.hil("rig --json")).to_string().contains("hung"));
    }
}

#[test]
fn a_process_killed_from_outside_is_run_again() {
    let kill = r#"if (level == 9 && strike() && system("kill -KILL $PPID")) return false;"#;
    let folder = heater(kill, &[]);
    assert_eq!(folder.hil("rig --json").exits(0).json()["failed"], 0);
    assert!(folder.path().join("struck").exists());
}

#[test]
fn undefined_behaviour_fails_its_step_with_the_report() {
    let overflow = "volatile int joules = INT32_MAX - 8; if (level == 9) joules += level;";
    let run = heater(overflow, &["-fsanitize=undefined"]).hil("run m.mch").exits(1);
    run.says("heat(9)").says("runtime error: signed integer overflow");
}

#[test]
fn a_memory_error_is_named_by_the_head_of_its_report() {
    let overrun =
        "volatile char *table = malloc(9); if (level == 9) table[level] = 1; free((char *)table);";
    let run = heater(overrun, &["-fsanitize=address"]).hil("run m.mch --json").exits(1).json();
    let message = tests(&run, "fail")[0]["message"].to_string();
    assert!(message.contains("AddressSanitizer: heap-buffer-overflow"), "{message}");
}

#[test]
fn a_leak_is_reported_on_closing() {
    let folder =
        heater("char *volatile note = malloc(40); note = 0;", &["-g", "-fsanitize=address"]);
    let settings: TargetSettings =
        toml::from_str("process = true\nfirmware.m.image = 'fw'").unwrap();
    let options = LinkOptions {
        base_dir: folder.path().into(),
        machine: "m".into(),
        ..LinkOptions::default()
    };
    let image = Image::build(&settings, &options).unwrap();
    let link = open_link(&settings, image.as_ref(), &options).unwrap();
    let interface_hash = greet(&settings, link, options.clone()).unwrap().interface_hash;
    let mut target = Client::open(&settings, LinkOptions { interface_hash, ..options }).unwrap();
    // The last pointer may linger on the stack, and so hide its block.
    for step in [Step { expect: None, ..reset() }, add(1, None), add(2, None)] {
        assert!(matches!(target.run(&[step], &mut drop).unwrap().end, End::Reported(_)));
    }
    let account = target.close().unwrap().unwrap();
    for words in ["exit status: 1", "LeakSanitizer: detected memory leaks", "in glue_heat"] {
        assert!(account.contains(words), "{account}");
    }
}

#[test]
fn a_safe_state_that_crashes_is_reported_with_the_signal() {
    let folder = heater("", &[]);
    let glue = folder
        .read("glue.c")
        .replace("glue_safe_state(void) {", "glue_safe_state(void) { abort();");
    folder.compile("m.mch", &glue[glue.find("const hil_binding_t").unwrap()..], &[]);
    folder.hil("run m.mch").exits(3).says("did not confirm its safe state").says("SIGABRT");
}

/// Runs the rig until `wanted` runs have crashed. Each run draws from a seed of its own.
fn check_runs_that_crash_in_one_call_of_50(wanted: usize) {
    let draw = r#"unsigned seed;
        FILE *file = fopen("seed", "r+");
        if (fscanf(file, "%u", &seed) != 1) return false;
        bool is_struck = rand_r(&seed) % 50 == 0;
        rewind(file);
        fprintf(file, "%10u", seed);
        fclose(file);
        if (is_struck) strike(), raise(SIGSEGV);"#;
    let folder = heater(draw, &[]);
    let (mut runs, mut crashed) = (0, 0);
    while crashed < wanted {
        runs += 1;
        assert!(runs < 100 * wanted, "the fault does not strike");
        folder.write("seed", &runs.to_string());
        let rig = folder.hil("rig --shrink-time 0s");
        if std::fs::remove_file(folder.path().join("struck")).is_ok() {
            rig.exits(1).says("SIGSEGV");
            crashed += 1;
        } else {
            rig.exits(0);
        }
    }
    println!("{crashed} of {runs} runs crashed and failed, and the others passed");
}

#[test]
fn with_a_crash_in_one_call_of_50_no_rig_run_that_crashed_passes() {
    check_runs_that_crash_in_one_call_of_50(5);
}

#[test]
#[ignore = "slow: scripts/test --full"]
fn with_a_crash_in_one_call_of_50_none_of_200_rig_runs_that_crashed_passes() {
    check_runs_that_crash_in_one_call_of_50(200);
}
