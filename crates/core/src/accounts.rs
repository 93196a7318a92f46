//! People, and the first of them.

use diesel::prelude::*;
use muster_api::{
    CreateWorkspace, Role, Secret, Timestamp, TokenKind, UpdateUser, User, UserId, WorkspaceId,
};

use crate::access::Account;
use crate::access::Identity;
use crate::error::Found;
use crate::input::{self, set};
use crate::store::schema::{members, users};
use crate::tokens::Grant;
use crate::{Db, Error, Result, Tx, workspaces};

/// Whoever starts the server for the first time.
#[derive(Debug, Clone)]
pub struct Founder {
    pub name: String,
    pub email: String,
}

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = users, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(crate) struct UserRow {
    pub id: UserId,
    pub name: String,
    pub email: String,
    profile_description: String,
    language: Option<String>,
    timezone: Option<String>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl From<UserRow> for User {
    fn from(row: UserRow) -> Self {
        Self {
            id: row.id,
            name: row.name,
            email: row.email,
            avatar_url: None,
            profile_description: row.profile_description,
            language: row.language,
            timezone: row.timezone,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}

/// Makes the owner and a workspace, unless anyone has an account.
pub fn found(tx: &mut Tx, founder: &Founder) -> Result<()> {
    if diesel::select(diesel::dsl::exists(users::table.select(users::id))).get_result(tx.db)? {
        return Ok(());
    }
    // Both come from git's settings, which may hold anything; they can be changed afterwards.
    let name = input::line("name", &founder.name, input::NAME_CHARS).unwrap_or_else(|_| "Owner".to_owned());
    let address = email(&founder.email).unwrap_or_else(|_| "owner@localhost".to_owned());
    let owner = create(tx, &name, &address)?;
    workspaces::create_for(tx, owner, CreateWorkspace { name: "Muster".to_owned(), ..Default::default() })?;
    Ok(())
}

/// A token of the longest-standing owner, for someone who has the server's shell.
pub fn operator_token(tx: &mut Tx) -> Result<(Secret, WorkspaceId)> {
    let (owner, workspace) = members::table
        .filter(members::role.eq(Role::Owner))
        .order(members::created_at)
        .select((members::user_id, members::workspace_id))
        .first(tx.db)
        .or_not_found("owner")?;
    let grant = Grant { name: "The server's own CLI".to_owned(), ..Grant::new(TokenKind::Personal, owner) };
    Ok((grant.issue(tx)?.token, workspace))
}

/// For a run, the person on whose behalf it acts.
pub fn me(db: &mut Db, identity: &Identity) -> Result<User> {
    Ok(load(db, identity.user())?.into())
}

pub fn update(tx: &mut Tx, account: &Account, changes: UpdateUser) -> Result<User> {
    let mut user = load(tx.db, account.user())?;
    set(&mut user.name, changes.name, |name| input::line("name", &name, input::NAME_CHARS))?;
    set(&mut user.email, changes.email, |address| unused_email(tx.db, &address, account.user()))?;
    set(&mut user.profile_description, changes.profile_description, |text| {
        input::text("profile_description", text, 2_000)
    })?;
    set(&mut user.language, changes.language, |language| match language.as_str() {
        "" => Ok(None),
        "en" | "zh-Hans" => Ok(Some(language)),
        _ => Err(Error::invalid("language must be en or zh-Hans")),
    })?;
    set(&mut user.timezone, changes.timezone, |name| {
        let name = input::optional_line("timezone", Some(name), input::NAME_CHARS)?;
        match &name {
            Some(zone) if jiff::tz::TimeZone::get(zone).is_err() => {
                Err(Error::invalid(format_args!("timezone {zone:?} is not a name such as Europe/Paris")))
            }
            _ => Ok(name),
        }
    })?;
    user.updated_at = tx.now;
    diesel::update(users::table.find(user.id)).set(&user).execute(tx.db)?;
    Ok(user.into())
}

pub(crate) fn create(tx: &mut Tx, name: &str, address: &str) -> Result<UserId> {
    let id = UserId::random();
    let row = UserRow {
        id,
        name: input::line("name", name, input::NAME_CHARS)?,
        email: unused_email(tx.db, address, id)?,
        profile_description: String::new(),
        language: None,
        timezone: None,
        created_at: tx.now,
        updated_at: tx.now,
    };
    diesel::insert_into(users::table).values(&row).execute(tx.db)?;
    Ok(id)
}

pub(crate) fn load(db: &mut Db, id: UserId) -> Result<UserRow> {
    users::table.find(id).get_result(db).or_not_found("user")
}

fn email(address: &str) -> Result<String> {
    let address = input::line("email", address, 254)?.to_lowercase();
    let plain = |part: &str| {
        !part.is_empty() && !part.contains(|c: char| c == '@' || c.is_whitespace() || c.is_control())
    };
    match address.split_once('@') {
        Some((local, domain)) if plain(local) && plain(domain) => Ok(address),
        _ => Err(Error::invalid(format_args!("{address:?} is not an email address"))),
    }
}

fn unused_email(db: &mut Db, address: &str, user: UserId) -> Result<String> {
    let address = email(address)?;
    let others = users::table.filter(users::email.eq(&address).and(users::id.ne(user)));
    if others.count().get_result::<i64>(db)? > 0 {
        return Err(Error::conflict("email_in_use", format_args!("{address} already has an account")));
    }
    Ok(address)
}
