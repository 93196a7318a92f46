//! Bringing a skill in from elsewhere.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{MachineId, PackedFile, Skill, SkillId, UserId};

keyword! {
    /// What to do if a skill of that name exists.
    #[derive(Default)]
    pub enum OnConflict { #[default] Fail, Overwrite, Rename, Skip }
}

keyword! {
    pub enum ImportStatus { Created, Updated, Skipped, Conflict, Failed }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SkillSource {
    pub url: String,
    /// Which of the skills there.
    pub skill: Option<String>,
}

/// Give one of `url`, `files` and `machine_id`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ImportSkill {
    /// On GitHub, ClawHub or Skills.sh, or of any Git repository, `.skill` or `.zip`.
    pub url: Option<String>,
    /// The files of a folder.
    pub files: Option<Vec<PackedFile>>,
    /// One of the caller's own machines.
    pub machine_id: Option<MachineId>,
    /// The name or folder of the skill to take, where there are several.
    pub skill: Option<String>,
    pub on_conflict: Option<OnConflict>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ImportOutcome {
    pub status: ImportStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Repeats `reason` in a reply with an error status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skill: Option<Skill>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub existing_skill: Option<ExistingSkill>,
    /// The values that `skill` can have, if the source holds several and none was named.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
}

impl ImportOutcome {
    pub fn new(status: ImportStatus, reason: Option<String>) -> Self {
        let error =
            reason.clone().filter(|_| matches!(status, ImportStatus::Conflict | ImportStatus::Failed));
        Self { status, reason, error, skill: None, existing_skill: None, choices: Vec::new() }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct ExistingSkill {
    pub id: SkillId,
    pub name: String,
    pub created_by: UserId,
    pub can_overwrite: bool,
}

/// A skill that a machine's owner keeps there.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct MachineSkill {
    /// Its folder, such as `~/.claude/skills/review`.
    pub path: String,
    pub name: String,
    pub description: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct CatalogueQuery {
    pub q: String,
}

/// A skill in a public catalogue.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CatalogueSkill {
    pub name: String,
    /// What to import.
    pub url: String,
    /// `clawhub.ai` or `skills.sh`.
    pub source: String,
    pub repo: Option<String>,
    pub install_count: Option<u64>,
    /// Neither catalogue's search reports it.
    pub github_stars: Option<u64>,
    pub description: String,
}
