//! The audit log: the events that only admins see.
//!
//! What happens to an account belongs in the log of each of its workspaces, but a transaction holds
//! one lock. So the account's command leaves a note per workspace, which [`publish`] then appends.

use std::collections::HashMap;

use diesel::dsl::sql;
use diesel::prelude::*;
use diesel::sql_types::Bool;
use muster_api::{
    Action, AnyId, AuditEntry, AuditPage, AuditQuery, JsonObject, RequestId, SubjectType, Timestamp, UserId,
    WorkspaceId,
};
use serde::Serialize;

use crate::events::{Change, EventRow};
use crate::store::Json;
use crate::store::schema::{account_events, agents, events, members, users};
use crate::{Actor, Bounded, Db, Result, Tx, input};

#[derive(Queryable, Insertable)]
#[diesel(table_name = account_events, treat_none_as_default_value = false)]
struct NoteRow {
    id: RequestId,
    workspace_id: WorkspaceId,
    subject_type: SubjectType,
    subject_id: AnyId,
    action: Action,
    details: Json<JsonObject>,
    actor_id: Option<UserId>,
    created_at: Timestamp,
}

/// Something that happened to an account.
#[must_use]
pub(crate) struct Note {
    user: UserId,
    subject: (SubjectType, AnyId),
    action: Action,
    details: JsonObject,
    actor: Option<UserId>,
}

impl Note {
    pub fn new(user: UserId, action: Action) -> Self {
        let subject = (SubjectType::User, user.into());
        Self { user, subject, action, details: JsonObject::new(), actor: Some(user) }
    }

    pub fn about(self, kind: SubjectType, id: impl Into<AnyId>) -> Self {
        Self { subject: (kind, id.into()), ..self }
    }

    pub fn by_someone_else(self) -> Self {
        Self { actor: None, ..self }
    }

    pub fn with(mut self, name: &str, value: impl Serialize) -> Self {
        self.details.insert(name.to_owned(), serde_json::json!(value));
        self
    }

    pub fn record(self, tx: &mut Tx) -> Result<()> {
        let workspaces = members::table.filter(members::user_id.eq(self.user)).select(members::workspace_id);
        for workspace_id in workspaces.load(tx.db)? {
            let row = NoteRow {
                id: RequestId::random(),
                workspace_id,
                subject_type: self.subject.0,
                subject_id: self.subject.1,
                action: self.action,
                details: Json::new(self.details.clone()),
                actor_id: self.actor,
                created_at: tx.now,
            };
            diesel::insert_into(account_events::table).values(&row).execute(tx.db)?;
        }
        Ok(())
    }
}

pub fn workspaces_with_notes(db: &mut Db) -> Result<Vec<WorkspaceId>> {
    Ok(account_events::table.select(account_events::workspace_id).distinct().load(db)?)
}

/// Turns the workspace's notes into events.
pub fn publish(tx: &mut Tx, workspace: WorkspaceId) -> Result<()> {
    let system = Actor::system(tx.db, workspace)?;
    let notes: Vec<NoteRow> = account_events::table
        .filter(account_events::workspace_id.eq(workspace))
        .order(account_events::created_at)
        .load(tx.db)?;
    for note in notes {
        let change = Change::new(note.subject_type, note.subject_id, note.action);
        let change = note.details.iter().fold(change, |change, (name, value)| change.with(name, value));
        // Everyone sees a teammate's name; the rest is for admins.
        let change = if note.subject_type == SubjectType::Member { change } else { change.for_admins() };
        change.record(tx, &note.actor_id.map_or(system.clone(), |user| system.in_the_name_of(user)))?;
        diesel::delete(account_events::table.find(note.id)).execute(tx.db)?;
    }
    Ok(())
}

pub fn list(db: &mut Db, actor: &Actor, query: &AuditQuery) -> Result<AuditPage> {
    actor.require_admin("read the audit log")?;
    let limit = i64::from(input::within("limit", query.limit.unwrap_or(50), 1..=200)?);
    let actions: Vec<Action> = input::keywords("action", query.action.as_deref(), Action::NAMES)?;
    let kinds: Vec<SubjectType> =
        input::keywords("subject_type", query.subject_type.as_deref(), SubjectType::NAMES)?;
    let mut rows = events::table
        .filter(events::workspace_id.eq(actor.workspace()))
        // A bound value would not let the partial index be used.
        .filter(sql::<Bool>("audience = 'admin'"))
        .filter(events::seq.lt(query.before.unwrap_or(i64::MAX)))
        .into_boxed();
    rows = any_of!(rows, events::action, actions);
    rows = any_of!(rows, events::subject_type, kinds);
    if let Some(id) = query.involving {
        rows = rows.filter(events::actor_id.eq(id).or(events::subject_id.eq(id)));
    }
    if let Some(since) = &query.since {
        rows = rows.filter(events::created_at.ge(input::time("since", since)?));
    }
    if let Some(until) = &query.until {
        rows = rows.filter(events::created_at.lt(input::time("until", until)?));
    }
    let page = Bounded::<EventRow>::cut(rows.order(events::seq.desc()).limit(limit + 1).load(db)?, limit);

    let ids = page.items.iter().flat_map(|row| [Some(row.subject_id), row.actor_id]).flatten();
    let names = names(db, &Vec::from_iter(ids))?;
    let next_before = page.items.last().filter(|_| page.truncated).map(|row| row.seq);
    let entry = |row: EventRow| {
        let recorded_name = row.details.get("name").and_then(|name| name.as_str()).map(str::to_owned);
        AuditEntry {
            seq: row.seq,
            action: row.action,
            subject_type: row.subject_type,
            subject_id: row.subject_id,
            subject_name: names.get(&row.subject_id).cloned().or(recorded_name),
            actor_type: row.actor_type,
            actor_id: row.actor_id,
            actor_name: row.actor_id.and_then(|id| names.get(&id).cloned()),
            details: row.details.into_inner(),
            created_at: row.created_at,
        }
    };
    Ok(AuditPage { entries: page.map(entry).items, next_before })
}

fn names(db: &mut Db, ids: &[AnyId]) -> Result<HashMap<AnyId, String>> {
    let people: Vec<(AnyId, String)> =
        users::table.filter(users::id.eq_any(ids)).select((users::id, users::name)).load(db)?;
    let agents: Vec<(AnyId, String)> =
        agents::table.filter(agents::id.eq_any(ids)).select((agents::id, agents::name)).load(db)?;
    Ok(people.into_iter().chain(agents).collect())
}
