//! The commands that a report gives for doing something again.

use std::path::Path;

use hil_report::shell_word;

use crate::context::Bounds;
use crate::generate::options::{GenerateOptions, SuiteSource};
use crate::project::Project;
use crate::target::Target;

/// It is left out unless it has a value.
pub type Flag = (&'static str, Option<String>);

impl Project {
    /// `hil NAME MODEL`, with what decides how the model is read, the `flags`, and the target.
    pub(crate) fn command_line(&self, name: &str, flags: &[Flag], target: &Target) -> String {
        let context = &self.context;
        let reading = [
            ("--config", context.config().map(shown)),
            ("--bounds", (context.bounds == Bounds::Prob).then(|| "prob".to_owned())),
        ];
        let reaching = [
            ("--target", target.name.clone()),
            ("--port", target.port.as_deref().map(shown)),
            ("--baud", target.baud.map(|baud| baud.to_string())),
            ("--chip", target.chip.clone()),
            ("--flash", target.flash.as_deref().map(shown)),
            ("--probe", target.probe.clone()),
            ("--mapping", target.mapping.as_deref().map(shown)),
        ];
        let flag = |(flag, value): &Flag| Some(format!(" {flag} {}", shell_word(value.as_ref()?)));
        let flags: String = reading.iter().chain(flags).chain(&reaching).filter_map(flag).collect();
        let armed = if target.allow_invalid { " --allow-invalid" } else { "" };
        // Consent to an erase is not passed on.
        let held = if target.under_reset { " --under-reset" } else { "" };
        let (program, model) = (shell_word(&context.program), shell_word(&shown(&self.path)));
        format!("{program} {name} {model}{flags}{held}{armed}")
    }

    /// The command that runs one test, less its id.
    pub(crate) fn rerun_command(&self, suite: &SuiteSource, target: &Target) -> String {
        let flags = match suite {
            SuiteSource::Stored(path) => vec![("--suite", Some(shown(path)))],
            SuiteSource::Generated(options) => strategy_flags(options),
        };
        self.command_line("run", &flags, target) + " --test"
    }

    /// The command that replays a trace, less its path.
    pub(crate) fn replay_command(&self, target: &Target) -> String {
        self.command_line("replay", &[], target)
    }
}

fn shown(path: &Path) -> String {
    path.display().to_string()
}

fn strategy_flags(options: &GenerateOptions) -> Vec<Flag> {
    let single = [
        ("--level", options.level.map(|level| format!("{level:?}").to_lowercase())),
        ("--members", options.members.map(|it| it.to_string())),
        ("--seed", options.seed.map(|it| it.to_string())),
        ("--extra-states", options.extra_states.map(|it| it.to_string())),
        ("--max-classes", options.max_classes.map(|it| it.to_string())),
        ("--effort", options.effort.map(|it| it.to_string())),
    ];
    let lists = [
        ("--strategy", &options.strategies),
        ("--split", &options.splits),
        ("--purpose", &options.purposes),
        ("--scenario", &options.scenarios),
    ];
    let repeated = lists
        .into_iter()
        .flat_map(|(flag, texts)| texts.iter().map(move |it| (flag, Some(it.clone()))));
    single.into_iter().chain(repeated).collect()
}
