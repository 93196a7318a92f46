use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{MemberId, Timestamp, UserId, WorkspaceId};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub name: String,
    pub slug: String,
    pub description: String,
    /// Given to every agent of the workspace.
    pub context: String,
    pub issue_prefix: String,
    pub settings: WorkspaceSettings,
    pub repos: Vec<WorkspaceRepo>,
    pub avatar_url: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct WorkspaceSettings {
    /// Whether a run may set an issue to `done`.
    pub agents_may_close_issues: bool,
    /// How many runs agents may cause after one act of a person.
    pub chain_limit: i32,
    /// How many days after a run ends its transcript is deleted; never if null.
    pub transcript_retention_days: Option<u16>,
}

impl Default for WorkspaceSettings {
    fn default() -> Self {
        Self { agents_may_close_issues: false, chain_limit: 12, transcript_retention_days: None }
    }
}

/// A setting that is absent stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateWorkspaceSettings {
    pub agents_may_close_issues: Option<bool>,
    /// 1 to 1,000.
    pub chain_limit: Option<i32>,
    /// 1 to 3,650, or null to keep transcripts.
    #[serde(default, with = "serde_with::rust::double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<u16>)]
    pub transcript_retention_days: crate::Patch<u16>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceRepo {
    pub url: String,
    #[serde(default)]
    pub description: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateWorkspace {
    pub name: String,
    /// Made from the name if absent.
    pub slug: Option<String>,
    /// Made from the name if absent.
    pub issue_prefix: Option<String>,
    pub description: Option<String>,
    pub context: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateWorkspace {
    pub name: Option<String>,
    pub issue_prefix: Option<String>,
    pub description: Option<String>,
    pub context: Option<String>,
    pub settings: Option<UpdateWorkspaceSettings>,
    pub repos: Option<Vec<WorkspaceRepo>>,
}

keyword! {
    #[derive(PartialOrd, Ord)]
    pub enum Role { Member, Admin, Owner }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub id: MemberId,
    pub workspace_id: WorkspaceId,
    pub user_id: UserId,
    pub role: Role,
    pub name: String,
    pub email: String,
    pub email_verified: bool,
    pub avatar_url: Option<String>,
    pub created_at: Timestamp,
}

keyword! {
    /// Who did something, or has it. The id beside a `member` is a user's id. A `squad` is only ever an assignee.
    pub enum ActorType { Member, Agent, System, Squad }
}
