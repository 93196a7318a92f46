//! People and their addresses. An address that is not proven is only a label: it reserves nothing,
//! gets no mail, and several accounts can have it.

use diesel::prelude::*;
use muster_api::{
    Action, CreateWorkspace, Role, Secret, SignInLink, SubjectType, Timestamp, TokenKind, UpdateUser, User,
    UserId, WorkspaceId,
};

use crate::access::{Account, Identity};
use crate::audit::Note;
use crate::error::Found;
use crate::input::{self, set};
use crate::sign_in::{Site, sessions};
use crate::store::schema::{devices, members, users};
use crate::tokens::{self, DAY, Grant};
use crate::{Db, Error, Result, Tx, channels, workspaces};

/// Whoever starts the server for the first time.
#[derive(Debug, Clone)]
pub struct Founder {
    pub name: String,
    pub email: String,
}

#[derive(Queryable, Insertable, AsChangeset)]
#[diesel(table_name = users, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(crate) struct UserRow {
    pub id: UserId,
    pub name: String,
    pub email: String,
    pub email_verified: bool,
    pub password_hash: Option<String>,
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
            email_verified: row.email_verified,
            has_password: row.password_hash.is_some(),
            avatar_url: None,
            profile_description: row.profile_description,
            language: row.language,
            timezone: row.timezone,
            created_at: row.created_at,
            updated_at: row.updated_at,
        }
    }
}

impl UserRow {
    fn set_address(&mut self, tx: &mut Tx, address: String, proven: bool) -> Result<()> {
        if address != self.email {
            Note::new(self.id, Action::Updated).with("from", &self.email).with("to", &address).record(tx)?;
        }
        (self.email, self.email_verified) = (address, proven);
        Ok(())
    }

    fn save(&mut self, tx: &mut Tx) -> Result<()> {
        self.updated_at = tx.now;
        diesel::update(users::table.find(self.id)).set(&*self).execute(tx.db)?;
        Note::new(self.id, Action::Updated).about(SubjectType::Member, self.id).record(tx)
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
    tokens::forget_oldest_of_servers(tx, owner)?;
    Ok((grant.issue(tx)?.token, workspace))
}

/// For someone who has the server's shell: ends a person's password, sessions, personal tokens and
/// links to chat platforms, and makes a link that lets them in again. `who` is an address or a user's id.
pub fn reset_access(tx: &mut Tx, site: &Site, who: &str) -> Result<SignInLink> {
    let candidates = match who.parse() {
        Ok(id) => vec![load(tx.db, id)?],
        Err(_) => with_address(tx.db, &email(who)?)?,
    };
    let user = match &candidates[..] {
        [] => return Err(Error::not_found(format_args!("account {who}"))),
        [first, others @ ..] if first.email_verified || others.is_empty() => first.id,
        several => {
            let describe = |user: &UserRow| format!("{} ({}, made {})", user.id, user.name, user.created_at);
            let list = several.iter().map(describe).collect::<Vec<_>>().join(", ");
            return Err(Error::invalid(format_args!(
                "several accounts have {who}; name one by its id: {list}"
            )));
        }
    };
    diesel::update(users::table.find(user)).set(users::password_hash.eq(None::<String>)).execute(tx.db)?;
    diesel::delete(devices::table.filter(devices::user_id.eq(user))).execute(tx.db)?;
    tokens::revoke_own(tx, user)?;
    channels::links::revoke_all(tx, user)?;
    Note::new(user, Action::AccessReset).by_someone_else().record(tx)?;
    sessions::link_for(tx, user, site, DAY)
}

/// For a run, the person on whose behalf it acts.
pub fn me(db: &mut Db, identity: &Identity) -> Result<User> {
    Ok(load(db, identity.user())?.into())
}

pub fn update(tx: &mut Tx, account: &Account, changes: UpdateUser) -> Result<User> {
    let mut user = load(tx.db, account.user())?;
    set(&mut user.name, changes.name, |name| input::line("name", &name, input::NAME_CHARS))?;
    if let Some(address) = changes.email.as_deref().map(email).transpose()?.filter(|new| *new != user.email) {
        if !with_address(tx.db, &address)?.is_empty() {
            return Err(in_use(&address));
        }
        if user.email_verified && user.password_hash.is_none() {
            return Err(Error::conflict("only_way_in", "this address is your only way to sign in")
                .hint("Set a password first."));
        }
        user.set_address(tx, address, false)?;
    }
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
    user.save(tx)?;
    Ok(user.into())
}

/// Records that the address is this person's.
pub(crate) fn confirm(tx: &mut Tx, id: UserId, address: &str) -> Result<()> {
    match with_address(tx.db, address)?.into_iter().find(|user| user.email_verified) {
        Some(holder) if holder.id == id => Ok(()),
        Some(_) => Err(in_use(address)),
        None => {
            let mut user = load(tx.db, id)?;
            user.set_address(tx, address.to_owned(), true)?;
            user.save(tx)
        }
    }
}

pub(crate) fn create(tx: &mut Tx, name: &str, address: &str) -> Result<UserId> {
    insert(tx, name, email(address)?)
}

/// Nobody can sign in as it, or find it by an address.
pub(crate) fn create_without_address(tx: &mut Tx, name: &str) -> Result<UserId> {
    insert(tx, name, String::new())
}

fn insert(tx: &mut Tx, name: &str, email: String) -> Result<UserId> {
    let id = UserId::random();
    let row = UserRow {
        id,
        name: input::line("name", name, input::NAME_CHARS)?,
        email,
        email_verified: false,
        password_hash: None,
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

/// The one that has proven it comes first.
pub(crate) fn with_address(db: &mut Db, address: &str) -> Result<Vec<UserRow>> {
    let named = users::table.filter(users::email.eq(address));
    Ok(named.order((users::email_verified.desc(), users::created_at)).load(db)?)
}

pub(crate) fn email(address: &str) -> Result<String> {
    let address = input::line("email", address, 254)?.to_lowercase();
    let plain = |part: &str| {
        !part.is_empty()
            && !part.contains(|c: char| "@<>,;\"".contains(c) || c.is_whitespace() || c.is_control())
    };
    match address.split_once('@') {
        Some((local, domain)) if plain(local) && plain(domain) => Ok(address),
        _ => Err(Error::invalid(format_args!("{address:?} is not an email address"))),
    }
}

pub(crate) fn in_use(address: &str) -> Error {
    Error::conflict("email_in_use", format_args!("{address} already has an account"))
}
