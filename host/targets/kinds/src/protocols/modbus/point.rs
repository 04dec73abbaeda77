//! Where a value lies among a server's coils and registers, and how it is stored there.

use hil_model::Diagnostic;
use itertools::Itertools;
use serde::Deserialize;

use crate::mapping::raw::Raw;
use crate::mapping::table::Table;
use crate::protocols::number::{BitField, Number, text};

/// The keys of the four tables, in the order of the functions that read them.
const AREAS: [(&str, Area); 4] = [
    ("coil", Area::Coil),
    ("discrete", Area::Discrete),
    ("holding", Area::Holding),
    ("input", Area::Input),
];
/// Higher ones are reserved on a serial line, and 0 is the broadcast, which nobody answers.
const LAST_SERIAL_UNIT: u8 = 247;

/// Its number is that of the function which reads it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    Coil = 1,
    Discrete = 2,
    Holding = 3,
    Input = 4,
}

impl Area {
    pub fn has_bits(self) -> bool {
        matches!(self, Area::Coil | Area::Discrete)
    }

    /// The most cells that one request may read, and the most that it may write.
    fn limits(self) -> (usize, usize) {
        if self.has_bits() { (2_000, 1_968) } else { (125, 123) }
    }
}

/// Whether the first register of several holds the most significant word, or the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum WordOrder {
    Big,
    Little,
}

/// The keys that the connection may give for all entries, and an entry for itself.
#[derive(Clone, Copy, Debug)]
pub struct Defaults {
    pub unit: u8,
    word_order: WordOrder,
    is_serial: bool,
}

impl Defaults {
    pub fn new(is_serial: bool) -> Defaults {
        Defaults { unit: 1, word_order: WordOrder::Big, is_serial }
    }

    pub fn with(self, table: &mut Table) -> Result<Defaults, Diagnostic> {
        let unit = table.get("unit")?.unwrap_or(self.unit);
        if self.is_serial && !(1..=LAST_SERIAL_UNIT).contains(&unit) {
            return Err(
                table.error("unit", format!("a serial line has the units 1 to {LAST_SERIAL_UNIT}"))
            );
        }
        Ok(Defaults {
            unit,
            word_order: table.get("word_order")?.unwrap_or(self.word_order),
            ..self
        })
    }
}

/// Cells that lie side by side. A cell is a register, or a bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Block {
    pub unit: u8,
    pub area: Area,
    pub start: usize,
    pub len: usize,
}

impl Block {
    fn end(self) -> usize {
        self.start + self.len
    }

    /// Those of its `cells` that lie in `part`.
    pub fn slice(self, cells: &[u16], part: Block) -> Option<&[u16]> {
        let is_within =
            (self.unit, self.area) == (part.unit, part.area) && self.start <= part.start;
        cells
            .get(part.start.wrapping_sub(self.start)..part.end().wrapping_sub(self.start))
            .filter(|_| is_within)
    }
}

#[derive(Clone, Debug)]
pub struct Point {
    pub block: Block,
    /// `None` for text, which has two bytes in a register.
    field: Option<BitField>,
    /// The cells of one number.
    width: usize,
    word_order: WordOrder,
    is_array: bool,
    /// It shares its register with other values.
    pub is_partial: bool,
}

impl Point {
    pub fn read(entry: &mut Table, defaults: Defaults) -> Result<Point, Diagnostic> {
        let Defaults { unit, word_order, .. } = defaults.with(entry)?;
        let keys = AREAS.map(|(key, _)| key);
        let (key, area) = match AREAS.iter().filter(|(key, _)| entry.has(key)).collect_vec()[..] {
            [&only] => only,
            [] => return Err(entry.lacks(&keys)),
            [_, (second, _), ..] => return Err(entry.error(second, "this is a second address")),
        };
        let (start, count) = (entry.require::<u16>(key)?.into(), entry.get::<u16>("count")?);
        let number = match area.has_bits() {
            true => Some(Number::Unsigned(1)),
            false if entry.get::<String>("type")?.as_deref() == Some("text") => None,
            false => Some(entry.get("type")?.unwrap_or(Number::Unsigned(16))),
        };
        let field = number.map(|number| BitField::whole(number).part(entry)).transpose()?;
        let width = number.map_or(1, |number| number.bits().div_ceil(16) as usize);
        let block = Block { unit, area, start, len: width * usize::from(count.unwrap_or(1)) };
        let most = area.limits().0.min(0x1_0000 - start);
        if !(1..=most).contains(&block.len) {
            let message = format!(
                "this takes {} addresses, and from 1 to {most} are possible here",
                block.len
            );
            return Err(entry.error("count", message));
        }
        let is_partial =
            !area.has_bits() && field.is_some_and(|it| it.number.bits() < 16 * width as u32);
        Ok(Point { block, field, width, word_order, is_array: count.is_some(), is_partial })
    }

    pub fn decode(&self, cells: &[u16]) -> Raw {
        let Some(field) = self.field else {
            return text(&cells.iter().flat_map(|cell| cell.to_be_bytes()).collect_vec());
        };
        let mut numbers =
            cells.chunks(self.width).map(|cells| field.get(self.word(cells))).collect_vec();
        if self.is_array { Raw::List(numbers) } else { numbers.remove(0) }
    }

    /// The cells to write, from its first on. A list fills as many as it needs. The bits that are
    /// not its own are taken from the `present` ones.
    pub fn encode(&self, raw: &Raw, present: &[u16]) -> Result<Vec<u16>, String> {
        let mut cells = Vec::new();
        match (self.field, raw) {
            (None, _) => {
                let bytes = raw.to_string().into_bytes();
                cells.extend(
                    bytes
                        .chunks(2)
                        .map(|two| u16::from_be_bytes([two[0], *two.get(1).unwrap_or(&0)])),
                );
            }
            (Some(field), _) => {
                let items = if let Raw::List(_) = raw { raw.singles() } else { vec![raw] };
                for (place, item) in items.into_iter().enumerate() {
                    let old =
                        present.chunks(self.width).nth(place).map_or(0, |cells| self.word(cells));
                    let word = field.set(old, item)?;
                    cells.extend(self.shifts().map(|shift| (word >> shift) as u16));
                }
            }
        }
        let is_bounded = self.is_array || self.is_partial;
        let room = if is_bounded { self.block.len } else { 0x1_0000 - self.block.start };
        if self.is_array && cells.len() < room {
            cells.resize(room, 0);
        }
        match (1..=room.min(self.block.area.limits().1)).contains(&cells.len()) {
            true => Ok(cells),
            false => Err(format!("{raw} does not fit its registers")),
        }
    }

    /// Where each register of a number lies in it.
    fn shifts(&self) -> impl Iterator<Item = usize> {
        (0..self.width).map(|place| match self.word_order {
            WordOrder::Big => 16 * (self.width - 1 - place),
            WordOrder::Little => 16 * place,
        })
    }

    fn word(&self, cells: &[u16]) -> u64 {
        cells.iter().zip(self.shifts()).map(|(&cell, shift)| u64::from(cell) << shift).sum()
    }
}

#[derive(Clone, Debug)]
pub struct Write {
    pub point: Point,
    /// Even one cell is written with the function for several. Some servers have no other.
    pub is_multiple: bool,
}

impl Write {
    pub fn new(point: Point, entry: &mut Table) -> Result<Write, Diagnostic> {
        let read_only = |key| {
            entry
                .error(key, "this can only be read")
                .help("write to a `coil` or a `holding` register")
        };
        match point.block.area {
            Area::Discrete => Err(read_only("discrete")),
            Area::Input => Err(read_only("input")),
            _ => Ok(Write { point, is_multiple: entry.get("multiple")?.unwrap_or(false) }),
        }
    }
}

#[derive(Clone, Debug)]
pub enum Query {
    Point(Point),
    /// One object of the server's identification, such as 1 for its product code.
    Object {
        unit: u8,
        object: u8,
    },
}

#[derive(Clone, Debug, Default)]
pub struct RegisterMap {
    pub writes: Vec<Write>,
    pub queries: Vec<Query>,
    /// How many unused cells a request may span. A server may refuse to read any.
    pub gap: usize,
}

impl RegisterMap {
    /// The requests for `readings`, with neighbours merged. No value is split between two.
    pub fn blocks(&self, readings: &[usize]) -> Vec<Block> {
        let blocks = readings.iter().filter_map(|&reading| match &self.queries[reading] {
            Query::Point(point) => Some(point.block),
            Query::Object { .. } => None,
        });
        let merge = |first: Block, next: Block| {
            let len = first.end().max(next.end()).saturating_sub(first.start);
            let is_near = (first.unit, first.area) == (next.unit, next.area)
                && next.start <= first.end() + self.gap;
            if is_near && len <= first.area.limits().0 {
                Ok(Block { len, ..first })
            } else {
                Err((first, next))
            }
        };
        blocks.sorted().coalesce(merge).collect()
    }
}
