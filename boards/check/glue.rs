//! The firmware of `hil check-board`, which builds it once as it is, and once faulty.

pub use crate::bindings::board_check::*;

const IS_FAULTY: bool = false;

#[derive(Default)]
pub struct Glue {
    drive: i32,
    stops: i32,
}

impl Controller for Glue {
    fn reset(&mut self) {
        self.drive = 0;
    }

    fn safe_state(&mut self) {
        self.stops += i32::from(core::mem::take(&mut self.drive) > 0);
    }

    fn observe(&mut self) -> State {
        State { drive: self.drive }
    }

    fn set_drive(&mut self, percent: i32) -> Result<(), Refused> {
        self.drive = if IS_FAULTY { percent.min(99) } else { percent };
        Ok(())
    }

    fn stops(&mut self) -> Result<i32, Refused> {
        Ok(self.stops)
    }

    fn crash(&mut self) -> Result<(), Refused> {
        assert!(!IS_FAULTY, "on purpose");
        Ok(())
    }

    fn hang(&mut self) -> Result<(), Refused> {
        while core::hint::black_box(IS_FAULTY) {}
        Ok(())
    }
}
