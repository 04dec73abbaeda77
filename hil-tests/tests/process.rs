//! Targets that are processes, and the commands of `hil.toml`.
//!
//! This program is also the processes that it tests: see `main`.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use hil_harness::{Arguments, Binding, Firmware, Harness, Interface, Observation, Reject};
use hil_link::{End, FirmwareSettings, Options, Target, TargetSettings};
use hil_tests::sim::{Counter, run_tests};
use libtest_mimic::Trial;

macro_rules! trials {
    ($($test:ident),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn main() -> ExitCode {
    let args: Vec<_> = env::args().skip(1).collect();
    match args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--be-controller", fault] => {
            let mut controller = Faulty(Counter::default(), fault);
            <Harness>::new(Firmware::default()).serve_stdio(&mut controller);
            ExitCode::SUCCESS
        }
        ["--be-host"] => {
            let build = words(&["sh", "-c", "sleep 600 & echo $! > pid.new; mv pid.new pid; wait"]);
            drop(Target::open(&process("none", Some(build)), Counter::options()));
            ExitCode::FAILURE
        }
        _ => {
            let trials = trials![
                a_sound_process_passes_and_its_prints_are_logs,
                a_panic_an_abort_and_an_exit_are_crashes_of_their_step,
                a_hang_is_pinned_on_its_step,
                a_process_killed_from_outside_is_not_blamed,
                what_cannot_be_built_or_started_says_why,
                nothing_outlives_a_host_that_is_killed,
            ];
            libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
        }
    }
}

/// A counter that goes wrong in the named way when 13 is added.
struct Faulty<'a>(Counter, &'a str);

impl Binding for Faulty<'_> {
    fn interface(&self) -> Interface {
        self.0.interface()
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.0.reset(out)
    }

    fn call(
        &mut self,
        op: u16,
        args: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject> {
        match (self.1, { args }.take::<i32>()?) {
            ("print", 13) => eprintln!("unlucky"),
            ("panic", 13) => panic!("unlucky"),
            ("abort", 13) => std::process::abort(),
            ("exit", 13) => std::process::exit(0),
            ("hang", 13) => thread::sleep(Duration::MAX),
            ("killed", 13) if fs::create_dir("killed-once").is_ok() => {
                Command::new("sh").args(["-c", "kill -KILL $PPID"]).status().unwrap();
            }
            _ => {}
        }
        self.0.call(op, args, out)
    }

    fn safe_state(&mut self) {
        fs::write("safe", "").unwrap();
    }
}

fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.to_owned()).collect()
}

fn process(fault: &str, build: Option<Vec<String>>) -> TargetSettings {
    let image = env::current_exe().unwrap();
    let firmware = FirmwareSettings { build, image, args: words(&["--be-controller", fault]) };
    let firmware = [("counter".to_owned(), firmware)].into();
    TargetSettings { process: true, firmware, ..TargetSettings::default() }
}

fn options(folder: &Path) -> Options {
    Options { base_dir: folder.into(), step_deadline: Duration::from_secs(2), ..Counter::options() }
}

/// Runs a test that adds 13 in its fourth step, between two that must pass.
fn verdict_with(fault: &str) -> (usize, End) {
    let folder = tempfile::tempdir().unwrap();
    let mut target = Target::open(&process(fault, None), options(folder.path())).unwrap();
    let tests = [Counter::test(1..8), Counter::test(11..18), Counter::test(1..8)];
    match &run_tests(&mut target, &tests).unwrap()[..] {
        [(8, End::Done), verdict, (8, End::Done)] => verdict.clone(),
        verdicts => panic!("{verdicts:?}"),
    }
}

fn a_sound_process_passes_and_its_prints_are_logs() {
    let folder = tempfile::tempdir().unwrap();
    let mut target = Target::open(&process("print", None), options(folder.path())).unwrap();
    assert!(!target.info().physical && !target.info().emulated);
    let steps = [Counter::test(1..8), Counter::test([13]), Counter::test(20..5000)].concat();
    let ran = target.run(&steps, &mut |_| {}).unwrap();
    assert_eq!((ran.passed, ran.end), (steps.len(), End::Done));
    let logs: Vec<_> = ran.logs.iter().map(|log| (log.step, log.text.as_str())).collect();
    assert!(matches!(logs[..], [(8 | 9, "unlucky")]), "{logs:?}");
    assert!(!folder.path().join("safe").exists());
    drop(target);
    assert!(folder.path().join("safe").exists());
}

fn a_panic_an_abort_and_an_exit_are_crashes_of_their_step() {
    for (fault, words) in [
        ("panic", &["exit status: 101", "tests/process.rs:", "\nunlucky"][..]),
        ("abort", &["SIGABRT"]),
        ("exit", &["exit status: 0"]),
    ] {
        let verdict = verdict_with(fault);
        let (3, End::Crashed(text)) = &verdict else { panic!("{verdict:?}") };
        assert!(words.iter().all(|word| text.contains(word)), "{text}");
    }
}

fn a_hang_is_pinned_on_its_step() {
    assert_eq!(verdict_with("hang"), (3, End::Hung));
}

fn a_process_killed_from_outside_is_not_blamed() {
    let verdict = verdict_with("killed");
    assert!(
        matches!(&verdict.1, End::Interrupted(text) if text.contains("SIGKILL")),
        "{verdict:?}"
    );
}

fn what_cannot_be_built_or_started_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let check = |settings: TargetSettings, words: &str| {
        let error = Target::open(&settings, options(folder.path())).err().unwrap();
        assert!(error.to_string().contains(words) && error.help().is_some(), "{error}");
    };
    let image = |image: &str, args: &[&str]| {
        let firmware = FirmwareSettings { build: None, image: image.into(), args: words(args) };
        TargetSettings { firmware: [("counter".into(), firmware)].into(), ..process("", None) }
    };
    let qemu = |command: &[&str]| TargetSettings {
        process: false,
        qemu: Some(words(command)),
        ..process("", None)
    };
    let failing = words(&["sh", "-c", "echo 'error: no such crate' >&2; exit 101"]);
    check(process("", Some(failing)), "failed with exit status: 101\n  | error: no such crate");
    check(process("", Some(words(&["./no-such-tool"]))), "cannot start `./no-such-tool`");
    check(TargetSettings { process: true, ..Default::default() }, "no firmware for the machine");
    check(image("door.elf", &[]), "door.elf: No such file");
    check(
        image("/bin/sh", &["-c", "echo no config; exit 2"]),
        "before the handshake\n  | no config",
    );
    check(qemu(&["sh", "-c", "echo bad machine; exit 1", "{image}"]), "status: 1\n  | bad machine");
}

fn nothing_outlives_a_host_that_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let mut host = Command::new(env::current_exe().unwrap());
    let mut host = host.arg("--be-host").current_dir(folder.path()).spawn().unwrap();
    let pid_file = folder.path().join("pid");
    eventually(|| pid_file.exists());
    let grandchild = fs::read_to_string(pid_file).unwrap();
    let is_running = || {
        let stat = fs::read_to_string(format!("/proc/{}/stat", grandchild.trim()));
        stat.is_ok_and(|stat| !stat.contains(") Z "))
    };
    assert!(is_running());
    host.kill().unwrap();
    host.wait().unwrap();
    eventually(|| !is_running());
}

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(20), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}
