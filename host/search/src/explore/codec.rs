//! States as a few bytes.
//!
//! Each value is one [`Word`]. A flag, an element or a small number is its own word. Anything else
//! is stored once, as bytes, in a dictionary that all threads share, and its word is its number
//! there. Those numbers depend on the threads' timing, so nothing is ever ordered by them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hil_model::{Integer, Set, Type, Value};

use crate::explore::table::{Table, hash};

/// The lowest bit says whether the rest is a number in the dictionary.
pub type Word = u32;

/// Each has its own lock, so that threads seldom wait.
const SHARDS: u32 = 32;

#[derive(Default)]
pub struct Dictionary([Mutex<Table<u8>>; SHARDS as usize]);

/// The number in the dictionary that `word` stands for, if it does.
pub fn entry(word: Word) -> Option<u32> {
    (word & 1 == 1).then_some(word >> 1)
}

impl Dictionary {
    fn shard(&self, entry: u32) -> MutexGuard<'_, Table<u8>> {
        self.0[(entry % SHARDS) as usize].lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Leaves in `bytes` what the value takes in the dictionary.
    pub fn word(&self, value: &Value, bytes: &mut Vec<u8>) -> Word {
        bytes.clear();
        if let Some(small) = scalar(value).filter(|&it| it < 1 << 31) {
            return (small as Word) << 1;
        }
        encode(value, bytes);
        let hash = hash(bytes);
        // Bits that the shard's own table does not go by.
        let shard = (hash >> 20) % SHARDS;
        let mut table = self.shard(shard);
        let number = table.find(bytes, hash).unwrap_or_else(|| table.add(bytes, hash));
        (number * SHARDS + shard) * 2 + 1
    }

    pub fn value(&self, word: Word, ty: &Type) -> Value {
        match entry(word) {
            None => from_scalar((word >> 1).into(), ty),
            Some(entry) => decode(&mut self.shard(entry).rows().get(entry / SHARDS), ty),
        }
    }

    pub fn bytes_of(&self, entry: u32) -> usize {
        self.shard(entry).rows().get(entry / SHARDS).len()
    }
}

/// Integers alternate in sign from 1 upwards. 0 is kept for those that need their digits.
fn scalar(value: &Value) -> Option<u64> {
    match value {
        Value::Bool(truth) => Some((*truth).into()),
        Value::Element(_, index) => Some((*index).into()),
        Value::Int(number) => {
            number.to_i64().and_then(|it| (((it << 1) ^ (it >> 63)) as u64).checked_add(1))
        }
        _ => None,
    }
}

fn from_scalar(number: u64, ty: &Type) -> Value {
    match ty {
        Type::Bool => Value::Bool(number == 1),
        Type::Given(set) => Value::Element(*set, number as u32),
        _ => Value::int(((number - 1) >> 1) as i64 ^ -(((number - 1) & 1) as i64)),
    }
}

fn encode(value: &Value, bytes: &mut Vec<u8>) {
    if let Some(number) = scalar(value) {
        return put(number, bytes);
    }
    match value {
        Value::Pair(pair) => [&pair.0, &pair.1].into_iter().for_each(|side| encode(side, bytes)),
        Value::Record(fields) => fields.iter().for_each(|(_, field)| encode(field, bytes)),
        Value::Set(set) => {
            put(set.len() as u64, bytes);
            set.iter().for_each(|element| encode(element, bytes));
        }
        Value::String(text) => put_text(text, bytes),
        big => {
            put(0, bytes);
            put_text(&big.as_int().to_string(), bytes);
        }
    }
}

fn decode(bytes: &mut &[u8], ty: &Type) -> Value {
    match ty {
        Type::Pair(left, right) => Value::pair(decode(bytes, left), decode(bytes, right)),
        Type::Record(fields) => Value::Record(Arc::new(
            fields.iter().map(|(name, field)| (name.clone(), decode(bytes, field))).collect(),
        )),
        Type::Set(element) => Value::Set(Set::from_ascending(
            (0..take(bytes)).map(|_| decode(bytes, element)).collect(),
        )),
        Type::String => Value::String(Arc::new(take_text(bytes))),
        _ => match take(bytes) {
            0 if *ty == Type::Int => {
                Value::Int(Integer::parse(&take_text(bytes), 10).expect("digits were stored"))
            }
            number => from_scalar(number, ty),
        },
    }
}

pub fn pack(words: &[Word], bytes: &mut Vec<u8>) {
    bytes.clear();
    words.iter().for_each(|&word| put(word.into(), bytes));
}

pub fn unpack(mut bytes: &[u8], words: &mut [Word]) {
    words.fill_with(|| take(&mut bytes) as Word);
}

/// Seven bits to a byte, lowest first. The top bit says that more follow.
#[inline]
fn put(mut number: u64, bytes: &mut Vec<u8>) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

#[inline]
fn take(bytes: &mut &[u8]) -> u64 {
    let (mut number, mut shift) = (0, 0);
    while let Some(&byte) = bytes.split_off_first() {
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            break;
        }
        shift += 7;
    }
    number
}

fn put_text(text: &str, bytes: &mut Vec<u8>) {
    put(text.len() as u64, bytes);
    bytes.extend(text.as_bytes());
}

fn take_text(bytes: &mut &[u8]) -> String {
    let (len, text);
    len = take(bytes) as usize;
    (text, *bytes) = bytes.split_at(len);
    String::from_utf8_lossy(text).into_owned()
}
