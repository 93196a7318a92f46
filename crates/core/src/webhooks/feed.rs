//! Turns the log's next events into a webhook's deliveries.

use diesel::prelude::*;
use muster_api::{Event, IssueId, ProjectId, Role, Run, SubjectType, WebhookPayload};

use super::{WebhookRow, deliveries, types};
use crate::events::{EventRow, with_subjects};
use crate::store::schema::{events, issues};
use crate::{Actor, Db, Result, Tx};

/// How many events one command reads, which bounds how long other writers wait.
const STEP: i64 = 100;
/// With this many deliveries waiting the cursor stands still, and the log keeps the rest.
pub(super) const MAX_PENDING: i64 = 500;

/// Moves the cursor, which the caller saves.
pub(super) fn advance(tx: &mut Tx, actor: &Actor, webhook: &mut WebhookRow) -> Result<()> {
    let room = MAX_PENDING - deliveries::pending_count(tx.db, webhook.id)?;
    let until = tx.counters(actor.workspace())?.last_event.min(webhook.seen_seq + STEP.min(room));
    if !webhook.enabled || until <= webhook.seen_seq {
        return Ok(());
    }
    let mut rows: Vec<EventRow> = events::table
        .filter(events::workspace_id.eq(actor.workspace()))
        .filter(events::seq.between(webhook.seen_seq + 1, until))
        .filter(events::audience.eq(Role::Member).and(events::recipient_id.is_null()))
        .order(events::seq)
        .load(tx.db)?;
    webhook.seen_seq = until;
    let type_of = |subject, action| types::wanted(&webhook.filters, subject, action);
    rows.retain(|row| !row.is_imported() && type_of(row.subject_type, row.action).is_some());
    for event in with_subjects(tx.db, actor, rows)? {
        if !is_within(tx.db, &event, webhook.project_id)? {
            continue;
        }
        let payload = WebhookPayload {
            event_type: type_of(event.subject_type, event.action).unwrap_or_default(),
            timestamp: event.created_at,
            workspace_id: webhook.workspace_id,
            webhook_id: webhook.id,
            data: Some(outgoing(tx.db, actor, event)?),
        };
        deliveries::queue(tx, &payload)?;
    }
    Ok(())
}

/// An issue counts also as it leaves the project, and once it is in the trash.
fn is_within(db: &mut Db, event: &Event, project: Option<ProjectId>) -> Result<bool> {
    let Some(project) = project else { return Ok(true) };
    let Some(issue) = event.issue_id else { return Ok(event.subject_id == project.into()) };
    let leaves = event.details.get("from").is_some_and(|from| *from == project.to_string());
    Ok(leaves || project_of(db, issue)? == Some(project))
}

fn project_of(db: &mut Db, issue: IssueId) -> Result<Option<ProjectId>> {
    let found: Option<Option<ProjectId>> =
        issues::table.find(issue).select(issues::project_id).first(db).optional()?;
    Ok(found.flatten())
}

/// With the issue that it happened on, and without what could let the receiver in: an agent's arguments
/// and a project's commands may hold keys, and a `download_url` needs no token.
fn outgoing(db: &mut Db, actor: &Actor, mut event: Event) -> Result<Event> {
    if let Some(issue) = event.issue_id.filter(|_| event.subject_type != SubjectType::Issue) {
        event.issue = crate::issues::many(db, actor, &[issue.into()])?.pop();
    }
    for attachment in event.comment.iter_mut().flat_map(|comment| &mut comment.attachments) {
        attachment.download_url.clone_from(&attachment.url);
    }
    if let Some(run) = &mut event.task {
        forget_machine(run);
    }
    Ok(Event { agent: None, project: None, ..event })
}

/// Paths on a person's computer are theirs and the team's to know.
fn forget_machine(run: &mut Run) {
    if let Some(directory) = run.work_dir.take().filter(|directory| !directory.is_empty()) {
        for text in run.error.iter_mut().chain(&mut run.next_step).chain(&mut run.step) {
            *text = text.replace(&directory, ".");
        }
    }
    if let Some(result) = &mut run.result {
        (result.work_dir, result.session_id) = (None, None);
    }
    (run.sandbox, run.given) = (None, None);
}
