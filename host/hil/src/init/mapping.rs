//! Writes the skeleton of a mapping: every name of the model, with a guess at the device's words.

use std::path::{Path, PathBuf};

use hil_bind::{Interface, Origin};
use hil_model::{Diagnostic, Model, Sizing, SymbolId};
use hil_target::protocols::can::Database;
use hil_target::protocols::memory::Elf;
use itertools::Itertools;
use toml_edit::{Key, Value};

use crate::error::Error;
use crate::files::write_file;
use crate::init::bus;
use crate::init::sketch::{self, Sketch};
use crate::project::Project;

const MAPPING: &str = "mapping.toml";

/// A mapping that is to be written. No file in its folder is ever overwritten.
#[derive(Clone, Debug, Default)]
pub struct NewMapping {
    /// Where it goes, as `mapping.toml`.
    pub folder: PathBuf,
    /// One of [`PROTOCOLS`](Self::PROTOCOLS).
    pub protocol: String,
    /// For `memory`: the firmware, whose variables are matched with the model's by their names.
    pub elf: Option<PathBuf>,
    /// For `can`: the DBC file, whose signals are matched in the same way.
    pub dbc: Option<PathBuf>,
}

impl NewMapping {
    /// Those that a skeleton can be written for.
    pub const PROTOCOLS: &[&str] =
        &["console", "modbus-tcp", "modbus-rtu", "can", "uds", "program", "memory"];

    /// Writes it for `model`, and returns its path.
    pub fn write(&self, model: &Project) -> Result<PathBuf, Error> {
        model.with_loaded(|loaded| {
            let instance = model.instance(&loaded)?;
            let interface = loaded.interface(&instance)?;
            let mut sketch = self.sketch(&interface)?;
            let text = skeleton(&self.protocol, &mut *sketch, &instance.model, &interface);
            let files = [(MAPPING, text)].into_iter().chain(sketch.companion());
            let files = files.map(|(name, text)| (self.folder.join(name), text)).collect_vec();
            if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok())
            {
                return Err(Error::new(
                    format!("{} exists already", path.display()),
                    "choose another folder, or move it away",
                ));
            }
            files.iter().try_for_each(|(path, text)| write_file(path, text))?;
            Ok(self.folder.join(MAPPING))
        })
    }

    fn sketch(&self, interface: &Interface) -> Result<Box<dyn Sketch>, Diagnostic> {
        if let Some(path) = &self.dbc {
            if self.protocol != "can" {
                return Err(Diagnostic::error("only `can` reads a DBC file")
                    .help("leave out one of the two"));
            }
            let database = Database::read(path)
                .map_err(|it| Diagnostic::error(it).help("check the DBC file"))?;
            let variables = interface.variables().iter().map(|it| &*it.name).collect_vec();
            return Ok(Box::new(bus::Can::new(self.path_to(path), &database, &variables)));
        }
        Ok(match (&*self.protocol, &self.elf) {
            ("memory", Some(path)) => {
                let help =
                    "give the ELF file that the firmware was linked to, with its debug information";
                let elf =
                    Elf::read(path).map_err(|problem| Diagnostic::error(problem).help(help))?;
                Box::new(sketch::Memory { elf: Some(self.path_to(path)), symbols: elf.symbols() })
            }
            ("memory", None) => Box::new(sketch::Memory::default()),
            (_, Some(_)) => {
                return Err(Diagnostic::error("only `memory` reads an ELF file")
                    .help("leave out one of the two"));
            }
            ("console", _) => Box::new(sketch::Console),
            ("modbus-tcp" | "modbus-rtu", _) => Box::new(sketch::Modbus::default()),
            ("can", _) => Box::new(bus::Can::default()),
            ("uds", _) => Box::new(bus::Uds::default()),
            ("program", _) => Box::new(sketch::Program::default()),
            (other, _) => {
                let help = format!("the protocols are: {}", Self::PROTOCOLS.join(", "));
                return Err(Diagnostic::error(format!("there is no protocol {other:?}")).help(help));
            }
        })
    }

    /// As the mapping must name it.
    fn path_to(&self, file: &Path) -> String {
        let [folder, file] =
            [&*self.folder, file].map(|it| std::path::absolute(it).unwrap_or(it.into()));
        file.strip_prefix(folder).unwrap_or(&file).display().to_string()
    }
}

fn skeleton(
    protocol: &str,
    sketch: &mut dyn Sketch,
    model: &Model,
    interface: &Interface,
) -> String {
    let names = |symbols: &[SymbolId]| symbols.iter().map(|&it| &*model[it].name).collect_vec();
    let line = |name: &str, entry: Option<String>| {
        entry.map(|it| format!("{} = {it}\n", Key::new(name))).unwrap_or_default()
    };
    let section = |title: &str, lines: String| {
        if lines.is_empty() { lines } else { format!("\n[{title}]\n{lines}") }
    };
    let mut text = format!(
        "# Each address, command and name here is a guess. `hil doctor` tries them on the device.\n\
         format = 1\nprotocol = {}\n{}",
        Value::from(protocol),
        sketch.heading()
    );
    text += &line("reset", sketch.call("reset", &[], &[]));
    let variables =
        interface.variables().iter().map(|it| line(&it.name, sketch.variable(&it.name))).collect();
    let (mut operations, mut events, mut results) = (String::new(), String::new(), String::new());
    for (index, operation) in model.operations.iter().enumerate() {
        let (name, parameters, own) =
            (&*operation.name, names(&operation.parameters), names(&operation.results));
        match interface.origin(index) {
            Origin::Call => {
                operations += &line(name, sketch.call(name, &parameters, &own));
                let readings = own.iter().map(|it| line(it, sketch.result(it))).collect();
                results += &section(&format!("results.{}", Key::new(name)), readings);
            }
            Origin::Event => events += &line(name, sketch.event(name, &[parameters, own].concat())),
            Origin::Unseen => {}
        }
    }
    let sets = model.sets.iter().filter(|set| set.sizing == Sizing::Enumerated);
    let elements = sets.flat_map(|set| set.elements.iter().enumerate());
    let values = elements
        .map(|(place, name)| format!("# {}", line(name, Some(sketch.value(name, place)))))
        .collect();
    [
        text,
        section("operations", operations),
        section("events", events),
        section("variables", variables),
        results,
        section("values", values),
    ]
    .concat()
}
