//! Comments for an agent that is at work.
//!
//! Such a comment's trigger waits for a follow-up, like any that comes during a run. Meanwhile it is
//! offered to the run, which takes the trigger over only when its CLI confirms that the model has it.

use std::collections::HashSet;

use diesel::prelude::*;
use muster_api::daemon::{Lease, Steer};
use muster_api::{Action, CommentId, MachineId, Purpose, Receipt, ReceiptStatus, RunId, TriggerId};

use super::effects::Statement;
use super::triggers::{self, TriggerRow};
use super::{RunRow, claim, load, prompt};
use crate::comments::{self, CommentRow};
use crate::store::Json;
use crate::store::schema::{self, runs};
use crate::{Actor, Db, Result, Tx, attachments, issues};

/// The loop breaker counts runs, and would not see two agents that keep each other going within theirs.
const MAX_FROM_AGENTS: usize = 5;

/// What the machine's runs should be told, less what its link has `sent` already.
pub(crate) fn due(
    tx: &mut Tx,
    actor: &Actor,
    machine: MachineId,
    sent: &HashSet<(Lease, CommentId)>,
) -> Result<Vec<Steer>> {
    use schema::triggers::dsl::*;
    let waits = issue_id.nullable().eq(runs::issue_id).and(agent_id.eq(runs::agent_id));
    let waits = waits.and(delivered.eq(false)).and(shelved.eq(false)).and(run_id.is_null());
    let awaited: Vec<RunId> = runs::table
        .filter(super::leases::is_leased())
        .filter(runs::machine_id.eq(machine).and(diesel::dsl::exists(triggers.filter(waits))))
        .select(runs::id)
        .load(tx.db)?;
    let mut steers = Vec::new();
    for run in awaited {
        let run = load(tx.db, actor, run)?;
        steers.extend(offer(tx, actor, &run, sent)?);
    }
    Ok(steers)
}

fn offer(tx: &mut Tx, actor: &Actor, run: &RunRow, sent: &HashSet<(Lease, CommentId)>) -> Result<Vec<Steer>> {
    let lease = Lease { run_id: run.id, attempt: run.attempt };
    let mut from_agents = 0;
    let mut offered = Vec::new();
    for (trigger, comment) in came_during(tx.db, run)? {
        from_agents += usize::from(trigger.caused_by.is_some());
        if !trigger.is_waiting() || sent.contains(&(lease, comment.id)) {
            continue;
        }
        let may_join =
            suits(&trigger, run) && (trigger.caused_by.is_none() || from_agents <= MAX_FROM_AGENTS);
        match status_of(&comment, run) {
            None if !may_join => mark(tx, actor, &comment, run, ReceiptStatus::FollowUp)?,
            None | Some(ReceiptStatus::Sending) => {
                mark(tx, actor, &comment, run, ReceiptStatus::Sending)?;
                offered.push(comment);
            }
            Some(ReceiptStatus::Delivered | ReceiptStatus::FollowUp) => {}
        }
    }
    let Some(issue) = run.issue_id.filter(|_| !offered.is_empty()) else { return Ok(Vec::new()) };
    let issue = issues::load(tx.db, actor, issue)?;
    let files = attachments::of_issue(tx.db, issue.id)?;
    let ids: Vec<_> = offered.iter().map(|comment| comment.id).collect();
    let remarks = claim::as_remarks(tx.db, actor, &issue, run, &files, offered)?;
    let steer = |(comment_id, remark)| Steer { lease, comment_id, text: prompt::interjection(&remark) };
    Ok(ids.into_iter().zip(remarks).map(steer).collect())
}

/// A comment that calls for another kind of run gets one, as does one for an agent that has asked a
/// question or given up, and is ending its turn.
fn suits(trigger: &TriggerRow, run: &RunRow) -> bool {
    [run.purpose, Purpose::Consult].contains(&trigger.purpose)
        && trigger.squad_id.is_none_or(|squad| Some(squad) == run.reason.squad)
        && matches!(run.statement.as_deref(), None | Some(Statement::Planning))
}

/// Stores a daemon's answer. Once the run has ended, the follow-up has the trigger.
pub(super) fn answered(tx: &mut Tx, actor: &Actor, run: &RunRow, id: CommentId, heard: bool) -> Result<()> {
    if !run.status.is_leased() {
        return Ok(());
    }
    for (trigger, comment) in came_during(tx.db, run)?.into_iter().filter(|(_, comment)| comment.id == id) {
        if heard {
            hand_to(tx, trigger.id, run)?;
        }
        mark(
            tx,
            actor,
            &comment,
            run,
            if heard { ReceiptStatus::Delivered } else { ReceiptStatus::FollowUp },
        )?;
    }
    Ok(())
}

/// The attempt is over, and will hear nothing more.
pub(super) fn close(tx: &mut Tx, actor: &Actor, run: &RunRow) -> Result<()> {
    for (_, comment) in came_during(tx.db, run)? {
        if status_of(&comment, run) == Some(ReceiptStatus::Sending) {
            mark(tx, actor, &comment, run, ReceiptStatus::FollowUp)?;
        }
    }
    Ok(())
}

/// The comments that are owed to the run's agent and were not in its prompt, oldest first.
fn came_during(db: &mut Db, run: &RunRow) -> Result<Vec<(TriggerRow, CommentRow)>> {
    let Some((issue, claim)) = run.issue_id.zip(run.claim.as_ref()) else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    for trigger in triggers::owed(db, issue, run.agent_id)? {
        if let Some(id) = trigger.cause.comment().filter(|_| trigger.seq > claim.told_seq) {
            let comment: Option<CommentRow> = schema::comments::table.find(id).get_result(db).optional()?;
            found.extend(comment.map(|comment| (trigger, comment)));
        }
    }
    Ok(found)
}

fn hand_to(tx: &mut Tx, trigger: TriggerId, run: &RunRow) -> Result<()> {
    use schema::triggers::dsl::*;
    diesel::update(triggers.find(trigger)).set(run_id.eq(run.id)).execute(tx.db)?;
    Ok(())
}

fn status_of(comment: &CommentRow, run: &RunRow) -> Option<ReceiptStatus> {
    comment.receipts.iter().find(|receipt| receipt.task_id == run.id).map(|receipt| receipt.status)
}

fn mark(tx: &mut Tx, actor: &Actor, comment: &CommentRow, run: &RunRow, status: ReceiptStatus) -> Result<()> {
    let Some(issue) = run.issue_id.filter(|_| status_of(comment, run) != Some(status)) else { return Ok(()) };
    let mut receipts = comment.receipts.to_vec();
    receipts.retain(|receipt| receipt.agent_id != run.agent_id);
    receipts.push(Receipt { agent_id: run.agent_id, task_id: run.id, status, at: tx.now });
    diesel::update(schema::comments::table.find(comment.id))
        .set(schema::comments::receipts.eq(Json::new(receipts)))
        .execute(tx.db)?;
    comments::announce(tx, actor, comment.id, issue, Action::Updated)
}
