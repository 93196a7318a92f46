//! What is new to each member, an entry per issue or other topic. Agents have no inbox.

mod alerts;
mod mailing;
mod markdown;
mod news;
pub mod preferences;
mod triage;

use std::collections::{HashMap, HashSet};

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AnyId, Comment, CommentId, InboxCount, InboxEntry, InboxFolder, InboxId, InboxKind,
    InboxList, InboxQuery, IssueId, NoticeKind, RunId, SubjectType, Timestamp, UserId, WorkspaceId,
};

use self::alerts::Wording;
pub(crate) use self::alerts::{Alert, alert, alert_over};
pub(crate) use self::markdown::excerpt;
pub(crate) use self::news::{
    comment_edited, commented, issue_changed, run_failed, run_requested, stranded, tell, tell_one,
};
#[cfg(feature = "fixtures")]
pub use self::triage::age;
pub use self::triage::{sweep, update, workspaces_to_sweep};
use crate::events::Change;
use crate::store::schema::inbox_entries;
use crate::store::{Backend, Json};
use crate::{Actor, Db, Result, Tx, comments, input, issues, runs, subscribers};

const PAGE: u32 = 100;

type Entries<'a> = inbox_entries::BoxedQuery<'a, Backend>;

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = inbox_entries, treat_none_as_default_value = false, treat_none_as_null = true)]
struct EntryRow {
    id: InboxId,
    #[diesel(skip_update)]
    workspace_id: WorkspaceId,
    #[diesel(skip_update)]
    user_id: UserId,
    #[diesel(skip_update)]
    issue_id: Option<IssueId>,
    #[diesel(skip_update)]
    topic: Option<String>,
    wording: Option<Json<Wording>>,
    kind: InboxKind,
    need: Option<InboxKind>,
    actor_type: ActorType,
    actor_id: Option<AnyId>,
    comment_id: Option<CommentId>,
    run_id: Option<RunId>,
    unread: bool,
    archived: bool,
    snoozed_until: Option<Timestamp>,
    mail_at: Option<Timestamp>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl EntryRow {
    fn unread(tx: &Tx, actor: &Actor, person: UserId, kind: InboxKind, mailed: bool) -> Self {
        let (actor_type, actor_id) = actor.author();
        Self {
            id: InboxId::random(),
            workspace_id: actor.workspace(),
            user_id: person,
            issue_id: None,
            topic: None,
            wording: None,
            kind,
            need: None,
            actor_type,
            actor_id,
            comment_id: None,
            run_id: None,
            unread: true,
            archived: false,
            snoozed_until: None,
            mail_at: mailed.then(|| tx.now + mailing::DELAY),
            created_at: tx.now,
            updated_at: tx.now,
        }
    }

    fn store(&self, tx: &mut Tx) -> Result<()> {
        diesel::update(inbox_entries::table.find(self.id)).set(self).execute(tx.db)?;
        Ok(())
    }

    /// For a change that is no news in itself.
    fn save(&self, tx: &mut Tx, actor: &Actor) -> Result<()> {
        self.store(tx)?;
        self.announce(tx, actor, Action::Updated)
    }

    /// `Created` stands for news, whether or not the entry is new.
    fn announce(&self, tx: &mut Tx, actor: &Actor, action: Action) -> Result<()> {
        Change::new(SubjectType::Inbox, self.id, action).only_for(self.user_id).record(tx, actor).map(drop)
    }
}

pub fn list(db: &mut Db, actor: &Actor, query: &InboxQuery) -> Result<InboxList> {
    actor.require_person()?;
    let limit = input::within("limit", query.limit.unwrap_or(PAGE), 1..=PAGE)?;
    let issue = query.issue.as_deref().map(|issue| match issue.parse::<InboxId>() {
        Ok(id) if !many(db, actor, &[id.into()])?.is_empty() => Ok(AnyId::from(id)),
        _ => match by_short_id(db, actor, issue)? {
            Some(id) => Ok(id.into()),
            None => issues::resolve(db, actor, issue).map(|issue| issue.id.into()),
        },
    });
    let issue = issue.transpose()?;
    let matching = || -> Result<Entries> {
        let entries = match issue {
            Some(id) => own(actor)?.filter(inbox_entries::issue_id.eq(id).or(inbox_entries::id.eq(id))),
            None => in_folder(actor, query.folder.unwrap_or_default())?,
        };
        Ok(match query.unread {
            Some(unread) => entries.filter(inbox_entries::unread.eq(unread)),
            None => entries,
        })
    };
    let rows = matching()?
        .order((inbox_entries::need.is_null(), inbox_entries::updated_at.desc(), inbox_entries::id))
        .limit(limit.into())
        .offset(query.offset.unwrap_or(0).into())
        .load(db)?;
    Ok(InboxList { entries: views(db, actor, rows)?, total: matching()?.count().get_result(db)? })
}

/// Among the entries that have no issue to be named by.
fn by_short_id(db: &mut Db, actor: &Actor, text: &str) -> Result<Option<InboxId>> {
    if !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(None);
    }
    let ids: Vec<InboxId> =
        own(actor)?.filter(inbox_entries::issue_id.is_null()).select(inbox_entries::id).load(db)?;
    Ok(ids.into_iter().find(|id| id.short().eq_ignore_ascii_case(text)))
}

pub fn count(db: &mut Db, actor: &Actor) -> Result<InboxCount> {
    let inbox = || in_folder(actor, InboxFolder::Inbox);
    Ok(InboxCount {
        unread: inbox()?.filter(inbox_entries::unread.eq(true)).count().get_result(db)?,
        needs_you: inbox()?.filter(inbox_entries::need.is_not_null()).count().get_result(db)?,
    })
}

pub(crate) fn many(db: &mut Db, actor: &Actor, ids: &[AnyId]) -> Result<Vec<InboxEntry>> {
    let rows = own(actor)?.filter(inbox_entries::id.eq_any(ids)).load(db)?;
    views(db, actor, rows)
}

/// An issue's entries go with it into the trash, and out again. Coming back is not news.
pub(crate) fn follow_issue(tx: &mut Tx, actor: &Actor, issue: IssueId, to: WorkspaceId) -> Result<()> {
    diesel::update(inbox_entries::table.filter(inbox_entries::issue_id.eq(issue)))
        .set(inbox_entries::workspace_id.eq(to))
        .execute(tx.db)?;
    let action = if to == actor.workspace() { Action::Restored } else { Action::Deleted };
    entries_of(tx.db, issue)?.iter().try_for_each(|entry| entry.announce(tx, actor, action))
}

/// Has those who show the issue's entries read them again.
pub(crate) fn refresh(tx: &mut Tx, actor: &Actor, issue: IssueId) -> Result<()> {
    entries_of(tx.db, issue)?.iter().try_for_each(|entry| entry.announce(tx, actor, Action::Updated))
}

pub(crate) fn forget_issue(tx: &mut Tx, issue: IssueId) -> Result<()> {
    diesel::delete(inbox_entries::table.filter(inbox_entries::issue_id.eq(issue))).execute(tx.db)?;
    Ok(())
}

/// Whoever shows the start of a deleted comment is told to stop.
pub(crate) fn forget_comments(
    tx: &mut Tx,
    actor: &Actor,
    issue: IssueId,
    gone: &HashSet<CommentId>,
) -> Result<()> {
    for entry in entries_of(tx.db, issue)? {
        if entry.comment_id.is_some_and(|comment| gone.contains(&comment)) {
            EntryRow { comment_id: None, ..entry }.save(tx, actor)?;
        }
    }
    Ok(())
}

/// Drops the inbox, preferences and subscriptions of someone who is no longer a member.
pub(crate) fn forget_member(tx: &mut Tx, actor: &Actor, user: UserId) -> Result<()> {
    let places = vec![actor.workspace(), issues::trash::trash_of(actor.workspace())];
    let theirs = inbox_entries::user_id.eq(user).and(inbox_entries::workspace_id.eq_any(places));
    diesel::delete(inbox_entries::table.filter(theirs)).execute(tx.db)?;
    preferences::forget(tx, actor, user)?;
    subscribers::forget_member(tx, actor, user)
}

fn own<'a>(actor: &Actor) -> Result<Entries<'a>> {
    let person = actor.require_person()?;
    let theirs = inbox_entries::user_id.eq(person).and(inbox_entries::workspace_id.eq(actor.workspace()));
    Ok(inbox_entries::table.filter(theirs).into_boxed())
}

fn in_folder<'a>(actor: &Actor, folder: InboxFolder) -> Result<Entries<'a>> {
    let entries = own(actor)?.filter(inbox_entries::archived.eq(folder == InboxFolder::Archived));
    Ok(match folder {
        InboxFolder::Snoozed => entries.filter(inbox_entries::snoozed_until.is_not_null()),
        InboxFolder::Inbox | InboxFolder::Archived => entries.filter(inbox_entries::snoozed_until.is_null()),
    })
}

fn entries_of(db: &mut Db, issue: IssueId) -> Result<Vec<EntryRow>> {
    Ok(inbox_entries::table.filter(inbox_entries::issue_id.eq(issue)).load(db)?)
}

/// An entry copies no text, so it cannot go on showing what has been edited away.
fn views(db: &mut Db, actor: &Actor, rows: Vec<EntryRow>) -> Result<Vec<InboxEntry>> {
    let ids = |id: fn(&EntryRow) -> Option<AnyId>| rows.iter().filter_map(id).collect::<Vec<_>>();
    let issues = issues::many(db, actor, &ids(|row| row.issue_id.map(Into::into)))?;
    let mut issues: HashMap<_, _> = issues.into_iter().map(|issue| (issue.id, issue)).collect();
    let comment_ids = ids(|row| row.comment_id.map(Into::into));
    let said = if comment_ids.is_empty() { Vec::new() } else { comments::many(db, actor, &comment_ids)? };
    let run_ids = ids(|row| {
        row.run_id.filter(|_| matches!(row.kind, InboxKind::RunFailed | InboxKind::Waiting)).map(Into::into)
    });
    let troubled = if run_ids.is_empty() { Vec::new() } else { runs::many(db, actor, &run_ids)? };
    let open: Vec<_> =
        issues.values().filter(|issue| !issue.status_category.is_closed()).map(|issue| issue.id).collect();
    let mut questions: Vec<Comment> =
        comments::questions::open(db, &open)?.into_iter().map(Into::into).collect();
    let view = |row: EntryRow| {
        let issue = match row.issue_id {
            Some(id) => Some(issues.remove(&id)?),
            None => None,
        };
        let comment = said.iter().find(|comment| Some(comment.id) == row.comment_id);
        let trouble = || {
            let run = troubled.iter().find(|run| Some(run.id) == row.run_id)?;
            run.wait.as_ref().map(|wait| &*wait.text).or(run.error.as_deref())
        };
        let notice = issue.as_ref().and_then(|issue| issue.notice.as_ref());
        let obstacle = notice.filter(|notice| {
            matches!(
                (row.kind, notice.kind),
                (InboxKind::Blocked, NoticeKind::Blocked)
                    | (InboxKind::ChainStopped, NoticeKind::ChainStopped)
            )
        });
        let wording = row.wording.as_deref();
        let text = comment.map(|comment| &*comment.content).or_else(trouble).or(obstacle.map(|it| &*it.text));
        Some(InboxEntry {
            id: row.id,
            issue_id: row.issue_id,
            identifier: issue.as_ref().map(|issue| issue.identifier.clone()),
            title: issue.as_ref().map(|issue| &issue.title).or(wording.map(|it| &it.title))?.clone(),
            status: issue.as_ref().map(|issue| issue.status.clone()),
            status_category: issue.as_ref().map(|issue| issue.status_category),
            link: wording.map(|wording| wording.link.clone()),
            kind: row.kind,
            need: row.need,
            actor_type: row.actor_type,
            actor_id: row.actor_id,
            comment_id: row.comment_id,
            task_id: row.run_id,
            questions: questions.extract_if(.., |question| Some(question.issue_id) == row.issue_id).collect(),
            held_task_id: notice.filter(|it| it.kind == NoticeKind::ChainStopped).and_then(|it| it.task_id),
            excerpt: text.map(markdown::excerpt).or(wording.map(|wording| wording.text.clone())),
            unread: row.unread,
            archived: row.archived,
            snoozed_until: row.snoozed_until,
            updated_at: row.updated_at,
        })
    };
    Ok(rows.into_iter().filter_map(view).collect())
}
