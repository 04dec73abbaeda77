//! Waits for any other writer of a file, which it makes if need be. Each writer replaces the file.

use std::fs::File;
use std::io;
use std::path::Path;

fn open(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// The file that the other writer has put in place must then be locked instead.
#[cfg(unix)]
pub fn lock(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::MetadataExt;

    loop {
        let file = open(path)?;
        file.lock()?;
        if file.metadata()?.ino() == path.metadata()?.ino() {
            return Ok(file);
        }
    }
}

/// Windows would let nobody read or replace a locked file. So the lock is a file beside it, which
/// only one can have open, and which goes when it is closed.
#[cfg(windows)]
pub fn lock(path: &Path) -> io::Result<File> {
    use std::os::windows::fs::OpenOptionsExt;
    use std::time::{Duration, Instant};

    const FILE_FLAG_DELETE_ON_CLOSE: u32 = 0x0400_0000;
    /// One that is being deleted cannot be told from one that is forbidden.
    const PATIENCE: Duration = Duration::from_secs(10);

    let (mut options, started) = (File::options(), Instant::now());
    options.write(true).create(true).share_mode(0).custom_flags(FILE_FLAG_DELETE_ON_CLOSE);
    loop {
        match options.open(path.with_added_extension("lock")) {
            Err(_) if started.elapsed() < PATIENCE => std::thread::sleep(Duration::from_millis(10)),
            locked => return locked.and_then(|lock| open(path).map(|_| lock)),
        }
    }
}
