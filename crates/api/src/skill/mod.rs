mod binding;
mod files;
mod history;
mod import;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::binding::*;
pub use self::files::*;
pub use self::history::*;
pub use self::import::*;
use crate::{AgentId, JsonObject, SkillId, Timestamp, UserId, WorkspaceId};

/// A skill without its text and files.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SkillSummary {
    pub id: SkillId,
    pub workspace_id: WorkspaceId,
    pub name: String,
    pub description: String,
    /// Kept for the caller. Muster does not read it.
    #[schema(value_type = Object)]
    pub config: JsonObject,
    pub version: i32,
    /// What a refresh reads.
    pub source: Option<SkillSource>,
    pub used_by: Vec<SkillUser>,
    /// Whether the caller may change or delete it.
    pub can_edit: bool,
    pub created_by: UserId,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Skill {
    #[serde(flatten)]
    pub summary: SkillSummary,
    /// The text of SKILL.md.
    pub content: String,
    /// Every file but SKILL.md.
    pub files: Vec<SkillFile>,
}

/// An agent that a skill is attached to.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SkillUser {
    pub id: AgentId,
    pub name: String,
}

/// What can be set on a skill. Creating one needs a name, here or in the front matter of `content`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillSettings {
    /// If absent, it follows a change to the front matter, as `description` does.
    pub name: Option<String>,
    pub description: Option<String>,
    pub content: Option<String>,
    #[schema(value_type = Option<Object>)]
    pub config: Option<JsonObject>,
    /// Replaces all the supporting files.
    pub files: Option<Vec<PutSkillFile>>,
    /// The update is refused if the skill is at another version.
    pub expected_version: Option<i32>,
}
