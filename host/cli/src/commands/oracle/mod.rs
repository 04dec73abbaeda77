//! `hil oracle`: decides the calls about which the model promises nothing.

mod arguments;

use std::io::{self, IsTerminal};

use clap::Subcommand;
use hil::oracle::Oracles;
use hil::{Error, SuiteSource};

pub use self::arguments::author;
use self::arguments::{Action, OracleArguments, Scope};
use crate::arguments::ModelArguments;
use crate::terminal::{Status, Terminal};

#[derive(Subcommand)]
pub enum Command {
    /// Decide what calls outside a precondition must do
    Oracle(Box<OracleArguments>),
}

impl Command {
    pub fn execute(self, terminal: &Terminal) -> Status {
        let Command::Oracle(arguments) = self;
        let open = |scope| open(scope, terminal);
        terminal.answer(match arguments.action {
            None if terminal.output.is_json => open(arguments.scope)?.list()?,
            None => return ask(*arguments, terminal),
            Some(Action::List(scope)) => open(scope)?.list()?,
            Some(Action::Show(it)) => {
                open(it.scope)?.show(&it.which.selector(), &it.board.into())?
            }
            Some(Action::Set(it)) => {
                let (which, signature) = (it.which.selector(), it.signer.signature()?);
                let (decision, board) = (it.decision.stated(it.reply), it.board.into());
                open(it.scope)?.set(&which, decision.as_ref(), &signature, it.replace, &board)?
            }
            Some(Action::Renew(it)) => {
                let signature = it.signer.signature()?;
                open(it.scope)?.renew(&it.which.selector(), it.to.as_deref(), &signature)?
            }
            Some(Action::Remove(it)) => {
                let project = terminal.project(ModelArguments { model: it.model, bounds: None });
                project.oracles(SuiteSource::default()).remove(&it.which.selector())?
            }
        })
    }
}

fn open(scope: Scope, terminal: &Terminal) -> Result<Oracles, Error> {
    let model = scope.model.ok_or_else(|| Error::new("no model is named", "name its file"))?;
    let project = terminal.project(ModelArguments { model, bounds: scope.bounds });
    Ok(project.oracles(scope.strategy.unless(scope.suite)))
}

fn ask(arguments: OracleArguments, terminal: &Terminal) -> Status {
    if !io::stdin().is_terminal() {
        let help = "`hil oracle list`, `show` and `set` do the same without prompts";
        return Err(Error::new("`hil oracle` asks questions, and its input is no terminal", help));
    }
    let (author, board) = (author(arguments.author.as_deref())?, arguments.board.into());
    let mut read = || io::stdin().lines().next()?.ok();
    open(arguments.scope, terminal)?.ask(&author, arguments.all, &board, &mut read)?;
    Ok(0)
}
