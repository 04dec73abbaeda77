//! The smallest controller in which a step that is skipped or repeated shows.

use hil_harness::{Arguments, Binding, Interface, Observation, Reject};
use hil_link::{Action, LinkOptions, Step, Terms};

/// Adds up its arguments. Its observation is the total.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counter {
    total: i32,
    /// A fault: it adds one too many when given this amount.
    miscounts: Option<i32>,
}

impl Counter {
    pub const INTERFACE: Interface =
        Interface { machine: "counter", hash: 0x0123_4567_89ab_cdef, can_refuse: false };

    /// A counter that adds one too many when given `amount`.
    pub fn miscounting(amount: i32) -> Self {
        Self { total: 0, miscounts: Some(amount) }
    }

    /// LinkOptions that expect a counter.
    pub fn options() -> LinkOptions {
        LinkOptions {
            name: "bench".to_owned(),
            machine: Self::INTERFACE.machine.to_owned(),
            interface_hash: Self::INTERFACE.hash,
            ..LinkOptions::default()
        }
    }

    /// A test that resets, and then adds each amount.
    pub fn test(amounts: impl IntoIterator<Item = i32>) -> Vec<Step> {
        let mut total = 0;
        let adds = amounts.into_iter().map(|amount| {
            total += amount;
            add(amount, Some(total))
        });
        [reset()].into_iter().chain(adds).collect()
    }

    /// The bytes of an amount or a total.
    pub fn encode(value: i32) -> Vec<u8> {
        postcard::to_stdvec(&value).expect("an integer serialises")
    }
}

/// A counter's reset.
pub fn reset() -> Step {
    Step { action: Action::Reset, expect: Some(Counter::encode(0)), terms: Terms::default() }
}

/// A counter's one operation. With no `total`, it asks for a report.
pub fn add(amount: i32, total: Option<i32>) -> Step {
    Step {
        action: Action::Call { operation: 0, arguments: Counter::encode(amount) },
        expect: total.map(Counter::encode),
        terms: Terms::default(),
    }
}

impl Binding for Counter {
    fn interface(&self) -> Interface {
        Self::INTERFACE
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.total = 0;
        out.put(&self.total)
    }

    fn call(
        &mut self,
        operation: u16,
        mut arguments: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject> {
        if operation != 0 {
            return Err(Reject::UnknownOperation);
        }
        let amount: i32 = arguments.take()?;
        arguments.finish()?;
        self.total += amount + i32::from(self.miscounts == Some(amount));
        out.put(&self.total)
    }

    fn safe_state(&mut self) {}
}
