//! Joins `models/validator.mch` to the ticket validator.

use controllers::validator::{self, Display, Pass, Purse};

pub use crate::bindings::validator::*;
use crate::narrow;

#[derive(Default)]
pub struct Validator(validator::Validator);

impl Controller for Validator {
    fn reset(&mut self) {
        *self = Self::default();
    }

    /// A validator moves nothing.
    fn safe_state(&mut self) {}

    fn observe(&mut self) -> State {
        State {
            clock: self.0.minute().cast_signed(),
            journal: self.0.journal().collect(),
            takings: self.0.takings().into(),
            zone: self.0.zone().into(),
        }
    }

    fn enter_zone(&mut self, new_zone: i32) -> Result<(), Refused> {
        self.0.pass_beacon(narrow(new_zone)?).or(Err(Refused))
    }

    fn pay(
        &mut self,
        balance: i32,
        destination: i32,
        concession: bool,
        paid_at: i32,
    ) -> Result<PayResults, Refused> {
        let mut purse = Purse { cents: narrow(balance)?, concession, paid_at: narrow(paid_at)? };
        let display = self.0.charge(&mut purse, narrow(destination)?).or(Err(Refused))?;
        Ok(PayResults { verdict: verdict(display), remaining: purse.cents.into() })
    }

    fn set_clock(&mut self, minute: i32) -> Result<(), Refused> {
        self.0.synchronise(narrow(minute)?).or(Err(Refused))
    }

    fn show_pass(
        &mut self,
        from_zone: i32,
        to_zone: i32,
        last_minute: i32,
    ) -> Result<Verdict, Refused> {
        let pass = Pass {
            inner_zone: narrow(from_zone)?,
            outer_zone: narrow(to_zone)?,
            last_minute: narrow(last_minute)?,
        };
        self.0.check(&pass).map(verdict).or(Err(Refused))
    }

    fn upload(&mut self) -> Result<i32, Refused> {
        self.0.next_upload().map(i32::from).ok_or(Refused)
    }
}

fn verdict(display: Display) -> Verdict {
    match display {
        Display::Welcome => Verdict::Accepted,
        Display::FreeTransfer => Verdict::Transfer,
        Display::PassExpired => Verdict::Expired,
        Display::NotValidHere => Verdict::WrongZone,
        Display::TopUp => Verdict::TooLittle,
        Display::OutOfService => Verdict::OutOfService,
    }
}
