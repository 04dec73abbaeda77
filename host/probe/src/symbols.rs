//! From an address in the firmware to a function and a line.

use std::io;
use std::time::{Duration, Instant};

use addr2line::{Loader, Location, demangle_auto};
use hil_link::{Exit, Image, Link, Profile, RigError, printable};

/// Where rustc says that the standard library's sources are.
const STANDARD_LIBRARY: &str = "/rustc/";

/// The innermost function at `address` that is the firmware's own, not inlined from `core`.
pub fn locate(image: &Image, address: u32) -> Option<String> {
    // The file may have been rebuilt since, and a wrong line is worse than none.
    if Image::read(&image.path).ok()? != *image {
        return None;
    }
    let debug_info = Loader::new(&image.path).ok()?;
    let mut frames = debug_info.find_frames(address.into()).ok()?;
    let mut place = None;
    while let Ok(Some(frame)) = frames.next() {
        if let (Some(function), Some(Location { file: Some(file), line, .. })) =
            (frame.function, frame.location)
        {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            place = Some(format!("{} at {file}{line}", function.demangle().ok()?));
            if !file.starts_with(STANDARD_LIBRARY) {
                break;
            }
        }
    }
    let symbol =
        || Some(demangle_auto(debug_info.find_symbol(address.into())?.into(), None).into());
    place.or_else(symbol).map(|place| printable(place.as_bytes()))
}

/// Any link, with the image that its target runs.
pub struct Symbolised {
    pub link: Box<dyn Link>,
    pub image: Image,
}

impl Link for Symbolised {
    fn locate(&mut self, pc: u32) -> Option<String> {
        locate(&self.image, pc)
    }

    fn description(&self) -> String {
        self.link.description()
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.link.send(bytes)
    }

    fn receive(&mut self, buffer: &mut [u8], timeout: Duration) -> io::Result<usize> {
        self.link.receive(buffer, timeout)
    }

    fn profile(&self) -> Profile {
        self.link.profile()
    }

    fn exit(&mut self) -> Option<Exit> {
        self.link.exit()
    }

    fn reconnect(&mut self) -> Result<(), RigError> {
        self.link.reconnect()
    }

    fn reset(&mut self) -> Result<bool, RigError> {
        self.link.reset()
    }

    fn power_cycle(&mut self) -> Result<bool, RigError> {
        self.link.power_cycle()
    }

    fn take_logs(&mut self) -> Vec<String> {
        self.link.take_logs()
    }

    fn where_stuck(&mut self) -> Option<String> {
        self.link.where_stuck()
    }

    fn now(&self) -> Instant {
        self.link.now()
    }
}
