//! Glue in C, as the harness sees it.

use core::ffi::c_char;
use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

use hil_harness::wire::Step;
use hil_harness::{
    Arguments, Binding, Clock, ControlLoop, Interface, Observation, Observations, Progress,
    Readings, Refused, Reject, Storage, Timed, Watchable,
};

use crate::field::{Field, Values};
use crate::{events, slice};

/// What `hil_now_ms` gives.
pub static NOW_MS: AtomicU32 = AtomicU32::new(0);

/// `hil_binding_t`.
#[repr(C)]
pub struct Options {
    pub model: &'static Model,
    can_refuse: bool,
    cycle: Option<extern "C" fn()>,
    period_us: u32,
    now_us: Option<extern "C" fn() -> u32>,
}

/// `hil_operation_t`.
#[repr(C)]
struct Operation {
    fields: *const Field,
    parameters: u32,
    results: u32,
}

/// `struct hil_model`.
#[repr(C)]
pub struct Model {
    pub abi: &'static u8,
    machine: *const c_char,
    hash_high: u32,
    hash_low: u32,
    state: Field,
    operations: *const Operation,
    operation_count: u32,
    values: *mut u8,
    values_size: u32,
    pub memory: *mut u8,
    pub observation_size: u32,
    pub frame_size: u32,
    reset: extern "C" fn(),
    safe_state: extern "C" fn(),
    observe: extern "C" fn(),
    call: extern "C" fn(u32) -> bool,
}

impl Model {
    /// Lends out the state, arguments and results. `use_them` must not call the glue.
    fn with_values<T>(&self, use_them: impl FnOnce(&mut [u8]) -> T) -> T {
        // SAFETY: the header sets aside so many bytes, and touches them only when it is called.
        use_them(unsafe { core::slice::from_raw_parts_mut(self.values, self.values_size as usize) })
    }

    /// The parameters and the results of an operation.
    fn signature(&self, operation: u16) -> Option<(&'static [Field], &'static [Field])> {
        // SAFETY: the header points at so many constant operations.
        let operations = unsafe { slice(self.operations, self.operation_count as usize) };
        let &Operation { fields, parameters, results } = operations.get(usize::from(operation))?;
        // SAFETY: and each of those at so many constant fields.
        let fields = unsafe { slice(fields, parameters.wrapping_add(results) as usize) };
        fields.split_at_checked(parameters as usize)
    }
}

/// A function for each operation.
pub struct Calls(&'static Options);

impl Binding for Calls {
    fn interface(&self) -> Interface {
        let Model { machine, hash_high, hash_low, .. } = *self.0.model;
        Interface {
            // SAFETY: the header gives a string literal, which `hil bind` writes from UTF-8.
            machine: unsafe { str::from_utf8_unchecked(text(machine)) },
            hash: u64::from(hash_high) << 32 | u64::from(hash_low),
            can_refuse: self.0.can_refuse,
        }
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.reset_at(0, out).map(drop)
    }

    fn call(
        &mut self,
        operation: u16,
        mut arguments: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject> {
        let model = self.0.model;
        let (parameters, results) = model.signature(operation).ok_or(Reject::UnknownOperation)?;
        model.with_values(|values| {
            values.fill(0);
            parameters.iter().try_for_each(|it| it.take(it.of_mut(values, 0), &mut arguments))
        })?;
        arguments.finish()?;
        let is_accepted = (model.call)(operation.into());
        self.observe(out)?;
        model.with_values(|owner| {
            results.iter().for_each(|it| it.tidy(it.of_mut(owner, 0)));
            out.put_answer(&is_accepted.then_some(Values { fields: results, owner }).ok_or(Refused))
        })
    }

    fn safe_state(&mut self) {
        (self.0.model.safe_state)();
    }
}

impl ControlLoop for Calls {
    fn cycle(&mut self, now_ms: u32) {
        NOW_MS.store(now_ms, Relaxed);
        self.0.cycle.into_iter().for_each(|cycle| cycle());
    }

    fn clock(&mut self) -> Clock {
        let own = Clock::Harness { period_us: self.0.period_us };
        self.0.now_us.map_or(own, |now_us| Clock::Board { now_us: now_us() })
    }
}

impl Watchable for Calls {
    fn observe(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        let model @ Model { state, .. } = self.0.model;
        model.with_values(|values| state.of_mut(values, 0).fill(0));
        (model.observe)();
        model.with_values(|owner| {
            state.tidy(state.of_mut(owner, 0));
            out.put(&Values { fields: core::slice::from_ref(state), owner })
        })
    }

    fn reset_at(&mut self, now_ms: u32, out: &mut Observation<'_>) -> Result<u32, Reject> {
        NOW_MS.store(now_ms, Relaxed);
        (self.0.model.reset)();
        self.observe(out).map(|()| now_ms)
    }

    fn next_event(&mut self, out: &mut Observation<'_>) -> Result<Option<u16>, Reject> {
        let model = self.0.model;
        model.with_values(|owner| {
            let Some(operation) = events::pop(owner)? else { return Ok(None) };
            let data: [_; 2] = model.signature(operation).ok_or(Reject::UnknownOperation)?.into();
            for fields in data {
                fields.iter().for_each(|it| it.tidy(it.of_mut(owner, 0)));
                out.put(&Values { fields, owner })?;
            }
            Ok(Some(operation))
        })
    }
}

/// A control loop if its options name a clock.
pub struct Glue(Timed<Calls>);

impl Glue {
    pub fn new(options: &'static Options) -> Self {
        Self(Timed::new(Calls(options)))
    }
}

impl Binding for Glue {
    fn interface(&self) -> Interface {
        self.0.interface()
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        self.0.reset(out)
    }

    fn call(
        &mut self,
        operation: u16,
        arguments: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject> {
        self.0.call(operation, arguments, out)
    }

    fn safe_state(&mut self) {
        self.0.safe_state();
    }

    fn is_timed(&self) -> bool {
        let options = self.0.inner.0;
        options.period_us > 0 || options.now_us.is_some()
    }

    fn readings(&mut self) -> Option<&mut Readings> {
        self.is_timed().then(|| self.0.readings())?
    }

    fn idle<O: Storage>(&mut self, observations: &mut Observations<O>) -> bool {
        self.0.idle(observations)
    }

    fn run<O: Storage>(
        &mut self,
        step: &Step<'_>,
        observations: &mut Observations<O>,
        is_first: bool,
    ) -> Result<Progress, Reject> {
        match self.is_timed() {
            true => self.0.run(step, observations, is_first),
            false => self.0.inner.run(step, observations, is_first),
        }
    }
}

/// # Safety
///
/// `string` is null, or a C string that outlives `'a`.
pub unsafe fn text<'a>(string: *const c_char) -> &'a [u8] {
    // Volatile, or the compiler would call a `strlen` that the firmware may not have.
    // SAFETY: the caller promises a NUL, and nothing is read beyond it.
    let is_text = |&at: &usize| !string.is_null() && unsafe { string.add(at).read_volatile() } != 0;
    // SAFETY: so many bytes have just been read.
    unsafe { slice(string.cast(), (0..usize::MAX).take_while(is_text).count()) }
}
