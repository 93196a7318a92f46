//! Tells every replica that something was committed. PostgreSQL carries it with `NOTIFY`.

use std::sync::{Arc, Weak};
use std::thread::sleep;
use std::time::{Duration, Instant};

use diesel::connection::SimpleConnection;
use diesel::prelude::*;
use diesel::sql_types::Text;
use muster_api::{BotId, MachineId, RunId, WorkspaceId};
use serde::{Deserialize, Serialize};

use super::{Db, Engine, Location};
use crate::{Error, Result};

/// `NOTIFY` takes 8,000 bytes, with room here for a part's header.
const PART_BYTES: usize = 7_900;
/// libpq is asked for notifications, as Diesel cannot wait for them.
const LISTEN_INTERVAL: Duration = Duration::from_millis(5);

/// A hint to go and read. Whoever waits for one also reads on a timer, so a lost one only delays.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Signal {
    Events(WorkspaceId),
    Transcript(WorkspaceId, RunId),
    /// The machine may have a run to start or to stop.
    Work(MachineId),
    /// A Git host is due to be asked, or has been.
    GitHosts,
    /// A bot has been added, changed, removed or let go of.
    Bots,
    /// The bot has something to send.
    Replies(BotId),
    /// A webhook has changed, or has been given something to send.
    Webhooks,
    /// From [`super::Store::relay`].
    Relay(String),
    /// Signals may have been missed.
    Anything,
}

pub(super) struct Bus {
    /// Marks this replica's notifications, which it has already heard.
    origin: String,
    on_signal: Box<dyn Fn(Signal) + Send + Sync>,
}

impl Bus {
    pub fn start(location: &Location, on_signal: Box<dyn Fn(Signal) + Send + Sync>) -> Result<Arc<Self>> {
        let bus = Arc::new(Self { origin: hex::encode(rand::random::<[u8; 8]>()), on_signal });
        if let Location::Postgres(_) = location {
            let (location, bus) = (location.clone(), Arc::downgrade(&bus));
            super::spawn("db-listener", move || {
                while bus.strong_count() > 0 {
                    if let Err(error) = listen(&location, &bus) {
                        tracing::warn!(%error, "not hearing other replicas; trying again");
                        sleep(Duration::from_secs(1));
                    }
                }
            })?;
        }
        Ok(bus)
    }

    /// Call inside a transaction: its notifications arrive after the commit, together and in order.
    pub fn publish(&self, db: &mut Db, signal: &Signal) -> Result<()> {
        if db.is_sqlite() {
            return Ok(());
        }
        let text = serde_json::to_string(signal).map_err(Error::internal)?;
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let part;
            (part, rest) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
            // The count of bytes to come also keeps PostgreSQL from merging equal parts.
            let payload = format!("{} {} {part}", self.origin, rest.len());
            diesel::sql_query("SELECT pg_notify('muster', $1)").bind::<Text, _>(payload).execute(db)?;
        }
        Ok(())
    }

    pub fn deliver(&self, signal: Signal) {
        (self.on_signal)(signal);
    }
}

fn listen(location: &Location, bus: &Weak<Bus>) -> Result<()> {
    let Engine::Postgres(mut db) = Db::open(location)?.engine else { return Ok(()) };
    db.batch_execute("LISTEN muster")?;
    bus.upgrade().inspect(|bus| bus.deliver(Signal::Anything));
    let mut text = String::new();
    let mut checked = Instant::now();
    while let Some(bus) = bus.upgrade() {
        for notification in db.notifications_iter() {
            let payload = notification?.payload;
            let [origin, bytes_to_come, part] = payload.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                continue;
            };
            if origin == bus.origin {
                continue;
            }
            text.push_str(part);
            if bytes_to_come == "0" {
                bus.deliver(serde_json::from_str(&std::mem::take(&mut text)).unwrap_or(Signal::Anything));
            }
        }
        if checked.elapsed() > Duration::from_secs(10) {
            db.batch_execute("SELECT 1")?;
            checked = Instant::now();
        }
        drop(bus);
        sleep(LISTEN_INTERVAL);
    }
    Ok(())
}
