use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use muster_api::Secret;
use muster_core::sign_in::Site;
use muster_core::sign_in::passwords::{Attempt, Guess};
use muster_core::{Actor, Db, Error, Location, Lock, Result, Store, Tally, Tx, audit};
use tokio::sync::{Notify, Semaphore, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;

use crate::Config;
use crate::files::Files;
use crate::hub::Hub;
use crate::operations::metrics::Metrics;
use crate::operations::observer;

/// Each takes a core and 46 MiB.
const CONCURRENT_HASHES: usize = 2;
/// Each takes a thread and a connection to the database.
const CONCURRENT_EXPORTS: usize = 2;

/// What every handler shares.
#[derive(Clone)]
pub struct App(Arc<Shared>);

pub struct Shared {
    store: Store,
    pub location: Location,
    pub files: Files,
    pub metrics: Option<Metrics>,
    pub exporting: Arc<Semaphore>,
    /// It has been told to stop, and may yet be serving.
    pub is_leaving: AtomicBool,
    pub hub: Arc<Hub>,
    pub public_url: Url,
    pub config: Config,
    pub stopping: CancellationToken,
    /// Sockets and workers, which the server waits for when it stops.
    pub tasks: TaskTracker,
    /// Has mail go out now, and not at the next heartbeat.
    pub mail_queued: Notify,
    hashing: Arc<Semaphore>,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl App {
    pub fn new(
        store: Store,
        location: Location,
        hub: Arc<Hub>,
        public_url: Url,
        config: Config,
    ) -> Result<Self> {
        Ok(Self(Arc::new(Shared {
            store,
            location,
            files: Files::new(&config)?,
            metrics: config.operations.metrics_token.clone().map(Metrics::new),
            exporting: Arc::new(Semaphore::new(CONCURRENT_EXPORTS)),
            is_leaving: AtomicBool::new(false),
            hub,
            public_url,
            config,
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
            mail_queued: Notify::new(),
            hashing: Arc::new(Semaphore::new(CONCURRENT_HASHES)),
        })))
    }

    pub async fn query<T: Send + 'static>(
        &self,
        actor: Actor,
        query: impl FnOnce(&mut Db, &Actor) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.read(move |db| query(db, &actor)).await
    }

    pub async fn command<T: Send + 'static>(
        &self,
        actor: Actor,
        command: impl FnOnce(&mut Tx, &Actor) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.write(actor.lock(), move |tx| command(tx, &actor)).await
    }

    /// A command outside any workspace. It is in their audit logs by the time this returns.
    pub async fn account<T: Send + 'static>(
        &self,
        command: impl FnOnce(&mut Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let outcome = self.write(Lock::Accounts, command).await?;
        self.publish_audit().await;
        Ok(outcome)
    }

    /// A failure loses nothing: the next call, or the sweeper's, finds the same notes.
    pub async fn publish_audit(&self) {
        let publish = async {
            for workspace in self.read(audit::workspaces_with_notes).await? {
                self.write(Lock::Workspace(workspace), move |tx| audit::publish(tx, workspace)).await?;
            }
            Ok::<_, Error>(())
        };
        if let Err(error) = publish.await {
            tracing::warn!(%error, "the audit log is behind");
        }
    }

    pub async fn guess(&self, attempt: Attempt, password: Secret) -> Result<Guess> {
        // The thread holds the permit, as it goes on when the caller hangs up.
        let permit = self.hashing.clone().acquire_owned().await.map_err(Error::internal)?;
        let hashing = tokio::task::spawn_blocking(move || {
            let _permit = permit;
            attempt.guess(&password)
        });
        hashing.await.map_err(Error::internal)?
    }

    pub fn site(&self) -> Site {
        Site {
            url: self.public_url.clone(),
            sends_mail: self.config.smtp.is_some(),
            open_domains: self.config.open_domains.clone(),
        }
    }

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let tally = observer::tally();
        let query = move |db: &mut Db| {
            let _counting = tally.map(Tally::counting);
            query(db)
        };
        awaited(|done| self.store.read(query, |result| drop(done.send(result)))).await
    }

    pub async fn write<T: Send + 'static>(
        &self,
        lock: Lock,
        command: impl FnOnce(&mut Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let tally = observer::tally();
        let command = move |tx: &mut Tx| {
            let _counting = tally.map(Tally::counting);
            command(tx)
        };
        awaited(|done| self.store.write(lock, command, |result| drop(done.send(result)))).await
    }

    /// Hands `message` to every replica's hub.
    pub async fn broadcast(&self, message: String) -> Result<()> {
        awaited(|done| self.store.relay(message, |result| drop(done.send(result)))).await
    }
}

async fn awaited<T>(start: impl FnOnce(oneshot::Sender<Result<T>>)) -> Result<T> {
    let (done, result) = oneshot::channel();
    start(done);
    result.await.map_err(Error::internal)?
}
