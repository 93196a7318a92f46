//! Files that only the daemon's user may read.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

/// Where the daemon keeps its own state.
pub fn state_dir(home: &Path) -> PathBuf {
    home.join("daemon")
}

pub fn create_private_dir(path: &Path) -> Result<()> {
    muster_platform::create_private_dir(path).with_context(|| format!("cannot create {}", path.display()))
}

/// Replaces the file in one step, with mode 0600. A power cut may lose it.
pub fn write_private(path: &Path, content: &[u8]) -> Result<()> {
    let directory = path.parent().context("a file needs a directory")?;
    create_private_dir(directory)?;
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(directory)?;
        file.write_all(content)?;
        file.persist(path).map(drop).map_err(io::Error::from)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_private(path, &serde_json::to_vec_pretty(value)?)
}

/// For what cannot be made again, and is worth waiting for the disk.
pub fn write_json_durably(path: &Path, value: &impl Serialize) -> Result<()> {
    muster_platform::replace_private_file(path, &serde_json::to_vec_pretty(value)?)
        .with_context(|| format!("cannot write {}", path.display()))
}

/// `None` if there is no such file.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text.trim_start_matches('\u{feff}').to_owned())),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let parsed = read_text(path)?.map(|text| serde_json::from_str(&text)).transpose();
    parsed.with_context(|| format!("{} is damaged", path.display()))
}

/// Creates the file if need be, and never changes what it holds.
pub fn open_to_append(path: &Path) -> Result<File> {
    create_private_dir(path.parent().context("a file needs a directory")?)?;
    let file = File::options().create(true).append(true).open(path);
    file.with_context(|| format!("cannot open {}", path.display()))
}

/// Removes the directory's files that have not been modified for `life`.
pub fn remove_older(directory: &Path, life: Duration) -> Result<()> {
    for entry in fs::read_dir(directory)?.flatten() {
        let age = entry.metadata().and_then(|file| file.modified()).ok().and_then(|made| made.elapsed().ok());
        if age > Some(life) {
            // Another task may be doing the same.
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}

/// A short file name that stands for `text`.
pub fn digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}

/// Runs file work that may take long off the async threads.
pub async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await?
}

/// Follows no link, and also removes what a tool has made read-only, as Go does with its modules.
pub fn remove_tree(path: &Path) -> Result<()> {
    let removed = fs::remove_dir_all(path).or_else(|_| {
        let mut pending = vec![path.to_owned()];
        while let Some(directory) = pending.pop() {
            if directory.symlink_metadata()?.is_dir() {
                muster_platform::set_mode(&directory, 0o700)?;
                pending.extend(fs::read_dir(directory)?.flatten().map(|entry| entry.path()));
            }
        }
        fs::remove_dir_all(path)
    });
    match removed {
        Err(_) if path.symlink_metadata().is_err() => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", path.display())),
    }
}
