//! A workspace's connections to Git hosts, and what the pull requests there mean for its issues.
//!
//! Core never calls a host. The server takes a [`rounds::Round`], asks what that says to ask, and
//! brings the answers back. Webhooks and the clock only decide when the next round is.

mod addresses;
mod evidence;
mod feedback;
pub mod intake;
mod mentions;
pub mod proposals;
mod pulls;
pub mod rounds;
mod rules;
pub mod settings;

use std::collections::{BTreeMap, BTreeSet};

use diesel::prelude::*;
use muster_api::hosting::Connection;
use muster_api::{
    Action, CreateGitHost, GitCredentials, GitHost, GitHostAuth, GitHostId, GitHostWithSecret, GitProvider,
    HostedRepository, Secret, SubjectType, Timestamp, WorkspaceId,
};
use serde::{Deserialize, Serialize};
use url::Url;

pub use self::pulls::of_issue;
pub(crate) use self::pulls::still_open;
use crate::error::Found;
use crate::events::Change;
use crate::store::schema::git_hosts;
use crate::store::{Json, Signal};
use crate::{Actor, Db, Error, Key, Result, Tx, input, repositories};

const PER_WORKSPACE: usize = 20;
const CREDENTIAL_CHARS: usize = 10_000;

#[derive(Debug, Clone, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = git_hosts, treat_none_as_default_value = false, treat_none_as_null = true)]
struct HostRow {
    id: GitHostId,
    workspace_id: WorkspaceId,
    provider: GitProvider,
    url: String,
    auth: GitHostAuth,
    account: String,
    due_at: Timestamp,
    busy_until: Option<Timestamp>,
    rate_limited: bool,
    last_webhook_at: Option<Timestamp>,
    created_at: Timestamp,
    repositories: Json<BTreeMap<String, Progress>>,
    // A rotation of the key rewrites these, and nothing that was read before it may undo that.
    #[diesel(skip_update)]
    sealed_credentials: Vec<u8>,
    #[diesel(skip_update)]
    sealed_webhook_secret: Vec<u8>,
}

/// How far a repository has been read.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Progress {
    /// The latest change that has been taken in, by the host's clock.
    cursor: Option<Timestamp>,
    /// `None` is at once.
    due_at: Option<Timestamp>,
    synced_at: Option<Timestamp>,
    problem: Option<String>,
}

impl HostRow {
    fn save(&self, tx: &mut Tx) -> Result<()> {
        diesel::update(git_hosts::table.find(self.id)).set(self).execute(tx.db)?;
        Ok(())
    }

    fn announce(&self, tx: &mut Tx, actor: &Actor, action: Action) -> Result<()> {
        Change::new(SubjectType::GitHost, self.id, action).with("name", &self.url).record(tx, actor).map(drop)
    }

    fn repository(&self, git_url: &str) -> Option<String> {
        addresses::repository_on(self.provider, &self.url, git_url)
    }

    /// The projects' repositories that are on it.
    fn followed(&self, db: &mut Db, actor: &Actor) -> Result<BTreeSet<String>> {
        let resources = repositories::by_project(db, actor)?.into_values().flatten();
        Ok(resources.filter_map(|resource| self.repository(&resource.resource_ref.url)).collect())
    }

    fn amend(&mut self, repository: &str, change: impl FnOnce(&mut Progress)) {
        let mut all = (*self.repositories).clone();
        change(all.entry(repository.to_owned()).or_default());
        self.repositories = Json::new(all);
    }

    /// Has the repository read as soon as the host may be asked.
    fn hurry(&mut self, tx: &mut Tx, repository: &str) {
        self.amend(repository, |progress| progress.due_at = None);
        self.due_at = self.due_at.min(tx.now);
        tx.signal(Signal::GitHosts);
    }

    fn view(self, db: &mut Db, actor: &Actor, server: &Url) -> Result<GitHost> {
        let repository = |path: String| {
            let Progress { synced_at, problem, .. } =
                self.repositories.get(&path).cloned().unwrap_or_default();
            HostedRepository { path, synced_at, problem }
        };
        Ok(GitHost {
            repositories: self.followed(db, actor)?.into_iter().map(repository).collect(),
            id: self.id,
            workspace_id: self.workspace_id,
            provider: self.provider,
            url: self.url,
            auth: self.auth,
            account: self.account,
            webhook_url: format!("{server}api/webhooks/git/{}", self.id),
            last_webhook_at: self.last_webhook_at,
            created_at: self.created_at,
        })
    }
}

/// `server` is Muster's own address.
pub fn list(db: &mut Db, actor: &Actor, server: &Url) -> Result<Vec<GitHost>> {
    all(db, actor)?.into_iter().map(|host| host.view(db, actor, server)).collect()
}

pub fn get(db: &mut Db, actor: &Actor, id: GitHostId, server: &Url) -> Result<GitHost> {
    load(db, actor, id)?.view(db, actor, server)
}

/// What the server is to try before it calls [`create`].
pub fn check_new(db: &mut Db, actor: &Actor, new: CreateGitHost) -> Result<Connection> {
    actor.require_admin("connect a Git host")?;
    let url = addresses::site(new.provider, new.url.as_deref())?;
    let credentials = checked(new.provider, new.credentials)?;
    input::at_most("Git hosts", all(db, actor)?.len() + 1, PER_WORKSPACE)?;
    Ok(Connection { provider: new.provider, url, credentials })
}

/// The same, before [`update`]. The address stays, so that nothing stored is ever sent elsewhere.
pub fn check_change(
    db: &mut Db,
    actor: &Actor,
    id: GitHostId,
    credentials: GitCredentials,
) -> Result<Connection> {
    let HostRow { provider, url, .. } = load(db, actor, id)?;
    actor.require_admin("change a Git host")?;
    Ok(Connection { provider, url, credentials: checked(provider, credentials)? })
}

pub fn create(
    tx: &mut Tx,
    actor: &Actor,
    tried: Connection,
    account: &str,
    server: &Url,
) -> Result<GitHostWithSecret> {
    actor.require_admin("connect a Git host")?;
    let others = all(tx.db, actor)?;
    let url = input::unused("Git host", tried.url, others.iter().map(|host| host.url.as_str()))
        .map_err(|error| error.hint("`muster git-host update` gives it other credentials."))?;
    let (id, webhook_secret) = (GitHostId::random(), Key::generate());
    let row = HostRow {
        id,
        workspace_id: actor.workspace(),
        provider: tried.provider,
        url,
        auth: auth(&tried.credentials),
        account: input::clip(account, input::NAME_CHARS),
        due_at: tx.now,
        busy_until: None,
        rate_limited: false,
        last_webhook_at: None,
        created_at: tx.now,
        repositories: Json::new(BTreeMap::new()),
        sealed_credentials: tx.key.seal_json(&tried.credentials, id.0.as_bytes())?,
        sealed_webhook_secret: tx.key.seal(&webhook_secret, id.0.as_bytes())?,
    };
    diesel::insert_into(git_hosts::table).values(&row).execute(tx.db)?;
    row.announce(tx, actor, Action::Created)?;
    tx.signal(Signal::GitHosts);
    Ok(GitHostWithSecret { host: row.view(tx.db, actor, server)?, webhook_secret })
}

pub fn update(tx: &mut Tx, actor: &Actor, id: GitHostId, tried: &Connection, account: &str) -> Result<()> {
    let mut row = load(tx.db, actor, id)?;
    actor.require_admin("change a Git host")?;
    let sealed = tx.key.seal_json(&tried.credentials, id.0.as_bytes())?;
    diesel::update(git_hosts::table.find(id)).set(git_hosts::sealed_credentials.eq(sealed)).execute(tx.db)?;
    (row.auth, row.account) = (auth(&tried.credentials), input::clip(account, input::NAME_CHARS));
    // A limit was on the old credentials.
    if std::mem::take(&mut row.rate_limited) {
        row.busy_until = None;
    }
    row.save(tx)?;
    row.announce(tx, actor, Action::SecretsChanged)?;
    crate::inbox::alert_over(tx, actor, &rounds::topic(id))?;
    rounds::hurry(tx, actor, id)
}

pub fn rotate_webhook_secret(
    tx: &mut Tx,
    actor: &Actor,
    id: GitHostId,
    server: &Url,
) -> Result<GitHostWithSecret> {
    let row = load(tx.db, actor, id)?;
    actor.require_admin("change a Git host")?;
    let webhook_secret = Key::generate();
    let sealed = tx.key.seal(&webhook_secret, id.0.as_bytes())?;
    diesel::update(git_hosts::table.find(id))
        .set(git_hosts::sealed_webhook_secret.eq(sealed))
        .execute(tx.db)?;
    row.announce(tx, actor, Action::SecretsChanged)?;
    Ok(GitHostWithSecret { host: row.view(tx.db, actor, server)?, webhook_secret })
}

/// Its pull requests leave their issues.
pub fn delete(tx: &mut Tx, actor: &Actor, id: GitHostId) -> Result<()> {
    let row = load(tx.db, actor, id)?;
    actor.require_admin("remove a Git host")?;
    let issues = pulls::issues_on(tx.db, id)?;
    diesel::delete(git_hosts::table.find(id)).execute(tx.db)?;
    for issue in issues {
        pulls::waive_closing(tx, issue)?;
        pulls::changed(tx, actor, issue)?;
    }
    crate::inbox::alert_over(tx, actor, &rounds::topic(id))?;
    row.announce(tx, actor, Action::Deleted)
}

/// What a webhook's sender has to show, and whose lock [`rounds::hear`] takes.
pub fn webhook_secret(tx: &mut Tx, id: GitHostId) -> Result<(WorkspaceId, GitProvider, Secret)> {
    let row: HostRow = git_hosts::table.find(id).get_result(tx.db).or_not_found("Git host")?;
    Ok((row.workspace_id, row.provider, tx.key.open(&row.sealed_webhook_secret, id.0.as_bytes())?))
}

fn checked(provider: GitProvider, credentials: GitCredentials) -> Result<GitCredentials> {
    match credentials {
        GitCredentials::Token { token } => {
            let token = input::line("token", token.expose(), CREDENTIAL_CHARS)?;
            if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
                return Err(Error::invalid("token has a space or a character that no host's tokens have"));
            }
            Ok(GitCredentials::Token { token: token.into() })
        }
        GitCredentials::App { .. } if provider != GitProvider::Github => Err(Error::invalid(format_args!(
            "credentials for {provider} must be a token; only GitHub has apps"
        ))),
        GitCredentials::App { app_id, private_key } => {
            let key = private_key.expose().trim_start_matches('\u{feff}').trim().to_owned();
            Ok(GitCredentials::App {
                app_id: input::line("app_id", &app_id, input::NAME_CHARS)?,
                private_key: input::filled("private_key", key, CREDENTIAL_CHARS)?.into(),
            })
        }
    }
}

fn auth(credentials: &GitCredentials) -> GitHostAuth {
    match credentials {
        GitCredentials::Token { .. } => GitHostAuth::Token,
        GitCredentials::App { .. } => GitHostAuth::App,
    }
}

fn all(db: &mut Db, actor: &Actor) -> Result<Vec<HostRow>> {
    Ok(git_hosts::table
        .filter(git_hosts::workspace_id.eq(actor.workspace()))
        .order(git_hosts::created_at)
        .load(db)?)
}

fn load(db: &mut Db, actor: &Actor, id: GitHostId) -> Result<HostRow> {
    let own = git_hosts::table.find(id).filter(git_hosts::workspace_id.eq(actor.workspace()));
    own.get_result(db).or_not_found("Git host")
}
