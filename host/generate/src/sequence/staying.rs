//! Tests each transition while the variables that it leaves alone hold other values.
//! A controller that wrongly clears one of them passes every test in which it is clear already.

use std::cmp::Reverse;

use fixedbitset::{Block, FixedBitSet};
use hil_model::State;
use hil_search::Route;
use hil_suite::Strategy;
use itertools::Itertools;

use super::Sequencer;
use super::trace::Trace;
use crate::tuning::{MAX_STAYING_STEPS, MAX_STAYING_TESTS, STAYING_CANDIDATES};

fn differences(left: &State, right: &State) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(left.len());
    set.extend(left.differences(right));
    set
}

impl Sequencer<'_, '_> {
    pub(super) fn add_staying(&mut self) {
        let Some(start) = self.traces.first().map(|it| it.start.clone()) else { return };
        let short = self
            .traces
            .iter()
            .take_while(|it| hil_model::TraceStep::count(&it.steps) <= MAX_STAYING_STEPS);
        // In a wide state, most words of such a set are empty.
        let words = |set: FixedBitSet| {
            set.as_slice().iter().copied().enumerate().filter(|(_, word)| *word != 0).collect_vec()
        };
        let moved = short.map(|it| words(differences(&start, it.state()))).collect_vec();
        for index in self.transitions_for(Strategy::Effects) {
            let routes = self.transitions[index]
                .tests
                .iter()
                .map(|&it| &self.suite.tests[it].route)
                .collect_vec();
            let Some(own) = routes
                .iter()
                .copied()
                .min_by_key(|it| it.preamble_calls())
                .filter(|it| it.preamble_calls() <= MAX_STAYING_STEPS)
                .cloned()
            else {
                continue;
            };
            // The variables that every test so far has found at one value, and left there.
            let mut untried = FixedBitSet::with_capacity(start.len());
            untried.insert_range(..);
            for route in &routes {
                untried.difference_with(&differences(own.last_state(), route.last_state()));
                route.outcome().into_iter().for_each(|it| {
                    untried.difference_with(&differences(route.last_state(), &it.state))
                });
            }
            let own_moved = differences(&start, own.last_state());
            for _ in 0..MAX_STAYING_TESTS {
                let (at_start, untried_words) =
                    (own_moved.intersection_count(&untried), untried.as_slice());
                let promise = |words: &Vec<(usize, Block)>| {
                    words.iter().fold(at_start, |count, &(at, word)| {
                        let (word, own) = (word & untried_words[at], own_moved.as_slice()[at]);
                        count + (word & !own).count_ones() as usize
                            - (word & own).count_ones() as usize
                    })
                };
                let ranked =
                    moved.iter().map(promise).enumerate().filter(|it: &(_, usize)| it.1 > 0);
                let best = ranked.k_smallest_by_key(STAYING_CANDIDATES, |&(trace, promise)| {
                    (Reverse(promise), trace)
                });
                let gain =
                    |route: &Route| &differences(own.last_state(), route.last_state()) & &untried;
                let mut tried: Vec<(FixedBitSet, Route)> = Vec::new();
                for (trace, promise) in best {
                    // The most promising come first, and seldom give more than they promise.
                    if tried.iter().any(|it| it.0.count_ones(..) >= promise) {
                        break;
                    }
                    let route = self.take_transition_after(trace, index, &own);
                    tried.extend(route.map(|it| (gain(&it), it)).filter(|it| !it.0.is_clear()));
                }
                let best = tried.into_iter().min_by_key(|it| Reverse(it.0.count_ones(..)));
                let Some((gained, route)) = best else { break };
                let model = &self.instance.model;
                let names = gained
                    .ones()
                    .map(|it| format!("`{}`", model[model.variables[it]].name))
                    .join(", ");
                untried.difference_with(&gained);
                self.add(
                    self.transitions[index].class,
                    route,
                    0,
                    format!("what must stay does so at another value: {names}"),
                );
            }
        }
    }

    /// Takes a transition at the end of a trace, after as much of `own`'s preamble as is needed.
    fn take_transition_after(
        &mut self,
        trace: usize,
        transition: usize,
        own: &Route,
    ) -> Option<Route> {
        let (mut trace, mut rest): (Trace, _) = (self.traces[trace].clone(), own.preamble.iter());
        loop {
            if let Some(body) =
                self.transitions[transition].member(&mut self.stepper, trace.state())
            {
                return Some(trace.then(body));
            }
            let step = rest.find_map(|it| {
                self.stepper
                    .repeat(trace.state(), it.operation, &it.arguments, it.times)
                    .filter(|it| it.outcome.state != *trace.state())
            })?;
            trace.steps.push(step);
        }
    }
}
