//! The wire protocol of Glasgow's `probe-rs` applet, as in probe-rs's `probe/glasgow/proto.rs`.
//!
//! A packet is COBS-framed: an endpoint's number, then commands. probe-rs never splits a command
//! between packets.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;

use crate::debug_port::{DebugPort, RDBUFF, Register};

const ROOT_ENDPOINT: u8 = 0;
const IDENTIFY: u8 = 0x00;
const GET_REFERENCE_CLOCK: u8 = 0x10;
const GET_DIVISOR: u8 = 0x11;
const SET_DIVISOR: u8 = 0x12;
const ASSERT_RESET: u8 = 0x20;
const CLEAR_RESET: u8 = 0x21;
/// That of a real Glasgow. Nothing is paced by it.
const REFERENCE_CLOCK_HZ: u32 = 24_000_000;

const SWD_ENDPOINT: u8 = 1;
const IS_SEQUENCE: u8 = 0x20;
const IS_ACCESS_PORT: u8 = 0x01;
const IS_READ: u8 = 0x02;
const REGISTER_MASK: u8 = 0x0c;
const OK_WITH_DATA: u8 = 0x01;
const OK_WITHOUT_DATA: u8 = 0x11;
const FAULT: u8 = 0x14;

pub fn serve(mut host: &UnixStream, port: &mut DebugPort) -> io::Result<()> {
    let (mut divisor, mut has_faulted) = ([0; 2], false);
    port.begin_session();
    // A host that vanishes ends its session, not the board.
    for packet in BufReader::new(host).split(0).map_while(Result::ok) {
        let packet = cobs::decode_vec(&packet).map_err(io::Error::other)?;
        let mut commands = packet.as_slice();
        let [endpoint] = take(&mut commands)?;
        let mut reply = vec![endpoint];
        while !commands.is_empty() {
            match endpoint {
                ROOT_ENDPOINT => root_command(&mut commands, &mut reply, &mut divisor, port)?,
                SWD_ENDPOINT => swd_command(&mut commands, &mut reply, port, &mut has_faulted)?,
                _ => return Err(io::Error::other(format!("no endpoint {endpoint}"))),
            }
        }
        // probe-rs does not read until it expects data, so an empty reply would pile up.
        if reply.len() > 1 {
            let mut frame = cobs::encode_vec(&reply);
            frame.push(0);
            if host.write_all(&frame).is_err() {
                break;
            }
        }
    }
    Ok(())
}

fn root_command(
    input: &mut &[u8],
    reply: &mut Vec<u8>,
    divisor: &mut [u8; 2],
    port: &mut DebugPort,
) -> io::Result<()> {
    match take(input)? {
        [IDENTIFY] => reply.extend(b"probe-rs,v01"),
        [GET_REFERENCE_CLOCK] => reply.extend(REFERENCE_CLOCK_HZ.to_le_bytes()),
        [GET_DIVISOR] => reply.extend(*divisor),
        [SET_DIVISOR] => *divisor = take(input)?,
        [pin @ (ASSERT_RESET | CLEAR_RESET)] => port.set_reset_pin(pin == ASSERT_RESET)?,
        [other] => return Err(io::Error::other(format!("no command {other:#04x}"))),
    }
    Ok(())
}

fn swd_command(
    input: &mut &[u8],
    reply: &mut Vec<u8>,
    port: &mut DebugPort,
    has_faulted: &mut bool,
) -> io::Result<()> {
    let [command] = take(input)?;
    if command & IS_SEQUENCE != 0 {
        // Line resets and protocol switches: there is no line.
        return take::<4>(input).map(drop);
    }
    let register = match command & IS_ACCESS_PORT {
        0 => Register::DebugPort(command & REGISTER_MASK),
        _ => Register::AccessPort(command & REGISTER_MASK),
    };
    if *has_faulted {
        // probe-rs reads no more answers of a batch that has faulted. A read of RDBUFF ends it.
        *has_faulted = !matches!(register, Register::DebugPort(RDBUFF));
    } else if command & IS_READ != 0 && port.faults(register)? {
        *has_faulted = true;
        reply.push(FAULT);
    } else if command & IS_READ != 0 {
        reply.push(OK_WITH_DATA);
        reply.extend(port.read(register)?.to_le_bytes());
    } else {
        port.write(register, u32::from_le_bytes(take(input)?))?;
        reply.push(OK_WITHOUT_DATA);
    }
    Ok(())
}

fn take<const N: usize>(input: &mut &[u8]) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
