//! One execution of an agent.
//!
//! ```text
//!  wake ──▶ queued ──claim──▶ dispatched ──started──▶ running ──settle──▶ completed, failed, cancelled
//!             ▲  (the gate)        │                     │
//!             └────────────────────┴─── recovery ────────┘   (not the agent's fault: next attempt)
//! ```

mod authorship;
pub mod branches;
mod candidates;
mod cause;
pub mod chain;
pub mod checkouts;
mod claim;
mod commands;
mod conversation;
mod effects;
pub(crate) mod errand;
mod gate;
pub(crate) mod imported;
pub mod lead;
pub(crate) mod leases;
mod overspending;
mod placement;
pub(crate) mod prompt;
mod proving;
mod queries;
mod recovery;
mod reports;
pub mod retention;
mod settle;
mod standstill;
pub(crate) mod steering;
mod stranded;
pub mod transcript;
mod triggers;
pub mod usage;
pub mod wake;
pub mod watch;

use diesel::prelude::*;
use diesel::sql_types::Bool;
use muster_api::{
    Action, AgentId, AnyId, ChatId, CommentId, Failure, FiringId, Given, IssueId, MachineId, Priority,
    ProjectId, Purpose, RunId, RunKind, RunStatus, RuntimeId, SandboxReport, SquadId, SubjectType, Timestamp,
    UserId, Work, WorkspaceId,
};
use serde::{Deserialize, Serialize};

pub(crate) use self::authorship::{Authorship, author_of};
pub(crate) use self::chain::Origin;
pub(crate) use self::claim::claim;
pub use self::commands::{ask, cancel, declare_blocked, rerun};
pub(crate) use self::commands::{cancel_on, cancel_where, follow_agent, forget_comments, forget_issue};
pub(crate) use self::conversation::retire_branch;
use self::effects::Statement;
pub(crate) use self::gate::outlook;
use self::leases::Leased;
pub(crate) use self::leases::Occupancy;
pub(crate) use self::overspending::stop_overspending;
pub(crate) use self::proving::{active_terms, at_work_on};
pub(crate) use self::queries::many;
pub use self::queries::{get, list, of_agent, of_issue};
use self::recovery::Course;
pub use self::recovery::retry;
pub(crate) use self::recovery::{evict, fail, requeue};
pub(crate) use self::reports::apply_report;
pub(crate) use self::settle::{Ending, settle};
pub(crate) use self::stranded::{cancel_asked_by, flag_abandoned, flag_stranded};
pub(crate) use self::triggers::{Cause, Trigger, fire, may_wake};
use crate::agents::AgentRow;
use crate::error::Found;
use crate::events::Change;
use crate::issues::IssueRow;
use crate::proof::Terms;
use crate::store::schema::runs;
use crate::store::{Backend, Json, Signal};
use crate::{Actor, Db, Result, Tx, runtimes};

const MAX_ATTEMPTS: i32 = 3;

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = runs, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(crate) struct RunRow {
    id: RunId,
    #[diesel(skip_update)]
    workspace_id: WorkspaceId,
    #[diesel(skip_update)]
    issue_id: Option<IssueId>,
    #[diesel(skip_update)]
    errand_id: Option<AnyId>,
    #[diesel(skip_update)]
    project_id: Option<ProjectId>,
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
    course: Json<Course>,
    pub requested_by: UserId,
    chain_id: RunId,
    chain_depth: i32,
    reason: Json<Reason>,
    moves_issue: bool,
    claim: Option<Json<Claim>>,
    statement: Option<Json<Statement>>,
    site: Json<Site>,
    failure: Option<Json<Failure>>,
    #[diesel(skip_update)]
    seq: i64,
    created_at: Timestamp,
    dispatched_at: Option<Timestamp>,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    summary: Option<String>,
    work: Option<Json<Work>>,
}

/// Where a run works and what it found there, as its daemon reported.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Site {
    work_dir: Option<String>,
    branch: Option<String>,
    sandbox: Option<SandboxReport>,
    given: Option<Given>,
    session_id: Option<String>,
}

/// Why there is a run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Reason {
    summary: String,
    comment: Option<CommentId>,
    /// None if a person did.
    caused_by: Option<RunId>,
    /// The squad that it leads, or works for.
    squad: Option<SquadId>,
    /// That squad's leader has yet to hear how it ended.
    awaited: bool,
}

/// What a run was given when it was last claimed.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Claim {
    /// Its prompt held everything up to this event.
    told_seq: i64,
    repository_url: Option<String>,
    terms: Terms,
    /// That is a person's directory, which the run has to itself.
    in_place: bool,
}

impl RunRow {
    /// A run of `agent` that is about nothing yet.
    fn queued(tx: &mut Tx, actor: &Actor, agent: &AgentRow, requested_by: UserId) -> Result<Self> {
        let id = RunId::random();
        Ok(Self {
            id,
            workspace_id: actor.workspace(),
            issue_id: None,
            errand_id: None,
            project_id: None,
            agent_id: agent.id,
            runtime_id: agent.runtime_id,
            machine_id: runtimes::load(tx.db, actor, agent.runtime_id)?.machine.id,
            status: RunStatus::Queued,
            kind: RunKind::Direct,
            purpose: Purpose::Own,
            priority: Priority::None.rank(),
            attempt: 1,
            max_attempts: MAX_ATTEMPTS,
            course: Json::new(Course::among(placement::bidders(tx.db, actor, agent, requested_by)?)),
            requested_by,
            chain_id: id,
            chain_depth: 0,
            reason: Json::new(Reason::default()),
            moves_issue: true,
            claim: None,
            statement: None,
            site: Json::new(Site::default()),
            failure: None,
            seq: 0,
            created_at: tx.now,
            dispatched_at: None,
            started_at: None,
            completed_at: None,
            summary: None,
            work: None,
        })
    }

    fn insert(mut self, tx: &mut Tx, actor: &Actor) -> Result<Self> {
        self.seq = self.change(Action::Created).record(tx, actor)?;
        diesel::insert_into(runs::table).values(&self).execute(tx.db)?;
        self.nudge_machine(tx);
        Ok(self)
    }

    /// It is the run of the issue's assignee, or leads the squad that is.
    fn has(&self, issue: &IssueRow) -> bool {
        match self.purpose {
            Purpose::Own => issue.assigned_agent() == Some(self.agent_id),
            Purpose::Lead => self.reason.squad.is_some() && self.reason.squad == issue.assigned_squad(),
            _ => false,
        }
    }

    fn chat(&self) -> Option<ChatId> {
        self.errand_id.filter(|_| self.kind == RunKind::Chat).map(|id| ChatId(id.0))
    }

    fn firing(&self) -> Option<FiringId> {
        self.errand_id.filter(|_| self.kind == RunKind::Autopilot).map(|id| FiringId(id.0))
    }

    fn amend_site(&mut self, change: impl FnOnce(&mut Site)) {
        let mut site = (*self.site).clone();
        change(&mut site);
        self.site = Json::new(site);
    }

    fn save(&self, tx: &mut Tx, actor: &Actor, action: Action) -> Result<()> {
        diesel::update(runs::table.find(self.id)).set(self).execute(tx.db)?;
        usage::track(tx, actor, self)?;
        self.change(action).record(tx, actor).map(drop)
    }

    fn change(&self, action: Action) -> Change {
        let change =
            Change::new(SubjectType::Task, self.id, action).on(self.issue_id).with("task_id", self.id);
        if self.kind == RunKind::Chat { change.only_for(self.requested_by) } else { change }
    }

    /// Has the run's machine, and any other that could take it, look at what to start or stop.
    fn nudge_machine(&self, tx: &mut Tx) {
        for &machine in self.course.bidders.iter().chain([&self.machine_id]) {
            tx.signal(Signal::Work(machine));
        }
    }
}

pub(crate) fn load(db: &mut Db, actor: &Actor, id: RunId) -> Result<RunRow> {
    let run = runs::table.find(id).filter(runs::workspace_id.eq(actor.workspace()));
    match actor.person() {
        // Unlike a boxed one, this statement is cached for the daemon's many reports.
        None => run.get_result(db),
        Some(_) => run.filter(visible_to(actor)).get_result(db),
    }
    .or_not_found("run")
}

type Condition = Box<dyn BoxableExpression<runs::table, Backend, SqlType = Bool>>;

/// A chat's turn is there only for the chat's person, for the turn itself, and for Muster.
pub(crate) fn visible_to(actor: &Actor) -> Condition {
    let is_public = runs::kind.ne(RunKind::Chat);
    match (actor.run(), actor.person()) {
        (Some(run), _) => Box::new(is_public.or(runs::id.eq(run.id))),
        (None, Some(person)) => Box::new(is_public.or(runs::requested_by.eq(person))),
        (None, None) => Box::new(true.into_sql::<Bool>()),
    }
}

fn active_on(db: &mut Db, issue: IssueId) -> Result<Vec<RunRow>> {
    Ok(runs::table.filter(runs::issue_id.eq(issue).and(runs::completed_at.is_null())).load(db)?)
}

fn active_for(db: &mut Db, issue: IssueId, agent: AgentId) -> Result<Option<RunRow>> {
    Ok(active_on(db, issue)?.into_iter().find(|run| run.agent_id == agent))
}
