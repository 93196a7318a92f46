//! Long text, given as `--x`, `--x-file` or `--x-stdin`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;

use crate::error::Problem;

/// More than the server stores in any field, so that an endless input fails quickly.
const MAX_BYTES: u64 = 8 << 20;

/// Declares the three flags as a struct to flatten into a command's arguments.
macro_rules! text_flags {
    ($name:ident, $flag:literal, $help:literal) => {
        #[derive(clap::Args)]
        #[group(multiple = false)]
        struct $name {
            #[arg(id = $flag, long = $flag, value_name = "TEXT", help = $help, allow_hyphen_values = true)]
            inline: Option<String>,
            #[arg(id = concat!($flag, "-file"), long = concat!($flag, "-file"), value_name = "FILE")]
            #[arg(help = concat!("Read --", $flag, " from a file"))]
            file: Option<std::path::PathBuf>,
            #[arg(id = concat!($flag, "-stdin"), long = concat!($flag, "-stdin"))]
            #[arg(help = concat!("Read --", $flag, " from stdin"))]
            stdin: bool,
        }

        impl $name {
            fn source(self) -> $crate::text_flags::Source {
                $crate::text_flags::Source {
                    flag: $flag,
                    inline: self.inline,
                    file: self.file,
                    stdin: self.stdin,
                }
            }
        }
    };
}
pub(crate) use text_flags;

#[derive(Clone, Copy, Args)]
pub struct FileScope {
    /// Accept a file from outside the working directory
    #[arg(long)]
    allow_external_file: bool,
}

impl FileScope {
    pub const ANYWHERE: Self = Self { allow_external_file: true };

    /// A shared place such as /tmp may hold another run's file of the same name.
    pub fn check(self, file: &Path) -> Result<()> {
        let real = file.canonicalize().with_context(|| format!("cannot read {}", file.display()))?;
        ensure!(
            self.allow_external_file || real.starts_with(Path::new(".").canonicalize()?),
            Problem::new(format!("{} is outside the working directory", file.display()))
                .hint("Pass --allow-external-file if it is the file that you mean.")
        );
        Ok(())
    }
}

pub struct Source {
    pub flag: &'static str,
    pub inline: Option<String>,
    pub file: Option<PathBuf>,
    pub stdin: bool,
}

impl Source {
    /// Inline text has its escapes decoded. A file or stdin loses one final newline and may not be empty.
    pub fn prose(self, scope: FileScope) -> Result<Option<String>> {
        if let Some(text) = &self.inline {
            return Ok(Some(decode_escapes(text)));
        }
        if let Some(file) = &self.file {
            scope.check(file)?;
        }
        let flag = self.flag;
        let Some(mut text) = self.literal()? else { return Ok(None) };
        text.truncate(text.strip_suffix('\n').unwrap_or(&text).len());
        ensure!(!text.is_empty(), "the text given for --{flag} is empty");
        Ok(Some(text))
    }

    pub fn literal(self) -> Result<Option<String>> {
        match (self.file, self.stdin) {
            (Some(path), _) => read_file(&path).map(Some),
            (None, true) => read_stdin().map(Some),
            (None, false) => Ok(self.inline),
        }
    }
}

pub fn read_file(path: &Path) -> Result<String> {
    let text = File::open(path).map_err(Into::into).and_then(read_text);
    text.with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_stdin() -> Result<String> {
    read_text(io::stdin()).context("cannot read stdin")
}

pub fn read_text(input: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    input.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_BYTES, "it is larger than {} MiB", MAX_BYTES >> 20);
    let text = String::from_utf8(bytes).ok().context("it is not UTF-8 text")?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(&text).replace("\r\n", "\n"))
}

/// Decodes `\n`, `\r`, `\t` and `\\`. Any other backslash stays.
fn decode_escapes(text: &str) -> String {
    let decode = |part: &str| part.replace(r"\n", "\n").replace(r"\r", "\r").replace(r"\t", "\t");
    text.split(r"\\").map(decode).collect::<Vec<_>>().join(r"\")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    #[test]
    fn only_four_escapes_are_decoded() {
        assert_eq!(decode_escapes(r"a\nb\tc\\n \d+ \"), "a\nb\tc\\n \\d+ \\");
    }

    #[test]
    fn endless_or_binary_input_is_refused() {
        let most = muster_testkit::limit("A text that the command line reads from a file or stdin") as u64;
        let is_read = |bytes| read_text(io::repeat(b'a').take(bytes)).is_ok();
        assert_eq!([is_read(most), is_read(most + 1)], [true, false]);
        assert_eq!(read_text(io::repeat(b'a')).unwrap_err().to_string(), "it is larger than 8 MiB");
        assert_eq!(read_text(&b"\xff\xfe"[..]).unwrap_err().to_string(), "it is not UTF-8 text");
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_can_be_written_inline(text in "[\\\\nrt\n\r\t é]{0,16}") {
            let encoded = text.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r").replace('\t', r"\t");
            prop_assert_eq!(decode_escapes(&encoded), text);
        }

        #[test]
        fn a_file_saved_on_windows_reads_as_a_clean_one(text in "[a-c\\\\\n é]{0,16}") {
            let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
            prop_assert_eq!(read_text(saved.as_bytes()).unwrap(), text);
        }
    }
}
