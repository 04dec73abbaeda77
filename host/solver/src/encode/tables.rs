//! Operators on sequences, and on arrays that are too large to list.

use std::rc::Rc;

use hil_model::{Arrow, BinaryOp, Comparison, Expr, ExprKind, UnaryOp};

use super::Encoder;
use crate::lit::Lit;
use crate::symbolic::Symbolic;
use crate::term::{MAX_LISTED, Table, Term};
use crate::word::Word;

impl Encoder<'_> {
    pub(super) fn on_sequence(&mut self, operator: UnaryOp, sequence: &Term) -> Option<Term> {
        let (table, one) = (self.circuit.table(sequence)?, Word::small(1));
        match operator {
            UnaryOp::First | UnaryOp::Last => {
                let index = if operator == UnaryOp::First { &one } else { &table.size };
                let entry = self.circuit.entry(&table, index)?;
                self.only(entry.as_slice())
            }
            UnaryOp::Tail => self.cut(BinaryOp::Drop, table, &one),
            UnaryOp::Front => {
                let shorter = self.circuit.subtract(&table.size, &one)?;
                self.cut(BinaryOp::Take, table, &shorter)
            }
            _ => self.circuit.reversed(table).map(Term::Table),
        }
    }

    pub(super) fn on_sequences(
        &mut self,
        operator: BinaryOp,
        left: &Term,
        right: &Term,
    ) -> Option<Term> {
        let alone = |item: &Term| {
            Term::Set([(Lit::TRUE, Term::pair(&Term::Int(Word::small(1)), item))].into())
        };
        let (left, right) = match operator {
            BinaryOp::Concatenate => (left, right),
            BinaryOp::Prepend => (&alone(left), right),
            BinaryOp::Append => (left, &alone(right)),
            _ => {
                let sequence = self.circuit.table(left)?;
                return self.cut(operator, sequence, right.word());
            }
        };
        let (left, right) = (self.circuit.table(left)?, self.circuit.table(right)?);
        self.circuit.joined(left, right).map(Term::Table)
    }

    /// The first `count` items, or the rest.
    fn cut(&mut self, operator: BinaryOp, sequence: Rc<Table>, count: &Word) -> Option<Term> {
        let is_inside = self.circuit.is_between(count, &Word::small(0), &sequence.size);
        self.fault_unless(is_inside);
        let (dropped, size) = match operator {
            BinaryOp::Take => (Word::small(0), count.clone()),
            _ => (count.clone(), self.circuit.subtract(&sequence.size, count)?),
        };
        self.circuit.part(sequence, dropped, &size).map(Term::Table)
    }

    /// `old <+ new`, if `old` is a function of integers that is too large to go through.
    pub(super) fn override_large(&mut self, old: &Term, new: &Term) -> Option<Term> {
        let is_large = match old {
            Term::Table(table) => !table.is_short(),
            _ => self.circuit.members(old)?.len() as i128 > MAX_LISTED,
        };
        let table = is_large.then(|| self.circuit.table_if_function(old))??;
        let new = self.circuit.table_if_function(new)?;
        self.circuit.overridden(table, new).map(Term::Table)
    }

    /// `keys * images`, if that gives one image to too many integers to list.
    pub(super) fn fill(&mut self, keys: &Expr, images: &Expr) -> Option<Term> {
        let ExprKind::Set(images) = images.kind() else { return None };
        let ([image], (Some(min), Some(max))) = (&images[..], self.interval(keys)?) else {
            return None;
        };
        let image = (max.max - min.min >= MAX_LISTED).then(|| self.term(image))??;
        self.circuit.filled(min, max, image).map(Term::Table)
    }

    /// The table of which `set` is written as the domain.
    pub(super) fn table_of_keys(&mut self, set: &Expr) -> Option<Rc<Table>> {
        let ExprKind::Unary(UnaryOp::Dom, function) = set.kind() else { return None };
        if let Term::Table(table) = self.term(function)? { Some(table) } else { None }
    }

    /// A comparison of sets, one of which is the domain of a table that is too large to list.
    pub(super) fn compare_keys(
        &mut self,
        comparison: Comparison,
        left: &Expr,
        right: &Expr,
    ) -> Option<Lit> {
        if let (Comparison::Equal, ExprKind::Binary(BinaryOp::Intersection, one, other)) =
            (comparison, left.kind())
            && let (Some(one), Some(other)) = (self.table_of_keys(one), self.table_of_keys(other))
            && self.set(right).is_some_and(|it| it.is_empty())
        {
            let both = [self.share_a_key(&one, &other)?, self.share_a_key(&other, &one)?];
            return Some(!self.circuit.any(both));
        }
        let mut is_large = |set| self.table_of_keys(set).is_some_and(|it| it.span() > MAX_LISTED);
        if !is_large(left) && !is_large(right) {
            return None;
        }
        let is_within = self.keys_within(left, right)?;
        if comparison == Comparison::Subset {
            return Some(is_within);
        }
        let is_all = self.keys_within(right, left)?;
        Some(self.circuit.and(is_within, is_all.is(comparison == Comparison::Equal)))
    }

    fn share_a_key(&mut self, sampled: &Table, other: &Table) -> Option<Lit> {
        let mut each = Vec::new();
        for (guard, pair) in self.circuit.samples(sampled)?.iter() {
            let is_shared = self.circuit.has_key(other, pair.left().word())?;
            each.push(self.circuit.and(*guard, is_shared));
        }
        Some(self.circuit.any(each))
    }

    fn keys_within(&mut self, inner: &Expr, outer: &Expr) -> Option<Lit> {
        let Some(table) = self.table_of_keys(inner) else {
            let members = self.set(inner)?;
            return self.contains_all(outer, &members);
        };
        let pairs = self.circuit.samples(&table)?;
        let keys = self.map(&pairs, |pair| pair.left().clone())?;
        self.contains_all(outer, &keys)
    }

    /// For an arrow that asks for neither an injection nor a surjection.
    pub(super) fn is_table_between(
        &mut self,
        table: &Table,
        arrow: Arrow,
        left: &Expr,
        right: &Expr,
    ) -> Option<Lit> {
        let pairs = self.circuit.samples(table)?;
        let keys = self.map(&pairs, |pair| pair.left().clone())?;
        let images = self.map(&pairs, |pair| pair.right().clone())?;
        let mut demands = vec![self.contains_all(left, &keys)?, self.contains_all(right, &images)?];
        if arrow.is_total() {
            demands.push(self.is_no_larger(left, &table.size)?);
        }
        Some(self.circuit.all(demands))
    }

    /// For `seq` and `seq1`.
    pub(super) fn is_sequence_of(
        &mut self,
        table: &Table,
        space: UnaryOp,
        base: &Expr,
    ) -> Option<Lit> {
        let pairs = self.circuit.samples(table)?;
        let items = self.map(&pairs, |pair| pair.right().clone())?;
        let mut demands = vec![self.contains_all(base, &items)?];
        for (guard, pair) in pairs.iter() {
            let is_in_place = self.circuit.is_index(table, pair.left().word());
            demands.push(self.circuit.implies(*guard, is_in_place));
        }
        if space.excludes_empty() {
            demands.push(self.circuit.less(&Word::small(0), &table.size));
        }
        Some(self.circuit.all(demands))
    }
}
