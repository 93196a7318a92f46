use diesel::prelude::*;
use muster_api::{Action, InboxKind, InboxPreferences, SubjectType, UpdateInboxPreferences, UserId};

use crate::events::Change;
use crate::store::Json;
use crate::store::schema::inbox_preferences;
use crate::{Actor, Db, Result, Tx};

pub fn get(db: &mut Db, actor: &Actor) -> Result<InboxPreferences> {
    of(db, actor, actor.require_person()?)
}

pub fn update(tx: &mut Tx, actor: &Actor, changes: UpdateInboxPreferences) -> Result<InboxPreferences> {
    let person = actor.require_person()?;
    let before = of(tx.db, actor, person)?;
    let once_each =
        |kinds: Vec<_>| InboxKind::ALL.iter().copied().filter(|kind| kinds.contains(kind)).collect();
    let preferences = Json::new(InboxPreferences {
        muted: changes.muted.map_or(before.muted, once_each),
        emailed: changes.emailed.map_or(before.emailed, once_each),
    });
    forget(tx, actor, person)?;
    diesel::insert_into(inbox_preferences::table)
        .values((
            inbox_preferences::user_id.eq(person),
            inbox_preferences::workspace_id.eq(actor.workspace()),
            inbox_preferences::preferences.eq(&preferences),
        ))
        .execute(tx.db)?;
    Change::new(SubjectType::Inbox, person, Action::Updated).only_for(person).record(tx, actor)?;
    Ok(preferences.into_inner())
}

pub(super) fn of(db: &mut Db, actor: &Actor, person: UserId) -> Result<InboxPreferences> {
    let stored: Option<Json<InboxPreferences>> = inbox_preferences::table
        .find((person, actor.workspace()))
        .select(inbox_preferences::preferences)
        .get_result(db)
        .optional()?;
    Ok(stored.map(Json::into_inner).unwrap_or_default())
}

pub(super) fn forget(tx: &mut Tx, actor: &Actor, person: UserId) -> Result<()> {
    diesel::delete(inbox_preferences::table.find((person, actor.workspace()))).execute(tx.db)?;
    Ok(())
}
