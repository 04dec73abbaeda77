//! Decides whether the initialisation establishes the invariant, whether each operation keeps it,
//! and whether it implies the assertions. Every state that keeps it counts, reachable or not.
//!
//! The solver proves. Its encoding allows more than the model does, so a counter-example counts
//! only once the evaluator has confirmed it (`confirm`).

mod confirm;
#[cfg(test)]
mod tests;

use hil_model::{EvalError, Expr, Instance, Model, SetId, State, Value, watch};
use hil_solver::{
    Answer, Budget, CallSolver, Claim, Goal, Refuter, Situation, Slice, Validity,
    is_refuted_by_sums, is_refuted_in_first_order,
};

use self::confirm::Checker;
use crate::tuning::CLAIM_WORK;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Initialisation,
    /// By its index.
    Operation(usize),
    Assertions,
}

/// Confirmed by the evaluator.
#[derive(Clone, Debug)]
pub struct CounterExample {
    pub fault: Fault,
    /// The initialisation has none.
    pub before: Option<State>,
    pub arguments: Vec<Value>,
    /// An assertion and a call that fails have none.
    pub after: Option<State>,
    /// In which of the instances.
    pub instance: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// This clause or assertion is false, or has no value.
    Breaks(Expr),
    /// The call is ill defined, or outside the precondition of an operation that it calls.
    Fails(EvalError),
}

#[derive(Clone, Debug)]
pub struct Obligation {
    pub subject: Subject,
    /// At most one for each clause.
    pub counter_examples: Vec<CounterExample>,
    /// The clauses that are neither proved nor refuted.
    pub undecided: Vec<Expr>,
    /// The deferred sets of no stated size that it depends on, unless it holds for every size.
    pub unsized_sets: Vec<SetId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    Refuted,
    Unknown,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Proved => "proved",
            Verdict::Refuted => "refuted",
            Verdict::Unknown => "unknown",
        }
    }
}

impl Obligation {
    pub fn verdict(&self) -> Verdict {
        match (
            self.counter_examples.is_empty(),
            self.undecided.is_empty() && self.unsized_sets.is_empty(),
        ) {
            (false, _) => Verdict::Refuted,
            (true, true) => Verdict::Proved,
            (true, false) => Verdict::Unknown,
        }
    }

    fn refutes(&self, clause: &Expr) -> bool {
        self.counter_examples
            .iter()
            .any(|it| matches!(&it.fault, Fault::Breaks(own) if own == clause))
    }

    fn record(&mut self, clause: &Expr, answer: Answer<CounterExample>) {
        self.undecided.retain(|known| known != clause || answer.is_impossible());
        match answer {
            Answer::Found(example) => self.counter_examples.push(example),
            Answer::OutOfBudget => self.undecided.push(clause.clone()),
            Answer::Impossible => {}
        }
    }
}

/// The obligations of one model, over all of these values of its constants.
pub fn prove(instances: &[Instance], effort: u32) -> Vec<Obligation> {
    let Some(Instance { model, .. }) = instances.first() else { return Vec::new() };
    let subjects = [Subject::Initialisation]
        .into_iter()
        .chain((0..model.operations.len()).map(Subject::Operation))
        .chain((!model.assertions.is_empty()).then_some(Subject::Assertions));
    let open = |subject| Obligation {
        subject,
        counter_examples: Vec::new(),
        undecided: Vec::new(),
        unsized_sets: unsized_sets(model, subject),
    };
    let mut obligations: Vec<Obligation> = subjects.map(open).collect();
    for (index, instance) in instances.iter().map(Instance::unbounded).enumerate() {
        let mut prover = Prover {
            instance,
            checker: Checker::new(instance, index),
            work: CLAIM_WORK * u64::from(effort),
        };
        let count = obligations.len();
        for (done, obligation) in (index * count..).zip(&mut obligations) {
            watch::progress("proving", done, Some(instances.len() * count));
            prover.discharge(obligation);
        }
    }
    for obligation in &mut obligations {
        let work = CLAIM_WORK * u64::from(effort);
        let holds = |it| holds_at_any_size(it, obligation.subject, work);
        let is_open = obligation.verdict() == Verdict::Unknown && obligation.undecided.is_empty();
        if is_open && instances.iter().all(holds) {
            obligation.unsized_sets.clear();
        }
    }
    obligations
}

fn holds_at_any_size(instance: &Instance, subject: Subject, work: u64) -> bool {
    let (model, invariant) = (&*instance.model, &instance.model.invariant[..]);
    let never = |facts, situation: Situation| {
        is_refuted_in_first_order(instance, facts, situation, &mut Budget(work))
    };
    match subject {
        Subject::Initialisation => {
            invariant.iter().all(|it| never(&[], Situation::BreachAtStart(it)))
        }
        Subject::Assertions => {
            model.assertions.iter().all(|it| never(invariant, Situation::Breach(it)))
        }
        Subject::Operation(operation) => touched(model, subject).into_iter().all(|clause| {
            let goal = Goal { operation, conditions: Vec::new(), call: Validity::Breaking(clause) };
            never(invariant, Situation::Call(&goal))
        }),
    }
}

/// The clauses that `subject` could make false.
fn touched(model: &Model, subject: Subject) -> Vec<Expr> {
    let writes = match subject {
        Subject::Initialisation => return model.invariant.clone(),
        Subject::Assertions => return model.assertions.clone(),
        Subject::Operation(index) => model.operations[index].body.writes(),
    };
    model.invariant.iter().filter(|it| !writes.is_disjoint(&it.free_symbols())).cloned().collect()
}

fn unsized_sets(model: &Model, subject: Subject) -> Vec<SetId> {
    let action = match subject {
        Subject::Initialisation => Some(&model.initialisation),
        Subject::Operation(index) => Some(&model.operations[index].body),
        Subject::Assertions => None,
    };
    model.unsized_sets(&touched(model, subject), action, false)
}

struct Prover<'a> {
    instance: &'a Instance,
    checker: Checker<'a>,
    work: u64,
}

impl Prover<'_> {
    fn discharge(&mut self, obligation: &mut Obligation) {
        let model = &*self.instance.model;
        let operation = match obligation.subject {
            Subject::Initialisation => return self.initialisation(obligation),
            Subject::Operation(index) => Some(index),
            Subject::Assertions => None,
        };
        let mut refuter = Refuter::new(self.instance);
        for clause in &touched(model, obligation.subject) {
            if !obligation.refutes(clause) {
                let claim = operation.map_or(Claim::Holds(clause), |it| Claim::Keeps(it, clause));
                let answer = match self.refute(&mut refuter, claim) {
                    Answer::OutOfBudget if self.is_a_running_total(claim) => Answer::Impossible,
                    Answer::OutOfBudget => self.checker.try_all(claim),
                    answer => answer,
                };
                obligation.record(clause, answer);
            }
        }
        if !obligation.counter_examples.iter().any(|it| matches!(it.fault, Fault::Fails(_))) {
            let failure = operation.map(|it| self.refute(&mut refuter, Claim::IsDefined(it)));
            obligation.counter_examples.extend(failure.and_then(Answer::found));
        }
    }

    /// Whether the claim follows once the terms of its sums are rearranged.
    fn is_a_running_total(&self, claim: Claim) -> bool {
        let Claim::Keeps(operation, clause) = claim else { return false };
        let call = Validity::Breaking(clause.clone());
        let goal = Goal { operation, conditions: Vec::new(), call };
        let whole = Slice::whole(&self.instance.model);
        is_refuted_by_sums(self.instance, &whole, &goal, &mut Budget(self.work))
    }

    fn refute(&mut self, refuter: &mut Refuter, claim: Claim) -> Answer<CounterExample> {
        let confirm = |state: &_, hints: &_| self.checker.confirm(claim, state, hints);
        refuter.refute(claim, &mut Budget(self.work), confirm)
    }

    fn initialisation(&mut self, obligation: &mut Obligation) {
        let model = &*self.instance.model;
        let (mut solver, any_state) = (None, vec![None; model.variables.len()]);
        for clause in &model.invariant {
            if obligation.refutes(clause) {
                continue;
            }
            let mut answer = self.checker.try_starts(clause, None);
            if let Answer::OutOfBudget = answer {
                let solver = solver.get_or_insert_with(|| CallSolver::new(self.instance, &[]));
                answer =
                    match solver.explain_start(&any_state, Some(clause), &mut Budget(self.work)) {
                        Answer::Found(hints) => self.checker.try_starts(clause, Some(hints)),
                        Answer::Impossible => Answer::Impossible,
                        Answer::OutOfBudget => Answer::OutOfBudget,
                    };
            }
            obligation.record(clause, answer);
        }
    }
}
