//! The HTML report in a real browser, and the matrix of requirements.

use std::collections::BTreeMap;

use hil_tests::boards::Board;
use hil_tests::browser::{ask, chromium};
use hil_tests::command::Folder;
use serde_json::json;

use crate::REFUSE;

/// Each requirement's verdict, where no cell has a comma.
fn requirements(csv: &str) -> BTreeMap<&str, &str> {
    let cells = csv.lines().skip(1).map(|line| line.split(',').collect::<Vec<_>>());
    cells.map(|cells| (cells[1], cells[2])).collect()
}

#[test]
fn a_failed_run_reads_in_the_browser_and_prints() {
    let folder = Folder::with_target(Board::Native, "door", "door", "");
    folder.hil("run door.mch --level quick").exits(0);
    folder.write("hil.toml", &Board::Native.toml("bench", "door", "forgets-interlock"));
    let run =
        folder.hil("run door.mch --json --html report.html --matrix matrix.csv").exits(1).json();
    let stored = folder.hil("report --json --html stored.html").exits(1).json();

    let probe = r#"
        const texts = (selector) => [...document.querySelectorAll(selector)].map((it) => it.textContent.trim());
        const page = { first: document.body.innerText.split("\n")[0], identity: $(".identity").innerText };
        page.findings = texts(".finding h3");
        page.waves = [...document.querySelectorAll("svg .wrong, svg .expected")].map((it) => it.querySelector("path").getBBox().width > 0);
        page.failed = texts(".requirement.fail b");
        page.rows = [texts(".source .covered").length > 0, texts(".tree tr").length > 1000, texts(".bar .fail").length];
        page.signed = texts("td").filter((it) => it.startsWith("model-labelled example")).length;
        page.fetched = performance.getEntriesByType("resource").length;
        page.overflows = document.documentElement.scrollWidth > innerWidth;
        $(".tests input").value = "set_mode invalid";
        $(".tests input").dispatchEvent(new Event("input"));
        page.filtered = texts(".tests tbody td:nth-child(2)");
        return page;"#;
    let [page, again] =
        ["report.html", "stored.html"].map(|name| ask(&folder.path().join(name), probe));
    assert_eq!(page["first"], "FAILED");
    let job = &stored["jobs"][0];
    for fact in [
        &job["model_hash"],
        &job["suite_hash"],
        &job["boards"][0]["firmware"]["image"]["hash"],
        &json!("hil 0."),
    ] {
        assert!(page["identity"].as_str().unwrap().contains(fact.as_str().unwrap()), "{fact}");
    }
    assert_eq!(
        page["findings"],
        json!([format!("1. {}", run["findings"][0]["title"].as_str().unwrap())])
    );
    assert_eq!((&page["waves"], &page["rows"]), (&json!([true, true]), &json!([true, true, 2])));
    assert!(page["failed"].as_array().unwrap().contains(&json!("DOOR-4")));
    assert_eq!(page["signed"], folder.read("door.oracles.toml").matches("[[oracle]]").count());
    assert_eq!((&page["fetched"], &page["overflows"]), (&json!(0), &json!(false)));
    let tests = run["tests"].as_array().unwrap().iter();
    let wanted = tests.filter(|it| it["operation"] == "set_mode" && it["kind"] == "invalid");
    assert!(wanted.clone().count() > 0);
    assert!(wanted.into_iter().all(|it| page["filtered"].as_array().unwrap().contains(&it["id"])));
    for part in ["first", "findings", "waves", "failed", "rows", "filtered"] {
        assert_eq!(page[part], again[part], "{part}");
    }

    let pdf = folder.path().join("report.pdf");
    chromium(&folder.path().join("report.html"), &[&format!("--print-to-pdf={}", pdf.display())]);
    let pages =
        String::from_utf8_lossy(&std::fs::read(pdf).unwrap()).matches("/Type /Page\n").count();
    assert!((5..30).contains(&pages), "{pages}");
    let matrix = folder.read("matrix.csv");
    let verdicts = ["DOOR-4", "DOOR-9", "DOOR-11"].map(|name| requirements(&matrix)[name]);
    assert_eq!(verdicts, ["fail", "blocked", "pass"]);
}

#[test]
fn every_requirement_of_the_door_has_a_test_that_passes() {
    let folder = Folder::with_target(Board::Native, "door", "door", "");
    folder.hil("run door.mch --strict --matrix all.csv").exits(0);
    let all = folder.read("all.csv");
    assert_eq!(requirements(&all).into_values().collect::<Vec<_>>(), ["pass"; 11]);
    let rows = |name: &str| {
        all.lines().filter(|row| row.contains(&format!(",{name},"))).collect::<Vec<_>>()
    };
    assert!(rows("DOOR-9").iter().all(|row| row.contains(",set_mode,")));
    assert!(rows("DOOR-9").iter().any(|row| row.contains(",invalid,tested,")));

    // What a run leaves out does not pass for it.
    folder.hil("run door.mch --operation set_mode --matrix part.csv").exits(0);
    let part = folder.read("part.csv");
    assert_eq!([requirements(&part)["DOOR-9"], requirements(&part)["DOOR-1"]], ["pass", "open"]);
}

#[test]
fn a_requirement_without_a_test_stands_out_and_names_stay_text() {
    const NAME: &str = "=</script><img src=x onerror=alert(1)>,'";
    let folder = Folder::with_target(Board::Native, "tank", "tank", REFUSE);
    let dead = format!(
        "IF level > 100 THEN /* @requirement \"{NAME}\" */ given := 0 ELSIF litres <= level THEN"
    );
    folder.edit("tank.mch", "IF litres <= level THEN", &dead);
    folder.write(
        "tank.oracles.toml",
        "[[oracle]]\noperation = 'fill'\nclause = 'level + litres <= 100'\ndecision = 'waive'
         author = 'model-labelled <b>'\ndate = 2026-12-25\nrationale = \"</script><img src=x>\\u202e<!--\"",
    );
    folder
        .hil("run tank.mch --label '<img src=x>' --html report.html --matrix matrix.csv")
        .exits(0);
    let probe = r#"return [
        document.querySelectorAll("img").length, $(".requirement.no-test b").textContent,
        $(".notes").textContent.includes("No test"), $(".tests tbody td:last-child").textContent,
    ];"#;
    let message = r"</script><img src=x>\u{202e}<!-- (model-labelled <b>)";
    assert_eq!(ask(&folder.path().join("report.html"), probe), json!([0, NAME, true, message]));
    assert!(folder.read("matrix.csv").contains(&format!(",\"'{NAME}\",no test,")));
}

#[test]
fn a_run_that_does_not_start_leaves_no_green_report() {
    let folder = Folder::with_target(Board::Native, "tank", "tank", REFUSE);
    let title = || folder.read("report.html").split("title>").nth(1).unwrap().to_owned();
    folder.hil("run tank.mch --html report.html").exits(0);
    assert!(title().starts_with("PASSED"));
    folder.hil("run tank.mch --html report.html --port ./ttyNONE").exits(3);
    assert!(title().starts_with("NO VERDICT") && folder.read("report.html").contains("ttyNONE"));
    folder.hil("run tank.mch --html report.html").exits(0);
    folder.edit("tank.mch", "THEN", "THN");
    folder.hil("run tank.mch --html report.html").exits(2);
    assert!(title().starts_with("NO VERDICT"));
}
