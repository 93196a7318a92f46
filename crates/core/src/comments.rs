//! An issue's discussion.

use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AnyId, Comment, CommentId, CommentType, CreateComment, IssueId, RunId, SubjectType,
    Timestamp, WorkspaceId,
};

use crate::error::Found;
use crate::events::Change;
use crate::issues::{self, IssueRow};
use crate::runs::wake;
use crate::store::schema::comments;
use crate::{Actor, Bounded, Db, Result, Tx, input};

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
    pub run_id: Option<RunId>,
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

pub fn list(db: &mut Db, actor: &Actor, issue: &str) -> Result<Bounded<Comment>> {
    let issue = issues::resolve(db, actor, issue)?;
    Ok(Bounded::cut(newest(db, &issue, 0)?, NEWEST).reversed().map(Comment::from))
}

pub fn create(tx: &mut Tx, actor: &Actor, issue: &str, comment: CreateComment) -> Result<Comment> {
    let issue = issues::resolve(tx.db, actor, issue)?;
    let content = input::filled("content", comment.content, input::BODY_CHARS)?;
    if let Some(parent) = comment.parent_id {
        comments::table
            .filter(comments::id.eq(parent).and(comments::issue_id.eq(issue.id)))
            .select(comments::id)
            .get_result::<CommentId>(tx.db)
            .or_not_found("comment on this issue")
            .map_err(|error| error.in_field("parent_id"))?;
    }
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

/// Stores a comment and wakes nobody.
pub(crate) fn post(tx: &mut Tx, actor: &Actor, issue: &IssueRow, draft: Draft) -> Result<CommentRow> {
    let id = CommentId::random();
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
        run_id: draft.run,
        revision: 1,
        created_at: tx.now,
        updated_at: tx.now,
        content: draft.content,
    };
    diesel::insert_into(comments::table).values(&row).execute(tx.db)?;
    issues::touch(tx, issue)?;
    Ok(row)
}

/// Comments made after event `after`, newest first, and at most one more than [`NEWEST`].
pub(crate) fn newest(db: &mut Db, issue: &IssueRow, after: i64) -> Result<Vec<CommentRow>> {
    let later = comments::issue_id.eq(issue.id).and(comments::seq.gt(after));
    Ok(comments::table.filter(later).order(comments::seq.desc()).limit(NEWEST + 1).load(db)?)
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
