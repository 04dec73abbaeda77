//! The entries of a file, set against the model as it is today.

use std::collections::BTreeMap;
use std::sync::Arc;

use hil_b::FormulaReader;
use hil_model::{Diagnostic, EvalResult, Expr, Instance, Model, Rejected, State, Value, digest};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::oracle::clause::key;
use crate::oracle::expectation::{Reader, add_old_values};
use crate::oracle::{
    Breach, Clause, Decision, Entry, Expectation, OracleFile, Policy, Signature, Subject,
    Transition,
};
use crate::{Class, Kind, Suite, Test};

#[derive(Clone, Debug, Default)]
pub struct Oracles {
    /// The model with the symbols that the entries' formulas need. Without it, nothing is decided.
    instance: Option<Instance>,
    /// By the index of the operation.
    clauses: Vec<Vec<Clause>>,
    oracles: Vec<Oracle>,
    /// For each call of the suite whose arguments wrap, those of the test that it stands for.
    originals: BTreeMap<(usize, Vec<Value>), Vec<Value>>,
}

/// An entry, and how it stands.
#[derive(Clone, Debug)]
pub struct Oracle {
    pub entry: Entry,
    /// `FILE:LINE`
    pub place: String,
    /// What has changed since it was signed. A stale entry passes nothing.
    pub stale: Option<String>,
    operation: Option<usize>,
    /// The key of its clause, if the operation still has one with that text.
    clause: Option<String>,
    /// For one class only: what a call must satisfy to lie in it.
    members: Option<Expr>,
    expectation: Option<Expectation>,
}

/// An entry, as a test's result cites it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    pub decision: String,
    #[serde(flatten)]
    pub signature: Signature,
    pub place: String,
    pub stale: Option<String>,
}

/// What there is to say about one invalid call.
#[derive(Clone, Default)]
pub struct Applicable<'o> {
    pub broken: Vec<&'o Clause>,
    /// The call must satisfy all that are not stale. Only where there is none does a policy decide.
    pub oracles: Vec<&'o Oracle>,
}

impl Oracle {
    pub fn ruling(&self) -> Ruling {
        Ruling {
            decision: self.entry.decision.to_string(),
            signature: self.entry.signature.clone(),
            place: self.place.clone(),
            stale: self.stale.clone(),
        }
    }

    pub(crate) fn is_about(&self, clause: &Clause) -> bool {
        self.operation == Some(clause.operation) && self.clause.as_ref() == Some(&clause.key)
    }
}

impl<'o> Applicable<'o> {
    pub fn current(&self) -> impl Iterator<Item = &'o Oracle> {
        self.oracles.iter().copied().filter(|oracle| oracle.stale.is_none())
    }

    pub fn stale(&self) -> impl Iterator<Item = &'o Oracle> {
        self.oracles.iter().copied().filter(|oracle| oracle.stale.is_some())
    }

    /// The entry that forbids the call. A stale one does so too, as the danger may well remain.
    pub fn waiver(&self) -> Option<&'o Oracle> {
        self.current().chain(self.stale()).find(|oracle| oracle.entry.decision == Decision::Waive)
    }
}

impl Oracles {
    /// Fails if the formulas of an entry that is not stale do not fit the model.
    pub fn new(
        file: &OracleFile,
        instance: &Instance,
        suite: &Suite,
        hidden: &[String],
    ) -> Result<Oracles, Rejected> {
        let operations = 0..instance.model.operations.len();
        let clauses = operations.map(|index| Clause::all_of(instance, index)).collect();
        let original = |test: &Test| {
            let call = (suite.classes[test.class].operation, test.route.arguments.clone());
            Some((call, suite.original_of(test)?.route.arguments.clone()))
        };
        let originals = suite.tests.iter().filter_map(original).collect();
        let mut this = Oracles { clauses, originals, ..Oracles::default() };
        let mut model = Model::clone(&instance.model);
        let old = add_old_values(&mut model);
        let mut reader = Reader { formulas: FormulaReader::new(&mut model), old, hidden };
        for (entry, span) in &file.entries {
            let mut oracle = Oracle {
                entry: entry.clone(),
                place: file.sources.place(*span).to_string(),
                stale: None,
                operation: instance.model.operation_named(&entry.subject.operation),
                clause: None,
                members: None,
                expectation: None,
            };
            match this.locate(&mut oracle, &mut reader.formulas, suite) {
                Ok(operation) => {
                    let expectation = reader.read(&entry.decision, operation);
                    oracle.expectation =
                        expectation.map_err(|error| file.sources.reject(error.at(*span)))?;
                }
                Err(change) => oracle.stale = Some(change),
            }
            this.oracles.push(oracle);
        }
        this.instance = Some(Instance::new(Arc::new(model), instance.constants.clone()));
        Ok(this)
    }

    /// Finds the entry's clause and class, and returns its operation; or says what has changed.
    fn locate(
        &self,
        oracle: &mut Oracle,
        reader: &mut FormulaReader,
        suite: &Suite,
    ) -> Result<usize, String> {
        let Subject { operation: name, clause: text, given, class } = &oracle.entry.subject;
        let operation =
            oracle.operation.ok_or_else(|| format!("the model has no operation `{name}`"))?;
        let same_named = self.clauses_named(reader, operation, text);
        let clause = same_named.iter().find(|it| it.given == *given).or(same_named.first());
        let clause = clause.ok_or_else(|| format!("`{name}` has no clause `{text}`"))?;
        oracle.clause = Some(clause.key.clone());
        let names = given.keys().merge(clause.given.keys()).dedup();
        let change = |name: &String| match (given.get(name), clause.given.get(name)) {
            (Some(then), Some(now)) => {
                (then != now).then(|| format!("`{name}` was {then}, and is {now}"))
            }
            (None, Some(now)) => Some(format!("`{name}` is {now}, which `given` does not say")),
            _ => Some(format!("the clause no longer depends on `{name}`")),
        };
        if let Some(changes) = names.filter_map(change).reduce(|all, it| format!("{all}; {it}")) {
            return Err(changes);
        }
        if let Some((id, predicate)) = class {
            oracle.members = Some(self.members(reader, suite, operation, id, predicate)?);
        }
        Ok(operation)
    }

    /// The text may be spaced and ordered in another way than `hil` prints it.
    fn clauses_named(
        &self,
        reader: &mut FormulaReader,
        operation: usize,
        text: &str,
    ) -> Vec<&Clause> {
        let parsed = reader.predicate("clause", text, operation).ok();
        let parsed = parsed.map(|predicate| key(reader.model(), operation, &predicate));
        let is_named = |it: &&Clause| it.text == text || Some(&it.key) == parsed.as_ref();
        self.clauses[operation].iter().filter(is_named).collect()
    }

    /// An id changes with the class's other clauses, and a strategy may split the class or drop it.
    fn members(
        &self,
        reader: &mut FormulaReader,
        suite: &Suite,
        operation: usize,
        id: &str,
        predicate: &str,
    ) -> Result<Expr, String> {
        let mut classes =
            suite.classes.iter().filter(|it| it.operation == operation && it.kind == Kind::Invalid);
        if let Some(class) = classes.clone().find(|class| class.id == id) {
            return Ok(class.predicate());
        }
        let stated = reader.predicate("predicate", predicate, operation);
        let stated = stated.map_err(|error| format!("in `{predicate}`: {}", error.message))?;
        let (model, wanted) = (reader.model(), key(reader.model(), operation, &stated));
        let successor =
            classes.find(|class| key(model, operation, &self.own_part(model, class)) == wanted);
        Ok(successor.map_or(stated, Class::predicate))
    }

    /// The class's predicate, without the clauses that it keeps.
    pub(crate) fn own_part(&self, model: &Model, class: &Class) -> Expr {
        let is_own = |condition: &Expr| {
            let key = key(model, class.operation, condition);
            self.clauses[class.operation].iter().all(|clause| clause.key != key)
        };
        Expr::and(class.predicate().conjuncts().into_iter().filter(is_own), class.span)
    }

    /// The clauses with this text, in the given operation or in all.
    pub fn find_clauses(&self, operation: Option<usize>, text: &str) -> Vec<&Clause> {
        let Some(instance) = &self.instance else { return Vec::new() };
        let mut model = Model::clone(&instance.model);
        let mut reader = FormulaReader::new(&mut model);
        let operations =
            (0..self.clauses.len()).filter(|&it| operation.is_none_or(|only| only == it));
        operations
            .filter_map(|it| self.clauses_named(&mut reader, it, text).first().copied())
            .collect()
    }

    /// Whether the formulas of a decision fit an operation.
    pub fn check(
        &self,
        decision: &Decision,
        operation: usize,
        hidden: &[String],
    ) -> Result<(), Diagnostic> {
        let Some(instance) = &self.instance else { return Ok(()) };
        let mut model = Model::clone(&instance.model);
        let old = add_old_values(&mut model);
        Reader { formulas: FormulaReader::new(&mut model), old, hidden }
            .read(decision, operation)
            .map(drop)
    }

    pub fn all(&self) -> &[Oracle] {
        &self.oracles
    }

    /// A hash that changes whenever an invalid call might be judged otherwise. `policies` are by
    /// the index of the operation. Stored runs carry it.
    pub fn fingerprint(&self, policies: &BTreeMap<usize, Policy>) -> String {
        let entries = self.oracles.iter().map(|it| (&it.entry, it.stale.is_some())).collect_vec();
        digest(&format!("{} {}", json!(policies), json!(entries)))
    }

    /// A line for each stale entry, which every run is to show.
    pub fn warnings(&self) -> Vec<String> {
        let warning = |Oracle { entry, place, stale, .. }: &Oracle| {
            Some(format!("{place}: the oracle for {} is stale: {}", entry.subject, stale.as_ref()?))
        };
        self.oracles.iter().filter_map(warning).collect()
    }

    /// For a call in any one of `states`. It is empty unless the call breaks a precondition.
    pub fn applicable(
        &self,
        operation: usize,
        arguments: &[Value],
        states: &[State],
    ) -> Applicable<'_> {
        let own = self.entries_for(operation, arguments, states);
        // Arguments that wrap are judged as their class is, but no waiver is overridden.
        let original = self.originals.get(&(operation, arguments.to_vec()));
        let original = original.filter(|_| !own.broken.is_empty() && own.waiver().is_none());
        let original = original.map(|arguments| self.entries_for(operation, arguments, states));
        original.filter(|it| !it.broken.is_empty()).unwrap_or(own)
    }

    fn entries_for(
        &self,
        operation: usize,
        arguments: &[Value],
        states: &[State],
    ) -> Applicable<'_> {
        let mut all = Applicable::default();
        let Some(instance) = &self.instance else { return all };
        let (mut evaluator, called) = (instance.evaluator(), &instance.model.operations[operation]);
        for state in states {
            evaluator.load_state(state);
            let broken =
                Clause::broken_by(&self.clauses[operation], &mut evaluator, called, arguments);
            let is_for_its_class = |oracle: &&Oracle| {
                broken.iter().any(|clause| oracle.is_about(clause))
                    && oracle.members.as_ref().is_some_and(|it| evaluator.holds(it) == Ok(true))
            };
            let for_its_class = self.oracles.iter().filter(is_for_its_class).collect_vec();
            if for_its_class.is_empty() {
                all.oracles.extend(broken.iter().flat_map(|clause| self.for_clause(clause)));
            }
            all.oracles.extend(for_its_class);
            all.broken.extend(broken);
        }
        Applicable {
            broken: all.broken.into_iter().unique_by(|clause| &clause.key).collect(),
            oracles: all.oracles.into_iter().unique_by(|oracle| &oracle.place).collect(),
        }
    }

    /// Nobody can tell which clause has taken the place of one that is gone, nor what a missing
    /// operation is called now. So such an entry applies to each clause that may have replaced it.
    fn for_clause(&self, clause: &Clause) -> Vec<&Oracle> {
        let is_own = |oracle: &&Oracle| oracle.is_about(clause) && oracle.members.is_none();
        let mut oracles = self.oracles.iter().filter(is_own).collect_vec();
        if oracles.iter().all(|oracle| oracle.stale.is_some()) {
            let is_orphan = |oracle: &&Oracle| {
                oracle.clause.is_none() && oracle.operation.is_none_or(|it| it == clause.operation)
            };
            oracles.extend(self.oracles.iter().filter(is_orphan));
        }
        oracles
    }

    /// What `call` did against the exact values or the predicate of `oracle`, if it has those.
    pub fn breaches(&self, oracle: &Oracle, call: &Transition) -> EvalResult<Vec<Breach>> {
        let Some((instance, expectation)) = self.instance.as_ref().zip(oracle.expectation.as_ref())
        else {
            return Ok(Vec::new());
        };
        expectation.breaches(&instance.model, &mut instance.evaluator(), call)
    }
}
