//! Combinations of choices, as many as the strategy asks for.

use hil_model::{Comparison, Expr, ExprKind, Range, Role, SymbolId, Value};
use hil_search::reach::Depth;
use hil_solver::Validity;
use hil_suite::{Class, Kind, Status, Strategy};
use itertools::Itertools;

use super::Planner;
use super::feasibility::Feasibility;
use super::settle::Standing;
use crate::covering::{Pick, Row, Uncovered, all_combinations};
use crate::partition::{Factor, factors};
use crate::strategy::{Child, Need};
use crate::tuning::{MAX_FACTORS, MAX_PAIRED_PREAMBLE};

/// The work on one template.
struct Combiner<'c, 'p, 'a> {
    planner: &'c mut Planner<'p, 'a>,
    parent: &'c [Expr],
    factors: Vec<Factor>,
    feasibility: Feasibility<'a>,
    limit: usize,
    children: Vec<Child>,
}

impl Planner<'_, '_> {
    pub(super) fn combine(
        &mut self,
        parent: &[Expr],
        strategy: Strategy,
        limit: usize,
    ) -> Vec<Child> {
        let mut factors =
            factors(self.instance, self.operation, &self.subject.body, &self.relevance);
        if factors.len() > MAX_FACTORS {
            self.omit(format!(
                "{} of {} inputs and conditions are not combined",
                factors.len() - MAX_FACTORS,
                factors.len()
            ));
            factors.truncate(MAX_FACTORS);
        }
        let feasibility = Feasibility::new(self, parent, &factors);
        let mut combiner =
            Combiner { planner: self, parent, factors, feasibility, limit, children: Vec::new() };
        combiner.combine(strategy);
        combiner.children
    }
}

impl Combiner<'_, '_, '_> {
    fn combine(&mut self, strategy: Strategy) {
        let picks = self.usable_picks();
        let mut wanted = match strategy {
            Strategy::EachChoice => Uncovered::singles(&picks),
            _ => Uncovered::pairs(&picks),
        };
        wanted.retain_possible(&mut |picks| self.feasibility.allows(picks));
        let rows = self.rows(&picks, wanted.clone(), strategy);
        let room = self.limit.saturating_sub(rows.len());
        for row in rows {
            let class = self.class(&row);
            match self.planner.rechecked(&class, Depth::Shallow).status() {
                Status::Tested => wanted.cover(&row),
                // Its pairs are covered again, by rows that are known to have a test.
                Status::Unknown => continue,
                _ => {}
            }
            self.add(&row, Need::Expected);
        }
        self.repair(wanted, room);
    }

    fn conditions(&self, row: &[Pick]) -> Vec<Expr> {
        row.iter()
            .flat_map(|&(factor, choice)| &self.factors[factor][choice].conditions)
            .cloned()
            .collect()
    }

    fn class(&self, row: &[Pick]) -> Class {
        let conditions = self.planner.joined(self.parent, &self.conditions(row));
        self.planner.class(Kind::Valid, conditions, self.planner.operation.span)
    }

    fn examine(&mut self, row: &[Pick], depth: Depth) -> &Standing {
        self.planner.examine(&self.class(row), depth)
    }

    fn add(&mut self, row: &[Pick], need: Need) {
        let (aim, branch) = match row {
            [(factor, choice)] => ("one choice", self.factors[*factor][*choice].branch),
            _ => ("a combination of choices", None),
        };
        self.children.push(Child::new(
            self.conditions(row),
            aim,
            branch.unwrap_or(self.planner.operation.span),
            need,
        ));
    }

    /// The choices that some test can make. A dead branch, or a choice out of reach, gets a class
    /// of its own here rather than spoiling the combinations that it would be part of.
    fn usable_picks(&mut self) -> Vec<Pick> {
        let mut usable = Vec::new();
        for (index, factor) in self.factors.clone().iter().enumerate() {
            let mut own = Vec::new();
            for (pick, choice) in
                factor.iter().enumerate().map(|(at, choice)| ((index, at), choice))
            {
                if choice.branch.is_none() && !self.feasibility.allows(&[pick]) {
                    continue;
                }
                let is_optional = choice.branch.is_none() && self.is_at_horizon(&choice.conditions);
                match self.examine(&[pick], Depth::Full) {
                    Standing::Found(route) if route.preamble_calls() > MAX_PAIRED_PREAMBLE => {
                        self.add(&[pick], Need::Expected)
                    }
                    standing if standing.has_test() => own.push(pick),
                    _ if is_optional => self.add(&[pick], Need::Wanted),
                    _ => self.add(&[pick], Need::Required),
                }
            }
            // What every call of the template does is no choice.
            if !matches!(own[..], [only] if self.feasibility.demands(self.planner, &factor[only.1].conditions))
            {
                usable.extend(own);
            }
        }
        usable
    }

    /// Whether this is the far end of a parameter that only an unbounded variable limits, as in
    /// `amount <= balance`. The model has no such end: it is where 64 bits run out.
    fn is_at_horizon(&self, conditions: &[Expr]) -> bool {
        let Planner { instance, model, operation, .. } = &*self.planner;
        let [condition] = conditions else { return false };
        let ExprKind::Compare(Comparison::Equal, _, end) = condition.kind() else { return false };
        let ExprKind::Literal(Value::Int(end)) = end.kind() else { return false };
        let is_unbounded =
            |it: SymbolId| model[it].role == Role::Variable && instance.may_overflow(it);
        end.to_i128().is_some_and(|end| !Range::I32.contains(end))
            && operation.inputs.predicate().free_symbols().into_iter().any(is_unbounded)
    }

    /// These depend on the invariant and this operation, so edits to others leave their ids alone.
    fn rows(&mut self, picks: &[Pick], mut wanted: Uncovered, strategy: Strategy) -> Vec<Row> {
        let (limit, is_possible) =
            (self.limit, &mut |picks: &[Pick]| self.feasibility.allows(picks));
        let mut all = Vec::new();
        if strategy == Strategy::AllCombinations {
            all = all_combinations(picks, limit.saturating_add(1), is_possible);
            if all.len() <= limit {
                return all;
            }
            self.planner.omit(format!("there are more than {limit} combinations; those that cover all pairs come first, the rest are left out"));
        }
        let mut rows = Vec::new();
        while rows.len() < limit
            && let Some(seed) = wanted.pop()
        {
            let row = wanted.extend(seed, is_possible);
            wanted.cover(&row);
            rows.push(row);
        }
        rows.into_iter().chain(all).unique().take(limit).collect()
    }

    /// Covers again what only rows without a test have covered.
    fn repair(&mut self, mut wanted: Uncovered, mut room: usize) {
        let mut undecided = 0;
        while room > 0
            && let Some(seed) = wanted.pop()
        {
            let status = self.examine(&seed, Depth::Shallow).status();
            undecided += usize::from(status == Status::Unknown);
            if status != Status::Tested {
                continue;
            }
            let row = wanted.extend(seed.clone(), &mut |picks| {
                let goal = self
                    .planner
                    .goal(Validity::Valid, [self.parent, &self.conditions(picks)].concat());
                self.feasibility.allows(picks) && self.planner.reach.is_near(&goal)
            });
            let row = if self.examine(&row, Depth::Shallow).has_test() { row } else { seed };
            self.add(&row, Need::Expected);
            wanted.cover(&row);
            room -= 1;
        }
        if wanted.len() > 0 {
            let (left, limit) = (wanted.len(), self.limit);
            self.planner.omit(format!("{left} choices or pairs of choices are not covered within the limit of {limit} classes"));
        }
        if undecided > 0 {
            self.planner.omit(format!(
                "{undecided} pairs of choices are not covered, as the search budget ran out"
            ));
        }
    }
}
