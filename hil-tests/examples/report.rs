//! Stores a run of 100,000 tests, reports it in each form, and uses the HTML report in a browser.

#[path = "report/large.rs"]
mod large;

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use hil_run::store::Store;
use hil_tests::boards::Board;
use hil_tests::browser::ask;
use hil_tests::command::{Folder, command};
use wait4::Wait4;

use crate::large::{TESTS, repeat};

const MEGABYTE: f64 = 1e6;

/// In milliseconds: until the page is laid out, to filter the tests, and to unfold the largest tree.
const USE: &str = r#"
    const time = (act) => { const start = performance.now(); act(); document.body.offsetHeight; return performance.now() - start; };
    const loaded = performance.now() + time(() => {});
    const filter = time(() => { $(".tests input").value = "set_mode pass"; $(".tests input").dispatchEvent(new Event("input")); });
    return [loaded, filter, time(() => { $(".tree").open = true; })].map(Math.round);"#;

/// In a process of its own, since each child starts with the memory of its parent.
fn store_large_run(folder: &Path) {
    let store = Store::open(&folder.join(".hil/runs.sqlite")).unwrap();
    let real = store.run(1).unwrap().jobs.remove(0);
    repeat(&real, Store::create(&folder.join("large.sqlite")).unwrap());
}

fn main() {
    if let Some(folder) = std::env::args_os().nth(1) {
        return store_large_run(folder.as_ref());
    }
    let folder = Folder::with_target(Board::Native, "door", "forgets-interlock", "");
    let small = folder.hil("run door.mch --html small.html --json").exits(1).json();
    let small = small["tests"].as_array().unwrap().len();

    let (path, started) = (folder.path().join("large.sqlite"), Instant::now());
    let stored = Command::new(std::env::current_exe().unwrap()).arg(folder.path()).status();
    assert!(stored.unwrap().success());
    let size = |name: &str| folder.path().join(name).metadata().unwrap().len() as f64 / MEGABYTE;
    let show = |what: &str, started: Instant, more: String| {
        println!("{what:<44} {:>5.2} s {more}", started.elapsed().as_secs_f64());
    };
    show(
        &format!("store a run of {TESTS} tests"),
        started,
        format!("{:>5.0} MB on disk", size("large.sqlite")),
    );
    let started = Instant::now();
    std::io::copy(&mut std::fs::File::open(&path).unwrap(), &mut std::io::sink()).unwrap();
    show("baseline: read the file's bytes", started, String::new());
    for flags in [
        "report",
        "report --html large.html",
        "report --matrix large.csv",
        "report --junit large.xml",
        "report --json",
        "history",
    ] {
        let (mut hil, started) =
            (command(folder.path(), &format!("{flags} --store large.sqlite")), Instant::now());
        let used = hil.stdout(Stdio::null()).spawn().and_then(|mut hil| hil.wait4()).unwrap();
        assert_eq!(used.status.code(), Some(flags.starts_with("report").into()), "hil {flags}");
        show(
            &format!("hil {flags}"),
            started,
            format!("{:>5.0} MB in memory", used.rusage.maxrss as f64 / MEGABYTE),
        );
    }
    for (what, name) in [
        (format!("baseline: {small} tests"), "small.html"),
        (format!("{TESTS} tests"), "large.html"),
    ] {
        let times = ask(&folder.path().join(name), USE);
        println!(
            "in Chromium, {what:<20} {:>4.1} MB: loads in {} ms, filters in {} ms, unfolds a tree in {} ms",
            size(name),
            times[0],
            times[1],
            times[2]
        );
    }
}
