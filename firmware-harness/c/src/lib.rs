//! The harness behind the functions of `hil.h`, which says what each does and what it demands.

#![no_std]
#![allow(clippy::missing_safety_doc, reason = "`hil.h` has it")]

mod events;
mod field;
mod glue;

use core::ffi::c_char;
use core::sync::atomic::Ordering::Relaxed;

use hil_harness::self_test::{self, Verdict};
use hil_harness::{Cause, Firmware, Observations, Recorder, Server, frame_size, wire};

use crate::glue::{Glue, Model, NOW_MS, Options, text};

type Lent = &'static mut [u8];
type Harness = Server<Lent, Lent, 3>;

static mut RUNNING: Option<(Harness, Glue)> = None;

#[unsafe(no_mangle)]
pub static hil_abi_1: u8 = 1;
#[unsafe(no_mangle)]
pub static hil_abi_2: u8 = 2;

const _: () = assert!(size_of::<Recorder>() == size_of::<[u32; 37]>(), "see `hil_record_t`");

/// `hil_firmware_t`.
#[repr(C)]
pub struct Description {
    build_id: *const u8,
    build_id_size: usize,
    record: Option<&'static Recorder>,
    reset_cause: u8,
}

/// `hil_self_test_t`.
#[repr(C)]
pub struct Report {
    test: u32,
    step: u32,
}

/// Unlike Rust, C may pair a length of 0 with a null pointer.
unsafe fn slice<'a, T>(start: *const T, len: usize) -> &'a [T] {
    // SAFETY: the caller promises `len` elements at `start`.
    if len == 0 { &[] } else { unsafe { core::slice::from_raw_parts(start, len) } }
}

/// The caller must have the harness to itself, as `hil.h` demands.
unsafe fn running() -> &'static mut Option<(Harness, Glue)> {
    let running = &raw mut RUNNING;
    // SAFETY: no other reference is in use.
    unsafe { &mut *running }
}

/// Stops the harness, and carves the model's memory into two observations, an inbox, an outbox and
/// a queue.
unsafe fn carve(model: &Model) -> (Observations<Lent>, [Lent; 5]) {
    // SAFETY: passed on to the caller.
    *unsafe { running() } = None;
    let mut next = model.memory;
    let mut take = |size: u32| {
        let start = next;
        next = start.wrapping_add(size as usize);
        // SAFETY: the header sets aside room for them all, and their last user is gone.
        unsafe { core::slice::from_raw_parts_mut(start, size as usize) }
    };
    let observations =
        Observations::new(take(model.observation_size), take(model.observation_size));
    let frame = model.frame_size;
    let (reply, window) = match *model.abi {
        1 => (frame, 3),
        _ => (frame_size(model.observation_size as usize, 0) as u32, wire::window(frame as usize)),
    };
    let slot = |index| if index < window { frame } else { 0 };
    (observations, [frame, reply, slot(0), slot(1), slot(2)].map(take))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_start(options: &'static Options, firmware: Option<&Description>) {
    use Cause::{BrownOut, Pin, PowerOn, Software, Unknown, Watchdog};
    let causes = [Unknown, PowerOn, BrownOut, Pin, Software, Watchdog];
    let firmware = firmware.map_or_else(Firmware::default, |it| Firmware {
        // SAFETY: the id lies in the image.
        build_id: unsafe { slice(it.build_id, it.build_id_size) },
        reset_cause: causes.get(usize::from(it.reset_cause)).copied().unwrap_or_default(),
        recorder: it.record,
    });
    // SAFETY: see `hil.h`.
    unsafe {
        let (observations, [inbox, outbox, queue @ ..]) = carve(options.model);
        let harness = Server::within(firmware, observations, inbox, outbox, queue);
        *running() = Some((harness, Glue::new(options)));
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_receive(bytes: *const u8, size: usize) {
    // SAFETY: see `hil.h`.
    if let (Some((harness, _)), bytes) = unsafe { (running(), slice(bytes, size)) } {
        harness.receive(bytes);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_poll(now_ms: u32) -> bool {
    // SAFETY: see `hil.h`.
    unsafe { running() }.as_mut().is_some_and(|(harness, glue)| harness.poll(glue, now_ms))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_deadline_ms() -> u32 {
    // SAFETY: see `hil.h`.
    unsafe { running() }.as_ref().map_or(0, |(harness, _)| harness.deadline_ms())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_outgoing(bytes: *mut *const u8) -> usize {
    // SAFETY: see `hil.h`.
    unsafe {
        let outgoing = running().as_ref().map_or(&[][..], |(harness, _)| harness.outgoing());
        bytes.write(outgoing.as_ptr());
        outgoing.len()
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_sent(count: usize) {
    // SAFETY: see `hil.h`.
    if let Some((harness, _)) = unsafe { running() } {
        harness.sent(count);
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_hang_up() {
    // SAFETY: see `hil.h`.
    if let Some((harness, glue)) = unsafe { running() } {
        harness.hang_up(glue);
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn hil_now_ms() -> u32 {
    NOW_MS.load(Relaxed)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_store(item: *mut u8, size: usize, number: i64) {
    // SAFETY: the macros of `hil.h` pass an item and its size.
    field::store(unsafe { core::slice::from_raw_parts_mut(item, size) }, number);
}

#[unsafe(no_mangle)]
pub extern "C" fn hil_stray(stray: &mut i32, number: i64) {
    *stray = number.clamp(i32::MIN.into(), i32::MAX.into()) as i32;
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_report(
    queue: &'static events::Queue,
    operation: u32,
    data: *const u8,
    size: usize,
) {
    // SAFETY: the generated header passes a struct and its size.
    queue.push(operation as u16, unsafe { slice(data, size) });
}

#[unsafe(no_mangle)]
pub extern "C" fn hil_record_fault(record: &Recorder, pc: u32) {
    record.fault(pc);
}

#[unsafe(no_mangle)]
pub extern "C" fn hil_record_watchdog(record: &Recorder) {
    record.watchdog();
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_record_assertion(
    record: &Recorder,
    file: *const c_char,
    line: u32,
    message: *const c_char,
) {
    // SAFETY: both are C strings.
    unsafe { record.assertion(text(file), line, text(message)) };
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn hil_self_test(
    options: &'static Options,
    suite: *const u8,
    size: usize,
    tick: Option<extern "C" fn()>,
    report: *mut Report,
) -> bool {
    // SAFETY: see `hil.h`.
    let ((mut observations, _), suite) = unsafe { (carve(options.model), slice(suite, size)) };
    let tick = || tick.into_iter().for_each(|tick| tick());
    let verdict = self_test::run_on(&mut observations, suite, &mut Glue::new(options), tick);
    let (test, step) = match verdict {
        Verdict::Passed { tests } => (tests, 0),
        Verdict::Failed { test, step } => (test, step),
        Verdict::Unfit => (0, 0),
    };
    if !report.is_null() {
        // SAFETY: it points at room for one, which need not be initialised.
        unsafe { report.write(Report { test, step }) };
    }
    matches!(verdict, Verdict::Passed { .. })
}

/// Nothing leads here, and `scripts/harness-footprint` checks that the library is without it.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    loop {
        core::hint::spin_loop();
    }
}
