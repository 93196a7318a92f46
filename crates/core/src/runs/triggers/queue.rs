//! Giving a trigger to a queued run, or to a new one.

use muster_api::{Action, Purpose, RunKind};

use super::{TriggerRow, give_to};
use crate::agents::AgentRow;
use crate::issues::IssueRow;
use crate::runs::{Reason, RunRow, chain};
use crate::store::Json;
use crate::{Actor, Result, Tx, inbox};

/// A run that serves several purposes has the one that weighs most.
fn weight(purpose: Purpose) -> u8 {
    match purpose {
        Purpose::Own => 3,
        Purpose::Lead => 2,
        Purpose::Review => 1,
        _ => 0,
    }
}

pub(super) fn merge(
    tx: &mut Tx,
    actor: &Actor,
    mut run: RunRow,
    agent: &AgentRow,
    trigger: &TriggerRow,
) -> Result<RunRow> {
    let mut reason = run.reason.into_inner();
    if trigger.caused_by.is_none() {
        // A person has acted.
        (reason.caused_by, run.chain_id, run.chain_depth) = (None, run.id, 0);
    }
    if weight(trigger.purpose) >= weight(run.purpose) {
        (run.purpose, run.moves_issue) = (trigger.purpose, true);
        reason.squad = trigger.squad_id.or(reason.squad);
    } else {
        reason.squad = reason.squad.or(trigger.squad_id);
    }
    reason.awaited = run.purpose != Purpose::Lead && (reason.awaited || trigger.is_delegated());
    run.reason = Json::new(reason);
    if !agent.may_be_run_by(run.requested_by) {
        run.requested_by = trigger.requested_by;
    }
    run.save(tx, actor, Action::Updated)?;
    give_to(tx, trigger.issue_id, &run)?;
    run.nudge_machine(tx);
    Ok(run)
}

pub(super) fn enqueue(
    tx: &mut Tx,
    actor: &Actor,
    issue: &IssueRow,
    agent: &AgentRow,
    trigger: &TriggerRow,
) -> Result<RunRow> {
    let blank = RunRow::queued(tx, actor, agent, trigger.requested_by)?;
    let (chain_id, chain_depth) = chain::next_link(tx.db, trigger.caused_by)?.unwrap_or((blank.id, 0));
    let reason = Reason {
        summary: trigger.cause.summary().to_owned(),
        comment: trigger.cause.comment(),
        caused_by: trigger.caused_by,
        squad: trigger.squad_id,
        awaited: trigger.is_delegated(),
    };
    let run = RunRow {
        issue_id: Some(issue.id),
        kind: if reason.comment.is_some() { RunKind::Comment } else { RunKind::Direct },
        purpose: trigger.purpose,
        priority: issue.priority,
        chain_id,
        chain_depth,
        reason: Json::new(reason),
        ..blank
    }
    .insert(tx, actor)?;
    inbox::run_requested(tx, actor, issue, trigger.requested_by)?;
    give_to(tx, issue.id, &run)?;
    Ok(run)
}
