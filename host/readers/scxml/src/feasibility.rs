//! Tells which conditions are impossible, so that running a chart on symbols comes to an end.
//!
//! All it knows of a number is how it compares with constants. Whatever else it cannot work out,
//! it takes to be possible, which only makes an operation longer than it need be.

use std::collections::BTreeMap;

use hil_model::{BinaryOp, Comparison, Expr, ExprKind, Integer, SymbolId, Value};
use hil_solver::{Budget, Circuit, Lit};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::terms::{calculate, split_offset};

/// The solver's work on one question.
const QUERY_WORK: u64 = 200_000;
/// Beyond these, a term is not looked into.
const MAX_DEPTH: usize = 300;
const MAX_LIMITS: usize = 100_000;

pub struct Feasibility {
    circuit: Circuit,
    /// The values of constants, and of the symbols that stand for long expressions.
    definitions: FxHashMap<SymbolId, Expr>,
    ranges: FxHashMap<SymbolId, (i128, i128)>,
    predicates: FxHashMap<Expr, Lit>,
    /// Whether a term is at most a number.
    limits: FxHashMap<(Expr, i128), Lit>,
    /// The same, for the terms that cannot be taken apart.
    atoms: FxHashMap<Expr, BTreeMap<i128, Lit>>,
}

/// Booleans and the elements of a set count as numbers too.
pub fn ordinal(value: &Value) -> Option<i128> {
    match value {
        Value::Bool(truth) => Some((*truth).into()),
        Value::Element(_, index) => Some((*index).into()),
        Value::Int(number) => number.to_i64().map(i128::from),
        _ => None,
    }
}

impl Feasibility {
    pub fn new() -> Feasibility {
        Feasibility {
            circuit: Circuit::new(),
            definitions: FxHashMap::default(),
            ranges: FxHashMap::default(),
            predicates: FxHashMap::default(),
            limits: FxHashMap::default(),
            atoms: FxHashMap::default(),
        }
    }

    pub fn define(&mut self, symbol: SymbolId, value: Expr) {
        // Encoded now, each definition finds the earlier ones cached, so the recursion stays shallow.
        value.walk(&mut |part| {
            if let ExprKind::Bool(condition) | ExprKind::If(condition, ..) = part.kind() {
                self.predicate(condition);
            }
        });
        self.definitions.insert(symbol, value);
    }

    /// What a symbol stands for, or else the expression itself.
    pub fn unfold<'e>(&'e self, expr: &'e Expr) -> &'e Expr {
        expr.as_symbol().and_then(|symbol| self.definitions.get(&symbol)).unwrap_or(expr)
    }

    pub fn confine(&mut self, symbol: SymbolId, min: i128, max: i128) {
        self.ranges.insert(symbol, (min, max));
    }

    pub fn assume(&mut self, predicate: &Expr) {
        let holds = self.predicate(predicate);
        self.circuit.require(holds);
    }

    /// Spends the solver's work from `budget`.
    pub fn is_possible(&mut self, lits: &[Lit], budget: &mut Budget) -> bool {
        !lits.contains(&Lit::FALSE)
            && !budget.lend(QUERY_WORK, |share| self.circuit.solve(lits, share)).is_impossible()
    }

    /// The number that a term of literals and constants comes to.
    pub fn number(&self, term: &Expr) -> Option<Integer> {
        match term.kind() {
            ExprKind::Binary(operator, left, right) => {
                calculate(*operator, &self.number(left)?, &self.number(right)?)
            }
            _ => match self.unfold(term).kind() {
                ExprKind::Literal(value) => ordinal(value).map(Integer::from),
                _ => None,
            },
        }
    }

    fn small(&self, term: &Expr) -> Option<i128> {
        self.number(term)?.to_i64().map(i128::from)
    }

    pub fn predicate(&mut self, predicate: &Expr) -> Lit {
        if let Some(&known) = self.predicates.get(predicate) {
            return known;
        }
        let mut each = |parts: &[Expr]| parts.iter().map(|part| self.predicate(part)).collect_vec();
        let lit = match predicate.kind() {
            ExprKind::And(parts) => {
                let parts = each(parts);
                self.circuit.all(parts)
            }
            ExprKind::Or(parts) => {
                let parts = each(parts);
                self.circuit.any(parts)
            }
            ExprKind::Not(inner) => !self.predicate(inner),
            ExprKind::Equivalent(left, right) => {
                let (left, right) = (self.predicate(left), self.predicate(right));
                self.circuit.same(left, right)
            }
            ExprKind::Compare(how, left, right) => self.comparison(*how, left, right),
            _ => self.circuit.input(),
        };
        self.predicates.insert(predicate.clone(), lit);
        lit
    }

    fn comparison(&mut self, how: Comparison, left: &Expr, right: &Expr) -> Lit {
        let difference = left.binary(BinaryOp::Subtract, right);
        match how {
            Comparison::AtMost => self.at_most(&difference, 0, 0),
            Comparison::Less => self.at_most(&difference, -1, 0),
            Comparison::Equal => {
                let [at_most, less] = [0, -1].map(|limit| self.at_most(&difference, limit, 0));
                self.circuit.and(at_most, !less)
            }
            Comparison::Greater | Comparison::AtLeast | Comparison::NotEqual => {
                !self.comparison(how.negated(), left, right)
            }
            _ => self.circuit.input(),
        }
    }

    fn at_most(&mut self, term: &Expr, limit: i128, depth: usize) -> Lit {
        if let Some(number) = self.small(term) {
            return (number <= limit).into();
        }
        let key = (term.clone(), limit);
        if let Some(&known) = self.limits.get(&key) {
            return known;
        }
        let may_look = depth < MAX_DEPTH && self.limits.len() < MAX_LIMITS;
        let apart = may_look.then(|| self.by_parts(term, limit, depth + 1)).flatten();
        let lit = apart.unwrap_or_else(|| self.atom(term, limit));
        self.limits.insert(key, lit);
        lit
    }

    fn by_parts(&mut self, term: &Expr, limit: i128, depth: usize) -> Option<Lit> {
        match self.unfold(term).clone().kind() {
            ExprKind::Bool(predicate) if limit == 0 => Some(!self.predicate(predicate)),
            ExprKind::Bool(_) => Some((limit > 0).into()),
            ExprKind::If(condition, then, otherwise) => {
                Some(self.by_cases(condition, [then.clone(), otherwise.clone()], limit, depth))
            }
            ExprKind::Binary(BinaryOp::Add, left, right) => {
                let (term, offset) = (self.small(right).map(|offset| (left, offset)))
                    .or(self.small(left).map(|offset| (right, offset)))?;
                Some(self.at_most(term, limit - offset, depth))
            }
            ExprKind::Binary(BinaryOp::Subtract, left, right) => {
                self.difference(left, right, limit, depth)
            }
            _ => None,
        }
    }

    fn by_cases(&mut self, condition: &Expr, terms: [Expr; 2], limit: i128, depth: usize) -> Lit {
        let condition = self.predicate(condition);
        let [then, otherwise] = terms.map(|term| self.at_most(&term, limit, depth));
        self.circuit.select(condition, then, otherwise)
    }

    /// Whether `left - right <= limit`.
    fn difference(&mut self, left: &Expr, right: &Expr, limit: i128, depth: usize) -> Option<Lit> {
        let minus = |left: &Expr, right: &Expr| left.binary(BinaryOp::Subtract, right);
        match (self.small(left), self.small(right)) {
            (_, Some(number)) => return Some(self.at_most(left, limit + number, depth)),
            (Some(number), _) => return Some(!self.at_most(right, number - limit - 1, depth)),
            _ if left == right => return Some((0 <= limit).into()),
            _ => {}
        }
        let (whole_left, whole_right) = (self.unfold(left).clone(), self.unfold(right).clone());
        if let ExprKind::If(condition, then, otherwise) = whole_left.kind() {
            let cases = [then, otherwise].map(|case| minus(case, right));
            return Some(self.by_cases(condition, cases, limit, depth));
        }
        if let ExprKind::If(condition, then, otherwise) = whole_right.kind() {
            let cases = [then, otherwise].map(|case| minus(left, case));
            return Some(self.by_cases(condition, cases, limit, depth));
        }
        let ((bare_left, more), (bare_right, less)) =
            (split_offset(&whole_left), split_offset(&whole_right));
        if (bare_left, bare_right) != (left, right) {
            let shift = i128::from((&less - &more).to_i64()?);
            return Some(self.at_most(&minus(bare_left, bare_right), limit + shift, depth));
        }
        let reversed = minus(right, left);
        self.atoms.contains_key(&reversed).then(|| !self.atom(&reversed, -limit - 1))
    }

    fn atom(&mut self, term: &Expr, limit: i128) -> Lit {
        if let Some(&(min, max)) = term.as_symbol().and_then(|symbol| self.ranges.get(&symbol))
            && !(min..max).contains(&limit)
        {
            return (limit >= max).into();
        }
        let known = self.atoms.entry(term.clone()).or_default();
        if let Some(&lit) = known.get(&limit) {
            return lit;
        }
        let lit = self.circuit.input();
        if let Some((_, &lower)) = known.range(..limit).next_back() {
            self.circuit.require_any([!lower, lit]);
        }
        if let Some((_, &higher)) = known.range(limit..).next() {
            self.circuit.require_any([!lit, higher]);
        }
        known.insert(limit, lit);
        lit
    }
}
