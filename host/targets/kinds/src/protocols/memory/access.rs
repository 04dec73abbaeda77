//! Reads and writes variables through a probe.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hil_link::{Link, RigError};
use itertools::Itertools;

use crate::device::fault::Fault;
use crate::device::protocol::{Connection, Reply};
use crate::device::transcript::{Entry, Transcript};
use crate::mapping::raw::Raw;
use crate::probe::{CoreState, ProbeLink};
use crate::protocols::memory::elf::Elf;
use crate::protocols::memory::layout::Layout;
use crate::protocols::number::text;

/// Variables that lie no further apart are read together. Each request costs a USB round trip.
const NEAR_BYTES: u64 = 32;
/// Code is compared in pieces that any probe reads well within its time limit.
const PIECE_BYTES: usize = 1024;
/// For start-up code to clear the variables, which outlive a reset. `boot_ms` allows for more.
const START_UP: Duration = Duration::from_millis(50);

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub address: u64,
    pub layout: Layout,
    pub is_text: bool,
    /// What lies beside it can be read without any effect. That is not so of a peripheral.
    pub is_ram: bool,
}

pub struct Access {
    pub probe: Arc<Mutex<ProbeLink>>,
    pub writes: Vec<Variable>,
    pub readings: Vec<Variable>,
    pub transcript: Transcript,
}

impl Access {
    fn probe(&self) -> MutexGuard<'_, ProbeLink> {
        self.probe.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// With another build's addresses, a write could land anywhere.
    pub fn verify(&self, elf: &Elf) -> Result<(), RigError> {
        let other =
            |message: String, help: &str| RigError::Other { message, help: Some(help.to_owned()) };
        for (address, bytes) in &elf.fingerprint {
            for (address, piece) in (*address..).step_by(PIECE_BYTES).zip(bytes.chunks(PIECE_BYTES))
            {
                let read = self.probe().read_memory(vec![(address, piece.len())]);
                let (held, _) = read.map_err(|cause| {
                    other(format!("cannot read the chip's code: {cause}"), "check the chip's name")
                })?;
                if held[0] != piece {
                    let message = format!("the chip does not run {}", elf.path.display());
                    return Err(other(
                        message,
                        "give the ELF file of the build that it runs, or flash this one",
                    ));
                }
            }
        }
        Ok(())
    }

    /// A core that has stopped would go on showing its last state.
    fn fetch(&self, spans: Vec<(u64, usize)>) -> Result<Vec<Vec<u8>>, Fault> {
        match self.probe().read_memory(spans).map_err(lost)? {
            (bytes, CoreState::Running) => Ok(bytes),
            (_, CoreState::Halted) => Err(Fault::Silent("the core is halted".to_owned())),
            (_, CoreState::LockedUp) => Err(Fault::Crashed("the core has locked up".to_owned())),
        }
    }
}

fn lost(cause: std::io::Error) -> Fault {
    Fault::Lost(format!("the probe has failed: {cause}"))
}

impl Connection for Access {
    fn description(&self) -> String {
        format!("the memory of {}", self.probe().description())
    }

    fn synchronise(&mut self) -> Result<(), Fault> {
        std::thread::sleep(START_UP);
        self.fetch(Vec::new()).map(drop)
    }

    fn act(&mut self, action: usize, values: &[Raw]) -> Result<Reply, Fault> {
        let Variable { name, address, layout, .. } = &self.writes[action];
        let mut bytes = match layout.is_partial() {
            true => self.fetch(vec![(*address, layout.size)])?.remove(0),
            false => vec![0; layout.size],
        };
        layout.encode(&values[0], &mut bytes).map_err(Fault::Unexpected)?;
        self.transcript.add(Entry::Sent(format!("{name} = {}", values[0])));
        self.probe().write_memory(*address, bytes).map_err(lost)?;
        Ok(Reply::Accepted(Vec::new()))
    }

    fn read(&mut self, readings: &[usize]) -> Result<Vec<Raw>, Fault> {
        let variables = readings.iter().map(|&reading| &self.readings[reading]).collect_vec();
        let ends =
            variables.iter().map(|it| (it.address, it.address + it.layout.size as u64, it.is_ram));
        let spans = ends.sorted().coalesce(|first, next| {
            match first.2 && next.2 && next.0 <= first.1 + NEAR_BYTES {
                true => Ok((first.0, first.1.max(next.1), true)),
                false => Err((first, next)),
            }
        });
        let spans = spans.map(|(start, end, _)| (start, (end - start) as usize)).collect_vec();
        let fetched = self.fetch(spans.clone())?;
        let value = |variable: &Variable| {
            let within = |((start, _), bytes): (&(u64, usize), &'_ Vec<u8>)| {
                let from = variable.address.checked_sub(*start)? as usize;
                bytes.get(from..from + variable.layout.size).map(<[u8]>::to_vec)
            };
            let bytes = spans
                .iter()
                .zip(&fetched)
                .find_map(within)
                .expect("the spans cover every variable");
            let raw = if variable.is_text { text(&bytes) } else { variable.layout.decode(&bytes) };
            self.transcript.add(Entry::Received(format!("{} = {raw}", variable.name)));
            raw
        };
        Ok(variables.into_iter().map(value).collect())
    }

    fn link(&mut self) -> Option<&mut dyn Link> {
        None
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.probe().reconnect()
    }
}
