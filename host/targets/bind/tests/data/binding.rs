//! The interface of the machine `data`. `hil bind` wrote this file: do not edit it.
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
pub const OBSERVATION_SIZE: usize = 228;
/// The longest frame, in bytes.
pub const FRAME_SIZE: usize = hil_harness::frame_size(OBSERVATION_SIZE, 21);

/// A harness whose buffers fit this interface.
pub type Harness = hil_harness::Harness<OBSERVATION_SIZE, FRAME_SIZE, { hil_harness::wire::window(FRAME_SIZE) }>;

/// The set `SIDE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub enum Side {
    /// `front`
    Front,
    /// `left`
    Left,
    /// `right`
    Right,
}

/// A record.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct PacketsRecord {
    /// `id`
    pub id: i32,
    /// `words`, indexed by `Side as usize`
    #[serde(serialize_with = "hil_harness::Array::<u32, 3>::write")]
    #[serde(deserialize_with = "hil_harness::Array::<u32, 3>::read")]
    pub words: [u32; 3],
}

/// The results of `read`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct ReadResults {
    /// `total`
    pub total: i32,
    /// `bytes`
    #[serde(serialize_with = "hil_harness::Sequence::<u8, 5>::write")]
    #[serde(deserialize_with = "hil_harness::Sequence::<u8, 5>::read")]
    pub bytes: heapless::Vec<u8, 5>,
}

/// The observable variables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(crate = "hil_harness::serde")]
pub struct State {
    /// `cells`, whose key 1 has the index 0
    #[serde(serialize_with = "hil_harness::Array::<hil_harness::float::Scaled<f64, 1, 1000000>, 2>::write")]
    #[serde(deserialize_with = "hil_harness::Array::<hil_harness::float::Scaled<f64, 1, 1000000>, 2>::read")]
    pub cells: [hil_harness::float::Scaled<f64, 1, 1000000>; 2],
    /// `count`
    pub count: i32,
    /// `frames`
    #[serde(serialize_with = "hil_harness::Sequence::<hil_harness::Array<u16, 2>, 3>::write")]
    #[serde(deserialize_with = "hil_harness::Sequence::<hil_harness::Array<u16, 2>, 3>::read")]
    pub frames: heapless::Vec<hil_harness::Array<u16, 2>, 3>,
    /// `heat`
    #[serde(serialize_with = "hil_harness::float::Scaled::<f32, 1, 10000>::write")]
    #[serde(deserialize_with = "hil_harness::float::Scaled::<f32, 1, 10000>::read")]
    pub heat: f32,
    /// `levels`, indexed by `Side as usize`
    #[serde(serialize_with = "hil_harness::Array::<i16, 3>::write")]
    #[serde(deserialize_with = "hil_harness::Array::<i16, 3>::read")]
    pub levels: [i16; 3],
    /// `packets`
    pub packets: Set<PacketsRecord, 3>,
    /// `frame`
    #[serde(serialize_with = "hil_harness::Sequence::<u8, 5>::write")]
    #[serde(deserialize_with = "hil_harness::Sequence::<u8, 5>::read")]
    pub frame: heapless::Vec<u8, 5>,
    /// `label`
    #[serde(serialize_with = "hil_harness::Text::<8>::write")]
    #[serde(deserialize_with = "hil_harness::Text::<8>::read")]
    pub label: heapless::String<8>,
    /// `offsets`
    #[serde(serialize_with = "hil_harness::Sequence::<i8, 3>::write")]
    #[serde(deserialize_with = "hil_harness::Sequence::<i8, 3>::read")]
    pub offsets: heapless::Vec<i8, 3>,
    /// `table`, whose key 5 has the index 0
    #[serde(serialize_with = "hil_harness::Array::<u8, 40>::write")]
    #[serde(deserialize_with = "hil_harness::Array::<u8, 40>::read")]
    pub table: [u8; 40],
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

    /// `add(id, words)`
    fn add(&mut self, id: i32, words: [u32; 3]) -> Result<(), Refused>;

    /// `charge(volts)`
    fn charge(&mut self, volts: [hil_harness::float::Scaled<f64, 1, 1000>; 2]) -> Result<(), Refused>;

    /// `push(pair)`
    fn push(&mut self, pair: [u16; 2]) -> Result<(), Refused>;

    /// `bytes, total <-- read`
    fn read(&mut self) -> Result<ReadResults, Refused>;

    /// `old <-- rename(text)`
    fn rename(&mut self, text: heapless::String<8>) -> Result<heapless::String<8>, Refused>;

    /// `set_frame(new)`
    fn set_frame(&mut self, new: heapless::Vec<u8, 5>) -> Result<(), Refused>;

    /// `set_levels(new)`
    fn set_levels(&mut self, new: [i16; 3]) -> Result<(), Refused>;

    /// `set_offsets(new)`
    fn set_offsets(&mut self, new: heapless::Vec<i8, 3>) -> Result<(), Refused>;

    /// `before <-- warm(degrees)`
    fn warm(&mut self, degrees: f32) -> Result<f32, Refused>;

    /// `write(at, byte)`
    fn write(&mut self, at: i32, byte: i32) -> Result<(), Refused>;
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
            machine: "data",
            hash: 0x61c4412939bd8b98,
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
                let id = arguments.take()?;
                let words = arguments.take::<hil_harness::Array::<u32, 3>>()?.0;
                arguments.finish()?;
                let answer = C::add(&mut self.0, id, words);
                self.report(&answer, out)
            }
            1 => {
                let volts = arguments.take::<hil_harness::Array::<hil_harness::float::Scaled<f64, 1, 1000>, 2>>()?.0;
                arguments.finish()?;
                let answer = C::charge(&mut self.0, volts);
                self.report(&answer, out)
            }
            2 => {
                let pair = arguments.take::<hil_harness::Array::<u16, 2>>()?.0;
                arguments.finish()?;
                let answer = C::push(&mut self.0, pair);
                self.report(&answer, out)
            }
            3 => {
                arguments.finish()?;
                let answer = C::read(&mut self.0);
                self.report(&answer, out)
            }
            4 => {
                let text = arguments.take::<hil_harness::Text::<8>>()?.0;
                arguments.finish()?;
                let answer = C::rename(&mut self.0, text).map(hil_harness::Text::<8>);
                self.report(&answer, out)
            }
            5 => {
                let new = arguments.take::<hil_harness::Sequence::<u8, 5>>()?.0;
                arguments.finish()?;
                let answer = C::set_frame(&mut self.0, new);
                self.report(&answer, out)
            }
            6 => {
                let new = arguments.take::<hil_harness::Array::<i16, 3>>()?.0;
                arguments.finish()?;
                let answer = C::set_levels(&mut self.0, new);
                self.report(&answer, out)
            }
            7 => {
                let new = arguments.take::<hil_harness::Sequence::<i8, 3>>()?.0;
                arguments.finish()?;
                let answer = C::set_offsets(&mut self.0, new);
                self.report(&answer, out)
            }
            8 => {
                let degrees = arguments.take::<hil_harness::float::Scaled::<f32, 1, 10>>()?.0;
                arguments.finish()?;
                let answer = C::warm(&mut self.0, degrees).map(hil_harness::float::Scaled::<f32, 1, 10>);
                self.report(&answer, out)
            }
            9 => {
                let at = arguments.take()?;
                let byte = arguments.take()?;
                arguments.finish()?;
                let answer = C::write(&mut self.0, at, byte);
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
