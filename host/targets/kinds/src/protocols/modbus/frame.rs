//! A request or a response as bytes on the line. It does no I/O.

use crc::{CRC_16_MODBUS, Crc};

const CRC: Crc<u16> = Crc::<u16>::new(&CRC_16_MODBUS);
/// A response has this added to its function if it is an exception.
pub const EXCEPTION: u8 = 0x80;
pub const IDENTIFICATION: u8 = 43;
/// The transaction, the protocol and the length, which counts the unit too.
const TCP_HEADER: usize = 6;
const MAX_PDU: usize = 253;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Tcp,
    Rtu,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Only TCP carries it.
    pub transaction: u16,
    pub unit: u8,
    /// The function, and its data.
    pub pdu: Vec<u8>,
}

/// What some bytes start with.
#[derive(Debug, PartialEq, Eq)]
pub enum Parsed {
    /// With its length in bytes.
    Whole(Frame, usize),
    Partial,
    Damaged(&'static str),
}

impl Framing {
    pub fn encode(self, Frame { transaction, unit, pdu }: &Frame) -> Vec<u8> {
        let body = [&[*unit], &pdu[..]].concat();
        match self {
            Framing::Rtu => [&body[..], &CRC.checksum(&body).to_le_bytes()].concat(),
            Framing::Tcp => {
                [&transaction.to_be_bytes()[..], &[0, 0], &(body.len() as u16).to_be_bytes(), &body]
                    .concat()
            }
        }
    }

    pub fn parse_response(self, bytes: &[u8]) -> Parsed {
        let frame = |transaction, body: &[u8]| Frame {
            transaction,
            unit: body[0],
            pdu: body[1..].to_vec(),
        };
        match (self, bytes) {
            (Framing::Tcp, &[high, low, 0, 0, 0, len, ref rest @ ..])
                if (3..=MAX_PDU + 1).contains(&len.into()) =>
            {
                let whole = |body| {
                    Parsed::Whole(
                        frame(u16::from_be_bytes([high, low]), body),
                        TCP_HEADER + body.len(),
                    )
                };
                rest.get(..len.into()).map_or(Parsed::Partial, whole)
            }
            (Framing::Tcp, _) if bytes.len() >= TCP_HEADER => {
                Parsed::Damaged("no header of Modbus TCP")
            }
            (Framing::Rtu, [_, pdu @ ..]) if let Some(len) = response_len(pdu) => {
                match bytes.get(..len + 3) {
                    Some([body @ .., low, high])
                        if CRC.checksum(body).to_le_bytes() == [*low, *high] =>
                    {
                        Parsed::Whole(frame(0, body), len + 3)
                    }
                    Some(_) => Parsed::Damaged("a wrong CRC"),
                    None => Parsed::Partial,
                }
            }
            _ => Parsed::Partial,
        }
    }
}

/// RTU ends a frame with a pause that no USB adapter keeps, so its length must come from its start.
fn response_len(pdu: &[u8]) -> Option<usize> {
    match *pdu.first()? {
        1..=4 => Some(2 + usize::from(*pdu.get(1)?)),
        IDENTIFICATION => {
            (0..*pdu.get(6)?).try_fold(7, |end, _| Some(end + 2 + usize::from(*pdu.get(end + 1)?)))
        }
        EXCEPTION.. => Some(2),
        _ => Some(5),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_damage_to_one_byte_leaves_an_rtu_response_whole() {
        let frame = Frame { transaction: 0, unit: 1, pdu: vec![4, 2, 0xff, 0xff] };
        let bytes = Framing::Rtu.encode(&frame);
        assert_eq!(bytes, [1, 4, 2, 0xff, 0xff, 0xb8, 0x80]);
        assert_eq!(Framing::Rtu.parse_response(&bytes), Parsed::Whole(frame, 7));
        for (place, flip) in itertools::iproduct!(0..bytes.len(), 1..=u8::MAX) {
            let mut damaged = bytes.clone();
            damaged[place] ^= flip;
            assert!(!matches!(Framing::Rtu.parse_response(&damaged), Parsed::Whole(..)));
            assert_eq!(Framing::Rtu.parse_response(&bytes[..place]), Parsed::Partial);
        }
    }
}
