//! Makes files and their names safe from a power cut, and loses no error on the way.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

/// NFS reports a full quota only as a file is closed, which dropping it would ignore.
pub(super) fn close(file: File) -> io::Result<()> {
    #[cfg(unix)]
    // SAFETY: the descriptor is taken from its only owner, so nothing uses it or closes it again.
    if unsafe { libc::close(std::os::fd::IntoRawFd::into_raw_fd(file)) } != 0 {
        return Err(io::Error::last_os_error());
    }
    #[cfg(not(unix))]
    let _closed = file;
    Ok(())
}

/// Makes the names in a folder safe, where the system has a way to. Windows and some shared folders have none.
pub(super) fn sync_folder(path: &Path) -> io::Result<()> {
    let synced = if cfg!(unix) { File::open(path).and_then(|folder| folder.sync_all()) } else { Ok(()) };
    synced.or_else(|error| match error.kind() {
        ErrorKind::InvalidInput | ErrorKind::Unsupported | ErrorKind::PermissionDenied => Ok(()),
        _ => Err(error),
    })
}

/// Creates a folder, and any above it that are missing. The path is absolute.
pub(super) fn create_folder(path: &Path) -> io::Result<()> {
    let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
    std::fs::create_dir_all(path)?;
    path.ancestors().skip(1).take(missing).try_for_each(sync_folder)
}
