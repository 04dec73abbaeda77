//! The harness between a port and a binding that the optimiser can assume nothing about.
//! It links only if nothing in it can panic.

#![no_std]
#![no_main]

use core::hint::black_box;

use hil_harness::{
    Arguments, Binding, Firmware, Harness, Interface, Observation, Port, Recorder, Reject,
};

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        /// Defined nowhere. The linker drops this call only if nothing leads to it.
        safe fn there_is_a_path_to_a_panic() -> !;
    }
    there_is_a_path_to_a_panic()
}

struct Unknown;

impl Port for Unknown {
    fn read(&mut self, buffer: &mut [u8]) -> usize {
        black_box(buffer);
        black_box(0)
    }

    fn write(&mut self, bytes: &[u8]) -> usize {
        if cfg!(feature = "planted-panic") {
            black_box(bytes[3]);
        }
        black_box(bytes).len()
    }
}

impl Binding for Unknown {
    fn interface(&self) -> Interface {
        black_box(Interface { machine: "", hash: 0, can_refuse: false })
    }

    fn reset(&mut self, out: &mut Observation<'_>) -> Result<(), Reject> {
        black_box(out).put(&black_box((0_i32, false)))
    }

    fn call(
        &mut self,
        operation: u16,
        mut arguments: Arguments<'_>,
        out: &mut Observation<'_>,
    ) -> Result<(), Reject> {
        black_box((operation, arguments.take::<(i32, bool)>()?));
        arguments.finish()?;
        self.reset(out)
    }

    fn safe_state(&mut self) {
        black_box(());
    }
}

static RECORDER: Recorder = Recorder::new();
/// Static, so that it counts as RAM and not as stack.
static mut HARNESS: core::mem::MaybeUninit<Harness> = core::mem::MaybeUninit::uninit();

#[unsafe(no_mangle)]
extern "C" fn _start() -> ! {
    if cfg!(feature = "harness") {
        let firmware = black_box(Firmware { recorder: Some(&RECORDER), ..Firmware::default() });
        let slot = &raw mut HARNESS;
        // SAFETY: this is the only use of `HARNESS`, and `_start` runs once.
        let harness = unsafe { &mut *slot }.write(Harness::new(firmware));
        loop {
            black_box(&mut *harness).serve(&mut Unknown, &mut Unknown, black_box(0));
            RECORDER.fault(black_box(0));
        }
    }
    loop {
        black_box(());
    }
}
