//! Time, and the controller's own operations. Unless a test says otherwise the harness owns the
//! clock, so load cannot move a verdict.

mod delays;
mod events;
mod real_time;
mod settings;
mod timeouts;

use hil_tests::command::Folder;

const RUN: &str = "run m.mch --json";

/// A model with its settings, and glue in which faults can be seeded.
struct Bench {
    folder: Folder,
    model: &'static str,
    glue: String,
}

impl Bench {
    /// `timing` goes under `[models.m.binding.timing]`.
    fn new(machine: &str, hidden: &str, timing: &str, glue: &str) -> Bench {
        let settings =
            format!("invalid = 'refuse'\nhidden = [{hidden}]\n[models.m.binding.timing]\n{timing}");
        let model = if machine.starts_with('<') { "m.scxml" } else { "m.mch" };
        let folder = Folder::with_machine(machine, &settings);
        if model != "m.mch" {
            std::fs::rename(folder.path().join("m.mch"), folder.path().join(model)).unwrap();
            folder.edit("hil.toml", "m.mch", model);
        }
        Bench { folder, model, glue: format!("void glue_safe_state(void) {{}}\n{glue}") }
    }

    #[track_caller]
    fn run(&self, edits: &[(&str, &str)]) -> hil_tests::command::Finished {
        let edit = |glue: String, (old, new): &(&str, &str)| {
            assert!(glue.contains(old), "no {old:?} in the glue");
            glue.replace(old, new)
        };
        let glue = edits.iter().fold(self.glue.clone(), edit);
        self.folder.compile(
            self.model,
            &glue,
            &["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"],
        );
        self.folder.hil(&RUN.replace("m.mch", self.model))
    }

    #[track_caller]
    fn passes(&self, edits: &[(&str, &str)]) {
        let run = self.run(edits).exits(0).json();
        assert_eq!(run["passed"], run["tests"].as_array().unwrap().len(), "{run:#}");
    }

    /// Some test fails with `words`, and none has an error.
    #[track_caller]
    fn fails(&self, edits: &[(&str, &str)], words: &str) {
        let run = self.run(edits).exits(1).json();
        let failures: Vec<_> =
            crate::tests(&run, "fail").into_iter().map(|it| it.to_string()).collect();
        assert!(failures.iter().any(|it| it.contains(words)), "no {words:?} in {failures:#?}");
        assert_eq!(run["errors"], 0, "{run:#}");
    }
}
