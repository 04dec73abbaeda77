//! What a test does when the controller makes a choice that is allowed, but is not the planned one.

use std::collections::VecDeque;

use hil_model::{Effect, State, Stepper};
use hil_search::find_route;
use hil_suite::{Class, Kind};

use super::{Intent, Role, TestRun, plan};
use crate::runner::Verdict;
use crate::runner::belief::Tracker;
use crate::runner::judge::Finding;

/// How often a test looks for another path after the controller has left the planned one.
const MAX_DETOURS: usize = 8;
/// Starting again from a reset helps only where the controller chooses at random, so it counts more.
const RESTART_COST: usize = 3;

impl TestRun<'_> {
    pub(super) fn find_another_path(&mut self, tracker: &mut Tracker) {
        let (state, goal) = (self.belief.values[0].clone(), self.all_classes());
        if let Some(plan) = self.same_calls_from(tracker, state.clone(), &goal) {
            self.plan = plan;
            return;
        }
        // Another path would not have the steps that are the point of such a test.
        let may_go_round = self.test.essential == 0 && self.detours < MAX_DETOURS;
        let route =
            may_go_round.then(|| find_route(tracker.instance, &state, &goal.goal())).flatten();
        self.detours += if route.is_some() { 1 } else { RESTART_COST };
        match route {
            Some(mut route) => {
                if self.runner.suite.original_of(self.test).is_some() {
                    route.arguments.clone_from(&self.test.route.arguments);
                }
                self.plan = plan::along(&route, self.test, goal.operation).collect();
            }
            None if self.detours < MAX_DETOURS => {
                self.plan = plan::from_reset(self.test, goal.operation)
            }
            None => {
                let message =
                    "the controller's choices, all of them allowed, never led to this class";
                self.finding = Some(Finding::new(Verdict::Inconclusive, message));
            }
        }
    }

    /// The calls that lie in every class that the test stands for.
    fn all_classes(&self) -> Class {
        let classes = self.test.classes().map(|class| &self.runner.suite.classes[class]);
        let conditions = classes.flat_map(|class| class.conditions.clone()).collect();
        Class { conditions, ..self.class.clone() }
    }

    /// The rest of the plan as it would go from `state`, if its body still lies in `goal`.
    fn same_calls_from(
        &self,
        tracker: &mut Tracker,
        mut state: State,
        goal: &Class,
    ) -> Option<VecDeque<Intent>> {
        let mut plan = self.plan.clone();
        for Intent { stimulus, times, planned, role } in &mut plan {
            let (operation, arguments) = stimulus.as_ref()?;
            let operation = &tracker.instance.model.operations[*operation];
            if *times > 1 {
                let mut stepper = Stepper::thorough(tracker.instance);
                state = stepper.after_calls(&state, operation, arguments, *times - 1)?.state;
            }
            tracker.evaluator.load_state(&state);
            match (tracker.evaluator.call(operation, arguments).ok()?, *role) {
                (effect, Role::Body) => {
                    let is_as_meant =
                        matches!(effect, Effect::Allowed(_)) == (goal.kind == Kind::Valid);
                    let is_member =
                        is_as_meant && tracker.evaluator.holds(&goal.predicate()) == Ok(true);
                    return is_member.then_some(plan);
                }
                (Effect::Allowed(outcomes), _) => {
                    let wanted = planned.as_ref()?;
                    let states = outcomes.values.into_iter().map(|outcome| outcome.state);
                    state = states.min_by_key(|it| {
                        it.iter().zip(wanted.iter()).filter(|(a, b)| a != b).count()
                    })?;
                    *planned = Some(state.clone());
                }
                _ => return None,
            }
        }
        None
    }
}
