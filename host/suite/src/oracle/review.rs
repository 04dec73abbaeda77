//! Enters, renews and removes decisions.

use hil_model::{Diagnostic, Instance, Rejected, did_you_mean};
use hil_search::Expected;
use itertools::Itertools;

use crate::oracle::entry::reads_as;
use crate::oracle::{
    Case, Change, Decision, Entry, OracleFile, Oracles, Sighting, Signature, Subject,
};
use crate::{Kind, Suite};

const SEE_THE_LIST: &str = "`hil oracle list` shows the classes, their clauses and the entries";

/// What a command speaks of.
#[derive(Clone, Debug)]
pub enum Selector {
    Class(String),
    /// Without an operation, every one that has the clause.
    Clause {
        text: String,
        operation: Option<String>,
    },
}

impl Selector {
    fn names(&self, subject: &Subject) -> bool {
        match (self, &subject.class) {
            (Selector::Class(wanted), Some((id, _))) => wanted == id,
            (Selector::Clause { text, operation }, None) => {
                reads_as(text, &subject.clause)
                    && operation.as_ref().is_none_or(|it| *it == subject.operation)
            }
            _ => false,
        }
    }
}

impl OracleFile {
    /// There is at least one.
    fn select(&self, selector: &Selector) -> Result<Vec<&Entry>, Diagnostic> {
        let entries = self.entries().filter(|entry| selector.names(&entry.subject)).collect_vec();
        if entries.is_empty() {
            let error = Diagnostic::error(format!("{} has no such entry", self.path.display()));
            return Err(error.help(SEE_THE_LIST));
        }
        Ok(entries)
    }

    /// This needs no model, so it also serves for an entry that no longer fits one.
    pub fn remove(&self, selector: &Selector) -> Result<Vec<Change>, Rejected> {
        let removal = |entry: &Entry| Change { old: Some(entry.clone()), new: None };
        let changes = self.select(selector)?.into_iter().map(removal).collect_vec();
        self.change(&changes).map(|_| changes)
    }
}

/// A model's oracles, open for changes.
pub struct Review<'a> {
    pub instance: &'a Instance,
    pub suite: &'a Suite,
    hidden: &'a [String],
    pub file: OracleFile,
    pub oracles: Oracles,
}

impl<'a> Review<'a> {
    pub fn new(
        file: OracleFile,
        instance: &'a Instance,
        suite: &'a Suite,
        hidden: &'a [String],
    ) -> Result<Self, Rejected> {
        let oracles = Oracles::new(&file, instance, suite, hidden)?;
        Ok(Review { instance, suite, hidden, file, oracles })
    }

    pub fn cases(&self) -> Vec<Case<'_>> {
        self.oracles.cases(&self.instance.model, self.suite)
    }

    /// What `selector` stands for in the model as it is now. There is at least one.
    pub fn subjects(&self, selector: &Selector) -> Result<Vec<Subject>, Diagnostic> {
        let model = &self.instance.model;
        let (text, operation) = match selector {
            Selector::Class(id) => return Ok(vec![self.oracles.subject(model, &self.case(id)?)]),
            Selector::Clause { text, operation } => (text, operation.as_deref()),
        };
        let clauses =
            self.oracles.find_clauses(operation.map(|it| self.operation(it)).transpose()?, text);
        if clauses.is_empty() {
            let error = Diagnostic::error(format!(
                "no precondition of `{}` has the clause `{text}`",
                operation.unwrap_or(&model.name)
            ));
            return Err(error.help(format!(
                "give one conjunct, with its definitions expanded; {SEE_THE_LIST}"
            )));
        }
        Ok(clauses.iter().map(|clause| clause.subject(model)).collect())
    }

    fn operation(&self, name: &str) -> Result<usize, Diagnostic> {
        let model = &self.instance.model;
        model.operation_named(name).ok_or_else(|| Diagnostic {
            help: did_you_mean(name, model.operations.iter().map(|it| &*it.name)),
            ..Diagnostic::error(format!("`{}` has no operation {name:?}", model.name))
        })
    }

    fn case(&self, id: &str) -> Result<Case<'_>, Diagnostic> {
        if let Some(case) =
            self.cases().into_iter().find(|case| case.class.id == id || case.test.id == id)
        {
            return Ok(case);
        }
        let Some(index) = self.suite.classes.iter().position(|class| class.id == id) else {
            let help = did_you_mean(id, self.suite.classes.iter().map(|class| &*class.id));
            return Err(Diagnostic::error(format!("the suite has no class {id:?}"))
                .help(help.as_deref().unwrap_or(SEE_THE_LIST)));
        };
        let test = self.suite.tests.iter().find(|test| test.classes().contains(&index));
        let why = match test.map(|test| &test.route.expected) {
            Some(Expected::Refusal) => "the model itself says that its calls are refused",
            _ if self.suite.classes[index].kind == Kind::Valid => {
                "its calls are valid, so the model judges them"
            }
            _ => "it has no test",
        };
        Err(Diagnostic::error(format!("class {id} takes no oracle: {why}")).help(SEE_THE_LIST))
    }

    /// The classes that an entry for `subject` would speak about.
    pub fn cases_of(&self, subject: &Subject) -> Vec<Case<'_>> {
        let is_meant = |case: &Case| match &subject.class {
            Some((id, _)) => case.class.id == *id,
            None => {
                *self.instance.model.operations[case.class.operation].name == subject.operation
                    && case.call.broken.contains(&subject.clause)
            }
        };
        self.cases().into_iter().filter(is_meant).collect()
    }

    /// The decision that what the board does is right, if it does the same in all these classes.
    pub fn accepted(
        &self,
        subject: &Subject,
        observe: &mut dyn FnMut(&Case) -> Result<Sighting, Diagnostic>,
    ) -> Result<Decision, Diagnostic> {
        let mut decisions = Vec::new();
        for case in self.cases_of(subject) {
            let Sighting { behaviour, .. } = observe(&case)?;
            let seen = format!("in class {} the controller {behaviour}", case.class.id);
            let error = || {
                Diagnostic::error(format!("this cannot be accepted: {seen}"))
                    .help("mend the firmware, or waive the class with a reason")
            };
            decisions.push((behaviour.as_decision().ok_or_else(error)?, seen));
        }
        match &decisions.into_iter().dedup_by(|one, other| one.0 == other.0).collect_vec()[..] {
            [(decision, _)] => Ok(decision.clone()),
            [] => {
                Err(Diagnostic::error(format!("no test shows what the board does for {subject}"))
                    .help("state the decision instead"))
            }
            [(_, one), (_, other), ..] => Err(Diagnostic::error(format!(
                "the board does not always do the same: {one}; {other}"
            ))
            .help("accept one class at a time, or state a predicate")),
        }
    }

    /// Whether the formulas of `decision` fit the operation.
    pub fn check(&self, decision: &Decision, operation: &str) -> Result<(), Diagnostic> {
        self.oracles.check(decision, self.operation(operation)?, self.hidden)
    }

    /// The change that enters `entry`. It takes the place of a stale one of the same name, and of
    /// one that is not stale only if it `may_overrule` that.
    pub fn entering(&self, entry: Entry, may_overrule: bool) -> Change {
        let same_named =
            self.oracles.all().iter().find(|it| it.entry.subject.is_named_as(&entry.subject));
        let old = same_named.filter(|it| may_overrule || it.stale.is_some());
        Change { old: old.map(|oracle| oracle.entry.clone()), new: Some(entry) }
    }

    /// Signs stale entries again, for their clause or class as it is now, or for `successor`.
    pub fn renewing(
        &self,
        selector: &Selector,
        successor: Option<&str>,
        signature: &Signature,
    ) -> Result<Vec<Change>, Diagnostic> {
        let is_stale = |entry: &&Entry| {
            self.oracles.all().iter().any(|it| it.entry == **entry && it.stale.is_some())
        };
        let stale = self.file.select(selector)?.into_iter().filter(is_stale).collect_vec();
        if stale.is_empty() {
            return Err(Diagnostic::error("that entry is not stale")
                .help("to change it, use `hil oracle set --replace`"));
        }
        let renew = |old: &Entry| {
            let Subject { operation, clause, class, .. } = &old.subject;
            let now = match class {
                Some((id, _)) => Selector::Class(successor.unwrap_or(id).to_owned()),
                None => Selector::Clause {
                    text: successor.unwrap_or(clause).to_owned(),
                    operation: Some(operation.clone()),
                },
            };
            let help = format!("name what has taken its place with `--to`; {SEE_THE_LIST}");
            let subject = self.subjects(&now).map_err(|error| error.help(help))?.swap_remove(0);
            let new =
                Entry { subject, decision: old.decision.clone(), signature: signature.clone() };
            Ok(Change { old: Some(old.clone()), new: Some(new) })
        };
        stale.into_iter().map(renew).collect()
    }

    /// Writes the changes, and takes in what others have entered meanwhile.
    pub fn commit(&mut self, changes: &[Change]) -> Result<(), Rejected> {
        for Entry { subject, decision, signature } in changes.iter().flat_map(|change| &change.new)
        {
            self.check(decision, &subject.operation)?;
            signature.check().map_err(Diagnostic::error)?;
        }
        self.take(self.file.change(changes)?)
    }

    pub(crate) fn take(&mut self, file: OracleFile) -> Result<(), Rejected> {
        *self = Review::new(file, self.instance, self.suite, self.hidden)?;
        Ok(())
    }
}
