//! Joins `models/tank.mch` to the tank controller.

use controllers::tank;

pub use crate::bindings::tank::*;

#[derive(Default)]
pub struct Tank(tank::Tank);

impl Controller for Tank {
    fn reset(&mut self) {
        *self = Self::default();
    }

    /// Pump and valve run only within a dose, so there is nothing to stop.
    fn safe_state(&mut self) {}

    fn observe(&mut self) -> State {
        State { level: self.0.litres().into() }
    }

    fn draw(&mut self, litres: i32) -> Result<i32, Refused> {
        let given = self.0.draw(dose(litres)?).or(Err(Refused))?;
        Ok(given.into())
    }

    fn fill(&mut self, litres: i32) -> Result<(), Refused> {
        self.0.fill(dose(litres)?).or(Err(Refused))
    }

    fn is_low(&mut self) -> Result<bool, Refused> {
        Ok(self.0.is_low())
    }
}

/// A cast would wrap an invalid argument into a valid one.
fn dose(litres: i32) -> Result<u8, Refused> {
    litres.try_into().or(Err(Refused))
}
