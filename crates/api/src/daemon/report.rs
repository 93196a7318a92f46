//! What a daemon says of a run, through its outbox.

use serde::{Deserialize, Serialize};

use super::Lease;
use crate::{CommentId, Failure, Given, ModelUsage, SandboxReport, Step, Timestamp, Work};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub lease: Lease,
    pub progress: Progress,
}

/// Storing any of these twice changes nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Progress {
    /// The directory is ready; the set-up command or the CLI starts next.
    Started { work_dir: String, branch: Option<String>, sandbox: Option<SandboxReport> },
    /// What the CLI finds beside its prompt.
    Given(Given),
    /// The conversation has an id, and can be resumed.
    Session { id: String },
    Step {
        /// From 1 within the attempt.
        number: i64,
        #[serde(serialize_with = "Timestamp::precise")]
        at: Timestamp,
        step: Step,
    },
    /// The agent has `heard` the comment, or its CLI takes nothing during a turn.
    Steered { comment_id: CommentId, heard: bool },
    /// The attempt's totals so far. Without this report, they are unknown.
    Usage(Vec<ModelUsage>),
    /// The last report. No process of the run is left.
    Finished { outcome: Outcome, work: Option<Box<Work>>, sandbox: Option<SandboxReport> },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Completed {
        summary: String,
    },
    Failed(Failure),
    /// The account has reached its limit, and its provider has said until when.
    OutOfQuota {
        failure: Failure,
        resets_at: Timestamp,
    },
    Cancelled,
    /// The daemon stopped. The run is queued again, to go on from its files and conversation.
    Interrupted,
}
