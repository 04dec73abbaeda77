//! Recordings of a bus and transcripts of a console, of which the first wrong line is known.

use hil_tests::command::Folder;

use crate::bench;

#[track_caller]
fn first_unexplained(folder: &Folder, mapping: &str, log: &str, flags: &str) -> Option<u64> {
    folder.write("own.log", log);
    let machine = mapping.split('.').next().unwrap();
    let checked =
        folder.hil(&format!("check-log {machine}.mch own.log --mapping {mapping} --json {flags}"));
    let row = checked.json()["first_unexplained"].as_u64();
    checked.exits(row.is_some().into());
    row
}

/// `fill(5)`, with a level that is sent before the reply, and then `draw(7)`.
const TANK: &str = "(1.00) can0 102#0064\n(1.01) can0 100#0205000000\n(1.02) can0 102#0064\n\
    (1.04) can0 102#0096\n(1.05) can0 101#1000\n(1.06) can1 7FF#00\n(2.00) can0 100#1307000000\n\
    (2.01) can0 101#1105\n(2.02) can0 102#0064\n";

#[test]
fn frames_are_calls_replies_and_values() {
    let (folder, mapping) = (bench(), "tank.can.toml");
    folder.edit(mapping, "Status = {", "# {");
    let first = |log: &str| first_unexplained(&folder, mapping, log, "");
    assert_eq!(first(TANK), None);
    assert_eq!(first(&TANK.replace("101#1105", "101#1107")), Some(7), "it gives more than it has");
    assert_eq!(first(&TANK.replace("101#1000", "101#2000")), Some(2), "it refuses");
    assert_eq!(first(&format!("{TANK}(2.04) can0 102#006E\n")), Some(10), "it changes by itself");
    assert_eq!(
        first(&TANK.replace("(2.02) can0 102#0064", "(2.02) can0 102#0096\n(3.02) can0 102#0064")),
        Some(10),
        "it is late"
    );

    let two_buses = format!("{TANK}(2.04) can1 102#0FFF\n");
    assert_eq!(first_unexplained(&folder, mapping, &two_buses, "--channel can0"), None);
    folder
        .hil(&format!("check-log tank.mch own.log --mapping {mapping}"))
        .exits(2)
        .says("own.log:10: the id 102 is on can0");
}

#[test]
fn what_the_bus_does_not_show_is_inferred() {
    let (folder, mapping) = (bench(), "tank.can.toml");
    folder.edit(mapping, "Status = {", "# {");
    folder.edit(mapping, "reset =", "unavailable = ['fill']\nreset =");
    let log = "(1.0) can0 102#0064\n(1.1) can0 102#0096\n";
    assert_eq!(first_unexplained(&folder, mapping, log, ""), None);
    assert_eq!(
        first_unexplained(&folder, mapping, &format!("{log}(1.2) can0 102#0064\n"), ""),
        Some(3)
    );
}

const CONSOLE: &str = r#"format = 1
protocol = "console"
prompt = "> "
reset = { send = "reset" }
[operations]
fill = { send = "fill ${litres * 1000}", refused = "ERR" }
draw = [{ send = "amount ${litres}" }, { send = "open", reply = 'gave (?<given>\d+)' }]
is_low = { send = "low?", reply = '(?<low>on|off)' }
[variables]
level = { send = "status", reply = 'level=(?<level>\d+)' }
[values]
TRUE = "on"
FALSE = "off"
"#;

const TRANSCRIPT: &str = "Tank 7.0\n\x1b[32mtank> \x1b[0mfill 6\x08 \x0820000\ntank> help\nfill, open\n\
    tank> amount 12\ntank> open\n[00:00:01.000,000] <inf> pump: on\ngave 12\ntank> status\nlevel=8\n\
    tank> low?\non\ntank> reset\ntank> status\nlevel=0\ntank> ";

#[test]
fn a_transcript_is_read_as_a_terminal_program_saves_it() {
    let (folder, mapping) = (bench(), "tank.console.toml");
    folder.write(mapping, CONSOLE);
    let stamped = |text: &str| {
        text.lines().map(|it| format!("[2024-05-01 10:00:00.250] {it}\r\n")).collect::<String>()
    };
    for (old, new, row) in [
        ("", "", None),
        ("level=8", "level=9", Some(10)),
        ("gave 12", "gave 11", Some(5)),
        ("gave 12", "jammed", Some(8)),
        ("\non", "\noff", Some(11)),
        ("level=0", "level=8", Some(15)),
    ] {
        let text = TRANSCRIPT.replacen(old, new, 1);
        assert_eq!(first_unexplained(&folder, mapping, &text, ""), row, "{new}");
        assert_eq!(first_unexplained(&folder, mapping, &stamped(&text), ""), row, "{new}, stamped");
    }
    folder.write("own.log", "> help\n> fill 1000\n");
    folder
        .hil(&format!("check-log tank.mch own.log --mapping {mapping}"))
        .says("not checked: the command `help`");
}

#[test]
fn a_frame_is_an_event_with_its_data() {
    let (folder, mapping) = (bench(), "heater.can.toml");
    let alarm = "alarm(degrees) = SELECT mode = boost & degrees = target THEN skip END;";
    folder.edit("heater.mch", "OPERATIONS", &format!("OPERATIONS {alarm}"));
    folder
        .write("hil.toml", "[models.heater.binding.timing]\nevents = ['alarm']\ndeadline_ms = 100");
    let event =
        "alarm = { message = 'Alarm', when = { Cause = 'Hot' }, fields = { degrees = 'Degrees' } }";
    folder.edit(mapping, "[variables]", &format!("[events]\n{event}\n[variables]"));
    folder.edit(mapping, "Request = {", "# {");
    let log =
        "(1.00) can0 18FF0001#00032000\n(1.01) can0 080#0305\n(1.02) can0 200#0105000000000000\n";
    assert_eq!(first_unexplained(&folder, mapping, log, ""), None);
    assert_eq!(first_unexplained(&folder, mapping, &log.replace("0305", "0306"), ""), Some(2));
}
