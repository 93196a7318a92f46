//! The sweeper's share of keeping spending and storage within their limits.

use muster_api::Timestamp;
use muster_core::runs::retention;
use muster_core::{Lock, Result, budgets};

use crate::app::App;

/// So that a long backlog of transcripts keeps no other chore waiting.
const CHUNKS_PER_SWEEP: usize = 50;

pub async fn meter_runs(app: &App) -> Result<()> {
    for workspace in app.read(budgets::workspaces_to_sweep).await? {
        app.write(Lock::Workspace(workspace), move |tx| budgets::sweep(tx, workspace)).await?;
    }
    Ok(())
}

pub async fn delete_old_transcripts(app: &App) -> Result<()> {
    for _ in 0..CHUNKS_PER_SWEEP {
        let Some(expired) = app.read(|db| retention::expired(db, Timestamp::now())).await? else { break };
        app.write(Lock::Workspace(expired.workspace), move |tx| retention::delete(tx, expired)).await?;
    }
    Ok(())
}
