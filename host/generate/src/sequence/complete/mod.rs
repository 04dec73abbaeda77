//! A complete suite by the HSI method (Luo, Petrenko and von Bochmann).
//!
//! It goes to each state, makes every sequence of up to `1 + extra_states` calls there, and follows
//! each with the identifiers of the state that it should have reached. A deterministic controller
//! that passes, and has no more than `extra_states` more states than the model, conforms to it.

mod identifiers;
mod mealy;

use hil_model::{SHORTEST_RUN, TraceStep};
use hil_suite::{Guarantee, Status, Strategy};
use itertools::Itertools;

use self::identifiers::Identifiers;
use self::mealy::{Edge, Mealy, Obstacle, Word};
use super::Sequencer;
use super::calls::Calls;
use super::experiment::Experiment;
use super::trace::Trace;
use crate::tuning::{COMPLETE, COMPLETE_AND_OBSERVABLE, COMPLETE_WITH_EXTRA_STATES};

/// What a complete suite is known to cover.
pub struct Covered {
    /// Every reachable state, with a path to it. Empty unless every call was tried in each.
    pub states: Vec<Trace>,
    pub guarantee: Guarantee,
}

impl Sequencer<'_, '_> {
    pub(super) fn add_complete_suite(&mut self, calls: &mut Calls) -> Covered {
        let mut states = Vec::new();
        let guarantee = self.try_complete_suite(calls, &mut states);
        Covered { states, guarantee: guarantee.unwrap_or_else(|reason| Guarantee::none(&reason)) }
    }

    /// Whether the machine's calls take every path that may be reached.
    fn is_represented_by(&mut self, machine: &Mealy) -> bool {
        self.suite.count(Status::Unknown) == 0
            && self.transitions.iter().all(|transition| {
                let own =
                    machine.inputs.iter().enumerate().filter(|it| it.1.0 == transition.operation);
                own.cartesian_product(machine.states.iter().enumerate()).any(
                    |((input, call), (index, state))| {
                        machine.next(index, input).is_some()
                            && transition.is_taken(&mut self.stepper, state, &call.1)
                    },
                )
            })
    }

    /// The error says why there is no guarantee.
    fn try_complete_suite(
        &mut self,
        calls: &mut Calls,
        states: &mut Vec<Trace>,
    ) -> Result<Guarantee, String> {
        let (options, model) = (self.suite.options.clone(), &self.instance.model);
        if options.extra_states.is_none() && !options.has(Strategy::Complete) {
            return Err("the strategy `complete` is not used".to_owned());
        }
        if options.guidance.is_timed {
            return Err(
                "the controller keeps time or acts by itself, within a tolerance".to_owned()
            );
        }
        let starts = self.stepper.evaluator.initial_states().ok().filter(|it| it.complete);
        let Some(Ok([start])) = starts.map(|it| <[_; 1]>::try_from(it.values)) else {
            return Err("the model does not have exactly one initial state".to_owned());
        };
        let (wanted, hidden) = (options.extra_states(), &options.guidance.hidden);
        let limits = match (options.extra_states.is_some() || wanted > 0, hidden.is_empty()) {
            (true, _) => COMPLETE_WITH_EXTRA_STATES,
            (false, false) => COMPLETE,
            (false, true) => COMPLETE_AND_OBSERVABLE,
        };
        let [max_states, max_edges, max_steps, max_calls] =
            limits.map(|it| it * options.effort as usize);
        let machine = Mealy::of(calls, &start, hidden, (max_states, max_edges));
        let machine = machine.map_err(|obstacle| match obstacle {
            Obstacle::Size => {
                format!("the model has more than {max_states} states or {max_edges} transitions")
            }
            Obstacle::Choice(operation) => {
                format!("`{}` leaves the controller a choice", model.operations[operation].name)
            }
        })?;
        let cover = machine.state_cover();
        let operations = 0..model.operations.len();
        let is_whole = (machine.states.iter().cartesian_product(operations))
            .all(|(state, operation)| calls.responses(state, operation).is_whole);
        states.extend(cover.iter().filter(|_| is_whole).map(|word| machine.trace(word)));
        if !is_whole && !self.is_represented_by(&machine) {
            return Err(
                "no few calls were found that stand for all classes of arguments".to_owned()
            );
        }
        let identifiers = Identifiers::of(&machine, &cover)
            .ok_or("some states differ only where the model promises nothing")?;
        let too_long = format!("would have more than {max_steps} steps or {max_calls} calls");
        // Far more than this many extra states are out of reach with any number of inputs.
        let tried = (0..=wanted.min(usize::BITS as usize)).map_while(|extra| {
            Some((
                extra,
                machine.experiments(calls, &cover, &identifiers, extra, (max_steps, max_calls))?,
            ))
        });
        let (extra, experiments) =
            tried.last().ok_or_else(|| format!("a complete suite {too_long}"))?;
        if extra < wanted {
            self.suite.omissions.push(format!(
                "the guarantee: extra states beyond {extra}, as the suite {too_long}; `effort` raises that limit"
            ));
        }
        for experiment in experiments {
            self.add_experiment(experiment);
        }
        let has_all_calls = calls.parameters.iter().all(|it| it.is_all_narrow);
        let refuses = machine.edges.iter().flatten().any(|edge| matches!(edge, Edge::Refused));
        let inputs = (!has_all_calls).then_some(machine.inputs.len());
        let guarantee = Guarantee::complete(identifiers.distinct_states(), extra, inputs, refuses);
        Ok(match machine.lacks_calls {
            true => guarantee.and("it leaves out each call that would break the invariant, or needs more room than `max_sizes` or the interface gives"),
            false => guarantee,
        })
    }
}

impl Mealy {
    /// `None` if they would be too long.
    fn experiments(
        &self,
        calls: &mut Calls,
        cover: &[Word],
        identifiers: &Identifiers,
        extra: usize,
        (max_steps, mut calls_left): (usize, usize),
    ) -> Option<Vec<Experiment>> {
        // Each with the length of the part before the identifier.
        let mut words: Vec<(Word, usize)> = Vec::new();
        let mut layer = cover.iter().cloned().zip(0..).collect_vec();
        for depth in 0..=extra + 1 {
            let mut next = Vec::new();
            for (word, state) in layer {
                let mut ends = vec![(word.clone(), state)];
                for (input, edge) in self.edges[state].iter().enumerate().filter(|_| depth <= extra)
                {
                    let longer = [&word[..], &[input]].concat();
                    match edge {
                        Edge::Step(_, after) => next.push((longer, *after)),
                        Edge::Refused => ends.push((longer, state)),
                        Edge::Open => {}
                    }
                }
                for (start, state) in ends {
                    let tails = identifiers.words(state).iter().map(Vec::as_slice).chain([&[][..]]);
                    for word in tails.map(|tail| [&start[..], tail].concat()) {
                        calls_left = calls_left.checked_sub(word.len())?;
                        words.push((word, start.len()));
                    }
                }
                if next.len() > max_steps {
                    return None;
                }
            }
            layer = next;
        }
        words.sort_unstable();
        let following = words.iter().skip(1).map(Some).chain([None]);
        let leaves = words.iter().zip(following).filter(|((word, _), next)| {
            !word.is_empty() && next.is_none_or(|next| !next.0.starts_with(word))
        });
        let mut steps = 0;
        let experiments = leaves.map(|((word, before), _)| {
            let experiment = self.experiment(calls, word, before.saturating_sub(1));
            steps += experiment.steps();
            (steps <= max_steps).then_some(experiment)
        });
        experiments.collect()
    }

    /// A test has one invalid call at most, and that is its body.
    fn experiment(&self, calls: &mut Calls, word: &[usize], body: usize) -> Experiment {
        let aim = "part of the complete suite".to_owned();
        let (valid, state) = self.steps(0, word);
        let Some(&refused) = word.get(TraceStep::count(&valid)) else {
            let (mut steps, state) = self.steps(0, &word[..body]);
            let at = steps.len();
            steps.extend(self.steps(state, &word[body..]).0);
            let trace = Trace { start: self.states[0].clone(), steps };
            return Experiment::valid(&mut calls.stepper, trace, at, aim);
        };
        let (identification, _) = self.steps(state, &word[TraceStep::count(&valid) + 1..]);
        let trace = Trace { start: self.states[0].clone(), steps: valid };
        Experiment {
            identification,
            ..Experiment::refused(trace, self.inputs[refused].clone(), aim)
        }
    }

    fn trace(&self, word: &[usize]) -> Trace {
        Trace { start: self.states[0].clone(), steps: self.steps(0, word).0 }
    }

    /// Up to the first call that is refused, with the state there. A long run of calls that all
    /// show the same is one step.
    fn steps(&self, mut state: usize, word: &[usize]) -> (Vec<TraceStep>, usize) {
        let taken = word.iter().map_while(|&input| {
            let Edge::Step(outcome, next) = &self.edges[state][input] else { return None };
            state = *next;
            Some((input, self.looks[*next], outcome))
        });
        let (taken, mut steps) = (taken.collect_vec(), Vec::new());
        for run in taken.chunk_by(|a, b| (a.0, a.1, &a.2.results) == (b.0, b.1, &b.2.results)) {
            let times = if run.len() < SHORTEST_RUN { 1 } else { run.len() };
            steps.extend(run[times - 1..].iter().map(|&(input, _, outcome)| {
                let (operation, arguments) = self.inputs[input].clone();
                TraceStep { operation, arguments, outcome: outcome.clone(), times }
            }));
        }
        (steps, state)
    }
}
