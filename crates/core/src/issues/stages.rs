//! The sub-issues of one issue that share a stage, or that have none, finish together.

use diesel::prelude::*;
use muster_api::{Action, ActorType, AnyId, InboxKind, IssueId, StatusCategory, SubjectType};

use super::{IssueRow, load};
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

/// An agent cannot take its issue further than review.
fn is_finished(status: StatusCategory) -> bool {
    status.is_closed() || status == StatusCategory::InReview
}

pub(crate) fn are_under_way(db: &mut Db, actor: &Actor, parent: IssueId) -> Result<bool> {
    Ok(parts(db, actor, parent)?.iter().any(|part| !is_finished(part.category)))
}

/// If the issue was the last of its stage to finish, whoever delegated that hears of it.
pub(super) fn after_move(tx: &mut Tx, actor: &Actor, before: &IssueRow, after: &IssueRow) -> Result<()> {
    let Some(parent) =
        after.parent_id.filter(|_| !is_finished(before.category) && is_finished(after.category))
    else {
        return Ok(());
    };
    let mut stage = parts(tx.db, actor, parent)?;
    stage.retain(|part| part.stage == after.stage);
    if !stage.iter().all(|part| is_finished(part.category)) {
        return Ok(());
    }
    Change::new(SubjectType::Issue, parent, Action::StageFinished)
        .with("stage", after.stage)
        .record(tx, actor)?;
    let summary = match after.stage {
        Some(number) => format!("Stage {number} of its sub-issues has finished"),
        None => "Its sub-issues have finished".to_owned(),
    };
    let list: Vec<_> =
        stage.iter().map(|part| format!("{} ({})", actor.issue_key(part.number), part.status)).collect();
    let cause = crate::runs::Cause::event(&summary, format!("{summary}: {}.", list.join(", ")));
    let creators: Vec<_> = stage.iter().map(|part| part.creator).collect();
    let parent = load(tx.db, actor, parent)?;
    if !wake::after_stage(tx, actor, &parent, after.id, &creators, &cause)? && !parent.category.is_closed() {
        inbox::tell(tx, actor, &parent, InboxKind::StageFinished, None)?;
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
