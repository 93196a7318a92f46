//! Sends the webhooks' deliveries. Each webhook has a task of its own, so a slow receiver holds up no other.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use anyhow::Context;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use muster_api::daemon::HEARTBEAT;
use muster_api::{Timestamp, WebhookId, WorkspaceId};
use muster_core::webhooks::sending::{self, Answer, Appointment, Parcel, TIME_LIMIT};
use muster_core::{Lock, Result};
use muster_integrations::webhooks::{Reply, Sender};
use tokio::time::{sleep, timeout};

use crate::app::App;
use crate::hub::Topic;

/// Lets a busy workspace's events gather, so that one round reads many.
const PAUSE: Duration = Duration::from_millis(100);

pub async fn run(app: App) {
    let (mut changes, mut news) = (app.hub.subscribe(Topic::Webhooks), app.hub.subscribe(Topic::AnyEvents));
    let (mut busy, mut tasks) = (HashSet::new(), FuturesUnordered::new());
    let rounds = async {
        loop {
            let now = Timestamp::now();
            let agenda = app.read(move |db| sending::agenda(db, now)).await;
            let agenda = agenda.inspect_err(|error| tracing::warn!(%error, "cannot read the webhooks"));
            // With no webhook, only the making of one is worth waking for.
            let is_in_use = !agenda.as_ref().is_ok_and(Vec::is_empty);
            let mut next = now + HEARTBEAT;
            for Appointment { workspace, webhook, due } in agenda.unwrap_or_default() {
                match due {
                    Some(due) if due > now => next = next.min(due),
                    Some(_) if busy.insert(webhook) => {
                        let task = app.tasks.spawn(attend(app.clone(), workspace, webhook));
                        tasks.push(async move { (webhook, task.await) });
                    }
                    _ => {}
                }
            }
            sleep(PAUSE).await;
            tokio::select! {
                _ = changes.changed() => {}
                Some((webhook, _)) = tasks.next() => {
                    busy.remove(&webhook);
                }
                _ = news.changed(), if is_in_use => {}
                () = sleep(next.since(Timestamp::now())), if is_in_use => {}
            }
            // Others may have ended meanwhile.
            while let Some(Some((webhook, _))) = tasks.next().now_or_never() {
                busy.remove(&webhook);
            }
        }
    };
    app.stopping.run_until_cancelled(rounds).await;
}

async fn attend(app: App, workspace: WorkspaceId, webhook: WebhookId) {
    if let Err(error) = send_all_due(&app, Lock::Workspace(workspace), webhook).await {
        tracing::warn!(%error, %webhook, "a webhook's deliveries are held up");
        app.stopping.run_until_cancelled(sleep(HEARTBEAT)).await;
    }
}

async fn send_all_due(app: &App, lock: Lock, webhook: WebhookId) -> Result<()> {
    while let Some(parcel) = app.write(lock, move |tx| sending::take(tx, webhook)).await? {
        let (ticket, began) = (parcel.ticket, Instant::now());
        let Some(outcome) = app.stopping.run_until_cancelled(post(app, parcel)).await else {
            return app.write(lock, move |tx| sending::release(tx, ticket)).await;
        };
        let (took, outcome) = (began.elapsed(), outcome.map_err(|error| format!("{error:#}")));
        app.write(lock, move |tx| sending::record(tx, ticket, took, outcome)).await?;
    }
    Ok(())
}

async fn post(app: &App, Parcel { url, message_id, body, secrets, .. }: Parcel) -> anyhow::Result<Answer> {
    let (url, secrets) = (url?.expose().parse()?, secrets?);
    let sender = Sender::new(&app.config.allowed_webhook_hosts);
    let reply = timeout(TIME_LIMIT, sender.post(&url, &message_id, body, &secrets)).await.ok();
    let Reply { status, body, retry_after } = reply
        .with_context(|| format!("the receiver did not answer in {} seconds", TIME_LIMIT.as_secs()))??;
    Ok(Answer { status, body, retry_after })
}
