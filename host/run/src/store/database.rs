//! The SQLite file: opening it, its version, and what can go wrong with it.
//!
//! It uses SQLite's rollback journal, not its write-ahead log. So the store is one file, which CI
//! can upload, and reading it needs no space on a full disk and no right to write.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hil_model::Diagnostic;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

/// The folder of a project's own store, which is kept out of git.
const FOLDER: &str = ".hil";
/// "hil " in ASCII, which marks the file as ours.
const APPLICATION_ID: i32 = 0x6869_6c20;
const VERSION: i32 = 1;
/// How long to wait for another process. Reading a run of 100,000 tests takes it a second.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Store {
    pub(crate) connection: Connection,
    path: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot use the store {}: {cause}", path.display())]
pub struct StoreError {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("it holds no run")]
    Empty,
    #[error("it has no run {0}")]
    NoSuchRun(i64),
    #[error("it has no job or machine {0:?}")]
    NoSuchJob(String),
    #[error("its run {0} is still going")]
    InUse(i64),
    #[error("it is not a store of hil's")]
    Foreign,
    #[error("it has format {0}, and this hil reads format {VERSION}")]
    Version(i32),
    #[error("it is damaged: {0}")]
    Damaged(String),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for Cause {
    fn from(error: rusqlite::Error) -> Cause {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Cause::Foreign,
            Some(ErrorCode::DatabaseCorrupt) | None => Cause::Damaged(error.to_string()),
            _ => Cause::Sqlite(error),
        }
    }
}

impl From<serde_json::Error> for Cause {
    fn from(error: serde_json::Error) -> Cause {
        Cause::Damaged(error.to_string())
    }
}

impl StoreError {
    /// Nothing has been stored there yet.
    pub fn is_empty(&self) -> bool {
        matches!(self.cause, Cause::Empty)
    }

    pub fn help(&self) -> &'static str {
        match &self.cause {
            Cause::Empty => "check the path; `hil run` and `hil rig` store their runs",
            Cause::NoSuchRun(_) | Cause::NoSuchJob(_) => {
                "`hil history` lists the jobs and their runs"
            }
            Cause::InUse(_) => "wait for the hil that runs it, or stop that",
            Cause::Foreign => {
                "a store is .hil/runs.sqlite, or the file that a run was given with `--store`"
            }
            Cause::Version(_) => "use the release of hil that wrote it, or another store",
            Cause::Damaged(_) => "restore it, or move it away to start a new one",
            Cause::Sqlite(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                "another program holds a transaction open on it: close that"
            }
            Cause::Io(_) | Cause::Sqlite(_) => {
                "check the free space and the permissions, or name another file with `--store`"
            }
        }
    }
}

impl From<StoreError> for Diagnostic {
    fn from(error: StoreError) -> Diagnostic {
        Diagnostic::error(error.to_string()).help(error.help())
    }
}

impl From<StoreError> for hil_model::Rejected {
    fn from(error: StoreError) -> Self {
        Diagnostic::from(error).into()
    }
}

impl Store {
    /// Opens a store that exists.
    pub fn open(path: &Path) -> Result<Store, StoreError> {
        let open = || {
            if !path.try_exists()? {
                return Err(Cause::Empty);
            }
            // Where it may, SQLite writes even for a reader: it undoes what a killed run half did.
            let connection = connect(path, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
            check_version(&connection).map(|()| connection)
        };
        Store::new(path, open())
    }

    /// Opens a store, making it and its folder if need be.
    pub fn create(path: &Path) -> Result<Store, StoreError> {
        let create = || {
            let folder = Path::new(".").join(path.parent().unwrap_or(path));
            std::fs::create_dir_all(&folder)?;
            if folder.ends_with(FOLDER) && !path.exists() {
                std::fs::write(folder.join(".gitignore"), "*\n")?;
            }
            let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_CREATE;
            let mut connection = connect(path, flags)?;
            let only = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            match check_version(&only) {
                Err(Cause::Empty) => {
                    only.execute_batch(include_str!("schema.sql"))?;
                    only.pragma_update(None, "application_id", APPLICATION_ID)?;
                    only.pragma_update(None, "user_version", VERSION)?;
                }
                checked => checked?,
            }
            only.commit()?;
            Ok(connection)
        };
        Store::new(path, create())
    }

    fn new(path: &Path, connection: Result<Connection, Cause>) -> Result<Store, StoreError> {
        let path = path.to_owned();
        match connection {
            Ok(connection) => Ok(Store { connection, path }),
            Err(cause) => Err(StoreError { path, cause }),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn error(&self, cause: Cause) -> StoreError {
        StoreError { path: self.path.clone(), cause }
    }

    /// Runs `job` on one state of the store, whatever other processes write meanwhile.
    pub(crate) fn read<T>(
        &self,
        job: impl FnOnce(&Connection) -> Result<T, Cause>,
    ) -> Result<T, StoreError> {
        let read = || job(&*self.connection.unchecked_transaction()?);
        read().map_err(|cause| self.error(cause))
    }

    /// Stores all that `job` writes, or none of it.
    pub(crate) fn write<T>(
        &mut self,
        job: impl FnOnce(&Connection) -> Result<T, Cause>,
    ) -> Result<T, StoreError> {
        let write = |connection: &mut Connection| {
            let only = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let value = job(&only)?;
            only.commit()?;
            Ok(value)
        };
        write(&mut self.connection).map_err(|cause| self.error(cause))
    }
}

fn connect(path: &Path, flags: OpenFlags) -> Result<Connection, Cause> {
    // SQLite gives a meaning of its own to a bare `:memory:` or `file:`.
    let connection = Connection::open_with_flags(Path::new(".").join(path), flags)?;
    connection.busy_timeout(PATIENCE)?;
    connection.pragma_update(None, "foreign_keys", true)?;
    Ok(connection)
}

fn check_version(connection: &Connection) -> Result<(), Cause> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) \
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(i32, i32, i64)>::try_from(row))? {
        (APPLICATION_ID, VERSION, _) => Ok(()),
        (APPLICATION_ID, version, _) => Err(Cause::Version(version)),
        (0, 0, 0) => Err(Cause::Empty),
        _ => Err(Cause::Foreign),
    }
}
