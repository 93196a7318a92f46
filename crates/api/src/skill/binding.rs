//! Skills as agents and runs have them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{SkillId, SkillSummary};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct AgentSkill {
    pub id: SkillId,
    pub name: String,
    pub description: String,
    /// A disabled skill stays attached, and is left out of runs.
    pub enabled: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AttachedSkill {
    #[serde(flatten)]
    pub skill: SkillSummary,
    pub enabled: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SkillIds {
    pub skill_ids: Vec<SkillId>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EnableSkill {
    pub enabled: bool,
}

/// How an order names a skill. The daemon fetches the files unless it has that digest already.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OrderedSkill {
    pub id: SkillId,
    pub name: String,
    pub version: i32,
    /// The name in the form that agent CLIs accept, which is also its folder's.
    pub slug: String,
    pub description: String,
    /// Differs whenever the files do.
    pub digest: String,
}

/// The version of a skill that a run had.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct GivenSkill {
    pub id: SkillId,
    pub name: String,
    pub version: i32,
}

/// A skill that a daemon found among its owner's own.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FoundSkill {
    /// Its folder, such as `~/.claude/skills/review`.
    pub path: String,
    /// The start of its SKILL.md.
    pub head: String,
}
