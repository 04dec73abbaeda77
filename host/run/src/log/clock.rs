//! The times of rows: a count of some unit, or a time of day.

use crate::log::numbers::{Decimal, Marks};

const SECOND: i64 = 1_000_000;
const HOUR: i64 = 3_600 * SECOND;
const DAY: i64 = 24 * HOUR;

/// A unit of time, as the power of ten that turns it into microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unit(i32);

impl Unit {
    pub const SECONDS: Unit = Unit(6);

    pub fn named(name: &str) -> Option<Unit> {
        Some(Unit(match &*name.to_lowercase() {
            "s" | "sec" | "secs" | "seconds" => 6,
            "ms" | "msec" | "millis" | "milliseconds" => 3,
            "us" | "µs" | "μs" | "usec" | "micros" | "microseconds" => 0,
            "ns" | "nsec" | "nanoseconds" => -3,
            _ => return None,
        }))
    }
}

/// Only the gaps between times matter, and those only up to a deadline. So a date counts as the
/// day after the one before it, and it need not be known whether 01/02 is in January.
pub struct Clock {
    unit: Unit,
    date: String,
    midnight: i64,
    last_of_day: i64,
}

impl Clock {
    pub fn new(unit: Unit) -> Clock {
        Clock { unit, date: String::new(), midnight: 0, last_of_day: 0 }
    }

    pub fn micros(&mut self, text: &str) -> Option<i64> {
        let Some(colon) = text.find(':') else {
            let number = text.trim_end_matches(char::is_alphabetic);
            let unit = match &text[number.len()..] {
                "" => self.unit,
                name => Unit::named(name)?,
            };
            return count(number.trim_end(), unit);
        };
        let (date, time) =
            text.split_at(text[..colon].trim_end_matches(|it: char| it.is_ascii_digit()).len());
        let (of_day, offset) = time_of_day(time)?;
        let is_next_day = match date {
            "" => self.last_of_day - of_day > 23 * HOUR,
            _ => date != self.date,
        };
        if is_next_day {
            self.midnight += DAY;
            date.clone_into(&mut self.date);
        }
        self.last_of_day = of_day;
        Some(self.midnight + of_day - offset)
    }
}

fn count(number: &str, unit: Unit) -> Option<i64> {
    Decimal::parse(number, Marks::Decimal).ok()?.scaled(unit.0)?.0.try_into().ok()
}

/// `14:03:07.250`, `2:03:07 PM` or `03:07.2`, and how far its zone is ahead.
fn time_of_day(text: &str) -> Option<(i64, i64)> {
    let end =
        text.find(|it: char| !it.is_ascii_digit() && !":.,".contains(it)).unwrap_or(text.len());
    let (time, suffix) = (&text[..end], text[end..].trim().to_uppercase());
    let mut parts = time.rsplitn(3, ':');
    let seconds = count(parts.next()?, Unit::SECONDS).filter(|it| *it < 61 * SECOND)?;
    let minutes: u8 = parts.next()?.parse().ok()?;
    let hours: u16 = match parts.next() {
        Some(hours) => hours.parse().ok()?,
        // Without a fraction, `14:03` may as well be hours and minutes.
        None => time.contains(['.', ',']).then_some(0)?,
    };
    let (hours, offset) = match &*suffix {
        "" | "Z" | "UTC" | "GMT" => (hours, 0),
        "AM" => (hours % 12, 0),
        "PM" => (hours % 12 + 12, 0),
        zone => {
            let digits = zone.strip_prefix(['+', '-'])?.replace(':', "");
            let both: u16 = format!("{digits:0<4}").parse().ok()?;
            let offset = i64::from(both / 100) * HOUR + i64::from(both % 100) * 60 * SECOND;
            (hours, if zone.starts_with('-') { -offset } else { offset })
        }
    };
    Some((i64::from(hours) * HOUR + i64::from(minutes) * 60 * SECOND + seconds, offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gap_between_two_times_is_the_same_however_they_are_written() {
        for [first, second] in [
            ["9.9", "10,15"],
            ["9900 ms", "10.15s"],
            ["59.9", "1:00.15"],
            ["23:59:59.900", "00:00:00.150"],
            ["31/12/2024 11:59:59.9 PM", "01/01/2025 12:00:00.15 AM"],
            ["2024-03-31T01:59:59.900+01:00", "2024-03-31T03:00:00.150+02:00"],
        ] {
            let mut clock = Clock::new(Unit::SECONDS);
            let start = clock.micros(first).unwrap();
            assert_eq!(clock.micros(second).unwrap() - start, 250_000, "{second}");
        }
        for text in ["soon", "14:03", "1 fortnight", "2024-01-01"] {
            assert_eq!(Clock::new(Unit::SECONDS).micros(text), None, "{text}");
        }
    }
}
