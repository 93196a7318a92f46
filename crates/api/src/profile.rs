use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ProfileId, Timestamp, UserId, WorkspaceId};

/// A way to start an agent that the catalogue does not have: a wrapper, an ACP agent or a script.
/// A machine offers it as a runtime once its owner has accepted it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Profile {
    pub id: ProfileId,
    pub workspace_id: WorkspaceId,
    pub display_name: String,
    /// `acp`, `script`, or the provider whose protocol the command speaks.
    pub protocol_family: String,
    /// A program on the machine's PATH.
    pub command_name: String,
    pub description: String,
    /// Go first on the command line.
    pub fixed_args: Vec<String>,
    pub enabled: bool,
    pub created_by: UserId,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}
