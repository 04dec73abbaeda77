//! Correct controllers that were once faulted: for a timeout, and for a static.

use hil_tests::boards::repository;
use hil_tests::command::Folder;

fn case(name: &str) -> (Folder, String) {
    let read = |file| {
        std::fs::read_to_string(repository().join("../shared/faults").join(name).join(file))
            .unwrap()
    };
    let folder = Folder::empty();
    ["m.mch", "hil.toml"].into_iter().for_each(|file| folder.write(file, &read(file)));
    (folder, read("glue.c"))
}

#[test]
#[ignore = "needs ../shared"]
fn a_timeout_counts_from_the_call_that_started_it() {
    let (folder, glue) = case("timeout-loop");
    folder.edit("hil.toml", "silence = { ", "silence = { after = ['beat'], ");
    for (timeout, status) in [("1000", 0), ("900", 1), ("1100", 1)] {
        folder.compile("m.mch", &glue.replace(">= 1000", &format!(">= {timeout}")), &[]);
        folder.hil("run m.mch").exits(status);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_static_passes_with_restarts() {
    let (folder, glue) = case("static-state");
    folder.compile("m.mch", &glue, &[]);
    folder.hil("run m.mch").exits(0).says("the reset leaves state behind");
}
