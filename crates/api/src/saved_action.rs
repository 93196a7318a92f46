use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{AgentId, SavedActionId, Timestamp, UserId, WorkspaceId};

/// An agent and a prompt, to run on any issue.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SavedAction {
    pub id: SavedActionId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub agent_id: AgentId,
    pub prompt: String,
    /// Only they and the admins may change it.
    pub created_by: UserId,
    /// Whether the caller may run its agent.
    pub can_run: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// In order of name.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SavedActionList {
    pub actions: Vec<SavedAction>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateSavedAction {
    pub name: String,
    pub agent_id: AgentId,
    pub prompt: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateSavedAction {
    pub name: Option<String>,
    pub agent_id: Option<AgentId>,
    pub prompt: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RunSavedAction {
    pub action_id: SavedActionId,
}
