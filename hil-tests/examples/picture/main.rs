//! Takes the README's picture of the workbench. Given a folder, it puts every view there, light and dark.

use std::path::PathBuf;

use hil_tests::boards::{Board, repository};
use hil_tests::command::Folder;
use hil_tests::tab::Tab;
use hil_tests::workbench::Workbench;

/// The door that forgets its interlock fails the last of these.
const CALLS: [&str; 5] = [
    "set_platform(left_platform)",
    "set_lined_up(TRUE)",
    "set_signalling_release(TRUE)",
    "set_cab_open_left(TRUE)",
    "simultaneous_opening_all_doors_left",
];

fn main() {
    let folder = Folder::with_models();
    let targets = Board::Microbit.toml("microbit-qemu", "door", "forgets-interlock");
    folder.write("hil.toml", &targets);
    let workbench = Workbench::start(folder.path(), "door.mch");
    let mut tab = workbench.tab("animation");
    tab.click("button", "Connect").shows(".badge", "the board agrees");
    for call in CALLS {
        tab.click_on(&format!("$('[aria-label=\"{call}\"]')"));
    }
    tab.shows(".badge", "the board differs").until("!$('footer .busy')");
    match std::env::args_os().nth(1).map(PathBuf::from) {
        None => tab.prefer("light").photograph(&repository().join("docs/workbench.png")),
        Some(out) => tour(&mut tab, &folder, &|tab, name| {
            for scheme in ["light", "dark"] {
                tab.prefer(scheme).photograph(&out.join(format!("{name}-{scheme}.png")));
            }
        }),
    }
}

fn tour(tab: &mut Tab, folder: &Folder, photograph: &dyn Fn(&mut Tab, &str)) {
    photograph(tab, "animation");
    photograph(tab.click("button", "Signals").shows("svg", "reset"), "signals");
    photograph(tab.click("button", "Diagram").shows(".diagram", ""), "diagram");
    photograph(tab.click("button", "Run tests").shows("h3", "Running on"), "running");
    photograph(tab.shows(".finding", ""), "findings");
    photograph(tab.click(".tabs button", "Requirements"), "requirements");
    photograph(tab.click(".tabs button", "Tests"), "results");
    photograph(tab.click("a", "Over time").shows(".nights", ""), "history");
    photograph(
        tab.click("nav a", "Model").click("a.item", "DOOR-6").shows(".line.bad", ""),
        "model",
    );
    tab.click("nav a", "Tests").click("button", "set_speed").click("[role=option]", "tested");
    photograph(tab.shows(".detail", "How it is reached"), "tests");
    photograph(tab.click("button", "quick").shows("#cost", "(−"), "choices");
    folder.write("door.oracles.toml", "");
    photograph(tab.click("nav a", "Oracles").shows(".choices", "Accept"), "oracles");
    folder.edit("door.mch", "speed := kmh", "sped := kmh");
    photograph(tab.click("nav a", "Model").shows(".line small", "error"), "error");

    let workbench = Workbench::start(folder.path(), "wiper.scxml");
    tab.open(&format!("{}#/animation", workbench.url)).shows(".diagram", "blades");
    photograph(tab, "chart");
}
