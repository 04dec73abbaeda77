//! What time and the controller's own operations do in a state of the model.

use std::collections::BTreeSet;
use std::sync::Arc;

use hil_bind::{Answer, Interface, Own, Time};
use hil_model::{ActionKind, Effect, Evaluator, Model, Outcome, State, Type, Value};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::runner::belief::BREADTH;

/// The most states whose prospects are remembered.
const REMEMBERED: usize = 1 << 16;

/// What can happen in a state if no call is made.
#[derive(Default)]
pub struct Prospects {
    /// After the shortest time that the model knows. There are none if time cannot pass.
    pub ticks: Vec<State>,
    /// For each of the controller's own operations.
    pub own: Vec<Enabled>,
}

#[derive(Clone, PartialEq)]
pub enum Enabled {
    No,
    /// Its arguments are too many to try. It may happen, and is never due.
    Perhaps,
    /// With some of the arguments and outcomes that it can have.
    Yes(Vec<(Vec<Value>, Outcome)>),
}

impl Enabled {
    pub fn choices(&self) -> &[(Vec<Value>, Outcome)] {
        if let Enabled::Yes(choices) = self { choices } else { &[] }
    }
}

/// What outlasts a test.
pub struct Memory {
    prospects: FxHashMap<State, Arc<Prospects>>,
    /// For each variable, whether it is an integer whose value comes from time.
    is_clock: Vec<bool>,
}

impl Memory {
    pub fn new(time: &Time) -> Memory {
        Memory { prospects: FxHashMap::default(), is_clock: clocks(time) }
    }
}

/// The integers that time assigns, and those that are assigned from them, such as time stamps.
fn clocks(time: &Time) -> Vec<bool> {
    let model = &*time.instance.model;
    let ticked = time.tick.iter().flat_map(|tick| model.operations[tick.operation].body.writes());
    let mut clocks: BTreeSet<_> = ticked.filter(|&it| model[it].ty == Type::Int).collect();
    let mut known = 0;
    while clocks.len() > std::mem::replace(&mut known, clocks.len()) {
        for operation in &model.operations {
            operation.body.walk(&mut |action| {
                if let ActionKind::Assign(target, value) = &action.kind
                    && model[*target].ty == Type::Int
                    && !value.free_symbols().is_disjoint(&clocks)
                {
                    clocks.insert(*target);
                }
            });
        }
    }
    model.variables.iter().map(|variable| clocks.contains(variable)).collect()
}

pub struct Rules<'a> {
    pub time: &'a Time,
    pub interface: &'a Interface,
    pub model: &'a Model,
    pub can_refuse: bool,
    /// Why the model may allow more than has been found, since this was last cleared.
    pub doubt: Option<String>,
    evaluator: Evaluator<'a>,
    memory: &'a mut Memory,
}

impl<'a> Rules<'a> {
    pub fn new(
        time: &'a Time,
        interface: &'a Interface,
        can_refuse: bool,
        memory: &'a mut Memory,
    ) -> Self {
        let mut evaluator = time.instance.evaluator();
        evaluator.breadth = BREADTH;
        let model = &time.instance.model;
        Rules { time, interface, model, can_refuse, doubt: None, evaluator, memory }
    }

    /// How long the shortest call of the time operation stands for.
    pub fn tick_us(&self) -> u64 {
        self.time.tick.as_ref().map_or(0, |tick| tick.micros(&tick.arguments))
    }

    pub fn initial_states(&mut self) -> Vec<State> {
        let found = self.evaluator.clone().initial_states();
        if !found.as_ref().is_ok_and(|it| it.complete) {
            self.doubt = Some("the model has too many initial states to follow".to_owned());
        }
        found.map(|it| it.values).unwrap_or_default()
    }

    /// `None` if the model cannot say.
    pub fn effect(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Option<Effect> {
        let operation = &self.model.operations[operation];
        self.evaluator.load_state(state);
        let effect = self.evaluator.call(operation, arguments);
        match &effect {
            Ok(Effect::Allowed(outcomes)) if !outcomes.complete => {
                self.doubt = Some(format!("`{}` has too many outcomes to follow", operation.name));
            }
            Err(error) => self.doubt = Some(format!("in `{}`, {error}", operation.name)),
            Ok(_) => {}
        }
        effect.ok()
    }

    pub fn outcomes(
        &mut self,
        state: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Vec<Outcome> {
        match self.effect(state, operation, arguments) {
            Some(Effect::Allowed(outcomes)) => outcomes.values,
            _ => Vec::new(),
        }
    }

    pub fn prospects(&mut self, state: &State) -> Arc<Prospects> {
        if let Some(known) = self.memory.prospects.get(state) {
            return known.clone();
        }
        let (time, earlier_doubt) = (self.time, self.doubt.take());
        let ticked =
            time.tick.iter().flat_map(|it| self.outcomes(state, it.operation, &it.arguments));
        let ticks = ticked.map(|outcome| outcome.state).collect();
        let own = time.own.iter().map(|own| self.enabled(state, own)).collect();
        let prospects = Arc::new(Prospects { ticks, own });
        if self.memory.prospects.len() == REMEMBERED {
            self.memory.prospects.clear();
        }
        // A doubt must come up again in every test that it bears on.
        if self.doubt.is_none() {
            self.memory.prospects.insert(state.clone(), prospects.clone());
            self.doubt = earlier_doubt;
        }
        prospects
    }

    /// The states that the next tick may lead to.
    pub fn ticks(&mut self, state: &State) -> Vec<State> {
        let before = self.prospects(state);
        // A guard such as `timer = 100` holds time up, or its event would never be due.
        let passes_over = |rules: &mut Self, next: &State| {
            let after = rules.prospects(next);
            let mut own = itertools::izip!(&rules.time.own, &before.own, &after.own);
            own.any(|(own, was, is)| !own.is_optional && *was != Enabled::No && *is == Enabled::No)
                && rules.is_alike(state, next)
        };
        let moved = before.ticks.iter().filter(|&next| next != state);
        moved.filter(|next| !passes_over(self, next)).cloned().collect()
    }

    /// Whether time cannot pass until the controller has done something that is due at once.
    pub fn holds_time_up(&mut self, state: &State) -> bool {
        let prospects = self.prospects(state);
        let mut own = self.time.own.iter().zip(&prospects.own);
        !prospects.ticks.contains(state)
            && own.any(|(own, it)| !own.is_optional && !own.is_delayed() && *it != Enabled::No)
    }

    fn enabled(&mut self, state: &State, own: &Own) -> Enabled {
        let is_running = |&variable: &usize| state[variable] == Value::Bool(true);
        if !own.pending.is_empty() && !own.pending.iter().any(is_running) {
            return Enabled::No;
        }
        self.evaluator.load_state(state);
        let found = self.evaluator.solutions(&self.model.operations[own.operation].inputs);
        let is_complete = found.as_ref().is_ok_and(|it| it.complete);
        let mut choices = Vec::new();
        for arguments in found.into_iter().flat_map(|it| it.values) {
            let outcomes = self.outcomes(state, own.operation, &arguments);
            choices.extend(outcomes.into_iter().map(|outcome| (arguments.clone(), outcome)));
            // An event brings its own arguments.
            if own.is_reported && !choices.is_empty() {
                return Enabled::Yes(choices);
            }
        }
        if !is_complete && !own.is_reported {
            let name = &self.model.operations[own.operation].name;
            self.doubt = Some(format!("`{name}` has too many arguments to follow"));
        }
        match (choices.is_empty(), is_complete) {
            (false, _) => Enabled::Yes(choices),
            (true, true) => Enabled::No,
            (true, false) => Enabled::Perhaps,
        }
    }

    /// The delay with which a call starts the timer of `own`, if it does. `None` is the reset.
    pub fn delay_us(
        &mut self,
        own: &Own,
        before: &State,
        call: Option<(usize, &[Value])>,
    ) -> Option<u64> {
        let mut starts = own.starts.iter().filter(|it| it.operation == call.map(|it| it.0));
        let is_passed = |start: &&hil_model::Start| {
            let Some((operation, arguments)) = call else { return true };
            self.evaluator.load_state(before);
            self.evaluator.load(&self.model.operations[operation].parameters, arguments);
            self.evaluator.holds(&start.condition) == Ok(true)
        };
        starts.rfind(is_passed)?.delay_us
    }

    /// The indices of the variables that a call assigns, if only the value that they had.
    pub fn assigned(
        &mut self,
        before: &State,
        operation: usize,
        arguments: &[Value],
    ) -> Vec<usize> {
        let operation = &self.model.operations[operation];
        self.evaluator.load_state(before);
        self.evaluator.load(&operation.parameters, arguments);
        let assignments = self.evaluator.assignments(&operation.body);
        let is_assigned = |variable| assignments.iter().any(|(target, _)| target == variable);
        self.model.variables.iter().positions(is_assigned).collect()
    }

    pub fn view(&self, state: &State) -> Vec<Value> {
        self.interface.observable().iter().map(|&index| state[index].clone()).collect()
    }

    pub fn looks_same(&self, one: &State, other: &State) -> bool {
        self.interface.observable().iter().all(|&index| one[index] == other[index])
    }

    /// Whether the two differ in nothing but how far time has come.
    pub fn is_alike(&self, one: &State, other: &State) -> bool {
        one.differences(other).all(|it| self.memory.is_clock[it])
    }

    pub fn has_answer(&self, operation: usize, outcome: &Outcome, answer: &Answer) -> bool {
        matches!(answer, Answer::Results(results)
            if self.interface.results_agree(Some(operation), &outcome.results, results))
    }
}

/// By how much each variable differs that does. It is `None` for one that is no integer.
pub fn changes(before: &State, after: &State) -> Vec<(usize, Option<i128>)> {
    let distance = |from: &Value, to: &Value| match (from, to) {
        (Value::Int(from), Value::Int(to)) => to.to_i128()?.checked_sub(from.to_i128()?),
        _ => None,
    };
    before.differences(after).map(|it| (it, distance(&before[it], &after[it]))).collect()
}
