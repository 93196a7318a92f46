//! Tends autopilots: as each minute begins, and soon after anything happens in a workspace.

use std::time::Duration;

use muster_api::Timestamp;
use muster_api::daemon::HEARTBEAT;
use muster_core::{Lock, Result, autopilots};
use tokio::time::{sleep, timeout};

use crate::app::App;
use crate::hub::Topic;

/// Lets a busy workspace's events gather, so that one round reads many.
const PAUSE: Duration = Duration::from_millis(200);

pub async fn run(app: App) {
    let mut news = app.hub.subscribe(Topic::AnyEvents);
    let rounds = async {
        loop {
            let now = Timestamp::now();
            if let Err(error) = tend(&app, now).await {
                tracing::warn!(%error, "autopilots could not be tended");
            }
            sleep(PAUSE).await;
            _ = timeout(now.next_minute().since(Timestamp::now()).min(HEARTBEAT), news.changed()).await;
        }
    };
    app.stopping.run_until_cancelled(rounds).await;
}

/// One workspace's failure holds up no other.
async fn tend(app: &App, now: Timestamp) -> Result<()> {
    let mut outcome = Ok(());
    for workspace in app.read(move |db| autopilots::workspaces_to_tend(db, now)).await? {
        let step = || app.write(Lock::Workspace(workspace), move |tx| autopilots::tend(tx, workspace, now));
        let mut has_more = step().await;
        while matches!(has_more, Ok(true)) {
            has_more = step().await;
        }
        outcome = outcome.and(has_more.map(drop));
    }
    outcome
}
