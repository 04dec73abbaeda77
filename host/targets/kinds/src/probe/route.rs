//! A target's `probe` settings, checked and put in probe-rs's terms.

use std::time::Duration;

use hil_link::ProbeSettings;
use probe_rs::config::{Registry, Target as Chip};
use probe_rs::probe::DebugProbeSelector;

/// How to reach the chip.
#[derive(Clone)]
pub struct Route {
    pub chip: Chip,
    pub selector: Option<DebugProbeSelector>,
    pub speed_khz: Option<u32>,
    /// The address of the image's RTT control block. RAM is never scanned for one, since that
    /// could find the block of other firmware.
    pub control_block: Option<u64>,
    pub force: Force,
}

/// What may be done to a chip in order to attach. Only the first time, and only to flash it: later,
/// a pulse on the reset pin would pass for a fault of the rig, and an erase would take the image.
#[derive(Clone, Copy, Default)]
pub struct Force {
    pub under_reset: bool,
    pub allow_erase: bool,
}

impl Route {
    /// The error says what is wrong with the settings.
    pub fn new(settings: &ProbeSettings) -> Result<Self, String> {
        if settings.server.is_some() && settings.selector.is_some() {
            return Err("has both a probe `server` and a `selector`".to_owned());
        }
        if settings.speed_khz.is_some_and(|khz| !(1..=1_000_000).contains(&khz)) {
            return Err("has a probe `speed_khz` outside 1 to 1,000,000".to_owned());
        }
        let selector = settings.selector.as_deref().map(|text| {
            text.parse().or(Err(format!("has the probe {text:?}, which is not VID:PID[:SERIAL]")))
        });
        Ok(Self {
            selector: selector.transpose()?,
            chip: chip(&settings.chip)?,
            speed_khz: settings.speed_khz,
            control_block: None,
            force: Force::default(),
        })
    }

    /// The longest that the chip's data allow for erasing a sector or writing a page.
    pub fn longest_flash_operation(&self) -> Duration {
        let flashes = self.chip.flash_algorithms.iter().map(|it| &it.flash_properties);
        let limits = flashes.map(|it| it.erase_sector_timeout.max(it.program_page_timeout));
        Duration::from_millis(limits.max().unwrap_or(0).into())
    }
}

fn chip(name: &str) -> Result<Chip, String> {
    const SUGGESTIONS: usize = 6;
    let registry = Registry::from_builtin_families();
    registry.get_target_by_name(name).map_err(|_| {
        // The longest start of the name that some chip shares.
        let starts = name.char_indices().rev().map(|(at, last)| &name[..at + last.len_utf8()]);
        let mut similar = starts.map(|start| registry.search_chips(start));
        let mut similar = similar.find(|chips| !chips.is_empty()).unwrap_or_default();
        similar.truncate(SUGGESTIONS);
        let hint = match similar.as_slice() {
            [] => String::new(),
            chips => format!("; it knows {}", chips.join(", ")),
        };
        format!("names the chip {name:?}, which probe-rs does not know{hint}")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bad_settings_say_what_is_wrong() {
        let sound = ProbeSettings { chip: "nRF51822_xxAA".into(), ..ProbeSettings::default() };
        let problem = |settings| Route::new(&settings).err().unwrap();
        let selector = Some("jlink".into());
        assert!(problem(ProbeSettings { selector, ..sound.clone() }).contains("VID:PID"));
        assert!(problem(ProbeSettings { speed_khz: Some(0), ..sound.clone() }).contains("outside"));
        let chip = "STM32F401RÉ".into();
        assert!(problem(ProbeSettings { chip, ..sound }).contains("it knows STM32F401R"));
    }
}
