//! Runs that are cut short, and finished later.

use std::time::Duration;

use hil_tests::command::HIL;

use super::*;

const KILLS: usize = 8;

/// It takes some seconds, which is time enough to be cut short.
fn slow_project() -> Folder {
    project("tank", &[("a", native("tank", "tank") + "baud = 1200")], "copies = 2")
}

fn speed_up(folder: &Folder) {
    folder.edit("hil.toml", "baud = 1200", "");
}

#[test]
fn a_rig_that_is_killed_at_random_moments_gives_the_verdicts_of_one_left_alone() {
    let targets = [("a", "door"), ("b", "door"), ("c", "door"), ("d", "opens-at-speed")];
    let folder = project("door", &targets.map(|(name, image)| (name, native("door", image))), "");
    let alone = &folder.hil("rig --json --store alone.sqlite").exits(1).json()["jobs"][0];
    let fast = folder.read("hil.toml");
    folder.write("hil.toml", &fast.replace("process = true", "process = true\nbaud = 38400"));

    let (mut random, mut left) = (fastrand::Rng::with_seed(4), BTreeSet::new());
    for _ in 0..KILLS {
        let rig = Running::start(&folder, "rig --resume").until(" run ");
        std::thread::sleep(Duration::from_millis(random.u64(..1_000)));
        rig.kill();
        let report = folder.hil("report --json");
        assert_ne!(report.status, 0);
        left.insert(report.json()["not_run"].as_u64().unwrap());
    }
    assert!(left.len() > 1, "no kill came after a verdict: {left:?}");

    folder.write("hil.toml", &fast);
    let resumed = folder.hil("rig --resume --json").exits(1).json();
    assert_eq!(verdicts(&resumed["jobs"][0]), verdicts(alone));
    assert_eq!(named(&resumed["jobs"][0], "faulty"), ["d"]);
    assert_eq!(folder.hil("report --json").json()["jobs"][0]["tests"], resumed["jobs"][0]["tests"]);
}

#[test]
fn kill_9_leaves_no_emulator_behind() {
    let folder = Folder::with_target(Board::Microbit, "tank", "tank", "");
    folder.edit("hil.toml", "qemu =", "baud = 1200\nqemu =");
    let job = "[rig.jobs.a]\nmodel = 'tank.mch'\ntargets = ['bench']\ncopies = 2";
    folder.write("hil.toml", &(folder.read("hil.toml") + job));
    let rig = Running::start(&folder, "rig").until("ready").until("ready");
    let ps =
        |flags: &[&str]| Finished::from(Command::new("ps").args(flags).output().unwrap()).stdout;
    let children = ps(&["-o", "pid=,comm=", "--ppid", &rig.hil.id().to_string()]);
    assert_eq!(children.matches("qemu").count(), 2, "{children}");
    rig.kill();
    for child in children.lines().filter_map(|line| line.split_whitespace().next()) {
        // In a container, nothing may be there to reap it.
        eventually(|| matches!(ps(&["-o", "state=", "-p", child]).trim(), "" | "Z").then_some(()));
    }
}

#[test]
fn sigterm_reports_what_there_is_and_resume_does_the_rest() {
    let folder = slow_project();
    let rig = Running::start(&folder, "rig --json").until(" tests, 0 failed");
    let cut = rig.signal("TERM").finish().exits(3).says("`--resume`").json();
    assert!(cut["passed"] != 0 && cut["not_run"] != 0 && cut["runs"][0]["ending"] == "interrupted");

    speed_up(&folder);
    let whole = folder.hil("rig --resume --json").exits(0).says("resuming run 1").json();
    assert!(
        tests(&whole["jobs"][0], "pass")
            .iter()
            .all(|it| it["attempts"].as_array().unwrap().len() == 1)
    );
    folder.hil("rig --resume").exits(0).says("no run of these jobs is unfinished; starting run 2");
}

#[test]
fn what_the_budget_leaves_is_counted_and_cannot_pass() {
    let folder = slow_project();
    let cut = folder.hil("rig --budget 500ms --no-strict --json --junit junit.xml").exits(3).json();
    assert!(cut["not_run"] != 0 && cut["not_run"] == cut["skipped"]);
    let errors =
        folder.read("junit.xml").matches("<error message=\"not run: the time budget").count();
    assert_eq!(cut["not_run"], errors);
    folder.hil("report").exits(3).says("UNFINISHED: the time budget ran out");
}

#[test]
fn resume_refuses_whatever_would_mix_two_different_runs() {
    let folder = project("tank", &[("a", scripted("tank") + "baud = 1200")], "");
    write_firmware(&folder, &exec("tank"));
    Running::start(&folder, "rig").until("ready").kill();
    speed_up(&folder);
    let edits = [
        ("tank.mch", "level := 0", "level := 1", "the model of `nightly`"),
        ("hil.toml", "model =", "level = 'quick'\nmodel =", "the suite of `nightly`"),
        ("hil.toml", "'refuse'", "'safe'", "the set of oracles of `nightly`"),
        ("hil.toml", "model =", "operations = ['draw']\nmodel =", "the selection of tests"),
        ("firmware", "exec", "exec ", "the firmware of `a`"),
    ];
    for (file, old, new, what) in edits {
        let before = folder.read(file);
        folder.edit(file, old, new);
        folder.hil("rig --resume").exits(2).says("run 1 cannot be resumed").says(what);
        folder.write(file, &before);
    }
    write_firmware(&folder, &exec("tank"));
    folder.write(
        "tank.mch",
        &format!("/* a comment changes nothing */\n{}", folder.read("tank.mch")),
    );
    folder.hil("rig --resume").exits(0).says("resuming run 1");
}

#[test]
fn a_run_that_is_going_cannot_be_resumed_but_can_be_reported() {
    let folder = project("tank", &[("a", native("tank", "tank") + "lock = 'gate'")], "");
    let gate = hold(&folder, "gate");
    let rig = Running::start(&folder, "rig").until("waiting");
    folder.hil("rig --resume").exits(3).says("its run 1 is still going");
    folder.hil("report").exits(3).says("UNFINISHED");
    drop(gate);
    rig.finish().exits(0);
}

#[test]
fn a_spare_board_can_finish_the_run_of_a_dead_one() {
    let folder = project("tank", &[("a", scripted("tank"))], "");
    write_firmware(&folder, &format!("[ -e repaired ] && {}", exec("tank")));
    folder.hil("rig").exits(3).says("a was set aside");
    folder.write("repaired", "");
    folder.edit("hil.toml", "[targets.a]", "[targets.spare]");
    folder.edit("hil.toml", "[\"a\"]", "[\"spare\"]");
    folder.hil("rig --resume").exits(0).says("resuming run 1");
}

/// `script` has `$HIL`, and `$ROOM`: kilobytes for the store's start, and for few of its verdicts.
/// It writes what each command prints to the file of its name.
fn check_full_disk(shell: &[&str], script: &str) {
    let folder = project("door", &[("a", native("door", "door"))], "");
    let whole = folder.hil("rig --json --store whole.sqlite").exits(0).json();
    folder.hil("rig --budget 0s --store start.sqlite").exits(3);
    let size = |name| folder.path().join(name).metadata().unwrap().len() / 1024;
    let room = (size("start.sqlite") + size("whole.sqlite")) / 2 + 16;
    folder.edit("hil.toml", "process = true", "process = true\nbaud = 115200");

    let mut shell = Command::new(shell[0])
        .args(&shell[1..])
        .arg(script)
        .env("HIL", &*HIL)
        .env("ROOM", room.to_string())
        .current_dir(folder.path())
        .output()
        .map(Finished::from)
        .unwrap();
    shell = shell.says("cannot use the store").says("free space");
    assert_eq!(shell.stdout, "3 3 0\n", "{}", shell.stderr);
    let [stored, resumed] =
        ["stored", "resumed"].map(|it| serde_json::from_str::<Value>(&folder.read(it)).unwrap());
    assert!(stored["passed"] != 0 && stored["not_run"] != 0, "{}", stored["runs"]);
    assert_eq!(resumed["runs"][0]["resumptions"], 1);
    assert_eq!(verdicts(&resumed["jobs"][0]), verdicts(&whole["jobs"][0]));
}

mod needs_mount {
    #[test]
    #[ignore = "needs the right to mount a tmpfs in a user namespace"]
    fn a_full_disk_loses_nothing_that_was_stored() {
        let shell = ["unshare", "--map-root-user", "--mount", "bash", "-c"];
        let script = r#"
            mkdir .hil && mount -t tmpfs -o "size=$((ROOM + 32))k" none .hil || exit
            "$HIL" rig >/dev/null; cut=$?
            cat /dev/zero >.hil/ballast 2>/dev/null
            "$HIL" report --json >stored; stored=$?
            mount -o remount,size=100m .hil
            "$HIL" rig --resume --json >resumed; echo $cut $stored $?"#;
        super::check_full_disk(&shell, script);
    }
}

#[test]
fn nor_does_a_limit_on_the_size_of_files() {
    let script = r#"
        (trap '' XFSZ; ulimit -f "$ROOM"; "$HIL" rig >/dev/null); cut=$?
        "$HIL" report --json >stored; stored=$?
        "$HIL" rig --resume --json >resumed; echo $cut $stored $?"#;
    check_full_disk(&["bash", "-c"], script);
}
