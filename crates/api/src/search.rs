use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{CommentId, Issue};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct SearchQuery {
    /// Words or their beginnings, or an issue's key or number.
    pub q: String,
    /// Also issues that are done or cancelled.
    pub include_closed: Option<bool>,
    /// 20 if absent, and 50 at most.
    pub limit: Option<u32>,
    pub offset: Option<u32>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
pub struct SearchResults {
    /// Matches in titles come first, then in descriptions, then in comments; newest first within each.
    pub issues: Vec<FoundIssue>,
    pub total: i64,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct FoundIssue {
    #[serde(flatten)]
    pub issue: Issue,
    pub match_source: MatchSource,
    /// The passage around the match, as plain text on one line.
    pub matched_snippet: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub matched_comment_id: Option<CommentId>,
}

keyword! {
    pub enum MatchSource { Title, Description, Comment }
}
