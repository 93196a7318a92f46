//! Sends the mail that commands have queued. Every replica does; a letter is taken by one.

use muster_api::Timestamp;
use muster_api::daemon::HEARTBEAT;
use muster_core::{Lock, Result, mail};
use muster_integrations::mail::{Failure, Smtp};
use tokio::time::timeout;

use crate::app::App;

pub async fn run(app: App) {
    let Some(smtp) = &app.config.smtp else { return };
    let rounds = async {
        loop {
            let next =
                round(&app, smtp).await.inspect_err(|error| tracing::warn!(%error, "cannot send mail"));
            let pause =
                next.ok().flatten().map_or(HEARTBEAT, |due| due.since(Timestamp::now()).min(HEARTBEAT));
            _ = timeout(pause, app.mail_queued.notified()).await;
        }
    };
    app.stopping.run_until_cancelled(rounds).await;
}

/// Sends all that is due, and says when more will be.
async fn round(app: &App, smtp: &Smtp) -> Result<Option<Timestamp>> {
    loop {
        let due = app.read(mail::next_due).await?;
        if due.is_none_or(|due| due > Timestamp::now()) {
            return Ok(due);
        }
        let Some(letter) = app.write(Lock::Nothing, mail::take).await? else { continue };
        let sent = smtp.send(&letter.id.to_string(), &letter.to, &letter.subject, letter.text.expose()).await;
        if let Err(error) = &sent {
            tracing::warn!(%error, to = letter.to, "mail was not sent");
        }
        app.write(Lock::Nothing, move |tx| match sent {
            Ok(()) | Err(Failure::Refused(_)) => mail::forget(tx, letter.id),
            Err(Failure::Passing(_)) => mail::retry_later(tx, &letter),
        })
        .await?;
    }
}
