//! Times the workbench in Chromium: its start, a step, 100,000 tests, and cancelling.

#[path = "report/large.rs"]
mod large;

use std::time::Instant;

use hil_run::store::Store;
use hil_tests::boards::Board;
use hil_tests::command::{Folder, HIL};
use hil_tests::tab::Tab;
use hil_tests::workbench::Workbench;

/// `timed` gives the milliseconds from `act` until a frame is drawn in which `is_done` holds.
const TIMED: &str =
    "const frame = () => new Promise((it) => requestAnimationFrame(() => setTimeout(it)));
    const timed = async (act, is_done = () => true) => {
        const start = performance.now();
        act();
        do await frame(); while (!is_done());
        return performance.now() - start;
    };
    const times = [];";
const STEPS: &str = "for (let step = 0; step < 100; step++) {
        const speed = step % 2 ? '0' : '7';
        times.push(await timed(() => $(`[aria-label='set_speed(${speed})']`).click(), () => $('[data-variable=speed] td').textContent === speed));
    }";
const IDLE: &str = "for (let step = 0; step < 100; step++) times.push(await timed(() => {}));";
const SCROLLS: &str = "for (let step = 1; step <= 100; step++) {
        const row = Math.floor($('.results').scrollHeight / 24 * (step * 37 % 100) / 101);
        times.push(await timed(() => { $('.results').scrollTop = row * 24; }, () => $(`#Results-${row}`)));
    }";
const FILTERS: &str = "for (let letters = 1; letters <= 14; letters++) {
        $('[type=search]').value = 'set_speed pass'.slice(0, letters);
        times.push(await timed(() => $('[type=search]').dispatchEvent(new Event('input'))));
    }";
const CANCEL: &str = "times.push(await timed(() => find('button', 'Cancel').click(), () => find('.bar', 'cancelled')));";

fn show(what: &str, mut times: Vec<f64>) {
    times.sort_by(f64::total_cmp);
    let (median, worst) = (times[times.len() / 2], times[times.len() - 1]);
    println!("{what:<58} {median:>5.0} ms, at worst {worst:>5.0} ms of {}", times.len());
}

fn measure(tab: &mut Tab, what: &str, script: &str) {
    let times = tab.ask(&format!("await (async () => {{ {TIMED} {script} return times; }})()"));
    show(what, serde_json::from_value(times).unwrap());
}

/// `work` gives what must outlast the measurement.
fn five_times<T>(what: &str, mut work: impl FnMut() -> T) {
    let time = |_| {
        let (started, _kept) = (Instant::now(), work());
        started.elapsed().as_secs_f64() * 1e3
    };
    show(what, (0..5).map(time).collect());
}

fn main() {
    let (folder, tab) = (Folder::with_target(Board::Native, "door", "door", ""), &mut Tab::new());
    std::sync::LazyLock::force(&HIL);
    folder.hil("run door.mch --html report.html").exits(0);
    five_times("baseline: Chromium opens the door's HTML report", || {
        tab.open("about:blank").until("!$('h1')");
        tab.open(&format!("file://{}/report.html", folder.path().display())).shows("h1", "PASSED");
    });
    five_times("from the command to the door's source on screen", || {
        let workbench = Workbench::start(folder.path(), "door.mch");
        tab.open(&workbench.url).until(&format!("location.href.includes('{}')", workbench.token));
        tab.shows(".line", "MACHINE door").ask("new Promise(requestAnimationFrame)");
        workbench
    });

    let workbench = Workbench::start(folder.path(), "door.mch");
    tab.open(&workbench.url)
        .shows("aside", "none to decide")
        .click("nav a", "Animation")
        .shows(".state", "speed");
    measure(tab, "baseline: a frame in which nothing changes", IDLE);
    measure(tab, "a step of the door, from the click to the frame", STEPS);
    tab.click("button", "Connect").shows(".badge", "agrees");
    measure(tab, "the same, in step with `native`", STEPS);

    let store = || Store::open(&folder.path().join(".hil/runs.sqlite")).unwrap();
    let real = store().run(1).unwrap().jobs.remove(0);
    large::repeat(&real, store());
    for (run, tests) in [
        (1, format!("baseline: {} tests", real.tests.len())),
        (2, format!("{} tests", large::TESTS)),
    ] {
        let started = Instant::now();
        tab.open(&format!("{}#/runs?run={run}&show=tests", workbench.url))
            .shows(".summary", &format!("Run {run},"));
        show(&format!("{tests}, opened"), vec![started.elapsed().as_secs_f64() * 1e3]);
        measure(tab, &format!("{tests}, scrolled to another place"), SCROLLS);
        measure(tab, &format!("{tests}, filtered by one more letter"), FILTERS);
    }

    tab.click("nav a", "Animation").shows(".state", "speed");
    folder.edit(
        "hil.toml",
        "[models.door]",
        "[models.door]\nlevel = 'thorough'\nmembers = 2000\nmax_classes = 100000",
    );
    tab.shows("footer", "Generating").shows("button", "Connect");
    measure(tab, "a step of the door while its tests are generated", STEPS);
    tab.click("nav a", "Tests").shows("button", "Cancel");
    measure(tab, "cancelling that", CANCEL);
}
