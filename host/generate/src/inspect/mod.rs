//! Questions about templates: whether they partition their parent, and what they expect.

mod oracle;

use hil_model::{Diagnostic, Expr, Instance, Type};
use hil_search::Route;
use hil_search::reach::{Depth, Reach};
use hil_search::tuning::QUERY_WORK;
use hil_solver::{Answer, Budget, Goal, Validity};
use hil_suite::{Class, Origin, Split, Suite};
use itertools::Itertools;

use crate::tuning::SMALL_ARGUMENT;

/// Whether a set of calls is empty.
pub enum Finding {
    /// It is proved that no reachable state has such a call.
    None,
    Witness(Box<Route>),
    Undecided,
}

pub struct SplitCheck {
    /// A call of the parent that lies in no child.
    pub gap: Finding,
    /// A call that lies in two children.
    pub overlap: Finding,
    /// Those two.
    pub overlapping: Vec<usize>,
}

pub struct Inspector<'a> {
    pub(crate) reach: Reach<'a>,
}

impl<'a> Inspector<'a> {
    pub fn new(instance: &'a Instance, effort: u32) -> Result<Self, Diagnostic> {
        Ok(Inspector { reach: Reach::from_initialisation(instance, effort)? })
    }

    pub fn check(&mut self, suite: &Suite, split: &Split) -> SplitCheck {
        let parent = &suite.templates[split.parent];
        let own = |child: usize| suite.own_conditions(&suite.templates[child]);
        let goal = |more: Vec<Expr>| Goal {
            operation: parent.operation,
            conditions: [parent.conditions.clone(), more].concat(),
            call: Validity::Valid,
        };
        let outside =
            split.children.iter().map(|&child| Expr::and(own(child), parent.aims[0].1).negated());
        let (gap, _) = self.find_any(&[goal(outside.collect())]);
        let pairs = split.children.iter().copied().tuple_combinations().collect_vec();
        let (overlap, pair) = self
            .find_any(&pairs.iter().map(|&(a, b)| goal([own(a), own(b)].concat())).collect_vec());
        SplitCheck {
            gap,
            overlap,
            overlapping: pair.map_or(Vec::new(), |it| vec![pairs[it].0, pairs[it].1]),
        }
    }

    /// Whether a class from elsewhere is shown to have a member that is reached, and only valid ones.
    pub fn admits(&mut self, suite: &Suite, class: &Class) -> bool {
        let root = suite
            .templates
            .iter()
            .find(|it| (it.operation, it.origin) == (class.operation, Origin::Root));
        let is_implied = |demand: &Expr| {
            let conditions = [&class.conditions[..], &[demand.negated()]].concat();
            class.conditions.contains(demand)
                || self.is_impossible(&Goal { conditions, call: Validity::Invalid, ..class.goal() })
        };
        root.is_some_and(|root| root.conditions.iter().all(is_implied))
            && self.reach.find(&class.goal(), Depth::Shallow).route().is_some()
    }

    /// A call that meets one of the goals, with the index of that goal.
    fn find_any(&mut self, goals: &[Goal]) -> (Finding, Option<usize>) {
        let small = goals.iter().map(|goal| self.with_small_arguments(goal)).collect_vec();
        let mut is_decided = true;
        for (index, goal) in small.iter().chain(goals).enumerate() {
            match self.reach.decide(goal, &mut Budget(QUERY_WORK / 10)) {
                Answer::Found(route) => {
                    return (Finding::Witness(route.into()), Some(index % goals.len()));
                }
                Answer::Impossible => {}
                Answer::OutOfBudget => is_decided &= index < goals.len(),
            }
        }
        (if is_decided { Finding::None } else { Finding::Undecided }, None)
    }

    fn is_impossible(&mut self, goal: &Goal) -> bool {
        self.reach.is_contradictory(goal, &mut Budget(QUERY_WORK / 10))
    }

    fn with_small_arguments(&self, goal: &Goal) -> Goal {
        let model = &self.reach.instance().model;
        let numbers = model.operations[goal.operation]
            .parameters
            .iter()
            .filter(|&&it| model[it].ty == Type::Int);
        let is_small = |&symbol: &hil_model::SymbolId| {
            let number = |it| Expr::int(it, model[symbol].span);
            let range = number(-SMALL_ARGUMENT)
                .binary(hil_model::BinaryOp::Interval, &number(SMALL_ARGUMENT));
            Expr::symbol(symbol, model[symbol].span).compare(hil_model::Comparison::Member, &range)
        };
        Goal {
            conditions: numbers.map(is_small).chain(goal.conditions.iter().cloned()).collect(),
            ..goal.clone()
        }
    }

    /// A warning for each of the engineer's own splits that is no partition.
    pub(crate) fn warnings(&mut self, suite: &Suite) -> Vec<Diagnostic> {
        let (model, mut warnings) = (&*self.reach.instance().model, Vec::new());
        for split in suite.splits().iter().filter(|it| matches!(it.origin, Origin::Split(_))) {
            let SplitCheck { gap, overlap, overlapping } = self.check(suite, split);
            let (operation, span) = (suite.templates[split.parent].operation, |it: usize| {
                suite.templates[it].aims[0].1
            });
            if let Finding::Witness(route) = gap {
                let message = format!(
                    "this split does not cover its template: {} lies in no part",
                    route.witness(model, operation)
                );
                warnings.push(Diagnostic::warning(message).at(span(split.children[0])));
            }
            if let Finding::Witness(route) = overlap {
                let warning = Diagnostic::warning(format!(
                    "the parts of this split overlap: {} lies in two",
                    route.witness(model, operation)
                ));
                warnings.push(
                    overlapping
                        .iter()
                        .fold(warning, |warning, &part| warning.label(span(part), "in this")),
                );
            }
        }
        warnings
    }
}
