//! The sub-issues of one issue that share a stage, or that have none, finish together.

use std::collections::HashSet;

use diesel::prelude::*;
use muster_api::{Action, ActorType, AnyId, InboxKind, IssueId, NoticeKind, StatusCategory, SubjectType};

use super::{IssueRow, load, unless_deleted};
use crate::events::Change;
use crate::runs::wake;
use crate::store::schema::issues;
use crate::{Actor, Db, Result, Tx, inbox};

#[derive(Queryable)]
struct Part {
    number: i64,
    stage: Option<i32>,
    status: String,
    category: StatusCategory,
    creator: (ActorType, AnyId),
}

impl Part {
    fn is_finished(&self) -> bool {
        is_finished(self.category)
    }
}

/// An agent cannot take its issue further than review.
fn is_finished(status: StatusCategory) -> bool {
    status.is_closed() || status == StatusCategory::InReview
}

pub(crate) fn are_under_way(db: &mut Db, actor: &Actor, parent: IssueId) -> Result<bool> {
    Ok(parts(db, actor, parent)?.iter().any(|part| !part.is_finished()))
}

/// If the issue was the last of its stage to finish, whoever delegated that hears of it.
pub(super) fn after_move(tx: &mut Tx, actor: &Actor, before: &IssueRow, after: &IssueRow) -> Result<()> {
    if (before.parent_id, before.stage) != (after.parent_id, after.stage) {
        after_leaving(tx, actor, std::slice::from_ref(before))?;
    }
    let Some(parent) =
        after.parent_id.filter(|_| !is_finished(before.category) && is_finished(after.category))
    else {
        return Ok(());
    };
    let mut stage = parts(tx.db, actor, parent)?;
    stage.retain(|part| part.stage == after.stage);
    if !stage.iter().all(Part::is_finished) {
        return Ok(());
    }
    let parent = load(tx.db, actor, parent)?;
    finish(tx, actor, &parent, after, &stage)
}

/// A stage also finishes when all that was left of it is deleted or taken out. `gone` is as it was.
pub(super) fn after_leaving(tx: &mut Tx, actor: &Actor, gone: &[IssueRow]) -> Result<()> {
    let mut seen = HashSet::new();
    for issue in gone.iter().filter(|issue| !is_finished(issue.category)) {
        let Some(parent) = issue.parent_id.filter(|parent| seen.insert((*parent, issue.stage))) else {
            continue;
        };
        let Some(parent) = unless_deleted(tx.db, actor, parent)? else { continue };
        let (mut stage, others): (Vec<_>, Vec<_>) =
            parts(tx.db, actor, parent.id)?.into_iter().partition(|part| part.stage == issue.stage);
        // A stage that has become empty is news only to a leader with nothing else to wait for.
        let is_awaited = parent.notice.as_ref().is_some_and(|notice| notice.kind == NoticeKind::Waiting)
            && others.iter().all(Part::is_finished);
        if stage.iter().all(Part::is_finished) && (is_awaited || !stage.is_empty()) {
            stage.push(Part {
                number: issue.number,
                stage: issue.stage,
                status: "taken out".to_owned(),
                category: issue.category,
                creator: (issue.creator_type, issue.creator_id),
            });
            finish(tx, actor, &parent, issue, &stage)?;
        }
    }
    Ok(())
}

fn finish(tx: &mut Tx, actor: &Actor, parent: &IssueRow, last: &IssueRow, stage: &[Part]) -> Result<()> {
    Change::new(SubjectType::Issue, parent.id, Action::StageFinished)
        .with("stage", last.stage)
        .record(tx, actor)?;
    let summary = match last.stage {
        Some(number) => format!("Stage {number} of its sub-issues has finished"),
        None => "Its sub-issues have finished".to_owned(),
    };
    let list: Vec<_> =
        stage.iter().map(|part| format!("{} ({})", actor.issue_key(part.number), part.status)).collect();
    let cause = crate::runs::Cause::event(&summary, format!("{summary}: {}.", list.join(", ")));
    let creators: Vec<_> = stage.iter().map(|part| part.creator).collect();
    if !wake::after_stage(tx, actor, parent, last.id, &creators, &cause)? && !parent.category.is_closed() {
        inbox::tell(tx, actor, parent, InboxKind::StageFinished, None)?;
    }
    Ok(())
}

fn parts(db: &mut Db, actor: &Actor, parent: IssueId) -> Result<Vec<Part>> {
    let mut parts: Vec<Part> = issues::table
        .filter(issues::workspace_id.eq(actor.workspace()).and(issues::parent_id.eq(parent)))
        .select((
            issues::number,
            issues::stage,
            issues::status,
            issues::category,
            (issues::creator_type, issues::creator_id),
        ))
        .load(db)?;
    parts.sort_by_key(|part| part.number);
    Ok(parts)
}
