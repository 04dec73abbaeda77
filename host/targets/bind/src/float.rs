//! Integers of the model that the firmware holds as floats.

use std::fmt;

use hil_harness::float::NOT_FINITE;
use hil_model::{Name, Value};

use crate::codec::ACCEPTED;
use crate::datum::take;
use crate::wire_type::in_wire_order;
use crate::{Answer, Defect, Field, Interface, Malformed, Observation, WireType};

/// A float with a tolerance travels in so many parts of the model's unit.
const PARTS: u32 = 1000;
/// An `f64` holds every integer up to here.
const LARGEST_TERM: u64 = 1 << 53;

/// The controller's value is the model's, times a scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float {
    /// 32 or 64.
    pub bits: u32,
    /// What 1 on the wire stands for, as a fraction.
    pub(crate) unit: (u64, u64),
    /// The units in 1 of the model.
    pub(crate) parts: u32,
    /// The greatest difference that passes, in units.
    pub(crate) tolerance: u32,
}

impl Float {
    /// Without a `tolerance`, a value is rounded to the model's nearest. The error names the
    /// argument that is out of range.
    pub fn new(bits: u32, scale: f64, tolerance: Option<f64>) -> Result<Float, &'static str> {
        let parts = if tolerance.is_some() { PARTS } else { 1 };
        let denominators =
            (0..=12).map(|digits| 10_u64.pow(digits)).chain((1..=40).map(|it| 1 << it));
        let fraction =
            |denominator: u64| ((scale * denominator as f64).round() as u64, denominator);
        let is_exact = |&(above, below): &(u64, u64)| above as f64 / below as f64 == scale;
        let (above, below) = denominators.map(fraction).find(is_exact).unwrap_or(fraction(1 << 43));
        if !(1e-9..=1e9).contains(&scale) || above > LARGEST_TERM {
            return Err("scale");
        }
        let units = (tolerance.unwrap_or(0.0) / scale * f64::from(parts)).round();
        if !(0.0..=f64::from(u32::MAX / 2)).contains(&units) {
            return Err("tolerance");
        }
        Ok(Float { bits, unit: (above, below * u64::from(parts)), parts, tolerance: units as u32 })
    }

    /// How far the nearest integer of a value that is within the tolerance may be off.
    pub(crate) fn margin(self) -> u32 {
        (self.tolerance + self.parts / 2) / self.parts
    }

    pub(crate) fn units(self, value: &Value) -> Option<i64> {
        value.as_int().to_i64()?.checked_mul(self.parts.into()).filter(|&it| it != NOT_FINITE)
    }

    /// The model's integer that is nearest.
    pub(crate) fn nearest(self, units: i64) -> Result<Value, Defect> {
        let parts = i128::from(self.parts);
        match units {
            NOT_FINITE => Err(Defect::NotFinite),
            _ => Ok(Value::int((i128::from(units) + parts / 2).div_euclid(parts))),
        }
    }

    fn decimal(self, units: i64) -> f64 {
        units as f64 * self.unit.0 as f64 / self.unit.1 as f64
    }
}

/// The text that is hashed.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "f{}({}/{},{})", self.bits, self.unit.0, self.unit.1, self.parts)
    }
}

impl WireType {
    /// The integer that it is, or that its items are.
    pub(crate) fn number_mut(&mut self) -> Option<&mut WireType> {
        match self {
            Self::Sequence { item, .. } | Self::Array { item, .. } => {
                item.is_integer().then_some(&mut **item)
            }
            _ => self.is_integer().then_some(self),
        }
    }

    /// The float that it is, or that its items are.
    pub(crate) fn float(&self) -> Option<Float> {
        match self {
            Self::Float(float) => Some(*float),
            Self::Sequence { item, .. } | Self::Array { item, .. } => item.float(),
            _ => None,
        }
    }
}

impl Interface {
    /// Fails if a float in the bytes that were `observed` is further from what was `expected` than
    /// its tolerance. Its nearest integer could hide that.
    pub fn check_floats(
        &self,
        operation: Option<usize>,
        expected: &Observation,
        mut observed: &[u8],
    ) -> Result<(), Malformed> {
        let bytes = &mut observed;
        self.variables().iter().zip(&expected.state).try_for_each(|it| check(it.0, it.1, bytes))?;
        match (operation, &expected.answer, bytes.split_off_first()) {
            (Some(operation), Answer::Results(results), Some(&ACCEPTED)) => {
                let mut fields = in_wire_order(&self.operation(operation).1.results);
                fields.try_for_each(|(at, field)| check(field, &results[at], bytes))
            }
            _ => Ok(()),
        }
    }
}

/// Takes one field from the front of `bytes`.
fn check(
    field @ Field { name, ty }: &Field,
    expected: &Value,
    bytes: &mut &[u8],
) -> Result<(), Malformed> {
    let malformed = |defect| Malformed { name: Some(Name::clone(name)), defect };
    let mut own = *bytes;
    field.read(bytes)?;
    let Some(float) = ty.float().filter(|float| float.parts > 1) else { return Ok(()) };
    let wanted = ty.write(expected, Vec::new()).unwrap_or_default();
    let mut wanted = wanted.as_slice();
    // Sequences of different lengths differ plainly.
    if !ty.is_integer() && take::<u32>(&mut wanted) != take(&mut own) {
        return Ok(());
    }
    while let (Ok(wanted), Ok(found)) = (take::<i64>(&mut wanted), take(&mut own)) {
        if wanted.abs_diff(found) > float.tolerance.into() {
            let [found, tolerance, wanted] =
                [found, float.tolerance.into(), wanted].map(|it| float.decimal(it));
            let how = format!("holds {found}, which is more than {tolerance} from {wanted}");
            return Err(malformed(Defect::Unexpected(how)));
        }
    }
    Ok(())
}
