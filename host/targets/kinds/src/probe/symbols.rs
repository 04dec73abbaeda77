//! From an address in the firmware to a function and a line.

use std::time::{Duration, Instant};
use std::{io, iter};

use addr2line::{Loader, Location, demangle_auto};
use hil_link::{Child, Exit, Image, Link, Profile, RigError, printable};

/// Where rustc says that the standard library's sources are.
const STANDARD_LIBRARY: &str = "/rustc/";

/// The innermost function at `address` that is the firmware's own, not inlined from `core`.
pub fn locate(image: &Image, address: u32) -> Option<String> {
    // The file may have been rebuilt since, and a wrong line is worse than none.
    if Image::read(&image.path).ok()? != *image {
        return None;
    }
    let debug_info = Loader::new(&image.path).ok()?;
    // A Thumb function's symbol is one more than its address.
    let symbol = debug_info.find_symbol((address | 1).into())?;
    let place = source_place(&debug_info, address, symbol);
    let place = place.unwrap_or_else(|| demangle_auto(symbol.into(), None).into());
    Some(printable(place.as_bytes()))
}

/// `None` unless the debug information agrees that `address` is in `symbol`. Linkers leave that of
/// discarded functions at address 0, where many chips have real code.
fn source_place(debug_info: &Loader, address: u32, symbol: &str) -> Option<String> {
    let mut frames = debug_info.find_frames(address.into()).ok()?;
    let frames: Vec<_> = iter::from_fn(|| frames.next().ok().flatten()).collect();
    let outermost = frames.last()?;
    if !symbol.starts_with(&*outermost.function.as_ref()?.raw_name().ok()?) {
        return None;
    }
    let is_own = |at: &Location<'_>| at.file.is_some_and(|it| !it.starts_with(STANDARD_LIBRARY));
    let own = frames.iter().find(|frame| frame.location.as_ref().is_some_and(is_own));
    let frame = own.unwrap_or(outermost);
    let (function, at) = (frame.function.as_ref()?.demangle().ok()?, frame.location.as_ref()?);
    let line = at.line.map(|line| format!(":{line}")).unwrap_or_default();
    Some(format!("{function} at {}{line}", at.file?))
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

    fn process(&mut self) -> Option<&mut Child> {
        self.link.process()
    }

    fn hang_up(&mut self) -> bool {
        self.link.hang_up()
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
