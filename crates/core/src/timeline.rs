//! An issue's history: its events and its comments, in the order of the log.

use diesel::prelude::*;
use muster_api::{Action, AnyId, SubjectType, TimelineBody, TimelineEntry};
use uuid::Uuid;

use crate::comments::{self, CommentRow};
use crate::events::EventRow;
use crate::store::schema::events;
use crate::{Actor, Bounded, Db, Result, issues};

pub fn of(db: &mut Db, actor: &Actor, issue: &str) -> Result<Bounded<TimelineEntry>> {
    let issue = issues::resolve(db, actor, issue)?;
    let worth_telling = events::action
        .ne(Action::Updated)
        .and(events::subject_type.eq(SubjectType::Issue).or(events::action.ne(Action::Created)));
    let activity: Vec<EventRow> = events::table
        .filter(
            events::issue_id
                .eq(issue.id)
                .and(events::subject_type.ne(SubjectType::Comment))
                .and(worth_telling),
        )
        .order(events::seq.desc())
        .limit(comments::NEWEST + 1)
        .load(db)?;
    let mut entries: Vec<_> = activity.into_iter().map(activity_entry).collect();
    entries.extend(comments::newest(db, &issue)?.into_iter().map(comment_entry));
    entries.sort_by_key(|entry| -entry.seq);
    Ok(Bounded::cut(entries, comments::NEWEST).reversed())
}

fn activity_entry(event: EventRow) -> TimelineEntry {
    TimelineEntry {
        // Events are numbered, not named; this is unique and the same on every read.
        id: AnyId(Uuid::from_u128(event.workspace_id.0.as_u128() ^ event.seq as u128)),
        seq: event.seq,
        actor_type: event.actor_type,
        actor_id: event.actor_id,
        body: TimelineBody::Activity { action: event.action, details: event.details.into_inner() },
        created_at: event.created_at,
    }
}

fn comment_entry(comment: CommentRow) -> TimelineEntry {
    TimelineEntry {
        id: comment.id.into(),
        seq: comment.seq,
        actor_type: comment.author_type,
        actor_id: Some(comment.author_id),
        body: TimelineBody::Comment {
            content: comment.content,
            comment_type: comment.kind,
            parent_id: comment.parent_id,
            source_task_id: comment.run_id,
        },
        created_at: comment.created_at,
    }
}
