//! Calls from outside, which the token in their address lets in, and the log that is kept of them.

use std::time::Duration;

use diesel::prelude::*;
use hmac::{Hmac, KeyInit, Mac};
use muster_api::{
    AutopilotId, AutopilotStatus, AutopilotTriggerId, FiringId, FiringSource, Secret, Timestamp,
    WebhookDelivery, WebhookDeliveryId, WebhookDeliveryList, WebhookReceipt, WebhookStatus,
};
use serde_json::Value;
use sha2::Sha256;

use super::firing::{self, Occasion};
use super::triggers::{self, Rule, TriggerRow};
use super::{AutopilotRow, load};
use crate::error::Found;
use crate::store::schema::{firings, webhook_deliveries as deliveries};
use crate::{Actor, Db, Error, Lock, Result, Tx, input};

const FILTERS: usize = 50;
const KEY_CHARS: usize = 255;
const PER_MINUTE: i64 = 60;
const UNFINISHED: i64 = 100;
const LOGGED: i64 = 100;
/// Kept apart, so that someone without the secret cannot push the real ones out of the log.
const LOGGED_REJECTIONS: i64 = 20;

/// A request to a webhook's address.
pub struct Call {
    pub token: Secret,
    pub body: Vec<u8>,
    /// `sha256=` and the body's HMAC.
    pub signature: Option<String>,
    pub event: Option<String>,
    pub idempotency_key: Option<String>,
}

#[derive(Debug, Queryable, Insertable)]
#[diesel(table_name = deliveries, treat_none_as_default_value = false)]
struct DeliveryRow {
    id: WebhookDeliveryId,
    autopilot_id: AutopilotId,
    trigger_id: AutopilotTriggerId,
    status: WebhookStatus,
    reason: Option<String>,
    event: Option<String>,
    idempotency_key: Option<String>,
    firing_id: Option<FiringId>,
    replay_of: Option<WebhookDeliveryId>,
    seq: i64,
    created_at: Timestamp,
    body: Option<String>,
}

impl From<DeliveryRow> for WebhookDelivery {
    fn from(row: DeliveryRow) -> Self {
        Self {
            id: row.id,
            autopilot_id: row.autopilot_id,
            trigger_id: row.trigger_id,
            status: row.status,
            reason: row.reason,
            event: row.event,
            idempotency_key: row.idempotency_key,
            body: row.body,
            run_id: row.firing_id,
            replay_of: row.replay_of,
            created_at: row.created_at,
        }
    }
}

/// What [`receive`] must hold for this token.
pub fn lock(db: &mut Db, token: &Secret) -> Result<Lock> {
    Ok(Lock::Workspace(triggers::with_token(db, token)?.workspace_id))
}

/// A wrong signature is no error, so that it stays in the log.
pub fn receive(tx: &mut Tx, call: Call) -> Result<WebhookReceipt> {
    let trigger = triggers::with_token(tx.db, &call.token)?;
    let actor = &Actor::system(tx.db, trigger.workspace_id)?;
    let autopilot = load(tx.db, actor, trigger.autopilot_id)?;
    if autopilot.status == AutopilotStatus::Archived {
        return Err(Error::not_found("webhook"));
    }
    let mut delivery = blank(tx, &trigger);
    let secret = trigger.signing_secret(tx)?;
    if secret.is_some_and(|secret| !is_signed(&secret, &call.body, call.signature.as_deref())) {
        let fault = if call.signature.is_some() { "does not match the body" } else { "is missing" };
        delivery.reason = Some(format!("the signature in X-Hub-Signature-256 {fault}"));
    } else {
        let body =
            String::from_utf8(call.body).map_err(|_| Error::invalid("the body must be text in UTF-8"))?;
        let body = input::text("the body", body.trim_start_matches('\u{feff}').to_owned(), usize::MAX)?;
        delivery.event = event_name(call.event.as_deref(), &body);
        delivery.idempotency_key =
            input::optional_line("the idempotency key", call.idempotency_key, KEY_CHARS)?;
        delivery.body = Some(body);
        admit(tx, actor, &autopilot, &trigger, &mut delivery)?;
    }
    let DeliveryRow { id, status, reason, firing_id, .. } = log(tx, actor, &autopilot, delivery)?;
    Ok(WebhookReceipt {
        status,
        reason,
        autopilot_id: autopilot.id,
        trigger_id: trigger.id,
        delivery_id: id,
        run_id: firing_id,
    })
}

pub fn deliveries(db: &mut Db, actor: &Actor, autopilot: AutopilotId) -> Result<WebhookDeliveryList> {
    let own = deliveries::table.filter(deliveries::autopilot_id.eq(load(db, actor, autopilot)?.id));
    let rows: Vec<DeliveryRow> = own.order(deliveries::seq.desc()).load(db)?;
    Ok(WebhookDeliveryList { deliveries: rows.into_iter().map(WebhookDelivery::from).collect() })
}

/// Delivers the same body again, under today's filters and whatever its idempotency key was.
pub fn replay(
    tx: &mut Tx,
    actor: &Actor,
    (autopilot, id): (AutopilotId, WebhookDeliveryId),
) -> Result<WebhookDelivery> {
    let autopilot = load(tx.db, actor, autopilot)?;
    autopilot.require_pilot(tx.db, actor)?;
    autopilot.require_active()?;
    let first = deliveries::table.find(id).filter(deliveries::autopilot_id.eq(autopilot.id));
    let DeliveryRow { trigger_id, event, body, .. } = first.first(tx.db).or_not_found("delivery")?;
    if body.is_none() {
        return Err(Error::invalid("a delivery that was rejected cannot be replayed"));
    }
    let trigger = triggers::load(tx.db, autopilot.id, trigger_id)?;
    let mut delivery = DeliveryRow { event, body, replay_of: Some(id), ..blank(tx, &trigger) };
    admit(tx, actor, &autopilot, &trigger, &mut delivery)?;
    Ok(log(tx, actor, &autopilot, delivery)?.into())
}

pub(super) fn filters(wanted: Vec<String>) -> Result<Vec<String>> {
    input::at_most("event_filters", wanted.len(), FILTERS)?;
    wanted.into_iter().map(|filter| input::line("event_filters", &filter, input::NAME_CHARS)).collect()
}

fn blank(tx: &Tx, trigger: &TriggerRow) -> DeliveryRow {
    DeliveryRow {
        id: WebhookDeliveryId::random(),
        autopilot_id: trigger.autopilot_id,
        trigger_id: trigger.id,
        status: WebhookStatus::Rejected,
        reason: None,
        event: None,
        idempotency_key: None,
        firing_id: None,
        replay_of: None,
        seq: 0,
        created_at: tx.now,
        body: None,
    }
}

/// Fires for a delivery that is genuine, unless there is a reason not to.
fn admit(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: &AutopilotRow,
    trigger: &TriggerRow,
    delivery: &mut DeliveryRow,
) -> Result<()> {
    let key = delivery.idempotency_key.as_deref();
    delivery.firing_id = key.map(|key| firing::of_occurrence(tx.db, trigger.id, key)).transpose()?.flatten();
    let is_wanted =
        matches!(&*trigger.rule, Rule::Webhook { filters } if passes(filters, delivery.event.as_deref()));
    let (status, reason) = if delivery.firing_id.is_some() {
        (WebhookStatus::Duplicate, Some("a delivery with this idempotency key has fired already"))
    } else if !autopilot.is_active() {
        (WebhookStatus::Ignored, Some("the autopilot is paused"))
    } else if !trigger.enabled {
        (WebhookStatus::Ignored, Some("the trigger is disabled"))
    } else if !is_wanted {
        (WebhookStatus::Ignored, Some("its event is not among the trigger's filters"))
    } else {
        require_room(tx, autopilot.id)?;
        let occasion = Occasion {
            occurrence: delivery.idempotency_key.clone(),
            payload: delivery.body.clone().filter(|body| !body.trim().is_empty()),
            ..Occasion::new(FiringSource::Webhook, Some(trigger.id))
        };
        delivery.firing_id = Some(firing::fire(tx, actor, autopilot, occasion)?.id);
        (WebhookStatus::Accepted, None)
    };
    (delivery.status, delivery.reason) = (status, reason.map(str::to_owned));
    Ok(())
}

fn require_room(tx: &mut Tx, autopilot: AutopilotId) -> Result<()> {
    let own = firings::table.filter(firings::autopilot_id.eq(autopilot));
    let earlier = own.order(firings::seq.desc()).offset(PER_MINUTE - 1).select(firings::triggered_at);
    if earlier.first(tx.db).optional()?.is_some_and(|time| tx.now.since(time) < Duration::from_secs(60)) {
        return Err(Error::too_often(format_args!(
            "the autopilot has fired {PER_MINUTE} times in the last minute"
        )));
    }
    if own.filter(firings::completed_at.is_null()).count().get_result::<i64>(tx.db)? >= UNFINISHED {
        return Err(Error::too_often(format_args!(
            "the autopilot has {UNFINISHED} firings that have not finished"
        )));
    }
    Ok(())
}

fn log(
    tx: &mut Tx,
    actor: &Actor,
    autopilot: &AutopilotRow,
    mut delivery: DeliveryRow,
) -> Result<DeliveryRow> {
    delivery.seq = autopilot.announce(tx, actor)?;
    diesel::insert_into(deliveries::table).values(&delivery).execute(tx.db)?;
    let is_rejection = delivery.status == WebhookStatus::Rejected;
    let alike = deliveries::table
        .filter(deliveries::autopilot_id.eq(autopilot.id))
        .filter(deliveries::body.is_null().eq(is_rejection));
    let kept = if is_rejection { LOGGED_REJECTIONS } else { LOGGED };
    let newest_to_go = alike.order(deliveries::seq.desc()).offset(kept).select(deliveries::seq);
    if let Some(seq) = newest_to_go.first::<i64>(tx.db).optional()? {
        diesel::delete(alike.filter(deliveries::seq.le(seq))).execute(tx.db)?;
    }
    Ok(delivery)
}

fn is_signed(secret: &Secret, body: &[u8], signature: Option<&str>) -> bool {
    let signature = signature.unwrap_or_default().trim().to_lowercase();
    let tag = hex::decode(signature.strip_prefix("sha256=").unwrap_or(&signature));
    let mac =
        Hmac::<Sha256>::new_from_slice(secret.expose().as_bytes()).expect("HMAC takes a key of any length");
    tag.is_ok_and(|tag| mac.chain_update(body).verify_slice(&tag).is_ok())
}

/// The event that a header or the body names, then the body's action: `issues.opened`.
fn event_name(header: Option<&str>, body: &str) -> Option<String> {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let text = |pointer| json.pointer(pointer).and_then(Value::as_str);
    let event = header.or_else(|| text("/event")).or_else(|| text("/type"))?.trim();
    let name = match text("/action").or_else(|| text("/object_attributes/action")) {
        Some(action) => format!("{event}.{action}"),
        None => event.to_owned(),
    };
    Some(input::clip(&name, 200))
}

/// `issues` lets `issues.opened` through, and `issues.opened` only that.
fn passes(filters: &[String], event: Option<&str>) -> bool {
    let event = format!("{}.", event.unwrap_or_default().to_lowercase());
    let fits =
        |filter: &String| event.starts_with(&format!("{}.", filter.to_lowercase().trim_end_matches(".*")));
    filters.is_empty() || filters.iter().any(fits)
}

#[cfg(test)]
mod tests {
    use muster_testkit::fuzz::mutated_json;
    use proptest::prelude::*;

    use super::*;

    /// Test case 2 of RFC 4231.
    #[test]
    fn a_signature_is_the_hmac_of_the_body() {
        let (secret, body) = (Secret::from("Jefe"), b"what do ya want for nothing?");
        let tag = "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843";
        assert!(is_signed(&secret, body, Some(&format!("sha256={tag}"))));
        assert!(is_signed(&secret, body, Some(&tag.to_uppercase())));
        for wrong in [None, Some(""), Some("sha256="), Some(&tag[..32])] {
            assert!(!is_signed(&secret, body, wrong));
        }
    }

    #[test]
    fn a_filter_names_an_event_or_one_of_its_actions() {
        let opened = event_name(Some("issues"), r#"{"action": "opened"}"#);
        let lets_through = |filter: &str| passes(&[filter.to_owned()], opened.as_deref());
        assert!(["issues", "Issues.Opened", "issues.*"].into_iter().all(lets_through));
        assert!(!["issue", "issues.closed", "opened"].into_iter().any(lets_through));
        assert_eq!(event_name(None, r#"{"type": "invoice.paid"}"#).as_deref(), Some("invoice.paid"));
        assert!(passes(&[], None) && !passes(&["push".to_owned()], None));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_event_passes_a_filter_of_its_name_and_no_longer_one(
            body in mutated_json(serde_json::json!({"type": "Issue", "object_attributes": {"action": "open"}})),
        ) {
            if let Some(name) = event_name(None, &body.to_string()) {
                prop_assert!(passes(std::slice::from_ref(&name), Some(&name)));
                prop_assert!(!passes(&[name.clone() + ".more"], Some(&name)));
            }
        }
    }
}
