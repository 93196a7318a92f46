//! Sends a workspace's events to addresses that its admins have given.
//!
//! ```text
//!  the log ──▶ feed ──▶ deliveries ──▶ sending::take ──▶ the server posts it ──▶ sending::record
//! ```
//!
//! A webhook's cursor moves in the transaction that queues its deliveries, so none is lost or doubled.

pub mod deliveries;
mod feed;
pub mod sending;
mod types;

use base64::prelude::*;
use diesel::prelude::*;
use muster_api::{
    Action, ProjectId, Secret, SubjectType, Timestamp, UserId, Webhook, WebhookEventType, WebhookId,
    WebhookSettings, WebhookWithSecret, WorkspaceId,
};
use url::Url;

use crate::error::Found;
use crate::events::Change;
use crate::input::{self, set};
use crate::store::schema::webhooks;
use crate::store::{Json, Signal};
use crate::{Actor, Db, Error, Key, Result, Tx, inbox, projects};

const PER_WORKSPACE: usize = 20;
const ADMINS_ONLY: &str = "manage webhooks";

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = webhooks, treat_none_as_default_value = false, treat_none_as_null = true)]
struct WebhookRow {
    id: WebhookId,
    workspace_id: WorkspaceId,
    name: String,
    /// A receiver's address is often its password too.
    sealed_url: Vec<u8>,
    filters: Json<Vec<String>>,
    project_id: Option<ProjectId>,
    enabled: bool,
    pause_reason: Option<String>,
    seen_seq: i64,
    leased_until: Option<Timestamp>,
    last_attempt_at: Option<Timestamp>,
    last_success_at: Option<Timestamp>,
    last_error: Option<String>,
    sealed_secret: Vec<u8>,
    sealed_former_secret: Option<Vec<u8>>,
    rotated_at: Option<Timestamp>,
    created_by: UserId,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl WebhookRow {
    fn save(&self, tx: &mut Tx) -> Result<()> {
        diesel::update(webhooks::table.find(self.id)).set(self).execute(tx.db)?;
        Ok(())
    }

    /// An address can hold a token, so the event does not repeat it.
    fn announce(&self, tx: &mut Tx, actor: &Actor, action: Action) -> Result<()> {
        tx.signal(Signal::Webhooks);
        let change = Change::new(SubjectType::Webhook, self.id, action).with("name", &self.name);
        change.for_admins().record(tx, actor).map(drop)
    }

    fn alert_topic(&self) -> String {
        format!("webhook/{}", self.id)
    }

    fn renew_secret(&mut self, tx: &Tx) -> Result<Secret> {
        let secret = format!("whsec_{}", BASE64_STANDARD.encode(rand::random::<[u8; 32]>())).into();
        self.sealed_secret = tx.key.seal(&secret, self.id.0.as_bytes())?;
        Ok(secret)
    }

    fn url(&self, key: &Key) -> Result<Secret> {
        key.open(&self.sealed_url, self.id.0.as_bytes())
    }

    fn view(self, tx: &mut Tx) -> Result<Webhook> {
        Ok(Webhook {
            pending_count: deliveries::pending_count(tx.db, self.id)?,
            // One that a lost key has sealed must still be listed, to be set again.
            url: self.url(tx.key).map(|url| url.expose().to_owned()).unwrap_or_default(),
            id: self.id,
            name: self.name,
            events: self.filters.into_inner(),
            project_id: self.project_id,
            enabled: self.enabled,
            pause_reason: self.pause_reason,
            last_attempt_at: self.last_attempt_at,
            last_error: self.last_error,
            created_by: self.created_by,
            created_at: self.created_at,
            updated_at: self.updated_at,
        })
    }
}

/// Oldest first.
pub fn list(tx: &mut Tx, actor: &Actor) -> Result<Vec<Webhook>> {
    actor.require_admin(ADMINS_ONLY)?;
    let own = webhooks::table.filter(webhooks::workspace_id.eq(actor.workspace()));
    let rows: Vec<WebhookRow> = own.order(webhooks::created_at).load(tx.db)?;
    rows.into_iter().map(|row| row.view(tx)).collect()
}

pub fn get(tx: &mut Tx, actor: &Actor, id: WebhookId) -> Result<Webhook> {
    managed(tx.db, actor, id)?.view(tx)
}

pub fn event_types(actor: &Actor) -> Result<Vec<WebhookEventType>> {
    actor.require_admin(ADMINS_ONLY)?;
    Ok(types::all().collect())
}

/// The address that the settings give, for the server to vet before it runs the command.
pub fn address(actor: &Actor, settings: &WebhookSettings) -> Result<Option<Url>> {
    actor.require_admin(ADMINS_ONLY)?;
    settings.url.as_deref().map(checked_url).transpose()
}

/// It is sent what happens from now on.
pub fn create(tx: &mut Tx, actor: &Actor, settings: WebhookSettings) -> Result<WebhookWithSecret> {
    input::at_most("webhooks", list(tx, actor)?.len() + 1, PER_WORKSPACE)?;
    let mut row = WebhookRow {
        id: WebhookId::random(),
        workspace_id: actor.workspace(),
        name: String::new(),
        sealed_url: Vec::new(),
        filters: Json::new(Vec::new()),
        project_id: None,
        enabled: true,
        pause_reason: None,
        seen_seq: tx.counters(actor.workspace())?.last_event,
        leased_until: None,
        last_attempt_at: None,
        last_success_at: None,
        last_error: None,
        sealed_secret: Vec::new(),
        sealed_former_secret: None,
        rotated_at: None,
        created_by: actor.require_person()?,
        created_at: tx.now,
        updated_at: tx.now,
    };
    let url = address(actor, &settings)?;
    apply(tx, actor, &mut row, settings)?;
    let url = url.ok_or_else(|| Error::invalid("url is required"))?;
    if row.name.is_empty() {
        row.name = input::clip(url.host_str().unwrap_or_default(), input::NAME_CHARS);
    }
    let secret = row.renew_secret(tx)?;
    diesel::insert_into(webhooks::table).values(&row).execute(tx.db)?;
    row.announce(tx, actor, Action::Created)?;
    Ok(WebhookWithSecret { webhook: row.view(tx)?, secret })
}

pub fn update(tx: &mut Tx, actor: &Actor, id: WebhookId, settings: WebhookSettings) -> Result<Webhook> {
    let mut row = managed(tx.db, actor, id)?;
    let (was_enabled, catches_up) = (row.enabled, settings.catch_up == Some(true));
    apply(tx, actor, &mut row, settings)?;
    if row.enabled && !was_enabled {
        row.pause_reason = None;
        inbox::alert_over(tx, actor, &row.alert_topic())?;
        if !catches_up {
            row.seen_seq = tx.counters(actor.workspace())?.last_event;
        }
    }
    row.updated_at = tx.now;
    row.save(tx)?;
    row.announce(tx, actor, Action::Updated)?;
    row.view(tx)
}

/// The old secret goes on signing for a while, so that the receiver can be changed without a gap.
pub fn rotate_secret(tx: &mut Tx, actor: &Actor, id: WebhookId) -> Result<WebhookWithSecret> {
    let mut row = managed(tx.db, actor, id)?;
    let former = std::mem::take(&mut row.sealed_secret);
    // One that another key sealed is of no use, and would stop the next rotation of the key.
    row.sealed_former_secret = tx.key.open(&former, id.0.as_bytes()).is_ok().then_some(former);
    (row.rotated_at, row.updated_at) = (Some(tx.now), tx.now);
    let secret = row.renew_secret(tx)?;
    row.save(tx)?;
    row.announce(tx, actor, Action::SecretsChanged)?;
    Ok(WebhookWithSecret { webhook: row.view(tx)?, secret })
}

/// Its deliveries go with it.
pub fn delete(tx: &mut Tx, actor: &Actor, id: WebhookId) -> Result<()> {
    let row = managed(tx.db, actor, id)?;
    diesel::delete(webhooks::table.find(id)).execute(tx.db)?;
    inbox::alert_over(tx, actor, &row.alert_topic())?;
    row.announce(tx, actor, Action::Deleted)
}

fn managed(db: &mut Db, actor: &Actor, id: WebhookId) -> Result<WebhookRow> {
    actor.require_admin(ADMINS_ONLY)?;
    let own = webhooks::workspace_id.eq(actor.workspace());
    webhooks::table.find(id).filter(own).first(db).or_not_found("webhook")
}

fn apply(tx: &mut Tx, actor: &Actor, row: &mut WebhookRow, settings: WebhookSettings) -> Result<()> {
    set(&mut row.name, settings.name, |name| input::line("name", &name, input::NAME_CHARS))?;
    let seal = |url: Url| tx.key.seal(&url.as_str().into(), row.id.0.as_bytes());
    set(&mut row.sealed_url, settings.url, |url| seal(checked_url(&url)?))?;
    set(&mut row.filters, settings.events, |filters| types::checked(&filters).map(Json::new))?;
    set(&mut row.project_id, settings.project_id, |project| {
        let project = project.map(|id| projects::require(tx.db, actor, id)).transpose();
        project.map_err(|error| error.in_field("project_id"))
    })?;
    set(&mut row.enabled, settings.enabled, Ok)
}

fn checked_url(text: &str) -> Result<Url> {
    let url = Url::parse(&input::line("url", text, input::URL_CHARS)?).ok();
    let url = url
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| Error::invalid("url must be an address such as https://ci.example.com/muster"))?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Error::invalid("url must not hold a user name or a password")
            .hint("The receiver can tell that a delivery is Muster's by its signature."));
    }
    Ok(url)
}
