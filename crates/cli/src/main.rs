//! The `muster` binary: the server, the daemon and the command line that talks to them.

mod commands;
mod env;
mod error;
mod logging;
mod output;
mod profile;
mod settings;

use std::process::ExitCode;

fn main() -> ExitCode {
    match commands::run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error::report(&error),
    }
}
