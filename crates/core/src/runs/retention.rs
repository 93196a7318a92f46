//! Deleting the transcripts that have outlived the workspace's setting. The runs and their usage stay.

use diesel::prelude::*;
use muster_api::{MessageType, RunId, Step, Timestamp, WorkspaceId, WorkspaceSettings};

use crate::store::Json;
use crate::store::schema::{ledger, messages, workspaces};
use crate::tokens::DAY;
use crate::{Db, Result, Tx};

/// A transcript can be 32 MiB, and other commands wait meanwhile.
const CHUNK: i64 = 10;

/// Runs whose transcripts are due to go.
pub struct Expired {
    pub workspace: WorkspaceId,
    days: u16,
    runs: Vec<RunId>,
}

/// Some of them, or `None` once there are none.
pub fn expired(db: &mut Db, now: Timestamp) -> Result<Option<Expired>> {
    let all: Vec<(WorkspaceId, Json<WorkspaceSettings>)> =
        workspaces::table.select((workspaces::id, workspaces::settings)).load(db)?;
    for (workspace, settings) in all {
        let Some(days) = settings.transcript_retention_days else { continue };
        let runs: Vec<RunId> = ledger::table
            .filter(
                ledger::workspace_id.eq(workspace).and(ledger::transcript_since.lt(now - DAY * days.into())),
            )
            .select(ledger::run_id)
            .limit(CHUNK)
            .load(db)?;
        if !runs.is_empty() {
            return Ok(Some(Expired { workspace, days, runs }));
        }
    }
    Ok(None)
}

/// Each becomes one notice, so that no one takes it for a run that did nothing.
pub fn delete(tx: &mut Tx, Expired { days, runs, .. }: Expired) -> Result<()> {
    let unit = if days == 1 { "day" } else { "days" };
    let notice = format!("This transcript was deleted: the workspace keeps transcripts for {days} {unit}.");
    let notice = Json::new(Step::saying(MessageType::Notice, notice));
    for run in runs {
        let own = messages::table.filter(messages::run_id.eq(run));
        diesel::delete(own.filter(messages::seq.gt(1))).execute(tx.db)?;
        // It passes for the last step there can be, so a daemon that sends any again adds nothing.
        let last = (messages::attempt.eq(i32::MAX), messages::headline.eq(None::<String>));
        diesel::update(own).set((messages::step.eq(&notice), last)).execute(tx.db)?;
        diesel::update(ledger::table.find(run))
            .set(ledger::transcript_since.eq(None::<Timestamp>))
            .execute(tx.db)?;
    }
    Ok(())
}
