//! Proofs for sets of any size, by instantiating quantifiers.
//!
//! Elsewhere a set has a bit for each element that it could hold. Here it is a predicate of which
//! nothing is known but what the model says, and each operator is defined by "for some" and "for
//! all". A quantifier starts as a free choice. After each solution, those that the solution rests
//! on get a witness if they are true, and an instance for each known element if they are false.
//! Witnesses and instances hold at every size, so if no solution is left, that is a proof.

mod binders;
mod cardinality;
mod expression;
mod quantifiers;
mod sequences;
mod sets;
mod terms;

use std::sync::Arc;

use hil_model::{Binder, Constant, Expr, Instance, Model, SymbolId, watch};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::binders::Closure;
use self::quantifiers::Existential;
use self::sets::{Question, Unknown};
use self::terms::{Node, Term};
use crate::circuit::Circuit;
use crate::lit::Lit;
use crate::symbolic::{Evaluation, Symbolic};
use crate::{Answer, Budget, Goal, Validity};

/// Each can bring new elements, so there may be no last one.
const MAX_ROUNDS: usize = 48;
/// About this many gates are built, or expressions visited, in a unit of [`Budget`].
const GATES_PER_WORK: u64 = 2;
/// And this many are evaluated.
const VALUES_PER_WORK: u64 = 32;

/// What may be impossible.
#[derive(Clone, Copy)]
pub enum Situation<'e> {
    Call(&'e Goal),
    /// A state in which this is false.
    Breach(&'e Expr),
    /// The same for an initial state.
    BreachAtStart(&'e Expr),
}

/// Whether `situation` is shown never to arise where `facts` hold, whatever the sizes of the
/// deferred sets are that the model does not state, and whatever constants go with those.
pub fn is_refuted_in_first_order(
    instance: &Instance,
    facts: &[Expr],
    situation: Situation,
    budget: &mut Budget,
) -> bool {
    let (model, instance) = (&*instance.model, instance.unbounded());
    let (open, properties) = model.open_constants();
    let constants = model.constants.iter().copied().zip(instance.constants.iter().cloned());
    let mut prover = Prover::new(instance.model.clone(), budget.0 * GATES_PER_WORK);
    prover.constants = constants.filter(|(symbol, _)| !open.contains(symbol)).collect();
    properties.into_iter().chain(facts).for_each(|fact| prover.demand(fact));
    prover.assume(model, situation);
    prover.refute(budget)
}

struct Prover {
    model: Arc<Model>,
    /// Those that are the same at every size.
    constants: FxHashMap<SymbolId, Constant>,
    circuit: Circuit,
    evaluation: Evaluation<Term>,
    nodes: IndexSet<Node, FxBuildHasher>,
    /// How many elements of deferred sets have been made up.
    elements: usize,
    strings: IndexSet<Arc<String>, FxBuildHasher>,
    unknowns: Vec<Unknown>,
    /// By their literals, which are negated inputs.
    existentials: IndexMap<Lit, Existential, FxBuildHasher>,
    /// What is required, other than witnesses and instances.
    axioms: Vec<Lit>,
    answers: FxHashMap<Question, Lit>,
    /// The values of quantified expressions, and of those that have no encoding.
    closures: FxHashMap<Closure, Term>,
    applications: FxHashMap<(Term, Term), Term>,
    cardinalities: IndexMap<Term, Term, FxBuildHasher>,
    /// Expressions and elements visited, and the most that those and the gates may come to.
    visits: u64,
    max_size: u64,
}

impl Prover {
    fn new(model: Arc<Model>, max_size: u64) -> Prover {
        Prover {
            model,
            constants: FxHashMap::default(),
            circuit: Circuit::new(),
            evaluation: Evaluation::new(),
            nodes: IndexSet::default(),
            elements: 0,
            strings: IndexSet::default(),
            unknowns: Vec::new(),
            existentials: IndexMap::default(),
            axioms: Vec::new(),
            answers: FxHashMap::default(),
            closures: FxHashMap::default(),
            applications: FxHashMap::default(),
            cardinalities: IndexMap::default(),
            visits: 0,
            max_size,
        }
    }

    fn assume(&mut self, model: &Model, situation: Situation) {
        let (action, broken) = match situation {
            Situation::Breach(clause) => (None, Some(clause)),
            Situation::BreachAtStart(clause) => (Some(&model.initialisation), Some(clause)),
            Situation::Call(Goal { operation, conditions, call }) => {
                conditions.iter().for_each(|it| self.demand(it));
                let body = &model.operations[*operation].body;
                match call {
                    Validity::Invalid => (None, None),
                    Validity::Valid => (Some(body), None),
                    Validity::Breaking(clause) => (Some(body), Some(clause)),
                }
            }
        };
        let writes = action.map(|action| {
            // A branch that leaves a variable alone needs its value.
            action.writes().into_iter().for_each(|it| _ = self.symbol(it));
            self.run(action)
        });
        let is_defined = self.take_faults();
        self.axiom(is_defined);
        if let Some(clause) = broken {
            let holds = self.after(&writes.unwrap_or_default(), |this| this.predicate(clause));
            let is_defined = self.take_faults();
            let is_kept = self.circuit.and(holds, is_defined);
            self.axiom(!is_kept);
        }
    }

    fn axiom(&mut self, holds: Lit) {
        self.circuit.require(holds);
        self.axioms.push(holds);
    }

    fn size(&self) -> u64 {
        self.visits + self.circuit.size() as u64
    }

    fn refute(&mut self, budget: &mut Budget) -> bool {
        let mut charged = 0;
        for _ in 0..MAX_ROUNDS {
            watch::checkpoint();
            let built = self.size() - std::mem::replace(&mut charged, self.size());
            budget.spend(built / GATES_PER_WORK + self.size() / VALUES_PER_WORK);
            match self.circuit.solve(&[], budget) {
                Answer::Found(()) if self.instantiate() => {}
                answer => return answer.is_impossible(),
            }
        }
        false
    }
}

impl Symbolic for Prover {
    type Term = Term;

    fn circuit(&mut self) -> &mut Circuit {
        &mut self.circuit
    }

    fn evaluation(&mut self) -> &mut Evaluation<Term> {
        &mut self.evaluation
    }

    fn term(&mut self, expr: &Expr) -> Option<Term> {
        self.effort(1)?;
        self.build(expr)
    }

    fn atom(&mut self, predicate: &Expr) -> Lit {
        match self.term(predicate) {
            Some(truth) => self.word(truth).bit(0),
            None => self.circuit.input(),
        }
    }

    fn choose(&mut self, binder: &Binder) {
        self.load(binder.symbols(), &vec![None; binder.symbols().len()]);
        for stage in binder.stages() {
            let equation = stage.equation().map(|(_, value)| value);
            let value = equation.and_then(|it| self.ignoring_faults(|this| this.term(it)));
            for (symbol, term) in value.map_or(Vec::new(), |it| self.bindings(&stage.pattern, it)) {
                self.evaluation.set(symbol, Some(term));
            }
        }
        self.demand(binder.predicate());
    }

    fn select(&mut self, condition: Lit, [&then, &otherwise]: [&Term; 2]) -> Option<Term> {
        self.select_term(condition, then, otherwise)
    }

    fn effort(&mut self, amount: usize) -> Option<()> {
        self.visits += amount as u64;
        (self.size() < self.max_size).then_some(())
    }
}
