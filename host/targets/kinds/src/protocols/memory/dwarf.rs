//! Finds a firmware's static variables in its debug information.

use std::collections::HashMap;
use std::sync::Arc;

use addr2line::gimli::{
    self, AttributeValue, DwAt, EvaluationResult, Location, UnitOffset, constants as dw,
};
use object::{Object, ObjectSection};

use crate::protocols::memory::layout::{Form, Layout, Member, Place, base_number};
use crate::protocols::number::{BitField, Number};

/// No real type is nested more deeply, and a damaged file must not exhaust the stack.
const MAX_DEPTH: usize = 64;

type Bytes<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;

/// An entry, by the number of its unit and its offset there.
type Die = (usize, UnitOffset);

struct Reader<'a> {
    dwarf: gimli::Dwarf<Bytes<'a>>,
    units: Vec<gimli::Unit<Bytes<'a>>>,
}

/// Each variable by its full name: `module::NAME` in Rust, `file.c::function::name` in C.
pub fn variables(elf: &object::File) -> gimli::Result<Vec<(String, Place)>> {
    let dwarf = gimli::Dwarf::load(|id| {
        let data = elf.section_by_name(id.name()).and_then(|section| section.data().ok());
        gimli::Result::Ok(Bytes::new(data.unwrap_or_default(), gimli::LittleEndian))
    })?;
    let (mut headers, mut units) = (dwarf.units(), Vec::new());
    while let Some(header) = headers.next()? {
        units.push(dwarf.unit(header)?);
    }
    let (reader, mut known, mut found) = (Reader { dwarf, units }, HashMap::new(), Vec::new());
    for (number, unit) in reader.units.iter().enumerate() {
        // The entries from the unit down to the present one.
        let (mut entries, mut outer, mut depth) = (unit.entries(), Vec::new(), 0);
        while let Some((change, entry)) = entries.next_dfs()? {
            let die = (number, entry.offset());
            depth += change;
            outer.truncate(depth as usize);
            outer.push(die);
            if entry.tag() == dw::DW_TAG_variable
                && let Some(address) = reader.address(die)
            {
                let names =
                    outer.iter().filter_map(|&it| reader.name(it)).collect::<Vec<_>>().join("::");
                let name = names.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
                let layout = reader.layout(reader.link(die, dw::DW_AT_type), &mut known, 0);
                found.push((name, Place { address, layout }));
            }
        }
    }
    Ok(found)
}

impl<'a> Reader<'a> {
    fn own(&self, (unit, offset): Die, name: DwAt) -> Option<AttributeValue<Bytes<'a>>> {
        self.units[unit].entry(offset).ok()?.attr_value(name).ok()?
    }

    /// The entry that has the attribute: `die`, or the declaration that it completes.
    fn holder(&self, die: Die, name: DwAt) -> Option<Die> {
        let origin = |&die: &Die| {
            [dw::DW_AT_specification, dw::DW_AT_abstract_origin]
                .into_iter()
                .find_map(|it| self.follow(die, it))
        };
        std::iter::successors(Some(die), origin)
            .take(MAX_DEPTH)
            .find(|&it| self.own(it, name).is_some())
    }

    fn follow(&self, die: Die, name: DwAt) -> Option<Die> {
        match self.own(die, name)? {
            AttributeValue::UnitRef(offset) => Some((die.0, offset)),
            AttributeValue::DebugInfoRef(offset) => {
                let within = |(number, unit): (usize, &gimli::Unit<Bytes>)| {
                    Some((number, offset.to_unit_offset(&unit.header)?))
                };
                self.units.iter().enumerate().find_map(within)
            }
            _ => None,
        }
    }

    fn link(&self, die: Die, name: DwAt) -> Option<Die> {
        self.follow(self.holder(die, name)?, name)
    }

    fn name(&self, die: Die) -> Option<String> {
        let die = self.holder(die, dw::DW_AT_name)?;
        let name =
            self.dwarf.attr_string(&self.units[die.0], self.own(die, dw::DW_AT_name)?).ok()?;
        Some(name.to_string_lossy().into_owned())
    }

    fn count(&self, die: Die, name: DwAt) -> Option<u64> {
        self.own(die, name)?.udata_value().filter(|&count| count <= u32::MAX.into())
    }

    fn tag(&self, (unit, offset): Die) -> Option<gimli::DwTag> {
        Some(self.units[unit].entry(offset).ok()?.tag())
    }

    fn children(&self, (unit, offset): Die, tags: &[gimli::DwTag]) -> Option<Vec<Die>> {
        let mut tree = self.units[unit].entries_tree(Some(offset)).ok()?;
        let (mut children, mut found) = (tree.root().ok()?.children(), Vec::new());
        while let Some(child) = children.next().ok()? {
            found.extend(
                tags.contains(&child.entry().tag()).then(|| (unit, child.entry().offset())),
            );
        }
        Some(found)
    }

    /// `None` unless all of the variable stays in one place.
    fn address(&self, die: Die) -> Option<u64> {
        let unit = &self.units[die.0];
        let mut evaluation =
            self.own(die, dw::DW_AT_location)?.exprloc_value()?.evaluation(unit.encoding());
        evaluation.set_max_iterations(MAX_DEPTH as u32);
        let relocated =
            |address| Some(address).filter(|&it| it != 0 && it < u64::from(u32::MAX) - 1);
        // A linker leaves such addresses for what it has discarded.
        let state = match evaluation.evaluate().ok()? {
            EvaluationResult::RequiresRelocatedAddress(address) => {
                evaluation.resume_with_relocated_address(relocated(address)?)
            }
            EvaluationResult::RequiresIndexedAddress { index, .. } => evaluation
                .resume_with_indexed_address(relocated(self.dwarf.address(unit, index).ok()?)?),
            _ => return None,
        };
        (state.ok()? == EvaluationResult::Complete).then_some(())?;
        match evaluation.result()[..] {
            [
                gimli::Piece {
                    location: Location::Address { address }, size_in_bits: None, ..
                },
            ] => Some(address),
            _ => None,
        }
    }

    fn layout(
        &self,
        ty: Option<Die>,
        known: &mut HashMap<Die, Arc<Layout>>,
        depth: usize,
    ) -> Arc<Layout> {
        let unknown = || Arc::new(Layout { size: 0, form: Form::Unknown });
        let Some(ty) = ty.filter(|_| depth < MAX_DEPTH) else { return unknown() };
        if !known.contains_key(&ty) {
            let layout = self.describe(ty, &mut |inner| {
                self.layout(self.link(inner, dw::DW_AT_type), known, depth + 1)
            });
            known.insert(ty, layout.map_or_else(unknown, Arc::new));
        }
        Arc::clone(&known[&ty])
    }

    /// `type_of` gives the layout of the type that an entry names.
    fn describe(&self, ty: Die, type_of: &mut dyn FnMut(Die) -> Arc<Layout>) -> Option<Layout> {
        let size = self.count(ty, dw::DW_AT_byte_size).map(|size| size as usize);
        let number = |number: Number| Layout::number(BitField::whole(number));
        Some(match self.tag(ty)? {
            dw::DW_TAG_base_type => {
                let AttributeValue::Encoding(encoding) = self.own(ty, dw::DW_AT_encoding)? else {
                    return None;
                };
                let is_signed = [dw::DW_ATE_signed, dw::DW_ATE_signed_char].contains(&encoding);
                number(base_number(size?, is_signed, encoding == dw::DW_ATE_float)?)
            }
            dw::DW_TAG_pointer_type => {
                number(base_number(self.units[ty.0].encoding().address_size.into(), false, false)?)
            }
            dw::DW_TAG_typedef
            | dw::DW_TAG_const_type
            | dw::DW_TAG_volatile_type
            | dw::DW_TAG_atomic_type => Layout::clone(&type_of(ty)),
            dw::DW_TAG_enumeration_type => {
                let value = |die| match self.own(die, dw::DW_AT_const_value)? {
                    AttributeValue::Sdata(number) => Some(i128::from(number)),
                    other => other.udata_value().map(i128::from),
                };
                let all = self.children(ty, &[dw::DW_TAG_enumerator])?.into_iter();
                let names: Vec<_> = all.filter_map(|die| self.name(die).zip(value(die))).collect();
                let field =
                    BitField::whole(base_number(size?, names.iter().any(|it| it.1 < 0), false)?);
                Layout { size: size?, form: Form::Number(field, without_prefix(names)) }
            }
            dw::DW_TAG_array_type => {
                let mut ranges = self.children(ty, &[dw::DW_TAG_subrange_type])?.into_iter();
                ranges.try_rfold(Layout::clone(&type_of(ty)), |item, range| {
                    let last = || Some(self.count(range, dw::DW_AT_upper_bound)? + 1);
                    let count = self.count(range, dw::DW_AT_count).or_else(last)? as usize;
                    Some(Layout {
                        size: item.size.checked_mul(count)?,
                        form: Form::Array(item.into(), count),
                    })
                })?
            }
            dw::DW_TAG_structure_type | dw::DW_TAG_class_type | dw::DW_TAG_union_type => {
                let all =
                    self.children(ty, &[dw::DW_TAG_member, dw::DW_TAG_inheritance])?.into_iter();
                let stored = all.filter(|&die| self.own(die, dw::DW_AT_declaration).is_none());
                Layout {
                    size: size?,
                    form: Form::Struct(
                        stored.filter_map(|it| self.member(it, type_of(it))).collect(),
                    ),
                }
            }
            _ => return None,
        })
    }

    fn member(&self, die: Die, layout: Arc<Layout>) -> Option<Member> {
        let name = self.name(die).unwrap_or_default();
        let offset = match self.own(die, dw::DW_AT_data_member_location) {
            None => 0,
            // DWARF 2 adds it to the struct's address.
            Some(AttributeValue::Exprloc(expression)) => {
                match expression.operations(self.units[die.0].encoding()).next().ok()?? {
                    gimli::Operation::PlusConstant { value } => value,
                    _ => return None,
                }
            }
            Some(other) => other.udata_value()?,
        };
        let (Some(bits), Form::Number(whole, names)) =
            (self.count(die, dw::DW_AT_bit_size), &layout.form)
        else {
            return Some(Member { name, offset, layout });
        };
        // Before DWARF 4, a field's place was counted from the top of its word.
        let first = match self.own(die, dw::DW_AT_bit_offset) {
            Some(from_top) => {
                let size = self.count(die, dw::DW_AT_byte_size).unwrap_or(layout.size as u64);
                let from_top =
                    from_top.udata_value().map(|it| it as i64).or(from_top.sdata_value())?;
                (8 * (offset + size))
                    .checked_sub(bits)?
                    .checked_add_signed(from_top.checked_neg()?)?
            }
            None => self.count(die, dw::DW_AT_data_bit_offset).unwrap_or(8 * offset),
        };
        let bits = Some(bits as u32).filter(|bits| (1..=64).contains(bits))?;
        let number = if let Number::Signed(_) = whole.number {
            Number::Signed(bits)
        } else {
            Number::Unsigned(bits)
        };
        let field = BitField { number, shift: (first % 8) as u32 };
        let layout = Layout { form: Form::Number(field, names.clone()), ..Layout::number(field) };
        Some(Member { name, offset: first / 8, layout: layout.into() })
    }
}

/// C has one scope for all enumerators, so those of one type share a prefix such as `MODE_`.
fn without_prefix(names: Vec<(String, i128)>) -> Vec<(String, i128)> {
    let first = names.first().map_or("", |it| &it.0);
    let mut ends = first.rmatch_indices('_').map(|(at, _)| at + 1);
    let len = ends.find(|&end| names.iter().all(|it| it.0.starts_with(&first[..end]))).unwrap_or(0);
    names.iter().map(|(name, number)| (name[len..].to_owned(), *number)).collect()
}
