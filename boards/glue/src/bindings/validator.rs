//! The interface of the machine `validator`. `hil bind` wrote this file: do not edit it.
//!
//! Implement [`Controller`], wrap it in an [`Adapter`], and serve that with a [`Harness`].

#![cfg_attr(rustfmt, rustfmt::skip)]
// The model decides which of these would fire.
#![allow(dead_code, unused_imports, unused_mut, unused_variables)]
#![allow(clippy::disallowed_names, clippy::enum_variant_names, clippy::match_single_binding)]
#![allow(clippy::new_ret_no_self, clippy::too_many_arguments, clippy::type_complexity)]
#![allow(clippy::upper_case_acronyms, clippy::wrong_self_convention)]

use hil_harness::serde::{Deserialize, Serialize};
pub use hil_harness::{Refused, heapless};

/// The longest observation, in bytes.
pub const OBSERVATION_SIZE: usize = 74;
/// The longest frame, in bytes.
pub const FRAME_SIZE: usize = hil_harness::frame_size(OBSERVATION_SIZE, 16);

/// A harness whose buffers fit this interface.
pub type Harness = hil_harness::Harness<OBSERVATION_SIZE, FRAME_SIZE, { hil_harness::wire::window(FRAME_SIZE) }>;

/// The set `VERDICT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub enum Verdict {
    /// `accepted`
    Accepted,
    /// `expired`
    Expired,
    /// `out_of_service`
    OutOfService,
    /// `too_little`
    TooLittle,
    /// `transfer`
    Transfer,
    /// `wrong_zone`
    WrongZone,
}

/// The results of `pay`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct PayResults {
    /// `verdict`
    pub verdict: Verdict,
    /// `remaining`
    pub remaining: i32,
}

/// The observable variables.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct State {
    /// `clock`
    pub clock: i32,
    /// `journal`
    #[serde(serialize_with = "hil_harness::Sequence::<u16, 17>::write")]
    #[serde(deserialize_with = "hil_harness::Sequence::<u16, 17>::read")]
    pub journal: heapless::Vec<u16, 17>,
    /// `takings`
    pub takings: i32,
    /// `zone`
    pub zone: i32,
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

    /// `enter_zone(new_zone)`
    fn enter_zone(&mut self, new_zone: i32) -> Result<(), Refused>;

    /// `verdict, remaining <-- pay(balance, destination, concession, paid_at)`
    fn pay(&mut self, balance: i32, destination: i32, concession: bool, paid_at: i32) -> Result<PayResults, Refused>;

    /// `set_clock(minute)`
    fn set_clock(&mut self, minute: i32) -> Result<(), Refused>;

    /// `verdict <-- show_pass(from_zone, to_zone, last_minute)`
    fn show_pass(&mut self, from_zone: i32, to_zone: i32, last_minute: i32) -> Result<Verdict, Refused>;

    /// `oldest <-- upload`
    fn upload(&mut self) -> Result<i32, Refused>;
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
            machine: "validator",
            hash: 0x56737fe0f3478ce0,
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
                let new_zone = arguments.take()?;
                arguments.finish()?;
                let answer = C::enter_zone(&mut self.0, new_zone);
                self.report(&answer, out)
            }
            1 => {
                let balance = arguments.take()?;
                let destination = arguments.take()?;
                let concession = arguments.take()?;
                let paid_at = arguments.take()?;
                arguments.finish()?;
                let answer = C::pay(&mut self.0, balance, destination, concession, paid_at);
                self.report(&answer, out)
            }
            2 => {
                let minute = arguments.take()?;
                arguments.finish()?;
                let answer = C::set_clock(&mut self.0, minute);
                self.report(&answer, out)
            }
            3 => {
                let from_zone = arguments.take()?;
                let to_zone = arguments.take()?;
                let last_minute = arguments.take()?;
                arguments.finish()?;
                let answer = C::show_pass(&mut self.0, from_zone, to_zone, last_minute);
                self.report(&answer, out)
            }
            4 => {
                arguments.finish()?;
                let answer = C::upload(&mut self.0);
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
