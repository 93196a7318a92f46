//! What makes an autopilot fire. A trigger is live while it is enabled and its autopilot is active;
//! what happens while it is not is never made up for.

use diesel::prelude::*;
use muster_api::{
    AutopilotId, AutopilotTrigger, AutopilotTriggerId, CreateAutopilotTrigger, ExecutionMode,
    ImportedTrigger, Secret, Timestamp, TriggerKind, UpdateAutopilotTrigger, WorkspaceEvent, WorkspaceId,
};
use serde::{Deserialize, Serialize};
use url::Url;

use super::schedule::Schedule;
use super::{AutopilotRow, events, webhooks};
use crate::error::Found;
use crate::input::{self, set};
use crate::store::Json;
use crate::store::schema::autopilot_triggers as table;
use crate::{Actor, Db, Error, Result, Tx, tokens};

const PER_AUTOPILOT: usize = 20;
const SECRET_CHARS: usize = 500;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Rule {
    Schedule { cron: String, zone: String },
    Webhook { filters: Vec<String> },
    Event(WorkspaceEvent),
}

impl Rule {
    pub fn kind(&self) -> TriggerKind {
        match self {
            Self::Schedule { .. } => TriggerKind::Schedule,
            Self::Webhook { .. } => TriggerKind::Webhook,
            Self::Event(_) => TriggerKind::Event,
        }
    }

    /// `None` also if the server has lost the schedule's time zone.
    pub fn schedule(&self) -> Option<Schedule> {
        if let Self::Schedule { cron, zone } = self { Schedule::parse(cron, zone).ok() } else { None }
    }
}

#[derive(Debug, Queryable, Insertable, AsChangeset)]
#[diesel(table_name = table, treat_none_as_default_value = false, treat_none_as_null = true)]
pub(super) struct TriggerRow {
    pub id: AutopilotTriggerId,
    pub workspace_id: WorkspaceId,
    pub autopilot_id: AutopilotId,
    pub enabled: bool,
    label: Option<String>,
    pub rule: Json<Rule>,
    pub next_run_at: Option<Timestamp>,
    pub seen_seq: Option<i64>,
    token_hash: Option<Vec<u8>>,
    sealed_token: Option<Vec<u8>>,
    sealed_secret: Option<Vec<u8>>,
    last_fired_at: Option<Timestamp>,
    created_at: Timestamp,
    updated_at: Timestamp,
}

impl TriggerRow {
    pub fn signing_secret(&self, tx: &Tx) -> Result<Option<Secret>> {
        self.sealed_secret.as_ref().map(|sealed| tx.key.open(sealed, self.id.0.as_bytes())).transpose()
    }

    pub fn view(
        self,
        tx: &mut Tx,
        actor: &Actor,
        autopilot: &AutopilotRow,
        site: &Url,
    ) -> Result<AutopilotTrigger> {
        let sealed = self.sealed_token.as_ref().filter(|_| autopilot.require_pilot(tx.db, actor).is_ok());
        // One that another key sealed is left out, so that it can be rotated.
        let token = sealed.and_then(|sealed| tx.key.open(sealed, self.id.0.as_bytes()).ok());
        let webhook_path = token.as_ref().map(|token| format!("/api/webhooks/autopilots/{}", token.expose()));
        Ok(AutopilotTrigger {
            webhook_token: token.map(|token| token.expose().to_owned()),
            webhook_url: webhook_path.as_ref().and_then(|path| site.join(path).ok()).map(String::from),
            webhook_path,
            ..self.view_without_address(tx.db, actor)?
        })
    }

    pub fn view_without_address(self, db: &mut Db, actor: &Actor) -> Result<AutopilotTrigger> {
        let (kind, schedule) = (self.rule.kind(), self.rule.schedule());
        let mut view = AutopilotTrigger {
            id: self.id,
            autopilot_id: self.autopilot_id,
            kind,
            enabled: self.enabled,
            label: self.label,
            summary: String::new(),
            cron_expression: None,
            timezone: None,
            next_run_at: self.next_run_at,
            last_fired_at: self.last_fired_at,
            webhook_token: None,
            webhook_url: None,
            webhook_path: None,
            provider: (kind == TriggerKind::Webhook).then(|| "generic".to_owned()),
            has_signing_secret: self.sealed_secret.is_some(),
            event_filters: Vec::new(),
            event: None,
            created_at: self.created_at,
            updated_at: self.updated_at,
        };
        match self.rule.into_inner() {
            Rule::Schedule { cron, zone } => {
                view.summary = schedule
                    .map_or_else(|| format!("Never: the server does not know {zone}"), |it| it.sentence());
                (view.cron_expression, view.timezone) = (Some(cron), Some(zone));
            }
            Rule::Webhook { filters } => {
                let wanted =
                    if filters.is_empty() { String::new() } else { format!(" for {}", filters.join(", ")) };
                (view.summary, view.event_filters) = (format!("When its webhook is called{wanted}"), filters);
            }
            Rule::Event(event) => {
                view.summary = events::sentence(db, actor, &event)?;
                view.event = Some(event);
            }
        }
        Ok(view)
    }

    fn renew_token(&mut self, tx: &Tx) -> Result<()> {
        let token = tokens::random("awt_");
        self.token_hash = Some(tokens::hash(&token));
        self.sealed_token = Some(tx.key.seal(&token, self.id.0.as_bytes())?);
        Ok(())
    }

    /// Has it wait for what comes after now, unless it is waiting already or is not live.
    fn arm(&mut self, tx: &mut Tx, autopilot: &AutopilotRow) -> Result<()> {
        let is_event = self.rule.kind() == TriggerKind::Event;
        if autopilot.mode == ExecutionMode::OnIssue && !is_event {
            return Err(Error::invalid(format_args!(
                "a {} gives no issue to act on, so execution_mode on_issue takes only event triggers",
                self.rule.kind()
            )));
        }
        if !(self.enabled && autopilot.is_active()) {
            (self.next_run_at, self.seen_seq) = (None, None);
        } else if is_event {
            self.seen_seq = self.seen_seq.or(Some(tx.counters(self.workspace_id)?.last_event));
        } else if self.next_run_at.is_none() {
            // The replica that last fired it may have a clock that is ahead of this one's.
            let start = tx.now.max(self.last_fired_at.unwrap_or(tx.now));
            self.next_run_at = self.rule.schedule().and_then(|schedule| schedule.after(start));
        }
        Ok(())
    }

    fn save(&self, tx: &mut Tx) -> Result<()> {
        diesel::update(table::table.find(self.id)).set(self).execute(tx.db)?;
        Ok(())
    }
}

pub fn add(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: AutopilotId,
    new: CreateAutopilotTrigger,
    site: &Url,
) -> Result<AutopilotTrigger> {
    let mut autopilot = super::load(tx.db, actor, autopilot)?;
    take_over(tx, actor, &mut autopilot)?;
    insert(tx, actor, &autopilot, new)?.view(tx, actor, &autopilot, site)
}

pub(crate) fn add_imported(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: AutopilotId,
    trigger: ImportedTrigger,
) -> Result<()> {
    let autopilot = super::load(tx.db, actor, autopilot)?;
    TriggerRow { enabled: trigger.enabled, ..insert(tx, actor, &autopilot, trigger.settings)? }.save(tx)
}

pub fn update(
    tx: &mut Tx,
    actor: &Actor,
    (autopilot, id): (AutopilotId, AutopilotTriggerId),
    changes: UpdateAutopilotTrigger,
    site: &Url,
) -> Result<AutopilotTrigger> {
    let (mut autopilot, mut row) = editable(tx.db, actor, autopilot, id)?;
    let before = (row.rule.clone(), row.sealed_secret.clone());
    let enables = changes.enabled == Some(true) && !row.enabled;
    apply(tx, actor, &mut row, changes)?;
    if enables || before != (row.rule.clone(), row.sealed_secret.clone()) {
        take_over(tx, actor, &mut autopilot)?;
    } else {
        autopilot.announce(tx, actor)?;
    }
    row.arm(tx, &autopilot)?;
    row.save(tx)?;
    row.view(tx, actor, &autopilot, site)
}

pub fn delete(tx: &mut Tx, actor: &Actor, (autopilot, id): (AutopilotId, AutopilotTriggerId)) -> Result<()> {
    let (autopilot, _) = editable(tx.db, actor, autopilot, id)?;
    diesel::delete(table::table.find(id)).execute(tx.db)?;
    autopilot.announce(tx, actor).map(drop)
}

/// The old address stops working at once.
pub fn rotate(
    tx: &mut Tx,
    actor: &Actor,
    (autopilot, id): (AutopilotId, AutopilotTriggerId),
    site: &Url,
) -> Result<AutopilotTrigger> {
    let (autopilot, mut row) = editable(tx.db, actor, autopilot, id)?;
    if row.rule.kind() != TriggerKind::Webhook {
        return Err(Error::invalid("only a webhook has an address to rotate"));
    }
    row.renew_token(tx)?;
    row.updated_at = tx.now;
    row.save(tx)?;
    autopilot.announce(tx, actor)?;
    row.view(tx, actor, &autopilot, site)
}

pub(super) fn insert(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: &AutopilotRow,
    new: CreateAutopilotTrigger,
) -> Result<TriggerRow> {
    input::at_most("triggers of one autopilot", of(tx.db, autopilot.id)?.len() + 1, PER_AUTOPILOT)?;
    let CreateAutopilotTrigger {
        kind,
        label,
        cron_expression,
        timezone,
        signing_secret,
        event_filters,
        event,
    } = new;
    let rule = match (kind.unwrap_or_default(), &event) {
        (TriggerKind::Schedule, _) => Rule::Schedule { cron: String::new(), zone: String::new() },
        (TriggerKind::Webhook, _) => Rule::Webhook { filters: Vec::new() },
        (TriggerKind::Event, Some(event)) => Rule::Event(event.clone()),
        (TriggerKind::Event, None) => {
            return Err(Error::invalid("a trigger of the kind event needs an event"));
        }
    };
    let mut row = TriggerRow {
        id: AutopilotTriggerId::random(),
        workspace_id: autopilot.workspace_id,
        autopilot_id: autopilot.id,
        enabled: true,
        label: None,
        rule: Json::new(rule),
        next_run_at: None,
        seen_seq: None,
        token_hash: None,
        sealed_token: None,
        sealed_secret: None,
        last_fired_at: None,
        created_at: tx.now,
        updated_at: tx.now,
    };
    let fields = UpdateAutopilotTrigger {
        enabled: None,
        label,
        cron_expression,
        timezone,
        signing_secret,
        event_filters,
        event,
    };
    apply(tx, actor, &mut row, fields)?;
    if row.rule.kind() == TriggerKind::Webhook {
        row.renew_token(tx)?;
    }
    row.arm(tx, autopilot)?;
    diesel::insert_into(table::table).values(&row).execute(tx.db)?;
    Ok(row)
}

/// Brings the triggers in line with their autopilot's status and mode.
pub(super) fn follow(tx: &mut Tx, autopilot: &AutopilotRow) -> Result<()> {
    for mut row in of(tx.db, autopilot.id)? {
        row.arm(tx, autopilot)?;
        row.save(tx)?;
    }
    Ok(())
}

/// Oldest first.
pub(super) fn of(db: &mut Db, autopilot: AutopilotId) -> Result<Vec<TriggerRow>> {
    let own = table::table.filter(table::autopilot_id.eq(autopilot));
    Ok(own.order((table::created_at, table::rule, table::id)).load(db)?)
}

pub(super) fn load(db: &mut Db, autopilot: AutopilotId, id: AutopilotTriggerId) -> Result<TriggerRow> {
    table::table.find(id).filter(table::autopilot_id.eq(autopilot)).first(db).or_not_found("trigger")
}

pub(super) fn with_token(db: &mut Db, token: &Secret) -> Result<TriggerRow> {
    table::table.filter(table::token_hash.eq(tokens::hash(token))).first(db).or_not_found("webhook")
}

fn editable(
    db: &mut Db,
    actor: &Actor,
    autopilot: AutopilotId,
    id: AutopilotTriggerId,
) -> Result<(AutopilotRow, TriggerRow)> {
    let autopilot = super::load(db, actor, autopilot)?;
    autopilot.require_editor(actor)?;
    let trigger = load(db, autopilot.id, id)?;
    Ok((autopilot, trigger))
}

/// Deciding when it fires is editing it.
fn take_over(tx: &mut Tx, actor: &Actor, autopilot: &mut AutopilotRow) -> Result<()> {
    autopilot.acts_as = autopilot.require_pilot(tx.db, actor)?;
    autopilot.updated_at = tx.now;
    autopilot.save(tx, actor)
}

fn apply(tx: &mut Tx, actor: &Actor, row: &mut TriggerRow, changes: UpdateAutopilotTrigger) -> Result<()> {
    let UpdateAutopilotTrigger {
        enabled,
        label,
        cron_expression,
        timezone,
        signing_secret,
        event_filters,
        event,
    } = changes;
    for (field, is_given, kind) in [
        ("cron_expression", cron_expression.is_some(), TriggerKind::Schedule),
        ("timezone", timezone.is_some(), TriggerKind::Schedule),
        ("signing_secret", signing_secret.is_some(), TriggerKind::Webhook),
        ("event_filters", event_filters.is_some(), TriggerKind::Webhook),
        ("event", event.is_some(), TriggerKind::Event),
    ] {
        if is_given && kind != row.rule.kind() {
            return Err(Error::invalid(format_args!("{field} is only for a trigger of the kind {kind}")));
        }
    }
    set(&mut row.enabled, enabled, Ok)?;
    set(&mut row.label, label, |label| input::optional_line("label", Some(label), input::NAME_CHARS))?;
    let signing_secret = signing_secret.filter(|secret| secret.expose() != Secret::KEPT);
    set(&mut row.sealed_secret, signing_secret, |secret| {
        let secret = input::optional_line("signing_secret", Some(secret.expose().to_owned()), SECRET_CHARS)?;
        secret.map(|secret| tx.key.seal(&secret.into(), row.id.0.as_bytes())).transpose()
    })?;
    let rule = match (*row.rule).clone() {
        Rule::Schedule { cron, zone } => {
            let schedule = Schedule::parse(&cron_expression.unwrap_or(cron), &timezone.unwrap_or(zone))?;
            Rule::Schedule { zone: schedule.zone_name().to_owned(), cron: schedule.expression }
        }
        Rule::Webhook { filters } => {
            Rule::Webhook { filters: event_filters.map_or(Ok(filters), webhooks::filters)? }
        }
        Rule::Event(old) => Rule::Event(event.map_or(Ok(old), |event| events::checked(tx.db, actor, event))?),
    };
    if rule != *row.rule {
        (row.rule, row.next_run_at, row.seen_seq) = (Json::new(rule), None, None);
    }
    row.updated_at = tx.now;
    Ok(())
}
