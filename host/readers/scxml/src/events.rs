//! Which events come from outside, which are timeouts, and which are outputs.

use std::collections::BTreeSet;

use hil_model::{Diagnostic, Span};
use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use crate::chart::{Chart, Destination, Send, Statement, Transition, describes};

/// Only the interpreter raises these.
const PLATFORM: &[&str] =
    &["done.state", "done.invoke", "error.execution", "error.communication", "error.platform"];
/// Stands for every event that only `*` describes.
const OTHER: &str = "other_event";

pub struct Events {
    /// The operations, timeouts among them, each with a place that names it.
    pub inputs: IndexMap<String, Span>,
    /// In document order, with the place of the first send.
    pub timers: IndexMap<Timer, Span>,
    pub outputs: IndexSet<String>,
    cancelled: BTreeSet<String>,
    /// Those that sends have.
    ids: BTreeSet<String>,
}

/// Delayed sends that nothing can tell apart.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Timer {
    pub event: String,
    /// `None` unless something cancels it.
    pub id: Option<String>,
    /// Otherwise it comes back to the chart.
    pub is_output: bool,
}

pub fn is_name(event: &str) -> bool {
    !event.is_empty()
        && !event.contains(|it: char| it == '*' || it.is_whitespace() || it.is_control())
}

/// Refuses a chart that would act on a send's failure, which the model cannot foresee.
/// Where that failure is one of the `stated` inputs, tests decide when it comes.
pub fn check_sends(chart: &Chart, stated: &[String]) -> Result<(), Diagnostic> {
    const FAILURE: &str = "error.communication";
    if stated.iter().any(|event| event == FAILURE) {
        return Ok(());
    }
    let takes = |destination, transition: &Transition| match destination {
        Destination::Parent => transition.descriptors.iter().any(|it| it == FAILURE),
        _ => transition.listens_to(FAILURE),
    };
    let sends = chart.sends.iter().filter(|send| send.destination.is_elsewhere());
    for send in sends.unique_by(|send| send.destination == Destination::Parent) {
        if let Some(transition) = chart.transitions.iter().find(|it| takes(send.destination, it)) {
            let message = format!("whether this raises `{FAILURE}` depends on its receiver");
            let help = format!("list `{FAILURE}` under `chart.events` in hil.toml, as an input");
            let error = Diagnostic::error(message).at(send.span);
            return Err(error.label(transition.span, "this would take it").help(help));
        }
    }
    Ok(())
}

impl Events {
    /// `stated` are inputs whatever the chart does with them.
    pub fn of(chart: &Chart, stated: &[String]) -> Events {
        let mut cancelled = BTreeSet::new();
        chart.walk(&mut |statement| {
            if let Statement::Cancel(id) = statement {
                cancelled.insert(id.clone());
            }
        });
        let (inputs, timers, outputs) = Default::default();
        let ids = chart.sends.iter().filter_map(|send| send.id.clone()).collect();
        let mut events = Events { inputs, timers, outputs, cancelled, ids };
        let mut sends: Vec<&Send> = chart.sends.iter().collect();
        sends.sort_by_key(|send| send.span);
        let to_itself = sends.iter().filter(|send| !send.destination.is_elsewhere());
        let own: BTreeSet<&str> = to_itself.map(|send| &*send.event).collect();
        for transition in &chart.transitions {
            for descriptor in &transition.descriptors {
                let mut longer =
                    own.range(&**descriptor..).take_while(|it| it.starts_with(descriptor));
                if descriptor.is_empty() {
                    events.inputs.entry(OTHER.to_owned()).or_insert(transition.span);
                } else if !PLATFORM.iter().any(|platform| describes(platform, descriptor))
                    && !longer.any(|event| describes(descriptor, event))
                {
                    events.inputs.entry(descriptor.clone()).or_insert(transition.span);
                }
            }
        }
        for send in sends {
            let timer = send.is_delayed.then(|| events.timer(chart, send));
            let is_output = send.destination != Destination::InternalQueue;
            if timer.as_ref().map_or(is_output, |timer| timer.is_output) {
                events.outputs.insert(send.event.clone());
            }
            if let Some(timer) = timer {
                events.inputs.entry(send.event.clone()).or_insert(send.span);
                events.timers.entry(timer).or_insert(send.span);
            }
        }
        for event in stated {
            events.inputs.entry(event.clone()).or_insert(chart.states[0].span);
        }
        events
    }

    pub fn timer(&self, chart: &Chart, send: &Send) -> Timer {
        let is_heard = || chart.transitions.iter().any(|it| it.listens_to(&send.event));
        // itemis CREATE gives a timeout no id, and cancels it by the name of its event.
        let name = Some(&send.event).filter(|&event| !self.ids.contains(event));
        Timer {
            event: send.event.clone(),
            id: send.id.as_ref().or(name).cloned().filter(|id| self.cancelled.contains(id)),
            is_output: send.destination.is_elsewhere() || !is_heard(),
        }
    }
}
