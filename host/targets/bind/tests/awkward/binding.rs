//! The interface of the machine `awkward`. `hil bind` wrote this file: do not edit it.
//!
//! Implement [`Controller`], wrap it in an [`Adapter`], and serve that with a [`Harness`].

#![cfg_attr(rustfmt, rustfmt::skip)]
// The model decides which of these would fire.
#![allow(dead_code, unused_imports, unused_mut, unused_variables)]
#![allow(clippy::disallowed_names, clippy::enum_variant_names, clippy::match_single_binding)]
#![allow(clippy::new_ret_no_self, clippy::too_many_arguments, clippy::type_complexity)]
#![allow(clippy::upper_case_acronyms, clippy::wrong_self_convention)]

use hil_harness::serde::{Deserialize, Serialize};
pub use hil_harness::{Refused, Set, heapless};

/// The longest observation, in bytes.
pub const OBSERVATION_SIZE: usize = 88;
/// The longest frame, in bytes.
pub const FRAME_SIZE: usize = hil_harness::frame_size(OBSERVATION_SIZE, 84);

/// A harness whose buffers fit this interface.
pub type Harness = hil_harness::Harness<OBSERVATION_SIZE, FRAME_SIZE, { hil_harness::wire::window(FRAME_SIZE) }>;

/// The set `C`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub enum C_ {
    /// `Err`
    Err,
    /// `Ok`
    Ok,
}

/// An element of the deferred set `OPTION`, numbered from 1 to 3.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct Option_(pub u32);

/// The set `STATE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub enum State_ {
    /// `ALPHA`
    Alpha,
    /// `Self`
    Self_,
    /// `alpha`
    Alpha2,
    /// `zulu`
    Zulu,
}

/// The results of `observe`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct ObserveResults {
    /// `super`
    pub super_: State_,
    /// `crate`
    pub crate_: bool,
}

/// A record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct WhereRecord {
    /// `fn`
    pub fn_: C_,
    /// `impl`
    pub impl_: Set<Set<C_, 2>, 4>,
}

/// The observable variables.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct State {
    /// `Big`
    pub big: i64,
    /// `left.on`
    pub left_on_2: bool,
    /// `left_on`
    pub left_on: bool,
    /// `loop`
    #[serde(serialize_with = "hil_harness::Sequence::<bool, 3>::write")]
    #[serde(deserialize_with = "hil_harness::Sequence::<bool, 3>::read")]
    pub loop_: heapless::Vec<bool, 3>,
    /// `match`
    pub match_: Set<(State_, i32), 5>,
    /// `self`
    pub self_: Option_,
    /// `type`
    pub type_: State_,
    /// `where`
    pub where_: WhereRecord,
}

/// The glue between the model's operations and your controller.
///
/// An invalid test passes arguments that break the model's preconditions. Hand them on as
/// they are: it is the controller's own checks that are being tested.
pub trait Controller {
    /// Set this to `false` if the controller has no way to say that it declined a call.
    const CAN_REFUSE: bool = true;

    /// Puts the controller in its initial state. Every test starts with this.
    fn reset(&mut self);

    /// Makes the outputs safe: after a failure, after a run, and if the host falls silent.
    fn safe_state(&mut self);

    /// Reads the variables from the controller, and changes nothing.
    fn observe(&mut self) -> State;

    /// `Reset`
    fn reset_(&mut self) -> Result<(), Refused>;

    /// `into`
    fn into(&mut self) -> Result<(), Refused>;

    /// `left.flip`
    fn left_flip(&mut self) -> Result<(), Refused>;

    /// `new`
    fn new(&mut self) -> Result<(), Refused>;

    /// `super, crate <-- observe`
    fn observe_(&mut self) -> Result<ObserveResults, Refused>;

    /// `report`
    fn report(&mut self) -> Result<(), Refused>;

    /// `reset(arguments, out, answer, operation, foo, as, Async)`
    fn reset_2(&mut self, arguments_: State_, out_: Option_, answer: bool, operation: heapless::Vec<bool, 3>, foo: Set<(State_, i32), 5>, as_: WhereRecord, async_: i64) -> Result<(), Refused>;
}

/// A [`Controller`] as the harness sees it.
#[derive(Debug)]
pub struct Adapter<C>(pub C);

impl<C: Controller> Adapter<C> {
    fn report(
        &mut self,
        answer: &Result<impl Serialize, Refused>,
        out: &mut hil_harness::Observation<'_>,
    ) -> Result<(), hil_harness::Reject> {
        out.put(&C::observe(&mut self.0))?;
        out.put_answer(answer)
    }
}

impl<C: Controller> hil_harness::Binding for Adapter<C> {
    fn interface(&self) -> hil_harness::Interface {
        hil_harness::Interface {
            machine: "awkward",
            hash: 0x22e87e1ecacf07c6,
            can_refuse: C::CAN_REFUSE,
        }
    }

    fn reset(&mut self, out: &mut hil_harness::Observation<'_>) -> Result<(), hil_harness::Reject> {
        C::reset(&mut self.0);
        out.put(&C::observe(&mut self.0))
    }

    fn call(
        &mut self,
        operation: u16,
        mut arguments: hil_harness::Arguments<'_>,
        out: &mut hil_harness::Observation<'_>,
    ) -> Result<(), hil_harness::Reject> {
        match operation {
            0 => {
                arguments.finish()?;
                let answer = C::reset_(&mut self.0);
                self.report(&answer, out)
            }
            1 => {
                arguments.finish()?;
                let answer = C::into(&mut self.0);
                self.report(&answer, out)
            }
            2 => {
                arguments.finish()?;
                let answer = C::left_flip(&mut self.0);
                self.report(&answer, out)
            }
            3 => {
                arguments.finish()?;
                let answer = C::new(&mut self.0);
                self.report(&answer, out)
            }
            4 => {
                arguments.finish()?;
                let answer = C::observe_(&mut self.0);
                self.report(&answer, out)
            }
            5 => {
                arguments.finish()?;
                let answer = C::report(&mut self.0);
                self.report(&answer, out)
            }
            6 => {
                let arguments_ = arguments.take()?;
                let out_ = arguments.take()?;
                let answer = arguments.take()?;
                let operation = arguments.take::<hil_harness::Sequence::<bool, 3>>()?.0;
                let foo = arguments.take()?;
                let as_ = arguments.take()?;
                let async_ = arguments.take()?;
                arguments.finish()?;
                let answer = C::reset_2(&mut self.0, arguments_, out_, answer, operation, foo, as_, async_);
                self.report(&answer, out)
            }
            _ => Err(hil_harness::Reject::UnknownOperation),
        }
    }

    fn safe_state(&mut self) {
        C::safe_state(&mut self.0);
    }
}

impl<C: hil_harness::ControlLoop> hil_harness::ControlLoop for Adapter<C> {
    fn cycle(&mut self, now_ms: u32) {
        C::cycle(&mut self.0, now_ms);
    }

    fn clock(&mut self) -> hil_harness::Clock {
        C::clock(&mut self.0)
    }
}

impl<C: Controller + hil_harness::ControlLoop> hil_harness::Watchable for Adapter<C> {
    fn observe(&mut self, out: &mut hil_harness::Observation<'_>) -> Result<(), hil_harness::Reject> {
        out.put(&C::observe(&mut self.0))
    }
}
