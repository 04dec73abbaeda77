//! The valid classes: combinations of choices, as many as the level asks for.

use std::collections::BTreeMap;

use hil_model::{Comparison, Expr, ExprKind, SymbolId};
use hil_solver::Validity;
use itertools::Itertools;

use super::Planner;
use super::feasibility::Feasibility;
use crate::covering::{Pick, Row, Uncovered, all_combinations};
use crate::partition::Factor;
use crate::reach::Depth;
use crate::{Class, Kind, Level, Status};

/// Pairs grow with the square of this.
const MAX_FACTORS: usize = 48;

impl Planner<'_, '_> {
    pub(super) fn add_valid(&mut self, mut factors: Vec<Factor>) {
        let mut whole = self.class(Kind::Valid, self.validity.clone(), self.operation.span);
        let Some(any_route) = self.settle(&mut whole, Depth::Full) else {
            return self.record(whole, None);
        };
        if factors.len() > MAX_FACTORS {
            self.omit(format!(
                "{} of {} inputs and conditions are not varied",
                factors.len() - MAX_FACTORS,
                factors.len()
            ));
            factors.truncate(MAX_FACTORS);
        }
        let tests_before = self.suite.tests.len();
        let mut feasibility = Feasibility::new(self, &factors);
        let picks = self.usable_picks(&factors, &mut feasibility);
        let mut wanted = if self.suite.options.level == Level::Quick {
            Uncovered::singles(&picks)
        } else {
            Uncovered::pairs(&picks)
        };
        wanted.retain_possible(&mut |picks| feasibility.allows(picks));

        let rows = self.rows(&picks, wanted.clone(), &mut feasibility);
        let room = self.suite.options.max_classes.saturating_sub(rows.len());
        for row in rows {
            if self.add(self.row_class(&factors, &row)) == Status::Tested {
                wanted.cover(&row);
            }
        }
        self.repair(&factors, wanted, &mut feasibility, room);
        if self.suite.tests.len() == tests_before {
            self.record(whole, Some(any_route));
        }
    }

    fn row_conditions(&self, factors: &[Factor], row: &[Pick]) -> Vec<Expr> {
        let chosen = row.iter().flat_map(|&(factor, choice)| &factors[factor][choice].conditions);
        self.validity.iter().chain(chosen).cloned().collect()
    }

    fn row_class(&self, factors: &[Factor], row: &[Pick]) -> Class {
        self.class(
            Kind::Valid,
            self.without_implied(self.row_conditions(factors, row)),
            self.operation.span,
        )
    }

    /// Drops what follows from equations among the choices, as `x > 0` does from `x = 1`.
    fn without_implied(&self, mut conditions: Vec<Expr>) -> Vec<Expr> {
        let equation = |condition: &Expr| match condition.kind() {
            ExprKind::Compare(Comparison::Equal, left, right)
                if matches!(right.kind(), ExprKind::Literal(_)) =>
            {
                Some((left.as_symbol()?, right.clone()))
            }
            _ => None,
        };
        let values: BTreeMap<SymbolId, Expr> = conditions.iter().filter_map(equation).collect();
        let mut evaluator = self.instance.evaluator();
        conditions.retain(|condition| {
            equation(condition).is_some() || self.validity.contains(condition) || {
                let closed = condition.substitute(&|symbol| values.get(&symbol).cloned());
                !self.model.is_constant(&closed) || evaluator.holds(&closed) != Ok(true)
            }
        });
        conditions
    }

    /// The choices that some test can make. A dead branch, or a choice out of reach, gets a class
    /// of its own here rather than spoiling the combinations that it would be part of.
    fn usable_picks(&mut self, factors: &[Factor], feasibility: &mut Feasibility) -> Vec<Pick> {
        let mut usable = Vec::new();
        for (index, factor) in factors.iter().enumerate() {
            let mut own = Vec::new();
            for (pick, choice) in
                factor.iter().enumerate().map(|(at, choice)| ((index, at), choice))
            {
                if choice.branch.is_none() && !feasibility.allows(&[pick]) {
                    continue;
                }
                let mut class = Class {
                    span: choice.branch.unwrap_or(self.operation.span),
                    ..self.row_class(factors, &[pick])
                };
                match self.settle(&mut class, Depth::Full) {
                    Some(_) => own.push(pick),
                    None => self.record(class, None),
                }
            }
            // What every valid call does is no choice.
            if !matches!(own[..], [only] if feasibility.demands(self, &factors[only.0][only.1].conditions))
            {
                usable.extend(own);
            }
        }
        usable
    }

    /// These depend on the invariant and this operation, so edits to others leave their ids alone.
    fn rows(
        &mut self,
        picks: &[Pick],
        mut wanted: Uncovered,
        feasibility: &mut Feasibility,
    ) -> Vec<Row> {
        let crate::Options { level, max_classes, .. } = self.suite.options;
        let is_possible = &mut |picks: &[Pick]| feasibility.allows(picks);
        let mut all = Vec::new();
        if level == Level::Thorough {
            all = all_combinations(picks, max_classes.saturating_add(1), is_possible);
            if all.len() <= max_classes {
                return all;
            }
            self.omit(format!("there are more than {max_classes} combinations; those that cover all pairs come first, the rest are left out"));
        }
        let mut rows = Vec::new();
        while rows.len() < max_classes
            && let Some(seed) = wanted.pop()
        {
            let row = wanted.extend(seed, is_possible);
            wanted.cover(&row);
            rows.push(row);
        }
        rows.into_iter().chain(all).unique().take(max_classes).collect()
    }

    /// Covers again what only rows without a test have covered.
    fn repair(
        &mut self,
        factors: &[Factor],
        mut wanted: Uncovered,
        feasibility: &mut Feasibility,
        mut room: usize,
    ) {
        let mut undecided = 0;
        while room > 0
            && let Some(seed) = wanted.pop()
        {
            let mut modest = self.row_class(factors, &seed);
            let Some(route) = self.settle(&mut modest, Depth::Shallow) else {
                undecided += usize::from(modest.status == Status::Unknown);
                continue;
            };
            let row = wanted.extend(seed.clone(), &mut |picks| {
                let goal = self.goal(Validity::Valid, self.row_conditions(factors, picks));
                feasibility.allows(picks) && self.reach.is_near(&goal)
            });
            let mut class = self.row_class(factors, &row);
            let (row, class, route) = match self.settle(&mut class, Depth::Shallow) {
                Some(route) => (row, class, route),
                None => (seed, modest, route),
            };
            self.record(class, Some(route));
            wanted.cover(&row);
            room -= 1;
        }
        if wanted.len() > 0 {
            let (left, limit) = (wanted.len(), self.suite.options.max_classes);
            self.omit(format!("{left} choices or pairs of choices are not covered within the limit of {limit} classes"));
        }
        if undecided > 0 {
            self.omit(format!(
                "{undecided} pairs of choices are not covered, as the search budget ran out"
            ));
        }
    }
}
