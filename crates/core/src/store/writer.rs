//! The one write path. Commands that are waiting share a transaction, and so an fsync; each has a
//! savepoint, so that one's failure does not undo the others.

use std::collections::{HashMap, HashSet};

use crossbeam_channel::Receiver;
use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use muster_api::{Timestamp, WorkspaceId};

use super::connection::Reconnecting;
use super::schema::counters;
use super::signals::Bus;
use super::{Db, Engine, Lock, Signal, contained};
use crate::{Error, ErrorKind, Key, Result};

/// PostgreSQL slows down past 64 savepoints in a transaction.
const BATCH: usize = 60;

/// A command's view of the database.
pub struct Tx<'a> {
    pub(crate) db: &'a mut Db,
    pub(crate) now: Timestamp,
    pub(crate) key: &'a Key,
    pending: Pending,
}

/// What a transaction saves and announces at its end.
#[derive(Clone, Default)]
struct Pending {
    counters: HashMap<WorkspaceId, Counters>,
    signals: HashSet<Signal>,
}

#[derive(Clone, Copy, Queryable, Selectable, AsChangeset)]
#[diesel(table_name = counters)]
pub(crate) struct Counters {
    pub last_event: i64,
    pub last_issue: i64,
}

impl Tx<'_> {
    /// The workspace's counters, which stay locked until the commit. A sequence would not do: its
    /// numbers commit out of order, and a client that resumed from one would miss another.
    pub(crate) fn counters(&mut self, workspace: WorkspaceId) -> Result<&mut Counters> {
        use std::collections::hash_map::Entry;
        match self.pending.counters.entry(workspace) {
            Entry::Occupied(held) => Ok(held.into_mut()),
            Entry::Vacant(free) => {
                let row =
                    counters::table.find(workspace).select((counters::last_event, counters::last_issue));
                Ok(free.insert(match &mut self.db.engine {
                    Engine::Postgres(db) => row.for_update().get_result(db)?,
                    Engine::Sqlite(_) => row.get_result(self.db)?,
                }))
            }
        }
    }

    pub(crate) fn signal(&mut self, signal: Signal) {
        self.pending.signals.insert(signal);
    }

    /// Runs `work` so that it changes nothing if it fails.
    pub(crate) fn savepoint<T>(&mut self, work: impl FnOnce(&mut Tx) -> Result<T>) -> Result<T> {
        let (now, key, pending) = (self.now, self.key, self.pending.clone());
        let (value, pending) = self.db.transaction(|db| {
            let mut inner = Tx { db, now, key, pending };
            contained(|| work(&mut inner)).map(|value| (value, inner.pending))
        })?;
        self.pending = pending;
        Ok(value)
    }
}

pub(super) trait Job: Send {
    fn lock(&self) -> Lock;
    /// Returns its error, if it failed.
    fn run(&mut self, tx: &mut Tx) -> Option<&Error>;
    fn finish(self: Box<Self>, commit: Result<()>);
}

struct Command<T, F, D> {
    lock: Lock,
    command: Option<F>,
    outcome: Result<T>,
    done: D,
}

pub(super) fn job<T: Send + 'static>(
    lock: Lock,
    command: impl FnOnce(&mut Tx) -> Result<T> + Send + 'static,
    done: impl FnOnce(Result<T>) + Send + 'static,
) -> Box<dyn Job> {
    Box::new(Command { lock, command: Some(command), outcome: Err(Error::internal("not run")), done })
}

impl<T: Send, F, D> Job for Command<T, F, D>
where
    F: FnOnce(&mut Tx) -> Result<T> + Send,
    D: FnOnce(Result<T>) + Send,
{
    fn lock(&self) -> Lock {
        self.lock
    }

    fn run(&mut self, tx: &mut Tx) -> Option<&Error> {
        if let Some(command) = self.command.take() {
            self.outcome = contained(|| command(tx));
        }
        self.outcome.as_ref().err()
    }

    fn finish(self: Box<Self>, commit: Result<()>) {
        (self.done)(commit.and(self.outcome));
    }
}

pub(super) fn work(jobs: &Receiver<Box<dyn Job>>, mut connection: Reconnecting, key: &Key, bus: &Bus) {
    while let Ok(first) = jobs.recv() {
        let mut waiting: Vec<_> = std::iter::once(first).chain(jobs.try_iter().take(BATCH - 1)).collect();
        while let Some(lock) = waiting.first().map(|job| job.lock()) {
            let db = connection.get();
            // Holding one lock at a time, a PostgreSQL transaction cannot deadlock.
            let one_lock = db.as_ref().is_ok_and(|db| !db.is_sqlite());
            let mut batch: Vec<_> = waiting.extract_if(.., |job| !one_lock || job.lock() == lock).collect();
            let committed = db.and_then(|db| db.writing(|db| run_batch(db, &mut batch, key, bus)));
            for job in batch {
                job.finish(committed.as_ref().map(drop).map_err(Error::clone));
            }
            match committed {
                Ok(signals) => signals.into_iter().for_each(|signal| bus.deliver(signal)),
                Err(_) => connection.discard(),
            }
        }
    }
}

fn run_batch(db: &mut Db, batch: &mut [Box<dyn Job>], key: &Key, bus: &Bus) -> Result<HashSet<Signal>> {
    let mut tx = Tx { db, now: Timestamp::now(), key, pending: Pending::default() };
    for (index, job) in batch.iter_mut().enumerate() {
        match job.lock() {
            Lock::Workspace(workspace) => drop(tx.counters(workspace)?),
            Lock::Accounts => lock_accounts(tx.db)?,
            Lock::Index(_) | Lock::Nothing => {}
        }
        tx.now = Timestamp::now();
        // One round trip ends a command's savepoint and begins the next.
        tx.db.batch_execute(if index == 0 {
            "SAVEPOINT command"
        } else {
            "RELEASE command; SAVEPOINT command"
        })?;
        let before = tx.pending.clone();
        if let Some(error) = job.run(&mut tx) {
            // SQLite answers a full disk by ending the whole transaction. Going on would commit
            // the rest of the batch outside it.
            if error.kind == ErrorKind::Internal && tx.db.is_sqlite() {
                return Err(error.clone());
            }
            tx.db.batch_execute("ROLLBACK TO command")?;
            tx.pending = before;
        }
    }
    // This fails if a statement's error went unheeded, where PostgreSQL's `COMMIT` would quietly roll back.
    tx.db.batch_execute("RELEASE command")?;
    let Pending { counters, signals } = tx.pending;
    for (workspace, numbers) in counters {
        if signals.contains(&Signal::Events(workspace)) {
            diesel::update(counters::table.find(workspace)).set(numbers).execute(db)?;
        }
    }
    signals.iter().try_for_each(|signal| bus.publish(db, signal))?;
    Ok(signals)
}

pub(super) fn lock_accounts(db: &mut Db) -> Result<()> {
    db.on_postgres("SELECT pg_advisory_xact_lock(hashtext('muster accounts'))")
}
