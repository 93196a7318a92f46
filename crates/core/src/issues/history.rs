//! The events that tell of a change. They hold names as well as ids, so that a timeline still reads
//! after what it mentions is gone.

use std::collections::{BTreeSet, HashMap};

use diesel::prelude::*;
use muster_api::{Action, IssueId, JsonObject, Priority, SubjectType};
use serde::Serialize;
use serde_json::Value;

use super::{IssueRow, blockers, teammates};
use crate::events::Change;
use crate::store::Json;
use crate::store::schema::{events, issues};
use crate::{Actor, Db, Result, labels, projects, properties, statuses};

/// An event for each change that the timeline shows, or else one that only says the issue changed.
pub(super) fn between(
    db: &mut Db,
    actor: &Actor,
    before: &IssueRow,
    after: &IssueRow,
) -> Result<Vec<Change>> {
    let event = |action| Change::new(SubjectType::Issue, after.id, action);
    let revised = |change: Change| change.with("revision", after.revision);
    let assignee = (before.assignee_id != after.assignee_id).then(|| {
        event(Action::AssigneeChanged)
            .with("from_type", before.assignee_type)
            .with("from_id", before.assignee_id)
            .with("to_type", after.assignee_type)
            .with("to_id", after.assignee_id)
    });
    let changes = [
        changed(event(Action::TitleChanged), &before.title, &after.title).map(revised),
        (before.description != after.description).then(|| revised(event(Action::DescriptionUpdated))),
        assignee,
        named(event(Action::StatusChanged), Some(&before.status), Some(&after.status), |key| {
            statuses::custom_name(db, actor, key)
        })?,
        changed(
            event(Action::PriorityChanged),
            Priority::from_rank(before.priority),
            Priority::from_rank(after.priority),
        ),
        changed(event(Action::StartDateChanged), &before.start_date, &after.start_date),
        changed(event(Action::DueDateChanged), &before.due_date, &after.due_date),
        named(event(Action::ProjectChanged), before.project_id, after.project_id, |id| {
            Ok(Some(projects::load(db, actor, id)?.title))
        })?,
        named(event(Action::ParentChanged), before.parent_id, after.parent_id, |id| key_of(db, actor, id))?,
        changed(event(Action::StageChanged), before.stage, after.stage),
        changed(event(Action::ModelChanged), &before.model, &after.model),
    ];
    let mut changes: Vec<_> = changes.into_iter().flatten().collect();
    changes.extend(blockers::history(actor, before, after));

    let relabelled = before.labels.symmetric_difference(&after.labels).copied().collect();
    for label in labels::among(db, actor, &relabelled)? {
        let action = if after.labels.contains(&label.id) { Action::LabelAdded } else { Action::LabelRemoved };
        changes.push(
            event(action).with("label_id", label.id).with("name", label.name).with("color", label.color),
        );
    }
    if before.properties != after.properties {
        for property in properties::all(db, actor)? {
            let id = property.id.to_string();
            let (from, to) = (before.properties.get(&id), after.properties.get(&id));
            let change = event(Action::PropertyChanged).with("property_id", &id).with("name", &property.name);
            changes.extend(named(change, from, to, |value| {
                let names = if property.kind.names_actors() { teammates(db, actor)? } else { HashMap::new() };
                Ok(Some(property.display(value, |id| names.get(&id).cloned())))
            })?);
        }
    }
    if before.metadata != after.metadata {
        for key in before.metadata.keys().chain(after.metadata.keys()).collect::<BTreeSet<_>>() {
            let change = event(Action::MetadataChanged).with("key", key);
            changes.extend(changed(change, before.metadata.get(key), after.metadata.get(key)));
        }
    }
    Ok(if changes.is_empty() { vec![event(Action::Updated)] } else { changes })
}

/// The revision that the last change of the title or the description made, or 0.
pub(super) fn revision_of_last(db: &mut Db, issue: &IssueRow, action: Action) -> Result<i64> {
    let details: Option<Json<JsonObject>> = events::table
        .filter(events::issue_id.eq(issue.id).and(events::action.eq(action)))
        .order(events::seq.desc())
        .select(events::details)
        .first(db)
        .optional()?;
    Ok(details.and_then(|details| details.get("revision").and_then(Value::as_i64)).unwrap_or(0))
}

fn changed<T: PartialEq + Serialize>(change: Change, from: T, to: T) -> Option<Change> {
    (from != to).then(|| change.with("from", from).with("to", to))
}

fn named<T: Copy + PartialEq + Serialize>(
    change: Change,
    from: Option<T>,
    to: Option<T>,
    mut name_of: impl FnMut(T) -> Result<Option<String>>,
) -> Result<Option<Change>> {
    let Some(mut change) = changed(change, from, to) else { return Ok(None) };
    for (detail, value) in [("from_name", from), ("to_name", to)] {
        if let Some(name) = value.map(&mut name_of).transpose()?.flatten() {
            change = change.with(detail, name);
        }
    }
    Ok(Some(change))
}

/// The parent may be in the trash by now.
fn key_of(db: &mut Db, actor: &Actor, parent: IssueId) -> Result<Option<String>> {
    let number = issues::table.find(parent).select(issues::number).get_result(db).optional()?;
    Ok(number.map(|number| actor.issue_key(number)))
}
