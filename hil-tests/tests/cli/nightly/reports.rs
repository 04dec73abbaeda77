//! Stored runs: shards, history and JUnit.

use hil_run::store::{Document, Store};

use super::*;

fn tank() -> Folder {
    project("tank", &[("a", native("tank", "tank"))], "")
}

#[test]
fn the_shards_of_either_command_merge_into_the_whole() {
    let folder = tank();
    let whole = folder.hil("run tank.mch --json").exits(0).json();
    for (command, name) in [("run tank.mch", "run"), ("rig", "rig")] {
        for shard in 1..=3 {
            folder
                .hil(&format!("{command} --shard {shard}/3 --store {name}{shard}.sqlite"))
                .exits(0);
        }
        let report = |shards: &[u8]| {
            let stores: String =
                shards.iter().map(|shard| format!(" {name}{shard}.sqlite")).collect();
            folder.hil(&format!("report --json --junit junit.xml{stores}"))
        };
        let ids = |run: &Value| -> Value {
            tests(run, "pass").iter().map(|it| it["id"].clone()).collect()
        };
        assert_eq!(ids(&report(&[3, 1, 2]).exits(0).json()["jobs"][0]), ids(&whole));
        check_junit(&folder, "junit.xml");
        report(&[1, 3]).exits(2).says("shard 2 of 3 is missing");
        assert!(folder.read("junit.xml").contains("<error"), "the last green report is gone");
        report(&[1, 2, 2, 3]).exits(2).says("twice");
        folder.hil(&format!("report {name}2.sqlite --shard 2/3")).exits(0);
    }
    folder.hil("run tank.mch --shard 2/3 --level quick --store run2.sqlite").exits(0);
    folder.hil("report run1.sqlite run2.sqlite run3.sqlite").exits(2).says("the suite of");
    folder.hil("report junit.xml").exits(2).says("not a store");
}

#[test]
fn a_shard_without_tests_does_not_pass() {
    let folder = tank();
    folder.hil("run tank.mch --shard 5000/5000").exits(3).says("no test to run");
    folder.hil("rig --shard 5000/5000").exits(3).says("in other shards");
    folder.hil("rig --shard 0/2").exits(2).says("count from 1");
}

#[test]
fn history_names_the_first_build_that_failed_and_the_one_that_fixed_it() {
    let folder = project("door", &[("a", scripted("door"))], CLOSING);
    folder.hil("history").exits(2).says("it holds no run");
    let night = |script: String, status| {
        write_firmware(&folder, &script);
        folder.hil("rig").exits(status);
        folder.hil("history --json").exits(0).json()["jobs"][0].take()
    };
    night(exec("door"), 0);
    let broken = night(exec("panics"), 1);
    let (failures, build) = (&broken["runs"][0]["failed"], &broken["runs"][0]["builds"][0]);
    assert_eq!(*failures, broken["newly_failing"].as_array().unwrap().len());

    let still = night(exec("panics") + " # another build", 1);
    assert_ne!(still["runs"][0]["builds"][0], *build);
    assert_eq!(still["still_failing"][0]["first_failure"]["build"], *build);
    folder
        .hil("history door")
        .says(&format!("first failed with build {} (run 2)", build.as_str().unwrap()));

    assert_eq!(*failures, night(exec("door"), 0)["fixed"].as_array().unwrap().len());
    folder.hil("report --run 2").exits(1);
    folder.hil("history dor").exits(2).says("no job or machine");
}

#[test]
fn history_sees_a_board_slow_down() {
    let folder = tank();
    folder.hil("run tank.mch --operation draw").exits(0);
    folder.edit("hil.toml", "process = true", "process = true\nbaud = 1200");
    folder.hil("run tank.mch --operation draw").exits(0);
    folder.hil("history").exits(0).says("tank on a").says(" slower: ");
}

#[test]
fn junit_is_valid_whatever_bytes_the_device_prints() {
    let folder = project("door", &[("a", scripted("door"))], CLOSING);
    let mut noise: Vec<u8> = (1..=255).collect();
    noise.extend("\n]]> </testcase> &#0; <!-- \u{fffe}\u{ffff}\u{202e} \x1b[2J marker\n".bytes());
    noise.extend(b"\xed\xa0\x80 \xf4\x90\x80\x80\n\0\n");
    std::fs::write(folder.path().join("noise"), noise).unwrap();
    write_firmware(&folder, &format!("cat noise\n{}", exec("panics")));
    let run = "run door.mch --operation simultaneous_closing_all_doors_right";
    for command in [run, "rig", "report"] {
        folder.hil(&format!("{command} --junit junit.xml")).exits(1);
        check_junit(&folder, "junit.xml");
        assert!(folder.read("junit.xml").contains("marker"));
    }
    folder.hil("run absent.mch --junit junit.xml").exits(2);
    check_junit(&folder, "junit.xml");
}

#[test]
fn a_run_is_stored_with_its_model_and_suite_and_out_of_git() {
    let folder = tank();
    let run = folder.hil("run tank.mch --json").exits(0).json();
    assert_eq!(verdicts(&folder.hil("report --json").exits(0).json()["jobs"][0]), verdicts(&run));
    assert_eq!(folder.read(".hil/.gitignore"), "*\n");

    folder.hil("gen tank.mch --out suite").exits(0);
    let store = Store::open(&folder.path().join(".hil/runs.sqlite")).unwrap();
    let document = |name: &str| store.document(&store.jobs(1).unwrap()[0].documents[name]).unwrap();
    assert_eq!(document(Document::SUITE), folder.read("suite/suite.json"));
    let parsed = |name| serde_json::from_str::<Value>(&document(name)).unwrap();
    assert_eq!(parsed(Document::SNAPSHOT)["files"][0]["text"], folder.read("tank.mch"));
    assert_eq!(parsed(Document::SNAPSHOT)["classes"][0]["operation"], "fill");
}

#[test]
fn a_store_that_cannot_be_written_breaks_only_a_run_that_asked_for_it() {
    let folder = tank();
    // Unlike a read-only folder, this stops root too.
    folder.write(".hil", "");
    folder.hil("run tank.mch").exits(0).says("this run is not stored");
    folder.hil("run tank.mch --shard 1/2").exits(3);
    folder.hil("rig --json").exits(3).says("`--store`").json();
}

#[test]
fn parallel_runs_share_a_store_and_keep_trims_it() {
    let folder = tank();
    let runs: Vec<_> = (0..4).map(|_| Running::start(&folder, "run tank.mch")).collect();
    assert!(runs.into_iter().all(|run| !run.finish().exits(0).stderr.contains("not stored")));
    let stored =
        || Store::open(&folder.path().join(".hil/runs.sqlite")).unwrap().runs().unwrap().len();
    assert_eq!(stored(), 4);
    folder.edit("hil.toml", "[rig]", "[rig]\nkeep = 2");
    folder.hil("rig").exits(0);
    assert_eq!(stored(), 2);
}
