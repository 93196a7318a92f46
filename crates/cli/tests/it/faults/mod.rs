//! What the real server and daemon do when things break.

mod accounts;
#[cfg(target_os = "linux")]
mod chaos;
mod clis;
#[cfg(target_os = "linux")]
mod full_disk;
mod machines;

use muster_api::{Run, WaitReason};
use muster_testkit::Team;

async fn waiting_for(team: &Team, key: &str, reason: WaitReason) -> Run {
    team.run_where(key, 1, |run| run.wait.as_ref().is_some_and(|wait| wait.reason == reason)).await
}
