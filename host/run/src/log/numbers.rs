//! Numbers as loggers and spreadsheets write them.

/// `digits` times ten to the power of `exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    digits: i128,
    exponent: i32,
}

/// What a lone point or comma before three digits is.
#[derive(Clone, Copy)]
pub enum Marks {
    /// The point is decimal, and the comma parts thousands. So it is where commas part the cells.
    English,
    /// Either is decimal.
    Decimal,
    Unknown,
}

#[derive(Debug, PartialEq, Eq)]
pub enum NoNumber {
    Malformed,
    /// As `1.500` is, where the decimal mark is not known.
    Ambiguous,
}

impl Decimal {
    pub fn parse(text: &str, marks: Marks) -> Result<Decimal, NoNumber> {
        let unsigned = text.strip_prefix(['-', '−']);
        let rest = unsigned.or(text.strip_prefix('+')).unwrap_or(text);
        let (rest, exponent) = match rest.split_once(['e', 'E']) {
            Some((rest, exponent)) => {
                (rest, exponent.parse::<i16>().map_err(|_| NoNumber::Malformed)?)
            }
            None => (rest, 0),
        };
        let (whole, fraction) = split(rest, marks)?;
        let mut groups = whole.split(['.', ',', ' ', '\'', '’', '\u{a0}', '\u{202f}']);
        let first = groups.next().unwrap_or_default();
        let is_grouped = first.len() < whole.len();
        if (is_grouped && !(1..=3).contains(&first.len()))
            || groups.clone().any(|group| group.len() != 3)
            || first.len() + fraction.len() == 0
        {
            return Err(NoNumber::Malformed);
        }
        let fraction = fraction.trim_end_matches('0');
        let mut all = [first].into_iter().chain(groups).chain([fraction]).flat_map(str::chars);
        let push = |sum: i128, it: char| sum.checked_mul(10)?.checked_add(it.to_digit(10)?.into());
        let digits = all.try_fold(0, push).ok_or(NoNumber::Malformed)?;
        Ok(Decimal {
            digits: if unsigned.is_some() { -digits } else { digits },
            exponent: i32::from(exponent) - fraction.len() as i32,
        })
    }

    /// The number times ten to the power of `shift`, cut to an integer, and whether that is exact.
    pub fn scaled(self, shift: i32) -> Option<(i128, bool)> {
        let exponent = self.exponent + shift;
        let power = 10_i128.checked_pow(exponent.unsigned_abs());
        match (exponent >= 0, power) {
            (true, power) => Some((self.digits.checked_mul(power?)?, true)),
            (false, Some(power)) => Some((self.digits / power, self.digits % power == 0)),
            (false, None) => Some((0, self.digits == 0)),
        }
    }
}

/// What stands before the decimal mark, and after it.
fn split(text: &str, marks: Marks) -> Result<(&str, &str), NoNumber> {
    let Some(at) = text.rfind(['.', ',']) else { return Ok((text, "")) };
    let (whole, mark, fraction) = (&text[..at], &text[at..=at], &text[at + 1..]);
    let may_be_thousands =
        fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    match marks {
        _ if whole.contains(mark) => Ok((text, "")),
        Marks::English if may_be_thousands && mark == "," => Ok((text, "")),
        Marks::Unknown if may_be_thousands => Err(NoNumber::Ambiguous),
        _ => Ok((whole, fraction)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn thousandths(text: &str, marks: Marks) -> Result<i128, NoNumber> {
        Decimal::parse(text, marks).map(|it| it.scaled(3).unwrap().0)
    }

    #[test]
    fn a_number_has_its_value_however_it_is_written() {
        for text in ["1500", "+1500", "1500.0", "1500,00", "1 500", "1'500", "1.500,0", "1.5E+3"] {
            assert_eq!(thousandths(text, Marks::Unknown), Ok(1_500_000), "{text}");
        }
        assert_eq!(thousandths("−0,250", Marks::Unknown), Ok(-250));
        assert_eq!(thousandths("1,234,567", Marks::Unknown), Ok(1_234_567_000));
        assert_eq!(thousandths("1,500", Marks::English), Ok(1_500_000));
        assert_eq!(thousandths("1.500", Marks::English), Ok(1_500));
        assert_eq!(thousandths("1,500", Marks::Decimal), Ok(1_500));
    }

    #[test]
    fn what_is_ambiguous_or_no_number_is_not_guessed() {
        assert_eq!(thousandths("1.500", Marks::Unknown), Err(NoNumber::Ambiguous));
        for text in ["", "-", ".", "1 2", "1.2.3", "12a", "1e", "1e99999", "--1"] {
            assert_eq!(thousandths(text, Marks::Unknown), Err(NoNumber::Malformed), "{text}");
        }
    }
}
