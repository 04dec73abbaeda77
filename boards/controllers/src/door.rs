//! The door controller of a subway train.
//!
//! It stores its inputs and what it has latched. Every output is computed from those when it is
//! read, so none can be left stale.

/// The odometer's range. A higher reading is a sensor fault.
const MAX_SPEED_KMH: u8 = 120;
/// Above this speed no door may be open.
const WALKING_PACE_KMH: u8 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

/// Who drives the train.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    Automatic,
    #[default]
    Manual,
    Depot,
}

/// An order from automatic train control (ATC).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtcOrder {
    Open(Side),
    CloseAll,
}

/// The platform that the last beacon announced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Platform {
    On(Side),
    BothSides,
}

/// Why an input or a command was rejected. A rejection changes nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rejection {
    ImplausibleSpeed,
    Moving,
    NoPlatform,
    NotReleased,
    AlreadyClosed,
    NotRequested,
    Evacuating,
    NoAlarm,
    HandleStillPulled,
}

/// The buttons and the sensor that belong to one side of the train.
#[derive(Clone, Copy, Debug, Default)]
pub struct SideInputs {
    pub open_button: bool,
    pub close_button: bool,
    pub obstructed: bool,
}

/// The inputs that may change at any time.
#[derive(Clone, Copy, Debug, Default)]
pub struct Inputs {
    pub left: SideInputs,
    pub right: SideInputs,
    pub atc_order: Option<AtcOrder>,
    pub signalling_release: bool,
    pub evacuation: bool,
    pub interlock_bypass: bool,
}

impl Inputs {
    pub fn side(&self, side: Side) -> &SideInputs {
        match side {
            Side::Left => &self.left,
            Side::Right => &self.right,
        }
    }

    pub fn side_mut(&mut self, side: Side) -> &mut SideInputs {
        match side {
            Side::Left => &mut self.left,
            Side::Right => &mut self.right,
        }
    }
}

/// What a passenger's handle has latched. Only an acknowledgement lowers it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    #[default]
    Clear,
    Sounding,
    Braking,
}

#[derive(Clone, Copy, Debug)]
struct Stop {
    platform: Platform,
    lined_up: bool,
}

/// The controller. It powers up at a standstill between stations, with all doors shut.
#[derive(Debug, Default)]
pub struct DoorController {
    pub inputs: Inputs,
    speed_kmh: u8,
    mode: Mode,
    stop: Option<Stop>,
    open: [bool; 2],
    chime: bool,
    handle_pulled: bool,
    alarm: Alarm,
}

/// Commands and events.
impl DoorController {
    /// Opens one side, if somebody asks for it and it is safe to step out there.
    pub fn open(&mut self, side: Side) -> Result<(), Rejection> {
        if !self.is_released() {
            return Err(Rejection::NotReleased);
        }
        if self.open_requested(side) && (self.has_platform_on(side) || self.may_open_anywhere()) {
            self.open[side as usize] = true;
        }
        Ok(())
    }

    /// Closes one side, or sounds the chime if its doorway is blocked.
    pub fn close(&mut self, side: Side) -> Result<(), Rejection> {
        if !self.is_open(side) {
            return Err(Rejection::AlreadyClosed);
        }
        if !self.inputs.side(side).close_button && !self.atc_orders(AtcOrder::CloseAll) {
            return Err(Rejection::NotRequested);
        }
        if self.inputs.evacuation {
            return Err(Rejection::Evacuating);
        }
        let obstructed = self.inputs.side(side).obstructed;
        self.open[side as usize] = obstructed;
        self.chime = obstructed;
        Ok(())
    }

    /// Shuts both sides, whatever anybody asks.
    pub fn force_shut(&mut self) {
        self.open = [false; 2];
        self.chime = false;
    }

    pub fn report_speed(&mut self, kmh: u8) -> Result<(), Rejection> {
        if kmh > MAX_SPEED_KMH {
            return Err(Rejection::ImplausibleSpeed);
        }
        self.speed_kmh = kmh;
        if self.is_above_walking_pace() {
            self.force_shut();
        }
        Ok(())
    }

    pub fn select_mode(&mut self, mode: Mode) -> Result<(), Rejection> {
        if !self.is_standing() {
            return Err(Rejection::Moving);
        }
        self.mode = mode;
        Ok(())
    }

    pub fn pass_beacon(&mut self, platform: Option<Platform>) {
        self.stop = platform.map(|platform| Stop { platform, lined_up: false });
    }

    pub fn report_alignment(&mut self, lined_up: bool) -> Result<(), Rejection> {
        self.stop.as_mut().ok_or(Rejection::NoPlatform)?.lined_up = lined_up;
        Ok(())
    }

    pub fn report_handle(&mut self, pulled: bool) {
        self.handle_pulled = pulled;
        if pulled {
            // A train stopped in a tunnel is harder to evacuate than one that runs on.
            let response = match self.stop {
                Some(_) => Alarm::Braking,
                None => Alarm::Sounding,
            };
            self.alarm = self.alarm.max(response);
        }
    }

    pub fn acknowledge_alarm(&mut self) -> Result<(), Rejection> {
        if self.alarm == Alarm::Clear {
            return Err(Rejection::NoAlarm);
        }
        if self.handle_pulled {
            return Err(Rejection::HandleStillPulled);
        }
        self.alarm = Alarm::Clear;
        Ok(())
    }
}

/// Outputs and status.
impl DoorController {
    pub fn is_open(&self, side: Side) -> bool {
        self.open[side as usize]
    }

    pub fn lamp_lit(&self) -> bool {
        self.open.contains(&true)
    }

    pub fn traction_enabled(&self) -> bool {
        !self.open.contains(&true) || self.inputs.interlock_bypass
    }

    pub fn chime_sounding(&self) -> bool {
        self.chime
    }

    pub fn alarm(&self) -> Alarm {
        self.alarm
    }

    pub fn handle_pulled(&self) -> bool {
        self.handle_pulled
    }

    pub fn speed_kmh(&self) -> u8 {
        self.speed_kmh
    }

    pub fn is_standing(&self) -> bool {
        self.speed_kmh == 0
    }

    pub fn is_above_walking_pace(&self) -> bool {
        self.speed_kmh > WALKING_PACE_KMH
    }

    pub fn mode(&self) -> Mode {
        self.mode
    }

    pub fn platform(&self) -> Option<Platform> {
        self.stop.map(|stop| stop.platform)
    }

    pub fn is_lined_up(&self) -> bool {
        self.stop.is_some_and(|stop| stop.lined_up)
    }

    /// Whether the train stands where its doors may open.
    pub fn is_released(&self) -> bool {
        let berthed = self.is_lined_up() && self.inputs.signalling_release;
        self.is_standing() && (berthed || self.may_open_anywhere())
    }

    /// Whether whoever drives the train asks for this side to open.
    pub fn open_requested(&self, side: Side) -> bool {
        match self.mode {
            Mode::Automatic => self.atc_orders(AtcOrder::Open(side)),
            Mode::Manual | Mode::Depot => self.inputs.side(side).open_button,
        }
    }

    fn atc_orders(&self, order: AtcOrder) -> bool {
        self.mode == Mode::Automatic && self.inputs.atc_order == Some(order)
    }

    fn has_platform_on(&self, side: Side) -> bool {
        [Some(Platform::On(side)), Some(Platform::BothSides)].contains(&self.platform())
    }

    fn may_open_anywhere(&self) -> bool {
        self.mode == Mode::Depot || self.inputs.evacuation
    }
}
