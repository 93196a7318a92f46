//! A skill's versions, and the differences between two.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Timestamp, UserId};

keyword! {
    pub enum VersionCause { Created, Edited, Imported, Refreshed, RolledBack }
}

keyword! {
    pub enum SkillFileChange { Added, Modified, Removed }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SkillVersion {
    /// From 1.
    pub number: i32,
    pub cause: VersionCause,
    /// The version that a rollback brought back.
    pub restored_from: Option<i32>,
    pub created_by: UserId,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SkillDiffQuery {
    /// By default the version before `to`. 0 stands for nothing.
    pub from: Option<i32>,
    /// By default the current version.
    pub to: Option<i32>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SkillDiff {
    pub name: Option<Reworded>,
    pub description: Option<Reworded>,
    pub files: Vec<SkillFileDiff>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Reworded {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct SkillFileDiff {
    pub path: String,
    pub change: SkillFileChange,
    /// Whether it is executable now, if that has changed.
    pub executable: Option<bool>,
    /// The hunks of a unified diff. Absent for a file that is binary or over 1 MiB.
    pub patch: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RollBackSkill {
    pub version: i32,
}

/// What a refresh would change.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct RefreshPreview {
    /// Send it as `expected_digest` to apply exactly this.
    pub digest: String,
    pub diff: SkillDiff,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RefreshSkill {
    /// The refresh is refused if the source or the skill has changed since this preview.
    pub expected_digest: Option<String>,
}
