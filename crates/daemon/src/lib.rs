//! Claiming, checkouts, supervising and the outbox.

mod enrolment;
mod files;
mod settings;

use anyhow::{Result, bail};
use muster_api::WorkspaceId;
use muster_api::daemon::Offer;
use tokio_util::sync::CancellationToken;

pub use crate::enrolment::{Enrolled, daemon_id, enrol, enrol_self, enrolments, repoint, set_daemon_id};
pub use crate::settings::{Limits, Settings};

#[derive(Clone)]
pub struct Daemon;

impl Daemon {
    pub fn new(_settings: Settings) -> Result<Self> {
        Ok(Self)
    }

    pub async fn run(self, shutdown: CancellationToken) -> Result<()> {
        shutdown.cancelled().await;
        Ok(())
    }

    pub async fn registered(&self, _workspace: WorkspaceId) -> Result<Offer> {
        bail!("this build's daemon does not link to a server")
    }
}

pub fn run_as_helper() -> Option<std::process::ExitCode> {
    None
}

pub fn install_hints() -> impl Iterator<Item = (&'static str, &'static str)> {
    std::iter::empty()
}
