//! The store, with runs that are written down instead of run.

mod file;
mod history;
mod shards;

use std::path::PathBuf;

use hil_link::TargetSettings;
use hil_run::runner::{TestResult, Verdict};
use hil_run::store::{
    Attempt, Board, Ending, Firmware, JobHead, Origin, Plan, RunHead, Setup, Shard, Store,
    TestRecord,
};
use serde_json::json;
use tempfile::TempDir;

fn result(test: usize, verdict: Verdict, micros: u64) -> TestResult {
    let fields = json!({
        "id": format!("t{test}"), "operation": "op", "kind": "valid", "predicate": "", "verdict": verdict,
        "calls": [], "differences": [], "logs": [], "steps": 1, "micros": micros,
    });
    serde_json::from_value(fields).unwrap()
}

/// A run of one job on one board.
struct Night {
    head: RunHead,
    job: JobHead,
    build: &'static str,
    /// A word for each test, with a letter for each attempt: `p`ass, `f`ail, `e`rror, or a pass
    /// that is `s`low. `-` is none.
    script: &'static str,
}

fn night(build: &'static str, script: &'static str) -> Night {
    let head =
        RunHead { ending: Ending::Finished, ..RunHead::new(Origin::Rig, Shard::WHOLE, None, true) };
    let (name, model, selected) = ("job".to_owned(), "door".to_owned(), script.split(' ').count());
    Night {
        head,
        job: JobHead { name, model, selected, is_spread: true, ..JobHead::default() },
        build,
        script,
    }
}

struct Shelf {
    path: PathBuf,
    _folder: TempDir,
}

impl Shelf {
    fn with(nights: impl IntoIterator<Item = Night>) -> Shelf {
        let folder = TempDir::new().unwrap();
        let shelf = Shelf { path: folder.path().join("runs.sqlite"), _folder: folder };
        nights.into_iter().for_each(|night| shelf.add(night));
        shelf
    }

    fn add(&self, Night { mut head, job, build, script }: Night) {
        let words: Vec<&str> = script.split(' ').collect();
        let positions = head.shard.positions(&vec![1; words.len()]);
        let test = |&position: &usize| TestRecord {
            position,
            unrun: result(position, Verdict::Skipped, 0),
            attempts: Vec::new(),
        };
        let firmware = Firmware::Reported { build_id: build.to_owned() };
        let setup = Some(Setup::new(&TargetSettings::default(), firmware));
        let board = Board { name: "bench".to_owned(), setup, ..Board::default() };
        let plan =
            Plan::of(job, vec![board], positions.iter().map(test).collect(), Default::default());

        let mut store = Store::create(&self.path).unwrap();
        store.begin(&mut head, &[plan]).unwrap();
        let journal = store.journal(&head, None);
        for (number, &position) in positions.iter().enumerate() {
            for letter in words[position].trim_matches('-').chars() {
                let (verdict, micros) = match letter {
                    'p' => (Verdict::Pass, 50_000),
                    's' => (Verdict::Pass, 90_000),
                    'f' => (Verdict::Fail, 50_000),
                    _ => (Verdict::Error, 0),
                };
                journal.attempt(
                    0,
                    number,
                    Attempt { board: 0, result: result(position, verdict, micros) },
                );
            }
        }
        journal.finish(head.ending).unwrap();
    }

    fn open(&self) -> Store {
        Store::open(&self.path).unwrap()
    }
}
