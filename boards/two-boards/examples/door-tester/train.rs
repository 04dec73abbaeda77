//! Joins `models/door.mch` to the door's connector. What has no pin is `hidden` in hil.toml.

use controllers::door_unit::{Actuators, Switches, telegram};
use hil_harness::pins::{ActiveLow, drive, drive_bus, read};
use hil_harness::{Clock, ControlLoop};
use two_boards::{BUS, DONE, GLANCE_US, Input, Output, SYNC, glances, input, output};

use crate::binding::{Command, Controller, Mode, Platform, Refused, Side, State};

/// Wired to the door's reset line.
const RESET: u32 = 18;
const PERIOD_US: u32 = 10_000;
/// A board takes microseconds over a cycle. This allows for an emulator on a busy computer.
const PATIENCE_US: u32 = 5_000_000;

enum Phase {
    /// Until `DONE` has dropped.
    Resetting,
    Idle,
    /// Until `DONE` has followed `SYNC`.
    Cycling,
}

pub struct Train {
    switches: Switches<Output>,
    actuators: Actuators<Input>,
    bus: [Output; 8],
    reset: ActiveLow<Output>,
    sync: Output,
    done: Input,
    level: bool,
    phase: Phase,
    since_glance: u32,
    /// The door's time, which moves by a period with each cycle that it has run.
    now_us: u32,
}

impl Train {
    pub fn new() -> Self {
        two_boards::start_glancing();
        Self {
            switches: two_boards::switches(output),
            actuators: two_boards::actuators(input),
            bus: BUS.map(output),
            reset: ActiveLow(output(RESET)),
            sync: output(SYNC),
            done: input(DONE),
            level: false,
            phase: Phase::Resetting,
            since_glance: 0,
            now_us: 0,
        }
    }

    fn tell(&mut self, kind: u8, value: u8) -> Result<(), Refused> {
        drive_bus(&mut self.bus, (kind + value).into())
    }

    fn enter(&mut self, phase: Phase) {
        (self.phase, self.since_glance) = (phase, glances());
    }
}

fn turn(switch: &mut Output, is_on: bool) -> Result<(), Refused> {
    drive(switch, is_on);
    Ok(())
}

impl ControlLoop for Train {
    /// It never waits: the harness calls again until the clock has moved.
    fn cycle(&mut self, _: u32) {
        let is_answered = read(&mut self.done) == self.level;
        match self.phase {
            Phase::Resetting | Phase::Idle if is_answered => {
                drive(&mut self.reset, false);
                self.level = !self.level;
                drive(&mut self.sync, self.level);
                self.enter(Phase::Cycling);
            }
            Phase::Cycling if is_answered => {
                self.bus.iter_mut().for_each(|pin| drive(pin, false));
                self.now_us = self.now_us.wrapping_add(PERIOD_US);
                self.enter(Phase::Idle);
            }
            _ => {
                let waited = glances().wrapping_sub(self.since_glance);
                assert!(waited < PATIENCE_US / GLANCE_US, "the door's DONE does not follow SYNC");
            }
        }
    }

    fn clock(&mut self) -> Clock {
        Clock::Board { now_us: self.now_us }
    }
}

impl Controller for Train {
    const CAN_REFUSE: bool = false;

    /// A door in reset drives no pin, so its readings count from the end of its first cycle.
    fn reset(&mut self) {
        self.safe_state();
        while !matches!(self.phase, Phase::Idle) {
            cortex_m::asm::wfi();
            self.cycle(0);
        }
    }

    /// Holds the door in reset, which lets go of its actuators.
    fn safe_state(&mut self) {
        drive(&mut self.reset, true);
        let Switches { open_button, close_button, obstacle, .. } = &mut self.switches;
        let pairs = [open_button, close_button, obstacle].into_iter().flatten();
        pairs.chain(&mut self.bus).for_each(|pin| drive(pin, false));
        let Switches { signalling_release, evacuation, interlock_bypass, .. } = &mut self.switches;
        for pin in [signalling_release, evacuation, interlock_bypass, &mut self.sync] {
            drive(pin, false);
        }
        self.level = false;
        self.enter(Phase::Resetting);
    }

    fn observe(&mut self) -> State {
        let pins = &mut self.actuators;
        State {
            alarm: read(&mut pins.alarm),
            chime: read(&mut pins.chime),
            conditions_to_open_satisfied: read(&mut pins.released),
            door_lamp: read(&mut pins.lamp),
            doors_left_close_simultaneously: read(&mut pins.locked[0]),
            doors_left_open_simultaneously: read(&mut pins.open[0]),
            doors_right_close_simultaneously: read(&mut pins.locked[1]),
            doors_right_open_simultaneously: read(&mut pins.open[1]),
            emergency_brake: read(&mut pins.brake),
            traction_enabled: read(&mut pins.traction),
        }
    }

    fn acknowledge_alarm(&mut self) -> Result<(), Refused> {
        self.tell(telegram::HANDLE, 2)
    }

    fn set_atc_command(&mut self, command: Command) -> Result<(), Refused> {
        let order = match command {
            Command::NoCommand => 0,
            Command::OpenLeft => 1,
            Command::OpenRight => 2,
            Command::CloseAll => 3,
        };
        self.tell(telegram::ATC_ORDER, order)
    }

    fn set_cab_close_left(&mut self, pressed: bool) -> Result<(), Refused> {
        turn(&mut self.switches.close_button[0], pressed)
    }

    fn set_cab_close_right(&mut self, pressed: bool) -> Result<(), Refused> {
        turn(&mut self.switches.close_button[1], pressed)
    }

    fn set_cab_open_left(&mut self, pressed: bool) -> Result<(), Refused> {
        turn(&mut self.switches.open_button[0], pressed)
    }

    fn set_cab_open_right(&mut self, pressed: bool) -> Result<(), Refused> {
        turn(&mut self.switches.open_button[1], pressed)
    }

    fn set_evacuation(&mut self, switched_on: bool) -> Result<(), Refused> {
        turn(&mut self.switches.evacuation, switched_on)
    }

    fn set_interlock_bypass(&mut self, switched_on: bool) -> Result<(), Refused> {
        turn(&mut self.switches.interlock_bypass, switched_on)
    }

    fn set_lined_up(&mut self, is_aligned: bool) -> Result<(), Refused> {
        self.tell(telegram::LINED_UP, is_aligned.into())
    }

    fn set_mode(&mut self, mode: Mode) -> Result<(), Refused> {
        let mode = match mode {
            Mode::Automatic => 0,
            Mode::Manual => 1,
            Mode::Depot => 2,
        };
        self.tell(telegram::MODE, mode)
    }

    fn set_obstacle(&mut self, side: Side, detected: bool) -> Result<(), Refused> {
        turn(&mut self.switches.obstacle[usize::from(side == Side::Right)], detected)
    }

    fn set_passenger_handle(&mut self, is_pulled: bool) -> Result<(), Refused> {
        self.tell(telegram::HANDLE, is_pulled.into())
    }

    fn set_platform(&mut self, platform: Platform) -> Result<(), Refused> {
        let platform = match platform {
            Platform::NoPlatform => 0,
            Platform::LeftPlatform => 1,
            Platform::RightPlatform => 2,
            Platform::BothPlatforms => 3,
        };
        self.tell(telegram::BEACON, platform)
    }

    fn set_signalling_release(&mut self, released: bool) -> Result<(), Refused> {
        turn(&mut self.switches.signalling_release, released)
    }

    /// The bus cannot carry a negative speed to the door at all.
    fn set_speed(&mut self, kmh: i32) -> Result<(), Refused> {
        let kmh = u8::try_from(kmh).ok().filter(|&kmh| kmh < telegram::SPEED).ok_or(Refused)?;
        self.tell(telegram::SPEED, kmh)
    }

    fn simultaneous_closing_all_doors_left(&mut self) -> Result<(), Refused> {
        self.tell(telegram::CLOSE, 0)
    }

    fn simultaneous_closing_all_doors_right(&mut self) -> Result<(), Refused> {
        self.tell(telegram::CLOSE, 1)
    }

    fn simultaneous_opening_all_doors_left(&mut self) -> Result<(), Refused> {
        self.tell(telegram::OPEN, 0)
    }

    fn simultaneous_opening_all_doors_right(&mut self) -> Result<(), Refused> {
        self.tell(telegram::OPEN, 1)
    }
}
