//! Goes through the invalid classes with a person. The terminal and the board are the caller's.

use std::collections::BTreeSet;

use hil_model::{Diagnostic, Rejected};
use itertools::Itertools;

use crate::oracle::{
    Case, Change, Decision, Entry, OracleFile, Policy, Reply, Review, Selector, Sighting,
    Signature, Subject, Values,
};

const CHOICES: &str = "  a  accept what the board does    e  expect a reset        r  run it now
  p  policy                        w  waive: do not run     s  skip
  v  exact values                  b  B predicate           q  quit";
const KEEP: &str = "  k  keep the stale decision, for the clause as it is now";

/// The person, and the board.
pub trait Prompter {
    fn say(&mut self, text: &str);
    /// `None` at the end of the input.
    fn ask(&mut self, prompt: &str) -> Option<String>;
    fn present(&mut self, case: &Case, sighting: &Result<Sighting, Diagnostic>);
    /// What the board does in this class. Unless it `is_asked_for`, no real actuator may move.
    fn observe(&mut self, case: &Case, is_asked_for: bool) -> Result<Sighting, Diagnostic>;
}

/// Why a class is left without a decision.
enum Stop {
    Skip,
    Quit,
    /// The person is asked again.
    Mistake(Diagnostic),
}

impl From<Diagnostic> for Stop {
    fn from(error: Diagnostic) -> Stop {
        Stop::Mistake(error)
    }
}

pub struct Dialogue<'d> {
    pub prompter: &'d mut dyn Prompter,
    pub author: &'d str,
}

impl Dialogue<'_> {
    /// Asks about each class that `is_open`. Each decision is written at once. Returns the changes.
    pub fn hold(
        &mut self,
        review: &mut Review,
        is_open: &dyn Fn(&Case) -> bool,
    ) -> Result<Vec<Change>, Rejected> {
        let (mut made, mut seen) = (Vec::new(), BTreeSet::new());
        loop {
            review.take(OracleFile::read(review.file.path().to_owned())?)?;
            let cases = review.cases();
            let open = cases
                .iter()
                .filter(|case| is_open(case) && !seen.contains(&case.class.id))
                .collect_vec();
            let Some(&case) = open.first() else { return Ok(made) };
            self.prompter.say(&format!("\n{} ({} to go)", case.class.id, open.len()));
            let changes = match self.decide(review, case) {
                Ok(changes) => changes,
                Err(Stop::Quit) => return Ok(made),
                Err(_) => {
                    seen.insert(case.class.id.clone());
                    continue;
                }
            };
            let decided = changes
                .iter()
                .flat_map(|change| &change.new)
                .flat_map(|it| review.cases_of(&it.subject));
            let decided = decided.map(|case| case.class.id.clone()).collect_vec();
            match review.commit(&changes) {
                Ok(()) => {
                    changes.iter().for_each(|change| self.prompter.say(&change.to_string()));
                    made.extend(changes);
                    seen.extend(decided);
                }
                Err(rejected) => rejected.diagnostics.iter().for_each(|error| self.object(error)),
            }
        }
    }

    fn object(&mut self, error: &Diagnostic) {
        let help = error.help.iter().map(|help| format!("\n  help: {help}")).join("");
        self.prompter.say(&format!("error: {}{help}", error.message));
    }

    fn ask(&mut self, prompt: &str) -> Result<String, Stop> {
        self.prompter.ask(prompt).map(|line| line.trim().to_owned()).ok_or(Stop::Quit)
    }

    /// Asks until the answer is one of `choices`, or the start of just one. An empty answer is the first.
    fn choose<T: Clone>(&mut self, prompt: &str, choices: &[(&str, T)]) -> Result<T, Stop> {
        let words = choices.iter().map(|(word, _)| word).join("/");
        loop {
            let answer =
                self.ask(&format!("{prompt} ({words}) [{}]: ", choices[0].0))?.to_lowercase();
            let mut matching = choices.iter().filter(|(word, _)| word.starts_with(&answer));
            if let Some((_, choice)) =
                matching.next().filter(|_| answer.is_empty() || matching.next().is_none())
            {
                return Ok(choice.clone());
            }
        }
    }

    fn decide(&mut self, review: &Review, case: &Case) -> Result<Vec<Change>, Stop> {
        let mut sighting = self.prompter.observe(case, false);
        self.prompter.present(case, &sighting);
        self.prompter.say(CHOICES);
        case.applicable.stale().take(1).for_each(|_| self.prompter.say(KEEP));
        loop {
            match self
                .decision(review, case, &mut sighting)
                .and_then(|it| it.map(|it| self.changes(review, case, it)).transpose())
            {
                Ok(Some(changes)) => return Ok(changes),
                Ok(None) => {}
                Err(Stop::Mistake(error)) => self.object(&error),
                Err(stop) => return Err(stop),
            }
        }
    }

    /// `None` if the answer decides nothing.
    fn decision(
        &mut self,
        review: &Review,
        case: &Case,
        sighting: &mut Result<Sighting, Diagnostic>,
    ) -> Result<Option<Decision>, Stop> {
        let subject = review.oracles.subject(&review.instance.model, case);
        let policies = [Policy::Refuse, Policy::Safe, Policy::Survive].map(|it| (it.name(), it));
        let decision =
            match (&*self.ask("decision: ")?.to_lowercase(), case.applicable.stale().next()) {
                ("a" | "accept", _) => review.accepted(&subject, &mut |_| sighting.clone())?,
                ("p" | "policy", _) => Decision::Policy(self.choose("policy", &policies)?),
                ("v" | "values", _) => {
                    Decision::Values { values: self.values()?, reply: self.reply()? }
                }
                ("b" | "predicate", _) => {
                    let holds = self.ask("what holds afterwards (x$0 is x before the call): ")?;
                    review.check(
                        &Decision::Predicate { holds: holds.clone(), reply: None },
                        &subject.operation,
                    )?;
                    Decision::Predicate { holds, reply: self.reply()? }
                }
                ("e" | "reset", _) => Decision::Reset,
                ("w" | "waive", _) => Decision::Waive,
                ("k" | "keep", Some(stale)) => stale.entry.decision.clone(),
                ("r" | "run", _) => {
                    *sighting = self.prompter.observe(case, true);
                    self.prompter.present(case, sighting);
                    return Ok(None);
                }
                ("s" | "skip", _) => return Err(Stop::Skip),
                ("q" | "quit", _) => return Err(Stop::Quit),
                _ => {
                    self.prompter.say(CHOICES);
                    return Ok(None);
                }
            };
        review.check(&decision, &subject.operation)?;
        Ok(Some(decision))
    }

    fn values(&mut self) -> Result<Values, Stop> {
        self.prompter.say(
            "Give each variable that changes, and any result, as NAME := B. An empty line ends.",
        );
        let mut values = Values::new();
        loop {
            match self.ask("value: ")? {
                line if line.is_empty() => return Ok(values),
                line => match crate::oracle::assignment(&line) {
                    Ok((name, value)) => drop(values.insert(name, value)),
                    Err(why) => self.prompter.say(&why),
                },
            }
        }
    }

    fn reply(&mut self) -> Result<Option<Reply>, Stop> {
        let replies = [
            ("either", None),
            ("accepted", Some(Reply::Accepted)),
            ("refused", Some(Reply::Refused)),
        ];
        self.choose("the call is", &replies)
    }

    fn scope(&mut self, review: &Review, case: &Case) -> Result<Vec<Subject>, Stop> {
        let own = review.oracles.subject(&review.instance.model, case);
        let mut scopes = vec![("this class".to_owned(), vec![own.clone()])];
        for text in &case.call.broken {
            let [here, everywhere] = [Some(own.operation.clone()), None].map(|operation| {
                review.subjects(&Selector::Clause { text: text.clone(), operation })
            });
            scopes.push((format!("all calls of {} that break `{text}`", own.operation), here?));
            let everywhere = everywhere?;
            if everywhere.len() > 1 {
                let operations = everywhere.iter().map(|subject| &subject.operation).join(", ");
                scopes.push((format!("the same, in each of {operations}"), everywhere));
            }
        }
        (1..)
            .zip(&scopes)
            .for_each(|(number, (words, _))| self.prompter.say(&format!("  {number}  {words}")));
        let numbers = (1..=scopes.len()).map(|number| number.to_string()).collect_vec();
        let choices = numbers.iter().map(String::as_str).zip(0..).collect_vec();
        Ok(scopes.swap_remove(self.choose("for", &choices)?).1)
    }

    fn changes(
        &mut self,
        review: &Review,
        case: &Case,
        decision: Decision,
    ) -> Result<Vec<Change>, Stop> {
        let subjects = self.scope(review, case)?;
        let rationale = loop {
            match self.ask("rationale: ")? {
                empty if empty.is_empty() => {
                    self.prompter.say("Whoever reviews the entry needs to know why.")
                }
                rationale => break rationale,
            }
        };
        let signature = Signature::today(self.author, &rationale);
        let mut changes = Vec::new();
        for subject in subjects {
            let entry = Entry { subject, decision: decision.clone(), signature: signature.clone() };
            let change = review.entering(entry, true);
            let is_renewal = review
                .oracles
                .all()
                .iter()
                .any(|it| it.stale.is_some() && change.old.as_ref() == Some(&it.entry));
            match &change.old {
                Some(old) if !is_renewal && !self.confirm("overrule", old)? => {}
                _ => changes.push(change),
            }
        }
        for stale in case.applicable.stale().map(|oracle| &oracle.entry) {
            if !changes.iter().any(|change| change.old.as_ref() == Some(stale))
                && self.confirm("remove the stale entry", stale)?
            {
                // An entry that replaces another keeps its comments.
                match changes.iter_mut().find(|it| it.old.is_none()) {
                    Some(change) => change.old = Some(stale.clone()),
                    None => changes.push(Change { old: Some(stale.clone()), new: None }),
                }
            }
        }
        if changes.is_empty() { Err(Stop::Skip) } else { Ok(changes) }
    }

    fn confirm(&mut self, deed: &str, entry: &Entry) -> Result<bool, Stop> {
        self.choose(&format!("{deed} {entry}?"), &[("no", false), ("yes", true)])
    }
}
