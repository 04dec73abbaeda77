//! The dosing logic of a water tank.

const CAPACITY_LITRES: u8 = 100;
/// The most that the pump or the outlet valve moves in one dose.
const MAX_DOSE_LITRES: u8 = 20;
const LOW_MARK_LITRES: u8 = 10;

/// Why a dose was not carried out. The tank is as it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    DoseOutOfRange,
    WouldOverflow,
}

/// A tank, empty at first.
#[derive(Debug, Default)]
pub struct Tank {
    litres: u8,
}

impl Tank {
    pub fn fill(&mut self, litres: u8) -> Result<(), Error> {
        check_dose(litres)?;
        if litres > CAPACITY_LITRES - self.litres {
            return Err(Error::WouldOverflow);
        }
        self.litres += litres;
        Ok(())
    }

    /// Returns the litres given, which are fewer than asked for if the tank runs dry.
    pub fn draw(&mut self, litres: u8) -> Result<u8, Error> {
        check_dose(litres)?;
        let given = litres.min(self.litres);
        self.litres -= given;
        Ok(given)
    }

    pub fn litres(&self) -> u8 {
        self.litres
    }

    pub fn is_low(&self) -> bool {
        self.litres < LOW_MARK_LITRES
    }
}

fn check_dose(litres: u8) -> Result<(), Error> {
    match litres {
        1..=MAX_DOSE_LITRES => Ok(()),
        _ => Err(Error::DoseOutOfRange),
    }
}
