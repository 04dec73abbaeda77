//! Finds a class's test, or the reason why it has none.

use hil_model::{Expr, Role, Sizing, SymbolId, Type, Value};
use hil_search::Route;
use hil_search::reach::{Depth, Exclusion, Proof, Recheck, Search, UnstatedBound};
use hil_search::tuning::{MAX_PATH_CALLS, QUERY_WORK};
use hil_solver::{Budget, Goal, Validity};
use hil_suite::{Class, Kind, Status, Test};
use itertools::Itertools;

use super::Planner;
use crate::partition::logic::differ;
use crate::partition::shortest_of;
use crate::tuning::HALVING_QUERIES;

#[derive(Clone)]
pub(super) enum Standing {
    /// It is in the suite, at this index.
    Recorded(usize, Status),
    /// A test of another class lies in it.
    Served(usize),
    Found(Route),
    Infeasible,
    Unreachable(String),
    /// After a search of this depth.
    Unknown(Depth),
    /// Only a bound that the model does not state is known to rule it out.
    WithinBound(UnstatedBound),
}

impl Standing {
    pub fn status(&self) -> Status {
        match self {
            Standing::Recorded(_, status) => *status,
            Standing::Served(_) | Standing::Found(_) => Status::Tested,
            Standing::Infeasible => Status::Infeasible,
            Standing::Unreachable(_) => Status::Unreachable,
            Standing::Unknown(_) | Standing::WithinBound(_) => Status::Unknown,
        }
    }

    pub fn has_test(&self) -> bool {
        self.status() == Status::Tested
    }
}

impl Planner<'_, '_> {
    /// Its work falls with the questions about this operation that the solver has given up on.
    pub(super) fn is_contradictory(&mut self, goal: &Goal) -> bool {
        let share = QUERY_WORK / 10 * HALVING_QUERIES / (HALVING_QUERIES + self.unanswered);
        self.is_contradictory_within(goal, Budget(share))
    }

    fn is_contradictory_within(&mut self, goal: &Goal, mut budget: Budget) -> bool {
        let is_contradictory = goal.conditions.iter().any(|it| it.is_truth(false))
            || self.reach.is_contradictory(goal, &mut budget);
        self.unanswered += u64::from(!is_contradictory && budget.is_spent());
        is_contradictory
    }

    pub(super) fn examine(&mut self, class: &Class, depth: Depth) -> &Standing {
        let standing = match self.standings.remove(&class.id) {
            Some(
                known @ (Standing::Recorded(..)
                | Standing::Served(_)
                | Standing::Infeasible
                | Standing::Unreachable(_)),
            ) => known,
            known => match (self.bodies.lying_in(&class.conditions).first(), known) {
                (Some(&test), _) => Standing::Served(test),
                (None, Some(known @ (Standing::Found(_) | Standing::WithinBound(_)))) => known,
                (None, Some(Standing::Unknown(tried))) if tried >= depth => {
                    Standing::Unknown(tried)
                }
                _ => self.search(class, depth),
            },
        };
        self.standings.entry(class.id.clone()).or_insert(standing)
    }

    fn search(&mut self, class: &Class, depth: Depth) -> Standing {
        let goal = class.goal();
        if let Some(route) = self.reach.look_up(&goal).filter(|it| self.is_within_bounds(it)) {
            return Standing::Found(route);
        }
        // `clash` knows of operations that a faulty model enables only with its invariant broken.
        let is_contradictory = match depth {
            _ if class.conditions == self.validity => self.reach.clash(&goal).is_some(),
            Depth::Full => self.is_contradictory_within(&goal, Budget(QUERY_WORK / 10)),
            _ => self.is_contradictory(&goal),
        };
        if is_contradictory {
            return Standing::Infeasible;
        }
        match self.reach.find(&goal, depth) {
            Search::Found(route) if class.kind == Kind::Invalid => {
                Standing::Found(self.tempting(goal, route))
            }
            Search::Found(route) => Standing::Found(route),
            Search::Unknown => Standing::Unknown(depth),
            Search::Unreachable(proof) => self.unreachable(proof),
        }
    }

    /// The evaluator follows a condition past `MININT` and `MAXINT`, where the solver stops.
    fn is_within_bounds(&self, route: &Route) -> bool {
        let is_within = |(&parameter, argument): (&SymbolId, &Value)| match argument {
            Value::Int(number) => number
                .to_i128()
                .is_some_and(|it| self.instance.domain(parameter).range().contains(it)),
            _ => true,
        };
        route.outcome().is_none()
            || self.operation.parameters.iter().zip(&route.arguments).all(is_within)
    }

    fn unreachable(&self, proof: Proof) -> Standing {
        let unless_broken =
            if self.invariant.is_kept() { "" } else { " while the invariant holds" };
        Standing::Unreachable(match proof {
            Proof::AllStates(0) => "the model has no initial state".to_owned(),
            Proof::AllStates(count) => {
                format!(
                    "in none of the {count} reachable states of the variables that it depends on"
                )
            }
            Proof::AllSoundStates => {
                format!("in none of the states that are reached{unless_broken}")
            }
            Proof::Induction => format!("by induction, never reached{unless_broken}"),
        })
    }

    /// The standing that is recorded, in which no proof rests on an unstated bound.
    pub(super) fn rechecked(&mut self, class: &Class, depth: Depth) -> Standing {
        let standing = self.examine(class, depth).clone();
        let is_contradictory = matches!(standing, Standing::Infeasible);
        let rechecked = match standing {
            _ if self.rechecked.contains(&class.id) => return standing,
            Standing::Infeasible | Standing::Unreachable(_) => {
                match self.reach.recheck(&class.goal(), is_contradictory, Depth::Full) {
                    Recheck::Stands => standing,
                    Recheck::Weakened(proof) => self.unreachable(proof),
                    Recheck::Found(route) => Standing::Found(route),
                    Recheck::Fails(bound) => Standing::WithinBound(bound),
                }
            }
            // It may be about a set that has no bound, and so no bits.
            Standing::Unknown(Depth::Full) => match self.reach.rule_out(&class.goal()) {
                Some(Exclusion::Contradictory) => Standing::Infeasible,
                Some(Exclusion::Unreachable) => self.unreachable(Proof::Induction),
                None => standing,
            },
            _ => return standing,
        };
        self.rechecked.insert(class.id.clone());
        self.standings.insert(class.id.clone(), rechecked.clone());
        rechecked
    }

    /// Prefers an invalid call that would change something if it were carried out: a controller
    /// that wrongly carries out any other looks like one that refuses it.
    fn tempting(&mut self, mut goal: Goal, route: Route) -> Route {
        let change = |(&symbol, value): (_, &Option<Expr>)| {
            let old = Expr::symbol(symbol, self.operation.span);
            self.subject.is_input(symbol).then(|| Some(differ(value.as_ref()?, &old)))?
        };
        let changes = self.subject.body.outcome.iter().filter_map(change).collect_vec();
        let Some(first) = changes.first().cloned() else { return route };
        goal.conditions.extend(shortest_of(changes, &first).conjuncts());
        let mut own = super::Bodies::new(self.instance, self.operation);
        own.add(0, &route);
        if !own.lying_in(&goal.conditions).is_empty() || self.is_contradictory(&goal) {
            return route;
        }
        match self.reach.find(&goal, Depth::Glance) {
            Search::Found(better) => better,
            _ => route,
        }
    }

    /// Makes a template a class, whatever its status, and returns its index.
    pub(super) fn make_class(&mut self, template: usize) -> usize {
        let own = &self.suite.templates[template];
        let span = self
            .suite
            .lineage(template)
            .last()
            .filter(|_| own.kind != Kind::Valid)
            .unwrap_or(own)
            .aims[0]
            .1;
        let mut class = Class {
            id: own.id.clone(),
            operation: self.index,
            kind: own.kind,
            conditions: own.conditions.clone(),
            status: Status::Unknown,
            reason: None,
            span,
        };
        let (index, standing) = (self.suite.classes.len(), self.rechecked(&class, Depth::Full));
        class.status = standing.status();
        match standing {
            Standing::Recorded(index, _) => {
                self.suite.templates[template].class = Some(index);
                return index;
            }
            Standing::Served(test) => self.suite.tests[test].also.push(index),
            Standing::Found(route) => {
                self.bodies.add(self.suite.tests.len(), &route);
                self.suite.tests.push(Test::new(class.id.clone(), index, route));
            }
            Standing::Infeasible => class.reason = Some(self.why_infeasible(&class.goal())),
            Standing::Unreachable(reason) => class.reason = Some(reason),
            Standing::WithinBound(bound) => class.reason = Some(bound.reason(self.instance)),
            Standing::Unknown(_) => class.reason = Some(self.why_unknown(&class.goal())),
        }
        self.record(template, class)
    }

    pub(super) fn record(&mut self, template: usize, mut class: Class) -> usize {
        if let (Status::Infeasible | Status::Unreachable, Some(reason)) =
            (class.status, &mut class.reason)
        {
            *reason += &self.given_limits();
        }
        let index = self.suite.classes.len();
        self.standings.insert(class.id.clone(), Standing::Recorded(index, class.status));
        self.suite.templates[template].class = Some(index);
        self.suite.classes.push(class);
        index
    }

    /// What a proof takes from the settings, as the end of its reason.
    fn given_limits(&self) -> String {
        let (model, [has_min, has_max]) = (self.model, self.model.bounds.is_configured);
        let has_sizes = model.sets.iter().any(|set| set.sizing == Sizing::Configured);
        let keys = [
            ("`min_int`", has_min),
            ("`max_int`", has_max),
            ("`set_sizes`", has_sizes),
            ("`max_sizes`", self.instance.has_max_sizes()),
        ];
        match keys.iter().filter(|it| it.1).map(|it| it.0).join(", ") {
            none if none.is_empty() => none,
            given => format!("; given {given} in the settings"),
        }
    }

    fn why_unknown(&mut self, goal: &Goal) -> String {
        match self.reach.excess_calls(goal) {
            Some(calls) => format!(
                "counting up to it takes {calls} calls, and a test may have {MAX_PATH_CALLS}: \
                 test a build with a lower limit, and give the model that limit too"
            ),
            None => format!(
                "the search budget (effort {}) ran out before a path or a proof was found",
                self.suite.options.effort
            ),
        }
    }

    fn why_infeasible(&mut self, goal: &Goal) -> String {
        match self.reach.clash(goal) {
            Some(clash) if self.may_be_too_wide(goal, &clash) => {
                self.contradiction(&clash) + ", for the values that the interface can carry"
            }
            Some(clash) => self.contradiction(&clash),
            None => "it contradicts itself or the invariant".to_owned(),
        }
    }

    /// Whether the clash may be with the width of an integer on the wire.
    fn may_be_too_wide(&self, goal: &Goal, clash: &[Option<Expr>]) -> bool {
        let is_number = |it: SymbolId| self.model[it].ty == Type::Int;
        let is_wide = |it: SymbolId| match self.model[it].role {
            Role::Parameter if goal.call == Validity::Invalid && is_number(it) => true,
            Role::Parameter | Role::Variable | Role::Result => self.instance.may_overflow(it),
            _ => false,
        };
        match clash {
            [Some(only)] => only.free_symbols().into_iter().any(is_wide),
            _ => {
                let symbols = clash.iter().flatten().flat_map(Expr::free_symbols);
                let mut symbols = symbols.chain(self.operation.body.writes());
                clash.contains(&None) && symbols.any(|it| is_number(it) || is_wide(it))
            }
        }
    }

    /// `None` among the clauses stands for the validity of the call.
    pub(super) fn contradiction(&self, clash: &[Option<Expr>]) -> String {
        let text = |clause: &Option<Expr>| {
            clause.as_ref().map_or("a defined outcome".to_owned(), |it| {
                format!("`{}`", self.model.printer().expr(it))
            })
        };
        match clash {
            [] => "no state satisfies the invariant".to_owned(),
            [only] => format!("{} is impossible within the types and ranges", text(only)),
            _ => format!("these clash: {}", clash.iter().map(text).join(", ")),
        }
    }
}
