//! Stored reasons for an agent to run.

mod queue;

use std::collections::HashSet;

use diesel::prelude::*;
use muster_api::{
    AgentId, CommentId, IssueId, NoticeKind, Purpose, RunId, RunStatus, SquadId, TriggerId, UserId,
    WorkspaceId,
};

use self::queue::{enqueue, merge};
pub(crate) use super::cause::Cause;
use super::chain::{self, Origin};
use super::{RunRow, active_for, lead, wake};
use crate::access::ActingRun;
use crate::agents::AgentRow;
use crate::comments::questions;
use crate::issues::{self, IssueRow};
use crate::store::Json;
use crate::store::schema::triggers;
use crate::{Actor, Db, Error, Result, Tx, agents, runtimes, workspaces};

/// A reason to run that has not been stored yet.
#[derive(Debug, Clone)]
pub(crate) struct Trigger {
    cause: Cause,
    origin: Origin,
    purpose: Purpose,
    squad: Option<SquadId>,
}

impl Trigger {
    /// Whoever has the issue runs to work on it, and any other agent to be consulted.
    pub fn new(cause: Cause, origin: Origin) -> Self {
        Self { cause, origin, purpose: Purpose::Consult, squad: None }
    }

    pub fn reviewing(self) -> Self {
        Self { purpose: Purpose::Review, ..self }
    }

    pub fn leading(self, squad: SquadId) -> Self {
        Self { purpose: Purpose::Lead, squad: Some(squad), ..self }
    }

    fn or_holding(self, duty: Option<(Purpose, Option<SquadId>)>) -> Self {
        match duty {
            Some((purpose, squad)) if self.purpose == Purpose::Consult => Self { purpose, squad, ..self },
            _ => self,
        }
    }
}

#[derive(Debug, Clone, Queryable, Insertable)]
#[diesel(table_name = triggers, treat_none_as_default_value = false)]
pub(super) struct TriggerRow {
    pub id: TriggerId,
    workspace_id: WorkspaceId,
    issue_id: IssueId,
    pub agent_id: AgentId,
    pub cause: Json<Cause>,
    pub purpose: Purpose,
    pub squad_id: Option<SquadId>,
    pub requested_by: UserId,
    pub caused_by: Option<RunId>,
    pub run_id: Option<RunId>,
    shelved: bool,
    delivered: bool,
    pub seq: i64,
}

impl TriggerRow {
    /// It came while its agent was at work, and starts the run after that one.
    pub fn is_waiting(&self) -> bool {
        self.run_id.is_none() && !self.shelved
    }

    fn is_delegated(&self) -> bool {
        self.squad_id.is_some() && self.purpose != Purpose::Lead
    }

    fn origin(&self) -> Origin {
        Origin { person: self.requested_by, run: self.caused_by }
    }
}

/// Whether the agent may be run for the person at the root of `origin`.
pub(crate) fn may_wake(db: &mut Db, actor: &Actor, agent: &AgentRow, origin: Origin) -> Result<bool> {
    Ok(agent.may_be_run_by(origin.person)
        && (actor.person() == Some(origin.person) || workspaces::is_member(db, actor, origin.person)?))
}

/// Stores a trigger and sees that a run will carry it: a new one, the one that is still queued, or
/// the one that will follow the run in progress. Returns the active run and the issue as they now are.
/// `actor` is whom the record shows; the rights are those of the trigger's origin.
pub(crate) fn fire(
    tx: &mut Tx,
    actor: &Actor,
    issue: IssueRow,
    agent: &AgentRow,
    trigger: Trigger,
) -> Result<(RunId, IssueRow)> {
    if !may_wake(tx.db, actor, agent, trigger.origin)? {
        return Err(Error::forbidden(format_args!("the person who asked may not run {}", agent.name)));
    }
    require_all_askers_may_run(tx.db, actor, agent)?;
    let Trigger { cause, origin, purpose, squad } =
        trigger.or_holding(wake::duty(tx.db, actor, &issue, agent.id)?);
    let squad = match purpose {
        Purpose::Own | Purpose::Consult => lead::awaiting(tx.db, actor, &issue, agent.id, origin)?,
        _ => squad,
    };
    let answered = questions::close(tx, actor, issue.id, agent.id, cause.answers(origin))?;
    let trigger = TriggerRow {
        id: TriggerId::random(),
        workspace_id: actor.workspace(),
        issue_id: issue.id,
        agent_id: agent.id,
        cause: Json::new(cause),
        purpose,
        squad_id: squad,
        requested_by: origin.person,
        caused_by: origin.run,
        run_id: None,
        shelved: false,
        delivered: false,
        seq: tx.counters(actor.workspace())?.last_event,
    };
    diesel::insert_into(triggers::table).values(&trigger).execute(tx.db)?;
    let run = match active_for(tx.db, issue.id, agent.id)? {
        None => enqueue(tx, actor, &issue, agent, &trigger)?,
        Some(run) if run.status == RunStatus::Queued => merge(tx, actor, run, agent, &trigger)?,
        Some(run) => {
            run.nudge_machine(tx);
            run
        }
    };
    Ok((run.id, attend(tx, actor, &issue, &run, answered)?))
}

/// Queues a run for what arrived while the last one was in progress, if it is still wanted.
pub(super) fn follow_up(tx: &mut Tx, actor: &Actor, issue: &IssueRow, agent: AgentId) -> Result<bool> {
    let mut waiting = owed(tx.db, issue.id, agent)?;
    waiting.retain(TriggerRow::is_waiting);
    if waiting.is_empty() {
        return Ok(false);
    }
    let agent = agents::load(tx.db, actor, agent)?;
    let is_gone = runtimes::load(tx.db, actor, agent.runtime_id)?.is_gone();
    let mut run = None;
    // The newest names the run.
    for trigger in waiting.into_iter().rev() {
        if is_gone || !may_wake(tx.db, actor, &agent, trigger.origin())? {
            diesel::update(triggers::table.find(trigger.id))
                .set(triggers::shelved.eq(true))
                .execute(tx.db)?;
            continue;
        }
        run = Some(match run {
            None => enqueue(tx, actor, issue, &agent, &trigger)?,
            Some(run) => merge(tx, actor, run, &agent, &trigger)?,
        });
    }
    let Some(run) = run else { return Ok(false) };
    attend(tx, actor, issue, &run, false)?;
    Ok(true)
}

/// A notice says why nothing is happening, so it goes once something is, and comes if that is held.
fn attend(tx: &mut Tx, actor: &Actor, issue: &IssueRow, run: &RunRow, answered: bool) -> Result<IssueRow> {
    let mut attended = issue.clone();
    let takes_over = run.has(issue)
        || owed(tx.db, issue.id, run.agent_id)?
            .iter()
            .any(|it| it.is_waiting() && it.purpose == Purpose::Own);
    attended.notice.take_if(|notice| {
        takes_over || (answered && matches!(notice.kind, NoticeKind::Question | NoticeKind::Plan))
    });
    if issue.notice.is_some() {
        questions::mark(tx.db, &mut attended)?;
    }
    chain::mark_stop(tx.db, actor, &mut attended, run)?;
    issues::save(tx, actor, issue, attended)
}

/// Oldest first.
pub(super) fn owed(db: &mut Db, issue: IssueId, agent: AgentId) -> Result<Vec<TriggerRow>> {
    Ok(triggers::table.filter(owed_to(issue, agent)).order(triggers::seq).load(db)?)
}

/// Oldest first, the delivered ones too.
pub(super) fn of_issue(db: &mut Db, issue: IssueId) -> Result<Vec<TriggerRow>> {
    Ok(triggers::table.filter(triggers::issue_id.eq(issue)).order(triggers::seq).load(db)?)
}

/// Hands everything that is owed to `run`, including what earlier runs failed to deliver.
pub(super) fn give_to(tx: &mut Tx, issue: IssueId, run: &RunRow) -> Result<()> {
    diesel::update(triggers::table.filter(owed_to(issue, run.agent_id)))
        .set(triggers::run_id.eq(run.id))
        .execute(tx.db)?;
    Ok(())
}

pub(super) fn delivered_by(tx: &mut Tx, issue: IssueId, run: &RunRow) -> Result<()> {
    let carried = triggers::table.filter(owed_to(issue, run.agent_id)).filter(triggers::run_id.eq(run.id));
    diesel::update(carried).set(triggers::delivered.eq(true)).execute(tx.db)?;
    Ok(())
}

/// What waits for the agent stays owed, but no longer starts a run.
pub(super) fn shelve(tx: &mut Tx, issue: IssueId, agent: AgentId) -> Result<()> {
    diesel::update(triggers::table.filter(owed_to(issue, agent)))
        .set(triggers::shelved.eq(true))
        .execute(tx.db)?;
    Ok(())
}

/// For an agent that no longer has the issue. Of what waits for it, only a comment that was meant for
/// it still starts a run, in which it is consulted.
pub(super) fn relieve(tx: &mut Tx, issue: IssueId, agent: AgentId) -> Result<()> {
    for trigger in owed(tx.db, issue, agent)?.into_iter().filter(TriggerRow::is_waiting) {
        let row = diesel::update(triggers::table.find(trigger.id));
        match (trigger.purpose, &*trigger.cause) {
            (Purpose::Own, Cause::Comment { personal: true, .. }) => {
                row.set(triggers::purpose.eq(Purpose::Consult)).execute(tx.db)?;
            }
            (Purpose::Lead, Cause::Comment { personal: true, .. }) => {}
            (Purpose::Own | Purpose::Lead, _) => drop(row.set(triggers::shelved.eq(true)).execute(tx.db)?),
            _ => {}
        }
    }
    Ok(())
}

/// The squads that have been called on for the issue.
pub(super) fn squads_on(db: &mut Db, issue: IssueId) -> Result<Vec<SquadId>> {
    let of_squads =
        triggers::table.filter(triggers::issue_id.eq(issue).and(triggers::squad_id.is_not_null()));
    Ok(of_squads.select(triggers::squad_id.assume_not_null()).distinct().load(db)?)
}

/// What the squad has delegated, and no run has been given yet, is no longer done for it.
pub(super) fn release_from(tx: &mut Tx, issue: IssueId, squad: SquadId) -> Result<()> {
    let waiting = triggers::table.filter(triggers::issue_id.eq(issue).and(triggers::run_id.is_null()));
    diesel::update(waiting.filter(triggers::squad_id.eq(squad).and(triggers::purpose.ne(Purpose::Lead))))
        .set(triggers::squad_id.eq(None::<SquadId>))
        .execute(tx.db)?;
    Ok(())
}

pub(super) fn withdraw(tx: &mut Tx, issue: IssueId, comments: &HashSet<CommentId>) -> Result<()> {
    for trigger in of_issue(tx.db, issue)? {
        if trigger.cause.comment().is_some_and(|id| comments.contains(&id)) {
            diesel::delete(triggers::table.find(trigger.id)).execute(tx.db)?;
        }
    }
    Ok(())
}

/// A run acts for one person, but may carry what others asked too. None of them may reach through
/// it an agent that they could not run themselves.
fn require_all_askers_may_run(db: &mut Db, actor: &Actor, agent: &AgentRow) -> Result<()> {
    let Some(ActingRun { id, issue: Some(issue), .. }) = actor.run() else { return Ok(()) };
    if askers(db, issue, id)?.into_iter().all(|person| agent.may_be_run_by(person)) {
        return Ok(());
    }
    Err(Error::forbidden(format_args!("this run also answers someone who may not run {}", agent.name))
        .hint("Ask for it with `muster ask`."))
}

/// Everyone whose triggers the run carries.
pub(super) fn askers(db: &mut Db, issue: IssueId, run: RunId) -> Result<Vec<UserId>> {
    let carried = triggers::issue_id.eq(issue).and(triggers::run_id.eq(run));
    Ok(triggers::table.filter(carried).select(triggers::requested_by).load(db)?)
}

#[diesel::dsl::auto_type]
fn owed_to(issue: IssueId, agent: AgentId) -> _ {
    triggers::issue_id.eq(issue).and(triggers::agent_id.eq(agent)).and(triggers::delivered.eq(false))
}
