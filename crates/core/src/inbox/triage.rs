//! Marking, archiving and snoozing entries.

use std::collections::HashSet;
use std::time::Duration;

use diesel::prelude::*;
use muster_api::{
    Action, InboxCount, InboxFolder, InboxScope, SubjectType, Timestamp, UpdateInbox, WorkspaceId,
};

use super::{EntryRow, count, in_folder, mailing, own};
use crate::events::Change;
use crate::sign_in::Site;
use crate::store::schema::{inbox_entries, workspaces};
use crate::{Actor, Db, Error, Result, Tx};

const MAX_IDS: usize = 1_000;
const LONGEST_SNOOZE: Duration = Duration::from_secs(366 * 24 * 60 * 60);

#[derive(AsChangeset, Default, PartialEq)]
#[diesel(table_name = inbox_entries)]
struct Marks {
    unread: Option<bool>,
    archived: Option<bool>,
    snoozed_until: Option<Option<Timestamp>>,
    mail_at: Option<Option<Timestamp>>,
}

pub fn update(tx: &mut Tx, actor: &Actor, changes: UpdateInbox) -> Result<InboxCount> {
    let person = actor.require_person()?;
    let marks = marks(&changes, tx.now)?;
    let chosen = match (changes.scope, &changes.ids[..]) {
        (None, [_, ..]) if changes.ids.len() <= MAX_IDS => {
            own(actor)?.filter(inbox_entries::id.eq_any(&changes.ids))
        }
        (None, [_, ..]) => {
            return Err(Error::invalid(format_args!("ids has more than the limit of {MAX_IDS}")));
        }
        (Some(InboxScope::All), []) => in_folder(actor, InboxFolder::Inbox)?,
        (Some(InboxScope::Read), []) => in_folder(actor, InboxFolder::Inbox)?
            .filter(inbox_entries::unread.eq(false).and(inbox_entries::need.is_null())),
        _ => return Err(Error::invalid("name the entries with either ids or scope")),
    };
    let found: Vec<muster_api::InboxId> = chosen.select(inbox_entries::id).load(tx.db)?;
    if let Some(unknown) = changes.ids.iter().find(|id| !found.contains(id)) {
        return Err(Error::invalid(format_args!("ids: {unknown} is not in your inbox")));
    }
    for ids in found.chunks(MAX_IDS) {
        diesel::update(inbox_entries::table.filter(inbox_entries::id.eq_any(ids)))
            .set(&marks)
            .execute(tx.db)?;
    }
    Change::new(SubjectType::Inbox, person, Action::Updated).only_for(person).record(tx, actor)?;
    count(tx.db, actor)
}

/// An entry is in one folder at a time.
fn marks(changes: &UpdateInbox, now: Timestamp) -> Result<Marks> {
    let UpdateInbox { unread, archived, snoozed_until, .. } = *changes;
    let mut marks = Marks { unread, archived, snoozed_until, mail_at: None };
    if marks == Marks::default() {
        return Err(Error::invalid("give at least one of unread, archived and snoozed_until"));
    }
    match (archived, snoozed_until.flatten()) {
        (Some(true), Some(_)) => return Err(Error::invalid("an entry cannot be both archived and snoozed")),
        (Some(true), None) => (marks.unread, marks.snoozed_until) = (unread.or(Some(false)), Some(None)),
        (_, Some(until)) if until <= now || until > now + LONGEST_SNOOZE => {
            return Err(Error::invalid("snoozed_until must be in the future, and within a year"));
        }
        (_, Some(_)) => marks.archived = Some(false),
        (_, None) => {}
    }
    // Whoever has handled an entry has seen it.
    marks.mail_at = Some(None);
    Ok(marks)
}

/// Those with a snooze to end or mail to send.
pub fn workspaces_to_sweep(db: &mut Db) -> Result<HashSet<WorkspaceId>> {
    // Entries in a trash wait until they are restored.
    let live =
        inbox_entries::table.inner_join(workspaces::table.on(workspaces::id.eq(inbox_entries::workspace_id)));
    let (now, places) = (Timestamp::now(), live.select(inbox_entries::workspace_id).distinct());
    let waking: Vec<WorkspaceId> = places.filter(inbox_entries::snoozed_until.le(now)).load(db)?;
    let mailing: Vec<WorkspaceId> = places.filter(inbox_entries::mail_at.le(now)).load(db)?;
    Ok(waking.into_iter().chain(mailing).collect())
}

/// Ends the snoozes and queues the mail that are due.
pub fn sweep(tx: &mut Tx, workspace: WorkspaceId, site: &Site) -> Result<()> {
    let system = Actor::system(tx.db, workspace)?;
    let due: Vec<EntryRow> = inbox_entries::table
        .filter(inbox_entries::snoozed_until.le(tx.now).and(inbox_entries::workspace_id.eq(workspace)))
        .load(tx.db)?;
    for entry in due {
        let entry = EntryRow { snoozed_until: None, unread: true, updated_at: tx.now, ..entry };
        entry.store(tx)?;
        entry.announce(tx, &system, Action::Created)?;
    }
    mailing::send_due(tx, &system, site)
}

/// Brings every snooze's end and every mail that much nearer.
#[cfg(feature = "fixtures")]
pub fn age(tx: &mut Tx, span: Duration) -> Result<()> {
    use inbox_entries::{mail_at, snoozed_until};
    let micros = i64::try_from(span.as_micros()).map_err(Error::internal)?;
    let earlier = (snoozed_until.eq(snoozed_until - micros), mail_at.eq(mail_at - micros));
    diesel::update(inbox_entries::table).set(earlier).execute(tx.db)?;
    Ok(())
}
