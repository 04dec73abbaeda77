//! As much of Telnet (RFC 854 and 856) and its control of serial ports (RFC 2217) as carries bytes
//! unchanged. It does no I/O.

use std::collections::BTreeMap;

use crate::TargetSettings;

const IAC: u8 = 255;
const DONT: u8 = 254;
const DO: u8 = 253;
const WONT: u8 = 252;
const WILL: u8 = 251;
const BEGIN: u8 = 250;
const END: u8 = 240;

const BINARY: u8 = 0;
const SUPPRESS_GO_AHEAD: u8 = 3;
const COM_PORT: u8 = 44;

const SET_BAUDRATE: u8 = 1;
const SET_DATASIZE: u8 = 2;
const SET_PARITY: u8 = 3;
const SET_STOPSIZE: u8 = 4;
const SET_CONTROL: u8 = 5;
/// The server answers a command with this added to its number.
const ANSWER: u8 = 100;
/// Odd and even follow it.
const NO_PARITY: u8 = 1;
const NO_FLOW_CONTROL: u8 = 1;
/// To lower a line, add 1.
const RAISE_DTR: u8 = 8;
const RAISE_RTS: u8 = 11;
/// The longest subnegotiation that matters here is the answer about the baud rate.
const MAX_SUBNEGOTIATION: usize = 6;

#[derive(Default)]
pub struct Telnet {
    state: State,
    /// What this side has asked for, as `WILL` or `DO` and an option, and the answer so far.
    requests: BTreeMap<(u8, u8), Option<bool>>,
    subnegotiation: Vec<u8>,
    /// What is to be sent to the server.
    pub outgoing: Vec<u8>,
    /// The speed that the server says its port has.
    pub baud: Option<u32>,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Data,
    Command,
    Option(u8),
    Subnegotiation,
    SubnegotiationCommand,
}

impl Telnet {
    /// Starts by asking for 8-bit data in both directions.
    pub fn new(controls_port: bool) -> Telnet {
        let both_ways = [BINARY, SUPPRESS_GO_AHEAD].map(|option| [(WILL, option), (DO, option)]);
        let wanted =
            both_ways.into_iter().flatten().chain(controls_port.then_some((WILL, COM_PORT)));
        let requests: BTreeMap<_, _> = wanted.map(|request| (request, None)).collect();
        let outgoing = requests.keys().flat_map(|&(verb, option)| [IAC, verb, option]).collect();
        Telnet { requests, outgoing, ..Telnet::default() }
    }

    /// Whether the server has agreed to all that is needed. `None` while it has yet to say.
    pub fn has_agreed(&self) -> Option<bool> {
        let needed = self.requests.iter().filter(|((_, option), _)| *option != SUPPRESS_GO_AHEAD);
        needed.map(|(_, answer)| *answer).min_by_key(|&answer| (answer != Some(false), answer))?
    }

    /// Asks for eight data bits, no parity, one stop bit and no flow control.
    pub fn configure(&mut self, settings: &TargetSettings) {
        let (baud, dtr, rts) = (settings.baud_or_default(), settings.dtr, settings.rts);
        let level = |raise, level: Option<bool>| Some((SET_CONTROL, raise + u8::from(!level?)));
        let line = [
            (SET_DATASIZE, 8),
            (SET_PARITY, NO_PARITY + settings.parity.map_or(0, |it| it as u8)),
            (SET_STOPSIZE, 1 + settings.stop_bits.map_or(0, |it| it as u8)),
            (SET_CONTROL, NO_FLOW_CONTROL),
        ];
        for (command, value) in
            line.into_iter().chain(level(RAISE_DTR, dtr)).chain(level(RAISE_RTS, rts))
        {
            self.command(command, &[value]);
        }
        // Last, so that its answer stands for all.
        self.command(SET_BAUDRATE, &baud.to_be_bytes());
    }

    fn command(&mut self, command: u8, value: &[u8]) {
        self.outgoing.extend([IAC, BEGIN, COM_PORT, command]);
        self.send(value);
        self.outgoing.extend([IAC, END]);
    }

    pub fn send(&mut self, data: &[u8]) {
        let copies = |&byte: &u8| std::iter::repeat_n(byte, if byte == IAC { 2 } else { 1 });
        self.outgoing.extend(data.iter().flat_map(copies));
    }

    /// Takes Telnet's own bytes out of `bytes`, and returns how many are left at its start.
    pub fn receive(&mut self, bytes: &mut [u8]) -> usize {
        let mut length = 0;
        for index in 0..bytes.len() {
            if self.is_data(bytes[index]) {
                bytes[length] = bytes[index];
                length += 1;
            }
        }
        length
    }

    fn is_data(&mut self, byte: u8) -> bool {
        match (std::mem::take(&mut self.state), byte) {
            (State::Data, IAC) => self.state = State::Command,
            (State::Data, _) | (State::Command, IAC) => return true,
            (State::Command, WILL..=DONT) => self.state = State::Option(byte),
            (State::Command, BEGIN) => {
                self.subnegotiation.clear();
                self.state = State::Subnegotiation;
            }
            (State::Command, _) => {}
            (State::Option(verb), _) => self.negotiate(verb, byte),
            (State::Subnegotiation, IAC) => self.state = State::SubnegotiationCommand,
            (State::Subnegotiation, _) | (State::SubnegotiationCommand, IAC) => {
                let has_room = self.subnegotiation.len() <= MAX_SUBNEGOTIATION;
                self.subnegotiation.extend(has_room.then_some(byte));
                self.state = State::Subnegotiation;
            }
            (State::SubnegotiationCommand, _) => {
                if let Some(rate) =
                    self.subnegotiation.strip_prefix(&[COM_PORT, ANSWER + SET_BAUDRATE])
                {
                    self.baud = rate.try_into().ok().map(u32::from_be_bytes);
                }
            }
        }
        false
    }

    fn negotiate(&mut self, verb: u8, option: u8) {
        let (request, refusal) = if matches!(verb, DO | DONT) { (WILL, WONT) } else { (DO, DONT) };
        let is_yes = matches!(verb, DO | WILL);
        match self.requests.get_mut(&(request, option)) {
            Some(answer) => *answer = Some(is_yes),
            None if is_yes => self.outgoing.extend([IAC, refusal, option]),
            // To answer a refusal would start a loop.
            None => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn what_was_not_asked_for_is_refused_once() {
        const ECHO: u8 = 1;
        let mut telnet = Telnet::new(false);
        telnet.outgoing.clear();
        telnet.receive(&mut [IAC, WILL, ECHO, IAC, WONT, ECHO, IAC, DO, COM_PORT, IAC, DO, BINARY]);
        assert_eq!(telnet.outgoing, [IAC, DONT, ECHO, IAC, WONT, COM_PORT]);
        assert_eq!(telnet.has_agreed(), None);
        telnet.receive(&mut [IAC, WILL, BINARY]);
        assert_eq!(telnet.has_agreed(), Some(true));
    }

    #[test]
    fn one_refusal_settles_it() {
        let mut telnet = Telnet::new(true);
        telnet.receive(&mut [IAC, DONT, COM_PORT]);
        assert_eq!(telnet.has_agreed(), Some(false));
    }

    #[test]
    fn a_baud_rate_may_hold_the_escape_byte() {
        let mut telnet = Telnet::default();
        let line = TargetSettings::serial("", Some(0xff00));
        telnet.configure(&TargetSettings { dtr: Some(false), rts: Some(true), ..line });
        let lines = [IAC, BEGIN, 44, 5, 9, IAC, END, IAC, BEGIN, 44, 5, 11, IAC, END];
        let rate = [IAC, BEGIN, 44, 1, 0, 0, IAC, IAC, 0, IAC, END];
        assert!(telnet.outgoing.ends_with(&[&lines[..], &rate].concat()));
        telnet.receive(&mut [IAC, BEGIN, 44, 101, 0, 0, IAC, IAC, 0, IAC, END]);
        assert_eq!(telnet.baud, Some(0xff00));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn data_survives_however_it_is_cut(
            data in prop::collection::vec(prop_oneof![any::<u8>(), END..=IAC], 0..64),
            piece in 1..8usize,
        ) {
            let (mut server, mut client) = (Telnet::default(), Telnet::default());
            for part in data.chunks(5) {
                server.send(part);
                server.command(ANSWER + 7, &[IAC]);
            }
            let mut received = Vec::new();
            for bytes in server.outgoing.chunks_mut(piece) {
                let length = client.receive(bytes);
                received.extend_from_slice(&bytes[..length]);
            }
            prop_assert_eq!(received, data);
        }
    }
}
