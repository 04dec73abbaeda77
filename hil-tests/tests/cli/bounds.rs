//! Bounds that a model does not state, arguments that wrap, and values too wide for the interface.

use hil_tests::command::Folder;
use serde_json::{Value, json};

use crate::{REFUSE, tests};

fn suite(folder: &Folder, arguments: &str) -> Value {
    folder.hil(&format!("gen {arguments} --out suite")).exits(0);
    serde_json::from_str(&folder.read("suite/suite.json")).unwrap()
}

/// The class with this predicate.
#[track_caller]
fn class<'s>(suite: &'s Value, predicate: &str) -> &'s Value {
    let classes = suite["classes"].as_array().unwrap();
    let found = classes.iter().find(|it| it["predicate"] == predicate);
    found.unwrap_or_else(|| panic!("no class is `{predicate}`: {classes:#?}"))
}

fn count(suite: &Value, status: &str) -> usize {
    suite["classes"].as_array().unwrap().iter().filter(|it| it["status"] == status).count()
}

fn wraps(test: &&Value) -> bool {
    test["id"].as_str().unwrap().contains(".wrap-")
}

fn alarm(definitions: &str, range: &str, condition: &str) -> String {
    format!(
        "MACHINE m {definitions} VARIABLES hot INVARIANT hot : BOOL INITIALISATION hot := FALSE
        OPERATIONS read(v) = PRE v : {range} THEN IF {condition} THEN hot := TRUE END END END"
    )
}

/// Glue whose one variable is `name`.
fn glue(ty: &str, name: &str, operations: &str) -> String {
    format!(
        "const hil_binding_t glue_binding = {{.model = &glue_model, .can_refuse = true}};
        static {ty} {name};
        void glue_reset(void) {{ {name} = 0; }}
        void glue_safe_state(void) {{}}
        void glue_observe(glue_state_t *s) {{ s->{name} = {name}; }}
        {operations}"
    )
}

const PREFERENCES: &str = "DEFINITIONS SET_PREF_MAXINT == 7; SET_PREF_MININT == -2";

#[test]
fn a_preference_hides_no_branch_and_explore_keeps_it() {
    for (range, condition) in [("NATURAL", "v > 40"), ("NAT", "v > 40"), ("INT", "v < -40")] {
        let folder = Folder::with_machine(&alarm(PREFERENCES, range, condition), REFUSE);
        let own = suite(&folder, "m.mch");
        assert_eq!((count(&own, "infeasible"), count(&own, "unknown")), (0, 0), "{range}");
        assert_eq!(folder.hil("explore m.mch --json").exits(0).json()["states"], 1);
        assert!(count(&suite(&folder, "m.mch --bounds prob"), "infeasible") > 0);
    }
    let read = |limit: u32| {
        let body = format!("if (v < 0) return false; hot |= v > {limit}; return true;");
        glue("bool", "hot", &format!("bool glue_read(int32_t v) {{ {body} }}"))
    };
    let folder = Folder::with_controller(&alarm(PREFERENCES, "NAT", "v > 40"), REFUSE, &read(40));
    folder.hil("run m.mch").exits(0);
    folder.compile("m.mch", &read(41), &[]);
    folder.hil("run m.mch").exits(1).says("read(41)");
}

#[test]
fn a_preference_breaks_no_invariant_and_changes_no_interface() {
    let machine = format!(
        "MACHINE m {PREFERENCES} VARIABLES n INVARIANT n : NAT INITIALISATION n := 0 OPERATIONS
        up = IF n < 20 THEN n := n + 1 END; r <-- twice(v) = PRE v : NAT THEN r := 2 * v END END"
    );
    let folder = Folder::with_machine(&machine, REFUSE);
    assert_eq!(suite(&folder, "m.mch")["model_faults"], json!([]));
    folder.hil("check m.mch --prove").exits(0);
    folder.hil("bind m.mch --lang c --out default.h").exits(0);
    folder.hil("bind m.mch --lang c --out prob.h --bounds prob").exits(0);
    assert_eq!(folder.read("default.h"), folder.read("prob.h"));
}

#[test]
fn a_suite_made_within_preferences_opens_without_their_proofs() {
    let body = "if (v < 0) return false; return true;";
    let glue = glue("bool", "hot", &format!("bool glue_read(int32_t v) {{ {body} }}"));
    let folder = Folder::with_controller(&alarm(PREFERENCES, "NATURAL", "v > 40"), REFUSE, &glue);
    suite(&folder, "m.mch --bounds prob");
    let run = folder.hil("run m.mch --suite suite/suite.json --strict --json").exits(1).json();
    assert!(run["failed"] == 0 && run["unknown_classes"] != 0, "{run:#}");
}

#[test]
fn a_class_beyond_32_bits_is_unknown_until_the_range_is_stated() {
    let folder = Folder::with_machine(&alarm("", "NATURAL", "v > 5000000000"), "");
    let open = suite(&folder, "m.mch");
    let class = class(&open, "v : NATURAL & v > 5000000000");
    assert_eq!(class["status"], "unknown");
    assert!(class["reason"].as_str().unwrap().contains("give the range in the model"));
    assert_eq!(count(&open, "infeasible") + count(&open, "unreachable"), 0);

    folder.edit("m.mch", "NATURAL", "0..6000000000");
    assert_eq!(count(&suite(&folder, "m.mch"), "unknown"), 0);
    let folder = Folder::with_machine(&alarm("", "NATURAL", "v > 5000000000"), "max_int = 999");
    folder.hil("gen m.mch --out suite").exits(0).says("given `max_int` in the settings");
}

#[test]
fn a_state_that_only_a_wide_argument_reaches_is_not_unreachable() {
    let machine = "MACHINE m VARIABLES t, late INVARIANT t : NATURAL & late : BOOL
        INITIALISATION t, late := 0, FALSE OPERATIONS set(v) = PRE v : NATURAL THEN t := v END;
        look = IF t / 1000 > 4000000 THEN late := TRUE END END";
    let suite = suite(&Folder::with_machine(machine, ""), "m.mch");
    assert_eq!(class(&suite, "t / 1000 > 4000000")["status"], "unknown");
    assert_eq!(count(&suite, "unreachable"), 0);
}

#[test]
fn ordinary_naturals_leave_nothing_unknown() {
    let machine = "MACHINE m VARIABLES total, calls, full
        INVARIANT total : NATURAL & calls : NATURAL & full : BOOL & (full = TRUE => total > 0)
        INITIALISATION total, calls, full := 0, 0, FALSE OPERATIONS
        add(v) = PRE v : NATURAL1 THEN total := total + v || calls := calls + 1 ||
            IF v = 0 THEN full := FALSE ELSIF total + v > 500 THEN full := TRUE END END;
        take(v) = PRE v : NATURAL1 & v <= total THEN total, full := total - v, FALSE END END";
    let folder = Folder::with_machine(machine, "");
    let suite = suite(&folder, "m.mch");
    assert!(count(&suite, "unknown") == 0 && count(&suite, "infeasible") > 0, "{suite:#}");
    folder.hil("check m.mch --prove").exits(0);
}

#[test]
fn a_proof_looks_past_32_and_64_bits() {
    for body in [
        "go(v) = PRE v : NATURAL THEN ok := bool(v < 5000000000) END",
        "go(v) = PRE v : INTEGER THEN ok := bool(v > -(2 ** 80)) END",
        "go(v) = PRE v : NATURAL * BOOL THEN ok := bool(v /= 5000000000 |-> TRUE) END",
        "go = ANY v WHERE v : NATURAL THEN ok := bool(v < 5000000000) END",
        "go = SELECT #v.(v : NATURAL & v / 1000 = 5000000) THEN ok := FALSE END",
        "go = ok := bool(!v.(v : NATURAL & v > 5000000000 => v mod 2 = 1))",
    ] {
        let machine = format!(
            "MACHINE m VARIABLES ok INVARIANT ok : BOOL & ok = TRUE INITIALISATION ok := TRUE
            OPERATIONS {body} END"
        );
        let folder = Folder::with_machine(&machine, "");
        let proof = &folder.hil("check m.mch --prove --json").exits(1).json()["proof"];
        assert_ne!(proof["obligations"][1]["verdict"], "proved", "{body}");
        assert_eq!(count(&suite(&folder, "m.mch"), "unreachable"), 0, "{body}");
    }
}

const BAYS: &str = "MACHINE m SETS CAR VARIABLES parked, lit
    INVARIANT parked <: CAR & card(parked) < 6 & lit : BOOL INITIALISATION parked, lit := {}, FALSE
    OPERATIONS park(c) = PRE c : CAR THEN IF card(parked) = 5 THEN skip END || parked := parked \\/ {c} END;
    flip = lit := bool(lit = FALSE) END";

#[test]
fn what_depends_on_an_unstated_size_is_open() {
    for size in ["", "DEFINITIONS scope_CAR == 2", "DEFINITIONS SET_PREF_DEFAULT_SETSIZE == 4"] {
        let folder = Folder::with_machine(&BAYS.replace("SETS", &format!("{size} SETS")), "");
        let proof = &folder.hil("check m.mch --prove --json").exits(1).json()["proof"];
        let verdict = |index: usize| proof["obligations"][index]["verdict"].as_str().unwrap();
        assert_eq!([verdict(1), verdict(2)], ["unknown", "proved"], "{size}");
        assert_eq!(class(&suite(&folder, "m.mch"), "card(parked) = 5")["status"], "unknown");
        folder.hil("check m.mch --prove --bounds prob").exits(0);
    }
    let sized = |size: u32| Folder::with_machine(BAYS, &format!("set_sizes.CAR = {size}"));
    sized(5).hil("check m.mch --prove").exits(0).says("0 unknown, for card(CAR) = 5");
    sized(6).hil("check m.mch --prove").exits(1).says("can break the invariant");
}

#[test]
fn an_open_proof_is_incomplete_unless_it_is_accepted() {
    let folder = Folder::with_machine(BAYS, "");
    let check = |flags: &str, status, outcome: &str| {
        let text = folder.hil(&format!("check m.mch --prove {flags}")).exits(status);
        let text = text.says("[models.m.set_sizes]").stdout;
        assert_eq!(text.lines().last().unwrap().starts_with("INCOMPLETE"), status == 1);
        let json = folder.hil(&format!("check m.mch --prove --json {flags}")).exits(status).json();
        assert_eq!(json["proof"]["outcome"], outcome);
    };
    check("", 1, "incomplete");
    check("--no-strict", 0, "accepted");
    folder.edit("hil.toml", "[models.m]", "strict = false\n[models.m]");
    check("", 0, "accepted");
    check("--strict", 1, "incomplete");
}

#[test]
fn a_running_total_is_proved() {
    Folder::with_models().hil("check validator.mch --prove").exits(0).says("6 proved");
}

#[test]
fn a_constant_beyond_32_bits_is_not_taken_to_be_the_only_one() {
    let prove = |property: &str| {
        let machine = format!(
            "MACHINE m CONSTANTS k PROPERTIES k : NATURAL & {property}
            VARIABLES x INVARIANT x : NATURAL INITIALISATION x := k END"
        );
        Folder::with_machine(&machine, "").hil("check m.mch --prove")
    };
    prove("k > 5000000000").exits(1).says("[models.m.constants]");
    prove("k mod 5000000000 = 1").exits(1).says("[models.m.constants]");
    prove("k * 7 = 7000007").exits(0);
}

#[test]
fn a_chart_integer_without_a_range_does_not_overflow() {
    let folder = Folder::empty();
    folder.write(
        "m.scxml",
        r#"<scxml xmlns="http://www.w3.org/2005/07/scxml" version="1.0" name="m" datamodel="ecmascript">
        <datamodel><data id="sum" expr="0"/></datamodel>
        <state id="on"><transition event="add">
        <assign location="sum" expr="sum + _event.data.amount"/></transition></state></scxml>"#,
    );
    assert_eq!(suite(&folder, "m.scxml")["model_faults"], json!([]));
    folder.hil("check m.scxml --prove").exits(0);
    folder.write("hil.toml", "[models.m]\nchart.ranges = { sum = [0, 99], amount = [0, 9] }");
    let suite = suite(&folder, "m.scxml");
    assert_ne!(suite["model_faults"], json!([]));
    assert!(suite.to_string().contains("wraps to 1 in 8 bits"));
}

#[test]
fn an_argument_that_is_narrowed_before_it_is_checked_fails() {
    for (word, range, wire, narrow, side) in [
        ("PRE", (0_i64, 90_i64), "int32_t", "uint8_t", ">"),
        ("PRE", (0, 90), "int32_t", "uint8_t", "<"),
        ("SELECT", (-40, -10), "int32_t", "int8_t", ">"),
        ("SELECT", (-900, 900), "int32_t", "int16_t", "<"),
        ("PRE", (1000, 50000), "int32_t", "uint16_t", ">"),
        ("PRE", (5, 3_000_000_000), "int64_t", "uint32_t", ">"),
    ] {
        let (min, max) = range;
        let machine = format!(
            "MACHINE m VARIABLES x INVARIANT x : INTEGER INITIALISATION x := 0 OPERATIONS
            set(on, v) = {word} on : BOOL & v : {min}..{max} THEN x := v END END"
        );
        // The one side is narrowed first, and the other is checked in full.
        let set = |ty: &str| {
            let body = format!(
                "int64_t n = v {side} 0 ? ({ty})v : v;
                if (n < {min} || n > {max}) return false; x = n; return true;"
            );
            glue("int64_t", "x", &format!("bool glue_set(bool on, {wire} v) {{ {body} }}"))
        };
        let folder = Folder::with_controller(&machine, REFUSE, &set("int64_t"));
        folder.hil("run m.mch --strict").exits(0);
        folder.compile("m.mch", &set(narrow), &[]);
        let run = folder.hil("run m.mch --json").exits(1).json();
        let failed = tests(&run, "fail");
        assert!(failed.iter().all(wraps), "{narrow}");
        assert!(!failed.is_empty());
    }
}

#[test]
fn integers_wrap_in_sets_of_numbers_and_inside_structures() {
    for (clause, wrapped) in [
        ("v : {5, 10}", "261"),
        ("v : NAT & v <= 20", "256"),
        ("v : BOOL * (1..9)", "257"),
        ("v : struct(a : 1..9, b : 20..29)", "276"),
        ("v <: 1..3", "257"),
        ("v : BOOL --> 1..3", "65537"),
    ] {
        let machine = format!("MACHINE m OPERATIONS set(v) = PRE {clause} THEN skip END END");
        let suite = suite(&Folder::with_machine(&machine, ""), "m.mch");
        let all = suite["tests"].as_array().unwrap().iter().filter(wraps);
        let sent: Vec<_> = all.map(|it| it["steps"][0]["arguments"]["v"].to_string()).collect();
        assert!(sent.iter().any(|it| it.contains(wrapped)) && sent.len() <= 8, "{clause} {sent:?}");
    }
}

#[test]
fn an_argument_that_wraps_has_the_oracle_of_its_class() {
    let machine = "MACHINE m VARIABLES x INVARIANT x : 0..50 INITIALISATION x := 0
        OPERATIONS add(v) = PRE v : 1..9 & x + v <= 50 THEN x := x + v END END";
    let add = "bool glue_add(int32_t v) {
        if (v > 9) abort();
        if (v < 1 || x + v > 50) return false;
        x += v; return true; }";
    let folder = Folder::with_controller(machine, REFUSE, &glue("int32_t", "x", add));
    let id = class(&suite(&folder, "m.mch"), "v = 10 & x + v <= 50")["id"].clone();
    let id = id.as_str().unwrap();
    folder.hil(&format!("oracle set m.mch --class {id} --waive --author a --rationale r")).exits(0);
    let run = folder.hil("run m.mch --strict --json").exits(0).json();
    assert_eq!(tests(&run, "waived").into_iter().filter(wraps).count(), 2);
}

#[test]
fn a_value_that_the_interface_cannot_carry_is_no_test_and_is_not_open() {
    let machine = "MACHINE m VARIABLES x INVARIANT x : NATURAL INITIALISATION x := 0 OPERATIONS
        cube(v) = PRE v : NAT THEN IF v > 3000000 THEN x := v * v * v ELSE x := v END END END";
    let cube = "bool glue_cube(int32_t v) { if (v < 0) return false; x = v; return true; }";
    let folder = Folder::with_controller(machine, REFUSE, &glue("int64_t", "x", cube));
    let mut suite = suite(&folder, "m.mch");
    let wide = class(&suite, "v : NAT & v > 3000000");
    assert!(wide["reason"].as_str().unwrap().contains("the interface can carry"), "{wide}");
    assert_eq!(folder.hil("run m.mch --strict --json").exits(0).json()["skipped"], 0);

    // As the first release stored it.
    let id = wide["id"].clone();
    let classes = suite["classes"].as_array_mut().unwrap();
    classes.iter_mut().find(|it| it["id"] == id).unwrap()["status"] = json!("tested");
    let step = json!({"role": "body", "operation": "cube", "arguments": {"v": "10000000"},
        "results": {}, "state": {"x": "1000000000000000000000"}});
    suite["tests"].as_array_mut().unwrap().push(json!({"id": id, "operation": "cube",
        "kind": "valid", "classes": [id], "initial": {"x": "0"}, "steps": [step]}));
    folder.write("old.json", &suite.to_string());
    assert_eq!(
        folder.hil("run m.mch --suite old.json --strict --json").exits(0).json()["skipped"],
        0
    );
}

#[test]
fn a_state_over_a_given_set_that_has_no_initialisation_gets_no_tests() {
    let folder = Folder::empty();
    folder.write(
        "m.tex",
        r"\begin{zed} [CAR] \end{zed}
        \begin{schema}{Lot} parked : \power CAR \where \# parked \leq 40 \end{schema}
        \begin{schema}{Park} \Delta Lot \\ c? : CAR
        \where c? \notin parked \\ \# parked < 40 \\ parked' = parked \cup \{c?\} \end{schema}",
    );
    assert_eq!(folder.hil("gen m.tex --out suite --json").exits(0).json()["tests"], 0);
}
