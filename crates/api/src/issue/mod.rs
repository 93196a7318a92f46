mod query;

use serde::{Deserialize, Serialize};
use serde_with::rust::double_option;
use utoipa::ToSchema;

pub use self::query::*;
use crate::{
    ActorType, AnyId, Attachment, AttachmentId, CheckSettings, IssueId, JsonObject, Label, LabelId, Patch,
    ProjectId, ProofSummary, RunId, Timestamp, UserId, WorkspaceId,
};

keyword! {
    /// How a status behaves. Each is also a status of that name.
    pub enum StatusCategory { Backlog, Todo, InProgress, InReview, Done, Blocked, Cancelled }
}

impl StatusCategory {
    pub fn is_closed(self) -> bool {
        matches!(self, Self::Done | Self::Cancelled)
    }
}

keyword! {
    #[derive(Default, PartialOrd, Ord)]
    pub enum Priority { #[default] None, Low, Medium, High, Urgent }
}

impl Priority {
    /// From 0 for none to 4 for urgent.
    pub fn rank(self) -> i32 {
        self as i32
    }

    pub fn from_rank(rank: i32) -> Self {
        Self::ALL.iter().copied().find(|priority| priority.rank() == rank).unwrap_or_default()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Issue {
    pub id: IssueId,
    pub workspace_id: WorkspaceId,
    pub number: i64,
    /// The key, such as `ACME-7`.
    pub identifier: String,
    pub title: String,
    pub description: Option<String>,
    pub status: String,
    pub status_category: StatusCategory,
    pub priority: Priority,
    pub assignee_type: Option<ActorType>,
    pub assignee_id: Option<AnyId>,
    pub creator_type: ActorType,
    pub creator_id: AnyId,
    pub parent_issue_id: Option<IssueId>,
    pub project_id: Option<ProjectId>,
    /// The manual order of the workspace's issues, lowest first.
    pub position: f64,
    pub stage: Option<i32>,
    pub start_date: Option<String>,
    pub due_date: Option<String>,
    pub revision: i64,
    /// The model that its runs use in place of their agent's.
    pub model: Option<String>,
    /// In order of name.
    pub labels: Vec<Label>,
    /// Only on an issue that is read by itself, or made with files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attachments: Option<Vec<Attachment>>,
    #[schema(value_type = HashMap<String, serde_json::Value>)]
    pub metadata: JsonObject,
    /// Values by property id.
    #[schema(value_type = HashMap<String, serde_json::Value>)]
    pub properties: JsonObject,
    pub notice: Option<Notice>,
    /// Its agent waits while any of these is open.
    pub blocked_by: Vec<Blocker>,
    /// Null until a run has left commits.
    pub proof: Option<ProofSummary>,
    pub pull_request: Option<crate::PullRequestBadge>,
    /// What its runs have cost, as far as that is known; null if none of it is.
    pub cost_usd_ticks: Option<i64>,
    /// Some of the cost is estimated.
    pub cost_is_estimate: bool,
    #[serde(serialize_with = "Timestamp::precise")]
    pub last_activity_at: Timestamp,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Blocker {
    pub id: IssueId,
    pub identifier: String,
    pub open: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct IssueDependencies {
    pub blocked_by: Vec<Issue>,
    pub blocks: Vec<Issue>,
}

/// Why an agent's issue is not moving, or what to know before reviewing it. It stays until a new
/// run is queued or a person changes the status or the assignee.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Notice {
    pub kind: NoticeKind,
    pub text: String,
    pub task_id: Option<RunId>,
}

keyword! {
    pub enum NoticeKind { Question, Blocked, Failed, Stopped, NotStarted, NoChanges, Plan, ChainStopped, Waiting }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateIssue {
    pub title: String,
    pub description: Option<String>,
    /// `todo` if absent.
    pub status: Option<String>,
    pub priority: Option<Priority>,
    pub assignee_type: Option<ActorType>,
    pub assignee_id: Option<AnyId>,
    pub parent_issue_id: Option<IssueId>,
    /// The parent's project if absent.
    pub project_id: Option<ProjectId>,
    pub stage: Option<i32>,
    pub start_date: Option<String>,
    pub due_date: Option<String>,
    pub model: Option<String>,
    pub label_ids: Option<Vec<LabelId>>,
    #[schema(value_type = Option<HashMap<String, serde_json::Value>>)]
    pub metadata: Option<JsonObject>,
    /// Values by property id.
    #[schema(value_type = Option<HashMap<String, serde_json::Value>>)]
    pub properties: Option<JsonObject>,
    /// Uploads to put on it.
    pub attachment_ids: Option<Vec<AttachmentId>>,
    /// Beside those of its project.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<CheckSettings>,
    /// Issues that have to close before its agent starts.
    pub blocked_by: Option<Vec<IssueId>>,
    /// Create it even if an open issue has the same title, project and parent.
    #[serde(default)]
    pub allow_duplicate: bool,
    /// Assign without starting the agent.
    #[serde(default)]
    pub suppress_run: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateIssue {
    pub title: Option<String>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub description: Patch<String>,
    pub status: Option<String>,
    pub priority: Option<Priority>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<ActorType>)]
    pub assignee_type: Patch<ActorType>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<AnyId>)]
    pub assignee_id: Patch<AnyId>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<IssueId>)]
    pub parent_issue_id: Patch<IssueId>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<ProjectId>)]
    pub project_id: Patch<ProjectId>,
    pub position: Option<f64>,
    /// Put it just before this issue in the manual order.
    pub move_before: Option<IssueId>,
    /// Put it just after this issue in the manual order.
    pub move_after: Option<IssueId>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<i32>)]
    pub stage: Patch<i32>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub start_date: Patch<String>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub due_date: Patch<String>,
    #[serde(default, with = "double_option", skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub model: Patch<String>,
    /// Replaces its labels.
    pub label_ids: Option<Vec<LabelId>>,
    pub add_label_ids: Option<Vec<LabelId>>,
    pub remove_label_ids: Option<Vec<LabelId>>,
    /// The keys to set, with `null` for those to remove.
    #[schema(value_type = Option<HashMap<String, serde_json::Value>>)]
    pub metadata: Option<JsonObject>,
    /// The values to set by property id, with `null` for those to remove.
    #[schema(value_type = Option<HashMap<String, serde_json::Value>>)]
    pub properties: Option<JsonObject>,
    /// Uploads to put on it.
    pub attachment_ids: Option<Vec<AttachmentId>>,
    /// Replaces the issues that have to close before its agent starts.
    pub blocked_by: Option<Vec<IssueId>>,
    pub add_blocked_by: Option<Vec<IssueId>>,
    pub remove_blocked_by: Option<Vec<IssueId>>,
    /// With a new assignee, or none: also stop the run that the former one has started.
    #[serde(default)]
    pub stop_running: bool,
    /// A comment to post with the change, which an agent that the change starts will read.
    pub note: Option<String>,
    /// Make the change without starting the agent.
    #[serde(default)]
    pub suppress_run: bool,
    /// Refuse the change, with `revision_conflict`, unless the issue is still at this revision.
    pub expected_revision: Option<i64>,
    /// The revision that the new title or description was written from. The change is refused, with
    /// `revision_conflict`, only if that same field has changed since.
    pub base_revision: Option<i64>,
}

/// One change to many issues: all are changed, or none.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateIssues {
    /// Ids or keys.
    pub issue_ids: Vec<String>,
    pub updates: UpdateIssue,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct IssueSelection {
    /// Ids or keys.
    pub issue_ids: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct DeletedIssue {
    #[serde(flatten)]
    pub issue: Issue,
    pub deleted_by_id: UserId,
    pub deleted_at: Timestamp,
    /// When it can no longer be restored.
    pub purge_at: Timestamp,
}

/// The last deleted comes first.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Trash {
    pub issues: Vec<DeletedIssue>,
    pub total: i64,
}
