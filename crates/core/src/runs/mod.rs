//! One execution of an agent.
//!
//! ```text
//!  wake ──▶ queued ──claim──▶ dispatched ──started──▶ running ──settle──▶ completed, failed, cancelled
//!             ▲  (the gate)        │                     │
//!             └────────────────────┴──── requeue ────────┘   (the daemon stopped: next attempt)
//! ```

pub mod branches;
mod checkouts;
mod claim;
mod commands;
mod conversation;
mod effects;
mod gate;
mod prompt;
mod queries;
mod reports;
mod settle;
mod stranded;
pub mod transcript;
mod triggers;
pub mod usage;
pub(crate) mod wake;

use diesel::prelude::*;
use muster_api::daemon::Lease;
use muster_api::{
    Action, AgentId, CommentId, Failure, Given, IssueId, MachineId, Purpose, RunId, RunKind, RunStatus,
    RuntimeId, SandboxReport, SubjectType, Timestamp, UserId, Work, WorkspaceId,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::claim::claim;
pub use self::commands::{ask, cancel, declare_blocked, rerun};
pub(crate) use self::commands::{cancel_on, cancel_where, follow_agent, forget_comments, forget_issue};
use self::effects::Statement;
pub(crate) use self::gate::forecast;
pub(crate) use self::queries::many;
pub use self::queries::{get, list, of_agent, of_issue};
pub(crate) use self::reports::apply_report;
pub(crate) use self::settle::{Ending, requeue, settle};
pub(crate) use self::stranded::{cancel_asked_by, flag_abandoned, flag_stranded};
use crate::error::Found;
use crate::events::Change;
use crate::store::schema::runs;
use crate::store::{Json, Signal};
use crate::{Actor, Db, Result, Tx};

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = runs, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(crate) struct RunRow {
    id: RunId,
    #[diesel(skip_update)]
    workspace_id: WorkspaceId,
    #[diesel(skip_update)]
    issue_id: Option<IssueId>,
    #[diesel(skip_update)]
    pub agent_id: AgentId,
    pub runtime_id: RuntimeId,
    pub machine_id: MachineId,
    status: RunStatus,
    kind: RunKind,
    purpose: Purpose,
    priority: i32,
    attempt: i32,
    max_attempts: i32,
    pub requested_by: UserId,
    chain_depth: i32,
    trigger_comment_id: Option<CommentId>,
    trigger_summary: String,
    moves_issue: bool,
    claim: Option<Json<Claim>>,
    statement: Option<Json<Statement>>,
    session_id: Option<String>,
    work_dir: Option<String>,
    branch: Option<String>,
    failure: Option<Json<Failure>>,
    sandbox: Option<Json<SandboxReport>>,
    #[diesel(skip_update)]
    seq: i64,
    created_at: Timestamp,
    dispatched_at: Option<Timestamp>,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    summary: Option<String>,
    work: Option<Json<Work>>,
    given: Option<Json<Given>>,
}

/// What a run was given when it was last claimed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Claim {
    /// Its prompt held everything up to this event.
    told_seq: i64,
    repository_url: Option<String>,
}

impl RunRow {
    fn save(&self, tx: &mut Tx, actor: &Actor, action: Action) -> Result<()> {
        diesel::update(runs::table.find(self.id)).set(self).execute(tx.db)?;
        self.change(action).record(tx, actor).map(drop)
    }

    fn change(&self, action: Action) -> Change {
        Change::new(SubjectType::Task, self.id, action).on(self.issue_id).with("task_id", self.id)
    }

    /// Has the run's machine look at what it should start or stop.
    fn nudge_machine(&self, tx: &mut Tx) {
        tx.signal(Signal::Work(self.machine_id));
    }
}

/// A run that a daemon holds.
#[derive(Debug, Clone, Copy, Queryable)]
pub(crate) struct Leased {
    pub run: RunId,
    attempt: i32,
    pub agent: AgentId,
    pub machine: MachineId,
}

impl Leased {
    pub fn lease(&self) -> Lease {
        Lease { run_id: self.run, attempt: self.attempt }
    }
}

pub(crate) fn leases(db: &mut Db, actor: &Actor) -> Result<Vec<Leased>> {
    Ok(runs::table
        .filter(runs::workspace_id.eq(actor.workspace()).and(runs::status.eq_any(RunStatus::LEASED)))
        .select((runs::id, runs::attempt, runs::agent_id, runs::machine_id))
        .load(db)?)
}

pub(crate) fn load(db: &mut Db, actor: &Actor, id: RunId) -> Result<RunRow> {
    runs::table.find(id).filter(runs::workspace_id.eq(actor.workspace())).get_result(db).or_not_found("run")
}

fn active_on(db: &mut Db, issue: IssueId) -> Result<Vec<RunRow>> {
    Ok(runs::table.filter(runs::issue_id.eq(issue).and(runs::completed_at.is_null())).load(db)?)
}

fn active_for(db: &mut Db, issue: IssueId, agent: AgentId) -> Result<Option<RunRow>> {
    Ok(active_on(db, issue)?.into_iter().find(|run| run.agent_id == agent))
}
