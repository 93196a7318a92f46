//! Everything that is printed. Data goes to stdout; notes, warnings and errors go to stderr.
//!
//! Only [`Text`], tables and JSON can be printed, and each makes control characters inert, so nothing
//! that a server or an agent wrote can drive the terminal.

mod archive;
mod csv_file;
mod draft;
pub mod human;
mod table;
mod text;

use std::io::{ErrorKind, Write};

use anstream::adapter::strip_str;
use anyhow::{Context, Result};
use clap::{Args, ValueEnum};
use muster_api::AnyId;
use serde::Serialize;

pub use self::archive::save_archive;
pub use self::csv_file::{CsvFile, copy};
pub use self::draft::Draft;
pub use self::table::{Details, Table};
pub use self::text::{Text, style};
use crate::error::Silent;
use crate::logging;

pub type TableByDefault = Output<true>;
pub type JsonByDefault = Output<false>;

#[derive(Clone, Copy, Args)]
pub struct Output<const TABLE: bool> {
    /// For people or for scripts
    #[arg(long, value_name = "FORMAT", ignore_case = true, default_value = if TABLE { "table" } else { "json" })]
    output: Format,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Table,
    Json,
}

impl<const TABLE: bool> Output<TABLE> {
    pub fn is_json(self) -> bool {
        self.output == Format::Json
    }

    /// Prints `value` as JSON or else awaits `for_people`, so only a table pays for looking names up.
    pub async fn show(
        self,
        value: &impl Serialize,
        for_people: impl Future<Output = Result<()>>,
    ) -> Result<()> {
        if self.is_json() { print_json(value) } else { for_people.await }
    }
}

#[derive(Clone, Copy, Default, Args)]
pub struct IdStyle {
    /// Show whole ids in the table
    #[arg(long = "full-id")]
    pub full: bool,
}

impl IdStyle {
    pub fn of(self, id: impl Into<AnyId>) -> String {
        let mut id = id.into().to_string();
        if !self.full {
            id.truncate(8);
        }
        id
    }
}

/// Writes a line to stdout.
pub fn print(text: impl Into<Text>) -> Result<()> {
    write_line(text.into().as_str())
}

pub fn print_json(value: &impl Serialize) -> Result<()> {
    write_line(&text::inert_json(&serde_json::to_string_pretty(value)?))
}

pub fn print_json_line(value: &impl Serialize) -> Result<()> {
    write_line(&text::inert_json(&serde_json::to_string(value)?))
}

fn write_line(inert: &str) -> Result<()> {
    match anstream::stdout().write_all(format!("{inert}\n").as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Err(Silent::CLOSED_PIPE.into()),
        written => written.context("cannot write to stdout"),
    }
}

/// Writes a line to stderr.
pub fn note(text: impl Into<Text>) {
    if logging::is_json() {
        return tracing::info!("{}", strip_str(text.into().as_str()).to_string().trim());
    }
    // There is nowhere left to say that stderr is gone.
    _ = anstream::stderr().write_all(format!("{}\n", text.into().as_str()).as_bytes());
}

/// Asks on stderr. Anything but a yes on stdin is a no.
pub fn confirm(question: impl Into<Text>) -> Result<bool> {
    note(question.into() + " [y/N]");
    let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

pub fn warn(text: impl Into<Text>) {
    if logging::is_json() {
        return tracing::warn!("{}", strip_str(text.into().as_str()));
    }
    note(Text::styled(style::CAUTION, "warning: ") + text);
}

pub fn hint(text: impl Into<Text>) {
    note(Text::styled(style::ACCENT, "hint: ") + text);
}
