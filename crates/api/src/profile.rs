use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ProfileId, Timestamp, UserId, WorkspaceId};

/// What a profile's command may speak: ACP, plain text, or the protocol of a known CLI.
#[rustfmt::skip]
pub const PROTOCOL_FAMILIES: &[&str] = &[
    "acp", "script", "antigravity", "claude", "codebuddy", "codex", "copilot", "cursor", "deveco", "dim", "dsh",
    "gemini", "grok", "hermes", "kimi", "kiro", "mcode", "omp", "openclaw", "opencode", "pi", "qoder",
    "qoderclicn", "qwen", "qwenpaw", "reasonix", "traecli",
];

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

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ProfileList {
    pub runtime_profiles: Vec<Profile>,
    /// The values that `protocol_family` can have.
    pub protocol_families: Vec<String>,
}

/// What can be set on a profile. Creating one needs the first three.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileSettings {
    pub display_name: Option<String>,
    /// Cannot be changed afterwards.
    pub protocol_family: Option<String>,
    pub command_name: Option<String>,
    pub description: Option<String>,
    pub fixed_args: Option<Vec<String>>,
    pub enabled: Option<bool>,
}
