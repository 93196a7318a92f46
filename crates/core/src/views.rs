//! Saved lists of issues, each private to its owner or shared with the workspace.

use diesel::prelude::*;
use muster_api::{
    Action, CreateView, IssueQuery, JsonObject, SubjectType, Timestamp, UpdateView, UserId, View, ViewId,
    ViewList, WorkspaceId,
};

use crate::events::Change;
use crate::input::{self, set};
use crate::issues::Sort;
use crate::issues::filter::Filter;
use crate::store::Json;
use crate::store::schema::views;
use crate::{Actor, Db, Error, Result, Tx};

const PER_PERSON: usize = 200;
const SETTING_BYTES: usize = 16_384;

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = views, treat_none_as_default_value = false)]
struct ViewRow {
    id: ViewId,
    workspace_id: WorkspaceId,
    owner_id: UserId,
    name: String,
    shared: bool,
    query: Json<IssueQuery>,
    display: Json<JsonObject>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl From<ViewRow> for View {
    fn from(row: ViewRow) -> Self {
        let ViewRow { id, workspace_id, owner_id, name, shared, query, display, created_at, updated_at } =
            row;
        let (filter, display) = (query.into_inner(), display.into_inner());
        Self { id, workspace_id, owner_id, name, shared, filter, display, created_at, updated_at }
    }
}

pub fn list(db: &mut Db, actor: &Actor) -> Result<ViewList> {
    let mut rows = visible(db, actor)?;
    rows.sort_by_cached_key(|row| (row.name.to_lowercase(), row.created_at));
    Ok(ViewList { views: rows.into_iter().map(View::from).collect() })
}

pub fn get(db: &mut Db, actor: &Actor, id: ViewId) -> Result<View> {
    load(db, actor, id).map(View::from)
}

pub fn create(tx: &mut Tx, actor: &Actor, new: CreateView) -> Result<View> {
    let mut row = ViewRow {
        id: ViewId::random(),
        workspace_id: actor.workspace(),
        owner_id: actor.require_person()?,
        name: String::new(),
        shared: false,
        query: Json::new(IssueQuery::default()),
        display: Json::new(JsonObject::new()),
        created_at: tx.now,
        updated_at: tx.now,
    };
    let owned = visible(tx.db, actor)?.iter().filter(|other| other.owner_id == row.owner_id).count();
    input::at_most("views for one person", owned + 1, PER_PERSON)?;
    let fields =
        UpdateView { name: Some(new.name), shared: new.shared, filter: new.filter, display: new.display };
    apply(tx.db, actor, &mut row, fields)?;
    diesel::insert_into(views::table).values(&row).execute(tx.db)?;
    announce(tx, actor, row.id, Action::Created, row.shared)?;
    Ok(row.into())
}

pub fn update(tx: &mut Tx, actor: &Actor, id: ViewId, changes: UpdateView) -> Result<View> {
    let mut row = load(tx.db, actor, id)?;
    actor.require_owner_or_admin(row.owner_id, "change a view")?;
    let was_shared = row.shared;
    apply(tx.db, actor, &mut row, changes)?;
    row.updated_at = tx.now;
    diesel::update(views::table.find(id)).set(&row).execute(tx.db)?;
    announce(tx, actor, id, Action::Updated, was_shared || row.shared)?;
    Ok(row.into())
}

pub fn delete(tx: &mut Tx, actor: &Actor, id: ViewId) -> Result<()> {
    let row = load(tx.db, actor, id)?;
    actor.require_owner_or_admin(row.owner_id, "delete a view")?;
    diesel::delete(views::table.find(id)).execute(tx.db)?;
    announce(tx, actor, id, Action::Deleted, row.shared)
}

pub(crate) fn forget_private(tx: &mut Tx, actor: &Actor, owner: UserId) -> Result<()> {
    let theirs = views::workspace_id.eq(actor.workspace()).and(views::owner_id.eq(owner));
    diesel::delete(views::table.filter(theirs.and(views::shared.eq(false)))).execute(tx.db)?;
    Ok(())
}

/// The workspace hears nothing of private views.
fn announce(tx: &mut Tx, actor: &Actor, id: ViewId, action: Action, shared: bool) -> Result<()> {
    if shared {
        Change::new(SubjectType::View, id, action).record(tx, actor)?;
    }
    Ok(())
}

fn apply(db: &mut Db, actor: &Actor, row: &mut ViewRow, changes: UpdateView) -> Result<()> {
    set(&mut row.name, changes.name, |name| input::line("name", &name, input::NAME_CHARS))?;
    set(&mut row.shared, changes.shared, Ok)?;
    set(&mut row.display, changes.display, |display| {
        input::shallow("display", &display)?;
        small("display", display)
    })?;
    set(&mut row.query, changes.filter, |query| {
        Filter::parse(db, actor, &query)?;
        Sort::parse(db, actor, &query)?;
        small("filter", IssueQuery { limit: None, offset: None, ..query })
    })
}

fn small<T: serde::Serialize>(field: &str, value: T) -> Result<Json<T>> {
    let bytes = serde_json::to_vec(&value).map_err(Error::internal)?.len();
    input::at_most(&format!("bytes in {field}"), bytes, SETTING_BYTES)?;
    Ok(Json::new(value))
}

fn load(db: &mut Db, actor: &Actor, id: ViewId) -> Result<ViewRow> {
    visible(db, actor)?.into_iter().find(|row| row.id == id).ok_or_else(|| Error::not_found("view"))
}

fn visible(db: &mut Db, actor: &Actor) -> Result<Vec<ViewRow>> {
    let allowed = views::shared.or(views::owner_id.nullable().eq(actor.person()));
    Ok(views::table.filter(views::workspace_id.eq(actor.workspace()).and(allowed)).load(db)?)
}
