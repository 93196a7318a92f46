//! The queued runs that a machine might take. Reading them costs what its own agents have queued, at most.

use diesel::dsl::{exists, not};
use diesel::prelude::*;
use diesel::sql_types::{Binary, Nullable};
use muster_api::{
    AgentId, AnyId, IssueId, MachineId, ProjectId, Purpose, RunId, RunStatus, RuntimeId, Timestamp, UserId,
};

use super::{Course, placement};
use crate::agents::Placement;
use crate::store::Json;
use crate::store::schema::{agents, issues, runs, runtimes};
use crate::{Actor, Db, Result};

/// Most claims end within the first page.
const FIRST_PAGE: i64 = 20;
const PAGE: i64 = 500;

diesel::define_sql_function! {
    fn coalesce(first: Nullable<Binary>, second: Nullable<Binary>) -> Nullable<Binary>;
}

/// What the gate needs to know of a queued run.
#[derive(Debug, Clone, Queryable)]
pub(super) struct Candidate {
    pub id: RunId,
    pub errand: Option<AnyId>,
    pub course: Json<Course>,
    pub created_at: Timestamp,
    pub agent: AgentId,
    pub requested_by: UserId,
    pub chain_depth: i32,
    pub purpose: Purpose,
    pub issue: Option<IssueId>,
    pub project: Option<ProjectId>,
}

impl Candidate {
    pub fn subject(&self) -> Option<AnyId> {
        placement::subject(self.issue, self.errand)
    }
}

/// Walks a machine's candidates in order of priority, then age.
pub(super) struct Candidates {
    agents: Vec<AgentId>,
    /// The priority and number of the last one given.
    after: Option<(i32, i64)>,
}

impl Candidates {
    pub fn of(db: &mut Db, actor: &Actor, machine: MachineId) -> Result<Self> {
        let queued = runs::table.filter(runs::agent_id.eq(agents::id)).filter(is_queued());
        let roams = agents::placement.ne(Json::new(Placement::default()));
        let mut agents: Vec<(AgentId, MachineId, Json<Placement>)> = agents::table
            .inner_join(runtimes::table.on(runtimes::id.eq(agents::runtime_id)))
            .filter(agents::workspace_id.eq(actor.workspace()))
            .filter(runtimes::machine_id.eq(machine).or(roams))
            .filter(exists(queued))
            .select((agents::id, runtimes::machine_id, agents::placement))
            .load(db)?;
        if agents.iter().any(|(_, home, _)| *home != machine) {
            let own = runtimes::machine_id.eq(machine).and(not(runtimes::deleted));
            let own: Vec<RuntimeId> = runtimes::table.filter(own).select(runtimes::id).load(db)?;
            agents.retain(|(_, home, placement)| {
                *home == machine
                    || placement.on_requesters_runtime
                    || placement.others.iter().any(|other| own.contains(other))
            });
        }
        Ok(Self { agents: agents.into_iter().map(|(id, ..)| id).collect(), after: None })
    }

    /// Empty once there are no more.
    pub fn next_page(&mut self, db: &mut Db) -> Result<Vec<Candidate>> {
        if self.agents.is_empty() {
            return Ok(Vec::new());
        }
        let limit = if self.after.is_none() { FIRST_PAGE } else { PAGE };
        let (priority, seq) = self.after.unwrap_or((i32::MAX, 0));
        let candidate = (
            runs::id,
            runs::errand_id,
            runs::course,
            runs::created_at,
            runs::agent_id,
            runs::requested_by,
            runs::chain_depth,
            runs::purpose,
            runs::issue_id,
            coalesce(issues::project_id.nullable(), runs::project_id),
        );
        let page: Vec<(Candidate, (i32, i64))> = runs::table
            .left_join(issues::table.on(issues::id.nullable().eq(runs::issue_id)))
            .filter(runs::agent_id.eq_any(self.agents.clone()))
            .filter(is_queued())
            .filter(runs::priority.le(priority).and(runs::priority.lt(priority).or(runs::seq.gt(seq))))
            .order((runs::priority.desc(), runs::seq))
            .select((candidate, (runs::priority, runs::seq)))
            .limit(limit)
            .load(db)?;
        self.after = page.last().map(|(_, place)| *place);
        if (page.len() as i64) < limit {
            self.agents.clear();
        }
        Ok(page.into_iter().map(|(candidate, _)| candidate).collect())
    }

    /// Leaves these agents' runs out of the pages to come.
    pub fn skip(&mut self, is_hopeless: impl Fn(AgentId) -> bool) {
        self.agents.retain(|agent| !is_hopeless(*agent));
    }
}

/// The first condition lets the indexes of active runs serve.
#[diesel::dsl::auto_type]
pub(super) fn is_queued() -> _ {
    let queued: RunStatus = RunStatus::Queued;
    runs::completed_at.is_null().and(runs::status.eq(queued))
}
