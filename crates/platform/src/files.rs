//! Windows has no modes. A file there gets its directory's rights, which are private below a user's profile.

use std::borrow::Cow;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
#[cfg(unix)]
use std::os::unix::{
    ffi::OsStrExt,
    fs::{DirBuilderExt, FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt},
};
#[cfg(windows)]
use std::os::windows::fs::MetadataExt;
use std::path::Path;

#[cfg(unix)]
use cap_std::fs::OpenOptionsExt as _;
use cap_std::fs::{Dir, OpenOptions};

/// With the directories above it. Those that it makes are for this user alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    builder.mode(0o700);
    builder.recursive(true).create(path)
}

/// Replaces or makes a file for this user alone: whole and on disk, or not at all.
pub fn replace_private_file(path: &Path, content: &[u8]) -> io::Result<()> {
    let directory = std::path::absolute(path)?.with_file_name("");
    create_private_dir(&directory)?;
    let mut file = tempfile::NamedTempFile::new_in(&directory)?;
    file.write_all(content)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    sync_directory(&directory)
}

/// Opens a file for writing that did not exist.
pub fn create_new(path: &Path, mode: u32) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    options.mode(mode);
    options.write(true).create_new(true).open(path)
}

/// As [`create_new`], inside `directory`.
pub fn create_new_in(directory: &Dir, path: &Path, mode: u32) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.mode(mode);
    Ok(directory.open_with(path, options.write(true).create_new(true))?.into_std())
}

/// Opens a file for reading. If it is a named pipe, this does not wait for a writer.
pub fn open_at_once(directory: &Dir, path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    options.custom_flags(rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
    Ok(directory.open_with(path, options.read(true))?.into_std())
}

/// The permission bits, the sticky one included.
pub fn mode(file: &Metadata) -> u32 {
    cfg_select! {
        unix => file.mode() & 0o7777,
        windows => if file.is_dir() { 0o700 } else { 0o600 },
    }
}

pub fn set_mode(path: &Path, mode: u32) -> io::Result<()> {
    cfg_select! {
        unix => fs::set_permissions(path, fs::Permissions::from_mode(mode)),
        windows => Ok(()),
    }
}

pub fn is_executable(file: &Metadata) -> bool {
    file.is_file() && mode(file) & 0o111 != 0
}

pub fn is_socket(file: &Metadata) -> bool {
    cfg_select! {
        unix => file.file_type().is_socket(),
        windows => false,
    }
}

/// Differs after any change. On Unix no program can set it back.
pub fn change_time(file: &Metadata) -> (i64, i64) {
    cfg_select! {
        unix => (file.ctime(), file.ctime_nsec()),
        windows => (file.last_write_time().cast_signed(), 0),
    }
}

/// Differs when another file has taken the path.
pub fn identity(file: &Metadata) -> u64 {
    cfg_select! {
        unix => file.ino(),
        windows => file.creation_time(),
    }
}

pub fn bytes_on_disk(file: &Metadata) -> u64 {
    cfg_select! {
        unix => file.blocks() * 512,
        windows => file.len(),
    }
}

/// `None` if the file system does not say.
pub fn free_bytes(place: &Path) -> Option<u64> {
    cfg_select! {
        unix => {
            let disk = rustix::fs::statvfs(place).ok().filter(|disk| disk.f_blocks > 0)?;
            Some(disk.f_bavail.saturating_mul(disk.f_frsize))
        }
        windows => None,
    }
}

/// Makes a new name in the directory survive a power cut. Windows cannot open one as a file.
pub fn sync_directory(directory: &Path) -> io::Result<()> {
    if cfg!(windows) { Ok(()) } else { File::open(directory)?.sync_all() }
}

pub fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    cfg_select! {
        unix => std::os::unix::fs::symlink(target, link),
        windows => std::os::windows::fs::symlink_file(target, link),
    }
}

/// Makes a link inside `directory`, which may lead out of it.
pub fn symlink_in(directory: &Dir, target: &Path, link: &Path) -> io::Result<()> {
    cfg_select! {
        unix => directory.symlink_contents(target, link),
        windows => Err(io::ErrorKind::Unsupported.into()),
    }
}

/// A path as git prints it: any bytes on Unix, and UTF-8 on Windows.
pub fn path_from_bytes(bytes: &[u8]) -> Cow<'_, Path> {
    cfg_select! {
        unix => Path::new(std::ffi::OsStr::from_bytes(bytes)).into(),
        windows => Cow::Owned(String::from_utf8_lossy(bytes).into_owned().into()),
    }
}
