//! Turns expressions and actions into gates. Throughout, `None` means "this has no encoding".

mod binder;
mod expression;
mod membership;
mod relations;
mod tables;

use hil_model::{
    Binder, Comparison, Constant, Domains, Evaluator, Expr, Instance, SymbolId, Value, watch,
};

use crate::circuit::Circuit;
use crate::lit::Lit;
use crate::symbolic::{self, Evaluation, Symbolic};
use crate::term::Term;
use crate::word::Word;
use crate::{Answer, Budget, Coin, Hints};

/// Elements and expressions visited for one top-level predicate or action.
const MAX_EFFORT: usize = 400_000;
/// About this many gates are built and loaded, or expressions visited, in a unit of [`Budget`].
const GATES_PER_WORK: u64 = 2;
/// The evaluator's work on one constant part of an expression.
const MAX_FOLDING_WORK: u64 = 100_000;
/// Products and quotients are first tried with every integer input below this magnitude.
const NARROW: i64 = 64;

/// Symbols that were left to the solver, with the terms that stand for them.
pub type Choices = Vec<(SymbolId, Term)>;

pub type Writes = symbolic::Writes<Term>;

pub struct Encoder<'a> {
    pub circuit: Circuit,
    pub instance: &'a Instance,
    evaluator: Evaluator<'a>,
    domains: Domains<'a>,
    evaluation: Evaluation<Term>,
    choices: Choices,
    effort_left: usize,
    uncharged_effort: usize,
    charged_gates: usize,
    /// How many constants that are kept as formulas are being unfolded.
    unfolding: usize,
    integer_inputs: Vec<Word>,
    is_nonlinear: bool,
}

impl Symbolic for Encoder<'_> {
    type Term = Term;

    fn circuit(&mut self) -> &mut Circuit {
        &mut self.circuit
    }

    fn evaluation(&mut self) -> &mut Evaluation<Term> {
        &mut self.evaluation
    }

    fn term(&mut self, expr: &Expr) -> Option<Term> {
        self.effort(1)?;
        self.build(expr).or_else(|| self.fold(expr))
    }

    fn atom(&mut self, predicate: &Expr) -> Lit {
        match self.term(predicate) {
            Some(Term::Bool(lit)) => lit,
            _ => self.circuit.input(),
        }
    }

    fn choose(&mut self, binder: &Binder) {
        self.leave_to_solver(binder);
        self.demand(binder.predicate());
    }

    fn select(&mut self, condition: Lit, [then, otherwise]: [&Term; 2]) -> Option<Term> {
        self.circuit.select_term(condition, then, otherwise)
    }

    fn effort(&mut self, amount: usize) -> Option<()> {
        self.uncharged_effort += amount.min(self.effort_left);
        self.effort_left = self.effort_left.saturating_sub(amount);
        (self.effort_left > 0 && self.circuit.has_room()).then_some(())
    }
}

impl<'a> Encoder<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let mut evaluation = Evaluation::new();
        for (symbol, constant) in instance.model.constants.iter().zip(&instance.constants) {
            if let Constant::Value(value) = constant {
                evaluation.set(*symbol, Term::of_value(value));
            }
        }
        let mut evaluator = instance.evaluator();
        evaluator.work_limit = MAX_FOLDING_WORK;
        Encoder {
            circuit: Circuit::new(),
            instance,
            evaluator,
            domains: Domains::new(instance),
            evaluation,
            choices: Vec::new(),
            effort_left: MAX_EFFORT,
            uncharged_effort: 0,
            charged_gates: 0,
            unfolding: 0,
            integer_inputs: Vec::new(),
            is_nonlinear: false,
        }
    }

    pub fn input(&mut self, domain: &hil_model::Domain) -> Option<Term> {
        let bounds = &self.instance.model.bounds;
        let closed = bounds.horizon_bits.map(|_| domain.closed(bounds.horizon()));
        let domain = closed.as_ref().unwrap_or(domain);
        let term = self.circuit.has_room().then(|| self.circuit.term_input(domain))??;
        if let Term::Int(word) = &term {
            self.integer_inputs.push(word.clone());
        }
        Some(term)
    }

    /// What the initialisation writes, that it is valid, and its choices.
    pub fn initialise(&mut self) -> (Writes, Lit, Choices) {
        let model = &self.instance.model;
        self.load(&model.variables, &vec![None; model.variables.len()]);
        self.checked(|this| this.run(&model.initialisation))
    }

    /// Runs `encode`. Also returns that it met no fault, and the choices that it left to the solver.
    pub fn checked<T>(&mut self, encode: impl FnOnce(&mut Self) -> T) -> (T, Lit, Choices) {
        watch::checkpoint();
        self.effort_left = MAX_EFFORT;
        let result = encode(self);
        (result, self.take_faults(), std::mem::take(&mut self.choices))
    }

    /// Can be true wherever `predicate` is well defined and true. Its negation means nothing.
    pub fn condition(&mut self, predicate: &Expr) -> (Lit, Choices) {
        let ((), holds, choices) = self.checked(|this| this.demand(predicate));
        (holds, choices)
    }

    fn compare(&mut self, comparison: Comparison, left: &Expr, right: &Expr) -> Option<Lit> {
        use Comparison::*;
        match comparison {
            Equal | Subset | StrictSubset
                if let Some(lit) = self.compare_keys(comparison, left, right) =>
            {
                Some(lit)
            }
            Equal => {
                let (left, right) = (self.term(left)?, self.term(right)?);
                self.circuit.equal(&left, &right)
            }
            Less => {
                let (left, right) = (self.word(left)?, self.word(right)?);
                Some(self.circuit.less(&left, &right))
            }
            Greater => self.compare(Less, right, left),
            Member => {
                let element = self.term(left)?;
                self.contains(right, &element)
            }
            Subset => {
                let subset = self.set(left)?;
                self.contains_all(right, &subset)
            }
            StrictSubset => {
                let subset = self.set(left)?;
                let (is_within, is_all) =
                    (self.contains_all(right, &subset)?, self.covers(&subset, right)?);
                Some(self.circuit.and(is_within, !is_all))
            }
            NotEqual | AtLeast | AtMost | NotMember | NotSubset | NotStrictSubset => {
                Some(!self.compare(comparison.negated(), left, right)?)
            }
        }
    }

    /// Has the evaluator compute an expression all of whose symbols are constant here.
    fn fold(&mut self, expr: &Expr) -> Option<Term> {
        self.effort(100)?;
        for symbol in expr
            .free_symbols()
            .into_iter()
            .filter(|&symbol| self.instance.constant(symbol).is_none())
        {
            let value = self.evaluation.value(symbol)?.read(&Lit::constant)?;
            self.evaluator.load(&[symbol], &[value]);
        }
        Term::of_value(&self.evaluator.evaluate(expr).ok()?)
    }

    /// Applies `encode` to the formula, if `expr` names a constant that is kept as one.
    fn unfold<T>(
        &mut self,
        expr: &Expr,
        encode: impl FnOnce(&mut Self, &Expr) -> Option<T>,
    ) -> Option<Option<T>> {
        let Constant::Formula(formula) = self.instance.constant(expr.as_symbol()?)? else {
            return None;
        };
        self.unfolding += 1;
        let result = (self.unfolding < 8).then(|| encode(self, formula)).flatten();
        self.unfolding -= 1;
        Some(result)
    }

    /// Also charges the encoding since the last call, but afterwards, as that serves later calls too.
    pub fn solve(&mut self, assumptions: &[Lit], budget: &mut Budget) -> Answer<()> {
        let answer = self.solve_narrow_first(assumptions, budget);
        let size = self.circuit.size();
        let built = size - std::mem::replace(&mut self.charged_gates, size);
        budget.spend((built + std::mem::take(&mut self.uncharged_effort)) as u64 / GATES_PER_WORK);
        answer
    }

    fn solve_narrow_first(&mut self, assumptions: &[Lit], budget: &mut Budget) -> Answer<()> {
        if self.is_nonlinear {
            let (low, high) = (Word::small(-NARROW), Word::small(NARROW));
            let can_be_narrow =
                |word: &&Word| word.min < NARROW.into() && word.max > (-NARROW).into();
            let limits = |word| [self.circuit.less(&low, word), self.circuit.less(word, &high)];
            let narrow: Vec<Lit> =
                self.integer_inputs.iter().filter(can_be_narrow).flat_map(limits).collect();
            let narrow = [assumptions, &[self.circuit.all(narrow)]].concat();
            if budget
                .lend(budget.0 / 2, |budget| self.circuit.solve(&narrow, budget))
                .found()
                .is_some()
            {
                return Answer::Found(());
            }
        }
        self.circuit.solve(assumptions, budget)
    }

    /// Moves the last solution to one in which each bit of `terms`, in order, is what `coin` says
    /// if it can be.
    pub fn steer<'t>(
        &mut self,
        terms: impl Iterator<Item = &'t Term>,
        assumptions: &[Lit],
        coin: Coin,
        budget: &mut Budget,
    ) {
        let mut fixed = assumptions.to_vec();
        for term in terms {
            let bits = term.bits(&mut self.circuit, true);
            let wanted: Vec<Lit> = bits.into_iter().map(|bit| bit.is(coin())).collect();
            let mut rest = &wanted[..];
            // Most often all that is left can be had at once. If not, the proof says how much cannot.
            while rest.iter().any(|&bit| !self.circuit.value(bit)) {
                let culprit = match self.circuit.solve(&[&fixed, rest].concat(), budget) {
                    Answer::Found(()) => break,
                    Answer::Impossible => self.last_needed(rest),
                    Answer::OutOfBudget => return,
                };
                let Some(culprit) = self.first_refused(&fixed, &rest[..=culprit], budget) else {
                    return;
                };
                fixed.extend(rest[..culprit].iter().copied().chain([!rest[culprit]]));
                rest = &rest[culprit + 1..];
            }
            fixed.extend(rest);
        }
    }

    /// The position of the last of `lits` that the last proof used.
    fn last_needed(&self, lits: &[Lit]) -> usize {
        lits.iter().rposition(|lit| self.circuit.core().contains(lit)).unwrap_or(0)
    }

    /// `wanted` cannot all hold. Returns how many of the first can, and leaves a solution with those.
    fn first_refused(
        &mut self,
        fixed: &[Lit],
        wanted: &[Lit],
        budget: &mut Budget,
    ) -> Option<usize> {
        let mut count = wanted.len() - 1;
        while wanted[..count].iter().any(|&bit| !self.circuit.value(bit)) {
            match self.circuit.solve(&[fixed, &wanted[..count]].concat(), budget) {
                Answer::Found(()) => break,
                Answer::Impossible => count = self.last_needed(&wanted[..count]),
                Answer::OutOfBudget => return None,
            }
        }
        Some(count)
    }

    /// The value in the last solution.
    pub fn read(&self, term: &Term) -> Option<Value> {
        term.read(&|lit| Some(self.circuit.value(lit)))
    }

    pub fn read_hints<'c>(&self, choices: impl IntoIterator<Item = &'c (SymbolId, Term)>) -> Hints {
        let mut hints = Hints::new();
        for (symbol, term) in choices {
            hints.entry(*symbol).or_default().extend(self.read(term));
        }
        hints
    }
}
