//! What a run is held to, fixed when it is claimed.

use muster_api::daemon::Access;
use muster_api::{Demands, Purpose, ReviewedCommit};
use serde::{Deserialize, Serialize};

use super::checks::CheckRow;
use super::standing::Standing;
use crate::agents::AgentRow;
use crate::issues::IssueRow;
use crate::{Actor, Db, Result};

/// What a run can be asked to do without its agent.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Upkeep {
    /// Runs every check again.
    Check,
    /// Runs those that have no result for the commit.
    CatchUp,
    UpdateFromBase,
}

impl Upkeep {
    pub(crate) fn summary(self) -> &'static str {
        match self {
            Self::Check | Self::CatchUp => "Run the checks",
            Self::UpdateFromBase => "Update from base",
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Terms {
    pub demands: Demands,
    /// The ref that its branch starts from.
    pub(super) base: Option<String>,
    /// Someone else's commit, which the run will take in.
    pub(super) foreign_commit: Option<String>,
    /// What a reviewing run is shown.
    pub(super) reviewed: Vec<ReviewedCommit>,
}

impl Terms {
    /// `upkeep` has an entry for each trigger that the run carries.
    pub fn draw_up(
        db: &mut Db,
        actor: &Actor,
        issue: &IssueRow,
        (agent, purpose): (&AgentRow, Purpose),
        base: Option<String>,
        upkeep: &[Option<Upkeep>],
    ) -> Result<Self> {
        let standing = Standing::load(db, actor, issue)?;
        if purpose == Purpose::Review {
            let reviewed: Vec<_> = standing.open().map(|branch| branch.row.reviewed()).collect();
            let others = reviewed.iter().map(|it| it.commit.clone()).collect();
            return Ok(Self {
                demands: Demands { others, ..Demands::default() },
                reviewed,
                ..Self::default()
            });
        }
        let mut demands = demands(&standing, agent);
        demands.update_from_base = upkeep.contains(&Some(Upkeep::UpdateFromBase));
        demands.is_upkeep = !upkeep.is_empty() && upkeep.iter().all(Option::is_some);
        if upkeep.contains(&Some(Upkeep::Check)) {
            (demands.proven, demands.merge_is_proven) = (None, false);
        }
        let own = standing.branches.iter().find(|branch| branch.agent.id == agent.id);
        let foreign_commit = own.and_then(|branch| branch.row.foreign_commit.clone());
        Ok(Self { demands, base, foreign_commit, reviewed: Vec::new() })
    }

    /// `None` if it is for others to say. With several branches, the daemon merges the rest in.
    pub fn access(&self, agent: &AgentRow, purpose: Purpose) -> Option<Access> {
        let commit = self.reviewed.first().map(|reviewed| reviewed.commit.clone());
        (purpose == Purpose::Review || agent.read_only).then_some(Access::ReadOnly { commit })
    }
}

pub(super) fn demands(standing: &Standing, agent: &AgentRow) -> Demands {
    let checks: Vec<&CheckRow> = standing.checks.iter().filter(|check| check.may_run_for(agent)).collect();
    // A branch that fails by itself would fail the merge, through no fault of this one.
    let others = standing.open().filter(|branch| branch.agent.id != agent.id && branch.state().is_clear());
    let own = standing.open_of(agent.id).filter(|branch| branch.state().is_clear());
    Demands {
        trusts_checks: checks.iter().all(|check| agent.admits(check.author_id)),
        checks: checks.into_iter().map(CheckRow::ordered).collect(),
        allowed_paths: agent.allowed_paths.to_vec(),
        proven: own.map(|branch| branch.row.head.clone()),
        others: others.map(|branch| branch.row.head.clone()).collect(),
        merge_is_proven: standing.combined().is_some_and(|combined| combined.checks.is_clear()),
        update_from_base: false,
        is_upkeep: false,
    }
}
