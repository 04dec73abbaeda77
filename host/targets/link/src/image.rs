//! The firmware image that a run is meant to test.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use object::{Object, ReadCache};

use crate::{LinkOptions, RigError, TargetSettings, child};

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
        Ok(Self {
            path: std::path::absolute(path).map_err(unreadable)?,
            build_id: file.and_then(|file| Some(file.build_id().ok()??.to_vec())),
        })
    }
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
