//! What autopilots do unasked. Every replica may tend a workspace; whichever is second finds nothing to do.

use diesel::prelude::*;
use muster_api::{FiringSource, RunId, Timestamp, WorkspaceId};

use super::firing::{self, Occasion};
use super::triggers::TriggerRow;
use super::{events, load, outcome};
use crate::store::schema::{autopilot_triggers as triggers, firings};
use crate::{Actor, Db, Result, Tx};

/// Those in which [`tend`] has something to do at `now`.
pub fn workspaces_to_tend(db: &mut Db, now: Timestamp) -> Result<Vec<WorkspaceId>> {
    let due = triggers::table.filter(triggers::next_run_at.le(now)).select(triggers::workspace_id);
    let mut workspaces =
        [due.load(db)?, events::workspaces_behind(db)?, outcome::workspaces_to_close(db)?].concat();
    workspaces.sort_unstable();
    workspaces.dedup();
    Ok(workspaces)
}

/// Closes the firings that are over, then fires what is due at `now`. True if there are more events to read.
pub fn tend(tx: &mut Tx, workspace: WorkspaceId, now: Timestamp) -> Result<bool> {
    let actor = &Actor::system(tx.db, workspace)?;
    outcome::close_finished(tx, actor)?;
    let due = triggers::table.filter(triggers::workspace_id.eq(workspace).and(triggers::next_run_at.le(now)));
    // One at a time, as a firing that fails can pause the other triggers of its autopilot.
    while let Some(trigger) = due.order(triggers::next_run_at).first(tx.db).optional()? {
        fire_schedule(tx, actor, &trigger, now)?;
    }
    events::follow(tx, actor)
}

/// Fires once, however many occurrences were missed, and waits for the first one after `now`.
fn fire_schedule(tx: &mut Tx, actor: &Actor, trigger: &TriggerRow, now: Timestamp) -> Result<()> {
    let schedule = trigger.rule.schedule();
    let next = schedule.as_ref().and_then(|schedule| schedule.after(now));
    diesel::update(triggers::table.find(trigger.id)).set(triggers::next_run_at.eq(next)).execute(tx.db)?;
    let occurrence = trigger.next_run_at.unwrap_or(now).to_string();
    if firing::of_occurrence(tx.db, trigger.id, &occurrence)?.is_some() {
        return Ok(());
    }
    let autopilot = load(tx.db, actor, trigger.autopilot_id)?;
    let unfinished = firings::autopilot_id.eq(autopilot.id).and(firings::completed_at.is_null());
    let last: Option<Option<RunId>> =
        firings::table.filter(unfinished).select(firings::run_id).first(tx.db).optional()?;
    if let Some(run) = last.flatten() {
        outcome::held(tx, actor, &autopilot, run)?;
    }
    let occasion = Occasion {
        occurrence: Some(occurrence),
        date: schedule.map(|schedule| schedule.date_of(now)),
        skip: last.map(|_| "The last firing had not finished.".to_owned()),
        ..Occasion::new(FiringSource::Schedule, Some(trigger.id))
    };
    firing::fire(tx, actor, &autopilot, occasion).map(drop)
}
