//! The author's tools: `explore`, `check --prove` and `animate`.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Command;
use std::time::Duration;

use hil_tests::boards::Board;
use hil_tests::command::{Finished, Folder, HIL, command};
use serde_json::json;
use serialport::{SerialPort, TTYPort};

use crate::REFUSE;

const LAMP: &str = r#"MACHINE Lamp SETS COLOUR = {red, green}
VARIABLES colour, note INVARIANT colour : COLOUR & note : STRING
INITIALISATION colour :: COLOUR || note := "a \"b\" \\N &lt;"
OPERATIONS
    back = SELECT colour = green THEN colour := red END;
    r <-- roll = r :: NAT;
    dial(n) = PRE n : NAT & n * 3 = 370371 THEN skip END
END"#;

pub fn animate(folder: &Folder, arguments: &str, script: &str) -> Finished {
    folder.write("script", script);
    let mut command = command(folder.path(), &format!("animate {arguments}"));
    command.stdin(File::open(folder.path().join("script")).unwrap()).output().unwrap().into()
}

fn with_lamp() -> Folder {
    let folder = Folder::with_models();
    folder.write("Lamp.mch", LAMP);
    folder
}

#[test]
fn a_graph_shows_text_as_text_and_is_projected_when_it_is_too_big() {
    let folder = with_lamp();
    folder
        .hil("explore Lamp.mch --bounds prob --dot lamp.dot")
        .exits(0)
        .says("never enabled: dial");
    let graph = folder.read("lamp.dot");
    assert!(graph.contains(r#"note = \"a \\\"b\\\" \\\\N &amp;lt;\"""#), "{graph}");
    assert!(graph.contains(r#"1 -> 0 [label="back"]"#), "{graph}");

    folder.edit("tank.mch", "0..100", "0..2000");
    folder.edit("tank.mch", "<= 100", "<= 2000");
    folder.hil("explore tank.mch --dot tank.dot").exits(2).says("--project");
    folder.hil("explore tank.mch --dot tank.dot --project 'level < 10'").exits(0);
    assert_eq!(folder.read("tank.dot").matches("peripheries").count(), 2);
    folder.hil("explore tank.mch --dot tank.dot --project levl").exits(2).says("`level`?");
}

#[test]
fn an_ill_defined_expression_is_shown_with_its_state() {
    let folder = Folder::with_models();
    folder.edit("tank.mch", "bool(level < 10)", "bool(100 / (level - 25) < 10)");
    let explored = folder.hil("explore tank.mch").exits(1);
    explored
        .says("division by zero, in is_low, after: INITIALISATION; fill(5); fill(20)")
        .says("state: level = 25");
}

#[test]
fn bad_input_is_refused_under_a_memory_cap() {
    let folder = Folder::with_models();
    let machine = |body: &str| {
        let rule = format!("%n.(n : INTEGER | {}f(n + 1){})", "1 + (".repeat(300), ")".repeat(300));
        format!(
            "MACHINE M CONSTANTS f PROPERTIES f = {rule} VARIABLES x INVARIANT x : NAT
            INITIALISATION x :: 0..999 OPERATIONS a = IF x = 900 THEN {body} END END"
        )
    };
    for (body, words) in [
        ("x := card(POW(1..100))", "too many values to list"),
        ("ANY s WHERE s <: 1..100 THEN x := card(s) END", "too many values to list"),
        ("x := f(0)", "too much work"),
        (&"BEGIN ".repeat(100_000), "nested more than"),
        (&" ".repeat(9 << 20), "larger than 8 MiB"),
    ] {
        folder.write("M.mch", &machine(body));
        let mut capped = Command::new("sh");
        capped
            .args(["-c", "ulimit -v 2000000 && exec \"$0\" explore M.mch --threads 64"])
            .arg(&*HIL);
        Finished::from(capped.current_dir(folder.path()).output().unwrap()).exits(2).says(words);
    }
}

#[test]
fn the_door_is_proved_and_a_slip_is_refuted() {
    let folder = Folder::with_models();
    let proof = &folder.hil("check door.mch --prove --strict --json").exits(0).json()["proof"];
    assert_eq!(proof["proved"], proof["obligations"].as_array().unwrap().len());
    folder.edit("tank.mch", "level + litres <= 100", "level + litres <= 101");
    let found =
        folder.hil("check tank.mch --prove --json").exits(1).says("can break the invariant").json();
    let fill = &found["proof"]["obligations"][1];
    assert_eq!(
        (&fill["name"], &fill["counter_examples"][0]["after"]),
        (&json!("fill"), &json!({"level": "101"}))
    );
    assert_eq!(found["proof"]["proved"], 3);
}

#[test]
fn a_script_steps_back_and_forth_and_ends_at_its_first_failure() {
    let folder = Folder::with_models();
    let script = "\u{feff}// Fill it.\r\nfill(20), 4 times; draw(level / 16)\r\nassert given = 5 & level = 75\r\n\
        back 2\r\nforward\r\nlevel + 1\r\nops fill\r\n7\r\ninvalid fill(14)\r\n";
    let session = animate(&folder, "tank.mch --json", script).exits(0).json();
    assert_eq!(
        (&session["state"], session["steps"].as_array().unwrap().len()),
        (&json!({"level": "87"}), 5)
    );
    assert_eq!(session["commands"][6]["output"], "81\n");
    for (line, status, words) in [
        ("fill(21)", 1, "fill(21) is not enabled"),
        ("assert level = 2", 1, "level = 1"),
        ("invalid fill(2)", 1, "fill(2) is enabled"),
        ("1 / (level - 1)", 1, "division by zero"),
        ("fil(2)", 2, "did you mean `fill`?"),
        ("fill(TRUE)", 2, "expected INTEGER"),
        ("back 2", 2, "only 1"),
        ("save tank.mch", 2, "left as it is"),
    ] {
        let ended =
            animate(&folder, "tank.mch", &format!("fill(1)\n{line}\nfill(13)")).exits(status);
        assert!(!ended.says("script line 2").says(words).stdout.contains("fill(13)"));
    }
}

#[test]
fn outcomes_are_chosen_and_an_operation_hides_a_command() {
    let script = "outcomes\nchoose 2\nback\nassert colour = red\n:back\nassert colour = green\nroll; choose r = 1234567\nops";
    let session = animate(&with_lamp(), "Lamp.mch", script).exits(0);
    session.says("one of 2 outcomes").says("r = 1234567").says("dial(123457)");
}

#[test]
fn saved_steps_run_as_tests_and_a_wrong_model_fails_in_step() {
    let folder = Folder::with_target(Board::Microbit, "tank", "tank", REFUSE);
    let script =
        "fill(20); draw(5); save mine.json\nback; is_low; invalid fill(21); save mine.json";
    animate(&folder, "tank.mch --target bench", script).exits(0).says("the controller refused it");
    let run = folder.hil("run tank.mch --suite mine.json --strict --json").exits(0).json();
    assert_eq!(run["passed"], 2);
    assert_eq!(run["scope"], "saved steps");
    folder.edit("tank.mch", "level < 10", "level < 11");
    let failed = animate(&folder, "tank.mch --target bench", "fill(10); is_low").exits(1);
    failed.says("low: expected TRUE, observed FALSE");
}

#[test]
fn a_choice_that_shows_only_later_mends_the_steps_before() {
    let folder = Folder::with_target(Board::Microbit, "tank", "tank", "hidden = ['leak']");
    folder.edit(
        "tank.mch",
        "VARIABLES level\nINVARIANT",
        "VARIABLES level, leak\nINVARIANT leak : -1..0 &",
    );
    folder.edit("tank.mch", "INITIALISATION", "INITIALISATION leak :: -1..0 ||");
    folder.edit("tank.mch", "level := level + litres", "level := level + litres + leak");
    let script = "is_low; assert leak = -1; fill(7); save mine.json";
    let session = animate(&folder, "tank.mch --target bench --json", script).exits(0).json();
    assert_eq!(
        (&session["initial"]["leak"], &session["state"]["level"]),
        (&json!("0"), &json!("7"))
    );
    folder.hil("run tank.mch --suite mine.json").exits(0);
}

#[test]
fn the_prompt_completes_names_and_recalls_lines() {
    let folder = Folder::with_models();
    let (mut terminal, far_end) = TTYPort::pair().unwrap();
    terminal.set_timeout(Duration::from_secs(120)).unwrap();
    let end = || File::options().read(true).write(true).open(far_end.name().unwrap()).unwrap();
    let mut hil = command(folder.path(), "animate tank.mch");
    let mut hil =
        hil.env("TERM", "xterm").stdin(end()).stdout(end()).stderr(end()).spawn().unwrap();
    // Each line is typed once the prompt is back, since the editor drops what comes early.
    for (keys, answer) in [
        ("", "fill(1)"),
        ("fi\t7)\r", "level = 7"),
        ("\x1b[A\r", "level = 14"),
        ("fill(99)\r", "is not enabled"),
        ("100 - lev\t\r", "86"),
    ] {
        terminal.write_all(keys.as_bytes()).unwrap();
        let mut shown = Vec::new();
        while !String::from_utf8_lossy(&shown)
            .split_once(answer)
            .is_some_and(|it| it.1.contains("tank> "))
        {
            let mut bytes = [0; 4096];
            let count =
                terminal.read(&mut bytes).unwrap_or_else(|_| panic!("{}", shown.escape_ascii()));
            shown.extend(&bytes[..count]);
        }
    }
    terminal.write_all(b"\x04").unwrap();
    assert!(hil.wait().unwrap().success());
}
