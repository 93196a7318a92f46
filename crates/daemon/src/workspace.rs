//! What this computer keeps for one workspace. Nothing here is shared with another.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::Result;
use muster_api::daemon::{Lease, Order};
use muster_api::{RunId, WorkspaceId};
use muster_client::Client;
use tokio_util::sync::CancellationToken;

use crate::daemon::Machine;
use crate::files::{digest, state_dir};
use crate::git::Mirror;
use crate::outbox::Outbox;
use crate::run;

pub struct Workspace {
    pub machine: Arc<Machine>,
    pub id: WorkspaceId,
    pub outbox: Outbox,
    pub root: PathBuf,
    pub mailboxes: run::Mailboxes,
    running: Mutex<HashMap<Lease, CancellationToken>>,
    mirrors: Mutex<HashMap<String, Arc<Mirror>>>,
}

impl Workspace {
    pub fn open(machine: Arc<Machine>, id: WorkspaceId) -> Result<Self> {
        Ok(Self {
            outbox: Outbox::open(state_dir(&machine.settings.home).join("outbox").join(id.to_string()))?,
            root: machine.settings.workspaces_root.join(id.to_string()),
            mailboxes: run::Mailboxes::default(),
            running: Mutex::default(),
            mirrors: Mutex::default(),
            machine,
            id,
        })
    }

    /// The run will find the API where `client` does.
    pub fn start(self: &Arc<Self>, order: Order, client: Client) {
        let lease = order.lease;
        if self.machine.stopping.is_cancelled() || !self.outbox.hold(lease) {
            return;
        }
        let stop = self.machine.stopping.child_token();
        let mut running = self.running();
        running.iter().filter(|(older, _)| older.run_id == lease.run_id).for_each(|(_, stop)| stop.cancel());
        running.insert(lease, stop.clone());
        self.machine.status.send_modify(|status| status.active_runs += 1);

        // At once, as a comment can follow the order directly.
        self.mailboxes.open(lease);
        let workspace = self.clone();
        self.machine.runs.spawn(async move {
            run::carry_out(&workspace, &order, &client, &stop).await;
            workspace.running().remove(&lease);
            workspace.mailboxes.close(lease);
            workspace.machine.status.send_modify(|status| status.active_runs -= 1);
            workspace.machine.stopping.run_until_cancelled(workspace.pack_mirrors(&order)).await;
        });
    }

    async fn pack_mirrors(&self, order: &Order) {
        for checkout in order.checkout.iter().chain(&order.other_repositories) {
            let Ok(mirror) = self.mirror(&checkout.url) else { continue };
            if let Err(error) = mirror.pack_if_due().await {
                tracing::warn!("cannot pack {}: {error:#}", mirror.path.display());
            }
        }
    }

    pub fn cancel(&self, lease: Lease) {
        if let Some(stop) = self.running().get(&lease) {
            stop.cancel();
        }
    }

    pub fn cancel_all(&self) {
        self.running().values().for_each(CancellationToken::cancel);
    }

    pub fn mirror(&self, url: &str) -> Result<Arc<Mirror>> {
        let mirror = Mirror::new(url, self.root.join("mirrors").join(format!("{}.git", digest(url))))?;
        let mut mirrors = self.mirrors.lock().expect("no panic under this lock");
        Ok(mirrors.entry(url.to_owned()).or_insert(Arc::new(mirror)).clone())
    }

    /// Runs can change what they find in a package cache, so each repository has its own.
    pub fn cache_dir(&self, url: Option<&str>) -> PathBuf {
        self.root.join("caches").join(digest(url.unwrap_or_default()))
    }

    /// Holds copies of the files that a run with no repository wrote.
    pub fn outputs_dir(&self, run: RunId) -> PathBuf {
        self.root.join("outputs").join(run.to_string())
    }

    fn running(&self) -> MutexGuard<'_, HashMap<Lease, CancellationToken>> {
        self.running.lock().expect("no panic under this lock")
    }
}
