//! An issue's discussion.

mod list;

use std::collections::HashSet;

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AnyId, Comment, CommentDigest, CommentId, CommentType, CreateComment, IssueId, RunId,
    SubjectType, Timestamp, WorkspaceId,
};

pub use self::list::list;
use crate::error::Found;
use crate::events::Change;
use crate::issues::{self, IssueRow};
use crate::runs::{self, wake};
use crate::store::schema::comments;
use crate::{Actor, Db, Error, Result, Tx, input};

/// How many comments or timeline entries a read returns.
pub(crate) const NEWEST: i64 = 2_000;

#[derive(Debug, Clone, Queryable, Insertable)]
#[diesel(table_name = comments, treat_none_as_default_value = false)]
pub(crate) struct CommentRow {
    pub id: CommentId,
    workspace_id: WorkspaceId,
    issue_id: IssueId,
    pub seq: i64,
    pub author_type: ActorType,
    pub author_id: AnyId,
    pub kind: CommentType,
    pub parent_id: Option<CommentId>,
    root_id: CommentId,
    pub run_id: Option<RunId>,
    resolved_at: Option<Timestamp>,
    resolved_by_type: Option<ActorType>,
    resolved_by_id: Option<AnyId>,
    revision: i64,
    pub created_at: Timestamp,
    updated_at: Timestamp,
    pub content: String,
}

impl From<CommentRow> for Comment {
    fn from(row: CommentRow) -> Self {
        Self {
            id: row.id,
            issue_id: row.issue_id,
            author_type: row.author_type,
            author_id: row.author_id,
            content: row.content,
            kind: row.kind,
            parent_id: row.parent_id,
            source_task_id: row.run_id,
            resolved_at: row.resolved_at,
            resolved_by_type: row.resolved_by_type,
            resolved_by_id: row.resolved_by_id,
            digest: CommentDigest::default(),
            revision: row.revision,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}

/// A comment whose content has been checked.
pub(crate) struct Draft {
    pub content: String,
    pub kind: CommentType,
    pub parent: Option<CommentId>,
    pub run: Option<RunId>,
}

pub fn create(tx: &mut Tx, actor: &Actor, issue: &str, comment: CreateComment) -> Result<Comment> {
    let issue = issues::resolve(tx.db, actor, issue)?;
    let content = input::filled("content", comment.content, input::BODY_CHARS)?;
    let run = actor.run().map(|run| run.id);
    let row = post(
        tx,
        actor,
        &issue,
        Draft { content, kind: CommentType::Comment, parent: comment.parent_id, run },
    )?;
    wake::after_comment(tx, actor, issue, &row)?;
    Ok(row.into())
}

/// Makes this the one comment that settles its thread.
pub fn resolve(tx: &mut Tx, actor: &Actor, id: CommentId) -> Result<Comment> {
    let comment = load(tx.db, actor, id)?;
    if comment.resolved_at.is_none() {
        reopen(tx, actor, &comment)?;
        mark(tx, actor, &comment, true)?;
    }
    Ok(load(tx.db, actor, id)?.into())
}

/// Reopens the thread that this comment is in.
pub fn unresolve(tx: &mut Tx, actor: &Actor, id: CommentId) -> Result<Comment> {
    let comment = load(tx.db, actor, id)?;
    reopen(tx, actor, &comment)?;
    Ok(load(tx.db, actor, id)?.into())
}

/// Its replies go too.
pub fn delete(tx: &mut Tx, actor: &Actor, id: CommentId) -> Result<()> {
    let person = actor.require_person()?;
    let comment = load(tx.db, actor, id)?;
    if comment.author_id != person.into() && actor.role() < muster_api::Role::Admin {
        return Err(Error::forbidden("only its author and the workspace's admins may delete a comment"));
    }
    let thread: Vec<(CommentId, Option<CommentId>)> = comments::table
        .filter(comments::issue_id.eq(comment.issue_id).and(comments::root_id.eq(comment.root_id)))
        .order(comments::seq)
        .select((comments::id, comments::parent_id))
        .load(tx.db)?;
    let mut gone = HashSet::new();
    for (reply, parent) in thread {
        if reply == id || parent.is_some_and(|parent| gone.contains(&parent)) {
            gone.insert(reply);
            diesel::delete(comments::table.find(reply)).execute(tx.db)?;
            Change::new(SubjectType::Comment, reply, Action::Deleted)
                .on(comment.issue_id)
                .record(tx, actor)?;
        }
    }
    runs::forget_comments(tx, actor, comment.issue_id, &gone)
}

fn reopen(tx: &mut Tx, actor: &Actor, member: &CommentRow) -> Result<()> {
    let thread = comments::issue_id.eq(member.issue_id).and(comments::root_id.eq(member.root_id));
    let resolution =
        comments::table.filter(thread.and(comments::resolved_at.is_not_null())).first(tx.db).optional()?;
    resolution.map_or(Ok(()), |resolution| mark(tx, actor, &resolution, false))
}

fn mark(tx: &mut Tx, actor: &Actor, comment: &CommentRow, resolved: bool) -> Result<()> {
    let (by_type, by_id) = resolved.then(|| actor.signature()).unzip();
    diesel::update(comments::table.find(comment.id))
        .set((
            comments::resolved_at.eq(resolved.then_some(tx.now)),
            comments::resolved_by_type.eq(by_type),
            comments::resolved_by_id.eq(by_id),
            comments::revision.eq(comment.revision + 1),
        ))
        .execute(tx.db)?;
    Change::new(SubjectType::Comment, comment.id, Action::Updated)
        .on(comment.issue_id)
        .record(tx, actor)
        .map(drop)
}

fn load(db: &mut Db, actor: &Actor, id: CommentId) -> Result<CommentRow> {
    comments::table
        .find(id)
        .filter(comments::workspace_id.eq(actor.workspace()))
        .get_result(db)
        .or_not_found("comment")
}

/// Stores a comment and wakes nobody.
pub(crate) fn post(tx: &mut Tx, actor: &Actor, issue: &IssueRow, draft: Draft) -> Result<CommentRow> {
    let id = CommentId::random();
    let root = draft.parent.map(|parent| {
        let beside = comments::id.eq(parent).and(comments::issue_id.eq(issue.id));
        let root = comments::table.filter(beside).select(comments::root_id).get_result(tx.db);
        root.or_not_found("comment on this issue").map_err(|error| error.in_field("parent_id"))
    });
    let root_id = root.transpose()?.unwrap_or(id);
    let (author_type, author_id) = actor.signature();
    let row = CommentRow {
        id,
        workspace_id: actor.workspace(),
        issue_id: issue.id,
        seq: Change::new(SubjectType::Comment, id, Action::Created).on(issue.id).record(tx, actor)?,
        author_type,
        author_id,
        kind: draft.kind,
        parent_id: draft.parent,
        root_id,
        run_id: draft.run,
        resolved_at: None,
        resolved_by_type: None,
        resolved_by_id: None,
        revision: 1,
        created_at: tx.now,
        updated_at: tx.now,
        content: draft.content,
    };
    diesel::insert_into(comments::table).values(&row).execute(tx.db)?;
    if root_id != id {
        // Or the reply would be folded away unread.
        reopen(tx, actor, &row)?;
    }
    issues::touch(tx, issue)?;
    Ok(row)
}

/// Newest first, and at most one more than [`NEWEST`].
pub(crate) fn newest(db: &mut Db, issue: &IssueRow) -> Result<Vec<CommentRow>> {
    Ok(comments::table
        .filter(comments::issue_id.eq(issue.id))
        .order(comments::seq.desc())
        .limit(NEWEST + 1)
        .load(db)?)
}

pub(crate) fn last_from(db: &mut Db, issue: &IssueRow, run: RunId) -> Result<Option<String>> {
    let own = comments::issue_id.eq(issue.id).and(comments::run_id.eq(run));
    Ok(comments::table
        .filter(own)
        .order(comments::seq.desc())
        .select(comments::content)
        .first(db)
        .optional()?)
}

pub(crate) fn many(db: &mut Db, actor: &Actor, ids: &[AnyId]) -> Result<Vec<Comment>> {
    let wanted = comments::id.eq_any(ids).and(comments::workspace_id.eq(actor.workspace()));
    Ok(comments::table.filter(wanted).load::<CommentRow>(db)?.into_iter().map(Comment::from).collect())
}
