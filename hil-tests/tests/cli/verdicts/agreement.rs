//! However a run ends, all that tell of it agree.

use std::fs::{File, remove_file};

use hil_tests::command::{Finished, command};

use super::*;

const COMMANDS: [&str; 4] =
    ["run m.mch", "rig", "soak m.mch --steps 300 --seed 1", "replay m.mch calls.prob2trace"];
/// Each with the headline and the exit status that it gives by itself.
const ENDINGS: [(&str, &str, i32); 8] = [
    ("wrong", "FAILED", 1),
    ("ends-badly", "FAILED", 1),
    ("open", "INCOMPLETE", 1),
    ("interrupts", "NO VERDICT", 3),
    ("unplugged", "NO VERDICT", 3),
    ("unsafe", "NO VERDICT", 3),
    ("full-report", "NO VERDICT", 3),
    ("full-output", "NO VERDICT", 3),
];
const RANDOM_CASES: usize = 24;

/// Returns the headline and the exit status.
fn check(folder: &Folder, words: &str, endings: &[&str], is_json: bool) -> (String, i32) {
    let context = format!("hil {words} with {endings:?}");
    let has = |ending| endings.contains(&ending);
    for name in ENDINGS.map(|it| it.0).into_iter().chain(["gone", ".hil/runs.sqlite", "m.csv"]) {
        let _ = remove_file(folder.path().join(name));
    }
    endings.iter().for_each(|name| folder.write(name, ""));
    // Nothing can call `halt` then, and nobody has said what the last call must do.
    let halt =
        if has("open") { "halt = PRE flow > 50 THEN flow := 0 END" } else { "halt = flow := 0" };
    folder.write("m.mch", &PUMP.replace("halt = flow := 0", halt));
    folder.write("calls.prob2trace", &trace(&["pump 1", "pump 2", "pump 3", "pump 4", "halt"]));

    let matrix = if has("full-report") { "/dev/full" } else { "m.csv" };
    let form = if is_json { "--json" } else { "" };
    let mut hil = command(
        folder.path(),
        &format!("{words} {form} --junit j.xml --html r.html --matrix {matrix}"),
    );
    if has("full-output") {
        hil.stdout(File::create("/dev/full").unwrap());
    }
    let run = Finished::from(hil.output().unwrap());
    let page = folder.read("r.html");
    let word = |headline: &str| headline.split([':', '(']).next().unwrap().trim().to_owned();
    let headline = word(html_headline(&page));
    let status = match &*headline {
        "PASSED" => 0,
        "FAILED" | "INCOMPLETE" => 1,
        _ => 3,
    };
    assert_eq!(run.status, status, "{context}: {run:#?}");
    assert_eq!(is_red(&folder.read("j.xml")), status != 0, "{context}");
    if !has("full-output") && is_json {
        assert!(
            run.json()["verdict"] == headline && run.json()["exit_status"] == status,
            "{context}"
        );
    } else if !has("full-output") {
        assert_eq!(word(last_line(&run.stdout)), headline, "{context}");
    }
    if !has("full-report") {
        let cell = folder.read("m.csv").lines().last().unwrap().rsplit(',').next().map(word);
        assert_eq!(cell.as_ref(), Some(&headline), "{context}");
    }
    let report = folder.hil("report --junit again.xml").exits(status);
    assert_eq!(word(last_line(&report.stdout)), headline, "{context}");
    assert_eq!(is_red(&folder.read("again.xml")), status != 0, "{context}");
    (headline, status)
}

#[test]
fn each_ending_has_its_verdict_in_every_command() {
    let folder = pump("operations.pump.invalid = 'refuse'");
    for words in COMMANDS {
        assert_eq!(check(&folder, words, &[], false), ("PASSED".to_owned(), 0), "{words}");
        for (ending, headline, status) in ENDINGS {
            // A replay is one test, so with that open, nothing has passed.
            let is_all = ending == "open" && words.starts_with("replay");
            let expected =
                if is_all { ("NO VERDICT".to_owned(), 3) } else { (headline.to_owned(), status) };
            assert_eq!(check(&folder, words, &[ending], false), expected, "{words} with {ending}");
        }
    }
}

#[test]
fn endings_that_come_together_give_one_verdict() {
    let (folder, mut random) =
        (pump("operations.pump.invalid = 'refuse'"), fastrand::Rng::with_seed(13));
    for _ in 0..RANDOM_CASES {
        let endings =
            Vec::from_iter(ENDINGS.map(|it| it.0).into_iter().filter(|_| random.u8(..4) == 0));
        let (words, is_strict) = (COMMANDS[random.usize(..COMMANDS.len())], random.bool());
        let flag = if is_strict { "" } else { "--no-strict" };
        let (_, status) = check(&folder, &format!("{words} {flag}"), &endings, random.bool());
        let is_accepted = endings == ["open"] && !is_strict && !words.starts_with("replay");
        assert_eq!(
            status == 0,
            endings.is_empty() || is_accepted,
            "{words} {flag} with {endings:?}"
        );
    }
}

#[test]
fn an_identical_board_does_not_make_up_for_a_board_that_is_not_safe() {
    let folder = pump(REFUSE);
    folder.edit("hil.toml", "targets = ['native']", "targets = ['native']\ncopies = 2");
    // Only the copy that holds a lock never gets there. It takes the lock again when it restarts.
    let lock = r#"#include <fcntl.h>
        static bool holds_lock;
        __attribute__((constructor)) static void lock(void) {
            struct flock whole = {.l_type = F_WRLCK};
            holds_lock = fcntl(open("lock", O_CREAT | O_WRONLY, 0600), F_SETLK, &whole) == 0;
        }"#;
    let glue = GLUE.replace(r#"has("unsafe")"#, "holds_lock");
    folder.compile("m.mch", &format!("{lock}{glue}"), &[]);
    folder.hil("rig").exits(3).says("did not confirm its safe state");
}

#[test]
fn any_command_fails_if_its_answer_cannot_be_written() {
    let folder = Folder::with_models();
    for words in ["check tank.mch", "explore tank.mch --json", "bind tank.mch"] {
        let mut hil = command(folder.path(), words);
        let run = Finished::from(hil.stdout(File::create("/dev/full").unwrap()).output().unwrap());
        run.exits(3).says("cannot write to standard output");
    }
}
