use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{AgentId, ChangeKind};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct DiffQuery {
    /// Whose branch; the last to move if absent.
    pub agent_id: Option<AgentId>,
    /// The repository's URL; that of the last branch to move if absent.
    pub repository: Option<String>,
    /// Only what changed after the branch's `last_reviewed_commit`, less what came from the base.
    pub since_review: Option<bool>,
    /// The temporary merge of the repository's open branches, with markers where they conflict.
    pub combined: Option<bool>,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Diff {
    /// The heads that it shows, for a review of it to name.
    pub commits: Vec<String>,
    pub files: Vec<FileDiff>,
    /// The patch is over 8 MiB, and later files are missing. The route `patch` gives all of it.
    pub truncated: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FileDiff {
    pub path: String,
    /// Before a rename.
    pub previous_path: Option<String>,
    pub change: ChangeKind,
    /// Such as `100755`, if it changed or the file is not a plain one.
    pub mode: Option<String>,
    pub binary: bool,
    pub additions: i64,
    pub deletions: i64,
    pub hunks: Vec<Hunk>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Hunk {
    /// The number of its first line on each side.
    pub old_start: i64,
    pub new_start: i64,
    /// The function or section that git found above it.
    pub heading: String,
    /// Each starts with a space, `+` or `-`, or with `\` for git's note on a missing final newline.
    pub lines: Vec<String>,
}
