//! The log, on stderr.

use std::io::{self, IsTerminal};

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// Logs Muster's own events from `level` up, and the warnings of its libraries.
pub fn start(level: Level) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(io::stderr)
        .with_ansi(io::stderr().is_terminal())
        .with_target(level == Level::DEBUG)
        .log_internal_errors(false);
    let filter = Targets::new().with_default(Level::WARN).with_target("muster", level);
    tracing_subscriber::registry().with(lines).with(filter).init();
}
