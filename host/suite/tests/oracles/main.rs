//! Entries against a model that changes, and the file that keeps them.

mod file;
mod meaning;

use std::path::{Path, PathBuf};

use hil_generate::generate;
use hil_model::{Instance, Rejected};
use hil_search::choose_constants;
use hil_suite::Suite;
use hil_suite::oracle::{Decision, Entry, OracleFile, Policy, Review, Selector, Signature};
use tempfile::TempDir;

const REFUSE: Decision = Decision::Policy(Policy::Refuse);

const LIFT: &str = "MACHINE lift SETS SIDE = {front, rear}
    CONSTANTS top, rated PROPERTIES top = 5 & rated = 8
    DEFINITIONS SHUT == (open = {} or service = TRUE)
    VARIABLES floor, open, service, load
    INVARIANT floor : 0..top & open <: SIDE & service : BOOL & load : 0..9
    INITIALISATION floor, open, service, load := 0, {}, FALSE, 0
    OPERATIONS
    go(to) = PRE to : 0..top & SHUT THEN floor := to END;
    board(n) = PRE n : 1..3 THEN LET sum BE sum = load + n IN PRE sum <= rated THEN load := sum END END END;
    unlock(side) = PRE side : SIDE THEN open := open \\/ {side} END;
    key(on) = PRE on : BOOL THEN service := on END END";

/// A model with its suite.
struct Lift {
    instance: Instance,
    suite: Suite,
}

impl Lift {
    fn edited(edits: &[(&str, &str)]) -> Lift {
        let text = edits.iter().fold(LIFT.to_owned(), |text, (old, new)| {
            assert!(text.contains(old), "{old}");
            text.replace(old, new)
        });
        let project = hil_b::parse(Path::new("lift.mch"), &|_| Ok(text.clone().into())).unwrap();
        let model = project.lower(&Default::default()).unwrap().model;
        let instance = choose_constants(model, &[]).unwrap().instance;
        Lift { suite: generate(&instance, &Default::default()).unwrap(), instance }
    }

    fn review(&self, folder: &Folder) -> Review<'_> {
        Review::new(folder.file().unwrap(), &self.instance, &self.suite, &[]).unwrap()
    }
}

struct Folder(TempDir);

impl Folder {
    fn new() -> Folder {
        Folder(TempDir::new().unwrap())
    }

    fn path(&self) -> PathBuf {
        self.0.path().join("lift.oracles.toml")
    }

    fn file(&self) -> Result<OracleFile, Rejected> {
        OracleFile::beside(&self.0.path().join("lift.mch"))
    }

    fn text(&self) -> String {
        std::fs::read_to_string(self.path()).unwrap()
    }

    fn write(&self, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(), text).unwrap();
    }
}

fn clause(text: &str) -> Selector {
    Selector::Clause { text: text.to_owned(), operation: None }
}

fn set(
    review: &mut Review,
    selector: &Selector,
    decision: Decision,
    may_overrule: bool,
) -> Result<(), Rejected> {
    let subject = review.subjects(selector)?.remove(0);
    let entry =
        Entry { subject, decision, signature: Signature::today("model-labelled", "a test") };
    review.commit(&[review.entering(entry, may_overrule)])
}
