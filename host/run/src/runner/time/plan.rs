//! Follows a test's steps. A call is made, time is let pass, and the controller's own operations
//! are awaited. The monitor judges all that happens, so the plan decides only what is tried.

use hil_bind::{Answer, Observation, Origin};
use hil_model::{Effect, State, Value};
use hil_target::{Action, Divergence, End, Step};
use itertools::Itertools;

use super::pace::Wait;
use super::rules::{Enabled, Rules};
use super::watcher::{Halt, Watcher};

/// At the end of a test, so many events that are due are still awaited.
const LAST_EVENTS: usize = 8;

/// What the runner takes the controller to have done.
#[derive(Default)]
pub struct Plan {
    pub states: Vec<State>,
    /// The steps have left something to the controller since it was last where they meant.
    has_raced: bool,
    /// The last call was made in another state than it was meant for.
    has_missed: bool,
}

pub struct Executor<'a> {
    pub watcher: Watcher<'a>,
    pub plan: &'a mut Plan,
    pub is_armed: bool,
    pub clock_ms: u32,
    /// How much sooner than it must be a call is sent.
    pub lead_us: u64,
    pub may_try_again: bool,
}

impl Executor<'_> {
    /// Takes the first of `steps`, or all of them that stand for one wait, and adds those to
    /// `taken` but for the last. Returns what to report, if that one has no expectation.
    pub fn step(&mut self, steps: &[Step], taken: &mut usize) -> Result<Option<Observation>, Halt> {
        let (time, step) = (self.watcher.rules.time, &steps[0]);
        self.watcher.watch.clone_from(&step.watch);
        let Action::Call(operation, arguments) = &step.action else {
            self.watcher.act(&step.action, &[], self.clock_ms)?;
            let states = match &step.action {
                Action::Inject(state) => vec![state.clone()],
                _ => self.watcher.rules.initial_states(),
            };
            *self.plan = Plan { states, ..Plan::default() };
            let observed = |state: &State| (state.clone(), Answer::None);
            return Ok(self.report(step, self.plan.states.iter().map(observed).collect()));
        };
        if time.tick.as_ref().is_some_and(|tick| tick.operation == *operation) {
            return self.wait(steps, taken);
        }
        let choices = self.choices(*operation, arguments);
        match time.own.iter().position(|own| own.operation == *operation) {
            Some(own) => self.await_own(own, &choices)?,
            None => self.call(&step.action, *operation, arguments)?,
        }
        Ok(self.report(step, choices))
    }

    /// The states that a step may lead the plan to, with its answers.
    fn choices(&mut self, operation: usize, arguments: &[Value]) -> Vec<(State, Answer)> {
        let mut choices = Vec::new();
        for state in &self.plan.states {
            let outcomes = self.watcher.rules.outcomes(state, operation, arguments);
            choices.extend(outcomes.is_empty().then(|| (state.clone(), Answer::Refused)));
            let results = &self.watcher.rules.model.operations[operation].results;
            choices.extend(outcomes.into_iter().map(|outcome| {
                let any = |&result| self.watcher.rules.time.instance.domain(result).simplest();
                let all = outcome.results.into_iter().zip(results);
                let all = all.map(|(value, result)| value.unwrap_or_else(|| any(result)));
                (outcome.state, Answer::Results(all.collect()))
            }));
        }
        choices
    }

    /// Moves the plan on. Where the step has no expectation, picks what the controller has chosen.
    fn report(&mut self, step: &Step, mut choices: Vec<(State, Answer)>) -> Option<Observation> {
        let (rules, heard) = (&self.watcher.rules, self.watcher.observed.answer.as_ref());
        let fit = |(state, answer): &&(State, Answer)| (self.is_in(state), Some(answer) == heard);
        let chosen = choices.iter().rev().max_by_key(fit).filter(|_| step.expect.is_none());
        let report = chosen.map(|(state, answer)| Observation {
            state: rules.view(state),
            answer: answer.clone(),
        });
        if let Some(report) = &report {
            choices.retain(|(state, answer)| {
                *answer == report.answer && rules.view(state) == report.state
            });
        }
        self.plan.states = choices.into_iter().map(|it| it.0).unique().collect();
        // Glue that cannot refuse has answered as if it had taken the call.
        let is_call = |it| rules.interface.origin(it) == Origin::Call;
        match (report, heard.filter(|_| step.action.operation().is_some_and(is_call))) {
            (Some(it), Some(heard)) if it.answer == Answer::Refused => {
                Some(Observation { answer: heard.clone(), ..it })
            }
            (report, _) => report,
        }
    }

    /// Whether the controller may be in `state`, but for how far its timers have come.
    fn is_in(&self, state: &State) -> bool {
        let positions = &self.watcher.observed.monitor.positions;
        positions.iter().any(|position| self.watcher.rules.is_alike(&position.state, state))
    }

    fn is_on_plan(&self) -> bool {
        self.plan.states.iter().any(|state| self.is_in(state))
    }

    /// Whether the plan is where the controller may act by itself, other than in `awaited`.
    fn is_racing(&mut self, awaited: Option<usize>) -> bool {
        self.plan.states.iter().any(|state| {
            let prospects = self.watcher.rules.prospects(state);
            prospects.own.iter().positions(|it| *it != Enabled::No).any(|own| Some(own) != awaited)
        })
    }

    fn diverged(&self, how: Divergence, is_racing: bool) -> Halt {
        // In real time, a host that was held up may be all that went wrong.
        match self.watcher.observed.is_real_time || !(is_racing || self.plan.has_raced) {
            true => Halt::Missed(how),
            false => Halt::Ended(End::Diverged(how)),
        }
    }

    fn call(&mut self, action: &Action, operation: usize, arguments: &[Value]) -> Result<(), Halt> {
        let (is_racing, is_on_plan) = (self.is_racing(None), self.is_on_plan());
        let Watcher { rules, observed, .. } = &mut self.watcher;
        let mut effect = |state: &State| rules.effect(state, operation, arguments);
        let is_meant_valid =
            self.plan.states.iter().all(|it| matches!(effect(it), Some(Effect::Allowed(_))));
        let effects = observed.monitor.positions.iter().map(|it| effect(&it.state)).collect_vec();
        let is_judged = |effect: &Option<Effect>| match effect {
            Some(Effect::Allowed(_)) => true,
            Some(Effect::Refused(_)) => self.is_armed,
            _ => !is_meant_valid,
        };
        // An unarmed target must be where the call is valid. Any other need only possibly be.
        let may_call = if self.is_armed {
            effects.iter().any(is_judged)
        } else {
            effects.iter().all(is_judged)
        };
        let is_worth_a_try = self.may_try_again && !is_racing && !self.plan.has_raced;
        let is_as_invalid = !effects.iter().any(|it| matches!(it, Some(Effect::Allowed(_))));
        // Off the plan a call is still judged, by where the controller is.
        if !may_call || !(is_on_plan || (!is_worth_a_try && (is_meant_valid || is_as_invalid))) {
            let call = rules.model.printer().call(operation, arguments);
            let account =
                format!("the controller had gone on by itself before `{call}` could be made");
            // A call that has missed the limit that it was meant to come before has lost a race too.
            let is_race = is_racing || !self.plan.has_raced;
            let how = if is_race { Divergence::Race } else { Divergence::Overtaken };
            return Err(self.diverged(how(account), is_racing));
        }
        if is_on_plan && !is_racing {
            observed.events.clear();
        }
        (self.plan.has_raced, self.plan.has_missed) = (is_racing || !is_on_plan, !is_on_plan);
        self.watcher.act(action, &self.plan.states, self.clock_ms)
    }

    fn wait(&mut self, steps: &[Step], taken: &mut usize) -> Result<Option<Observation>, Halt> {
        let tick = self.watcher.rules.time.tick.as_ref().expect("the step is one of time");
        let (mut length_us, mut count) = (0_u64, 0);
        let choices = loop {
            let (step, next) = (&steps[count], steps.get(count + 1));
            let Action::Call(_, arguments) = &step.action else {
                unreachable!("it is one of time")
            };
            let choices = self.choices(tick.operation, arguments);
            if choices.iter().any(|(_, answer)| *answer != Answer::Refused) {
                self.plan.has_raced |= self.is_racing(None);
                length_us = length_us.saturating_add(tick.micros(arguments));
            }
            if step.expect.is_none()
                || next.is_none_or(|it| it.action.operation() != Some(tick.operation))
            {
                break choices;
            }
            self.report(step, choices);
            count += 1;
        };
        *taken += count;
        let longest_us = self.watcher.longest_us();
        let Watcher { rules, observed, .. } = &mut self.watcher;
        let next = steps.get(count + 1).and_then(|step| match &step.action {
            Action::Call(operation, arguments) => Some((*operation, &arguments[..])),
            _ => None,
        });
        // The event that this time was to lead up to has come already.
        let is_past = next.is_some_and(|(operation, _)| observed.events.contains(&operation));
        let call = next.filter(|it| rules.interface.origin(it.0) == Origin::Call);
        let lead_us =
            call.map_or(0, |it| self.lead_us + u64::from(rules.timing(Some(it.0)).deadline_us));
        let position = observed.monitor.positions.iter().min_by_key(|it| it.calls.len());
        if let Some((position, (planned, _))) = position.zip(choices.first()).filter(|_| !is_past) {
            let wait =
                Wait { from_us: observed.now_us, length_us, planned, call, lead_us, longest_us };
            let end_us = wait.end_us(rules, position);
            if end_us > observed.now_us {
                self.watcher.wait(end_us, false)?;
            }
            self.make_up_for_stalls(planned)?;
        }
        Ok(self.report(&steps[count], choices))
    }

    /// A stall puts a limit off. The wait must still go beyond it, or a timeout that never fires
    /// would pass.
    fn make_up_for_stalls(&mut self, planned: &State) -> Result<(), Halt> {
        let is_planned = |rules: &mut Rules, state: &State| {
            let [one, other] = [state, planned].map(|it| rules.prospects(it));
            let mut own = one.own.iter().zip(&other.own);
            rules.is_alike(state, planned)
                && own.all(|(a, b)| (*a == Enabled::No) == (*b == Enabled::No))
        };
        let (ended_us, is_real_time) =
            (self.watcher.observed.now_us, self.watcher.observed.is_real_time);
        while let Watcher { rules, observed, .. } = &mut self.watcher
            && is_real_time
            && let Some(end_us) = observed.monitor.catches_up_us(rules, ended_us, is_planned)
            && observed.monitor.since_us <= end_us
        {
            self.watcher.wait(end_us + 1, true)?;
        }
        Ok(())
    }

    fn await_own(&mut self, index: usize, choices: &[(State, Answer)]) -> Result<(), Halt> {
        let own = &self.watcher.rules.time.own[index];
        let is_enabled =
            |state: &State| self.watcher.rules.prospects(state).own[index] != Enabled::No;
        if !self.plan.states.iter().any(is_enabled)
            || choices.iter().all(|it| it.1 == Answer::Refused)
        {
            // It must not come, and is given the time in which it would have.
            let quiet_us = own.deadline_us - own.earliest_us + self.watcher.rules.time.tolerance_us;
            return self.watcher.wait(self.watcher.observed.now_us + quiet_us, false);
        }
        let is_racing = self.is_racing(Some(index));
        let has_come = self.watch_for(index)?;
        let is_on_plan = choices.iter().any(|(state, _)| self.is_in(state));
        if has_come || (is_on_plan && !own.is_optional) {
            // With further events, it has only gone ahead. With none, it has chosen other data.
            let is_ahead = !self.watcher.observed.events.is_empty();
            self.plan.has_raced |= is_racing || !(is_on_plan || is_ahead);
            return Ok(());
        }
        let name = &self.watcher.rules.model.operations[own.operation].name;
        let account =
            format!("the controller's choices, all of them allowed, did not lead to this `{name}`");
        let is_racing = is_racing || own.is_optional;
        let how = if is_racing { Divergence::Race } else { Divergence::Overtaken };
        Err(self.diverged(how(account), is_racing))
    }

    /// Waits until the own operation with this index has happened, or cannot. Returns whether it has.
    fn watch_for(&mut self, index: usize) -> Result<bool, Halt> {
        let time = self.watcher.rules.time;
        let own = &time.own[index];
        let first = self.watcher.observed.monitor.clock(index);
        loop {
            let Watcher { observed, .. } = &mut self.watcher;
            if let Some(at) = observed.events.iter().position(|&it| it == own.operation) {
                observed.events.remove(at);
                return Ok(true);
            }
            let clock = observed.monitor.clock(index);
            let is_over =
                clock.is_none_or(|it| Some(it.earliest_us) != first.map(|it| it.earliest_us));
            if is_over && !own.is_reported {
                return Ok(first.is_some());
            }
            let from = if own.is_reported { clock } else { first };
            let Some(from) = from else { return Ok(false) };
            let slack_us = own.deadline_us - own.earliest_us + time.tolerance_us;
            let end_us = observed.monitor.stalls.end_us(from.latest_us + own.earliest_us, slack_us);
            if observed.monitor.since_us > end_us {
                return Ok(!own.is_reported && !own.is_optional);
            }
            self.watcher.wait(end_us + 1, true)?;
        }
    }

    /// Lets a part of a running delay pass before a call, to show whether the call starts it again.
    pub fn pause_before(&mut self, next: &Step) -> Result<(), Halt> {
        let Watcher { rules, observed, .. } = &mut self.watcher;
        let is_call = |operation| rules.interface.origin(operation) == Origin::Call;
        if rules.time.tick.is_some() || !next.action.operation().is_some_and(is_call) {
            return Ok(());
        }
        let delays = observed.monitor.delays(rules).into_iter();
        let pauses =
            delays.map(|delay| (delay.start.midpoint(delay.end), (delay.end - delay.start) / 4));
        let pauses = pauses.map(|(half_us, part_us)| half_us.min(observed.now_us + part_us));
        match pauses.min().filter(|&end_us| end_us > observed.now_us) {
            Some(end_us) => self.watcher.wait(end_us, false),
            None => Ok(()),
        }
    }

    /// Waits for what the last step has made due.
    pub fn await_due(&mut self) -> Result<(), Halt> {
        for _ in 0..LAST_EVENTS {
            let Watcher { rules, observed, .. } = &mut self.watcher;
            let Some(end_us) = observed.monitor.due_by_us(rules) else { break };
            self.watcher.wait(end_us + 1, true)?;
        }
        Ok(())
    }

    /// Watches for what must not follow a test: an event that comes twice, or a stale timer.
    /// A test that has missed its state then ends as a lost race, so that it covers no class.
    pub fn finish(&mut self) -> Result<(), Halt> {
        let Watcher { rules, observed, .. } = &self.watcher;
        let quiet_us = observed.now_us + 2 * (rules.time.tolerance_us + rules.time.settling_us);
        let end_us = quiet_us.max(observed.delays_end_us + 1);
        self.watcher.wait(end_us.min(self.watcher.longest_us()), false)?;
        if self.plan.has_missed {
            let account = "the controller had gone on by itself before the last call";
            return Err(Halt::Ended(End::Diverged(Divergence::Race(account.to_owned()))));
        }
        Ok(())
    }
}
