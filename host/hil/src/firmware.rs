//! Writes source for the firmware: its binding to the model, and a suite that is compiled in.

use std::path::{Path, PathBuf};

use hil_bind::{GENERATED, Interface, Language, c, rust};
use hil_model::Diagnostic;
use hil_run::runner::BuiltIn;
use serde_json::json;

use crate::answer::Answer;
use crate::error::Error;
use crate::files::{is_current, write_file};
use crate::generate::options::SuiteSource;
use crate::job::Job;
use crate::project::Project;

/// For [`Project::bind`].
#[derive(Clone, Debug, Default)]
pub struct BindOptions {
    /// The module or header to write, or its folder. Without one, the answer is the source.
    pub out: Option<PathBuf>,
    /// Where to write a stub of the glue, unless the file exists. For C, the default is `glue.c`
    /// beside the header.
    pub glue: Option<PathBuf>,
    /// Write nothing. The exit status is 1 unless `out` is current.
    pub check: bool,
}

/// For [`Project::self_test`].
#[derive(Clone, Debug, Default)]
pub struct SelfTestOptions {
    /// The tests.
    pub suite: SuiteSource,
    /// Include calls that must be refused. They may move actuators in forbidden ways.
    pub allow_invalid: bool,
    /// Write nothing. The exit status is 1 unless the file is current.
    pub check: bool,
}

impl Project {
    /// Writes the interface that the firmware implements.
    pub fn bind(&self, language: Language, options: &BindOptions) -> Result<Answer, Error> {
        self.with_loaded(|loaded| {
            bind(&loaded.interface(&self.instance(&loaded)?)?, language, options)
        })
    }

    /// Writes a suite to `out` that is compiled into the firmware, for a board with no host.
    pub fn self_test(
        &self,
        language: Language,
        out: &Path,
        SelfTestOptions { suite, allow_invalid, check }: &SelfTestOptions,
    ) -> Result<Answer, Error> {
        self.with_loaded(|loaded| {
            let job = Job::new(loaded, suite, &self.context)?;
            let BuiltIn { source, tests, bytes, invalid, open } =
                job.runner().built_in(language, *allow_invalid)?;
    if !check {
        check_is_generated(out)?;
        write_file(out, &source)?;
    }
    let is_stale = *check && !is_current(out, &source);
    let state =
        if is_stale { "is out of date: run this again without `--check`" } else { "is current" };
    let mut text = format!("{} {state} ({tests} tests, {bytes} bytes of flash)\n", out.display());
    for (count, why) in
        [(invalid, "are invalid, and need `--allow-invalid`"), (open, "only a host can judge")]
    {
        text.extend((count > 0).then(|| format!("left out: {count} that {why}\n")));
    }
            let left_out = invalid + open;
            let json =
                json!({ "tests": tests, "bytes": bytes, "left_out": left_out, "current": !is_stale });
            Ok(Answer::new(text, json).failing_if(is_stale))
        })
    }
}

fn bind(interface: &Interface, language: Language, options: &BindOptions) -> Result<Answer, Error> {
    let (source, usual_name) = match language {
        Language::Rust => (rust::binding(interface), "binding.rs"),
        Language::C => (c::header(interface), "binding.h"),
    };
    let hash = format!("{:016x}", interface.hash());
    let Some(out) = &options.out else {
        return Ok(Answer::new(source.clone(), json!({ "interface": hash, "source": source })));
    };
    let is_folder = out.is_dir() || (!out.exists() && out.extension().is_none());
    let path = if is_folder { out.join(usual_name) } else { out.clone() };
    let mut files = vec![(path.clone(), source.as_str())];
    files.extend((language == Language::C).then(|| (path.with_file_name("hil.h"), c::HIL_H)));
    let glue = stub(options, language, interface, &path);
    let names = || files.iter().map(|file| &file.0).chain(glue.iter().map(|glue| &glue.0));
    if names().filter(|name| **name == path).count() > 1 {
        let message = format!("{} is needed for another file", path.display());
        return Err(Diagnostic::error(message).help(format!("call it {usual_name}")).into());
    }

    let glue = glue.filter(|(path, _)| !options.check && path.symlink_metadata().is_err());
    if !options.check {
        files.iter().try_for_each(|(path, _)| check_is_generated(path))?;
        let mut stale =
            files.iter().filter(|(path, text)| !path.is_file() || !is_current(path, text));
        stale.try_for_each(|(path, text)| write_file(path, text))?;
        glue.iter().try_for_each(|(path, text)| write_file(path, text))?;
    }
    let stale = files.iter().find(|(path, text)| options.check && !is_current(path, text));
    let mut text = match stale {
        Some((path, _)) => {
            format!("{} is out of date: run this again without `--check`", path.display())
        }
        None => format!("{} is current", path.display()),
    } + &format!(" (interface {hash})\n");
    let glue = glue.map(|(path, _)| path.display().to_string());
    text.extend(
        glue.iter().map(|path| format!("{path} is a stub of the glue, for you to fill in\n")),
    );
    let json = json!({ "interface": hash, "current": stale.is_none(), "stub": glue });
    Ok(Answer::new(text, json).failing_if(stale.is_some()))
}

/// Where the glue goes, and what it starts as.
fn stub(
    options: &BindOptions,
    language: Language,
    interface: &Interface,
    binding: &Path,
) -> Option<(PathBuf, String)> {
    let name = |name: Option<&std::ffi::OsStr>| name.unwrap_or_default().display().to_string();
    Some(match language {
        Language::Rust => {
            (options.glue.clone()?, rust::stub(interface, &name(binding.file_stem())))
        }
        Language::C => (
            options.glue.clone().unwrap_or_else(|| binding.with_file_name("glue.c")),
            c::stub(interface, &name(binding.file_name())),
        ),
    })
}

/// A slip in `--out` must not cost the engineer a source file.
fn check_is_generated(path: &Path) -> Result<(), Diagnostic> {
    let bytes = path.is_file().then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
    if bytes.is_empty() || String::from_utf8_lossy(&bytes).contains(GENERATED) {
        return Ok(());
    }
    Err(Diagnostic::error(format!("{} exists, and `hil` did not write it", path.display()))
        .help("give `--out` another file, or remove this one"))
}
