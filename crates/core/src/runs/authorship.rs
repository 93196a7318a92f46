//! Whose work a branch is.

use muster_api::{AgentId, IssueId};

use super::queries::rows_of_issue;
use super::{Origin, RunRow};
use crate::git_hosts::proposals;
use crate::{Actor, Db, Result, Tx};

pub(crate) struct Authorship {
    pub agent: AgentId,
    /// For what that work leads to, which so counts against the loop limit.
    pub origin: Origin,
    /// What the agent last said of it.
    pub summary: Option<String>,
}

pub(crate) fn author_of(db: &mut Db, issue: IssueId, branch: &str) -> Result<Option<Authorship>> {
    let mut runs = rows_of_issue(db, issue)?;
    runs.retain(|run| run.site.branch.as_deref() == Some(branch));
    Ok(runs.first().map(|latest| Authorship {
        agent: latest.agent_id,
        origin: Origin::after(latest),
        summary: runs.iter().find_map(|run| run.summary.clone().filter(|summary| !summary.is_empty())),
    }))
}

/// For a project that publishes after each run: the daemon has pushed what the run left.
pub(super) fn follow_publishing(tx: &mut Tx, actor: &Actor, run: &RunRow) -> Result<()> {
    let Some(issue) = run.issue_id else { return Ok(()) };
    let left = super::branches::left_by(run).into_iter().map(|located| located.branch);
    let mut pushed = left.filter(|it| it.published && it.commit != it.base_commit);
    pushed.try_for_each(|branch| {
        proposals::branch_pushed(tx, actor, issue, &branch.repository_url, &branch.name)
    })
}
