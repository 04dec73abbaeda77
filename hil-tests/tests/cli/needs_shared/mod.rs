//! The real models in `../shared`, beside the checkout. They are not ours to copy.

mod slow;
mod time;

use std::collections::BTreeSet;

use hil_tests::boards::{Board, repository};
use hil_tests::command::Folder;

use crate::tests;

#[test]
#[ignore = "needs ../shared"]
fn a_vending_machine_passes_whichever_allowed_choices_it_makes() {
    let model = repository().join("../shared/corpus/B/Tickets/308/Basic_Controller.mch");
    let run = format!("run '{}' --config hil.toml --json --no-strict", model.display());
    for image in ["vending-first", "vending-last", "vending-random"] {
        let folder = Folder::with_target(
            Board::Microbit,
            "Basic_Controller",
            image,
            "constants.bcLifetime = 3",
        );
        let results = folder.hil(&run).exits(0).json();
        let operations: BTreeSet<_> =
            tests(&results, "pass").iter().map(|test| test["operation"].as_str()).collect();
        assert_eq!(operations.len(), 4, "{image}");

        folder.edit("hil.toml", "bcLifetime = 3", "bcLifetime = 4");
        folder.hil(&run).exits(1);
        folder.edit("hil.toml", "constants.bcLifetime = 4", "");
        folder.hil(&run).exits(2).says("the tests depend on `bcLifetime`");
    }
}
