//! The standard's algorithm, run on expressions over the state before an event.
//!
//! Each piece of it runs under a guard, which is the condition on that state under which it
//! happens. A run either merges all cases, so that each value is a chain of `IF`s whose size is
//! polynomial in the chart's, or follows one case, in which every guard is plainly true or false.

mod content;
mod emitter;
mod entry;
mod guards;
mod microstep;
mod selection;

use std::collections::{BTreeMap, VecDeque};

use hil_model::{Expr, Span, SymbolId, Value};
use hil_solver::Lit;

pub use self::emitter::Emitter;
use crate::chart::{Chart, ROOT, StateId};
use crate::layout::Layout;
use crate::terms::{any, is_true};

/// One event may cause this many microsteps, and one more for each transition of the chart.
pub const MAX_MICROSTEPS: usize = 256;

/// Events in order, each there only if its guard holds.
type Queue = VecDeque<(Expr, String)>;

/// A transition and when it is taken.
type Taken = (usize, Expr);

pub struct Run<'r, 'a> {
    layout: &'a Layout<'a>,
    chart: &'a Chart,
    emitter: &'r mut Emitter<'a>,
    pub effects: Effects,
    /// Set when one case is followed.
    pub case: Option<Case>,
    /// `_event.name`, and whether that event is the one from outside.
    event: Option<(String, bool)>,
    internal: Queue,
    external: Queue,
    /// Whether a state is active, for those that the running microstep has exited or entered.
    in_flux: BTreeMap<StateId, Expr>,
    microsteps_left: usize,
    is_start: bool,
}

/// The result of a run.
#[derive(Default)]
pub struct Effects {
    /// The new value of each variable and result that may be written.
    pub values: BTreeMap<SymbolId, Expr>,
    pub outputs: Queue,
    /// The transitions that are taken and the states that they enter, in order.
    pub passed: Vec<(Passed, Expr)>,
    /// The delayed sends that are made, by their indices, in order.
    pub started: Vec<(usize, Expr)>,
    /// When the chart is still moving after the last microstep allowed, and by which transition.
    pub overrun: Vec<Taken>,
}

#[derive(Clone, Copy)]
pub enum Passed {
    State(StateId),
    Transition(usize),
}

/// One path through the conditions that the state before the event leaves open.
#[derive(Default)]
pub struct Case {
    /// The answers to the first conditions. All later ones are taken to hold.
    pub answers: Vec<bool>,
    pub conditions: Vec<Expr>,
    assumed: Vec<Lit>,
    /// Whether a value has grown too long to be written out.
    pub is_unwieldy: bool,
}

impl Case {
    pub fn new(answers: Vec<bool>) -> Case {
        Case { answers, ..Case::default() }
    }
}

impl<'r, 'a> Run<'r, 'a> {
    pub fn new(emitter: &'r mut Emitter<'a>, case: Option<Case>) -> Self {
        let layout = emitter.layout;
        Run {
            layout,
            chart: layout.chart,
            emitter,
            effects: Effects::default(),
            case,
            event: None,
            internal: Queue::new(),
            external: Queue::new(),
            in_flux: BTreeMap::new(),
            microsteps_left: MAX_MICROSTEPS + layout.chart.transitions.len(),
            is_start: false,
        }
    }

    /// Gives every variable and constant its first value, and enters the initial states.
    pub fn start(&mut self) {
        let (layout, span) = (self.layout, self.chart.states[ROOT].span);
        let (always, no) = (Expr::truth(true, span), Expr::literal(Value::Bool(false), span));
        self.is_start = true;
        let values = &mut self.effects.values;
        values.extend(layout.regions.values().map(|region| (region.variable, region.unset(span))));
        values.extend(layout.timers.iter().map(|&timer| (timer, no.clone())));
        for memory in layout.memories.values() {
            values.extend(memory.flag.map(|flag| (flag, no.clone())));
            values.extend(
                memory.copies.iter().map(|(at, &copy)| (copy, layout.regions[at].unset(span))),
            );
        }
        for data in &self.chart.data {
            let value = self.read(&data.initial, &always);
            self.assign(data.symbol, &value, &always);
        }
        self.enter_initial_states(&always);
        self.finish(&always);
    }

    /// An event from outside. A timeout happens only while its timer runs.
    pub fn input(&mut self, event: &str, span: Span) {
        let timers = self.layout.events.timers.keys().zip(&self.layout.timers);
        let (mut unspent, mut arrivals) = (Expr::truth(true, span), Vec::new());
        let mut is_timeout = false;
        for (timer, &variable) in timers.filter(|(timer, _)| timer.event == event) {
            let is_running = is_true(&Expr::symbol(variable, span));
            let expires = self.narrow(&unspent, &is_running);
            unspent = self.narrow(&unspent, &is_running.negated());
            self.assign(variable, &Expr::literal(Value::Bool(false), span), &expires);
            match timer.is_output {
                true => self.output(event, &expires),
                false => arrivals.push(expires),
            }
            is_timeout = true;
        }
        let guard = if is_timeout { any(arrivals, span) } else { unspent };
        self.react(event, !is_timeout, &guard);
        self.finish(&guard);
    }

    /// Takes the events that the chart has raised, and then those that it has sent to itself.
    fn finish(&mut self, guard: &Expr) {
        self.settle(guard);
        while let Some((guard, event)) =
            self.internal.pop_front().or_else(|| self.external.pop_front())
        {
            self.react(&event, false, &guard);
            self.settle(&guard);
        }
    }

    fn react(&mut self, event: &str, is_from_outside: bool, guard: &Expr) {
        self.event = Some((event.to_owned(), is_from_outside));
        let taken = self.select(guard, &|_, transition| transition.listens_to(event));
        self.step(&taken);
    }

    /// Takes eventless transitions until there are none.
    fn settle(&mut self, guard: &Expr) {
        loop {
            let taken = self.select(guard, &Self::may_have_become_enabled);
            if !self.step(&taken) {
                return;
            }
        }
    }

    /// Returns whether a microstep was made.
    fn step(&mut self, taken: &[Taken]) -> bool {
        if taken.is_empty() {
            return false;
        }
        if self.microsteps_left == 0 || self.emitter.is_full() {
            self.effects.overrun.extend_from_slice(taken);
            return false;
        }
        self.microsteps_left -= 1;
        self.microstep(taken);
        true
    }
}
