//! Brings the index up to date from the event log, so that no command waits for it.

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use diesel::sql_types::Binary;
use muster_api::{Action, AnyId, Issue, IssueId, SubjectType, WorkspaceId};

use super::index::{self, COMMENTS, DESCRIPTION, TITLE};
use crate::store::schema::{comments, counters, events, search_progress};
use crate::{Actor, Db, Result, Tx, issues};

/// How many events one command takes in, which bounds how long other writers wait.
const STEP: i64 = 250;

type Event = (SubjectType, AnyId, Action, Option<IssueId>);

/// What the index must do about an event.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Work {
    Add,
    Replace,
    MarkClosed,
    /// The issue left or came back, with its comments, or an import changed it.
    ReplaceAll,
}

pub fn workspaces_behind(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    let reached: HashMap<WorkspaceId, i64> = search_progress::table.load(db)?.into_iter().collect();
    let latest: Vec<(WorkspaceId, i64)> =
        counters::table.select((counters::workspace_id, counters::last_event)).load(db)?;
    Ok(latest.into_iter().filter(|(id, seq)| reached.get(id) < Some(seq)).map(|(id, _)| id).collect())
}

/// Whether a change that could alter a search's result has yet to reach the index.
pub(super) fn is_behind(db: &mut Db, workspace: WorkspaceId) -> Result<bool> {
    let reached = search_progress::table.find(workspace).select(search_progress::seq).get_result(db);
    let reached = reached.optional()?.unwrap_or(0);
    let latest = latest(db, workspace)?;
    Ok(latest > reached + STEP
        || (latest > reached
            && between(db, workspace, reached, latest)?.iter().any(|it| work_for(it).is_some())))
}

/// Takes in the next events, and returns the number of the last one if more may follow.
pub fn advance(tx: &mut Tx, workspace: WorkspaceId) -> Result<Option<i64>> {
    // Also locks the row, as another replica may be at the same work.
    diesel::sql_query(
        "INSERT INTO search_progress VALUES ($1, 0) ON CONFLICT (workspace_id) DO UPDATE SET seq = search_progress.seq",
    )
    .bind::<Binary, _>(workspace)
    .execute(tx.db)?;
    let progress = search_progress::table.find(workspace);
    let before: i64 = progress.select(search_progress::seq).get_result(tx.db)?;
    let latest = latest(tx.db, workspace)?;
    // Not by counting events, as a purged issue leaves gaps among them.
    let reached = latest.min(before + STEP);
    let events = between(tx.db, workspace, before, reached)?;
    diesel::update(progress).set(search_progress::seq.eq(reached)).execute(tx.db)?;

    let mut seen = HashSet::new();
    let work: Vec<_> = events.iter().filter_map(work_for).filter(|work| seen.insert(*work)).collect();
    let actor = Actor::system(tx.db, workspace)?;
    let ids: Vec<AnyId> = work.iter().map(|(_, issue, _)| (*issue).into()).collect();
    let issues: HashMap<_, _> =
        issues::many(tx.db, &actor, &ids)?.into_iter().map(|it| (it.id, it)).collect();
    for (work, id, subject) in work {
        match work {
            Work::Add | Work::MarkClosed => {}
            Work::Replace => index::remove(tx.db, id, subject)?,
            Work::ReplaceAll => index::remove_issue(tx.db, id)?,
        }
        let Some(issue) = issues.get(&id) else { continue };
        match work {
            Work::MarkClosed => index::mark_closed(tx.db, issue)?,
            Work::ReplaceAll => {
                add_issue(tx.db, issue)?;
                let of_issue = comments::table.filter(comments::issue_id.eq(id)).select(comments::id);
                for comment in of_issue.load(tx.db)? {
                    add_comment(tx.db, issue, comment)?;
                }
            }
            Work::Add | Work::Replace if subject == id.into() => add_issue(tx.db, issue)?,
            Work::Add | Work::Replace => add_comment(tx.db, issue, subject)?,
        }
    }
    Ok((reached < latest).then_some(reached))
}

fn latest(db: &mut Db, workspace: WorkspaceId) -> Result<i64> {
    Ok(counters::table.find(workspace).select(counters::last_event).get_result(db)?)
}

fn between(db: &mut Db, workspace: WorkspaceId, after: i64, until: i64) -> Result<Vec<Event>> {
    let next = events::seq.gt(after).and(events::seq.le(until));
    Ok(events::table
        .filter(events::workspace_id.eq(workspace).and(next))
        .order(events::seq)
        .select((events::subject_type, events::subject_id, events::action, events::issue_id))
        .load(db)?)
}

fn work_for(&(kind, subject, action, issue): &Event) -> Option<(Work, IssueId, AnyId)> {
    let work = match (kind, action) {
        (SubjectType::Issue | SubjectType::Comment, Action::Created) => Work::Add,
        (SubjectType::Issue, Action::TitleChanged | Action::DescriptionUpdated)
        | (SubjectType::Comment, Action::Updated | Action::Deleted) => Work::Replace,
        (SubjectType::Issue, Action::StatusChanged) => Work::MarkClosed,
        (SubjectType::Issue, Action::Deleted | Action::Restored | Action::Imported) => Work::ReplaceAll,
        _ => return None,
    };
    Some((work, issue?, subject))
}

fn add_issue(db: &mut Db, issue: &Issue) -> Result<()> {
    index::add(db, issue, issue.id.into(), TITLE, &issue.title)?;
    let Some(description) = &issue.description else { return Ok(()) };
    // With the title, so that words may be found partly in each.
    index::add(db, issue, issue.id.into(), DESCRIPTION, &format!("{} {description}", issue.title))
}

fn add_comment(db: &mut Db, issue: &Issue, id: AnyId) -> Result<()> {
    let comment = comments::table.find(id).select((comments::seq, comments::content));
    match comment.get_result::<(i64, String)>(db).optional()? {
        Some((seq, content)) => index::add(db, issue, id, COMMENTS + seq, &content),
        None => Ok(()),
    }
}
