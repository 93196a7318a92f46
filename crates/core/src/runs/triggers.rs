//! Stored reasons for an agent to run, and the queue that they feed.

use std::collections::HashSet;

use diesel::prelude::*;
use muster_api::{
    Action, AgentId, CommentId, IssueId, RunId, RunKind, RunStatus, TriggerId, UserId, WorkspaceId,
};
use serde::{Deserialize, Serialize};

use super::{RunRow, active_for};
use crate::access::ActingRun;
use crate::agents::AgentRow;
use crate::issues::{self, IssueRow};
use crate::store::Json;
use crate::store::schema::triggers;
use crate::{Actor, Db, Error, Result, Tx, agents, inbox, runtimes};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Cause {
    Assigned,
    /// The issue was moved to a status in which work is expected.
    Reopened,
    Rerun,
    Comment {
        id: CommentId,
        excerpt: String,
    },
}

#[derive(Debug, Clone, Queryable, Insertable)]
#[diesel(table_name = triggers, treat_none_as_default_value = false)]
pub(super) struct TriggerRow {
    id: TriggerId,
    workspace_id: WorkspaceId,
    issue_id: IssueId,
    agent_id: AgentId,
    pub cause: Json<Cause>,
    requested_by: UserId,
    chain_depth: i32,
    run_id: Option<RunId>,
    delivered: bool,
    seq: i64,
}

/// Stores a trigger and sees that a run will carry it: a new one, the one that is still queued, or
/// the one that will follow the run in progress. Returns the active run and the issue as they now are.
pub(super) fn fire(
    tx: &mut Tx,
    actor: &Actor,
    issue: IssueRow,
    agent: &AgentRow,
    cause: Cause,
) -> Result<(RunId, IssueRow)> {
    require_all_askers_may_run(tx.db, actor, agent)?;
    let trigger = TriggerRow {
        id: TriggerId::random(),
        workspace_id: actor.workspace(),
        issue_id: issue.id,
        agent_id: agent.id,
        cause: Json::new(cause),
        requested_by: actor.person().ok_or_else(|| Error::internal("a trigger needs a person"))?,
        chain_depth: actor.run().map_or(0, |run| run.chain_depth + 1),
        run_id: None,
        delivered: false,
        seq: tx.counters(actor.workspace())?.last_event,
    };
    diesel::insert_into(triggers::table).values(&trigger).execute(tx.db)?;
    let run = match active_for(tx.db, issue.id, agent.id)? {
        None => enqueue(tx, actor, &issue, agent, &trigger)?,
        Some(run) if run.status == RunStatus::Queued => merge(tx, actor, run, agent, &trigger)?,
        Some(run) => run.id,
    };
    let mut attended = issue.clone();
    attended.notice = None;
    Ok((run, issues::save(tx, actor, &issue, attended)?))
}

/// Queues a run for what arrived while the last one was in progress, if it is still wanted.
pub(super) fn follow_up(tx: &mut Tx, actor: &Actor, issue: &IssueRow, agent: AgentId) -> Result<bool> {
    let Some(trigger) = owed(tx.db, issue.id, agent)?.into_iter().rfind(|trigger| trigger.run_id.is_none())
    else {
        return Ok(false);
    };
    let agent = agents::load(tx.db, actor, agent)?;
    let wanted = issue.assigned_agent() == Some(agent.id)
        && agent.may_be_run_by(trigger.requested_by)
        && !runtimes::load(tx.db, actor, agent.runtime_id)?.is_gone();
    if wanted {
        enqueue(tx, actor, issue, &agent, &trigger)?;
    }
    Ok(wanted)
}

/// Oldest first.
pub(super) fn owed(db: &mut Db, issue: IssueId, agent: AgentId) -> Result<Vec<TriggerRow>> {
    Ok(triggers::table.filter(owed_to(issue, agent)).order(triggers::seq).load(db)?)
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

pub(super) fn withdraw(tx: &mut Tx, issue: IssueId, comments: &HashSet<CommentId>) -> Result<()> {
    for trigger in triggers::table.filter(triggers::issue_id.eq(issue)).load::<TriggerRow>(tx.db)? {
        if matches!(&*trigger.cause, Cause::Comment { id, .. } if comments.contains(id)) {
            diesel::delete(triggers::table.find(trigger.id)).execute(tx.db)?;
        }
    }
    Ok(())
}

/// A run acts for one person, but may carry what others asked too. None of them may reach through
/// it an agent that they could not run themselves.
fn require_all_askers_may_run(db: &mut Db, actor: &Actor, agent: &AgentRow) -> Result<()> {
    let Some(ActingRun { id, agent: acting, issue: Some(issue), .. }) = actor.run() else { return Ok(()) };
    let carried = owed(db, issue, acting)?.into_iter().filter(|trigger| trigger.run_id == Some(id));
    if carried.map(|trigger| trigger.requested_by).all(|person| agent.may_be_run_by(person)) {
        return Ok(());
    }
    Err(Error::forbidden(format_args!("this run also answers someone who may not run {}", agent.name))
        .hint("Ask for it with `muster ask`."))
}

#[diesel::dsl::auto_type]
fn owed_to(issue: IssueId, agent: AgentId) -> _ {
    triggers::issue_id.eq(issue).and(triggers::agent_id.eq(agent)).and(triggers::delivered.eq(false))
}

fn merge(
    tx: &mut Tx,
    actor: &Actor,
    mut run: RunRow,
    agent: &AgentRow,
    trigger: &TriggerRow,
) -> Result<RunId> {
    run.chain_depth = run.chain_depth.min(trigger.chain_depth);
    run.moves_issue = true;
    if !agent.may_be_run_by(run.requested_by) {
        run.requested_by = trigger.requested_by;
    }
    run.save(tx, actor, Action::Updated)?;
    give_to(tx, trigger.issue_id, &run)?;
    run.nudge_machine(tx);
    Ok(run.id)
}

fn enqueue(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    agent: &AgentRow,
    trigger: &TriggerRow,
) -> Result<RunId> {
    let (kind, trigger_comment_id, summary) = match &*trigger.cause {
        Cause::Assigned => (RunKind::Direct, None, "Assigned"),
        Cause::Reopened => (RunKind::Direct, None, "Status changed"),
        Cause::Rerun => (RunKind::Direct, None, "Run again"),
        Cause::Comment { id, excerpt } => (RunKind::Comment, Some(*id), excerpt.as_str()),
    };
    let run = RunRow {
        issue_id: Some(issue.id),
        kind,
        priority: issue.priority,
        chain_depth: trigger.chain_depth,
        trigger_comment_id,
        trigger_summary: summary.to_owned(),
        ..RunRow::queued(tx, actor, agent, trigger.requested_by)?
    }
    .insert(tx, actor)?;
    inbox::run_requested(tx, actor, issue, trigger.requested_by)?;
    give_to(tx, issue.id, &run)?;
    Ok(run.id)
}
