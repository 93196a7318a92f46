//! Has a machine try merges and send patches, beside its link and for as long as that lasts.

use std::time::Duration;

use muster_api::MachineId;
use muster_api::daemon::Reply;
use muster_core::proof::chores::{self, Chore};
use muster_core::proof::patches::MAX_BYTES;
use muster_core::{Actor, Result};

use crate::app::App;
use crate::hub::Topic;
use crate::relay;

/// A reader waits no longer for a machine.
const GLANCE_PATIENCE: Duration = Duration::from_secs(10);

/// Has results go stale if a person has added to one of the issue's branches in a local repository.
pub async fn glance(app: &App, actor: &Actor, issue: String) -> Result<()> {
    for glance in app.query(actor.clone(), move |db, actor| chores::glances(db, actor, &issue)).await? {
        let (machine, request) = glance.request();
        let answer = tokio::time::timeout(GLANCE_PATIENCE, relay::ask(app, machine, request)).await;
        if let Ok(Ok(Ok(Reply::Tip(Some(tip))))) = answer
            && glance.is_news(&tip)
        {
            app.write(actor.lock(), move |tx| glance.done(tx, &tip)).await?;
        }
    }
    Ok(())
}

/// Never returns. What is cut short stays due for the next link.
pub async fn attend(app: App, machine: MachineId) {
    let mut work = app.hub.subscribe(Topic::Work(machine));
    loop {
        match work_off(&app, machine).await {
            Ok(true) => continue,
            Ok(false) => {}
            Err(error) => tracing::warn!(%error, %machine, "a branch's overlaps or patch are behind"),
        }
        if work.changed().await.is_err() {
            return std::future::pending().await;
        }
    }
}

/// True if there was anything to do.
async fn work_off(app: &App, machine: MachineId) -> Result<bool> {
    let due = app.read(move |db| chores::due(db, machine)).await?;
    let was_busy = !due.is_empty();
    for chore in due {
        let lock = chore.lock();
        match chore {
            Chore::TryMerge(trial) => {
                let conflicts = match relay::ask(app, machine, trial.request()).await? {
                    Ok(Reply::Conflicts(files)) => Some(files),
                    _ => None,
                };
                app.write(lock, move |tx| trial.done(tx, conflicts)).await?;
            }
            Chore::SendPatch(sending) => {
                let read = relay::read_start(app, machine, &sending.source(), MAX_BYTES).await;
                let patch = read.ok().filter(|(_, is_cut)| !is_cut).map(|(patch, _)| patch);
                app.write(lock, move |tx| sending.done(tx, patch)).await?;
            }
        }
    }
    Ok(was_busy)
}
