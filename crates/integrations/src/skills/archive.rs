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

#[cfg(test)]
mod tests {
    use std::io::Write;

    use muster_testkit::fuzz::{mutated_bytes, seeded};
    use proptest::prelude::*;

    use super::*;
    use crate::skills::tree::{Wanted, extract};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_damaged_archive_is_refused_or_gives_only_what_was_packed(bytes in mutated_bytes(packed())) {
            let is_whole = bytes == packed();
            let found = open(bytes.into()).and_then(|mut archive| extract(&mut archive, &Wanted::default(), |_| None));
            let files = found.map(|found| found.files).unwrap_or_default();
            prop_assert!(!is_whole || files.len() == FILES.len());
            for file in files {
                prop_assert_eq!(muster_api::check_skill_path(&file.path), Ok(()));
                prop_assert!(FILES.iter().any(|(_, text)| text.as_bytes() == file.bytes), "{file:?}");
            }
        }
    }

    const FILES: [(&str, &str); 2] =
        [("pdf/SKILL.md", "Fill the form, then fill the next."), ("pdf/bin/fill", "#!/bin/sh")];

    fn packed() -> Vec<u8> {
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (path, text) in FILES {
            let options =
                zip::write::SimpleFileOptions::default().last_modified_time(zip::DateTime::default());
            zip.start_file(path, options).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }
}
