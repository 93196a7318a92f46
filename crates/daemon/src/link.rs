//! The WebSocket to one workspace's server.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use muster_api::daemon::{FromDaemon, MACHINE_REMOVED, PROTOCOL, SILENCE_LIMIT, ToDaemon};
use muster_client::{Client, Error, Socket};
use tokio::task::JoinSet;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep, sleep_until, timeout};

use crate::enrolment::is_current;
use crate::workspace::Workspace;
use crate::{WorkspaceStatus, enrolments, requests};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

#[derive(Debug)]
struct Removed;

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("this computer was removed from the workspace")
    }
}

/// Links again and again, until the daemon stops. A computer that was removed may join again.
pub async fn keep(workspace: Arc<Workspace>) {
    let mut pause = FIRST_PAUSE;
    loop {
        let began = Instant::now();
        let Err(error) = link(&workspace).await else { return };
        let removed = error.is::<Removed>();
        if removed {
            workspace.cancel_all();
        }
        let error = format!("{error:#}");
        update_status(&workspace, |status| {
            if status.error.as_ref() != Some(&error) {
                tracing::warn!("no link to {}, trying again: {error}", status.server);
            }
            (status.runtimes, status.error, status.removed) = (None, Some(error), removed);
        });
        pause = if began.elapsed() > LONGEST_PAUSE { FIRST_PAUSE } else { (pause * 2).min(LONGEST_PAUSE) };
        if workspace.machine.stopping.run_until_cancelled(sleep(pause)).await.is_none() {
            return;
        }
    }
}

async fn link(workspace: &Arc<Workspace>) -> Result<()> {
    // Read each time: the server may have moved, or enrolled this computer anew.
    let mut enrolments = enrolments(&workspace.machine.settings.home)?.into_iter();
    let enrolled = enrolments.find(|enrolled| enrolled.enrolment.workspace_id == workspace.id);
    let enrolled = enrolled.context("this computer is no longer enrolled")?;
    update_status(workspace, |status| status.server = enrolled.server.clone());
    let credential = enrolled.enrolment.credential;
    let client = Client::new(enrolled.server.clone())?.with_token(credential.clone());
    let socket = match client.link().await {
        Err(Error::Refused { body, .. }) if body.code.as_deref() == Some(MACHINE_REMOVED) => {
            let home = workspace.machine.settings.home.clone();
            ensure!(is_current(home, credential).await?, "this computer has just been enrolled anew");
            bail!(Removed)
        }
        socket => socket?,
    };
    Link { workspace, client, socket, in_flight: 0, replies: JoinSet::new() }.serve().await
}

fn update_status(workspace: &Workspace, change: impl FnOnce(&mut WorkspaceStatus)) {
    workspace.machine.status.send_modify(|status| {
        status.workspaces.iter_mut().find(|link| link.id == workspace.id).map(change);
    });
}

struct Link<'a> {
    workspace: &'a Arc<Workspace>,
    /// With the daemon's credential.
    client: Client,
    socket: Socket<ToDaemon, FromDaemon>,
    /// How many reports wait for their acknowledgement.
    in_flight: usize,
    replies: JoinSet<FromDaemon>,
}

impl Link<'_> {
    /// Succeeds when the daemon is stopping and has nothing more to say.
    async fn serve(mut self) -> Result<()> {
        let Workspace { machine, outbox, id, .. } = &**self.workspace;
        let mut status = machine.status.subscribe();
        let mut offer = status.borrow_and_update().offer_to(*id);
        self.send(FromDaemon::Hello { protocol: PROTOCOL, offer: offer.clone(), held: outbox.held() })
            .await?;

        let mut heartbeat =
            interval_at(Instant::now() + machine.settings.heartbeat, machine.settings.heartbeat);
        heartbeat.set_missed_tick_behavior(MissedTickBehavior::Delay);
        let mut heard = Instant::now();
        loop {
            let offer_changed = async {
                status.wait_for(|now| now.offer_to(*id) != offer).await.map(|now| now.offer_to(*id))
            };
            let message = tokio::select! {
                // A hold must reach the server before the reports that follow from it.
                biased;
                Ok(changed) = offer_changed => {
                    offer = changed;
                    FromDaemon::Offer(offer.clone())
                }
                received = self.socket.next() => {
                    heard = Instant::now();
                    self.receive(received?.context("the server closed the link")?)?;
                    continue;
                }
                _ = heartbeat.tick() => FromDaemon::Heartbeat,
                Some(reply) = self.replies.join_next() => reply?,
                reports = outbox.batch(), if self.in_flight == 0 => {
                    self.in_flight = reports.len();
                    FromDaemon::Reports(reports)
                }
                () = machine.runs.wait(), if self.in_flight == 0 => {
                    if outbox.held().is_empty() {
                        return Ok(());
                    }
                    continue;
                }
                () = sleep_until(heard + SILENCE_LIMIT) => bail!("the server has gone silent"),
            };
            self.send(message).await?;
        }
    }

    fn receive(&mut self, message: ToDaemon) -> Result<()> {
        match message {
            ToDaemon::Welcome { runtimes } => update_status(self.workspace, |status| {
                if status.error.take().is_some() {
                    tracing::info!("linked to {} again", status.server);
                }
                (status.runtimes, status.removed) = (Some(runtimes), false);
            }),
            ToDaemon::Refused { reason } => bail!(reason),
            ToDaemon::Heartbeat => {}
            ToDaemon::Profiles(profiles) => {
                update_status(self.workspace, |status| status.profiles = profiles);
                self.workspace.machine.profiles_changed.notify_one();
            }
            ToDaemon::Start(order) => self.workspace.start(*order, self.client.clone()),
            ToDaemon::Cancel(lease) => self.workspace.cancel(lease),
            ToDaemon::Steer(steer) => self.workspace.mailboxes.steer(steer),
            ToDaemon::Ack => self.workspace.outbox.acknowledge(std::mem::take(&mut self.in_flight)),
            ToDaemon::Request { id, request } => {
                let workspace = self.workspace.clone();
                self.replies.spawn(async move {
                    let reply = requests::answer(&workspace, request).await;
                    FromDaemon::Reply { id, reply: reply.map_err(|error| format!("{error:#}")) }
                });
            }
        }
        Ok(())
    }

    async fn send(&mut self, message: FromDaemon) -> Result<()> {
        Ok(timeout(SILENCE_LIMIT, self.socket.send(&message))
            .await
            .context("the server has stopped reading")??)
    }
}
