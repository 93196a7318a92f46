use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    AutopilotId, AutopilotTriggerId, FiringId, LabelId, ProjectId, Secret, Timestamp, WebhookDeliveryId,
};

pub const MAX_WEBHOOK_BYTES: usize = 256 << 10;

keyword! {
    #[derive(Default)]
    pub enum TriggerKind { #[default] Schedule, Webhook, Event }
}

/// What makes an autopilot fire.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct AutopilotTrigger {
    pub id: AutopilotTriggerId,
    pub autopilot_id: AutopilotId,
    pub kind: TriggerKind,
    pub enabled: bool,
    pub label: Option<String>,
    /// When it fires, as a sentence.
    pub summary: String,
    pub cron_expression: Option<String>,
    pub timezone: Option<String>,
    pub next_run_at: Option<Timestamp>,
    pub last_fired_at: Option<Timestamp>,
    /// These three are only for a person who may edit the autopilot and run its agent.
    pub webhook_token: Option<String>,
    pub webhook_path: Option<String>,
    pub webhook_url: Option<String>,
    /// `generic` for a webhook.
    pub provider: Option<String>,
    pub has_signing_secret: bool,
    /// The webhook events that it fires for, such as `push` or `issues.opened`; all if empty.
    pub event_filters: Vec<String>,
    pub event: Option<WorkspaceEvent>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

keyword! {
    pub enum WorkspaceEventKind { IssueCreated, StatusEntered, LabelAdded }
}

/// Something that happens to an issue.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WorkspaceEvent {
    pub kind: WorkspaceEventKind,
    /// The status's key, for `status_entered`.
    pub status: Option<String>,
    /// For `label_added`.
    pub label_id: Option<LabelId>,
    /// Only issues of this project.
    pub project_id: Option<ProjectId>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateAutopilotTrigger {
    /// `schedule` if absent.
    pub kind: Option<TriggerKind>,
    pub label: Option<String>,
    /// Five fields.
    pub cron_expression: Option<String>,
    /// An IANA name; `UTC` if absent.
    pub timezone: Option<String>,
    /// With one, a delivery needs its body's HMAC in `X-Hub-Signature-256`.
    #[serde(default, serialize_with = "Secret::reveal_option")]
    pub signing_secret: Option<Secret>,
    pub event_filters: Option<Vec<String>>,
    pub event: Option<WorkspaceEvent>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateAutopilotTrigger {
    pub enabled: Option<bool>,
    pub label: Option<String>,
    pub cron_expression: Option<String>,
    pub timezone: Option<String>,
    /// Empty removes it.
    #[serde(default, serialize_with = "Secret::reveal_option")]
    pub signing_secret: Option<Secret>,
    pub event_filters: Option<Vec<String>>,
    pub event: Option<WorkspaceEvent>,
}

#[derive(Debug, Clone, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ScheduleQuery {
    pub cron_expression: String,
    /// `UTC` if absent.
    pub timezone: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct SchedulePreview {
    /// Such as `At 09:00 on Monday to Friday (Europe/Berlin)`.
    pub sentence: String,
    /// The next five.
    pub next_times: Vec<Timestamp>,
}

keyword! {
    /// `ignored` is for an event that the filters leave out, or an autopilot that is paused;
    /// `rejected` for a wrong signature.
    pub enum WebhookStatus { Accepted, Duplicate, Ignored, Rejected }
}

/// What a webhook's sender is told.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WebhookReceipt {
    pub status: WebhookStatus,
    /// Why it was not accepted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub autopilot_id: AutopilotId,
    pub trigger_id: AutopilotTriggerId,
    pub delivery_id: WebhookDeliveryId,
    pub run_id: Option<FiringId>,
}

/// An entry of an autopilot's delivery log.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WebhookDelivery {
    pub id: WebhookDeliveryId,
    pub autopilot_id: AutopilotId,
    pub trigger_id: AutopilotTriggerId,
    pub status: WebhookStatus,
    pub reason: Option<String>,
    /// Such as `issues.opened`.
    pub event: Option<String>,
    pub idempotency_key: Option<String>,
    /// What a rejected delivery held is not kept, and cannot be replayed.
    pub body: Option<String>,
    pub run_id: Option<FiringId>,
    pub replay_of: Option<WebhookDeliveryId>,
    pub created_at: Timestamp,
}

/// The newest 100, and the newest 20 that were rejected, newest first.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct WebhookDeliveryList {
    pub deliveries: Vec<WebhookDelivery>,
}
