//! A squad's leader hands work out, and is woken again once all of it has ended.
//!
//! A run that a leader causes on its issue is *awaited*, and so is any that such a run causes in turn.

mod commands;

use std::fmt::Write;

use diesel::prelude::*;
use muster_api::{AgentId, IssueId, Purpose, RunId, RunStatus, SquadId, StatusCategory};

pub use self::commands::{delegate, evaluate, finish};
use super::effects::{Statement, is_parked};
use super::queries::rows_of_issue;
use super::triggers::{self, Cause, Trigger};
use super::{Ending, Origin, Reason, RunRow, settle};
use crate::issues::{self, IssueRow};
use crate::squads::{self, SquadRow};
use crate::store::Json;
use crate::store::schema::runs;
use crate::{Actor, Db, Result, Tx, agents, comments};

impl RunRow {
    pub(super) fn squad_led(&self) -> Option<SquadId> {
        self.reason.squad.filter(|_| self.purpose == Purpose::Lead)
    }

    pub(super) fn is_awaited_by(&self, squad: SquadId) -> bool {
        self.reason.awaited && self.reason.squad == Some(squad)
    }

    /// It ended with a question or a plan.
    fn ended_asking(&self) -> bool {
        self.status == RunStatus::Completed
            && matches!(self.statement.as_deref(), Some(Statement::Asked(_) | Statement::Planning))
    }
}

pub(super) fn squad_led_in(db: &mut Db, issue: IssueId, run: RunId) -> Result<Option<SquadId>> {
    Ok(on_issue(db, issue, run)?.and_then(|run| run.squad_led()))
}

fn on_issue(db: &mut Db, issue: IssueId, run: RunId) -> Result<Option<RunRow>> {
    Ok(runs::table.find(run).filter(runs::issue_id.eq(issue)).get_result(db).optional()?)
}

/// The squad whose leader will wait for what the agent does about a new trigger: the trigger comes
/// from the squad's own work, or takes up what the agent has not finished for it.
pub(super) fn awaiting(
    db: &mut Db,
    actor: &Actor,
    issue: &IssueRow,
    agent: AgentId,
    origin: Origin,
) -> Result<Option<SquadId>> {
    let cause = origin.run.map(|run| on_issue(db, issue.id, run)).transpose()?.flatten();
    let mut squad = cause
        .filter(|run| run.purpose == Purpose::Lead || run.reason.awaited)
        .and_then(|run| run.reason.squad);
    if squad.is_none() {
        let own = runs::table.filter(runs::issue_id.eq(issue.id).and(runs::agent_id.eq(agent)));
        let last: Option<RunRow> = own.order(runs::seq.desc()).first(db).optional()?;
        squad = last
            .filter(|run| {
                run.purpose != Purpose::Lead && (run.status != RunStatus::Completed || run.ended_asking())
            })
            .filter(|run| run.reason.awaited || run.reason.squad == issue.assigned_squad())
            .and_then(|run| run.reason.squad);
    }
    let squad = squad.map(|squad| squads::load(db, actor, squad)).transpose()?;
    Ok(squad.filter(|squad| squad.leader_id != agent).map(|squad| squad.id))
}

/// A leader that hands work out has its squad's issue in progress.
pub(super) fn take_up(tx: &mut Tx, actor: &Actor, run: &RunRow, issue: IssueId) -> Result<()> {
    if run.purpose != Purpose::Lead || run.issue_id != Some(issue) || !run.moves_issue {
        return Ok(());
    }
    let issue = issues::load(tx.db, actor, issue)?;
    if run.has(&issue) && !is_parked(issue.category) && issue.category != StatusCategory::InProgress {
        let mut moved = issue.clone();
        moved.move_to(StatusCategory::InProgress);
        issues::save(tx, &actor.keeping_books_for(run.agent_id), &issue, moved)?;
    }
    Ok(())
}

/// After a run has ended: wakes each leader on the issue whose delegates all have.
pub(super) fn report_back(tx: &mut Tx, actor: &Actor, issue: IssueId) -> Result<()> {
    for squad in triggers::squads_on(tx.db, issue)? {
        let (squad, runs) = (squads::load(tx.db, actor, squad)?, rows_of_issue(tx.db, issue)?);
        let awaited: Vec<_> = runs.iter().filter(|run| run.is_awaited_by(squad.id)).collect();
        let leader_is_running =
            runs.iter().any(|run| run.agent_id == squad.leader_id && run.status.is_leased());
        let Some(last) = awaited.iter().max_by_key(|run| (run.completed_at, run.seq)) else { continue };
        if leader_is_running || !at_work(tx.db, issue, squad.id, &runs)?.is_empty() {
            continue;
        }
        let questions = comments::questions::open(tx.db, &[issue])?;
        if awaited.iter().any(|run| questions.iter().any(|question| question.run_id == Some(run.id))) {
            continue;
        }
        stop_waiting(tx, issue, Some(squad.id))?;
        let (leader, origin) = (agents::load(tx.db, actor, squad.leader_id)?, Origin::after(last));
        if squad.archived_at.is_none() && triggers::may_wake(tx.db, actor, &leader, origin)? {
            let cause = Cause::event("Its delegates have ended", outcomes(tx.db, actor, &awaited)?);
            let issue = issues::load(tx.db, actor, issue)?;
            triggers::fire(tx, actor, issue, &leader, Trigger::new(cause, origin).leading(squad.id))?;
        }
    }
    Ok(())
}

/// The agents that are doing the squad's work, or will once their present run has ended.
fn at_work(db: &mut Db, issue: IssueId, squad: SquadId, runs: &[RunRow]) -> Result<Vec<AgentId>> {
    let mut agents = Vec::new();
    for run in runs.iter().filter(|run| run.status.is_active()) {
        let is_next = |trigger: &triggers::TriggerRow| {
            trigger.is_waiting() && trigger.squad_id == Some(squad) && trigger.purpose != Purpose::Lead
        };
        if run.is_awaited_by(squad) || triggers::owed(db, issue, run.agent_id)?.iter().any(is_next) {
            agents.push(run.agent_id);
        }
    }
    Ok(agents)
}

/// `runs` come newest first. What the delegates said is in their comments.
fn outcomes(db: &mut Db, actor: &Actor, runs: &[&RunRow]) -> Result<String> {
    let names = agents::names(db, actor)?;
    let mut text = "Your delegates have ended:".to_owned();
    for run in runs.iter().rev() {
        let how = match (run.status, run.failure.as_deref(), run.statement.as_deref()) {
            (_, Some(failure), _) => format!("failed: {}", failure.message.replace('\n', " ")),
            (RunStatus::Cancelled, ..) => "was stopped".to_owned(),
            (.., Some(Statement::Blocked(reason))) => format!("is blocked: {}", reason.replace('\n', " ")),
            _ if run.ended_asking() => "asked a person".to_owned(),
            _ => match (&run.site.branch, &run.work) {
                (Some(branch), Some(work)) if !work.is_empty() => format!("finished, on {branch}"),
                _ => "finished".to_owned(),
            },
        };
        let _ = write!(text, "\n- {} {how}", names.get(&run.agent_id).map_or("An agent", String::as_str));
    }
    Ok(text)
}

/// The leader of `squad`, or of every squad, is not to be woken for what has been delegated so far.
pub(super) fn stop_waiting(tx: &mut Tx, issue: IssueId, squad: Option<SquadId>) -> Result<()> {
    for squad in
        triggers::squads_on(tx.db, issue)?.into_iter().filter(|id| squad.is_none_or(|only| only == *id))
    {
        triggers::release_from(tx, issue, squad)?;
        for run in rows_of_issue(tx.db, issue)?.into_iter().filter(|run| run.is_awaited_by(squad)) {
            let reason = Json::new(Reason { awaited: false, ..run.reason.into_inner() });
            diesel::update(runs::table.find(run.id)).set(runs::reason.eq(&reason)).execute(tx.db)?;
        }
    }
    Ok(())
}

/// What was queued for a former leader goes to the new one.
pub(crate) fn follow_leader(tx: &mut Tx, actor: &Actor, squad: &SquadRow) -> Result<()> {
    let queued = runs::workspace_id.eq(actor.workspace()).and(runs::status.eq(RunStatus::Queued));
    let leading: Vec<RunRow> =
        runs::table.filter(queued).filter(runs::purpose.eq(Purpose::Lead)).load(tx.db)?;
    let leader = agents::load(tx.db, actor, squad.leader_id)?;
    for run in leading {
        let Some(issue) =
            run.issue_id.filter(|_| run.squad_led() == Some(squad.id) && run.agent_id != leader.id)
        else {
            continue;
        };
        settle(tx, actor, run, Ending::Cancelled)?;
        let trigger = Trigger::new(Cause::Assigned, Origin::of(actor)?).leading(squad.id);
        let issue = issues::load(tx.db, actor, issue)?;
        triggers::fire(tx, actor, issue, &leader, trigger)?;
    }
    Ok(())
}

/// What only the leader is told, in the same words for as long as the squad stays as it is.
pub(super) fn briefing(db: &mut Db, actor: &Actor, squad: SquadId) -> Result<String> {
    let squad = squads::load(db, actor, squad)?;
    let mut text = format!("## Squad {}", squad.name);
    for member in squads::roster(db, actor, &squad)? {
        let _ = write!(text, "\n- {} ({})", member.name, member.role);
        if !member.description.is_empty() {
            let _ = write!(text, ": {}", member.description.replace('\n', " "));
        }
    }
    super::prompt::paragraph(&mut text, &squad.instructions);
    Ok(text)
}
