//! Agent CLI protocols in, one event type out.
//!
//! A driver starts no process. [`Driver::launch`] says how to start one, and [`Driver::converse`]
//! talks to it, so the caller decides what it runs under and ends whatever it leaves behind.

mod catalogue;
mod claude;
mod codex;
mod command;
mod excerpt;
mod loan;
mod rpc;
mod stdio;
pub mod untrusted;
mod usage;

use std::ffi::OsString;
use std::io;
use std::path::Path;

use muster_api::{FailureReason, ModelUsage, Step};
use tokio_util::sync::CancellationToken;

pub use crate::catalogue::{CLIS, Cli, SCRIPT};
pub use crate::loan::{Account, LentLogin, Loan, Login};
pub use crate::stdio::Pipes;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Driver {
    ClaudeStream,
    CodexAppServer,
    /// Text on stdin, text on stdout, and an exit status.
    Command,
}

/// One turn of work for a CLI.
#[derive(Debug, Clone, Copy)]
pub struct Task<'a> {
    /// Names the provider in usage.
    pub provider: &'a str,
    pub instructions: &'a str,
    pub prompt: &'a str,
    pub resume: Option<Resume<'a>>,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    /// The process's working directory.
    pub directory: &'a Path,
    /// A directory outside the checkout that the process can read.
    pub scratch: &'a Path,
}

/// A conversation to continue. CLIs keep the instructions that one began with unless told otherwise.
#[derive(Debug, Clone, Copy)]
pub struct Resume<'a> {
    pub session_id: &'a str,
    pub instructions_changed_since_start: bool,
    pub instructions_changed_since_last_turn: bool,
}

/// What the CLI's process must be given.
#[derive(Debug, Default)]
pub struct Launch {
    pub args: Vec<OsString>,
    pub env: Vec<(&'static str, &'static str)>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The conversation has an id, and can be resumed.
    Session(String),
    Step(Step),
    /// This turn's totals so far.
    Usage(Vec<ModelUsage>),
    /// The CLI is alive, with nothing to show.
    Activity,
}

pub type Events<'a> = &'a (dyn Fn(Event) + Sync);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Ending {
    Completed {
        summary: String,
    },
    Failed(Fault),
    /// It was asked to stop.
    Stopped,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    pub reason: FailureReason,
    /// What the CLI or its provider said.
    pub detail: String,
}

impl Ending {
    fn failed(reason: FailureReason, detail: impl Into<String>) -> Self {
        Self::Failed(Fault { reason, detail: detail.into() })
    }
}

impl Driver {
    pub fn launch(self, task: &Task<'_>) -> io::Result<Launch> {
        match self {
            Self::ClaudeStream => claude::launch(task),
            Self::CodexAppServer => Ok(codex::launch()),
            Self::Command => Ok(Launch::default()),
        }
    }

    /// Plays one turn. Once `stop` fires, the CLI is asked to end the turn and report its usage;
    /// drop the future if that takes too long.
    pub async fn converse(
        self,
        task: &Task<'_>,
        pipes: Pipes<'_>,
        events: Events<'_>,
        stop: &CancellationToken,
    ) -> Ending {
        match self {
            Self::ClaudeStream => claude::converse(task, pipes, events, stop).await,
            Self::CodexAppServer => codex::converse(task, pipes, events, stop).await,
            Self::Command => command::converse(task, pipes, events, stop).await,
        }
    }
}

/// What an HTTP status from a model's provider means for a run.
fn reason_for_status(status: u64) -> FailureReason {
    match status {
        401 | 403 => FailureReason::LoginRejected,
        402 | 429 => FailureReason::QuotaExceeded,
        408 | 500.. => FailureReason::ProviderError,
        _ => FailureReason::AgentError,
    }
}

/// The string at a key, or nothing.
fn text<'a>(value: &'a serde_json::Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}
