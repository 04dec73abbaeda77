//! The halting debug registers of a Cortex-M0 (ARMv6-M reference manual, C1.6), which QEMU lacks.

use std::{io, mem};

use crate::qemu::{Qemu, Width};

const AIRCR: u32 = 0xe000_ed0c;
const SYSRESETREQ: u32 = 1 << 2;

const DFSR: u32 = 0xe000_ed30;
const HALTED: u32 = 1 << 0;
const BKPT: u32 = 1 << 1;
const VCATCH: u32 = 1 << 3;

const DHCSR: u32 = 0xe000_edf0;
const C_DEBUGEN: u32 = 1 << 0;
const C_HALT: u32 = 1 << 1;
const C_STEP: u32 = 1 << 2;
const S_REGRDY: u32 = 1 << 16;
const S_HALT: u32 = 1 << 17;
const S_LOCKUP: u32 = 1 << 19;
const S_RESET_ST: u32 = 1 << 25;

const DCRSR: u32 = 0xe000_edf4;
const REGSEL: u32 = 0x1f;
const REGWNR: u32 = 1 << 16;
const DCRDR: u32 = 0xe000_edf8;

const DEMCR: u32 = 0xe000_edfc;
const VC_CORERESET: u32 = 1 << 0;

/// The watchpoint and breakpoint units read as zero, which says that they have no comparators.
const COMPARATOR_UNITS: std::ops::Range<u32> = 0xe000_1000..0xe000_3000;

/// Register numbers. DCRSR and gdb agree up to the program counter.
const LR: u32 = 14;
const PC: u32 = 15;
const DCRSR_XPSR: u32 = 16;
const GDB_XPSR: u32 = 25;

const RAM: std::ops::Range<u32> = 0x2000_0000..0x2000_4000;
/// Flash below this address holds vectors, never code.
const VECTORS_END: u32 = 0x40;

#[derive(Clone, Copy, PartialEq)]
enum Activity {
    Running,
    Halted,
    /// QEMU aborts on a lock-up, so a core with no program is held still instead.
    LockedUp,
}

pub struct CortexM {
    qemu: Qemu,
    activity: Activity,
    debug_enabled: bool,
    was_reset: bool,
    dfsr: u32,
    dcrdr: u32,
    demcr: u32,
    breakpoint: Option<u32>,
}

impl CortexM {
    pub fn new(qemu: Qemu) -> Self {
        Self {
            qemu,
            activity: Activity::LockedUp,
            debug_enabled: false,
            was_reset: true,
            dfsr: 0,
            dcrdr: 0,
            demcr: 0,
            breakpoint: None,
        }
    }

    pub fn qemu(&self) -> &Qemu {
        &self.qemu
    }

    pub fn read(&mut self, address: u32, width: Width) -> io::Result<u32> {
        match address {
            DHCSR => self.status(),
            DFSR => Ok(self.dfsr),
            DCRDR => Ok(self.dcrdr),
            DEMCR => Ok(self.demcr),
            _ if COMPARATOR_UNITS.contains(&address) => Ok(0),
            _ => self.qemu.read(address, width),
        }
    }

    pub fn write(&mut self, address: u32, width: Width, value: u32) -> io::Result<()> {
        match address {
            AIRCR if value & SYSRESETREQ != 0 => self.reset()?,
            DHCSR => self.control(value)?,
            DFSR => self.dfsr &= !value,
            DCRSR => self.transfer_register(value)?,
            DCRDR => self.dcrdr = value,
            DEMCR => self.demcr = value,
            _ if COMPARATOR_UNITS.contains(&address) => {}
            _ => self.qemu.write(address, width, value)?,
        }
        Ok(())
    }

    fn status(&mut self) -> io::Result<u32> {
        if self.activity == Activity::Running && self.qemu.has_stopped()? {
            self.enter_debug_state(BKPT)?;
        }
        let activity = match self.activity {
            Activity::Running => 0,
            Activity::Halted => S_HALT | C_HALT,
            Activity::LockedUp => S_LOCKUP,
        };
        let flag = |set, bit| if set { bit } else { 0 };
        Ok(S_REGRDY
            | activity
            | flag(self.debug_enabled, C_DEBUGEN)
            | flag(mem::take(&mut self.was_reset), S_RESET_ST))
    }

    fn control(&mut self, dhcsr: u32) -> io::Result<()> {
        self.debug_enabled = dhcsr & C_DEBUGEN != 0;
        let halted = self.activity == Activity::Halted;
        match (dhcsr & C_HALT != 0, dhcsr & C_STEP != 0) {
            (true, _) if !halted => self.halt(HALTED),
            (false, true) if halted => {
                if self.has_program()? {
                    self.qemu.step()?;
                }
                self.dfsr |= HALTED;
                Ok(())
            }
            (false, false) if halted => self.resume(),
            _ => Ok(()),
        }
    }

    pub fn reset(&mut self) -> io::Result<()> {
        self.halt(0)?;
        self.qemu.reset()?;
        self.was_reset = true;
        if self.debug_enabled && self.demcr & VC_CORERESET != 0 {
            self.dfsr |= VCATCH;
            return Ok(());
        }
        self.resume()
    }

    fn halt(&mut self, reason: u32) -> io::Result<()> {
        if self.activity == Activity::Running {
            self.qemu.stop()?;
        }
        self.enter_debug_state(reason)
    }

    fn enter_debug_state(&mut self, reason: u32) -> io::Result<()> {
        self.activity = Activity::Halted;
        self.dfsr |= reason;
        match self.breakpoint.take() {
            Some(address) => self.qemu.remove_breakpoint(address),
            None => Ok(()),
        }
    }

    fn resume(&mut self) -> io::Result<()> {
        if !self.has_program()? {
            self.activity = Activity::LockedUp;
            return Ok(());
        }
        // A flash algorithm returns to a BKPT in RAM, which QEMU would turn into a HardFault.
        let return_address = self.qemu.register(LR)? & !1;
        if RAM.contains(&return_address) {
            self.qemu.insert_breakpoint(return_address)?;
            self.breakpoint = Some(return_address);
        }
        self.activity = Activity::Running;
        self.qemu.resume()
    }

    /// Whether the program counter is other than what blank or erased flash gives.
    fn has_program(&mut self) -> io::Result<bool> {
        Ok((VECTORS_END..RAM.end).contains(&self.qemu.register(PC)?))
    }

    fn transfer_register(&mut self, dcrsr: u32) -> io::Result<()> {
        let register = match dcrsr & REGSEL {
            number @ 0..=PC if self.activity == Activity::Halted => number,
            DCRSR_XPSR if self.activity == Activity::Halted => GDB_XPSR,
            // QEMU 7.2 does not show gdb the banked stack pointers or the special registers.
            _ => {
                self.dcrdr = 0;
                return Ok(());
            }
        };
        if dcrsr & REGWNR != 0 {
            return self.qemu.set_register(register, self.dcrdr);
        }
        self.dcrdr = self.qemu.register(register)?;
        Ok(())
    }
}
