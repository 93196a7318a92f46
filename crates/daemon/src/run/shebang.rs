//! A script's `#!` line. The kernel cannot read one that was saved with CRLF or a byte order mark.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

const BOM: char = '\u{feff}';
/// As much as the kernel reads.
const LINE_BYTES: u64 = 256;

pub struct Shebang {
    pub interpreter: PathBuf,
    argument: Option<String>,
    pub needs_mending: bool,
}

impl Shebang {
    pub fn of(script: &Path) -> Option<Self> {
        let mut start = Vec::new();
        File::open(script).ok()?.take(LINE_BYTES).read_to_end(&mut start).ok()?;
        let line = str::from_utf8(start.split(|byte| *byte == b'\n').next()?).ok()?;
        let command = line.trim_start_matches(BOM).strip_prefix("#!")?.trim();
        let mut words = command.splitn(2, [' ', '\t']);
        Some(Self {
            interpreter: words.next().filter(|word| !word.is_empty())?.into(),
            argument: words.next().map(|rest| rest.trim().to_owned()),
            needs_mending: line.starts_with(BOM) || line.ends_with('\r'),
        })
    }

    /// Puts a copy with plain line endings in `scratch`, and gives the interpreter's arguments for it.
    pub fn mend(&self, script: &Path, scratch: &Path) -> Result<Vec<String>> {
        let bytes = std::fs::read(script)?;
        let text = bytes.strip_prefix(BOM.to_string().as_bytes()).unwrap_or(&bytes);
        let lines = text.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
        // Some interpreters go by the extension.
        let name = script.file_name().unwrap_or_default();
        let (mut copy, path) = tempfile::Builder::new().suffix(name).tempfile_in(scratch)?.keep()?;
        copy.write_all(&lines.collect::<Vec<_>>().join(&b'\n'))?;
        Ok(self.argument.iter().cloned().chain([path.to_string_lossy().into_owned()]).collect())
    }
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::{mutated, seeded};
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_script_saved_on_windows_names_the_same_interpreter(line in mutated(&["#!/usr/bin/env -S python3 -u", "#! /bin/sh"])) {
            let read = |text: String| {
                let script = tempfile::NamedTempFile::new().unwrap();
                std::fs::write(&script, text).unwrap();
                Shebang::of(script.path())
            };
            let (plain, saved) = (read(format!("{line}\necho\n")), read(format!("{BOM}{line}\r\necho\r\n")));
            prop_assert!(saved.as_ref().is_none_or(|saved| saved.needs_mending));
            prop_assert_eq!(saved.map(|it| (it.interpreter, it.argument)), plain.map(|it| (it.interpreter, it.argument)));
        }
    }
}
