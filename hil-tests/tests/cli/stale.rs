//! What could be lost or go stale in silence: inputs, settings, changes, suites and builds.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;

use hil_tests::command::{Finished, Folder};
use serde_json::Value;

use crate::REFUSE;

const GLUE: &str = "const hil_binding_t glue_binding = {.model = &glue_model, .can_refuse = true};
    void glue_safe_state(void) {}";

const SAFE: &str = "MACHINE m VARIABLES pin, shut, log
    INVARIANT pin : 0..3 & shut : BOOL & log <: NAT
    INITIALISATION pin, shut, log := 0, TRUE, {} OPERATIONS
    choose(p) = PRE p : 0..3 THEN pin := p END;
    forget = pin := 0;
    enter(p) = PRE p : 0..3 THEN shut := bool(p /= pin) END;
    note(n) = PRE n : 0..9 THEN log := log \\/ {n} END;
    panic = SELECT 10 : log THEN shut := FALSE END END";

fn write(folder: &Folder, name: &str, text: &str) {
    fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
    folder.write(name, text);
}

#[track_caller]
fn shell(folder: &Folder, script: &str) -> Finished {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder.path()).output();
    Finished::from(output.unwrap()).exits(0)
}

#[test]
fn a_seen_machines_operation_is_called_and_tested_but_not_explored() {
    let folder = Folder::with_machine(
        "MACHINE m SEES Float VARIABLES pump INVARIANT pump : BOOL INITIALISATION pump := FALSE
         OPERATIONS scan = pump := bool(depth > 6) END",
        REFUSE,
    );
    folder.write(
        "Float.mch",
        "MACHINE Float VARIABLES depth INVARIANT depth : 0..9 INITIALISATION depth := 0
         OPERATIONS scan(d) = PRE d : 0..9 THEN depth := d END END",
    );
    let glue = format!(
        "{GLUE} static int depth; static bool pump;
         void glue_reset(void) {{ depth = pump = 0; }}
         void glue_observe(glue_state_t *s) {{ s->depth = depth; s->pump = pump; }}
         bool glue_scan(void) {{ pump = depth > LIMIT; return true; }}
         bool glue_float_scan(int32_t d) {{ return d >= 0 && d <= 9 && (depth = d, true); }}"
    );
    for (limit, status) in [("-DLIMIT=6", 0), ("-DLIMIT=9", 1)] {
        folder.compile("m.mch", &glue, &[limit]);
        folder.hil("run m.mch").exits(status);
    }
    assert_eq!(folder.hil("explore m.mch --json").exits(0).json()["states"], 1);
}

#[test]
fn settings_that_nothing_would_read_are_refused() {
    let folder = Folder::empty();
    folder.write("valve.mch", "MACHINE Valve SEES Units END");
    folder.write("Units.mch", "MACHINE Units END");
    folder.write("lamp.scxml", "<scxml><state id='on'/></scxml>");
    let firmware = "[targets.a]\nport = 'p'\nfirmware.Valve.image = 'fw'";
    for (settings, cause) in [
        ("\n[models.Inlet]\nchain = false", "did you mean `Valve`?"),
        ("[models.Valve]\n[models.Vlave.binding.timing]\nhold_ms = 5", "did you mean `Valve`?"),
        ("[models.Valve]\n[models.lamb]\nchain = false", "did you mean `lamp`?"),
        (&format!("\n[models.Units]\nchain = false\n{firmware}"), "does not take over"),
        ("[targets.a]\nfirmware.valve.image = 'fw'\nport = 'p'", "nothing has this firmware"),
        ("[models.Valve]\nhidden = ['flow']", "cannot hide `flow`"),
        ("[models.Valve]\nchart.events = ['go']", "no statechart"),
    ] {
        folder.write("hil.toml", settings);
        folder.hil("check valve.mch").exits(2).says("hil.toml:2:").says(cause);
    }
    folder.write("hil.toml", "[models.lamp]\nset_sizes.S = 2");
    folder.hil("check lamp.scxml").exits(2).says("hil.toml:2:").says("no deferred sets");
}

#[test]
fn settings_may_serve_models_in_other_folders() {
    let folder = Folder::empty();
    write(&folder, "a/one.mch", "MACHINE One END");
    write(&folder, "b/deep/two.mch", "MACHINE Two END");
    write(&folder, "b/three.mch", "MACHINE Three VARIABLES");
    let tables = ["Two", "Three"].map(|name| format!("[models.{name}]\nchain = false\n")).concat();
    write(&folder, "bench/other.toml", &tables);
    folder.hil("check a/one.mch --config bench/other.toml").exits(0);
    folder.write("hil.toml", &tables);
    folder.hil("check a/one.mch").exits(0);
}

#[test]
fn oracles_that_no_model_reads_are_refused() {
    let folder = Folder::empty();
    folder.write("hil.toml", "");
    write(&folder, "models/valve.mch", "MACHINE Valve END");
    for stray in ["models/valve.oracle.toml", "models/inlet.oracles.toml", "valve.oracles.toml"] {
        folder.write(stray, "[[oracle]]");
        folder.hil("check models/valve.mch").exits(2).says("belong in models/valve.oracles.toml");
        fs::remove_file(folder.path().join(stray)).unwrap();
    }
}

/// The operations of the tests that an edit affects, and how many tests it leaves alone.
#[track_caller]
fn affected(name: &str, model: &str, (old, new): (&str, &str)) -> (BTreeSet<String>, usize) {
    let folder = Folder::empty();
    write(&folder, &format!("old/{name}"), model);
    folder.write(name, model);
    folder.edit(name, old, new);
    let diff = folder.hil(&format!("diff old/{name} {name} --check --json")).exits(1).json();
    let ids = diff["affected_tests"].as_array().unwrap();
    let operation = |id: &Value| id.as_str().unwrap().split('-').next().unwrap().to_owned();
    (ids.iter().map(operation).collect(), diff["tests"].as_u64().unwrap() as usize - ids.len())
}

#[test]
fn a_changed_constant_is_followed_through_others_and_into_preambles() {
    let model = "MACHINE m CONSTANTS bias, shift, twice, top
        PROPERTIES bias = 1 & shift = %x.(x : INTEGER | x + bias) & top = 50
            & twice = %x.(x : INTEGER | shift(shift(x)))
        VARIABLES sum, seen, idle INVARIANT sum : 0..top & seen : BOOL & idle : BOOL
        INITIALISATION sum, seen, idle := 0, FALSE, FALSE OPERATIONS
        feed(v) = PRE v : 0..9 THEN sum, seen := twice(v), TRUE END;
        clear = SELECT seen = TRUE THEN seen := FALSE END;
        rest = idle := TRUE END";
    let (operations, spared) = affected("m.mch", model, ("bias = 1", "bias = 2"));
    assert!(operations.contains("feed") && operations.contains("clear") && spared > 0);
    let started = model.replace(":= 0, FALSE", ":= twice(0), FALSE");
    assert_eq!(affected("m.mch", &started, ("bias = 1", "bias = 2")).1, 0);
    // One that only the invariant reads is a change too.
    assert!(affected("m.mch", model, ("top = 50", "top = 60")).1 > 0);

    let z = r"\begin{axdef} bias : \nat \\ shift : \num \fun \num \where bias = 1 \\
        \forall x : \num @ shift~x = x + bias \end{axdef}
        \begin{schema}{Feed} v?, sum! : \num \where v? \in 0 \upto 9 \\ sum! = shift~v? \end{schema}";
    assert_eq!(affected("m.tex", z, ("bias = 1", "bias = 2")), (["Feed".into()].into(), 0));
}

/// Generates under `before`, and runs under `after` as far as the missing firmware allows.
fn run_stored(before: &str, after: &str, is_recorded: bool) -> Finished {
    let with_room = |settings: &str| match settings.contains("max_sizes") {
        true => settings.to_owned(),
        false => format!("max_sizes.log = 2\n{settings}"),
    };
    let folder = Folder::with_machine(SAFE, &with_room(before));
    folder.hil("gen m.mch --out kept").exits(0);
    if !is_recorded {
        let mut suite: Value = serde_json::from_str(&folder.read("kept/suite.json")).unwrap();
        suite.as_object_mut().unwrap().remove("settings").unwrap();
        folder.write("kept/suite.json", &suite.to_string());
        folder.hil("gen m.mch --out kept --check").exits(0);
    }
    folder.edit("hil.toml", &with_room(before), &with_room(after));
    folder.hil("run m.mch --suite kept/suite.json")
}

#[test]
fn a_suite_made_under_other_settings_is_refused_whether_or_not_it_records_them() {
    let scenario = "scenarios.long = ['choose(1)', 'choose(3)', 'note(7)', 'forget', 'enter(2)']";
    let purpose = "operations.enter.purposes.near = 'p + 1 = pin'";
    for is_recorded in [true, false] {
        for (before, after, named) in [
            ("", "hidden = ['pin']", "`hidden`"),
            ("", "binding.inject = true", "`binding.inject`"),
            ("binding.inject = true", "", "`binding.inject`"),
            ("", "max_sizes.log = 1", "`max_sizes.log`"),
            ("", "max_sizes.log = 3", "`max_sizes.log`"),
            ("", "max_int = 99", "`max_int`"),
            ("", purpose, "`operations.enter.purposes"),
            ("", scenario, "`scenarios.long`"),
        ] {
            run_stored(before, after, is_recorded).exits(2).says(named);
        }
        let all = format!("hidden = ['pin']\nbinding.inject = true\n{scenario}\n{purpose}");
        let harmless = format!("{all}\nlevel = 'standard'\n{REFUSE}\ndeadline_ms = 50");
        run_stored(&all, &harmless, is_recorded).exits(3).says("fw");
    }
    run_stored("level = 'quick'", "level = 'thorough'", true).exits(2).says("`level`");
}

#[test]
fn two_clauses_on_one_line_are_two_findings() {
    for keyword in ["SELECT", "PRE"] {
        let machine = format!(
            "MACHINE m VARIABLES full INVARIANT full : BOOL INITIALISATION full := FALSE OPERATIONS
             pour(cl) = {keyword} cl : 2..5 & full = FALSE THEN full := TRUE END END"
        );
        let glue = format!(
            "{GLUE} static bool full; void glue_reset(void) {{ full = false; }}
             void glue_observe(glue_state_t *s) {{ s->full = full; }}
             bool glue_pour(int32_t cl) {{ (void)cl; return full = true; }}"
        );
        let run = Folder::with_controller(&machine, REFUSE, &glue).hil("run m.mch --json").exits(1);
        let findings = run.json()["findings"].as_array().unwrap().clone();
        let clause = |it: &Value| it["title"].as_str().unwrap().split_once(": ").unwrap().1.into();
        let mut clauses: Vec<String> = findings.iter().map(clause).collect();
        clauses.sort();
        assert_eq!(clauses, ["cl : 2..5", "full = FALSE"], "{keyword}");
    }
}

#[test]
fn a_c_project_is_rebuilt_for_any_change_and_only_then() {
    let cmake = "cmake --build build/native";
    for (configure, build) in [("true", "make"), ("cmake -B build/native", cmake)] {
        let folder = Folder::empty();
        folder.hil("init . --lang c --example tank").exits(0);
        fs::create_dir_all(folder.path().join("hil/lib/native")).unwrap();
        let library = folder.path().join("hil/lib/native/libhil.a");
        fs::copy(hil_tests::native::library("native"), library).unwrap();
        write(&folder, "src/a/b/tag.c", "#include \"../../../inc/tag.h\"\nconst char tag[] = TAG;");
        write(&folder, "inc/tag.h", "#ifndef TAG\n#define TAG \"first tag\"\n#endif\n");
        let holds = |tag: &str| format!("grep -q '{tag} tag' build/native/firmware");
        shell(&folder, &format!("{configure}; {build}; {}", holds("first")));
        let built = || folder.path().join("build/native/firmware").metadata().unwrap().modified();
        let first = built().unwrap();
        shell(&folder, build);
        assert_eq!(built().unwrap(), first);
        folder.edit("inc/tag.h", "first", "second");
        shell(&folder, &format!("{build}; {}", holds("second")));
        if build == "make" {
            shell(
                &folder,
                &format!(r#"make CPPFLAGS="-DTAG='\"third tag\"'"; {}"#, holds("third")),
            );
            shell(&folder, &format!("make; {}", holds("second")));
        }
        shell(&folder, &format!("rm src/a/b/tag.c; {build}; ! {}", holds("second")));
    }
}

#[test]
fn an_image_that_is_not_understood_is_never_called_clean() {
    let glue = format!("{GLUE} void glue_reset(void) {{}} void glue_observe(glue_state_t *s) {{}}");
    let machine = "MACHINE m VARIABLES x INVARIANT x : BOOL INITIALISATION x := TRUE END";
    let folder = Folder::with_controller(machine, "", &glue);
    shell(
        &folder,
        r"objcopy -O binary fw raw; objcopy -I binary -O ihex raw hex.bin
          objcopy -I binary -O srec raw srec.bin; base64 raw >base64.bin
          gzip <raw >gzip.bin; tail -c +11 gzip.bin >deflate.bin; tar cf tar.bin gzip.bin
          objcopy -I binary -O ihex gzip.bin gzip.hex; head -n 9 hex.bin >cut.hex
          head -c 3000 fw >elf.bin; head -c 4096 /dev/zero >blank.bin
          { printf 'UF2\n'; head -c 508 raw; } >uf2.bin
          { head -c 3000 raw; cat gzip.bin; } >loader.bin",
    );
    folder.hil("check-release hex.bin").exits(1);
    let bins = ["srec", "base64", "gzip", "deflate", "tar", "elf", "blank", "uf2", "loader"];
    for image in
        bins.map(|it| format!("{it}.bin")).into_iter().chain(["gzip.hex".into(), "cut.hex".into()])
    {
        folder.hil(&format!("check-release {image}")).exits(2).says("cannot examine");
    }
}
