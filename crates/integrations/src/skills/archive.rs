//! A `.zip`, or a `.skill`, which is one. Nothing of it touches the disk.

use std::io::{Cursor, Read};

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use zip::{System, ZipArchive};

use super::tree::{Entry, Kind, Tree, contained};

const MAX_ENTRIES: usize = 50_000;

pub struct Archive(ZipArchive<Cursor<Bytes>>);

pub fn open(bytes: Bytes) -> Result<Archive> {
    let archive = ZipArchive::new(Cursor::new(bytes)).context("the file is not a .zip or .skill archive")?;
    ensure!(archive.len() <= MAX_ENTRIES, "the archive is over the limit of {MAX_ENTRIES} entries");
    Ok(Archive(archive))
}

impl Tree for Archive {
    fn entries(&mut self) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for index in 0..self.0.len() {
            let file = self.0.by_index_raw(index).context("the archive is damaged")?;
            if file.is_dir() {
                continue;
            }
            // macOS writes UTF-8 without saying so.
            let path = match str::from_utf8(file.name_raw()) {
                Ok(name) => contained(name)?,
                Err(_) => contained(&file.name()?)?,
            };
            let mode = file.unix_mode().filter(|_| file.system() == System::Unix);
            let executable = mode.map(|mode| mode & 0o111 != 0);
            let kind = if file.is_symlink() { Kind::Link } else { Kind::File { executable } };
            entries.push(Entry { index, path, size: file.size(), kind });
        }
        Ok(entries)
    }

    fn read(&mut self, entry: &Entry) -> Result<Vec<u8>> {
        let unreadable = || format!("cannot unpack {:?}", entry.path);
        let mut bytes = Vec::new();
        let file = self.0.by_index(entry.index).with_context(unreadable)?;
        file.take(entry.size + 1).read_to_end(&mut bytes).with_context(unreadable)?;
        ensure!(
            bytes.len() as u64 == entry.size,
            "{:?} is not of the size that the archive gives",
            entry.path
        );
        Ok(bytes)
    }
}
