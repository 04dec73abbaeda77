//! The invalid classes of a suite that is at hand, to decide one by one.

use std::sync::{Arc, Mutex, MutexGuard};

use hil_model::Diagnostic;
use hil_report::{oracles as report, shell_word};
use hil_suite::oracle::{
    Case, Change, Decision, Entry, InvalidCall, OracleFile, Policy, Reply, Review, Selector,
    Signature, assignment,
};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::context::Context;
use crate::error::Error;
use crate::generate::suite::Suite;
use crate::job::Job;
use crate::load::Loaded;
use crate::oracle::board::{Board, BoardOptions, Sightings};
use crate::project::Project;
use crate::target::Target;

/// Unlike [`Oracles`](crate::oracle::Oracles), it generates nothing, and only
/// [`observe`](Self::observe) opens a target. Each call reads the file of oracles as it is then.
pub struct Queue {
    project: Project,
    suite: Arc<Suite>,
    /// The stored runs are read when they are first needed.
    sightings: Mutex<Option<Sightings>>,
}

/// A person's decision on one class.
#[derive(Clone, Debug, Deserialize)]
pub struct Ruling {
    /// The id of the class that was shown.
    pub class: String,
    /// The calls that the entry is for.
    pub scope: Scope,
    /// What they must do.
    pub choice: Choice,
    /// Who signs.
    pub author: String,
    /// Why this is right.
    pub rationale: String,
    /// The `version` of the list that was shown. No entry is replaced or removed under another.
    pub version: String,
}

/// The calls that a [`Ruling`] is for.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Scope {
    /// Those of the class.
    Class,
    /// All that break a clause.
    Clause {
        /// In B.
        text: String,
        /// Without one, every operation that has the clause.
        operation: Option<String>,
    },
}

/// A [`Decision`], or where to take it from.
#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[expect(missing_docs, reason = "the fields are those of `Decision`, as they are typed")]
pub enum Choice {
    /// What the board has been seen to do is right.
    Accept,
    /// The decision of the class's stale entry still is.
    Keep,
    Policy {
        policy: Policy,
    },
    /// Each is `NAME := B`.
    Values {
        values: Vec<String>,
        reply: Option<Reply>,
    },
    Predicate {
        holds: String,
        reply: Option<Reply>,
    },
    Reset,
    Waive,
}

impl Project {
    /// The queue of `suite`, which is the project's own.
    pub fn queue(&self, suite: Arc<Suite>) -> Queue {
        Queue { project: self.clone(), suite, sightings: Mutex::default() }
    }
}

impl Queue {
    /// As [`Oracles::list`](crate::oracle::Oracles::list) has it, with the way to each class, what
    /// the board did there, and the scopes that an entry can have.
    pub fn list(&self) -> Result<Value, Error> {
        self.with_review(|loaded, review| {
            let (model, sightings) = (&review.instance.model, self.sightings(loaded)?);
            let mut list = report::list_json(&review, &loaded.policies);
            list["version"] = version(&review.file).into();
            for (at, case) in review.cases().iter().enumerate() {
                let sighting = sightings.as_ref().and_then(|it| it.of(case));
                let steps = model.printer().calls(&case.test.route.preamble).listed();
                let clause = |clause: &&hil_suite::oracle::Clause| {
                    let everywhere = Selector::Clause { text: clause.text.clone(), operation: None };
                    let operations = review.subjects(&everywhere).into_iter().flatten().map(|it| it.operation);
                    let place = hil_run::runner::Line::from(model.sources.place(clause.span));
                    json!({ "text": clause.text, "place": place, "operations": operations.collect_vec() })
                };
                let row = &mut list["classes"][at];
                row["steps"] = hil_report::call_list(&steps).into();
                row["clauses"] = case.applicable.broken.iter().map(clause).collect();
                row["board"] = json!(sighting.map(|it| {
                    let decision = it.behaviour.as_decision().map(|it| it.to_string());
                    json!({ "text": it.behaviour.to_string(), "source": it.source, "decision": decision })
                }));
            }
            Ok(list)
        })
    }

    /// Enters a ruling, in the place of the class's stale entries and of any of the same name.
    /// Returns the command that enters it too.
    pub fn decide(&self, ruling: &Ruling) -> Result<String, Error> {
        self.with_review(|loaded, mut review| {
            let (cases, sightings) = (review.cases(), self.sightings(loaded)?);
            let case = find(&cases, &ruling.class)?;
            let stale = case.applicable.stale().map(|it| it.entry.clone()).collect_vec();
            let mut seen = |case: &Case| {
                sightings.as_ref().and_then(|it| it.of(case)).ok_or_else(|| {
                    let error = format!("no board has been seen in the class {}", case.class.id);
                    Diagnostic::error(error).help("run it, or all the tests, first")
                })
            };
            let (stated, selector) = (ruling.choice.stated(&stale)?, ruling.selector());
            let signature = Signature::today(&ruling.author, &ruling.rationale);
            let mut changes = Vec::new();
            for subject in review.subjects(&selector)? {
                let decision =
                    stated.clone().map_or_else(|| review.accepted(&subject, &mut seen), Ok)?;
                changes.push(
                    review
                        .entering(Entry { subject, decision, signature: signature.clone() }, true),
                );
            }
            let replaces = changes.iter().any(|it| it.old.is_some());
            for old in stale {
                if changes.iter().all(|it| it.old.as_ref() != Some(&old)) {
                    // An entry that replaces another keeps its comments.
                    match changes.iter_mut().find(|it| it.old.is_none()) {
                        Some(change) => change.old = Some(old),
                        None => changes.push(Change { old: Some(old), new: None }),
                    }
                }
            }
            if changes.iter().any(|it| it.old.is_some()) {
                check_version(&review.file, &ruling.version)?;
            }
            review.commit(&changes)?;
            let mut words = selector_words(&selector);
            words.extend(stated.as_ref().map_or(vec!["--accept".to_owned()], decision_words));
            words.extend(replaces.then(|| "--replace".to_owned()));
            words.extend(
                ["--author", &signature.author, "--rationale", &signature.rationale]
                    .map(str::to_owned),
            );
            Ok(self.command("oracle set", &words))
        })
    }

    /// Removes the entry at this index of the list of that `version`. Returns the command for it.
    pub fn remove(&self, index: usize, version: &str) -> Result<String, Error> {
        let file = OracleFile::beside(&self.project.path)?;
        check_version(&file, version)?;
        let entry = file.entries().nth(index).cloned();
        let entry =
            entry.ok_or_else(|| Error::new("there is no such entry", "pick one that is listed"))?;
        let subject = entry.subject.clone();
        file.change(&[Change { old: Some(entry), new: None }])?;
        let selector = match subject.class {
            Some((id, _)) => Selector::Class(id),
            None => Selector::Clause { text: subject.clause, operation: Some(subject.operation) },
        };
        Ok(self.command("oracle remove", &selector_words(&selector)))
    }

    /// Runs the test of a class now. A physical target must be armed, and a waiver is kept to.
    pub fn observe(&self, class: &str, target: &Target, context: &Context) -> Result<(), Error> {
        self.with_review(|loaded, review| {
            let (instance, suite) = (review.instance.clone(), review.suite.clone());
            let options = loaded.run_options(&instance, &suite)?;
            let mut fitted = self.project.read()?;
            fitted.resolve(target)?;
            let job = Job { instance, suite, options, ..Job::without_suite(fitted)? };
            let (cases, now) = (review.cases(), BoardOptions { now: true, target: target.clone() });
            let case = find(&cases, class)?;
            let sighting = Board::new(&job, &now, context)?.observe(case, true)?;
            let call = InvalidCall { observed: Some(sighting.behaviour), ..case.call.clone() };
            self.sightings(loaded)?.get_or_insert_default().0.insert(0, (call, sighting.source));
            Ok(())
        })
    }

    fn sightings(&self, loaded: &Loaded) -> Result<MutexGuard<'_, Option<Sightings>>, Error> {
        let mut sightings = self.sightings.lock().expect("nothing here panics");
        if sightings.is_none() {
            *sightings =
                Some(Sightings::stored(&loaded.settings.store(), &loaded.model.name, None)?);
        }
        Ok(sightings)
    }

    fn with_review<T: Send>(
        &self,
        work: impl FnOnce(&Loaded, Review) -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        let (instance, suite) = &*self.suite.0;
        self.project.with_loaded(|loaded| {
            if loaded.choose()?.instance.model.fingerprint() != instance.model.fingerprint() {
                let help = "go on once its tests have been generated";
                return Err(Error::new(
                    "the model has changed since these classes were made",
                    help,
                ));
            }
            work(&loaded, Review::new(loaded.oracle_file()?, instance, suite, &loaded.own.hidden)?)
        })
    }

    fn command(&self, name: &str, words: &[String]) -> String {
        let words = words.iter().map(|word| shell_word(word)).join(" ");
        format!("{} {words}", self.project.command(name, &[], None))
    }
}

impl Ruling {
    fn selector(&self) -> Selector {
        match self.scope.clone() {
            Scope::Class => Selector::Class(self.class.clone()),
            Scope::Clause { text, operation } => Selector::Clause { text, operation },
        }
    }
}

impl Choice {
    /// `None` for what the board does.
    fn stated(&self, stale: &[Entry]) -> Result<Option<Decision>, Diagnostic> {
        Ok(Some(match self.clone() {
            Choice::Accept => return Ok(None),
            Choice::Keep => {
                let none =
                    || Diagnostic::error("this class has no stale entry").help("state a decision");
                stale.first().ok_or_else(none)?.decision.clone()
            }
            Choice::Policy { policy } => Decision::Policy(policy),
            Choice::Values { values, reply } => {
                let values = values.iter().map(|it| assignment(it)).try_collect();
                Decision::Values { values: values.map_err(Diagnostic::error)?, reply }
            }
            Choice::Predicate { holds, reply } => Decision::Predicate { holds, reply },
            Choice::Reset => Decision::Reset,
            Choice::Waive => Decision::Waive,
        }))
    }
}

fn find<'c, 'a>(cases: &'c [Case<'a>], id: &str) -> Result<&'c Case<'a>, Error> {
    let unknown = || Error::new(format!("no invalid class is {id:?}"), "pick one that is listed");
    cases.iter().find(|case| case.class.id == id).ok_or_else(unknown)
}

fn version(file: &OracleFile) -> String {
    hil_model::digest(&json!(file.entries().collect_vec()).to_string())
}

fn check_version(file: &OracleFile, seen: &str) -> Result<(), Error> {
    let message = || format!("{} has been changed meanwhile", file.path().display());
    let changed = || Error::new(message(), "look at its entries as they are now, and decide again");
    (version(file) == seen).then_some(()).ok_or_else(changed)
}

fn selector_words(selector: &Selector) -> Vec<String> {
    match selector.clone() {
        Selector::Class(id) => vec!["--class".to_owned(), id],
        Selector::Clause { text, operation } => {
            let operation = operation.into_iter().flat_map(|it| ["--operation".to_owned(), it]);
            ["--clause".to_owned(), text].into_iter().chain(operation).collect()
        }
    }
}

fn decision_words(decision: &Decision) -> Vec<String> {
    let mut words = match decision {
        Decision::Policy(policy) => vec!["--policy".to_owned(), policy.name().to_owned()],
        Decision::Values { values, .. } if values.is_empty() => vec!["--unchanged".to_owned()],
        Decision::Values { values, .. } => values
            .iter()
            .flat_map(|(name, it)| ["--value".to_owned(), format!("{name}={it}")])
            .collect(),
        Decision::Predicate { holds, .. } => vec!["--holds".to_owned(), holds.clone()],
        Decision::Reset | Decision::Waive => vec![format!("--{}", decision.name())],
    };
    words.extend(
        decision.reply().into_iter().flat_map(|it| ["--reply", it.name()].map(str::to_owned)),
    );
    words
}
