//! Wakes this replica's streams and links when there may be something for them to read.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use muster_api::{BotId, MachineId, RunId, WorkspaceId};
use muster_core::Signal;
use tokio::sync::watch;

use crate::relay::Switchboard;
use crate::rounds::{Events, Rounds, Steps};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Events(WorkspaceId),
    /// Of any workspace.
    AnyEvents,
    /// Any of the workspace's transcripts.
    Steps(WorkspaceId),
    Transcript(RunId),
    Webhooks,
    Work(MachineId),
    GitHosts,
    Bots,
    Replies(BotId),
}

#[derive(Default)]
pub struct Hub {
    topics: Mutex<HashMap<Topic, watch::Sender<()>>>,
    pub switchboard: Switchboard,
    pub events: Arc<Rounds<Events>>,
    pub steps: Arc<Rounds<Steps>>,
}

impl Hub {
    /// Subscribe first and read second, and nothing falls in between.
    pub fn subscribe(&self, topic: Topic) -> watch::Receiver<()> {
        locked(&self.topics).entry(topic).or_default().subscribe()
    }

    pub fn forget_idle(&self) {
        locked(&self.topics).retain(|_, topic| !topic.is_closed());
    }

    pub fn hear(&self, signal: Signal) {
        match signal {
            Signal::Events(workspace) => {
                self.wake(Topic::Events(workspace));
                self.wake(Topic::AnyEvents);
            }
            Signal::Work(machine) => self.wake(Topic::Work(machine)),
            Signal::GitHosts => self.wake(Topic::GitHosts),
            Signal::Bots => self.wake(Topic::Bots),
            Signal::Replies(bot) => self.wake(Topic::Replies(bot)),
            Signal::Transcript(workspace, run) => {
                self.wake(Topic::Transcript(run));
                self.wake(Topic::Steps(workspace));
            }
            Signal::Webhooks => self.wake(Topic::Webhooks),
            Signal::Relay(message) => self.switchboard.hear(&message),
            Signal::Anything => locked(&self.topics).values().for_each(|topic| topic.send_replace(())),
        }
    }

    fn wake(&self, topic: Topic) {
        if let Some(topic) = locked(&self.topics).get(&topic) {
            topic.send_replace(());
        }
    }
}

/// The maps behind these locks are sound whatever a holder was doing when it panicked.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
