//! Exported scripts, compiled and run against correct and faulty controllers in C.

use std::path::PathBuf;
use std::process::Command;

use hil_tests::boards::repository;
use hil_tests::command::{Finished, Folder};

const WARNINGS: &str = "-std=c99 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror";

/// Each is a text of door.c, what a faulty door has in its place, and what a script then says.
const DOOR_FAULTS: [(&str, &str, &str); 3] = [
    (
        "out->traction = !any_open",
        "out->traction = !is_open(DOOR_LEFT)",
        "traction_enabled is 1, and should be 0",
    ),
    ("value <= MAX_SPEED_KMH", "value <= MAX_SPEED_KMH + 1", "after set_speed(121)"),
    ("WARNING_MS 3000", "WARNING_MS 2900", "too early"),
];

fn run(folder: &Folder, program: &str, arguments: &[&str]) -> Finished {
    let output = Command::new(program).args(arguments).current_dir(folder.path()).output();
    output.expect("it starts").into()
}

/// Where `scripts/setup-tests` has put Unity's source.
fn unity() -> PathBuf {
    let folder = repository().join("target/unity/src");
    assert!(folder.join("unity.c").exists(), "Unity is missing: run scripts/setup-tests");
    folder
}

/// Compiles `script.c`, in which no warning is allowed. Returns what it must be linked with.
fn compile(folder: &Folder, format: &str) -> String {
    let mut flags: Vec<&str> = WARNINGS.split(' ').chain(["-c", "script.c"]).collect();
    if format == "cunit" {
        run(folder, "cc", &flags).exits(0);
        return "-lcunit".to_owned();
    }
    let unity = unity();
    flags.extend(["-isystem", unity.to_str().unwrap()]);
    run(folder, "cc", &flags).exits(0);
    run(folder, "cc", &["-c", unity.join("unity.c").to_str().unwrap()]).exits(0);
    "unity.o".to_owned()
}

fn link_and_run(folder: &Folder, controller: &str, framework: &str) -> Finished {
    folder.write("controller.c", controller);
    run(folder, "cc", &["script.o", "controller.c", framework, "-o", "script"]).exits(0);
    run(folder, folder.path().join("script").to_str().unwrap(), &[])
}

fn door(format: &str) {
    let (folder, example) = (Folder::with_models(), repository().join("boards/c"));
    for file in ["hil.toml", "door/door.h", "door/door.c", "door/mapping.toml"] {
        std::fs::copy(example.join(file), folder.path().join(file.trim_start_matches("door/")))
            .unwrap();
    }
    let flags = "--mapping mapping.toml --allow-invalid --out script.c --json";
    let export = folder.hil(&format!("export door.mch --format {format} {flags}")).exits(0).json();
    let (framework, source) = (compile(&folder, format), folder.read("door.c"));
    let passed = link_and_run(&folder, &source, &framework).exits(0).stdout;
    let tests = &export["tests"];
    let summary = match format {
        "cunit" => format!("tests {tests} {tests} {tests} 0 0"),
        _ => format!("{tests} Tests 0 Failures 0 Ignored"),
    };
    assert!(passed.split_whitespace().collect::<Vec<_>>().join(" ").contains(&summary), "{passed}");
    for (right, wrong, message) in DOOR_FAULTS {
        assert!(source.contains(right));
        link_and_run(&folder, &source.replace(right, wrong), &framework).exits(1).says(message);
    }
}

#[test]
fn the_doors_cunit_suite_passes_on_the_c_door_and_fails_on_faulty_ones() {
    door("cunit");
}

#[test]
fn the_doors_unity_suite_does_too() {
    door("unity");
}

/// A set, a result, a refusal, a choice, a precondition, and a variable that the bench cannot read.
const LOCKER: &str = "MACHINE locker SETS KEY = {red, blue}
    VARIABLES held, uses, lamp INVARIANT held <: KEY & uses : 0..2 & lamp : 0..2
    INITIALISATION held, uses, lamp := {}, 0, 0
    OPERATIONS
        put(key) = SELECT key : KEY & key /: held THEN held := held \\/ {key} END;
        put_all(keys) = PRE keys <: KEY THEN held := keys END;
        use = PRE uses < 2 THEN uses := uses + 1 END;
        count <-- ask = count := uses;
        light = lamp :: 1..2;
        dim = SELECT lamp = 2 THEN lamp := 0 END
    END";

/// Defines what a script without a mapping declares.
const LOCKER_IN_C: &str = "
    static long long held, uses, lamp;
    void bench_reset(void) { held = uses = lamp = 0; }
    int bench_do_put(long long key) { if (held >> key & 1) return 0; held |= 1 << key; return 1; }
    int bench_do_put_all(long long size, const long long *keys) { held = 0; while (size--) held |= 1 << keys[size]; return 1; }
    int bench_do_use(void) { if (uses == 2) return 0; uses++; return 1; }
    int bench_do_ask(void) { return 1; }
    int bench_do_light(void) { lamp = 1; return 1; }
    int bench_do_dim(void) { if (lamp != 2) return 0; lamp = 0; return 1; }
    long long bench_get_held_size(void) { return (held & 1) + (held >> 1); }
    long long bench_get_held_has(long long key) { return held >> key & 1; }
    long long bench_get_lamp(void) { return lamp; }
    long long bench_get_ask_count(void) { return uses; }";

fn locker() -> Folder {
    let folder = Folder::with_models();
    folder.write("locker.mch", LOCKER);
    folder.write("mapping.toml", "\u{feff}format = 1\r\nhidden = [\"uses\"]\r\n");
    folder
}

#[test]
fn a_script_allows_what_the_model_allows_and_nothing_else() {
    let folder = locker();
    folder.write("hil.toml", "[models.locker]\ninvalid = \"refuse\"");
    let export =
        "export locker.mch --format cunit --mapping mapping.toml --allow-invalid --out script.c";
    folder.hil(export).exits(0).says("may choose a path");
    let framework = compile(&folder, "cunit");
    for (right, other, status) in [
        ("lamp = 1;", "lamp = 1;", 0),
        ("lamp = 1;", "lamp = 2;", 0),
        ("lamp = 1;", "lamp = 0;", 1),
        ("held |= 1 << key;", "held |= 1;", 1),
        ("& 1) return 0;", "& 1) return 1;", 1),
        ("uses++;", "uses = 2;", 1),
        ("if (uses == 2) return 0;", "", 1),
    ] {
        assert!(LOCKER_IN_C.contains(right));
        link_and_run(&folder, &LOCKER_IN_C.replace(right, other), &framework).exits(status);
    }
}

#[test]
fn what_a_script_cannot_judge_is_left_out_and_said() {
    let folder = locker();
    let export = |flags: &str| {
        folder.hil(&format!("export locker.mch --format csv --out steps.csv {flags}"))
    };
    export("--strict").exits(1).says("only with `--allow-invalid`");
    assert!(!folder.read("steps.csv").contains(",no,"));
    export("--allow-invalid").exits(0).says("needs an oracle");
    assert!(folder.read("steps.csv").contains(",put,key=red,no,"));
    assert!(!folder.read("steps.csv").contains(",use,,no,"));
    folder.write("hil.toml", "[models.locker]\ninvalid = \"safe\"");
    export("--allow-invalid").exits(0).says("no oracle or policy but `refuse`");

    folder.write("mapping.toml", "format = 1\nunavailable = [\"put\"]");
    export("--mapping mapping.toml").exits(0).says("cannot make one of its calls");
    assert!(!folder.read("steps.csv").contains(",put,"));
    folder.edit("locker.mch", "lamp := {}, 0, 0", "lamp : (held = {} & uses = 0 & lamp : 0..1)");
    export("").exits(2).says("no test can be written as a script");
}

/// A bench that reads the table, as a test sequencer would. Returns how many rows do not match.
fn play(table: &str, fill: fn(i64, i64) -> i64) -> usize {
    let (mut rows, mut level, mut mismatches) = (table.lines(), 0, 0);
    assert_eq!(
        rows.next(),
        Some("test,step,outcome,role,operation,arguments,accepted,results,LEVEL_L")
    );
    for row in rows {
        let cells: Vec<&str> = row.split(',').collect();
        let litres = cells[5].strip_prefix("litres=").map_or(0, |it| it.parse().unwrap());
        let results;
        (level, results) = match cells[4] {
            "reset" => (0, String::new()),
            "PUMP" => (fill(level, litres), String::new()),
            "draw" => (level - litres.min(level), format!("given={}", litres.min(level))),
            _ => (level, format!("low={}", if level < 10 { "on" } else { "off" })),
        };
        mismatches += usize::from(cells[7] != results || cells[8] != level.to_string());
    }
    mismatches
}

#[test]
fn the_table_of_steps_can_be_played() {
    let folder = Folder::with_models();
    let mapping = "format = 1\noperations.fill = \"PUMP\"\nvariables.level = \"LEVEL_L\"\nvalues = { TRUE = \"on\", FALSE = \"off\" }";
    folder.write("mapping.toml", mapping);
    folder.hil("export tank.mch --format csv --mapping mapping.toml --out steps.csv").exits(0);
    let table = folder.read("steps.csv");
    assert_eq!(play(&table, |level, litres| level + litres), 0);
    assert!(play(&table, |level, litres| (level + litres).min(99)) > 0);
}

#[test]
fn a_users_template_is_filled_and_its_mistakes_are_placed() {
    let folder = locker();
    let export = || folder.hil("export locker.mch --template own.xml.j2 --out own.xml");
    folder.write(
        "own.xml.j2",
        "{% for test in tests %}\n<t>{{ test.classes[0].predicate }}</t>\n{% endfor %}",
    );
    export().exits(0);
    assert!(folder.read("own.xml").contains("uses &lt; 2"));
    folder.write("own.xml.j2", "\n{{ tests[0].nmae }}");
    export().exits(2).says("undefined value").says("own.xml.j2:2");
    folder.write("own.xml.j2", "{% for test in tests %}");
    export().exits(2).says("syntax error");
    folder.write(
        "own.xml.j2",
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
    );
    export().exits(2).says("too many steps");
    assert!(folder.read("own.xml").contains("<t>"));
}

#[test]
fn mistakes_in_a_mapping_are_placed() {
    let folder = locker();
    for (mapping, message) in [
        ("", "names no format"),
        ("format = 2", "reads mappings of format 1"),
        ("format = 1\nrest = \"\"", "unknown field"),
        ("format = 1\nvariables.lamb = \"x\"", "did you mean `lamp`?"),
        ("format = 1\noperations.put = \"put(${ky})\"", "`${ky}` stands for nothing"),
        ("format = 1\noperations.put = \"put(0)\"", "does not use `${key}`"),
        ("format = 1\nvariables.\"held.has\" = \"x\"", "does not use `${1}`"),
        ("format = 1\nvalues.red = \"1\"", "`blue` has no value"),
        ("format = 1\nvalues = { red = \"1\", blue = \"1\" }", "has this value too"),
    ] {
        folder.write("mapping.toml", mapping);
        let export = "export locker.mch --format cunit --mapping mapping.toml --out script.c";
        folder.hil(export).exits(2).says(message).says("mapping.toml");
    }
    assert!(!folder.path().join("script.c").exists());
}

#[test]
fn a_repeated_step_is_a_loop_in_c_and_a_row_for_each_call_in_a_table() {
    let folder = Folder::with_machine(&hil_tests::timer::model(3_000), "hidden = ['left']");
    let export = "export m.mch --strategy boundaries --json --format";
    let steps =
        folder.hil(&format!("{export} csv --out steps.csv")).exits(0).json()["steps"].clone();
    assert_eq!(folder.read("steps.csv").lines().count() - 1, steps);
    assert!(folder.read("steps.csv").contains(",3001,1,"));

    folder.hil(&format!("{export} cunit --out script.c")).exits(0);
    assert!(folder.read("script.c").len() < 30_000);
    let timer = "static long left; static int ringing;
        void bench_reset(void) { left = ringing = 0; }
        int bench_do_start(void) { left = 3000; ringing = 0; return 1; }
        int bench_do_tick(void) { if (left) ringing = !--left; return 1; }
        long long bench_get_ringing(void) { return ringing; }";
    let framework = compile(&folder, "cunit");
    link_and_run(&folder, timer, &framework).exits(0);
    let flickering = timer.replace("!--left", "--left % 2500 == 0");
    link_and_run(&folder, &flickering, &framework).exits(1).says("after tick, call 500 of");
}
