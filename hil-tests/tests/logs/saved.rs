//! A table gives the same answer however it was saved, and a clear error if it cannot be read.

use serde_json::json;

use crate::Bench;

const CLEAN: &str =
    "time,operation,litres,level\n0.5,fill,20,20\n1.5,draw,5,15\n2.5,fill,1,17\n3.5,fill,1,18\n";

#[test]
fn every_way_of_saving_gives_the_same_row() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let quoted = CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\"")));
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        format!("sep=;\n{}", CLEAN.replace(',', ";").replace('.', ",")),
        CLEAN.replace(',', " | "),
        quoted.collect(),
        format!("Tank 1, level log\n\n# {}", CLEAN.replace("\n1.5", "\n,,,\n\n# pump on\n1.5")),
        CLEAN.replace("time,operation,litres,level", "Time [s],Operation,Litres,Level (l)"),
        CLEAN.replace("level\n", "level\n[s],,[l],[l]\n"),
        CLEAN.replace("\n2.5", "\ntime,operation,litres,level\n2.5"),
        CLEAN.replace('\n', ",\n") + "\0\0\x1a",
        CLEAN.replace(",20,20", ",+20,20.00").replace(",5,15", ",'5,1.5E+01"),
        CLEAN.replace("level\n", "level\n-,,-,-\n"),
        CLEAN.trim_end().to_owned(),
    ];
    let windows =
        CLEAN.replace('\n', ",~\n").replace('~', "\u{1}").replace("level,\u{1}", "level,note");
    let windows = windows.bytes().map(|byte| if byte == 1 { 0xB0 } else { byte }).collect();
    let others = [utf16(&format!("\u{feff}{}", CLEAN.replace(',', "\t"))), windows];
    let bench = Bench::tank();
    for bytes in texts.map(String::into_bytes).into_iter().chain(others) {
        std::fs::write(bench.folder.path().join("log.csv"), &bytes).unwrap();
        let json = bench.folder.hil("check-log tank.mch log.csv --json").json();
        let found = json!([
            json["rows"],
            json["first_unexplained"],
            json["finding"]["differences"][0]["expected"]
        ]);
        assert_eq!(found, json!([4, 3, "16"]), "{}\n{json:#}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let bench = Bench::tank();
    for (log, words) in [
        ("", "log.csv is empty"),
        ("time,levle / 1,2", "did you mean `level`?"),
        ("operaton,level / fill,2", "did you mean `operation`?"),
        ("time,height / 1,2", "--column level=HEADING"),
        ("time,operation / 1,fill", "names nothing to check"),
        ("level,Level / 1,1", "two columns are `level`"),
        ("level / 1 / full", "log.csv:3: under `level`, `full` is not an integer"),
        ("level / 1.5", "not a whole number"),
        ("time;level / 1;1.000", "may have decimals or thousands"),
        ("operation,level / fil,1", "did you mean `fill`?"),
        ("operation,level / fill(),1", "takes 1 arguments, not 0"),
        ("operation,litres,level / fill(1),2,1", "differs from that in its column"),
        ("time,level / 1,5,5", "log.csv:2: the header has 2 cells, and this row 3"),
        ("time,level / 1,5 / 2", "log.csv:3: the header has 2 cells, and this row 1"),
        (&format!("level / \"{}", "1\n".repeat(1 << 20)), "more than 1 MiB"),
    ] {
        bench.check(log, "").exits(2).says(words);
    }
    bench.folder.hil("check-log tank.mch none.csv").exits(2).says("cannot read none.csv");
}

#[test]
fn columns_can_be_named_and_left_out() {
    let (bench, log) = (Bench::tank(), "Tank 1,levels,note / 5,9,a / 50,9,b");
    assert_eq!(bench.first_unexplained(log, "--column 'level=Tank 1' --ignore levels"), Some(2));
    bench.check("level,note / 5,a", "").exits(0).says("not checked: the column `note`");
    bench.check(log, "--column level=Tank").exits(2).says("there is no column `Tank`");
}
