//! Picks the reader of a model by its file's extension.

use std::path::Path;

use hil_b::Lowered;
use hil_model::Bounds;

use crate::error::Error;
use crate::settings::Settings;
use crate::settings::model::ModelSettings;

/// A model that has been read far enough to know its name, which finds its settings.
pub(crate) enum Parsed {
    B(Box<hil_b::Project>),
    Z(hil_z::Specification),
    Chart(Box<hil_scxml::Statechart>),
}

impl Parsed {
    /// A file whose extension names no other notation is B.
    pub fn read(path: &Path) -> Result<Parsed, Error> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(match extension.to_str() {
            Some("tex" | "zed") => Parsed::Z(hil_z::parse(path, &hil_b::from_disk)?),
            Some("scxml" | "xml" | "ysc" | "sct") => {
                Parsed::Chart(hil_scxml::parse(path, &hil_b::from_disk)?.into())
            }
            _ => Parsed::B(hil_b::parse(path, &hil_b::from_disk)?.into()),
        })
    }

    pub fn name(&self) -> &str {
        match self {
            Parsed::B(machine) => machine.name(),
            Parsed::Z(specification) => specification.name(),
            Parsed::Chart(chart) => chart.name(),
        }
    }

    pub fn lower(
        self,
        settings: &Settings,
        own: &ModelSettings,
        defaults: Bounds,
    ) -> Result<Lowered, Error> {
        let options = hil_b::ReadOptions {
            defaults,
            min_int: own.min_int,
            max_int: own.max_int,
            set_sizes: own.set_sizes.clone(),
        };
        match self {
            Parsed::B(machine) => Ok(machine.lower(&options)?),
            Parsed::Z(specification) => Ok(specification.lower(&options)?),
            Parsed::Chart(chart) => crate::load::chart::lower(&chart, settings, own, defaults),
        }
    }
}
