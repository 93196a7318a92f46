//! Entries about something other than an issue.

use diesel::prelude::*;
use muster_api::{Action, InboxKind, UserId};
use serde::{Deserialize, Serialize};

use super::{EntryRow, preferences};
use crate::store::Json;
use crate::store::schema::inbox_entries;
use crate::{Actor, Result, Tx, input, workspaces};

pub(crate) struct Alert {
    pub kind: InboxKind,
    /// What it is about, such as `autopilot/<id>`. A person has one entry per topic.
    pub topic: String,
    pub title: String,
    pub text: String,
    /// A page of the web app, below the workspace's own.
    pub link: String,
    /// It counts as needing the person until [`alert_over`].
    pub needs_action: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Wording {
    pub title: String,
    pub text: String,
    pub link: String,
}

pub(crate) fn alert(tx: &mut Tx, actor: &Actor, person: UserId, alert: Alert) -> Result<()> {
    let Alert { kind, topic, title, text, link, needs_action } = alert;
    let wishes = preferences::of(tx.db, actor, person)?;
    if wishes.muted.contains(&kind) || !workspaces::is_member(tx.db, actor, person)? {
        return Ok(());
    }
    let old = about(tx, actor, &topic)?.into_iter().find(|entry| entry.user_id == person);
    let wording =
        Wording { title: input::clip(&title, input::TITLE_CHARS), text: input::clip(&text, 1_000), link };
    let mut entry = EntryRow {
        need: needs_action.then_some(kind),
        topic: Some(topic),
        wording: Some(Json::new(wording)),
        ..EntryRow::unread(tx, actor, person, kind, wishes.emailed.contains(&kind))
    };
    if let Some(old) = old {
        (entry.id, entry.created_at, entry.mail_at) = (old.id, old.created_at, old.mail_at.or(entry.mail_at));
        entry.store(tx)?;
    } else {
        diesel::insert_into(inbox_entries::table).values(&entry).execute(tx.db)?;
    }
    entry.announce(tx, actor, Action::Created)
}

/// The topic needs no one any more. Its entries stay to be read.
pub(crate) fn alert_over(tx: &mut Tx, actor: &Actor, topic: &str) -> Result<()> {
    for entry in about(tx, actor, topic)?.into_iter().filter(|entry| entry.need.is_some()) {
        EntryRow { need: None, mail_at: None, ..entry }.save(tx, actor)?;
    }
    Ok(())
}

fn about(tx: &mut Tx, actor: &Actor, topic: &str) -> Result<Vec<EntryRow>> {
    let wanted = inbox_entries::workspace_id.eq(actor.workspace()).and(inbox_entries::topic.eq(topic));
    Ok(inbox_entries::table.filter(wanted).load(tx.db)?)
}
