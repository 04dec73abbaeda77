//! Times `hil gen` on ten times the door, beside the door itself.

use std::collections::BTreeSet;

use hil_tests::command::Folder;
use hil_tests::generated::Generation;
use hil_tests::train::{Coupling, machine};

fn main() {
    let (folder, door) = (Folder::with_models(), Generation::baseline());
    println!("goal: at most 30 times that time");
    for (label, coupling) in [
        ("ten independent doors", Coupling::None),
        ("ten doors in a ring of interlocks", Coupling::Interlocks),
    ] {
        folder.write("Train.mch", &machine(coupling));
        let generation = Generation::run(&folder.path().join("Train.mch"), "");
        let shortfalls = generation.shortfalls(&BTreeSet::new()).join("; ");
        println!("{label:<34} {}  {shortfalls}", generation.cost(&door));
    }
}
