//! Joins `models/door.mch` to the door controller.

use controllers::door::Side::{Left, Right};
use controllers::door::{self, Alarm, AtcOrder, DoorController};

pub use crate::bindings::door::*;

#[derive(Default)]
pub struct Door(DoorController);

impl Controller for Door {
    fn reset(&mut self) {
        *self = Self::default();
    }

    fn safe_state(&mut self) {
        self.0.force_shut();
    }

    fn observe(&mut self) -> State {
        let (door, inputs) = (&self.0, &self.0.inputs);
        State {
            alarm: door.alarm() != Alarm::Clear,
            atc_command: match inputs.atc_order {
                None => Command::NoCommand,
                Some(AtcOrder::Open(Left)) => Command::OpenLeft,
                Some(AtcOrder::Open(Right)) => Command::OpenRight,
                Some(AtcOrder::CloseAll) => Command::CloseAll,
            },
            cab_close_left: inputs.left.close_button,
            cab_close_right: inputs.right.close_button,
            cab_open_left: inputs.left.open_button,
            cab_open_right: inputs.right.open_button,
            chime: door.chime_sounding(),
            conditions_to_open_satisfied: door.is_released(),
            door_lamp: door.lamp_lit(),
            doors_left_close_simultaneously: !door.is_open(Left),
            doors_left_open_simultaneously: door.is_open(Left),
            doors_right_close_simultaneously: !door.is_open(Right),
            doors_right_open_simultaneously: door.is_open(Right),
            emergency_brake: door.alarm() == Alarm::Braking,
            evacuation: inputs.evacuation,
            interlock_bypass: inputs.interlock_bypass,
            internal_speed_over_6km_h: door.is_above_walking_pace(),
            lined_up: door.is_lined_up(),
            mode: match door.mode() {
                door::Mode::Automatic => Mode::Automatic,
                door::Mode::Manual => Mode::Manual,
                door::Mode::Depot => Mode::Depot,
            },
            obstacle_left: inputs.left.obstructed,
            obstacle_right: inputs.right.obstructed,
            open_request_left: door.open_requested(Left),
            open_request_right: door.open_requested(Right),
            passenger_handle: door.handle_pulled(),
            platform: match door.platform() {
                None => Platform::NoPlatform,
                Some(door::Platform::On(Left)) => Platform::LeftPlatform,
                Some(door::Platform::On(Right)) => Platform::RightPlatform,
                Some(door::Platform::BothSides) => Platform::BothPlatforms,
            },
            signalling_release: inputs.signalling_release,
            speed: door.speed_kmh().into(),
            standstill: door.is_standing(),
            traction_enabled: door.traction_enabled(),
        }
    }

    fn acknowledge_alarm(&mut self) -> Result<(), Refused> {
        self.0.acknowledge_alarm().or(Err(Refused))
    }

    fn set_atc_command(&mut self, command: Command) -> Result<(), Refused> {
        self.0.inputs.atc_order = match command {
            Command::NoCommand => None,
            Command::OpenLeft => Some(AtcOrder::Open(Left)),
            Command::OpenRight => Some(AtcOrder::Open(Right)),
            Command::CloseAll => Some(AtcOrder::CloseAll),
        };
        Ok(())
    }

    fn set_cab_close_left(&mut self, pressed: bool) -> Result<(), Refused> {
        self.0.inputs.left.close_button = pressed;
        Ok(())
    }

    fn set_cab_close_right(&mut self, pressed: bool) -> Result<(), Refused> {
        self.0.inputs.right.close_button = pressed;
        Ok(())
    }

    fn set_cab_open_left(&mut self, pressed: bool) -> Result<(), Refused> {
        self.0.inputs.left.open_button = pressed;
        Ok(())
    }

    fn set_cab_open_right(&mut self, pressed: bool) -> Result<(), Refused> {
        self.0.inputs.right.open_button = pressed;
        Ok(())
    }

    fn set_evacuation(&mut self, switched_on: bool) -> Result<(), Refused> {
        self.0.inputs.evacuation = switched_on;
        Ok(())
    }

    fn set_interlock_bypass(&mut self, switched_on: bool) -> Result<(), Refused> {
        self.0.inputs.interlock_bypass = switched_on;
        Ok(())
    }

    fn set_lined_up(&mut self, is_aligned: bool) -> Result<(), Refused> {
        self.0.report_alignment(is_aligned).or(Err(Refused))
    }

    fn set_mode(&mut self, mode: Mode) -> Result<(), Refused> {
        let mode = match mode {
            Mode::Automatic => door::Mode::Automatic,
            Mode::Manual => door::Mode::Manual,
            Mode::Depot => door::Mode::Depot,
        };
        self.0.select_mode(mode).or(Err(Refused))
    }

    fn set_obstacle(&mut self, side: Side, detected: bool) -> Result<(), Refused> {
        let side = match side {
            Side::Left => Left,
            Side::Right => Right,
        };
        self.0.inputs.side_mut(side).obstructed = detected;
        Ok(())
    }

    fn set_passenger_handle(&mut self, is_pulled: bool) -> Result<(), Refused> {
        self.0.report_handle(is_pulled);
        Ok(())
    }

    fn set_platform(&mut self, platform: Platform) -> Result<(), Refused> {
        self.0.pass_beacon(match platform {
            Platform::NoPlatform => None,
            Platform::LeftPlatform => Some(door::Platform::On(Left)),
            Platform::RightPlatform => Some(door::Platform::On(Right)),
            Platform::BothPlatforms => Some(door::Platform::BothSides),
        });
        Ok(())
    }

    fn set_signalling_release(&mut self, released: bool) -> Result<(), Refused> {
        self.0.inputs.signalling_release = released;
        Ok(())
    }

    fn set_speed(&mut self, kmh: i32) -> Result<(), Refused> {
        // A cast would wrap an invalid argument into a valid one.
        let kmh = kmh.try_into().or(Err(Refused))?;
        self.0.report_speed(kmh).or(Err(Refused))
    }

    fn simultaneous_closing_all_doors_left(&mut self) -> Result<(), Refused> {
        self.0.close(Left).or(Err(Refused))
    }

    fn simultaneous_closing_all_doors_right(&mut self) -> Result<(), Refused> {
        self.0.close(Right).or(Err(Refused))
    }

    fn simultaneous_opening_all_doors_left(&mut self) -> Result<(), Refused> {
        self.0.open(Left).or(Err(Refused))
    }

    fn simultaneous_opening_all_doors_right(&mut self) -> Result<(), Refused> {
        self.0.open(Right).or(Err(Refused))
    }
}
