//! Grows the template tree: applies each step of a derivation to the leaves of the one before.

use std::collections::BTreeMap;

use hil_model::{Comparison, Diagnostic, Expr, ExprKind, SymbolId};
use hil_search::reach::Depth;
use hil_solver::{Goal, Validity};
use hil_suite::{Class, Kind, Origin, Splitter, Status, Step, Strategy};
use itertools::Itertools;

use super::Planner;
use crate::partition::logic::differ;
use crate::partition::read;
use crate::strategy::{Child, Need, Parent};

impl Planner<'_, '_> {
    /// Returns the leaves, which are classes unless no step has split the root.
    pub(super) fn derive(&mut self, root: usize, steps: &[Step]) -> Vec<usize> {
        let (mut leaves, limit) = (vec![root], self.suite.options.max_classes);
        for (position, step) in steps.iter().enumerate() {
            let mut room = limit.saturating_sub(leaves.len());
            leaves = leaves
                .into_iter()
                .flat_map(|leaf| {
                    let children = self.split(leaf, step, position + 1 == steps.len(), room + 1);
                    room = (room + 1).saturating_sub(children.len().max(1));
                    children
                })
                .collect();
        }
        // One that the last step left whole is needed as it is. The root lies in any class.
        let is_needed =
            |leaf: usize| leaf != root || steps.last() == Some(&Strategy::CauseEffect.into());
        for &leaf in leaves.iter().filter(|&&leaf| is_needed(leaf)) {
            self.make_class(leaf);
        }
        leaves
    }

    /// The children of a template, or else the template itself. There are at most `limit`.
    fn split(&mut self, template: usize, step: &Step, is_last: bool, limit: usize) -> Vec<usize> {
        if let Some(known) = self.splits.get(&(template, step.clone())) {
            return known.clone();
        }
        let conditions = self.suite.templates[template].conditions.clone();
        let is_outside = |within: &Expr| {
            let goal = self.goal(Validity::Valid, [&conditions[..], &[within.negated()]].concat());
            !self.is_contradictory(&goal)
        };
        if step.within.as_ref().is_some_and(is_outside) {
            return vec![template];
        }
        let (origin, mut children) = self.children(template, step, limit);
        let is_whole =
            origin.is_partition() && children.len() == 1 && children[0].need != Need::Required;
        if origin.is_partition()
            && children.len() > limit
            && self.suite.templates[template].parent.is_some()
        {
            self.omit(format!(
                "`{}` leaves templates whole, to stay within the limit of {} classes",
                origin.name(),
                self.suite.options.max_classes
            ));
            children.clear();
        }
        let mut made: Vec<usize> = Vec::new();
        let first_test = self.suite.tests.len();
        for child in children.into_iter().filter(|_| !is_whole) {
            let is_full =
                if is_last { self.suite.tests.len() - first_test } else { made.len() } >= limit;
            let Some(class) = self.best_option(template, origin, &child, is_last, is_full) else {
                continue;
            };
            match made.iter().find(|&&sibling| self.suite.templates[sibling].id == class.id) {
                Some(&sibling) => self.suite.templates[sibling].aims.push((child.aim, child.span)),
                None => {
                    let added = self.add_template(&class, Some(template), origin, child.aim);
                    made.push(added);
                    if is_last {
                        self.make_class(added);
                    }
                }
            }
        }
        made.extend(made.is_empty().then_some(template));
        self.splits.insert((template, step.clone()), made.clone());
        made
    }

    fn children(&mut self, template: usize, step: &Step, limit: usize) -> (Origin, Vec<Child>) {
        let strategy = match &step.splitter {
            Splitter::Strategy(strategy) => *strategy,
            Splitter::Predicates(predicates) => {
                let child = |it: &Expr| {
                    Child::new(
                        it.conjuncts(),
                        "a part of a split of your own",
                        it.span(),
                        Need::Required,
                    )
                };
                return (Origin::Split(self.splits.len()), predicates.iter().map(child).collect());
            }
        };
        let own = self.suite.templates[template].clone();
        let children = match strategy {
            Strategy::EachChoice | Strategy::Pairs | Strategy::AllCombinations => {
                self.combine(&own.conditions, strategy, limit)
            }
            _ => {
                let (subject, call) = (self.subject, validity(own.kind));
                let negated = (own.kind != Kind::Valid).then(|| own.aims[0].1);
                let allows = &mut |more: &[Expr]| {
                    let conditions = [&own.conditions[..], more].concat();
                    (own.kind == Kind::Valid && !self.bodies.lying_in(&conditions).is_empty())
                        || !self.is_contradictory(&Goal {
                            operation: own.operation,
                            conditions,
                            call: call.clone(),
                        })
                };
                subject.split(
                    strategy,
                    &mut Parent { conditions: &own.conditions, negated, limit, allows },
                )
            }
        };
        // Where the parent rules a branch out, the branch is not dead.
        let is_root = own.parent.is_none();
        let demoted = |child: Child| Child {
            need: child.need.max(if is_root { Need::Required } else { Need::Expected }),
            ..child
        };
        (Origin::Strategy(strategy), children.into_iter().map(demoted).collect())
    }

    /// The first option that has a test, or else the one whose status is worth recording. Those of
    /// a child that will be split further need only be feasible.
    fn best_option(
        &mut self,
        parent: usize,
        origin: Origin,
        child: &Child,
        is_leaf: bool,
        is_full: bool,
    ) -> Option<Class> {
        let (kind, inherited) =
            (self.suite.templates[parent].kind, self.suite.templates[parent].conditions.clone());
        let mut fallback = None;
        for (position, option) in child.options.iter().enumerate() {
            let class = self.class(kind, self.joined(&inherited, option), child.span);
            let adds_nothing = class.conditions == inherited;
            if adds_nothing || (kind != Kind::Valid && self.follows_from(&inherited, option)) {
                return (origin.is_partition() && adds_nothing).then_some(class);
            }
            if is_full && (!is_leaf || self.bodies.lying_in(&class.conditions).is_empty()) {
                if !self.is_contradictory(&class.goal()) {
                    self.omit(format!(
                        "`{}` stops at the limit of {} classes",
                        origin.name(),
                        self.suite.options.max_classes
                    ));
                    return None;
                }
                continue;
            }
            let depth = match child.need {
                Need::Welcome => Depth::Glance,
                Need::Wanted => Depth::Shallow,
                _ if position + 1 < child.options.len() => Depth::Shallow,
                _ => Depth::Full,
            };
            let status = match is_leaf {
                true => self.examine(&class, depth).status(),
                false if self.is_contradictory(&class.goal()) => Status::Infeasible,
                false => Status::Tested,
            };
            match (status, child.need) {
                (Status::Tested, _) => return Some(class),
                (Status::Unknown, Need::Wanted) => {
                    self.undecided.push(origin);
                    return None;
                }
                (_, Need::Required) | (Status::Unknown | Status::Unreachable, Need::Expected) => {
                    fallback = Some(class)
                }
                (Status::Infeasible, Need::Expected)
                    if is_leaf && !self.reach.stays_contradictory(&class.goal()) =>
                {
                    fallback = Some(class)
                }
                _ => {}
            }
        }
        fallback
    }

    fn follows_from(&mut self, conditions: &[Expr], more: &[Expr]) -> bool {
        let opposite = Expr::and(more.iter().cloned(), self.operation.span).negated();
        self.is_contradictory(&self.goal(Validity::Invalid, [conditions, &[opposite]].concat()))
    }

    /// Both, without what follows from equations among `more`, as `x > 0` does from `x = 1`.
    pub(super) fn joined(&self, inherited: &[Expr], more: &[Expr]) -> Vec<Expr> {
        let equation = |condition: &Expr| match condition.kind() {
            ExprKind::Compare(Comparison::Equal, left, right)
                if matches!(right.kind(), ExprKind::Literal(_)) =>
            {
                Some((left.as_symbol()?, right.clone()))
            }
            _ => None,
        };
        let values: BTreeMap<SymbolId, Expr> =
            inherited.iter().chain(more).filter_map(equation).collect();
        let is_needed = |condition: &&Expr| {
            let is_open = |it: SymbolId| {
                !values.contains_key(&it) && self.model[it].role != hil_model::Role::Constant
            };
            equation(condition).is_some()
                || condition.free_symbols().into_iter().any(is_open)
                || self
                    .instance
                    .evaluator()
                    .holds(&condition.substitute(&|it| values.get(&it).cloned()))
                    != Ok(true)
        };
        inherited.iter().chain(more.iter().filter(is_needed)).cloned().collect()
    }

    pub(super) fn add_purpose(
        &mut self,
        root: usize,
        name: &str,
        purpose: &Expr,
    ) -> Result<(), Diagnostic> {
        let conditions =
            [self.validity.clone(), self.without_results(purpose)?.conjuncts()].concat();
        let class = self.class(Kind::Valid, conditions, purpose.span());
        let template = self.add_template(&class, Some(root), Origin::Purpose, name.to_owned());
        let index = self.make_class(template);
        if let Some(reason) = &self.suite.classes[index].reason {
            let warning =
                Diagnostic::warning(format!("the purpose {name:?} has no test: {reason}"));
            self.suite.warnings.push(warning.at(purpose.span()));
        }
        Ok(())
    }

    pub(super) fn over_inputs(&self, step: &Step) -> Result<Step, Diagnostic> {
        let splitter = match &step.splitter {
            Splitter::Predicates(all) => {
                Splitter::Predicates(all.iter().map(|it| self.without_results(it)).try_collect()?)
            }
            strategy => strategy.clone(),
        };
        Ok(Step {
            splitter,
            within: step.within.as_ref().map(|it| self.without_results(it)).transpose()?,
        })
    }

    /// Puts the value of each result in place of its name.
    fn without_results(&self, predicate: &Expr) -> Result<Expr, Diagnostic> {
        fn without_ifs(expr: &Expr) -> Expr {
            match expr.kind() {
                ExprKind::Compare(
                    comparison @ (Comparison::Equal | Comparison::NotEqual),
                    left,
                    right,
                ) if [left, right].iter().any(|it| matches!(it.kind(), ExprKind::If(..))) => {
                    differ(left, right).with_truth(*comparison == Comparison::NotEqual)
                }
                _ => expr.map_children(&mut without_ifs),
            }
        }
        let value = |&result: &SymbolId| {
            (result, self.subject.body.outcome.get(&result).cloned().flatten())
        };
        let known = read(&self.operation.results.iter().map(value).collect(), predicate)
            .ok_or_else(|| {
                Diagnostic::error(format!(
                    "a result of `{}` that this names is chosen, or is worked out by a loop",
                    self.operation.name
                ))
                .at(predicate.span())
                .help("state the predicate over the parameters and the variables")
            })?;
        Ok(Expr::new(without_ifs(&known).kind().clone(), predicate.span()))
    }
}

fn validity(kind: Kind) -> Validity {
    if kind == Kind::Valid { Validity::Valid } else { Validity::Invalid }
}
