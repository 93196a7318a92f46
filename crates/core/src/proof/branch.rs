//! An agent's branch of an issue in one repository, as its last run left it.

use diesel::prelude::*;
use muster_api::{
    AgentId, Branch, BranchId, BranchState, ChangedFile, Flag, IssueId, MachineId, MergeTest, ProjectId,
    ReviewedCommit, Tested, Timestamp, WorkspaceId,
};

use super::{overlaps, patches};
use crate::store::Json;
use crate::store::schema::{branches, issues};
use crate::{Actor, Db, Result, Tx};

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = branches, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(super) struct BranchRow {
    pub id: BranchId,
    pub workspace_id: WorkspaceId,
    pub issue_id: IssueId,
    pub agent_id: AgentId,
    pub machine_id: MachineId,
    pub repository_url: String,
    pub base: Option<String>,
    pub name: String,
    pub state: BranchState,
    pub is_live: bool,
    pub by_assignee: bool,
    pub holds_issue: bool,
    pub head: String,
    pub base_commit: String,
    pub foreign_commit: Option<String>,
    pub file_count: i64,
    pub additions: i64,
    pub deletions: i64,
    pub moved_at: Timestamp,
    pub past_heads: Json<Vec<String>>,
    pub files: Json<Vec<ChangedFile>>,
    pub flags: Json<Vec<Flag>>,
    pub results: Json<Vec<Tested>>,
    pub merge_test: Option<Json<MergeTest>>,
}

impl BranchRow {
    pub fn is_open(&self) -> bool {
        self.state == BranchState::Open
    }

    pub fn is_local(&self) -> bool {
        self.repository_url.starts_with('/')
    }

    /// Whether what is known of `commit` is known of the branch.
    pub fn is_at(&self, commit: &str) -> bool {
        self.head == commit && self.foreign_commit.is_none()
    }

    /// `commit`, unless a run has left it or taken it in.
    pub fn foreign(&self, commit: &str) -> Option<String> {
        Some(commit.to_owned()).filter(|commit| !self.past_heads.contains(commit))
    }

    pub fn reviewed(&self) -> ReviewedCommit {
        ReviewedCommit {
            agent_id: self.agent_id,
            repository_url: self.repository_url.clone(),
            branch: self.name.clone(),
            commit: self.head.clone(),
        }
    }

    pub fn save(&self, tx: &mut Tx) -> Result<()> {
        diesel::update(branches::table.find(self.id)).set(self).execute(tx.db)?;
        Ok(())
    }

    /// Saves a branch whose commit, state or issue has changed, and renews what follows from those.
    pub fn moved(&mut self, tx: &mut Tx, actor: &Actor, issue_is_open: bool) -> Result<()> {
        self.is_live = issue_is_open && self.is_open();
        self.save(tx)?;
        patches::renew(tx, self)?;
        overlaps::renew(tx, actor, self)
    }
}

/// The last to move comes first.
pub(super) fn of_issue(db: &mut Db, issue: IssueId) -> Result<Vec<BranchRow>> {
    let mut rows: Vec<BranchRow> = branches::table.filter(branches::issue_id.eq(issue)).load(db)?;
    // A run's branches move at one time.
    rows.sort_by(|a, b| (b.moved_at, &a.repository_url).cmp(&(a.moved_at, &b.repository_url)));
    Ok(rows)
}

pub(crate) fn is_merged(db: &mut Db, issue: IssueId, branch: &Branch) -> Result<bool> {
    let is_it = |row: &BranchRow| row.repository_url == branch.repository_url && row.name == branch.name;
    Ok(of_issue(db, issue)?.iter().any(|row| is_it(row) && row.state == BranchState::Merged))
}

pub(super) fn live_in(db: &mut Db, actor: &Actor, project: ProjectId) -> Result<Vec<BranchRow>> {
    Ok(branches::table
        .inner_join(issues::table.on(issues::id.eq(branches::issue_id)))
        .filter(branches::workspace_id.eq(actor.workspace()).and(branches::is_live.eq(true)))
        .filter(issues::project_id.eq(project))
        .select(branches::all_columns)
        .load(db)?)
}

/// As git abbreviates it.
pub(super) fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
