use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Agent, Issue};

/// The body of every reply with a status of 400 or above.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ErrorBody {
    /// What went wrong, as a sentence.
    pub error: String,
    /// A stable name for errors that a program may want to handle.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// With `active_duplicate_issue` or `revision_conflict`: the issue as it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<Box<Issue>>,
    /// With `runtime_has_active_agents`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub active_agents: Vec<Agent>,
}
