//! Deleted issues, which can be restored for 30 days.
//!
//! A deleted issue keeps its row and all that hangs on it, but moves to a workspace id that no actor
//! has. No query can forget its workspace, so none can forget to leave the trash out.

use std::collections::HashSet;
use std::time::Duration;

use diesel::prelude::*;
use muster_api::{
    Action, DeletedIssue, Issue, IssueId, IssueList, SubjectType, Timestamp, Trash, TrashQuery, UserId,
    WorkspaceId,
};
use uuid::Uuid;

use super::edit::descends_from;
use super::list::{children_of, page_size};
use super::{IssueRow, blockers, counts, load, numbered, save, selection, stages, values, views};
use crate::events::Change;
use crate::store::Json;
use crate::store::schema::{deleted_issues as deleted, events, issues};
use crate::{
    Actor, Db, Error, ErrorKind, Result, Tx, comments, inbox, labels, projects, proof, properties, runs,
    statuses, workspaces,
};

const KEPT: Duration = Duration::from_hours(30 * 24);
/// How many issues one command purges.
const PURGE_CHUNK: i64 = 50;

#[derive(Queryable, Insertable)]
#[diesel(table_name = deleted, treat_none_as_default_value = false)]
struct DeletedRow {
    issue_id: IssueId,
    workspace_id: WorkspaceId,
    deleted_by: UserId,
    deleted_at: Timestamp,
    children: Json<Vec<IssueId>>,
}

/// Inverting a random UUID spoils its version, so this is never a workspace's id.
pub(crate) fn trash_of(workspace: WorkspaceId) -> WorkspaceId {
    WorkspaceId(Uuid::from_u128(!workspace.0.as_u128()))
}

pub fn list(db: &mut Db, actor: &Actor, query: &TrashQuery) -> Result<Trash> {
    let own = deleted::workspace_id.eq(actor.workspace());
    let rows: Vec<(DeletedRow, IssueRow)> = deleted::table
        .inner_join(issues::table.on(issues::id.eq(deleted::issue_id)))
        .filter(own)
        .order((deleted::deleted_at.desc(), deleted::issue_id))
        .limit(page_size(query.limit))
        .offset(query.offset.unwrap_or(0).into())
        .load(db)?;
    let (deletions, rows): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    let issues = views(db, actor, rows)?.into_iter().zip(deletions).map(|(issue, deletion)| DeletedIssue {
        issue: Issue { workspace_id: deletion.workspace_id, ..issue },
        deleted_by_id: deletion.deleted_by,
        deleted_at: deletion.deleted_at,
        purge_at: deletion.deleted_at + KEPT,
    });
    Ok(Trash { issues: issues.collect(), total: deleted::table.filter(own).count().get_result(db)? })
}

/// Their runs are cancelled. Their other sub-issues stay, without a parent.
pub fn delete(tx: &mut Tx, actor: &Actor, references: &[String]) -> Result<()> {
    let person = actor.require_person()?;
    let rows = selection(tx.db, actor, actor.workspace(), references)?;
    let doomed: Vec<_> = rows.iter().map(|row| row.id).collect();
    for &id in &doomed {
        runs::cancel_on(tx, actor, id)?;
        proof::follow_trash(tx, actor, id, false)?;
        inbox::follow_issue(tx, actor, id, trash_of(actor.workspace()))?;
        let issue = load(tx.db, actor, id)?;
        counts::add(tx, &issue, -1)?;
        values::removed(tx, &issue)?;
        diesel::update(issues::table.find(id))
            .set(issues::workspace_id.eq(trash_of(actor.workspace())))
            .execute(tx.db)?;
        Change::new(SubjectType::Issue, id, Action::Deleted).record(tx, actor)?;
    }
    for issue_id in doomed {
        let gone = issues::table.find(issue_id).get_result(tx.db)?;
        blockers::pass_on(tx, actor, &gone)?;
        let children = children_of(tx.db, actor, issue_id)?;
        for child in &children {
            save(tx, actor, child, IssueRow { parent_id: None, ..child.clone() })?;
        }
        let children = Json::new(children.iter().map(|child| child.id).collect());
        let row = DeletedRow {
            issue_id,
            workspace_id: actor.workspace(),
            deleted_by: person,
            deleted_at: tx.now,
            children,
        };
        diesel::insert_into(deleted::table).values(&row).execute(tx.db)?;
    }
    stages::after_leaving(tx, actor, &rows)
}

/// Each comes back without whatever has gone meanwhile, and starts no run.
pub fn restore(tx: &mut Tx, actor: &Actor, references: &[String]) -> Result<IssueList> {
    actor.require_person()?;
    let rows =
        selection(tx.db, actor, trash_of(actor.workspace()), references).map_err(|error| {
            match error.kind {
                ErrorKind::NotFound => {
                    error.hint("`muster issue trash` lists the issues that can be restored.")
                }
                _ => error,
            }
        })?;
    let (ids, numbers): (HashSet<_>, Vec<_>) = rows.iter().map(|row| (row.id, row.number)).unzip();
    let mut restored = Vec::new();
    for row in rows {
        let issue = reconciled(tx.db, actor, row, &ids)?;
        diesel::update(issues::table.find(issue.id)).set(&issue).execute(tx.db)?;
        counts::add(tx, &issue, 1)?;
        values::added(tx, &issue)?;
        Change::new(SubjectType::Issue, issue.id, Action::Restored).record(tx, actor)?;
        inbox::follow_issue(tx, actor, issue.id, actor.workspace())?;
        proof::follow_trash(tx, actor, issue.id, !issue.category.is_closed())?;
        restored.push(issue);
    }
    for issue in restored {
        take_back_children(tx, actor, issue.id)?;
        blockers::pass_on(tx, actor, &issue)?;
        let issue = load(tx.db, actor, issue.id)?;
        let current = blockers::refreshed(tx.db, actor, &issue)?;
        let issue = save(tx, actor, &issue, current)?;
        // Unless it says why it waits, it is like one that was assigned without being started.
        if issue.notice.is_none() {
            let unassigned = IssueRow { assignee_type: None, assignee_id: None, ..issue.clone() };
            runs::wake::after_edit(tx, actor, &unassigned, issue, runs::wake::Asked::NOT_TO_START)?;
        }
    }
    runs::flag_stranded(tx, actor)?;
    let rows = numbered(tx.db, actor, &numbers)?;
    let seq = tx.counters(actor.workspace())?.last_event;
    Ok(IssueList { total: rows.len() as i64, issues: views(tx.db, actor, rows)?, seq })
}

fn reconciled(
    db: &mut Db,
    actor: &Actor,
    mut issue: IssueRow,
    restoring: &HashSet<IssueId>,
) -> Result<IssueRow> {
    issue.workspace_id = actor.workspace();
    issue.revision += 1;
    if found(statuses::resolve(db, actor, &issue.status))? != Some((issue.status.clone(), issue.category)) {
        issue.move_to(issue.category);
    }
    if let Some(parent) = issue.parent_id.filter(|parent| !restoring.contains(parent)) {
        issue.parent_id = found(load(db, actor, parent))?.map(|parent| parent.id);
    }
    if let Some(project) = issue.project_id {
        issue.project_id = found(projects::require(db, actor, project))?;
    }
    if let Some(assignee) = issue.assignee_type.zip(issue.assignee_id) {
        let present = found(workspaces::require_teammate(db, actor, "assignee", assignee))?;
        (issue.assignee_type, issue.assignee_id) = present.map(|()| assignee).unzip();
    }
    let squad = issue.assigned_squad().map(|squad| crate::squads::load(db, actor, squad)).transpose()?;
    if let Some(squad) = squad.filter(|squad| squad.archived_at.is_some()) {
        squad.hand_over(&mut issue);
    }
    issue.labels = Json::new(labels::among(db, actor, &issue.labels)?.iter().map(|label| label.id).collect());
    issue.properties = Json::new(properties::still_offered(db, actor, &issue.properties)?);
    Ok(issue)
}

fn take_back_children(tx: &mut Tx, actor: &Actor, parent: IssueId) -> Result<()> {
    let deletion: DeletedRow = deleted::table.find(parent).get_result(tx.db)?;
    diesel::delete(deleted::table.find(parent)).execute(tx.db)?;
    for id in deletion.children.into_inner() {
        if let Some(child) = found(load(tx.db, actor, id))?.filter(|child| child.parent_id.is_none())
            && !descends_from(tx.db, actor, parent, id)?
        {
            save(tx, actor, &child, IssueRow { parent_id: Some(parent), ..child.clone() })?;
        }
    }
    Ok(())
}

/// A refusal means that the thing is gone. A failure stays one.
fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error { kind: ErrorKind::NotFound | ErrorKind::Invalid, .. }) => Ok(None),
        other => other.map(Some),
    }
}

pub fn workspaces_to_purge(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    let expired = deleted::table.filter(deleted::deleted_at.lt(Timestamp::now() - KEPT));
    Ok(expired.select(deleted::workspace_id).distinct().load(db)?)
}

/// Removes, for good, some of the issues that have been in the trash for too long.
pub fn purge(tx: &mut Tx, workspace: WorkspaceId) -> Result<()> {
    let expired: Vec<IssueId> = deleted::table
        .filter(deleted::workspace_id.eq(workspace).and(deleted::deleted_at.lt(tx.now - KEPT)))
        .select(deleted::issue_id)
        .limit(PURGE_CHUNK)
        .load(tx.db)?;
    for id in expired {
        runs::forget_issue(tx, id)?;
        comments::forget_issue(tx, id)?;
        inbox::forget_issue(tx, id)?;
        // Readers that are behind must still learn that it went.
        let history = events::issue_id.eq(id).and(events::action.ne(Action::Deleted));
        diesel::delete(events::table.filter(history)).execute(tx.db)?;
        diesel::delete(deleted::table.find(id)).execute(tx.db)?;
        diesel::delete(issues::table.find(id)).execute(tx.db)?;
    }
    Ok(())
}

/// Makes it look as if everything in the trash was deleted that much earlier.
#[cfg(feature = "fixtures")]
pub fn age(tx: &mut Tx, span: Duration) -> Result<()> {
    diesel::update(deleted::table).set(deleted::deleted_at.eq(tx.now - span)).execute(tx.db)?;
    Ok(())
}
