//! A serial wire debug port with one memory access port (Arm Debug Interface v5, IHI 0031).

use std::{io, mem};

use crate::cortex_m::CortexM;
use crate::qemu::Width;
use crate::quirk::Quirk;

const DPIDR: u8 = 0x0;
const CTRL_STAT: u8 = 0x4;
const SELECT: u8 = 0x8;
pub const RDBUFF: u8 = 0xc;
/// A Cortex-M0's SW-DP.
const DPIDR_VALUE: u32 = 0x0bb1_1477;
/// CSYSPWRUPREQ and CDBGPWRUPREQ. Each is acknowledged in the next bit up.
const POWER_UP_REQUESTS: u32 = 0x5000_0000;
const SELECT_BANK: u32 = 0xf0;

const CSW: u32 = 0x00;
const TAR: u32 = 0x04;
const DRW: u32 = 0x0c;
const IDR: u32 = 0xfc;
/// A Cortex-M0's AHB-AP.
const IDR_VALUE: u32 = 0x0477_0021;
const CSW_SIZE: u32 = 0x07;
const CSW_INCREMENT: u32 = 0x10;
const CSW_DEVICE_ENABLED: u32 = 0x40;

/// The CTRL-AP of an nRF52, and two of its registers.
const CONTROL_PORT: u32 = 1;
const ERASEALL: u8 = 0x04;
const APPROTECTSTATUS: u8 = 0x0c;

const FLASH: std::ops::Range<u32> = 0..0x4_0000;

/// A register's offset within its port, or within the selected bank.
#[derive(Clone, Copy)]
pub enum Register {
    DebugPort(u8),
    AccessPort(u8),
}

pub struct DebugPort {
    core: CortexM,
    control: u32,
    select: u32,
    /// A read of the access port is posted: it returns what the one before it fetched.
    read_buffer: u32,
    csw: u32,
    tar: u32,
    quirk: Quirk,
    is_erased: bool,
    /// In this session.
    has_held_reset: bool,
}

impl DebugPort {
    pub fn new(core: CortexM, quirk: Quirk) -> Self {
        Self {
            core,
            control: 0,
            select: 0,
            read_buffer: 0,
            csw: 0,
            tar: 0,
            quirk,
            is_erased: false,
            has_held_reset: false,
        }
    }

    pub fn core(&self) -> &CortexM {
        &self.core
    }

    pub fn begin_session(&mut self) {
        self.has_held_reset = false;
    }

    /// The core starts when the pin is let go.
    pub fn set_reset_pin(&mut self, is_held: bool) -> io::Result<()> {
        self.has_held_reset |= is_held;
        if !is_held && self.has_held_reset { self.core.reset() } else { Ok(()) }
    }

    /// Whether a read of `register` is answered with FAULT.
    pub fn faults(&mut self, register: Register) -> io::Result<bool> {
        let is_memory =
            matches!(register, Register::AccessPort(at) if self.selected(at) == Some(DRW));
        Ok(is_memory
            && match self.quirk {
                Quirk::None => false,
                Quirk::Locked => !self.is_erased,
                Quirk::TakesDebugPins => !self.has_held_reset,
                Quirk::UnreadableWhileBlank => {
                    FLASH.contains(&self.tar)
                        && [0, u32::MAX].contains(&self.core.read(0, Width::Word)?)
                }
            })
    }

    fn is_control_port(&self) -> bool {
        self.quirk == Quirk::Locked
            && self.select >> 24 == CONTROL_PORT
            && self.select & SELECT_BANK == 0
    }

    pub fn read(&mut self, register: Register) -> io::Result<u32> {
        Ok(match register {
            Register::AccessPort(APPROTECTSTATUS) if self.is_control_port() => {
                mem::replace(&mut self.read_buffer, self.is_erased.into())
            }
            Register::DebugPort(DPIDR) => DPIDR_VALUE,
            Register::DebugPort(CTRL_STAT) => {
                self.control | (self.control & POWER_UP_REQUESTS) << 1
            }
            Register::DebugPort(RDBUFF) => self.read_buffer,
            Register::DebugPort(_) => 0,
            Register::AccessPort(offset) => {
                let fetched = match self.selected(offset) {
                    Some(CSW) => self.csw | CSW_DEVICE_ENABLED,
                    Some(TAR) => self.tar,
                    Some(DRW) => {
                        let (address, width) = self.next_transfer();
                        self.core.read(address, width)? << lane_shift(address)
                    }
                    Some(IDR) => IDR_VALUE,
                    _ => 0,
                };
                mem::replace(&mut self.read_buffer, fetched)
            }
        })
    }

    pub fn write(&mut self, register: Register, value: u32) -> io::Result<()> {
        match register {
            Register::DebugPort(CTRL_STAT) => self.control = value & POWER_UP_REQUESTS,
            Register::DebugPort(SELECT) => self.select = value,
            Register::DebugPort(_) => {}
            Register::AccessPort(ERASEALL) if self.is_control_port() => {
                self.is_erased |= value == 1
            }
            Register::AccessPort(offset) => match self.selected(offset) {
                Some(CSW) => self.csw = value,
                Some(TAR) => self.tar = value,
                Some(DRW) => {
                    let (address, width) = self.next_transfer();
                    self.core.write(address, width, value >> lane_shift(address))?;
                }
                _ => {}
            },
        }
        Ok(())
    }

    /// The register's address in access port 0, or `None` if an absent port is selected.
    fn selected(&self, offset: u8) -> Option<u32> {
        (self.select >> 24 == 0).then_some(self.select & SELECT_BANK | u32::from(offset))
    }

    fn next_transfer(&mut self) -> (u32, Width) {
        let width = match self.csw & CSW_SIZE {
            0 => Width::Byte,
            1 => Width::Half,
            _ => Width::Word,
        };
        let address = self.tar;
        if self.csw & CSW_INCREMENT != 0 {
            self.tar = address.wrapping_add(width as u32);
        }
        (address, width)
    }
}

/// A narrow transfer travels in the byte lanes of its address.
fn lane_shift(address: u32) -> u32 {
    address % 4 * 8
}
