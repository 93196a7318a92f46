//! The sweep behind "no silent stall". Commands keep that invariant as they go; this proves it from the
//! rows, and tells a person of any issue that slipped through and of any wait that lasts.

use std::collections::HashSet;
use std::time::Duration;

use diesel::dsl::{exists, not, sql};
use diesel::prelude::*;
use diesel::sql_types::Bool;
use muster_api::{InboxKind, IssueId, Timestamp, Wait, WaitReason, WorkspaceId};

use super::candidates::is_queued;
use super::{RunRow, queries, stranded, wake};
use crate::inbox::{self, Alert};
use crate::store::Backend;
use crate::store::schema::{issues as table, runs, workspaces};
use crate::{Actor, Db, Result, Tx, issues};

const PATIENCE: Duration = Duration::from_mins(10);
/// A long queue is no fault.
const PATIENCE_WITH_A_QUEUE: Duration = Duration::from_hours(2);

/// The workspaces in which [`sweep`] may have something to do.
pub fn workspaces_to_sweep(db: &mut Db, now: Timestamp) -> Result<Vec<WorkspaceId>> {
    // With DISTINCT, SQLite would walk every run there has been, to have them in order.
    let waiting: Vec<WorkspaceId> = waiting_since(now).select(runs::workspace_id).load(db)?;
    let mut found = HashSet::<_>::from_iter(waiting);
    found.extend(unattended().select(table::workspace_id).distinct().load::<WorkspaceId>(db)?);
    // Deleted issues are kept under an id that is no workspace's.
    Ok(workspaces::table.filter(workspaces::id.eq_any(found)).select(workspaces::id).load(db)?)
}

/// Gives how many issues looked active while nothing would have happened, which should be none.
pub fn sweep(tx: &mut Tx, workspace: WorkspaceId, now: Timestamp) -> Result<usize> {
    let actor = &Actor::system(tx.db, workspace)?;
    tell_of_long_waits(tx, actor, now)?;
    let mut stalled = 0;
    for id in
        unattended().filter(table::workspace_id.eq(workspace)).select(table::id).load::<IssueId>(tx.db)?
    {
        let issue = issues::load(tx.db, actor, id)?;
        let Some(agent) = wake::responsible(tx.db, actor, &issue)? else { continue };
        let text = format!(
            "{} is not at work on this, and nothing will start it. `muster issue rerun {}` does.",
            agent.name,
            actor.issue_key(issue.number)
        );
        stranded::flag(tx, actor, agent.id, issue, text)?;
        stalled += 1;
    }
    Ok(stalled)
}

/// The issues of agents and squads that look active, with no run and no notice. A named wait is
/// one or the other: a queued run that the gate holds, a delegate's run, or a notice.
fn unattended<'a>() -> table::BoxedQuery<'a, Backend> {
    let has_run =
        runs::table.filter(runs::issue_id.eq(table::id.nullable()).and(runs::completed_at.is_null()));
    // Spelled out as in the index `issues_with_agents`, which does not serve for bound values.
    let looks_active = "assignee_type <> 'member' AND notice IS NULL AND category IN ('todo', 'in_progress')";
    table::table.filter(sql::<Bool>(looks_active)).filter(not(exists(has_run))).into_boxed()
}

fn waiting_since<'a>(now: Timestamp) -> runs::BoxedQuery<'a, Backend> {
    runs::table.filter(is_queued()).filter(runs::created_at.lt(now - PATIENCE)).into_boxed()
}

/// `None` for a wait that people have chosen, or have been told of as it began.
fn patience(reason: WaitReason) -> Option<Duration> {
    match reason {
        WaitReason::Blocked | WaitReason::ChainLimit | WaitReason::OverBudget => None,
        WaitReason::LocalDirectory | WaitReason::AgentBusy | WaitReason::MachineBusy => {
            Some(PATIENCE_WITH_A_QUEUE)
        }
        _ => Some(PATIENCE),
    }
}

/// Once for each run and reason.
fn tell_of_long_waits(tx: &mut Tx, actor: &Actor, now: Timestamp) -> Result<()> {
    let rows: Vec<RunRow> =
        waiting_since(now).filter(runs::workspace_id.eq(actor.workspace())).load(tx.db)?;
    let mut waits = Vec::new();
    // A statement takes only so many ids.
    for rows in rows.chunks(1_000) {
        waits.extend(queries::views(tx.db, actor, rows.to_vec())?.into_iter().map(|run| run.wait));
    }
    for (mut run, wait) in rows.into_iter().zip(waits) {
        let waited = now.since(run.course.queued_at(run.created_at));
        let is_news = |wait: &Wait| {
            patience(wait.reason).is_some_and(|patience| waited >= patience)
                && !run.course.told.contains(&wait.reason)
        };
        let Some(wait) = wait.filter(is_news) else { continue };
        run.change_course(|course| course.told.push(wait.reason));
        diesel::update(runs::table.find(run.id)).set(runs::course.eq(&run.course)).execute(tx.db)?;
        tell(tx, &actor.keeping_books_for(run.agent_id), &run, wait)?;
    }
    Ok(())
}

fn tell(tx: &mut Tx, agent: &Actor, run: &RunRow, wait: Wait) -> Result<()> {
    if let Some(issue) = run.issue_id {
        let issue = issues::load(tx.db, agent, issue)?;
        return inbox::tell(tx, agent, &issue, InboxKind::Waiting, Some(run.id));
    }
    let (what, link) = match run.chat() {
        Some(chat) => ("Your chat", format!("chats/{chat}")),
        None => ("An autopilot's run", "autopilots".to_owned()),
    };
    let alert = Alert {
        kind: InboxKind::Waiting,
        topic: format!("wait/{}", run.id),
        title: format!("{what} is still waiting"),
        text: wait.text,
        link,
        needs_action: false,
    };
    inbox::alert(tx, agent, run.requested_by, alert)
}
