//! Everything that is printed. Data goes to stdout; notes, warnings and errors go to stderr.
//!
//! Only [`Text`], tables and JSON can be printed, and each makes control characters inert, so nothing
//! that a server or an agent wrote can drive the terminal.

mod text;

use std::io::{self, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

pub use self::text::{Text, style};
use crate::error::Silent;

/// Writes a line to stdout.
pub fn print(text: impl Into<Text>) -> Result<()> {
    finish(anstream::stdout().write_all(text.into().into_line().as_bytes()))
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    let json = text::inert_json(&serde_json::to_string_pretty(value)?) + "\n";
    finish(io::stdout().write_all(json.as_bytes()))
}

fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Silent::CLOSED_PIPE.into()),
        written => written.context("cannot write to stdout"),
    }
}

/// Writes a line to stderr.
pub fn note(text: impl Into<Text>) {
    // There is nowhere left to say that stderr is gone.
    _ = anstream::stderr().write_all(text.into().into_line().as_bytes());
}

pub fn warn(text: impl Into<Text>) {
    note(Text::styled(style::CAUTION, "warning: ") + text);
}

pub fn hint(text: impl Into<Text>) {
    note(Text::styled(style::ACCENT, "hint: ") + text);
}
