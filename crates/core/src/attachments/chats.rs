//! Files in chats, which are as private as the chat.

use diesel::prelude::*;
use muster_api::{Attachment, AttachmentId, ChatId, IssueId, Timestamp};

use super::usage::PER_REQUEST;
use super::{load, oldest_first};
use crate::store::schema::attachments;
use crate::{Actor, Db, Error, Result, Tx, input};

/// Takes the caller's unused uploads into a chat.
pub(crate) fn bring_to_chat(
    tx: &mut Tx,
    actor: &Actor,
    ids: &[AttachmentId],
    chat: ChatId,
) -> Result<Vec<Attachment>> {
    input::at_most("attachment_ids", ids.len(), PER_REQUEST)?;
    for &id in ids {
        let row = load(tx.db, actor, id).map_err(|error| error.in_field(&format!("attachment_ids: {id}")))?;
        if row.uploader_id != actor.signature().1 {
            return Err(Error::invalid(format_args!("attachment_ids: {id} is someone else's upload")));
        }
        if row.expires_at.is_none() && row.chat_id != Some(chat) {
            return Err(Error::invalid(format_args!("attachment_ids: {id} is already attached elsewhere")));
        }
        let kept = (attachments::chat_id.eq(chat), attachments::expires_at.eq(None::<Timestamp>));
        diesel::update(attachments::table.find(id)).set(kept).execute(tx.db)?;
    }
    among(tx.db, ids)
}

/// Moves some of a chat's files to an issue, where everyone can have them.
pub(crate) fn share_from_chat(tx: &mut Tx, chat: ChatId, ids: &[AttachmentId], issue: IssueId) -> Result<()> {
    let files = attachments::table.filter(attachments::chat_id.eq(chat).and(attachments::id.eq_any(ids)));
    let shared = (attachments::chat_id.eq(None::<ChatId>), attachments::issue_id.eq(issue));
    diesel::update(files).set(shared).execute(tx.db)?;
    Ok(())
}

pub(crate) fn discard_of_chat(tx: &mut Tx, chat: ChatId) -> Result<()> {
    let files = attachments::table.filter(attachments::chat_id.eq(chat));
    diesel::update(files).set(attachments::expires_at.eq(tx.now)).execute(tx.db)?;
    Ok(())
}

pub(crate) fn ids_in_chat(db: &mut Db, chat: ChatId) -> Result<Vec<AttachmentId>> {
    Ok(attachments::table.filter(attachments::chat_id.eq(chat)).select(attachments::id).load(db)?)
}

/// Those of `ids` that are in use, for a caller who has been allowed the messages that name them.
pub(crate) fn among(db: &mut Db, ids: &[AttachmentId]) -> Result<Vec<Attachment>> {
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let kept = attachments::id.eq_any(ids).and(attachments::expires_at.is_null());
    Ok(oldest_first(attachments::table.filter(kept).load(db)?))
}
