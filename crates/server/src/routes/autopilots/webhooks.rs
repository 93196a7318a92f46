use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::HeaderMap;
use muster_api::{
    AutopilotId, MAX_WEBHOOK_BYTES, Secret, WebhookDelivery, WebhookDeliveryId, WebhookDeliveryList,
    WebhookReceipt, WebhookStatus,
};
use muster_core::autopilots::webhooks::{self, Call};
use muster_core::{Actor, Error};

use crate::app::App;
use crate::error::Result;
use crate::extract::{Json, Path};
use crate::routes::{Routes, routes};

/// The headers in which senders name the event, and the delivery, in order of preference.
const EVENT: &[&str] = &["x-event-type", "x-github-event", "x-gitea-event", "x-gitlab-event"];
const DELIVERY: &[&str] =
    &["idempotency-key", "webhook-id", "x-github-delivery", "x-gitea-delivery", "x-gitlab-event-uuid"];

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(call_webhook))
        .routes(routes!(list_deliveries))
        .routes(routes!(replay_delivery))
}

/// For a webhook's sender: fire an autopilot with this body, of any text up to 256 KiB.
#[utoipa::path(
    post,
    path = "/api/webhooks/autopilots/{token}",
    params(("token" = String, Path)),
    request_body(content = String, content_type = "text/plain"),
    security(()),
    responses((status = 200, body = WebhookReceipt))
)]
async fn call_webhook(
    State(app): State<App>,
    Path(token): Path<Secret>,
    headers: HeaderMap,
    body: Body,
) -> Result<Json<WebhookReceipt>> {
    let named = token.clone();
    let lock = app.read(move |db| webhooks::lock(db, &named)).await?;
    let too_large =
        |_| Error::too_large(format_args!("the body is over the limit of {} KiB", MAX_WEBHOOK_BYTES >> 10));
    let first_of = |names: &[&str]| {
        let value = names.iter().find_map(|name| headers.get(*name))?;
        Some(String::from_utf8_lossy(value.as_bytes()).into_owned())
    };
    let body = to_bytes(body, MAX_WEBHOOK_BYTES).await.map_err(too_large)?.into();
    let call = Call {
        token,
        body,
        signature: first_of(&["x-hub-signature-256"]),
        event: first_of(EVENT),
        idempotency_key: first_of(DELIVERY),
    };
    let receipt = app.write(lock, move |tx| webhooks::receive(tx, call)).await?;
    if receipt.status == WebhookStatus::Rejected {
        return Err(Error::unauthenticated(receipt.reason.unwrap_or_default()).into());
    }
    Ok(Json(receipt))
}

/// What an autopilot's webhooks have been sent.
#[utoipa::path(
    get,
    path = "/api/autopilots/{id}/deliveries",
    params(("id" = AutopilotId, Path)),
    responses((status = 200, body = WebhookDeliveryList))
)]
async fn list_deliveries(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<AutopilotId>,
) -> Result<Json<WebhookDeliveryList>> {
    Ok(Json(app.query(actor, move |db, actor| webhooks::deliveries(db, actor, id)).await?))
}

/// Deliver the same body again.
#[utoipa::path(
    post,
    path = "/api/autopilots/{id}/deliveries/{delivery_id}/replay",
    params(("id" = AutopilotId, Path), ("delivery_id" = WebhookDeliveryId, Path)),
    responses((status = 200, body = WebhookDelivery))
)]
async fn replay_delivery(
    State(app): State<App>,
    actor: Actor,
    Path(ids): Path<(AutopilotId, WebhookDeliveryId)>,
) -> Result<Json<WebhookDelivery>> {
    Ok(Json(app.command(actor, move |tx, actor| webhooks::replay(tx, actor, ids)).await?))
}
