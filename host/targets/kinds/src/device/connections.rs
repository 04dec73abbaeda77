//! All the connections to one device.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use hil_link::{Image, Link, LinkOptions, RigError, TargetSettings, printable};
use itertools::Itertools;

use crate::device::fault::Fault;
use crate::device::protocol::Connection;
use crate::device::site::{Shared, Site};
use crate::device::transcript::{Notice, Transcript};
use crate::mapping::{Address, Endpoint, Identity, Mapping, Raw};
use crate::probe::ProbeLink;

/// How long to wait for a device that nothing here can bring back: a plug may be pushed in again,
/// or a watchdog fire.
const PATIENCE: Duration = Duration::from_secs(5);
const RETRY_PAUSE: Duration = Duration::from_millis(50);

pub struct Connections {
    pub mapping: Arc<Mapping>,
    pub settings: TargetSettings,
    pub options: LinkOptions,
    pub transcript: Transcript,
    pub all: Vec<Box<dyn Connection>>,
    /// What the device said when it was first asked who it is.
    pub identity: Option<String>,
    probe: Option<Arc<Mutex<ProbeLink>>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    Ask,
    Reconnect,
    Reset,
    PowerCycle,
}

impl Connections {
    /// Puts `image` on the device if the target has a way to. Nothing else is sent yet.
    pub fn open(
        mapping: Mapping,
        settings: &TargetSettings,
        options: LinkOptions,
        image: Option<Image>,
    ) -> Result<Connections, RigError> {
        let probe = attach(&mapping, settings, &options, image.as_ref())?;
        let (transcript, shared) = (Transcript::default(), Shared::default());
        let connect = |endpoint: &Endpoint| {
            Arc::clone(&endpoint.protocol).connect(&Site {
                settings: endpoint.port.settings(settings),
                options: options.clone(),
                image: image.clone(),
                probe: probe.clone(),
                timeout: endpoint.port.timeout,
                transcript: transcript.clone(),
                shared: shared.clone(),
            })
        };
        let all = mapping.connections.iter().map(connect).try_collect()?;
        let (mapping, settings) = (Arc::new(mapping), settings.clone());
        Ok(Connections { mapping, settings, options, transcript, all, identity: None, probe })
    }

    pub fn description(&self) -> String {
        self.all.iter().map(|connection| connection.description()).join(" and ")
    }

    /// Makes first contact. A device may still hang from the last run, so it is reset if need be.
    pub fn greet(&mut self) -> Result<(), RigError> {
        thread::sleep(self.boot_time());
        let remedies = [Remedy::Ask, Remedy::Reset, Remedy::PowerCycle];
        self.revive(&remedies, Duration::ZERO).map_err(|error| match error {
            RigError::Unrecoverable { last, .. } => *last,
            error => error,
        })
    }

    /// Gets back in step after a fault.
    pub fn recover(&mut self) -> Result<(), RigError> {
        self.revive(&[Remedy::Ask, Remedy::Reconnect, Remedy::Reset, Remedy::PowerCycle], PATIENCE)
    }

    /// Waits for a device that has been told to restart.
    pub fn await_boot(&mut self, time: Duration) -> Result<(), RigError> {
        thread::sleep(time);
        self.revive(&[Remedy::Ask, Remedy::Reconnect], PATIENCE)
    }

    /// Resets the device, or else turns it off and on. Returns `false` if the target can do neither.
    pub fn restart(&mut self) -> Result<bool, RigError> {
        let is_done = self.apply(Remedy::Reset)? || self.apply(Remedy::PowerCycle)?;
        is_done.then(|| self.await_boot(Duration::ZERO)).transpose().map(|_| is_done)
    }

    /// Tries each of `remedies` that is available. Then it tries the harmless ones until `patience` is over.
    fn revive(&mut self, remedies: &[Remedy], patience: Duration) -> Result<(), RigError> {
        let (started, mut tried, mut last) = (Instant::now(), Vec::new(), None);
        let again = [Remedy::Ask, Remedy::Reconnect].into_iter().cycle();
        let again = again
            .take_while(|_| started.elapsed() < patience)
            .inspect(|_| thread::sleep(RETRY_PAUSE));
        for remedy in remedies.iter().copied().chain(again) {
            match self.apply(remedy).map(|is_available| is_available.then(|| self.identify())) {
                Ok(None) => continue,
                Ok(Some(Ok(identity))) => return self.verify(identity),
                Ok(Some(Err(fault))) => last = Some(self.no_answer(&fault)),
                Err(error) => last = Some(error),
            }
            self.options.check_stop()?;
            tried.push(match remedy {
                Remedy::Ask | Remedy::Reconnect => "waiting",
                Remedy::Reset => "a reset",
                Remedy::PowerCycle => "a power cycle",
            });
        }
        let last = Box::new(last.expect("asking is always available"));
        Err(RigError::Unrecoverable { tried: tried.iter().unique().join(", then "), last })
    }

    /// Returns whether the remedy is available.
    fn apply(&mut self, remedy: Remedy) -> Result<bool, RigError> {
        let (command, by_link): (_, fn(&mut dyn Link) -> _) = match remedy {
            Remedy::Ask => return Ok(true),
            Remedy::Reconnect => {
                self.all.iter_mut().try_for_each(|connection| connection.reconnect())?;
                return Ok(true);
            }
            Remedy::Reset => (&self.settings.reset, |link| link.reset()),
            Remedy::PowerCycle => (&self.settings.power_cycle, |link| link.power_cycle()),
        };
        let is_available = match (command, &self.probe, self.all[0].link()) {
            (Some(command), ..) => hil_link::run_command(command, &self.options).map(|()| true)?,
            (_, Some(probe), _) => {
                by_link(&mut *probe.lock().unwrap_or_else(PoisonError::into_inner))?
            }
            (_, _, link) => link.map_or(Ok(false), by_link)?,
        };
        thread::sleep(if is_available { self.boot_time() } else { Duration::ZERO });
        Ok(is_available)
    }

    fn boot_time(&self) -> Duration {
        Duration::from_millis(self.settings.boot_ms.into())
    }

    fn identify(&mut self) -> Result<Vec<String>, Fault> {
        self.all.iter_mut().try_for_each(|connection| connection.synchronise())?;
        let readings = self.mapping.identity.iter().map(|identity| identity.at).collect_vec();
        Ok(self.read(&readings)?.iter().map(|raw| printable(raw.to_string().as_bytes())).collect())
    }

    /// After every fault too: a cable may have been plugged into another device.
    fn verify(&mut self, answers: Vec<String>) -> Result<(), RigError> {
        let found = answers.join(", ");
        let unmet = self.mapping.identity.iter().zip(&answers).find_map(
            |(Identity { expect, .. }, answer)| {
                expect.as_ref().filter(|pattern| !pattern.is_match(answer))
            },
        );
        let expected = match (unmet, &self.identity) {
            (Some(pattern), _) => format!("which does not match `{pattern}`"),
            (None, Some(first)) if *first != found => format!("and was `{first}` before"),
            _ => {
                self.identity = Some(found);
                return Ok(());
            }
        };
        Err(RigError::Other {
            message: format!("the device behind {} is `{found}`, {expected}", self.description()),
            help: Some("connect the right device, or correct `identity` in the mapping".to_owned()),
        })
    }

    fn no_answer(&self, fault: &Fault) -> RigError {
        let help = "check the device's power, the wiring, the line's settings and the mapping; \
                    `hil doctor` shows each exchange";
        RigError::Other {
            message: format!("{}: {fault}", self.description()),
            help: Some(help.to_owned()),
        }
    }

    /// One value for each of `readings`. Each connection is asked once, so that it can merge its own.
    pub fn read(&mut self, readings: &[Address]) -> Result<Vec<Raw>, Fault> {
        let mut values = vec![Raw::Int(0); readings.len()];
        for (number, connection) in self.all.iter_mut().enumerate() {
            let places = readings.iter().positions(|at| at.connection == number).collect_vec();
            if !places.is_empty() {
                let own =
                    connection.read(&places.iter().map(|&it| readings[it].index).collect_vec())?;
                places.into_iter().zip_eq(own).for_each(|(place, value)| values[place] = value);
            }
        }
        Ok(values)
    }

    /// Lets `time` pass. Returns the events so far in their order, each with its connection.
    pub fn listen(&mut self, time: Duration) -> Result<Vec<(usize, Notice)>, Fault> {
        let (share, mut notices) = (time / self.all.len() as u32, Vec::new());
        for (number, connection) in self.all.iter_mut().enumerate() {
            notices.extend(connection.listen(share)?.into_iter().map(|notice| (number, notice)));
        }
        notices.sort_by_key(|(_, notice)| notice.at);
        Ok(notices)
    }
}

/// The target's own firmware is flashed. A file that only the mapping names never is.
fn attach(
    mapping: &Mapping,
    settings: &TargetSettings,
    options: &LinkOptions,
    image: Option<&Image>,
) -> Result<Option<Arc<Mutex<ProbeLink>>>, RigError> {
    let named =
        mapping.connections.iter().find_map(|it| it.protocol.elf()).map(Image::read).transpose()?;
    let Some((probe, elf)) = settings.probe.as_ref().zip(image.or(named.as_ref())) else {
        return Ok(None);
    };
    // A virtual probe's board is blank until it is flashed.
    let link = match image.is_some() && (!options.is_trial || probe.server.is_some()) {
        true => {
            let mut link = ProbeLink::attach_to_flash(settings, elf, options)?;
            link.flash()?;
            link
        }
        false => ProbeLink::attach(settings, elf, options)?,
    };
    Ok(Some(Arc::new(Mutex::new(link))))
}
