use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{AutopilotId, AutopilotTriggerId, FiringId, IssueId, RunId, Timestamp};

keyword! {
    /// `issue_created` and `running` are unfinished. `skipped` started nothing, or was stopped.
    pub enum FiringStatus { IssueCreated, Running, Completed, Failed, Skipped }
}

keyword! {
    pub enum FiringSource { Schedule, Manual, Webhook, Event }
}

/// One firing of an autopilot. The wire calls it the autopilot's run, as Multica's does.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Firing {
    pub id: FiringId,
    pub autopilot_id: AutopilotId,
    pub trigger_id: Option<AutopilotTriggerId>,
    pub source: FiringSource,
    pub status: FiringStatus,
    /// The issue that it created or acted on.
    pub issue_id: Option<IssueId>,
    pub issue_identifier: Option<String>,
    /// The first run that it started.
    pub task_id: Option<RunId>,
    pub triggered_at: Timestamp,
    pub completed_at: Option<Timestamp>,
    /// Why it failed or was skipped.
    pub failure_reason: Option<String>,
    /// A webhook's body: its JSON, or else its text.
    pub trigger_payload: Option<serde_json::Value>,
    pub result: Option<FiringResult>,
    /// From the firing to its end.
    pub duration_ms: Option<i64>,
    /// Of all its runs, 10^10 to the dollar. Null if none reported a cost.
    pub cost_usd_ticks: Option<i64>,
    /// Part of the cost comes from the workspace's prices.
    pub cost_is_estimate: bool,
    /// Some of what its runs spent is not in the cost.
    pub cost_is_partial: bool,
    pub total_tokens: Option<i64>,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FiringResult {
    /// The last run's final message.
    pub output: String,
}

/// Newest first.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FiringList {
    pub runs: Vec<Firing>,
    pub total: i64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FiringQuery {
    /// 20 if absent, and 100 at most.
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct FireQuery {
    /// The issue to act on, by id or key. An `on_issue` autopilot needs one.
    pub issue: Option<String>,
}
