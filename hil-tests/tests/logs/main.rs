//! `hil check-log`, on logs of which the first wrong row is known.

mod deadlines;
mod inference;
mod saved;
mod tables;
mod walks;

use hil_tests::command::{Finished, Folder};

/// A folder with a model in it.
struct Bench {
    folder: Folder,
    model: &'static str,
}

impl Bench {
    fn tank() -> Bench {
        Bench { folder: Folder::with_models(), model: "tank.mch" }
    }

    /// `text` follows `MACHINE M`.
    fn of(text: &str) -> Bench {
        let folder = Folder::empty();
        folder.write("M.mch", &format!("MACHINE M {text} END"));
        Bench { folder, model: "M.mch" }
    }

    fn with_settings(self, settings: &str) -> Bench {
        self.folder.write("hil.toml", settings);
        self
    }

    /// Rows may be parted by ` / `.
    fn check(&self, log: &str, flags: &str) -> Finished {
        self.folder.write("log.csv", &(log.replace(" / ", "\n") + "\n"));
        self.folder.hil(&format!("check-log {} log.csv {flags}", self.model))
    }

    #[track_caller]
    fn first_unexplained(&self, log: &str, flags: &str) -> Option<u64> {
        let finished = self.check(log, &format!("{flags} --json"));
        let row = finished.json()["first_unexplained"].as_u64();
        finished.exits(row.is_some().into());
        row
    }

    #[track_caller]
    fn explains(&self, log: &str) {
        assert_eq!(self.first_unexplained(log, ""), None, "{}", self.check(log, "").stdout);
    }

    /// Returns what is said to people.
    #[track_caller]
    fn stops_at(&self, row: u64, log: &str) -> Finished {
        let said = self.check(log, "");
        assert_eq!(self.first_unexplained(log, ""), Some(row), "{}", said.stdout);
        said.exits(1)
    }
}
