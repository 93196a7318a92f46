use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{CheckId, IssueId, ProjectId, Timestamp, UserId};

/// A command that the daemon, not the agent, runs on a run's resulting commit.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Check {
    pub id: CheckId,
    /// One of these two is set.
    pub project_id: Option<ProjectId>,
    pub issue_id: Option<IssueId>,
    pub name: String,
    /// Run by `sh -c` at the repository's root. It passes by exiting with 0.
    pub command: String,
    pub timeout_seconds: i32,
    /// The one repository that it is for. Null for every repository that the work changes.
    pub repository_url: Option<String>,
    /// Who last set the command.
    pub author_id: UserId,
    pub created_at: Timestamp,
}

/// Creating a check needs `command`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct CheckSettings {
    /// The start of the command if absent.
    pub name: Option<String>,
    pub command: Option<String>,
    /// 1 to 14,400; 1,800 for a new check.
    pub timeout_seconds: Option<i32>,
    /// One of the project's or the workspace's repositories. Empty for all, as a new check has it.
    pub repository_url: Option<String>,
}

keyword! {
    /// From best to worst. `none` means that there is nothing to run, `pending` that it has not run,
    /// and `stale` that it ran on another commit or with another command.
    #[derive(PartialOrd, Ord)]
    pub enum CheckState { None, Passed, Pending, Stale, Failed }
}

impl CheckState {
    /// Nothing keeps the work from review.
    pub fn is_clear(self) -> bool {
        self <= Self::Passed
    }
}

/// A check, and what it last gave.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct CheckReport {
    /// Null for the test of the agent's paths.
    pub check_id: Option<CheckId>,
    pub name: String,
    pub state: CheckState,
    /// Null while pending.
    pub result: Option<CheckResult>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct CheckResult {
    /// For the test of the agent's paths, those paths.
    pub command: String,
    pub commit: String,
    pub passed: bool,
    /// Null if it did not start or was stopped; `output` then ends with why.
    pub exit_code: Option<i32>,
    /// The end of what it printed.
    pub output: String,
    pub duration_ms: i64,
    pub finished_at: Timestamp,
}
