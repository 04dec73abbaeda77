//! `hil oracle`: decides the calls about which the model promises nothing.

mod arguments;
mod board;
mod terminal;

use std::io::IsTerminal;
use std::path::Path;

use clap::Subcommand;
use hil_model::{Diagnostic, Rejected};
use hil_report::oracles as report;
use hil_suite::oracle::{Case, Change, Dialogue, Entry, OracleFile, Review, Standing};

use self::arguments::{Action, OracleArguments, Scope, SetArguments, ShowArguments};
use self::board::Board;
use self::terminal::Terminal;
use super::{Status, load};
use crate::job::Job;
use crate::output::Output;

#[derive(Subcommand)]
pub enum Command {
    /// Decide what calls outside a precondition must do
    Oracle(Box<OracleArguments>),
}

impl Command {
    pub fn execute(&self, config: Option<&Path>, output: &Output) -> Status {
        let Command::Oracle(arguments) = self;
        let open = |scope: &Scope| {
            let project = load(&scope.model()?, config, output)?;
            Job::new(project, scope.suite.as_deref(), &scope.strategy, output)
        };
        match &arguments.action {
            None if output.is_json => list(&open(&arguments.scope)?, output),
            None => converse(arguments, &open, output),
            Some(Action::List(scope)) => list(&open(scope)?, output),
            Some(Action::Show(arguments)) => show(arguments, &open(&arguments.scope)?, output),
            Some(Action::Set(arguments)) => set(arguments, &open(&arguments.scope)?, output),
            Some(Action::Renew(arguments)) => {
                let (signature, job) = (arguments.signer.signature()?, open(&arguments.scope)?);
                let mut review = review(&job)?;
                let changes = review.renewing(
                    &arguments.which.selector(),
                    arguments.to.as_deref(),
                    &signature,
                )?;
                review.commit(&changes)?;
                changed(&changes, output)
            }
            Some(Action::Remove(arguments)) => changed(
                &OracleFile::beside(&arguments.model)?.remove(&arguments.which.selector())?,
                output,
            ),
        }
    }
}

fn review(job: &Job) -> Result<Review<'_>, Rejected> {
    Review::new(job.project.oracle_file()?, &job.instance, &job.suite, &job.project.own.hidden)
}

fn changed(changes: &[Change], output: &Output) -> Status {
    output.result(|| report::changes(changes), || report::changes_json(changes));
    Ok(0)
}

fn list(job: &Job, output: &Output) -> Status {
    let (review, policies) = (review(job)?, &job.options.policies);
    output.result(|| report::list(&review, policies), || report::list_json(&review, policies));
    Ok(0)
}

fn show(arguments: &ShowArguments, job: &Job, output: &Output) -> Status {
    let (review, mut board) = (review(job)?, Board::new(job, &arguments.board, output)?);
    let (model, mut classes) = (&job.instance.model, Vec::new());
    for subject in review.subjects(&arguments.which.selector())? {
        for case in review.cases_of(&subject) {
            let sighting = board.observe(&case, arguments.board.now);
            output.part(&format!("{}\n{}", case.class.id, report::case(model, &case, &sighting)));
            classes.push(report::case_json(
                model,
                &case,
                &job.options.policies,
                sighting.as_ref().ok(),
            ));
        }
    }
    output.result(String::new, || report::shown_json(classes));
    Ok(0)
}

fn set(arguments: &SetArguments, job: &Job, output: &Output) -> Status {
    let (mut review, signature) = (review(job)?, arguments.signer.signature()?);
    let (mut board, mut changes) = (Board::new(job, &arguments.board, output)?, Vec::new());
    for subject in review.subjects(&arguments.which.selector())? {
        let decision = match arguments.decision.stated(arguments.reply) {
            Some(decision) => decision,
            None => {
                review.accepted(&subject, &mut |case| board.observe(case, arguments.board.now))?
            }
        };
        changes.push(review.entering(
            Entry { subject, decision, signature: signature.clone() },
            arguments.replace,
        ));
    }
    review.commit(&changes)?;
    changed(&changes, output)
}

fn converse(
    arguments: &OracleArguments,
    open: &dyn Fn(&Scope) -> Result<Job, Rejected>,
    output: &Output,
) -> Status {
    if !std::io::stdin().is_terminal() {
        let help = "`hil oracle list`, `show` and `set` do the same without prompts";
        return Err(Diagnostic::error("`hil oracle` asks questions, and its input is no terminal")
            .help(help)
            .into());
    }
    let (author, job) = (arguments::author(arguments.author.as_deref())?, open(&arguments.scope)?);
    let (mut review, policies) = (review(&job)?, &job.options.policies);
    let is_open = |case: &Case| match case.standing() {
        Standing::Stale => true,
        Standing::Undecided => arguments.all || !policies.contains_key(&case.class.operation),
        Standing::Decided => arguments.all,
    };
    let board = Board::new(&job, &arguments.board, output)?;
    let mut prompter =
        Terminal { model: &job.instance.model, board, is_always_now: arguments.board.now, output };
    output.part(&report::totals(&review, policies));
    if !(Dialogue { prompter: &mut prompter, author: &author })
        .hold(&mut review, &is_open)?
        .is_empty()
    {
        output.part(&format!("\n{}", report::totals(&review, policies)));
    }
    Ok(0)
}
