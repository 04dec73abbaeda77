//! Generates for the models in `../shared/hard` and `../shared/hidden`, each beside the door.

use std::path::{Path, PathBuf};

use hil_tests::boards::repository;
use hil_tests::corpus::has_shared;
use hil_tests::generated::Generation;

fn models_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> =
        folder.read_dir().expect("it is there").flatten().map(|it| it.path()).collect();
    paths.sort();
    let is_model = |path: &Path| path.extension().is_some_and(|it| it == "mch" || it == "scxml");
    let models = |path: PathBuf| match path.is_dir() {
        true => models_in(&path),
        false => Vec::from_iter(is_model(&path).then_some(path)),
    };
    paths.into_iter().flat_map(models).collect()
}

fn main() {
    if !has_shared() {
        return;
    }
    let (door, shared) = (Generation::baseline(), repository().join("../shared"));
    println!("goal: at most 10 times that time and 300 MB, with no class unknown");
    for model in ["hard", "hidden"].iter().flat_map(|it| models_in(&shared.join(it))) {
        let generation = Generation::run(&model, "");
        let verdict = match (generation.is_cheap(&door), generation.has_decided_all()) {
            (true, true) => "met",
            (false, true) => "MISSED",
            (_, false) => "MISSED: classes are unknown",
        };
        let name = model.strip_prefix(&shared).expect("it is in there").display();
        println!("{name:<38} {}  {verdict}", generation.cost(&door));
    }
}
