//! What a run is held to, fixed when it is claimed.

use muster_api::daemon::{Access, Checkout};
use muster_api::{Demands, Footing, ProjectId, Purpose, ResourceRef, ReviewedCommit};
use serde::{Deserialize, Serialize};

use super::checks::{self, CheckRow};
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
    /// The URL of the repository that it starts in.
    pub(super) repository: Option<String>,
    /// The ref that its branch there starts from.
    pub(super) base: Option<String>,
    /// Someone else's commits, which the run will take in.
    pub(super) foreign_commits: Vec<String>,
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
        first: Option<&ResourceRef>,
        upkeep: &[Option<Upkeep>],
    ) -> Result<Self> {
        let standing = Standing::load(db, actor, issue)?;
        let (repository, base) = (first.map(|it| it.url.clone()), first.and_then(|it| it.base.clone()));
        if purpose == Purpose::Review {
            let reviewed: Vec<_> = standing.open().map(|branch| branch.row.reviewed()).collect();
            let mut demands = Demands::default();
            for head in &reviewed {
                let footing = demands.footings.entry(head.repository_url.clone()).or_default();
                footing.others.push(head.commit.clone());
            }
            return Ok(Self { demands, repository, reviewed, ..Self::default() });
        }
        let mut demands = demands(&standing, agent);
        demands.update_from_base = upkeep.contains(&Some(Upkeep::UpdateFromBase));
        demands.is_upkeep = !upkeep.is_empty() && upkeep.iter().all(Option::is_some);
        if upkeep.contains(&Some(Upkeep::Check)) {
            demands.footings.values_mut().for_each(|it| (it.proven, it.merge_is_proven) = (None, false));
        }
        let own = standing.branches.iter().filter(|branch| branch.agent.id == agent.id);
        let foreign_commits = own.filter_map(|branch| branch.row.foreign_commit.clone()).collect();
        Ok(Self { demands, repository, base, foreign_commits, reviewed: Vec::new() })
    }

    /// For a run with no issue.
    pub fn of_project(db: &mut Db, project: Option<ProjectId>, agent: &AgentRow) -> Result<Self> {
        Ok(Self { demands: to_pass(&checks::rows(db, project, None)?, agent), ..Self::default() })
    }

    /// `None` if it is for others to say. With several branches, the daemon merges the rest in.
    pub fn access(&self, agent: &AgentRow, purpose: Purpose) -> Option<Access> {
        let commit = self.repository.as_deref().and_then(|url| self.reviewed_in(url));
        (purpose == Purpose::Review || agent.read_only).then_some(Access::ReadOnly { commit })
    }

    /// Has a reviewer's checkouts of the other repositories hold the work too.
    pub fn show_work(&self, others: &mut [Checkout]) {
        for other in others {
            if let Access::ReadOnly { commit } = &mut other.access {
                *commit = self.reviewed_in(&other.url);
            }
        }
    }

    fn reviewed_in(&self, url: &str) -> Option<String> {
        self.reviewed.iter().find(|head| head.repository_url == url).map(|head| head.commit.clone())
    }
}

pub(super) fn demands(standing: &Standing, agent: &AgentRow) -> Demands {
    let footing = |url: &str| {
        // A branch that fails by itself would fail the merge, through no fault of this one.
        let clear = standing.open_in(url).into_iter().filter(|branch| branch.state().is_clear());
        let (own, others): (Vec<_>, Vec<_>) = clear.partition(|branch| branch.agent.id == agent.id);
        let footing = Footing {
            proven: own.first().map(|branch| branch.row.head.clone()),
            others: others.iter().map(|branch| branch.row.head.clone()).collect(),
            merge_is_proven: standing.combined_in(url).is_some_and(|combined| combined.checks.is_clear()),
        };
        (url.to_owned(), footing)
    };
    Demands {
        allowed_paths: agent.allowed_paths.to_vec(),
        footings: standing.repositories().into_iter().map(footing).collect(),
        ..to_pass(&standing.checks, agent)
    }
}

fn to_pass(checks: &[CheckRow], agent: &AgentRow) -> Demands {
    let checks: Vec<&CheckRow> = checks.iter().filter(|check| check.may_run_for(agent)).collect();
    Demands {
        trusts_checks: checks.iter().all(|check| agent.admits(check.author_id)),
        checks: checks.into_iter().map(CheckRow::ordered).collect(),
        ..Demands::default()
    }
}
