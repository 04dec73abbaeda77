//! Executable content, and the queues of events that it fills.

use hil_model::{Expr, Value};

use super::{Queue, Run};
use crate::chart::{Destination, Send, Statement};
use crate::terms::any;

impl Run<'_, '_> {
    pub(super) fn execute(&mut self, block: &[Statement], guard: &Expr) {
        if guard.is_truth(false) {
            return;
        }
        for statement in block {
            if !self.emitter.budget.spend(8) {
                return;
            }
            match statement {
                Statement::Assign(symbol, value) => {
                    let value = self.read(value, guard);
                    self.assign(*symbol, &value, guard);
                }
                Statement::If(arms) => {
                    let mut open = guard.clone();
                    for (condition, arm) in arms {
                        if open.is_truth(false) {
                            break;
                        }
                        let condition = self.read(condition, &open);
                        let chosen = self.narrow(&open, &condition);
                        open = self.narrow(&open, &condition.negated());
                        self.execute(arm, &chosen);
                    }
                }
                Statement::Send(index) => {
                    let send = &self.chart.sends[*index];
                    self.effects.started.extend(send.is_delayed.then(|| (*index, guard.clone())));
                    self.send(send, guard);
                }
                Statement::NeedsEvent { span, needs_data } => self.need_event(*needs_data, *span),
                Statement::Cancel(id) => {
                    let timers = self.layout.events.timers.iter().zip(&self.layout.timers);
                    for ((_, &span), &variable) in
                        timers.filter(|it| it.0.0.id.as_ref() == Some(id))
                    {
                        self.assign(variable, &Expr::literal(Value::Bool(false), span), guard);
                    }
                }
            }
        }
    }

    fn send(&mut self, send: &Send, guard: &Expr) {
        let Send { event, span, .. } = send;
        if send.is_delayed {
            let events = &self.layout.events;
            let timer = events.timers.get_index_of(&events.timer(self.chart, send));
            let variable = self.layout.timers[timer.expect("each delayed send has a timer")];
            return self.assign(variable, &Expr::literal(Value::Bool(true), *span), guard);
        }
        if send.destination == Destination::InternalQueue {
            return self.raise(event, guard);
        }
        self.output(event, guard);
        for (name, ty, value) in &send.payload {
            let (value, result) =
                (self.read(value, guard), self.emitter.payload(event, name, ty, *span));
            self.assign(result, &value, guard);
        }
        if send.destination == Destination::ExternalQueue {
            self.enqueue(|run| &mut run.external, event, guard);
        }
    }

    pub(super) fn raise(&mut self, event: &str, guard: &Expr) {
        self.enqueue(|run| &mut run.internal, event, guard);
    }

    pub(super) fn output(&mut self, event: &str, guard: &Expr) {
        self.enqueue(|run| &mut run.effects.outputs, event, guard);
    }

    /// Joins an earlier entry for the same event if nothing from there on can be in the queue
    /// together with this. Otherwise each round of a loop with two branches would double it.
    fn enqueue(&mut self, queue: fn(&mut Self) -> &mut Queue, event: &str, guard: &Expr) {
        if guard.is_truth(false) {
            return;
        }
        let first = queue(self).iter().position(|entry| entry.1 == event);
        for place in (first.unwrap_or(usize::MAX)..queue(self).len()).rev() {
            let (other, name) = queue(self)[place].clone();
            if self.decided(guard, &other) != Some(false) {
                break;
            }
            if name == event {
                let joined = self.short(any([other, guard.clone()], guard.span()));
                queue(self)[place].0 = joined;
                return;
            }
        }
        queue(self).push_back((guard.clone(), event.to_owned()));
    }
}
