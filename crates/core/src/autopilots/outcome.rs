//! How a firing ends, and who hears of it. A firing is over once none of its runs is active, which is
//! read from the runs, so no way of ending one can leave it open.

use diesel::dsl::{exists, not};
use diesel::prelude::*;
use muster_api::{
    AutopilotStatus, FiringStatus, InboxKind, Run, RunId, RunStatus, Timestamp, WaitReason, WorkspaceId,
};

use super::firing::FiringRow;
use super::{AutopilotRow, history, load, triggers};
use crate::inbox::{self, Alert};
use crate::store::schema::{firings, runs};
use crate::{Actor, Db, Result, Tx, input, workspaces};

/// This many in a row pause the autopilot.
const FAILURES: i32 = 3;
const OUTPUT_CHARS: usize = 10_000;

pub(super) enum Outcome {
    Completed(String),
    Failed(String),
    Skipped(String),
}

impl From<Run> for Outcome {
    fn from(run: Run) -> Self {
        match run.status {
            RunStatus::Completed => {
                Self::Completed(run.result.map(|result| result.output).unwrap_or_default())
            }
            RunStatus::Failed => Self::Failed(run.error.unwrap_or_default()),
            _ => Self::Skipped("Its run was stopped.".to_owned()),
        }
    }
}

/// The workspaces in which [`close_finished`] has something to do.
pub(super) fn workspaces_to_close(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    Ok(finished().select(firings::workspace_id).load(db)?)
}

pub(super) fn close_finished(tx: &mut Tx, actor: &Actor) -> Result<()> {
    let over = finished().filter(firings::workspace_id.eq(actor.workspace())).order(firings::seq);
    for mut firing in over.load::<FiringRow>(tx.db)? {
        let last = history::runs_of(tx.db, &firing)?.pop();
        let last = last.map(|run| crate::runs::get(tx.db, actor, run)).transpose()?;
        let ended = last.as_ref().and_then(|run| run.completed_at).unwrap_or(tx.now);
        let outcome =
            last.map_or_else(|| Outcome::Skipped("Its issue was deleted.".to_owned()), Outcome::from);
        record(tx, actor, &mut firing, outcome, ended)?;
    }
    Ok(())
}

pub(super) fn record(
    tx: &mut Tx,
    actor: &Actor,
    firing: &mut FiringRow,
    outcome: Outcome,
    at: Timestamp,
) -> Result<()> {
    let mut autopilot = load(tx.db, actor, firing.autopilot_id)?;
    match outcome {
        Outcome::Completed(output) => {
            (firing.status, firing.output) =
                (FiringStatus::Completed, Some(input::clip(&output, OUTPUT_CHARS)));
            autopilot.failures = 0;
        }
        Outcome::Failed(reason) => {
            (firing.status, firing.reason) = (FiringStatus::Failed, Some(reason));
            autopilot.failures += 1;
        }
        Outcome::Skipped(reason) => (firing.status, firing.reason) = (FiringStatus::Skipped, Some(reason)),
    }
    firing.completed_at = Some(at);
    firing.save(tx)?;

    let said = firing.output.as_deref().or(firing.reason.as_deref()).unwrap_or_default();
    if firing.status == FiringStatus::Failed && autopilot.failures >= FAILURES && autopilot.is_active() {
        let reason = format!("Paused after {FAILURES} failures in a row. The last: {said}");
        tell(tx, actor, &autopilot, Topic::Paused, &reason, true)?;
        (autopilot.status, autopilot.pause_reason) = (AutopilotStatus::Paused, Some(reason));
        triggers::follow(tx, &autopilot)?;
    } else if firing.issue_id.is_none() && firing.status != FiringStatus::Skipped {
        // What happens on an issue is told by the issue.
        let text = if said.is_empty() { "It finished without a message." } else { said };
        tell(tx, actor, &autopilot, Topic::Result, text, firing.status == FiringStatus::Failed)?;
    }
    if let Some(run) = firing.run_id {
        inbox::alert_over(tx, actor, &Topic::Waiting(run).of(&autopilot))?;
    }
    autopilot.save(tx, actor)
}

/// Its run has not started, and will not by itself or has not for a whole period of its schedule.
pub(super) fn held(tx: &mut Tx, actor: &Actor, autopilot: &AutopilotRow, run: RunId) -> Result<()> {
    let Some(wait) = crate::runs::get(tx.db, actor, run)?.wait else { return Ok(()) };
    let remedy = if wait.reason == WaitReason::ChainLimit {
        format!(" with `muster autopilot continue {}`", autopilot.id.short())
    } else {
        String::new()
    };
    let text = format!("Its run has not started. {}{remedy}.", wait.text);
    tell(tx, actor, autopilot, Topic::Waiting(run), &text, true)
}

/// Someone has paused, resumed or archived it.
pub(super) fn attended(tx: &mut Tx, actor: &Actor, autopilot: &AutopilotRow) -> Result<()> {
    [Topic::Paused, Topic::Result]
        .iter()
        .try_for_each(|topic| inbox::alert_over(tx, actor, &topic.of(autopilot)))
}

/// A newer entry on a topic replaces the older, so that a frequent autopilot cannot fill an inbox.
#[derive(Debug, Clone, Copy)]
enum Topic {
    Result,
    Waiting(RunId),
    Paused,
}

impl Topic {
    fn of(self, autopilot: &AutopilotRow) -> String {
        match self {
            Self::Result => format!("autopilot/{}/result", autopilot.id),
            Self::Paused => format!("autopilot/{}/paused", autopilot.id),
            Self::Waiting(run) => format!("autopilot/{}/{run}", autopilot.id),
        }
    }
}

fn tell(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: &AutopilotRow,
    topic: Topic,
    text: &str,
    needs_action: bool,
) -> Result<()> {
    let mut people: Vec<_> = autopilot.audience().collect();
    if needs_action && !people.contains(&autopilot.acts_as) {
        people.push(autopilot.acts_as);
    }
    for person in people {
        if workspaces::is_member(tx.db, actor, person)? {
            let alert = Alert {
                kind: InboxKind::Autopilot,
                topic: topic.of(autopilot),
                title: autopilot.title.clone(),
                text: text.to_owned(),
                link: format!("autopilots/{}", autopilot.id),
                needs_action,
            };
            inbox::alert(tx, actor, person, alert)?;
        }
    }
    Ok(())
}

/// The firings that are open and have no active run.
fn finished() -> firings::BoxedQuery<'static, crate::store::Backend> {
    let active = || runs::table.filter(runs::completed_at.is_null());
    let theirs = firings::agent_id.is_null().or(firings::agent_id.eq(runs::agent_id.nullable()));
    firings::table
        .filter(firings::completed_at.is_null())
        .filter(not(exists(active().filter(runs::id.nullable().eq(firings::run_id)))))
        .filter(not(exists(active().filter(runs::issue_id.eq(firings::issue_id)).filter(theirs))))
        .into_boxed()
}
