use std::ops::Deref;
use std::sync::Arc;

use muster_core::{Actor, Db, Error, Lock, Result, Store, Tx};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use url::Url;

use crate::Config;
use crate::hub::Hub;

/// What every handler shares.
#[derive(Clone)]
pub struct App(Arc<Shared>);

pub struct Shared {
    store: Store,
    pub hub: Arc<Hub>,
    pub public_url: Url,
    pub config: Config,
    pub stopping: CancellationToken,
    /// Sockets and workers, which the server waits for when it stops.
    pub tasks: TaskTracker,
}

impl Deref for App {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl App {
    pub fn new(store: Store, hub: Arc<Hub>, public_url: Url, config: Config) -> Self {
        Self(Arc::new(Shared {
            store,
            hub,
            public_url,
            config,
            stopping: CancellationToken::new(),
            tasks: TaskTracker::new(),
        }))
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

    pub async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        awaited(|done| self.store.read(query, |result| drop(done.send(result)))).await
    }

    pub async fn write<T: Send + 'static>(
        &self,
        lock: Lock,
        command: impl FnOnce(&mut Tx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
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
