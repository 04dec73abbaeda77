//! The classes that negate a clause: of a precondition, a guard, or the invariant.

use hil_model::Expr;
use hil_search::reach::{Depth, UnstatedBound};
use hil_search::tuning::QUERY_WORK;
use hil_solver::{Budget, CallSolver, Situation, Validity};
use hil_suite::{Kind, Origin, Status, Strategy};
use itertools::Itertools;

use super::Planner;
use super::settle::Standing;
use crate::faults::ClauseStatus;
use crate::partition::{Demand, Negation, negations};

const UNDECIDED_CLAUSE: &str =
    "the search budget ran out before the model was shown to keep or break this clause";

impl Planner<'_, '_> {
    /// What a valid call must satisfy for the sake of `demand`, unless that goes without saying.
    pub(super) fn requirements(&mut self, demand: &Demand) -> Vec<Expr> {
        let mut required = Vec::new();
        for clause in &demand.clauses {
            let failure = demand.path.with(&[clause.negated()]);
            let goal = self.goal(Validity::Invalid, [&self.validity[..], &failure].concat());
            if !self.reach.is_contradictory(&goal, &mut Budget(QUERY_WORK)) {
                let is_unconditional = failure == clause.negated().conjuncts();
                required.push(if is_unconditional {
                    clause.clone()
                } else {
                    Expr::and(failure, clause.span()).negated()
                });
            }
        }
        required
    }

    /// Negates one clause at a time.
    pub(super) fn add_invalid(&mut self, guard: &[Expr], demand: &Demand) {
        for (position, clause) in demand.clauses.iter().enumerate() {
            if self.model.is_constant(clause) && self.instance.evaluator().holds(clause) == Ok(true)
            {
                continue;
            }
            let (earlier, later) = (&demand.clauses[..position], &demand.clauses[position + 1..]);
            let typing = |clauses: &[Expr]| {
                clauses.iter().filter(|it| self.model.typed_by(it).is_some()).cloned().collect_vec()
            };
            let attempts = [
                (earlier.to_vec(), later.to_vec()),
                (earlier.to_vec(), typing(later)),
                (typing(earlier), typing(later)),
            ];
            for Negation { whole, nearest } in negations(self.instance, clause) {
                let class = |(before, after): &(Vec<Expr>, Vec<Expr>)| {
                    let clauses = [&before[..], std::slice::from_ref(&nearest), after].concat();
                    self.class(
                        Kind::Invalid,
                        [guard, &demand.path.with(&clauses)].concat(),
                        clause.span(),
                    )
                };
                let classes = attempts.iter().dedup().map(class).collect_vec();
                self.bodies.clear();
                let aim = format!("`{}` is false", self.model.printer().expr(clause));
                // Clauses often fail only together, as "stopped" and "may open" do at speed.
                for (attempt, class) in classes.iter().enumerate() {
                    let has_test = self
                        .examine(class, if attempt == 0 { Depth::Full } else { Depth::Shallow })
                        .has_test();
                    let is_known = self
                        .standings
                        .get(&class.id)
                        .is_some_and(|it| matches!(it, Standing::Recorded(..)));
                    if (attempt == 0 || has_test) && !is_known {
                        let template =
                            self.add_template(class, None, Origin::Negation, aim.clone());
                        let index = self.make_class(template);
                        if has_test {
                            self.refine(template);
                            let first_to_fail = [earlier, std::slice::from_ref(&whole)].concat();
                            self.add_wrapping(
                                index,
                                &[guard, &demand.path.with(&first_to_fail)].concat(),
                            );
                        }
                    }
                    if has_test {
                        break;
                    }
                }
            }
        }
    }

    /// Splits the ways in which a clause is false, by the strategies that look into conditions.
    fn refine(&mut self, template: usize) {
        use Strategy::*;
        for chain in self.suite.options.chains_of(self.index) {
            if let [
                strategy @ (Conditions | Mcdc | MultipleConditions | Boundaries | Domains
                | Mutation),
            ] = chain.0[..]
            {
                self.derive(template, &[strategy.into()]);
            }
        }
    }

    /// The method negates the invariant's clauses too. No test can get there, unless the model is at fault.
    pub(super) fn add_broken_invariants(&mut self, guard: &[Expr]) {
        if self.relevance.non_typing.is_empty() {
            return;
        }
        let mut solver = CallSolver::new(self.instance.unbounded(), &self.relevance.typing);
        for clause in self.relevance.non_typing.clone() {
            let mut class = self.class(
                Kind::BrokenInvariant,
                [guard, &clause.negated().conjuncts()].concat(),
                clause.span(),
            );
            let others = self.relevance.clauses().into_iter().filter(|other| *other != clause);
            let goal = self
                .goal(Validity::Invalid, class.conditions.iter().cloned().chain(others).collect());
            let (conditions, mut budget) = (solver.conditions(&goal), Budget(QUERY_WORK));
            let unless_broken = if self.invariant.is_kept() {
                ""
            } else {
                " while the rest of the invariant holds"
            };
            let is_contradictory = solver.solve(&conditions, &mut budget).is_impossible();
            let sizes =
                UnstatedBound::of_sizes(self.model.unsized_sets(&class.conditions, None, false));
            let (status, reason) = match (self.invariant.status(&clause), sizes) {
                (_, sizes)
                    if is_contradictory
                        && (sizes.is_none()
                            || self.reach.is_refuted(&[], Situation::Call(&goal))) =>
                {
                    let clash = solver.clash(&conditions, &mut budget).into_iter();
                    let clash = clash.map(|index| goal.conditions.get(index).cloned());
                    (Status::Infeasible, self.contradiction(&clash.collect_vec()))
                }
                (ClauseStatus::Broken(_), Some(bound)) if is_contradictory => {
                    (Status::Unknown, bound.reason(self.instance))
                }
                (ClauseStatus::Broken(_), _) => continue,
                (ClauseStatus::Inductive, _) => {
                    let reason = "by induction, every operation keeps this clause";
                    (Status::Unreachable, format!("{reason}{unless_broken}"))
                }
                (ClauseStatus::Kept, _) => (
                    Status::Unreachable,
                    format!("no reachable step breaks this clause{unless_broken}"),
                ),
                (ClauseStatus::WithinBound(bound), _) => {
                    (Status::Unknown, bound.reason(self.instance))
                }
                (ClauseStatus::Unknown, _) => (Status::Unknown, UNDECIDED_CLAUSE.to_owned()),
            };
            (class.status, class.reason) = (status, Some(reason));
            if !self.standings.contains_key(&class.id) {
                let aim =
                    format!("`{}` of the invariant is false", self.model.printer().expr(&clause));
                let template = self.add_template(&class, None, Origin::Negation, aim);
                self.record(template, class);
            }
        }
    }
}
