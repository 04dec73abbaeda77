//! A mistake in a mapping or a DBC file is reported with its line, before a port is opened.

use hil_tests::ports::DeadPort;

use crate::bench;

#[test]
fn each_mistake_is_named() {
    for (file, old, new, words) in [
        ("tank.can.toml", "\"Level\"", "\"Levle\"", "did you mean `Level`?"),
        ("tank.can.toml", "\"Level\"", "\"Seq\"", "write `Command.Seq` or `Reply.Seq`"),
        ("tank.can.toml", "\"Level\"", "\"Litres\"", "both sent and read"),
        ("tank.can.toml", "Outcome = \"Refused\"", "Outcome = \"No\"", "but only: Done, Refused"),
        ("tank.can.toml", "Command = { counter = \"Seq\" }", "", "no counter to repeat"),
        ("tank.can.toml", "500000", "400000", "SLCAN cannot set this bit rate"),
        ("tank.dbc", "3|12@0+", "3|12@2+", "tank.dbc:16: this is not a line of a DBC file"),
        ("tank.dbc", "3|12@0+", "3|60@0+", "does not fit its message"),
        ("tank.uds.toml", "0x7E8", "0x7E0", "the id of the requests too"),
        ("tank.uds.toml", "at = 1,", "bit = 16,", "the type has no such bits"),
        ("tank.uds.toml", "ecu_reset = 1", "request = '51 01'", "this is no request"),
    ] {
        let (folder, mapping) = (bench(), if file == "tank.dbc" { "tank.can.toml" } else { file });
        folder.edit(file, old, new);
        let run = folder.hil(&format!("run tank.mch --port no-such-port --mapping {mapping}"));
        run.exits(2).says(words).says(&format!("{mapping}:"));
    }
}

#[test]
fn silence_and_an_echo_are_no_device() {
    for port in [DeadPort::silent(), DeadPort::echoing()] {
        for (mapping, words) in
            [("tank.can.toml", "no fresh"), ("tank.uds.toml", "no response to `3E 00`")]
        {
            bench()
                .hil(&format!("run tank.mch --port {} --mapping {mapping}", port.path))
                .exits(3)
                .says(words);
        }
    }
}
