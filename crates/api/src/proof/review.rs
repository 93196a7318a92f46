use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{ActorType, AgentId, AnyId, CommentId, IssueId, ReviewId, Timestamp};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Reviewer {
    /// `member` or `agent`.
    pub reviewer_type: ActorType,
    pub reviewer_id: AnyId,
}

/// How a project's work is reviewed.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct ReviewSettings {
    pub reviewers: Vec<Reviewer>,
    /// The server keeps each open branch's patch, for review while its machine is off.
    pub store_patches: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdateReviewSettings {
    /// Replaces the list.
    pub reviewers: Option<Vec<Reviewer>>,
    /// Turning it off deletes the stored patches.
    pub store_patches: Option<bool>,
}

keyword! {
    pub enum Verdict { Approved, ChangesRequested }
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Review {
    pub id: ReviewId,
    pub issue_id: IssueId,
    pub reviewer_type: ActorType,
    pub reviewer_id: AnyId,
    pub reviewer_name: String,
    pub verdict: Verdict,
    pub body: String,
    pub commits: Vec<ReviewedCommit>,
    pub comments: Vec<LineComment>,
    /// The comment that carries it in the discussion, if it said anything.
    pub comment_id: Option<CommentId>,
    /// A branch has moved since.
    pub stale: bool,
    pub created_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ReviewedCommit {
    pub agent_id: AgentId,
    pub repository_url: String,
    pub branch: String,
    pub commit: String,
}

keyword! {
    #[derive(Default)]
    pub enum Side { Old, #[default] New }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LineComment {
    pub path: String,
    /// From 1, in the file as it is on that side.
    pub line: i64,
    #[serde(default)]
    pub side: Side,
    pub text: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CreateReview {
    pub verdict: Verdict,
    /// Requesting changes needs this or a comment.
    #[serde(default)]
    pub body: String,
    /// The heads that the reviewer saw, refused with `commit_moved` if one no longer is. Every open
    /// branch if empty. A reviewing agent's are those of its checkout.
    #[serde(default)]
    pub commits: Vec<String>,
    #[serde(default)]
    pub comments: Vec<LineComment>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Reviewed {
    #[serde(flatten)]
    pub review: Review,
    /// The branches that a person's approval pushed.
    pub pushed: Vec<String>,
    /// Why a branch was not pushed, an agent not resumed or the issue not closed. The review stands.
    pub warnings: Vec<String>,
    /// There was nothing to merge, so the approval closed the issue.
    pub closed: bool,
}
