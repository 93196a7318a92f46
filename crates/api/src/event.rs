use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{
    Action, ActorType, Agent, AnyId, Attachment, Comment, CommentId, CommentType, InboxEntry, Issue, IssueId,
    JsonObject, Project, Question, Reaction, Run, RunId, SubjectType, Timestamp,
};

/// An entry of a workspace's log.
///
/// The field named after `subject_type` holds the subject as it is *now*, and is absent if it is
/// gone. For a workspace, member or machine there is no such field: read its list again.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Event {
    pub seq: i64,
    pub subject_type: SubjectType,
    pub subject_id: AnyId,
    pub action: Action,
    /// `from` and `to` for a change; for an assignee `from_type`, `from_id`, `to_type` and `to_id`.
    #[schema(value_type = HashMap<String, serde_json::Value>)]
    pub details: JsonObject,
    pub issue_id: Option<IssueId>,
    pub actor_type: ActorType,
    pub actor_id: Option<AnyId>,
    #[serde(serialize_with = "Timestamp::precise")]
    pub created_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub issue: Option<Issue>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<Comment>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<Run>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agent: Option<Agent>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<Project>,
    /// Only its owner is sent the event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inbox: Option<InboxEntry>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventQuery {
    /// Only events after this number; if absent, only those still to come.
    pub after: Option<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct EventPage {
    pub events: Vec<Event>,
    /// Where to resume. It can be past the last event here, as private ones are skipped.
    pub seq: i64,
    pub has_more: bool,
}

/// A frame of `/api/events/stream`. The first `events` comes at once, even if it is empty.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum LiveFrame {
    Events(EventPage),
    /// What running agents are doing now, for those that have moved on since this stream last said.
    Steps {
        steps: Vec<LiveStep>,
    },
    /// The number to resume from cannot be served: load everything again. The stream then ends.
    Reload,
    /// Sent every 15 seconds of silence.
    Ping,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LiveStep {
    pub task_id: RunId,
    pub step: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct TimelineQuery {
    /// Only entries older than the one with this `seq`: the page before a list that was cut.
    pub before_seq: Option<i64>,
    /// Only the newest this many; 2,000 if absent, and at most.
    pub limit: Option<i64>,
}

/// A line of an issue's history.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct TimelineEntry {
    pub id: AnyId,
    /// The number of the event that made it.
    pub seq: i64,
    pub actor_type: ActorType,
    pub actor_id: Option<AnyId>,
    #[serde(flatten)]
    pub body: TimelineBody,
    #[serde(serialize_with = "Timestamp::precise")]
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum TimelineBody {
    Activity {
        action: Action,
        #[schema(value_type = HashMap<String, serde_json::Value>)]
        details: JsonObject,
    },
    Comment {
        content: String,
        comment_type: CommentType,
        #[serde(skip_serializing_if = "Option::is_none")]
        parent_id: Option<CommentId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        source_task_id: Option<RunId>,
        revision: i64,
        resolved_at: Option<Timestamp>,
        resolved_by_type: Option<ActorType>,
        resolved_by_id: Option<AnyId>,
        reactions: Vec<Reaction>,
        attachments: Vec<Attachment>,
        #[serde(skip_serializing_if = "Option::is_none")]
        question: Option<Question>,
        receipts: Vec<crate::Receipt>,
    },
}
