//! Has a machine try merges and send patches, beside its link and for as long as that lasts.

use muster_api::MachineId;
use muster_api::daemon::Reply;
use muster_core::Result;
use muster_core::proof::chores::{self, Chore};
use muster_core::proof::patches::MAX_BYTES;

use crate::app::App;
use crate::hub::Topic;
use crate::relay;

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
