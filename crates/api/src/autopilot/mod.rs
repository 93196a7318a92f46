mod firing;
mod trigger;

use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;
use utoipa::{IntoParams, ToSchema};

pub use self::firing::*;
pub use self::trigger::*;
use crate::{ActorType, AnyId, AutopilotId, Patch, Priority, ProjectId, Timestamp, UserId, WorkspaceId};

keyword! {
    pub enum AutopilotStatus { Active, Paused, Archived }
}

keyword! {
    /// What a firing does: create an issue, run with no issue, or run on the issue that caused it.
    #[derive(Default)]
    pub enum ExecutionMode { #[default] CreateIssue, RunOnly, OnIssue }
}

/// A runbook that an agent or a squad carries out whenever one of its triggers fires.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Autopilot {
    pub id: AutopilotId,
    pub workspace_id: WorkspaceId,
    pub title: String,
    /// The runbook.
    pub description: Option<String>,
    /// Where its issues go, and whose repository its runs get.
    pub project_id: Option<ProjectId>,
    /// `agent` or `squad`.
    pub assignee_type: ActorType,
    pub assignee_id: AnyId,
    pub priority: Priority,
    pub status: AutopilotStatus,
    /// Why Muster paused it.
    pub pause_reason: Option<String>,
    pub execution_mode: ExecutionMode,
    /// `{{date}}` stands for the day of the firing. The title if absent.
    pub issue_title_template: Option<String>,
    pub created_by_type: ActorType,
    pub created_by_id: UserId,
    /// Who last edited it. It acts with their rights.
    pub acts_as: UserId,
    /// They hear each result, as its creator does.
    pub subscribers: Vec<AutopilotSubscriber>,
    pub trigger_kinds: Vec<TriggerKind>,
    pub next_run_at: Option<Timestamp>,
    pub last_run_at: Option<Timestamp>,
    pub last_run_status: Option<FiringStatus>,
    /// The caller created it, or is an admin.
    pub can_edit: bool,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AutopilotSubscriber {
    /// Always `member`.
    pub user_type: ActorType,
    pub user_id: UserId,
}

/// Oldest first.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AutopilotList {
    pub autopilots: Vec<Autopilot>,
    pub total: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AutopilotDetail {
    pub autopilot: Autopilot,
    pub triggers: Vec<AutopilotTrigger>,
    /// Always empty: its creator and the admins may edit it.
    pub collaborators: Vec<AutopilotSubscriber>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct AutopilotQuery {
    /// One or more, separated by commas; all but `archived` if absent.
    pub status: Option<String>,
    /// All if absent.
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateAutopilot {
    pub title: String,
    pub description: Option<String>,
    /// `agent` if absent.
    pub assignee_type: Option<ActorType>,
    pub assignee_id: AnyId,
    pub execution_mode: Option<ExecutionMode>,
    pub priority: Option<Priority>,
    pub project_id: Option<ProjectId>,
    pub issue_title_template: Option<String>,
    pub subscribers: Option<Vec<AutopilotSubscriber>>,
    /// Added with it, all or nothing.
    pub triggers: Option<Vec<CreateAutopilotTrigger>>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateAutopilot {
    pub title: Option<String>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub description: Patch<String>,
    /// `agent` if absent while `assignee_id` is given.
    pub assignee_type: Option<ActorType>,
    pub assignee_id: Option<AnyId>,
    pub execution_mode: Option<ExecutionMode>,
    pub priority: Option<Priority>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<ProjectId>)]
    pub project_id: Patch<ProjectId>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub issue_title_template: Patch<String>,
    /// Replaces them all.
    pub subscribers: Option<Vec<AutopilotSubscriber>>,
    pub status: Option<AutopilotStatus>,
}

/// A starting point for an autopilot.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AutopilotTemplate {
    pub key: String,
    pub title: String,
    /// One line on what it is for.
    pub summary: String,
    /// The runbook.
    pub description: String,
    pub execution_mode: ExecutionMode,
    pub issue_title_template: Option<String>,
    /// A schedule here has no time zone: give it the person's.
    pub trigger: CreateAutopilotTrigger,
}
