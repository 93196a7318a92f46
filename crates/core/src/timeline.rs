//! An issue's history: its events and its comments, in the order of the log.

use diesel::prelude::*;
use muster_api::{
    Action, AnyId, Comment, SubjectType, TimelineBody, TimelineEntry, TimelineQuery, WorkspaceId,
};
use uuid::Uuid;

use crate::events::EventRow;
use crate::store::schema::events;
use crate::{Actor, Bounded, Db, Result, comments, issues};

pub fn page(
    db: &mut Db,
    actor: &Actor,
    issue: &str,
    query: &TimelineQuery,
) -> Result<Bounded<TimelineEntry>> {
    let issue = issues::resolve(db, actor, issue)?;
    let (before, limit) = (query.before_seq.unwrap_or(i64::MAX), comments::page_size(query.limit)?);
    let worth_telling = events::action
        .ne(Action::Updated)
        .and(events::subject_type.eq(SubjectType::Issue).or(events::action.ne(Action::Created)));
    let activity: Vec<EventRow> = events::table
        .filter(
            events::issue_id
                .eq(issue.id)
                .and(events::seq.lt(before))
                .and(events::subject_type.eq_any([SubjectType::Issue, SubjectType::Task]))
                .and(worth_telling),
        )
        .order(events::seq.desc())
        .limit(limit + 1)
        .load(db)?;
    let mut entries: Vec<_> = activity.into_iter().map(activity_entry).collect();
    let said = comments::before(db, &issue, before, limit + 1)?;
    entries.extend(comments::views(db, said)?.into_iter().map(comment_entry));
    entries.sort_by_key(|entry| -entry.seq);
    Ok(Bounded::cut(entries, limit).reversed())
}

/// Events are numbered, not named; this is unique and the same on every read.
pub(crate) fn entry_id(workspace: WorkspaceId, seq: i64) -> AnyId {
    AnyId(Uuid::from_u128(workspace.0.as_u128() ^ seq as u128))
}

fn activity_entry(event: EventRow) -> TimelineEntry {
    TimelineEntry {
        id: entry_id(event.workspace_id, event.seq),
        seq: event.seq,
        actor_type: event.actor_type,
        actor_id: event.actor_id,
        body: TimelineBody::Activity { action: event.action, details: event.details.into_inner() },
        created_at: event.created_at,
    }
}

fn comment_entry(comment: Comment) -> TimelineEntry {
    TimelineEntry {
        id: comment.id.into(),
        seq: comment.seq,
        actor_type: comment.author_type,
        actor_id: Some(comment.author_id),
        body: TimelineBody::Comment {
            content: comment.content,
            comment_type: comment.kind,
            parent_id: comment.parent_id,
            source_task_id: comment.source_task_id,
            revision: comment.revision,
            resolved_at: comment.resolved_at,
            resolved_by_type: comment.resolved_by_type,
            resolved_by_id: comment.resolved_by_id,
            reactions: comment.reactions,
            attachments: comment.attachments,
            question: comment.question,
            receipts: comment.receipts,
        },
        created_at: comment.created_at,
    }
}
