use diesel::prelude::*;
use muster_api::{
    Action, ActorType, AnyId, IssueId, Notice, Priority, ProjectId, StatusCategory, SubjectType, Timestamp,
};

use super::{IssueRow, counts};
use crate::events::Change;
use crate::store::Json;
use crate::store::schema::issues;
use crate::{Actor, Result, Tx};

/// Declares the columns that can change. Only those that did are written, so that the database
/// leaves the other columns' indexes alone.
macro_rules! changeable {
    ($($column:ident: $kind:ty,)*) => {
        #[derive(AsChangeset)]
        #[diesel(table_name = issues)]
        struct Changed {
            $($column: Option<$kind>,)*
        }

        impl Changed {
            fn between(before: &IssueRow, after: &IssueRow) -> Option<Self> {
                let changed = Self { $($column: (before.$column != after.$column).then(|| after.$column.clone()),)* };
                [$(changed.$column.is_some()),*].contains(&true).then_some(changed)
            }
        }
    };
}

changeable! {
    status: String,
    category: StatusCategory,
    priority: i32,
    assignee_type: Option<ActorType>,
    assignee_id: Option<AnyId>,
    parent_id: Option<IssueId>,
    project_id: Option<ProjectId>,
    position: f64,
    stage: Option<i32>,
    start_date: Option<String>,
    due_date: Option<String>,
    cost_ticks: Option<i64>,
    notice: Option<Json<Notice>>,
    title: String,
    title_key: String,
    description: Option<String>,
}

/// Writes what differs between the two and logs it. If nothing does, nothing happens.
pub(crate) fn save(tx: &mut Tx, actor: &Actor, before: &IssueRow, mut after: IssueRow) -> Result<IssueRow> {
    let Some(changed) = Changed::between(before, &after) else { return Ok(after) };
    let (revision, now): (i64, Timestamp) = (before.revision + 1, tx.now);
    diesel::update(issues::table.find(after.id))
        .set((
            changed,
            issues::revision.eq(revision),
            issues::updated_at.eq(now),
            issues::last_activity_at.eq(now),
        ))
        .execute(tx.db)?;
    (after.revision, after.updated_at, after.last_activity_at) = (revision, now, now);
    counts::moved(tx, before, &after)?;
    for change in history(before, &after) {
        change.record(tx, actor)?;
    }
    Ok(after)
}

/// Notes activity that changes nothing on the issue itself.
pub(crate) fn touch(tx: &mut Tx, issue: &IssueRow) -> Result<()> {
    diesel::update(issues::table.find(issue.id)).set(issues::last_activity_at.eq(tx.now)).execute(tx.db)?;
    Ok(())
}

/// An event for each change that the timeline shows, or else one that only says the issue changed.
fn history(before: &IssueRow, after: &IssueRow) -> Vec<Change> {
    fn changed<T: PartialEq + serde::Serialize>(change: Change, from: T, to: T) -> Option<Change> {
        (from != to).then(|| change.with("from", from).with("to", to))
    }
    let event = |action| Change::new(SubjectType::Issue, after.id, action);
    let assignee = (before.assignee_id != after.assignee_id).then(|| {
        event(Action::AssigneeChanged)
            .with("from_type", before.assignee_type)
            .with("from_id", before.assignee_id)
            .with("to_type", after.assignee_type)
            .with("to_id", after.assignee_id)
    });
    let changes = [
        changed(event(Action::TitleChanged), &before.title, &after.title),
        (before.description != after.description).then(|| event(Action::DescriptionUpdated)),
        assignee,
        changed(event(Action::StatusChanged), &before.status, &after.status),
        changed(
            event(Action::PriorityChanged),
            Priority::from_rank(before.priority),
            Priority::from_rank(after.priority),
        ),
        changed(event(Action::StartDateChanged), &before.start_date, &after.start_date),
        changed(event(Action::DueDateChanged), &before.due_date, &after.due_date),
        changed(event(Action::ProjectChanged), before.project_id, after.project_id),
    ];
    let changes: Vec<_> = changes.into_iter().flatten().collect();
    if changes.is_empty() { vec![event(Action::Updated)] } else { changes }
}
