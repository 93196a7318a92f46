use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ActorType, AnyId, CommentId, IssueId, RunId, Timestamp};

keyword! {
    pub enum CommentType { Comment, Question, Blocker }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Comment {
    pub id: CommentId,
    pub issue_id: IssueId,
    pub author_type: ActorType,
    pub author_id: AnyId,
    /// Markdown.
    pub content: String,
    #[serde(rename = "type")]
    pub kind: CommentType,
    pub parent_id: Option<CommentId>,
    /// The run that wrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_task_id: Option<RunId>,
    pub revision: i64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateComment {
    pub content: String,
    pub parent_id: Option<CommentId>,
}
