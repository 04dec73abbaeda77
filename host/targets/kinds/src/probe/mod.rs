//! Targets behind a debug probe: flashing, reset, frames over RTT and `defmt` logs.
//!
//! This is the only module that names probe-rs. [`open`] opens targets of every other kind too,
//! so that each has its faulting addresses turned into functions and lines.

mod claim;
mod device;
mod errors;
mod link;
mod logs;
mod probes;
mod route;
mod server;
mod symbols;
mod worker;

use hil_link::{
    Client, Image, Kind, Link, LinkOptions, ProbeSettings, RigError, SplitLink, TargetSettings,
};

pub use claim::{Claim, devices};
pub(crate) use device::CoreState;
pub use link::{Flashed, ProbeLink};
pub use probes::{ProbeInfo, choose_probe, list_probes};

use symbols::Symbolised;

/// Locks the target's devices, builds the firmware, puts it on the target if there is a way to,
/// and shakes hands.
pub fn open(settings: &TargetSettings, options: LinkOptions) -> Result<Client, RigError> {
    settings.kind(&options.name)?;
    let claim = Claim::take(&devices(settings, &options.base_dir))?;
    let (link, image) = connect(settings, &options, Board::Flash)?;
    Ok(Client::attach(settings, link, image.as_ref(), options)?.holding(claim))
}

/// What [`connect`] may do to a board that it can flash.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Board {
    /// Flash it unless it has the image, and reset it.
    Flash,
    /// Leave it running whatever it has.
    LeaveAlone,
}

/// All of [`open`] but the lock and the handshake.
pub fn connect(
    settings: &TargetSettings,
    options: &LinkOptions,
    board: Board,
) -> Result<(Box<dyn Link>, Option<Image>), RigError> {
    let kind = settings.kind(&options.name)?;
    let image = Image::build(settings, options)?;
    let link: Box<dyn Link> = match (kind, &image) {
        (Kind::Probe, Some(image)) => through_probe(settings, image, options, board)?,
        (Kind::Probe, None) => {
            let (target, machine) = (options.name.clone(), options.machine.clone());
            return Err(RigError::NoFirmware { target, machine });
        }
        (_, image) => {
            let link = match (kind, board) {
                (Kind::Serial, Board::Flash) => {
                    settings.flash_and_open_port(image.as_ref(), options)?
                }
                _ => hil_link::open_link(settings, image.as_ref(), options)?,
            };
            match image {
                Some(image) => Box::new(Symbolised { link, image: image.clone() }),
                None => link,
            }
        }
    };
    Ok((link, image))
}

fn through_probe(
    settings: &TargetSettings,
    image: &Image,
    options: &LinkOptions,
    board: Board,
) -> Result<Box<dyn Link>, RigError> {
    let probe = Box::new(match board {
        Board::LeaveAlone => ProbeLink::attach(settings, image, options)?,
        Board::Flash => {
            let mut probe = ProbeLink::attach_to_flash(settings, image, options)?;
            probe.flash()?;
            probe
        }
    });
    let port = match board {
        _ if !settings.has_port() => return Ok(probe),
        Board::LeaveAlone => settings.open_port(options)?,
        Board::Flash => settings.open_port_after_flashing(options)?,
    };
    Ok(Box::new(SplitLink::new(port, probe)))
}

/// Checks the chip's name and the like. The error completes "the target ...".
pub fn check_settings(settings: &ProbeSettings) -> Result<(), String> {
    route::Route::new(settings).map(drop)
}
