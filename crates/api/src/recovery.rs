//! What Muster does about faults that are not the agent's own.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{FailureReason, Timestamp};

/// An attempt that was given up, after which its run was queued again.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Setback {
    pub attempt: i32,
    pub reason: FailureReason,
    pub message: String,
    pub at: Timestamp,
}

/// Keeps runs from an account that would refuse them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Hold {
    /// `quota_exceeded` or `login_rejected`.
    pub reason: FailureReason,
    pub message: String,
    pub next_step: String,
    pub since: Timestamp,
    /// When one run will try the account again: the provider's stated reset, if it gave one.
    pub until: Timestamp,
    /// The account is an API key among an agent's variables, not the runtime's own login.
    pub agent_key: bool,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RetryRun {
    /// Start a new conversation, and do not wait for a branch that is on a machine which is away.
    #[serde(default)]
    pub fresh: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateMachine {
    /// Finish the runs that it has, and take no new ones.
    pub draining: bool,
}
