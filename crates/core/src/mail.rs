//! The outbox. A command writes mail here, and the server sends it once that has been committed.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::{RequestId, Secret, Timestamp, UserId};

use crate::store::schema::mail;
use crate::tokens::DAY;
use crate::{Db, Result, Tx, accounts};

/// How long a replica has to send what it took, before another may.
const TIME_TO_SEND: Duration = Duration::from_secs(5 * 60);
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30 * 60);

#[derive(Queryable, Insertable)]
#[diesel(table_name = mail)]
struct MailRow {
    id: RequestId,
    recipient: String,
    subject: String,
    failures: i32,
    due_at: Timestamp,
    created_at: Timestamp,
    sealed_text: Vec<u8>,
}

pub struct Letter {
    pub id: RequestId,
    pub to: String,
    pub subject: String,
    /// It may hold a link that signs someone in.
    pub text: Secret,
    failures: i32,
    created_at: Timestamp,
}

/// Call it only on a server that has mail set up.
pub fn queue(tx: &mut Tx, to: &str, subject: &str, text: &str) -> Result<()> {
    let id = RequestId::random();
    let row = MailRow {
        id,
        recipient: to.to_owned(),
        subject: subject.replace(char::is_control, " "),
        failures: 0,
        due_at: tx.now,
        created_at: tx.now,
        sealed_text: tx.key.seal(&text.into(), id.0.as_bytes())?,
    };
    diesel::insert_into(mail::table).values(&row).execute(tx.db)?;
    Ok(())
}

/// Where to write to a person. An address that is not proven may be a stranger's.
pub fn address_of(db: &mut Db, user: UserId) -> Result<Option<String>> {
    let user = accounts::load(db, user)?;
    Ok(user.email_verified.then_some(user.email))
}

pub fn next_due(db: &mut Db) -> Result<Option<Timestamp>> {
    Ok(mail::table.select(mail::due_at).order(mail::due_at).first(db).optional()?)
}

/// The letter that has been due longest, unless another replica has just taken it.
pub fn take(tx: &mut Tx) -> Result<Option<Letter>> {
    let due = mail::table.filter(mail::due_at.le(tx.now)).order(mail::due_at);
    let Some(row) = due.first::<MailRow>(tx.db).optional()? else { return Ok(None) };
    let untaken = mail::table.find(row.id).filter(mail::due_at.eq(row.due_at));
    if diesel::update(untaken).set(mail::due_at.eq(tx.now + TIME_TO_SEND)).execute(tx.db)? == 0 {
        return Ok(None);
    }
    let MailRow { id, recipient: to, subject, failures, created_at, sealed_text, .. } = row;
    match tx.key.open(&sealed_text, id.0.as_bytes()) {
        Ok(text) => Ok(Some(Letter { id, to, subject, text, failures, created_at })),
        Err(error) => {
            tracing::warn!(%error, to, "mail cannot be read, and is dropped");
            forget(tx, id).map(|()| None)
        }
    }
}

pub fn forget(tx: &mut Tx, id: RequestId) -> Result<()> {
    diesel::delete(mail::table.find(id)).execute(tx.db)?;
    Ok(())
}

/// Each pause is twice the last. After a day the letter is given up.
pub fn retry_later(tx: &mut Tx, letter: &Letter) -> Result<()> {
    if tx.now.since(letter.created_at) > DAY {
        tracing::warn!(to = letter.to, "mail could not be sent for a day, and is dropped");
        return forget(tx, letter.id);
    }
    let pause = LONGEST_PAUSE.min(FIRST_PAUSE * (1 << letter.failures.min(16)));
    diesel::update(mail::table.find(letter.id))
        .set((mail::failures.eq(letter.failures + 1), mail::due_at.eq(tx.now + pause)))
        .execute(tx.db)?;
    Ok(())
}
