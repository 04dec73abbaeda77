//! Turns expressions and actions into gates. Throughout, `None` means "this has no encoding".

mod action;
mod binder;
mod expression;
mod membership;
mod relations;
mod tables;

use hil_model::{
    Comparison, Constant, Domains, Evaluator, Expr, ExprKind, Instance, Quantifier, SymbolId,
    Value, watch,
};

pub use self::action::Writes;
use crate::circuit::Circuit;
use crate::lit::Lit;
use crate::term::Term;
use crate::word::Word;
use crate::{Answer, Budget, Coin, Hints};

/// Past this size, everything further is left without an encoding.
const MAX_GATES: usize = 1_500_000;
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

pub struct Encoder<'a> {
    pub circuit: Circuit,
    pub instance: &'a Instance,
    evaluator: Evaluator<'a>,
    domains: Domains<'a>,
    values: Vec<Option<Term>>,
    /// The conditions under which what is being encoded gets evaluated.
    path: Vec<Lit>,
    /// Ways in which it is ill defined, blocked, or outside a precondition.
    faults: Vec<Lit>,
    choices: Choices,
    effort_left: usize,
    uncharged_effort: usize,
    charged_gates: usize,
    /// How many constants that are kept as formulas are being unfolded.
    unfolding: usize,
    integer_inputs: Vec<Word>,
    is_nonlinear: bool,
}

impl<'a> Encoder<'a> {
    pub fn new(instance: &'a Instance) -> Self {
        let mut values = vec![None; instance.model.symbols.len()];
        for (symbol, constant) in instance.model.constants.iter().zip(&instance.constants) {
            if let Constant::Value(value) = constant {
                values[symbol.index()] = Term::of_value(value);
            }
        }
        let mut evaluator = instance.evaluator();
        evaluator.work_limit = MAX_FOLDING_WORK;
        Encoder {
            circuit: Circuit::new(),
            instance,
            evaluator,
            domains: Domains::new(instance),
            values,
            path: Vec::new(),
            faults: Vec::new(),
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
        let term = (self.circuit.size() < MAX_GATES).then(|| self.circuit.term_input(domain))??;
        if let Term::Int(word) = &term {
            self.integer_inputs.push(word.clone());
        }
        Some(term)
    }

    pub fn load(&mut self, symbols: &[SymbolId], terms: &[Option<Term>]) {
        symbols
            .iter()
            .zip(terms)
            .for_each(|(symbol, term)| self.values[symbol.index()].clone_from(term));
    }

    /// Runs `encode`. Also returns that it met no fault, and the choices that it left to the solver.
    pub fn checked<T>(&mut self, encode: impl FnOnce(&mut Self) -> T) -> (T, Lit, Choices) {
        watch::checkpoint();
        self.effort_left = MAX_EFFORT;
        let result = encode(self);
        let faults = std::mem::take(&mut self.faults);
        (result, !self.circuit.any(faults), std::mem::take(&mut self.choices))
    }

    /// Can be true wherever `predicate` is well defined and true. Its negation means nothing.
    pub fn condition(&mut self, predicate: &Expr) -> (Lit, Choices) {
        let ((), holds, choices) = self.checked(|this| this.demand(predicate));
        (holds, choices)
    }

    /// Records a fault unless `predicate` holds. The witness of a `#` is left to the solver.
    fn demand(&mut self, predicate: &Expr) {
        for conjunct in predicate.conjuncts() {
            if let ExprKind::Quantified(Quantifier::Exists, binder, _) = conjunct.kind() {
                self.choose(binder);
            } else {
                let holds = self.predicate(&conjunct);
                self.fault_unless(holds);
            }
        }
    }

    /// True exactly where `predicate` is, as far as it has an encoding; a free choice elsewhere.
    pub fn predicate(&mut self, predicate: &Expr) -> Lit {
        match predicate.kind() {
            ExprKind::Not(inner) => !self.predicate(inner),
            ExprKind::And(parts) => self.junction(parts.iter().map(|part| (part, true))),
            ExprKind::Or(parts) => !self.junction(parts.iter().map(|part| (part, false))),
            ExprKind::Implies(left, right) => {
                !self.junction([(left, true), (right, false)].into_iter())
            }
            ExprKind::Equivalent(left, right) => {
                let (left, right) = (self.predicate(left), self.predicate(right));
                self.circuit.same(left, right)
            }
            _ => match self.term(predicate) {
                Some(Term::Bool(lit)) => lit,
                _ => self.circuit.input(),
            },
        }
    }

    /// Whether each predicate has the truth value beside it, read from left to right.
    fn junction<'e>(&mut self, parts: impl Iterator<Item = (&'e Expr, bool)>) -> Lit {
        let outer = self.path.len();
        for (part, wanted) in parts {
            let holds = self.predicate(part).is(wanted);
            self.path.push(holds);
            if holds == Lit::FALSE {
                break;
            }
        }
        self.circuit.all(self.path.split_off(outer))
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

    fn fault_unless(&mut self, holds: Lit) {
        if holds != Lit::TRUE {
            let fault = self.circuit.all(self.path.iter().copied().chain([!holds]));
            self.faults.push(fault);
        }
    }

    fn under<T>(&mut self, condition: Lit, encode: impl FnOnce(&mut Self) -> T) -> T {
        self.path.push(condition);
        let result = encode(self);
        self.path.pop();
        result
    }

    /// For parts that the evaluator may never reach, such as the later cases of a quantifier.
    fn ignoring_faults<T>(&mut self, encode: impl FnOnce(&mut Self) -> T) -> T {
        self.under(Lit::FALSE, encode)
    }

    fn effort(&mut self, amount: usize) -> Option<()> {
        self.uncharged_effort += amount.min(self.effort_left);
        self.effort_left = self.effort_left.saturating_sub(amount);
        (self.effort_left > 0 && self.circuit.size() < MAX_GATES).then_some(())
    }

    /// Has the evaluator compute an expression all of whose symbols are constant here.
    fn fold(&mut self, expr: &Expr) -> Option<Term> {
        self.effort(100)?;
        for symbol in expr
            .free_symbols()
            .into_iter()
            .filter(|&symbol| self.instance.constant(symbol).is_none())
        {
            let value = self.values[symbol.index()].as_ref()?.read(&Lit::constant)?;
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
