//! What a mapping says of a server: its requests, and what their responses mean. It does no I/O.

use std::time::Duration;

use hil_model::Diagnostic;
use itertools::Itertools;
use serde::Deserialize;

use super::field::Field;
use super::isotp::MAX_LEN;
use super::service::{self, Head, Response};
use crate::device::Reply;
use crate::mapping::{Raw, Scope, Table};
use crate::protocols::can::adapter::Adapter;
use crate::protocols::can::frame::{Id, from_hex, hex};

/// ISO 14229-2 recommends these: P2* for a server, and S3 for a client.
const PENDING: Duration = Duration::from_secs(5);
const TESTER_PRESENT: Duration = Duration::from_secs(2);
/// It needs no stuff bits.
const PADDING: u8 = 0xCC;

pub struct Uds {
    pub adapter: Adapter,
    pub request_id: Id,
    pub response_id: Id,
    pub padding: Option<u8>,
    /// It is entered before the first request, and again after each reset.
    pub session: Option<u8>,
    pub tester_present: Option<Duration>,
    /// How long to wait after "response pending".
    pub pending: Duration,
    /// The negative responses that are refusals, if not all are.
    refused: Option<Vec<u8>>,
    pub requests: Vec<Request>,
    /// Each has its data identifier.
    pub readings: Vec<(u16, Field)>,
}

pub struct Request {
    pub head: Head,
    /// In the order of the action's values.
    pub data: Vec<Field>,
    results: Vec<(String, Field)>,
    refused: Option<Vec<u8>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "a byte, or `false`, is needed here")]
enum Padding {
    Byte(u8),
    Wanted(bool),
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Control {
    #[default]
    Start = 1,
    Stop,
    Results,
}

impl Uds {
    pub(super) fn read(table: &mut Table) -> Result<Uds, Diagnostic> {
        let is_extended = table.get("extended")?.unwrap_or(false);
        let mut id = |key: &str| {
            let number: u32 = table.require(key)?;
            Id::new(number, is_extended || number > 0x7FF)
                .ok_or_else(|| table.error(key, "an id has at most 29 bits"))
        };
        let (request_id, response_id) = (id("request_id")?, id("response_id")?);
        if request_id == response_id {
            return Err(table.error("response_id", "this is the id of the requests too"));
        }
        let tester_present = table.milliseconds("tester_present_ms")?.unwrap_or(TESTER_PRESENT);
        Ok(Uds {
            adapter: Adapter::read(table)?,
            request_id,
            response_id,
            padding: match table.get("padding")? {
                Some(Padding::Byte(byte)) => Some(byte),
                Some(Padding::Wanted(false)) => None,
                Some(Padding::Wanted(true)) | None => Some(PADDING),
            },
            session: subfunction(table, "session")?,
            tester_present: Some(tester_present).filter(|it| !it.is_zero()),
            pending: table.milliseconds("pending_ms")?.unwrap_or(PENDING),
            refused: table.get("refused")?,
            requests: Vec::new(),
            readings: Vec::new(),
        })
    }

    pub(super) fn add_request(
        &mut self,
        entry: &mut Table,
        scope: &mut Scope,
    ) -> Result<(), Diagnostic> {
        const KINDS: [&str; 5] = ["did", "routine", "session", "ecu_reset", "request"];
        let head = match KINDS.into_iter().find(|key| entry.has(key)) {
            Some("did") => service::write(entry.require("did")?),
            Some("routine") => {
                let control: Control = entry.get("control")?.unwrap_or_default();
                service::routine(control as u8, entry.require("routine")?)
            }
            Some(key @ "session") => service::session(subfunction(entry, key)?.unwrap_or_default()),
            Some(key @ "ecu_reset") => service::reset(subfunction(entry, key)?.unwrap_or_default()),
            Some(key) => {
                let digits: String = entry.require::<String>(key)?.split_whitespace().collect();
                let head = from_hex(&digits).and_then(Head::raw);
                head.ok_or_else(|| {
                    entry
                        .error(key, "this is no request")
                        .help("write its bytes in hex, as in \"2F 01 00 03\"")
                })?
            }
            None => return Err(entry.lacks(&KINDS)),
        };
        let (mut data, mut results) = (Vec::new(), Vec::new());
        if entry.has("write") {
            scope.formula(entry, "write")?;
            data.push(Field::read(entry, "", 0)?);
        } else {
            for mut part in entry.tables("data")? {
                scope.formula(&mut part, "write")?;
                data.push(next_field(&mut part, data.last())?);
            }
        }
        for mut part in entry.tables("results")? {
            let name: String = part.require("name")?;
            scope.provide(&name);
            results
                .push((name, next_field(&mut part, results.last().map(|it: &(_, Field)| &it.1))?));
        }
        let refused = entry.get("refused")?.or(self.refused.clone());
        scope.can_refuse = refused.as_ref().is_none_or(|codes| !codes.is_empty());
        self.requests.push(Request { head, data, results, refused });
        Ok(())
    }

    pub(super) fn add_identifier(
        &mut self,
        entry: &mut Table,
        name: &str,
    ) -> Result<(), Diagnostic> {
        self.readings.push((entry.require("did")?, Field::read(entry, name, 0)?));
        Ok(())
    }
}

impl Request {
    pub fn encode(&self, values: &[Raw]) -> Result<Vec<u8>, String> {
        let mut data = Vec::new();
        self.data
            .iter()
            .zip_eq(values)
            .try_for_each(|(field, value)| field.encode(value, &mut data))?;
        match self.head.bytes.len() + data.len() {
            ..=MAX_LEN => Ok(data),
            _ => Err(format!("a request has at most {MAX_LEN} bytes")),
        }
    }

    /// Fails if the response is not one that the mapping knows.
    pub fn decode(&self, response: &Response) -> Result<Reply, String> {
        match response {
            Response::Positive(data) => {
                let field = |(name, field): &(String, Field)| {
                    let value = field.decode(data).map(|it| (name.clone(), it));
                    value.ok_or_else(|| {
                        format!("the response's data, `{}`, end before `{name}`", hex(data))
                    })
                };
                self.results.iter().map(field).try_collect().map(Reply::Accepted)
            }
            Response::Negative(code) => match &self.refused {
                Some(codes) if codes.contains(code) => Ok(Reply::Refused),
                None if !service::is_about_the_request(*code) => Ok(Reply::Refused),
                _ => Err(format!("the response is {}, which is no refusal", service::name(*code))),
            },
        }
    }
}

fn next_field(part: &mut Table, last: Option<&Field>) -> Result<Field, Diagnostic> {
    let next = last.map_or(Some(0), |it| Some(it.at + it.len?));
    let next = next.ok_or_else(|| part.error("", "what comes before this has no `length`"))?;
    let field = Field::read(part, "", next)?;
    part.finish().map(|()| field)
}

fn subfunction(table: &mut Table, key: &str) -> Result<Option<u8>, Diagnostic> {
    match table.get(key)? {
        Some(0 | 0x80..) => Err(table.error(key, "this must be from 1 to 127")),
        number => Ok(number),
    }
}
