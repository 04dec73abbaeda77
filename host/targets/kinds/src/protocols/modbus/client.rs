//! Sends a server one request at a time, and holds each response to its request.

use std::time::{Duration, Instant};

use hil_link::Link;
use itertools::Itertools;

use crate::device::fault::Fault;
use crate::device::protocol::{Connection, Reply};
use crate::device::site::Wire;
use crate::device::transcript::{Entry, Transcript};
use crate::mapping::raw::Raw;
use crate::protocols::modbus::frame::{EXCEPTION, Frame, Framing, IDENTIFICATION, Parsed};
use crate::protocols::modbus::point::{Block, Query, RegisterMap, Write};
use crate::protocols::number::text;

/// The pause that ends an RTU frame is 3.5 characters of 11 bits, and never less than this.
const LEAST_PAUSE: Duration = Duration::from_micros(1_750);
/// The silence that shows that no late response is on its way.
const QUIET: Duration = Duration::from_millis(60);
/// The kind of request that reads a server's identification, and its code for one object.
const ONE_OBJECT: [u8; 2] = [14, 4];

pub struct Client {
    map: RegisterMap,
    framing: Framing,
    wire: Wire,
    transcript: Transcript,
    transaction: u16,
    unread: Vec<u8>,
    /// The adapter hears its own requests, as many for RS-485 do. A write's echo looks just like its response.
    echoes: bool,
}

/// The data of a response, or else the code of its exception.
type Response = Result<Vec<u8>, u8>;

impl Client {
    pub fn new(map: RegisterMap, framing: Framing, wire: Wire, transcript: Transcript) -> Client {
        Client { map, framing, wire, transcript, transaction: 0, unread: Vec::new(), echoes: false }
    }

    /// Drops what comes until the line has been silent for `pause`.
    fn discard(&mut self, pause: Duration) -> Result<(), Fault> {
        let started = Instant::now();
        self.unread.clear();
        while !self.wire.receive(&mut [0; 256], Instant::now() + pause)?.is_empty() {
            if started.elapsed() > self.wire.timeout {
                return Err(Fault::Disturbed("the line does not fall silent".to_owned()));
            }
        }
        Ok(())
    }

    /// `what` says in words what the `pdu` asks for.
    fn request(&mut self, unit: u8, pdu: Vec<u8>, what: &str) -> Result<Response, Fault> {
        match self.framing {
            Framing::Tcp => self.transaction = self.transaction.wrapping_add(1),
            Framing::Rtu => {
                self.discard(LEAST_PAUSE.max(4 * self.wire.link.profile().byte_time))?
            }
        }
        let request = Frame { transaction: self.transaction, unit, pdu };
        let bytes = self.framing.encode(&request);
        self.transcript.add(Entry::Sent(format!("{what}: {}", hex(&bytes))));
        self.wire.send(&bytes)?;
        let response = self.await_response(&request, &bytes, what)?;
        match (response.unit == unit, &response.pdu[..]) {
            (true, [function, data @ ..]) if *function == request.pdu[0] => Ok(Ok(data.to_vec())),
            // A gateway's word that the device has not answered is no answer of the device's.
            (true, &[function, code @ (10 | 11)]) if function == request.pdu[0] | EXCEPTION => {
                Err(Fault::Silent(format!("`{what}` gave {}", exception(code))))
            }
            (true, &[function, code]) if function == request.pdu[0] | EXCEPTION => Ok(Err(code)),
            _ => Err(misfit(what)),
        }
    }

    fn await_response(&mut self, request: &Frame, sent: &[u8], what: &str) -> Result<Frame, Fault> {
        let until = Instant::now() + self.wire.timeout;
        let may_be_echoed = self.echoes || !matches!(request.pdu[0], 5 | 6);
        let (mut was_echoed, mut is_overdue) = (false, false);
        loop {
            if may_be_echoed && !was_echoed && self.unread.starts_with(sent) {
                self.unread.drain(..sent.len());
                (self.echoes, was_echoed) = (true, true);
            }
            let may_become_echo = !was_echoed && sent.starts_with(&self.unread);
            match self.framing.parse_response(&self.unread) {
                Parsed::Whole(frame, len) => {
                    let bytes = self.unread.drain(..len).collect_vec();
                    self.transcript.add(Entry::Received(hex(&bytes)));
                    if frame.transaction == request.transaction {
                        return Ok(frame);
                    }
                    continue;
                }
                Parsed::Damaged(how) if !may_become_echo => {
                    return Err(Fault::Disturbed(format!(
                        "the response to `{what}` has {how}: {}",
                        hex(&self.unread)
                    )));
                }
                _ => {}
            }
            let (mut buffer, within) = ([0; 512], self.wire.timeout);
            let more = if is_overdue { &[] } else { self.wire.receive(&mut buffer, until)? };
            is_overdue = Instant::now() > until;
            match (more, &self.unread[..]) {
                ([], []) if was_echoed => {
                    return Err(Fault::Silent(format!("only the echo of `{what}` came")));
                }
                ([], []) => {
                    return Err(Fault::Silent(format!(
                        "no response to `{what}` within {within:.1?}"
                    )));
                }
                ([], part) => {
                    return Err(Fault::Disturbed(format!(
                        "the response to `{what}` was cut short: {}",
                        hex(part)
                    )));
                }
                _ => self.unread.extend(more),
            }
        }
    }

    fn read_block(&mut self, block: Block) -> Result<Vec<u16>, Fault> {
        let what = format!("read {}", name(block));
        let data =
            self.request(block.unit, header(block.area as u8, block, block.len as u16), &what)?;
        let data =
            data.map_err(|code| Fault::Unexpected(format!("`{what}` gave {}", exception(code))))?;
        let len = if block.area.has_bits() { block.len.div_ceil(8) } else { 2 * block.len };
        match data.split_first() {
            Some((&count, bytes)) if usize::from(count) == len && bytes.len() == len => {
                Ok(match block.area.has_bits() {
                    true => (0..block.len)
                        .map(|bit| u16::from(bytes[bit / 8] >> (bit % 8) & 1))
                        .collect(),
                    false => {
                        bytes.chunks(2).map(|two| u16::from_be_bytes([two[0], two[1]])).collect()
                    }
                })
            }
            _ => Err(misfit(&what)),
        }
    }

    fn read_object(&mut self, unit: u8, object: u8) -> Result<Raw, Fault> {
        let what = format!("read object {object}");
        match self
            .request(unit, [&[IDENTIFICATION][..], &ONE_OBJECT, &[object]].concat(), &what)?
            .as_deref()
        {
            Ok([_, _, _, _, _, 1, id, len, bytes @ ..])
                if *id == object && bytes.len() == usize::from(*len) =>
            {
                Ok(text(bytes))
            }
            Ok(_) => Err(misfit(&what)),
            Err(&code) => Err(Fault::Unexpected(format!("`{what}` gave {}", exception(code)))),
        }
    }
}

impl Connection for Client {
    fn description(&self) -> String {
        let framing = if self.framing == Framing::Tcp { "TCP" } else { "RTU" };
        format!("Modbus {framing} on {}", self.wire.link.description())
    }

    fn synchronise(&mut self) -> Result<(), Fault> {
        // TCP's numbers tell a late response apart, unless a part of it has been read.
        let settles = self.framing == Framing::Rtu || !self.unread.is_empty();
        if settles {
            self.discard(QUIET)?;
        }
        match self.read(&[0][..self.map.queries.len().min(1)]) {
            // What it says is for a test to judge.
            Ok(_) | Err(Fault::Unexpected(_)) if settles => self.discard(QUIET),
            Ok(_) | Err(Fault::Unexpected(_)) => Ok(()),
            Err(fault) => Err(fault),
        }
    }

    fn act(&mut self, action: usize, values: &[Raw]) -> Result<Reply, Fault> {
        let Write { point, is_multiple } = self.map.writes[action].clone();
        let present = if point.is_partial { self.read_block(point.block)? } else { Vec::new() };
        let cells = point.encode(&values[0], &present).map_err(Fault::Unexpected)?;
        let block = Block { len: cells.len(), ..point.block };
        let several = |function, bytes: Vec<u8>| {
            [header(function, block, block.len as u16), vec![bytes.len() as u8], bytes].concat()
        };
        let pack = |bits: &[u16]| bits.iter().rfold(0, |byte, &bit| byte << 1 | bit as u8);
        let pdu = match (block.area.has_bits(), &cells[..]) {
            (true, &[bit]) if !is_multiple => header(5, block, bit * 0xff00),
            (false, &[cell]) if !is_multiple => header(6, block, cell),
            (true, _) => several(15, cells.chunks(8).map(pack).collect()),
            (false, _) => several(16, cells.iter().flat_map(|cell| cell.to_be_bytes()).collect()),
        };
        let what = format!("write {} to {}", values[0], name(block));
        match self.request(block.unit, pdu.clone(), &what)? {
            Ok(data) if data == pdu[1..5] => Ok(Reply::Accepted(Vec::new())),
            Ok(_) => Err(misfit(&what)),
            Err(code) => {
                self.transcript.add(Entry::Received(exception(code)));
                Ok(Reply::Refused)
            }
        }
    }

    fn read(&mut self, readings: &[usize]) -> Result<Vec<Raw>, Fault> {
        let blocks = self.map.blocks(readings).into_iter();
        let blocks: Vec<_> =
            blocks.map(|block| self.read_block(block).map(|cells| (block, cells))).try_collect()?;
        let value = |&reading: &usize| match &self.map.queries[reading] {
            &Query::Object { unit, object } => self.read_object(unit, object),
            Query::Point(point) => {
                let cells =
                    blocks.iter().find_map(|(block, cells)| block.slice(cells, point.block));
                Ok(point.decode(cells.expect("the blocks cover every point")))
            }
        };
        readings.iter().map(value).collect()
    }

    fn link(&mut self) -> Option<&mut dyn Link> {
        Some(&mut *self.wire.link)
    }
}

/// What most requests start with: the function, the address, and a count or a value.
fn header(function: u8, block: Block, word: u16) -> Vec<u8> {
    [&[function][..], &(block.start as u16).to_be_bytes(), &word.to_be_bytes()].concat()
}

fn name(block: Block) -> String {
    let more =
        if block.len > 1 { format!(" to {}", block.start + block.len - 1) } else { String::new() };
    format!("{:?} {}{more}", block.area, block.start).to_lowercase()
}

fn hex(bytes: &[u8]) -> String {
    format!("{:02x}", bytes.iter().format(" "))
}

fn misfit(what: &str) -> Fault {
    Fault::Unexpected(format!("the response to `{what}` is not one to that request"))
}

fn exception(code: u8) -> String {
    let meaning = match code {
        1 => "no such function",
        2 => "no such address; a mapping counts them from 0",
        3 => "an illegal value",
        4 => "the server has failed",
        6 => "the server is busy",
        10 => "the gateway has no path to the unit",
        11 => "the unit does not answer the gateway",
        _ => return format!("exception {code}"),
    };
    format!("exception {code} ({meaning})")
}
