//! A mapping's mistakes are reported with their line, before anything is sent.

use crate::shell::{MAPPING, Shell, Tank};
use crate::{bench, example, run_tank};

/// Each case replaces a text, and gives the line and some words of the error.
fn check(mapping: &str, cases: &[(&str, &str, usize, &str)]) {
    let (folder, shell) = (bench(""), Shell::tank(Tank::RIGHT));
    for (old, new, line, words) in cases {
        assert!(mapping.contains(old), "{old}");
        folder.write("device.toml", &mapping.replacen(old, new, 1));
        run_tank(&folder, &shell.address)
            .exits(2)
            .says(&format!("device.toml:{line}:"))
            .says(words);
    }
    assert_eq!(shell.heard(), [""; 0]);
}

#[test]
fn those_of_any_mapping() {
    check(
        MAPPING,
        &[
            ("format = 1", "format = 2", 1, "a later release"),
            ("\"console\"", "\"consol\"", 2, "did you mean `console`"),
            ("protocol = \"console\"", "", 1, "names no `protocol`"),
            ("prompt =", "promt =", 3, "did you mean `prompt`"),
            ("prompt =", "hidden = ['levl']\nprompt =", 3, "did you mean `level`"),
            ("{ send = \"reset\" }", "\"reset\"", 4, "a table in braces"),
            ("fill =", "fil =", 7, "did you mean `fill`"),
            ("${litres}", "${liters}", 7, "litres"),
            ("${litres}", "${level}", 7, "is a variable"),
            ("${litres}", "5", 7, "does not send the argument `litres`"),
            ("{ send = \"fill", "{ via = 'can', send = \"fill", 7, "no connection"),
            ("is_low =", "# is_low =", 6, "how to call `is_low`"),
            ("<given>", "<gave>", 8, "its result `given`"),
            ("level = {", "# level = {", 11, "how to read `level`"),
            ("\"off\"", "\"on\"", 16, "has this value too"),
            ("\"off\"", "\"off\\nreset\"", 16, "could end a line"),
        ],
    );
}

#[test]
fn those_of_a_console() {
    check(
        MAPPING,
        &[
            ("send = \"low\"", "sned = \"low\"", 9, "did you mean `send`"),
            ("\"low\"", "\"low\\r\"", 9, "would end the line"),
            ("\\w+)", "\\w+", 9, "unclosed group"),
            ("'low=(?<low>\\w+)'", "\"low=(?<low>\\w+)\"", 9, "single quotes"),
            ("\"ERR\"", "\"(ERR)?\"", 7, "matches an empty line"),
            ("prompt = \"> \"", "", 7, "nothing would show"),
            ("<level>", "<litres>", 12, "no group for `level`"),
        ],
    );
}

#[test]
fn those_of_modbus() {
    check(
        &example("modbus.toml"),
        &[
            ("holding = 10", "input = 10", 9, "can only be read"),
            ("holding = 10", "holdng = 10", 9, "did you mean `holding`"),
            ("holding = 10", "holding = 70000", 9, "70000"),
            ("holding = 10", "holding = 10, coil = 1", 9, "a second address"),
            ("\"i16\"", "\"int\"", 9, "u8 to u64"),
            ("write = \"litres\"", "write = \"litres +\"", 9, "expected"),
            ("{ input = 0 }", "{ input = 0, bit = 16 }", 14, "bits 0 to 15"),
            ("{ input = 0 }", "{ input = 0, scale = 0 }", 14, "other than 0"),
            ("{ input = 0 }", "{ input = 0, write = '1' }", 14, "means nothing here"),
            ("{ input = 0 }", "{ input = 65535, type = 'u32' }", 14, "takes 2 addresses"),
        ],
    );
}

#[test]
fn a_mapping_is_read_as_an_editor_saves_it_and_export_takes_none_for_a_device() {
    let folder = bench(&format!("\u{feff}{}", MAPPING.replace('\n', "\r\n")));
    run_tank(&folder, &Shell::tank(Tank::RIGHT).address).exits(0);
    folder
        .hil("export tank.mch --format csv --out s.csv --mapping device.toml")
        .exits(2)
        .says("for a device");
    folder.hil("run tank.mch --mapping device.toml").exits(2).says("needs a port");
}
