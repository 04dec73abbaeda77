//! Where a value lies in the data of a request or a response.

use hil_model::Diagnostic;
use serde::Deserialize;

use crate::mapping::{Raw, Table};
use crate::protocols::can::signal::{Encoding, Signal};

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    U8,
    U16,
    U24,
    U32,
    U64,
    I8,
    I16,
    I24,
    I32,
    I64,
    F32,
    F64,
    Text,
    Bytes,
}

#[derive(Clone)]
pub struct Field {
    /// Its first byte.
    pub at: usize,
    /// In bytes. Without one, it takes all that is left.
    pub len: Option<usize>,
    form: Form,
}

#[derive(Clone)]
enum Form {
    /// Within the field's own bytes.
    Number(Signal),
    Text,
    Bytes,
}

impl Field {
    /// It starts at `next`, unless the entry says otherwise.
    pub fn read(entry: &mut Table, name: &str, next: usize) -> Result<Field, Diagnostic> {
        use Type::*;
        let (ty, at) = (entry.require("type")?, entry.get::<u16>("at")?.map_or(next, usize::from));
        let bytes = match ty {
            Text | Bytes => {
                let len = entry.get::<u16>("length")?.map(usize::from);
                return Ok(Field {
                    at,
                    len,
                    form: if ty == Text { Form::Text } else { Form::Bytes },
                });
            }
            U8 | I8 => 1,
            U16 | I16 => 2,
            U24 | I24 => 3,
            U32 | I32 | F32 => 4,
            U64 | I64 | F64 => 8,
        };
        let encoding = match ty {
            I8 | I16 | I24 | I32 | I64 => Encoding::Signed,
            F32 | F64 => Encoding::Float,
            _ => Encoding::Unsigned,
        };
        let (bit, bits) = (entry.get::<u8>("bit")?, entry.get::<[u8; 2]>("bits")?);
        let [low, high] =
            bits.or(bit.map(|it| [it, it])).map_or([0, 8 * bytes - 1], |it| it.map(usize::from));
        if low > high
            || high >= 8 * bytes
            || (encoding == Encoding::Float && high - low + 1 < 8 * bytes)
        {
            let key = if bits.is_some() { "bits" } else { "bit" };
            return Err(entry
                .error(key, "the type has no such bits")
                .help("the lowest is 0, and comes first"));
        }
        let is_big_endian = !entry.get("little_endian")?.unwrap_or(false);
        let signal = Signal {
            name: name.to_owned(),
            start: if is_big_endian { 8 * (bytes - 1 - high / 8) + high % 8 } else { low },
            len: high - low + 1,
            is_big_endian,
            encoding,
            factor: 1.0,
            offset: 0.0,
            initial: 0,
            labels: Vec::new(),
            multiplexer: None,
        };
        Ok(Field { at, len: Some(bytes), form: Form::Number(signal) })
    }

    /// `None` if there are too few bytes.
    pub fn decode(&self, data: &[u8]) -> Option<Raw> {
        let bytes = data.get(self.at..self.len.map_or(data.len(), |len| self.at + len))?;
        Some(match &self.form {
            Form::Number(signal) => signal.value(signal.read(bytes)?, false),
            Form::Text => {
                Raw::Text(String::from_utf8_lossy(bytes).trim_end_matches(['\0', ' ']).to_owned())
            }
            Form::Bytes => Raw::List(bytes.iter().map(|&byte| Raw::Int(byte.into())).collect()),
        })
    }

    pub fn encode(&self, value: &Raw, data: &mut Vec<u8>) -> Result<(), String> {
        let byte = |it: &Raw| u8::try_from(it.integer()?).ok();
        let bytes = match (&self.form, value) {
            (Form::Number(signal), _) => {
                data.resize(data.len().max(self.at + self.len.unwrap_or(0)), 0);
                let whole = value.integer().filter(|_| signal.is_plain()).map(Raw::Int);
                let bits = signal
                    .bits(whole.as_ref().unwrap_or(value))
                    .or(Err(format!("its type cannot hold {value}")))?;
                signal.write(bits, &mut data[self.at..]);
                return Ok(());
            }
            (Form::Text, _) => {
                let mut text = value.to_string().into_bytes();
                text.resize(text.len().max(self.len.unwrap_or(0)), 0);
                Some(text)
            }
            (Form::Bytes, _) => value.singles().into_iter().map(byte).collect(),
        };
        let bytes = bytes.filter(|it| self.len.is_none_or(|len| len == it.len()));
        let bytes = bytes.ok_or_else(|| format!("its type and length cannot hold {value}"))?;
        data.resize(data.len().max(self.at + bytes.len()), 0);
        data[self.at..][..bytes.len()].copy_from_slice(&bytes);
        Ok(())
    }
}
