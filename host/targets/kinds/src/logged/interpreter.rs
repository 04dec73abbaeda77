//! Turns a protocol's traffic into the model's calls and values.
//!
//! A call stands where its first action does, since the device may act from then on. But it is
//! known only at its last, and its results with the reply. What lies between is held back.

use std::collections::{BTreeMap, VecDeque};

use hil_model::Value;
use itertools::Itertools;

use super::routines::Recogniser;
use super::traffic::{Sent, Stamped, Traffic};
use crate::device::{Fields, Reply};
use crate::mapping::{Act, Address, Leaf, Mapping, Raw, Source};

/// After so much else, the rest of a call is not waited for.
const MAX_HELD: usize = 20_000;
const MAX_PASSED_OVER: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Logged {
    pub line: u64,
    /// As it is written. It may be empty.
    pub time: String,
    pub what: What,
}

#[derive(Clone, Debug, PartialEq)]
pub enum What {
    Reset,
    /// One of these. There are several where the traffic does not tell them apart.
    Calls(Vec<LoggedCall>),
    /// Some of the mapping's variables, each with its index.
    Shown(Vec<(usize, Value)>),
    /// Why what the device has said stands for nothing in the model.
    Malformed(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct LoggedCall {
    pub operation: usize,
    pub arguments: Vec<Option<Value>>,
    pub results: Vec<Option<Value>>,
    pub is_refused: Option<bool>,
}

pub struct Interpreter<'a> {
    mapping: &'a Mapping,
    recognisers: Vec<Recogniser<'a>>,
    held: VecDeque<Logged>,
    /// Where the call stands that awaits its reply, and the last action of each that it may be.
    unanswered: Option<(u64, Vec<Address>)>,
    /// Since the last call, as a variable may come in parts.
    readings: BTreeMap<Address, Raw>,
    /// The index of the variable that each reading is for.
    variables: BTreeMap<Address, usize>,
    pub passed_over: Vec<String>,
}

impl<'a> Interpreter<'a> {
    pub fn new(mapping: &'a Mapping, connections: &[usize]) -> Self {
        let operations = mapping
            .operations
            .iter()
            .enumerate()
            .filter_map(|(index, it)| Some((Some(index), it.as_ref()?)));
        let routines = operations.chain([(None, &mapping.reset)]);
        let leaves = mapping.variables.iter().enumerate().flat_map(|(index, source)| {
            source.leaves().into_iter().filter_map(move |leaf| Some((leaf.reading?, index)))
        });
        Interpreter {
            mapping,
            recognisers: routines
                .filter_map(|(operation, it)| Recogniser::new(mapping, operation, it, connections))
                .collect(),
            held: VecDeque::new(),
            unanswered: None,
            readings: BTreeMap::new(),
            variables: leaves.collect(),
            passed_over: Vec::new(),
        }
    }

    pub fn take(&mut self, Stamped { line, time, traffic }: Stamped) {
        let found = match traffic {
            Traffic::Sent(text, candidates) => self.request(line, &text, &candidates),
            Traffic::Answered(replies) => {
                self.answer(&replies).err().map(|it| (line, What::Malformed(it)))
            }
            Traffic::Withdrawn => {
                let call = self.unanswered.take().and_then(|it| self.call_at(it.0));
                call.and_then(|index| self.held.remove(index));
                None
            }
            Traffic::Read(readings) => self.read(readings).map(|it| (line, it)),
            Traffic::Event(at, fields) => self.event(at, &fields).map(|it| (line, it)),
            Traffic::Restarted => Some((line, What::Reset)),
            Traffic::Unexpected(account) => Some((line, What::Malformed(account))),
        };
        if let Some((place, what)) = found {
            if matches!(what, What::Reset | What::Calls(_)) {
                self.readings.clear();
            }
            let index = self.held.partition_point(|it| it.line <= place);
            self.held.insert(index, Logged { line: place, time: time.to_owned(), what });
        }
        if self.held.len() > MAX_HELD {
            self.finish();
        }
    }

    /// Nothing more is waited for.
    pub fn finish(&mut self) {
        self.unanswered = None;
        self.recognisers.iter_mut().for_each(Recogniser::start_again);
    }

    pub fn pop(&mut self) -> Option<Logged> {
        let under_way = self.recognisers.iter().filter(|it| it.is_under_way()).map(|it| it.start);
        let open = under_way.chain(self.unanswered.as_ref().map(|it| it.0)).min();
        self.held.pop_front_if(|it| open.is_none_or(|open| it.line < open))
    }

    fn request(&mut self, line: u64, text: &str, candidates: &[Sent]) -> Option<(u64, What)> {
        let taken = self
            .recognisers
            .iter_mut()
            .filter_map(|it| Some((it.take(candidates, line)?, &*it)))
            .collect_vec();
        if taken.is_empty()
            && self.passed_over.len() < MAX_PASSED_OVER
            && !self.passed_over.iter().any(|it| it == text)
        {
            self.passed_over.push(text.to_owned());
        }
        let complete = taken.into_iter().filter(|it| it.1.is_complete()).collect_vec();
        let place = complete.iter().map(|it| it.1.start).min()?;
        let call = |it: &Recogniser| {
            let (arguments, results) = (it.arguments.clone(), vec![None; it.routine.results.len()]);
            Some(LoggedCall { operation: it.operation?, arguments, results, is_refused: None })
        };
        // A reset that is also an operation is judged as that.
        let (calls, replies): (Vec<_>, Vec<_>) =
            complete.iter().filter_map(|(sent, it)| Some((call(it)?, sent.at))).unzip();
        let has_reply = !calls.is_empty() && complete.iter().any(|it| it.0.has_reply);
        self.finish();
        self.unanswered = has_reply.then_some((place, replies));
        Some((place, if calls.is_empty() { What::Reset } else { What::Calls(calls) }))
    }

    fn call_at(&self, place: u64) -> Option<usize> {
        self.held.iter().rposition(|it| it.line == place && matches!(it.what, What::Calls(_)))
    }

    /// Keeps the calls that the reply fits. Fails if it fits none.
    fn answer(&mut self, replies: &[(Address, Result<Reply, String>)]) -> Result<(), String> {
        let is_awaited =
            |it: &mut (u64, Vec<Address>)| replies.iter().any(|reply| it.1.contains(&reply.0));
        let Some((place, actions)) = self.unanswered.take_if(is_awaited) else { return Ok(()) };
        let Some(What::Calls(calls)) = self.call_at(place).map(|it| &mut self.held[it].what) else {
            return Ok(());
        };
        let answered = |(call, at): (&LoggedCall, &Address)| {
            let (reply, routine) = (
                &replies.iter().find(|it| it.0 == *at)?.1,
                self.mapping.operations[call.operation].as_ref()?,
            );
            Some(reply.clone().and_then(|reply| match reply {
                Reply::Refused => Ok(LoggedCall { is_refused: Some(true), ..call.clone() }),
                Reply::Accepted(fields) => {
                    // A reading after the reply may yet show a refusal.
                    let is_final = !routine.actions.iter().any(|it| matches!(it, Act::Require(_)));
                    let is_refused = (routine.can_refuse && is_final).then_some(false);
                    Ok(LoggedCall {
                        results: values(&routine.results, &fields)?,
                        is_refused,
                        ..call.clone()
                    })
                }
            }))
        };
        let (fitting, problems): (Vec<_>, Vec<_>) =
            calls.iter().zip(&actions).filter_map(answered).partition_result();
        match (fitting.is_empty(), problems.into_iter().next()) {
            (true, problem) => return problem.map_or(Ok(()), Err),
            (false, _) => *calls = fitting,
        }
        Ok(())
    }

    fn read(&mut self, readings: Vec<(Address, Raw)>) -> Option<What> {
        let touched = readings
            .iter()
            .filter_map(|it| self.variables.get(&it.0).copied())
            .dedup()
            .collect_vec();
        self.readings.extend(readings);
        let given = |leaf: &Leaf| self.readings.get(&leaf.reading?);
        let sources = touched.into_iter().map(|index| (index, &self.mapping.variables[index]));
        let whole =
            sources.filter(|it| it.1.leaves().into_iter().all(|leaf| given(leaf).is_some()));
        match whole
            .map(|(index, source)| source.decode(&given).map(|it| (index, it)))
            .collect::<Result<Vec<_>, _>>()
        {
            Ok(shown) => (!shown.is_empty()).then_some(What::Shown(shown)),
            Err(malformed) => Some(What::Malformed(malformed.to_string())),
        }
    }

    fn event(&self, at: Address, fields: &Fields) -> Option<What> {
        let event = self.mapping.events.iter().find(|it| it.at == at)?;
        let call = || {
            let (arguments, results) =
                (values(&event.arguments, fields)?, values(&event.results, fields)?);
            Ok(What::Calls(vec![LoggedCall {
                operation: event.operation,
                arguments,
                results,
                is_refused: Some(false),
            }]))
        };
        Some(call().unwrap_or_else(What::Malformed))
    }
}

/// Of those `sources` that `fields` have all of.
fn values(sources: &[Source], fields: &Fields) -> Result<Vec<Option<Value>>, String> {
    let given = |leaf: &Leaf| {
        fields.iter().rfind(|it| leaf.reading.is_none() && it.0 == leaf.name).map(|it| &it.1)
    };
    let value = |source: &Source| {
        let is_given = source.leaves().into_iter().all(|leaf| given(leaf).is_some());
        is_given.then(|| source.decode(&given)).transpose().map_err(|it| it.to_string())
    };
    sources.iter().map(value).collect()
}
