//! Bearer tokens of every kind. Only their hashes are stored.

use std::time::Duration;

use diesel::prelude::*;
use muster_api::{
    AnyId, CreateToken, IssuedToken, Secret, Session, Timestamp, Token, TokenId, TokenKind, UserId,
    WorkspaceId,
};
use sha2::{Digest, Sha256};

use crate::access::Account;
use crate::store::schema::tokens;
use crate::{Db, Error, Result, Tx, accounts, input};

pub(crate) const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const SIGN_IN_LINK_LIFE: Duration = Duration::from_secs(15 * 60);
const SESSION_LIFE: Duration = DAY.saturating_mul(30);

#[derive(Debug, Clone, Queryable, Insertable)]
#[diesel(table_name = tokens, treat_none_as_default_value = false)]
pub(crate) struct TokenRow {
    hash: Vec<u8>,
    pub id: TokenId,
    pub kind: TokenKind,
    pub user_id: UserId,
    pub workspace_id: Option<WorkspaceId>,
    pub holder_id: Option<AnyId>,
    name: String,
    expires_at: Option<Timestamp>,
    created_at: Timestamp,
}

impl From<TokenRow> for Token {
    fn from(row: TokenRow) -> Self {
        Self { id: row.id, name: row.name, expires_at: row.expires_at, created_at: row.created_at }
    }
}

/// What a new token is good for.
pub(crate) struct Grant {
    pub kind: TokenKind,
    pub user: UserId,
    pub workspace: Option<WorkspaceId>,
    pub holder: Option<AnyId>,
    pub name: String,
    pub life: Option<Duration>,
}

impl Grant {
    pub fn new(kind: TokenKind, user: UserId) -> Self {
        Self { kind, user, workspace: None, holder: None, name: String::new(), life: None }
    }

    pub fn issue(self, tx: &mut Tx) -> Result<IssuedToken> {
        let token =
            Secret::from(format!("{}{}", self.kind.prefix(), hex::encode(rand::random::<[u8; 20]>())));
        let row = TokenRow {
            hash: hash(&token),
            id: TokenId::random(),
            kind: self.kind,
            user_id: self.user,
            workspace_id: self.workspace,
            holder_id: self.holder,
            name: self.name,
            expires_at: self.life.map(|life| tx.now + life),
            created_at: tx.now,
        };
        diesel::insert_into(tokens::table).values(&row).execute(tx.db)?;
        Ok(IssuedToken { details: row.into(), token })
    }
}

pub fn list(db: &mut Db, account: &Account) -> Result<Vec<Token>> {
    let rows: Vec<TokenRow> = tokens::table
        .filter(tokens::user_id.eq(account.user()).and(tokens::kind.eq(TokenKind::Personal)))
        .order(tokens::created_at)
        .load(db)?;
    Ok(rows.into_iter().map(Token::from).collect())
}

pub fn create(tx: &mut Tx, account: &Account, token: CreateToken) -> Result<IssuedToken> {
    let name = input::line("name", &token.name, input::NAME_CHARS)?;
    let days = input::within("expires_in_days", token.expires_in_days.unwrap_or(90), 1..=3_650)?;
    Grant { name, life: Some(DAY * days), ..Grant::new(TokenKind::Personal, account.user()) }.issue(tx)
}

pub fn revoke(tx: &mut Tx, account: &Account, id: TokenId) -> Result<()> {
    let own = tokens::user_id.eq(account.user()).and(tokens::kind.eq(TokenKind::Personal));
    match diesel::delete(tokens::table.filter(own.and(tokens::id.eq(id)))).execute(tx.db)? {
        0 => Err(Error::not_found("token")),
        _ => Ok(()),
    }
}

/// The code of a one-time sign-in link.
pub fn create_sign_in_code(tx: &mut Tx, account: &Account) -> Result<IssuedToken> {
    Grant { life: Some(SIGN_IN_LINK_LIFE), ..Grant::new(TokenKind::SignIn, account.user()) }.issue(tx)
}

pub fn sign_in(tx: &mut Tx, code: &Secret) -> Result<Session> {
    let link = spend(tx, code, TokenKind::SignIn)?.ok_or_else(|| {
        Error::unauthenticated("this sign-in link is unknown, used or expired")
            .hint("Run `muster open` for a new one.")
    })?;
    let session =
        Grant { life: Some(SESSION_LIFE), ..Grant::new(TokenKind::Session, link.user_id) }.issue(tx)?;
    Ok(Session { token: session.token, user: accounts::load(tx.db, link.user_id)?.into() })
}

pub fn sign_out(tx: &mut Tx, account: &Account) -> Result<()> {
    if account.token().kind != TokenKind::Session {
        return Err(
            Error::invalid("this is a personal token, not a session").hint("Use `muster token revoke`.")
        );
    }
    diesel::delete(tokens::table.find(&account.token().hash)).execute(tx.db)?;
    Ok(())
}

/// Expired personal tokens stay, so that their owner can see what stopped working.
pub fn forget_expired(tx: &mut Tx) -> Result<()> {
    let expired = tokens::expires_at.lt(tx.now).and(tokens::kind.ne(TokenKind::Personal));
    diesel::delete(tokens::table.filter(expired)).execute(tx.db)?;
    Ok(())
}

pub(crate) fn find(db: &mut Db, token: &Secret) -> Result<TokenRow> {
    live(db, token)?.ok_or_else(rejected)
}

/// Uses up a one-time token.
pub(crate) fn spend(tx: &mut Tx, token: &Secret, kind: TokenKind) -> Result<Option<TokenRow>> {
    let Some(row) = live(tx.db, token)?.filter(|row| row.kind == kind) else { return Ok(None) };
    let deleted = diesel::delete(tokens::table.find(&row.hash)).execute(tx.db)?;
    Ok((deleted == 1).then_some(row))
}

pub(crate) fn revoke_held_by(tx: &mut Tx, holder: impl Into<AnyId>) -> Result<()> {
    diesel::delete(tokens::table.filter(tokens::holder_id.eq(holder.into()))).execute(tx.db)?;
    Ok(())
}

pub(crate) fn rejected() -> Error {
    Error::unauthenticated("the token is unknown, revoked or expired")
        .hint("Sign in again with `muster login`.")
}

pub(crate) fn live(db: &mut Db, token: &Secret) -> Result<Option<TokenRow>> {
    let row: Option<TokenRow> = tokens::table.find(hash(token)).get_result(db).optional()?;
    Ok(row.filter(|row| row.expires_at.is_none_or(|expiry| Timestamp::now() < expiry)))
}

fn hash(token: &Secret) -> Vec<u8> {
    Sha256::digest(token.expose()).to_vec()
}
