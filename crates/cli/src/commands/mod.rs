//! The command line: a file per command, with its arguments and its function.

mod auth;
mod completion;
mod config;
mod reference;
mod version;

use anyhow::Result;
use clap::{ArgAction, Parser, Subcommand};
use tracing::Level;

use crate::error::{Exit, Silent};
use crate::logging;
use crate::settings::{GlobalFlags, Settings};

/// Assign issues to coding agents, and review the branches that they return
#[derive(Parser)]
#[command(name = "muster", version, disable_version_flag = true, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the version
    #[arg(short = 'v', long, action = ArgAction::Version)]
    version: (),
    #[command(flatten)]
    flags: GlobalFlags,
}

#[derive(Subcommand)]
enum Command {
    /// Check or end your sign-in
    #[command(subcommand)]
    Auth(auth::Command),
    /// Show and change the profile
    #[command(subcommand)]
    Config(config::Command),
    /// Print a shell's completion script
    Completion(completion::Args),
    /// Print the version and platform
    Version(version::Args),
    /// Print the reference of all commands, in Markdown
    #[command(hide = true)]
    Reference,
}

pub fn run() -> Result<()> {
    let Cli { command, flags, .. } = parse()?;
    logging::start(if flags.wants_details() { Level::DEBUG } else { Level::INFO });
    let settings = &Settings::new(flags)?;
    match command {
        Command::Auth(command) => block_on(auth::run(command, settings)),
        Command::Config(command) => config::run(command, settings),
        Command::Completion(args) => completion::run(args),
        Command::Version(args) => version::run(args),
        Command::Reference => reference::run(),
    }
}

fn parse() -> Result<Cli> {
    Cli::try_parse().map_err(|error| {
        _ = error.print();
        // Left to itself clap would exit with 2, which means a network error here.
        Silent(if error.use_stderr() { Exit::Failure as u8 } else { 0 }).into()
    })
}

/// Runs a command on this thread. Starting workers would take longer than most commands do.
fn block_on(command: impl Future<Output = Result<()>>) -> Result<()> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(command)
}

/// `muster`, or the name of the link that it was started through.
fn program_name() -> String {
    let started_as = std::env::args_os().next().map(std::path::PathBuf::from).unwrap_or_default();
    started_as.file_name().and_then(|name| name.to_str()).unwrap_or("muster").to_owned()
}
