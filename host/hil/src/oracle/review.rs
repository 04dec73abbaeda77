//! Lists, shows and changes a model's oracles.

use hil_model::{Diagnostic, Model};
use hil_report::{inert, oracles as report};
use hil_suite::oracle::{
    Case, Change, Decision, Dialogue, Entry, OracleFile, Prompter, Review, Selector, Sighting,
    Signature, Standing,
};

use crate::answer::Answer;
use crate::context::Context;
use crate::error::Error;
use crate::generate::options::SuiteSource;
use crate::job::Job;
use crate::oracle::board::{Board, BoardOptions};
use crate::project::Project;

/// The oracles beside a model, as `door.oracles.toml` is beside `door.mch`.
pub struct Oracles {
    project: Project,
    suite: SuiteSource,
}

impl Project {
    /// Its oracles, for the classes of this suite.
    pub fn oracles(&self, suite: SuiteSource) -> Oracles {
        Oracles { project: self.clone(), suite }
    }
}

impl Oracles {
    /// Lists the invalid classes, their decisions, and the entries that are stale.
    pub fn list(&self) -> Result<Answer, Error> {
        self.with_review(None, |job, review| {
            let policies = &job.options.policies;
            Ok(Answer::new(report::list(&review, policies), report::list_json(&review, policies)))
        })
    }

    /// Shows the broken clause, the state, the call, and what the board does. The text comes class
    /// by class, as [`Event::Output`](crate::Event::Output).
    pub fn show(&self, which: &Selector, board: &BoardOptions) -> Result<Answer, Error> {
        let context = &self.project.context;
        self.with_review(Some(board), |job, review| {
            let (model, policies) = (&job.instance.model, &job.options.policies);
            let (mut board, mut classes) = (Board::new(job, board, context)?, Vec::new());
            for subject in review.subjects(which)? {
                for case in review.cases_of(&subject) {
                    let sighting = board.observe(&case, false);
                    let text = report::case(model, &case, &sighting);
                    context.output(&format!("{}\n{text}", case.class.id));
                    classes.push(report::case_json(model, &case, policies, sighting.as_ref().ok()));
                }
            }
            Ok(Answer::new(String::new(), report::shown_json(classes)))
        })
    }

    /// Enters a `decision`, or without one accepts what the board does. An entry that is there
    /// already and is not stale is overruled only if `replaces`.
    pub fn set(
        &self,
        which: &Selector,
        decision: Option<&Decision>,
        signature: &Signature,
        replaces: bool,
        board: &BoardOptions,
    ) -> Result<Answer, Error> {
        self.with_review(Some(board), |job, mut review| {
            let mut board = Board::new(job, board, &self.project.context)?;
            let mut changes = Vec::new();
            for subject in review.subjects(which)? {
                let decision = match decision {
                    Some(decision) => decision.clone(),
                    None => review.accepted(&subject, &mut |case| board.observe(case, false))?,
                };
                let entry = Entry { subject, decision, signature: signature.clone() };
                changes.push(review.entering(entry, replaces));
            }
            review.commit(&changes)?;
            Ok(changed(&changes))
        })
    }

    /// Signs a stale entry again, for the model as it is now. `successor` is the clause or the
    /// class that has taken the place of the entry's.
    pub fn renew(
        &self,
        which: &Selector,
        successor: Option<&str>,
        signature: &Signature,
    ) -> Result<Answer, Error> {
        self.with_review(None, |_, mut review| {
            let changes = review.renewing(which, successor, signature)?;
            review.commit(&changes)?;
            Ok(changed(&changes))
        })
    }

    /// Removes an entry. It does not read the model.
    pub fn remove(&self, which: &Selector) -> Result<Answer, Error> {
        Ok(changed(&OracleFile::beside(&self.project.path)?.remove(which)?))
    }

    /// Asks about each class that is open, or about `all`, and writes each decision at once. The
    /// questions come as [`Event::Output`](crate::Event::Output), and `read` gives each reply.
    pub fn ask(
        &self,
        author: &str,
        all: bool,
        board: &BoardOptions,
        read: &mut (dyn FnMut() -> Option<String> + Send),
    ) -> Result<(), Error> {
        let context = &self.project.context;
        self.with_review(Some(board), |job, mut review| {
            let policies = &job.options.policies;
            let is_open = |case: &Case| match case.standing() {
                Standing::Stale => true,
                Standing::Undecided => all || !policies.contains_key(&case.class.operation),
                Standing::Decided => all,
            };
            let board = Board::new(job, board, context)?;
            let prompter = &mut Questions { model: &job.instance.model, board, context, read };
            context.output(&report::totals(&review, policies));
            if !(Dialogue { prompter, author }).hold(&mut review, &is_open)?.is_empty() {
                context.output(&format!("\n{}", report::totals(&review, policies)));
            }
            Ok(())
        })
    }

    fn with_review<T: Send>(
        &self,
        board: Option<&BoardOptions>,
        work: impl FnOnce(&Job, Review) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        self.project.with_loaded(|mut loaded| {
            // A target that cannot be found matters only once a call is to be made on it.
            let name = Some(&*loaded.model.name);
            if let Some(Ok((target, link))) =
                board.map(|it| it.target.resolve(&loaded.settings, name))
            {
                loaded.fit(&target, &link.base_dir)?;
            }
            let job = Job::new(loaded, &self.suite, &self.project.context)?;
            let Job { loaded, instance, suite, .. } = &job;
            work(&job, Review::new(loaded.oracle_file()?, instance, suite, &loaded.own.hidden)?)
        })
    }
}

fn changed(changes: &[Change]) -> Answer {
    Answer::new(report::changes(changes), report::changes_json(changes))
}

struct Questions<'a> {
    model: &'a Model,
    board: Board<'a>,
    context: &'a Context,
    read: &'a mut dyn FnMut() -> Option<String>,
}

impl Prompter for Questions<'_> {
    fn say(&mut self, text: &str) {
        self.context.output(&(inert(text) + "\n"));
    }

    fn ask(&mut self, prompt: &str) -> Option<String> {
        self.context.output(&inert(prompt));
        (self.read)()
    }

    fn present(&mut self, case: &Case, sighting: &Result<Sighting, Diagnostic>) {
        self.context.output(&(report::case(self.model, case, sighting) + "\n"));
    }

    fn observe(&mut self, case: &Case, is_asked_for: bool) -> Result<Sighting, Diagnostic> {
        self.board.observe(case, is_asked_for)
    }
}
