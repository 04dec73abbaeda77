//! Enumerations, sets, functions, sequences and records, as devices show them.

use std::collections::BTreeSet;

use crate::bench;
use crate::shell::Shell;

const MODEL: &str = "MACHINE hall
SETS DOOR = {front, back, side}; MODE = {manual, auto}
VARIABLES open, mode, visits, queue, last, secret
INVARIANT open <: DOOR & mode : MODE & visits : DOOR --> BOOL & queue : seq(DOOR) & size(queue) <= 2
    & last : DOOR * BOOL & secret : BOOL
INITIALISATION open, mode, visits, queue, last, secret := {}, manual, DOOR * {FALSE}, [], (front |-> FALSE), FALSE
OPERATIONS
    choose(next) = PRE next : MODE THEN mode := next END;
    unlock(doors) = PRE doors <: DOOR THEN open := doors END;
    visit(how) = PRE how : DOOR * BOOL THEN
        visits := visits <+ {how} || last := how || queue := [prj1(DOOR, BOOL)(how)] ^ (queue /|\\ min({1, size(queue)}))
    END
END";

const MAPPING: &str = r#"format = 1
protocol = "console"
prompt = "> "
hidden = ["secret"]
reset = { send = "reset" }
[operations]
choose = { send = "mode ${next}" }
unlock = { send = "open ${doors}", separator = "+" }
visit = { send = "visit ${how.1} ${how.2}" }
[variables]
mode = { send = "status", reply = '^mode: (\S+)' }
open = { send = "status", reply = '^open:(.*)' }
visits = { send = "status", reply = '^visits: (.*)' }
queue = { send = "status", reply = '^queue: (.*)' }
"last.1" = { send = "status", reply = '^last: (\w+)' }
"last.2" = { send = "status", reply = '^last: \w+ (\w+)' }
[values]
manual = 4
TRUE = "yes"
FALSE = "no"
"#;

/// Its queue holds `room` doors.
fn hall(room: usize) -> Shell {
    let start = || {
        (
            "4".to_owned(),
            String::new(),
            BTreeSet::new(),
            Vec::<String>::new(),
            "front no".to_owned(),
        )
    };
    let mut state = start();
    Shell::plain(move |line| {
        let (mode, open, visited, queue, last) = &mut state;
        match line.split(' ').collect::<Vec<_>>()[..] {
            ["reset"] => state = start(),
            ["mode", next] => *mode = next.to_uppercase(),
            ["open", ref doors @ ..] => *open = doors.concat().replace('+', " "),
            ["visit", door, answer] => {
                _ = if answer == "yes" {
                    visited.insert(door.to_owned())
                } else {
                    visited.remove(door)
                };
                queue.insert(0, door.to_owned());
                queue.truncate(room);
                *last = format!("{door} {answer}");
            }
            _ => {
                let visits = ["side", "front", "back"]
                    .map(|it| format!("{it}={}", if visited.contains(it) { "yes" } else { "no" }));
                let (visits, queue) = (visits.join(" "), queue.join(", "));
                return Some(format!(
                    "mode: {mode}\nopen: {open}\nvisits: {visits}\nqueue: [{queue}]\nlast: {last}"
                ));
            }
        }
        Some(String::new())
    })
}

#[test]
fn compound_values_pass_as_text_whole_or_in_parts() {
    let folder = bench(MAPPING);
    folder.write("hall.mch", MODEL);
    folder.write("hil.toml", "[models.hall]\ndeadline_ms = 10000");
    let soak = |shell: &Shell| {
        folder.hil(&format!(
            "soak hall.mch --seed 1 --steps 300 --mapping device.toml --port {}",
            shell.address
        ))
    };
    let right = hall(2);
    soak(&right).exits(0);
    assert!(right.heard().iter().any(|line| line.starts_with("open front+")));
    soak(&hall(1)).exits(1).says("queue");
    folder.edit("device.toml", "manual = 4", "manual = 5");
    soak(&hall(2)).exits(1).says("holds `4`, which is none of: 5, auto");
}

#[test]
fn an_argument_cannot_end_a_line_or_start_another_command() {
    for text in ["a\\nreset", "a;reset", "a reset"] {
        let mapping = "format = 1\nprotocol = 'console'\nprompt = '> '\nreset = { send = 'clear' }
            operations.name = { send = 'name ${IF loud = TRUE THEN \"TEXT\" ELSE \"plain\" END}' }";
        let (folder, shell) =
            (bench(&mapping.replace("TEXT", text)), Shell::plain(|_| Some(String::new())));
        folder
            .write("m.mch", "MACHINE m OPERATIONS name(loud) = PRE loud : BOOL THEN skip END END");
        folder.write("hil.toml", "");
        let run = format!("run m.mch --mapping device.toml --port {}", shell.address);
        folder.hil(&run).exits(1).says("could be taken for more than a value");
        assert_eq!(
            BTreeSet::from_iter(shell.heard()),
            ["clear".to_owned(), "name plain".to_owned()].into()
        );
    }
}
