//! From the model's values to a device's, and back.

use std::sync::Arc;

use hil_model::{Diagnostic, Domain, Integer, SetDomain, SetId, Shape, Value};
use itertools::Itertools;

use crate::mapping::raw::Raw;
use crate::mapping::table::Table;
use crate::mapping::values::Values;

/// The most keys of a function that is an array, or that is read key by key.
pub(crate) const MAX_KEYS: u64 = 4_096;
/// How far from a whole number rounding may leave a float, as a share of it: a few bits of an `f32`.
const FLOAT_ERROR: f64 = 1e-6;

/// The keys that any action or reading may have. The model's value is `raw * scale + offset`.
#[derive(Clone, Debug)]
pub struct Conversion {
    values: Arc<Values>,
    scale: f64,
    offset: f64,
    /// Integers are text, in hexadecimal.
    is_hex: bool,
    /// A fraction is rounded, since there is a tolerance.
    pub(crate) rounds: bool,
}

impl Conversion {
    pub(crate) fn read(entry: &mut Table, values: &Arc<Values>) -> Result<Self, Diagnostic> {
        let own = entry.table("values")?;
        let conversion = Conversion {
            values: if entry.has("values") { values.with(own)?.into() } else { Arc::clone(values) },
            scale: entry.get("scale")?.unwrap_or(1.0),
            offset: entry.get("offset")?.unwrap_or(0.0),
            is_hex: entry.get("hex")?.unwrap_or(false),
            rounds: false,
        };
        match (conversion.scale.is_normal(), conversion.offset.is_finite()) {
            (false, _) => Err(entry.error("scale", "a scale is a number other than 0")),
            (_, false) => Err(entry.error("offset", "an offset is a finite number")),
            _ => Ok(conversion),
        }
    }

    /// `domain` tells a sequence from any other set of pairs. `None` if an integer is too large.
    pub fn encode(&self, value: &Value, domain: &Domain) -> Option<Raw> {
        let all = |items: &[Value], domain: &Domain| -> Option<Vec<Raw>> {
            items.iter().map(|item| self.encode(item, domain)).collect()
        };
        Some(match value {
            Value::Bool(truth) => self.values.encode(None, usize::from(*truth)),
            Value::Element(set, place) => self.values.encode(Some(*set), *place as usize),
            Value::Int(number) => self.encode_number(number)?,
            Value::String(text) => Raw::Text(text.to_string()),
            Value::Pair(pair) => {
                let (left, right) = domain.sides();
                Raw::List(vec![self.encode(&pair.0, &left)?, self.encode(&pair.1, &right)?])
            }
            Value::Record(fields) => Raw::List(all(
                &fields.iter().map(|it| it.1.clone()).collect_vec(),
                &Domain::Anything,
            )?),
            Value::Set(set) => {
                let may_be_sequence = match domain {
                    Domain::Set(domain) => domain.shape == Shape::Sequence,
                    _ => {
                        matches!(set.first(), Some(Value::Pair(pair)) if matches!(pair.0, Value::Int(_)))
                    }
                };
                match may_be_sequence.then(|| set.items()).flatten() {
                    Some(items) => Raw::List(all(&items, &domain.element().sides().1)?),
                    // Its items alone would pass for a sequence.
                    None if may_be_sequence && matches!(domain, Domain::Set(_)) => return None,
                    None => Raw::Set(all(set, &domain.element())?),
                }
            }
        })
    }

    fn encode_number(&self, number: &Integer) -> Option<Raw> {
        let mut raw = Raw::Int(number.to_i128()?);
        if self.is_scaled() {
            // Twelve digits drop the error of the division, and keep all that a device can hold.
            let scaled: f64 =
                format!("{:.11e}", (raw.float()? - self.offset) / self.scale).parse().ok()?;
            raw = if scaled.fract() == 0.0 { Raw::Int(scaled as i128) } else { Raw::Float(scaled) };
        }
        match self.is_hex {
            true => u64::try_from(raw.integer()?).ok().map(|it| Raw::Text(format!("{it:02X}"))),
            false => Some(raw),
        }
    }

    fn is_scaled(&self) -> bool {
        (self.scale, self.offset) != (1.0, 0.0)
    }

    /// The error completes a sentence that starts with the variable's name.
    pub fn decode(&self, raw: &Raw, domain: &Domain) -> Result<Value, String> {
        let not = |what: &str| format!("holds `{raw}`, which is no {what}");
        match domain {
            Domain::Bool => self.decode_element(None, raw),
            Domain::Given(set, _) => self.decode_element(Some(*set), raw),
            Domain::Int(_) => self.decode_number(raw),
            Domain::String(_) => Ok(Value::String(raw.to_string().into())),
            Domain::Nothing | Domain::Anything => Err(not("value that the model allows")),
            Domain::Pair(left, right) => match &self.items(raw)?[..] {
                [only @ Raw::List(_)] => self.decode(only, domain),
                [first, second] => {
                    Ok(Value::pair(self.decode(first, left)?, self.decode(second, right)?))
                }
                [first @ .., last] if first.len() > 1 => Ok(Value::pair(
                    self.decode(&Raw::List(first.into()), left)?,
                    self.decode(last, right)?,
                )),
                _ => Err(not("pair")),
            },
            Domain::Record(fields) => {
                let items = self.items(raw)?;
                let field = |(place, (name, domain)): (usize, &(hil_model::Name, Domain))| {
                    let named = items.iter().find_map(|item| match item {
                        Raw::List(pair) if pair.len() == 2 && pair[0].to_string() == **name => {
                            Some(&pair[1])
                        }
                        _ => None,
                    });
                    let item = named.or(items.get(place).filter(|_| items.len() == fields.len()));
                    Ok((
                        name.clone(),
                        self.decode(item.ok_or_else(|| not("such record"))?, domain)?,
                    ))
                };
                fields
                    .iter()
                    .enumerate()
                    .map(field)
                    .collect::<Result<Vec<_>, String>>()
                    .map(|it| Value::Record(it.into()))
            }
            Domain::Set(set) => self.decode_set(raw, set),
        }
    }

    fn decode_element(&self, set: Option<SetId>, raw: &Raw) -> Result<Value, String> {
        let known = || self.values.listing(set, raw);
        self.values
            .decode(set, raw)
            .ok_or_else(|| format!("holds `{raw}`, which is none of: {}", known()))
    }

    fn decode_number(&self, raw: &Raw) -> Result<Value, String> {
        let not_a_number = || format!("holds `{raw}`, which is no number");
        let number = match raw {
            Raw::Text(text) => Raw::number(text, self.is_hex).ok_or_else(not_a_number)?,
            Raw::Named { number, .. } => Raw::Int(*number),
            _ => raw.clone(),
        };
        // A count is only as exact as its step.
        let step = match number {
            Raw::Int(number) if !self.is_scaled() => return Ok(Value::int(number)),
            Raw::Int(_) => self.scale.abs(),
            _ => 0.0,
        };
        let scaled = number.float().map(|it| it * self.scale + self.offset);
        let scaled = scaled.filter(|it| it.is_finite()).ok_or_else(not_a_number)?;
        let slack = step / 2.0 + FLOAT_ERROR * scaled.abs().max(1.0);
        match self.rounds || (scaled - scaled.round()).abs() <= slack {
            true => Ok(Value::int(scaled.round() as i128)),
            false => Err(format!(
                "holds {}, which is no whole number, and has no tolerance",
                scaled as f32
            )),
        }
    }

    fn decode_set(&self, raw: &Raw, set: &SetDomain) -> Result<Value, String> {
        let all = |items: &[Raw], domain: &Domain| -> Result<Vec<Value>, String> {
            items.iter().map(|item| self.decode(item, domain)).collect()
        };
        if let (Raw::Int(mask), Shape::Plain) = (raw, set.shape) {
            let bits = (0..64).filter(|bit| mask >> bit & 1 == 1).map(Raw::Int).collect_vec();
            return all(&bits, &set.element).map(Value::set);
        }
        let items = self.items(raw)?;
        if set.shape == Shape::Plain {
            return all(&items, &set.element).map(Value::set);
        }
        let (keys, range) = set.element.sides();
        let is_compound = matches!(range, Domain::Pair(..) | Domain::Record(_) | Domain::Set(_));
        let has_keys = items.iter().all(|item| matches!(item, Raw::List(_)));
        match (set.shape, keys.values(MAX_KEYS)) {
            (Shape::Sequence, _) if is_compound || !has_keys => {
                all(&items, &range).map(Value::sequence)
            }
            _ if has_keys => all(&items, &set.element).map(Value::set),
            (_, Some(keys)) if keys.len() == items.len() => {
                let pairs = keys.into_iter().zip(all(&items, &range)?);
                Ok(Value::set(pairs.map(|(key, value)| Value::pair(key, value))))
            }
            _ => Err(format!("holds `{raw}`, which is not one value for each key")),
        }
    }

    pub(crate) fn items(&self, raw: &Raw) -> Result<Vec<Raw>, String> {
        let is_dump = |text: &str| self.is_hex && text.bytes().all(|it| it.is_ascii_hexdigit());
        let items = match raw {
            Raw::List(items) | Raw::Set(items) => Some(items.clone()),
            Raw::Text(text) if is_dump(text) && text.len() % 2 == 0 => Some(
                (0..text.len()).step_by(2).map(|at| Raw::Text(text[at..at + 2].into())).collect(),
            ),
            Raw::Text(text) => Raw::list(text),
            _ => None,
        };
        items.ok_or_else(|| format!("holds `{raw}`, which is no list"))
    }
}
