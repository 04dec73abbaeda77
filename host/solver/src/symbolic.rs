//! Runs actions and joins predicates on terms of any kind: listed sets, or first-order ones.
//!
//! Throughout, `None` means "this has no encoding".

use std::collections::BTreeMap;

use hil_model::{Action, ActionKind, Binder, Expr, ExprKind, Operation, Quantifier, SymbolId};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::circuit::Circuit;
use crate::lit::Lit;

/// Turns of a loop that are encoded. After more, what the loop writes may be anything.
const MAX_LOOP_TURNS: usize = 12;

/// The new value of each symbol that may be written; `None` if it may be anything.
pub type Writes<T> = BTreeMap<SymbolId, Option<T>>;

/// Where an evaluation stands.
pub struct Evaluation<T> {
    values: FxHashMap<SymbolId, T>,
    /// The conditions under which what is being encoded gets evaluated.
    path: Vec<Lit>,
    /// Ways in which it is ill defined, blocked, or outside a precondition.
    faults: Vec<Lit>,
}

impl<T> Evaluation<T> {
    pub fn new() -> Self {
        Evaluation { values: FxHashMap::default(), path: Vec::new(), faults: Vec::new() }
    }

    pub fn value(&self, symbol: SymbolId) -> Option<&T> {
        self.values.get(&symbol)
    }

    /// Returns the value that it had.
    pub fn set(&mut self, symbol: SymbolId, term: Option<T>) -> Option<T> {
        match term {
            Some(term) => self.values.insert(symbol, term),
            None => self.values.remove(&symbol),
        }
    }
}

pub trait Symbolic: Sized {
    type Term: Clone;

    fn circuit(&mut self) -> &mut Circuit;
    fn evaluation(&mut self) -> &mut Evaluation<Self::Term>;
    fn term(&mut self, expr: &Expr) -> Option<Self::Term>;
    /// A predicate that joins no others.
    fn atom(&mut self, predicate: &Expr) -> Lit;
    /// Gives the symbols terms that can be any solution. No solution is a fault.
    fn choose(&mut self, binder: &Binder);
    fn select(&mut self, condition: Lit, terms: [&Self::Term; 2]) -> Option<Self::Term>;
    /// `None` once too much has been encoded.
    fn effort(&mut self, amount: usize) -> Option<()>;

    fn load(&mut self, symbols: &[SymbolId], terms: &[Option<Self::Term>]) {
        for (&symbol, term) in symbols.iter().zip(terms) {
            self.evaluation().set(symbol, term.clone());
        }
    }

    /// Runs `inside` with `symbols` unassigned, then gives them back their values.
    fn scoped<T>(&mut self, symbols: &[SymbolId], inside: impl FnOnce(&mut Self) -> T) -> T {
        let saved = symbols.iter().map(|&it| self.evaluation().set(it, None)).collect_vec();
        let result = inside(self);
        self.load(symbols, &saved);
        result
    }

    /// Runs `next` as if `writes` had happened.
    fn after<T>(&mut self, writes: &Writes<Self::Term>, next: impl FnOnce(&mut Self) -> T) -> T {
        let (symbols, terms): (Vec<_>, Vec<_>) = writes.clone().into_iter().unzip();
        self.scoped(&symbols, |this| {
            this.load(&symbols, &terms);
            next(this)
        })
    }

    /// That no fault was met since this was last asked.
    fn take_faults(&mut self) -> Lit {
        let faults = std::mem::take(&mut self.evaluation().faults);
        !self.circuit().any(faults)
    }

    fn fault_unless(&mut self, holds: Lit) {
        if holds != Lit::TRUE {
            let conditions = [&self.evaluation().path[..], &[!holds]].concat();
            let fault = self.circuit().all(conditions);
            self.evaluation().faults.push(fault);
        }
    }

    fn under<T>(&mut self, condition: Lit, encode: impl FnOnce(&mut Self) -> T) -> T {
        self.evaluation().path.push(condition);
        let result = encode(self);
        self.evaluation().path.pop();
        result
    }

    /// For parts that the evaluator may never reach, such as the later cases of a quantifier.
    fn ignoring_faults<T>(&mut self, encode: impl FnOnce(&mut Self) -> T) -> T {
        self.under(Lit::FALSE, encode)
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
    fn predicate(&mut self, predicate: &Expr) -> Lit {
        match predicate.kind() {
            ExprKind::Not(inner) => !self.predicate(inner),
            ExprKind::And(parts) => junction(self, parts.iter().map(|part| (part, true))),
            ExprKind::Or(parts) => !junction(self, parts.iter().map(|part| (part, false))),
            ExprKind::Implies(left, right) => !junction(self, [(left, true), (right, false)]),
            ExprKind::Equivalent(left, right) => {
                let (left, right) = (self.predicate(left), self.predicate(right));
                self.circuit().same(left, right)
            }
            _ => self.atom(predicate),
        }
    }

    /// `IF condition THEN then ELSE otherwise END`, as an expression.
    fn conditional(&mut self, [condition, then, otherwise]: [&Expr; 3]) -> Option<Self::Term> {
        match self.predicate(condition) {
            Lit::TRUE => self.term(then),
            Lit::FALSE => self.term(otherwise),
            condition => {
                let then = self.under(condition, |this| this.term(then))?;
                let otherwise = self.under(!condition, |this| this.term(otherwise))?;
                self.select(condition, [&then, &otherwise])
            }
        }
    }

    /// Wherever the action is blocked or promises nothing, that is a fault.
    fn run(&mut self, action: &Action) -> Writes<Self::Term> {
        match &action.kind {
            ActionKind::Assign(target, value) => Writes::from([(*target, self.term(value))]),
            ActionKind::Parallel(parts) => parts.iter().flat_map(|part| self.run(part)).collect(),
            ActionKind::Sequence(parts) => parts
                .iter()
                .fold(Writes::new(), |writes, part| then(self, writes, |this| this.run(part))),
            ActionKind::Require(condition, body) | ActionKind::Guard(condition, body) => {
                self.demand(condition);
                self.run(body)
            }
            ActionKind::If(arms, otherwise) => first_arm(self, arms, otherwise),
            ActionKind::Choice(parts) => any_of(self, parts),
            ActionKind::Any(binder, body) => {
                self.choose(binder);
                self.run(body)
            }
            ActionKind::Local(locals, body) => {
                let mut writes = self.scoped(locals, |this| this.run(body));
                writes.retain(|symbol, _| !locals.contains(symbol));
                writes
            }
            ActionKind::While { condition, body, .. } => {
                repeat(self, condition, body, MAX_LOOP_TURNS)
            }
            ActionKind::Call { operation, arguments, receivers } => {
                inline(self, operation, arguments, receivers)
            }
        }
    }
}

/// Whether each predicate has the truth value beside it, read from left to right.
fn junction<'e>(
    this: &mut impl Symbolic,
    parts: impl IntoIterator<Item = (&'e Expr, bool)>,
) -> Lit {
    let outer = this.evaluation().path.len();
    for (part, wanted) in parts {
        let holds = this.predicate(part).is(wanted);
        this.evaluation().path.push(holds);
        if holds == Lit::FALSE {
            break;
        }
    }
    let each = this.evaluation().path.split_off(outer);
    this.circuit().all(each)
}

fn then<S: Symbolic>(
    this: &mut S,
    mut writes: Writes<S::Term>,
    next: impl FnOnce(&mut S) -> Writes<S::Term>,
) -> Writes<S::Term> {
    let later = this.after(&writes, next);
    writes.extend(later);
    writes
}

fn branch<S: Symbolic>(
    this: &mut S,
    condition: Lit,
    then: impl FnOnce(&mut S) -> Writes<S::Term>,
    otherwise: impl FnOnce(&mut S) -> Writes<S::Term>,
) -> Writes<S::Term> {
    if let Some(holds) = condition.constant() {
        return if holds { then(this) } else { otherwise(this) };
    }
    let (then, otherwise) = (this.under(condition, then), this.under(!condition, otherwise));
    let merge = |&symbol: &SymbolId| {
        let kept = this.evaluation().value(symbol).cloned();
        let [then, otherwise] = [&then, &otherwise].map(|it| it.get(&symbol).unwrap_or(&kept));
        let both = then.as_ref().zip(otherwise.as_ref());
        (symbol, both.and_then(|both| this.select(condition, both.into())))
    };
    then.keys().merge(otherwise.keys()).dedup().map(merge).collect()
}

fn first_arm<S: Symbolic>(
    this: &mut S,
    arms: &[(Expr, Action)],
    otherwise: &Action,
) -> Writes<S::Term> {
    let Some(((condition, arm), rest)) = arms.split_first() else { return this.run(otherwise) };
    let condition = this.predicate(condition);
    branch(this, condition, |this| this.run(arm), |this| first_arm(this, rest, otherwise))
}

fn any_of<S: Symbolic>(this: &mut S, parts: &[Action]) -> Writes<S::Term> {
    match parts {
        [] => {
            this.fault_unless(Lit::FALSE);
            return Writes::new();
        }
        [only] => return this.run(only),
        _ => {}
    }
    let ((first, second), takes_first) = (parts.split_at(parts.len() / 2), this.circuit().input());
    branch(this, takes_first, |this| any_of(this, first), |this| any_of(this, second))
}

fn repeat<S: Symbolic>(
    this: &mut S,
    condition: &Expr,
    body: &Action,
    turns_left: usize,
) -> Writes<S::Term> {
    let goes_on = this.predicate(condition);
    let turn = |this: &mut S| match this.effort(1_000).and(turns_left.checked_sub(1)) {
        None => body.writes().into_iter().map(|symbol| (symbol, None)).collect(),
        Some(turns_left) => {
            let writes = this.run(body);
            then(this, writes, |this| repeat(this, condition, body, turns_left))
        }
    };
    branch(this, goes_on, turn, |_| Writes::new())
}

fn inline<S: Symbolic>(
    this: &mut S,
    operation: &Operation,
    arguments: &[Expr],
    receivers: &[SymbolId],
) -> Writes<S::Term> {
    let arguments = arguments.iter().map(|argument| this.term(argument)).collect_vec();
    let kept = receivers.iter().map(|&it| this.evaluation().value(it).cloned()).collect_vec();
    this.load(&operation.parameters, &arguments);
    this.load(&operation.results, &kept);
    let mut writes = this.run(&operation.body);
    for (result, &receiver) in operation.results.iter().zip(receivers) {
        let written = writes.remove(result);
        writes.extend(written.map(|term| (receiver, term)));
    }
    writes
}
