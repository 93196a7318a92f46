use axum::extract::State;
use axum::http::StatusCode;
use muster_api::{
    Delivery, DeliveryId, Webhook, WebhookEventType, WebhookId, WebhookSettings, WebhookWithSecret,
};
use muster_core::webhooks::{self, deliveries};
use muster_core::{Actor, Error};
use muster_integrations::webhooks::Sender;

use super::{Routes, created, routes};
use crate::app::App;
use crate::creation::{Created, Creation};
use crate::error::Result;
use crate::extract::{Json, Path};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_webhooks, create_webhook))
        .routes(routes!(list_webhook_event_types))
        .routes(routes!(get_webhook, update_webhook, delete_webhook))
        .routes(routes!(rotate_webhook_secret))
        .routes(routes!(ping_webhook))
        .routes(routes!(list_outbound_deliveries))
        .routes(routes!(get_outbound_delivery))
        .routes(routes!(redeliver))
}

/// The addresses that are sent the workspace's events.
#[utoipa::path(get, path = "/api/outbound-webhooks", responses((status = 200, body = Vec<Webhook>)))]
async fn list_webhooks(State(app): State<App>, actor: Actor) -> Result<Json<Vec<Webhook>>> {
    Ok(Json(app.command(actor, webhooks::list).await?))
}

/// Have an address sent what happens from now on. Each body is a `WebhookPayload`.
#[utoipa::path(
    post,
    path = "/api/outbound-webhooks",
    request_body = WebhookSettings,
    responses((status = 201, body = WebhookWithSecret))
)]
async fn create_webhook(
    State(app): State<App>,
    actor: Actor,
    request: Creation<WebhookSettings>,
) -> Result<Created<WebhookWithSecret>> {
    vet(&app, &actor, &request.input).await?;
    request.run(&app, actor, webhooks::create).await
}

/// The events that a webhook can be sent.
#[utoipa::path(
    get,
    path = "/api/outbound-webhooks/event-types",
    responses((status = 200, body = Vec<WebhookEventType>))
)]
async fn list_webhook_event_types(actor: Actor) -> Result<Json<Vec<WebhookEventType>>> {
    Ok(Json(webhooks::event_types(&actor)?))
}

/// A webhook.
#[utoipa::path(
    get,
    path = "/api/outbound-webhooks/{id}",
    params(("id" = WebhookId, Path)),
    responses((status = 200, body = Webhook))
)]
async fn get_webhook(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<WebhookId>,
) -> Result<Json<Webhook>> {
    Ok(Json(app.command(actor, move |tx, actor| webhooks::get(tx, actor, id)).await?))
}

/// Change, pause or resume a webhook.
#[utoipa::path(
    patch,
    path = "/api/outbound-webhooks/{id}",
    params(("id" = WebhookId, Path)),
    responses((status = 200, body = Webhook))
)]
async fn update_webhook(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<WebhookId>,
    Json(settings): Json<WebhookSettings>,
) -> Result<Json<Webhook>> {
    vet(&app, &actor, &settings).await?;
    Ok(Json(app.command(actor, move |tx, actor| webhooks::update(tx, actor, id, settings)).await?))
}

/// Delete a webhook, with its delivery log.
#[utoipa::path(
    delete,
    path = "/api/outbound-webhooks/{id}",
    params(("id" = WebhookId, Path)),
    responses((status = 204))
)]
async fn delete_webhook(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<WebhookId>,
) -> Result<StatusCode> {
    app.command(actor, move |tx, actor| webhooks::delete(tx, actor, id)).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make a new signing secret. For a day, deliveries are signed with the old one too.
#[utoipa::path(
    post,
    path = "/api/outbound-webhooks/{id}/rotate-secret",
    params(("id" = WebhookId, Path)),
    responses((status = 200, body = WebhookWithSecret))
)]
async fn rotate_webhook_secret(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<WebhookId>,
) -> Result<Json<WebhookWithSecret>> {
    Ok(Json(app.command(actor, move |tx, actor| webhooks::rotate_secret(tx, actor, id)).await?))
}

/// Queue a test delivery. It gets one attempt, even if the webhook is paused.
#[utoipa::path(
    post,
    path = "/api/outbound-webhooks/{id}/ping",
    params(("id" = WebhookId, Path)),
    responses((status = 201, body = Delivery))
)]
async fn ping_webhook(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<WebhookId>,
) -> Result<(StatusCode, Json<Delivery>)> {
    Ok(created(app.command(actor, move |tx, actor| deliveries::ping(tx, actor, id)).await?))
}

/// Those that are pending, the newest 100 delivered and the newest 100 failed, newest first.
#[utoipa::path(
    get,
    path = "/api/outbound-webhooks/{id}/deliveries",
    params(("id" = WebhookId, Path)),
    responses((status = 200, body = Vec<Delivery>))
)]
async fn list_outbound_deliveries(
    State(app): State<App>,
    actor: Actor,
    Path(id): Path<WebhookId>,
) -> Result<Json<Vec<Delivery>>> {
    Ok(Json(app.query(actor, move |db, actor| deliveries::list(db, actor, id)).await?))
}

/// A delivery, with its body.
#[utoipa::path(
    get,
    path = "/api/outbound-webhooks/{id}/deliveries/{delivery_id}",
    params(("id" = WebhookId, Path), ("delivery_id" = DeliveryId, Path)),
    responses((status = 200, body = Delivery))
)]
async fn get_outbound_delivery(
    State(app): State<App>,
    actor: Actor,
    Path(ids): Path<(WebhookId, DeliveryId)>,
) -> Result<Json<Delivery>> {
    Ok(Json(app.query(actor, move |db, actor| deliveries::get(db, actor, ids)).await?))
}

/// Queue the same message again. It gets one attempt, even if the webhook is paused.
#[utoipa::path(
    post,
    path = "/api/outbound-webhooks/{id}/deliveries/{delivery_id}/redeliver",
    params(("id" = WebhookId, Path), ("delivery_id" = DeliveryId, Path)),
    responses((status = 201, body = Delivery))
)]
async fn redeliver(
    State(app): State<App>,
    actor: Actor,
    Path(ids): Path<(WebhookId, DeliveryId)>,
) -> Result<(StatusCode, Json<Delivery>)> {
    Ok(created(app.command(actor, move |tx, actor| deliveries::redeliver(tx, actor, ids)).await?))
}

async fn vet(app: &App, actor: &Actor, settings: &WebhookSettings) -> Result<()> {
    let Some(url) = webhooks::address(actor, settings)? else { return Ok(()) };
    let vetted = Sender::new(&app.config.allowed_webhook_hosts).vet(&url).await;
    Ok(vetted.map_err(|error| Error::invalid(format_args!("url: {error:#}")))?)
}
