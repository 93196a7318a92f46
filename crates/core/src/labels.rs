//! Coloured words that issues carry.

use std::collections::BTreeSet;

use diesel::prelude::*;
use muster_api::{
    Action, CreateLabel, Label, LabelId, LabelList, Labelled, SubjectType, Timestamp, UpdateLabel,
    WorkspaceId,
};

use crate::error::Found;
use crate::events::Change;
use crate::input::{self, set};
use crate::store::schema::labels;
use crate::{Actor, Db, Error, Result, Tx, issues};

const IN_WORKSPACE: usize = 1_000;
const ON_ISSUE: usize = 50;

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = labels, treat_none_as_default_value = false)]
struct LabelRow {
    id: LabelId,
    workspace_id: WorkspaceId,
    name: String,
    color: String,
    description: String,
    usage_count: i64,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl From<LabelRow> for Label {
    fn from(row: LabelRow) -> Self {
        let LabelRow { id, workspace_id, name, color, description, usage_count, created_at, updated_at } =
            row;
        let resource_type = Labelled::Issue;
        Self {
            id,
            workspace_id,
            name,
            color,
            description,
            resource_type,
            usage_count,
            created_at,
            updated_at,
        }
    }
}

pub fn list(db: &mut Db, actor: &Actor) -> Result<LabelList> {
    Ok(by_name(labels::table.filter(labels::workspace_id.eq(actor.workspace())).load(db)?).into())
}

pub fn get(db: &mut Db, actor: &Actor, id: LabelId) -> Result<Label> {
    load(db, actor, id).map(Label::from)
}

pub fn create(tx: &mut Tx, actor: &Actor, new: CreateLabel) -> Result<Label> {
    actor.require_person()?;
    let mut row = LabelRow {
        id: LabelId::random(),
        workspace_id: actor.workspace(),
        name: String::new(),
        color: input::GREY.to_owned(),
        description: String::new(),
        usage_count: 0,
        created_at: tx.now,
        updated_at: tx.now,
    };
    let fields = UpdateLabel { name: Some(new.name), color: new.color, description: new.description };
    apply(tx.db, actor, &mut row, fields)?;
    diesel::insert_into(labels::table).values(&row).execute(tx.db)?;
    Change::new(SubjectType::Label, row.id, Action::Created).record(tx, actor)?;
    Ok(row.into())
}

pub fn update(tx: &mut Tx, actor: &Actor, id: LabelId, changes: UpdateLabel) -> Result<Label> {
    actor.require_person()?;
    let mut row = load(tx.db, actor, id)?;
    apply(tx.db, actor, &mut row, changes)?;
    row.updated_at = tx.now;
    diesel::update(labels::table.find(id)).set(&row).execute(tx.db)?;
    Change::new(SubjectType::Label, id, Action::Updated).record(tx, actor)?;
    Ok(row.into())
}

/// Every issue loses it, and that cannot be undone.
pub fn delete(tx: &mut Tx, actor: &Actor, id: LabelId) -> Result<()> {
    actor.require_admin("delete a label")?;
    let row = load(tx.db, actor, id)?;
    issues::values::forget_label(tx, actor, id)?;
    diesel::delete(labels::table.find(id)).execute(tx.db)?;
    Change::new(SubjectType::Label, id, Action::Deleted).with("name", row.name).record(tx, actor).map(drop)
}

/// The labels that an issue has after a change.
pub(crate) fn merged(
    db: &mut Db,
    actor: &Actor,
    kept: &BTreeSet<LabelId>,
    added: &BTreeSet<LabelId>,
    removed: &[LabelId],
) -> Result<BTreeSet<LabelId>> {
    input::at_most("labels on one issue", added.len(), ON_ISSUE)?;
    let mut labels: BTreeSet<_> = among(db, actor, &(kept | added))?.iter().map(|label| label.id).collect();
    if let Some(unknown) = added.difference(&labels).next() {
        return Err(Error::invalid(format_args!("label {unknown} not found")));
    }
    labels.retain(|label| !removed.contains(label));
    input::at_most("labels on one issue", labels.len(), ON_ISSUE)?;
    Ok(labels)
}

/// Those of `ids` that exist, in order of name.
pub(crate) fn among(db: &mut Db, actor: &Actor, ids: &BTreeSet<LabelId>) -> Result<Vec<Label>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let mut rows: Vec<LabelRow> = labels::table.filter(labels::id.eq_any(ids)).load(db)?;
    rows.retain(|row| row.workspace_id == actor.workspace());
    Ok(by_name(rows))
}

fn apply(db: &mut Db, actor: &Actor, row: &mut LabelRow, changes: UpdateLabel) -> Result<()> {
    set(&mut row.name, changes.name, |name| {
        let mut others = list(db, actor)?.labels;
        others.retain(|other| other.id != row.id);
        input::at_most("labels in a workspace", others.len() + 1, IN_WORKSPACE)?;
        input::unused_name("label", &name, others.iter().map(|other| other.name.as_str()))
    })?;
    set(&mut row.color, changes.color, |color| input::color(&color))?;
    set(&mut row.description, changes.description, input::summary)
}

fn load(db: &mut Db, actor: &Actor, id: LabelId) -> Result<LabelRow> {
    labels::table
        .find(id)
        .filter(labels::workspace_id.eq(actor.workspace()))
        .get_result(db)
        .or_not_found("label")
}

fn by_name(mut rows: Vec<LabelRow>) -> Vec<Label> {
    rows.sort_by_cached_key(|row| row.name.to_lowercase());
    rows.into_iter().map(Label::from).collect()
}
