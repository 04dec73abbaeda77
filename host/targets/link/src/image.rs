//! The firmware image that a run is meant to test.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use object::Architecture::{Arm, Riscv32};
use object::SectionKind::{Data, ReadOnlyData, Text};
use object::{Object, ObjectSection, ReadCache};

use crate::{LinkOptions, RigError, TargetSettings, child};

/// Addresses that are further apart are in different memories.
const LARGEST_MEMORY: u64 = 16 << 20;

/// A file of firmware.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// Where it is, as an absolute path.
    pub path: PathBuf,
    /// Its GNU build id, if it is an ELF file that has one.
    pub build_id: Option<Vec<u8>>,
}

impl Image {
    /// Builds the machine's firmware as the settings say. `None` if they name none.
    pub fn build(
        settings: &TargetSettings,
        options: &LinkOptions,
    ) -> Result<Option<Self>, RigError> {
        let Some(firmware) = settings.firmware.get(&options.machine) else {
            return Ok(None);
        };
        if let Some(build) = &firmware.build {
            child::run(build, Duration::MAX, options)?;
        }
        Self::read(&settings.image_path(firmware, &options.base_dir)).map(Some)
    }

    /// Reads an image that has been built.
    pub fn read(path: &Path) -> Result<Self, RigError> {
        let unreadable = |error: io::Error| RigError::Image {
            path: path.to_owned(),
            problem: error.to_string(),
        };
        let mut contents = File::open(path).map_err(unreadable)?;
        // To the parser, a file that cannot be read looks like one that is not ELF.
        io::copy(&mut contents, &mut io::sink()).map_err(unreadable)?;
        // Most of an image is debug information, which need not be held in memory.
        let contents = ReadCache::new(contents);
        let file = object::File::parse(&contents).ok();
        if file.as_ref().is_some_and(starts_with_build_id) {
            return Err(RigError::BuildIdFirst { path: path.to_owned() });
        }
        Ok(Self {
            path: std::path::absolute(path).map_err(unreadable)?,
            build_id: file.and_then(|file| Some(file.build_id().ok()??.to_vec())),
        })
    }
}

/// Whether it is an image for a microcontroller whose build id comes first in its memory. A linker
/// that is not told where to put it takes the start of flash, or of RAM.
fn starts_with_build_id<'a>(file: &impl Object<'a>) -> bool {
    let is_hosted =
        [".dynamic", ".note.ABI-tag"].iter().any(|it| file.section_by_name(it).is_some());
    let is_bare = matches!(file.architecture(), Arm | Riscv32) && !is_hosted;
    let mut loaded = file.sections().filter(|it| matches!(it.kind(), Text | Data | ReadOnlyData));
    let note = file.section_by_name(".note.gnu.build-id").filter(|note| is_bare && note.size() > 0);
    note.is_some_and(|note| {
        let below = note.address().saturating_sub(LARGEST_MEMORY)..note.address();
        !loaded.any(|it| it.size() > 0 && below.contains(&it.address()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_opens_but_cannot_be_read_is_not_taken_for_an_image_without_a_build_id() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
        assert!(matches!(Image::read(folder), Err(RigError::Image { .. })));
    }
}
