//! What an ELF file says of the firmware that is built from it.

use std::path::{Path, PathBuf};

use hil_model::did_you_mean;
use itertools::Itertools;
use object::{Object, ObjectSection, SectionKind};

use crate::protocols::memory::dwarf;
use crate::protocols::memory::layout::Place;

pub struct Elf {
    pub path: PathBuf,
    variables: Vec<(String, Place)>,
    /// Bytes that a chip holds only if it runs this very build, with their addresses.
    pub fingerprint: Vec<(u64, Vec<u8>)>,
}

impl Elf {
    pub fn read(path: &Path) -> Result<Elf, String> {
        let unusable =
            |problem: &dyn std::fmt::Display| format!("cannot use {}: {problem}", path.display());
        let bytes = std::fs::read(path).map_err(|cause| unusable(&cause))?;
        let file = object::File::parse(&*bytes).map_err(|_| unusable(&"it is no ELF file"))?;
        if !file.is_little_endian() {
            return Err(unusable(&"it is for a big-endian chip"));
        }
        let variables = dwarf::variables(&file)
            .map_err(|cause| unusable(&format!("its DWARF is damaged or compressed ({cause})")))?;
        let build_id = file.section_by_name(".note.gnu.build-id").filter(|it| it.address() != 0);
        let code = || file.sections().filter(|it| it.kind() == SectionKind::Text).collect();
        let sections = build_id.map_or_else(code, |section| vec![section]);
        let fingerprint =
            sections.iter().filter_map(|it| Some((it.address(), it.data().ok()?.to_vec())));
        Ok(Elf { path: path.to_owned(), variables, fingerprint: fingerprint.collect() })
    }

    /// The place of a `symbol` such as `doors[2].state`. An error has a message, and help.
    pub fn find(&self, symbol: &str) -> Result<Place, (String, String)> {
        // The name of a C file has a dot of its own.
        let from = symbol.rfind("::").unwrap_or(0);
        let (name, path) =
            symbol.split_at(symbol[from..].find(['.', '[']).map_or(symbol.len(), |at| from + at));
        let is_meant = |full: &str| {
            full.strip_suffix(name).is_some_and(|it| it.is_empty() || it.ends_with("::"))
        };
        let found = self.variables.iter().filter(|it| is_meant(&it.0)).unique_by(|it| it.1.address);
        match found.collect_vec()[..] {
            [(_, place)] => place.clone().part(path),
            [] if self.variables.is_empty() => Err((
                format!("{} has no debug information", self.path.display()),
                "build it with `-g`, and do not strip it".into(),
            )),
            [] => {
                let help = did_you_mean(name, self.variables.iter().map(|it| last_name(&it.0)));
                let help = help.unwrap_or("only a static variable has an address; one that is optimised away needs `volatile`".into());
                Err((format!("the firmware has no variable `{name}`"), help))
            }
            ref several => Err((
                format!("the firmware has several variables `{name}`"),
                format!("give one of: {}", several.iter().map(|it| &it.0).join(", ")),
            )),
        }
    }

    /// Every number and array that [`find`](Self::find) gives, outside arrays of structs.
    pub fn symbols(&self) -> Vec<String> {
        fn within(name: String, place: &Place) -> Vec<String> {
            match place.clone().part("").is_ok_and(|it| it.layout.is_plain()) {
                true => vec![name],
                false => place
                    .members()
                    .iter()
                    .flat_map(|(member, it)| within(format!("{name}.{member}"), it))
                    .collect(),
            }
        }
        let all = self.variables.iter().flat_map(|(full, place)| {
            let name = Some(last_name(full)).filter(|name| self.find(name).is_ok()).unwrap_or(full);
            within(name.to_owned(), place)
        });
        all.unique().collect()
    }
}

fn last_name(full: &str) -> &str {
    full.rsplit("::").next().unwrap_or(full)
}
