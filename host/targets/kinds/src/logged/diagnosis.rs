//! The frames between a UDS client and its server, as traffic.

use itertools::Itertools;

use super::traffic::{Sent, Traffic};
use crate::mapping::Address;
use crate::protocols::can::frame::{Frame, hex};
use crate::protocols::uds::isotp::{Assembly, Progress};
use crate::protocols::uds::service::{self, BUSY, KEEP_ALIVE, PENDING, Response};
use crate::protocols::uds::{Request, Uds};

pub struct Diagnosis<'a> {
    pub connection: usize,
    uds: &'a Uds,
    requests: Assembly,
    responses: Assembly,
    /// The request that has had no final response.
    request: Vec<u8>,
}

impl<'a> Diagnosis<'a> {
    pub fn new(connection: usize, uds: &'a Uds) -> Self {
        let (requests, responses, request) = Default::default();
        Diagnosis { connection, uds, requests, responses, request }
    }

    /// Says whether the mapping knows the frame's id.
    pub fn take(&mut self, frame: &Frame, out: &mut dyn FnMut(Traffic)) -> bool {
        let is_request = frame.id == self.uds.request_id;
        let assembly = match is_request {
            true => &mut self.requests,
            false if frame.id == self.uds.response_id => &mut self.responses,
            false => return false,
        };
        match assembly.take(&frame.data) {
            Progress::Whole(message) if is_request => {
                self.request(message).into_iter().for_each(out)
            }
            Progress::Whole(message) => self.response(&message).into_iter().for_each(out),
            _ => {}
        }
        true
    }

    fn address(&self, index: usize) -> Address {
        Address { connection: self.connection, index }
    }

    fn request(&mut self, message: Vec<u8>) -> Option<Traffic> {
        if message[0] == KEEP_ALIVE[0] {
            return None;
        }
        let sent = |(action, request): (usize, &Request)| {
            let data = message.strip_prefix(&*request.head.bytes)?;
            let values =
                request.data.iter().map(|field| field.decode(data)).collect::<Option<_>>()?;
            Some(Sent { at: self.address(action), values, has_reply: true })
        };
        let candidates = self.uds.requests.iter().enumerate().filter_map(sent).collect_vec();
        let readings = self.uds.readings.iter().map(|it| service::read(it.0));
        let is_routine =
            readings.chain(self.uds.session.map(service::session)).any(|it| it.bytes == message);
        let text = format!("the request {}", hex(&message));
        self.request = message;
        (!is_routine || !candidates.is_empty()).then_some(Traffic::Sent(text, candidates))
    }

    fn response(&mut self, message: &[u8]) -> Option<Traffic> {
        let readings =
            self.uds.readings.iter().enumerate().filter_map(|(reading, (identifier, field))| {
                let head =
                    Some(service::read(*identifier)).filter(|it| it.bytes == self.request)?;
                let Response::Positive(data) = head.response(message)? else { return None };
                Some(field.decode(&data).map(|it| (self.address(reading), it)).ok_or(identifier))
            });
        match readings.collect::<Result<Vec<_>, _>>() {
            Err(identifier) => {
                return Some(Traffic::Unexpected(format!(
                    "the response for {identifier:#06X} is too short"
                )));
            }
            Ok(readings) if !readings.is_empty() => return Some(Traffic::Read(readings)),
            Ok(_) => {}
        }
        let requests = self
            .uds
            .requests
            .iter()
            .enumerate()
            .filter(|it| self.request.starts_with(&it.1.head.bytes));
        let responses = requests
            .filter_map(|(action, it)| Some((action, it, it.head.response(message)?)))
            .collect_vec();
        let traffic = match responses.first()?.2 {
            Response::Negative(PENDING) => return None,
            Response::Negative(BUSY) => Traffic::Withdrawn,
            _ => Traffic::Answered(
                responses
                    .iter()
                    .map(|(action, it, response)| (self.address(*action), it.decode(response)))
                    .collect(),
            ),
        };
        self.request.clear();
        Some(traffic)
    }
}
