//! The flags of `hil oracle` and its subcommands.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand, ValueEnum};
use hil::Error;
use hil::oracle::{BoardOptions, Decision, Selector, Signature};

use crate::arguments::{Bounds, StrategyArguments, TargetArguments};

#[derive(Args)]
#[command(args_conflicts_with_subcommands = true, subcommand_negates_reqs = true)]
pub struct OracleArguments {
    #[command(subcommand)]
    pub action: Option<Action>,
    #[command(flatten)]
    pub scope: Scope,
    /// Also go through the classes that are decided
    #[arg(long)]
    pub all: bool,
    /// Who signs the entries [default: git's `user.name`, or else the login name]
    #[arg(long, value_name = "NAME")]
    pub author: Option<String>,
    #[command(flatten)]
    pub board: BoardArguments,
}

#[derive(Subcommand)]
pub enum Action {
    /// List the invalid classes, their decisions, and the entries that are stale
    List(Scope),
    /// Show the broken clause, the state, the call, and what the board does
    Show(ShowArguments),
    /// Enter a decision
    Set(Box<SetArguments>),
    /// Sign a stale entry again, for the model as it is now
    Renew(RenewArguments),
    /// Remove an entry
    Remove(RemoveArguments),
}

/// The model, and which of its classes there are.
#[derive(Args)]
pub struct Scope {
    /// The model. Its oracles are beside it, as door.oracles.toml is beside door.mch
    #[arg(required = true)]
    pub model: Option<PathBuf>,
    /// Use other defaults than 32-bit integers and deferred sets of 3
    #[arg(long)]
    pub bounds: Option<Bounds>,
    /// Take the classes of a stored suite
    #[arg(long, value_name = "FILE", conflicts_with = "strategy")]
    pub suite: Option<PathBuf>,
    #[command(flatten)]
    pub strategy: StrategyArguments,
}

#[derive(Args)]
pub struct BoardArguments {
    /// Run the case now, and do not take what the board did from the last run
    #[arg(long)]
    pub now: bool,
    /// Let a physical target run it. It may move actuators in forbidden ways
    #[arg(long)]
    pub allow_invalid: bool,
    #[command(flatten)]
    pub target: TargetArguments,
}

impl From<BoardArguments> for BoardOptions {
    fn from(BoardArguments { now, allow_invalid, target }: BoardArguments) -> Self {
        BoardOptions { now, target: target.target(allow_invalid) }
    }
}

#[derive(Args)]
#[command(group(ArgGroup::new("which").required(true).args(["class", "clause"])))]
pub struct Which {
    /// One class
    #[arg(long, value_name = "ID")]
    class: Option<String>,
    /// All calls that break this clause of a precondition
    #[arg(long, value_name = "B", allow_hyphen_values = true)]
    clause: Option<String>,
    /// Only those of this operation [default: of each that has the clause]
    #[arg(long, value_name = "NAME", conflicts_with = "class")]
    operation: Option<String>,
}

impl Which {
    pub fn selector(&self) -> Selector {
        let (text, operation) = (self.clause.clone().unwrap_or_default(), self.operation.clone());
        self.class.clone().map_or(Selector::Clause { text, operation }, Selector::Class)
    }
}

#[derive(Args)]
pub struct Signer {
    /// Why this is right
    #[arg(long, value_name = "TEXT", visible_alias = "reason")]
    rationale: String,
    /// Who signs the entry [default: git's `user.name`, or else the login name]
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
}

impl Signer {
    pub fn signature(&self) -> Result<Signature, Error> {
        Ok(Signature::today(&author(self.author.as_deref())?, &self.rationale))
    }
}

pub fn author(given: Option<&str>) -> Result<String, Error> {
    let from_git = || {
        let output =
            std::process::Command::new("git").args(["config", "user.name"]).output().ok()?;
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
    };
    let name = given
        .map(str::to_owned)
        .or_else(from_git)
        .or_else(|| std::env::var("USER").or(std::env::var("USERNAME")).ok());
    name.filter(|name| !name.trim().is_empty())
        .ok_or_else(|| Error::new("an entry needs an author", "give `--author NAME`"))
}

#[derive(Args)]
pub struct ShowArguments {
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub board: BoardArguments,
}

#[derive(Args)]
pub struct SetArguments {
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub which: Which,
    #[command(flatten)]
    pub decision: DecisionArguments,
    /// With values or a predicate: how the controller must answer [default: either way]
    #[arg(long, conflicts_with_all = ["accept", "policy", "reset", "waive"])]
    pub reply: Option<Reply>,
    #[command(flatten)]
    pub signer: Signer,
    /// Overrule an entry that is there already
    #[arg(long)]
    pub replace: bool,
    #[command(flatten)]
    pub board: BoardArguments,
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct DecisionArguments {
    /// What the board does is right
    #[arg(long)]
    accept: bool,
    /// The call must keep to this policy
    #[arg(long)]
    policy: Option<Policy>,
    /// A variable or result gets this value, and no other variable changes. May be repeated
    #[arg(long, value_name = "NAME=B", value_parser = hil::oracle::assignment)]
    value: Vec<(String, String)>,
    /// No variable changes
    #[arg(long)]
    unchanged: bool,
    /// This predicate holds afterwards. `x$0` is `x` before the call
    #[arg(long, value_name = "B", allow_hyphen_values = true)]
    holds: Option<String>,
    /// The target restarts
    #[arg(long)]
    reset: bool,
    /// Do not run it
    #[arg(long)]
    waive: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Policy {
    /// Refuse, and change nothing
    Refuse,
    /// Keep the invariant
    Safe,
    /// Go on answering
    Survive,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Reply {
    Accepted,
    Refused,
}

impl DecisionArguments {
    /// `None` for `--accept`.
    pub fn stated(&self, reply: Option<Reply>) -> Option<Decision> {
        let reply = reply.map(|reply| match reply {
            Reply::Accepted => hil::oracle::Reply::Accepted,
            Reply::Refused => hil::oracle::Reply::Refused,
        });
        Some(match (self.policy, self.holds.clone()) {
            _ if self.accept => return None,
            _ if self.reset => Decision::Reset,
            _ if self.waive => Decision::Waive,
            (Some(Policy::Refuse), _) => Decision::Policy(hil::oracle::Policy::Refuse),
            (Some(Policy::Safe), _) => Decision::Policy(hil::oracle::Policy::Safe),
            (Some(Policy::Survive), _) => Decision::Policy(hil::oracle::Policy::Survive),
            (None, Some(holds)) => Decision::Predicate { holds, reply },
            (None, None) => {
                Decision::Values { values: self.value.iter().cloned().collect(), reply }
            }
        })
    }
}

#[derive(Args)]
pub struct RenewArguments {
    #[command(flatten)]
    pub scope: Scope,
    #[command(flatten)]
    pub which: Which,
    /// The clause, or the class, that has taken the place of the entry's
    #[arg(long, value_name = "B|ID", allow_hyphen_values = true)]
    pub to: Option<String>,
    #[command(flatten)]
    pub signer: Signer,
}

#[derive(Args)]
pub struct RemoveArguments {
    /// The model. Its oracles are beside it, as door.oracles.toml is beside door.mch
    pub model: PathBuf,
    #[command(flatten)]
    pub which: Which,
}
