//! Records a crash and resets the chip, which also returns every pin to a safe input.

use core::panic::PanicInfo;

use cortex_m::peripheral::SCB;
use cortex_m_rt::{ExceptionFrame, exception};

use crate::RECORDER;

#[panic_handler]
fn panic(info: &PanicInfo) -> ! {
    cortex_m::interrupt::disable();
    RECORDER.panic(info);
    SCB::sys_reset()
}

#[exception]
unsafe fn HardFault(frame: &ExceptionFrame) -> ! {
    RECORDER.fault(frame.pc());
    SCB::sys_reset()
}
