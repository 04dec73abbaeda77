//! Which files belong to a project. No other is shown, whatever a model or a picture names.

use std::path::{Path, PathBuf};

use crate::project::Project;
use crate::settings::Settings;

pub struct Scope {
    folders: Vec<PathBuf>,
}

pub fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

impl Project {
    /// The settings, or where they would be made.
    pub(crate) fn settings_file(&self) -> PathBuf {
        Settings::file_for(self.context.config(), folder_of(&self.path))
    }
}

impl Scope {
    /// The folders of the model, of its settings, and of a `picture` that the user has named.
    pub fn of(project: &Project, picture: Option<&Path>) -> Scope {
        let settings = project.settings_file();
        let files = [&*project.path, &settings].into_iter().chain(picture);
        let mut folders = Vec::from_iter(files.flat_map(|it| folder_of(it).canonicalize()));
        folders.extend(project.path.canonicalize());
        Scope { folders }
    }

    /// A link counts as what it leads to.
    pub fn holds(&self, file: &Path) -> bool {
        file.canonicalize().is_ok_and(|file| self.folders.iter().any(|it| file.starts_with(it)))
    }
}
