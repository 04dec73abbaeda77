//! Consoles of many habits, and what must never pass on one.

use hil_tests::ports::DeadPort;

use crate::shell::{MAPPING, Shell, Tank, say};
use crate::{bench, run_tank};

/// Gives what a console prints for a command and its reply.
type Habit = fn(&str, &str) -> String;

/// For a device that is meant to fall silent.
fn impatient() -> String {
    MAPPING.replace("reset =", "timeout_ms = 500\nreset =")
}

#[test]
fn a_correct_tank_passes_and_each_faulty_one_fails() {
    let folder = bench(MAPPING);
    run_tank(&folder, &Shell::tank(Tank::RIGHT).address).exits(0).says("(physical)");
    for tank in Tank::FAULTY {
        run_tank(&folder, &Shell::tank(tank).address)
            .exits(1)
            .says("FAILED")
            .says("--mapping device.toml");
    }
}

#[test]
fn no_habit_of_a_console_changes_the_verdict() {
    let habits: [Habit; 5] = [
        |_, reply| format!("{reply}\n> "),
        |_, reply| format!("{reply}\rplant:~> "),
        |line, reply| format!("{line}\r\n\x1b[1;31m{reply}\x1b[0m\r\n\0\x1b[32m> \x1b[m"),
        |line, reply| {
            let log = if reply.is_empty() { "" } else { "fan: no ERR seen\n" };
            format!("{line}\n[ 12.034] ERR level=77\n{log}{reply}\n> ")
        },
        // Zephyr's shell prints a log wherever it is, and then its prompt again.
        |line, reply| {
            let (log, (start, rest)) =
                ("[00:00:01.000,000] <inf> pump: level=77\r\n", reply.split_at(reply.len() / 2));
            format!("\x1b[2D\x1b[J{log}> {line}\r\n{start}{log}{rest}\r\n> ")
        },
    ];
    let folder = bench(MAPPING);
    for habit in habits {
        let mut tank = Tank::RIGHT;
        let shell = Shell::serve(b'\n', move |line, out| {
            habit(line, &tank.answer(line)).bytes().for_each(|byte| drop(out.write(&[byte])));
        });
        run_tank(&folder, &shell.address).exits(0);
    }
}

#[test]
fn a_modem_needs_a_carriage_return_and_ends_its_replies_with_a_line() {
    let mut tank = Tank::RIGHT;
    let modem = Shell::serve(b'\r', move |line, out| match &*tank.answer(line) {
        "ERR" => say(out, &format!("{line}\r\r\nERROR\r\n")),
        reply => say(out, &format!("{line}\r\r\n{reply}\r\n\r\nOK\r\n")),
    });
    let folder =
        bench(&MAPPING.replace("prompt = \"> \"", "end = '^(OK|ERROR)$'\ntimeout_ms = 3000"));
    run_tank(&folder, &modem.address).exits(0);
}

#[test]
fn an_instrument_answers_only_queries_and_keeps_its_errors_in_a_queue() {
    let (mut tank, mut has_error) = (Tank::RIGHT, false);
    let instrument = Shell::serve(b'\n', move |line, out| match line {
        "LEV?" => say(out, &format!("{:+.6E}\n", tank.level as f64 / 1000.0)),
        "SYST:ERR?" if std::mem::take(&mut has_error) => say(out, "-222,\"Data out of range\"\n"),
        "SYST:ERR?" => say(out, "+0,\"No error\"\n"),
        _ => has_error |= tank.answer(line) == "ERR",
    });
    let folder = bench(
        r#"format = 1
        protocol = "console"
        unavailable = ["draw", "is_low"]
        reset = { send = "reset" }
        operations.fill = [{ send = "fill ${litres}" }, { send = "SYST:ERR?", reply = '^\+0,', refused = '^-' }]
        variables.level = { send = "LEV?", reply = '^([-+.\dE]+)$', scale = 1000 }"#,
    );
    let run = run_tank(&folder, &instrument.address).exits(1).says("INCOMPLETE").says(" 0 fail");
    run.says("no way to call `draw`");
    assert!(instrument.heard().contains(&"fill 21".to_owned()));
}

#[test]
fn silence_and_an_echo_are_no_device() {
    let echoed = "format = 1\nprotocol = 'console'\ntimeout_ms = 100\nreset = { send = 'reset' }
        unavailable = ['fill', 'draw', 'is_low']\nvariables.level = { send = 'level 0', reply = 'level (\\d)' }";
    run_tank(&bench(echoed), &DeadPort::silent().path).exits(3).says("no reply to `level 0`");
    run_tank(&bench(echoed), &DeadPort::echoing().path).exits(3).says("`level 0`");
}

#[test]
fn a_write_with_no_answer_is_not_sent_again_and_its_test_does_not_pass() {
    let (mut tank, mut has_dropped) = (Tank::RIGHT, false);
    let shell = Shell::plain(move |line| {
        let is_dropped = line == "fill 20" && !std::mem::replace(&mut has_dropped, true);
        Some(tank.answer(line)).filter(|_| !is_dropped)
    });
    run_tank(&bench(&impatient()), &shell.address).exits(3).says("no reply to `fill 20`");
    let writes = shell.heard().into_iter().filter(|line| line != "status");
    assert_eq!(writes.skip_while(|line| line != "fill 20").nth(1).unwrap(), "reset");
}

#[test]
fn a_call_that_is_never_answered_fails_and_so_does_an_unknown_reply() {
    for (reply, words) in
        [(None, "no reply to `low`"), (Some("low: maybe"), "which does not match")]
    {
        let mut tank = Tank::RIGHT;
        let shell = Shell::plain(move |line| {
            if line == "low" { reply.map(str::to_owned) } else { Some(tank.answer(line)) }
        });
        let (folder, port) = (bench(&impatient()), &shell.address);
        let run = format!(
            "run tank.mch --port {port} --mapping device.toml --level quick --operation is_low --shrink-time 0s"
        );
        folder.hil(&run).exits(1).says("FAILED").says(words);
    }
}

#[test]
fn a_state_that_is_wrong_only_once_fails_if_the_line_cannot_be_the_cause() {
    let (mut tank, mut has_slipped) = (Tank::RIGHT, false);
    let shell = Shell::plain(move |line| {
        tank.level += i64::from(
            line == "fill 1" && tank.level < 50 && !std::mem::replace(&mut has_slipped, true),
        );
        Some(tank.answer(line))
    });
    run_tank(&bench(MAPPING), &shell.address).exits(1).says("FAILED");
}

#[test]
fn a_damaged_digit_is_neither_a_failure_nor_a_pass() {
    let (mut tank, mut has_flipped) = (Tank::RIGHT, false);
    let shell = Shell::plain(move |line| match tank.answer(line) {
        reply if reply == "level=20" && !std::mem::replace(&mut has_flipped, true) => {
            Some("level=21".into())
        }
        reply => Some(reply),
    });
    run_tank(&bench(MAPPING), &shell.address).exits(3).says("no checksum");
}

#[test]
fn a_banner_shows_a_restart() {
    let mut tank = Tank::RIGHT;
    let shell = Shell::plain(move |line| {
        Some(tank.answer(line) + if ["low", "reset"].contains(&line) { "\nBooting" } else { "" })
    });
    let folder = bench(&MAPPING.replace("reset =", "banner = '^Booting'\nreset ="));
    run_tank(&folder, &shell.address)
        .exits(1)
        .says("the device restarted: Booting")
        .says("FINDING 1: in is_low");
}

#[test]
fn the_identity_is_reported_and_another_device_is_sent_no_call() {
    let named = |name: &'static str| {
        let mut tank = Tank::RIGHT;
        Shell::plain(move |line| {
            Some(if line == "id" { name.to_owned() } else { tank.answer(line) })
        })
    };
    let identity = "identity = { send = 'id', reply = 'ACME .*', expect = 'tank' }\nreset =";
    let folder = bench(&MAPPING.replace("reset =", identity));
    let port = named("ACME tank <2>").address;
    let run = format!(
        "run tank.mch --port {port} --mapping device.toml --allow-invalid --json --html r.html"
    );
    assert_eq!(folder.hil(&run).exits(0).json()["target"]["identity"], "ACME tank <2>");
    assert!(folder.read("r.html").contains("ACME tank &lt;2&gt;"));

    let other = named("ACME kiln");
    run_tank(&folder, &other.address).exits(3).says("is `ACME kiln`");
    assert!(other.heard().iter().all(|line| line == "id"));
}

#[test]
fn an_unarmed_device_gets_no_invalid_call_and_each_is_left_safe() {
    let safe = "safe_state = [{ send = 'draw 19' }, { send = 'low' }]\nreset =";
    let folder = bench(&MAPPING.replace("reset =", safe));
    for (tank, verdict) in [(Tank::RIGHT, "INCOMPLETE"), (Tank::FAULTY[1], "FAILED")] {
        let shell = Shell::tank(tank);
        folder
            .hil(&format!("run tank.mch --port {} --mapping device.toml", shell.address))
            .exits(1)
            .says(verdict);
        let (heard, mut model) = (shell.heard(), Tank::RIGHT);
        assert!(heard.iter().all(|line| model.answer(line) != "ERR"));
        assert_eq!(heard[heard.len() - 3..], ["draw 19", "low", "status"]);
    }
    let folder = bench(
        &MAPPING.replace("reset =", "safe_state = { send = 'stop', refused = 'ERR' }\nreset ="),
    );
    run_tank(&folder, &Shell::tank(Tank::RIGHT).address)
        .exits(3)
        .says("did not confirm its safe state");
}
