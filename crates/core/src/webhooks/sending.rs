//! Hands deliveries to the server's worker. A webhook is leased for each attempt, so one replica sends
//! for it, one delivery at a time.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::{Action, DeliveryId, InboxKind, Role, Secret, Timestamp, WebhookId, WorkspaceId};

use super::deliveries::{self, Attempt, DeliveryRow};
use super::{WebhookRow, feed};
use crate::inbox::Alert;
use crate::store::schema::{counters, webhooks};
use crate::store::{Json, Signal};
use crate::tokens::DAY;
use crate::{Actor, Db, Result, Tx, inbox, input, workspaces};

/// For an attempt, from looking the name up to the end of the reply.
pub const TIME_LIMIT: Duration = Duration::from_secs(15);
const LEASE: Duration = Duration::from_secs(60);
const REPLY_CHARS: usize = 1_000;
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(1);
/// Between one attempt and the next. They add up to more than a day.
const PAUSES: [Duration; 8] = [
    Duration::from_secs(5),
    Duration::from_mins(1),
    Duration::from_mins(5),
    Duration::from_mins(30),
    Duration::from_hours(2),
    Duration::from_hours(5),
    Duration::from_hours(10),
    Duration::from_hours(10),
];

pub struct Appointment {
    pub workspace: WorkspaceId,
    pub webhook: WebhookId,
    /// When [`take`] next has something to do, unless more happens first.
    pub due: Option<Timestamp>,
}

/// The right to make one attempt.
#[derive(Clone, Copy)]
pub struct Ticket {
    webhook: WebhookId,
    delivery: DeliveryId,
    leased_until: Timestamp,
}

pub struct Parcel {
    pub ticket: Ticket,
    pub url: Result<Secret>,
    pub message_id: String,
    pub body: String,
    /// Each of them signs it.
    pub secrets: Result<Vec<Secret>>,
}

pub struct Answer {
    pub status: u16,
    pub body: String,
    pub retry_after: Option<Duration>,
}

/// One for each webhook of every workspace.
pub fn agenda(db: &mut Db, now: Timestamp) -> Result<Vec<Appointment>> {
    let rows: Vec<(WebhookRow, i64)> = webhooks::table
        .inner_join(counters::table.on(counters::workspace_id.eq(webhooks::workspace_id)))
        .select((webhooks::all_columns, counters::last_event))
        .load(db)?;
    let appointment = |(row, last_event): (WebhookRow, i64)| {
        let can_advance = row.enabled
            && row.seen_seq < last_event
            && deliveries::pending_count(db, row.id)? < feed::MAX_PENDING;
        let due = if can_advance {
            Some(now)
        } else {
            deliveries::foremost(db, row.id, row.enabled)?.and_then(|delivery| delivery.next_attempt_at)
        };
        let due = due.map(|due| due.max(row.leased_until.unwrap_or(due)));
        Ok(Appointment { workspace: row.workspace_id, webhook: row.id, due })
    };
    rows.into_iter().map(appointment).collect()
}

/// Queues the next events, and leases the webhook if a delivery is due and no other replica has it.
pub fn take(tx: &mut Tx, id: WebhookId) -> Result<Option<Parcel>> {
    let row: Option<WebhookRow> = webhooks::table.find(id).first(tx.db).optional()?;
    let Some(mut row) = row.filter(|row| row.leased_until.is_none_or(|until| until <= tx.now)) else {
        return Ok(None);
    };
    let actor = &Actor::system(tx.db, row.workspace_id)?;
    feed::advance(tx, actor, &mut row)?;
    let due = deliveries::foremost(tx.db, id, row.enabled)?.filter(|it| it.next_attempt_at <= Some(tx.now));
    let leased_until = tx.now + LEASE;
    row.leased_until = due.is_some().then_some(leased_until);
    row.sealed_former_secret.take_if(|_| row.rotated_at.is_some_and(|at| at + DAY < tx.now));
    row.save(tx)?;
    let Some(delivery) = due else { return Ok(None) };
    let sealed = std::iter::once(&row.sealed_secret).chain(&row.sealed_former_secret);
    Ok(Some(Parcel {
        ticket: Ticket { webhook: id, delivery: delivery.id, leased_until },
        secrets: sealed.map(|sealed| tx.key.open(sealed, id.0.as_bytes())).collect(),
        url: row.url(tx.key),
        body: delivery.body(tx.db)?,
        message_id: delivery.message_id,
    }))
}

/// `outcome` is the receiver's answer, or why there was none.
pub fn record(tx: &mut Tx, ticket: Ticket, took: Duration, outcome: Result<Answer, String>) -> Result<()> {
    let Some(mut row) = end_lease(tx.db, ticket)? else { return Ok(()) };
    let mut delivery = deliveries::load(tx.db, row.id, ticket.delivery)?;
    let error = match &outcome {
        Ok(answer) => refusal(answer.status),
        Err(why) => Some(input::clip(why, REPLY_CHARS)),
    };
    let answer = outcome.ok();
    let status = answer.as_ref().map(|answer| answer.status);
    let retry_after = answer.as_ref().and_then(|answer| answer.retry_after);
    delivery.next_attempt_at =
        pause_after(&delivery, retry_after).filter(|_| error.is_some()).map(|it| tx.now + it);
    (delivery.attempts, delivery.delivered) = (delivery.attempts + 1, error.is_none());
    delivery.last_attempt = Some(Json::new(Attempt {
        at: tx.now,
        duration_ms: took.as_millis() as i64,
        status,
        reply: answer.map(|answer| input::clip(&answer.body, REPLY_CHARS)),
        error: error.clone(),
    }));
    delivery.save(tx)?;

    row.last_attempt_at = Some(tx.now);
    if error.is_none() {
        row.last_success_at = Some(tx.now);
    } else if row.enabled && !delivery.by_hand {
        if status == Some(410) {
            pause(tx, &mut row, "The receiver answered 410 Gone.")?;
        } else if delivery.next_attempt_at.is_none() && row.last_success_at < Some(delivery.created_at) {
            pause(tx, &mut row, "Every delivery has failed for more than a day.")?;
        }
    }
    row.last_error = error;
    row.save(tx)
}

/// Gives up an attempt that was cut short, so that the next need not wait for the lease to lapse.
pub fn release(tx: &mut Tx, ticket: Ticket) -> Result<()> {
    tx.signal(Signal::Webhooks);
    end_lease(tx.db, ticket)?.map_or(Ok(()), |row| row.save(tx))
}

/// `None` if the webhook has been deleted, or has passed to another replica.
fn end_lease(db: &mut Db, ticket: Ticket) -> Result<Option<WebhookRow>> {
    let held = webhooks::table.find(ticket.webhook).filter(webhooks::leased_until.eq(ticket.leased_until));
    Ok(held.first::<WebhookRow>(db).optional()?.map(|row| WebhookRow { leased_until: None, ..row }))
}

fn refusal(status: u16) -> Option<String> {
    match status {
        200..300 => None,
        300..400 => Some(format!("the receiver answered {status}, and redirects are not followed")),
        _ => Some(format!("the receiver answered {status}")),
    }
}

/// How long the delivery waits if the attempt under way fails. `None` if that is its last.
fn pause_after(delivery: &DeliveryRow, retry_after: Option<Duration>) -> Option<Duration> {
    let pause = PAUSES.get(delivery.attempts as usize).filter(|_| !delivery.by_hand)?;
    // Spread out, so that a receiver that comes back is not met by every sender at once.
    let spread = pause.mul_f64(rand::random_range(1.0..1.1));
    Some(spread.max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER)))
}

fn pause(tx: &mut Tx, row: &mut WebhookRow, reason: &str) -> Result<()> {
    let actor = &Actor::system(tx.db, row.workspace_id)?;
    (row.enabled, row.pause_reason) = (false, Some(reason.to_owned()));
    for admin in workspaces::members(tx.db, actor)?.iter().filter(|member| member.role >= Role::Admin) {
        let alert = Alert {
            kind: InboxKind::Webhook,
            topic: row.alert_topic(),
            title: format!("The webhook {} is paused", row.name),
            text: format!("{reason} Go on with `muster webhook resume {} --catch-up`.", row.id.short()),
            link: "settings/webhooks".to_owned(),
            needs_action: true,
        };
        inbox::alert(tx, actor, admin.user_id, alert)?;
    }
    row.announce(tx, actor, Action::Updated)
}
