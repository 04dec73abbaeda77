//! Targets that are processes, and the commands of `hil.toml`.
//!
//! This program is also the processes that it tests: see `main`.

use std::path::Path;
use std::process::{Command, ExitCode};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use hil_harness::{Arguments, Binding, Firmware, Harness, Interface, Observation, Reject};
use hil_link::{Client, End, FirmwareSettings, LinkOptions, RigError, TargetSettings};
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
            shut_down(fault)
        }
        ["--be-host", "building", script] => {
            let build = words(&["sh", "-c", script]);
            drop(Client::open(&process("none", Some(build)), Counter::options()));
            ExitCode::FAILURE
        }
        ["--be-host", "testing", fault] => {
            let mut target = Client::open(&process(fault, None), options(Path::new("."))).unwrap();
            drop(target.run(&Counter::test([13]), &mut |_| {}));
            loop {
                thread::park();
            }
        }
        _ => {
            let trials = trials![
                a_sound_process_passes_and_its_prints_are_logs,
                a_panic_an_abort_and_an_exit_are_crashes_of_their_step,
                a_hang_is_pinned_on_its_step,
                a_process_killed_from_outside_is_not_blamed,
                what_cannot_be_built_or_started_says_why,
                a_crash_or_a_hang_that_happens_once_is_pinned_on_its_step,
                a_process_stopped_from_outside_is_not_blamed,
                a_crash_while_idle_fails_the_next_step_or_shows_on_closing,
                a_process_that_ends_badly_has_failed_however_slowly,
                a_safe_state_that_crashes_is_not_confirmed,
                a_safe_state_that_crashed_once_is_not_forgotten,
                nothing_outlives_a_host_that_is_killed,
                a_process_reaches_its_safe_state_after_its_host_is_killed,
                a_command_cleans_up_when_it_is_stopped_or_its_host_is_killed,
            ];
            libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials).exit_code()
        }
    }
}

fn shut_down(fault: &str) -> ExitCode {
    match fault {
        "complain slowly" => {
            thread::sleep(Duration::from_secs(3));
            eprintln!("4 buffers were never freed");
            return ExitCode::from(23);
        }
        "abort at exit" => std::process::abort(),
        "report at exit" => eprintln!("==1==ERROR: LeakSanitizer: detected memory leaks"),
        _ => {}
    }
    ExitCode::SUCCESS
}

/// Whether no process in this folder has asked before.
fn is_first_time() -> bool {
    fs::create_dir("struck").is_ok()
}

fn signal_self(signal: &str) {
    Command::new("sh").args(["-c", &format!("kill -{signal} $PPID")]).status().unwrap();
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
            ("abort once", 13) if is_first_time() => std::process::abort(),
            ("hang once", 13) if is_first_time() => thread::sleep(Duration::MAX),
            ("killed", 13) if is_first_time() => signal_self("KILL"),
            ("stopped", 13) if is_first_time() => signal_self("STOP"),
            ("abort later", 13) => drop(thread::spawn(|| {
                eventually(|| Path::new("now").exists());
                fs::write("pid", std::process::id().to_string()).unwrap();
                std::process::abort()
            })),
            ("dawdle", 13) => {
                fs::write("pid", std::process::id().to_string()).unwrap();
                eventually(|| Path::new("now").exists());
                thread::sleep(Duration::from_millis(300));
            }
            _ => {}
        }
        self.0.call(op, args, out)
    }

    fn safe_state(&mut self) {
        match self.1 {
            "unsafe" => panic!("the brake is stuck"),
            "unsafe once" if is_first_time() => panic!("the brake is stuck"),
            "dawdle" => println!("braking"),
            _ => {}
        }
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

fn options(folder: &Path) -> LinkOptions {
    LinkOptions {
        base_dir: folder.into(),
        step_deadline: Duration::from_secs(2),
        ..Counter::options()
    }
}

/// Runs a test that adds 13 in its fourth step, between two that must pass.
fn verdict_with(fault: &str) -> (usize, End) {
    let folder = tempfile::tempdir().unwrap();
    let mut target = Client::open(&process(fault, None), options(folder.path())).unwrap();
    let tests = [Counter::test(1..8), Counter::test(11..18), Counter::test(1..8)];
    match &run_tests(&mut target, &tests).unwrap()[..] {
        [(8, End::Done), verdict, (8, End::Done)] => verdict.clone(),
        verdicts => panic!("{verdicts:?}"),
    }
}

fn a_sound_process_passes_and_its_prints_are_logs() {
    let folder = tempfile::tempdir().unwrap();
    let mut target = Client::open(&process("print", None), options(folder.path())).unwrap();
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

fn a_crash_or_a_hang_that_happens_once_is_pinned_on_its_step() {
    let verdict = verdict_with("abort once");
    assert!(matches!(&verdict, (3, End::Crashed(text)) if text.contains("SIGABRT")), "{verdict:?}");
    assert_eq!(verdict_with("hang once"), (3, End::Hung));
}

fn a_process_stopped_from_outside_is_not_blamed() {
    let verdict = verdict_with("stopped");
    assert!(
        matches!(&verdict.1, End::Interrupted(text) if text.contains("stopped")),
        "{verdict:?}"
    );
}

/// A target that has added 13.
fn driven(fault: &str, folder: &Path) -> Client {
    let mut target = Client::open(&process(fault, None), options(folder)).unwrap();
    assert_eq!(target.run(&Counter::test([13]), &mut |_| {}).unwrap().end, End::Done);
    target
}

#[track_caller]
fn assert_says(text: impl ToString, words: &[&str]) {
    let text = text.to_string();
    assert!(words.iter().all(|word| text.contains(word)), "{text}");
}

fn a_crash_while_idle_fails_the_next_step_or_shows_on_closing() {
    let crashed_while_idle = |is_made_safe| {
        let folder = tempfile::tempdir().unwrap();
        let mut target = driven("abort later", folder.path());
        if is_made_safe {
            target.make_safe().unwrap();
        }
        fs::write(folder.path().join("now"), "").unwrap();
        let pid = await_pid(folder.path());
        eventually(|| !is_running(&pid));
        (target, folder)
    };
    let next_test = |target: &mut Client| target.run(&Counter::test([1]), &mut |_| {}).unwrap().end;

    let (mut target, _folder) = crashed_while_idle(false);
    let End::Crashed(account) = next_test(&mut target) else { panic!() };
    assert_says(account, &["SIGABRT", "no step was running"]);

    let (mut target, _folder) = crashed_while_idle(true);
    assert_eq!(next_test(&mut target), End::Done);
    assert_says(target.close().unwrap().unwrap(), &["SIGABRT"]);

    let (target, folder) = crashed_while_idle(false);
    assert_says(target.close().unwrap().unwrap(), &["SIGABRT"]);
    assert!(folder.path().join("safe").exists());
}

fn a_process_that_ends_badly_has_failed_however_slowly() {
    let folder = tempfile::tempdir().unwrap();
    let close = |fault| driven(fault, folder.path()).close().unwrap();
    assert_eq!(close("none"), None);
    assert_says(close("complain slowly").unwrap(), &["exit status: 23", "\n4 buffers were never"]);
    assert_says(close("abort at exit").unwrap(), &["SIGABRT"]);
    assert_says(close("report at exit").unwrap(), &["LeakSanitizer"]);
}

fn a_safe_state_that_crashes_is_not_confirmed() {
    let folder = tempfile::tempdir().unwrap();
    let mut target = driven("unsafe", folder.path());
    assert_says(target.make_safe().unwrap_err(), &["the brake is stuck"]);
    let error = target.close().unwrap_err();
    assert!(matches!(error, RigError::Unconfirmed { .. }));
    assert_says(error, &["exit status: 101", "the brake is stuck"]);
}

fn a_safe_state_that_crashed_once_is_not_forgotten() {
    let folder = tempfile::tempdir().unwrap();
    let mut target = driven("unsafe once", folder.path());
    target.make_safe().unwrap();
    assert!(folder.path().join("safe").exists());
    assert_says(target.close().unwrap().unwrap(), &["the brake is stuck"]);
}

fn what_cannot_be_built_or_started_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let check = |settings: TargetSettings, words: &str| {
        let error = Client::open(&settings, options(folder.path())).err().unwrap();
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

/// Starts a host in `folder`, and kills it once a process has left its id there.
fn kill_host(folder: &Path, task: [&str; 2]) -> String {
    let mut host = Command::new(env::current_exe().unwrap());
    let mut host = host.arg("--be-host").args(task).current_dir(folder).spawn().unwrap();
    let pid = await_pid(folder);
    assert!(is_running(&pid));
    host.kill().unwrap();
    host.wait().unwrap();
    pid
}

fn await_pid(folder: &Path) -> String {
    let read = || fs::read_to_string(folder.join("pid")).unwrap_or_default().trim().to_owned();
    eventually(|| !read().is_empty());
    read()
}

fn is_running(pid: &str) -> bool {
    fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn nothing_outlives_a_host_that_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let stubborn = "trap '' TERM; sleep 600 & echo $! > pid; wait";
    let grandchild = kill_host(folder.path(), ["building", stubborn]);
    eventually(|| !is_running(&grandchild));
}

fn a_process_reaches_its_safe_state_after_its_host_is_killed() {
    let folder = tempfile::tempdir().unwrap();
    let controller = kill_host(folder.path(), ["testing", "dawdle"]);
    fs::write(folder.path().join("now"), "").unwrap();
    eventually(|| !is_running(&controller));
    assert!(folder.path().join("safe").exists());
}

fn a_command_cleans_up_when_it_is_stopped_or_its_host_is_killed() {
    // The outer shell ends at once, and the inner one is still owed its time.
    let tidy =
        r#"sh -c 'trap "sleep 0.5; mkdir tidied; exit" TERM; echo $$ > pid; sleep 600 & wait'; :"#;
    let folder = tempfile::tempdir().unwrap();
    let command = kill_host(folder.path(), ["building", tidy]);
    eventually(|| !is_running(&command));
    assert!(folder.path().join("tidied").exists());

    let folder = tempfile::tempdir().unwrap();
    let options = options(folder.path());
    let stop = options.stop.clone();
    let settings = process("none", Some(words(&["sh", "-c", tidy])));
    let opening = thread::spawn(move || Client::open(&settings, options).err());
    await_pid(folder.path());
    stop.store(true, Ordering::Relaxed);
    assert!(matches!(opening.join().unwrap(), Some(RigError::Stopped)));
    assert!(folder.path().join("tidied").exists());
}

#[track_caller]
fn eventually(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(20), "it never happened");
        thread::sleep(Duration::from_millis(10));
    }
}
