//! What reaches a run while it is under way.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Context, Result};
use muster_api::daemon::{Lease, Steer};
use muster_drivers::{Remark, Steering};
use tokio::sync::{mpsc, oneshot};

#[derive(Default)]
pub struct Mailboxes(Mutex<HashMap<Lease, Arc<Mailbox>>>);

#[derive(Default)]
pub struct Mailbox {
    pub steering: Steering,
    /// Set while the agent is at work.
    checkouts: Mutex<Option<mpsc::UnboundedSender<CheckoutRequest>>>,
}

pub struct CheckoutRequest {
    pub url: String,
    pub base: Option<String>,
    pub reply: oneshot::Sender<Result<PathBuf>>,
}

impl Mailboxes {
    pub fn open(&self, lease: Lease) -> Arc<Mailbox> {
        locked(&self.0).entry(lease).or_default().clone()
    }

    pub fn close(&self, lease: Lease) {
        locked(&self.0).remove(&lease);
    }

    /// The server gives a follow-up whatever a run does not confirm.
    pub fn steer(&self, Steer { lease, comment_id, text }: Steer) {
        if let Some(mailbox) = locked(&self.0).get(&lease) {
            mailbox.steering.add(Remark { id: comment_id, text });
        }
    }

    pub async fn check_out(&self, lease: Lease, url: String, base: Option<String>) -> Result<PathBuf> {
        let (reply, replied) = oneshot::channel();
        let desk = locked(&self.0).get(&lease).and_then(|mailbox| locked(&mailbox.checkouts).clone());
        // A request that cannot be sent is dropped, and so is its reply.
        drop(desk.map(|desk| desk.send(CheckoutRequest { url, base, reply })));
        replied.await.ok().context("the run's agent is not at work")?
    }
}

impl Mailbox {
    pub fn checkout_requests(&self) -> mpsc::UnboundedReceiver<CheckoutRequest> {
        let (sender, requests) = mpsc::unbounded_channel();
        *locked(&self.checkouts) = Some(sender);
        requests
    }
}

fn locked<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().expect("no panic under this lock")
}
